"""A small model types a project's suspect lines from memory, and each difference is tried."""

import asyncio
import random
import re
from pathlib import Path

import pytest
from command import pairwatch
from mock_ollama import MockOllama, Status
from small_project import LIBRARY, RIGHT, fenced, run, write

from pairwatch.tools.projects.guessing import slip_guesses
from pairwatch.tools.projects.proofreading import proofread, statements
from pairwatch.tools.results import Place
from pairwatch.tools.syntax.lexer import tokens
from pairwatch.tools.transcripts import read_transcript
from pairwatch.tools.workspace.splitting import apply_reply
from pairwatch.tools.workspace.workspace import Workspace

FUNCTION = "int f(int *a, int n, int m) {\n    int t = 0;\n    %s\n    return t;\n}\n"


def remembering(line):
    """What a model that knows this line says next, however the line has been begun for it."""

    def go_on(start):
        begun = [] if start.endswith("= 0;") else tokens(start.rpartition("\n")[2])
        words = [*re.finditer(r"\w+|\S", line)]
        return (
            line[words[len(begun) - 1].end() if begun else 0 :] if len(begun) <= len(words) else ""
        )

    return go_on


def changes(code, remembered, piece=1):
    """The line after each change. The model's text comes `piece` characters at a time."""
    workspace = Workspace({"f.c": (FUNCTION % code).encode()})
    [statement] = statements(workspace, [Place(file="f.c", line=3)])

    async def go_on(start, is_enough):
        text = remembering(remembered)(start) + "\n"
        starts = (text[:end] for end in range(piece, len(text), piece))
        return next(filter(is_enough, starts), text)

    edits = asyncio.run(proofread(statement, go_on))
    return [apply_reply(workspace, each).text("f.c").split("\n")[2].strip() for each in edits]


@pytest.mark.parametrize("piece", [1, 3, 100])
@pytest.mark.parametrize(
    ("wrong", "right"),
    [
        ("if (n <= m) t = 1;", "if (n < m) t = 1;"),
        ("t = a[n] * 10;", "t = a[n] * 100;"),
        ("t = a[m];", "t = a[n];"),
        ("--t;", "++t;"),
        ("t = a[n];", "t = a[n - 1];"),
        ("t = a[n + 1];", "t = a[n];"),
        ("if (a) return 0;", "if (!a) return 0;"),
        ("if (!a) return 0;", "if (a) return 0;"),
        ("return 0;", "return -1;"),
        ("t = '\\n';", "t = '\\0';"),
    ],
)
def test_a_slip_of_one_token_is_found_and_the_comment_stays(wrong, right, piece):
    assert changes(f"{wrong} /* why */", right, piece)[0] == f"{right} /* why */"


def test_other_layout_and_unknown_names_are_no_change():
    assert changes("t = a[n]+1;", "t  =  a[ n ] + 1 ;") == []
    assert changes("t = a[n];", "t = values[n];") == []


def test_whatever_is_written_each_change_is_one_line_that_applies():
    rng, words = random.Random(0), ["a", "n", "t", "1", "+", "<=", "!", "(", ")", ";", '"', "/*"]
    for _ in range(300):
        said = " ".join(rng.choices(words, k=rng.randrange(12)))
        for line in changes("t = n > 1 && !a[n - 1];", f"t = {said}", rng.randint(1, 5)):
            assert line.startswith("t") and line != "t = n > 1 && !a[n - 1];"


def test_each_statement_is_shown_after_the_last_and_never_before_its_turn():
    source = FUNCTION % "\n    ".join(f"t += a[{n}] +\n        m;" for n in range(30))
    places = [Place(file="f.c", line=line) for line in (51, 3, 4, 1, 999)]
    first, second = statements(Workspace({"f.c": source.encode()}), places)
    assert source[first.start : first.end].split() == ["t", "+=", "a[0]", "+", "m;"]
    assert second.before.startswith(first.before) and "a[0]" not in first.before
    assert "a[23]" in second.before and "a[24]" not in second.before and "a[5]" not in second.before


def mend(tmp_path, go_on, size="1.5B", files=LIBRARY, **settings):
    def reply(request):
        last = request["messages"][-1]
        return go_on(last["content"]) if last["role"] == "assistant" else fenced(RIGHT)

    with MockOllama({"small": reply}, sizes={"small": size}) as server:
        context = {"model": "small", "designer_words": 0, "fixes": False, **settings}
        servers = dict.fromkeys(("designer", "programmer", "judge"), server.url)
        out = run(write(tmp_path / "library", files), context, servers=servers)
    return out, [each.goal for each in read_transcript(out["run_dir"]).messages]


def test_only_the_change_that_passes_is_kept(tmp_path):
    out, goals = mend(tmp_path, remembering("return 2 + n;"))
    assert (out["status"], goals) == ("solved", ["proofread"])
    assert "return 2 + 1;" in out["messages"][0].text
    assert out["files"] == {"src/maths.c": LIBRARY["src/maths.c"].replace("n + 1", "n + n")}


def test_of_two_changes_that_pass_the_likelier_is_given_and_neither_is_proved(tmp_path):
    source = LIBRARY["src/maths.c"].replace(
        "return n + 1;", "int k;\n    k = 1;\n    return n * k;"
    )

    def go_on(start):
        return remembering("return n * 2;" if "k = 1;" in start else "k = 2;")(start)

    out, goals = mend(tmp_path, go_on, files=LIBRARY | {"src/maths.c": source})
    assert (out["status"], goals) == ("unverified", ["proofread"])
    assert "+    return n * 2;" in out["diff"] and "k = 2;" in out["reason"]
    assert "Nothing was applied" in pairwatch("resume", out["run_dir"], "--apply").stderr
    assert (tmp_path / "library/src/maths.c").read_text() == source


@pytest.mark.parametrize(
    ("wrong", "right"),
    [
        ("return n - n;", "return n + n;"),
        ("return n * 3;", "return n * 2;"),
        ("return 2 * n + 1;", "return 2 * n;"),
        ("return (n = 1) ? 2 : 2 * n;", "return (n == 1) ? 2 : 2 * n;"),
        ("int t = n;\n    t = n;\n    return t;", "int t = n;\n    t += n;\n    return t;"),
        ("return n * 0x3u;", "return n * 0x2u;"),
        ("return -n * 2;", "return n * 2;"),
        ("int m = 9;\n    return n + m;", "int m = 9;\n    return n + n;"),
    ],
)
def test_a_slip_is_mended_before_a_small_model_is_asked(tmp_path, wrong, right):
    source = LIBRARY["src/maths.c"]
    files = LIBRARY | {"src/maths.c": source.replace("return n + 1;", wrong)}
    out, goals = mend(tmp_path, None, files=files, fixes=None, max_rounds=0)
    assert (out["status"], goals) == ("unverified", []) and "may be luck" in out["reason"]
    assert out["files"] == {"src/maths.c": source.replace("return n + 1;", right)}
    *_, fixed = (each for each in read_transcript(out["run_dir"]).events if each.type == "attempt")
    assert fixed.fixes[0].partition(": ")[2] in right
    assert "not ok 3" in (Path(out["run_dir"]) / "logs/0.txt").read_text()


@pytest.mark.parametrize(
    ("code", "meant"),
    [
        ("t = a[n];", ["t = a[n - 1];", "t = a[n + 1];"]),
        ("t = n + 1;", []),
        ("t = 0 < m;", ["t = 0 < m - 1;", "t = 0 < m + 1;"]),
        ("while (n && m < 1) t = 0;", ["while (!n && m < 1) t = 0;"]),
        ("if (n) t = 0;", ["if (!n) t = 0;"]),
        ("g(0, /* why */ 1);", ["g(1, /* why */ 0);"]),
    ],
)
def test_what_a_value_may_lack(code, meant):
    *_, last = slip_guesses(
        Workspace({"f.c": (FUNCTION % code).encode()}), [Place(file="f.c", line=3)]
    )
    assert [str(each.line) for ways in last for each in ways] == [
        f"f.c:3: {line}" for line in meant
    ]


@pytest.mark.parametrize(
    ("remembered", "status"), [("return n + n;", "solved"), ("return n - n;", "unverified")]
)
def test_a_blind_change_counts_only_if_the_model_makes_it_too(tmp_path, remembered, status):
    files = LIBRARY | {"src/maths.c": LIBRARY["src/maths.c"].replace("n + 1", "n - n")}
    out, goals = mend(tmp_path, remembering(remembered), files=files, fixes=None)
    assert (out["status"], goals) == (status, ["proofread"]) and "n + n" in out["diff"]
    pairwatch("resume", out["run_dir"], "--apply")
    assert ("n + n" in (tmp_path / "library/src/maths.c").read_text()) == (status == "solved")


def test_a_step_may_belong_on_the_other_side():
    signs, *_ = slip_guesses(
        Workspace({"f.c": (FUNCTION % "t = n++;").encode()}), [Place(file="f.c", line=3)]
    )
    assert [each.line.code for ways in signs for each in ways] == [
        "t += n++;",
        "t = n--;",
        "t = ++n;",
    ]


@pytest.mark.parametrize(("flags", "status"), [("", "unverified"), ("-Wall", "exhausted")])
def test_a_guess_that_draws_a_new_warning_is_not_kept(tmp_path, flags, status):
    body = "int k = 2, m = 7, *p = &k;\n    (void)p;\n    return n * m;"
    files = {"src/maths.c": LIBRARY["src/maths.c"].replace("return n + 1;", body)}
    files["Makefile"] = f"CFLAGS = {flags}\n{LIBRARY['Makefile']}"
    out, _ = mend(tmp_path, None, files=LIBRARY | files, fixes=None, max_rounds=0)
    assert out["status"] == status


def test_two_slips_that_would_each_explain_a_failure_prove_neither(tmp_path):
    source = LIBRARY["src/maths.c"].replace("n + 1", "n * 2 + n - n * 2")
    out, _ = mend(tmp_path, None, files=LIBRARY | {"src/maths.c": source}, fixes=None)
    assert out["status"] == "unverified" and "also with another" in out["reason"]


@pytest.mark.parametrize(("size", "seconds"), [("7B", 60), ("1.5B", 0)])
def test_no_slip_is_tried_for_a_larger_model_or_without_time(tmp_path, size, seconds):
    files = LIBRARY | {"src/maths.c": LIBRARY["src/maths.c"].replace("n + 1", "n - n")}
    out, goals = mend(tmp_path, lambda _: ";\n", size, files, fixes=None, search_seconds=seconds)
    assert (out["status"], goals[-1]) == ("solved", "repair")


def test_whatever_the_code_each_guess_changes_only_a_suspect_line():
    rng, count = random.Random(0), 0
    words = re.findall(r"\S+", "a n t a->x a->y MAX 1 010 + - <= ! ++ ( ) [ ] = break")
    for _ in range(200):
        source = FUNCTION % (" ".join(rng.choices(words, k=rng.randrange(1, 9))) + ";")
        rounds = slip_guesses(Workspace({"f.c": source.encode()}), [Place(file="f.c", line=3)])
        for guess in (each for guesses in rounds for ways in guesses for each in ways):
            old, new, count = source.split("\n"), guess.workspace.text("f.c").split("\n"), count + 1
            assert old != new and old[:2] == new[:2] and len(old) == len(new)
    assert count > 200


def test_a_model_with_nothing_to_change_goes_on_to_a_repair(tmp_path):
    out, goals = mend(tmp_path, lambda start: ";\n")
    assert (out["status"], goals, out["findings"]) == ("solved", ["proofread", "repair"], [])


def test_a_server_that_starts_no_reply_is_asked_for_a_repair(tmp_path):
    out, goals = mend(tmp_path, lambda start: Status(400, "assistant prefill is not supported"))
    assert (out["status"], goals) == ("solved", ["repair"])


def test_a_larger_model_proofreads_only_when_told_to(tmp_path):
    assert mend(tmp_path / "a", lambda start: ";\n", "7B")[1] == ["repair"]
    assert mend(tmp_path / "b", lambda start: ";\n", "7B", repair="part")[1][0] == "proofread"


@pytest.mark.parametrize(
    ("size", "max_steps", "is_offered"),
    [("1.5B", None, False), ("1.5B", 2, True), ("7B", None, True)],
)
def test_a_small_model_is_offered_tools_only_on_request(tmp_path, size, max_steps, is_offered):
    with MockOllama({"m": [fenced(RIGHT)]}, sizes={"m": size}) as server:
        context = {"model": "m", "designer_words": 0, "repair": "whole", "max_steps": max_steps}
        servers = dict.fromkeys(("designer", "programmer", "judge"), server.url)
        assert run(write(tmp_path / "library", LIBRARY), context, servers=servers)["rounds"] == 1
    assert ("grep" in str(server.requests)) == is_offered


def test_the_budget_of_tokens_holds_within_a_turn(tmp_path):
    out, _ = mend(tmp_path, lambda start: " 7 + ", max_tokens=1)
    assert out["status"] == "exhausted" and out["tokens"]["output"] <= 2
