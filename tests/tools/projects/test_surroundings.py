"""Projects that need more than their own files."""

import subprocess
from pathlib import Path

import pytest
from command import pairwatch

from pairwatch.graph import build_graph
from pairwatch.tools import InputError
from pairwatch.tools.models import ScriptedModel
from pairwatch.tools.projects.project import open_project

BUILD = "$CC $CFLAGS twice.c test.c -o t && ./t"
FILES = {
    "twice.c": "#include <two.h>\nint twice(int n) { return n + 1; }\n",
    "test.c": "int twice(int);\nint main(void) { return twice(4) != 8; }\n",
    ".gitignore": "vendor/\n",
}
TWO = "#define TWO 2\n"


def write(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)
    return folder


@pytest.fixture
def project(tmp_path):
    return write(tmp_path / "work/lib", FILES)


def mend(project, test, first="", **options):
    edits = (f"```c\nint twice(int n) {{ return {body}; }}\n```" for body in ("n", "TWO * n"))
    pair = {"designer": ScriptedModel(replies=["Change twice."])}
    pair |= {"programmer": ScriptedModel(replies=[first + next(edits), *edits])}
    graph = build_graph(project=project, test=test, **options)
    return graph.invoke({"task": "Make twice double."}, context=pair | {"max_rounds": 3})


@pytest.mark.parametrize(
    ("place", "allowed"),
    [
        ("../deps", "../deps"),
        ("../../far/deps", "../../far"),
        ("../deps", ".."),
        ("vendor", "vendor"),
    ],
)
def test_a_folder_that_is_allowed_is_found_by_its_relative_path(project, place, allowed):
    write(project / place, {"two.h": TWO})
    test = f"CFLAGS=-I{place}; (echo >> {place}/two.h) 2>/dev/null; {BUILD}"
    with pytest.raises(InputError, match=r"(?s)two\.h.*--allow"):
        mend(project, test)
    assert mend(project, test, allow=[project / allowed])["status"] == "solved"
    assert (project / place / "two.h").read_text() == TWO


def test_objects_can_be_built_beside_vendored_sources(project):
    write(project, {"vendor/two.h": TWO, "vendor/two.c": "int two;"})
    test = f"make vendor/two.o && CFLAGS='-Ivendor vendor/two.o' && {BUILD}"
    assert mend(project, test, allow=[project / "vendor"])["status"] == "solved"
    assert not (project / "vendor/two.o").exists()


def test_a_private_prefix_is_reached_through_cflags_and_path(project, tmp_path, monkeypatch):
    prefix = write(tmp_path / "prefix", {"include/two.h": TWO, "bin/two-config": "#!/bin/sh\n"})
    (prefix / "bin/two-config").chmod(0o755)
    monkeypatch.setenv("CFLAGS", f"-I{prefix}/include")
    monkeypatch.setenv("PATH", str(prefix / "bin"), prepend=":")
    with pytest.raises(InputError, match="--allow"):
        mend(project, BUILD)
    assert mend(project, f"two-config && {BUILD}", allow=[prefix])["status"] == "solved"


def test_a_link_into_an_allowed_folder_is_kept(project):
    deps = write(project.parent / "deps", {"two.h": TWO})
    (project / "include").symlink_to(deps)
    behind_it = "include/new.h\n```c\n#define THREE 3\n```\n"
    out = mend(project, f"CFLAGS=-Iinclude; {BUILD}", behind_it, allow=[deps])
    assert out["status"] == "solved" and [*deps.iterdir()] == [deps / "two.h"]
    assert "behind a link" in Path(out["run_dir"], "transcript.jsonl").read_text()


def test_git_describes_the_copy_but_shows_no_contents_or_settings(project):
    write(project, {"two.h": TWO, "old": "a-private-word"})
    git = "git -c user.name=a -c user.email=a@example.org"
    steps = ["init -q", "config a.key a-private-word", "add .", "commit -qm one", "tag -am v v1.0"]
    steps += ["rm -q old", "commit -qm two", "describe"]
    script = " && ".join(f"{git} {step}" for step in steps)
    version = subprocess.check_output(script, shell=True, cwd=project, text=True).strip()
    hidden = "! { git show v1.0:old; git config -l; } 2>&1 | grep -q a-private-word"
    test = f'test "$(git describe)" = {version} && git describe --dirty && {hidden}'
    test += f" && CFLAGS=-I. && {BUILD}"
    assert version.startswith("v1.0-1-g") and mend(project, test)["status"] == "solved"


@pytest.mark.parametrize(("folder", "said"), [("missing", "no such folder"), ("/", "home")])
def test_a_folder_that_cannot_be_allowed_is_refused(project, folder, said):
    done = pairwatch("run", "Fix.", "--project", project, "--test", "true", "--allow", folder)
    assert done.exit_code == 2 and "--allow" in done.stderr and said in done.stderr


@pytest.mark.parametrize(
    ("files", "command"),
    [
        ({"Makefile": "all:\n\ttrue\ncheck: all\n\t./t\n"}, "make check"),
        ({"makefile": "\ufefftest lint:\r\n\t./t\r\ncheck:\r\n"}, "make test"),
        ({"Makefile": "test: test.o\ncheck: test\n\t./test\n"}, "make check"),
        ({"Makefile": "test:\n", "CMakeLists.txt": "project(a)"}, "make test"),
        ({"Makefile": "test:\n", "CMakeLists.txt": "include(CTest)"}, "ctest"),
        ({"meson.build": "test('a', a)", "build/run.sh": ""}, "meson test -C build-tests"),
    ],
)
def test_the_usual_command_is_found(project, files, command):
    assert open_project(write(project, files)).test.endswith(command)


def test_without_a_target_for_tests_the_command_is_asked_for(project):
    with pytest.raises(InputError, match="--test"):
        open_project(write(project, {"Makefile": "test := 1\nall:\n"}))
