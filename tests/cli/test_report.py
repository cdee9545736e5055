import json

import pytest
from sample_logs import FIXED, recorded_run, save, save_run, save_workbook
from typer.testing import CliRunner

from pairwatch.cli.app import app


def report(*arguments):
    return CliRunner().invoke(app, ["report", *map(str, arguments)])


def test_a_log_is_tested_scored_and_written(tmp_path):
    log = save_workbook(tmp_path / "programmer_conversation_big_small.xlsx", FIXED)
    page, rows = tmp_path / "new" / "report.html", tmp_path / "rows.jsonl"
    done = report(log, "--task", "sum-two", "--out", page, "--rows", rows)
    assert done.exit_code == 0
    assert "big : small 3 6 kept" in " ".join(done.stdout.split())
    assert "Best program" in page.read_text(encoding="utf-8")
    row = json.loads(rows.read_text())
    assert (row["first_passing"], row["task"]) == (6, "sum-two")


def test_a_study_is_shown_as_recorded_with_its_name_and_versions(tmp_path):
    for seed in (1, 2):
        save_run(tmp_path / "runs" / str(seed), recorded_run(1, 1, 1, 1, 1), seed=seed)
    save(tmp_path / "study.json", {"name": "Two seeds", "versions": {"gcc": "12.2"}})
    assert "0/2" in report(tmp_path, "--out", tmp_path / "report.html").stdout
    page = (tmp_path / "report.html").read_text(encoding="utf-8")
    assert "<h1>Two seeds</h1>" in page
    assert "<code>12.2</code>" in page
    assert 'class="tag finding"' not in page


def test_a_bad_log_is_left_out(tmp_path):
    run = save_run(tmp_path / "run", recorded_run(3))
    done = report(save(tmp_path / "bad.csv", "x"), run, "--out", tmp_path / "report.html")
    assert done.exit_code == 2
    assert "bad.csv" in done.stderr
    assert (tmp_path / "report.html").exists()


@pytest.mark.parametrize(
    "options", [("--out", "log.csv"), ("--out", "a.html", "--rows", "log.csv")]
)
def test_a_log_is_not_overwritten(tmp_path, monkeypatch, options):
    monkeypatch.chdir(tmp_path)
    log = save(tmp_path / "log.csv", "role,content\nassistant,Hello\n")
    assert report(log, *options).exit_code == 2
    assert log.read_text() == "role,content\nassistant,Hello\n"


@pytest.mark.parametrize(
    ("tasks", "said"),
    [(("one", "one"), "Left out: two."), (("three", "three"), "These pairs cannot be compared")],
)
def test_pairs_that_ran_different_tasks(tmp_path, tasks, said):
    cells = [("a", "one"), ("a", "two"), *(("b", task) for task in tasks)]
    for n, (designer, task) in enumerate(cells):
        save_run(tmp_path / "runs" / str(n), recorded_run(3), designer=designer, task=task)
    done = report(tmp_path / "runs", "--out", tmp_path / "report.html")
    assert said in " ".join(done.stdout.split())
    assert said in (tmp_path / "report.html").read_text(encoding="utf-8")


def test_a_run_that_is_tested_again_keeps_the_name_of_its_task(tmp_path):
    run, rows = save_run(tmp_path / "run", recorded_run(3), task="mine"), tmp_path / "rows.jsonl"
    report(run, "--task", "sum-two", "--out", tmp_path / "report.html", "--rows", rows)
    assert json.loads(rows.read_text())["task"] == "mine"


@pytest.mark.parametrize(("output", "said"), [("3", "1 test passes"), ("4", "1 test fails")])
def test_one_test_is_in_the_singular(tmp_path, output, said):
    task = save(
        tmp_path / "task.toml",
        f'statement = "Add."\ntests = [{{input = "1 2", output = "{output}"}}]',
    )
    run, page = save_run(tmp_path / "run", recorded_run(3, 3)), tmp_path / "report.html"
    report(run, "--task", task, "--out", page)
    text = page.read_text(encoding="utf-8")
    assert said in text and "of 1 tests" not in text
