"""What the monitor costs, and whether that grows with the conversation."""

import json
import time
from collections.abc import Sequence
from typing import Any

from langchain_core.embeddings import Embeddings

from ...tools.health import Monitor


def cost(
    name: str, messages: Sequence[Any], embeddings: Embeddings | None = None
) -> dict[str, Any]:
    """A table's row. Late messages differ from early ones, so the same ones are read twice."""
    monitor, row = Monitor(embeddings=embeddings), {"Conversation": name, "Messages": len(messages)}
    for heading in ("CPU ms a message", "The same again"):
        started = time.process_time()
        for message in messages:
            monitor.observe(message)
        row[heading] = f"{1000 * (time.process_time() - started) / max(len(messages), 1):.2f}"
    return row | {"State, KB": len(json.dumps(monitor.state)) // 1024}
