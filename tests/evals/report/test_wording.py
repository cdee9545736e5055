"""What the report says happened, and why."""

import re
from pathlib import Path

import pytest
from sample_logs import RIGHT, recorded_run, result

from pairwatch.evals.dimensions import score
from pairwatch.evals.report import markup
from pairwatch.evals.report.cards import cards_of
from pairwatch.evals.report.page import Scored, render_report
from pairwatch.evals.report.timeline import timeline
from pairwatch.evals.report.wording import KINDS, REMEDIES, summary
from pairwatch.tools.findings import Finding, Kind
from pairwatch.tools.results import REPRODUCTION, Evidence
from pairwatch.tools.transcripts import Transcript, read_transcript
from pairwatch.tools.transcripts.events import (
    Attempt,
    Header,
    Intervention,
    Message,
    Observation,
    Remedy,
    Reproduction,
)
from pairwatch.tools.workspace.diff import readable_diff
from pairwatch.tools.workspace.workspace import Workspace


def told(run, stop_at=None):
    return summary(run, score(run), stop_at)


def test_every_kind_of_finding_and_remedy_is_explained():
    assert ({*KINDS}, {*REMEDIES}) == ({*Kind.__args__}, {*Remedy.__args__})


def test_a_run_is_summed_up_with_its_reason_and_its_trouble():
    run = recorded_run(0, 1, echo_at=(4,))
    run.events[-1].reason = "The budget of 1 round is spent."
    assert told(run) == (
        "The run reached its limit after 4 messages, with the task unsolved. The budget of 1 round "
        "is spent. On the way the monitor found echo (an agent copies another)."
    )


def test_a_log_is_summed_up_with_where_the_monitor_would_stop():
    log = recorded_run(3, 1, status=None)
    log.header.protocol = ""
    log.events.append(Observation(at=4, findings=[], action="stop", reason="It repeats."))
    assert told(log, stop_at=4) == (
        "In this log of 4 messages, the program of message 1 passes every test. Later changes "
        "broke it, and the last program fails. The monitor would have stopped it at message 4. "
        "It repeats."
    )


def test_a_released_run_is_summed_up():
    run = read_transcript(Path(__file__).parents[2] / "data/run-v1")
    assert "The budget of 3 rounds is spent." in told(run)
    assert told(run).endswith("among other trouble, and made 1 intervention.")


def rounds(*goals, protocol="guided"):
    events = []
    for at, goal in enumerate(goals, 1):
        events.append(Message(number=at, role="programmer", content="", goal=goal))
        events.append(Attempt(at=at, files={"program.c": RIGHT}, result=result(1)))
    return Transcript(header=Header(protocol=protocol), events=events)


@pytest.mark.parametrize(
    ("run", "reason"),
    [
        (rounds("draft"), ""),
        (rounds("draft", "repair", "draft"), "The draft before it was no better after 1 repair."),
        (rounds("draft", "repair", "draft", "draft"), "Repairs of earlier drafts had not helped"),
        (rounds("draft", "draft", protocol="resample"), "The resample protocol asks for"),
    ],
)
def test_a_fresh_draft_has_its_true_reason(run, reason):
    given = cards_of(run)[-1].draft_reason
    assert given.startswith(reason) and bool(given) == bool(reason)


@pytest.mark.parametrize("was_found", [True, False])
def test_stagnation_is_given_as_a_reason_only_if_it_was_found(was_found):
    run = rounds("draft", "repair")
    finding = Finding(kind="stagnation", role="programmer", at=2, until=2, evidence="")
    run.events += [
        Observation(at=2, findings=[finding] * was_found),
        Intervention(at=2, action="restart", role="programmer", cause="stagnation"),
    ]
    [(_, reason)] = cards_of(run)[-1].interventions
    assert ("stagnation" in reason) == was_found


def test_no_test_passing_is_told_from_some():
    tests = timeline(recorded_run(0, 1, 3), None).panels[0].series
    marks = {each.name: [point.x for point in each.points] for each in tests if "pass" in each.name}
    assert marks == {"None pass": [1], "Some pass": [3], "All tests pass": [5]}


def test_a_diff_is_split_by_file_whatever_its_lines_hold():
    old, new = {"a b.c": b"-- a/x\n\f\n"}, {"a b.c": b"new\n\f\n", "b.h": b"int b;\n"}
    diff = readable_diff(Workspace(old), Workspace(new))
    assert {name: lines[1:] for name, lines in markup.by_file(diff).items()} == {
        "a b.c": [("removed", "--- a/x"), ("added", "+new"), ("", " \f")],
        "b.h": [("added", "+int b;")],
    }


def failing(name):
    return result("passed").failed_by(name, "crash", Evidence(message="It aborts."))


def page_of(run):
    page = render_report([Scored(run, score(run))])
    return " ".join(re.sub(r"<[^>]*>", " ", page).replace("&#39;", "'").split())


@pytest.mark.parametrize(
    ("start", "end", "said"),
    [
        (result(1), 2, "2 of 3 tests failed, and 1 was mended. mended case-1 wrong output still"),
        (result(0), 0, "3 of 3 tests failed, and none was mended."),
        (failing("all"), 3, "1 of 1 test failed, and 1 was mended. mended all It aborts."),
        (result("compile_error"), 1, "It did not build. Now it does, and 1 of 3 tests passes."),
    ],
)
def test_what_failed_at_the_start_is_told_with_what_became_of_it(start, end, said):
    run = recorded_run(end)
    run.events[0].goal = "repair"
    run.events.insert(0, Attempt(at=0, files={"program.c": "int a;"}, result=start))
    assert said in page_of(run)


def test_the_designers_test_for_a_reported_fault_is_shown_with_its_failure():
    run = recorded_run(1)
    run.events.insert(0, Attempt(at=0, files={}, result=result(1)))
    run.events.insert(4, Reproduction(at=2, result=failing(REPRODUCTION)))
    page = page_of(run)
    assert "reproduced The test fails on the code as it was given." in page
    assert "still fails the Designer's test It aborts." in page
