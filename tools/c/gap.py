"""Takes a program's logic out, for a model that would copy whatever it was shown."""

import re
from dataclasses import dataclass
from itertools import pairwise

from .find import find_program, program_is_complete
from .lexer import READS, defined_functions, function_bodies, is_balanced, scan
from .results import CheckResult

# Anything that is neither a read nor a keyword of the language may print.
_PRINTS = re.compile(rf"(?!(?:{READS.pattern}|if|while|for|switch|return|free)$)\w+")


@dataclass(frozen=True)
class Gap:
    """A program without one part. With no `after`, the gap runs to the program's end."""

    before: str
    after: str | None

    @property
    def opening(self) -> str:
        """The start of a reply, for the model to go on from."""
        return f"```c\n{self.before}"

    def reply(self, written: str) -> tuple[str, tuple[int, int] | None]:
        """The whole reply, and where the model's own part of it is, unless all of it is."""
        start = len(self.opening)
        if end := self._end_of_function(written):
            rest = (self.after or "").rstrip()
            return f"{self.opening}{written[:end]}{rest}\n```", (start, start + end)
        # Some chat templates do not let a reply be started for the model.
        if "main" in defined_functions(written) or not written.strip():
            return written, None
        return self.opening + written, (start, start + len(written))

    def is_filled(self, written: str) -> bool:
        """Whether the text so far makes a whole program."""
        text, _ = self.reply(written)
        return program_is_complete(text) and is_balanced(find_program(text) or "{")

    def _end_of_function(self, written: str) -> int | None:
        depth, written = 1, written.removesuffix("'}")  # The rest of '}' may be on its way.
        for token in scan(written) if self.after is not None else ():
            depth += (token[0] == "{") - (token[0] == "}")
            if depth == 0:
                return token.end()
        return None


def likely_gaps(program: str, result: CheckResult) -> list[Gap]:
    """Each function's body, longest first, and last what `main` does once it has read its input.

    For a compile error, only a part that holds the line at fault.
    """
    named = re.search(r"^Line (\d+):", result.feedback, re.MULTILINE)
    line = int(named[1]) if named else 0
    gaps: list[Gap] = []
    bodies = function_bodies(program)
    for name, start, end in sorted(bodies, key=lambda body: (body[0] == "main", body[1] - body[2])):
        if name == "main":
            start = _after_last_read(program, start, end)
        holds_line = program.count("\n", 0, start) < line - 1 <= program.count("\n", 0, end)
        if holds_line or result.status != "compile_error":
            gaps.append(Gap(program[:start], program[end:] if program[end:].strip() else None))
    # A `main` that reads inside a block cannot be seen to close, so nothing may follow it.
    return [gap for gap in gaps if gap.after is None or is_balanced(gap.before + "}")]


def _after_last_read(program: str, start: int, end: int) -> int:
    """A read after the last output, such as a closing "press Enter", does not count."""
    calls = [name for name, then in pairwise(scan(program[start:end])) if then[0] == "("]
    printed = max((call.end() for call in calls if _PRINTS.fullmatch(call[0])), default=end)
    reads = [call.end() for call in calls if READS.fullmatch(call[0]) and call.end() < printed]
    return max(start, program.find("\n", start + reads[-1], end)) if reads else start
