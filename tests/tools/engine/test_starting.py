"""Engines that stand in for llama.cpp: each listens, and ends with its input."""

import socket
import sys
import types

import psutil
import pytest

from pairwatch.tools.engine import starting

ENGINE = f"""#!{sys.executable}
import os, socket, threading
server, held = socket.create_server(("127.0.0.1", 0)), []
def serve():
    held.append(server.accept()[0])
    held[0].send(b"!")
threading.Thread(target=serve, daemon=True).start()
print(server.getsockname()[1], flush=True)
os.read(0, 1)
"""


@pytest.mark.skipif(sys.platform != "linux", reason="The engine runs only there.")
def test_room_is_made_only_by_ending_idle_engines(tmp_path, monkeypatch):
    (python := tmp_path / "python").write_text(ENGINE)
    python.chmod(0o700)
    monkeypatch.setattr(starting, "prepared", lambda: python)
    monkeypatch.setattr(starting, "_running", running := {})
    monkeypatch.setattr(psutil, "virtual_memory", lambda: types.SimpleNamespace(available=0))
    busy, idle, last = (starting.Weights(python, name) for name in "abc")
    port = int(starting.url_for(busy).rpartition(":")[2])
    with socket.create_connection(("127.0.0.1", port)) as call:
        call.recv(1)
        starting.url_for(idle), starting.url_for(last)
        kept = [*running]
    for process, _ in running.values():
        starting._stop(process)
    assert kept == [busy, last]
