"""`propose` on a class's programs."""

import json
import re
from pathlib import Path

import pytest
from command import pairwatch

from pairwatch.tools.models import ScriptedModel
from pairwatch.tools.models.model import Model
from pairwatch.tools.tasks import load_task

STATEMENT = "Read an integer from -99 to 99 and print its absolute value.\n"
ANSWERS = {"ann": "n < 0 ? -n : n", "bob": "n > 0 ? n : -n", "cat": "n", "dan": "0"}


@pytest.fixture(autouse=True)
def course(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    files = {"ex/statement.md": STATEMENT, "ex/1.in": "3\n", "ex/1.out": "3\n"}
    files["ex/task.toml"] = "sanitizers = false"
    for name, answer in ANSWERS.items():
        body = f'int n; scanf("%d", &n); printf("%d\\n", {answer});'
        files[f"class/{name}.c"] = f"#include <stdio.h>\nint main(void) {{ {body} }}\n"
    for name, text in files.items():
        Path(name).parent.mkdir(exist_ok=True)
        Path(name).write_text(text)


def test_it_keeps_the_case_that_tells_a_class_apart_and_check_takes_it():
    done = pairwatch("propose", "ex", "class", "--out", "more", "--no-model", "--json")
    (case,) = map(json.loads, done.stdout.splitlines())
    assert case["catches"] == ["class/cat.c"] and int(case["output"]) == -int(case["input"]) > 0
    lines = pairwatch("check", "class", "more").stdout.splitlines()[:4]
    assert [line.split()[1] for line in lines] == ["unverified", "unverified", "failed", "failed"]


def test_a_copy_with_another_comment_has_no_vote_of_its_own():
    for name in ("eve", "fay", "gus"):
        Path(f"class/{name}.c").write_text(f"/* {name} */\n{Path('class/cat.c').read_text()}")
    done = pairwatch("propose", "ex", "class", "--out", "more", "--no-model", "--json")
    caught = [Path(each).stem for each in json.loads(done.stdout)["catches"]]
    assert caught == ["cat", "eve", "fay", "gus"]


def test_with_no_programs_the_designers_references_agree(monkeypatch):
    replies = ["print(abs(int(input())))", "n = int(input())\nprint(max(n, -n))", "print(-77)"]
    model = Model("scripted", instance=ScriptedModel(replies=replies))
    monkeypatch.setattr("pairwatch.graph.host.resolve", lambda *_, **__: model)
    assert pairwatch("propose", "ex", "--out", "more", "--model", "m", "--most", 99).exit_code == 0
    task = load_task("more")
    assert task.proposed and "-77\n" in [case.input for case in task.tests]
    assert all(int(case.output) == abs(int(case.input)) < 100 for case in task.tests)


@pytest.mark.parametrize(
    ("arguments", "said"),
    [
        ("ex class --out ex", "exists already"),
        ("guess-number --out more", "a plain input and its output"),
        ("ex class/ann.c class/dan.c --out more", "and 1 of the programs"),
    ],
)
def test_a_mistake_is_named_and_writes_nothing(arguments, said):
    done = pairwatch("propose", *arguments.split(), "--no-model")
    assert done.exit_code == 2 and said in done.stderr and not Path("more").exists()


def test_it_judges_by_the_same_settings_file_as_check():
    Path("pairwatch.toml").write_text('match = "strict"')
    assert pairwatch("propose", "ex", "class", "--out", "more", "--no-model").exit_code == 0
    assert {case.match for case in load_task("more").tests} == {"strict"}


def test_an_input_on_which_solutions_print_nothing_is_no_case(monkeypatch):
    Path("ex/statement.md").write_text("Print what stands between the quotation marks.\n")
    Path("ex/1.in").write_text('"hi"\n')
    Path("ex/1.out").write_text("hi\n")
    Path("quoted").mkdir()
    forms = {"ann": '\\"%[^\\"]', "bob": ' \\"%[a-z]', "cat": '%*c%[^\\"]', "dan": '\\"%2s'}
    for name, form in forms.items():
        body = f'char s[99] = ""; scanf("{form}", s); printf("%s", s);'
        Path(f"quoted/{name}.c").write_text(f"#include <stdio.h>\nint main(void) {{ {body} }}\n")
    model = Model("scripted", instance=ScriptedModel(replies=[r'{"inputs": ["no", "\"yes\""]}']))
    monkeypatch.setattr("pairwatch.graph.host.resolve", lambda *_, **__: model)
    done = pairwatch("propose", "ex", "quoted", "--out", "more", "--model", "m", "--json")
    (case,) = map(json.loads, done.stdout.splitlines())
    assert (case["input"], case["catches"]) == ('"yes"\n', ["quoted/dan.c"])


def hand_in(name, old, new, like="ann", encoding="utf-8"):
    text = Path(f"class/{like}.c").read_text(encoding=encoding).replace(old, new)
    Path(f"class/{name}.c").write_text(text, encoding=encoding)


def statuses():
    printed = pairwatch("check", "class", "more", "--json").stdout.splitlines()
    return {each["student"]: each["status"] for each in map(json.loads, printed)}


def test_two_wrong_programs_do_not_outvote_many_that_are_alike():
    hand_in("dan", "; }", "; return 0; }", like="cat")
    for name in ("bob", "eve", "fay"):
        text = re.sub(r"(?<!\\)\bn\b", name, Path("class/ann.c").read_text())
        Path(f"class/{name}.c").write_text(text)
    done = pairwatch("propose", "ex", "class", "--out", "more", "--no-model", "--json")
    assert done.exit_code == 0 and "class/ann.c" not in done.stdout


def test_an_error_status_fails_proposed_cases_too():
    hand_in("eve", "; }", "; return n < 0; }")
    assert (
        "catches cat, eve"
        in pairwatch("propose", "ex", "class", "--out", "more", "--no-model").stdout
    )
    assert (statuses()["ann"], statuses()["eve"]) == ("unverified", "failed")


def test_a_students_encoding_does_not_spoil_the_task():
    Path("ex/1.out").write_text("é 3\n", encoding="utf-8")
    for name in ANSWERS:
        hand_in(name, '"%d\\n"', '"é %d\\n"', name, "cp1252" if name == "ann" else "utf-8")
    assert pairwatch("propose", "ex", "class", "--out", "more", "--no-model").exit_code == 0
    assert [*statuses().values()] == ["unverified", "unverified", "failed", "failed"]


def test_a_case_gets_the_tolerance_that_any_of_the_users_has():
    tests = '[[tests]]\ninput = "3"\noutput = "3"\n' * 2
    Path("ex/task.toml").write_text(f"sanitizers = false\n{tests}tolerance = 0.01\n")
    pairwatch("propose", "ex", "class", "--out", "more", "--no-model")
    assert load_task("more").tests[-1].tolerance == 0.01
