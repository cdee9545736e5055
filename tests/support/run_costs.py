"""Prints what runs of the given lengths cost: bytes stored, and lines run in each function.

It is a script, because only threads that start after it can be traced.
"""

import json
import sys
import threading
from collections import Counter
from pathlib import Path

from pairwatch.evals.benchmark.overhead import converse

lines = Counter()


def count(frame, event, argument):
    if not (module := frame.f_globals.get("__name__", "")).startswith("pairwatch."):
        return None
    lines[f"{module}:{frame.f_code.co_qualname}"] += 1
    return count


threading.settrace(count)
sys.settrace(count)
# A prompt grows until it fills the context, so that is made small.
settings = {"designer_context_size": 512, "programmer_context_size": 512}
for messages in sys.argv[2:]:
    lines.clear()
    stored = converse(int(messages), Path(sys.argv[1], messages), **settings)
    print(json.dumps({"bytes": stored, "lines": lines}))
