"""Agents that look around a project, natively and in text."""

import json
from pathlib import Path

import pytest
from langchain_core.messages import AIMessage
from mock_ollama import MockOllama, Stream
from small_project import HALF, LIBRARY, RIGHT, WRONG, contents, fenced, pair, run, write

from pairwatch.graph import build_graph
from pairwatch.tools.projects.exploring import MAX_RESULT
from pairwatch.tools.transcripts import read_transcript


@pytest.fixture
def library(tmp_path):
    (tmp_path / "secret.txt").write_text("SECRET")
    more = {
        "docs/api.md": "Twice doubles.\n",
        "src/half.c": f"/* Rounds down. */\n{HALF.replace('half', 'halve')}",
    }
    folder = write(tmp_path / "library", LIBRARY | more | {"long.txt": "word\n" * 5000})
    (folder / "link.txt").symlink_to(tmp_path / "secret.txt")
    return folder


def as_text(name, arguments):
    return f"Let me look.\nCALL {name} {json.dumps(arguments)}"


def natively(name, arguments):
    return AIMessage("", tool_calls=[{"name": name, "args": arguments, "id": "1"}])


def looked(library, *replies, **settings):
    context = pair(*replies, fenced(RIGHT), designer_words=0, max_rounds=1, max_steps=30) | settings
    out = run(library, context)
    results = [each for each in read_transcript(out["run_dir"]).messages if each.tool_call_id]
    return out, results, context["programmer"].prompts


@pytest.mark.parametrize("form", [as_text, natively])
def test_each_tool_answers_and_a_call_is_no_round(library, form):
    calls = {
        "3| int twice(int n) {\n4|     return n + 1;": (
            "read",
            {"path": "maths.c", "start": 3, "end": 4},
        ),
        "1| /* Rounds down. */\n2| int halve": ("read", {"symbol": "halve"}),
        "docs/api.md:1: Twice doubles.": ("grep", {"pattern": "doubles?"}),
        "src/maths.c:3: int twice(int n) {": ("grep", {"pattern": "twice(", "path": "src"}),
        "gone\nExit code 3.": ("run", {"command": "rm -r src; echo gone; exit 3"}),
    }
    before = contents(library)
    out, results, prompts = looked(library, *(form(*call) for call in calls.values()))
    assert (out["status"], out["rounds"], contents(library)) == ("solved", 1, before)
    assert all(wanted in each.content for wanted, each in zip(calls, results, strict=True))
    assert all(wanted in prompts[-1] for wanted in calls)
    assert ("CALL grep" in prompts[0]) == (form is as_text)


@pytest.mark.parametrize("model", ["m", "openai:m"])
def test_a_server_that_can_call_tools_is_offered_them(library, model):
    replies = [Stream(calls=(("read", {"symbol": "halve"}),)), fenced(RIGHT)]
    with MockOllama({"m": replies}, sizes={"m": "7B"}, capabilities={"m": ["tools"]}) as server:
        servers = dict.fromkeys(("designer", "programmer", "judge"), server.url)
        out = run(library, {"model": model, "designer_words": 0}, servers=servers, allow_api=True)
    first, second = server.requests
    assert [each["function"]["name"] for each in first["tools"]] == ["read", "grep", "run"]
    assert out["status"] == "solved" and "Rounds down" in second["messages"][-1]["content"]


def test_a_bad_call_is_answered_with_its_cause_and_nothing_outside_is_read(library):
    secret = library.parent / "secret.txt"
    calls = {
        "no tool write": as_text("write", {}),
        "Did you mean 'src/maths.c'": as_text("read", {"path": "src/math.c"}),
        "no JSON object": 'CALL read {"path": ',
        "no argument file": as_text("read", {"file": "a.c"}),
        "start: ": as_text("read", {"path": "Makefile", "start": "top"}),
        "../secret.txt is outside": as_text("read", {"path": "../secret.txt"}),
        f"{secret} is outside": as_text("grep", {"pattern": ".", "path": str(secret)}),
        "no file link.txt": as_text("read", {"path": "link.txt"}),
        "Exit code 1": as_text("run", {"command": f"cat link.txt {secret}"}),
        "Cut at": as_text("read", {"path": "long.txt"}),
        "Ask for less": as_text("grep", {"pattern": "word"}),
        "characters are left out": as_text("run", {"command": "seq 9999"}),
    }
    out, results, _ = looked(library, *calls.values(), thresholds={"stop_points": 99})
    assert out["status"] == "solved"
    for wanted, each in zip(calls, results, strict=True):
        assert wanted in each.content and "SECRET" not in each.content
        assert len(each.content) < MAX_RESULT + 100


def test_run_sees_the_edits_so_far(library):
    write(library, {"src/maths.c": LIBRARY["src/maths.c"].replace("n / 2", "n / 3")})
    look = as_text("run", {"command": "grep 'n /' src/maths.c"})
    out, [result], _ = looked(library, fenced(HALF), look, max_rounds=2)
    assert out["status"] == "solved" and "n / 2" in result.content


def test_max_steps_bounds_the_calls_of_a_turn(library):
    calls = [as_text("grep", {"pattern": word}) for word in ("twice", "half", "other")]
    out, results, prompts = looked(library, *calls, max_steps=2, max_rounds=2)
    assert (out["status"], out["rounds"], len(results)) == ("solved", 2, 2)
    assert "No more tools" in prompts[2] and "No more tools" not in prompts[1]
    _, results, prompts = looked(library, calls[0], max_steps=0)
    assert not results and "CALL" not in prompts[0]


def test_the_same_call_again_and_again_is_a_repetition_that_stops_the_run(library):
    context = pair(
        natively("read", {"symbol": "twice"}), designer_words=0, max_rounds=9, max_steps=50
    )
    out = run(library, context)
    assert (out["status"], out["rounds"]) == ("stopped", 0) and "repetition" in out["reason"]
    assert any("repeating yourself" in each for each in context["programmer"].prompts)


def test_the_designer_may_look_and_a_run_resumes_between_a_call_and_its_result(library):
    context = pair(fenced(RIGHT))
    context["designer"].replies[:] = [as_text("read", {"symbol": "halve"}), "Change twice."]
    first = run(library, context)
    record = Path(first["run_dir"], "transcript.jsonl")
    lines = record.read_text().splitlines(keepends=True)
    record.write_text("".join(lines[: next(n for n, x in enumerate(lines) if "Rounds down" in x)]))
    again = pair(fenced(RIGHT))
    assert build_graph(resume=first["run_dir"]).invoke({}, context=again)["status"] == "solved"
    assert "Rounds down" in again["designer"].prompts[0]


def test_the_first_prompt_has_the_function_that_only_a_failing_check_runs(tmp_path):
    """Nothing else points at it: the check names only a dispatcher, and then aborts."""
    steps = "".join(
        f"static int op{n}(int x) {{\n    x += {n + (n == 37)};\n    return x;\n}}\n"
        for n in range(60)
    )
    table = ", ".join(f"op{n}" for n in range(60))
    checks = "".join(f"    assert(apply({n}, 1) == {n + 1});\n" for n in range(60))
    files = {
        "ops.c": f"{steps}int (*table[])(int) = {{{table}}};\n"
        "int apply(int n, int x) { return table[n](x); }\n",
        "test.c": f"#include <assert.h>\nint apply(int, int);\nint main(void) {{\n{checks}}}\n",
    }
    context = pair("No.")
    run(write(tmp_path / "ops", files), context, test="$CC *.c -o t && ./t")
    first = context["designer"].prompts[0]
    assert "x += 38;" in first and "apply(37, 1)" in first and "x += 5;" not in first


PROOF = '#include <assert.h>\n#include "maths.h"\nint main(void) { assert(half(-3) == -2); }\n'
FLOORS = "int half(int n) {\n    return n >> 1;\n}\n"


@pytest.mark.parametrize(
    ("test", "edit", "reproduced"),
    [
        (fenced(PROOF), FLOORS, True),
        (
            'tests/run.c\n<<<<<<< SEARCH\n    puts("1..3");\n=======\n'
            '    puts("1..4");\n    check(half(-3) == -2);\n>>>>>>> REPLACE',
            FLOORS,
            True,
        ),
        (fenced(PROOF), HALF.replace("n / 2", "(n) / 2"), False),
        (fenced(PROOF.replace("-2", "-1")), FLOORS, False),
        ("I cannot.", FLOORS, False),
    ],
)
def test_a_bug_report_is_reproduced_first(library, test, edit, reproduced):
    write(library, {"src/maths.c": LIBRARY["src/maths.c"].replace(WRONG, RIGHT)})
    context = pair(fenced(edit), max_rounds=3)
    context["designer"].replies[:] = [test, "Change half."]
    out = run(library, context, request="half(-3) should be -2.")
    assert (out["status"], out["reproduced"], [*out["files"]]) == (
        "unverified",
        reproduced,
        ["src/maths.c"],
    )
    assert not reproduced or "half(-3) == -2" in context["programmer"].prompts[0]
