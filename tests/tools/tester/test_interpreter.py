import pytest

from pairwatch.tools.tester.interpreter import interpreter


@pytest.fixture(scope="module")
def python():
    with interpreter() as run:
        yield run


@pytest.mark.parametrize(
    ("code", "layout"),
    [
        ('print(int(input("First: ")) + int(input()))', "words"),
        ("print(sum(map(int, input().split())))", "one line"),
        ("print(math.factorial(int(input())) + int(input()))", "lines"),
        (
            "import sys\nprint(sum(map(int, sys.stdin.read().split())))\nsys.exit(0)\nprint(1)",
            "lines",
        ),
        ("import sys\nsys.stdout.write(f'{sum(int(x) for x in sys.stdin)}\\n')", "lines"),
        ("from sys import stdin, stdout\nstdout.write(f'{sum(map(int, stdin))}\\n')", "lines"),
        ("import sys\nprint(sum(map(int, sys.stdin.buffer.read().split())))", "lines"),
        ("import sys\nsys.setrecursionlimit(9999)\nprint(sum(map(int, open(0))))", "lines"),
        ("a = {5: input(), 6: '1', 7: '9'}\ndel a[7]\nprint(max(a, key=a.get))", "lines"),
        ("n = 0\ntry:\n  while True: n += int(input())\nexcept EOFError:\n  print(n)", "lines"),
    ],
)
def test_it_reads_and_writes_as_models_expect(python, code, layout):
    assert python(code, "2\n3\n", layout) == "5\n"


@pytest.mark.parametrize(
    "code",
    [
        "print(open(PATH).read())",
        "open(PATH, 'w').write('changed')",
        "import os\nprint(os.environ)",
        "import socket",
        "import subprocess",
        "while True: pass",
        "x = 'a' * 10**10",
        "while True: print('a' * 1000)",
        "import time\ntime.sleep(60)",
        "exit(1)",
        "def (",
    ],
)
def test_it_reaches_nothing_outside_and_keeps_its_limits(python, code, tmp_path):
    (secret := tmp_path / "secret").write_text("kept")
    assert python(code.replace("PATH", repr(str(secret))), "", "lines") is None
    assert secret.read_text() == "kept" and python("print(1)", "", "lines") == "1\n"
