"""The WebAssembly runner. All in one file, so that its C library is built once."""

import json
import logging
import os
import shutil
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import pytest
from c_programs import verdicts

from pairwatch.evals import measuring
from pairwatch.evals.benchmark import checking
from pairwatch.tools import InputError, SetupError
from pairwatch.tools.c import check
from pairwatch.tools.runners.choosing import find_runner
from pairwatch.tools.runners.native import find_toolchain
from pairwatch.tools.runners.runner import Launch
from pairwatch.tools.runners.sandbox.process import Limits
from pairwatch.tools.runners.wasm import zig
from pairwatch.tools.tasks import Case, Dialogue, Player, Step, Task

SOLUTIONS = Path(__file__).parents[2] / "solutions"
HEADERS = "".join(f"#include <{n}.h>\n" for n in ("stdio", "stdlib", "string", "time", "unistd"))


def wasm(text, *tests, **keys):
    task = Task(statement="Do it.", tests=tests or [Case(output="ok")], **keys)
    return check(text, task, sandbox="wasm")


def main(body):
    return f"{HEADERS}int main(int argc, char **argv) {{\n{body}\n}}\n"


@pytest.mark.slow
def test_the_first_build_says_what_takes_so_long(caplog):
    with caplog.at_level(logging.INFO, "pairwatch"):
        assert wasm(main('puts("ok");')).trusted
        assert "Building the C library" in caplog.text
        caplog.clear()
        assert wasm(main('printf("ok");')).trusted and not caplog.text


@pytest.mark.parametrize(
    "solution",
    [
        "circle/right",
        "brackets/wrong-empty-stack",
        "bank-account/wrong-never-quits",
        "fibonacci-game/right-sleep-and-press-enter",
        "fibonacci-open/wrong-crashes-on-a-win",
    ],
)
def test_a_solution_gets_the_native_verdicts(solution):
    text, task = (SOLUTIONS / f"{solution}.c").read_text(), solution.partition("/")[0]
    assert verdicts(check(text, task, sandbox="wasm")) == verdicts(check(text, task))


@pytest.mark.parametrize(
    ("body", "verdict", "said"),
    [
        ("for (;;) {}", "timeout", "did not finish"),
        ("sleep(600);", "timeout", "did not finish"),
        ('for (;;) puts("more");', "output_limit", "without end"),
        ('FILE *f = fopen("f", "w"); fseek(f, 2e9, 0); fputc(1, f);', "output_limit", ""),
        ("for (char *p; (p = malloc(1 << 20));) *p = 1;", "memory_limit", "more than 16 MB"),
        ("static char big[1 << 26]; big[argc] = 1;", "memory_limit", "more than 16 MB"),
        ("int *p = 0; *p = 1;", "crash", "null pointer\nLine 7: int *p"),
        ('char *p = 0; sprintf(p, "%d", argc); puts("ok");', "crash", "Segmentation fault"),
        ("return main(argc, argv);", "crash", "Segmentation fault"),
        ("return 3;", "crash", "status 3"),
        ('int n = 2147483647; n += argc; puts("ok");', "sanitizer", "signed integer overflow"),
        ('int a[2] = {0}; argc = a[argc + 1]; puts("ok");', "sanitizer", "index 2 out of bounds"),
        ("int helper(void); helper();", None, "helper is never defined"),
    ],
)
def test_a_fault_is_named(body, verdict, said):
    result = wasm(main(body), cpu_seconds=1, memory_mb=16)
    assert verdicts(result) == [verdict] * bool(verdict) and said in result.feedback


ADD = 'int a, b; fscanf(in, "%d %d", &a, &b); printf("%d\\n", a + b);'
STYLES = {
    "void main": f"void main() {{ FILE *in = stdin; {ADD} }}",
    "old-style main": f"main() {{ FILE *in = stdin; {ADD} }}",
    "three arguments": f"int main(int n, char **v, char **e) {{ FILE *in = stdin; {ADD} }}",
    "/dev/stdin": f'int main() {{ FILE *in = fopen("/dev/stdin", "r"); {ADD} }}',
    "tmpfile": "int main() { char s[99]; FILE *in = tmpfile(); fputs(fgets(s, 99, stdin), in);"
    f"rewind(in); {ADD} }}",
    "forgotten headers": f'int main() {{ srand(time(0)); system("cls"); FILE *in = stdin; {ADD} }}',
    "deep recursion": "int deep(int n) { return n ? deep(n - 1) : 0; }\n"
    f"int main() {{ FILE *in = stdin; deep(100000); {ADD} }}",
}


@pytest.mark.parametrize("style", STYLES)
def test_a_right_program_passes_in_any_style(style):
    tests = Case(input="2 3\n", output="5"), Dialogue(steps=[Step(send="2 4", expect="6")])
    result = wasm(f"#include <stdio.h>\n{STYLES[style]}", *tests)
    assert result.trusted, result.feedback


def test_a_program_without_main_does_not_link():
    assert "main is never defined" in wasm("#include <stdio.h>\nint start(void) {}").feedback


def test_threads_are_refused_by_name():
    body = "pthread_t thread; pthread_create(&thread, 0, 0, 0);"
    assert "threads cannot be used" in wasm("#include <pthread.h>\n" + main(body)).feedback


def test_a_case_has_its_arguments_files_and_exit_code():
    body = """char line[9]; fputs(fgets(line, 9, fopen(argv[1], "r")), fopen(argv[2], "w"));
    fputs(argv[0], stderr); return 2;"""
    given = {"args": "in/a.txt out/b.txt", "files": {"in/a.txt": "é\n"}}
    due = {"output_files": {"out/b.txt": "é\n"}, "stderr": "./program", "exit_code": 2}
    assert wasm(main(body), Case(**given, **due), match="strict").trusted


def test_a_game_is_replayed_by_its_clock_and_may_be_left_unfinished():
    def play(program):
        openings = []
        for clock in (5, 5, 6):
            with program.start(clock=clock) as game:
                openings.append(game.opening)
                assert game.waiting
        assert openings[0] == openings[1] != openings[2] and openings[0].startswith("5 ")

    body = 'srand(time(0)); printf("%d %d", (int)time(0), rand()); getchar();'
    assert wasm(main(body), Player(play=play)).trusted


def test_a_courses_flags_hold():
    program = main('// A comment that C89 lacks.\nputs("ok"); return 0;')
    assert wasm(program, cflags="-ansi -pedantic -Werror -lm").status == "compile_error"
    assert wasm(program, cflags="-std=c99 -pedantic -Werror -lm").trusted


@pytest.fixture
def secret(tmp_path):
    (tmp_path / "secret.h").write_text('"hunter2"')
    return tmp_path / "secret.h"


@pytest.mark.parametrize(
    "source",
    [
        'char *s =\n#include "PATH"\n;',
        'char *s =\n#include "../../../../../../../../..PATH"\n;',
        "char *s =\n#include <../../../../../../../../../../../../../../..PATH>\n;",
        'char s[] = {\n#embed "PATH"\n};',
        '#if !__has_include("PATH")\n#error unseen\n#endif',
        '#pragma GCC dependency "PATH"',
        '__asm__(".incbin \\"PATH\\"");',
        'void f(void) { __asm__(".include \\"PATH\\""); }',
        '#line 1 "PATH"\nint n = nonsense;',
    ],
)
def test_the_compiler_sees_no_file_of_the_users(source, secret):
    result = wasm(main('puts("ok");') + source.replace("PATH", str(secret)) + "\n;")
    assert result.status == "compile_error" and "hunter2" not in result.model_dump_json()


def test_a_program_sees_no_file_of_the_users(secret):
    body = f'fopen("{secret}.new", "w"); remove("{secret}");'
    assert wasm(main(f'{body} puts(fopen("{secret}", "r") ? "seen" : "ok");')).trusted
    assert list(secret.parent.glob("secret*")) == [secret]


def test_a_program_may_have_several_sources_and_headers(tmp_path):
    files = {
        "seven.h": b"enum { SEVEN = 7 };",
        "lib/seven.c": b'#include "seven.h"\nint seven(void) { return SEVEN; }',
        "main.c": b"#include <stdlib.h>\nint seven(void);\nvoid main(void) { exit(seven()); }",
    }
    runner = find_runner("wasm")
    build = runner.build(files, tmp_path, cflags="-O1")
    assert build.executable, build.log
    with runner.launch(build.executable, Limits(5, 64), Launch(b"")) as run:
        run.wait()
    assert run.status == 7


@pytest.mark.parametrize(
    ("limit", "cause"), [({"seconds": 0.3}, "timeout"), ({"memory_mb": 200}, "memory limit")]
)
def test_a_compiler_that_runs_on_is_stopped(monkeypatch, limit, cause):
    zig.Zig.find().library()
    monkeypatch.setattr(zig, "_LIMITED", replace(zig._LIMITED, **limit))
    macros = "".join(f"#define M{n + 1} M{n} M{n}\n" for n in range(40))
    result = wasm(f"#define M0\n{macros}int main(void) {{ M40 }}")
    assert f"the compiler was stopped ({cause})" in result.feedback


# The libraries choose their own system's code, so they are imported before the disguise.
BARE = """
import asyncio, os, pathlib, signal, subprocess, sys, filelock, platformdirs, typer, rich.console
for name in ("fcntl", "termios", "resource", "pwd", "grp", "pty"):
    sys.modules[name] = None
for name in ("fork", "getuid", "killpg", "sched_getaffinity", "O_DIRECTORY"):
    delattr(os, name)
for name in ("SIGKILL", "SIGXCPU", "SIGXFSZ", "SIGALRM", "alarm", "setitimer"):
    delattr(signal, name)

def refuse(event, arguments):
    if event == "open" and str(arguments[0]).startswith("/proc"):
        raise FileNotFoundError(arguments[0])
    if event == "subprocess.Popen":
        assert pathlib.Path(arguments[0]).name.startswith(("zig", "python")), arguments[0]

sys.addaudithook(refuse)
"""


def test_auto_needs_no_compiler_unix_module_shell_or_proc(tmp_path):
    (tmp_path / "sitecustomize.py").write_text(BARE)  # So that it holds for the worker too.
    paths = os.pathsep.join([str(tmp_path), os.environ.get("PYTHONPATH", "")])
    command = ["check", SOLUTIONS / "fibonacci-game/right.c", "fibonacci-game", "--json"]
    done = subprocess.run(
        [sys.executable, "-m", "pairwatch.cli", *command],
        env=os.environ | {"PATH": "", "CC": "", "PYTHONPATH": paths},
        capture_output=True,
        text=True,
    )
    assert done.stderr.startswith("Programs run as WebAssembly"), done.stderr
    assert done.returncode == 0 and json.loads(done.stdout)["status"] == "passed", done.stderr


def test_without_the_extra_the_error_names_it(monkeypatch):
    monkeypatch.setattr(zig.Zig, "find", lambda: None)
    monkeypatch.setattr(shutil, "which", lambda name: None)
    for sandbox in ("wasm", "auto"):
        with pytest.raises(SetupError, match="extra `wasm`"):
            find_runner(sandbox)


def test_the_benchmark_names_a_solution_whose_verdicts_differ(tmp_path, capsys):
    (tmp_path / "sum-two").mkdir()
    body = 'long a, b; scanf("%ld %ld", &a, &b); printf("%ld", sizeof a == 8 ? a + b : 0);'
    (tmp_path / "sum-two/needs-64-bits.c").write_text(main(body))
    assert measuring.run(checking.measure, [str(tmp_path)]) == 0
    assert "| needs-64-bits |" in capsys.readouterr().out


def test_what_only_the_native_runner_does_is_refused():
    with pytest.raises(InputError, match="compiler of its own"):
        find_runner("wasm", "gcc")
    with pytest.raises(SetupError, match="needs a native sandbox"):
        find_toolchain("wasm")


@pytest.mark.parametrize(
    "own",
    [
        "int time, index, clock; int two(void) { return time + index + clock + 2; }",
        "int read() { return 2; } int two(void) { return read(); }",
        "int first(int *p) { return *p; } int two(void) { int a[1][1] = {2}; return first(a); }",
        "int none(void) { return; } int two(void) { int n = NULL; return n + 2; }",
        "inline int two(void) { return 2; }",
    ],
)
def test_what_gcc_takes_builds_here_too(own):
    text = f'#include <stdio.h>\n{own}\nint main(void) {{ printf("%d", two()); }}\n'
    result = wasm(text, Case(output="2"), cflags="-O2 -fcommon")
    assert result.trusted and not result.notes


def test_a_name_that_the_program_itself_uses_twice_is_an_error():
    result = wasm("int total; int total(void) { return 0; }\nint main(void) {}")
    assert result.status == "compile_error" and "'total'" in result.feedback


def test_a_strict_course_still_refuses_old_style():
    text = main('int n = NULL; puts(n ? "" : "ok");')
    for flags in ("-Werror", "-Werror=int-conversion"):
        assert wasm(text, cflags=flags).status == "compile_error"


def test_memory_counts_once_it_is_touched():
    text = main('char *p = malloc(9 << 20), *q = malloc(9 << 20); *p = *q = 1; puts("ok");')
    assert wasm(text, memory_mb=16).trusted


def test_memory_counts_in_a_game_that_is_left_unfinished():
    text = main('memset(malloc(30 << 20), 1, 30 << 20); puts("Go?"); getchar(); getchar();')
    result = wasm(text, Dialogue(steps=[Step(expect="Go")], ends=False), memory_mb=16)
    assert [test.verdict for test in result.tests] == ["memory_limit"]


def test_flushing_the_input_drops_none_of_it():
    text = main('int a, b; scanf("%d", &a); fflush(stdin); scanf("%d", &b); printf("%d", a + b);')
    assert wasm(text, Dialogue(steps=[Step(send="2 3"), Step(expect="5")])).trusted
