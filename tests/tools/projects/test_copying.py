"""What of a project is copied, and what of that may be edited."""

import os
import subprocess

import pytest
from small_project import LIBRARY, write

from pairwatch.tools import InputError
from pairwatch.tools.projects import copying
from pairwatch.tools.projects.editable import choose_editable
from pairwatch.tools.projects.project import open_project

MAIN = "int main(void) { %s }\n"


def copied(folder):
    copying.copy_project(open_project(folder, "true"), folder.with_name("copy"))
    return folder.with_name("copy")


def test_what_git_ignores_is_left_out_unless_git_tracks_it(tmp_path):
    names = "a.c a.o keep.o out/x tracked.o sub/b.o sub/mine.c local.c old/CMakeCache.txt old/z"
    project = write(tmp_path / "repo/lib", dict.fromkeys(names.split(), ""))
    write(project, {".gitignore": "out/\r\n!keep.o\r\n", "sub/.gitignore": "/mine.c"})
    subprocess.run("git init -q; git add -f lib/tracked.o", shell=True, cwd=project.parent)
    write(project.parent, {".gitignore": "*.o", ".git/info/exclude": "local.c"})
    kept = [name for name in copying.regular_files(copied(project)) if "ignore" not in name]
    assert kept == ["a.c", "keep.o", "tracked.o"]


def test_without_git_a_rule_for_a_program_leaves_its_source_in(tmp_path):
    main = "int main(void) { return 0; }"
    files = {"unit.c": main, "unit": "", "unit_keys.c": "int key;", "mine.c": main}
    project = write(tmp_path / "lib", files | {".gitignore": "unit*\nmine.c\n"})
    assert copying.regular_files(copied(project)) == [".gitignore", "unit.c"]


def test_no_link_leads_out_of_the_copy(tmp_path):
    project = write(tmp_path / "lib", {"src/a.c": "int a;", ".git/config": ""})
    write(tmp_path, {"private/key.c": ""})
    links = {"in.c": project / "src/a.c", "key.c": "../private/key.c", "up": "..", "loop": "loop"}
    for name, target in links.items():
        (project / name).symlink_to(target)
    os.mkfifo(project / "pipe")
    copy = copied(project)
    assert sorted(path.name for path in copy.iterdir()) == ["in.c", "loop", "src"]
    assert (copy / "in.c").resolve() == copy / "src/a.c"


def test_a_project_that_is_too_large_is_refused_before_it_is_copied(tmp_path):
    project = write(tmp_path / "lib", {"a.c": "", "data": ""})
    os.truncate(project / "data", 600 * 2**20)
    with pytest.raises(InputError, match="limit of 512 MB"):
        copied(project)
    assert not (tmp_path / "copy").exists()


def editable(tmp_path, files, *edit):
    return choose_editable(
        open_project(tmp_path, "make check", edit),
        {name: text.encode() for name, text in files.items()},
    )


@pytest.mark.parametrize(
    ("files", "own"),
    [
        (dict.fromkeys(["a.c", "contest.c", "t/a.c", "spec/b.h", "a_test.c", "test.c"], ""), 2),
        (dict.fromkeys(["a.c", "t1a.c", "t.c", "src/t2.c"], ""), 2),
        ({"a.h": "", "tests/a.c": '#include "../a.h"'}, 1),
        (
            {
                "a.c": "",
                "a.h": "",
                "kit.h": "#define ASSERT(c)",
                "t/a.c": '#include "a.h"\n#include "kit.h"',
            },
            2,
        ),
        (
            {
                "a.h": "#define CHECK_END(p)",
                "kit.h": 'void say(int c) { puts(c ? "ok" : "not ok"); }',
                "t/a.c": '#include "a.h"\n#include "kit.h"',
            },
            1,
        ),
        ({"a.c": "", "lib/unity.c": "", "lib/unity.h": ""}, 1),
        ({"a.c": "", "run.c": MAIN % "assert(f());", "Makefile": "check: run.c a.c\n\tcc $^"}, 1),
        (
            {"a.c": "", "aid.c": "", "t/a.c": "", "Makefile": "lib.a: a.o\ncheck: t/a.c aid.c a.o"},
            1,
        ),
        (
            {
                "a.c": '#include "zip.h"',
                "deps/zip/zip.h": "",
                "deps/kit/run.c": '#include "run.h"\n#include "dice.h"',
                "deps/kit/run.h": "",
                "deps/kit/dice.c": '#include "run.h"\n#include "dice.h"',
                "deps/kit/dice.h": "",
                "t/a.c": '#include "run.h"',
                "Makefile": "OWN = a.o\nKIT = run.o dice.o\na: $(OWN)\ncheck: $(OWN) $(KIT)\n",
            },
            2,
        ),
        ({"a.c": "", "b.c": "", "t/a.c": '#include "b.c"', "Makefile": "lib.a: a.o b.o\n"}, 2),
        ({"a.c": MAIN % "assert(1);", "Makefile": "check:\n\tcc a.c && ./a.out | diff - x"}, 1),
    ],
)
def test_tests_and_what_only_they_use_are_not_editable(tmp_path, files, own):
    assert editable(tmp_path, files) == [*files][:own]


def test_a_glob_opens_a_test_or_a_build_file_only_if_it_means_one(tmp_path):
    assert editable(tmp_path, LIBRARY, "*.c") == ["src/maths.c", "src/other.c"]
    assert editable(tmp_path, LIBRARY, "./Makefile", "tests/*") == ["Makefile", "tests/run.c"]
    with pytest.raises(InputError, match=r"Did you mean 'src/maths\.c'"):
        editable(tmp_path, LIBRARY, "src/math.c")
    with pytest.raises(InputError, match="inside the project"):
        editable(tmp_path, LIBRARY, "../*.c")


def git(line, folder):
    line = line.replace("git commit", "git -c user.name=a -c user.email=a@b commit")
    subprocess.run(line, shell=True, check=True, capture_output=True, cwd=folder)


def test_the_users_own_rules_and_a_worktrees_count_even_in_a_hook(tmp_path, monkeypatch):
    home = write(tmp_path, {"rules": ".env\n", ".gitconfig": "[core]\nexcludesFile = ~/rules\n"})
    monkeypatch.setenv("HOME", str(home))
    repo = write(tmp_path / "repo", {"lib/.gitignore": "*.out\n", "lib/due.out": ""})
    git("git init; git add -f .; git commit -m a; git worktree add ../tree", repo)
    write(repo, {".git/info/exclude": "notes\n"})
    project = write(tmp_path / "tree/lib", {".env": "", "notes": ""})
    monkeypatch.setenv("GIT_DIR", str(repo / ".git/worktrees/tree"))
    assert copying.regular_files(copied(project)) == [".gitignore", "due.out"]
    assert copying.listing(open_project(write(tmp_path / "plain", {".env": ""}), "true")) == [
        ".env"
    ]


def test_a_submodule_has_its_own_rules(tmp_path):
    files = {".gitignore": "*.h\n", "made.h": "", "dep/.gitignore": "*.o\n"}
    project = write(tmp_path / "lib", files | {"dep/config.h": "", "dep/kept.o": "", "dep/a.o": ""})
    git("git init; git init dep; git -C dep add -f kept.o", project)
    kept = [name for name in copying.regular_files(copied(project)) if "ignore" not in name]
    assert kept == ["dep/config.h", "dep/kept.o"]
