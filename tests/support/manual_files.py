"""The files and models that the manual's examples take for granted."""

import gzip
import json
import zipfile
from pathlib import Path

import agent_logs
import sample_logs
import small_project
from doubling import program
from mock_ollama import MockOllama
from small_project import fenced, write

from pairwatch.tools.models import hub

SOLUTIONS = Path(__file__).parents[1] / "solutions"
SQUARE, STATEMENT = program("n * n"), "Read an integer and print its square.\n"
MEAN = (
    "#include <stdio.h>\n"
    'int main(void) { double a, b; scanf("%lf %lf", &a, &b); printf("%g\\n", (a + b) / 2); }\n'
)
OVERFLOWS = (
    "#include <stdio.h>\n"
    'int main(void) {\n    int a, b;\n    scanf("%d %d", &a, &b);\n    printf("%d\\n", a * b);\n}\n'
)
TWICE_HEADER = "#ifndef TWICE_H\n#define TWICE_H\nint twice(int n);\n#endif\n"
# A model gives the reply of the first phrase that its prompt holds.
REPLIES = {
    "Fibonacci": fenced((SOLUTIONS / "fibonacci-game/right.c").read_text()),
    "leap year": fenced((SOLUTIONS / "leap-year/right.c").read_text()),
    "Double a number": fenced(TWICE_HEADER, "twice.h")
    + fenced(f'#include "twice.h"\n{small_project.RIGHT}', "twice.c"),
    "Now also": fenced(small_project.RIGHT.replace("2 * n", "n + n")),
    "twice(": fenced(small_project.RIGHT),
    "product": fenced(OVERFLOWS),
    "square": fenced(SQUARE),
    "Use long long": fenced(SQUARE),
    "mean": fenced(MEAN),
    "sum": fenced(sample_logs.RIGHT),
    "": "Keep a score.",
}
TAGS = ["qwen3:8b", "qwen2.5-coder:7b", "llama3.2", "coder"]
REPOSITORIES = ["Qwen/Qwen2.5-Coder-7B-Instruct-GGUF:q5_k_m"]


def _reply(request):
    prompt = " ".join(each.get("content") or "" for each in request["messages"])
    return next(reply for phrase, reply in REPLIES.items() if phrase in prompt)


def model_server(home):
    """It has imported every model already, so nothing is downloaded."""
    imported = [*map(hub.tag_for, REPOSITORIES), hub._file_tag(home / "models/coder.gguf")]
    routes = {"/v1/models": {"data": [{"id": "coder"}]}}
    return MockOllama(dict.fromkeys([*TAGS, *imported], _reply), routes=routes)


def _cases(folder, numbers):
    inputs = {f"{folder}{n}.in": f"{number}\n" for n, number in numbers.items()}
    return inputs | {f"{folder}{n}.out": f"{number**2}\n" for n, number in numbers.items()}


def _agent_run(steps, outcome):
    ran = [agent_logs.Ran("", f"cat {n}.c", f"int part{n};", False) for n in range(steps)]
    return {"messages": agent_logs.anthropic(agent_logs.TASK, ran), "outcome": outcome}


def lay_out(home):
    """`home` is the reader's home folder, and the working folder too."""
    write(home / "mylib", small_project.LIBRARY | {"docs/api.md": "Twice doubles.\n"})
    write(home / "exercism/c/leap", small_project.EXERCISE)
    runs = [_agent_run(2, "success")] * 19 + [_agent_run(6, "failure")] * 5
    problem = {"name": "Square", "timeLimit": 1000, "tests": [{"input": "3", "output": "9"}]}
    chat = sample_logs.openai(sample_logs.FIXED)
    files = {
        "broken.c": program("n + n"),
        "issue.md": "Empty lists crash list_sort.\n",
        "models/coder.gguf": "",
        "opt/include/list.h": "",
        "problem.json": json.dumps(problem),
        "problem.md": STATEMENT,
        "square/statement.md": STATEMENT,
        "square/3.in": "5\n",
        "square/3.ans": "25\n",
        "square/input7.txt": "",
        "ex01/statement.md": "Read an integer from -99 to 99 and print its square.\n",
        "handed-in/ann.c": SQUARE,
        "handed-in/bob.c": program("-n * -n"),
        "handed-in/cy.c": program("n < 0 ? 0 : n * n"),
        "chat.json": json.dumps(chat),
        "runs.jsonl.gz": gzip.compress(json.dumps(runs[0]).encode()),
        "logs/runs.jsonl": agent_logs.lines(runs),
    }
    cases = _cases("square/", {1: 3, 2: 4}) | _cases("ex01/ex01_", {0: 0, 1: 3, 2: 12})
    write(home, files | cases)
    (home / "FOLDER").mkdir()
    for workbook in ("chat.xlsx", "FOLDER/chat.xlsx"):
        sample_logs.save_workbook(home / workbook, sample_logs.chat(sample_logs.ADVICE, "Yes."))
    with zipfile.ZipFile(home / "download.zip", "w") as download:
        download.writestr("Ann Lee_1_assignsubmission_file/ex01.c", SQUARE)
        download.writestr("Bob Ray_2_assignsubmission_file/ex01.c", program("n ? n * n : 1"))
        download.writestr("Bob Ray_2_assignsubmission_file/ex01_old.c", program("n"))
        download.writestr("Cy Wong_3_assignsubmission_file/report.pdf", "%PDF")
