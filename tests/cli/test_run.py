import json
import os
import pty
import signal
import subprocess
import sys
from pathlib import Path

import pytest
from command import pairwatch
from doubling import ONE_PASSES, PLAN, RIGHT, TASK, WRONG, program
from leftovers import started
from mock_ollama import MockOllama, Status, Stream

DOUBLE = [TASK.statement, "--example", "1", "2", "--example", "-3", "-6"]
MODELS = {
    "planner": [PLAN],
    "right": [RIGHT],
    "learning": [ONE_PASSES, RIGHT],
    "stuck": lambda request: RIGHT if "Use n + n." in str(request) else WRONG,
    "stalling": [ONE_PASSES, Stream("Let me", then="stall")],
    "hostile": ["[bold red]x[/] \x1b]0;title\x07\x1b[2J\n" + RIGHT],
}


@pytest.fixture(autouse=True)
def ollama(monkeypatch):
    with MockOllama(MODELS) as server:
        monkeypatch.setenv("OLLAMA_HOST", server.url)
        yield server


def pair(programmer):
    return ["--model", "planner", "--programmer", programmer]


def test_json_goes_to_stdout_and_the_conversation_to_stderr(tmp_path):
    done = pairwatch("run", *DOUBLE, *pair("learning"), "--json", "--out", tmp_path / "mine")
    out = json.loads(done.stdout)
    assert (done.exit_code, out["status"], out["rounds"]) == (0, "solved", 2)
    assert set(out) == {
        *("status", "reason", "program", "rounds", "tokens", "seconds", "findings", "run_dir"),
        "time",
    }
    assert Path(out["run_dir"]).parent == tmp_path / "mine"
    assert "Designer (planner)" in done.stderr and "1 of 2 tests pass" in done.stderr


def test_piped_output_is_plain_and_a_models_text_stays_text():
    done = pairwatch("run", *DOUBLE, *pair("hostile"))
    assert "\x1b" not in done.output and "[bold red]x[/] \\x1b]0;title" in done.stderr
    assert done.stdout.startswith(program("2 * n"))


@pytest.mark.parametrize(
    ("arguments", "code", "said"),
    [
        ([*DOUBLE, *pair("stuck")], 1, "stopped"),
        ([*DOUBLE, *pair("stuck"), "--max-rounds", "1"], 1, "exhausted"),
        (["sumtwo"], 2, "Did you mean 'sum-two'"),
        ([*DOUBLE, "--protocol", "gided"], 2, "protocol"),
        ([*DOUBLE, "--set", "thresholds.windw=3"], 2, "Did you mean 'window'"),
        ([*DOUBLE, "--from", "no-such.c"], 2, "no-such.c"),
        ([TASK.statement, "--example", "1", "--json"], 2, "two values"),
        ([*DOUBLE, "--model", "absent:1b"], 3, "ollama pull absent:1b"),
        ([*DOUBLE, "--compiler", "no-such-cc"], 3, "no-such-cc"),
        ([TASK.statement, *pair("right")], 4, "task.toml"),
    ],
)
def test_exit_codes(arguments, code, said):
    done = pairwatch("run", *arguments)
    assert done.exit_code == code and said in done.output


def test_settings_and_prompts_reach_the_model(ollama, tmp_path):
    (tmp_path / "draft.TXT").write_text("Mine: {task}")
    (tmp_path / "._draft.txt").write_bytes(b"\0\5\26\7")
    (tmp_path / "example.txt").touch()
    more = ["--prompts", tmp_path, "--set", "programmer_temperature=0.25"]
    done = pairwatch("run", *DOUBLE, *pair("right"), *more)
    assert done.exit_code == 0
    request = ollama.requests[0]
    assert request["options"]["temperature"] == 0.25
    assert request["messages"][-1]["content"].startswith("Mine: Read an integer")
    assert "\n" not in request["messages"][-1]["content"], "the emptied example is left out"


def test_from_shows_the_diff_and_leaves_the_original_alone(tmp_path):
    original = tmp_path / "mine.c"
    original.write_text(program("n + 1"))
    done = pairwatch("run", *DOUBLE, *pair("right"), "--from", original)
    assert '-    printf("%d\\n", n + 1);\n+    printf("%d\\n", 2 * n);' in done.stdout
    assert original.read_text() == program("n + 1")


def test_ask_does_not_block_a_script():
    assert pairwatch("run", *DOUBLE, *pair("stuck"), "--ask").exit_code == 1


def test_a_pass_that_nothing_was_tried_on_says_so():
    task = ["Read a valid date and print 2.", "--example", "1 Jan", "2"]
    said = pairwatch("run", *task, *pair("right"), "--set", "designer_words=0").stderr
    assert "there are no further inputs to try message 1 on" in said


def test_at_a_terminal_it_streams_and_asks():
    ours, theirs = pty.openpty()
    command = [sys.executable, "-m", "pairwatch.cli", "run", *DOUBLE, *pair("stuck"), "--ask"]
    with started(
        [*command, "--set", "restarts=0"],
        stdin=theirs,
        stderr=theirs,
        stdout=subprocess.DEVNULL,
        env=os.environ | {"TERM": "xterm", "COLUMNS": "120"},
    ) as process:
        os.close(theirs)
        screen = _read_until(ours, "word of advice")
        os.write(ours, b"Use n + n.\n")
        screen += _read_until(ours, "never printed")
    assert process.returncode == 0
    assert "╭" in screen and "0 of 2 tests pass" in screen and "repetition" in screen


def _read_until(terminal, text):
    seen = b""
    try:
        while text.encode() not in seen and (more := os.read(terminal, 4096)):
            seen += more
    except OSError:  # The other side has closed.
        pass
    return seen.decode(errors="replace")


@pytest.mark.parametrize(
    ("first", "then"),
    [
        (["--max-rounds", "1"], ["--max-rounds", "3", "--programmer", "right"]),
        (["--escalate-to", "stuck"], ["--set", "model=right", "--designer", "planner"]),
        ([], ["--advice", "Use n + n."]),
    ],
)
def test_resume_goes_on_with_a_larger_budget_another_model_or_advice(first, then):
    before = json.loads(pairwatch("run", *DOUBLE, *pair("stuck"), "--json", *first).stdout)
    after = json.loads(pairwatch("resume", before["run_dir"], "--json", *then).stdout)
    assert after["status"] == "solved" and after["rounds"] - before["rounds"] == 1
    assert after["run_dir"] == before["run_dir"]


def test_no_key_or_password_reaches_a_file_the_terminal_or_a_report(runs, tmp_path, monkeypatch):
    secret = "not-a-real-secret-0123"
    with MockOllama({"m": [ONE_PASSES], "gpt": [Status(400, f"bad key {secret}")]}) as server:
        monkeypatch.setenv("OPENAI_BASE_URL", f"{server.url}/v1")
        monkeypatch.setenv("OPENAI_API_KEY", secret)
        monkeypatch.setenv("OLLAMA_HOST", server.url.replace("//", f"//me:{secret}@"))
        done = pairwatch("run", *DOUBLE, "--model", "m", "--designer", "openai:gpt")
    assert done.exit_code == 3 and all(request["authorization"] for request in server.requests)
    assert pairwatch("report", runs, "--out", tmp_path / "report.html").exit_code == 0
    stored = b"".join(file.read_bytes() for file in tmp_path.rglob("*.*"))
    assert b"bad key [key]" in stored and secret.encode() not in stored + done.output.encode()


def test_a_resume_that_fails_leaves_the_settings_and_a_solved_run_as_they_were(runs, ollama):
    pairwatch("run", *DOUBLE, *pair("learning"), "--max-rounds", "1")
    [folder] = runs.iterdir()
    assert pairwatch("resume", folder, "--model", "typo", "--max-rounds", "2").exit_code == 3
    assert pairwatch("resume", folder, "--max-rounds", "2").exit_code == 0
    settings = (folder / "settings.json").read_text()
    ollama.models.clear()
    assert pairwatch("resume", folder).exit_code == 0
    assert (folder / "settings.json").read_text() == settings


def test_resume_refuses_a_folder_that_is_no_run(tmp_path):
    done = pairwatch("resume", tmp_path)
    assert done.exit_code == 2 and "not a run folder" in done.stderr


def test_resume_remembers_a_roles_server_and_the_given_program(tmp_path):
    (tmp_path / "mine.c").write_text(program("-n"))
    with MockOllama({"far": [ONE_PASSES, RIGHT]}) as far:
        own = ["--server", f"programmer={far.url}", "--from", tmp_path / "mine.c"]
        first = pairwatch("run", *DOUBLE, *pair("far"), *own, "--max-rounds", "1", "--json")
        done = pairwatch("resume", json.loads(first.stdout)["run_dir"], "--max-rounds", "2")
    assert done.exit_code == 0 and '-    printf("%d\\n", -n);' in done.stdout


def test_ctrl_c_ends_a_stalled_call_and_says_how_to_go_on(ollama):
    command = [sys.executable, "-m", "pairwatch.cli", "run", *DOUBLE, *pair("stalling")]
    with started(command, stderr=subprocess.PIPE, text=True) as process:
        assert any("3 Programmer" in line for line in process.stderr)
        process.send_signal(signal.SIGINT)
        assert process.wait(timeout=30) == 130
        said = process.stderr.read()
    assert "pairwatch resume" in said and "program.c" in said


def test_a_resumed_run_does_not_write_over_its_program(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("mine.c").write_text(program("-n"))
    first = pairwatch("run", *DOUBLE, "--from", "mine.c", "--model", "right", "--json")
    done = pairwatch("resume", json.loads(first.stdout)["run_dir"], "-o", "mine.c")
    assert done.exit_code == 2 and Path("mine.c").read_text() == program("-n")
