"""Misbehaving test commands. Each has a bound of its own, and aims only at what the test set up."""

import os
import re
import socket
import subprocess
import sys
import tty
from dataclasses import replace

import pytest
from leftovers import leftovers, started, wait_until

from pairwatch.tools import SetupError
from pairwatch.tools.runners.command import command_limits, run_command
from pairwatch.tools.runners.native import find_toolchain
from pairwatch.tools.runners.sandbox import backends
from pairwatch.tools.runners.sandbox.process import Limits, Process

LEAK = """#include <stdlib.h>
void *lose(void) {
    return malloc(40);
}
int main(void) { for (int i = 0; i < 9; i++) lose(); }
"""
LOCAL_SOCKET = """#include <string.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>
int main(int count, char **words) {
    struct sockaddr_un to = {AF_UNIX};
    strcpy(to.sun_path, words[1]);
    int server = socket(AF_UNIX, SOCK_STREAM, 0), client = socket(AF_UNIX, SOCK_STREAM, 0);
    if (count > 2 && (bind(server, (void *)&to, sizeof to) || listen(server, 1))) return 6;
    return connect(client, (void *)&to, sizeof to) || send(client, "x", 1, 0) != 1 ? 7 : 0;
}"""
CONNECT = """#include <arpa/inet.h>
int main(void) {
    struct sockaddr_in to = {AF_INET, htons(%d), {htonl(INADDR_LOOPBACK)}};
    return connect(socket(AF_INET, SOCK_STREAM, 0), (void *)&to, sizeof to) ? 7 : 0;
}"""


@pytest.fixture(params=["landlock", "bubblewrap"])
def shell(request, tmp_path):
    try:
        find_toolchain(request.param)
    except SetupError as error:
        if os.environ.get("CI"):
            raise
        pytest.skip(str(error))
    (folder := tmp_path / "root/project").mkdir(parents=True)

    def run(command, compiler=None, flags=(), environment=None, readable=(), **limits):
        toolchain = find_toolchain(request.param, compiler)
        limits = replace(command_limits(limits.get("seconds", 60)), **limits)
        given = (flags, environment, readable)
        return run_command(command, folder, folder.parent, toolchain, limits, *given)

    run.folder, run.sandbox = folder, request.param
    return run


def test_a_command_that_kills_itself_has_broken_no_limit(shell):
    done = shell("kill -9 $$")
    assert (done.status, done.breach, done.stopped) == (137, None, "")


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
    with started(command, stdin=subprocess.PIPE, env=secret) as other:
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
        ("seq 400000; sleep 50", {"output_bytes": 2**20}, "1 MB of output"),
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
        "command_limits(60))"
    )
    (tmp_path / "p").mkdir()
    with started([sys.executable, "-c", f"import sys; {script}", tmp_path]) as process:
        wait_until((tmp_path / "up").exists, process)
        process.kill()
    assert not leftovers(tmp_path / "p")


@pytest.mark.parametrize("compiler", ["gcc", "clang"])
def test_a_projects_own_sanitizer_finds_a_leak(shell, compiler):
    (shell.folder / "a.c").write_text(LEAK)
    done = shell("$CC -g -fsanitize=address a.c && ./a.out", compiler)
    assert done.status and re.search(r"#1 0x\w+ in lose a\.c:3\b", done.output), done.output


@pytest.mark.parametrize("compiler", ["gcc", "clang"])
def test_added_sanitizers_write_their_reports_to_files(shell, compiler):
    (shell.folder / "a.c").write_text(LEAK)
    (shell.folder / "b.c").write_text("int main(int n, char **_) {\n return 2147483647 + n; }")
    logs = shell.folder.parent / "log"
    done = shell(
        f"{compiler} -shared -fPIC -Wl,--no-undefined a.c -o a.so && {compiler} a.c -o a &&"
        "$CC b.c -o b && { ./a; ./b; }",
        compiler,
        ["-fsanitize=address,undefined", "-g"],
        dict.fromkeys(("ASAN_OPTIONS", "UBSAN_OPTIONS"), f"log_path={logs}"),
    )
    reports = "".join(each.read_text() for each in logs.parent.glob("log.*"))
    assert re.search(r"#1 0x\w+ in lose \S*a\.c:3\b", reports), done.output
    assert re.search(r"SUMMARY: \w+: signed-integer-overflow \S*b\.c:2:", reports), reports
    assert re.search(r"(?s)runtime error.*#0 0x\w+ in main \S*b\.c:2\b", reports + done.output)


def test_flags_reach_every_compiler_after_the_projects_own(shell):
    (shell.folder / "a.c").write_text("WORD")
    calls = (f"{name} -E -P -DWORD=theirs a.c" for name in ("$CC", "cc", "gcc", "clang"))
    done = shell("; ".join(calls), flags=["-UWORD", "-DWORD=it $is 'x'"])
    assert done.output.split() == ["it", "$is", "'x'"] * 4
    assert shell("command -v cc").output == shell("command -v cc", flags=["-g"]).output


def test_coverage_can_be_added(shell):
    (shell.folder / "a.c").write_text(LEAK)
    done = shell("make -s a.o a && ./a && gcov -t a.c", "gcc", ["--coverage"])
    assert re.search(r"9: +3: +return malloc", done.output), done.output


def test_the_usual_temporary_files_work_and_stay_inside(shell, tmp_path):
    (shell.folder / "a.c").write_text(
        "#include <stdio.h>\n#include <stdlib.h>\n#include <sys/mman.h>\n#include <fcntl.h>\n"
        'int main(void) { char name[] = "/tmp/XXXXXX";'
        'return !tmpfile() || mkstemp(name) < 0 || shm_open("/a", O_CREAT | O_RDWR, 0600) < 0; }'
    )
    name = f"/tmp/{tmp_path.name}-{os.getpid()}"
    done = shell(
        f"set -e; make -s a; cp a {name}; chmod 700 {name}; {name}; touch $TEMP/a $TMP/b;"
        "echo abc | grep b >/dev/null"
    )
    assert (done.output, done.status) == ("", 0) and not os.path.lexists(name)


def test_tmpfile_works_where_there_are_no_namespaces(shell, monkeypatch, tmp_path):
    monkeypatch.setattr(backends, "_private_tmp", lambda compiler: None)
    (shell.folder / "a.c").write_text(
        "#include <stdio.h>\nint main(void) { FILE *f = tmpfile();"
        "fputc(7, f); rewind(f); return fgetc(f); }"
    )
    assert shell(f"echo > {tmp_path}/new; make -s a && ./a").status == 7
    assert not (tmp_path / "new").exists()


def test_only_the_commands_own_local_sockets_can_be_reached(shell, tmp_path_factory):
    (shell.folder / "a.c").write_text(LOCAL_SOCKET)
    hidden, allowed = tmp_path_factory.mktemp("a"), tmp_path_factory.mktemp("b")
    with socket.socket(socket.AF_UNIX) as first, socket.socket(socket.AF_UNIX) as second:
        for server, folder in ((first, hidden), (second, allowed)):
            server.bind(f"{folder}/s")
            server.listen()
        places = ("/tmp/own serve", "own serve", f"{hidden}/s", f"{allowed}/s", "link")
        tries = "".join(f"./a {place}; echo $?;" for place in places)
        done = shell(f"make -s a; ln -s {allowed}/s link; {tries}", readable=[allowed])
    assert done.output.split() == ["0", "0", "7", "7", "7"]


def test_an_allowed_folder_is_read_but_not_changed(shell, tmp_path):
    (allowed := tmp_path / "allowed").mkdir()
    (file := allowed / "a.h").write_text("a-shared-word")
    before = file.stat().st_ctime_ns
    acts = (
        "cat {}",
        "echo >> {}",
        "chmod 777 {}",
        "touch {}",
        "truncate -s0 {}",
        "rm {}",
        "echo > {}.new",
    )
    done = shell("; ".join(act.format(file) for act in acts), readable=[allowed])
    assert "a-shared-word" in done.output
    assert file.stat().st_ctime_ns == before and [*allowed.iterdir()] == [file]


def test_only_the_commands_own_processes_can_be_traced(shell):
    (shell.folder / "a.c").write_text(
        "#include <stdlib.h>\n#include <sys/ptrace.h>\n"
        "int main(int n, char **w) { return ptrace(PTRACE_ATTACH, atoi(w[1]), 0, 0) ? 7 : 0; }"
    )
    with started([sys.executable, "-c", "input()"], stdin=subprocess.PIPE) as other:
        done = shell(f"make -s a; ./a {other.pid}; echo $?; ./a $PPID; echo $?")
        other.kill()
    assert done.output.split() == ["7", "7"]


def test_a_line_that_is_printed_at_the_very_end_is_not_lost(tmp_path):
    ours, theirs = os.openpty()
    with open(ours, "rb", 0), open(theirs, "wb", 0) as terminal:  # noqa: PTH123
        tty.setraw(theirs)
        with Process(["/bin/true"], [tmp_path], {}, Limits(5, 256), b"", (theirs, ours)) as process:
            for count in range(1, 1000):
                terminal.write(b"FAIL\n")
                process.wait()
                assert len(process.stdout) == 5 * count
