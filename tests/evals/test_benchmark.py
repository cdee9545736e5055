import json
import re
import subprocess
import sys
from collections import Counter
from itertools import count
from pathlib import Path

from doubling import RIGHT, TASK, WRONG, program, reply
from mock_ollama import MockOllama

from pairwatch.evals import measuring
from pairwatch.evals.benchmark import large_project, waiting
from pairwatch.evals.benchmark.__main__ import measure
from pairwatch.tools.tasks.loading import task_to_toml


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


def test_in_a_project_too_large_to_parse_the_fault_is_still_shown(monkeypatch):
    monkeypatch.setattr("pairwatch.tools.projects.suspects._PARSED_BYTES", 10_000)
    [table] = large_project.measure(files=12)
    assert table.strip().endswith("| True |")


def test_the_wait_is_timed_for_each_command_and_judged_by_the_hidden_tests(tmp_path, monkeypatch):
    monkeypatch.setattr(waiting, "_LATENCY", 0)
    monkeypatch.setattr(waiting, "_DRAFTS", 2)
    (tmp_path / "double.toml").write_text(task_to_toml(TASK))
    (other := tmp_path / "other").write_text(f"#!/bin/sh\ncat {tmp_path}/said\n")
    other.chmod(0o700)
    said = {"status": "solved", "program": program("n < 9 ? 2 * n : 0"), "tokens": {"output": 5}}
    (tmp_path / "said").write_text(json.dumps(said))
    with MockOllama({"m": [RIGHT]}) as server:
        monkeypatch.setenv("OLLAMA_HOST", server.url)
        options = {"against": other, "no_built_in": True, "out": tmp_path / ".out"}
        mock, clock = waiting.measure(tmp_path, students=0, **options)
    assert mock.count("| True |") == 2
    assert "| this | 1 of 1 | 0 |" in clock
    assert "| other | 0 of 1 | 1 | 0 | 5 |" in clock
