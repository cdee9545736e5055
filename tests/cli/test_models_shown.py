"""What the terminal and `doctor` say of models."""

import json

from command import pairwatch
from mock_ollama import MockOllama

from pairwatch.cli import live
from pairwatch.cli.terminal import err


def shown(message, **options):
    with err.capture() as screen:
        err.print(message.render(**options))
    return screen.get()


def test_code_takes_the_terminals_width():
    line = "int " + "x" * (err.width - 10) + ";"
    assert line in shown(live._Message("1", text=f"```c\n{line}\n```"))


def test_thinking_shows_as_progress_and_gives_way_to_the_answer():
    message = live._Message("1")
    for count, piece in enumerate(["<think>Let", " me", " see"]):
        message.add(piece, first=not count)
    assert "thinking... 3 tokens" in shown(message, lines=20) and "Let me see" in shown(
        message, lines=20
    )
    message.add("</think>Done.", first=False)
    assert "Done." in shown(message) and "Let me see" not in shown(message)


def test_in_a_pipe_thinking_is_reported_as_it_goes():
    view = live.ConversationView()
    with err.capture() as screen:
        view.show({"type": "speaking", "number": 1, "role": "programmer", "model": "m"})
        for count, piece in enumerate(["<think>Hm", *[" so"] * 300, "</think>", *[" ok"] * 300]):
            view.show({"type": "text", "text": piece, "first": not count})
    assert screen.get().count("thinking") == 2 and "250 tokens so far" in screen.get()


def test_doctor_says_where_models_run_and_what_an_openai_server_has(monkeypatch):
    loaded = [{"name": n, "size": 10, "size_vram": v} for n, v in (("a", 10), ("b", 4), ("c", 0))]
    routes = {
        "/api/ps": {"models": loaded},
        "/v1/models": {"data": [{"id": "m", "max_model_len": 4096}]},
    }
    with MockOllama({}, routes=routes) as server:
        monkeypatch.setenv("OLLAMA_HOST", server.url)
        monkeypatch.setenv("OPENAI_BASE_URL", server.url)
        report = json.loads(pairwatch("doctor", "--json").stdout)
    assert report["device"]["detail"] == "a on the GPU, b 40% on the GPU, c on the CPU"
    assert report["openai"]["detail"].endswith("/v1 has openai:m, with a context of 4096 tokens")
