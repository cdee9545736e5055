import subprocess
import sys
from pathlib import Path

import pytest

SCRIPT = Path(__file__).parents[1] / ".ci/check_imports.py"
TYPES_ONLY = "from typing import TYPE_CHECKING\nif TYPE_CHECKING:\n    from .a import x"


def faults(root, files):
    for name, text in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(text)
    done = subprocess.run([sys.executable, SCRIPT], capture_output=True, text=True, cwd=root)
    assert done.returncode == bool(done.stderr)
    return done.stderr.splitlines()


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
    found = faults(tmp_path, {"tools/c/some.py": line})
    assert ["may not import" in fault for fault in found] == ([] if allowed else [True])


@pytest.mark.parametrize(
    "back",
    [
        "from .a import x",
        "from . import a",
        "import pairwatch.tools.a",
        "def later():\n    from .a import x",
        TYPES_ONLY,
    ],
)
def test_a_circle_is_refused(back, tmp_path):
    files = {"tools/a.py": "from .b import y", "tools/b.py": "from .c import z", "tools/c.py": back}
    circle = "an import circle: tools/a.py -> tools/b.py -> tools/c.py -> tools/a.py"
    assert faults(tmp_path, files) == [circle]


def test_a_package_may_gather_its_modules_but_they_may_not_take_names_from_it(tmp_path):
    files = {"tools/__init__.py": "from .a import x", "tools/b.py": ""}
    assert faults(tmp_path, files | {"tools/a.py": "from . import b"}) == []
    [fault] = faults(tmp_path, {"tools/b.py": "from . import x"})
    assert "circle" in fault and "tools/__init__.py" in fault


def test_every_circle_is_named(tmp_path):
    imports = {"a": "b", "b": "a", "c": "d", "d": "c"}
    files = {f"graph/{name}.py": f"from . import {other}" for name, other in imports.items()}
    assert len(faults(tmp_path, files)) == 2


def test_a_class_name_is_used_once_in_the_source(tmp_path):
    files = {"graph/a.py": "class Step: ...", "tests/test_a.py": "class Step: ..."}
    assert faults(tmp_path, files) == []
    found = faults(tmp_path, {"tools/b.py": "def make():\n    class Step: ..."})
    assert found == ["2 classes are named Step: graph/a.py:1, tools/b.py:2"]
