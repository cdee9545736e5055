"""Encodings, line ends and modes survive an edit, `git apply` and `--apply`."""

import subprocess

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from small_project import contents, write

from pairwatch.tools import InputError
from pairwatch.tools.projects.applying import apply_changes
from pairwatch.tools.workspace.diff import git_diff
from pairwatch.tools.workspace.splitting import apply_reply
from pairwatch.tools.workspace.workspace import Workspace

SOURCE = "/* Grüße */\nint a;\nint b;\nint c;"
EDIT = "<<<<<<< SEARCH\nint b;\n=======\nint e;\nint d;\n>>>>>>> REPLACE"
PIECES = [b"a\n", b"b\r\n", b"\n", b"c", b"\f", b"\xe9", b"++ b/a.c\n", b"-- a/a.c\n", b"x\n" * 8]
FILES = st.dictionaries(
    st.sampled_from(["a.c", "my src/b.h", "c.c"]),
    st.lists(st.sampled_from(PIECES), max_size=8).map(b"".join),
)


@settings(derandomize=True, deadline=None, max_examples=60)
@given(FILES, FILES)
def test_git_and_apply_both_give_the_new_files(tmp_path_factory, old, new):
    by_git, by_us = (write(tmp_path_factory.mktemp("copy"), old).resolve() for _ in range(2))
    if diff := git_diff(Workspace(old), Workspace(new)):
        subprocess.run(["git", "apply"], input=diff.encode(), cwd=by_git, check=True)
    apply_changes(by_us, [Workspace(old)], Workspace(new))
    assert contents(by_git) == contents(by_us) == new


@pytest.mark.parametrize("ending", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "windows-1252"])
def test_an_edit_keeps_encoding_line_ends_and_mode(tmp_path, encoding, ending):
    def saved(text):
        return {"a.c": text.replace("\n", ending).encode(encoding)}

    start = Workspace(saved(SOURCE))
    (write(tmp_path, start.files) / "a.c").chmod(0o751)
    apply_changes(tmp_path, [start], apply_reply(start, EDIT))
    assert contents(tmp_path) == saved(SOURCE.replace("int b;", "int e;\nint d;"))
    assert (tmp_path / "a.c").stat().st_mode & 0o777 == 0o751


def test_mixed_line_ends_stay_as_they_are():
    edited = apply_reply(Workspace({"a.c": b"int a;\nint b;\r\nint c;\n"}), EDIT)
    assert edited.files == {"a.c": b"int a;\nint e;\r\nint d;\r\nint c;\n"}


def test_bytes_that_a_model_types_back_as_it_saw_them_are_those_bytes():
    start = Workspace({"a.c": b"int f(void) {\n    return 1; /* Jos\xe9 */\n}\n"})
    for reply in (
        "```c\nint f(void) {\n    return 2; /* Jos\\xe9 */\n}\n```",
        "```diff\n-    return 1; /* Jos\\xe9 */\n+    return 2; /* Jos\\xe9 */\n```",
        "```diff\n-    return 1;\n+    return 2;\n```",
    ):
        assert apply_reply(start, reply).files["a.c"] == start.files["a.c"].replace(b"1", b"2")


@pytest.mark.parametrize("mine", [{"b.c": "changed"}, {"new.c": "already there"}])
def test_nothing_is_applied_if_one_file_has_changed(tmp_path, mine):
    start = Workspace({"a.c": b"a", "b.c": b"b"})
    before = contents(write(tmp_path, start.files | mine))
    with pytest.raises(InputError, match=f"{min(mine)} has changed"):
        apply_changes(tmp_path, [start], Workspace({"a.c": b"1", "b.c": b"2", "new.c": b"3"}))
    assert contents(tmp_path) == before
