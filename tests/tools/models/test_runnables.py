"""Model objects as LangChain's users make them, and what their callbacks hear."""

import asyncio
import json

import httpx
import pytest
from doubling import RIGHT, TASK
from langchain_core.callbacks import BaseCallbackHandler, get_usage_metadata_callback
from langchain_core.language_models import FakeListChatModel, FakeMessagesListChatModel
from langchain_core.messages import AIMessage, HumanMessage
from langchain_core.output_parsers import StrOutputParser
from langchain_core.runnables import RunnableLambda
from langchain_core.tools import tool
from langchain_ollama import ChatOllama
from mock_ollama import MockOllama, Raw, Stream

from pairwatch.graph import build_graph
from pairwatch.tools import SetupError
from pairwatch.tools.models import ScriptedModel
from pairwatch.tools.models.model import Sampling
from pairwatch.tools.models.names import name_of, resolve
from pairwatch.tools.models.stream import complete

pytestmark = pytest.mark.usefixtures("no_retry_waits")

WRAPPERS = {
    "bare": lambda chat: chat,
    "bind": lambda chat: chat.bind(stop=["END"]),
    "all": lambda chat: chat.with_config(tags=["mine"]).with_retry().with_fallbacks([chat]),
    "chain": lambda chat: chat | StrOutputParser(),
}


class Heard(BaseCallbackHandler):
    def __init__(self):
        self.ends, self.errors = [], []

    def on_llm_end(self, response, **_):
        self.ends.append(response.generations[0][0].message)

    def on_llm_error(self, error, **_):
        self.errors.append(error)


def ask(chat, address=None, **options):
    model, sampling = resolve(chat, address, allow_api=True), Sampling(50, seed=1)
    return asyncio.run(complete(model, [HumanMessage("Say it.")], sampling, **options))


def at_two(text, piece):
    return "enough" if "two" in text else None


@pytest.mark.parametrize("wrap", WRAPPERS.values(), ids=WRAPPERS)
def test_a_wrapped_model_is_cut_and_its_callbacks_hear_of_a_good_end(wrap):
    heard = Heard()
    with MockOllama({"m": [Stream("one two three", then="stall")]}) as server:
        chat = wrap(ChatOllama(model="m", base_url=server.url, callbacks=[heard]))
        reply = ask(chat, watch=at_two)
        assert server.client_left.wait(10)
    [message] = heard.ends
    assert (reply.text, reply.ended, heard.errors) == ("one two", "enough", [])
    assert message.text == "one two"
    assert message.usage_metadata["output_tokens"] == reply.usage.output_tokens > 0


@pytest.mark.parametrize("name", ["m", "openai:m"])
def test_langchains_counter_gets_the_usage_of_a_cut_reply(name):
    with MockOllama({"m": ["one two three"]}) as server, get_usage_metadata_callback() as counter:
        usage = ask(name, server.url, watch=at_two).usage
    counted = counter.usage_metadata["m"]
    assert (counted["input_tokens"], counted["output_tokens"]) == (usage.input_tokens, 2)


def test_retries_and_fallbacks_do_their_work():
    flaky = ScriptedModel(replies=[KeyError("once"), "Second try."])
    assert ask(flaky.with_retry(wait_exponential_jitter=False)).text == "Second try."
    with MockOllama({"m": [Stream("half a", then="error")]}) as server:
        chat = ChatOllama(model="m", base_url=server.url)
        assert ask(chat.with_fallbacks([ScriptedModel(replies=["Spare."])])).text == "Spare."
    assert len(server.requests) == 1


def test_bound_arguments_and_tools_reach_the_model_inside_its_wrappers():
    @tool
    def look() -> str:
        """Look."""

    with MockOllama({"m": [Stream(calls=[("look", {})])]}) as server:
        chat = ChatOllama(model="m", base_url=server.url).bind(stop=["END"], reasoning=False)
        assert ask(chat.with_retry(), tools=[look]).tool_calls[0]["name"] == "look"
    [sent] = server.requests
    assert (sent["options"]["stop"], sent["think"], sent["truncate"]) == (["END"], False, False)
    assert name_of(chat.with_retry()) == "python:ChatOllama:m"
    assert not resolve(chat.with_fallbacks([ScriptedModel(replies=["No."])])).calls_tools


def test_a_model_that_counts_its_calls_goes_on_counting():
    whole = FakeMessagesListChatModel(responses=[AIMessage("a"), AIMessage("b")])
    for chat in (FakeListChatModel(responses=["a", "b"]), whole):
        assert [ask(chat.with_retry()).text for _ in range(2)] == ["a", "b"]


def test_a_function_is_a_model_if_it_gives_text():
    context = {"model": RunnableLambda(lambda messages: RIGHT), "protocol": "resample"}
    assert build_graph().invoke({"task": TASK}, context=context)["status"] == "solved"
    with pytest.raises(SetupError, match="gave a dict, where a chat model gives a message"):
        ask(RunnableLambda(lambda messages: {"text": RIGHT}))


@pytest.mark.parametrize("key", ["client_kwargs", "async_client_kwargs"])
def test_a_chat_ollama_keeps_the_options_of_its_client(key, monkeypatch):
    made, init = [], httpx.AsyncClient.__init__
    monkeypatch.setattr(
        httpx.AsyncClient, "__init__", lambda s, **k: made.append(k) or init(s, **k)
    )
    options = {"verify": False, "timeout": 0.2, "headers": {"Authorization": "Mine"}}
    with MockOllama({"m": [Stream(then="stall"), "fine"]}) as server:
        assert ask(ChatOllama(model="m", base_url=server.url, **{key: options})).text == "fine"
    assert (made[-1]["verify"], "transport" in made[-1]) == (False, False)
    assert [(r["authorization"], r["truncate"]) for r in server.requests] == [("Mine", False)] * 2


def responses(status, reason=None):
    """A reply in OpenAI's Responses API."""
    about = {"id": "r", "object": "response", "created_at": 1, "model": "codex", "output": []}
    about |= {"status": status, "incomplete_details": reason and {"reason": reason}}
    text = {"item_id": "m", "output_index": 0, "content_index": 0, "delta": "half"}
    events = [{"type": "response.output_text.delta", **text}]
    events += [{"type": f"response.{status}", "response": about}]
    return Raw("".join(f"data: {json.dumps(each)}\n\n" for each in events))


@pytest.mark.parametrize(
    ("replies", "ended"),
    [
        ([responses("completed")], "done"),
        ([responses("incomplete", "max_output_tokens")], "length"),
        ([responses("incomplete", "content_filter"), responses("completed")], "done"),
    ],
)
def test_a_model_that_has_only_the_responses_api_works(replies, ended, monkeypatch):
    with MockOllama({"gpt-5-codex": replies}) as server:
        monkeypatch.setenv("OPENAI_API_KEY", "sk-not-a-real-key")
        monkeypatch.setenv("OPENAI_API_BASE", f"{server.url}/v1")  # Only the package reads this.
        reply = ask("openai:gpt-5-codex")
    assert (reply.text, reply.ended) == ("half", ended)
    assert [(r["path"], "seed" in r) for r in server.requests] == [("/v1/responses", False)] * len(
        replies
    )
