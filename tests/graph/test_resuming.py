"""A run cut off at any point goes on from its folder as if nothing had happened."""

import json
import shutil
from pathlib import Path

import pytest
from doubling import ONE_PASSES, PLAN, RIGHT, TASK, WRONG, reply
from mock_ollama import MockOllama

from pairwatch.graph import build_graph
from pairwatch.tools import InputError
from pairwatch.tools.models import ScriptedModel
from pairwatch.tools.transcripts import read_transcript

ASKING = reply("n + 1", before='    printf("Enter a number: ");\n')
SCRIPT = [WRONG, PLAN, WRONG, "", ASKING, PLAN, ONE_PASSES, ONE_PASSES, RIGHT]


def story(folder):
    """Who said what, and what was done about it."""
    keys = {"type", "number", "content", "prompt", "program", "action", "helped"}
    kinds = ("message", "attempt", "intervention", "outcome")
    events = read_transcript(Path(folder)).events
    return [event.model_dump(include=keys) for event in events if event.type in kinds]


def test_a_transcript_cut_anywhere_resumes_to_the_same_story(monkeypatch, tmp_path):
    script, answers = iter(SCRIPT), {}

    def by_request(request):
        """The same request, seed and all, always gets the same reply."""
        key = json.dumps(request, sort_keys=True)
        return answers[key] if key in answers else answers.setdefault(key, next(script))

    with MockOllama({"m": by_request}) as server:
        monkeypatch.setenv("OLLAMA_HOST", server.url)
        whole = build_graph().invoke({"task": TASK}, context={"model": "m"})
        assert whole["status"] == "solved" and len(answers) == len(SCRIPT)
        lines = Path(whole["run_dir"], "transcript.jsonl").read_bytes().splitlines(keepends=True)
        for count in range(1, len(lines)):
            folder = tmp_path / f"cut-{count}"
            folder.mkdir()
            shutil.copy(Path(whole["run_dir"], "settings.json"), folder)
            half_a_line = lines[count][: count % 2 * 30]
            (folder / "transcript.jsonl").write_bytes(b"".join(lines[:count]) + half_a_line)
            said, server.requests = len(read_transcript(folder).messages), []
            out = build_graph(resume=folder).invoke({})
            assert story(folder) == story(whole["run_dir"]), count
            assert len(server.requests) == len(SCRIPT) - said
            assert (out["tokens"], out["findings"]) == (whole["tokens"], whole["findings"])
            assert (folder / "program.c").read_text() == whole["program"]


@pytest.mark.parametrize("file", ["transcript.jsonl", "settings.json"])
def test_a_newer_format_is_refused_and_left_alone(file, tmp_path):
    folder = shutil.copytree(Path(__file__).parents[1] / "data/run-v1", tmp_path / "run")
    text = (folder / file).read_text().replace('"version": 1', '"version": 2', 1)
    (folder / file).write_text(text := text.replace('"version":1', '"version":2', 1))
    with pytest.raises(InputError, match=r"format version 2.*Upgrade"):
        build_graph(resume=folder).invoke({})
    assert (folder / file).read_text() == text


def test_a_stored_run_of_version_1_opens_whole_and_resumes(tmp_path):
    folder = shutil.copytree(Path(__file__).parents[1] / "data/run-v1", tmp_path / "run")
    stored = [json.loads(line) for line in (folder / "transcript.jsonl").read_text().splitlines()]
    events = read_transcript(folder).events
    assert [event.type for event in events] == [line["type"] for line in stored[1:]]
    assert len({event.type for event in events}) == 7
    context = {"model": ScriptedModel(replies=[RIGHT]), "judge_when": "off"}
    out = build_graph(resume=folder).invoke({}, context=context)
    assert (out["status"], out["rounds"]) == ("solved", 4)
