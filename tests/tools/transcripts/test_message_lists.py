import json

import pytest
from langchain_core.load import dumpd
from langchain_core.messages import (
    AIMessage,
    HumanMessage,
    SystemMessage,
    ToolMessage,
    convert_to_openai_messages,
    messages_to_dict,
)
from sample_logs import FIXED, TASK, openai, said, save

from pairwatch.tools.errors import InputError
from pairwatch.tools.transcripts import read_log

CALL = {"name": "search", "args": {"query": "sums"}, "id": "call-1"}
CONVERSATION = [
    SystemMessage("Be brief."),
    HumanMessage(TASK),
    AIMessage("", name="researcher", tool_calls=[CALL]),
    ToolMessage("3 hits", tool_call_id="call-1"),
    AIMessage([{"type": "text", "text": "One."}, {"type": "text", "text": "Two."}], name="writer"),
]
FORMS = {
    "openai": convert_to_openai_messages(CONVERSATION),
    "messages_to_dict": messages_to_dict(CONVERSATION),
    "dumpd": dumpd(CONVERSATION),
    "model_dump": [message.model_dump() for message in CONVERSATION],
}
CONTAINERS = {
    "list": lambda items: json.dumps(items, indent=2),
    "object": lambda items: json.dumps({"messages": items}),
    "graph state": lambda items: json.dumps({"values": {"messages": items}, "next": []}),
    "lines": lambda items: "\r\n\r\n".join(map(json.dumps, items)),
}


@pytest.mark.parametrize("container", CONTAINERS)
@pytest.mark.parametrize("form", FORMS)
def test_every_form_gives_the_same_conversation(tmp_path, form, container):
    log = read_log(save(tmp_path / "log.txt", CONTAINERS[container](FORMS[form])))
    assert log.header.task == TASK
    assert said(log) == [("researcher", ""), ("tool", "3 hits"), ("writer", "One.\nTwo.")]
    assert [message.number for message in log.messages] == [3, 4, 5]
    assert log.messages[0].tool_calls == [CALL]
    assert log.messages[1].tool_call_id == "call-1"


@pytest.mark.parametrize(
    ("call", "answer"),
    [
        (
            {"role": "assistant", "content": [{"type": "tool_use", **CALL}]},
            {"role": "user", "content": [{"type": "tool_result", "content": "3 hits"}]},
        ),
        (
            {"type": "function_call", "name": "search", "arguments": '{"query": "sums"}'},
            {"type": "function_call_output", "call_id": "call-1", "output": "3 hits"},
        ),
        (
            {"role": "assistant", "content": None, "function_call": CALL},
            {"role": "function", "content": "3 hits"},
        ),
    ],
)
def test_other_spellings_of_a_tool_call(tmp_path, call, answer):
    log = read_log(save(tmp_path / "log.json", [call, answer]))
    assert said(log) == [("assistant", ""), ("tool", "3 hits")]
    assert log.messages[0].tool_calls[0]["args"] == CALL["args"]
    assert log.messages[1].tool_call_id


def test_broken_arguments_are_kept_as_text(tmp_path):
    call = {"id": "1", "function": {"name": "search", "arguments": '{"query": '}}
    log = read_log(save(tmp_path / "log.json", [{"role": "assistant", "tool_calls": [call]}]))
    assert log.messages[0].tool_calls[0]["args"] == {"arguments": '{"query": '}


def test_roles_are_not_assumed(tmp_path):
    log = read_log(save(tmp_path / "log.json", openai(FIXED)))
    assert [role for role, _ in said(log)] == ["assistant", "user", "assistant"]


@pytest.mark.parametrize(
    ("names", "roles"),
    [
        (["C_Programmer", "LeadDesigner"], ["programmer", "designer"]),
        (["programmer-1", "programmer-2"], ["programmer-1", "programmer-2"]),
    ],
)
def test_a_name_gives_a_role_unless_two_claim_it(tmp_path, names, roles):
    items = [{"role": "assistant", "name": name, "content": "Hello"} for name in names]
    assert [role for role, _ in said(read_log(save(tmp_path / "log.json", items)))] == roles


def test_the_model_its_counts_and_a_cut_are_kept(tmp_path):
    counts = {"input_tokens": 7, "output_tokens": 5, "total_tokens": 12}
    about = {"model": "tiny:1b", "done_reason": "length"}
    reply = AIMessage("And th", usage_metadata=counts, response_metadata=about)
    [message] = read_log(save(tmp_path / "log.json", messages_to_dict([reply]))).messages
    assert (message.model, message.ended, message.usage.output_tokens) == ("tiny:1b", "length", 5)


def test_the_authors_json_run(tmp_path):
    rows = [("x", "user", "Go"), ("x", "assistant", "code"), ("y", "user", "code")]
    rows += [("y", "assistant", "advice"), ("x", "user", "advice")]
    agents = [{"id": "x", "name": "Programmer", "model": "m1"}, {"id": "y", "name": "Designer"}]
    run = {
        "prompt": TASK,
        "snapshot": {"network": {"agents": agents}},
        "messages": [dict(zip(("agent_id", "role", "content"), row, strict=True)) for row in rows],
    }
    log = read_log(save(tmp_path / "run.json", run))
    assert said(log) == [("programmer", "code"), ("designer", "advice")]
    assert (log.header.task, log.messages[0].model) == (TASK, "m1")


@pytest.mark.parametrize("place", [0, 1, 2])
@pytest.mark.parametrize(
    "aside",
    [{"event": "end", "cost": 0.1}, {"type": "usage", "tokens": 3}, {"type": "start", "data": {}}],
)
def test_a_record_about_the_log_is_left_out_with_one_notice(tmp_path, caplog, aside, place):
    records = [{"role": "user", "content": TASK}, {"role": "assistant", "content": "Done."}]
    records[place:place] = [aside, aside]
    log = read_log(save(tmp_path / "log.jsonl", "\n".join(map(json.dumps, records))))
    assert (log.header.task, [each.content for each in log.messages]) == (TASK, ["Done."])
    [notice] = caplog.messages
    assert f"The first is {place + 1} ({', '.join(aside)})" in notice


def test_half_an_emoji_is_replaced(tmp_path):
    log = read_log(save(tmp_path / "log.json", '[{"role": "assistant", "content": "a\\ud83d"}]'))
    assert log.messages[0].content == "a?"


@pytest.mark.parametrize(
    ("text", "complaint"),
    [
        ('{"role": "user", "content": "a"}\n{"role": }', "line 2, column 10: not valid JSON"),
        ('[{"role": "user", "content": "a"}, {"content": "b"}]', "message 2: it has no `role`"),
        ('[{"role": "user", "contnet": "a"}]', "message 1: it has no `content`"),
        ('[{"role": "user", "content": "a"}, 2]', "message 2: expected an object"),
        ('{"name": "pairwatch"}', "not a log"),
        ('{"messages": [["ai", "Hi."]]}\n{"messages": [["ai", "Hi."]]}', "several conversations"),
        ("```json\n[]", "line 1, column 1: not valid JSON: Expecting value, found '```json'"),
        ("[]", "no message from an agent"),
        ('{"messages": []}', "no message from an agent"),
        ("[" * 101 + "]" * 101, "nested deeper than the limit of 100"),
        pytest.param("[" * 100_000, "nested deeper than the limit of 100", id="very deep"),
    ],
)
def test_bad_json_is_refused_with_its_place(tmp_path, text, complaint):
    with pytest.raises(InputError, match=f"log.json.*{complaint}"):
        read_log(save(tmp_path / "log.json", text))
