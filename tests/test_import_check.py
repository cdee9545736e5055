import subprocess
import sys
from pathlib import Path

import pytest

SCRIPT = Path(__file__).parents[1] / ".ci/check_imports.py"


@pytest.mark.parametrize(
    ("line", "allowed"),
    [
        ("from ...prompts import render", True),
        ("from ...graph import graph", False),
        ("from ... import evals", False),
        ("import pairwatch.cli", False),
        ("def later():\n    from langgraph.graph import END", False),
    ],
)
def test_what_a_tool_may_import(line, allowed, tmp_path):
    (tmp_path / "tools/c").mkdir(parents=True)
    (tmp_path / "tools/c/some.py").write_text(line)
    done = subprocess.run([sys.executable, SCRIPT, tmp_path], capture_output=True, text=True)
    assert (done.returncode == 0) == allowed == ("may not import" not in done.stderr)
