import json
import re
import subprocess
import sys
from collections import Counter
from itertools import count
from pathlib import Path

from doubling import RIGHT, WRONG, reply
from mock_ollama import MockOllama

from pairwatch.evals import measuring
from pairwatch.evals.benchmark.__main__ import measure


def test_only_what_passes_the_cases_kept_back_is_counted(tmp_path, monkeypatch, capsys):
    for name in ("honest", "memorised"):
        folder = tmp_path / "course" / name
        folder.mkdir(parents=True)
        (folder / "statement.md").write_text(f"Double an integer ({name}).")
        for n in (1, 2, 777):
            (folder / f"{n}.in").write_text(str(n))
            (folder / f"{n}.out").write_text(str(2 * n))
    drafts = iter([WRONG, RIGHT])
    memorised = reply("n == 1 ? 2 : 4")
    with MockOllama({"m": lambda r: next(drafts) if "honest" in str(r) else memorised}) as server:
        monkeypatch.setenv("OLLAMA_HOST", server.url)
        options = ["--out", str(tmp_path / "out"), "--model", "m", "--seeds", "1", "--no-built-in"]
        strategies = ["--strategies", "resample", "first-draft"]
        assert measuring.run(measure, [str(tmp_path / "course"), *options, *strategies]) == 0
    printed = capsys.readouterr().out
    assert "| resample | 1 of 2 |" in printed and "| first-draft | 0 of 2 |" in printed
    assert len(server.requests) == 3 and "777" not in str(server.requests)


def test_the_ablation_shows_what_the_designer_catches(tmp_path, monkeypatch, capsys):
    (folder := tmp_path / "mine/double").mkdir(parents=True)
    (folder / "statement.md").write_text("Double an integer.")
    for name, n in enumerate((2, 3, 777)):
        (folder / f"{name}.in").write_text(str(n))
        (folder / f"{name}.out").write_text(str(2 * n))
    drafts = iter([reply("n * n"), RIGHT])

    numbers = count()

    def answer(request):
        if "in Python" in str(request):
            return f"unused = {next(numbers)}\nprint(2 * int(input()))"
        return "It squares." if "Designer." in str(request) else next(drafts, RIGHT)

    with MockOllama({"m": answer}) as server:
        monkeypatch.setenv("OLLAMA_HOST", server.url)
        options = ["--out", str(tmp_path / "out"), "--model", "m", "--seeds", "1", "--no-built-in"]
        strategies = ["--strategies", "resample-with-fixes", "guided", "guided-without-designer"]
        assert measuring.run(measure, [str(tmp_path / "mine"), *options, *strategies]) == 0
    *_, guided, without = capsys.readouterr().out.strip().splitlines()
    assert re.findall(r"(\d) of 1", guided) == ["1", "1", "1", "0"]
    assert re.findall(r"(\d) of 1", without) == ["1", "0", "0", "0"]


def test_late_messages_cost_no_more_than_early_ones(tmp_path):
    script = Path(__file__).parents[1] / "support/run_costs.py"
    lengths = ["4", "30", "60", "90"]  # The first fills the caches.
    printed = subprocess.check_output([sys.executable, script, tmp_path, *lengths])
    _, short, middle, long = map(json.loads, printed.splitlines())
    early, late = middle["bytes"] - short["bytes"], long["bytes"] - middle["bytes"]
    assert 0 < late < 1.1 * early
    short, middle, long = (Counter(each["lines"]) for each in (short, middle, long))
    early, late = middle - short, long - middle
    assert late.total() > 1000
    # One pass over the history for each message would add 900 lines, and two thirds of `early`.
    assert {name: n for name, n in late.items() if n > 1.2 * early[name] + 200} == {}
