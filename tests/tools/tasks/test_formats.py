"""Tests as people have them: in folders, zips, contest packages and statements."""

import contextlib
import json
import logging
import zipfile

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from pairwatch.tools.bytes_as_text import as_bytes, as_text
from pairwatch.tools.c.checking.compare import output_matches
from pairwatch.tools.errors import InputError
from pairwatch.tools.tasks import Case, load_task
from pairwatch.tools.tasks.formats.samples import read_samples

STATEMENT = {"statement.md": "Add two numbers.\n"}
PAIRS = [("1 2\n", "3\n"), ("4 5\n", "9\n"), ("7 7\n", "14\n")]


def folder(path, files):
    for name, content in files.items():
        (path / name).parent.mkdir(parents=True, exist_ok=True)
        (path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return path


def zipped(path, files, top=""):
    with zipfile.ZipFile(path / "sum.zip", "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in files.items():
            archive.writestr(top + name, content)
    return path / "sum.zip"


def laid_out(given, wanted):
    names = ((given.format(n), wanted.format(n)) for n in (1, 2, 10))
    return {k: v for pair in zip(names, PAIRS, strict=True) for k, v in zip(*pair, strict=True)}


def pairs(task):
    return [(test.input, test.output) for test in task.tests]


@pytest.mark.parametrize(
    "names",
    [
        "input{}.txt output{}.txt",
        "Input_{}.TXT Output_{}.TXT",
        "in{}.txt out{}.txt",
        "{}.in.txt {}.out.txt",
        "test{}_input.txt test{}_expected_output.txt",
        "input.{} output.{}",
        "input/input{}.txt output/output{}.txt",
        "inputs/{}.txt expected/{}.txt",
        "tests/{}.in tests/{}.ans",
        "tests/in/{}.in tests/out/{}.out",
        "test-cases/{0}/input.txt test-cases/{0}/output.txt",
        "test{}/in test{}/expected",
        "tests/{} tests/{}.a",
    ],
)
@pytest.mark.parametrize("pack", [folder, zipped, lambda *given: zipped(*given, top="sum/")])
def test_a_layout_gives_its_cases_in_order(names, pack, tmp_path, caplog):
    with caplog.at_level(logging.INFO, "pairwatch"):
        task = load_task(pack(tmp_path, STATEMENT | laid_out(*names.split())))
    assert pairs(task) == PAIRS and [test.hidden for test in task.tests] == [False, False, True]
    assert caplog.messages[-1].endswith("found 3 tests, 1 hidden.") and len(caplog.messages) == 1


def test_files_that_look_like_tests_and_are_not_used_are_named(tmp_path, caplog):
    others = ["input7.txt", "alice/1.out", "tests/8.question", "\x1b.in.gz"]
    harmless = ["main.c", "a.out", "tests/Makefile", "notes.txt", "outline.txt", "__MACOSX/3.in"]
    files = STATEMENT | laid_out("{}.in", "{}.out") | dict.fromkeys(others + harmless, "x")
    assert pairs(load_task(folder(tmp_path, files))) == PAIRS
    assert caplog.messages[0].endswith(
        "not used as tests: '\\x1b.in.gz', alice/1.out, input7.txt, tests/8.question."
    )


def test_what_a_program_left_behind_is_no_answer(tmp_path, caplog):
    left = dict.fromkeys(["output/t1.out", "output/t5.out", "student_7/t2.out"], "wrong")
    assert (
        pairs(load_task(folder(tmp_path, STATEMENT | laid_out("t{}.in", "t{}.out") | left)))
        == PAIRS
    )
    assert all(name in caplog.text for name in left)


def test_folders_say_what_is_hidden(tmp_path):
    files = laid_out("hidden/{}.in", "hidden/{}.out") | {"samples/9.in": "", "samples/9.out": ""}
    task = load_task(folder(tmp_path, STATEMENT | files))
    assert [test.name for test in task.tests if not test.hidden] == ["samples/9"]


def test_a_task_file_sets_a_courses_rules_for_the_cases_beside_it(tmp_path):
    rules = {"task.toml": 'cflags = ["-ansi", "-Werror"]\nmatch = "strict"'}
    files = STATEMENT | rules | {"1.in": b"\xff\0", "1.out": b"caf\xe9 \n"}
    task = load_task(folder(tmp_path, files) / "task.toml")
    (case,) = task.tests
    assert (task.cflags, case.match) == ("-ansi -Werror", "strict")
    assert [*map(as_bytes, (case.input, case.output))] == [b"\xff\0", b"caf\xe9 \n"]


def test_windows_line_ends_count_only_when_strict_and_are_then_named(tmp_path, caplog):
    folder(tmp_path, STATEMENT | {"1.in": "1 2\r\n", "1.out": "3\r\n"})
    assert pairs(load_task(tmp_path)) == PAIRS[:1] and "Windows" not in caplog.text
    assert load_task(tmp_path, match="strict").tests[0].output == "3\r\n"
    assert "Windows line ends" in caplog.text


def test_a_tools_tests_have_commands_error_output_and_exit_codes(tmp_path, caplog):
    files = {"1.run": "./find 'a b' tests/1.in\n", "1.in": "text", "1.out": "found", "1.rc": "0"}
    files |= {"2.run": "./find\n", "2.out": "", "2.err": "usage", "2.rc": "1\n"}
    files |= {"3.run": "cat tests/1.in | ./find out/3.other", "3.out": "", "3.other": "copy"}
    files |= {"4.run": "./find * > x", "4.out": "", "5.args": "-n ../../etc/passwd", "5.out": "5"}
    files = {f"tests/{name}": text for name, text in files.items()} | {"README.md": "Find it."}
    one, two, three, five = load_task(folder(tmp_path, files)).tests
    assert (one.args, one.files, one.input) == (("a b", "tests/1.in"), {"tests/1.in": "text"}, "")
    assert (two.args, two.stderr, two.exit_code) == ((), "usage", 1)
    assert (three.input, three.output_files) == ("text", {"out/3.other": "copy"})
    assert (five.args, five.files) == (("-n", "../../etc/passwd"), {})
    assert "not used as tests: tests/4.out, tests/4.run." in caplog.text


@pytest.mark.parametrize(("line", "args"), [("C# -d#", ("C#", "-d#")), ("-n # a remark", ("-n",))])
def test_a_comment_in_a_command_starts_only_where_a_word_does(line, args, tmp_path):
    files = STATEMENT | {"1.run": f"./tool {line}\n", "1.out": "x"}
    assert load_task(folder(tmp_path, files)).tests[0].args == args


@pytest.mark.parametrize(
    ("files", "said"),
    [
        ({"../1.in": ""}, "leads outside the archive"),
        ({"/tmp/1.in": ""}, "leads outside the archive"),
        ({"..\\1.in": ""}, "leads outside the archive"),
        ({"a/" * 40 + "1.in": ""}, "nested more than 32"),
        ({"1.in": "0" * 17 * 2**20, "1.out": ""}, "limit of 16 MiB"),
        ({"statement.md": b"\0\1\2"}, "statement.md: not a text file"),
        ({"task.toml": '[[tests]]\nplay = "p.py:f"', "p.py": ""}, "its player is code"),
    ],
)
def test_a_bad_zip_is_refused(files, said, tmp_path):
    with pytest.raises(InputError, match=said):
        load_task(zipped(tmp_path, STATEMENT | files))
    assert [each.name for each in tmp_path.iterdir()] == ["sum.zip"]


def test_a_zip_that_is_cut_short_or_swells_is_refused(tmp_path, monkeypatch):
    path = zipped(tmp_path, STATEMENT | laid_out("{}.in", "{}.out"))
    monkeypatch.setattr("pairwatch.tools.tasks.formats.bundle.MAX_TASK_BYTES", 10)
    with pytest.raises(InputError, match="its tests are larger than the limit"):
        load_task(path)
    path.write_bytes(path.read_bytes()[:-30])
    with pytest.raises(InputError, match="not a zip that can be read"):
        load_task(path)


PACKAGE = {
    "problem.yaml": "name: Sum\nlimits:\n  memory: 512\n  time_limit: 2.5\n",
    "problem_statement/problem.de.tex": "Addiere.",
    "problem_statement/problem.en.tex": "Add 100\\% of them. % The trick is long long.\n",
    "data/sample/1.in": "1 2\n",
    "data/sample/1.ans": "Sum 100\n",
    "data/secret/big/2.in": "4 5\n",
    "data/secret/big/2.ans": "Sum 100\n",
}


@pytest.mark.parametrize("pack", [folder, zipped])
def test_a_contest_package(pack, tmp_path):
    task = load_task(pack(tmp_path, PACKAGE))
    assert (task.statement, task.cpu_seconds, task.memory_mb) == ("Add 100\\% of them.", 2.5, 512)
    assert {t.name: t.hidden for t in task.tests} == {"sample/1": False, "secret/big/2": True}


def test_a_package_is_recognised_whatever_the_case_of_its_settings_file(tmp_path):
    files = {name: text for name, text in PACKAGE.items() if name.startswith("data/")}
    files |= STATEMENT | {"Problem.YAML": PACKAGE["problem.yaml"]}
    assert load_task(folder(tmp_path, files)).memory_mb == 512


@pytest.mark.parametrize("name", ["domjudge-problem.ini", "domjudge-problem.INI"])
@pytest.mark.parametrize(
    "text", ["timelimit='5.0'", "TIMELIMIT = 5", "; timelimit = 1\nname = Sum\ntimelimit = 5\n"]
)
def test_domjudges_time_limit(name, text, tmp_path):
    files = PACKAGE | {"problem.yaml": "name: Sum", name: text}
    assert load_task(folder(tmp_path, files)).cpu_seconds == 5


@pytest.mark.parametrize(
    ("flags", "accepted", "rejected"),
    [
        ("", " sum\n100", "Sum 100.0"),
        ("case_sensitive", "Sum  100", "sum 100\n"),
        ("space_change_sensitive", "SUM 100\n", "Sum 100"),
        ("float_absolute_tolerance 0.1", "Sum 100.05", "Sum 101"),
        ("float_relative_tolerance 0.1", "Sum 109", "Sum 111"),
        ("float_tolerance 1e-3", "Sum 1.0005e2", "Sum inf"),
    ],
)
@pytest.mark.parametrize(
    "setting",
    [
        "problem.yaml|validator_flags: {}",
        "data/secret/testdata.yaml|output_validator_flags: {}",
        "data/secret/big/test_group.yaml|output_validator_args: {list}",
    ],
)
def test_the_default_validators_flags(setting, flags, accepted, rejected, tmp_path):
    name, text = setting.format(flags, list=flags.split()).split("|")
    case = load_task(folder(tmp_path, PACKAGE | {name: text})).tests[1]
    assert output_matches(case, accepted) and not output_matches(case, rejected)


@pytest.mark.parametrize(
    ("files", "said"),
    [
        ({"problem.yaml": "validation: custom"}, "is custom, but holds no output validator"),
        ({"problem.yaml": "type: [scoring, interactive]"}, "is interactive, but holds no"),
        ({"problem.yaml": "type: Scoring"}, "Did you mean 'scoring'"),
        ({"problem.yaml": "type: submit-answer"}, "asks for answers"),
        ({"problem.yaml": "validator_flags: float_tolerance"}, "float_tolerance needs a number"),
        ({"problem.yaml": "validator_flags: sloppy"}, "no flag 'sloppy'"),
        ({"problem.yaml": "name: [a"}, "cannot be read as YAML"),
        ({"problem.yaml": "a: &a [1]\nb: [*a, *a]"}, "aliases"),
        ({"data/secret/3.in": ""}, "3.in: there is no .ans"),
    ],
)
def test_a_package_that_cannot_be_judged_is_refused_by_name(files, said, tmp_path):
    with pytest.raises(InputError, match=said):
        load_task(folder(tmp_path, PACKAGE | files))


def test_a_link_out_of_a_package_is_not_followed(tmp_path):
    package = folder(tmp_path / "package", PACKAGE | {"data/sample/2.ans": ""})
    (package / "data/sample/2.in").symlink_to(folder(tmp_path, {"secret": "key"}) / "secret")
    with pytest.raises(InputError, match="leads out of the package"):
        load_task(package)


PROBLEM = {"name": "A. Sum", "timeLimit": 1500, "memoryLimit": 64}
PROBLEM["tests"] = [{"input": given, "output": wanted} for given, wanted in PAIRS]


def test_competitive_companion(tmp_path, caplog):
    task = load_task(folder(tmp_path, {"a.json": json.dumps(PROBLEM)}) / "a.json")
    assert (pairs(task), task.cpu_seconds, task.memory_mb) == (PAIRS, 1.5, 64)
    assert task.statement == "A. Sum" and "beside it as a.md" in caplog.text
    assert load_task(folder(tmp_path, {"a.md": "Add."}) / "a.json").statement == "Add."
    assert pairs(load_task(folder(tmp_path, STATEMENT))) == PAIRS


def test_a_companion_problem_may_use_files(tmp_path):
    files = {key: {"type": "file", "fileName": f"{key}.txt"} for key in ("input", "output")}
    case = load_task(folder(tmp_path, {"a.json": json.dumps(PROBLEM | files)}) / "a.json").tests[0]
    assert (case.files, case.output_files) == ({"input.txt": "1 2\n"}, {"output.txt": "3\n"})


@pytest.mark.parametrize(
    ("problem", "said"),
    [
        (PROBLEM | {"interactive": True}, "is interactive"),
        (PROBLEM | {"input": {"type": "file", "fileName": "../x"}}, "inside the program's folder"),
        ({"name": "x"}, "tests: Field required"),
    ],
)
def test_a_bad_companion_problem_is_refused(problem, said, tmp_path):
    with pytest.raises(InputError, match=said):
        load_task(folder(tmp_path, {"a.json": json.dumps(problem)}) / "a.json")


DESCRIBED = "Add them.\n\n## Input\n```\nA B\n```\n## Output\nTheir sum, below 100.\n\n"
SAMPLE_STYLES = [
    "### Sample Input {n}\n\n```\n{0}```\n\n### Sample Output {n}\n\n```text\n{1}```\nIt adds.\n",
    "Sample Input {n}\n{0}\nSample Output {n}\n{1}\nThat is their sum.\n",
    "Sample\xa0Input\xa0{n}\n{0}\nSample\xa0Output\xa0{n}\n{1}\n",
    "**Example {n}:**\n\n**Input:**\n\n    {0}\n**Output:**\n\n    {1}\n",
    "Example {n}:\nInput: {0}Output: {1}Explanation: they add up.\n",
    "Examples\nInput\nCopy\n{0}Output\nCopy\n{1}Note\nThey add up.\n",
    "Input:\n```\n{0}```\nExpected output:\n```\n{1}```\n",
    "\\section*{{Sample Input}}\n\\begin{{verbatim}}\n{0}\\end{{verbatim}}\n"
    "\\section*{{Sample Output}}\n\\begin{{verbatim}}\n{1}\\end{{verbatim}}\n",
    "## Example {n} (a sum)\n**Input**\n```\n{0}```\n**Output**\n```\n{1}```\n",
    "## Examples\n### Pair {n}\n#### Input\n```\n{0}```\n#### Output\n```\n{1}```\n",
    "Sample Input {n} (small)\n{0}Sample Output {n} (small)\n{1}\n",
    "Test Case {n}:\nInput: {0}Output: {1}\n",
    "**Example {n}:**\n```\nInput: {0}Output: {1}```\n",
    "Sample Input {n}\n-----\n{0}\nSample Output {n}\n-----\n{1}\n",
    "**Sample Input {n}**\n> {0}\n**Sample Output {n}**\n> {1}\n",
    "\\exmp{{{0}}}{{{1}}}%\n",
]


@pytest.mark.parametrize("style", SAMPLE_STYLES)
def test_samples_in_a_statement_are_its_tests(style, tmp_path):
    text = DESCRIBED + "".join(style.format(*pair, n=n) for n, pair in enumerate(PAIRS, 1))
    folder(tmp_path, {"statement.md": text.replace("\n", "  \r\n"), "sum.txt": text})
    for task in (text, tmp_path, tmp_path / "sum.txt"):
        assert pairs(load_task(task)) == PAIRS


@pytest.mark.parametrize(
    "text",
    [DESCRIBED, "Input: two numbers up to 100.\nOutput: their sum.", "Sample Input\n1 2\n"],
)
def test_a_description_is_no_sample(text):
    assert read_samples(text) == []


UVA = "Square them.\n\nSample Input\n3\n\n4\nSample Output\n"
CODEFORCES = "Note that n is small.\nExamples\nInputCopy\n3\n\n4\nOutputCopy\n"
ATCODER = "Constraints\n1 < N\nSample Input 1\nCopy\n3\n\n4\nSample Output 1\nCopy\n"


@pytest.mark.parametrize(
    ("head", "output", "after"),
    [
        (UVA, "Case 1: 9\n\nCase 2: 16\n", "\n\n"),
        (UVA, "The square is 9.\n\nThe square is 16.\n", ""),
        (UVA, "9 16\nThe larger one is 16.\n", ""),
        (UVA, "    9\n   16\n\n\nTotal: 25\n", "\n---\n\n## Marks\nTen."),
        (UVA, "9\nExample\n16\n", "\nThis is because 3 times 3 is 9."),
        (UVA, "9\n16\n", "\nProblemsetter: A. Person"),
        (UVA, "9\n16\n", "Constraints:\n1 <= n <= 9"),
        ("Print Note between them. " + UVA, "9\nNote\n16\n", ""),
        ("End with 'Thanks for playing!' " + UVA, "9\n\nThanks for playing!\n", ""),
        (CODEFORCES, "9\n\n16\n", "Note\nIn the first test case, 3 gives 9."),
        (ATCODER, "9\n16\n", "The square of 3 is 9.\n\nAnd so on."),
        ("# Frames\n" + UVA, "#####\n# 9 #\n#####\n", "\nTime limit: 1 second"),
        (UVA, "Test case 1:\n9\n\nTest case 2:\n16\n", "\n**Rules**\n- no globals"),
        (UVA + "~~~\n", "Note\n```\n\nOutput\n", "~~~\nAnything."),
    ],
)
def test_an_output_is_read_whole_and_no_further(head, output, after):
    (sample,) = read_samples(head + output + after)
    assert (sample["input"], sample["output"]) == ("3\n\n4\n", output)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (UVA + "9\nNote\n16\n", 'line 7 .* "Note" may be output'),
        (UVA + "9\n\nThanks for playing!\n", '"Thanks for playing!" may be output'),
        (UVA + "It is 9.\nNote: it is odd.\n", '"Note: it is odd." may be output'),
        (UVA + "9\nOutput: 16\n", '"Output: 16" may be output'),
        (CODEFORCES + "9\nOutput: 16\n", "this output is not part of an input with its output"),
        (UVA + "9\nSample Input\n5\n", "this input is not part of"),
        (UVA + "```\n9\n", "never closed"),
        ("Sample Input 1\tSample Output 1\n3\n4\n9\n", "do not show where the input ends"),
    ],
)
def test_a_sample_with_no_clear_end_is_refused(text, cause):
    with pytest.raises(InputError, match=cause):
        read_samples(text)


@pytest.mark.parametrize(
    "text",
    [
        "Sample Input 1\tSample Output 1\n3\n4\n\n9\n16\n",
        "## Examples\n| Input | Output |\n|---|---|\n| `3`<br>`4` | 9<br>16 |\n\nThat is all.",
        "Example:\nInput: 3\n4\nOutput: 9\n16\n",
    ],
)
def test_a_sample_beside_its_label_or_in_columns(text):
    assert read_samples(text) == [{"name": "sample-1", "input": "3\n4\n", "output": "9\n16\n"}]


@settings(derandomize=True, max_examples=100, deadline=None)
@given(st.lists(st.sampled_from(["", "9", "Note", "Hint: 4", "Case 1: 9", "Well done.", "# #"])))
def test_no_number_of_an_output_is_dropped_in_silence(lines):
    with contextlib.suppress(InputError):
        (sample,) = read_samples(UVA + "\n".join(["1", *lines, "7"]))
        assert sample["output"].endswith("7\n") or "Well done." in lines


@pytest.mark.parametrize(
    ("given", "wanted", "typed"),
    [
        (b"caf\xe9\n", b"5\n", b"caf\xe9\n"),
        (b"\0\r\xff\r\n", b"5", b"\0\r\xff\r\n"),
        (b"a\r\nb\r\n", b"6\n", b"a\r\nb\r\n"),
        (b"a\r\nb\r\n", b"4\r\n", b"a\nb\n"),
        ("é\r\n".encode("utf-16"), "3\r\n".encode("utf-8-sig"), "é\n".encode()),
    ],
)
def test_an_input_is_its_bytes_but_for_what_windows_added_to_the_case(
    given, wanted, typed, tmp_path
):
    (case,) = load_task(folder(tmp_path, STATEMENT | {"1.in": given, "1.out": wanted})).tests
    assert as_bytes(case.input) == typed and case.output.strip().isdigit()


def test_an_encoding_counts_only_where_the_input_has_one():
    latin = as_text(b"caf\xe9")
    assert output_matches(Case(output=latin), latin) and output_matches(Case(output=latin), "café")
    assert not output_matches(Case(input=latin, output="café"), latin)
    assert not output_matches(Case(output="café", match="strict"), latin)


LINES = st.lists(
    st.from_regex(r"[0-9a-f#. ]{0,8}[0-9a-f#.]", fullmatch=True), min_size=1, max_size=3
)


@settings(derandomize=True, max_examples=30, deadline=None)
@given(st.lists(st.tuples(LINES, LINES), max_size=3))
def test_fenced_samples_come_back_as_they_were_written(samples):
    written = [tuple("\n".join(lines) + "\n" for lines in pair) for pair in samples]
    text = DESCRIBED + "".join(SAMPLE_STYLES[0].format(*pair, n=1) for pair in written)
    assert [(each["input"], each["output"]) for each in read_samples(text)] == written


@settings(derandomize=True, max_examples=60, deadline=None)
@given(st.lists(st.binary(max_size=4) | st.sampled_from("é\U0010fe80").map(str.encode)))
def test_any_bytes_survive_being_stored_as_a_case(parts):
    stored = Case(output=as_text(b"".join(parts))).model_dump_json()
    assert as_bytes(Case.model_validate_json(stored).output) == b"".join(parts)


@pytest.mark.parametrize(
    "text",
    [
        f"Constraints\n1 < N\n{UVA}9\nThe last is 16.",
        f"# Squares\n{UVA}9\n# Last is 16\n# Done",
        f"{UVA}It prints:\n```\n9\n```",
    ],
)
def test_a_line_that_may_or_may_not_be_output_is_not_guessed_at(text):
    with pytest.raises(InputError, match="The sample at line"):
        read_samples(text)
