"""A small library with TAP tests and one fault, and an exercise in Exercism's layout."""

from pairwatch.graph import build_graph
from pairwatch.tools.models import ScriptedModel

WRONG = "int twice(int n) {\n    return n + 1;\n}\n"
RIGHT = WRONG.replace("n + 1", "2 * n")
HALF = "int half(int n) {\n    return n / 2;\n}\n"
TESTS = """#include <stdio.h>
#include "../src/maths.h"
static int count, failures;
#define check(c) (failures += !(c), printf("%sok %d - %s\\n", c ? "" : "not ", ++count, #c))
int main(void) {
    puts("1..3");
    check(half(8) == 4);
    check(twice(1) == 2);
    check(twice(4) == 8);
    return failures > 0;
}
"""
LIBRARY = {
    "Makefile": "check: run\n\t./run\nrun: src/maths.o src/other.o tests/run.o\n\t$(CC) $^ -o $@\n",
    "src/maths.h": "#ifndef MATHS_H\n#define MATHS_H\nint twice(int);\nint half(int);\n#endif\n",
    "src/maths.c": f'#include "maths.h"\n\n{WRONG}\n{HALF}',
    "src/other.c": "int other(void) { return 0; }\n",
    "tests/run.c": TESTS,
}
EXERCISE = {
    ".exercism/config.json": "{}",
    ".meta/example.c": "/* the track's own solution */",
    "README.md": "# Twice\n\nDouble a number.\n\n## Source\n\nSomebody",
    "makefile": "test:\n\t@$(CC) -Werror -Wall *.c test-framework/unity.c -o t.out && ./t.out\n",
    "twice.h": "#ifndef TWICE_H\n#define TWICE_H\n\n#endif\n",
    "twice.c": '#include "twice.h"\n',
    "test-framework/unity.c": "int failed;\n",
    "test-framework/unity.h": """#include <stdio.h>
extern int failed;
#define SAY(what) printf("%s:%d:%s:%s\\n", __FILE__, __LINE__, __func__, what)
#define TEST_IGNORE() { SAY("IGNORE"); return; }
#define TEST_ASSERT(c) SAY((c) ? "PASS" : (failed++, "FAIL: it is false"))
""",
    "test_twice.c": """#include "test-framework/unity.h"
#include "twice.h"
static void test_one(void) { TEST_ASSERT(twice(1) == 2); }
static void test_four(void) {
    TEST_IGNORE();   // delete this line to run test
    TEST_ASSERT(twice(4) == 8);
}
int main(void) {
    test_one(), test_four();
    printf("2 Tests %d Failures 0 Ignored\\n", failed);
    return failed;
}
""",
}


def write(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(text if isinstance(text, bytes) else text.encode())
    return folder


def contents(folder):
    files = (path for path in folder.rglob("*") if path.is_file())
    return {str(path.relative_to(folder)): path.read_bytes() for path in files}


def fenced(code, name=""):
    return f"{name}\n```c\n{code}```\n"


def pair(*replies, note="Change twice.", **settings):
    models = {"designer": [note], "programmer": list(replies)}
    models = {role: ScriptedModel(replies=said) for role, said in models.items()}
    return models | {"judge_when": "off", "max_rounds": len(replies)} | settings


def run(folder, context, request="Make the tests pass.", test="make check", **options):
    graph = build_graph(project=folder, test=test, **options)
    return graph.invoke({"task": request}, context=context)
