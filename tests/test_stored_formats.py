"""What a release has stored opens whole, and what a later one has stored is left alone."""

import json
import re
import shutil
import subprocess
from pathlib import Path

import pytest
from command import pairwatch
from doubling import PLAN, RIGHT
from langchain_core.messages import AIMessage
from langgraph.checkpoint.sqlite import SqliteSaver
from langgraph.types import Command
from small_project import RIGHT as MENDED
from small_project import fenced, pair

from pairwatch.evals.study import score_study
from pairwatch.graph import build_graph
from pairwatch.tools import InputError
from pairwatch.tools.health import Monitor
from pairwatch.tools.models import ScriptedModel
from pairwatch.tools.transcripts import read_transcript

THREAD = {"configurable": {"thread_id": "run"}}
NEWER = r"format version 4.*Upgrade"


@pytest.fixture(autouse=True)
def samples(tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(Path(__file__).parent / "data", tmp_path / "data"))


@pytest.fixture(params=[1, 2])
def v(request):
    return f"v{request.param}"


def lines(file):
    return [json.loads(line) for line in Path(file).read_text().splitlines()]


def as_version_4(file):
    Path(file).write_text(re.sub(r'("version": ?)1', r"\g<1>4", Path(file).read_text(), count=1))
    return {each: each.read_bytes() for each in Path().rglob("[!.]*.*") if each.is_file()}


def holds(read, stored):
    """Whether all that was stored is in what was read."""
    if isinstance(stored, dict):
        return all(
            holds(read.get(key), each) for key, each in stored.items() if key != "source_line"
        )
    if isinstance(stored, list):
        return len(read) == len(stored) and all(map(holds, read, stored))
    return stored == (read["line"] if isinstance(read, dict) else read)


def test_a_projects_run_is_reported_and_goes_on_from_its_best_changes():
    assert pairwatch("report", "project-v2", "--out", "report.html").exit_code == 0
    assert "+    return n / 2; /* é */" in Path("report.html").read_text()
    shutil.copytree("project-v2/original", "library")
    out = build_graph(resume="project-v2").invoke({}, context=pair(fenced(MENDED), max_rounds=3))
    assert (out["status"], out["rounds"]) == ("solved", 3)
    subprocess.run(["git", "apply"], input=out["diff"].encode(), cwd="library", check=True)
    mended = Path("library/src/maths.c").read_bytes()
    assert b"2 * n;\r\n" in mended and b"n / 2; /* \xe9 */\r\n" in mended


def test_a_run_of_version_3_opens_whole_and_goes_on():
    events = read_transcript("project-v3").events
    stored = lines("project-v3/transcript.jsonl")[1:]
    assert holds([event.model_dump(mode="json") for event in events], stored)
    shutil.copytree("project-v3/original", "library")
    out = build_graph(resume="project-v3").invoke({}, context=pair(fenced(MENDED), max_rounds=2))
    assert out["status"] == "solved" and "n / 2; /* é */\r\n" in out["files"]["src/maths.c"]


def test_a_run_opens_whole_and_resumes(v):
    stored, events = (
        lines(f"run-{v}/transcript.jsonl")[1:],
        read_transcript(Path(f"run-{v}")).events,
    )
    for event, line in zip(events, stored, strict=True):
        assert holds(event.model_dump(mode="json"), line)
    assert len({event.type for event in events}) == {"v1": 7, "v2": 8}[v]
    context = {"model": ScriptedModel(replies=[RIGHT]), "judge_when": "off", "max_rounds": 4}
    out = build_graph(resume=f"run-{v}").invoke({}, context=context)
    assert (out["status"], out["rounds"]) == ("solved", 4)
    assert read_transcript(f"run-{v}").ended.status == "solved"
    assert pairwatch("analyze", f"run-{v}").exit_code == 0
    assert pairwatch("report", f"run-{v}", "--out", "report.html").exit_code == 0


@pytest.mark.parametrize("file", ["transcript.jsonl", "settings.json"])
def test_a_newer_run_is_refused(file):
    files = as_version_4(f"run-v1/{file}")
    done = pairwatch("resume", "run-v1")
    assert done.exit_code == 2 and re.search(NEWER, done.stderr)
    assert all(each.read_bytes() == data for each, data in files.items())


def test_a_study_is_scored_as_it_was(v):
    stored = lines(f"study-{v}/results.jsonl")
    for row, line in zip(score_study(f"study-{v}"), stored, strict=True):
        assert row.model_dump(mode="json", include=set(line) - {"source"}).items() < line.items()
    assert {line["solved"] for line in stored} == {True, False}


def test_a_newer_study_is_refused():
    files = as_version_4("study-v1/study.json")
    with pytest.raises(InputError, match=NEWER):
        score_study("study-v1")
    assert re.search(NEWER, pairwatch("report", "study-v1", "--out", "report.html").stderr)
    assert all(each.read_bytes() == data for each, data in files.items())


def test_a_checkpoint_goes_on_from_its_question(v):
    models = {
        "designer": ScriptedModel(replies=[PLAN]),
        "programmer": ScriptedModel(replies=[RIGHT]),
    }
    with SqliteSaver.from_conn_string(f"paused-{v}/checkpoints.sqlite") as saver:
        out = build_graph(saver).invoke(Command(resume="Double it."), THREAD, context=models)
    assert (out["status"], out["rounds"], len(out["messages"])) == ("solved", 2, 3)
    assert len(read_transcript(Path(f"paused-{v}")).messages) == 2


def test_a_newer_checkpoint_is_refused():
    with SqliteSaver.from_conn_string("paused-v1/checkpoints.sqlite") as saver:
        graph = build_graph(saver)
        run = graph.get_state(THREAD).values["run"]
        graph.update_state(THREAD, {"run": run | {"version": 4}})
        with pytest.raises(InputError, match=NEWER):
            graph.invoke(None, THREAD)


def test_a_monitor_goes_on_from_its_state_unless_that_is_newer(v):
    state = json.loads(Path(f"monitor-{v}.json").read_text())
    [finding] = Monitor(state=state).observe(AIMessage(PLAN, name="programmer")).findings[:1]
    assert finding.kind == "echo"
    with pytest.raises(InputError, match=NEWER):
        Monitor(state=state | {"version": 4})
