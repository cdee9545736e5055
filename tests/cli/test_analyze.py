import json
import subprocess
import sys

import pytest
from sample_logs import FIXED, LOOPING, csv_text, openai, save, save_workbook
from typer.testing import CliRunner

from pairwatch.cli.app import app


def analyze(*arguments):
    return CliRunner().invoke(app, ["analyze", *map(str, arguments)])


@pytest.fixture
def looping(tmp_path):
    return save(tmp_path / "looping.csv", csv_text(LOOPING))


def test_json_has_a_line_for_each_log_in_a_folder(tmp_path, looping):
    save_workbook(tmp_path / "fixed.xlsx", FIXED)
    done = analyze(tmp_path, "--task", "sum-two", "--json")
    fixed, loop = map(json.loads, done.stdout.splitlines())
    assert done.exit_code == 0
    assert (fixed["messages"], fixed["first_passing"], fixed["stop_at"]) == (3, 6, None)
    assert (loop["source"], loop["first_passing"]) == (str(looping), None)
    assert set(loop["findings"][0]) == {"kind", "role", "at", "until", "evidence"}


def test_it_prints_the_episodes_the_stop_and_the_saving(looping):
    stop_at = json.loads(analyze(looping, "--json").stdout)["stop_at"]
    printed = analyze(looping).stdout
    assert "repetition" in printed
    assert f"It would stop at {stop_at}, saving" in printed


def test_bad_logs_do_not_lose_the_good_one(tmp_path, looping):
    (tmp_path / "empty").mkdir()
    done = analyze(save(tmp_path / "a.json", "{"), tmp_path / "empty", looping, "--json")
    assert done.exit_code == 2
    assert json.loads(done.stdout)["messages"] == 20
    assert "a.json, line 1" in done.stderr
    assert "holds no run" in done.stderr


def test_the_monitor_can_be_tuned(looping):
    assert "would not stop" in analyze(looping, "--threshold", "stop-points=1000").stdout
    assert "repetition" not in analyze(looping, "--off", "repetition,echo").stdout


@pytest.mark.parametrize(
    ("option", "value", "complaint"),
    [
        ("--threshold", "stop_point=3", "Did you mean 'stop_points'"),
        ("--threshold", "stop_points", "NAME=VALUE"),
        ("--off", "drfit", "Did you mean 'drift'"),
        ("--task", "sum-too", "Did you mean 'sum-two'"),
    ],
)
def test_a_misspelt_option_is_bad_input(looping, option, value, complaint):
    done = analyze(looping, option, value)
    assert done.exit_code == 2
    assert complaint in done.stderr


def test_a_logs_text_cannot_drive_the_terminal(tmp_path):
    item = {"role": "assistant", "name": "[red]\x1b[2J", "content": "The same thing again. " * 3}
    printed = analyze(save(tmp_path / "log.json", [item] * 6)).stdout
    assert "[red]\\x1b[2J" in printed
    assert "\x1b" not in printed


def test_langgraph_is_not_imported(tmp_path):
    log = save(tmp_path / "log.json", openai(LOOPING))
    command = [sys.executable, "-X", "importtime", "-m", "pairwatch.cli", "analyze", log]
    imported = subprocess.run(command, capture_output=True, text=True, check=True).stderr
    assert "pairwatch.evals.replay" in imported
    assert "langgraph" not in imported
