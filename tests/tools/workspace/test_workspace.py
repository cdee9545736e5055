"""Every shape in which a model sends an edit."""

import difflib

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from pairwatch.tools.c.checking.checker import check_program
from pairwatch.tools.runners.native import find_toolchain
from pairwatch.tools.syntax.lexer import tokens
from pairwatch.tools.tasks import Case, Task
from pairwatch.tools.workspace.find import program_is_complete
from pairwatch.tools.workspace.patches import EditRejected
from pairwatch.tools.workspace.workspace import File, Workspace

HEAD = "#include <stdio.h>\n"
SUM = "int sum(int a, int b) {\n    return a + b;\n}\n"
BAD = "int area(int a, int b) {\n    /* Width by height. */\n    return a + b;\n}\n"
GOOD = BAD.replace("+", "*")
MAIN = (
    'int main(void) {\n    int a, b;\n    scanf("%d %d", &a, &b);\n'
    '    printf("%d\\n", sum(a, b));\n    printf("%d\\n", area(a, b));\n    return 0;\n}\n'
)
OLD, NEW = HEAD + SUM + BAD + MAIN, HEAD + SUM + GOOD + MAIN
TASK = Task(statement="Print a sum and an area.", tests=[Case(input="3 4", output="7\n12")])


def fenced(code, label="c"):
    return f"```{label}\n{code.rstrip()}\n```\n"


def diff(old, new, context=3):
    lines = (text.splitlines(keepends=True) for text in (old, new))
    return "".join(difflib.unified_diff(*lines, "a/program.c", "b/program.c", n=context))


def search(old, new):
    return f"<<<<<<< SEARCH\n{old}=======\n{new}>>>>>>> REPLACE\n"


def applied(reply, old=OLD):
    return Workspace.of(old).apply(reply).program


EDITS = {
    "a whole program": fenced(NEW),
    "one function": "Multiply:\n" + fenced(GOOD),
    "one function, unfenced": GOOD,
    "one function, and a line quoted": fenced(GOOD) + "It was:\n" + fenced("return a + b;"),
    "a diff": fenced(diff(OLD, NEW), "diff"),
    "a diff, unfenced": f"Here:\n{diff(OLD, NEW)}That is all.",
    "a diff labelled as C": fenced(diff(OLD, NEW)),
    "a diff that only its line number places": fenced(diff(OLD, NEW, 0), "diff"),
    "a diff with wrong numbers": fenced(diff(OLD, NEW).replace("@@ -4", "@@ -40"), "diff"),
    "a diff with no header": fenced(diff(BAD, GOOD).partition("@@\n")[2], "diff"),
    "a diff beside the program": fenced(diff(OLD, NEW), "diff") + "In full:\n" + fenced(NEW),
    "search and replace": "program.c\n" + fenced(search(BAD, GOOD)),
    "search and replace, in another layout": search(" ".join(BAD.split()) + "\n", GOOD),
    "functions left out": fenced(f"{HEAD}// ... sum() unchanged ...\n{GOOD}{MAIN}"),
    "bare dots": fenced(f"{HEAD}...\n{GOOD}...\n"),
    "a body left out": fenced(f"{HEAD}int sum(int a, int b) {{ /* unchanged */ }}\n{GOOD}{MAIN}"),
    "lines left out": fenced(
        GOOD + "int main(void) {\n    // ... same as before ...\n"
        '    printf("%d\\n", area(a, b));\n    return 0;\n}'
    ),
    "the rest left out": fenced(f"{GOOD}int main(void) {{\n    int a, b;\n    // rest of main\n}}"),
    "the old program, then the new": f"Was:\n{fenced(OLD)}Now:\n{fenced(NEW)}",
    "the old function, then the new": f"Was:\n{fenced(BAD)}Now:\n{fenced(GOOD)}",
    "the new function, then the old": f"Use:\n{fenced(GOOD)}in place of:\n{fenced(BAD)}",
    "the old program, then a function": f"In\n{fenced(OLD)}put\n{fenced(GOOD)}",
    "after thinking": f"<think>{search(SUM, '')}</think>{fenced(GOOD)}",
    "Windows line ends": fenced(diff(OLD, NEW), "diff").replace("\n", "\r\n"),
}


@pytest.mark.parametrize("name", EDITS)
def test_the_edit_is_taken(name):
    assert tokens(applied(EDITS[name])) == tokens(NEW)


TIMES = "static int times(int a, int b) { return a * b; }\n"
ANOTHER_WAY = {
    "a new helper": fenced(BAD.replace("a + b", "times(a, b)") + TIMES),
    "a new header and macro": fenced(
        "#include <stdlib.h>\n#define TIMES(a, b) ((a) * (b))\n"
        + BAD.replace("a + b", "abs(TIMES(a, b))")
    ),
    "only main": fenced(MAIN.replace("area(a, b)", "a * b")),
    "a line, then its replacement": "Change\n"
    + fenced('printf("%d\\n", area(a, b));')
    + "to\n"
    + fenced('printf("%d\\n", a * b); // The area.'),
    "helpers after main": fenced(HEAD + MAIN) + "With:\n" + fenced(SUM) + fenced(GOOD),
    "files that each have a static of one name": (
        "maths.h\n"
        + fenced("int sum(int a, int b);\nint area(int a, int b);")
        + "maths.c\n"
        + fenced(TIMES + SUM + BAD.replace("a + b", "times(a, b)"))
        + "main.c\n"
        + fenced(f'{HEAD}#include "maths.h"\nstatic int times;\n{MAIN}')
    ),
}


@pytest.mark.parametrize("name", ANOTHER_WAY)
def test_the_edited_program_passes(name):
    assert check_program(applied(ANOTHER_WAY[name]), TASK, find_toolchain()).status == "passed"


def test_a_prototype_follows_its_function():
    old = f"{HEAD}int sum(int, int);\n{MAIN}{SUM}"
    assert "long sum(int a, int b);" in applied(fenced(SUM.replace("int s", "long s")), old)


@pytest.mark.parametrize(
    ("reply", "why"),
    [
        (search("return a + b;\n", "return a * b;\n"), "more than one place"),
        (search("return a - b;\n", "return a * b;\n"), "`return a - b;` is not in the program"),
        (search(BAD, GOOD) + search("nothing();\n", ""), "not in the program"),
        ("<<<<<<< SEARCH\nint a, b;\n", "lacks"),
        (fenced("@@ -3,0 +4 @@\n+    a++;", "diff"), "quotes no code"),
        (fenced("return a * b;"), "loose statements"),
        (fenced("int a = 1;"), "loose statements"),
        (fenced(GOOD.replace("area", "product")), "no function `product`"),
        (fenced(GOOD.replace("}", "")), "braces"),
        (fenced("int main(void) {\n    // ...\n    a++;\n    // ...\n}"), "part of `main`"),
    ],
)
def test_an_edit_with_no_sure_place_is_refused_with_the_reason(reply, why):
    with pytest.raises(EditRejected, match=why):
        applied(reply)


def test_no_function_is_put_into_a_program_whose_functions_run_together():
    with pytest.raises(EditRejected, match="cannot be told apart"):
        applied(fenced(GOOD), OLD.replace("}\nint main", "int main"))


@pytest.mark.parametrize("reply", ["", "Thanks!", fenced("gcc program.c", "sh")])
def test_a_reply_without_code_changes_nothing(reply):
    assert Workspace.of(OLD).apply(reply) is None


def test_a_remark_with_dots_is_no_omission():
    program = NEW.replace("int a, b;", "int a, b; // Wait for it...")
    assert applied(fenced(program)) == program


@pytest.mark.parametrize(
    "reply", [EDITS["the old program, then the new"], ANOTHER_WAY["helpers after main"]]
)
def test_a_streamed_reply_is_complete_only_at_its_last_block(reply):
    ends = [end for end in range(len(reply)) if program_is_complete(reply[:end], OLD)]
    assert ends == [len(reply) - 1]


PROJECT = Workspace(
    (File("src/main.c", HEAD + MAIN), File("src/maths.c", SUM + BAD), File("test.c", TIMES, False))
)


@pytest.mark.parametrize(
    "reply",
    [
        fenced(GOOD),
        "maths.c:\n" + fenced(GOOD),
        "src/maths.c\n" + search(BAD, GOOD),
        diff(SUM + BAD, SUM + GOOD).replace("program.c", "src/maths.c"),
    ],
)
def test_among_several_files_an_edit_finds_its_own(reply):
    assert [file.text for file in PROJECT.apply(reply).files] == [HEAD + MAIN, SUM + GOOD, TIMES]


@pytest.mark.parametrize(
    ("reply", "why"),
    [(fenced(TIMES.replace("*", "+")), "may not be changed"), ("b.c\n" + fenced(GOOD), "not name")],
)
def test_a_file_that_is_not_editable_or_not_there_is_refused(reply, why):
    with pytest.raises(EditRejected, match=why):
        PROJECT.apply(reply)


NUMBERS = st.lists(st.integers(0, 9), min_size=1, max_size=12)


@settings(derandomize=True, deadline=None)
@given(NUMBERS, NUMBERS)
def test_a_true_diff_gives_the_new_program_or_is_refused(before, after):
    old, new = (
        "int main(void) {\n" + "".join(f"    f({n});\n" for n in numbers) + "}\n"
        for numbers in (before, after)
    )
    try:
        edited = Workspace.of(old).apply(fenced(diff(old, new), "diff"))
    except EditRejected:
        return
    assert (edited.program if edited else old) == new


PIECES = [
    *"{}\n-+",
    "```c\n",
    "```diff\n",
    "```\n",
    "@@ -1 +1 @@\n",
    "// ...\n",
    "int main() ",
    GOOD,
]


@settings(derandomize=True, deadline=None, max_examples=300)
@given(st.lists(st.sampled_from([*PIECES, *search("a;\n", "").splitlines(True)]), max_size=12))
def test_any_jumble_is_applied_or_refused(pieces):
    try:
        edited = Workspace.of(OLD).apply("".join(pieces))
    except EditRejected as refusal:
        assert str(refusal).endswith(".")
    else:
        assert edited is None or "main" in edited.program
