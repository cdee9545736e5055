import json
import random

from hypothesis import given, settings
from hypothesis import strategies as st
from langchain_core.messages import AIMessage, ToolMessage

from pairwatch.tools.health import Monitor
from pairwatch.tools.health.loops import find_loop

seeded = settings(derandomize=True, deadline=None, max_examples=60, database=None)
PIECES = [
    "The stopwatch needs a lap counter and a reset key.",
    "Thanks, that is wonderful!",
    "Tomatoes want full sun.",
    "```c\n#include <stdio.h>\nint main(void) { return 1; }\n```",
    "```c\nint main(void) { return 2; }",
    "```python\ndef lap(): pass\n```",
    "<think>",
    "</think>",
    "\ud800\x1b[2J",
]
texts = st.lists(st.sampled_from(PIECES) | st.text(max_size=20), max_size=3).map("\n".join)
steps = st.lists(
    st.tuples(
        st.sampled_from(["designer", "programmer", "ann", "call", "answer"]),
        texts,
        st.sampled_from([None, "", "a", "ab", "abc"]),
    ),
    max_size=30,
)


def observe(monitor, step, talk):
    name, text, passing = step
    message = AIMessage(text, name=name)
    if name == "call":
        message = AIMessage("", tool_calls=[{"name": "f", "args": {"x": text}, "id": str(passing)}])
    elif name == "answer":
        message = ToolMessage(text, tool_call_id=str(passing))
    return monitor.observe(message, result=None if passing is None else talk.result(passing))


@seeded
@given(steps)
def test_restoring_the_state_at_every_message_changes_no_verdict(new_talk, steps):
    whole, state = Monitor(new_talk.task), {}
    for step in steps:
        before = json.dumps(state)
        resumed = Monitor(new_talk.task, state=state)
        assert observe(resumed, step, new_talk) == observe(whole, step, new_talk)
        assert json.dumps(state) == before
        state = json.loads(json.dumps(resumed.state, sort_keys=True))


@seeded
@given(steps)
def test_a_verdict_is_about_its_own_message_and_is_printable(new_talk, steps):
    monitor = Monitor(new_talk.task)
    for number, step in enumerate(steps, 1):
        verdict = observe(monitor, step, new_talk)
        assert all(f.at <= f.until == number and f.evidence.isprintable() for f in verdict.findings)
        assert bool(verdict.findings) == bool(verdict.advice) == (verdict.action != "continue")
        assert not (verdict.unsure and verdict.findings)


@seeded
@given(steps, texts)
def test_a_gain_is_never_stopped(new_talk, steps, text):
    monitor = Monitor(new_talk.task)
    for name, said, passing in steps:
        observe(monitor, (name, said, passing and passing[:2]), new_talk)
    assert observe(monitor, ("programmer", text, "abc"), new_talk).action != "stop"


@seeded
@given(st.lists(st.text(min_size=1, max_size=60) | texts, min_size=1, max_size=6))
def test_any_cycle_is_stopped(cycle):
    monitor = Monitor()
    messages = [AIMessage(text, name="ab"[n % 2]) for n, text in enumerate(cycle * 10)]
    assert "stop" in [monitor.observe(message).action for message in messages]


@seeded
@given(st.text(max_size=40), st.text(min_size=1, max_size=40), st.integers(0, 200))
def test_a_reported_loop_is_in_the_text(start, unit, copies):
    text = (start + unit * copies).replace("\n", " ")
    loop = find_loop(text)
    assert loop is None or text.count(loop) >= 3


def test_the_state_stays_small():
    chance, monitor = random.Random(0), Monitor("Write a stopwatch")
    for number in range(200):
        text = ". ".join(chance.randbytes(5).hex() for _ in range(200))
        monitor.observe(AIMessage(f"{text}\n```c\nint x{number};\n```", name=f"agent{number}"))
    assert len(json.dumps(monitor.state)) < 22_000
