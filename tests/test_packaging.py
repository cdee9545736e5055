"""Installed the ways users install it, beside files of their own called tools.py and graph.py."""

import json
import os
import shutil
import subprocess
import sys
import sysconfig
import venv
import zipfile
from pathlib import Path

import pytest
from mock_ollama import MockOllama

pytestmark = pytest.mark.slow

ROOT = Path(__file__).parents[1]
PACKAGES = ("cli", "evals", "graph", "prompts", "tools")
PIP = [sys.executable, "-m", "pip", "--quiet"]
USERS_SCRIPT = """
import graph as mine, tools, pairwatch.graph
assert mine.OWN and tools.OWN and "installed" in pairwatch.graph.__file__
print(pairwatch.graph.graph.invoke({"task": "fibonacci-game"})["status"])
"""


def run(*command, **options):
    done = subprocess.run(
        [str(each) for each in command], capture_output=True, text=True, **options
    )
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@pytest.fixture(scope="module")
def clone(tmp_path_factory):
    folder = tmp_path_factory.mktemp("clone")
    for name in PACKAGES:
        shutil.copytree(ROOT / name, folder / name, ignore=shutil.ignore_patterns("__pycache__"))
    for name in ("pyproject.toml", "README.md", "LICENSE", ".gitignore"):
        shutil.copy(ROOT / name, folder)
    git = ["git", "-C", folder, "-c", "user.name=test", "-c", "user.email=test@example.com"]
    for arguments in (["init"], ["add", "."], ["commit", "--no-gpg-sign", "-m", "All"]):
        run(*git, *arguments)
    return folder


@pytest.fixture(scope="module")
def wheel(clone, tmp_path_factory):
    folder = tmp_path_factory.mktemp("wheel")
    run(*PIP, "wheel", "--no-deps", "--wheel-dir", folder, clone)
    return next(folder.glob("*.whl"))


def test_the_wheel_holds_every_source_and_data_file(clone, wheel):
    files = (path for name in PACKAGES for path in (clone / name).rglob("*") if path.is_file())
    packed = {name for name in zipfile.ZipFile(wheel).namelist() if ".dist-info" not in name}
    assert packed == {f"pairwatch/{path.relative_to(clone)}" for path in files}


@pytest.mark.parametrize("source", ["wheel", "git"])
def test_it_runs_in_a_users_folder(source, clone, wheel, tmp_path):
    installed, folder = tmp_path / "installed", tmp_path / "their project"
    venv.create(installed)
    python, url = installed / "bin/python", f"git+{clone.as_uri()}"
    run(*PIP, "--python", python, "install", "--no-deps", wheel if source == "wheel" else url)
    # A plain path lends the dependencies, without this checkout's editable install.
    packages = next(installed.glob("lib/*/site-packages"))
    (packages / "dependencies.pth").write_text(sysconfig.get_path("purelib"))
    folder.mkdir()
    for name in ("tools.py", "graph.py"):
        (folder / name).write_text("OWN = True\n")
    (folder / "main.py").write_text(USERS_SCRIPT)
    game = (ROOT / "tests/solutions/fibonacci-game/right.c").read_text()
    with MockOllama({"coder": [f"```c\n{game}```"]}) as server:
        place = {"cwd": folder, "env": os.environ | {"OLLAMA_HOST": server.url}}
        assert run(python, "main.py", **place) == "solved\n"
        printed = run(installed / "bin/pairwatch", "run", "fibonacci-game", "--json", **place)
    assert json.loads(printed)["status"] == "solved"
