"""Which of a setting's sources wins: a task, the files, or a flag."""

import json
import subprocess
import sys
from pathlib import Path

import pytest
from command import pairwatch
from doubling import RIGHT, TASK, program
from mock_ollama import MockOllama

DOUBLE = [TASK.statement, "--example", "1", "2", "--set", "cross_check=off"]


@pytest.fixture(autouse=True)
def ollama(monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    with MockOllama({"small": [RIGHT], "big": [RIGHT]}) as server:
        monkeypatch.setenv("OLLAMA_HOST", server.url)
        yield server


def stored(*arguments):
    done = pairwatch(*arguments, "--json")
    folder = json.loads(done.stdout)["run_dir"]
    return json.loads(Path(folder, "settings.json").read_text()) | {"folder": folder}


@pytest.mark.parametrize(
    ("own", "flags", "code"),
    [
        ("", [], 0),
        ('match = "strict"', [], 1),
        ('cflags = "-ansi -pedantic -Werror"', [], 1),
        ('match = "strict"', ["--match", "tokens"], 0),
    ],
)
def test_a_tasks_rules_outrank_the_files_but_not_a_flag(own, flags, code):
    Path("pairwatch.toml").write_text('cflags = "-Wall"\nmatch = "tokens"')
    Path("t.toml").write_text(
        f'statement = "Double."\n{own}\n[[tests]]\ninput = "1"\noutput = " 2"'
    )
    Path("p.c").write_text(program("2 * n"))
    assert pairwatch("check", "p.c", "t.toml", "--trust", *flags).exit_code == code


def test_a_later_files_model_outranks_an_earlier_files_role():
    Path("pairwatch.toml").write_text('programmer = "small"\nthresholds = ""')
    Path("more.toml").write_text('model = "big"\n[thresholds]\noff = "drift"')
    settings = stored("run", *DOUBLE, "--config", "more.toml")
    assert (settings["programmer"], settings["thresholds"]["off"]) == ("big", ["drift"])


def test_a_model_that_is_left_blank_needs_no_consent():
    Path("pairwatch.toml").write_text('judge = ""')
    assert stored("run", *DOUBLE, "--model", "small")["programmer"] == "small"


def test_naming_a_model_keeps_the_one_to_escalate_to():
    Path("pairwatch.toml").write_text('escalate_to = "big"')
    first = stored("run", *DOUBLE, "--model", "small", "--max-rounds", "0")
    second = stored("resume", first["folder"], "--model", "small", "--max-rounds", "1")
    assert first["escalate_to"] == second["escalate_to"] == "big"


def test_resume_says_that_a_file_has_nothing_for_it():
    folder = stored("run", *DOUBLE, "--model", "small", "--max-rounds", "0")["folder"]
    Path("more.toml").write_text("max_rounds = 9")
    assert "none applies here" in pairwatch("resume", folder, "--config", "more.toml").stderr


def test_a_misspelt_key_is_matched_with_the_files_own_too():
    Path("pairwatch.toml").write_text('tests = "make"')
    assert "Did you mean 'test'?" in pairwatch("run", *DOUBLE).stderr


def test_the_judge_follows_its_model_to_the_agents_server():
    with MockOllama({"remote": [RIGHT]}) as other:
        servers = [f"--server={role}={other.url}" for role in ("designer", "programmer")]
        models = stored("run", *DOUBLE, "--model", "remote", *servers)["models"]
    assert models["judge"] == models["designer"]


@pytest.mark.parametrize(
    ("setting", "said"),
    [
        ('compiler = "no-such-cc"', "no-such-cc"),
        ('model = "absent"', "ollama pull absent"),
        ('model = "absent.gguf"', "no such file"),
    ],
)
def test_doctor_checks_what_a_run_would_use(setting, said):
    Path("pairwatch.toml").write_text(setting)
    done = pairwatch("doctor", "--trust")
    assert done.exit_code == 3 and said in done.stdout


def test_doctor_needs_no_consent_to_what_it_does_not_use():
    Path("pairwatch.toml").write_text('cflags = "-Wall"\nout = "elsewhere"\nmodel = "small"')
    done = pairwatch("doctor")
    assert done.exit_code == 0 and "programmer: small" in done.stdout


def test_a_files_flags_apply_to_a_contest_package():
    Path("pairwatch.toml").write_text('cflags = "-ansi -pedantic -Werror"')
    Path("task/data/sample").mkdir(parents=True)
    files = {"problem.yaml": "name: Double", "data/sample/1.in": "1", "data/sample/1.ans": "2"}
    for name, text in files.items():
        Path("task", name).write_text(text)
    Path("p.c").write_text(program("2 * n", "    // Not in C89.\n"))
    assert "compile_error" in pairwatch("check", "p.c", "task", "--trust", "--json").stdout


@pytest.mark.parametrize("key", ["model", "programmer"])
def test_propose_asks_the_files_model(ollama, key):
    Path("pairwatch.toml").write_text(f'{key} = "small"')
    pairwatch("propose", "sum-two", "--out", "more")
    assert {request["model"] for request in ollama.requests} == {"small"}


@pytest.mark.parametrize("rest", [["-q"], ["--seed=3"], ["-o", "s.c"]])
def test_a_flag_is_no_examples_output(rest):
    done = pairwatch("run", TASK.statement, "--example", "1", *rest)
    assert done.exit_code == 2 and "two values" in done.stderr


@pytest.mark.parametrize(("mode", "kept"), [("a", "earlier\n"), ("w", "")])
def test_a_program_sent_to_standard_output_is_added_to_its_log(mode, kept):
    Path("log").write_text("earlier\n")
    command = [sys.executable, "-m", "pairwatch.cli", "run", *DOUBLE, "--model", "small"]
    with Path("log").open(mode) as log:
        subprocess.run([*command, "-q", "--json", "-o", "/dev/stdout"], stdout=log, check=True)
    assert Path("log").read_text().startswith(kept + program("2 * n"))
