"""Models that think: whether or not they are asked to, and wherever they put it."""

import asyncio
import json
from pathlib import Path

import pytest
from doubling import RIGHT, TASK, WRONG, program
from hypothesis import given, settings
from hypothesis import strategies as st
from langchain_ollama import ChatOllama
from mock_ollama import MockOllama, Status, Stream

from pairwatch.graph import build_graph
from pairwatch.tools.health.judge.client import JudgeClient, NoOpinion
from pairwatch.tools.models.model import Sampling
from pairwatch.tools.models.names import resolve
from pairwatch.tools.replies import counted_part, split_thinking
from pairwatch.tools.transcripts import read_transcript

SKETCH = f"Let me sketch it.\n{WRONG}\nNo, that is not twice."
TESTS = json.dumps({"tests": [{"input": "2", "output": "4"}]})


def musing(tokens):
    return " ".join(f"case{number}" for number in range(tokens))


def run(replies, model="m", task=TASK, details=None, **context):
    """The result, the messages, and the requests that the server got."""
    abilities = {"m": ["completion", "thinking"]}
    with MockOllama({"m": replies}, capabilities=abilities, details=details) as server:
        servers = dict.fromkeys(("designer", "programmer", "judge"), server.url)
        model = model(server) if callable(model) else model
        context = {"model": model, "judge_when": "off", "seed": 1} | context
        out = build_graph(servers=servers, allow_api=True).invoke({"task": task}, context=context)
    return out, read_transcript(Path(out["run_dir"])).messages, server.requests


def limits(requests):
    return [each["options"]["num_predict"] for each in requests]


@pytest.mark.parametrize("model", ["m", "openai:m"])
@pytest.mark.parametrize(
    "reply",
    [
        f"{SKETCH}\n</think>\n{RIGHT}",
        f"So:\n{WRONG.strip()}</think>{RIGHT}",
        f"<think>{SKETCH}</think>{RIGHT}",
        Stream(RIGHT, thinking=SKETCH),
        Stream(RIGHT, thinking=f'{SKETCH} "'),
        Stream(RIGHT, thinking=SKETCH, field="reasoning"),
    ],
)
def test_a_sketch_in_a_thought_is_neither_cut_at_nor_tested(reply, model):
    out, [message], _ = run([reply], model)
    assert (out["status"], out["program"]) == ("solved", program("2 * n"))
    assert program("-n") in split_thinking(message.content)[1]
    assert 0 < message.usage.thinking_tokens < message.usage.output_tokens
    assert out["tokens"]["output"] == message.usage.output_tokens


@pytest.mark.parametrize(
    ("after", "is_exact"), [("", True), ("That is all there is to it.", False)]
)
def test_a_reply_that_ends_with_its_program_has_the_servers_counts(after, is_exact):
    _, [message], _ = run([Stream(RIGHT + after, thinking="Twice, then.")])
    assert (message.ended, message.usage.estimated) == ("program_complete", not is_exact)


def test_the_thinking_of_a_users_own_chat_model_is_kept_too():
    _, [message], [request] = run(
        [Stream(RIGHT, thinking="Twice, then.")], lambda s: ChatOllama(model="m", base_url=s.url)
    )
    assert message.content.startswith("<think>Twice, then.") and "think" not in request


def test_a_model_that_has_answered_at_once_is_cut_again_in_every_role():
    chatty = [f"Here it is.\n{code}It reads a number." for code in (WRONG, RIGHT)]
    _, messages, requests = run([chatty[0], "Double it. " * 3, chatty[1]], designer_words=2)
    _, drafts, _ = run(chatty, protocol="resample")
    assert [each.ended for each in messages[:2]] == ["done", "enough"]
    assert [each.ended for each in drafts] == ["done", "program_complete"]
    assert {each["think"] for each in requests} == {False}


def test_a_model_that_spills_is_asked_to_think_apart_and_its_thought_is_no_advice():
    note = Stream("Multiply by two.", thinking="Perhaps subtract. Or divide. " * 2)
    out, _, requests = run([f"Hm.\n</think>\n{WRONG}", note, RIGHT], designer_words=2)
    asked = requests[-1]["messages"][-1]["content"]
    assert out["status"] == "solved" and [each["think"] for each in requests] == [False, True, True]
    assert "Multiply by two." in asked and "subtract" not in asked


@pytest.mark.parametrize("thought", [SKETCH + musing(99), Stream(thinking=SKETCH + musing(99))])
def test_a_thought_that_was_cut_short_gives_no_program_and_the_reason_names_the_setting(thought):
    out, _, requests = run([thought], programmer_reply_tokens=60, max_rounds=2)
    assert out["program"] is None and limits(requests) == [60, 60]
    assert "ran out of room after 60 tokens. Raise programmer_reply_tokens." in out["reason"]


@pytest.mark.parametrize(("then", "is_advice"), [("done", True), ("length", False)])
def test_a_note_that_is_all_thought_is_advice_only_if_it_finished(then, is_advice):
    note = Stream(thinking="Musing.\n\nMultiply by two.", then=then)
    _, _, requests = run(
        lambda r: note if "what is wrong" in str(r).lower() else WRONG, max_rounds=2
    )
    asked = requests[-1]["messages"][-1]["content"]
    assert ("Multiply by two." in asked, "Musing" in asked) == (is_advice, False)


def test_a_finished_thought_with_no_other_answer_gives_the_program():
    assert run([Stream(thinking=RIGHT)])[0]["status"] == "solved"


def test_in_free_the_partner_does_not_hear_an_unfinished_thought():
    replies = [Stream(thinking="Secret sketch", then="length"), "Go on.", RIGHT]
    _, _, requests = run(replies, protocol="free", max_rounds=2)
    assert len(requests) == 3 and "Secret" not in json.dumps(requests)


@pytest.mark.parametrize(
    ("details", "sent"), [(None, [False, "low"]), ({"details": {"family": "gptoss"}}, ["low"])]
)
def test_a_model_that_cannot_stop_is_asked_for_the_lowest_level(details, sent):
    def reply(request):
        return Stream(RIGHT, thinking=musing(9 if request["think"] == "low" else 2100))

    out, _, requests = run(reply, details={"m": details or {}})
    assert out["status"] == "solved" and [each["think"] for each in requests] == sent


def test_a_server_that_takes_no_level_is_asked_to_think():
    def reply(request):
        if request["think"] == "low":
            return Status(400, 'think value "low" is not supported for this model')
        return Stream(RIGHT if request["think"] else WRONG, thinking="Hm.")

    out, _, requests = run(reply, protocol="resample")
    assert out["status"] == "solved" and [r["think"] for r in requests] == [False, "low", True]


def test_tests_are_proposed_by_a_model_that_is_silent_unless_it_may_think():
    def reply(request):
        if request.get("format"):
            return Stream(TESTS, thinking="Hm.") if request["think"] else ""
        return RIGHT

    out, _, _ = run(reply, task="Read an integer and print twice as much.")
    assert "passes 1 of the 1 that a model proposed" in out["reason"]


ROOM = {"programmer_thinking": True, "protocol": "resample", "max_rounds": 2}


@pytest.mark.parametrize(
    ("settings", "second", "said"),
    [
        ({}, range(3000, 4000), "passes every test"),
        ({"max_tokens": 4100}, [2052], "budget"),
        ({"programmer_context_size": 2200}, range(2049, 2200), "programmer_context_size"),
    ],
)
def test_room_grows_within_the_context_and_the_budget(settings, second, said):
    thinker = [Stream(RIGHT, thinking=musing(2200))]
    context = {"programmer_context_size": 4000, **ROOM, "programmer_thinking": False} | settings
    out, _, requests = run(thinker, **context)
    assert limits(requests)[0] == 2048 and limits(requests)[1] in second and said in out["reason"]


def test_a_resumed_run_knows_what_was_learnt():
    replies = [Stream(thinking="Hm, so", then="length"), Stream(RIGHT, thinking="Hm.")]
    with MockOllama({"m": replies}, capabilities={"m": ["thinking"]}) as server:
        context, servers = {"model": "m", "protocol": "resample"}, {"programmer": server.url}
        out = build_graph(servers=servers).invoke(
            {"task": TASK}, context=context | {"max_rounds": 1}
        )
        out = build_graph(servers=servers, resume=out["run_dir"]).invoke(
            {}, context={"max_rounds": 2}
        )
    assert out["status"] == "solved" and server.requests[1]["think"] == "low"


def test_a_model_that_must_think_repairs_whole():
    def reply(request):
        return Stream(RIGHT if "-n)" in str(request) else WRONG, thinking="Hm.")

    out, _, requests = run(reply, repair="part", designer="m")
    assert out["status"] == "solved" and {r["messages"][-1]["role"] for r in requests} == {"user"}


def hear(reply, model="m", **sampling):
    """The judge's log-odds of "yes", and what it spent."""
    with MockOllama({"m": [reply]}, capabilities={"m": ["thinking"]}) as server:
        client = JudgeClient(
            resolve(model, server.url, allow_api=True), Sampling(200, **sampling), None
        )
        return asyncio.run(client.log_odds("Is it so?")), client.usage


@pytest.mark.parametrize("model", ["m", "openai:m"])
@pytest.mark.parametrize(
    "reply",
    [
        Stream("Yes.", thinking=f"No, wait. {musing(300)}"),
        Stream(f"No, wait. {musing(300)}\n</think>\nYes.", choices={"No": 0.9}),
        Stream("<think> No, wait. </think> Yes.", choices={"No": 0.9}),
    ],
)
def test_a_judge_gets_room_to_think_and_only_its_answer_counts(reply, model):
    odds, usage = hear(reply, model)
    assert odds > 0 and usage.thinking_tokens > 0


@pytest.mark.parametrize("bound", [{"is_fixed": True}, {"budget": 250}, {"context_size": 280}])
def test_a_judge_that_cannot_have_the_room_names_the_setting(bound):
    with pytest.raises(NoOpinion, match="judge_reply_tokens"):
        hear(Stream("Yes.", thinking=musing(300)), **bound)


@settings(max_examples=200, derandomize=True, deadline=None)
@given(st.lists(st.sampled_from(["a", " ", "\n", "```", '"', "<think>", "</think>"])).map("".join))
def test_nothing_of_an_unfinished_thought_counts(text):
    answer, _ = split_thinking(text)
    assert split_thinking(counted_part(text, finished=False))[0].strip() == answer.strip()
    assert bool(counted_part(text, finished=False)) == bool(answer.strip())
