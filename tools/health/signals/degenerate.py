"""A reply that is empty, loops, or ran out of room."""

from ..loops import find_loop
from ..memory import Memory
from ..signs import Reading, Sign, Weight, quote


def degenerate(turn: Reading, memory: Memory) -> Sign | None:
    """A message with a tool call needs no text."""
    if loop := find_loop(turn.text):
        evidence = f"The reply keeps repeating {quote(loop)}"
    elif turn.ended == "loop":
        evidence = "The reply was cut because it kept repeating itself."
    elif turn.ended == "length":
        evidence = "The reply ran out of room before it was finished."
    elif turn.ended == "done" and not (turn.prose or turn.source.size or turn.has_attachment):
        evidence = "The reply is empty, apart from any thinking."
    else:
        return None
    return Sign("degenerate", evidence, Weight.FIRM)
