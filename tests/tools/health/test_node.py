import asyncio
from typing import Annotated

import pytest
from langchain_core.messages import AIMessage, HumanMessage
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.graph import END, START, MessagesState, StateGraph, add_messages
from pydantic import BaseModel

from pairwatch.tools.health import monitor_node

STUCK = "I will look at the invoice totals and report on them shortly."


class State(MessagesState):
    health: dict


class ModelState(BaseModel):
    messages: Annotated[list, add_messages]
    health: dict = {}


def one_turn(schema=State, checkpointer=None):
    graph = StateGraph(schema)
    graph.add_node("agent", lambda state: {"messages": [AIMessage(STUCK, name="clerk")]})
    graph.add_node("monitor", monitor_node())
    graph.add_edge(START, "agent").add_edge("agent", "monitor")
    return graph.compile(checkpointer=checkpointer)


def thread(name):
    return {"configurable": {"thread_id": name}}


@pytest.mark.parametrize("asynchronous", [False, True])
def test_a_host_that_passes_the_advice_on_still_gets_its_stop(asynchronous):
    graph = StateGraph(State)
    graph.add_node("agent", lambda state: {"messages": [AIMessage(STUCK, name="clerk")]})
    graph.add_node("monitor", monitor_node())
    graph.add_node("advise", lambda state: {"messages": [HumanMessage(state["health"]["advice"])]})
    graph.add_edge(START, "agent").add_edge("agent", "monitor").add_edge("advise", "agent")
    routes = {"continue": "agent", "reprompt": "advise", "stop": END}
    graph.add_conditional_edges("monitor", lambda state: state["health"]["action"], routes)
    app, given = graph.compile(), {"messages": [("user", "Check the invoices")]}
    out = asyncio.run(app.ainvoke(given)) if asynchronous else app.invoke(given)
    assert [message.type for message in out["messages"]].count("ai") == 4
    assert out["health"]["findings"][0]["kind"] == "repetition"


@pytest.mark.parametrize("schema", [State, ModelState])
def test_threads_share_nothing(schema):
    app = one_turn(schema, InMemorySaver())
    actions = [app.invoke({"messages": []}, thread(name))["health"]["action"] for name in "aabaab"]
    assert actions == ["continue", "reprompt", "continue", "reprompt", "stop", "reprompt"]


def test_a_person_who_speaks_after_a_stop_grants_a_new_start():
    app = one_turn(checkpointer=InMemorySaver())
    for _ in range(4):
        out = app.invoke({"messages": []}, thread("a"))
    assert out["health"]["action"] == "stop"
    out = app.invoke({"messages": [("user", "Try the invoices again")]}, thread("a"))
    assert out["health"]["action"] == "continue"


def test_a_person_may_change_the_subject():
    said = [("user", "Check the invoices"), ("ai", "The invoices add up."), ("user", "Book a room")]
    said += [("ai", text) for text in ("Which day?", "Two beds?", "Sea view?", "Breakfast too?")]
    assert monitor_node()({"messages": said})["health"]["findings"] == []


def test_it_writes_one_key_and_reads_each_message_once_in_a_trimmed_history():
    node, health = monitor_node(key="watch"), {}
    messages = [AIMessage(f"Invoice {n} is paid.", id=str(n)) for n in range(8)]
    for end in (2, 2, 4, 6, 8):
        update = node({"messages": messages[:end][-3:], "watch": health})
        health = update["watch"]
    assert list(update) == ["watch"]
    assert health["memory"]["monitor"]["count"] == 8


def test_a_request_after_a_fenced_command_is_not_its_output():
    node, state = monitor_node(), {"messages": []}
    for number in range(8):
        asked = f"Write a command that prints the error log of server {number}"
        state["messages"] += [HumanMessage(asked), AIMessage(f"```sh\ntail {'x' * number}\n```")]
        state |= node(state)
        assert (state["health"]["action"], state["health"]["memory"]["task"]) == ("continue", asked)
