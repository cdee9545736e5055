import os
import signal
import subprocess
import sys
import textwrap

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


def run_as_host(program):
    """In a process of its own, since its handlers and fork hooks would outlast the test."""
    imports = "import os, signal, time\nfrom pairwatch.tools.workers import map_in_workers\n"
    command = [sys.executable, "-uc", imports + textwrap.dedent(program)]
    return subprocess.run(command, capture_output=True, text=True, timeout=60)


@pytest.mark.parametrize("handler", ["signal.SIG_IGN", "lambda *_: print('handled')"])
def test_busy_workers_end_whatever_the_caller_does_with_sigterm(handler):
    host = run_as_host(f"""
        signal.signal(signal.SIGTERM, {handler})
        results = map_in_workers(time.sleep, [0.2, 600, 600], 2)
        next(results)
        results.close()
        print("closed")
    """)
    assert (host.stdout, host.stderr) == ("closed\n", "")


@pytest.mark.parametrize(("sent", "said"), [("SIGINT", "[1, 2]"), ("SIGTERM", "SetupError")])
def test_a_worker_that_is_signalled_as_it_starts_runs_no_handler_of_the_callers(sent, said):
    host = run_as_host(f"""
        signal.signal(signal.{sent}, lambda *_: print("handled"))
        os.register_at_fork(after_in_child=lambda: signal.raise_signal(signal.{sent}))
        try:
            print([*map_in_workers(abs, [-1, -2], 2)])
        except Exception as error:
            print(type(error).__name__)
        signal.raise_signal(signal.{sent})
    """)
    assert host.stdout.splitlines() == [said, "handled"]


def test_workers_that_are_ended_halfway_through_a_result_are_not_waited_for():
    host = run_as_host("""
        for _ in range(50):
            results = map_in_workers(bytes, [500_000] * 20, 2)
            print(len(next(results)))
            results.close()
    """)
    assert (host.stdout, host.stderr) == ("500000\n" * 50, "")


def test_a_program_that_leaves_results_unread_still_exits():
    host = run_as_host("results = map_in_workers(abs, [-1, -2, -3], 2); print(next(results))")
    assert (host.stdout, host.stderr, host.returncode) == ("1\n", "", 0)
