"""Model calls, against a server that speaks Ollama's protocol."""

import asyncio
import json
from contextlib import ExitStack
from pathlib import Path

import httpx
import pytest
from doubling import ONE_PASSES, PLAN, RIGHT, TASK, program
from langchain_core.messages import HumanMessage
from langchain_ollama import ChatOllama
from mock_ollama import MockOllama, Status, Stream

from pairwatch.graph import build_graph
from pairwatch.tools import SetupError
from pairwatch.tools.models import chat, stream
from pairwatch.tools.models.model import Sampling
from pairwatch.tools.models.names import resolve
from pairwatch.tools.models.stream import complete

pytestmark = pytest.mark.usefixtures("no_retry_waits")


def ask(server, model="m", sampling=None, **options):
    prompt, sampling = [HumanMessage("Say it.")], sampling or Sampling(reply_tokens=50)
    return asyncio.run(complete(resolve(model, server.url), prompt, sampling, **options))


def test_a_whole_reply_has_the_servers_counts():
    with MockOllama({"m": ["one two three"]}) as server:
        reply = ask(server)
    usage = reply.usage
    assert (reply.text, reply.ended) == ("one two three", "done")
    assert (usage.input_tokens, usage.output_tokens, usage.estimated) == (2, 3, False)


def test_the_server_may_not_truncate_a_prompt_even_for_the_users_own_chat_model():
    with MockOllama({"m": ["fine"]}) as server:
        own = ChatOllama(model="m", base_url=server.url, temperature=0.3)
        for model in ("m", own, own):  # Each call has an event loop of its own.
            ask(server, model)
    assert [(each["truncate"], each["shift"]) for each in server.requests] == [(False, False)] * 3
    assert server.requests[-1]["options"] == {"temperature": 0.3}


@pytest.mark.parametrize(
    ("abilities", "wanted", "sent"),
    [(["completion"], True, None), (["thinking"], True, True), (["thinking"], False, False)],
)
def test_thinking_is_mentioned_only_to_a_model_that_can(abilities, wanted, sent):
    with MockOllama({"m": ["fine"]}, capabilities={"m": abilities}) as server:
        ask(server, sampling=Sampling(reply_tokens=9, thinking=wanted))
    assert server.requests[0].get("think") is sent


def test_thinking_that_is_sent_apart_is_kept_between_tags():
    with MockOllama(
        {"m": [Stream("Yes.", thinking="Hm, so")]}, capabilities={"m": ["thinking"]}
    ) as server:
        reply = ask(server, sampling=Sampling(reply_tokens=9, thinking=True))
    assert reply.text == "<think>Hm, so</think>Yes."


def test_a_cut_closes_the_stream_and_estimates_the_counts():
    with MockOllama({"m": [Stream("one two three", then="stall")]}) as server:
        reply = ask(server, watch=lambda text, piece: "enough" if "two" in text else None)
        assert server.client_left.wait(10)
    assert (reply.text, reply.usage.output_tokens, reply.usage.estimated) == ("one two", 2, True)


def test_an_endless_reply_is_cut_at_the_reply_limit():
    with MockOllama({"m": [Stream(then="endless")]}) as server:
        reply = ask(server)
        assert server.client_left.wait(10)
    assert (reply.ended, reply.usage.output_tokens) == ("length", 51)


def test_proxy_variables_do_not_capture_the_server(monkeypatch):
    with MockOllama({"m": ["direct"]}) as server, MockOllama({"m": ["proxied"]}) as proxy:
        monkeypatch.setenv("HTTP_PROXY", proxy.url)
        monkeypatch.setenv("ALL_PROXY", proxy.url.replace("http", "socks5"))
        assert ask(server).text == "direct"


PASSING = {
    "429": Status(429, "busy"),
    "500": Status(500, "runner crashed"),
    "broke off": Stream("half a", then="cut"),
    "runner has stopped": Stream("half a", then="error"),
    "Timeout": Stream("half a", then="stall"),
}
LASTING = {
    "ollama pull m": Status(404, "model 'm' not found"),
    "invalid option": Status(400, "invalid option"),
    "Raise the role's context size": Status(400, "the input length exceeds the context length"),
}


@pytest.fixture
def impatient(monkeypatch):
    monkeypatch.setattr(chat, "SILENCE_SECONDS", 0.5)


@pytest.mark.usefixtures("impatient")
@pytest.mark.parametrize("name", PASSING)
def test_a_passing_fault_is_tried_again(name):
    with MockOllama({"m": [PASSING[name], "whole"]}) as server:
        assert ask(server).text == "whole"


@pytest.mark.usefixtures("impatient")
@pytest.mark.parametrize("said", [*PASSING, *LASTING])
def test_a_lasting_fault_ends_the_run_with_its_cause_and_the_best_program(said):
    with MockOllama({"m": [ONE_PASSES, (PASSING | LASTING)[said]]}) as server:
        built = build_graph(servers={"programmer": server.url})
        out = built.invoke({"task": TASK}, context={"model": "m", "protocol": "resample"})
    assert (out["status"], out["program"]) == ("error", program("n + 1"))
    assert said in out["reason"] and len(server.requests) == (5 if said in PASSING else 2)


@pytest.mark.parametrize("returns", [True, False])
def test_a_server_that_goes_down_between_calls_is_waited_for(returns, monkeypatch):
    with ExitStack() as servers:

        def go_down(request):
            servers.close()
            return ONE_PASSES

        def come_back(*_):
            if returns:
                servers.enter_context(MockOllama({"m": [RIGHT]}, port=httpx.URL(first.url).port))

        first = servers.enter_context(MockOllama({"m": go_down}))
        monkeypatch.setattr(stream.log, "info", come_back)  # Called before each wait.
        built = build_graph(servers={"programmer": first.url})
        out = built.invoke({"task": TASK}, context={"model": "m", "protocol": "resample"})
    assert out["program"] == program("2 * n" if returns else "n + 1")
    assert returns or "Check that it is running" in out["reason"]


def test_no_wait_for_another_try_goes_past_the_time_budget(monkeypatch):
    monkeypatch.setattr(stream, "RETRY_WAITS", (0.01, 1000))
    with MockOllama({"m": [PASSING["429"]]}) as server, pytest.raises(SetupError, match="429"):
        ask(server, seconds=500)
    assert len(server.requests) == 2


def test_an_openai_model_runs_and_its_key_reaches_no_file(monkeypatch):
    key = "sk-not-a-real-key-0123"
    replies = [PLAN, ONE_PASSES, Status(400, f"the key {key} may not do that")]
    with MockOllama({"gpt": replies, "good": [PLAN, RIGHT]}) as server:
        monkeypatch.setenv("OPENAI_BASE_URL", f"{server.url}/v1")
        monkeypatch.setenv("OPENAI_API_KEY", key)
        built = build_graph(allow_api=True)
        good, failed = (
            built.invoke({"task": TASK}, context={"model": f"openai:{name}", "plan_first": True})
            for name in ("good", "gpt")
        )
    assert (good["status"], failed["status"]) == ("solved", "error")
    assert server.requests[0]["authorization"] == f"Bearer {key}" and "[key]" in failed["reason"]
    assert key not in json.dumps([file.read_text() for file in Path(failed["run_dir"]).iterdir()])


def test_a_cached_reply_counts_at_its_recorded_cost(tmp_path):
    with MockOllama({"m": [ONE_PASSES, RIGHT]}) as server:
        built = build_graph(servers={"programmer": server.url}, replies=tmp_path / "replies")

        def run(**more):
            context = {"model": "m", "protocol": "resample", "seed": 1, **more}
            return built.invoke({"task": TASK}, context=context)

        live = run()
        for file in (tmp_path / "replies").iterdir():
            recording = json.loads(file.read_text())
            recording["pieces"][-1][1] = 500
            file.write_text(json.dumps(recording))
        again, short = run(), run(max_tokens=5)
        assert len(server.requests) == 2
        run(seed=2)
        assert len(server.requests) == 3
    assert (again["program"], again["tokens"]) == (live["program"], live["tokens"])
    assert again["seconds"] >= 1000 and short["tokens"]["output"] == 5
