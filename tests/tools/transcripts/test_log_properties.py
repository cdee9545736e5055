"""Whatever is said survives every format, and whatever is saved is read or cleanly refused."""

import contextlib
import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sample_logs import FIXED, TASK, chat, csv_text, openai, save, save_workbook

from pairwatch.evals.replay import replay
from pairwatch.tools.errors import InputError
from pairwatch.tools.transcripts import read_log

seeded = settings(derandomize=True, deadline=None, database=None, max_examples=150)

PIECES = [*'",;$\t\n {}[]\\é😀|', "```", "role", "content", "user", "assistant", "word"]
texts = st.lists(st.sampled_from(PIECES), max_size=12).map("".join)
KEYS = "role content type text name data kwargs lc id tool_calls function args arguments messages"
WORDS = "user assistant tool system ai text tool_use tool_result function_call AIMessage {}"
values = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.sampled_from(WORDS.split()),
    lambda inner: (
        st.lists(inner, max_size=3) | st.dictionaries(st.sampled_from(KEYS.split()), inner)
    ),
    max_leaves=8,
)
messages = st.fixed_dictionaries(
    {"role": st.sampled_from(["user", "assistant", "tool"]), "content": values},
    optional=dict.fromkeys(("name", "tool_calls", "agent_id", "usage_metadata"), values),
)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("logs")


@seeded
@given(
    replies=st.lists(texts, min_size=1, max_size=5),
    form=st.sampled_from([",", ";", "\t", "$", "json", "jsonl"]),
    encoding=st.sampled_from(["utf-8", "utf-8-sig", "utf-16"]),
    newline=st.sampled_from(["\n", "\r\n"]),
)
def test_replies_survive_every_text_format(folder, replies, form, encoding, newline):
    rows = chat(*replies)
    if form == "json":
        text = json.dumps(openai(rows), indent=1, ensure_ascii=False)
    elif form == "jsonl":
        text = "\n".join(map(json.dumps, openai(rows)))
    else:
        text = csv_text(rows, form)
    (folder / "log").write_bytes(text.replace("\n", newline).encode(encoding))
    log = read_log(folder / "log")
    assert (log.header.task, [message.content for message in log.messages]) == (TASK, replies)


@seeded
@given(content=st.lists(messages, max_size=4) | values)
def test_any_json_is_analysed_or_refused(folder, content):
    try:
        log = read_log(save(folder / "log.json", json.dumps(content)))
    except InputError as error:
        assert "log.json" in str(error)
    else:
        assert replay(log).messages == len(log.messages) > 0


@seeded
@given(header=st.sampled_from(["role,content\n", "role$content\n", ""]), body=st.lists(texts))
def test_any_csv_is_read_or_refused(folder, header, body):
    with contextlib.suppress(InputError):
        assert read_log(save(folder / "log.csv", header + "\n".join(body))).messages


@seeded
@given(damage=st.lists(st.tuples(st.integers(0, 10_000), st.integers(0, 255)), max_size=3))
def test_a_damaged_workbook_is_read_or_refused(folder, damage):
    whole = folder / "whole.xlsx"
    data = bytearray((whole if whole.exists() else save_workbook(whole, FIXED)).read_bytes())
    for place, byte in damage:
        data[place % len(data)] = byte
    (folder / "log.xlsx").write_bytes(data)
    with contextlib.suppress(InputError):
        assert read_log(folder / "log.xlsx").messages
