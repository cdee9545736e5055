"""What `-o` and `--apply` do to the user's files, over several runs and after changes by hand."""

import json
import shutil
import subprocess
from pathlib import Path

import pytest
from command import pairwatch
from doubling import TASK, program, reply
from mock_ollama import MockOllama
from small_project import fenced, write


def function(name, expression):
    return f"int {name}(int n) {{\n    return {expression};\n}}\n"


def checking(condition):
    return f"int twice(int), half(int);\nint main(void) {{ return !({condition}); }}\n"


LIBRARY = {"a.c": function("twice", "n + 1"), "b.c": function("half", "n / 2")}
LIBRARY["test.c"] = checking("twice(4) == 8 && half(8) == 4")
MENDS, ADDS = (fenced(function("twice", each)) for each in ("2 * n", "n + n"))
SHIFTS, DIVIDES = (fenced(function("half", each)) for each in ("n >> 1", "n / 2"))
MODELS = {"mends": MENDS, "adds": ADDS, "shifts": SHIFTS, "divides": DIVIDES}
MODELS |= {"both": MENDS + SHIFTS, "back": ADDS + DIVIDES, "right": reply("2 * n")}
MODELS |= {"wrong": reply("-n"), "proposes": '{"tests": [{"input": "1", "output": "3"}]}'}
DOUBLE = [TASK.statement, "--example", 1, 2, "--example", 3, 6, "--example", 5, 10]


@pytest.fixture(autouse=True)
def folder(monkeypatch, tmp_path):
    write(tmp_path / "repo/p", LIBRARY)
    monkeypatch.chdir(tmp_path / "repo")
    with MockOllama({name: [said] for name, said in MODELS.items()}) as server:
        monkeypatch.setenv("OLLAMA_HOST", server.url)
        yield


def result(*words):
    return json.loads(pairwatch(*words, "--json", "--set", "judge_when=off").stdout)


def mend(model, *more):
    how = "--project", "p", "--test", "cc *.c -o t && ./t", "--set", "repair=whole"
    return result("run", "Mend twice.", *how, "--model", model, *more)


def change(earlier, model, *more):
    return result("resume", earlier["run_dir"], "--change", "Do it so.", "--model", model, *more)


def test_a_run_without_its_copy_does_not_go_on_over_the_users_edits():
    first = mend("mends")
    shutil.rmtree(Path(first["run_dir"], "original"))
    write(Path("p"), {"a.c": (mine := LIBRARY["a.c"] + "int mine;\n")})
    assert "has changed" in change(first, "shifts", "--apply")["reason"]
    assert Path("p/a.c").read_text() == mine


def test_a_file_that_goes_back_to_its_original_is_tested_too():
    second = change(mend("both", "--apply"), "back")
    write(Path("p"), {"test.c": checking("twice(4) == 8 && half(-3) == -2")})
    assert "do not pass" in result("resume", second["run_dir"], "--apply")["error"]
    assert ">> 1" in Path("p/b.c").read_text()


def test_a_link_that_points_elsewhere_now_has_the_changes_tested_again():
    test = '#include "now/k.h"\n' + checking("twice(4) == K")
    write(Path("p"), {"v1/k.h": "#define K 8\n", "v2/k.h": "#define K 9\n", "test.c": test})
    Path("p/now").symlink_to("v1")
    first = mend("mends")
    Path("p/now").unlink()
    Path("p/now").symlink_to("v2")
    assert "do not pass" in result("resume", first["run_dir"], "--apply")["error"]


def test_the_project_may_hold_what_any_earlier_run_applied():
    third = change(change(mend("mends", "--apply"), "adds"), "shifts", "--apply")
    assert len(third["applied"]) == 2 and "n + n" in Path("p/a.c").read_text()


def test_a_change_that_undoes_everything_is_applied():
    write(Path("p"), {"a.c": function("twice", "n + n")})
    assert change(mend("shifts", "--apply"), "divides", "--apply")["applied"]
    assert Path("p/b.c").read_text() == LIBRARY["b.c"]


def test_the_diff_outlasts_a_move_of_the_project():
    subprocess.run(["git", "init", "-q"], check=True)
    first = mend("mends")
    shutil.rmtree(".git")
    Path("p").rename("q")
    again = result("resume", first["run_dir"], "--apply")
    assert "no longer there" in again["error"]
    assert again["diff"] == first["diff"] and "a/p/a.c" in first["diff"]


def test_a_reader_that_has_left_keeps_nothing_unwritten(monkeypatch):
    def broken(result):
        raise BrokenPipeError

    monkeypatch.setattr("pairwatch.cli.outcome._print", broken)
    assert pairwatch("run", *DOUBLE, "--model", "right", "-o", "out.c").exit_code == 0
    assert Path("out.c").read_text().strip() == program("2 * n").strip()


def test_later_runs_know_the_sources_from_the_output():
    write(Path(), {"main.c": "int twice(int);\n" + program("twice(n)"), "a.c": LIBRARY["a.c"]})
    given = "--from", "main.c", "--from", "a.c"
    first = result("run", *DOUBLE, *given, "--model", "right", "-o", "out.c")
    second = change(first, "wrong", "--max-rounds", 1)
    assert "sources" in result("resume", second["run_dir"], "-o", "main.c")["reason"]
    assert result("resume", second["run_dir"], "-o", "out.c")["status"] == "exhausted"
    assert "can be written" in result("resume", second["run_dir"], "-o", "a.c/out.c")["reason"]


def test_a_mechanical_fix_keeps_the_line_ends():
    asks = program("2 * n", '    printf("Enter a number: ");\n')
    write(Path(), {"mine.c": asks.replace("\n", "\r\n")})
    assert not result("run", *DOUBLE, "--from", "mine.c", "--model", "wrong", "-o", "o.c")["rounds"]
    assert Path("o.c").read_bytes() == program("2 * n").replace("\n", "\r\n").encode()


def test_tests_that_the_user_has_corrected_stay():
    first = result("run", TASK.statement, "--designer", "proposes", "--programmer", "right")
    (task := Path(first["run_dir"], "task.toml")).write_text("# corrected\n")
    assert result("resume", first["run_dir"])["status"] == "unverified"
    assert task.read_text() == "# corrected\n"


def test_a_run_that_has_not_noted_its_source_knows_it_by_its_text():
    write(Path(), {"mine.c": program("-n")})
    first = result("run", *DOUBLE, "--from", "mine.c", "--model", "right")
    Path(first["run_dir"], ".sources").unlink()
    assert "sources" in result("resume", first["run_dir"], "-o", "mine.c")["reason"]
