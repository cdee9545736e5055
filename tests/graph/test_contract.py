"""The ways of calling the graph, and what comes back."""

import asyncio
import json
from pathlib import Path

import pytest
from doubling import ALL_WRONG, ONE_PASSES, PLAN, RIGHT, TASK, WRONG, program, reply
from langchain_core.language_models import FakeListChatModel
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.checkpoint.sqlite import SqliteSaver
from mock_ollama import MockOllama, Stream
from running import run

from pairwatch.graph import Context, build_graph, graph
from pairwatch.prompts import default_prompt
from pairwatch.tools import InputError
from pairwatch.tools.models import ScriptedModel
from pairwatch.tools.tasks import Case, Player, Task, load_task
from pairwatch.tools.transcripts import read_transcript


async def _last_of(stream):
    return [each async for each in stream][-1]


CALLS = {
    "invoke": graph.invoke,
    "ainvoke": lambda *a, **k: asyncio.run(graph.ainvoke(*a, **k)),
    "stream": lambda *a, **k: list(graph.stream(*a, **k))[-1]["finish"],
    "astream": lambda *a, **k: asyncio.run(_last_of(graph.astream(*a, **k)))["finish"],
}


@pytest.mark.parametrize("call", CALLS)
@pytest.mark.parametrize("context", [None, {"model": "coder"}])
def test_each_call_works_with_or_without_context(call, context, monkeypatch):
    with MockOllama({"coder": [RIGHT]}) as server:
        monkeypatch.setenv("OLLAMA_HOST", server.url)
        out = CALLS[call]({"task": TASK}, context=context)
    assert (out["status"], out["program"], out["findings"]) == ("solved", program("2 * n"), [])
    assert out["messages"][-1].text.startswith("solved")


def test_any_chat_model_will_do():
    out = graph.invoke({"task": TASK}, context={"model": FakeListChatModel(responses=[RIGHT])})
    assert out["status"] == "solved"


def test_replies_stream_as_messages():
    context = {"model": ScriptedModel(replies=[RIGHT]), "protocol": "resample"}
    chunks = list(graph.stream({"task": TASK}, context=context, stream_mode="messages"))
    spoken = [chunk.text for chunk, about in chunks if about["langgraph_node"] == "programmer"]
    assert len(spoken) > 3 and "".join(spoken) == RIGHT


@pytest.mark.parametrize(
    ("budget", "word"),
    [
        ({"max_rounds": 2}, "rounds"),
        ({"max_tokens": 70}, "tokens"),
        ({"max_seconds": 0}, "seconds"),
    ],
)
def test_a_spent_budget_is_named(budget, word):
    out = run([ONE_PASSES, *ALL_WRONG], **budget).out
    assert out["status"] == "exhausted" and word in out["reason"]
    assert out["program"] == (None if word == "seconds" else program("n + 1"))


def test_the_token_budget_limits_the_call_in_flight(monkeypatch):
    with MockOllama({"m": [Stream(" ".join(f"w{n}" for n in range(500)))]}) as server:
        monkeypatch.setenv("OLLAMA_HOST", server.url)
        context = {"model": "m", "protocol": "free", "max_tokens": 600}
        out = graph.invoke({"task": TASK}, context=context)
    assert (out["status"], out["tokens"]["output"]) == ("exhausted", 600)


def test_the_time_budget_cuts_a_stalled_reply(monkeypatch):
    with MockOllama({"m": [Stream("Let me see", then="stall")]}) as server:
        monkeypatch.setenv("OLLAMA_HOST", server.url)
        out = graph.invoke({"task": TASK}, context={"model": "m", "max_seconds": 1})
        assert server.client_left.wait(10)
    assert out["status"] == "exhausted"
    assert out["messages"][0].response_metadata["ended"] == "time"


def test_an_error_keeps_the_best_program():
    ran = run([ONE_PASSES, RuntimeError("out of memory")])
    assert (ran.out["status"], ran.out["program"]) == ("error", program("n + 1"))
    assert "out of memory" in ran.out["reason"]
    assert Path(ran.out["run_dir"], "program.c").read_text() == program("n + 1")


def test_a_low_recursion_limit_ends_the_run_cleanly():
    context = {"model": ScriptedModel(replies=ALL_WRONG), "protocol": "resample"}
    out = graph.invoke({"task": TASK}, {"recursion_limit": 25}, context=context)
    assert out["status"] == "exhausted" and "recursion limit" in out["reason"]


def test_the_run_folder_holds_the_record(monkeypatch):
    with MockOllama({"a": [PLAN], "b": [ONE_PASSES, RIGHT]}) as server:
        monkeypatch.setenv("OLLAMA_HOST", server.url)
        out = graph.invoke({"task": TASK}, context={"designer": "a", "programmer": "b"})
    folder = Path(out["run_dir"])
    settings, result = (
        json.loads((folder / f"{n}.json").read_text()) for n in ("settings", "result")
    )
    assert (folder / "program.c").read_text() == out["program"]
    assert len(settings["models"]["designer"]["digest"]) == 64
    assert settings["version"] == 3 and isinstance(settings["seed"], int)
    assert [test["verdict"] for test in result["check"]["tests"]] == ["passed"] * 3
    spoken = read_transcript(folder).messages
    assert sum(each.usage.output_tokens for each in spoken) == result["tokens"]["output"] > 0


def test_a_run_folder_is_never_reused():
    assert len({run([RIGHT]).out["run_dir"] for _ in range(3)}) == 3


def test_each_role_has_its_own_model_server_and_sampling():
    with MockOllama({"a": [PLAN]}) as one, MockOllama({"b": [RIGHT]}) as two:
        built = build_graph(servers={"designer": one.url, "programmer": two.url})
        context = {"designer": "a", "programmer": "b", "judge_when": "off", "plan_first": True}
        context |= {"programmer_temperature": 0.1, "programmer_context_size": 1024}
        built.invoke({"task": TASK}, context=context | {"designer_reply_tokens": 99})
    assert one.requests[0]["options"]["num_predict"] == 99
    assert two.requests[0]["options"].items() >= {"temperature": 0.1, "num_ctx": 1024}.items()


def test_a_seed_fixes_each_call_and_differs_between_calls(monkeypatch):
    with MockOllama({"m": [WRONG]}) as server:
        monkeypatch.setenv("OLLAMA_HOST", server.url)
        for seed in (1, 1, 2):
            context = {"model": "m", "protocol": "resample", "max_rounds": 2, "seed": seed}
            graph.invoke({"task": TASK}, context=context)
    seeds = [request["options"]["seed"] for request in server.requests]
    assert seeds[:2] == seeds[2:4] and len(set(seeds)) == 4


def test_a_chat_asks_for_a_change_with_fresh_budgets():
    chat, config = build_graph(InMemorySaver()), {"configurable": {"thread_id": "1"}}
    first = '#include <stdio.h>\nint main(void) { int a, b; scanf("%d %d", &a, &b); '
    first += 'printf("%d\\n", a + b); }\n'
    changed = "/* Adds. */\n" + first
    programmer = ScriptedModel(replies=[first, changed])
    context = {"designer": ScriptedModel(replies=[PLAN]), "programmer": programmer, "max_rounds": 1}
    one = chat.invoke({"messages": [("user", "sum-two")]}, config, context=context)
    two = chat.invoke({"messages": [("user", "Add a comment.")]}, config, context=context)
    assert (one["status"], one["program"]) == ("solved", first)
    assert (two["status"], two["rounds"]) == ("unverified", 1) and "Adds" in two["program"]
    assert "Add a comment." in programmer.prompts[1] and first.strip() in programmer.prompts[1]
    assert two["messages"][-1].text.startswith("unverified") and "Adds" in two["messages"][-1].text


def test_a_new_task_on_a_thread_inherits_no_program():
    chat, config = build_graph(InMemorySaver()), {"configurable": {"thread_id": "1"}}
    context = {"model": ScriptedModel(replies=[RIGHT]), "protocol": "resample"}
    chat.invoke({"task": TASK}, config, context=context)
    assert chat.invoke({"task": TASK}, config, context=context)["rounds"] == 1


def test_a_fork_from_a_checkpoint_gets_a_folder_of_its_own():
    built, config = build_graph(InMemorySaver()), {"configurable": {"thread_id": "1"}}
    context = {"model": ScriptedModel(replies=[WRONG, RIGHT]), "protocol": "resample"}
    first = built.invoke({"task": TASK}, config, context=context)
    before = Path(first["run_dir"], "transcript.jsonl").read_bytes()
    second_draft = next(s for s in built.get_state_history(config) if s.next == ("programmer",))
    fork = built.invoke(None, second_draft.config, context=context)
    assert Path(first["run_dir"], "transcript.jsonl").read_bytes() == before
    assert [each.number for each in read_transcript(Path(fork["run_dir"])).messages] == [1, 2]


def test_a_python_player_survives_a_checkpointer():
    def doubles(program):
        assert program.run("3") == "6\n", "3 doubled is 6"

    task = Task(statement=TASK.statement, tests=[Player(play=doubles)])
    context = {"model": ScriptedModel(replies=[WRONG, RIGHT]), "protocol": "resample"}
    config = {"configurable": {"thread_id": "1"}}
    out = build_graph(InMemorySaver()).invoke({"task": task}, config, context=context)
    assert (out["status"], out["rounds"]) == ("solved", 2)


PROPOSAL = '{"tests": [{"input": "2", "output": "4"}, {"input": 5, "output": 11}]}'


def test_a_sentence_gets_proposed_tests_and_stays_unverified():
    ran = run([RIGHT], [PROPOSAL, PLAN], task=TASK.statement)
    assert (ran.out["status"], ran.out["rounds"]) == ("unverified", 2)
    assert "1 of the 2" in ran.out["reason"]
    saved = load_task(Path(ran.out["run_dir"], "task.toml"))
    assert saved.proposed and [case.output for case in saved.tests] == ["4", "11"]


def test_a_program_that_crashes_is_not_even_unverified():
    out = run([reply("1 / (n - n)")], [PROPOSAL, PLAN], task=TASK.statement, max_rounds=2).out
    assert out["status"] == "exhausted"


def test_a_malformed_proposal_is_passed_over():
    assert run([RIGHT], ["No tests today."], task=TASK.statement).out["status"] == "unverified"


@pytest.mark.parametrize(
    ("request_", "context", "message"),
    [
        ({"task": "fibonaci-game"}, {}, "Did you mean 'fibonacci-game'"),
        ({}, {}, "No task"),
        ({"task": "/etc/passwd"}, {}, "no built-in task"),
        ({"task": {"statement": "a b", "tests": [{"play": "os:system"}]}}, {}, "not loaded"),
        ({"task": TASK}, {"sandbox": "none"}, "sandbox"),
        ({"task": TASK}, {"max_round": 1}, "Did you mean 'max_rounds'"),
        ({"task": TASK}, {"draft_prompt": "{secret}"}, "no placeholder"),
    ],
)
def test_bad_input_is_refused_before_anything_is_made(request_, context, message, runs):
    with pytest.raises(ValueError, match=message) as raised:
        graph.invoke(request_, context=context)
    assert (context or isinstance(raised.value, InputError)) and not runs.exists()


@pytest.mark.parametrize("model", ["hf:some/model", "openai:some-model"])
def test_a_context_cannot_start_a_download_or_spend_a_key(model, monkeypatch):
    with MockOllama({}) as server:
        monkeypatch.setenv("OLLAMA_HOST", server.url)
        out = graph.invoke({"task": TASK}, context={"model": model})
    assert out["status"] == "error" and "PAIRWATCH_ALLOW" in out["reason"]


def test_a_chat_can_be_passed_whole_without_a_thread():
    adds = (Path(__file__).parents[1] / "solutions/sum-two/right.c").read_text()
    programmer = ScriptedModel(replies=[adds, adds.replace("    ", "\t")])
    context = {"designer": ScriptedModel(replies=[PLAN]), "programmer": programmer}
    first = graph.invoke({"messages": [("user", "sum-two")]}, context=context)
    chat = [*first["messages"], ("user", "Indent it with tabs.")]
    second = graph.invoke({"messages": chat}, context=context)
    assert second["status"] == "unverified" and "\t" in second["program"]
    assert adds.strip() in programmer.prompts[1] and "with tabs" in programmer.prompts[1]


def test_a_model_that_says_nothing_is_a_finding_not_an_error():
    context = {"model": FakeListChatModel(responses=["", RIGHT])}
    out = graph.invoke({"task": TASK}, context=context)
    assert (out["status"], out["findings"][0]["kind"]) == ("solved", "degenerate")


def test_without_tests_a_given_program_that_stays_as_it_is_is_unverified():
    out = run([RIGHT], [PROPOSAL, PLAN], TASK.statement, program("2 * n"), max_rounds=2).out
    assert out["status"] == "unverified" and "unchanged" in out["reason"]


def test_without_tests_a_mechanical_fix_is_not_the_change_that_was_asked_for():
    given = "int main(void) { return INT_MAX < 0; }"
    out = run([RIGHT], [PROPOSAL, PLAN], TASK.statement, given).out
    assert (out["status"], out["program"]) == ("unverified", program("2 * n"))


ADDS = (Path(__file__).parents[1] / "solutions/sum-two/right.c").read_text()


@pytest.mark.parametrize("greeting", ["hello", "Good morning to you."])
def test_a_chat_survives_a_greeting(greeting):
    chat, config = build_graph(InMemorySaver()), {"configurable": {"thread_id": "1"}}
    context = {"model": ScriptedModel(replies=[ADDS])}
    for words in (greeting, "sum-two"):
        out = chat.invoke({"messages": [("user", words)]}, config, context=context)
    assert out["status"] == "solved"
    assert [m.id for m in chat.get_state(config).values["messages"]] == [
        m.id for m in out["messages"]
    ]


def test_a_sentence_after_a_greeting_is_the_task():
    chat = [("user", "hello"), ("ai", "There is no such task."), ("user", TASK.statement)]
    out = graph.invoke({"messages": chat}, context={"model": ScriptedModel(replies=[RIGHT])})
    assert read_transcript(out["run_dir"]).header.task == TASK.statement


@pytest.mark.parametrize("blank", [None, ""])
def test_what_a_form_sends_for_untouched_fields_is_unset(blank):
    model = ScriptedModel(replies=[RIGHT])
    context = dict.fromkeys(Context.model_fields, blank) | {"model": model}
    context |= {"thresholds": {"stop_points": blank, "off": blank}, "prompts": {"system": blank}}
    tests = [{"input": "1", "output": "2", "match": None}]
    task = dict.fromkeys(Task.model_fields, blank) | {"statement": "Double it.", "tests": tests}
    out = graph.invoke({"task": task, "program": blank, "messages": blank}, context=context)
    assert out["status"] == "solved" and out["messages"][0].name == "programmer"
    assert default_prompt("system") in model.prompts[0] and "Write the complete" in model.prompts[0]


@pytest.mark.parametrize("keys", [["folder"], ["folder", "key", "size"]])
def test_a_thread_cannot_be_pointed_at_another_runs_folder(keys):
    built, context = build_graph(InMemorySaver()), {"model": ScriptedModel(replies=[RIGHT])}
    theirs, mine = ({"configurable": {"thread_id": name}} for name in ("theirs", "mine"))
    for thread in (theirs, mine):
        built.invoke({"task": TASK}, thread, context=context, interrupt_before=["check"])
    other, own = (built.get_state(thread).values["run"] for thread in (theirs, mine))
    before = sorted((each, each.stat().st_size) for each in Path(other["folder"]).parent.rglob("*"))
    built.update_state(mine, {"run": own | {key: other[key] for key in keys} | {"version": 2}})
    with pytest.raises(InputError, match="does not name a run folder of this thread"):
        built.invoke(None, mine, context=context)
    assert all(each.stat().st_size == size for each, size in before)
    assert built.invoke(None, theirs, context=context)["status"] == "solved"


def test_checkpoints_grow_in_step_with_the_conversation(tmp_path):
    """Past several of the points at which LangGraph would store all the messages again."""
    sizes = []
    for rounds in (15, 150):
        context = {"model": ScriptedModel(replies=["No. " * 500]), "protocol": "free"}
        context |= {
            "max_rounds": rounds,
            "designer_context_size": 256,
            "programmer_context_size": 256,
        }
        with SqliteSaver.from_conn_string(str(file := tmp_path / f"{rounds}.sqlite")) as saver:
            build_graph(saver).invoke(
                {"task": TASK}, {"configurable": {"thread_id": "1"}}, context=context
            )
        sizes.append(file.stat().st_size)
    assert sizes[1] < 11 * sizes[0]


def test_no_checkpointer_stores_the_task_again_at_each_step(tmp_path):
    task = Task(statement=TASK.statement, tests=[Case(input="1" + " " * 10**6, output="2")])
    sizes = []
    for rounds in (1, 4):
        context = {"model": ScriptedModel(replies=ALL_WRONG), "max_rounds": rounds}
        with SqliteSaver.from_conn_string(str(file := tmp_path / f"{rounds}.sqlite")) as saver:
            build_graph(saver).invoke(
                {"task": task}, {"configurable": {"thread_id": "1"}}, context=context
            )
        sizes.append(file.stat().st_size)
    assert sizes[1] - sizes[0] < 10**6
