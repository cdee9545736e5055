"""Takes a program's logic out, for a model that would copy whatever it was shown."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from ..results import CheckResult
from ..syntax.lexer import block_end, is_balanced
from ..syntax.outline import Definition, functions
from ..syntax.tree import READS, calls, parse
from .find import find_program, program_is_complete


@dataclass(frozen=True)
class Gap:
    """A program with one part left blank for a model. With no `after`, that is all the rest."""

    before: str
    after: str | None

    @property
    def opening(self) -> str:
        """The start of a reply, for the model to go on from."""
        return f"```c\n{self.before}"

    def reply(self, written: str) -> tuple[str, tuple[int, int] | None]:
        """The whole reply, and where the model's own part of it is, unless all of it is."""
        start = len(self.opening)
        # The rest of '}' may be on its way.
        if self.after is not None and (end := block_end(written.removesuffix("'}"))):
            return f"{self.opening}{written[:end]}{self.after.rstrip()}\n```", (start, start + end)
        # Some chat templates do not let a reply be started for the model.
        if "main" in functions(find_program(written) or "") or not written.strip():
            return written, None
        return self.opening + written, (start, start + len(written))

    def is_filled(self, written: str) -> bool:
        """Whether the text so far makes a whole program."""
        text, own = self.reply(written)
        if self.after is not None and own and own[1] < len(text):
            return True
        return program_is_complete(text) and is_balanced(find_program(text) or "{")


def likely_gaps(program: str, result: CheckResult, suspects: Sequence[int] = ()) -> list[Gap]:
    """The parts that hold a suspect line. If none does, every part, unless the build failed.

    A part is a function's body, longest first, or what `main` does once it has read its input.
    """
    starts = [0, *(each.end() for each in re.finditer("\n", program))]
    suspects = suspects or [place.line for place in result.places[:1]]
    places = [starts[line] - 1 for line in suspects if 0 < line < len(starts)]  # Lines' ends.
    parts: list[tuple[int, int]] = []
    whole = (each for each in functions(program).values() if block_end(program, each.body))
    for function in sorted(whole, key=lambda each: (each.name == "main", each.body - each.end)):
        start = _after_last_read(program, function) if function.name == "main" else function.body
        if any(function.body <= place <= start for place in places):
            start = function.body
        parts.append((start, function.end))
    blamed = [part for part in parts if any(part[0] < place <= part[1] for place in places)]
    spans = blamed or parts * (result.status != "compile_error")
    gaps = [Gap(program[:a], program[b:] if program[b:].strip() else None) for a, b in spans]
    # A `main` that reads inside a block cannot be seen to close, so nothing may follow it.
    return [gap for gap in gaps if gap.after is None or is_balanced(gap.before + "}")]


def _after_last_read(program: str, main: Definition) -> int:
    """A read after the last output, such as a closing "press Enter", does not count."""
    made = [(name, call.start_byte) for name, call in calls(parse(program), program)]
    made = [(name, at) for name, at in made if main.body <= at < main.end and name != "free"]
    printed = max((at for name, at in made if not READS.fullmatch(name)), default=main.end)
    reads = [at for name, at in made if READS.fullmatch(name) and at < printed]
    return max(main.body, program.find("\n", reads[-1], main.end)) if reads else main.body
