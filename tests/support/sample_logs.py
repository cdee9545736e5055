"""Small conversations for the tests of log readers, scores and reports, and ways to save them."""

import csv
import io
import json

import openpyxl

from pairwatch.tools.c import CheckResult, TestResult
from pairwatch.tools.health import Finding
from pairwatch.tools.transcripts import Transcript
from pairwatch.tools.transcripts.events import Attempt, Ended, Header, Message, Observation, Usage

SYSTEM = "You are a C Programmer. Answer in code."
TASK = "Write a C program that reads two integers and prints their sum."
RIGHT = """#include <stdio.h>

int main(void) {
    int a, b;
    if (scanf("%d %d", &a, &b) != 2) return 1;
    printf("%d\\n", a + b);
    return 0;
}
"""
WRONG = RIGHT.replace("a + b", "a - b")
BROKEN = RIGHT.replace("int a, b;", "int a b;")
ADVICE = "The sum is not printed: the program subtracts the second integer. Add them instead."


def fenced(program):
    return f"```c\n{program}```"


def chat(*replies, system=SYSTEM):
    """The Programmer's history, as the study saves it: (role, content) pairs."""
    turns = [(("assistant", "user")[n % 2], reply) for n, reply in enumerate(replies)]
    return [("system", system), ("user", TASK), *turns]


FIXED = chat(fenced(WRONG), ADVICE, fenced(RIGHT))
LOOPING = chat(*[fenced(WRONG), ADVICE] * 10)


def save_workbook(path, rows, header=("role", "content")):
    book = openpyxl.Workbook()
    for row in [header, *rows]:
        book.active.append(row)
    book.save(path)
    return path


def csv_text(rows, delimiter=",", header=("role", "content")):
    text = io.StringIO()
    csv.writer(text, delimiter=delimiter, lineterminator="\n").writerows([header, *rows])
    return text.getvalue()


def save(path, content):
    """Text as it is, anything else as JSON."""
    text = content if isinstance(content, str) else json.dumps(content)
    path.write_bytes(text.encode())
    return path


def openai(rows):
    return [{"role": role, "content": content} for role, content in rows]


def said(transcript):
    return [(message.role, message.content) for message in transcript.messages]


def result(outcome):
    """`outcome` is a status, or how many of three tests pass."""
    if isinstance(outcome, str):
        return CheckResult(status=outcome)
    verdicts = ["passed"] * outcome + ["wrong_output"] * (3 - outcome)
    tests = [TestResult(name=f"case-{n}", verdict=verdict) for n, verdict in enumerate(verdicts)]
    return CheckResult(status="passed" if outcome == 3 else "failed", tests=tests)


def recorded_run(*outcomes, status="exhausted", designer="big", programmer="small", echo_at=()):
    """A run with a round for each outcome. Every message costs ten tokens and one second."""
    events = []
    for index, outcome in enumerate(outcomes):
        at, usage = 2 * index + 1, Usage(input_tokens=100, output_tokens=10)
        program = None if outcome == "no_code" else RIGHT.replace("0;", f"0 * {index};")
        reply = fenced(program) if program else "I would rather not."
        events += [
            Message(number=at, role="programmer", content=reply, model=programmer, usage=usage),
            Attempt(
                at=at, files=program and {"program.c": program}, result=result(outcome), elapsed=at
            ),
            Message(number=at + 1, role="designer", content=ADVICE, model=designer, usage=usage),
        ]
        if at + 1 in echo_at:
            echo = Finding(kind="echo", role="designer", at=echo_at[0], until=at + 1, evidence="!")
            events.append(Observation(at=at + 1, findings=[echo]))
    if status:
        events.append(Ended(status=status, reason="So it ended.", elapsed=2 * len(outcomes)))
    header = Header(task=TASK, task_name="sum-two", protocol="free")
    return Transcript(source="run", header=header, events=events)


def looping_run():
    """Message 70 is deep in a loop, with a finding and a word of its own."""
    run = recorded_run(1)
    finding = Finding(kind="echo", role="designer", at=3, until=3, evidence="It copies.")
    for n in range(3, 120):
        said = "A (zebra)\nand a (Zebra) and more." if n == 70 else ADVICE
        seen = [finding.model_copy(update={"until": n})]
        seen += [finding.model_copy(update={"at": n, "until": n, "evidence": "Odd."})] * (n == 70)
        run.events += [
            Message(number=n, role=("designer", "programmer")[n % 2], content=said),
            Observation(at=n, findings=seen),
        ]
    return run


def save_run(folder, transcript, **cell):
    folder.mkdir(parents=True)
    lines = [each.model_dump_json() + "\n" for each in [transcript.header, *transcript.events]]
    save(folder / "transcript.jsonl", "".join(lines))
    if cell:
        save(folder / "cell.json", cell)
    return folder
