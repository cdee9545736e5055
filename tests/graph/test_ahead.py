"""Drafts that are asked for early, and where a run's time goes."""

import asyncio
import threading
import time

import pytest
from doubling import TASK
from leftovers import wait_until
from mock_ollama import MockOllama, Status, Stream

from pairwatch.graph import build_graph
from pairwatch.tools.transcripts import read_transcript


def program(factor, remark=""):
    code = f'int main(void) {{ int n; scanf("%d", &n); printf("%d\\n", {factor} * n); }}'
    return f"```c\n#include <stdio.h>\n/* {remark} */\n{code}\n```"


def by_seed(request):
    """As a real model does, it gives the same request the same reply."""
    return program(3 + request["options"]["seed"] % 3, len(str(request["messages"])))


def start(server, **settings):
    graph = build_graph(servers=dict.fromkeys(("designer", "programmer"), server.url))
    usual = {"model": "m", "seed": 1, "judge_when": "off", "fixes": False, "max_rounds": 6}
    return graph, usual | {"protocol": "resample", "cross_check": "off"} | settings


def run(server, **settings):
    graph, context = start(server, **settings)
    return graph.invoke({"task": TASK}, context=context)


def record(out):
    timeless = {"elapsed": True, "spent": True, "unused_tokens": True, "usage": {"seconds"}}
    return [each.model_dump(exclude=timeless) for each in read_transcript(out["run_dir"]).events]


def seeds(**settings):
    with MockOllama({"m": by_seed}) as server:
        run(server, **settings)
    return [each["options"]["seed"] for each in server.requests]


@pytest.mark.parametrize("settings", [{}, {"protocol": "guided"}, {"max_tokens": 70}])
def test_the_transcript_is_that_of_one_request_at_a_time(settings):
    with MockOllama({"m": by_seed}) as server:
        one, four = (run(server, parallel=count, **settings) for count in (1, 4))
    assert record(one) == record(four)
    assert one["rounds"] > 2


@pytest.mark.parametrize("is_async", [False, True])
def test_as_many_requests_are_open_as_allowed_and_none_is_sent_twice(is_async):
    together = threading.Barrier(3, timeout=60)

    def reply(request):
        if len(server.requests) <= 3:
            together.wait()
        return by_seed(request)

    with MockOllama({"m": reply}) as server:
        graph, context = start(server, parallel=3)
        arguments = {"input": {"task": TASK}, "context": context}
        out = asyncio.run(graph.ainvoke(**arguments)) if is_async else graph.invoke(**arguments)
    assert (out["rounds"], len(server.requests)) == (6, 6)
    assert "unused" not in out["tokens"]


def test_a_repair_leaves_no_slot_idle_that_a_later_draft_could_use():
    first, seen_during_the_repair = seeds(max_rounds=1)[0], []

    def reply(request):
        if request["options"]["seed"] == first:  # The early draft is to be done by the repair.
            wait_until(lambda: len(server.requests) == 2)
            time.sleep(1)
        if "not right yet" in str(request["messages"]):
            wait_until(lambda: len(server.requests) >= 4, seconds=20)
            seen_during_the_repair.append(len(server.requests))
        return by_seed(request)

    with MockOllama({"m": reply}) as server:
        run(server, parallel=2, protocol="guided", designer_words=0, max_rounds=4)
    assert seen_during_the_repair == [4]  # The first draft, the repair, and two more drafts.


def test_a_draft_that_is_not_needed_is_cancelled_and_counted_apart():
    first = seeds(max_rounds=1)[0]

    def reply(request):
        if request["options"]["seed"] != first:
            return Stream("one two three", then="stall")
        assert server.streaming.wait(60)
        return program(2)

    with MockOllama({"m": reply}) as server:
        out = run(server, parallel=2)
        assert server.client_left.wait(60)
    assert (out["status"], out["tokens"]["unused"]) == ("solved", 3)
    assert out["tokens"]["output"] == len(program(2).split())
    assert read_transcript(out["run_dir"]).ended.unused_tokens == 3


def test_an_early_request_that_fails_is_sent_again_in_its_turn():
    failing = set(seeds(max_rounds=2)[1:])

    def reply(request):
        if (seed := request["options"]["seed"]) in failing:
            failing.remove(seed)
            return Status(400)
        return by_seed(request)

    with MockOllama({"m": reply}) as server:
        assert record(run(server, parallel=4)) == record(run(server))
    assert not failing


def test_an_interrupted_run_ends_its_early_requests_and_resumes_whole(monkeypatch, runs):
    first, is_stalling = seeds(max_rounds=1)[0], True

    def reply(request):
        stalls = is_stalling and request["options"]["seed"] != first
        return Stream("x", then="stall") if stalls else by_seed(request)

    def ctrl_c(*arguments):
        raise KeyboardInterrupt

    with MockOllama({"m": reply}) as server:
        before = set(runs.iterdir())
        with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
            patch.setattr("pairwatch.graph.nodes.testing._record", ctrl_c)
            run(server, parallel=2)
        assert server.client_left.wait(60)
        [folder], is_stalling = set(runs.glob("[!.]*")) - before, False
        resumed = build_graph(resume=folder, servers={"programmer": server.url}).invoke({})
        assert record(resumed) == record(run(server))


def test_the_time_is_told_by_phase():
    with MockOllama({"m": [program(2, "timed")]}) as server:
        out = run(server)
    assert [*out["time"]] == ["loading", "reading", "writing", "compiling", "testing"]
    assert all(seconds > 0 for seconds in out["time"].values())
    assert sum(out["time"].values()) - out["time"]["loading"] <= out["seconds"] + 0.01
    assert read_transcript(out["run_dir"]).ended.spent == out["time"]
