"""Gives a test's command a private view of the files."""

import os
import subprocess

import pytest


def require_view(*words):
    """The start of a bubblewrap command. If it cannot work, the test is skipped, except in CI."""
    command = ["env", "bwrap", "--dev-bind", "/", "/", *words]
    tried = subprocess.run([*command, "true"], capture_output=True, text=True)
    if tried.returncode:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(tried.stderr)
    return command
