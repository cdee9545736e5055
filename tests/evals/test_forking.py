import os
import signal

import pytest

from pairwatch.evals.forking import map_forked
from pairwatch.tools import InputError, SetupError


@pytest.fixture(autouse=True)
def two_cores(monkeypatch):
    monkeypatch.setattr(os, "cpu_count", lambda: 2)


def test_results_come_from_other_processes_in_the_order_of_the_items():
    done = map_forked(lambda word: (word.upper(), os.getpid()), ["a", "ccc", "bb"], len)
    assert [word for word, _ in done] == ["A", "CCC", "BB"]
    assert os.getpid() not in {pid for _, pid in done}


def test_a_workers_error_is_raised():
    def refuse(word):
        raise InputError(f"No {word}.")

    with pytest.raises(InputError, match="No a"):
        map_forked(refuse, ["a", "a"], len)


def test_a_killed_worker_is_not_waited_for():
    with pytest.raises(SetupError, match="killed"):
        map_forked(lambda _: os.kill(os.getpid(), signal.SIGKILL), ["a", "b"], len)
