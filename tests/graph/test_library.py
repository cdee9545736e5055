"""The graph inside other people's graphs, and with their strategies."""

import json
import logging
import subprocess
import sys
import warnings
from dataclasses import dataclass
from typing import ClassVar, TypedDict

import pytest
from doubling import ALL_WRONG, PLAN, RIGHT, TASK, WRONG, program, reply
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.graph import START, StateGraph
from langgraph.types import Command
from mock_ollama import MockOllama
from running import run

from pairwatch.graph import Strategy, build_graph, graph
from pairwatch.tools import InputError
from pairwatch.tools.models import ScriptedModel
from pairwatch.tools.tasks import Case, Task

THREAD = {"configurable": {"thread_id": "1"}}


class Parent(TypedDict, total=False):
    task: object
    program: str | None
    status: str


@dataclass
class Theirs:
    model: str = "the parent's own"


@pytest.mark.parametrize(
    ("schema", "context"), [(None, None), (Theirs, Theirs()), (None, {"user": 7})]
)
def test_two_copies_have_their_own_models_under_any_context(schema, context):
    first, second = ScriptedModel(replies=[WRONG]), ScriptedModel(replies=[RIGHT])
    copies = [
        (
            f"coder{n}",
            build_graph(context={"programmer": model, "designer_words": 0, "max_rounds": 1}),
        )
        for n, model in enumerate((first, second))
    ]
    parent = StateGraph(Parent, schema).add_sequence(copies).add_edge(START, "coder0").compile()
    assert parent.invoke({"task": TASK}, context=context)["status"] == "solved"
    assert len(first.prompts) == 1 and program("-n").strip() in second.prompts[0]


def test_a_runs_context_overrides_the_defaults():
    built = build_graph(context={"programmer": ScriptedModel(replies=[WRONG]), "max_rounds": 1})
    assert built.invoke({"task": TASK}, context={"seed": 1})["rounds"] == 1
    assert (
        built.invoke({"task": TASK}, context={"model": ScriptedModel(replies=[RIGHT])})["status"]
        == "solved"
    )


def test_a_second_task_on_a_parents_thread_starts_from_nothing():
    model = ScriptedModel(replies=[RIGHT, reply("3 * n")])
    builder = StateGraph(Parent).add_node("coder", build_graph(context={"model": model}))
    parent = builder.add_edge(START, "coder").compile(InMemorySaver())
    parent.invoke({"task": TASK}, THREAD)
    triple = Task(
        statement="Triple it.", tests=[Case(input=f"{n}", output=f"{3 * n}") for n in (1, 2, 5)]
    )
    assert parent.invoke({"task": triple}, THREAD)["status"] == "solved"
    assert len(model.prompts) == 2 and "2 * n" not in model.prompts[1]


@pytest.mark.parametrize("pause", ["programmer", "check", "monitor", "human"])
@pytest.mark.parametrize("is_right", [True, False])
def test_a_program_that_is_handed_in_is_tested_and_carried_on_with(pause, is_right, caplog):
    model = ScriptedModel(replies=[WRONG])
    context = {
        "programmer": model,
        "designer_words": 0,
        "ask": True,
        "restarts": 0,
        "judge_when": "off",
    }
    built = build_graph(InMemorySaver(), context=context)
    built.invoke({"task": TASK}, THREAD, interrupt_before=[] if pause == "human" else [pause])
    mine, asked = program("2 * n" if is_right else "n * n"), len(model.prompts)
    model.replies[:] = [RIGHT]
    built.update_state(THREAD, {"program": mine})
    with warnings.catch_warnings(action="error"), caplog.at_level(logging.WARNING):
        out = built.invoke(None, THREAD)
    assert out["status"] == "solved" and not caplog.records
    assert [mine.strip() in each for each in model.prompts[asked:]] == ([] if is_right else [True])


def test_advice_may_come_with_a_program():
    model = ScriptedModel(replies=[WRONG])
    built = build_graph(InMemorySaver(), context={"model": model, "ask": True, "restarts": 0})
    built.invoke({"task": TASK}, THREAD)
    model.replies[:] = [RIGHT]
    out = built.invoke(Command(resume="Add.", update={"program": program("n * n")}), THREAD)
    assert (
        out["status"] == "solved" and "n * n" in model.prompts[-1] and "Add." in model.prompts[-1]
    )


OWN = """
from pairwatch.graph import Strategy

class Terse(Strategy):
    has_designer = False
    prompts = {"terse": "In few lines: {task}"}

    def next(self, progress):
        return self.turn(progress, "draft", "terse")
"""


def test_a_strategy_of_the_users_own_package_resumes_from_the_command_line(tmp_path, monkeypatch):
    (tmp_path / "own_ways.py").write_text(OWN)
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setenv("PYTHONPATH", str(tmp_path))
    first = run([WRONG], protocol=__import__("own_ways").Terse, max_rounds=1)
    assert "In few lines" in first.programmer.prompts[0]
    with MockOllama({"m": [RIGHT]}) as server:
        monkeypatch.setenv("OLLAMA_HOST", server.url)
        words = ["resume", first.out["run_dir"], "--model", "m", "--max-rounds", "2", "--json"]
        done = subprocess.run([sys.executable, "-m", "pairwatch.cli", *words], capture_output=True)
    assert json.loads(done.stdout)["status"] == "solved" and "In few lines" in str(server.requests)


def test_a_strategy_is_found_by_its_entry_point_but_never_by_a_path(tmp_path, monkeypatch):
    (tmp_path / "more_ways.py").write_text(OWN)
    (about := tmp_path / "more_ways-1.dist-info").mkdir()
    (about / "METADATA").write_text("Name: more-ways\nVersion: 1\n")
    (about / "entry_points.txt").write_text("[pairwatch.strategies]\nterse = more_ways:Terse\n")
    monkeypatch.syspath_prepend(tmp_path)
    with pytest.raises(ValueError, match="there is no 'more_ways:Terse'"):
        run([RIGHT], protocol="more_ways:Terse")
    assert "more_ways" not in sys.modules
    assert "In few lines" in run([RIGHT], protocol="terse").programmer.prompts[0]


def test_a_strategy_may_set_any_field_of_its_turn():
    class Uncut(Strategy):
        has_designer = False

        def next(self, progress):
            return self.turn(progress, "draft", "draft", is_blank=False, has_tools=False, words=1)

    ran = run([f"{RIGHT}\nThat is all."], protocol=Uncut)
    assert ran.events("message")[0].content.endswith("That is all.")


def test_a_prompt_that_leaves_out_the_task_is_refused():
    class Forgetful(Strategy):
        prompts: ClassVar = {"mine": "Write a program."}
        next = None

    for context in ({"protocol": Forgetful}, {"draft_prompt": "Write a program."}):
        with pytest.raises((InputError, ValueError), match=r"\{task\}"):
            graph.invoke({"task": TASK}, context=context)


def test_watched_is_the_free_conversation_up_to_its_first_pass():
    replies, notes = [ALL_WRONG[0], RIGHT, WRONG], [PLAN, "Thanks. Make it shorter."]
    free, watched = (
        run(replies, notes, protocol=name, max_rounds=3) for name in ("free", "watched")
    )
    assert (watched.out["status"], watched.out["rounds"], free.out["rounds"]) == ("solved", 2, 3)
    assert watched.programmer.prompts == free.programmer.prompts[:2]


def test_watched_reprompts_restarts_with_a_clean_context_and_stops():
    ran = run([WRONG], protocol="watched")
    made = ran.events("intervention")
    assert ran.out["status"] == "stopped" and {each.action for each in made} == {
        "reprompt",
        "restart",
    }
    speakers = {each.number: each.role for each in ran.transcript.messages}
    assert all(speakers[each.at + 1] == each.role for each in made if each.action == "reprompt")
    assert any(made[0].advice in each for each in ran.programmer.prompts + ran.designer.prompts)
    assert ran.programmer.prompts.count(ran.programmer.prompts[0]) == 3


def test_a_change_is_asked_of_a_program_that_passes():
    model = ScriptedModel(replies=[reply("n + n")])
    request = {"task": TASK, "program": program("2 * n"), "change": "Add, do not multiply."}
    out = graph.invoke(request, context={"model": model, "designer_words": 0})
    assert "n + n" in out["program"] and "do not multiply" in model.prompts[0]


def test_no_steps_outrank_a_strategy_that_asks_for_tools():
    class Looking(Strategy):
        def next(self, progress):
            return self.turn(progress, "draft", "draft", has_tools=True)

    assert run([RIGHT], protocol=Looking, max_steps=0).out["status"] == "solved"
