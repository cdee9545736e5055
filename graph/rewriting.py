"""Repair for a small model: it writes one part again, without seeing what was there."""

from ..tools.c.gap import Gap, likely_gaps
from .context import Context
from .progress import Progress
from .run import Run

# In billions of parameters. SmolLM2-1.7B returned the programs that it was shown all but unchanged.
SMALL_BELOW = 3
# Only the logic is written at this heat, where the usual one would give the same mistake again.
REWRITE_TEMPERATURE = 0.8


def next_gap(run: Run, progress: Progress, context: Context) -> Gap | None:
    """The part to write again, or None if the program is to be repaired whole."""
    base = progress.base
    writer = "escalate_to" if progress.escalated and context.escalate_to else "programmer"
    small = writer in run.small and not context.programmer_thinking and not run.given
    if not (small if context.repair == "auto" else context.repair == "part"):
        return None
    if not base or not base.program or progress.awaits_change(base, run):
        return None
    gaps = likely_gaps(base.program, base.result)
    return gaps[progress.futile_repairs % len(gaps)] if gaps else None
