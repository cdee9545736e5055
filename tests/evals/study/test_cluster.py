import os
import signal
import socket
import tempfile
from pathlib import Path

import pytest
from leftovers import wait_until
from mock_ollama import MockOllama, Stream

from pairwatch.evals.study import Study, load_study, run_study
from pairwatch.tools.errors import InputError, SetupError
from pairwatch.tools.transcripts import read_transcript

PROGRAM = '```c\n#include <stdio.h>\nint main(void) { puts("hello"); }\n```'
TASK = 'statement = "Print hello."\n[[tests]]\nplay = "player.py:play"\n'
# The player runs in the worker, so it can tell the test which process that is.
PLAYER = """
import os, pathlib
def play(program):
    pathlib.Path({file!r}).write_text(str(os.getpid()))
"""


@pytest.fixture
def ray(monkeypatch):
    """Ray, kept to this machine's loopback and to a folder of its own."""
    # Not tmp_path, which is too long for the name of a socket.
    with tempfile.TemporaryDirectory(prefix="ray", ignore_cleanup_errors=True) as folder:
        monkeypatch.setenv("RAY_TMPDIR", folder)
        monkeypatch.setenv("RAY_USAGE_STATS_ENABLED", "0")
        # On Linux too, this makes a node take 127.0.0.1 rather than probe a route to 8.8.8.8.
        monkeypatch.setenv("RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER", "0")
        ray = pytest.importorskip("ray")
        monkeypatch.setattr("ray._private.ray_constants.ENABLE_RAY_CLUSTER", False)
        # The API server asks the clouds' metadata services, even with usage statistics off.
        monkeypatch.setattr("ray._private.node.Node.start_api_server", lambda *a, **k: None)
        yield ray


@pytest.fixture
def start_cluster(ray):
    from ray.cluster_utils import Cluster

    cluster = Cluster(enable_token_auth=False)  # A token would be written to the home folder.

    def start(**options):
        # A node that found a TPU would ask a metadata service about it.
        cluster.add_node(
            node_ip_address="127.0.0.1", no_monitor=True, resources={"TPU": 0}, **options
        )
        return cluster.address

    yield start
    cluster.shutdown()


@pytest.mark.slow
def test_a_study_outlives_a_killed_worker(tmp_path, monkeypatch, start_cluster):
    pid_file, out = tmp_path / "pid", tmp_path / "out"
    (tmp_path / "hello.toml").write_text(TASK)
    (tmp_path / "player.py").write_text(PLAYER.format(file=str(pid_file)))
    (tmp_path / "study.toml").write_text(
        'pairs = [["thinker", "coder"]]\ntasks = ["hello.toml", "sum-two"]\n'
        'settings = { protocol = "free", max_rounds = 2 }'
    )
    study = load_study(tmp_path / "study.toml")
    killed = []

    def designer(request):
        if killed:
            return "Add a comment."
        logs = "runs/*/transcript.jsonl"
        wait_until(lambda: any('"attempt"' in log.read_text() for log in out.glob(logs)))
        killed.append(int(pid_file.read_text()))
        os.kill(killed[0], signal.SIGKILL)
        return Stream(then="cut")

    with MockOllama({"thinker": designer, "coder": [PROGRAM]}) as server:
        monkeypatch.setenv("OLLAMA_HOST", server.url)
        address = start_cluster()
        monkeypatch.setenv("OLLAMA_HOST", "only the node knows its server")
        rows = {row.task: row for row in run_study(study, out, ray=address)}

    assert {task: row.status for task, row in rows.items()} == {
        "hello": "solved",
        "sum-two": "exhausted",
    }
    assert int(pid_file.read_text()) not in (killed[0], os.getpid())
    run = Path(rows["hello"].source)
    assert "hello" in (run / "program.c").read_text()
    assert [each.number for each in read_transcript(run).messages] == [1, 2, 3]
    # The message from before the kill was kept, not asked for again.
    assert sum(request["model"] == "coder" for request in server.requests) == 4
    assert rows["hello"].programmer_digest and rows["hello"].server_version == "0.0.1"


def test_a_wrong_address_is_refused_at_once(ray, tmp_path):
    (tmp_path / "s.toml").write_text('pairs = [["a", "b"]]\ntasks = ["sum-two"]')
    study = load_study(tmp_path / "s.toml")
    with pytest.raises(InputError, match="HOST:PORT"):
        run_study(study, tmp_path / "out", ray="local")
    with socket.socket() as refusing, pytest.raises(SetupError, match="Cannot join"):
        refusing.bind(("127.0.0.1", 0))
        run_study(study, tmp_path / "out", ray=f"127.0.0.1:{refusing.getsockname()[1]}")


@pytest.mark.slow
def test_a_run_on_a_nodes_own_server_reserves_a_gpu(tmp_path, monkeypatch, start_cluster):
    seen = tmp_path / "seen"
    (tmp_path / "hello.toml").write_text(TASK)
    player = PLAYER.replace("str(os.getpid())", "os.environ['CUDA_VISIBLE_DEVICES']")
    (tmp_path / "player.py").write_text(player.format(file=str(seen)))

    def study(gpus):
        tasks = [str(tmp_path / "hello.toml")]
        return Study(pairs=[("coder", "coder")], tasks=tasks, servers=[{"gpus": gpus}])

    with MockOllama({"coder": [PROGRAM]}) as server:
        monkeypatch.setenv("OLLAMA_HOST", server.url)
        address = start_cluster(num_gpus=1)  # Ray takes a node's word for it.
        with pytest.raises(SetupError, match="gpus = 2"):
            run_study(study(2), tmp_path / "more", ray=address)
        [row] = run_study(study(1), tmp_path / "out", ray=address)
    assert row.solved and seen.read_text() == "0"
