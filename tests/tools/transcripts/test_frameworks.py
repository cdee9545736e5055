"""Other frameworks' logs: each tells the same story, and each has ways of its own."""

import contextlib
import gzip
import io
import json
import re

import agent_logs as logs
import pytest
from agent_logs import STEPS, TASK, Ran, claude_line, lines, otlp_span, say
from hypothesis import given, settings
from hypothesis import strategies as st
from sample_logs import said, save

from pairwatch.tools.errors import InputError
from pairwatch.tools.transcripts import read_conversations, read_log
from pairwatch.tools.transcripts.growing import Tail
from pairwatch.tools.transcripts.logs import read_stream

seeded = settings(derandomize=True, deadline=None, database=None, max_examples=200)
by_name = {"ids": lambda writer: writer.__name__}
words = st.sampled_from(["make", "é 😀", "a\nb", "x < y", "{z}"])
stories = st.lists(st.builds(Ran, words, words, words, st.booleans()), min_size=1, max_size=4)


def read(records):
    [log] = read_stream(io.BytesIO(lines(records).encode()))
    return log


def assert_tells(log, steps):
    assert len(log.messages) == 2 * len(steps)
    for step, reply, answer in zip(steps, log.messages[::2], log.messages[1::2], strict=True):
        [call] = reply.tool_calls
        assert (reply.content, [*call["args"].values()]) == (step.thought, [step.command])
        assert (answer.tool_call_id, answer.failed) == (call["id"], step.failed)
        assert step.output in answer.content
    numbers = [message.number for message in log.messages]
    assert numbers == sorted(set(numbers))


@pytest.mark.parametrize("writer", logs.WRITERS, **by_name)
def test_each_format_tells_the_story_as_json_as_lines_and_zipped(tmp_path, writer):
    records = writer(TASK, STEPS)
    whole = json.dumps(records if records[1:] else records[0], indent=1)
    (tmp_path / "c.jsonl.gz").write_bytes(gzip.compress(lines(records).encode()))
    for file in (
        save(tmp_path / "a.json", whole),
        save(tmp_path / "b", lines(records)),
        "c.jsonl.gz",
    ):
        log = read_log(tmp_path / file)
        assert_tells(log, STEPS)
        assert log.header.task == ("" if writer is logs.codex_exec else TASK)
        assert log.source == str(tmp_path / file)


@seeded
@given(writer=st.sampled_from(logs.WRITERS), steps=stories)
def test_any_story_survives_any_format_and_reads_the_same_when_followed(writer, steps):
    log = read(writer(TASK, steps))
    assert_tells(log, steps)
    if writer in logs.FOLLOWABLE:
        tail = Tail(io.BytesIO(lines(writer(TASK, steps)).encode()))
        followed = [(start.header, [*said]) for start, said in tail.conversations(pytest.fail)]
        assert followed == [(log.header, log.events)]


def places(value):
    keys = (
        value if isinstance(value, dict) else range(len(value)) if isinstance(value, list) else ()
    )
    for key in keys:
        yield value, key
        yield from places(value[key])


JUNK = [None, 7, True, "", "user", [], {}, [[]], [{}], ["a"], {"type": []}, [{"type": "text"}]]


@settings(seeded, max_examples=500)
@given(writer=st.sampled_from(logs.WRITERS), place=st.integers(0, 999), junk=st.sampled_from(JUNK))
def test_a_log_with_any_value_replaced_is_read_or_refused(writer, place, junk):
    records = writer(TASK, STEPS)
    found = list(places(records))
    holder, key = found[place % len(found)]
    holder[key] = junk
    with contextlib.suppress(InputError):
        for log in read_stream(io.BytesIO(lines(records).encode())):
            assert [message.as_langchain() for message in log.messages]


@pytest.mark.parametrize("wrap", [lines, json.dumps, lambda runs: json.dumps({"runs": runs})])
def test_each_of_several_conversations_has_a_source_of_its_own(tmp_path, wrap):
    messages = logs.anthropic(TASK, STEPS)
    runs = [{"id": "a", "messages": messages}] * 2 + [messages, *logs.tau_bench(TASK, STEPS)]
    file = save(tmp_path / "runs.json", wrap(runs))
    sources = [log.source.removeprefix(str(file)) for log in read_conversations(file)]
    assert sources == ["#a", "#a-2", "#3", "#3-0"]
    with pytest.raises(InputError, match="holds several conversations"):
        read_log(file)


def test_a_bad_conversation_loses_no_other_and_is_met_only_when_reached(tmp_path):
    good = {"messages": logs.anthropic(TASK, STEPS)}
    file = save(tmp_path / "runs.jsonl", lines([good, {"messages": [7]}, {"id": "x"}, good]) + "{;")
    errors = []
    found = read_conversations(file, errors.append)
    assert (next(found).source[-2:], errors) == ("#1", [])
    assert next(found).source.endswith("#4")
    assert "#2, message 1: expected an object" in str(errors[0])
    assert "#x, unlike the others, holds no list" in str(errors[1])
    with pytest.raises(InputError, match="line 5, column 2: not valid JSON"):
        next(found)


def test_a_file_that_fits_no_reader_says_what_was_looked_for_and_found():
    with pytest.raises(InputError, match=r"Looked for: .*OpenHands.*Found the keys: mesages"):
        read([{"mesages": [say("user", "Hello")]}])


def test_a_cut_archive_is_refused(tmp_path):
    (tmp_path / "a.json.gz").write_bytes(gzip.compress(b"[]" * 99)[:-9])
    with pytest.raises(InputError, match="cannot be unzipped"):
        read_log(tmp_path / "a.json.gz")


def test_several_results_in_one_message_are_kept_apart():
    uses, results = (
        [write(n, step) for n, step in enumerate(STEPS)] for write in (logs.use, logs.result)
    )
    log = read(
        [say("assistant", uses), say("user", [*results, *logs.text("Hurry.")]), say("ai", "Ok")]
    )
    assert [(m.number, m.content, m.tool_call_id, m.failed) for m in log.messages[1:]] == [
        (2, "2 failed", "c0", True),
        (3, "a.c", "c1", False),
        (4, "Hurry.", "", False),
        (5, "Ok", "", False),
    ]


def test_ag2s_tool_responses_are_read_once_each():
    responses = [say("tool", f"r{n}", tool_call_id=f"c{n}") for n in (0, 1)]
    calls = [logs.call(n, step) for n, step in enumerate(STEPS)]
    log = read(
        [
            say("assistant", None, tool_calls=calls),
            say("tool", "r0\n\nr1", tool_responses=responses),
        ]
    )
    assert [(m.tool_call_id, m.content) for m in log.messages[1:]] == [("c0", "r0"), ("c1", "r1")]


def test_results_that_are_images_or_data_still_differ():
    images = [[{"type": "image", "source": {"data": data}}] for data in ("AA", "AB")]
    data = [[{"type": "file", "path": path}] for path in ("a", "b")]
    log = read([say("tool", content) for content in images + data])
    assert len({message.content for message in log.messages}) == 4


def test_code_in_a_chat_is_no_call_unless_a_shell_answers():
    chat = [say("assistant", "Try:\n```bash\nls\n```"), say("user", "It printed a.c.")] * 2
    assert said(read(chat)) == [(message["role"], message["content"]) for message in chat]


def test_mini_swe_agents_complaints_and_its_submission_are_results_too():
    two = say("assistant", "```bash\nls\n```\n```bash\npwd\n```")
    complaint = say("user", "Please always provide EXACTLY ONE action, found 2.")
    submission = [say("assistant", "```bash\ngit diff\n```"), say("user", "diff --git a b")]
    log = read([say("user", TASK), two, complaint, *submission])
    assert [(len(m.tool_calls), bool(m.tool_call_id), m.failed) for m in log.messages] == [
        (1, False, False),
        (0, True, True),
        (1, False, False),
        (0, True, False),
    ]


def test_a_logged_completion_ends_with_its_reply():
    [record] = logs.openhands_completion(TASK, STEPS)
    record["fncall_response"] = {"choices": [{"message": say("assistant", "Done.")}]}
    assert said(read([record]))[-1] == ("assistant", "Done.")


def test_openhands_early_pairs_of_action_and_observation():
    opening, _, action, nothing, seen = logs.openhands_events(TASK, STEPS[:1])
    assert_tells(read([{"history": [[opening, nothing], [action, seen]]}]), STEPS[:1])


def test_a_swe_agent_demonstration_has_only_its_history():
    step = STEPS[1]
    reply = say("assistant", "All of it.", thought=step.thought, action=step.command, agent="main")
    assert_tells(read([{"history": [say("user", TASK), reply, say("user", step.output)]}]), [step])


def test_claude_code_names_a_subagent_counts_tokens_once_and_reports_a_broken_line(caplog):
    helper = claude_line("assistant", "Found it.", "m9", isSidechain=True, agentId="a1")
    log = read([*logs.claude_code(TASK, STEPS), {"type": "user", "message": 7}, helper])
    assert said(log)[-1] == ("subagent a1", "Found it.")
    assert sum(m.usage.output_tokens for m in log.messages if m.usage) == 3 * 4
    assert "message 13: expected an object" in caplog.text


def test_codex_results_lose_their_timings():
    first, again = read(logs.codex(TASK, STEPS[:1] * 2)).messages[1::2]
    assert first.content == again.content
    output = json.dumps({"output": "no", "metadata": {"exit_code": 2, "duration_seconds": 0.3}})
    early = [{"record_type": "state"}, {"type": "function_call_output", "output": output}]
    assert [(m.content, m.failed) for m in read(early).messages] == [("no", True)]


def test_traces_are_grouped_by_conversation_and_speakers_named_by_their_agent_span():
    def turn(trace, start, chat, reply):
        request = {"contents": [{"role": "user", "parts": [{"text": f"Question {start}"}]}]}
        response = {"content": {"role": "model", "parts": [{"text": reply}]}}
        adk = {"llm_request": request, "llm_response": response}
        model = {f"gcp.vertex.agent.{key}": json.dumps(value) for key, value in adk.items()}
        agent = {"gen_ai.agent.name": "clerk", "gen_ai.conversation.id": chat}
        return [
            otlp_span(trace, start, agent, "", trace),
            otlp_span(reply, start, model, trace, trace),
        ]

    spans = [*turn("t1", 9, "x", "A"), *turn("t2", 10, "y", "B"), *turn("t3", 11, "x", "C")]
    assert {log.source: said(log) for log in read_stream(io.BytesIO(lines(spans).encode()))} == {
        "<stdin>#x": [("clerk", "A"), ("user", "Question 11"), ("clerk", "C")],
        "<stdin>#y": [("clerk", "B")],
    }


def test_spans_from_the_console_with_an_event_for_each_message():
    events = [
        {"name": "gen_ai.user.message", "attributes": {"content": json.dumps([{"text": TASK}])}},
        {"name": "gen_ai.choice", "attributes": {"message": json.dumps([{"text": "Done."}])}},
    ]
    log = read([{"name": "chat", "context": {"trace_id": "t", "span_id": "s"}, "events": events}])
    assert (log.header.task, said(log)) == (TASK, [("assistant", "Done.")])


def test_a_trace_without_messages_says_how_to_record_them():
    with pytest.raises(InputError, match="CAPTURE_MESSAGE_CONTENT"):
        read([otlp_span("s", 1, {"gen_ai.operation.name": "chat"})])


def test_a_bare_ag2_history_opens_with_its_task_but_a_programmers_first_reply_is_kept():
    log = read(logs.ag2(TASK, STEPS)[0]["chat_history"])
    assert log.header.task == TASK
    assert_tells(log, STEPS)
    pair = [say("assistant", "code", name="Programmer"), say("user", "advice", name="Designer")]
    assert said(read(pair)) == [("programmer", "code"), ("designer", "advice")]


@pytest.mark.parametrize("spelling", [r'"\2"', r"\2.0"])
@pytest.mark.parametrize("writer", [logs.openhands_events, logs.codex_exec, logs.otlp], **by_name)
def test_an_exit_code_may_be_quoted_or_have_a_point(writer, spelling):
    text = re.sub(r'(code": )(\d)', rf"\1{spelling}", lines(writer(TASK, STEPS)))
    assert_tells(read(map(json.loads, text.splitlines())), STEPS)


def test_a_codex_message_with_an_image_is_read_once():
    records = logs.codex(TASK, STEPS)
    records[2]["payload"]["content"][:0] = logs.text("<image name=[Image #1]>") + logs.text(
        "</image>"
    )
    assert_tells(read(records), STEPS)


def test_gemini_clis_bookkeeping_is_neither_an_error_nor_news():
    assert read(logs.gemini_lines(TASK, STEPS)).messages[-1].content == "Output: a.c\n"


def spoken(operation, *answers):
    def parts(role, words):
        return {"role": role, "parts": [{"type": "text", "content": words}]}

    return {
        "gen_ai.operation.name": operation,
        "gen_ai.input.messages": json.dumps([parts("user", TASK)]),
        "gen_ai.output.messages": json.dumps([parts("assistant", each) for each in answers]),
    }


def test_a_tool_span_that_failed_has_its_error_for_a_result_and_comes_before_the_answer():
    tool = {"gen_ai.tool.name": "make", "gen_ai.tool.call.id": "c", "error.type": "Timeout"}
    log = read(
        [
            otlp_span("agent", 1, spoken("invoke_agent", "I gave up.")),
            otlp_span("t", 2, tool, parentSpanId="agent", status={"code": 2, "message": "60 s"}),
        ]
    )
    told = [(each.content, each.failed) for each in log.messages]
    assert told == [("", False), ("Timeout: 60 s", True), ("I gave up.", False)]


def test_further_choices_of_one_model_call_are_no_further_turns():
    log = read([otlp_span("chat", 1, spoken("chat", "Yes.", "Yes.", "Yes."))])
    assert [each.content for each in log.messages] == ["Yes."]


@seeded
@given(st.data())
def test_a_log_torn_anywhere_in_its_last_line_is_read_up_to_there(data):
    records = logs.claude_code(TASK, STEPS)
    last = {"type": "user", "message": say("user", "é 😀"), "seen": [True, None, -1.5e-7]}
    line = json.dumps(last, ensure_ascii=data.draw(st.booleans())).encode()
    torn = line[: data.draw(st.integers(1, len(line) - 1))]
    assert [*read_stream(io.BytesIO(lines(records).encode() + torn))] == [read(records)]
