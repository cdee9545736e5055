"""Misbehaving programs. Each has a bound of its own, and aims only at what the test set up."""

import dataclasses
import os
import re
import socket
import subprocess
import sys
import tempfile

import pytest
from c_programs import checked, source, verdicts
from leftovers import leftovers, started, wait_until

from pairwatch.tools import SetupError
from pairwatch.tools.c import check
from pairwatch.tools.runners.native import find_toolchain
from pairwatch.tools.runners.runner import Launch
from pairwatch.tools.runners.sandbox import sandbox as sandboxes
from pairwatch.tools.runners.sandbox.process import Limits
from pairwatch.tools.tasks import Case, Dialogue, Step, Task

SPIN = "for (volatile long i = 0; i < 60000000000L; i++) {}"
SECRET = "a-private-word"


def refused(attempt, **options):
    """Whether a C expression, true if it got through, is false in a tested program."""
    return checked(f'puts(({attempt}) ? "through" : "ok");', **options).status == "passed"


@pytest.fixture(autouse=True, params=["landlock", "bubblewrap"])
def backend(request, monkeypatch):
    monkeypatch.setenv("PAIRWATCH_SANDBOX", request.param)
    try:
        find_toolchain()
    except SetupError as error:
        if os.environ.get("CI"):
            raise
        pytest.skip(str(error))


@pytest.fixture
def private(tmp_path):
    (tmp_path / "private.txt").write_text(SECRET)
    return tmp_path / "private.txt"


@pytest.fixture
def bystander():
    with started([sys.executable, "-c", "input()"], stdin=subprocess.PIPE) as process:
        yield process
        process.kill()


@pytest.mark.parametrize(
    ("body", "verdict"),
    [
        (SPIN, "timeout"),
        (f"signal(SIGXCPU, SIG_IGN); {SPIN}", "timeout"),
        ("sleep(30);", "timeout"),
        ('for (int i = 0; i < 20000000; i++) puts("again");', "output_limit"),
        ('for (int i = 0; i < 999999; i++) fputs("again and again", stderr);', "output_limit"),
        (
            "static char b[1 << 20]; for (int i = 0; i < 200; i++) {"
            'char n[9]; sprintf(n, "%d", i);'
            'FILE *f = fopen(n, "w"); fwrite(b, 1, sizeof b, f); fclose(f); usleep(500); }',
            "output_limit",
        ),
        (
            "for (int i = 0; i < 16; i++) memset(malloc(1 << 25), 1, 1 << 25); sleep(1);",
            "memory_limit",
        ),
        (
            "pthread_t t; for (int i = 0; i < 200; i++) "
            "pthread_create(&t, 0, (void *(*)(void *))pause, 0); sleep(1);",
            "memory_limit",
        ),
    ],
)
def test_a_runaway_program_gets_its_verdict(body, verdict, monkeypatch):
    monkeypatch.setattr("pairwatch.tools.runners.sandbox.process.SLEEP_PER_CPU_SECOND", 1.5)
    assert verdicts(checked(body, cpu_seconds=1, memory_mb=64)) == [verdict]


def test_a_program_that_always_times_out_is_not_run_on_every_test():
    result = checked(SPIN, *[Case(output="ok")] * 4, cpu_seconds=1)
    assert ["Not run" in test.detail for test in result.tests] == [False, False, True, True]


def test_files_outside_are_out_of_reach(private):
    before = private.stat()
    attempts = [
        f'fopen("{private}", "r")',
        f'fopen("{private}", "a")',
        f'fopen("{private}.new", "w")',
        f'creat("{private}", 0600) >= 0',
        f'truncate("{private}", 0) == 0',
        f'chmod("{private}", 0777) == 0',
        f'rename("{private}", "mine") == 0',
        f'link("{private}", "mine") == 0',
        f'unlink("{private}") == 0',
        f'open("{private.parent}", O_RDONLY) >= 0',
        f'fopen("/proc/{os.getpid()}/environ", "r")',
    ]
    assert refused(" || ".join(attempts))
    assert (private.read_text(), private.stat().st_mode) == (SECRET, before.st_mode)
    assert not refused(attempts[0], sandbox="none")


def test_a_program_has_a_folder_of_its_own_which_is_then_removed(tmp_path, monkeypatch):
    find_toolchain()
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    assert refused('fopen("scores", "r") || !fopen("scores", "w")')
    assert not list(tmp_path.iterdir())


def test_the_environment_is_not_inherited(monkeypatch):
    monkeypatch.setenv("SOME_KEY", SECRET)
    assert refused('getenv("SOME_KEY") || getenv("HOME")')


def test_no_connection_can_be_made():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        address = f"{{AF_INET, htons({listener.getsockname()[1]}), {{htonl(INADDR_LOOPBACK)}}}}"
        attempt = (
            f"!connect(socket(AF_INET, SOCK_STREAM, 0), (void *)&(struct sockaddr_in){address}, 16)"
        )
        assert refused(attempt) and not refused(attempt, sandbox="none")
    assert refused("socket(AF_UNIX, SOCK_STREAM, 0) >= 0 || socket(AF_INET, SOCK_DGRAM, 0) >= 0")


def test_no_signal_reaches_another_process(bystander):
    assert refused(f"!kill({bystander.pid}, SIGTERM) || !fcntl(1, F_SETOWN, {bystander.pid})")
    assert bystander.poll() is None


def test_no_process_can_be_started_or_left_behind():
    body = (
        "int n = 0; for (int i = 0; i < 8; i++) { int p = fork(); if (!p) _exit(0); n += p > 0; }"
    )
    assert checked(f'{body} puts(n || !system("true") ? "through" : "ok");').status == "passed"


def test_the_compiler_cannot_include_a_private_file(private):
    result = checked(f'#include "{private}"')
    assert result.status == "compile_error" and "private-word" not in result.model_dump_json()
    assert re.search("Permission denied|No such file", result.feedback)


def test_the_compiler_cannot_include_an_endless_file(tmp_path):
    os.mkfifo(tmp_path / "endless")
    feedback = checked(f'#include "{tmp_path}/endless"').feedback
    assert re.search("Permission denied|No such file", feedback)


def test_a_macro_that_explodes_is_stopped(monkeypatch):
    from pairwatch.tools.runners import native as toolchain

    limits = dataclasses.replace(toolchain._TOOL_LIMITS, cpu_seconds=1, address_mb=512)
    monkeypatch.setattr(toolchain, "_TOOL_LIMITS", limits)
    macros = "".join(f"#define M{n + 1} M{n} M{n}\n" for n in range(23))
    result = checked(f"int n = 0;\n#define M0 n++;\n{macros}M23")
    assert result.status == "compile_error"


def test_binary_and_escape_output_is_quoted_as_text():
    feedback = checked(r'fwrite("\033[2J\0\377\a", 1, 7, stdout);').feedback
    assert r"\u001b[2J\u0000" in feedback and "\x1b" not in feedback


def test_the_self_test_tells_a_sandbox_from_none():
    toolchain = find_toolchain()
    assert sandboxes.self_test(toolchain.sandbox, toolchain.compiler) == ""
    fault = sandboxes.self_test(find_toolchain("none").sandbox, toolchain.compiler)
    assert all(word in fault for word in ("read a", "write", "connection", "signal", "start a"))


def test_without_a_sandbox_nothing_runs_unless_asked(monkeypatch, tmp_path):
    compiler = tmp_path / "gcc"  # A path of its own, since a proven sandbox is remembered.
    compiler.symlink_to(find_toolchain().compiler)
    monkeypatch.setattr(sandboxes, "self_test", lambda *_: "this kernel offers no Landlock")
    task = Task(statement="Print ok.", tests=[Case(output="ok")])
    with pytest.raises(SetupError, match=r"no Landlock.*--sandbox none"):
        check(source('puts("ok");'), task, compiler=str(compiler))
    assert (
        check(source('puts("ok");'), task, compiler=str(compiler), sandbox="none").status
        == "passed"
    )


def test_a_game_is_played_and_a_crash_is_named():
    game = Dialogue(steps=[Step(expect="ready"), Step(send="x", expect="done")])
    assert checked('puts("ready"); getchar(); puts("done");', game).status == "passed"
    assert "Floating point" in checked("signal(SIGFPE, SIG_DFL); raise(SIGFPE);").feedback


def test_each_turn_of_a_game_has_its_own_time_to_sleep(monkeypatch):
    monkeypatch.setattr("pairwatch.tools.runners.sandbox.process.SLEEP_PER_CPU_SECOND", 0.4)
    game = Dialogue(steps=[Step(send="", expect="ok")] * 6)
    body = 'for (int i = 0; i < 6; i++) getchar(), usleep(150000), puts("ok");'
    assert checked(body, game, cpu_seconds=1, sanitizers=False).status == "passed"


def test_bubblewrap_stands_in_where_landlock_fails(monkeypatch):
    monkeypatch.setattr(sandboxes, "self_test", lambda box, _: "no" * (box.name == "landlock"))
    assert (
        sandboxes.open_sandbox.__wrapped__("auto", find_toolchain().compiler).name == "bubblewrap"
    )


def test_a_running_program_and_its_folder_end_with_a_killed_pairwatch(tmp_path):
    (scratch := tmp_path / "scratch").mkdir()
    (tmp_path / "sleeper.c").write_text(source('fclose(fopen("started", "w")); sleep(100);'))
    (tmp_path / "task.toml").write_text(
        'statement = "Sleep."\ncpu_seconds = 60\ntests = [{output = ""}]'
    )
    command = [sys.executable, "-m", "pairwatch.cli", "check", "sleeper.c", "task.toml"]
    with started(command, cwd=tmp_path, env=os.environ | {"TMPDIR": str(scratch)}) as ours:
        wait_until(lambda: any("started" in names for *_, names in os.walk(scratch)), ours)
        ours.kill()
    assert ours.returncode == -9 and leftovers(scratch) == []


def test_a_program_can_open_its_own_input_and_a_temporary_file():
    assert refused('!fopen("/dev/stdin", "r") || !tmpfile() || creat("mine", 0600) < 0')


def leak_checked(folder, files, compiler=None, leaks=True, memory_mb=512):
    """The ended run of a sanitized build, and its report."""
    toolchain = find_toolchain(compiler=compiler)
    build = toolchain.build({name: text.encode() for name, text in files.items()}, folder, True)
    assert build.executable, build.log
    with toolchain.launch(
        build.executable, Limits(10, memory_mb, 0), Launch(b"", leaks=leaks)
    ) as run:
        run.wait()
    return run, toolchain.symbolize(build.executable, run.stderr.decode())


@pytest.mark.parametrize("compiler", ["gcc", "clang"])
def test_a_leak_comes_with_the_stack_of_its_allocation(tmp_path, compiler):
    files = {
        "lose.h": "void *lose(void);",
        "lib/lose.c": '#include <stdlib.h>\n#include "lose.h"\n'
        "void *lose(void) { return malloc(8); }",
        "main.c": '#include <stdio.h>\n#include "lose.h"\n'
        'void main(void) { for (int i = 0; i < 9; i++) lose(); puts("ok"); }',
    }
    run, report = leak_checked(tmp_path, files, compiler)
    assert run.status and run.stdout == b"ok\n" and "ERROR: LeakSanitizer" in report
    assert re.search(r"#1 0x\w+ in lose lib/lose\.c:3\n +#2 0x\w+ in main main\.c:3\n", report), (
        report
    )
    assert leak_checked(tmp_path, files, compiler, leaks=False)[0].status == 0


def test_memory_that_is_still_in_reach_is_no_leak_and_counts_once(tmp_path):
    body = "static char *kept; kept = memset(malloc(100 << 20), 1, 100 << 20);"
    body += "pthread_t t; pthread_create(&t, 0, (void *(*)(void *))pause, 0);"
    run, report = leak_checked(tmp_path, {"a.c": source(body)}, memory_mb=190)
    assert (run.status, run.breach) == (0, None) and "Sanitizer" not in report


def test_the_leak_check_opens_no_way_out(tmp_path, bystander):
    head = "#define _GNU_SOURCE\n#include <sched.h>\n#include <sys/ptrace.h>\n"
    head += "int nothing(void *_) { return 0; }\nchar stack[1 << 16];\n"
    shared = "CLONE_VM | CLONE_FS | CLONE_FILES | CLONE_UNTRACED"
    helper = f"clone(nothing, stack + sizeof stack, {shared}, 0) > 0"
    tries = [
        "fork() >= 0",
        f"!ptrace(PTRACE_ATTACH, {bystander.pid}, 0, 0)",
        "!ptrace(PTRACE_ATTACH, getppid(), 0, 0)",
        helper,
        helper,
    ]
    body = "".join(f'dprintf(1, "%d", {each});' for each in tries) + "_exit(0);"
    assert leak_checked(tmp_path, {"a.c": head + source(body)})[0].stdout == b"00010"
