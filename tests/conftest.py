import os
import signal
import socket

import pytest

SLOW_TEST_SECONDS = 900  # They download, install or compile a great deal.


def pytest_collection_modifyitems(items):
    """Files with slow tests go first, so that no worker is left alone with one at the end."""
    slow = [item for item in items if item.get_closest_marker("slow")]
    for item in slow:
        item.add_marker(pytest.mark.timeout(SLOW_TEST_SECONDS))
    slow_files = {item.path for item in slow}
    items.sort(key=lambda item: item.path not in slow_files)


@pytest.fixture(scope="session", autouse=True)
def own_environment(tmp_path_factory):
    """No test sees the developer's cache, keys or model server."""
    with pytest.MonkeyPatch.context() as patch, socket.socket() as refusing:
        for name in list(os.environ):
            if name.startswith(("PAIRWATCH_", "OLLAMA_", "OPENAI_", "LANGSMITH_", "LANGCHAIN_")):
                patch.delenv(name)
        refusing.bind(("127.0.0.1", 0))
        patch.setenv("OLLAMA_HOST", f"127.0.0.1:{refusing.getsockname()[1]}")
        patch.setenv("PAIRWATCH_ENGINE", "ollama")  # Only its own tests wait for it to compile.
        patch.setenv("PAIRWATCH_HOME", str(tmp_path_factory.mktemp("home")))
        yield


@pytest.fixture(scope="session", autouse=True)
def ctrl_c_reaches_children():
    """A suite that a shell started in the background ignores SIGINT, and its children would too."""
    signal.signal(signal.SIGINT, signal.default_int_handler)


@pytest.fixture(autouse=True)
def runs(tmp_path, monkeypatch):
    """The folder in which this test's runs are made."""
    monkeypatch.setenv("PAIRWATCH_RUNS", str(tmp_path / "runs"))
    return tmp_path / "runs"


@pytest.fixture
def no_retry_waits(monkeypatch):
    monkeypatch.setattr("pairwatch.tools.models.stream.RETRY_WAITS", (0.01, 0.01, 0.01))
