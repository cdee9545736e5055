import pytest
from sample_logs import FIXED, openai, recorded_run, save, save_run

from pairwatch.tools.errors import InputError
from pairwatch.tools.transcripts import entries, read_log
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


def test_too_many_messages_are_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(entries, "MAX_MESSAGES", 4)
    with pytest.raises(InputError, match="limit of 4 messages"):
        read_log(save(tmp_path / "log.json", openai(FIXED)))
