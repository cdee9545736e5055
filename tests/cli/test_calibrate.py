import json
import tomllib

import agent_logs as logs
import pytest
from agent_logs import TASK, Ran, lines
from sample_logs import recorded_run, save, save_run
from typer.testing import CliRunner

from pairwatch.cli.app import app
from pairwatch.graph.context import parse_context
from pairwatch.tools.health import Thresholds


def pairwatch(*arguments):
    return CliRunner().invoke(app, [*map(str, arguments)], catch_exceptions=False)


def run(steps, **fields):
    ran = [Ran("", f"cat {n}.c", f"int part{n};", False) for n in range(steps)]
    return {"messages": logs.anthropic(TASK, ran), **fields}


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    runs = [run(2 + n % 3, outcome="success") for n in range(12)]
    runs += [run(9 + n, reward=0.0) for n in range(7)]
    (tmp_path / "logs").mkdir()
    save(tmp_path / "logs/runs.jsonl", lines([*runs, run(3)]))
    return tmp_path


def test_the_file_stops_the_long_failures_wherever_it_is_used(folder):
    done = pairwatch("calibrate", "logs", "--rate", "10%", "--off", "thanks")
    assert "held-out logs: stops 0 of 12 successes" in done.stdout
    assert "#20: skipped, since its outcome is not known" in done.stderr
    thresholds = Thresholds.read("thresholds.toml")
    assert thresholds.off == ("thanks",) and thresholds.max_turns >= 4
    assert (
        parse_context(tomllib.loads((folder / "thresholds.toml").read_text())).thresholds
        == thresholds
    )
    printed = pairwatch("analyze", "logs", "--json", "--config", "thresholds.toml").stdout
    stopped = [bool(json.loads(line)["saved"]) for line in printed.splitlines()]
    assert stopped == [False] * 12 + [True] * 7 + [False]
    assert pairwatch("calibrate", "logs", "--rate", "0.2").exit_code == 0


def test_an_outcome_may_be_a_folders_name_or_how_our_own_run_ended(folder):
    (folder / "more/Failed").mkdir(parents=True)
    save(folder / "more/Failed/log.json", run(9))
    save_run(folder / "more/run", recorded_run(3, status="solved"))
    assert "21 logs, of which 13" in pairwatch("calibrate", "logs", "more", "--rate", ".1").stdout


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ([], "5% needs 19 successes and 5 failures, and there are 12 and 7"),
        (["--rate", "0.1", "--off", "stagnation"], "would switch off the caps"),
        (["--rate", "5"], "between 0 and 1"),
        (["--rate", "few"], "between 0 and 1"),
        (["--rate", "0.1", "-o", "pairwatch.toml"], "would be lost"),
    ],
)
def test_what_cannot_be_done_is_explained_and_writes_nothing(folder, options, cause):
    mine = save(folder / "pairwatch.toml", "seed = 1\n")
    done = pairwatch("calibrate", "logs", *options)
    assert done.exit_code == 2 and cause in done.stderr
    assert mine.read_text() == "seed = 1\n" and not (folder / "thresholds.toml").exists()


def test_a_log_that_is_named_twice_counts_once(folder):
    assert "are 12 and 7" in pairwatch("calibrate", "logs", "logs/runs.jsonl").stderr


def test_a_long_last_message_counts_against_the_caps(folder):
    answer = {"role": "assistant", "content": " ".join(f"finding{n}" for n in range(300))}
    runs = [{"messages": [*run(2)["messages"], answer], "outcome": "success"}] * 12
    save(folder / "logs/runs.jsonl", lines(runs + [run(9, reward=0.0)] * 7))
    pairwatch("calibrate", "logs", "--rate", "10%")
    printed = pairwatch("analyze", "logs", "--json", "--config", "thresholds.toml").stdout
    assert not any(json.loads(line)["stop_at"] for line in printed.splitlines()[:12])
