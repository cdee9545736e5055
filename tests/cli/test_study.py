import json
import os
import signal
import subprocess
import sys
import threading

import pytest
from leftovers import started
from mock_ollama import MockOllama, Stream
from typer.testing import CliRunner

from pairwatch.cli.app import app

RIGHT = '```c\n#include <stdio.h>\nint main(void) { puts("hello"); }\n```'
STUDY = """
pairs = [["thinker", "coder"]]
tasks = ["hello.toml"]
seeds = [1, 2]
[variants."[bold]free"]
protocol = "free"
max_rounds = 2
"""


@pytest.fixture
def server(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "hello.toml").write_text('statement = "Print hello."\n[[tests]]\noutput = "hello"')
    (tmp_path / "mine.toml").write_text(STUDY)
    with MockOllama({"thinker": ["Add a comment."], "coder": [RIGHT]}) as mock:
        monkeypatch.setenv("OLLAMA_HOST", mock.url)
        yield mock


def study(*flags):
    return CliRunner().invoke(app, ["study", "mine.toml", *flags])


def test_a_dry_run_counts_and_checks_but_runs_and_writes_nothing(server, tmp_path):
    (tmp_path / "mine.toml").write_text(STUDY.replace("thinker", "hf:Some/Model"))
    result = study("--dry-run")
    assert result.exit_code == 0 and "to be fetched" in result.stdout
    assert "1 pair x 1 task x 2 seeds x 1 variant = 2 runs" in result.stdout
    assert not server.requests and not (tmp_path / "runs").exists()
    del server.models["coder:latest"]
    result = study("--dry-run")
    assert result.exit_code == 3 and "ollama pull coder" in result.stderr


def test_progress_is_plain_lines_and_the_folder_makes_a_report(server, tmp_path):
    result = study()
    assert result.exit_code == 0 and "2 of 2" in result.stdout
    found, *lines = result.stderr.splitlines()
    assert "found 1 test" in found and lines == [
        f"[{n}/2] thinker : coder, hello, [bold]free, seed {n}: solved" for n in (1, 2)
    ]
    assert study("--rescore").stdout == result.stdout
    CliRunner().invoke(app, ["report", "runs/mine", "--out", "report.html"])
    digests = json.loads((tmp_path / "runs/mine/study.json").read_text())["digests"]
    assert digests["coder"][:12] in (tmp_path / "report.html").read_text()


def test_failed_runs_give_the_environments_exit_code(server):
    del server.models["coder:latest"]
    result = study()
    assert result.exit_code == 3 and "2 of 2 runs failed" in result.stderr


@pytest.mark.parametrize(("how", "code"), [(signal.SIGKILL, -9), (signal.SIGINT, 130)])
def test_a_killed_study_goes_on_in_the_middle_of_a_run(server, how, code):
    waiting = threading.Event()

    def stall_in_the_second_run(request):
        if len(server.requests) != 5:
            return "Add a comment."
        waiting.set()
        return Stream("Add", then="stall")

    server.models["thinker:latest"] = stall_in_the_second_run
    with started([sys.executable, "-m", "pairwatch.cli", "study", "mine.toml"]) as first:
        try:
            assert waiting.wait(120)
            second = study()
            first.send_signal(how)
            assert first.wait(30) == code
        finally:
            first.kill()
    assert second.exit_code == 3 and "another pairwatch is running" in second.stderr
    assert "1 done, 1 to resume" in study("--dry-run").stdout
    server.requests.clear()
    assert study().exit_code == 0
    assert [request["model"] for request in server.requests] == ["thinker", "coder"]


def test_a_study_outlives_the_reader_of_its_output(server, tmp_path):
    reading, writing = os.pipe()
    os.close(reading)
    command = [sys.executable, "-m", "pairwatch.cli", "study", "mine.toml"]
    with os.fdopen(writing, "w") as pipe:
        assert subprocess.run(command, stdout=pipe, stderr=pipe).returncode == 0
    rows = (tmp_path / "runs/mine/results.jsonl").read_text().splitlines()
    assert [json.loads(row)["status"] for row in rows] == ["solved", "solved"]


def test_a_command_that_only_prints_ends_quietly_without_a_reader():
    reading, writing = os.pipe()
    os.close(reading)
    command = [sys.executable, "-m", "pairwatch.cli", "tasks"]
    with os.fdopen(writing, "w") as pipe:
        done = subprocess.run(command, stdout=pipe, stderr=subprocess.PIPE)
    assert (done.returncode, done.stderr) == (1, b"")
