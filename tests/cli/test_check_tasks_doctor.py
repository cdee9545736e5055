import json
import subprocess
import sys
from pathlib import Path

import pytest
from command import pairwatch
from mock_ollama import MockOllama

ADDS = (Path(__file__).parents[1] / "solutions/sum-two/right.c").read_text()


@pytest.mark.parametrize(
    ("text", "status", "code"),
    [
        (ADDS, "passed", 0),
        (f"Here it is:\n```c\n{ADDS}```", "passed", 0),
        ("int main(void) { return 0; }", "failed", 1),
        ("int main(void) { return x; }", "compile_error", 1),
        ("I am sorry.", "no_code", 1),
    ],
)
def test_check(text, status, code, tmp_path):
    (tmp_path / "a.c").write_text(text)
    as_json, plain = (pairwatch("check", tmp_path / "a.c", "sum-two", *f) for f in (["--json"], []))
    assert (json.loads(as_json.stdout)["status"], as_json.exit_code) == (status, code)
    assert f"{status}: " in plain.stdout and plain.exit_code == code


def test_check_without_tests_is_unverified(tmp_path):
    (tmp_path / "a.c").write_text("int main(void) {}")
    done = pairwatch("check", tmp_path / "a.c", "Do nothing at all.")
    assert done.exit_code == 4 and "unverified" in done.stdout


def test_tasks():
    listed = [json.loads(line) for line in pairwatch("tasks", "--json").stdout.splitlines()]
    assert len(listed) >= 12 and sum(task["interactive"] for task in listed) >= 3
    assert "Score" in pairwatch("tasks", "fibonacci-game").stdout


def test_doctor_reports_each_part(monkeypatch):
    with MockOllama({"coder:3b": [""]}) as server:
        monkeypatch.setenv("OLLAMA_HOST", server.url)
        done = pairwatch("doctor")
    assert done.exit_code == 0
    assert "self-test passed" in done.stdout and "the default is coder:3b" in done.stdout


def test_doctor_fails_when_the_server_is_down():
    done = pairwatch("doctor", "--json")
    report = json.loads(done.stdout)
    assert (done.exit_code, report["sandbox"]["ok"], report["server"]["ok"]) == (3, True, False)


@pytest.mark.parametrize("arguments", [["--help"], ["tasks"], ["check", __file__, "sum-two"]])
def test_commands_without_a_model_do_not_import_langchain(arguments):
    command = [sys.executable, "-X", "importtime", "-m", "pairwatch.cli", *arguments]
    imported = subprocess.run(command, capture_output=True, text=True).stderr
    assert "typer" in imported and "langchain" not in imported and "langgraph" not in imported
