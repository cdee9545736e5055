"""Misbehaving test commands. Each has a bound of its own, and aims only at what the test set up."""

import os
import socket
import subprocess
import sys

import pytest
from leftovers import leftovers

from pairwatch.tools import SetupError
from pairwatch.tools.runners.command import CommandLimits, run_command
from pairwatch.tools.runners.native import find_toolchain

CONNECT = """#include <arpa/inet.h>
int main(void) {
    struct sockaddr_in to = {AF_INET, htons(%d), {htonl(INADDR_LOOPBACK)}};
    return connect(socket(AF_INET, SOCK_STREAM, 0), (void *)&to, sizeof to) ? 7 : 0;
}"""


@pytest.fixture(params=["landlock", "bubblewrap"])
def shell(request, tmp_path):
    try:
        toolchain = find_toolchain(request.param)
    except SetupError as error:
        if os.environ.get("CI"):
            raise
        pytest.skip(str(error))
    (folder := tmp_path / "root/project").mkdir(parents=True)

    def run(command, **limits):
        limits = CommandLimits(**{"seconds": 30} | limits)
        return run_command(command, folder, folder.parent, toolchain, limits)

    run.folder = folder
    return run


def test_a_build_can_do_what_builds_do(shell):
    (shell.folder / "a.c").write_text('int puts(const char *); int main(void) { puts("built"); }')
    done = shell(
        "set -e; mkdir -p x/y; make -s a.o; ar rc l.a a.o; $CC l.a -o x/y/a; cp -p x/y/a b;"
        "ln -s b c; mv x/y x/z; rm -r x; touch -d 2001-01-01 b; chmod 700 b; ./c > /dev/stdout;"
        "sleep 9 & kill $!; timeout 0.05 sleep 9 || echo $?; stat -c '%a %y' b | cut -c -8"
    )
    assert (done.output, done.status) == ("built\n124\n700 2001\n", 0)


def test_what_was_printed_before_a_crash_is_kept(shell):
    (shell.folder / "a.c").write_text(
        '#include <stdio.h>\nint main(void) { puts("one"); *(volatile int *)0 = 1; }'
    )
    done = shell("make -s a && ./a")
    assert done.output.startswith("one\n") and done.status == 139


def test_files_outside_are_neither_read_nor_changed(shell, tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.setenv("A_KEY", "a-private-word")
    (private := tmp_path / "private").write_text("a-private-word")
    before = private.stat()
    acts = ("cat {}", "echo >> {}", "chmod 777 {}", "touch -c {}", "ln -L {} hard", "mv {} mine")
    tries = (act.format(path) for path in (private, "link") for act in acts)
    done = shell(f"ln -s {private} link; env; echo > {tmp_path}/new; " + "; ".join(tries))
    assert "a-private-word" not in done.output and "TMPDIR=" in done.output
    assert private.stat().st_ctime_ns == before.st_ctime_ns and not (tmp_path / "new").exists()


def test_there_is_no_network(shell):
    with socket.create_server(("127.0.0.1", 0)) as listener:
        (shell.folder / "a.c").write_text(CONNECT % listener.getsockname()[1])
        assert shell("make -s a && ./a").status == 7


def test_another_process_is_neither_signalled_nor_read(shell):
    command, secret = [sys.executable, "-c", "input()"], {"A_KEY": "a-private-word"}
    with subprocess.Popen(command, stdin=subprocess.PIPE, env=secret) as other:
        done = shell(f"cat /proc/{other.pid}/environ; kill -9 {other.pid}")
        assert done.status and "a-private-word" not in done.output and other.poll() is None
        other.kill()


@pytest.mark.parametrize(
    ("command", "limits", "stopped"),
    [
        ("sleep 50 & sleep 50", {"seconds": 0.2}, "0.2 seconds"),
        ("timeout 20 sh -c 'while :; do :; done'", {"seconds": 0.2}, "0.2 seconds"),
        ("for i in $(seq 40); do (sleep 50 &); done; sleep 50", {"threads": 20}, "20 processes"),
        (
            "for i in 1 2 3; do (head -c 9M /dev/zero; sleep 50) | tail & done; wait",
            {"memory_mb": 25},
            "25 MB of m",
        ),
        (
            "for i in 1 2 3; do head -c 1M /dev/zero > $i; done; sleep 50",
            {"disk_mb": 2},
            "2 MB of d",
        ),
        ("seq 400000; sleep 50", {"output_mb": 1}, "1 MB of output"),
        ("setsid sleep 50 & nohup sleep 50 > out 2>&1 &", {}, ""),
    ],
)
def test_a_limit_or_the_commands_end_ends_every_process(shell, command, limits, stopped):
    done = shell(command, **limits)
    assert done.stopped.startswith(stopped) and bool(done.stopped) == bool(stopped)
    assert not running_in(shell.folder)


def running_in(folder):
    """Bubblewrap's processes take a moment to go."""
    subprocess.run(["find", folder, "-mindepth", "1", "-delete"], check=True)
    return leftovers(folder)


def test_the_command_ends_with_a_killed_pairwatch(tmp_path):
    script = (
        "import pathlib; from pairwatch.tools.runners.command import *;"
        "from pairwatch.tools.runners.native import find_toolchain;"
        "here = pathlib.Path(sys.argv[1]);"
        "run_command('sleep 50 & echo > ../up; sleep 50', here / 'p', here, find_toolchain(),"
        "CommandLimits(60))"
    )
    (tmp_path / "p").mkdir()
    os.mkfifo(tmp_path / "up")
    with subprocess.Popen([sys.executable, "-c", f"import sys; {script}", tmp_path]) as process:
        (tmp_path / "up").read_text()
        process.kill()
    assert not leftovers(tmp_path / "p")
