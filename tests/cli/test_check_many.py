"""`check` on a course's submissions."""

import csv
import json
from pathlib import Path

import pytest
from command import pairwatch

ADDS = '#include <stdio.h>\nint main(void) { int a, b; scanf("%d %d", &a, &b); PRINT return 0; }\n'
RULES = ("--cflags", "-ansi -pedantic -Werror", "--match", "strict", "--no-sanitizers")
FILES = {
    "tests/input1.txt": "1 2\n",
    "tests/output1.txt": "3\n",
    "tests/input2.txt": "4 5\n",
    "tests/output2.txt": "9\n",
    "=class/2.c": ADDS.replace("PRINT", 'printf("%d\\n", a + b);'),
    "=class/10.c": ADDS.replace("PRINT", 'printf("%d", a + b);'),
    "=class/late/binary.c": "\0\1",
    "=class/late/chatty.c": "Here is my work:\n" + ADDS.replace("PRINT", ""),
    "=class/notes.txt": "",
}
STATUSES = {
    "=class/2.c": "passed",
    "=class/10.c": "failed",
    "=class/late/binary.c": "no_code",
    "=class/late/chatty.c": "compile_error",
}


@pytest.fixture(autouse=True)
def course(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name, text in FILES.items():
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).write_text(text)


def test_a_folder_gives_a_table_and_a_sheet():
    done = pairwatch("check", "=class", "tests", *RULES, "--csv", "marks.csv")
    *lines, total = done.stdout.splitlines()
    assert [tuple(line.split()[:2]) for line in lines] == [*STATUSES.items()]
    assert done.exit_code == 1 and total.startswith("4 checked: 1 passed")
    assert "found 2 tests" in done.stderr and "Not checked" in done.stderr
    assert "=class/notes.txt" in done.stderr
    header, first, second, *_ = csv.reader(Path("marks.csv").read_text().splitlines())
    assert header == ["file", "status", "passed", "tests", "fault", "1", "2"]
    assert first == ["'=class/2.c", "passed", "2", "2", "", "passed", "passed"]
    assert second[2:5] == ["0", "2", "wrong_output in test 1"]


@pytest.mark.parametrize("comment", [b"Jos\xe9", b"\n```c\nint x;\n```\n"])
def test_a_source_is_compiled_as_the_bytes_that_it_is(comment):
    source = ADDS.replace("PRINT", 'printf("%d\\n", a + b + (int) sizeof "ú" - 3);')
    Path("own.c").write_bytes(b"/* " + comment + b" */\n" + source.encode())
    assert pairwatch("check", "own.c", "tests", "--no-sanitizers").exit_code == 0


def test_json_has_a_line_for_each_file_and_names_none_for_one():
    lines = pairwatch("check", *STATUSES, "tests", *RULES, "--json").stdout.splitlines()
    assert {each["file"]: each["status"] for each in map(json.loads, lines)} == STATUSES
    one = pairwatch("check", "=class/2.c", "tests", *RULES, "--json")
    assert {"file": "=class/2.c"} | json.loads(one.stdout) == json.loads(lines[0])
    assert one.exit_code == 0 and "file" not in json.loads(one.stdout)


@pytest.mark.parametrize(
    ("arguments", "said"),
    [
        ("nowhere tests", "nowhere: there is no such file"),
        ("tests tests", "holds no .c file"),
        ("=class/2.c =class/10.c", "The task comes last"),
        ("=class/2.c =class/late", "no tests were found"),
        ("--csv =class/2.c =class/10.c tests", "has to end in .csv"),
        ("=class tests --match bytes", "use exact, strict, tokens"),
    ],
)
def test_a_mistake_is_named_and_harms_nothing(arguments, said):
    done = pairwatch("check", *arguments.split())
    assert done.exit_code == 2 and said in done.stderr
    assert Path("=class/2.c").read_text() == FILES["=class/2.c"]
