"""The graph under `langgraph dev`, through the API that Studio uses."""

import os
import shutil
import signal
import socket
import subprocess
import sys
import time
from pathlib import Path

import httpx
import pytest
from doubling import PLAN, RIGHT, TASK, WRONG
from langgraph_sdk import get_sync_client
from mock_ollama import MockOllama, Stream

pytestmark = pytest.mark.slow

ROOT = Path(__file__).parents[2]
ADDS = (ROOT / "tests/solutions/sum-two/right.c").read_text()
DATA = TASK.model_dump(mode="json")


@pytest.fixture(scope="module")
def ollama():
    models = {
        "planner": [PLAN],
        "doubler": [RIGHT],
        "adder": [f"```c\n{ADDS}```", f"```c\n/* Adds. */\n{ADDS}```"],
        "stuck": lambda request: RIGHT if "Use n + n." in str(request) else WRONG,
        "stalling": [Stream("Let me see", then="stall")],
    }
    with MockOllama(models) as server:
        yield server


@pytest.fixture(scope="module")
def studio(ollama, tmp_path_factory):
    folder = tmp_path_factory.mktemp("studio")
    shutil.copy(ROOT / "langgraph.json", folder)
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    environment = {k: v for k, v in os.environ.items() if k != "PAIRWATCH_RUNS"} | {
        "OLLAMA_HOST": ollama.url,
        "LANGGRAPH_CLI_NO_ANALYTICS": "1",
        "LANGGRAPH_NO_VERSION_CHECK": "true",
        "LANGSMITH_TRACING": "false",
    }
    command = [Path(sys.executable).with_name("langgraph"), "dev", "--no-browser", f"--port={port}"]
    log = folder.with_suffix(".log")
    with log.open("w") as output:
        server = subprocess.Popen(
            command, cwd=folder, env=environment, stdout=output, stderr=output, process_group=0
        )
    try:
        _wait_for(f"http://127.0.0.1:{port}/ok", server, log)
        yield get_sync_client(url=f"http://127.0.0.1:{port}", api_key=None)
        assert "Reloading" not in log.read_text(), "writing run folders restarted the server"
    finally:
        os.killpg(server.pid, signal.SIGKILL)
        server.wait()


def _wait_for(url, server, log):
    deadline = time.monotonic() + 180
    while server.poll() is None and time.monotonic() < deadline:
        try:
            if httpx.get(url, trust_env=False).is_success:
                return
        except httpx.HTTPError:
            time.sleep(0.2)
    pytest.fail(log.read_text()[-3000:])


def test_the_graph_and_its_schemas_can_be_read(studio):
    [assistant] = studio.assistants.search(graph_id="pairwatch")
    drawn = studio.assistants.get_graph(assistant["assistant_id"])
    assert {"designer", "programmer", "tools", "check", "monitor", "judge"} < {
        n["id"] for n in drawn["nodes"]
    }
    schemas = studio.assistants.get_schemas(assistant["assistant_id"])
    assert set(schemas["input_schema"]["properties"]) == {"task", "program", "change", "messages"}
    assert {"status", "program", "findings"} < set(schemas["output_schema"]["properties"])
    assert "messages" in schemas["state_schema"]["properties"]
    context = schemas["context_schema"]["properties"]
    assert context["designer"]["langgraph_nodes"] == ["designer"]
    assert context["draft_prompt"]["langgraph_type"] == "prompt"


def test_a_run_streams_with_a_swapped_model(studio, ollama):
    context = {"model": "planner", "programmer": "doubler", "draft_prompt": "Edited. {task}"}
    modes = ["values", "messages-tuple"]
    parts = list(
        studio.runs.stream(
            None, "pairwatch", input={"task": DATA}, context=context, stream_mode=modes
        )
    )
    assert [part.data for part in parts if part.event == "values"][-1]["status"] == "solved"
    assert sum(part.event == "messages" for part in parts) > 10
    assert ollama.requests[-1]["model"] == "doubler"
    assert ollama.requests[-1]["messages"][-1]["content"].startswith("Edited.")


def test_a_second_chat_message_changes_the_program(studio):
    thread = studio.threads.create()["thread_id"]
    context = {"model": "planner", "programmer": "adder", "max_rounds": 1}

    def say(text):
        message = {"role": "user", "content": [{"type": "text", "text": text}]}
        out = studio.runs.wait(thread, "pairwatch", input={"messages": [message]}, context=context)
        return out["messages"]

    first = say("sum-two")
    assert first[-1]["content"].startswith("solved") and "Adds." not in first[-1]["content"]
    second = say("Add a comment.")
    assert second[-1]["content"].startswith("unverified") and "Adds." in second[-1]["content"]
    assert [each["content"] for each in second[: len(first)]] == [each["content"] for each in first]


def test_a_question_is_answered_without_giving_the_context_again(studio):
    thread = studio.threads.create()["thread_id"]
    context = {"model": "planner", "programmer": "stuck", "ask": True, "restarts": 0}
    paused = studio.runs.wait(thread, "pairwatch", input={"task": DATA}, context=context)
    assert "stuck" in paused["__interrupt__"][0]["value"]["question"]
    out = studio.runs.wait(thread, "pairwatch", command={"resume": "Use n + n."})
    assert out["status"] == "solved"


def test_cancelling_a_run_closes_the_models_stream(studio, ollama):
    thread = studio.threads.create()["thread_id"]
    ollama.streaming.clear()
    run = studio.runs.create(
        thread, "pairwatch", input={"task": DATA}, context={"model": "stalling"}
    )
    assert ollama.streaming.wait(60)
    ollama.client_left.clear()
    studio.runs.cancel(thread, run["run_id"])
    assert ollama.client_left.wait(30)
