import subprocess

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from small_project import contents, write

from pairwatch.tools import InputError
from pairwatch.tools.projects.applying import apply_changes
from pairwatch.tools.projects.diffs import patched, unified
from pairwatch.tools.projects.project import open_project
from pairwatch.tools.projects.snapshot import Snapshot

PIECES = ["a\n", "b\n", "\n", "c", "\f", "++ b/a.c\n", "-- a/a.c\n", "@@ -1,1 +1,1 @@\n", "x\n" * 8]
TEXTS = st.lists(st.sampled_from(PIECES), max_size=12).map("".join)
SOURCE = "/* Grüße */\nint a;\nint b;\nint c;"


@settings(derandomize=True, deadline=None, max_examples=100)
@given(TEXTS, TEXTS, TEXTS)
def test_a_diff_gives_back_the_new_texts(old, new, other):
    diff = unified("a.c", old, new) + unified("b c.c", other, old)
    texts = {"a.c": old, "b c.c": other}
    assert texts | patched(texts, diff) == {"a.c": new, "b c.c": old}


def test_a_diff_of_another_file_or_another_text_is_refused():
    with pytest.raises(InputError, match="may be edited"):
        patched({"a.c": "a\n"}, unified("Makefile", "a\n", "b\n"))
    with pytest.raises(InputError, match="no longer fit"):
        patched({"a.c": "c\n"}, unified("a.c", "a\n", "b\n"))


def edited(tmp_path, files):
    for copy in ("mine", "copy"):
        write(tmp_path / copy, files)
    snapshot = Snapshot(tmp_path / "copy", tuple(files))
    texts = {f.name: f.text.replace("int b;", "int é;\nint d;") for f in snapshot.original.files}
    return snapshot, snapshot.diff(snapshot.original.with_texts(texts))


@pytest.mark.parametrize("ending", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "windows-1252"])
def test_git_and_apply_keep_encoding_line_ends_and_mode(tmp_path, encoding, ending):
    def saved(text):
        return text.replace("\n", ending).encode(encoding)

    snapshot, diff = edited(tmp_path, {"my src/a.c": saved(SOURCE)})
    wanted = {"my src/a.c": saved(SOURCE.replace("int b;", "int é;\nint d;"))}
    other = write(tmp_path / "other", {"my src/a.c": saved(SOURCE)})
    subprocess.run(["git", "apply"], input=snapshot.for_git(diff).encode(), cwd=other, check=True)
    (tmp_path / "mine/my src/a.c").chmod(0o751)
    apply_changes(open_project(tmp_path / "mine", "true"), snapshot, diff)
    assert contents(other) == contents(tmp_path / "mine") == wanted
    assert (tmp_path / "mine/my src/a.c").stat().st_mode & 0o777 == 0o751


def test_mixed_line_ends_stay_as_they_are(tmp_path):
    snapshot, diff = edited(tmp_path, {"a.c": "int a;\nint b;\r\nint c;\n"})
    assert snapshot.saved(diff) == {"a.c": "int a;\nint é;\r\nint d;\r\nint c;\n".encode()}


def test_nothing_is_applied_if_one_file_has_changed(tmp_path):
    snapshot, diff = edited(tmp_path, {"a.c": SOURCE, "b.c": SOURCE})
    before = contents(write(tmp_path / "mine", {"b.c": SOURCE + "\n"}))
    with pytest.raises(InputError, match=r"b\.c has changed"):
        apply_changes(open_project(tmp_path / "mine", "true"), snapshot, diff)
    assert contents(tmp_path / "mine") == before
