import json
import subprocess
import sys

import pytest
from langchain_core.messages import AIMessage, HumanMessage, SystemMessage
from pydantic import ValidationError

from pairwatch.tools.errors import InputError
from pairwatch.tools.health import Monitor, Thresholds


def test_trouble_is_reprompted_twice_and_then_stopped(talk):
    verdicts = [talk.attempt(1, "a") for _ in range(4)]
    assert [v.action for v in verdicts] == ["continue", "reprompt", "reprompt", "stop"]
    episode = talk.monitor.findings[0]
    assert (episode.kind, episode.role, episode.at, episode.until) == (
        "repetition",
        "programmer",
        2,
        4,
    )
    assert episode.evidence in verdicts[1].advice


def test_a_gain_clears_the_trouble(talk):
    for _ in range(3):
        talk.attempt(1, "a")
    assert talk.attempt(2, "ab").findings == []
    again = talk.attempt(2, "ab")
    assert (again.action, again.findings[0].at) == ("reprompt", 5)


def test_an_episode_closes_after_clean_messages(talk):
    for version in (1, 1, 2, 3, 4, 5, 5):
        talk.attempt(version)
    assert [(f.at, f.until) for f in talk.monitor.findings] == [(2, 2), (7, 7)]


def test_a_restart_forgives_but_remembers_programs_and_results(talk):
    for _ in range(3):
        talk.attempt(1, "ab")
    talk.monitor.restart()
    again = talk.attempt(1, "ab")
    assert (again.action, again.findings[0].at) == ("reprompt", 4)
    assert talk.kinds(talk.attempt(2, "a")) == ["regression"]


def test_messages_may_be_numbered_unnamed_or_in_parts():
    monitor = Monitor()
    text = "The report needs a chart of monthly revenue."
    monitor.observe(SystemMessage(""), at=2)
    monitor.observe(HumanMessage(text), at=7)
    (finding,) = monitor.observe(AIMessage([{"type": "text", "text": text}])).findings
    assert (finding.kind, finding.role, finding.at) == ("echo", "ai", 8)


def test_a_judge_adds_a_marked_finding_but_never_stops(talk):
    for version in range(10):
        talk.attempt(version)
        verdict = talk.monitor.weigh("drift", "They discuss lunch.")
        assert verdict.action == "reprompt"
    assert "judge" in verdict.findings[0].evidence
    assert "They discuss lunch." in verdict.advice


def test_a_judge_overrules_neither_tests_nor_signals(talk):
    talk.attempt(1, "a")
    assert talk.monitor.weigh("drift", "Off topic.").findings == []
    measured = talk.attempt(1, "a")
    assert talk.monitor.weigh("healthy", "Fine.") == measured
    assert talk.monitor.weigh("repetition", "The same.") == measured
    assert talk.kinds(talk.monitor.weigh("drift", "Off topic.")) == ["repetition", "drift"]


def test_agents_that_never_name_the_task_make_it_unsure_once(talk):
    remarks = ["Rain is due.", "Bring boots.", "Trains run late.", "Walk instead.", "Pack lunch."]
    verdicts = [talk.say("ann", remark) for remark in remarks]
    assert [v.unsure for v in verdicts] == [False, False, False, True, False]
    assert talk.monitor.findings == []


@pytest.mark.parametrize("switch", ["repetition", "same_code"])
def test_a_kind_or_a_signal_can_be_switched_off(new_talk, switch):
    talk = new_talk(thresholds=Thresholds(off=(switch,)))
    assert {talk.attempt(1).action for _ in range(8)} == {"continue"}


def test_thresholds_and_advice_can_be_changed(new_talk):
    talk = new_talk(
        thresholds=Thresholds(stop_points=2), prompts={"advice_repetition": "No. {evidence}"}
    )
    talk.attempt(1)
    verdict = talk.attempt(1)
    assert (verdict.action, verdict.advice[:12]) == ("stop", "No. The code")


def test_mistakes_are_named():
    with pytest.raises(ValidationError, match="Did you mean 'drift'"):
        Thresholds(off=("drfit",))
    with pytest.raises(InputError, match="'ann' is 'coder'"):
        Monitor(roles={"ann": "coder"})
    with pytest.raises(InputError, match="not a monitor's state"):
        Monitor(state={"count": "many"})
    with pytest.raises(InputError, match="LangChain message, not str"):
        Monitor().observe("hello")
    with pytest.raises(InputError, match="'fine' is not one of"):
        Monitor().weigh("fine", "")


def test_every_threshold_is_described_in_the_schema():
    fields = Thresholds.model_json_schema()["properties"]
    assert all(field["description"] for field in fields.values())
    assert "thanks" in fields["off"]["items"]["enum"]


def test_another_process_carries_on_without_importing_langchain_early(talk):
    talk.say("ann", "The lap button should freeze the display until pressed again.")
    script = """
import json, sys
import pairwatch.tools.findings
assert not {"langchain_core", "numpy"} & set(sys.modules)
from langchain_core.messages import AIMessage
from pairwatch.tools.health import Monitor
text = "Sure. The lap button should freeze the display until pressed again."
print(Monitor(state=json.load(sys.stdin)).observe(AIMessage(text, name="bob")).findings[0].kind)
"""
    state = json.dumps(talk.monitor.state)
    done = subprocess.run(
        [sys.executable, "-c", script], input=state, text=True, capture_output=True
    )
    assert done.stdout == "echo\n", done.stderr


def test_a_stop_names_first_the_finding_that_its_reason_is_evidence_for(new_talk):
    causes = set()
    for new_programs in range(2, 12):
        talk = new_talk()
        verdicts = [talk.attempt(min(n, new_programs), "a") for n in range(20)]
        stop = next(each for each in verdicts if each.action == "stop")
        assert ("have not improved" in stop.reason) == (stop.findings[0].kind == "stagnation")
        causes.add(tuple(talk.kinds(stop)))
    assert ("stagnation", "repetition") in causes
