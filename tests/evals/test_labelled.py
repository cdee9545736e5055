import json

import pytest

from pairwatch.evals import measuring
from pairwatch.evals.labelled import measure, written
from pairwatch.evals.measuring.labels import STUDY_LABELS, Labels, labelled_logs
from pairwatch.tools.health import Finding


@pytest.fixture
def logs(tmp_path):
    said = "The invoice totals should be checked against the ledger."
    messages = [{"role": "assistant", "name": "ab"[n % 2], "content": said} for n in range(10)]
    (tmp_path / "logs").mkdir()
    (tmp_path / "logs" / "night_parrots.json").write_text(json.dumps(messages))
    return tmp_path / "logs"


def test_the_tables_set_the_monitor_beside_the_labels_and_baselines(logs, tmp_path, capsys):
    labels = tmp_path / "labels.toml"
    labels.write_text("[parrots]\nloop = 3\nswap = 5\n")
    assert (
        measuring.run(measure, [str(logs), "--labels", str(labels), "--progress", str(logs)]) == 0
    )
    out = capsys.readouterr().out
    assert "| parrots | 10 | - | 3 | echo | 5 (50.0%) | 5 (50.0%) | 5 (50.0%) |" in out
    assert "| parrots | loop 3 | echo 2-10, echo 3-9 |" in out
    assert "| parrots | swap 5 | MISSED |" in out
    assert "| night_parrots.json | 10 | - | - | echo | 5 (50.0%) |" in out
    assert "### Cost" in out


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("[parrots]\nlop = 3", "Did you mean 'loop'"),
        ("[parrots", "not valid TOML"),
        ("[owls]", "no table"),
    ],
)
def test_bad_labels_are_explained(logs, tmp_path, capsys, text, cause):
    labels = tmp_path / "labels.toml"
    labels.write_text(text)
    assert measuring.run(measure, [str(logs), "--labels", str(labels)]) == 2
    assert cause in capsys.readouterr().err


def test_a_drift_has_to_be_found_near_its_label():
    findings = [
        Finding(kind="drift", role="a", at=at, until=99, evidence="") for at in (7, 8, 16, 17)
    ]
    labels = Labels(drift=10)
    assert [f.at for f in labels.matches(findings)["drift"]] == [8, 16]
    assert [f.at for f in labels.early_drift(findings)] == [7]


def test_the_shipped_labels_load(tmp_path):
    [(_, _, labels)] = labelled_logs(tmp_path / "qwen3_deepseek7b.xlsx", STUDY_LABELS)
    assert labels.rows == [7, 318]


def test_no_conversation_that_makes_progress_is_stopped():
    logs = written("healthy")
    assert len(logs) >= 20
    assert sum(log.analysis.messages > 60 for log in logs) >= 3
    assert [log.name for log in logs if log.analysis.stop_at] == []


def test_stuck_conversations_are_stopped_unless_they_share_no_words():
    assert [log.name for log in written("stuck") if not log.analysis.stop_at] == ["synonyms"]
