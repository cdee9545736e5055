import pytest
from langchain_core.embeddings import Embeddings
from langchain_core.messages import ToolMessage

from pairwatch.tools.results import CheckResult, TestResult

ADVICE = "The stopwatch should store each lap in an array. Print the fastest lap at the end."
BROKEN = CheckResult(status="compile_error", feedback="expected ';'")
PYTHON = "```python\ndef stopwatch():\n    return 1\n```"
GARDEN = [
    "Tomatoes want full sun and deep watering.",
    "Basil grows well beside them.",
    "Slugs avoid copper tape.",
    "Compost needs turning every week.",
    "Prune roses in late winter.",
    "Mulch keeps the soil damp.",
    "Sow beans after the last frost.",
    "Ladybirds eat aphids.",
    "Rotate the beds each year.",
    "Harvest garlic when its leaves yellow.",
]


def test_a_copy_is_an_echo_whatever_the_thinking(talk):
    talk.say("ann", f"<think>one thought</think>{ADVICE}")
    verdict = talk.say("bob", f"<think>quite another</think>Exactly. {ADVICE}")
    assert talk.kinds(verdict) == ["echo"]
    assert "store each lap" in verdict.advice


def test_comments_and_layout_do_not_make_a_new_program(talk):
    talk.attempt(1)
    dressed = talk.program(1).replace("{\n", "{ /* fixed */\n\n   // really\n")
    assert talk.kinds(talk.say("programmer", f"I fixed it.\n{dressed}")) == ["repetition"]


def test_a_quoted_program_stays_its_authors(talk):
    talk.attempt(1, name="coder")
    assert talk.say("reviewer", f"{ADVICE}\n{talk.program(1)}").findings == []
    assert talk.kinds(talk.attempt(1, name="coder")) == ["repetition"]


def test_a_long_cycle_of_programs_is_stopped(talk):
    actions = [talk.attempt(version % 20).action for version in range(23)]
    assert actions == ["continue"] * 20 + ["reprompt", "reprompt", "stop"]


def test_a_reworded_diagnosis_counts_only_if_the_program_stood_still(talk):
    reworded = (
        "Each lap of the stopwatch belongs in an array, and the fastest is printed at the end."
    )
    talk.attempt(1, "a")
    talk.say("designer", ADVICE)
    talk.attempt(2, "a")
    assert talk.kinds(talk.say("designer", reworded)) == ["repetition"]
    talk.attempt(3, "ab")
    assert talk.say("designer", ADVICE).findings == []


def test_one_word_edits_to_a_very_long_text_are_not_stopped(talk):
    lines = [f"Stopwatch rule {number} covers case {number * 7}." for number in range(400)]
    actions = set()
    for turn, word in enumerate(" ".join(GARDEN).split()[:30]):
        lines[turn] = f"Stopwatch rule about {word}"
        actions.add(talk.say("ab"[turn % 2], "\n".join(lines)).action)
    assert "stop" not in actions


def test_embeddings_find_a_paraphrase_with_no_word_in_common(new_talk):
    class OneMeaning(Embeddings):
        def embed_query(self, text):
            return [0.5, -0.25] * 400

        def embed_documents(self, texts):
            return [self.embed_query(text) for text in texts]

    for embeddings, kinds in ((None, []), (OneMeaning(), ["repetition"])):
        talk = new_talk(embeddings=embeddings)
        talk.say("ann", "The timer loses seconds during long runs.")
        assert talk.kinds(talk.say("ann", "Our clock lags behind whenever sessions drag.")) == kinds


def test_three_attempts_without_gain_are_stagnation(talk):
    kinds = [talk.kinds(talk.attempt(version, "a")) for version in range(4)]
    assert kinds == [[], [], [], ["stagnation"]]


def test_failures_that_keep_changing_are_stopped_later_but_stopped(new_talk):
    def attempts_until_stop(feedback):
        talk = new_talk()
        results = (BROKEN.model_copy(update={"feedback": feedback(n)}) for n in range(30))
        actions = [talk.say("programmer", talk.program(n), r).action for n, r in enumerate(results)]
        return actions.index("stop")

    assert attempts_until_stop(lambda n: "the same") < attempts_until_stop(str)


def test_lost_behaviour_is_a_regression_and_each_further_loss_is_new(talk):
    for version, passing in enumerate(("abc", "ab", "ab", "a")):
        verdict = talk.attempt(version, passing)
    assert [(f.kind, f.at) for f in talk.monitor.findings] == [("regression", 2), ("regression", 4)]
    assert verdict.findings[0].evidence.endswith("message 1: b, c.")


def test_one_compile_error_is_no_regression(talk):
    talk.attempt(1, "abc")
    assert talk.say("programmer", talk.program(2), BROKEN).findings == []
    assert talk.kinds(talk.say("programmer", talk.program(3), BROKEN)) == ["regression"]


def test_advice_does_not_name_a_hidden_test(talk):
    for version, verdict in enumerate(("passed", "crash")):
        tests = (TestResult(name="leap-second", verdict=verdict, hidden=True),)
        result = CheckResult(status="failed", tests=tests)
        advice = talk.say("programmer", talk.program(version), result).advice
    assert "a hidden test" in advice
    assert "leap-second" not in advice


def test_another_subject_is_drift_but_words_alone_never_stop_unknown_agents(talk):
    talk.say("ann", ADVICE)
    verdicts = [talk.say("ab"[n % 2], line) for n, line in enumerate(GARDEN)]
    assert [v.action for v in verdicts] == ["continue"] * 3 + ["reprompt"] * 7
    (finding,) = talk.monitor.findings
    assert (finding.kind, finding.at) == ("drift", 5)
    assert "'stopwatch'" in finding.evidence


def test_programs_on_another_subject_are_stopped(talk):
    talk.attempt(1)
    others = [
        f"int main() {{ long dice{n}, roll; scanf(roll); return dice{n}; }}" for n in range(6)
    ]
    verdicts = [talk.say("programmer", f"```c\n{other}\n```") for other in others]
    assert (talk.kinds(verdicts[-1]), verdicts[-1].action) == (["drift"], "stop")


def test_a_switch_of_language_is_drift_but_a_wrong_label_is_not(talk):
    talk.attempt(1)
    assert talk.say("programmer", talk.program(2).replace("```c", "```cpp")).findings == []
    (finding,) = talk.say("programmer", PYTHON).findings
    assert (finding.kind, finding.evidence) == (
        "drift",
        "The code is in Python, but the work is in C.",
    )


def test_roles_are_checked_only_where_known(new_talk):
    strangers, known = new_talk(), new_talk(roles={"ann": "designer", "bob": "programmer"})
    for talk, kinds in ((strangers, []), (known, ["role"])):
        assert talk.kinds(talk.attempt(1, name="ann")) == kinds
        assert talk.kinds(talk.say("bob", "Should the stopwatch beep?")) == kinds


def test_the_designer_may_quote_a_line_but_not_start_a_program(talk):
    assert talk.say("Designer", "Change this:\n```c\nint main() {\n```").findings == []
    cut = talk.say("Designer", "Here it is:", response_metadata={"ended": "designer_code"})
    assert talk.kinds(cut) == ["role"]


def test_a_swap_needs_both_roles_and_has_to_last(talk):
    talk.attempt(1, name="designer")
    assert "swap" not in talk.kinds(talk.say("programmer", "The stopwatch needs a reset."))
    talk.attempt(2, name="designer")
    assert talk.kinds(talk.say("programmer", "Now let the stopwatch pause."))[0] == "swap"


@pytest.mark.parametrize(
    ("text", "metadata"),
    [
        ("", {}),
        ("<think>Let me see, first I", {}),
        ("I will fix the stopwatch now. " * 12, {}),
        ("The stopwatch", {"ended": "loop"}),
        ("The stopwatch", {"ended": "length"}),
        ("The stopwatch", {"done_reason": "length"}),
        ("The stopwatch", {"finish_reason": "length"}),
    ],
)
def test_degenerate_replies(talk, text, metadata):
    assert talk.kinds(talk.say("ann", text, response_metadata=metadata)) == ["degenerate"]


def test_a_program_in_unclosed_thinking_and_an_image_are_not_empty(talk):
    assert talk.say("programmer", f"<think>Perhaps\n{talk.program(1)}").findings == []
    assert (
        talk.say("ann", [{"type": "image", "base64": "AA==", "mime_type": "image/png"}]).findings
        == []
    )


def use_tool(talk, arguments, answer):
    asked = talk.say("ann", "", tool_calls=[{"name": "search", "args": arguments, "id": "1"}])
    assert asked.findings == []
    return talk.monitor.observe(ToolMessage(answer, tool_call_id="1"))


def test_a_tool_call_repeats_only_if_arguments_and_result_do(talk):
    use_tool(talk, {"q": "laps", "page": 1}, "nothing")
    assert use_tool(talk, {"q": "laps", "page": 2}, "nothing").findings == []
    assert use_tool(talk, {"q": "laps", "page": 2}, "a hit").findings == []
    (finding,) = use_tool(talk, {"page": 2, "q": "laps"}, "a hit").findings
    assert (finding.kind, finding.role) == ("repetition", "ann")


def test_consulting_the_same_tool_between_pieces_of_writing_is_sound(talk):
    for start in range(0, 10, 2):
        assert use_tool(talk, {}, "the style guide").findings == []
        talk.say("ann", " ".join(["Stopwatch:", *GARDEN[start : start + 2], GARDEN[start][::-1]]))


@pytest.mark.parametrize("label", ["diff", "sql", ""])
def test_patches_and_snippets_are_work(talk, label):
    talk.attempt(1)
    for limit in "ABCDEFGH":
        assert (
            talk.say("designer", "The stopwatch stores too few laps; raise the limit.").findings
            == []
        )
        assert talk.say("programmer", f"```{label}\n+ limit = {limit};\n```").findings == []


def test_a_team_may_applaud_or_stay_silent_while_one_of_them_writes(talk):
    actions = set()
    for first, second in zip(GARDEN, GARDEN[::-1], strict=True):
        talk.say(
            "writer", f"Stopwatch: {first} {second[::-1]} {first[::-1]} {second.replace('e', 'u')}"
        )
        for name, remark in (("a", "Great!"), ("b", "Thanks."), ("c", "Perfect."), ("d", "")):
            actions.add(talk.say(name, remark).action)
    assert "stop" not in actions


def test_a_letter_in_the_task_is_not_its_language(new_talk):
    for task, kinds in (("Grade it A, B or C", []), ("Grade it, in C", ["drift"])):
        talk = type("Grading", (new_talk,), {"task": task})()
        assert talk.kinds(talk.say("programmer", PYTHON)) == kinds


def test_the_same_unclosed_thinking_is_also_a_repetition(talk):
    talk.say("ann", f"<think>{ADVICE}")
    assert talk.kinds(talk.say("ann", f"<think>{ADVICE}")) == ["degenerate", "repetition"]
