"""Runs that a budget, a fault, a pause or a further request interrupts."""

import asyncio
import shutil
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
import small_project
from doubling import ALL_WRONG, ONE_PASSES, RIGHT, TASK, WRONG, program, reply
from langchain_core.messages import HumanMessage
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.graph import START, StateGraph
from mock_ollama import MockOllama, Status, Stream
from running import run
from typing_extensions import TypedDict

from pairwatch.graph import Strategy, build_graph, graph
from pairwatch.graph.calls import calls_in
from pairwatch.graph.turn import Turn
from pairwatch.tools.models import ScriptedModel
from pairwatch.tools.replies import split_thinking
from pairwatch.tools.targets.program import ProgramTarget
from pairwatch.tools.tasks import Case, Task
from pairwatch.tools.transcripts import read_transcript
from pairwatch.tools.transcripts.run_folder import RunFolder

THIN = Task(statement="Read n, 1 <= n <= 100, and print 2n.", tests=[Case(input="2", output="4")])
SQUARES, REFERENCE = reply("n * n"), "```python\nprint(2 * int(input()))\n```\n"
PLAIN = {"fixes": False, "judge_when": "off", "cross_check": "off", "designer_words": 0}
THREAD = {"configurable": {"thread_id": "1"}}


def saying(*replies):
    return ScriptedModel(replies=list(replies))


@pytest.fixture
def serve(monkeypatch):
    servers = []

    def serve(models, **options):
        servers.append(MockOllama(models, **options).__enter__())
        monkeypatch.setenv("OLLAMA_HOST", servers[-1].url)
        return servers[-1]

    yield serve
    for each in servers:
        each.__exit__(None, None, None)


def test_a_thin_pass_that_the_budget_leaves_untested_is_unverified_until_resumed(serve):
    serve({"p": [SQUARES], "d": [REFERENCE]})
    context = {"programmer": "p", "designer": "d", "max_rounds": 1, "fixes": False}
    out = graph.invoke({"task": THIN}, context=context | {"max_tokens": len(SQUARES.split())})
    assert out["status"] == "unverified" and "may be luck" in out["reason"]
    out = build_graph(resume=out["run_dir"]).invoke({}, context={"max_tokens": 500})
    assert out["status"] == "unverified" and "In doubt" in out["reason"]


def test_so_is_one_whose_designer_does_not_load(serve):
    serve({"p": [SQUARES], "d": [Status(500, "model requires more system memory")]})
    out = graph.invoke({"task": THIN}, context={"programmer": "p", "designer": "d"})
    assert out["status"] == "unverified" and "not be tested further" in out["reason"]


def test_a_reference_may_quote_the_example_first():
    ran = run([SQUARES], [f"For\n```\n2\n```\nit is 4.\n{REFERENCE}"], THIN, max_rounds=1)
    assert "In doubt" in ran.out["reason"]


@pytest.mark.parametrize(("given", "status"), [("2 * n", "unverified"), ("-n", "solved")])
def test_only_tests_that_failed_before_a_change_can_verify_it(given, status):
    request = {"task": TASK, "program": program(given), "change": "Use a sum."}
    assert graph.invoke(request, context={"model": saying(reply("n + n"))})["status"] == status


def test_a_resumed_run_keeps_the_settings_that_are_not_given_again(serve):
    server = serve({"mine": [WRONG], "other": [WRONG]}, sizes={"mine": "3B", "other": "4B"})
    context = {"model": "mine", "protocol": "resample", "seed": 7, "max_tokens": 500}
    folder = graph.invoke({"task": TASK}, context=context | {"max_rounds": 1})["run_dir"]
    assert build_graph(resume=folder).invoke({}, context={"max_rounds": 2})["rounds"] == 2
    assert context.items() <= RunFolder(folder).read_settings().items()
    assert {each["model"].partition(":")[0] for each in server.requests} == {"mine"}


def test_a_paused_run_keeps_its_context_over_the_graphs_defaults():
    pausing = build_graph(InMemorySaver(), context={"model": saying(WRONG)} | PLAIN)
    pausing.invoke({"task": TASK}, THREAD, context={"max_rounds": 2}, interrupt_before=["monitor"])
    assert pausing.invoke(None, THREAD)["rounds"] == 2


@pytest.mark.parametrize(
    ("pause", "drafted", "handed_in"),
    [("finish", "-n", "2 * n"), ("judge", "-n", "2 * n"), ("designer", "2 * n", "-n")],
)
def test_the_better_of_a_draft_and_what_is_handed_in_is_delivered(pause, drafted, handed_in):
    context = {"programmer": saying(reply(drafted)), "designer": saying("No."), "fixes": False}
    context |= {"judge": saying("{}"), "judge_when": "always", "max_rounds": 1 + (pause == "judge")}
    pausing = build_graph(InMemorySaver(), context=context)
    pausing.invoke({"task": THIN}, THREAD, interrupt_before=[pause])
    assert pausing.get_state(THREAD).next == (pause,)
    pausing.update_state(THREAD, {"program": program(handed_in)})
    assert "2 * n" in pausing.invoke(None, THREAD)["program"]


def test_a_parent_can_ask_for_a_change_to_what_it_was_given():
    class Job(TypedDict):
        task: Task
        program: str
        change: str

    coder = build_graph(context={"model": (model := saying(RIGHT, reply("n + n")))} | PLAIN)
    parent = StateGraph(Job).add_node("coder", coder).add_edge(START, "coder").compile()
    parent.invoke(parent.invoke({"task": TASK}) | {"change": "Add."})
    assert "2 * n" in model.prompts[-1]


def test_a_chat_does_not_go_on_from_an_edit_that_was_worse(tmp_path):
    worse = "```diff\n--- a/src/maths.c\n+++ b/src/maths.c\n@@ -8 +8 @@\n"
    worse += "-    return n / 2;\n+    return n / 3;\n```"
    context = {"model": saying(worse, small_project.fenced(small_project.RIGHT)), "max_rounds": 1}
    folder = small_project.write(tmp_path / "library", small_project.LIBRARY)
    chat = build_graph(InMemorySaver(), project=folder, test="make check", context=context | PLAIN)
    for words, status in (("Make the tests pass.", "exhausted"), ("Look at twice.", "solved")):
        assert chat.invoke({"messages": [("user", words)]}, THREAD)["status"] == status


def test_no_tool_is_run_once_the_time_is_spent(tmp_path, monkeypatch):
    def slow(call, offered):
        monkeypatch.setattr("pairwatch.graph.visit.Visit.elapsed", 999.0)
        return "done"

    monkeypatch.setattr("pairwatch.graph.nodes.tools._answer", slow)
    folder = small_project.write(tmp_path / "library", small_project.LIBRARY)
    model = saying('CALL run {"command": "true"}\n' * 2)
    out = small_project.run(folder, {"model": model, "max_seconds": 500} | PLAIN)
    results = [each.failed for each in read_transcript(out["run_dir"]).messages[1:]]
    assert results == [False, True]


@pytest.mark.parametrize("form", ["{}", "```json\n{}\n```", "<tool_call>\n{}\n</tool_call>"])
def test_a_call_may_come_as_json(form):
    (call,) = calls_in(form.format('{"name": "grep", "arguments": {"pattern": "\\"}"}}'), 1)
    assert (call["name"], call["args"]) == ("grep", {"pattern": '"}'})


def test_a_note_that_announces_a_call_is_not_cut_before_it():
    turn = Turn(goal="note", prompt="diagnose", values={}, words=3, has_tools=True)
    assert turn.cut("The sum is wrong.", ".", False) == "enough"
    assert turn.cut("Not sure, so I will read the header.", ".", False) is None


@pytest.mark.parametrize("end", ["n + n; // twice", 'It says "twice'])
def test_a_thought_ends_whatever_its_last_line_is(serve, end):
    said = Stream(f'The "double":\n{RIGHT}', thinking=f"{WRONG}{end}")
    serve({"m": [said]}, capabilities={"m": ["completion", "thinking"]})
    out = graph.invoke({"task": TASK}, context={"model": "m", "programmer_thinking": True} | PLAIN)
    answer = split_thinking(read_transcript(out["run_dir"]).messages[0].content)[0]
    assert answer.startswith('The "double"')


def test_a_whole_program_in_a_reply_that_was_cut_is_not_taken_for_a_thought(serve):
    said = f"Here it is:\n{RIGHT}" + " ".join(f"word{n}" for n in range(200))
    serve({"m": [said]}, capabilities={"m": ["completion", "thinking"]})
    context = {"model": "m", "max_tokens": 100} | PLAIN
    assert graph.invoke({"task": TASK}, context=context)["status"] == "solved"


def test_strategies_of_one_name_stay_apart():
    def strategy(words):
        class Own(Strategy):
            prompts = {"own": words + " {task}"}  # noqa: RUF012

            def next(self, progress):
                return self.turn(progress, "draft", "own")

        return Own

    model = saying(RIGHT)
    graphs = [build_graph(context={"protocol": strategy(w), "model": model}) for w in ("A1", "B2")]
    graphs[0].invoke({"task": TASK})
    assert "A1" in model.prompts[0]


@pytest.mark.parametrize("reference", ["n % 4 == 0 and (n % 100 or n % 400 == 0)", None])
def test_logic_that_was_fitted_to_the_examples_is_not_solved(reference):
    years = {"2000": "1", "2023": "0", "2019": "0"}
    tests = [Case(input=year, output=answer) for year, answer in years.items()]
    task = Task(
        statement="Read a year from 1 to 3000. Print 1 if it leaps, or else 0.", tests=tests
    )
    said = (
        f"```python\nn = int(input())\nprint(int(bool({reference})))\n```" if reference else "No."
    )
    out = run([reply("n % 4 == 0 && n % 100 != 0")], [said], task, max_rounds=1).out
    assert out["status"] == "unverified" and ("In doubt" in out["reason"]) == bool(reference)


def test_a_game_whose_players_all_accept_a_mended_slip_is_solved():
    game = """```c
#include <stdio.h>
int main(void) {
    int score = 0, a = 1, b = 1, said;
    for (int i = 1; i <= 5; i++) {
        printf("F(%d)? ", i);
        scanf("%d", &said);
        puts(said == a ? "Correct" : "Wrong");
        score += said == a;
        if (i > 1) { b += a; a = b - a; }
    }
    printf("Score: %d\\n", score);
}
```"""
    out = run([game], ["No."], "fibonacci-game", max_rounds=1).out
    assert out["status"] == "solved" and "once fixed" in out["reason"]


def test_an_edit_that_is_followed_by_json_is_an_edit():
    assert not calls_in(RIGHT + '{"name": "run", "arguments": {"command": "make"}}', 1)


def test_a_worse_program_at_the_end_does_not_confirm_the_best(serve):
    serve({"p": [SQUARES], "d": [REFERENCE]})
    context = {"programmer": "p", "designer": "d", "max_tokens": len(SQUARES.split())}
    pausing = build_graph(InMemorySaver(), context=context)
    pausing.invoke({"task": THIN}, THREAD, interrupt_before=["finish"])
    pausing.update_state(THREAD, {"program": program("-n")})
    assert pausing.invoke(None, THREAD)["status"] == "unverified"


def test_a_pass_outlasts_a_resume_whose_model_is_missing(serve):
    serve({"p": [RIGHT], "d": [Status(400, "No.")]})
    context = {"programmer": "p", "designer": "d", "cross_check": "always"}
    folder = graph.invoke({"task": TASK}, context=context)["run_dir"]
    serve({})
    assert build_graph(resume=folder).invoke({})["status"] == "solved"


def test_a_paused_run_finds_its_model_among_the_defaults():
    pausing = build_graph(InMemorySaver(), context=(context := {"model": saying(RIGHT)} | PLAIN))
    pausing.invoke({"task": TASK}, THREAD, context=context, interrupt_before=["programmer"])
    assert pausing.invoke(None, THREAD)["status"] == "solved"


def test_a_pause_names_its_own_run_and_not_the_threads_last():
    pausing = build_graph(InMemorySaver(), context={"model": saying(RIGHT)} | PLAIN)
    first = pausing.invoke({"task": TASK}, THREAD)
    paused = pausing.invoke({"task": TASK}, THREAD, interrupt_before=["programmer"])
    assert first["run_dir"] != paused["run_dir"] == pausing.invoke(None, THREAD)["run_dir"]


@pytest.mark.parametrize("given", [{}, {"repairs": 3}])
@pytest.mark.parametrize("defaults", [None, {"fixes": False}])
def test_a_pause_keeps_the_settings_that_a_later_context_leaves_out(serve, given, defaults):
    serve({"p": ALL_WRONG})
    pausing = build_graph(InMemorySaver(), context=defaults)
    context = {"model": "p", "protocol": "resample", "max_rounds": 2}
    pausing.invoke({"task": TASK}, THREAD, context=context, interrupt_before=["check"])
    out = pausing.invoke(None, THREAD, context=given)
    assert (out["status"], out["rounds"]) == ("exhausted", 2)
    assert {each.purpose for each in read_transcript(out["run_dir"]).messages} == {"draft"}


@pytest.mark.parametrize("asked", [{"messages": [("user", "Add.")]}, {"change": "Add."}])
def test_a_change_starts_from_the_best_of_a_run_that_is_still_paused(asked):
    model = saying(RIGHT, ONE_PASSES, WRONG)
    chat = build_graph(InMemorySaver(), context={"model": model, "max_rounds": 3} | PLAIN)
    chat.invoke({"task": THIN}, THREAD)
    chat.invoke({"task": TASK}, THREAD, interrupt_after=["check"])
    chat.invoke(None, THREAD, interrupt_after=["check"])
    stored = RunFolder(chat.invoke(asked, THREAD)["run_dir"]).read_settings()
    assert TASK.statement in stored["task"]["statement"] and stored["change"] == "Add."
    assert "n + 1" in stored["given"]["program.c"]


def test_a_change_that_is_sent_again_after_a_pause_is_still_a_change():
    chat = build_graph(InMemorySaver(), context={"model": saying(reply("n + n"))} | PLAIN)
    asked = {"task": TASK, "program": program("2 * n"), "messages": [HumanMessage("Add.")]}
    chat.invoke(asked, THREAD, interrupt_before=["programmer"])
    assert "n + n" in chat.invoke(asked, THREAD)["program"]


@pytest.mark.parametrize(("later", "rounds"), [({"max_rounds": 3}, 3), (None, 2)])
def test_a_paused_run_takes_a_rebuilt_graphs_defaults_over_the_old_ones(serve, later, rounds):
    serve({"p": ALL_WRONG})
    saver, context = InMemorySaver(), {"model": "p", "protocol": "resample", "max_rounds": 2}
    build_graph(saver, context=context).invoke({"task": TASK}, THREAD, interrupt_before=["check"])
    assert build_graph(saver, context=later).invoke(None, THREAD)["rounds"] == rounds


def test_a_chat_goes_on_after_its_last_runs_copy_was_removed(tmp_path):
    context = {"model": saying(small_project.fenced(small_project.RIGHT)), "max_rounds": 1} | PLAIN
    folder = small_project.write(tmp_path / "library", small_project.LIBRARY)
    chat = build_graph(InMemorySaver(), project=folder, test="make check", context=context)
    first = chat.invoke({"messages": [("user", "Make the tests pass.")]}, THREAD)
    shutil.rmtree(Path(first["run_dir"], "original"))
    assert chat.invoke({"messages": [("user", "Tidy it.")]}, THREAD)["diff"] == first["diff"] != ""


def test_a_paused_fork_names_its_own_folder():
    forking = build_graph(InMemorySaver(), context={"model": saying(RIGHT)} | PLAIN)
    first = forking.invoke({"task": TASK}, THREAD)
    [start] = (each for each in forking.get_state_history(THREAD) if each.next == ("programmer",))
    paused = forking.invoke(None, start.config, interrupt_before=["check"])
    assert first["run_dir"] != paused["run_dir"] == forking.invoke(None, THREAD)["run_dir"]


def test_a_check_that_was_cancelled_records_nothing_later(monkeypatch):
    begun, resumed, test = threading.Event(), threading.Event(), ProgramTarget.test

    def slow_at_first(*arguments):
        if not begun.is_set():
            begun.set()
            resumed.wait()
        return test(*arguments)

    async def cancel_and_resume():
        first = asyncio.ensure_future(cancelling.ainvoke({"task": TASK}, THREAD))
        await asyncio.to_thread(begun.wait)
        first.cancel()
        await asyncio.wait([first])
        try:
            return await cancelling.ainvoke(None, THREAD)
        finally:
            resumed.set()

    monkeypatch.setattr(ProgramTarget, "test", slow_at_first)
    cancelling = build_graph(InMemorySaver(), context={"model": saying(RIGHT)} | PLAIN)
    out = asyncio.run(cancel_and_resume())  # Which waits for its threads.
    kinds = [each.type for each in read_transcript(out["run_dir"]).events]
    assert (out["status"], kinds.count("attempt"), kinds[-1]) == ("solved", 1, "ended")


def test_runs_that_start_together_each_get_a_folder(tmp_path):
    settings = {"task": TASK.model_dump(mode="json"), "protocol": "guided"}
    with ThreadPoolExecutor(16) as pool:
        made = [*pool.map(lambda _: RunFolder.create(tmp_path, settings).path, range(200))]
    assert sorted(made) == sorted(tmp_path.glob("*-double*")) and len(made) == 200


def test_a_form_may_send_an_empty_list():
    case = {"input": "1", "output": "2", "validator_args": []}
    asked = {"task": {"statement": TASK.statement, "tests": [case]}, "program": program("2 * n")}
    assert graph.invoke(asked, context={"model": saying(WRONG)} | PLAIN)["status"] == "solved"
