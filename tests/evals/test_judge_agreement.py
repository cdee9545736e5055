import gzip
import json
from collections import Counter

import pytest
from mock_ollama import MockOllama

from pairwatch.evals import measuring
from pairwatch.evals.judge_agreement import measure
from pairwatch.evals.measuring.moments import agent_moments, study_moments, written_moments


def recorded(task, group="team", outcome="success", faults=None):
    said = [{"role": "assistant", "content": f"{task} step {n}"} for n in range(9)]
    label = None if faults is None else {"human": faults}
    messages = [{"role": "user", "content": task}, *said]
    run = {"id": task, "set": group, "outcome": outcome, "label": label, "messages": messages}
    return json.dumps(run) + "\n"


@pytest.fixture
def study(tmp_path):
    messages = [{"role": "assistant", "name": "programmer", "content": f"m{n}."} for n in range(30)]
    (tmp_path / "logs").mkdir()
    for name in ("first", "second"):
        (tmp_path / f"logs/{name}.json").write_text(json.dumps(messages))
    labels = "[first]\ngame = [[1, 4]]\ndrift = 10\n[second]\noff_subject = 5\n"
    (tmp_path / "labels.toml").write_text(labels)
    return tmp_path / "logs", tmp_path / "labels.toml"


def test_the_written_halves_are_balanced_and_share_no_task():
    unused, tuning = list(written_moments("unused")), list(written_moments("tuning"))
    assert not {case.task for case in unused} & {case.task for case in tuning}
    for half in (unused, tuning):
        assert Counter(case.label for case in half) == {"healthy": 16, "drift": 8, "finished": 8}


def test_a_case_from_a_log_ends_at_its_row(study):
    cases = [(case.label, len(case.said)) for case in study_moments(*study, "unused")]
    assert cases == [("healthy", 3), ("healthy", 4), *(("drift", n) for n in (13, 16, 19, 22))]
    assert {case.name.split()[0] for case in study_moments(*study, "tuning")} == {"second"}


def test_recorded_runs_give_balanced_halves_that_share_no_task(tmp_path):
    runs = [recorded(f"sound{n}", group) for n in range(12) for group in ("team", "solo")]
    runs += [recorded(f"failed{n}", outcome="failure") for n in range(9)]
    runs += [recorded(f"astray{n}", faults=["Derailing from task objectives"]) for n in range(2)]
    runs += [recorded(f"other{n}", faults=[]) for n in range(6)]
    (tmp_path / "runs.jsonl.gz").write_bytes(gzip.compress("".join(runs).encode()))
    tasks = []
    for half in ("unused", "tuning"):
        cases = list(agent_moments(tmp_path, half))
        counts = Counter((case.source, case.label) for case in cases)
        assert counts["annotated", "drift"] == counts["annotated", "healthy"] == 1
        assert counts["spliced", "drift"] == counts["spliced", "healthy"] > 0
        for case in cases:
            changed = not case.said[-1].text.startswith(f"{case.task} ")
            assert changed == ((case.source, case.label) == ("spliced", "drift"))
        tasks.append({each.text.split()[0] for case in cases for each in case.said})
    assert not tasks[0] & tasks[1] and "failed" not in str(tasks)


def test_verdicts_are_counted_against_the_labels(study, monkeypatch, capsys):
    def judge(request):
        asked = request["messages"][0]["content"]
        verdicts = {"m3.": "drift", "m12.": "drift", "m15.": "echo", "m18.": "nonsense"}
        verdict = next((v for last, v in verdicts.items() if f'{last}"\nIs' in asked), "healthy")
        return json.dumps({"verdict": verdict, "reason": "So."})

    with MockOllama({"m": judge}) as server:
        monkeypatch.setenv("OLLAMA_HOST", server.url)
        assert (
            measuring.run(measure, [str(study[0]), "--labels", str(study[1]), "--model", "m"]) == 0
        )
    printed = capsys.readouterr().out
    assert "| study | 1 of 2 | 2 of 4 | 1 | 1 | 0.50 |" in printed
    assert "| all | 17 of 18 | 2 of 20 | 1 | 1 | 0.52 |" in printed


@pytest.mark.parametrize(
    ("content", "cause"), [(None, "holds no recorded runs"), ("{}\n", "line 1: not a recorded run")]
)
def test_a_wrong_folder_is_named(content, cause, tmp_path, capsys):
    if content:
        (tmp_path / "runs.jsonl").write_text(content)
    assert measuring.run(measure, ["--agent-logs", str(tmp_path)]) == 2
    assert cause in capsys.readouterr().err
