"""Drives every edge of the graph with scripted models and the real compiler."""

import itertools

import pytest
import small_project
from doubling import ALL_WRONG, ONE_PASSES, PLAN, RIGHT, TASK, WRONG, program, reply
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.types import Command

from pairwatch.graph import build_graph, graph
from pairwatch.tools.models import ScriptedModel

NO_LADDER = {"reprompts": 0, "restarts": 0, "thresholds": {"stop_points": 2}}
HEALTHY = '{"verdict": "healthy", "reason": "Fine."}'
ASKING = reply("2 * n", before='    printf("Enter a number: ");\n')

# Name: (the Programmer's replies, settings, the nodes visited, the status).
SCENARIOS = {
    "a plan, then a right draft": (
        [RIGHT],
        {"plan_first": True},
        "prepare designer monitor programmer check monitor compare monitor finish",
        "solved",
    ),
    "a failure is diagnosed and repaired": (
        [ONE_PASSES, RIGHT],
        {"plan_first": False},
        "prepare programmer check monitor designer monitor programmer check monitor "
        "compare monitor finish",
        "solved",
    ),
    "a given program is tested first": (
        [WRONG],
        {"program": program("2 * n")},
        "prepare check monitor compare monitor finish",
        "solved",
    ),
    "a mechanical fault needs no model": (
        [ASKING],
        {"plan_first": False},
        "prepare programmer check monitor fix monitor compare monitor finish",
        "solved",
    ),
    "a pass is tested further": (
        [RIGHT],
        {"cross_check": "always"},
        "prepare programmer check monitor compare monitor designer check monitor compare monitor"
        " finish",
        "solved",
    ),
    "the judge is heard": (
        [RIGHT],
        {"plan_first": True, "judge_when": "always"},
        "prepare designer monitor judge monitor programmer check monitor compare monitor finish",
        "solved",
    ),
    "an empty reply is re-prompted": (
        ["", RIGHT],
        {"plan_first": False},
        "prepare programmer check monitor intervene programmer check monitor "
        "compare monitor finish",
        "solved",
    ),
    "a restart": (
        ["", RIGHT],
        NO_LADDER | {"restarts": 1},
        "prepare programmer check monitor intervene programmer check monitor "
        "compare monitor finish",
        "solved",
    ),
    "escalation": (
        [WRONG],
        NO_LADDER | {"escalate_to": [PLAN, RIGHT]},
        "prepare programmer check monitor designer monitor programmer check monitor "
        "intervene designer monitor programmer check monitor compare monitor finish",
        "solved",
    ),
    "a person advises": (
        ["", RIGHT],
        NO_LADDER | {"ask": True, "answer": "Multiply by two."},
        "prepare programmer check monitor human intervene programmer check monitor "
        "compare monitor finish",
        "solved",
    ),
    "a person stops it": (
        [""],
        NO_LADDER | {"ask": True, "answer": "stop"},
        "prepare programmer check monitor human finish",
        "stopped",
    ),
    "the ladder runs out": ([""], NO_LADDER, "prepare programmer check monitor finish", "stopped"),
    "resample": (
        [WRONG, RIGHT],
        {"protocol": "resample"},
        "prepare programmer check monitor programmer check monitor compare monitor finish",
        "solved",
    ),
    "free goes on after a pass": (
        [RIGHT, WRONG],
        {"protocol": "free", "max_rounds": 2},
        "prepare programmer check monitor designer monitor programmer check monitor finish",
        "solved",
    ),
    "the budget ends it": (
        ALL_WRONG,
        {"plan_first": False, "max_rounds": 1},
        "prepare programmer check monitor finish",
        "exhausted",
    ),
    "the Programmer's model fails": (
        [ValueError("down")],
        {},
        "prepare programmer finish",
        "error",
    ),
    "the Designer's model fails": (
        [RIGHT],
        {"plan_first": True, "designer": ScriptedModel(replies=[ValueError("down")])},
        "prepare designer finish",
        "error",
    ),
    "no server": ([RIGHT], {"designer": "some-tag"}, "prepare finish", "error"),
}


def visit(replies, settings, **options):
    """Run to the end, and return the nodes visited and the result."""
    settings = dict(settings)
    request = {"task": TASK, "program": settings.pop("program", None)}
    answer = settings.pop("answer", None)
    if "escalate_to" in settings:
        settings["escalate_to"] = ScriptedModel(replies=settings["escalate_to"])
    context = {
        "designer": ScriptedModel(replies=[PLAN]),
        "programmer": ScriptedModel(replies=replies),
        "judge": ScriptedModel(replies=[HEALTHY]),
        **settings,
    }
    built, config = build_graph(InMemorySaver(), **options), {"configurable": {"thread_id": "1"}}
    updates = list(built.stream(request, config, context=context))
    if answer:
        assert "__interrupt__" in updates.pop()
        updates += built.stream(Command(resume=answer), config, context=context)
    return [name for update in updates for name in update], updates[-1]["finish"]


@pytest.mark.parametrize("name", SCENARIOS)
def test_scenario(name):
    replies, settings, path, status = SCENARIOS[name]
    visited, result = visit(replies, settings)
    assert (" ".join(visited), result["status"]) == (path, status)


RESUMED = "prepare monitor designer monitor programmer check monitor compare monitor finish"
DISK_FULL = "prepare programmer check monitor intervene finish"


def test_a_resumed_run_goes_to_the_monitor():
    _, first = visit([ONE_PASSES], {"plan_first": False, "max_rounds": 1})
    visited, result = visit([RIGHT], {"max_rounds": 2}, resume=first["run_dir"])
    assert (" ".join(visited), result["status"], result["rounds"]) == (RESUMED, "solved", 2)


def test_an_intervention_that_cannot_be_recorded_ends_the_run(monkeypatch):
    from pairwatch.tools.transcripts.run_folder import RunFolder

    append = RunFolder.append

    def append_until_full(folder, line):
        if getattr(line, "type", "") == "intervention":
            raise OSError(28, "No space left on device")
        return append(folder, line)

    monkeypatch.setattr(RunFolder, "append", append_until_full)
    visited, result = visit([""], {"plan_first": False})
    assert (" ".join(visited), result["status"]) == (DISK_FULL, "error")
    assert "No space left" in result["reason"]


LOOKING = (
    "prepare check monitor designer tools monitor designer check monitor designer monitor "
    "programmer tools monitor programmer check monitor finish"
)
CUT_IN_A_CALL = "prepare tools monitor programmer check monitor finish"
HANDED_IN = {
    "programmer": "programmer monitor compare monitor finish",
    "intervene": "intervene monitor compare monitor finish",
}
CALL = 'CALL grep {"pattern": "twice"}'


def names(updates):
    return " ".join(name for update in updates for name in update)


def test_both_agents_look_around_and_the_designer_writes_a_test(tmp_path):
    files = {"twice.c": small_project.WRONG, "test.c": "int main(void) { return 0; }\n"}
    test = "int twice(int);\nint main(void) { return twice(4) != 8; }"
    context = {
        "designer": ScriptedModel(replies=[CALL, small_project.fenced(test), PLAN]),
        "programmer": ScriptedModel(replies=[CALL, small_project.fenced(small_project.RIGHT)]),
        "judge_when": "off",
    }
    built = build_graph(
        project=small_project.write(tmp_path / "p", files), test="$CC *.c && ./a.out"
    )
    assert names(built.stream({"task": "twice(4) is not 8."}, context=context)) == LOOKING


def test_a_run_that_was_cut_off_in_a_call_goes_on_with_it(tmp_path, runs):
    mended = small_project.fenced(small_project.RIGHT)
    context = {"model": ScriptedModel(replies=[CALL, mended]), "designer_words": 0}
    project = small_project.write(tmp_path / "p", small_project.LIBRARY)
    built = build_graph(project=project, test="make check")
    built.invoke({"task": "Mend it."}, context=context, interrupt_before=["tools"])
    [folder] = runs.iterdir()
    assert names(build_graph(resume=folder).stream({}, context=context)) == CUT_IN_A_CALL


@pytest.mark.parametrize("pause", HANDED_IN)
def test_a_right_program_that_is_handed_in_ends_the_run(pause):
    config = {"configurable": {"thread_id": "1"}}
    built = build_graph(InMemorySaver(), context={"model": ScriptedModel(replies=[""])})
    built.invoke({"task": TASK}, config, interrupt_before=[pause])
    built.update_state(config, {"program": program("2 * n")})
    assert names(built.stream(None, config)) == HANDED_IN[pause]


def test_a_greeting_is_answered_without_a_run(runs):
    [update] = graph.stream({"messages": [("user", "hello")]})
    assert "pairwatch tasks" in update["prepare"]["messages"][0].text and not runs.exists()


def test_the_scenarios_cover_every_edge():
    paths = [RESUMED, DISK_FULL, LOOKING, CUT_IN_A_CALL, "prepare"]
    paths += (scenario[2] for scenario in SCENARIOS.values())
    walks = (["__start__", *path.split(), "__end__"] for path in paths)
    driven = {edge for walk in walks for edge in itertools.pairwise(walk)}
    driven |= {edge for path in HANDED_IN.values() for edge in itertools.pairwise(path.split())}
    assert driven == {(edge.source, edge.target) for edge in graph.get_graph().edges}
