"""The monitor, `analyze` and `report` need no compiler, no sandbox and no Unix module."""

import json
import os
import subprocess
import sys

import pytest
from doubling import PLAN, RIGHT

# The libraries choose their own system's code, so they are imported before the disguise.
DISGUISED = """
import asyncio, os, subprocess, sys, filelock, platformdirs, typer, rich.console
import langchain_core.messages
for name in ("fcntl", "termios", "resource", "pwd", "grp", "pty"):
    sys.modules[name] = None
for name in ("fork", "getuid", "killpg", "sched_getaffinity", "O_DIRECTORY"):
    delattr(os, name)
subprocess.Popen.__init__ = None
import pairwatch.tools.runners.native as toolchain, types
toolchain.sys = types.SimpleNamespace(platform="win32")
from pairwatch.cli import main
main()
"""


@pytest.fixture
def elsewhere(tmp_path):
    chat = [{"role": "programmer", "content": RIGHT}, {"role": "designer", "content": PLAN}] * 6
    (tmp_path / "chat.json").write_text(json.dumps(chat))

    def run(*arguments):
        command, environment = (
            [sys.executable, "-c", DISGUISED, *arguments],
            os.environ | {"PATH": ""},
        )
        return subprocess.run(
            command, cwd=tmp_path, env=environment, capture_output=True, text=True
        )

    return run


def test_a_log_is_analysed(elsewhere):
    done = elsewhere("analyze", "chat.json", "--json")
    assert done.returncode == 0 and json.loads(done.stdout)["stop_at"], done.stderr


def test_a_report_is_written(elsewhere, tmp_path):
    done = elsewhere("report", "chat.json", "--out", "report.html")
    assert done.returncode == 0, done.stderr
    assert "repetition" in (tmp_path / "report.html").read_text()


def test_on_windows_a_native_sandbox_points_to_wsl2(elsewhere):
    done = elsewhere("check", "chat.json", "sum-two", "--sandbox", "landlock")
    assert done.returncode == 3 and "WSL2" in done.stderr
