"""Runs the graph on scripted models."""

from dataclasses import dataclass
from pathlib import Path

from doubling import PLAN, TASK

from pairwatch.graph import graph
from pairwatch.tools.models import ScriptedModel
from pairwatch.tools.transcripts import Transcript, read_transcript


@dataclass
class Ran:
    out: dict
    designer: ScriptedModel
    programmer: ScriptedModel
    transcript: Transcript

    def events(self, kind):
        return [event for event in self.transcript.events if event.type == kind]

    @property
    def kinds(self):
        return {finding["kind"] for finding in self.out["findings"]}


def run(programmer, designer=(PLAN,), task=TASK, program=None, **settings):
    models = {
        "designer": ScriptedModel(replies=list(designer)),
        "programmer": ScriptedModel(replies=list(programmer)),
    }
    context = {"judge_when": "off", "plan_first": False, **models, **settings}
    out = graph.invoke({"task": task, "program": program}, context=context)
    return Ran(out, **models, transcript=read_transcript(Path(out["run_dir"])))
