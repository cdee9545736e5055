import csv
import json
import os
import re
from pathlib import Path
from xml.etree import ElementTree

import pytest
from sample_logs import FIXED, recorded_run, save, save_run, save_workbook
from typer.testing import CliRunner

from pairwatch.cli.app import app
from pairwatch.cli.replaying import thresholds_from
from pairwatch.evals.kept_results import KeptResults
from pairwatch.tools.c.checking.checker import check_program
from pairwatch.tools.runners.choosing import find_runner
from pairwatch.tools.tasks import load_task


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
    assert "0 of 2" in report(tmp_path, "--out", tmp_path / "report.html").stdout
    page = (tmp_path / "report.html").read_text(encoding="utf-8")
    assert "<h1>Two seeds</h1>" in page
    assert "<code>12.2</code>" in page
    assert 'class="tag finding"' not in page


def table(file):
    with file.open(newline="", encoding="utf-8") as opened:
        return list(csv.DictReader(opened))


def test_a_study_gives_its_tables_and_charts_and_compares_its_variants(tmp_path):
    odd, out = "=a_b & $c$ <i>\x1b", tmp_path / "paper"
    runs = {"free": [recorded_run(3, 1, echo_at=(4,)), recorded_run(2)]}
    runs["watched"] = [recorded_run(3), recorded_run(1, 3)]
    runs["watched"][0].messages[0].ended = "program_complete"
    for variant, both in runs.items():
        for seed, run in enumerate(both, 1):
            save_run(
                tmp_path / f"runs/{variant}{seed}", run, variant=variant, seed=seed, designer=odd
            )
    done = report(tmp_path / "runs", "--tables", out, "--out", tmp_path / "report.html")
    assert "free 0 of 2 1 of 2 1 of 2 30 ± 14 60 watched 2 of 2 0 of 2" in " ".join(
        done.stdout.split()
    )
    page = (tmp_path / "report.html").read_text(encoding="utf-8")
    assert all(words in page for words in ("Right, then lost", "not comparable", "by task"))
    free, _ = table(out / "variants.csv")
    assert float(free["Tokens a run (sd)"]) == pytest.approx(200**0.5)
    assert [line["Gain"] for line in table(out / "variants-paired.csv")] == ["0.5", "1.0"]
    assert [line["sum-two (runs)"] for line in table(out / "pair-by-task.csv")] == ["1", "2"]
    assert float(table(out / "effectiveness.csv")[1]["Tests passed (mean)"]) == pytest.approx(
        5 / 6, 1e-3
    )
    messages = table(out / "messages.csv")
    assert (len(messages), messages[0]["designer"]) == (12, f"'{odd}")
    assert [messages[3][key] for key in ("turn", "bleu_own", "findings")] == ["2", "1.0", "echo"]
    assert (
        r"=a\_b \& \$c\$ \textless{}i\textgreater{}  : small" in (out / "ranking.tex").read_text()
    )
    assert {file.stem for file in out.glob("*.tex")} == {
        file.stem for file in out.glob("*.csv")
    } - {"messages", "conversations"}
    charts = {
        file.stem: "".join(ElementTree.parse(file).getroot().itertext())
        for file in out.glob("*.svg")
    }
    assert len(charts) == 4 + 2 * 4 and "=a_b & $c$ <i>? : small" in charts["ranking"]


def test_two_logs_of_one_conversation_count_once(tmp_path):
    for name in ("one", "two"):
        save_workbook(tmp_path / f"{name}.xlsx", FIXED)
    save_workbook(tmp_path / "other.xlsx", FIXED[:-1])
    done = report(tmp_path, "--rows", tmp_path / "rows.csv")
    assert [row["pair"] for row in table(tmp_path / "rows.csv")] == ["one", "other"]
    assert "two.xlsx holds the same conversation as" in done.stderr and done.exit_code == 0


def test_a_long_analysis_logs_its_progress_and_keeps_what_it_has_tested(tmp_path, monkeypatch):
    def check(program, *others):
        tested.append(program)
        if len(tested) == 2:
            raise KeyboardInterrupt
        return check_program(program, *others)

    tested, log, rows = [], save_workbook(tmp_path / "log.xlsx", FIXED), tmp_path / "rows.csv"
    monkeypatch.setattr("pairwatch.evals.kept_results.check_program", check)
    monkeypatch.setattr("pairwatch.cli.replaying.PROGRESS_SECONDS", 0)

    def analyse(total):
        text = f'statement = "In {tmp_path.name}."\ntests = [{{input = "1 2", output = "{total}"}}]'
        return report(
            log, "--task", save(tmp_path / "task.toml", text), "--rows", rows, "--jobs", 1
        )

    assert "log.xlsx: 1 of 2 tested" in analyse(3).stderr and not rows.exists()
    assert analyse(3).exit_code == 0 and (len(tested), table(rows)[0]["solved"]) == (3, "True")
    assert analyse(4).exit_code == 0 and (len(tested), table(rows)[0]["solved"]) == (5, "False")


def test_results_kept_by_other_code_go_only_once_they_are_idle(tmp_path, monkeypatch):
    monkeypatch.setenv("PAIRWATCH_HOME", str(tmp_path))
    setup = load_task("sum-two"), find_runner()
    stem = str(KeptResults(*setup)._folder).rpartition("-")[0]
    for name in ("busy", "idle"):
        Path(f"{stem}-{name}").mkdir()
    os.utime(f"{stem}-idle", (0, 0))
    KeptResults(*setup)
    assert Path(f"{stem}-busy").exists() and not Path(f"{stem}-idle").exists()


def test_a_bad_log_is_left_out(tmp_path):
    run = save_run(tmp_path / "run", recorded_run(3))
    done = report(save(tmp_path / "bad.csv", "x"), run, "--out", tmp_path / "report.html")
    assert done.exit_code == 2
    assert "bad.csv" in done.stderr
    assert (tmp_path / "report.html").exists()


@pytest.mark.parametrize(
    "options", [("--out", "log.csv"), ("--out", "a.html", "--rows", "log.csv"), ("--tables", ".")]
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


@pytest.mark.parametrize("command", [[], *([c.callback.__name__] for c in app.registered_commands)])
def test_help_names_no_python_type(command):
    shown = CliRunner().invoke(app, [*command, "--help"]).stdout
    assert "--help" in shown and not re.search(r"<(bool|str|int|float|path|list)", shown)


def test_one_task_is_refused_for_runs_of_several(tmp_path):
    for name, run in {"one": recorded_run(1), "other": recorded_run(2, 3)}.items():
        run.header.task_name = name
        save_run(tmp_path / name, run)
    done = report(tmp_path, "--task", "sum-two", "--rows", tmp_path / "rows.csv")
    assert done.exit_code == 2 and "different tasks" in done.stderr


def test_a_flag_changes_only_its_own_part_of_a_runs_thresholds():
    found = thresholds_from({"off": ["drift"], "threshold": None}, {"off": ["echo"], "window": 9})
    assert ({*found.off}, found.window) == ({"echo", "drift"}, 9)
