import json

import pytest
from sample_logs import FIXED, csv_text, openai, recorded_run, said, save, save_run, save_workbook

from pairwatch.tools.errors import InputError
from pairwatch.tools.transcripts import limits, read_log, readers
from pairwatch.tools.transcripts.entries import Conversation, Entry
from pairwatch.tools.transcripts.logs import find_logs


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
