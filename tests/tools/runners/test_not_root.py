"""Root runs the sandbox's tests again as a user with no rights."""

import os
import subprocess
import sys
from pathlib import Path

import pytest
from bubblewrap import require_view

HERE = Path(__file__).parent
NOBODY = 65534


@pytest.mark.slow
@pytest.mark.skipif(os.getuid() != 0, reason="these tests have not run as root anyway")
def test_the_sandbox_holds_for_a_user_who_is_not_root():
    # A private view of the files, in which that user can reach Python and the tests.
    needed = [Path(each).resolve() for each in (sys.base_prefix, sys.prefix, HERE.parents[2])]
    closed = {p for path in needed for p in path.parents if not p.stat().st_mode & 1}
    view = []
    for folder in sorted(closed | {Path("/tmp")}):
        view += ["--perms", "1777", "--tmpfs", folder]
    for path in needed:
        view += ["--perms", "755", "--dir", path, "--ro-bind", path, path]
    user = ["setpriv", f"--reuid={NOBODY}", f"--regid={NOBODY}", "--clear-groups"]
    # The limits on time are watched from outside, the same for any user, and are slow to reach.
    programs = "test_sandbox and not (times_out or timeout or clang)"
    commands = "temporary_files or local_sockets or allowed_folder or (own_sanitizer and gcc)"
    files = [HERE / "test_sandbox.py", HERE / "test_command.py"]
    chosen = ["-n0", "-k", f"({programs}) or {commands}", *files]
    tests = [sys.executable, "-m", "pytest", "-p", "no:cacheprovider", *chosen]
    passed_on = {name: os.environ.get(name, "") for name in ("CI", "PYTHONPATH")}
    environment = {"PATH": "/usr/bin:/bin", "HOME": "/tmp", **passed_on}
    done = subprocess.run(
        [*require_view(*view, *user), *tests], env=environment, capture_output=True, text=True
    )
    assert done.returncode == 0 and " passed" in done.stdout, done.stdout[-3000:] + done.stderr
