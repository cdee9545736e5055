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
        ("import sys\nprint(int(next(sys.stdin)) + int(next(sys.stdin)))", "lines"),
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
        "print(sorted(['b', 'C', 'a'], key=str.lower), [*filter(str.isdigit, 'a1')])",
        "print(sum(map(str.isupper, 'aBC')), str(5))",
        "order = ['b', 'a']\nprint(sorted('ab', key=order.index))",
        "import sys, heapq, math\nh = [5, 1, 4]\nheapq.heapify(h)\nheapq.heappush(h, 0)\n"
        "print(h[0], [heapq.heappop(h) for _ in range(3)], heapq.nlargest(2, [1, 3, 2]))",
        "def f():\n    from heapq import nsmallest as least  # Why.\n"
        "    print(least(2, 'cab'), least(-1, 'cab'))\nf()",
        "from operator import itemgetter\nprint(itemgetter(1)('ab'), itemgetter(1, 0)('ab'))",
        "from collections import Counter, OrderedDict\nprint([*OrderedDict(Counter('ba'))])",
        "import random; import string\nprint(string.punctuation, string.ascii_letters)",
        "if 1: import string\nprint(string.digits)",
        "def f():\r\n\timport string\r\n\tprint(string.digits)\r\nf()",
        "from string import digits\nstring = 'import heapq'\nprint(digits, string.upper())",
        "a = [1, 2, 3, 4]\ndel a[1:3]\nprint(a)",
        "import sys\nprint(1, file=sys.stdout)\nsys.stdout.flush()",
    ],
)
def test_what_monty_lacks_gives_what_python_would(python, code, capsys):
    exec(code, {})
    assert python(code, "", "lines") == capsys.readouterr().out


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
