import gzip
import json

import pytest

from pairwatch.evals import measuring
from pairwatch.evals.measuring.baselines import exact_repeat_stop
from pairwatch.evals.measuring.runs import RecordedRun, size_of
from pairwatch.evals.recorded import measure


def steps(*pairs):
    for n, (query, result) in enumerate(pairs):
        call = {"name": "search", "arguments": json.dumps({"query": query})}
        calls = [{"id": str(n), "type": "function", "function": call}]
        yield {"role": "assistant", "content": "", "tool_calls": calls}
        yield {"role": "tool", "content": result, "tool_call_id": str(n)}


def run(id, outcome, pairs):
    messages = [{"role": "user", "content": "Find the invoice."}, *steps(*pairs)]
    return {"id": id, "set": "mine", "outcome": outcome, "messages": messages}


SOUND = [(f"page {n}", f"Page {n} lists order {n * 7}.") for n in range(12)]
STUCK = [(f"key {n}", "Error: the index is missing.") for n in range(10)]


def test_the_table_sets_the_monitor_beside_the_other_rules(tmp_path, capsys):
    ids = {RecordedRun(**run(f"t{n}", None, [])).is_held_out: f"t{n}" for n in range(20)}
    runs = [run(ids[False], "success", SOUND), run(ids[False], "failure", STUCK)]
    runs.append(run(ids[True], "success", STUCK))
    (tmp_path / "a.jsonl.gz").write_bytes(gzip.compress("\n".join(map(json.dumps, runs)).encode()))
    assert measuring.run(measure, [str(tmp_path)]) == 0
    printed = capsys.readouterr().out
    assert "| all | 2 | 1 | 1 / 1 / 50.0% | 0 / 0 / 0.0% |" in printed
    assert "| held-out tasks | 1 | 0 | 1 / 0 / 0.0% |" in printed and "| 100.0% |" in printed
    assert "| All runs in a row | 64 |" in printed
    measuring.run(measure, [str(tmp_path), "--tuning", "--off", "same_error", "same_call"])
    printed = capsys.readouterr().out
    assert "held-out" not in printed and "| all | 1 | 1 | 0 / 0 / 0.0% |" in printed


@pytest.mark.parametrize(
    ("pairs", "stop"),
    [
        ([("a", "x")] * 5, 8),
        ([("a", "Error: no")] * 5, 6),
        ([("a", "x"), ("b", "y")] * 4, 12),
        (SOUND, None),
    ],
)
def test_the_exact_rule(pairs, stop):
    assert exact_repeat_stop([*steps(*pairs)]) == stop


def test_what_a_recording_clipped_still_counts():
    assert size_of({"role": "tool", "content": "ab\n[clipped 100 chars #f0]\ncd"}) == 104


def test_a_folder_without_runs_is_named(tmp_path, capsys):
    assert measuring.run(measure, [str(tmp_path)]) == 2 and str(tmp_path) in capsys.readouterr().err
