"""Text that cannot be used is refused by name, before any server is asked."""

from importlib.metadata import version

import pytest
from command import pairwatch

LATIN_1 = b"caf\xe9".decode(errors="surrogateescape")  # As Python reads such an argument.


@pytest.mark.parametrize(
    ("arguments", "said"),
    [
        (["run", "Echo a word.", "--example", LATIN_1, "x"], "--example 'caf?'"),
        (["run", "Echo a word.", "--example", "x", LATIN_1], "--example 'caf?'"),
        (["run", f"Print {LATIN_1} twice."], "The task: statement"),
        (["run", "sum-two", "--set", f"system_prompt={LATIN_1}"], "--set 'system_prompt=caf?'"),
        (["run", "sum-two", "--model", LATIN_1], "--model 'caf?'"),
        (["resume", "somewhere", "--advice", LATIN_1], "--advice 'caf?'"),
    ],
)
def test_an_argument_that_is_not_utf8_is_named(arguments, said, runs):
    done = pairwatch(*arguments)
    assert done.exit_code == 2 and said in done.stderr and "not valid UTF-8" in done.stderr
    assert not runs.exists()


def test_a_files_name_may_be_any_bytes(tmp_path):
    done = pairwatch("run", "sum-two", "--from", tmp_path / f"{LATIN_1}.c")
    assert "cannot be read: No such file" in done.stderr


def test_too_many_examples_are_said_plainly():
    done = pairwatch("run", "Echo a word.", *["--example", "a", "a"] * 1001)
    assert done.exit_code == 2 and "there are too many. The limit is 1,000." in done.stderr


def test_a_projects_request_is_named_as_the_task(tmp_path):
    done = pairwatch("run", f"Print {LATIN_1}.", "--project", tmp_path, "--test", "true")
    assert done.exit_code == 2 and "The task: statement" in done.stderr


@pytest.mark.parametrize(
    ("arguments", "said"),
    [
        (["Echo a word.", "--example", "3", "--model", "m"], "--example takes two values"),
        (["mine.c"], "add --from mine.c"),
        (["exercism/c/leap"], "no such task file or folder.\n"),
    ],
)
def test_a_newcomers_slip_gets_the_right_advice(arguments, said, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "mine.c").write_text("int main(void) {}")
    done = pairwatch("run", *arguments)
    assert done.exit_code == 2 and said in done.stderr


def test_the_version_is_shown():
    assert pairwatch("--version").stdout == f"pairwatch {version('pairwatch')}\n"
