"""Checks a few lines of C."""

from pairwatch.tools.c import check
from pairwatch.tools.tasks import Case, Task

HEADERS = (
    "arpa/inet errno fcntl pthread signal stdio stdlib string sys/resource sys/socket sys/stat "
    "sys/un time unistd"
)


def source(body):
    includes = "".join(f"#include <{name}.h>\n" for name in HEADERS.split())
    return f"{includes}int main(void) {{\n{body}\n}}\n"


def checked(body, *tests, compiler=None, sandbox=None, **limits):
    task = Task(statement="Do it.", tests=tests or [Case(output="ok")], **limits)
    return check(source(body), task, compiler=compiler, sandbox=sandbox)


def verdicts(result):
    return [test.verdict for test in result.tests]
