"""A small model writes a part again, where a larger one repairs the whole."""

import pytest
from doubling import ALL_WRONG, PLAN, RIGHT, TASK, WRONG, program
from mock_ollama import MockOllama
from running import run

from pairwatch.graph import build_graph
from pairwatch.tools.transcripts import read_transcript


def ending(expression):
    return f'\n    printf("%d\\n", {expression});\n}}\n```'


def asked(transcript):
    return " ".join(message.prompt for message in transcript.messages)


def served(size, replies, given=None, sized="p", **settings):
    with MockOllama({"d": [PLAN], "p": replies}, sizes={sized: size}) as server:
        built = build_graph(servers=dict.fromkeys(("designer", "programmer", "judge"), server.url))
        context = {"designer": "d", "programmer": "p", **settings}
        out = built.invoke({"task": TASK, "program": given}, context=context)
    return out, read_transcript(out["run_dir"]), server.requests


@pytest.mark.parametrize(
    ("size", "settings", "prompts"),
    [
        ("1.7B", {}, "draft rewrite"),
        ("360M", {}, "draft rewrite"),
        ("14B", {}, "draft diagnose repair"),
        ("", {}, "draft diagnose repair"),
        ("7B", {"repair": "part"}, "draft rewrite"),
        ("1.7B", {"repair": "whole"}, "draft diagnose repair"),
        ("1.7B", {"programmer_thinking": True}, "draft diagnose repair"),
        ("1.7B", {"given": program("n")}, "diagnose repair diagnose repair"),
        ("1.7B", {"sized": "d"}, "draft repair"),
        ("1.7B", {"sized": "d", "repair": "whole"}, "draft diagnose repair"),
        ("1.7B", {"protocol": "resample"}, "draft draft"),
    ],
)
def test_the_way_follows_the_models_size(size, settings, prompts):
    out, transcript, _ = served(size, [WRONG, RIGHT], **settings)
    assert (out["status"], asked(transcript)) == ("solved", prompts)


def test_the_programmer_goes_on_from_the_reading_with_the_failure():
    out, transcript, requests = served("1.7B", [WRONG, ending("2 * n") + " And more talk."])
    *_, request, started = requests[-1]["messages"]
    assert started["role"] == "assistant" and started["content"].endswith('scanf("%d", &n);')
    assert 'Actual output: "-1' in request["content"]
    assert not any("-n" in str(each) for each in requests)
    assert [each["options"]["temperature"] for each in requests] == [0.5, 0.8]
    last = transcript.messages[-1]
    assert last.content[slice(*last.wrote)] == ending("2 * n")
    assert (out["status"], out["program"]) == ("solved", program("2 * n"))


def test_a_wasted_rewrite_is_followed_by_fresh_drafts():
    ran = run([WRONG, ending("n + 5"), ALL_WRONG[0], RIGHT], repair="part")
    assert asked(ran.transcript) == "draft rewrite draft draft"


def test_a_rewrite_that_gains_gets_another():
    ran = run([WRONG, ending("n + 1"), ending("2 * n")], repair="part")
    assert (ran.out["status"], asked(ran.transcript)) == ("solved", "draft rewrite rewrite")


def test_tokens_too_few_for_a_draft_go_to_rewrites():
    long = WRONG.replace("int n;", f"int n; /* {' '.join(map(str, range(100)))} */")
    out, transcript, _ = served("1.7B", [long, ending("5"), ending("2 * n")], max_tokens=200)
    assert (out["status"], asked(transcript)) == ("solved", "draft rewrite rewrite")


def test_rewrites_that_never_help_end_in_a_stop():
    ran = run([WRONG], repair="part", restarts=0)
    assert (ran.out["status"], ran.out["program"]) == ("stopped", program("-n"))


def test_an_empty_rewrite_is_a_finding():
    assert "degenerate" in run([WRONG, "", RIGHT], repair="part").kinds


def test_a_hint_is_asked_for_once_if_the_user_has_worded_one():
    replies = [WRONG, ending("n + 1"), ending("2 * n")]
    ran = run(replies, repair="part", hint_prompt="{task} Give a hint.")
    assert asked(ran.transcript) == "draft hint rewrite rewrite"
    assert PLAN in ran.programmer.prompts[1]
