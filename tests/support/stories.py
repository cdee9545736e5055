"""A run with every kind of step, which goes the same way however often it is cut off."""

import json

from doubling import ONE_PASSES, PLAN, RIGHT, WRONG, reply
from mock_ollama import MockOllama

from pairwatch.tools.transcripts import read_transcript

ASKING = reply("n + 1", before='    printf("Enter a number: ");\n')
DRAFTS = [WRONG, WRONG, "", ASKING, ONE_PASSES, ONE_PASSES, RIGHT]
PROPOSAL = json.dumps({"tests": [{"input": "2", "output": "4"}]})


def scripted_server(size):
    """Its model `m` follows the script. The same request, seed and all, gets the same reply."""
    drafts, answers = iter(DRAFTS), {}

    def answer(request):
        key = json.dumps(request, sort_keys=True)
        if "You are the Designer" in key:
            return PROPOSAL if request.get("format") else PLAN
        return answers[key] if key in answers else answers.setdefault(key, next(drafts))

    return MockOllama({"m": answer}, sizes={"m": size})


def story(folder):
    """Who said what, and what was done about it."""
    keys = {"type", "number", "content", "prompt", "program", "action", "helped"}
    kinds = ("message", "attempt", "intervention", "outcome")
    events = read_transcript(folder).events
    return [event.model_dump(include=keys) for event in events if event.type in kinds]
