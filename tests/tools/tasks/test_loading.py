"""Tasks come from names, sentences, files and folders; a mistake gets its place and cause."""

import pytest

from pairwatch.tools.c.checking.checker import check
from pairwatch.tools.errors import InputError
from pairwatch.tools.tasks import Case, Dialogue, Task, builtin_tasks, load_task
from pairwatch.tools.tasks.loading import task_from_data, task_to_toml
from pairwatch.tools.text import unmarked, write_atomically

STATEMENT = 'statement = "Print the café\'s bill."\n'
TEST = STATEMENT + "[[tests]]\n"
FILE = TEST + 'input = """\n1\n2\n"""\noutput = "3"\n[[tests]]\nsteps = [{ send = "1" }]\n'


def folder_with(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(exist_ok=True)
        (folder / name).write_text(text, encoding="utf-8")
    return folder


def test_a_sentence_is_a_task_without_tests():
    task = load_task("Print the first ten primes.")
    assert (task.statement, task.verifies) == ("Print the first ten primes.", False)


def test_the_open_task_is_the_studys_sentence():
    assert load_task("fibonacci-open").statement == "Write a mathematic game of Fibonacci"


@pytest.mark.parametrize("name", ["sumtwo", "Sum_Two", "sum two", "./sum-two"])
def test_a_misspelt_name_gets_a_suggestion(name):
    with pytest.raises(InputError, match="Did you mean 'sum-two'"):
        load_task(name)


def test_a_misspelt_file_gets_a_suggestion(tmp_path):
    with pytest.raises(InputError, match=r"Did you mean 'bill\.toml'"):
        load_task(folder_with(tmp_path, {"bill.toml": FILE}) / "bil.toml")


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_a_file_reads_alike_however_it_was_saved(tmp_path, encoding, newline):
    (tmp_path / "bill.toml").write_text(FILE, encoding=encoding, newline=newline)
    task = load_task(tmp_path / "bill.toml")
    assert (task.name, task.statement) == ("bill", "Print the café's bill.")
    assert task.tests[0] == Case(name="test-1", input="1\n2\n", output="3")
    assert isinstance(task.tests[1], Dialogue)


@pytest.mark.parametrize(
    ("text", "fault"),
    [
        ("", "statement: Field required"),
        ('statement = " "', "statement: it is empty"),
        ('statement =\xa0"Add."', "(at line 1, column 12): 'statement =\\xa0"),
        (STATEMENT + '[[test]]\noutput = "1"', "Did you mean 'tests'?"),
        (STATEMENT + '[tests]\noutput = "1"', "head each test [[tests]]"),
        (TEST + 'ouput = "1"', "tests.1.ouput: unknown key. Did you mean 'output'?"),
        (TEST + "output = 1", "tests.1.output: Input should be text, in quotes"),
        (TEST + 'output = "1"\ncpu_seconds = 3', "keys go above the first [[tests]]"),
        (TEST + 'output = "("\nmatch = "pattern"', "tests.1: not a regular expression"),
        (TEST + 'play = "player.py"', "it names no function"),
        (TEST + 'play = "player.py:greet"', "Did you mean 'greets'?"),
        (TEST + 'play = "absent.py:greets"', "absent.py: cannot be read"),
    ],
)
def test_a_mistake_in_a_file_is_named(tmp_path, text, fault):
    folder_with(tmp_path, {"task.toml": text, "player.py": "def greets(program): ..."})
    with pytest.raises(InputError) as raised:
        load_task(tmp_path)
    assert str(raised.value).startswith(str(tmp_path / "task.toml"))
    assert fault in str(raised.value)


@pytest.mark.parametrize(
    ("text", "fault"),
    [("#" * 2**24 + "\n", "16 MiB"), ("a = " + "[" * 10**5, "not valid TOML")],
    ids=["large", "deep"],
)
def test_a_file_too_large_or_too_deep_is_refused(tmp_path, text, fault):
    with pytest.raises(InputError, match=fault):
        load_task(folder_with(tmp_path, {"task.toml": text}))


def test_a_player_beside_the_file_plays(tmp_path):
    player = "def greets(program):\n    assert program.run() == 'Hi', 'No greeting.'"
    folder_with(tmp_path, {"task.toml": TEST + 'play = "player.py:greets"', "player.py": player})
    assert check("int main(void) { return 0; }", tmp_path).feedback == "No greeting."


def test_a_folders_cases_are_in_natural_order_and_the_last_third_is_hidden(tmp_path):
    files = {"statement.md": "Echo.\n", "a.out": "", ".1.in": ""}
    files |= {"10.in": "c", "10.ans": "C", "2.IN": "b", "2.OUT": "B", "1.in": "a", "1.out": "A"}
    assert load_task(folder_with(tmp_path, files)).tests == (
        Case(name="1", input="a", output="A"),
        Case(name="2", input="b", output="B"),
        Case(name="10", input="c", output="C", hidden=True),
    )


@pytest.mark.parametrize(
    ("names", "fault"),
    [
        (["1.in", "1.out"], "no statement was found"),
        (["statement.md", "1.in"], "there is no 1.out"),
        (["statement.md", "1.out"], "there is no 1.in"),
        (["statement.md", "tests/1.in", "tests/2.out"], "there is no 1.out"),
        (["statement.md", "ex1/1.in", "ex1/1.out"], "look like some: ex1/1.in, ex1/1.out"),
        (["statement.md", "tests/1.q", "tests/1.r"], "look like some: tests/1.q, tests/1.r"),
    ],
)
def test_a_mistake_in_a_folder_is_named(tmp_path, names, fault):
    with pytest.raises(InputError, match=fault):
        load_task(folder_with(tmp_path, dict.fromkeys(names, "Some text.")))


def test_proposed_tests_verify_once_their_mark_is_removed(tmp_path):
    task = Task(statement='Say "hi".\nOnce.', tests=(Case(output="hi\n"),), proposed=True)
    path = tmp_path / "task.toml"
    path.write_text(task_to_toml(task))
    assert not load_task(path).verifies
    path.write_text(task_to_toml(task).replace("proposed = true", ""))
    assert load_task(path).verifies
    assert load_task(path).tests == task.tests


def test_data_from_a_stranger_brings_no_code():
    with pytest.raises(InputError, match="is not loaded"):
        task_from_data({"statement": "Say hi.", "tests": [{"play": "os:getcwd"}]})


@pytest.mark.parametrize(
    ("text", "said"),
    [
        (STATEMENT + '[[tests]]\noutput = ""\n' * 1001, "tests: there are too many. .* 1,000"),
        (f'statement = "{"a" * 100_001}"', "statement: it is too long. .* 100,000 characters"),
        (STATEMENT + "cpu_seconds = 61", "cpu_seconds: it must be at most 60"),
        (STATEMENT + "memory_mb = 8", "memory_mb: it must be at least 16"),
        (TEST + "steps = []", "tests.1.steps: give at least 1"),
    ],
    ids=["tests", "statement", "seconds", "memory", "steps"],
)
def test_a_limit_is_said_plainly(text, said, tmp_path):
    with pytest.raises(InputError, match=rf"task\.toml: {said}\.$"):
        load_task(folder_with(tmp_path, {"task.toml": text}))


def test_a_folder_holds_up_to_1000_cases(tmp_path):
    cases = {f"{n}.{end}": "1" for n in range(1000) for end in ("in", "out")}
    folder_with(tmp_path, cases | {"statement.md": "Echo.", "a.out": ""})
    assert len(load_task(tmp_path).tests) == 1000
    with pytest.raises(InputError, match=r"it holds 1,001 cases\. The limit is 1,000"):
        load_task(folder_with(tmp_path, {"more.in": "1", "more.out": "1"}))


@pytest.mark.parametrize("task", builtin_tasks(), ids=lambda task: task.name)
def test_a_task_of_any_kind_is_read_back_from_its_file(task, tmp_path):
    (path := tmp_path / "task.toml").write_text(task_to_toml(task))
    assert load_task(path).model_dump(mode="json") == task.model_dump(mode="json")


def test_a_saved_task_keeps_each_cases_bytes_and_way_of_matching(tmp_path):
    case = Case(input=unmarked(b"caf\xe9"), output="é  è", match="exact")
    task = Task(statement="Say it.", match="tokens", tests=(case,))
    write_atomically({tmp_path / "task.toml": task_to_toml(task)})
    assert load_task(tmp_path / "task.toml").tests == task.tests
