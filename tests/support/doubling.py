"""A tiny task, and replies to it, for tests of the workflow."""

from pairwatch.tools.tasks import Case, Task

TASK = Task(
    name="double",
    statement="Read an integer and print twice its value.",
    tests=[
        Case(input="1", output="2"),
        Case(input="2", output="4"),
        Case(input="4321", output="8642", hidden=True),
    ],
)
PLAN = "Read the integer with scanf, then print twice its value."


def program(expression, before=""):
    return (
        "#include <stdio.h>\nint main(void) {\n    int n;\n"
        f'{before}    scanf("%d", &n);\n    printf("%d\\n", {expression});\n}}\n'
    )


def reply(expression, before=""):
    return f"```c\n{program(expression, before)}```\n"


RIGHT, ONE_PASSES, WRONG = reply("2 * n"), reply("n + 1"), reply("-n")
ALL_WRONG = [reply(f"n + {offset}") for offset in range(10, 60)]
