"""After a draft that fails, the Designer solves the task in Python, and that is put into C."""

import pytest
from doubling import RIGHT, WRONG, program, reply
from mock_ollama import MockOllama
from running import run

from pairwatch.evals.report.cards import cards_of
from pairwatch.graph import build_graph
from pairwatch.prompts import default_prompt
from pairwatch.prompts.templates import validate_prompt
from pairwatch.tools.c.checking.checker import check_program
from pairwatch.tools.c.find import find_program
from pairwatch.tools.models import ScriptedModel
from pairwatch.tools.runners.choosing import find_runner
from pairwatch.tools.tasks import Case, Task
from pairwatch.tools.tester.solutions import Sandboxes
from pairwatch.tools.transcripts import read_transcript

ONE = Task(statement="Print twice the integer.", tests=[Case(input="2", output="4")])
THREE = Task(
    statement=ONE.statement, tests=[Case(input=f"{n}", output=f"{2 * n}") for n in (2, 3, 5)]
)


@pytest.fixture(autouse=True)
def few_inputs(monkeypatch):
    for name in ("_MADE_ALONE", "_MADE", "_GENERATED"):
        monkeypatch.setattr(f"pairwatch.tools.tester.comparing.{name}", 12)


def python(expression):
    return f"```python\nn = int(input())\nprint({expression})\n```"


DOUBLES, ADDS, SQUARES, FAILS = map(python, ("2 * n", "n + n", "n * n", "n + 9"))
RENAMED = "```python\nx = int(input())  #Again.\nprint(x*x)\n```"


def translated(drafts, references, task=ONE, **options):
    return run(drafts, references, task, repair="translation", **options)


def asked(transcript):
    return " ".join(message.prompt for message in transcript.messages)


def test_the_first_reference_that_passes_is_translated():
    ran = translated([WRONG, RIGHT], [FAILS, DOUBLES], THREE)
    assert (ran.out["status"], ran.out["program"]) == ("solved", program("2 * n"))
    assert asked(ran.transcript) == "draft reference reference_explained translate"
    assert [each.passes for each in ran.events("reference")] == [False, True]
    prompt = ran.programmer.prompts[1]
    assert "print(2 * n)" in prompt and "n + 9" not in prompt and THREE.statement in prompt
    cards = cards_of(ran.transcript)
    assert cards[2].reference.passes and "reference in message 3" in cards[3].draft_reason


def test_a_reference_that_recites_the_example_is_translated_as_it_was_run():
    recites = "```python\ndef twice(n):\n    return 2 * n\nprint(twice(2))\n```"
    ran = translated([WRONG, RIGHT], [recites], THREE)
    assert ran.out["status"] == "solved" and "twice(2)" not in ran.programmer.prompts[1]


@pytest.mark.parametrize("later", [FAILS, SQUARES, RENAMED])
def test_a_reference_does_not_confirm_its_own_translation(later):
    ran = translated([WRONG, reply("n * n"), WRONG], [SQUARES, later])
    assert (ran.out["status"], ran.out["program"]) == ("unverified", program("n * n"))
    assert "no second solution" in ran.out["reason"]


def test_a_repair_of_a_translation_is_not_confirmed_by_its_reference_after_later_drafts():
    tests = [Case(input="2", output="4"), Case(input="0", output="0")]
    drafts = [reply("-1"), reply("n * n + n"), *(reply(f"-{k}") for k in range(2, 30))]
    ran = translated(drafts, [SQUARES, "It adds."], Task(statement=ONE.statement, tests=tests))
    assert ran.out["status"] == "stopped" and "draft" in asked(ran.transcript).split()[3:]
    programmer = ScriptedModel(replies=[reply("n * n"), WRONG])
    designer = ScriptedModel(replies=["Hm."])
    context = {"programmer": programmer, "designer": designer, "max_rounds": 40}
    out = build_graph(resume=ran.out["run_dir"]).invoke({}, context=context)
    assert (
        "repair" in asked(read_transcript(out["run_dir"])).split()[len(ran.transcript.messages) :]
    )
    assert (out["status"], out["program"]) == ("unverified", program("n * n"))


def test_a_reference_speaks_against_a_translation_that_is_not_true_to_it():
    tests = [Case(input=f"{n}", output=f"{n // 2}") for n in (2, 3, 7)]
    statement = "Read n (-100 <= n <= 100). Print half of n, rounded down."
    task = Task(statement=statement, tests=tests)
    ran = translated([WRONG, reply("n / 2"), WRONG], [python("n // 2")], task)
    assert ran.out["status"] == "unverified" and 'input "-' in ran.out["reason"]


def test_a_reference_that_was_cut_off_is_no_refusal_to_write_one():
    ran = translated([WRONG, reply("n * n")], ["Let me think again. " * 300, "Hm."])
    assert (ran.out["status"], ran.out["program"]) == ("unverified", program("n * n"))


def test_a_task_with_several_answers_gets_no_reference():
    task = Task(statement="Print any even multiple of the integer.", tests=ONE.tests)
    ran = translated([WRONG, RIGHT], ["It negates."], task)
    assert (ran.out["status"], asked(ran.transcript)) == ("solved", "draft diagnose repair")


def test_the_input_that_crashes_a_translation_is_shown():
    task = Task(statement=f"{ONE.statement} 0 <= n <= 9.", tests=THREE.tests)
    ran = translated([WRONG, reply("2 * n + 9 / n / 99"), RIGHT], [DOUBLES], task)
    assert ran.out["status"] == "solved" and "division by zero" in ran.programmer.prompts[2]


def test_the_programmers_reprompt_does_not_go_to_the_designer():
    ran = translated(["", RIGHT], [DOUBLES], THREE)
    [made] = ran.events("intervention")
    assert made.advice not in ran.designer.prompts[0]


def test_a_prompt_of_ones_own_has_to_show_the_reference():
    with pytest.raises(ValueError, match=r"leaves out {reference}"):
        validate_prompt("translate", "{task} In C89.")


def test_another_reference_confirms_it_however_many_failed_before():
    ran = translated([WRONG, RIGHT], [FAILS, FAILS, DOUBLES, ADDS])
    assert ran.out["status"] == "solved" and "2 of 2 independent" in ran.out["reason"]


def test_a_translation_and_its_reference_are_one_witness_against_a_later_draft():
    ran = translated([WRONG, reply("n * n"), RIGHT, WRONG], [SQUARES, FAILS])
    assert ran.out["status"] == "unverified" and "another solution" in ran.out["reason"]
    assert max(each.references for each in ran.events("comparison")) == 1


def test_a_pass_that_two_references_contradict_gives_way_to_a_translation():
    ran = translated([reply("n * n"), RIGHT], [DOUBLES, ADDS])
    assert (ran.out["status"], ran.out["program"]) == ("solved", program("2 * n"))
    assert asked(ran.transcript).startswith("draft reference reference_explained translate")


@pytest.mark.parametrize(
    ("draft", "reference", "then"),
    [
        (WRONG, FAILS, "reference_explained reference draft"),
        (WRONG, RIGHT, "reference_explained reference draft"),
        (reply("n * n"), FAILS, "reference_explained reference repair"),
        (reply("n +"), FAILS, "reference_explained reference repair"),
        (reply("9 / (n - n)"), FAILS, "reference_explained reference repair"),
        (WRONG, "I would double it.", "diagnose repair"),
    ],
)
def test_with_no_python_that_passes_only_a_draft_with_a_lead_is_repaired(draft, reference, then):
    ran = translated([draft, RIGHT], [*[reference] * 3, "It negates."], THREE, fixes=False)
    assert (ran.out["status"], asked(ran.transcript)) == ("solved", f"draft reference {then}")


def test_a_reference_is_translated_three_times_at_most():
    drafts = [reply(f"n + {k}") for k in range(10, 14)]
    ran = translated([*drafts, RIGHT], [DOUBLES, "It adds."], THREE)
    assert ran.out["status"] == "solved" and asked(ran.transcript).count("translate") == 3


def test_a_given_program_is_repaired():
    ran = run([RIGHT], ["It negates."], THREE, program("-n"), repair="translation")
    assert (ran.out["status"], asked(ran.transcript)) == ("solved", "diagnose repair")


def test_a_resumed_run_translates_the_reference_that_it_had():
    first_two = translated([WRONG, RIGHT], [DOUBLES], THREE).transcript.messages[:2]
    spent = sum(each.usage.output_tokens for each in first_two)
    ran = translated([WRONG], [DOUBLES], THREE, max_tokens=spent)
    assert (ran.out["status"], asked(ran.transcript)) == ("exhausted", "draft reference")
    context = {"model": ScriptedModel(replies=[RIGHT]), "max_tokens": 10_000}
    out = build_graph(resume=ran.out["run_dir"]).invoke({}, context=context)
    assert out["status"] == "solved"
    assert asked(read_transcript(out["run_dir"])) == "draft reference translate"


@pytest.mark.parametrize(
    ("sizes", "settings", "prompts"),
    [
        ({"p": "3.1B"}, {}, "draft reference translate"),
        ({"p": "8.2B"}, {}, "draft reference translate"),
        ({"p": "14B"}, {}, "draft diagnose repair"),
        ({"p": "3.1B", "d": "1.7B"}, {}, "draft repair"),
        ({"p": "3.1B"}, {"programmer_thinking": True}, "draft diagnose repair"),
        ({"p": "3.1B"}, {"cross_check": "off"}, "draft diagnose repair"),
        ({"p": "3.1B"}, {"repair": "whole"}, "draft diagnose repair"),
        ({"p": "3.1B"}, {"protocol": "resample"}, "draft draft"),
    ],
)
def test_the_default_follows_the_models_sizes(sizes, settings, prompts):
    with MockOllama({"d": [DOUBLES], "p": [WRONG, RIGHT]}, sizes=sizes) as server:
        built = build_graph(servers=dict.fromkeys(("designer", "programmer", "judge"), server.url))
        out = built.invoke(
            {"task": THREE}, context={"designer": "d", "programmer": "p", **settings}
        )
    assert (out["status"], asked(read_transcript(out["run_dir"]))) == ("solved", prompts)


def test_the_worked_example_is_right_in_both_languages():
    outputs = {"s-u-m": "5 SUM", "mean": "1.67"}
    cases = [Case(input=f"3 5\n4 9 1\n{text}\n", output=said) for text, said in outputs.items()]
    task, runner = Task(statement="Add or average.", tests=cases), find_runner()
    in_c = find_program(default_prompt("translate_example_reply"))
    assert check_program(in_c, task, runner).status == "passed"
    with Sandboxes(task, runner) as sandboxes:
        assert sandboxes.references([default_prompt("translate_example")])
