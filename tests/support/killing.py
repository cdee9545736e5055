"""Runs the command line in a process of its own, which is killed at a chosen call."""

import faulthandler
import itertools
import multiprocessing
import os
import re
import sys
import threading
from contextlib import suppress

# The workflow, its files, its model calls and the start of each wait on a compiler or a program.
_WATCHED = re.compile(r"/graph/(?:nodes/)?\w+\.py|run_folder\.py|models/stream\.py")
_SECONDS = 120
_ROOT = __file__.rpartition("/tests/")[0]

_SERVER = multiprocessing.get_context("forkserver")  # LangGraph is imported only once.
_SERVER.set_forkserver_preload(["pairwatch.cli.app", "pairwatch.cli.driving"])


def run_until(arguments, log, call=0, signal=0):
    """The exit code, and how many watched calls were made. The output is appended to `log`."""
    calls = _SERVER.Value("i", 0, lock=False)
    job = ([str(each) for each in arguments], dict(os.environ), log, call, signal, calls)
    process = _SERVER.Process(target=_main, args=job)
    process.start()
    for _ in range(_SECONDS):
        process.join(1)
        if process.exitcode is not None:
            break
        # A signal that comes as the main thread falls asleep is left pending, and Python 3.11
        # then keeps a traced thread from going on to wake it. Another signal does.
        if 0 < call <= calls.value:
            with suppress(ProcessLookupError):
                os.kill(process.pid, signal)
    if process.exitcode is None:
        process.kill()
        raise TimeoutError(f"pairwatch {arguments} hung:\n{log.read_text()[-6000:]}")
    return process.exitcode, calls.value


def _main(arguments, environment, log, call, signal, calls):
    from pairwatch.cli import main

    os.environ.clear()
    os.environ.update(environment)
    output = os.open(log, os.O_WRONLY | os.O_CREAT | os.O_APPEND)
    os.dup2(output, 1)
    os.dup2(output, 2)
    faulthandler.dump_traceback_later(_SECONDS - 5, file=output)
    counter, watched = itertools.count(1), {}

    def trace(frame, *_):
        code = frame.f_code
        if code not in watched:
            ours = code.co_filename.startswith(_ROOT) and "site-packages" not in code.co_filename
            watched[code] = ours and (_WATCHED.search(code.co_filename) or code.co_name == "wait")
        if watched[code]:
            calls.value = count = next(counter)
            if count == call:
                os.kill(os.getpid(), signal)

    sys.argv = ["pairwatch", *arguments]
    threading.settrace(trace)
    sys.settrace(trace)
    main()
