"""Measures the wait for a right program by the clock, as a user of the command line has it."""

import json
import os
import subprocess
import sys
import threading
import time
from collections.abc import Iterator
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from itertools import product
from pathlib import Path
from typing import Any

from ...graph import build_graph
from ...tools.c.checking.checker import known_results
from ...tools.errors import SetupError
from ...tools.scratch import scratch_folder
from ...tools.tasks import Task
from ...tools.tasks.loading import task_to_toml
from ...tools.text import write_atomically
from ...tools.transcripts import read_transcript
from ..measuring import run, table
from . import checking
from .solving import TOKENS, as_the_run_sees, choose_tasks, is_right

_SLOTS, _LATENCY, _DRAFTS = 4, 2.0, 12
_TIMES: Any = {"elapsed": True, "spent": True, "unused_tokens": True, "usage": {"seconds"}}


def measure(
    folder: Path | None = None,
    *,
    against: Path | None = None,
    no_built_in: bool = False,
    seeds: tuple[int, ...] = (1,),
    out: Path = Path("runs/waiting"),
    students: int = 300,
    mock_only: bool = False,
) -> Iterator[str]:
    """Times drafts ahead on a mock server, and `check` on a class of STUDENTS. Then it runs the
    built-in tasks and those in the folder on the default model, in turn with the `pairwatch`
    command AGAINST. It can be stopped and rerun."""
    yield table("On a mock server", _drafts_ahead())
    if mock_only:
        return
    if students:
        yield from checking.measure(students=students)
    commands = {"this": [sys.executable, "-m", "pairwatch.cli"]}
    commands |= {"other": [str(against)]} if against else {}
    runs: dict[str, list[dict[str, Any]]] = {name: [] for name in commands}
    tasks = choose_tasks(folder, not no_built_in).values()
    for name, command in commands.items():
        _run(command, "sum-two", 0, 1, out / name)  # What is installed once is not timed.
    for seed, task, name in product(seeds, tasks, commands):
        runs[name].append(_timed(commands[name], task, seed, out / name))
    yield table("By the clock", (_totals(*each) for each in runs.items()))


def _timed(command: list[str], task: Task, seed: int, out: Path) -> dict[str, Any]:
    """The run sees only the visible tests, and the hidden ones say whether it was right."""
    kept = out / f"{task.name}-{seed}.json"
    if not kept.exists():
        out.mkdir(parents=True, exist_ok=True)
        (file := out / f"{task.name}.toml").write_text(task_to_toml(as_the_run_sees(task)))
        result = _run(command, str(file), seed, TOKENS, out)
        write_atomically({kept: json.dumps(result | {"right": is_right(result["program"], task)})})
    return json.loads(kept.read_text())


def _run(command: list[str], task: str, seed: int, tokens: int, out: Path) -> dict[str, Any]:
    """Each command has its own cache, since it chooses its own engine and weights."""
    options = ["--seed", str(seed), "--max-tokens", str(tokens), "--out", str(out), "--json"]
    own = {"PAIRWATCH_HOME": out / "cache", "PYTHONPYCACHEPREFIX": out / "bytecode"}
    environment = os.environ | {name: str(path.absolute()) for name, path in own.items()}
    environment["PYTHONDONTWRITEBYTECODE"] = ""
    started = time.monotonic()
    done = subprocess.run([*command, "run", task, *options], env=environment, capture_output=True)
    result = json.loads(done.stdout or "{}") | {"seconds": time.monotonic() - started}
    if result.get("status", "error") == "error":
        said = result.get("reason") or done.stderr[-300:].decode(errors="replace")
        raise SetupError(f"{task}: {said}")
    return result


def _totals(name: str, runs: list[dict[str, Any]]) -> dict[str, object]:
    right, seconds = sum(each["right"] for each in runs), sum(each["seconds"] for each in runs)
    return {
        "Command": name,
        "Right": f"{right} of {len(runs)}",
        "Wrong, yet `solved`": sum(r["status"] == "solved" and not r["right"] for r in runs),
        "Right, yet `unverified`": sum(r["status"] == "unverified" and r["right"] for r in runs),
        "Tokens written": sum(each["tokens"]["output"] for each in runs),
        "Seconds": f"{seconds:.0f}",
        "Seconds for each right one": f"{seconds / right:.0f}" if right else None,
    }


class _MockModel(BaseHTTPRequestHandler):
    """An OpenAI-style server whose every reply takes as long, and is a wrong program."""

    slots = threading.Semaphore(_SLOTS)

    def do_GET(self) -> None:
        self._send(json.dumps({"data": [{"id": "mock"}]}))

    def do_POST(self) -> None:
        seed = json.loads(self.rfile.read(int(self.headers["Content-Length"])))["seed"]
        with self.slots:
            time.sleep(_LATENCY)
        code = f'```c\n#include <stdio.h>\nint main(void) {{ puts("{seed}"); }}\n```'
        choice = {"delta": {"content": code}, "finish_reason": "stop"}
        self._send(f"data: {json.dumps({'choices': [choice]})}\n\n")

    def log_message(self, format: str, *args: Any) -> None:
        pass

    def _send(self, text: str) -> None:
        self.send_response(200)
        self.end_headers()
        self.wfile.write(text.encode())


def _drafts_ahead() -> Iterator[dict[str, object]]:
    with ThreadingHTTPServer(("127.0.0.1", 0), _MockModel) as server, scratch_folder() as out:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        address = f"127.0.0.1:{server.server_port}"
        servers = {"designer": address, "programmer": address}
        graph = build_graph(out=out, servers=servers, allow_api=True)

        def timed(**settings: Any) -> tuple[float, list[dict[str, Any]]]:
            known_results.cache_clear()
            usual = {"model": "openai:mock", "seed": 1, "max_rounds": _DRAFTS, "judge_when": "off"}
            context: Any = usual | settings
            ended = graph.invoke({"task": "sum-two"}, context=context)
            events = read_transcript(ended["run_dir"]).events
            return ended["seconds"], [each.model_dump(exclude=_TIMES) for each in events]

        for protocol in ("resample", "guided"):
            (one, said), (four, again) = (timed(protocol=protocol, parallel=n) for n in (1, _SLOTS))
            yield {
                "Protocol": protocol,
                "`parallel=1`, s": f"{one:.1f}",
                f"`parallel={_SLOTS}`, s": f"{four:.1f}",
                "Ratio": f"{one / four:.2f}",
                "Same transcript": said == again,
            }
        server.shutdown()


if __name__ == "__main__":
    sys.exit(run(measure))
