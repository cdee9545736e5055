import os
import signal

import pytest

from pairwatch.tools import InputError, SetupError
from pairwatch.tools.workers import map_in_workers


def test_results_come_from_other_processes_in_the_order_of_the_items():
    done = [*map_in_workers(lambda word: (word.upper(), os.getpid()), ["a", "ccc", "bb"], 2, len)]
    assert [word for word, _ in done] == ["A", "CCC", "BB"]
    assert os.getpid() not in {pid for _, pid in done}


def test_a_workers_error_is_raised():
    def refuse(word):
        raise InputError(f"No {word}.")

    with pytest.raises(InputError, match="No a"):
        [*map_in_workers(refuse, ["a", "a"], 2, len)]


def test_a_killed_worker_is_not_waited_for():
    with pytest.raises(SetupError, match="killed"):
        [*map_in_workers(lambda _: os.kill(os.getpid(), signal.SIGKILL), ["a", "b"], 2, len)]
