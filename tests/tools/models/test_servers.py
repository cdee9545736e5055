"""OpenAI-compatible servers and other providers, and failures that any server may have."""

import asyncio
import json
import sys
import types
from pathlib import Path

import pytest
from doubling import PLAN, RIGHT, TASK, WRONG
from langchain_core.messages import AIMessage, HumanMessage, SystemMessage
from mock_ollama import MockOllama, Raw, Status, Stream

from pairwatch.graph import build_graph
from pairwatch.tools import SetupError
from pairwatch.tools.models import ScriptedModel, chat, stream
from pairwatch.tools.models.address import api_url, is_local
from pairwatch.tools.models.chat import PROVIDERS
from pairwatch.tools.models.faults import PromptTooLong
from pairwatch.tools.models.model import Sampling
from pairwatch.tools.models.names import resolve
from pairwatch.tools.models.stream import complete
from pairwatch.tools.transcripts import read_transcript

pytestmark = pytest.mark.usefixtures("no_retry_waits")

PROMPT = [SystemMessage("Be brief."), HumanMessage("Say it.")]


def listing(**entry):
    return {"/v1/models": {"data": [{"id": "m", **entry}]}}


def ask(server, model="openai:m", prompt=PROMPT, reply_tokens=4096, **options):
    found, sampling = resolve(model, server.url, allow_api=True), Sampling(reply_tokens, seed=1)
    return asyncio.run(complete(found, prompt, sampling, **options))


def run(servers, **context):
    built = build_graph(servers=servers, allow_api=True)
    return built.invoke(
        {"task": TASK}, context={"model": "openai:m", "judge_when": "off"} | context
    )


def events(*each):
    return Raw("".join(f"data: {json.dumps(event)}\n\n" for event in each))


def delta(text=None, finish=None, **more):
    return {"choices": [{"delta": {"content": text}, "finish_reason": finish}], **more}


@pytest.mark.parametrize(
    ("written", "url", "local"),
    [
        ("localhost:1234", "http://localhost:1234", True),
        (' "http://0.0.0.0:8000/v1/" ', "http://127.0.0.1:8000/v1", True),
        ("192.168.1.9:8080/v1/chat/completions", "http://192.168.1.9:8080/v1", True),
        ("http://gpu-box/v1", "http://gpu-box:80/v1", True),
        ("https://models.example.com/api/v1", "https://models.example.com:443/api/v1", False),
    ],
)
def test_an_address_is_read_as_it_was_meant(written, url, local):
    assert (api_url(written), is_local(url)) == (url, local)


def test_each_role_has_its_own_address_and_no_proxy_comes_between(monkeypatch):
    with (
        MockOllama({"m": [PLAN]}, routes=listing()) as one,
        MockOllama({"m": [RIGHT]}, routes=listing()) as two,
        MockOllama({}) as proxy,
    ):
        monkeypatch.setenv("HTTP_PROXY", proxy.url)
        monkeypatch.setenv("NO_PROXY", "")
        monkeypatch.setenv("OPENAI_BASE_URL", one.url)
        out = run({"programmer": two.url}, plan_first=True)
    assert out["status"] == "solved" and not proxy.requests
    assert [each["path"] for each in one.requests + two.requests] == ["/v1/chat/completions"] * 2
    assert two.requests[0]["chat_template_kwargs"]["enable_thinking"] is False


@pytest.mark.parametrize(
    "routes",
    [
        listing(max_model_len=1000),
        listing(meta={"n_ctx": 1000}),
        listing(owned_by="organization_owner")
        | {"/api/v0/models": {"data": [{"id": "m", "loaded_context_length": 1000}]}},
    ],
)
def test_the_reply_limit_fits_the_context_that_the_server_lists(routes):
    with MockOllama({"m": ["fine"]}, routes=routes) as server:
        ask(server)
    assert 900 < server.requests[0]["max_tokens"] < 1000


def test_a_limit_that_is_refused_is_lowered_even_if_the_prompt_was_underestimated():
    refusal = Status(400, "The maximum context length is 2000 tokens; too many output tokens.")
    with MockOllama({"m": lambda r: refusal if r["max_tokens"] > 1500 else "fine"}) as server:
        assert ask(server).text == "fine"
    assert len(server.requests) == 3


OVERFLOWS = [
    Status(400, "request (1510 tokens) exceeds the available context size (1024 tokens)"),
    Status(500, "The model is loaded with context length of only 1024 tokens"),
    Raw(json.dumps({"error": "n_keep: 1510 >= n_ctx: 1024"})),
    events({"error": {"message": "Input exceeds the maximum context length (1024)"}}),
    Raw('error: {"code": 400, "message": "context size of 1024 exceeded"}\n\n'),
]


@pytest.mark.parametrize("refusal", OVERFLOWS)
def test_an_overflow_in_any_form_names_the_servers_own_context(refusal):
    with MockOllama({"m": [refusal]}) as server, pytest.raises(PromptTooLong) as raised:
        ask(server)
    assert "1024 tokens" in str(raised.value) and "--max-model-len" in str(raised.value)
    assert len(server.requests) == 1


@pytest.mark.parametrize(
    "end", [delta(finish="length"), delta(finish="stop", usage={"prompt_tokens": 1510})]
)
def test_an_overflow_that_comes_as_an_empty_reply_is_one_too(end):
    server = MockOllama({"m": [events(end)]}, routes=listing(max_model_len=1024))
    with server, pytest.raises(PromptTooLong, match="1024"):
        ask(server)


@pytest.mark.parametrize(
    "counts",
    [
        lambda n: {"timings": {"cache_n": 30, "prompt_n": 12, "predicted_n": n}},
        lambda n: {"usage": {"prompt_tokens": 42, "completion_tokens": n}},
    ],
)
def test_a_reply_that_is_cut_has_the_servers_running_counts(counts):
    reply = events(*(delta(f" w{n}", **counts(2 * n)) for n in (1, 2, 3)))
    with MockOllama({"m": [reply]}) as server:
        usage = ask(server, watch=lambda text, piece: "enough" if "2" in piece else None).usage
    assert (usage.input_tokens, usage.output_tokens, usage.estimated) == (42, 4, False)


@pytest.mark.parametrize("field", ["max_tokens", "chat_template_kwargs", "seed", "stream_options"])
def test_a_field_that_the_server_refuses_is_left_out(field):
    refusal = Status(400, f"Unsupported parameter: '{field}'")
    with MockOllama({"m": lambda request: refusal if field in request else "fine"}) as server:
        assert ask(server).text == "fine"
    last = server.requests[-1]
    assert (last.get("max_tokens") or last["max_completion_tokens"]) == 4096


def test_a_template_without_a_system_role_gets_that_text_from_the_user():
    def reply(request):
        first = request["messages"][0]
        return first["content"] if first["role"] == "user" else Status(400, "System role unknown")

    with MockOllama({"m": reply}) as server:
        assert ask(server).text == "Be brief.\n\nSay it."


def test_roles_alternate_strictly_when_old_messages_are_dropped():
    for words in (70, 95, 130):
        with MockOllama({"m": [WRONG + " ".join(f"w{n}" for n in range(words))]}) as server:
            sizes = {"designer_context_size": 700, "programmer_context_size": 700}
            servers = dict.fromkeys(("designer", "programmer"), server.url)
            out = run(servers, protocol="free", max_rounds=4, **sizes)
        assert read_transcript(Path(out["run_dir"])).messages[-1].dropped
        for request in server.requests:
            roles = [each["role"] for each in request["messages"][1:]]
            assert roles == ["user", "assistant"] * (len(roles) // 2) + ["user"]


def test_vllm_is_told_to_continue_a_started_reply():
    with MockOllama({"m": ["fine"]}, routes=listing(owned_by="vllm")) as server:
        ask(server), ask(server, prompt=[*PROMPT, AIMessage("It is")])
    assert [each["continue_final_message"] for each in server.requests] == [False, True]


def test_where_a_started_reply_is_refused_the_repair_is_whole_and_it_is_not_tried_again():
    def reply(request):
        is_started = request["messages"][-1]["role"] == "assistant"
        return Status(400, "Assistant response prefill is incompatible.") if is_started else WRONG

    with MockOllama({"m": reply}) as server:
        context = {"designer": ScriptedModel(replies=[PLAN]), "repair": "part", "repairs": 3}
        out = run({"programmer": server.url}, max_rounds=4, **context)
    goals = [each.goal for each in read_transcript(Path(out["run_dir"])).messages]
    assert "repair" in goals and "rewrite" not in goals and len(server.requests) == 4 + 1


def test_a_loading_server_is_waited_for_but_not_for_ever(monkeypatch, caplog):
    monkeypatch.setattr(stream, "LOADING_POLL", 0.001)
    caplog.set_level("INFO", "pairwatch")
    with MockOllama({"m": [Status(503, "Loading model")] * 12 + ["fine"]}) as server:
        assert ask(server).text == "fine" and caplog.text.count("still loading") == 1
    monkeypatch.setattr(chat, "SILENCE_SECONDS", 0.5)
    server = MockOllama({"m": [Status(503, "Loading model")]})
    with server, pytest.raises(SetupError, match="still loading"):
        ask(server)


@pytest.mark.parametrize(
    ("model", "routes", "reply", "cure"),
    [
        ("openai:m", {}, Raw('{"error": "Unexpected endpoint"}'), "ends in /v1"),
        ("openai:m", {}, Raw("<html>Welcome</html>"), "Check the port"),
        ("openai:n", listing(), "", "no model 'n'. It has: m"),
        ("m", listing() | {"/api/tags": Status(404)}, "", "name its model as `openai:m`"),
        ("m", listing() | {"/api/tags": {"error": "Unexpected"}}, "", "OPENAI_BASE_URL=http"),
        ("m", {"/api/tags": Status(404)}, "", "is not Ollama. Correct OLLAMA_HOST"),
    ],
)
def test_a_wrong_address_is_named_with_its_cure(model, routes, reply, cure):
    with MockOllama({"m": [reply]}, routes=routes) as server, pytest.raises(SetupError) as raised:
        ask(server, model)
    assert cure in str(raised.value) and server.url in str(raised.value)


def test_an_address_where_nothing_listens_is_named_without_its_password():
    with MockOllama({}) as gone:
        pass
    with pytest.raises(SetupError, match=f"No server answers at {gone.url}"):
        resolve("openai:m", gone.url.replace("//", "//me:word@"), allow_api=True)


def test_under_wsl_a_missing_server_comes_with_the_way_to_windows(monkeypatch):
    monkeypatch.setattr("platform.release", lambda: "5.15.1-microsoft-standard-WSL2")
    with pytest.raises(SetupError, match="networkingMode=mirrored"):
        resolve("m")


@pytest.mark.parametrize(
    ("failure", "seeds"),
    [(Stream("@ @ @", then="cut"), 2), (Status(500, "error parsing"), 2), (Status(429), 1)],
)
def test_only_a_failure_that_the_model_may_cause_gets_a_new_seed(failure, seeds):
    with MockOllama({"m": [failure, "fine"]}) as server:
        assert ask(server, "m").text == "fine"
    assert len({each["options"]["seed"] for each in server.requests}) == seeds


@pytest.mark.parametrize("reason", ["abort", "error"])
def test_a_reply_that_the_server_gave_up_on_is_asked_for_again(reason):
    with MockOllama({"m": [events(delta("half"), delta(finish=reason)), "whole"]}) as server:
        assert ask(server).text == "whole"


@pytest.mark.parametrize("end", ["\n", "\r\n", "\r"])
def test_only_the_line_ends_of_the_protocol_end_an_event(end):
    text = "a\u2028b\u2029c\x85d"
    event = json.dumps(delta(text, "stop"), ensure_ascii=False)
    with MockOllama({"m": [Raw(f": ping{end}{end}data: {event}{end}{end}")]}) as server:
        assert ask(server).text == text


def test_a_silent_server_is_named_while_we_wait(monkeypatch, caplog):
    monkeypatch.setattr(stream, "NOTICE_AFTER", 0.05)
    with MockOllama({"m": [Stream(then="stall")]}) as server:
        assert ask(server, "m", seconds=0.5).ended == "time"
    assert caplog.text.count(f"Nothing from m at {server.url}") == 1


@pytest.mark.parametrize(("version", "warnings"), [("0.11.4", 1), ("0.12.6", 0), ("0.0.0", 0)])
def test_an_ollama_that_would_cut_a_prompt_is_warned_of_once(version, warnings, caplog):
    with MockOllama({"m": [""]}, routes={"/api/version": {"version": version}}) as server:
        resolve("m", server.url), resolve("m", server.url)
    assert caplog.text.count(f"Ollama {version} at") == warnings


@pytest.fixture
def groq(monkeypatch):
    """A provider's package, which records how its model was built."""
    from langchain.chat_models import base

    built, package = [], types.ModuleType("langchain_groq")
    package.ChatGroq = lambda **options: built.append(options) or ScriptedModel(replies=[RIGHT])
    monkeypatch.setitem(sys.modules, "langchain_groq", package)
    yield built
    base._get_chat_model_creator.cache_clear()


def test_any_provider_runs_with_consent_and_gets_the_roles_settings(groq):
    with pytest.raises(SetupError, match="PAIRWATCH_ALLOW_API"):
        resolve("groq:big")
    assert not groq
    out = run({}, model="groq:big", programmer_temperature=0.3, programmer_reply_tokens=99)
    assert out["status"] == "solved"
    assert [groq[-1][key] for key in ("model", "temperature", "max_tokens")] == ["big", 0.3, 99]


def test_a_tag_that_the_server_lists_outranks_a_provider(groq):
    with MockOllama({"groq:7b": [""]}) as server:
        for name in ("groq:7b", "ollama:groq:7b"):
            assert resolve(name, server.url, allow_api=True).server.url == server.url
    assert not groq


def test_a_missing_package_is_named(monkeypatch):
    monkeypatch.setitem(sys.modules, "langchain_cohere", None)
    with pytest.raises(SetupError, match="pip install langchain-cohere"):
        resolve("cohere:command", allow_api=True)


def test_openai_itself_is_called_through_its_package(monkeypatch):
    with MockOllama({"gpt": ["fine"]}) as server:
        monkeypatch.setenv("OPENAI_API_KEY", "sk-not-a-real-key")
        monkeypatch.setenv("OPENAI_API_BASE", f"{server.url}/v1")  # Only the package reads this.
        model = resolve("openai:gpt", allow_api=True)
        assert asyncio.run(complete(model, PROMPT, Sampling(9, seed=3))).text == "fine"
    [request] = server.requests
    assert (request["max_completion_tokens"], request["seed"]) == (9, 3)


def test_the_providers_are_those_of_langchain():
    from langchain.chat_models.base import _BUILTIN_PROVIDERS

    assert set(_BUILTIN_PROVIDERS) - {"ollama"} == PROVIDERS
