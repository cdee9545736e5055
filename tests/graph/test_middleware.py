"""The monitor inside a real `create_agent`."""

import asyncio
import json
from itertools import count, pairwise

import pytest
from langchain.agents import create_agent
from langchain.agents.middleware import (
    HumanInTheLoopMiddleware,
    SummarizationMiddleware,
    ToolRetryMiddleware,
)
from langchain.tools import ToolRuntime
from langchain_core.language_models import BaseChatModel
from langchain_core.messages import AIMessage, HumanMessage, ToolMessage, convert_to_openai_messages
from langchain_core.outputs import ChatGeneration, ChatResult
from langchain_core.tools import tool
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.types import Command

from pairwatch.evals.replay import replay
from pairwatch.graph.middleware import HealthMiddleware
from pairwatch.tools.models import ScriptedModel
from pairwatch.tools.transcripts import read_log

IDS = count()
ASK = {"messages": [("user", "Find the invoice")]}


@tool
def search(query: str) -> str:
    """Search the archive."""
    return f"Page about {query}" if query.startswith("page") else "Nothing matched those words."


class Caller(BaseChatModel):
    """`plan` gives the queries to make, from the messages so far. With none, it answers."""

    plan: object

    @property
    def _llm_type(self):
        return "caller"

    def bind_tools(self, tools, **options):
        return self

    def _generate(self, messages, *arguments, **options):
        calls = [
            {"name": "search", "args": {"query": query}, "id": f"call{next(IDS)}"}
            for query in self.plan(messages)
        ]
        said = AIMessage("" if calls else "The invoice is found.", tool_calls=calls)
        return ChatResult(generations=[ChatGeneration(message=said)])


def agent(plan, checkpointer=None, beside=(), tool=search, first=False, **settings):
    ours = HealthMiddleware(**settings)
    middleware = [ours, *beside] if first else [*beside, ours]
    return create_agent(Caller(plan=plan), [tool], middleware=middleware, checkpointer=checkpointer)


def run(app, asynchronous, given=ASK, thread="a"):
    config = {"configurable": {"thread_id": thread}, "recursion_limit": 200}
    return asyncio.run(app.ainvoke(given, config)) if asynchronous else app.invoke(given, config)


def paging(pages):
    return lambda messages: [f"page {len(messages)}"] if len(messages) < 2 * pages else []


@pytest.mark.parametrize("asynchronous", [False, True])
@pytest.mark.parametrize("queries", [["invoice"], ["invoice", "bill", "receipt"]])
def test_a_loop_is_advised_then_ended_with_every_call_answered(asynchronous, queries):
    messages = run(agent(lambda messages: queries), asynchronous)["messages"]
    assert any(each.type == "human" and "repeating" in each.text for each in messages)
    assert messages[-1].type == "ai" and "again returns" in messages[-1].text
    for place, message in enumerate(messages):
        asked = [call["id"] for call in getattr(message, "tool_calls", ())]
        answers = messages[place + 1 : place + 1 + len(asked)]
        assert [each.tool_call_id for each in answers] == asked


def test_its_log_is_analysed_to_the_same_stop(tmp_path):
    messages = run(agent(lambda messages: ["invoice"]), False)["messages"]
    (tmp_path / "log.json").write_text(json.dumps(convert_to_openai_messages(messages)))
    analysis = replay(read_log(tmp_path / "log.json"))
    assert analysis.stop_at == len(messages) - 1
    assert analysis.reason.replace("assistant:", "ai:") in messages[-1].text
    assert {finding.role for finding in analysis.findings} == {"assistant"}


def test_a_model_that_takes_the_advice_finishes():
    def plan(messages):
        return [] if "repeating" in messages[-1].text else ["invoice"]

    assert run(agent(plan), False)["messages"][-1].text == "The invoice is found."


@pytest.mark.parametrize("asynchronous", [False, True])
def test_sound_work_is_left_alone(asynchronous):
    messages = run(agent(paging(15)), asynchronous)["messages"]
    assert len(messages) == 32 and not any(each.name == "pairwatch" for each in messages)


@pytest.mark.parametrize("asynchronous", [False, True])
def test_threads_share_nothing_and_a_person_grants_a_new_start(asynchronous):
    app = agent(lambda messages: ["invoice"], InMemorySaver())
    first, other, again = (run(app, asynchronous, thread=name) for name in "aba")
    assert len(first["messages"]) == len(other["messages"]) == len(again["messages"]) / 2
    stored = app.get_state({"configurable": {"thread_id": "b"}}).values["health"]
    assert json.loads(json.dumps(stored))["action"] == "stop"


def test_a_person_may_ask_the_same_again():
    app = agent(lambda said: ["page 1"] if said[-1].type == "human" else [], InMemorySaver())
    for _ in range(8):
        assert run(app, False)["messages"][-1].text == "The invoice is found."


@pytest.mark.parametrize("asynchronous", [False, True])
def test_a_judge_advises_and_never_stops(asynchronous):
    judge = ScriptedModel(replies=[json.dumps({"verdict": "drift", "reason": "Only paging."})])
    messages = run(agent(paging(20), judge=judge), asynchronous)["messages"]
    assert 1 <= sum("Only paging." in each.text for each in messages) <= 4
    assert messages[-1].text == "The invoice is found."


def test_a_judge_that_fails_is_named_and_the_agent_goes_on(caplog):
    messages = run(agent(paging(8), judge=ScriptedModel(replies=["Hmm"])), False)["messages"]
    assert messages[-1].text == "The invoice is found." and "neither yes nor no" in caplog.text


def is_stopped(out):
    return out["messages"][-1].text.startswith("Stopped by pairwatch")


def test_a_thread_that_goes_on_after_a_stop_keeps_the_strictest_order_of_roles():
    app = agent(lambda messages: ["invoice", "bill"], InMemorySaver())
    run(app, False)
    orders = {(a.type, b.type) for a, b in pairwise(run(app, False)["messages"])}
    assert orders == {
        ("human", "ai"),
        ("ai", "human"),
        ("ai", "tool"),
        ("tool", "tool"),
        ("tool", "ai"),
    }


@pytest.mark.parametrize("name", [None, "ann"])
def test_alike_requests_with_alike_answers_are_a_healthy_chat(name):
    app = agent(lambda said: ["page 1"] if said[-1].type == "human" else [], InMemorySaver())
    for month in ("May", "June", "July", "May", "May", "August"):
        out = run(app, False, {"messages": [HumanMessage(f"Find {month}'s invoice", name=name)]})
    assert not any(each.name == "pairwatch" for each in out["messages"])


def test_a_stop_reaches_a_caller_who_streams():
    pieces = agent(lambda messages: ["invoice"]).stream(ASK, stream_mode="messages")
    assert [piece.text for piece, _ in pieces][-1].startswith("Stopped by pairwatch")


@pytest.mark.parametrize("first", [False, True])
def test_summaries_neither_hide_a_loop_nor_make_one(first):
    def summarised(plan):
        writer = ScriptedModel(replies=["They want the invoice."])
        summaries = SummarizationMiddleware(writer, trigger=("messages", 4), keep=("messages", 2))
        return run(agent(plan, beside=[summaries], first=first), False)

    assert is_stopped(summarised(lambda messages: ["invoice"]))
    pages = iter([[f"page {n}"] for n in range(9)])
    assert summarised(lambda messages: next(pages, []))["messages"][-1].name is None


@pytest.mark.parametrize("insists", [False, True])
def test_a_persons_refusals_are_a_loop_only_if_the_agent_insists(insists):
    queries = iter([["invoice" if insists else f"file {n}"] for n in range(7)])
    beside = [HumanInTheLoopMiddleware({"search": True})]
    app = agent(lambda messages: next(queries, []), InMemorySaver(), beside)
    out = run(app, False)
    while "__interrupt__" in out:
        out = run(app, False, Command(resume={"decisions": [{"type": "reject", "message": "No."}]}))
    assert is_stopped(out) == insists


def test_the_retries_of_one_call_are_one_step():
    tries = count(1)

    @tool("search")
    def flaky(query: str) -> str:
        """Search the archive."""
        if next(tries) % 6:
            raise ConnectionError("The archive is down.")
        return f"Page about {query}"

    retries = ToolRetryMiddleware(max_retries=5, initial_delay=0, jitter=False)
    messages = run(agent(paging(6), beside=[retries], tool=flaky), False)["messages"]
    assert next(tries) > 30 and not any(each.name == "pairwatch" for each in messages)


@pytest.mark.parametrize("asynchronous", [False, True])
def test_subagents_that_share_one_middleware_and_their_parents_state_stay_apart(asynchronous):
    guard = HealthMiddleware()
    helper = create_agent(Caller(plan=paging(2)), [search], middleware=[guard])

    @tool("search")
    def delegate(query: str, runtime: ToolRuntime) -> Command:
        """Hand the search to a helper, and take over its state as `deepagents` does."""
        out = helper.invoke({**runtime.state, "messages": [("user", query)]})
        answer = ToolMessage("Nothing matched.", tool_call_id=runtime.tool_call_id)
        return Command(update={**out, "messages": [answer]})

    parent = create_agent(
        Caller(plan=lambda _: ["bill", "invoice"]), [delegate], middleware=[guard]
    )
    assert is_stopped(run(parent, asynchronous))


@pytest.mark.parametrize("asynchronous", [False, True])
def test_the_model_is_sent_no_name_with_the_advice(asynchronous):
    sent = []
    run(agent(lambda messages: sent.extend(messages) or ["invoice"]), asynchronous)
    assert {each.name for each in sent if "repeating" in each.text} == {None}


@pytest.mark.parametrize("searches", [2, 9])
def test_an_agent_is_not_blamed_for_the_one_before_it_in_a_graph(searches):
    queries = iter([["invoice"]] * searches)
    first = run(agent(lambda messages: next(queries, [])), False)["messages"]
    both = run(agent(lambda messages: []), False, {"messages": first})["messages"]
    assert [each.text for each in both[len(first) :]] == ["The invoice is found."]


def test_an_agent_called_designer_may_write_code():
    code = "```c\n#include <stdio.h>\nint main(void) { return 0; }\n```"
    call = {"name": "search", "args": {"query": "page 1"}, "id": "1"}
    said = [AIMessage(code, name="designer", tool_calls=[call]), ToolMessage("A", tool_call_id="1")]
    out = run(agent(lambda messages: []), False, {"messages": [*ASK["messages"], *said]})
    assert not any(each.name == "pairwatch" for each in out["messages"])
