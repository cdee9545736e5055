"""A run with every kind of step, which goes the same way however often it is cut off."""

import json
from pathlib import Path

from doubling import ONE_PASSES, PLAN, RIGHT, WRONG, reply

from pairwatch.tools.transcripts import read_transcript

ASKING = reply("n + 1", before='    printf("Enter a number: ");\n')
SCRIPT = [WRONG, PLAN, WRONG, "", ASKING, PLAN, ONE_PASSES, ONE_PASSES, RIGHT]


def by_request():
    """Follows the script. The same request, seed and all, always gets the same reply."""
    script, answers = iter(SCRIPT), {}

    def answer(request):
        key = json.dumps(request, sort_keys=True)
        return answers[key] if key in answers else answers.setdefault(key, next(script))

    return answer


def story(folder):
    """Who said what, and what was done about it."""
    keys = {"type", "number", "content", "prompt", "program", "action", "helped"}
    kinds = ("message", "attempt", "intervention", "outcome")
    events = read_transcript(Path(folder)).events
    return [event.model_dump(include=keys) for event in events if event.type in kinds]
