"""A model reads a project's suspect lines, and the changes that it finds likeliest are tried."""

import asyncio
import math
import random
import re
from pathlib import Path
from types import SimpleNamespace

import pytest
from command import pairwatch
from mock_ollama import MockOllama, Status, Stream
from small_project import LIBRARY, RIGHT, fenced, run, write

from pairwatch.graph.nodes import proofreading as node
from pairwatch.tools.engine import starting
from pairwatch.tools.models import ScriptedModel
from pairwatch.tools.models.model import Completion
from pairwatch.tools.models.server import OllamaServer
from pairwatch.tools.projects import guessing
from pairwatch.tools.projects.doubts import odds_of, read_along
from pairwatch.tools.projects.guessing import best_guess
from pairwatch.tools.projects.proofreading import likeliest, proofread
from pairwatch.tools.projects.rewrites import rewrites
from pairwatch.tools.projects.slips import fixed_outcomes, starts_in_a_block, wrong_values
from pairwatch.tools.projects.statements import statements
from pairwatch.tools.results import CheckResult, Place
from pairwatch.tools.syntax.lexer import comments, tokens
from pairwatch.tools.syntax.outline import functions
from pairwatch.tools.syntax.tree import spliced
from pairwatch.tools.targets import project
from pairwatch.tools.transcripts import read_transcript
from pairwatch.tools.transcripts.events import Attempt, Guess
from pairwatch.tools.workspace.workspace import Edit, Workspace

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


def made(workspace, guess):
    return workspace.apply([Edit(guess.file, guess.old, guess.new, guess.start)])


def read(code, go_on, source=FUNCTION, files=None):
    """The changes to the line, and the function that gives the line after an edit."""
    workspace = Workspace({"f.c": (source % code).encode()} | (files or {}))
    line = source[: source.index("%s")].count("\n")
    [statement] = statements(workspace, [(0, Place(file="f.c", line=line + 1))])

    def edited(guess):
        old, new = workspace.text("f.c").split("\n"), made(workspace, guess).text("f.c")
        assert (
            new.split("\n")[:line] == old[:line] and new.split("\n")[line + 1 :] == old[line + 1 :]
        )
        return new.split("\n")[line].strip()

    return asyncio.run(proofread(statement, go_on)), edited


def changes(code, remembered, piece=1):
    """What a server that gives no chances writes otherwise, `piece` characters at a time."""

    async def go_on(start, expected, is_enough):
        text = remembering(remembered)(start) + "\n"
        starts = (text[:end] for end in range(piece, len(text), piece))
        return Completion(next(filter(is_enough, starts), text))

    found, edited = read(code, go_on)
    return [edited(each) for each in likeliest(found) if each.is_written]


def guesses(code, doubts=None, **options):
    """Of a server that reads the expected text, and has these other choices for some tokens."""

    async def go_on(start, expected, is_enough):
        pieces = re.findall(r"\s*(?:[A-Za-z]+|<=|\S)", expected)
        choices = ((each, (doubts or {}).get(each.strip(), {}).items()) for each in pieces)
        said = [(each, {other: math.log(p) for other, p in others}) for each, others in choices]
        return Completion(expected, tokens=said)

    found, edited = read(code, go_on, **options)
    return [*map(edited, likeliest(found))]


@pytest.mark.parametrize("piece", [1, 3, 100])
@pytest.mark.parametrize(
    ("wrong", "right"),
    [
        ("if (n <= m) t = 1;", "if (n < m) t = 1;"),
        ("t = a[n] * 10;", "t = a[n] * 100;"),
        ("t = a[m];", "t = a[n];"),
        ("t--;", "t++;"),
        ("t = a[n];", "t = a[n - 1];"),
        ("t = a[n + 1];", "t = a[n];"),
        ("if (a) return 0;", "if (!a) return 0;"),
        ("if (!a) return 0;", "if (a) return 0;"),
        ("return 0;", "return -1;"),
        ("t = '\\n';", "t = '\\0';"),
        ("t = n / 2;", "t = (n - 1) / 2;"),
        ("if (n == 1) t = 1;", "if (n == 1 || m) t = 1;"),
    ],
)
def test_what_the_model_writes_is_a_change_and_the_comment_stays(wrong, right, piece):
    assert changes(f"{wrong} /* why */", right, piece)[0] == f"{right} /* why */"


@pytest.mark.parametrize(
    ("code", "doubts", "first"),
    [
        ("if (n <= m) t = 1;", {"<=": {" <": 0.1}}, "if (n < m) t = 1;"),
        ("t = n | m;", {"|": {" ^": 0.1, " &": 0.01}}, "t = n ^ m;"),
        ("t = a[n];", {"]": {" +": 0.1, " -": 0.05}}, "t = a[n + 1];"),
        ("t = MOST_ROWS;", {"ROWS": {"COL": 0.3}}, "t = MOST_COLUMNS;"),
        ("t = p->next;", {"next": {"prev": 0.3}}, "t = p->previous;"),
        ("t = least(n);", {"least": {" mo": 0.3}}, "t = most(n);"),
    ],
)
def test_the_slip_that_the_model_half_expected_comes_first(code, doubts, first):
    header = b"enum { MOST_COLUMNS };\nstruct p { int next, previous; };\nint most(int);\n"
    options = {"source": f'#include "f.h"\n{FUNCTION}', "files": {"include/f.h": header}}
    assert guesses(code, doubts, **options)[0] == first
    assert first in guesses(code, **options)[1:]


@pytest.mark.parametrize(
    ("code", "meant"),
    [
        ("t = n / 2;", "t = (n - 1) / 2;"),
        ("t = n - m + t;", "t = n - (m + t);"),
        ("t = n + m * 4;", "t = (n + m) * 4;"),
        ("t = n & 15 << 2;", "t = (n & 15) << 2;"),
        ("t = n - m;", "t = m - n;"),
        ("t = -n;", "t = ~n;"),
        ("t = n;", "n = t;"),
        ("t = a ? n : m + 1;", "t = a ? m + 1 : n;"),
        ("t = -1;", "t = -m;"),
        ("t = n * 7;", "t = n * 0;"),
        ("t = n-*a;", "t = n/ *a;"),
        ("t = n+-m;", "t = n- -m;"),
        ("return-n;", "return n;"),
        ("t = n && m;", "t = n & m;"),
        ("t = n == 'a' ? 'A' : 'b';", "t = n == 'A' ? 'A' : 'b';"),
        ("t = a[n];", "t = a[n + m];"),
        ("t = g(a, sizeof(int));", "t = g(a, m);"),
        ("t = g(n + 2);", "t = g(n + 2 - m);"),
    ],
)
def test_brackets_sides_and_numbers_are_slips_too(code, meant):
    assert meant in guesses(code)


def test_a_change_counts_for_less_where_the_model_also_expected_the_code():
    doubts = {"+": {" -": 0.2}, "*": {" /": 0.2, " %": 0.01, " ?": 0.78}}
    assert guesses("t = n + m * 2;", doubts)[0] == "t = n + m / 2;"


@pytest.mark.parametrize("ending", ["\n", "\r\n"])
@pytest.mark.parametrize(
    ("said", "is_missing"),
    [("a[n] = 0;", True), ("t++;", True)]
    + [(each, False) for each in ("return 0;", "if (n) {", "unknown = 0;", "t = n;")],
)
def test_a_statement_that_the_model_expected_may_be_missing(said, is_missing, ending):
    async def go_on(start, expected, is_enough):
        line, begun = f"\n    {said}\n", start.partition("t = 0;")[2]
        return Completion(line.removeprefix(begun) if line.startswith(begun) else "")

    source = (FUNCTION % "t = m;").replace("\n", ending)
    workspace = Workspace({"f.c": source.encode()})
    [statement] = statements(workspace, [(0, Place(file="f.c", line=3))])
    found = {made(workspace, e).files["f.c"]: e for e in asyncio.run(proofread(statement, go_on))}
    longer = {data.decode(): e.is_written for data, e in found.items() if data.count(b"\n") > 5}
    meant = source.replace("t = m;", f"{said}{ending}    t = m;")
    assert longer == ({meant: False} if is_missing else {})


@pytest.mark.parametrize(
    ("before", "code", "may"),
    [
        ("t++;", "t = m;", True),
        ("t++;", "if (n) t = m;", True),
        ("if (n) { t++;", "}", True),
        ("switch (n) { case 1:", "t = m; }", True),
        ("switch (n) { case 1: break;", "case 2: t = m; }", False),
        ("if (n)", "t = m;", False),
        ("while (n)", "{ t = m; }", False),
        ("if (n) t++;", "else t = m;", False),
        ("for (t = 0;", "t < n; t++);", False),
        ("t = n", "+ m;", False),
    ],
)
def test_a_statement_is_added_only_where_it_leaves_the_others_as_they_are(before, code, may):
    source = FUNCTION % f"{before}\n{code}"
    start = source.index(f"\n{code}") + 1
    assert starts_in_a_block(source, start, start + len(code)) == may


def test_a_line_is_the_models_own_though_another_fork_led_there_first():
    async def go_on(start, expected, is_enough):
        if not expected:
            return Completion("\n    t = n - m;\n".removeprefix(start.partition("t = 0;")[2]))
        choices = {" = n": {" =": math.log(0.3)}, " +": {" -": math.log(0.9)}}
        said = [(each, choices.get(each, {})) for each in re.findall(r"\s*(?:= n|\S)", expected)]
        return Completion(expected, tokens=said)

    found, edited = read("t = n + m;", go_on)
    assert [edited(each) for each in found if each.is_written] == ["t = n - m;"]


@pytest.mark.parametrize("sign", "+-")
def test_the_odds_are_the_same_whether_a_server_reads_on_or_writes_its_own_choice(sign):
    async def go_on(start, expected, is_enough):
        choices = {" +": {" -": math.log(0.5), " +": math.log(0.49)}}
        said = [(each, choices.get(each, {})) for each in re.findall(r"\s*\S", expected)]
        return Completion(tokens=[(each.replace("+", sign), others) for each, others in said])

    doubts = asyncio.run(read_along("", "t = n + m * 2;", go_on))
    assert odds_of("t=n+m*2;", "t=n-m*2;", doubts) == pytest.approx(1, abs=0.02)
    assert odds_of("t=n+m*2;", "t=n+m/2;", doubts) < 0.001


def test_a_name_that_is_spelt_alike_is_tried_however_far_off():
    others = "".join(f"int other{n}(int);\n" for n in range(50))
    assert "t = to_ulong(n);" in guesses(
        "t = to_long(n);", source=f"int to_ulong(int);\n{others}{FUNCTION}"
    )


def test_a_line_may_have_been_meant_like_its_twin():
    twin = "int g(int *a, int n, int t) {\n    t = wrap(a, a[n]); // Why.\n    return t;\n}\n"
    assert "t = wrap(a, a[n]);" in guesses("t = a[n];", source=twin + FUNCTION)
    assert "t = wrap(a, a[n]);" not in guesses("t = a[n];")


@pytest.mark.parametrize(
    ("code", "other", "meant"),
    [
        ("t = g(a, m);", "t = f(a, g(m));", ["t = f(a, m);", "t = g(a, g(m));"]),
        ("if (n) t++;", "if (n || m || a) t++;", ["if (n || m) t++;"]),
        ("t = n +\n    m;", "t = n -", ["t = n -\n    m;"]),
    ],
)
def test_each_difference_from_another_line_is_a_change(code, other, meant):
    found = {spliced(code, each) for each in rewrites(code, other, FUNCTION + code)}
    assert {*meant} <= found


def test_whatever_the_other_line_a_change_keeps_brackets_and_comments():
    rng = random.Random(0)
    words = [*re.findall(r"\S+", 'a n t 1 + - / * <= && ( ) [ ] ; "x" /*y*/ //'), "\n"]
    code, count = "t = g(n,/* why */ a[1]) / -n + 1;", 0
    for _ in range(60):
        other = code[: rng.randrange(30)] + " ".join(rng.choices(words, k=rng.randrange(6)))
        for changed in guesses(code, source=f"{FUNCTION}{other}\n"):
            count += 1
            assert [each[0] for each in comments(changed)] == ["/* why */"], (other, changed)
            assert tokens(changed).count("(") == tokens(changed).count(")")
    assert count > 500


@pytest.mark.parametrize(("chance", "is_own"), [(0.6, True), (0.2, False), (0.01, None)])
def test_a_line_that_had_to_be_begun_for_the_model_is_not_its_own(chance, is_own):
    async def go_on(start, expected, is_enough):
        if not expected:
            return Completion(" m;\n" if start.endswith("^") else " ^ m;\n")
        choices = {";": {" ^": math.log(chance)}}
        said = [(each, choices.get(each, {})) for each in re.findall(r"\s*\S", expected)]
        return Completion(expected, tokens=said)

    found, edited = read("t = n;", go_on)
    assert {edited(each): each.is_written for each in found}.get("t = n ^ m;") is is_own


def test_a_word_that_the_model_goes_on_with_is_one_word():
    async def go_on(start, expected, is_enough):
        return Completion("6;\n" if start.endswith("1") else expected.partition(";")[0] + "6")

    found, edited = read("t = n * 1;", go_on)
    assert {edited(each) for each in found if each.is_written} == {"t = n * 16;"}


def test_bytes_that_are_not_utf8_stay_in_a_changed_line():
    workspace = Workspace({"f.c": (FUNCTION % "t = n + m; /* \xe9 */").encode("latin-1")})
    [statement] = statements(workspace, [(0, Place(file="f.c", line=3))])
    found = asyncio.run(proofread(statement, lambda *_: asyncio.sleep(0, Completion())))
    assert found and all(b"/* \xe9 */" in made(workspace, e).files["f.c"] for e in found)


@pytest.mark.parametrize(
    ("code", "remembered", "unwritten"),
    [
        ("t = n + 1 + m;", "t = n + 1 + t;", "t = n + m;"),
        ("if (!n) t = 1;", "if (none) t = 1;", "if (n) t = 1;"),
        ("t = g(a, /* size */ m);", "t = g(n, n);", "t = g(n, n);"),
        ("if (!n) t = 1;", "if (n == 0) t = 1;", "if (n) t = 1;"),
        ("if (!g(a, n)) t = 1;", "if (g(a, n) == 0) t = 1;", "if (g(a, n)) t = 1;"),
        ("if (!a[n]) t = 1;", "if (a[n] == 0) t = 1;", "if (a[n]) t = 1;"),
        ("t |= m;", "t &= ~m;", "t &= m;"),
        ("t = n + m + 1;", "t = n + 1 + m;", "t = n + 1 + 1;"),
        ("if (n && m) t = 1;", "if (n) t = 1;", "if (n) t = 1;"),
    ],
)
def test_a_change_that_only_begins_alike_or_drops_a_comment_is_not_the_models(
    code, remembered, unwritten
):
    assert unwritten not in changes(code, remembered)


def test_a_header_may_define_the_same_function_or_include_itself():
    header = b'#include "f.h"\nstatic int f(int *a, int n, int m) { return 0; }\n'
    options = {"source": f'#include "f.h"\n#include "f.c"\n{FUNCTION}', "files": {"f.h": header}}
    assert "t = m;" in guesses("t = n;", **options)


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
    first, second = statements(Workspace({"f.c": source.encode()}), [*enumerate(places)])
    assert (first.rank, second.rank) == (1, 0)
    assert source[first.start : first.end].split() == ["t", "+=", "a[0]", "+", "m;"]
    assert second.before.startswith(first.before) and "a[0]" not in first.before
    assert "a[23]" in second.before and "a[24]" not in second.before and "a[5]" not in second.before


def test_many_statements_are_shown_on_pages_that_fit_a_small_context():
    source = FUNCTION % "\n    ".join(f"t += a[{n}];" for n in range(2000))
    places = [Place(file="f.c", line=line) for line in range(3, 2000, 12)]
    found = [*statements(Workspace({"f.c": source.encode()}), [*enumerate(places)])]
    assert len(found) == len(places) and max(len(each.before) for each in found) < 6000
    assert all(each.before.startswith("int f(") for each in found)


def test_a_huge_line_is_neither_read_nor_shown_whole():
    source = FUNCTION % f"t = {'n + ' * 9000}1;\n    t++;"
    places = [Place(file="f.c", line=line) for line in (3, 4)]
    [only] = statements(Workspace({"f.c": source.encode()}), [*enumerate(places)])
    assert only.rank == 1 and len(only.before) < 3000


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
    assert "return 2 + n;" in out["messages"][0].text
    assert out["files"] == {"src/maths.c": LIBRARY["src/maths.c"].replace("n + 1", "n + n")}


def test_of_two_changes_that_pass_the_likelier_is_given_and_neither_is_proved(tmp_path):
    source = LIBRARY["src/maths.c"].replace(
        "return n + 1;", "int k;\n    k = 1;\n    return n * k * 1;"
    )

    def go_on(start):
        return remembering("return n * k * 2;" if "k = 1;" in start else "k = 2;")(start)

    out, goals = mend(tmp_path, go_on, files=LIBRARY | {"src/maths.c": source})
    assert (out["status"], goals) == ("unverified", ["proofread"])
    assert "+    return n * k * 2;" in out["diff"] and "k = 2;" in out["reason"]
    assert "Nothing was applied" in pairwatch("resume", out["run_dir"], "--apply").stderr
    assert (tmp_path / "library/src/maths.c").read_text() == source


@pytest.mark.parametrize(
    ("wrong", "right"),
    [
        ("return n - n;", "return n + n;"),
        ("return n * 3;", "return n * 2;"),
        ("return 2 * n + 1;", "return 2 * n;"),
        ("return (n = 1) ? 2 : 2 * n;", "return (n == 1) ? 2 : 2 * n;"),
        ("int t = n; t = n; return t;", "int t = n; t += n; return t;"),
        ("return n * 0x3u;", "return n * 0x2u;"),
        ("return -n * 2;", "return n * 2;"),
        ("int m = 'a';\n    return n + m;", "int m = 'a';\n    return n + n;"),
    ],
)
def test_a_slip_is_mended_though_the_model_sees_none(tmp_path, wrong, right):
    source = LIBRARY["src/maths.c"]
    files = LIBRARY | {"src/maths.c": source.replace("return n + 1;", wrong)}
    out, goals = mend(tmp_path, lambda _: "", files=files, fixes=None)
    assert (out["status"], goals) == ("unverified", ["proofread"]) and "may be luck" in out[
        "reason"
    ]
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
    source = FUNCTION % code
    start = source.index(code)
    ways = wrong_values(source, start, start + len(code))
    spans = [each for way in ways for each in way if start <= each[0] < start + len(code)]
    assert [spliced(source, each).split("\n")[2].strip() for each in spans] == meant


@pytest.mark.parametrize(
    ("remembered", "status"), [("return n + n;", "solved"), ("return n - n;", "unverified")]
)
def test_a_blind_change_counts_only_if_the_model_makes_it_too(tmp_path, remembered, status):
    files = LIBRARY | {"src/maths.c": LIBRARY["src/maths.c"].replace("n + 1", "n - n")}
    out, goals = mend(tmp_path, remembering(remembered), files=files, fixes=None)
    assert (out["status"], goals) == (status, ["proofread"]) and "n + n" in out["diff"]
    pairwatch("resume", out["run_dir"], "--apply")
    assert ("n + n" in (tmp_path / "library/src/maths.c").read_text()) == (status == "solved")


@pytest.mark.parametrize(
    ("own", "status"), [("if (n == 77)", "unverified"), ("n = n + n;", "solved")]
)
def test_a_change_that_goes_round_the_fault_proves_nothing(tmp_path, own, status):
    body = "if (n > 0)\n        n = n - n;\n    else\n        n = 2 * n;\n    return n;"
    files = LIBRARY | {"src/maths.c": LIBRARY["src/maths.c"].replace("return n + 1;", body)}

    def go_on(start):
        is_its_turn = ("if (n > 0)" in start) == (status == "solved") and "else" not in start
        return remembering(own)(start) if is_its_turn else ""

    out, goals = mend(tmp_path, go_on, files=files)
    assert (out["status"], goals) == (status, ["proofread"]) and own in out["diff"]


@pytest.mark.parametrize(
    ("wrong", "own", "rest", "status"),
    [
        ("if (n < 0)", "if (n != 9)", "n *= 2; return n;", "unverified"),
        ("if (n && n < 0)", "if (n && n != 9)", "n *= 2; return n;", "unverified"),
        ("int t = n < 0;", "int t = n != 9;", "return n << t;", "unverified"),
        ("if (n < 0)", "if (n != 1)", "n *= 2; return n + (n == 1) - 9 * (n == 2);", "solved"),
    ],
)
def test_a_condition_for_which_a_constant_would_do_proves_nothing(
    tmp_path, wrong, own, rest, status
):
    source = LIBRARY["src/maths.c"].replace("return n + 1;", f"{wrong}\n        {rest}")

    def go_on(start):
        return "" if wrong in start or "half" in start else remembering(own)(start)

    out, goals = mend(tmp_path, go_on, files=LIBRARY | {"src/maths.c": source})
    assert (out["status"], goals) == (status, ["proofread"]) and own in out["diff"]


@pytest.mark.parametrize(
    ("code", "conditions"),
    [
        ("if (n @<@ m) t++;", ["n < m"]),
        ("if (n @&&@ m) t++;", ["n && m"]),
        ("if (n @-@ m) t++;", ["(n - m)"]),
        ("while (n || g(@m@)) t++;", ["g(m)"]),
        ("for (t = 0; t @<@ n; t++);", ["t < n"]),
        ("for (t = 0; t < n@@; t++);", ["t < n"]),
        ("if (a && n@@) t++;", ["(a && n)", "n"]),
        ("t = @!@n ? 1 : 2;", ["!n"]),
        ("return n != @9@;", ["n != 9"]),
        ("if (n) t = @m@;", []),
    ],
)
def test_the_conditions_that_hold_a_change(code, conditions):
    before, change, after = (FUNCTION % code).split("@")
    source = before + change + after
    spans = fixed_outcomes(source, len(before), len(before + change))
    assert [source[start:end] for start, end, _ in spans] == [c for c in conditions for _ in "10"]


def test_a_step_may_belong_on_the_other_side():
    assert {"t += n++;", "t = n--;", "t = ++n;"} <= {*guesses("t = n++;")}
    assert "++t;" in guesses("--t;")


@pytest.mark.parametrize(("flags", "status"), [("", "unverified"), ("-Wall", "exhausted")])
def test_a_guess_that_draws_a_new_warning_is_not_kept(tmp_path, flags, status):
    body = "int k = 2, m = 'a', *p = &k;\n    (void)p;\n    return n * m;"
    files = {"src/maths.c": LIBRARY["src/maths.c"].replace("return n + 1;", body)}
    files["Makefile"] = f"CFLAGS = {flags}\n{LIBRARY['Makefile']}"
    out, _ = mend(tmp_path, lambda _: "", files=LIBRARY | files, fixes=None, max_rounds=1)
    assert out["status"] == status


def test_a_line_that_had_a_warning_can_be_mended(tmp_path):
    body = "int k = 1, spare;\n    return n * k;"
    files = {"src/maths.c": LIBRARY["src/maths.c"].replace("return n + 1;", body)}
    files["Makefile"] = f"CFLAGS = -Wall\n{LIBRARY['Makefile']}"
    out, _ = mend(tmp_path, lambda _: "", files=LIBRARY | files, fixes=None, max_rounds=1)
    assert "int k = 2, spare;" in out["diff"] and "New:" not in out["reason"]


def test_a_constant_counts_though_the_compiler_would_refuse_it(tmp_path):
    refusal = "! grep -q '|| 1' src/maths.c || echo 'int f() { int a; }' | $(CC) $(STRICT) -xc -"
    makefile = f"STRICT = -Wall -Werror -fsyntax-only\n{LIBRARY['Makefile']}\t{refusal}\n"
    body = "if (n < 0)\n        n *= 2;\n    return n;"
    files = {"src/maths.c": LIBRARY["src/maths.c"].replace("return n + 1;", body)}

    def go_on(start):
        return "" if "n < 0" in start or "half" in start else remembering("if (n != 9)")(start)

    out, _ = mend(tmp_path, go_on, files=LIBRARY | files | {"Makefile": makefile})
    assert out["status"] == "unverified" and "n != 9" in out["diff"]


def test_two_slips_that_would_each_explain_a_failure_prove_neither(tmp_path):
    source = LIBRARY["src/maths.c"].replace("return n + 1", "int k = 1;\n    return n * k * 1")
    out, _ = mend(tmp_path, lambda _: "", files=LIBRARY | {"src/maths.c": source}, fixes=None)
    assert out["status"] == "unverified" and "also with another" in out["reason"]


@pytest.mark.parametrize(("size", "seconds"), [("7B", 60), ("1.5B", 0)])
def test_no_slip_is_tried_for_a_larger_model_or_without_time(tmp_path, size, seconds):
    files = LIBRARY | {"src/maths.c": LIBRARY["src/maths.c"].replace("n + 1", "n - n")}
    out, goals = mend(tmp_path, lambda _: ";\n", size, files, fixes=None, search_seconds=seconds)
    assert (out["status"], goals) == ("solved", ["repair"])


def test_whatever_the_code_each_guess_changes_only_a_suspect_line():
    rng, count = random.Random(0), 0
    words = re.findall(r"\S+", "a n t a->x a->y MAX 1 010 + - <= ! ++ ( ) [ ] = break")
    for _ in range(200):
        code = " ".join(rng.choices(words, k=rng.randrange(1, 9))) + ";"
        count += len(found := guesses(code) if functions(FUNCTION % code) else [])
        assert code not in found
    assert count > 200


@pytest.mark.parametrize(("max_rounds", "turns"), [(9, 2), (1, 1)])
def test_an_unlikely_change_waits_until_further_lines_are_read(
    tmp_path, monkeypatch, max_rounds, turns
):
    monkeypatch.setattr(node, "_EARLY_TRIES", 0)
    monkeypatch.setattr(project, "_TURNS", (0, 1, 9))
    source = LIBRARY["src/maths.c"].replace("return n + 1;", "(void)n;\n    return n - n;")
    files = LIBRARY | {"src/maths.c": source}
    out, goals = mend(tmp_path, lambda _: "", files=files, fixes=None, max_rounds=max_rounds)
    assert goals == ["proofread"] * turns and "n + n" in out["diff"]


@pytest.mark.parametrize(
    ("due", "seconds", "outcome"), [(1, 60, (None, 1)), (2, 60, ("f.c:3", 4)), (4, 0, (None, 0))]
)
def test_rivals_are_tried_past_what_is_due_and_the_untried_are_known(due, seconds, outcome):
    def proved(guess):
        line = Place(file="f.c", line=guess.start)
        return Attempt(at=1, files={}, result=CheckResult(status="passed"), suspects=[line])

    four = [Guess(file="f.c", start=n, old="", new="!", is_written=True) for n in range(4)]
    found, tried = best_guess(four, due, lambda each: each.start % 2 == 1, proved, 2, seconds)
    assert (found and found.alternative, tried) == outcome


def test_a_pass_with_no_time_left_for_rivals_may_be_luck(monkeypatch):
    monkeypatch.setattr(guessing, "time", SimpleNamespace(monotonic=iter(range(99)).__next__))
    line = Place(file="f.c", line=1)
    passed = Attempt(at=1, files={}, result=CheckResult(status="passed"), suspects=[line])
    two = [Guess(file="f.c", start=n, old="", new="!", is_written=True) for n in range(2)]
    for seconds, may_be_luck in ((2, True), (9, False)):
        found, _ = best_guess(two, 2, lambda each: not each.start, lambda _: passed, 1, seconds)
        assert found.may_be_luck == may_be_luck


def test_the_next_round_takes_only_the_guesses_that_were_not_tried(tmp_path, monkeypatch):
    monkeypatch.setattr(node, "_EARLY_TRIES", 2)
    monkeypatch.setattr(project, "_TURNS", (0, 1, 9))
    source = LIBRARY["src/maths.c"].replace("return n + 1;", "(void)n;\n    return n / 7;")
    files = LIBRARY | {"src/maths.c": source}
    out, _ = mend(tmp_path, lambda _: "", files=files, fixes=None, max_rounds=2)
    first, second = ([*each.guesses] for each in read_transcript(out["run_dir"]).messages)
    assert [each in second for each in first] == [False] * 2 + [True] * (len(first) - 2)
    assert len(first) > 2


def test_reading_stops_while_there_is_time_to_test(tmp_path, monkeypatch):
    monkeypatch.setattr(node, "_SHARE_FOR_TESTS", 1)
    starts, source = [], LIBRARY["src/maths.c"].replace("n + 1", "n - n")
    files = LIBRARY | {"src/maths.c": source}
    out, _ = mend(tmp_path, starts.append, files=files, fixes=None, max_seconds=600)
    assert starts == [] and "n + n" in out["diff"]


def test_a_further_change_does_not_get_a_lucky_one_applied(tmp_path):
    files = LIBRARY | {"src/maths.c": LIBRARY["src/maths.c"].replace("n + 1", "n - n")}
    out, _ = mend(tmp_path, lambda _: "", files=files, fixes=None)
    with MockOllama({"m": [fenced("int half(int n) { return n >> 1; }\n")]}) as server:
        more = ["--change", "Shift.", "--model", "m"]
        more += [f"--server={role}={server.url}" for role in ("designer", "programmer", "judge")]
        done = pairwatch("resume", out["run_dir"], *more, "--apply")
    assert "n >> 1" in done.stdout and "by luck" in done.stderr
    assert (tmp_path / "library/src/maths.c").read_text() == files["src/maths.c"]


def test_a_server_is_charged_only_for_what_it_has_not_read(tmp_path):
    def go_on(start):
        return Stream(" t", choices={" t": 0.6, " n": 0.3}) if start.endswith("=") else ""

    lines = "".join(f"t = {n} - t;\n    " for n in range(15))
    source = LIBRARY["src/maths.c"].replace("return", f"int t = 0;\n    {lines}return")
    out, _ = mend(tmp_path, go_on, files=LIBRARY | {"src/maths.c": source}, max_rounds=1)
    assert len(source) / 8 < out["tokens"]["input"] < len(source)


def test_a_model_with_nothing_to_change_goes_on_to_a_repair(tmp_path):
    out, goals = mend(tmp_path, lambda start: ";\n")
    assert (out["status"], goals, out["findings"]) == ("solved", ["proofread", "repair"], [])


def test_a_server_that_starts_no_reply_is_asked_for_a_repair(tmp_path):
    out, goals = mend(tmp_path, lambda start: Status(400, "assistant prefill is not supported"))
    assert (out["status"], goals) == ("solved", ["repair"])


def test_slips_are_tried_though_the_code_does_not_fit_the_context(tmp_path):
    files = LIBRARY | {"src/maths.c": LIBRARY["src/maths.c"].replace("n + 1", "n - n")}
    refusal = Status(400, "the input length exceeds the context length")
    out, _ = mend(tmp_path, lambda _: refusal, files=files, fixes=None)
    assert out["status"] == "unverified" and "n + n" in out["diff"]


def test_a_folder_may_have_a_space_and_the_end_of_the_line_stays(tmp_path):
    source = LIBRARY["src/maths.c"].replace("n + 1;", "n - n; \t").replace("\n", "\r\n")
    files = {"my code/twice.c": source.replace("maths.h", "../src/maths.h")}
    files["src/maths.c"] = '#include "../my code/twice.c"\n'
    out, _ = mend(tmp_path, lambda _: "", files=LIBRARY | files, fixes=None)
    assert out["files"] == {"my code/twice.c": files["my code/twice.c"].replace("n - n", "n + n")}


def test_a_server_may_send_the_start_back(tmp_path):
    out, goals = mend(tmp_path, lambda start: start + remembering("return n + n;")(start))
    assert (out["status"], goals) == ("solved", ["proofread"])


def test_a_model_that_thinks_instead_is_asked_once_for_each_statement(tmp_path):
    starts = []
    mend(tmp_path, lambda start: starts.append(start) or "<think>Let me see.</think>")
    assert 0 < len(starts) <= 2


def test_nothing_is_guessed_where_only_a_models_test_fails(tmp_path):
    half = "int half(int n) {\n    assert(n > 0);\n    return n / 2;\n}\n"
    source = f"#include <assert.h>\n{RIGHT}{half}"
    test = fenced('#include "src/maths.h"\nint main(void) { return half(0); }\n')
    designer = ScriptedModel(replies=[test, "Change half."])
    files, settings = LIBRARY | {"src/maths.c": source}, {"designer_words": 40, "max_rounds": 1}
    out, goals = mend(tmp_path, lambda _: "", files=files, designer=designer, **settings)
    [own] = (each for each in read_transcript(out["run_dir"]).events if each.type == "reproduction")
    assert own.result.places[0].file == "src/maths.c" and "proofread" not in goals


def test_a_larger_model_proofreads_only_when_told_to(tmp_path):
    assert mend(tmp_path / "a", lambda start: ";\n", "7B")[1] == ["repair"]
    assert mend(tmp_path / "b", lambda start: ";\n", "7B", repair="part")[1][0] == "proofread"


def test_any_model_proofreads_on_our_own_engine(tmp_path, monkeypatch):
    monkeypatch.setattr(OllamaServer, "engine_weights", lambda *_: starting.Weights(tmp_path))
    monkeypatch.setattr(starting, "prepared", lambda: tmp_path)
    monkeypatch.setattr(starting, "url_for", lambda weights: None)  # So the mock answers for it.
    assert mend(tmp_path, remembering("return n + n;"), "7B")[1] == ["proofread"]


def test_the_chances_that_a_server_gives_order_the_guesses(tmp_path):
    def go_on(start):
        is_at_the_sign = start.endswith("return n") and "half" not in start
        return Stream(" +", choices={" +": 0.9, " <<": 0.1}) if is_at_the_sign else ""

    out, _ = mend(tmp_path, go_on, fixes=None)
    [message] = read_transcript(out["run_dir"]).messages
    assert (message.guesses[0].old, message.guesses[0].new) == ("+", "<<") and "n << 1" in out[
        "diff"
    ]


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
