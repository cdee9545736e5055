"""From an empty cache: the engine is compiled, and runs SmolLM2-135M."""

import asyncio
import json
import platform
import subprocess
import sys

import httpx
import psutil
import pytest
from langchain_core.messages import AIMessage, HumanMessage
from leftovers import started, wait_until

from pairwatch.graph import build_graph
from pairwatch.tools import InputError
from pairwatch.tools.engine import installing, starting
from pairwatch.tools.home import cache_folder
from pairwatch.tools.models import embedded, stream
from pairwatch.tools.models.faults import PromptTooLong
from pairwatch.tools.models.model import Sampling
from pairwatch.tools.models.names import resolve
from pairwatch.tools.models.weights import read_metadata

pytestmark = pytest.mark.slow

MODEL = "hf:HuggingFaceTB/SmolLM2-135M-Instruct"
COUNTING = [HumanMessage("Count to ten in words."), AIMessage("one, two, three, four, five,")]


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        which = embedded.shutil.which
        patch.setattr(embedded.shutil, "which", lambda n, **k: n != "ollama" and which(n, **k))
        patch.setenv("PAIRWATCH_HOME", str(tmp_path_factory.mktemp("engine")))
        patch.setenv("CONDA_OVERRIDE_CUDA", "")
        patch.setenv("OMP_NUM_THREADS", "1")  # Beside other tests, one is faster than many.
        patch.delenv("PAIRWATCH_ENGINE")
        patch.setenv("OLLAMA_HOST", url := embedded.start())
        starting.prepared.cache_clear()
        yield resolve(MODEL, allow_downloads=True)
        while starting._running:
            starting._stop(starting._running.popitem()[1][0])
        embedded._stop(embedded._keepers[url])


def ask(model, prompt, tokens, **sampling):
    usual = {"temperature": 0, "repeat_penalty": 1.0}
    return asyncio.run(stream.complete(model, prompt, Sampling(tokens, **usual | sampling)))


def counts(url, model, text):
    """The last part of a reply of one token."""
    request = {"model": model.tag, "messages": [{"role": "user", "content": text}]}
    request["options"] = {"num_predict": 1, "num_ctx": 2048, "num_thread": 1}
    said = httpx.post(f"{url}/api/chat", json=request, timeout=300, trust_env=False)
    return json.loads(said.text.splitlines()[-1])


def test_the_graph_runs_on_it_and_ollama_loads_nothing(model):
    context = {"model": MODEL, "seed": 1, "max_rounds": 1, "max_tokens": 80}
    out = build_graph(allow_downloads=True).invoke({"task": "sum-two"}, context=context)
    assert out["status"] in ("solved", "exhausted"), out["reason"]
    assert 0 < out["tokens"]["output"] <= 80 and out["messages"][0].text
    assert model.server.gpu_shares() == {}


def test_the_import_leaves_only_the_weights_that_are_used(model):
    assert embedded.stored_weights() == {model.server.engine_weights(model.tag).file}


def test_it_runs_a_rounded_copy_unless_the_user_chose_the_quantisation(model):
    server, chosen = model.server, model.tag.replace(":latest", ":q8_0")
    with server.client() as client:
        client.copy(model.tag, chosen)
    assert not server.engine_weights(chosen).may_be_rounded and server.chat_url(model.tag)
    [copy] = cache_folder("engine").glob("*.q4_0*")
    [(engine, _)] = starting._running.values()
    assert read_metadata(copy)["general.file_type"] == 2
    mapped = {each.path for each in psutil.Process(engine.pid).memory_maps()}
    assert str(copy) in mapped
    assert any(each.endswith("/kernels.so") for each in mapped) == (platform.machine() == "x86_64")


def test_a_model_that_can_think_runs_on_it_unless_it_is_asked_to(model):
    server, tag = model.server, "hf-thinker:latest"
    thought = "{{ if .Thinking }}<think>{{ .Thinking }}</think>{{ end }}"
    template = f"{{{{ range .Messages }}}}{thought}{{{{ .Content }}}}{{{{ end }}}}"
    with server.client() as client:
        client.create(tag, from_=model.tag, template=template)
    thinker = resolve(tag)
    assert thinker.can_think and ask(thinker, COUNTING, 2).text == " six,"
    assert server.gpu_shares() == {} and server.chat_url(tag, thinks=True) == server.url


def test_a_started_reply_goes_on_and_is_the_same_when_all_of_it_is_guessed(model):
    first, second = ask(model, COUNTING, 8), ask(model, COUNTING, 8)
    assert first.text == second.text == " six, seven, eight, nine,"
    assert (second.ended, second.usage.output_tokens) == ("length", 8)


def test_a_wrong_guess_leaves_no_trace(model):
    ask(model, [HumanMessage("1, 2, 3, 4, 5, 6, cat, dog")], 1)  # It will now guess at a cat.
    counting = [HumanMessage("Count to nine."), AIMessage("1, 2, 3, 4, 5,")]
    assert ask(model, counting, 9).text == " 6, 7, 8,"


def test_a_seed_decides_the_draw(model):
    """Only a first token is exact: later ones are rounded differently beside different guesses."""
    prompt = [HumanMessage("Name some animals.")]
    drawn = [ask(model, prompt, 1, temperature=2, seed=n).text for n in [*range(6)] * 2]
    assert drawn[:6] == drawn[6:] and len(set(drawn)) > 1


def test_a_schema_is_kept_and_the_choices_are_given(model):
    shape = {"type": "object", "properties": {"is": {"enum": ["yes", "no"]}}, "required": ["is"]}
    said = ask(model, [HumanMessage("Is snow white?")], 30, schema=shape).text
    assert json.loads(said)["is"] in ("yes", "no")
    choices = ask(model, COUNTING, 1, top_logprobs=5).logprobs
    assert len(choices) == 5 and max(choices, key=choices.get) == " six" and choices[" six"] < 0


def test_an_expected_text_is_read_as_the_reply_with_the_choices_for_each_token(model):
    reply = ask(model, COUNTING, 64, top_logprobs=5, expected=" six, cat, eight")
    assert reply.text == "".join(text for text, _ in reply.tokens) == " six, cat, eight"
    assert [max(choices, key=choices.get) for _, choices in reply.tokens[:3]] == [
        " six",
        ",",
        " seven",
    ]
    assert (reply.ended, reply.usage.output_tokens) == ("done", 0)
    assert ask(model, COUNTING, 2, expected=" six, cat, eight").text == " six,"


def test_the_context_grows_without_loss_up_to_its_setting(model):
    long = [
        HumanMessage("The password is banana. " + "Go on. " * 350),
        AIMessage("The password is"),
    ]
    reply = ask(model, long, 3)
    assert "banana" in reply.text and reply.usage.input_tokens > 1024
    with pytest.raises(PromptTooLong, match="1024 tokens"):
        ask(model, long, 3, context_size=1024)


def test_one_role_does_not_evict_the_prompt_of_another(model):
    url = model.server.chat_url(model.tag)
    first, _, again = (counts(url, model, f"{role} speaks. " * 20) for role in ("A", "Judge", "A"))
    assert first["prompt_eval_cached_count"] < first["prompt_eval_count"] / 2
    assert again["prompt_eval_cached_count"] == again["prompt_eval_count"] - 1


def test_replies_that_are_written_together_keep_apart_and_a_short_one_does_not_wait(model):
    async def ask_all():
        return await asyncio.gather(*map(count_on, (10, 20, 30, 40, 50), (40, 4, 4, 4, 4)))

    async def count_on(start, tokens):
        said = "".join(f" {start + step}," for step in range(5))
        prompt = [HumanMessage(f"Count from {start} to 99."), AIMessage(said)]
        if start > 10:
            await is_writing.wait()
        sampling = Sampling(tokens, temperature=0, repeat_penalty=1.0)
        reply = await stream.complete(model, prompt, sampling, watch=lambda *_: is_writing.set())
        ended.append(reply.text)

    ended, is_writing = [], asyncio.Event()
    asyncio.run(ask_all())
    assert sorted(ended[:4]) == [" 25,", " 35,", " 45,", " 55,"]
    assert ended[4] == "".join(f" {number}," for number in range(15, 25))


def test_code_is_split_as_the_model_knows_it(model):
    url = model.server.chat_url(model.tag)
    short, long = (counts(url, model, "a" + " == b" * n)["prompt_eval_count"] for n in (1, 11))
    assert long - short == 20


def test_it_is_started_again_when_it_dies_during_a_reply(model, no_retry_waits):
    def kill_once(text, piece):
        if doomed.poll() is None:
            doomed.kill()
            doomed.wait()

    url = model.server.chat_url(model.tag)
    [(doomed, _)] = starting._running.values()
    call = stream.complete(model, COUNTING, Sampling(60, temperature=0), watch=kill_once)
    assert asyncio.run(call).text.startswith(" six") and model.server.chat_url(model.tag) != url


def test_it_ends_with_its_parent_even_after_kill_9(model):
    script = (
        "import sys, pathlib; from pairwatch.tools.engine import starting;"
        "print(starting.url_for(starting.Weights(pathlib.Path(sys.argv[1]))), flush=True); input()"
    )
    command = [sys.executable, "-c", script, model.server.engine_weights(model.tag).file]
    with started(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as parent:
        assert parent.stdout.readline().startswith(b"http://127.0.0.1:")
        [engine] = psutil.Process(parent.pid).children()
        parent.kill()
    wait_until(lambda: not engine.is_running() or engine.status() == psutil.STATUS_ZOMBIE)


def test_a_file_that_it_cannot_run_is_tried_once(model, tmp_path, caplog):
    (broken := tmp_path / "broken.gguf").write_bytes(b"GGUF")
    assert [starting.url_for(starting.Weights(broken)) for _ in range(2)] == [None, None]
    assert caplog.text.count("so Ollama will") == 1


def test_ollama_runs_the_model_if_that_is_asked_or_the_build_fails(model, monkeypatch, caplog):
    monkeypatch.setenv("PAIRWATCH_ENGINE", "olama")
    with pytest.raises(InputError, match="Use auto or ollama"):
        model.server.chat_url(model.tag)
    monkeypatch.setenv("PAIRWATCH_ENGINE", "ollama")
    assert model.server.chat_url(model.tag) == model.server.url
    monkeypatch.delenv("PAIRWATCH_ENGINE")
    monkeypatch.setattr(installing, "_PACKAGE", "==not a package")
    starting.prepared.cache_clear()
    try:
        assert model.server.chat_url(model.tag) == model.server.url
    finally:
        starting.prepared.cache_clear()
    assert "could not be compiled" in caplog.text
