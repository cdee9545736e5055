"""Every shape in which a model sends an edit."""

import difflib
from contextlib import suppress

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from pairwatch.tools.c.checking.checker import check_program
from pairwatch.tools.runners.native import find_toolchain
from pairwatch.tools.targets.program import ProgramTarget
from pairwatch.tools.tasks import Case, Task
from pairwatch.tools.workspace.splitting import apply_reply
from pairwatch.tools.workspace.workspace import EditRejected, Workspace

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
    edited = ProgramTarget(TASK, None, "", find_toolchain).edited({"program.c": old}, reply, False)
    return edited and edited["program.c"]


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
    "search and replace, in a diff's fence": fenced(search(BAD, GOOD), "diff"),
    "search and replace, not indented": search(
        "/* Width by height. */\nreturn a + b;\n", "/* Width by height. */\nreturn a * b;\n"
    ),
    "Cline's markers": f"------- SEARCH\n{BAD}=======\n{GOOD}+++++++ REPLACE",
    "Roo's markers": search(":start_line:7\n-------\n    return a + b;\n", "    return a * b;\n"),
    "Codex's patch": "*** Begin Patch\n*** Update File: program.c\n"
    "@@ int area(int a, int b) {\n-    return a + b;\n+    return a * b;\n*** End Patch",
    "a numbered line, with a colon": "7: return a * b;",
    "a numbered line, and the next without": fenced("7| return a * b;\n}"),
    "a function, and how to call it": f"{fenced(GOOD)}Example usage:\n{fenced('area(3, 4);')}",
    "a line and its output, then a function": f"{fenced('int a, b;')}prints{fenced('7')}"
    + fenced(GOOD),
    "two quoted lines, then a function": fenced("int a, b;")
    + f"It has to do with:\n{fenced('return a + b;')}{fenced(GOOD)}",
    "a diff, and then bullets": f"{diff(OLD, NEW)}\n- It multiplies.\n- That is all.\n",
    "a numbered line": "Change this:\n7|     return a * b;",
    "numbered lines, not indented": fenced("6| /* Width by height. */\n7| return a * b;"),
    "a line, and then its function": f"Make it:\n{fenced('return a * b;')}So:\n{fenced(GOOD)}",
    "the program, then its diff": fenced(NEW) + fenced(diff(OLD, NEW), "diff"),
    "a diff in a list": "1. Apply:\n"
    + "".join(f"   {x}\n" for x in fenced(diff(OLD, NEW), "diff").split("\n")),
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
    assert applied(EDITS[name]) == NEW


TIMES = "static int times(int a, int b) { return a * b; }\n"
ANOTHER_WAY = {
    "a new helper": fenced(BAD.replace("a + b", "times(a, b)") + TIMES),
    "a new header and macro": fenced(
        "#include <stdlib.h>\n#define TIMES(a, b) ((a) * (b))\n"
        + BAD.replace("a + b", "abs(TIMES(a, b))")
    ),
    "a remark on the old code": fenced(GOOD.replace("b;", "b; // The original code added.")),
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


def test_a_prototype_stays_as_it_is_unless_the_reply_gives_it():
    old, wide = f"{HEAD}int sum(int, int);\n{MAIN}{SUM}", SUM.replace("int s", "long s")
    assert applied(fenced(wide), old) == old.replace(SUM, wide)
    both = applied(fenced(f"long sum(int, int);\n{wide}"), old)
    assert both == old.replace("int sum", "long sum")


LONG = "int main(void) {\n" + "".join(f"    step({n}, total);\n" for n in range(200)) + "}\n"


@pytest.mark.parametrize(
    "reply",
    [
        search("step(77, total);\n", "step(77, 0);\n"),
        search("77, total\n", "77, 0\n"),
        fenced("-    step(77, total);\n+    step(77, 0);", "diff"),
        "79| step(77, 0);",
        fenced("step(76, total);\nstep(77, 0);\nstep(78, total);"),
        fenced("// ...\n    step(76, total);\n    step(77, 0);\n    step(78, total);\n// ..."),
        fenced(
            "int main(void) {\n    // ...\n    step(76, total);\n"
            "    step(77, 0);\n    step(78, total);\n    // ...\n}"
        ),
    ],
)
def test_one_line_of_a_long_function_is_mended_without_retyping_it(reply):
    assert applied(reply, LONG) == LONG.replace("(77, total", "(77, 0")


def test_numbers_count_the_lines_that_were_shown():
    reply = "2| first();\n2| second();\n\nand\n\n4|\n\nand\n\n5| last();"
    wanted = "    first();\n    second();\n    step(1, total);\n    last();\n    step(4, total);\n"
    assert wanted in applied(reply, LONG)


def test_a_numbered_line_goes_where_its_number_says_however_like_a_neighbour():
    start = "void f(void) {\n    p->x = 0;\n    /* To do. */\n}\n"
    assert applied("3| p->y = 0;", start) == start.replace("/* To do. */", "p->y = 0;")
    swapped = applied("2| /* To do. */\n3| p->x = 0;", start)
    assert swapped == "void f(void) {\n    /* To do. */\n    p->x = 0;\n}\n"


def test_a_comment_that_a_quote_leaves_out_is_not_lost():
    quote, new = (
        BAD.replace("    /* Width by height. */\n", ""),
        GOOD.replace("    /* Width by height. */\n", ""),
    )
    assert applied(search(quote, new)) == NEW
    with pytest.raises(EditRejected, match="leaves out the comment"):
        applied(search(" ".join(quote.split()) + "\n", new))


@pytest.mark.parametrize(
    "line",
    [
        'puts("10\xa0kg");',
        'puts("a:<think>");',
        'puts("</think>");',
        "// </think>",
        'puts("\u2028```");',
    ],
)
def test_a_literal_arrives_as_it_is_written(line):
    assert line in applied(fenced(GOOD.replace("return", f"{line}\n    return")))


def test_a_reply_that_was_cut_off_is_not_applied_in_part():
    workspace = Workspace({"a.c": OLD.encode()})
    for reply in (fenced(GOOD) + f"```c\n{SUM}", diff(OLD, NEW)):
        with pytest.raises(EditRejected, match="cut off"):
            apply_reply(workspace, reply, cut_off=True)


@pytest.mark.parametrize(
    ("reply", "why"),
    [
        (search("return a + b;\n", "return a * b;\n"), "more than one place"),
        (
            search("return a - b;\n", "return a * b;\n"),
            r"(?s)`return a - b;` is not there. The nearest.*return a \+ b;",
        ),
        (search(BAD, GOOD) + search("nothing();\n", ""), "Part 2 of 2 did not fit"),
        ("<<<<<<< SEARCH\nint a, b;\n", "needs one ======="),
        (fenced("@@ -3,0 +4 @@\n+    a++;", "diff"), "quotes no code"),
        (fenced("return a * b;"), "loose statements"),
        (fenced("int a = 1;"), "loose statements"),
        ("99| return 0;", "no line 99"),
        (fenced("7| if (a)\n    return a * b;"), "`return a . b;` has no line number"),
        (fenced("10| a = 0;\n11| int a, b;"), "gives old lines new numbers"),
        (f"After\n{fenced('int a, b;')}add:\n{fenced('int c;')}", "loose statements"),
        (fenced(GOOD.replace("}", "")), "braces"),
        (fenced("int main(void) {\n    // ...\n    a++;\n    // ...\n}"), "part of `main`"),
    ],
)
def test_an_edit_with_no_sure_place_is_refused_with_the_reason(reply, why):
    with pytest.raises(EditRejected, match=why):
        applied(reply)


def test_no_function_is_put_into_a_program_whose_functions_run_together():
    with pytest.raises(EditRejected, match="has to be sent whole"):
        applied(fenced(GOOD), OLD.replace("}\nint main", "int main"))


@pytest.mark.parametrize("reply", ["", "Thanks!", fenced("gcc program.c", "sh")])
def test_a_reply_without_code_changes_nothing(reply):
    assert applied(reply) is None


def test_a_remark_with_dots_is_no_omission():
    program = NEW.replace("int a, b;", "int a, b; // Wait for it...")
    assert applied(fenced(program)) == program


TEXTS = {"src/main.c": HEAD + MAIN, "src/maths.c": SUM + BAD, "test.c": TIMES}
PROJECT = Workspace({name: text.encode() for name, text in TEXTS.items()}, frozenset({"test.c"}))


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
    assert apply_reply(PROJECT, reply).changes_since(PROJECT) == {"src/maths.c": SUM + GOOD}


@pytest.mark.parametrize(
    ("reply", "why"),
    [
        (fenced(TIMES.replace("*", "+")), "may not be changed"),
        ("b.c\n" + search(BAD, GOOD), "not name"),
        ("notes.txt\n```\nHello\n```", "cannot be made"),
    ],
)
def test_a_file_that_is_not_editable_or_not_there_is_refused(reply, why):
    with pytest.raises(EditRejected, match=why):
        apply_reply(PROJECT, reply)


@pytest.mark.parametrize(
    ("reply", "changes"),
    [
        ("lib/new.c\n" + fenced(TIMES), {"lib/new.c": TIMES}),
        ("new.h\n" + search("", TIMES), {"new.h": TIMES}),
        (f"--- /dev/null\n+++ b/new.h\n@@ -0,0 +1 @@\n+{TIMES}", {"new.h": TIMES}),
        ("--- a/src/main.c\n+++ /dev/null\n", {"src/main.c": None}),
        (
            "diff --git a/src/main.c b/app.c\nrename from src/main.c\nrename to app.c\n",
            {"src/main.c": None, "app.c": HEAD + MAIN},
        ),
        (
            f"*** Begin Patch\n*** Add File: new.h\n+{TIMES}*** Delete File: src/main.c\n"
            "*** Update File: src/maths.c\n*** Move to: sums.c\n@@ int area(\n"
            "-    return a + b;\n+    return a * b;\n*** End Patch",
            {"new.h": TIMES, "src/main.c": None, "src/maths.c": None, "sums.c": SUM + GOOD},
        ),
    ],
)
def test_files_are_made_renamed_and_removed(reply, changes):
    assert apply_reply(PROJECT, reply).changes_since(PROJECT) == changes


def function(number, body):
    return f"int f{number}(void)\n{{\n{body}}}\n"


def in_format(form, number, old, new, line):
    """The function `number` is to have the line `new` for `old`."""
    if form == "function":
        return fenced(function(number, new))
    if form == "lines":
        return f"{line}| {new}"
    if form == "search":
        return search(old, new)
    hunk = f"@@\n-{old}+{new}"
    if form == "diff":
        return fenced(hunk, "diff")
    return f"*** Begin Patch\n*** Update File: a.c\n{hunk}*** End Patch\n"


FORMS = st.sampled_from([None, "function", "lines", "search", "diff", "codex"])
BETWEEN = st.sampled_from(
    [
        b"",
        b"/* Jos\xe9 */\n",
        b"// \x93\xf1\n\n",
        b"#ifdef A\nint a;\n#endif\n",
        b"\f\n",
        b"#pragma x  \n",
    ]
)
ADDED = st.sampled_from(["", " /* } */", " // é", ' puts("{ \\" \xa0");', " /* <think> */"])


@settings(derandomize=True, deadline=None, max_examples=200)
@given(
    st.lists(st.tuples(FORMS, BETWEEN, ADDED), min_size=1, max_size=6),
    st.sampled_from([b"\n", b"\r\n", b"\r"]),
    st.sampled_from([b"", b"\xef\xbb\xbf"]),
    st.randoms(use_true_random=False),
)
def test_every_edit_arrives_and_no_other_byte_changes(plan, ending, mark, random):
    before, after, parts = b"", b"", []
    for number, (form, between, added) in enumerate(plan):
        old, new = f"    return {number};\n", f"    return {number} + 100;{added}\n"
        before += between
        if form:
            parts.append(in_format(form, number, old, new, before.count(b"\n") + 3))
        before += function(number, old).encode()
        after += between + function(number, new if form else old).encode()
    random.shuffle(parts)
    start = Workspace({"a.c": mark + before.replace(b"\n", ending), "b.c": b"int b;\n"})
    edited = apply_reply(start, "\nAnd:\n".join(parts)) or start
    assert edited.files == {"a.c": mark + after.replace(b"\n", ending), "b.c": b"int b;\n"}
    with pytest.raises(EditRejected, match="is not there"):
        apply_reply(start, "\nAnd:\n".join([*parts, search("absent();\n", "")]))


NUMBERS = st.lists(st.integers(0, 9), min_size=1, max_size=12)


@settings(derandomize=True, deadline=None)
@given(NUMBERS, NUMBERS, st.integers(1, 3))
def test_a_true_diff_gives_the_new_program(before, after, context):
    old, new = (
        "int main(void) {\n" + "".join(f"    f({n});\n" for n in numbers) + "}\n"
        for numbers in (before, after)
    )
    assert (applied(fenced(diff(old, new, context), "diff"), old) or old) == new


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
    with suppress(EditRejected):
        assert "main" in (applied("".join(pieces)) or "main")


COUNTS = "int f(int n) {\n    n++;\n    return n;\n}\n"
TWO_FILES = Workspace({"a.c": COUNTS.encode(), "b.c": b"int g;\n"})


@pytest.mark.parametrize(
    "again",
    [
        fenced("@@\n     n++;\n+    n *= 2;", "diff"),
        "<<<<<<< SEARCH\n    n++;\n=======\n    n++;\n    n *= 2;\n>>>>>>> REPLACE",
    ],
)
def test_a_change_that_is_said_twice_is_made_once(again):
    new = COUNTS.replace("n++;", "n++;\n    n *= 2;")
    assert apply_reply(TWO_FILES, f"{fenced(new)}That is:\n{again}").text("a.c") == new


def test_a_hunk_that_fits_nowhere_is_not_excused_by_another_file():
    hunks = (
        f"--- a/{n}\n+++ b/{n}\n@@\n-    {old};\n+    n--;"
        for n, old in [("a.c", "n++"), ("b.c", "x()")]
    )
    with pytest.raises(EditRejected, match="Part 2 of 2"):
        apply_reply(TWO_FILES, "and\n".join(fenced(each, "diff") for each in hunks))


def test_a_file_that_is_there_is_not_made_again():
    with pytest.raises(EditRejected, match="there already"):
        apply_reply(TWO_FILES, "*** Begin Patch\n*** Add File: a.c\n+int h;\n*** End Patch")


def test_a_numbered_sentence_is_no_line_of_code():
    assert (
        apply_reply(Workspace({"a.c": COUNTS.encode()}), "1: The function lacks a check;") is None
    )
