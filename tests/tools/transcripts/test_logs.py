import gzip
import json

import pytest
from sample_logs import FIXED, csv_text, openai, recorded_run, said, save, save_run, save_workbook

from pairwatch.tools.errors import InputError
from pairwatch.tools.transcripts import limits, read_log, readers
from pairwatch.tools.transcripts.entries import Conversation, Entry
from pairwatch.tools.transcripts.logs import find_logs, read_conversations


def test_a_run_is_read_from_its_folder_or_its_file(tmp_path):
    run = recorded_run(1, 3)
    folder = save_run(tmp_path / "run", run)
    assert read_log(folder).events == read_log(folder / "transcript.jsonl").events == run.events


def test_a_folder_yields_its_logs_and_runs_but_not_their_other_files(tmp_path):
    log = save(tmp_path / "a.json", openai(FIXED))
    run = save_run(tmp_path / "b" / "run", recorded_run(3), seed=1)
    cell = save_run(tmp_path / "study" / "runs" / "one", recorded_run(3), seed=1)
    for name in ("notes.md", "~$open.xlsx", ".a.json", "study/study.json", "study/results.csv"):
        save(tmp_path / name, "{}")
    (tmp_path / "again").symlink_to(tmp_path)
    assert find_logs(tmp_path) == [log, run, cell]


def test_a_folder_without_logs_is_refused(tmp_path):
    with pytest.raises(InputError, match="holds no run and no log"):
        find_logs(tmp_path)


def test_a_misspelt_name_gets_a_suggestion(tmp_path):
    save(tmp_path / "friday.json", "[]")
    with pytest.raises(InputError, match=r"Did you mean 'friday\.json'"):
        read_log(tmp_path / "firday.json")


def test_an_empty_file_is_refused(tmp_path):
    with pytest.raises(InputError, match="is empty"):
        read_log(save(tmp_path / "log.json", "\n"))


MESSAGES = openai(FIXED)
SAVERS = {
    "list.json": lambda path: save(path, MESSAGES),
    "object.json": lambda path: save(path, {"values": {"messages": MESSAGES}}),
    "lines.jsonl": lambda path: save(path, "\n".join(map(json.dumps, MESSAGES))),
    "pairs.json": lambda path: save(path, FIXED),
    "pairs.jsonl": lambda path: save(path, "\n".join(map(json.dumps, FIXED))),
    "quoted.csv": lambda path: save(path, csv_text(FIXED)),
    "old.csv": lambda path: save(path, "role$content\n" + "\n".join(map('$"'.join, FIXED))),
    "book.xlsx": lambda path: save_workbook(path, FIXED),
}


@pytest.mark.parametrize("name", SAVERS)
def test_too_many_messages_are_refused_before_any_is_converted(tmp_path, monkeypatch, name):
    log = SAVERS[name](tmp_path / name)
    monkeypatch.setattr(limits, "MAX_MESSAGES", 5)
    assert len(read_log(log).messages) == 3
    monkeypatch.setattr(limits, "MAX_MESSAGES", 4)
    monkeypatch.setattr(Entry, "__init__", None)
    with pytest.raises(InputError, match="limit of 4 messages"):
        read_log(log)


def test_a_new_format_is_two_functions_and_a_line(tmp_path, monkeypatch):
    def recognise(log):
        return log.text.startswith("<")

    def read(log):
        lines = enumerate(log.text.splitlines(), 1)
        return [Conversation(Entry(number, *line[1:].split("> ")) for number, line in lines)]

    chat = save(tmp_path / "chat.irc", "<user> Add them.\n<ada> Done.\n")
    with pytest.raises(InputError, match=r"Looked for.*workbook.*Codex.*`role`.*CSV"):
        read_log(chat)
    monkeypatch.setattr(readers, "READERS", [*readers.READERS, readers.Reader("", recognise, read)])
    log = read_log(chat)
    assert (log.header.task, said(log)) == ("Add them.", [("ada", "Done.")])


@pytest.mark.parametrize("end", [b"\n", b"\r\n", b"\r"])
def test_a_run_is_read_with_any_line_ending_and_a_torn_line_is_noted(tmp_path, caplog, end):
    run = recorded_run(1, 3)
    file = save_run(tmp_path / "run", run) / "transcript.jsonl"
    file.write_bytes(file.read_bytes().replace(b"\n", end) + b'{"type": "mess')
    assert read_log(file).events == read_log(file.parent).events == run.events
    assert f"line {len(run.events) + 2}: the last line is torn" in caplog.text


ROWS = [("a", "user", "Hi"), ("b", "user", "Ho"), ("a", "assistant", "A"), ("b", "assistant", "B")]
KEYS = "session_id", "role", "content"
AS_LINES = "".join(json.dumps(dict(zip(KEYS, row, strict=True))) + "\n" for row in ROWS)
AS_TABLE = "".join(",".join(row) + "\n" for row in (KEYS, *ROWS))


@pytest.mark.parametrize(("name", "text"), [("a.jsonl", AS_LINES), ("a.csv", AS_TABLE)])
def test_rows_of_several_conversations_are_read_apart(tmp_path, name, text):
    found = read_conversations(save(tmp_path / name, text))
    read = [(each.source[-2:], each.header.task, each.messages[0].content) for each in found]
    assert read == [("#a", "Hi", "A"), ("#b", "Ho", "B")]


@pytest.mark.parametrize(
    ("name", "data"),
    [
        ("a.jsonl.gz", gzip.compress(AS_LINES.encode() + b'{"role": "us', mtime=0)[:-8]),
        ("a.csv", AS_TABLE.encode() + b'a,user,"And th'),
    ],
)
def test_a_torn_archive_or_table_is_read_up_to_there(tmp_path, caplog, name, data):
    (tmp_path / name).write_bytes(data)
    assert [len(each.messages) for each in read_conversations(tmp_path / name)] == [1, 1]
    assert "the last line is torn" in caplog.text


def test_a_message_of_only_an_image_is_not_empty_and_an_outcome_may_be_a_number(tmp_path):
    image = {"role": "model", "parts": [{"inlineData": {"data": "AA"}}]}
    log = read_log(save(tmp_path / "a.json", json.dumps({"contents": [image], "success": 0})))
    assert log.messages[0].content.startswith("[image ") and log.succeeded is False
