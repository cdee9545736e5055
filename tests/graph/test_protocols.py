"""What each protocol shows the models, and how it treats their replies."""

import pytest
from doubling import ALL_WRONG, ONE_PASSES, PLAN, RIGHT, TASK, WRONG, program, reply
from mock_ollama import MockOllama, Status
from running import run

from pairwatch.evals.dimensions import score
from pairwatch.graph import build_graph, graph
from pairwatch.tools.models import ScriptedModel
from pairwatch.tools.tasks import Case, Task

ASKING = reply("2 * n", before='    printf("Enter a number: ");\n')
RAMBLING = "".join(f"Point {word} matters for the integer.\n" for word in "abcdefghijklmnopqrst")


def test_guided_prompts_share_their_start_and_show_only_the_best_attempt():
    ran = run(
        [ONE_PASSES, WRONG, RIGHT], repairs=2, thresholds={"off": ["regression", "repetition"]}
    )
    diagnosis, repair = ran.designer.prompts[-1], ran.programmer.prompts[-1]
    shared = diagnosis[: diagnosis.index("You are the Designer")]
    assert repair.startswith(shared)
    assert TASK.statement in shared and "n + 1" in shared and 'Expected output: "4"' in shared
    assert "-n" not in repair and PLAN in repair


def test_no_prompt_reveals_a_hidden_case():
    ran = run([reply("n < 3 ? 2 * n : 0"), RIGHT])
    prompts = "".join(ran.designer.prompts + ran.programmer.prompts)
    assert "another input" in prompts and "4321" not in prompts and "8642" not in prompts


def test_a_prompt_can_be_overridden_by_field_or_by_name():
    ran = run([RIGHT], draft_prompt="Do it: {task} {0} {a.b}", prompts={"system": "Be kind."})
    assert ran.programmer.prompts[0].startswith(f"Be kind.\n\nDo it: {TASK.statement}")
    assert ran.programmer.prompts[0].endswith("{0} {a.b}")


@pytest.mark.parametrize(
    ("said", "ended", "kept"),
    [
        (RIGHT + "This program doubles.\n", "program_complete", RIGHT),
        (f"<think>\n{WRONG}</think>\n{RIGHT}More.", "program_complete", "2 * n"),
        ("I will start on it right now.\n" * 200, "loop", "I will start"),
    ],
)
def test_a_guided_programmer_is_cut(said, ended, kept):
    message = run([said], max_rounds=1).transcript.messages[0]
    assert message.ended == ended and kept in message.content and len(message.content) < len(said)
    assert message.usage.estimated


@pytest.mark.parametrize(
    "opening",
    [
        "",
        "Here it is:\n",
        f"This negates:\n{WRONG}So:\n",
        "In:\n```c\nint main(void) { ... }\n```\n",
    ],
)
def test_a_repair_is_cut_at_its_program_but_not_at_a_quote(opening):
    ran = run([WRONG, f"{opening}{RIGHT}It doubles now."], [PLAN], cross_check="off", fixes=False)
    repair = ran.transcript.messages[-1]
    assert (repair.prompt, repair.ended) == ("repair", "program_complete")
    assert ran.out["status"] == "solved"


def test_a_program_is_not_cut_before_its_header_has_arrived():
    main = program("TWICE(n)").replace("int main", '#include "twice.h"\nint main')
    said = f"main.c:\n```c\n{main}```\ntwice.h:\n```c\n#define TWICE(x) (2 * (x))\n```\nDone."
    assert run([said], max_rounds=1).out["status"] == "solved"


def test_a_designer_is_cut_when_it_starts_a_program():
    ran = run([RIGHT], [f"{PLAN} Here is the code:\n{WRONG}"], plan_first=True)
    assert ran.transcript.messages[0].ended == "designer_code" and "role" in ran.kinds
    assert PLAN in ran.programmer.prompts[0]
    assert (
        "#include" not in ran.programmer.prompts[0] and "Here is" not in ran.programmer.prompts[0]
    )


def test_a_designer_is_cut_when_it_has_said_enough():
    message = run([RIGHT], [RAMBLING], plan_first=True, designer_words=10).transcript.messages[0]
    assert (message.ended, message.content.count(".")) == ("enough", 2)


def test_a_fix_is_shown_and_can_be_switched_off():
    [_, fixed] = run([ASKING]).events("attempt")
    assert fixed.fixes == ['removed the prompt "Enter a number:"']
    assert run([ASKING], fixes=False, max_rounds=1).out["status"] == "exhausted"


def test_a_fix_that_does_not_help_is_dropped():
    said = reply("-n", before='    printf("Enter a number: ");\n')
    ran = run([said], max_rounds=1)
    assert len(ran.events("attempt")) == 1 and "Enter a number" in ran.out["program"]


def test_resample_asks_the_same_thing_each_time_and_never_intervenes():
    ran = run([WRONG, WRONG, ASKING, RIGHT], protocol="resample")
    assert (ran.out["rounds"], len(set(ran.programmer.prompts))) == (4, 1)
    assert not ran.designer.prompts and not ran.events("intervention") and "repetition" in ran.kinds


def test_free_follows_the_studys_script():
    chatty = RIGHT + "That is the program."
    ran = run([ASKING, chatty, WRONG], ["Tidy it up."], protocol="free", max_rounds=6)
    assert (ran.out["status"], ran.out["rounds"]) == ("solved", 6)
    assert ran.out["program"] == program("2 * n")
    assert ran.transcript.messages[2].content == chatty
    assert not any(TASK.statement in prompt for prompt in ran.designer.prompts)
    assert not any("Expected" in prompt for prompt in ran.programmer.prompts)
    assert "Enter a number" in ran.programmer.prompts[-1]
    assert "repetition" in ran.kinds and not ran.events("intervention")
    assert not any(attempt.fixes for attempt in ran.events("attempt"))


def test_free_records_the_history_that_it_drops():
    ran = run(ALL_WRONG, protocol="free", max_rounds=8, programmer_context_size=300)
    assert ran.transcript.messages[-1].dropped > 0
    assert (
        TASK.statement in ran.programmer.prompts[-1] and "n + 10" not in ran.programmer.prompts[-1]
    )


def test_free_drops_more_when_the_server_says_that_it_does_not_fit(monkeypatch):
    def at_most_four(request):
        too_long = Status(400, "the input length exceeds the context length")
        return too_long if len(request["messages"]) > 4 else WRONG

    with MockOllama({"m": at_most_four}) as server:
        monkeypatch.setenv("OLLAMA_HOST", server.url)
        context = {"model": "m", "protocol": "free", "max_rounds": 3}
        out = graph.invoke({"task": TASK}, context=context)
    assert (out["status"], out["rounds"]) == ("exhausted", 3)


SQUARE = Task(
    statement="Read an integer and print its square.", tests=[Case(input="3", output="9")]
)


def test_a_program_that_ignores_its_input_is_told_so_and_the_run_goes_on():
    ran = run([reply("9"), reply("n * n")], task=SQUARE)
    assert (ran.out["status"], ran.out["program"]) == ("solved", program("n * n"))
    assert "same answer whatever its input" in ran.programmer.prompts[1]


def test_a_program_that_keeps_ignoring_its_input_ends_unverified():
    ran = run([reply("9")], task=SQUARE)
    assert ran.out["status"] == "unverified" and "whatever its input" in ran.out["reason"]
    assert score(ran.transcript).solved is False


def test_an_edit_is_applied_to_the_program_that_was_shown():
    edit = "<<<<<<< SEARCH\n-n\n=======\n2 * n\n>>>>>>> REPLACE"
    assert run([WRONG, edit]).out["program"] == program("2 * n")


def test_an_edit_that_cannot_be_placed_is_explained_and_tried_again():
    ran = run([WRONG, "```c\nn = 2 * n;\n```", RIGHT])
    assert "could not be applied" in ran.programmer.prompts[2] and "-n" in ran.programmer.prompts[2]
    assert [each.program is None for each in ran.events("attempt")] == [False, True, False]


def test_the_compilers_warnings_reach_the_model():
    assert "Compiler warning: format" in run([reply("2.0 * n"), RIGHT]).programmer.prompts[1]


@pytest.mark.parametrize("protocol", ["guided", "resample", "free"])
def test_advice_given_to_resume_reaches_the_programmer(protocol):
    folder, model = (
        run([WRONG], protocol=protocol, max_rounds=1).out["run_dir"],
        ScriptedModel(replies=[RIGHT]),
    )
    context = {"model": model, "protocol": protocol, "max_rounds": 2}
    build_graph(resume=folder).invoke({"messages": [("user", "Use n + n.")]}, context=context)
    assert "Use n + n." in model.prompts[-1]


def test_a_long_chat_moves_the_start_of_its_prompt_only_now_and_then():
    sizes = {"designer_context_size": 2048, "programmer_context_size": 2048}
    ran = run([RIGHT], protocol="free", max_rounds=45, **sizes)
    dropped = [each.dropped for each in ran.transcript.messages if each.role == "programmer"]
    sliding = [*filter(None, dropped)]
    assert len(sliding) > 8 and len({*sliding}) <= len(sliding) / 3 + 1
