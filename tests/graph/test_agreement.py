"""A live run, one that is killed and resumed, a replay and the scores tell the same story."""

import json
import random
import shutil
import zlib
from pathlib import Path

import pytest
from doubling import ALL_WRONG, ONE_PASSES, PLAN, RIGHT, TASK, WRONG, program, reply
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.types import Command
from running import run

from pairwatch.evals.dimensions import score
from pairwatch.evals.dimensions.efficiency import best_attempt
from pairwatch.evals.replay import replay
from pairwatch.graph import build_graph
from pairwatch.tools.models import ScriptedModel
from pairwatch.tools.progress import Progress
from pairwatch.tools.transcripts import read_transcript
from pairwatch.tools.transcripts.events import Observation

THREAD = {"configurable": {"thread_id": "1"}}
ASKING = reply("n + 1", before='    printf("Enter a number: ");\n')
EDIT = "<<<<<<< SEARCH\n-n\n=======\nn + 1\n>>>>>>> REPLACE"
CODE = [WRONG, ONE_PASSES, ASKING, EDIT, *ALL_WRONG[:3], "", "Thanks!", "```c\nint main() {x}\n```"]
NOTES = [PLAN, "", "Look at the sign.", WRONG]
OPINIONS = [json.dumps({"verdict": each, "reason": "So."}) for each in ("healthy", "drift")]


class ByPrompt(ScriptedModel):
    """Its reply depends on the prompt alone, so it is the same after a kill."""

    def _stream(self, messages, *args, **kwargs):
        choice = zlib.crc32(str([each.text for each in messages]).encode()) % len(self.replies)
        return ScriptedModel(replies=[self.replies[choice]])._stream(messages)


def random_context(chance):
    return {
        "programmer": ByPrompt(replies=chance.choices([*CODE, RIGHT], k=5)),
        "designer": ByPrompt(replies=chance.choices(NOTES, k=2)),
        "judge": ByPrompt(replies=OPINIONS),
        "escalate_to": chance.choice([None, ByPrompt(replies=chance.choices(CODE, k=3))]),
        "protocol": chance.choice(["guided"] * 5 + ["resample", "free"]),
        "repair": chance.choice(["whole", "part"]),
        "judge_when": chance.choice(["off", "always"]),
        "thresholds": {"stop_points": chance.choice([2, 4, 6])},
        "reprompts": chance.randint(0, 2),
        "restarts": chance.randint(0, 1),
        "max_rounds": 8,
        "ask": True,
    }


def to_the_end(graph, request, context):
    """A person advises at the first question, and gives up at the second."""
    out = graph.invoke(request, THREAD, context=context)
    while "__interrupt__" in out:
        advised = Progress.of(
            read_transcript(graph.get_state(THREAD).values["run"]["folder"]), watched=False
        ).guidance
        out = graph.invoke(Command(resume="stop" if advised else "Add."), THREAD, context=context)
    return out


def story(transcript):
    return [event.model_dump(exclude={"elapsed", "usage", "spent"}) for event in transcript.events]


@pytest.mark.parametrize("seed", range(24))
def test_live_resumed_and_replayed_runs_agree(seed, tmp_path):
    chance = random.Random(seed)
    context, graph = random_context(chance), build_graph(InMemorySaver())
    given = chance.choice([None, program("-n"), program("2 * n")])
    out = to_the_end(graph, {"task": TASK, "program": given}, context)
    if given == program("2 * n") or chance.random() < 0.3:
        out = to_the_end(graph, {"messages": [("user", "Make it tidier.")]}, context)
    live = read_transcript(out["run_dir"])

    assert replay(live).transcript.of(Observation) == [
        each.model_copy(update={"elapsed": 0}) for each in live.of(Observation)
    ]
    best = best_attempt(live)
    assert (best and best.program) == out["program"]
    assert score(live).solved == (out["status"] == "solved")

    lines = Path(out["run_dir"], "transcript.jsonl").read_bytes().splitlines(keepends=True)
    for cut in chance.sample(range(1, len(lines)), 2):
        folder = shutil.copytree(out["run_dir"], tmp_path / str(cut))
        (folder / "transcript.jsonl").write_bytes(b"".join(lines[:cut]) + lines[cut][: cut % 2 * 9])
        again = to_the_end(build_graph(InMemorySaver(), resume=folder), {}, context)
        assert story(read_transcript(folder)) == story(live), cut
        assert all(again[key] == out[key] for key in ("status", "program", "findings", "tokens"))


@pytest.mark.parametrize("points", [2, 6, 11])
def test_without_restarts_a_stopped_run_replays_to_a_stop_at_its_last_message(points):
    ran = run([WRONG], restarts=0, thresholds={"stop_points": points})
    assert (ran.out["status"], replay(ran.transcript).stop_at) == (
        "stopped",
        len(ran.transcript.messages),
    )


def test_thresholds_that_a_resume_changes_count_from_there_on():
    folder = run([WRONG], restarts=0, thresholds={"stop_points": 2}).out["run_dir"]
    context = {"model": ScriptedModel(replies=[WRONG]), "restarts": 0}
    build_graph(resume=folder).invoke({}, context=context | {"thresholds": {"stop_points": 8}})
    live = read_transcript(folder)
    verdicts = [
        [(o.at, o.action) for o in t.of(Observation)] for t in (live, replay(live).transcript)
    ]
    assert verdicts[0] == verdicts[1] and [action for _, action in verdicts[0]].count("stop") == 2
