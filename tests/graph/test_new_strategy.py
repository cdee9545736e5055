"""A strategy is one file and its prompts, and works on a program and on a project."""

import shutil
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).parents[2]
STRATEGY = """
from .strategy import Strategy


class Shorter(Strategy):
    has_designer = False

    def next(self, progress):
        if progress.base:
            return self.turn(progress, "repair", "shorten")
        return self.turn(progress, "draft", "draft")
"""
SCRIPT = """
from doubling import RIGHT, WRONG
from running import run

ran = run([WRONG, RIGHT], protocol="shorter")
print(ran.out["status"], ran.programmer.prompts[1])

import pathlib, small_project as small
context = small.pair(small.fenced(small.RIGHT), protocol="shorter")
out = small.run(small.write(pathlib.Path("library"), small.LIBRARY), context)
assert out["status"] == "solved" and small.WRONG in context["programmer"].prompts[0]
"""


def test_a_strategy_is_added_to_a_copy_of_the_source(tmp_path):
    copy = tmp_path / "pairwatch"
    for name in ("graph", "prompts", "tools"):
        shutil.copytree(ROOT / name, copy / name)
    (copy / "graph/strategies/shorter.py").write_text(STRATEGY)
    (copy / "prompts/shorten.txt").write_text("Say this in fewer lines:\n{program}\n{feedback}")
    shutil.copytree(ROOT / "tests/support", tmp_path, dirs_exist_ok=True)
    done = subprocess.run(
        [sys.executable, "-c", SCRIPT], cwd=tmp_path, capture_output=True, text=True
    )
    assert done.stdout.startswith("solved") and "in fewer lines:\n#include" in done.stdout, done
    assert not done.returncode, done.stderr
