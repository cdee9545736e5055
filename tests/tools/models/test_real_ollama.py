"""From an empty cache: Ollama and llama.cpp from conda-forge, and SmolLM2-135M from its hub."""

import asyncio
import re
import socket
import subprocess
import sys
import time
from pathlib import Path

import pytest
from langchain_core.messages import AIMessage, HumanMessage
from leftovers import leftovers, started, wait_until

from pairwatch.graph import build_graph
from pairwatch.tools.home import cache_folder
from pairwatch.tools.models import embedded, hub, server, stream
from pairwatch.tools.models.model import Sampling
from pairwatch.tools.models.names import resolve
from pairwatch.tools.models.stream import complete
from pairwatch.tools.transcripts import read_transcript

pytestmark = pytest.mark.slow

MODEL = "hf:HuggingFaceTB/SmolLM2-135M-Instruct"


@pytest.fixture(scope="module")
def ollama():
    with pytest.MonkeyPatch.context() as patch:
        # The developer's own Ollama, and its models, are left alone.
        patch.setattr(embedded.shutil, "which", _all_but_ollama(embedded.shutil.which))
        url = embedded.start()
        patch.setenv("OLLAMA_HOST", url)
        model = resolve(MODEL, allow_downloads=True)
        with model.server.client() as client:
            # Ollama waits for its slowest thread, so beside other tests one is faster than many.
            client.create(model.tag, from_=model.tag, parameters={"num_thread": 1})
        yield url
        embedded._stop(embedded._keepers[url])


def _all_but_ollama(which):
    return lambda name, **options: None if name == "ollama" else which(name, **options)


def run(**context):
    # On a busy machine the server crawls; the budget keeps that from hanging the tests.
    context = {"model": MODEL, "max_seconds": 120, **context}
    request = {"task": "sum-two"}
    return build_graph(allow_downloads=True).invoke(request, context=context)


def fetching():
    """`doctor --fetch` in a process of its own, which starts its own server."""
    script = (
        "from pairwatch.tools.models import embedded, server; from pairwatch.cli import main;"
        "which = embedded.shutil.which; server.DEFAULT_URL = 'none';"
        "embedded.shutil.which = lambda n, **k: None if n == 'ollama' else which(n, **k); main()"
    )
    command = [sys.executable, "-c", script, "doctor", "--fetch", MODEL]
    return started(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True)


def test_downloads_survive_kills_and_are_shared_by_two_runs(tmp_path, monkeypatch):
    """It comes first, while the cache is empty."""
    monkeypatch.delenv("OLLAMA_HOST")
    monkeypatch.setenv("TMPDIR", str(tmp_path))
    home = cache_folder("")
    for notice, half_made in [
        ("Downloading Ollama", "ollama/install"),
        (f"Downloading {MODEL[3:]}", "downloads/models--*/blobs/*.incomplete"),
        ("Importing", "models/ollama-*"),
    ]:
        with fetching() as process:
            assert any(notice in line for line in process.stdout)
            wait_until(lambda pattern=half_made: any(home.glob(pattern)), process, seconds=600)
            process.kill()
        assert process.returncode == -9 and leftovers(tmp_path) == []
    with fetching() as one, fetching() as two:
        said = one.stdout.read() + two.stdout.read()
    assert (one.returncode, two.returncode, said.count("Importing")) == (0, 0, 1), said
    assert not [*home.glob("models/ollama-*"), *home.rglob("*.incomplete")]


def test_the_graph_runs_on_a_real_model(ollama):
    short = {"designer_reply_tokens": 30, "judge_reply_tokens": 30}  # The rest is the Programmer's.
    out = run(seed=1, max_rounds=2, max_tokens=150, judge_when="always", plan_first=True, **short)
    transcript = read_transcript(Path(out["run_dir"]))
    assert out["status"] in ("solved", "exhausted"), out["reason"]
    assert {message.role for message in transcript.messages} == {"designer", "programmer"}
    assert all(message.content and message.usage.output_tokens for message in transcript.messages)
    assert 0 < out["tokens"]["output"] <= 150


def test_a_real_model_goes_on_from_a_reply_that_was_started_for_it(ollama):
    prompt = [HumanMessage("Count to ten in words."), AIMessage("one, two, three, four, five,")]
    sampling = Sampling(reply_tokens=3, temperature=0)
    reply = asyncio.run(complete(resolve(MODEL, allow_downloads=True), prompt, sampling))
    assert reply.text.split()[0] == "six,"


def test_a_download_happens_once(ollama, monkeypatch):
    digest = resolve(MODEL, allow_downloads=True).digest
    monkeypatch.setattr(hub, "_download", None)
    assert resolve(MODEL, allow_downloads=True).digest == digest != ""


def test_a_real_server_refuses_a_prompt_that_it_would_have_cut(ollama):
    out = run(
        protocol="resample", programmer_context_size=256, draft_prompt="{task}" + "Go on. " * 400
    )
    assert out["status"] == "error" and "does not fit" in out["reason"]


def test_a_gguf_repository_is_imported(ollama, monkeypatch, tmp_path):
    (tmp_path / "model-q8_0.gguf").symlink_to(_weights())
    monkeypatch.setattr(hub, "_download", lambda *_: [tmp_path / "model-q8_0.gguf"])
    out = run(model="hf:some/Model-GGUF", protocol="resample", max_rounds=1, max_tokens=3, seed=1)
    assert out["status"] == "exhausted" and out["messages"][0].text


def test_a_gguf_file_is_imported_with_its_own_template(ollama, tmp_path):
    (tmp_path / "My model.gguf").symlink_to(_weights())
    model = resolve(str(tmp_path / "My model.gguf"), allow_downloads=True)
    assert "named SmolLM" in model.server.details(model.tag)["template"]


def test_a_run_on_a_real_llama_server_has_its_counts_and_its_context(ollama, tmp_path, monkeypatch):
    monkeypatch.setitem(embedded._PACKAGES, "llama", "llama.cpp * cpu*")
    embedded._install(prefix := cache_folder("") / "llama")
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    command = [prefix / "bin/llama-server", "-m", _weights(), "--port", str(port)]
    options = ["-c", "512", "-t", "1", "-np", "1"]
    with (
        (tmp_path / "log").open("w") as log,
        started([*command, *options], stdout=log, stderr=log) as llama,
    ):
        try:
            wait_until(lambda: "listening" in (tmp_path / "log").read_text(), llama)
            built = build_graph(servers={"programmer": f"127.0.0.1:{port}"}, allow_api=True)
            context = {"model": "openai:any", "protocol": "resample", "max_tokens": 12, "seed": 1}
            out, long = (
                built.invoke({"task": "sum-two"}, context=context | more)
                for more in ({}, {"draft_prompt": "{task}" + "Go on. " * 400})
            )
        finally:
            llama.terminate()
    counted = re.findall(r"eval time =.*?/ *(\d+) tokens", (tmp_path / "log").read_text())
    assert out["status"] == "exhausted", out["reason"]
    assert [out["tokens"]["input"], out["tokens"]["output"]] == [int(n) for n in counted]
    assert "does not fit in the 512 tokens" in long["reason"]


def _weights():
    blobs = [blob for blob in cache_folder("models").glob("blobs/*") if _is_gguf(blob)]
    return min(blobs, key=lambda blob: blob.stat().st_size)


def _is_gguf(blob):
    with blob.open("rb") as file:
        return file.read(4) == b"GGUF"


def test_our_own_server_is_started_again_when_it_dies_during_a_reply(ollama, monkeypatch, caplog):
    caplog.set_level("INFO", "pairwatch")
    monkeypatch.delenv("OLLAMA_HOST")
    monkeypatch.setattr(server, "DEFAULT_URL", "none")
    monkeypatch.setattr(stream, "RETRY_WAITS", (0.01,))
    doomed = server.find_server()
    context = {"model": MODEL, "max_rounds": 1, "max_tokens": 60, "seed": 1}
    events = []
    for event in build_graph().stream({"task": "sum-two"}, context=context, stream_mode="custom"):
        events.append(event)
        if event["type"] == "text" and not doomed.has_died:
            embedded._stop(embedded._keepers[doomed.url])
    embedded._stop(embedded._keepers[server.find_server().url])
    assert events[-1]["status"] != "error" and sum(each.get("first", 0) for each in events) == 2
    assert sum(each.message == "Loading the model." for each in caplog.records) == 2


def test_the_server_ends_with_its_parent_even_after_kill_9(ollama):
    script = (
        "from pairwatch.tools.models import embedded; embedded.shutil.which = lambda name: None;"
        "print(embedded.start(), flush=True); input()"
    )
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with started([sys.executable, "-c", script], text=True, **pipes) as parent:
        url = parent.stdout.readline().strip()
        assert embedded.answers(url)
        parent.kill()
    deadline = time.monotonic() + 20
    while embedded.answers(url) and time.monotonic() < deadline:
        time.sleep(0.05)
    assert not embedded.answers(url)
