from doubling import RIGHT, WRONG, reply
from mock_ollama import MockOllama

from pairwatch.evals.benchmark import tasks
from pairwatch.evals.benchmark.__main__ import main
from pairwatch.evals.benchmark.overhead import scripted_run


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
    monkeypatch.setattr(tasks, "BUILT_IN", ())
    with MockOllama({"m": lambda r: next(drafts) if "honest" in str(r) else memorised}) as server:
        monkeypatch.setenv("OLLAMA_HOST", server.url)
        options = ["--out", str(tmp_path / "out"), "--model", "m", "--seeds", "1"]
        strategies = ["--strategies", "resample", "first-draft"]
        assert main([str(tmp_path / "course"), *options, *strategies]) == 0
    printed = capsys.readouterr().out
    assert "| resample | 1 of 2 |" in printed and "| first-draft | 0 of 2 |" in printed
    assert len(server.requests) == 3 and "777" not in str(server.requests)


def test_the_overhead_benchmark_measures_a_checkpointed_run():
    (_, _, short), (_, _, long) = scripted_run(4), scripted_run(12)
    assert long > short > 0
