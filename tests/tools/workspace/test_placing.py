"""Among a project's files, each part of a reply finds its own, and the rest stays as it is."""

from functools import reduce

import pytest

from pairwatch.tools.workspace.splitting import apply_reply
from pairwatch.tools.workspace.workspace import EditRejected, Workspace

SIZE, OTHER = "static int size(int n) { return n + 1; }", "static int size(char *s) { return *s; }"
HEADER = """#ifndef LIB_H
#define LIB_H
#ifdef __cplusplus
extern "C" {
#endif
#ifdef FAST
API int pick(void) { return fast(1); }
#else
API int pick(void) { return slow(1); }
#endif
#ifdef __cplusplus
}
#endif
#endif
"""
TEXTS = {
    "a/util.c": f"/* Licence */\n{SIZE}\nint area(int n) {{ return size(n); }}\n",
    "b/util.c": f"{OTHER}\nint count(char *s) {{ return size(s); }}\n",
    "lib.h": HEADER,
    "Makefile": "all:\n\tcc -O0 a/util.c\n",
}
PROJECT = Workspace({name: text.encode() for name, text in TEXTS.items()})
NEW = SIZE.replace("+ 1", "+ 2")
PLUS_TWO = {"a/util.c": ("+ 1", "+ 2")}


@pytest.mark.parametrize(
    ("reply", "changes"),
    [
        (f"**a/util.c**\n```c\n{NEW}\n```", PLUS_TWO),
        (f"```c a/util.c\n{NEW}\n```", PLUS_TWO),
        (f"```a/util.c\n{NEW}\n```", PLUS_TWO),
        (f"```c\n{NEW}\n```", PLUS_TWO),
        (f"This mends what went wrong in lib.h:\n```c\n{NEW}\n```", PLUS_TWO),
        (
            f"```c\n{SIZE}\n```\nbecomes\n```c\n{NEW}\n```",
            PLUS_TWO,
        ),
        (f"--- a/a/util.c\n+++ b/a/util.c\n@@ -2 +2 @@\n-{SIZE}\n+{NEW}\n", PLUS_TWO),
        ("```c\nAPI int pick(void) { return fast(2); }\n```", {"lib.h": ("fast(1)", "fast(2)")}),
        (
            f"```c\n{NEW}\nint count(char *s) {{ return -size(s); }}\n```",
            PLUS_TWO | {"b/util.c": ("return size", "return -size")},
        ),
        (
            f"```c\n// a/util.c\n{NEW}\n// b/util.c\n{OTHER.replace('*s;', '0;')}\n```",
            PLUS_TWO | {"b/util.c": ("*s;", "0;")},
        ),
        (
            "b/util.c\n```c\nint area(int n) { return -size(n); }\n```",
            {"a/util.c": ("return size", "return -size")},
        ),
        ("Makefile\n```make\nall:\n\tcc -O2 a/util.c\n```", {"Makefile": ("-O0", "-O2")}),
    ],
)
def test_an_edit_finds_its_file(reply, changes):
    wanted = {name: TEXTS[name].replace(*change) for name, change in changes.items()}
    assert apply_reply(PROJECT, reply).changes_since(PROJECT) == wanted


@pytest.mark.parametrize(
    "function",
    [
        "int CDECL f(void) { return 1; }",
        "API int WINAPI f(void) { return 1; }",
        "int\nf(int a)\n{\n#if A\n  if (a) {\n#else\n  if (!a) {\n#endif\n  a++; }\n  return 1;\n}",
    ],
)
def test_a_function_is_found_among_macros(function):
    text = f"int e;\n{function}\nint g(void) {{ return f(); }}\n"
    assert merged(text, function.replace("1", "2")) == text.replace("1", "2")


def merged(source, code):
    start = Workspace({"a.c": source.encode(), "b.c": b""})
    return apply_reply(start, f"a.c\n```c\n{code}\n```").text("a.c")


F, G = "/* One. */\nint f(void) { return 1; }\n", "int g(void) { return 2; }\n"
DEBUG = "#ifdef DEBUG\nvoid dump(void) {}\n#endif\n"
SOURCE = f"/* Licence */\n\n#include <a.h>\n\n{F}\n{G}"


@pytest.mark.parametrize(
    ("code", "old", "new"),
    [
        ("int f(void) { return 3; }", "1;", "3;"),
        (
            "// Three.\nint f(void) { return 3; } // Why.",
            F,
            "// Three.\nint f(void) { return 3; } // Why.\n",
        ),
        ("/* Two. */\n" + G, G, "/* Two. */\n" + G),
        (DEBUG, G, f"{G}\n{DEBUG}"),
        (f"#ifdef WANT_G\n{G}#endif", G, f"#ifdef WANT_G\n{G}#endif\n"),
        ("#include <b.h>", "<a.h>\n", "<a.h>\n#include <b.h>\n"),
        ("#define _GNU_SOURCE\n#include <a.h>", "#include", "#define _GNU_SOURCE\n#include"),
        ("#pragma pack(1)\n" + G, G, f"#pragma pack(1)\n{G}"),
        (
            "int f(void) { return h(); }\n/* Helps. */\nstatic int h(void) { return 1; }",
            F,
            "/* Helps. */\nstatic int h(void) { return 1; }\n\n" + F.replace("1;", "h();"),
        ),
    ],
)
def test_comments_and_directives_arrive_and_stay_in_their_places(code, old, new):
    assert merged(SOURCE, code) == SOURCE.replace(old, new)


def test_a_function_joins_the_group_that_it_is_given_in():
    group = DEBUG.replace("#endif", "void show(void) {}\n#endif")
    edited = merged(SOURCE + group, DEBUG.replace("{}\n", "{ f(); }\nvoid more(void) {}\n"))
    assert edited == SOURCE + group.replace("dump(void) {}", "dump(void) { f(); }").replace(
        "#endif", "\nvoid more(void) {}\n#endif"
    )


def test_a_whole_file_may_drop_what_nothing_else_uses():
    source = SOURCE + "int h(void) { return 0; }\n"
    assert merged(source, SOURCE.rstrip()) == SOURCE
    assert merged(source, f"#include <a.h>\n{G.replace('2', '4')}") == source.replace("2", "4")


def test_a_header_is_known_by_its_guard():
    header = "#ifndef LIB_H\n#define LIB_H\nint fresh(void) { return 1; }\n#endif"
    [(name, text)] = apply_reply(PROJECT, f"```c\n{header}\n```").changes_since(PROJECT).items()
    assert (name, text.count("LIB_H")) == ("lib.h", 2) and "fresh" in text and "pick" in text


@pytest.mark.parametrize(
    ("reply", "why"),
    [
        (f"/etc/a/util.c\n```c\n{NEW}\n```", "outside the project"),
        ("```c\nint fresh(void) { return 1; }\n```", "any of a/util.c, b/util.c"),
        ("a/util.c\n```c\nint area(int n) { if (n) {\n```", "braces"),
    ],
)
def test_an_edit_with_no_sure_place_is_refused(reply, why):
    with pytest.raises(EditRejected, match=why):
        apply_reply(PROJECT, reply)


LOOPS = {
    "a.c": "#define MOST 100\nint sum(int n) {\n    int s = 0;\n    while (n >= 0) s += n--;\n"
    "    return s;\n}\n",
    "b.c": "void f(int n) {\n    char x[8];\n    /* To do. */\n    while (n > 0) n--;\n}\n"
    "void g(void) {\n    char x[16];\n}\n",
    "c.h": "int sum(int);\n",
}
SMALL = Workspace({name: text.encode() for name, text in LOOPS.items()})
STARTS = {"b.c": [("/* To do. */", "int k = 0;")]}


def block(code):
    return f"```c\n{code}\n```\n"


def search(old, new):
    return f"<<<<<<< SEARCH\n{old}\n=======\n{new}\n>>>>>>> REPLACE\n"


@pytest.mark.parametrize(
    ("reply", "changes"),
    [
        ("**b.c**\n\n" + block("3| int k = 0;"), STARTS),
        ("### b.c\n\nIt lacks a counter.\n\nSo:\n" + block("3| int k = 0;"), STARTS),
        (
            "a.c\n" + block("5| return -s;") + "\nb.c\n\n" + block("3| int k = 0;"),
            STARTS | {"a.c": [("return s", "return -s")]},
        ),
        (
            "Start it in `b.c` at this place:\n" + block("3| go();"),
            {"b.c": [("/* To do. */", "go();")]},
        ),
        (
            "As c.h has no part in it:\n\n" + search("char x[8];", "char x[9];"),
            {"b.c": [("8", "9")]},
        ),
        (
            "**a.c**\nIt is fine.\n\nThe fault is in b.c, on this line:\n" + block("2| char x[9];"),
            {"b.c": [("8", "9")]},
        ),
        (
            "a.c: " + block("5| return -s;") + "b.c\n" + block("3| int k = 0;"),
            STARTS | {"a.c": [("return s", "return -s")]},
        ),
        (block("#define MOST 10"), {"a.c": [("100", "10")]}),
        (f"Change\n{block('while (n >= 0)')}to\n{block('while (n > 0)')}", {"a.c": [(">=", ">")]}),
        (
            search("char x[8];", "char x[64];") + search("char x[16];", "char x[64];"),
            {"b.c": [("8", "64"), ("16", "64")]},
        ),
        (
            f"The fault:\n{block('char x[16]; // Short.')}So:\n"
            + block("void g(void) {\n    char x[32];\n}"),
            {"b.c": [("16", "32")]},
        ),
    ],
)
def test_each_part_arrives_in_the_file_that_is_meant(reply, changes):
    wanted = {
        name: reduce(lambda text, change: text.replace(*change), own, LOOPS[name])
        for name, own in changes.items()
    }
    assert apply_reply(SMALL, reply).changes_since(SMALL) == wanted


@pytest.mark.parametrize(
    "said", ["Create a new file called `d.h` beside c.h:", "### 1. Add the new header d.h"]
)
def test_a_sentence_may_announce_a_new_file(said):
    edited = apply_reply(SMALL, f"{said}\n\n{block('#define LEAST 1')}")
    assert edited.changes_since(SMALL) == {"d.h": "#define LEAST 1\n"}


@pytest.mark.parametrize(
    ("reply", "why"),
    [
        ("In b.c, replace this line:\n" + block("3| int k = 0;"), "does not name the file"),
        ("This belongs in the file d.h:\n" + block("#define LEAST 1"), "there is no d.h"),
    ],
)
def test_a_file_that_is_named_is_never_passed_over_for_another(reply, why):
    with pytest.raises(EditRejected, match=why):
        apply_reply(SMALL, reply)
