import pytest
from sample_logs import (
    ADVICE,
    BROKEN,
    FIXED,
    LOOPING,
    RIGHT,
    TASK,
    WRONG,
    chat,
    csv_text,
    fenced,
    openai,
    recorded_run,
    save,
)

from pairwatch.evals import replay as replaying
from pairwatch.evals.dimensions import score
from pairwatch.evals.replay import replay
from pairwatch.tools.health import Thresholds
from pairwatch.tools.tasks import load_task
from pairwatch.tools.transcripts import read_log
from pairwatch.tools.transcripts.events import Attempt, Intervention


@pytest.fixture
def log(tmp_path):
    return lambda rows: read_log(save(tmp_path / "log.csv", csv_text(rows)))


def test_a_loop_is_stopped_and_analysis_goes_on_past_the_stop(log):
    transcript = log(LOOPING)
    analysis = replay(transcript)
    assert 5 <= analysis.stop_at <= 12
    assert max(finding.until for finding in analysis.findings) == 22
    after = "".join(m.content for m in transcript.messages if m.number > analysis.stop_at)
    assert analysis.saved == len(after) / (10 * len(fenced(WRONG) + ADVICE))
    assert set(analysis.transcript.findings) == set(analysis.findings)


def test_thresholds_reach_the_monitor(log):
    assert replay(log(LOOPING), thresholds=Thresholds(stop_points=1000)).stop_at is None


def test_nothing_runs_without_a_task(log, monkeypatch):
    monkeypatch.delattr(replaying, "check_program")
    monkeypatch.delattr(replaying, "find_runner")
    analysis = replay(log(FIXED))
    assert (analysis.first_passing, analysis.stop_at, analysis.saved) == (None, None, 0)


def test_only_the_programmers_programs_are_tested(log):
    rows = chat(fenced(BROKEN), fenced(RIGHT), "Thank you.", ADVICE, fenced(RIGHT))
    analysis = replay(log(rows), load_task("sum-two"), jobs=2)
    statuses = [(each.at, each.result.status) for each in analysis.transcript.of(Attempt)]
    assert statuses == [(3, "compile_error"), (5, "no_code"), (7, "passed")]
    assert analysis.first_passing == 7


def test_without_roles_any_program_is_tested(tmp_path):
    transcript = read_log(save(tmp_path / "log.json", openai(FIXED)))
    analysis = replay(transcript, load_task("sum-two"))
    assert [attempt.at for attempt in analysis.transcript.of(Attempt)] == [3, 5]
    assert analysis.first_passing == 5


def test_a_task_without_tests_shows_no_program_to_be_right(log):
    analysis = replay(log(FIXED), load_task(TASK))
    row = score(analysis.transcript)
    assert (analysis.first_passing, row.solved, row.compiled) == (None, None, 2)


def test_a_run_keeps_its_recorded_results_until_a_task_is_given():
    run = recorded_run("compile_error", 3)
    assert replay(run).first_passing == 3
    assert replay(run, load_task("sum-two")).first_passing == 1


def test_a_recorded_restart_clears_the_monitors_count(log):
    transcript = log(LOOPING)
    stop_at = replay(transcript).stop_at
    restart = Intervention(at=stop_at - 1, action="restart", role="programmer", cause="repetition")
    transcript.events.insert([m.number for m in transcript.messages].index(stop_at), restart)
    assert replay(transcript).stop_at > stop_at
