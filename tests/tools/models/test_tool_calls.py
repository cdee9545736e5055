import asyncio
import json
from dataclasses import replace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from langchain_core.messages import AIMessage, HumanMessage, ToolMessage
from langchain_core.tools import tool
from mock_ollama import MockOllama, Status, Stream

from pairwatch.tools.models import ScriptedModel
from pairwatch.tools.models.model import Sampling
from pairwatch.tools.models.names import resolve
from pairwatch.tools.models.stream import complete
from pairwatch.tools.models.tool_calls import UNPARSED, joined

ASKED = [HumanMessage("Look first.")]
CALLS = (("read", {"path": "a b.c", "start": 3}), ("read", {"path": "b.h"}))
on_both = pytest.mark.parametrize("name", ["m", "openai:m"])


@tool
def read(path: str, start: int | None = None) -> str:
    """Show a file."""
    return path


def serving(replies):
    return MockOllama({"m": replies, "plain": [""]}, capabilities={"m": ["tools", "thinking"]})


def ask(model, prompt=ASKED, limit=99, tools=(read,)):
    return asyncio.run(complete(model, prompt, Sampling(limit, seed=1), tools=tools))


def made(reply):
    return tuple((call["name"], call["args"]) for call in reply.tool_calls)


def answered(reply):
    results = [ToolMessage("1 int", tool_call_id=c["id"], name=c["name"]) for c in reply.tool_calls]
    return [*ASKED, AIMessage("", tool_calls=reply.tool_calls), *results]


@on_both
def test_calls_arrive_whole_and_go_back_with_their_results(name):
    with serving([Stream(thinking="Hm.", calls=CALLS), "Done."]) as server:
        model = resolve(name, server.url, allow_api=True)
        first = ask(model)
        second = ask(model, answered(first))
    assert (made(first), first.text, first.ended) == (CALLS, "<think>Hm.</think>", "done")
    assert len({call["id"] for call in first.tool_calls}) == 2
    assert (second.text, second.tool_calls) == ("Done.", [])
    [offered], (_, said, *results) = server.requests[1]["tools"], server.requests[1]["messages"]
    assert "integer" in str(offered["function"]["parameters"]["properties"]["start"])
    assert [call["function"]["name"] for call in said["tool_calls"]] == ["read", "read"]
    assert [(m["role"], m.get("tool_name") or m["name"]) for m in results] == [("tool", "read")] * 2


@on_both
def test_broken_arguments_are_kept_as_written_and_can_be_answered(name):
    with serving([Stream(calls=[("read", '{"path": "a.c')]), "Sorry."]) as server:
        model = resolve(name, server.url, allow_api=True)
        reply = ask(model)
        assert [call["args"] for call in reply.tool_calls] == [{UNPARSED: '{"path": "a.c'}]
        assert ask(model, answered(reply)).text == "Sorry."


def test_only_a_model_that_ollama_lists_as_able_is_offered_tools():
    with serving([""]) as server:
        able, plain = resolve("m", server.url), resolve("plain", server.url)
        ask(plain)
    assert (able.calls_tools, plain.calls_tools) == (True, False)
    assert not server.requests[0].get("tools")


@pytest.mark.parametrize(
    "refusal",
    [
        Status(400, '"auto" tool choice requires --enable-auto-tool-choice to be set'),
        Status(500, "tools param requires --jinja flag"),
    ],
)
def test_a_server_that_refuses_tools_is_not_offered_them_again(refusal):
    with serving(lambda request: refusal if "tools" in request else "Blind.") as server:
        model = resolve("openai:m", server.url, allow_api=True)
        assert model.calls_tools
        assert [ask(model).text, ask(model).text] == ["Blind."] * 2
    assert not model.calls_tools and len(server.requests) == 3


def test_the_cache_keeps_calls_and_tells_prompts_apart_by_them(tmp_path):
    with serving([Stream("First.", calls=CALLS)]) as server:
        model = replace(resolve("m", server.url), replies=tmp_path)
        live, again = ask(model), ask(model)
        assert again.usage.cached and again.tool_calls == live.tool_calls
        assert not ask(model, tools=()).usage.cached
        ask(model, answered(live))
        live.tool_calls[0]["id"] = "another"
        assert ask(model, answered(live)).usage.cached
        live.tool_calls[0]["args"] = {"path": "c.c"}
        assert not ask(model, answered(live)).usage.cached


def test_a_scripted_model_calls_tools_only_if_its_script_does():
    calls = [{"name": name, "args": arguments, "id": None} for name, arguments in CALLS]
    model = resolve(ScriptedModel(replies=[AIMessage("Look.", tool_calls=calls), "Done."]))
    assert model.calls_tools and not resolve(ScriptedModel(replies=[AIMessage("No.")])).calls_tools
    first = ask(model)
    assert (first.text, made(first), ask(model, answered(first)).text) == ("Look.", CALLS, "Done.")


@settings(max_examples=60, derandomize=True, deadline=None)
@given(
    st.lists(st.dictionaries(st.text(), st.text() | st.integers()), max_size=3),
    st.integers(1, 9),
    st.sampled_from([lambda n: n, lambda n: 0, lambda n: None]),
)
def test_calls_are_joined_however_they_are_split_and_numbered(wanted, size, index):
    pieces = []
    for number, text in enumerate(map(json.dumps, wanted)):
        pieces.append({"name": "f", "id": f"c{number}", "args": None, "index": index(number)})
        for start in range(0, len(text), size):
            pieces.append(pieces[-1] | {"name": None, "id": None, "args": text[start:][:size]})
    assert [call["args"] for call in joined(pieces)] == wanted
    if pieces:
        pieces[-1]["args"] = pieces[-1]["args"][:-1]
        assert list(joined(pieces)[-1]["args"]) == [UNPARSED]
