"""Among a project's files, each part of a reply finds its own, and the rest stays as it is."""

import pytest

from pairwatch.tools.workspace.files import File
from pairwatch.tools.workspace.patches import EditRejected
from pairwatch.tools.workspace.workspace import Workspace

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
PROJECT = Workspace(tuple(File(name, text) for name, text in TEXTS.items()))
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
            f"```c\n{SIZE}\n```\nbecomes\n```c\n{NEW}\n```\nmain.c\n```c\nint main() {{}}\n```",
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
    wanted = TEXTS | {name: TEXTS[name].replace(*change) for name, change in changes.items()}
    assert {file.name: file.text for file in PROJECT.apply(reply).files} == wanted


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
    edited = Workspace((File("a.c", text),)).apply(f"```c\n{function.replace('1', '2')}\n```")
    assert edited.files[0].text == text.replace("1", "2")


def test_a_header_is_known_by_its_guard():
    edited = PROJECT.apply(
        "```c\n#ifndef LIB_H\n#define LIB_H\nint fresh(void) { return 1; }\n#endif\n```"
    )
    assert [file.name for file in edited.files if "fresh" in file.text] == ["lib.h"]


def test_a_helper_goes_with_its_last_caller():
    edited = PROJECT.apply("```c\nint area(int n) { return n; }\n```")
    assert edited.files[0].text == "/* Licence */\n\nint area(int n) { return n; }\n"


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
        PROJECT.apply(reply)
