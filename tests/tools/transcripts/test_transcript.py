import pytest
from sample_logs import save_run

from pairwatch.tools.errors import InputError
from pairwatch.tools.transcripts import Transcript, read_log, read_transcript
from pairwatch.tools.transcripts.events import Message

SAID = [Message(number=number, role="designer", content="café") for number in (1, 2, 3)]


@pytest.fixture
def file(tmp_path):
    return save_run(tmp_path / "run", Transcript(events=SAID)) / "transcript.jsonl"


@pytest.mark.parametrize("read", [read_transcript, read_log])
def test_a_last_line_torn_at_any_byte_changes_no_other(file, read):
    whole = file.read_bytes()
    for end in range(whole.rindex(b"\n", 0, -1), len(whole) - 1):
        file.write_bytes(whole[:end])
        assert read(file).events == SAID[:2]


@pytest.mark.parametrize("read", [read_transcript, read_log])
def test_a_bad_byte_elsewhere_is_an_error_that_names_its_line(file, read):
    file.write_bytes(file.read_bytes().replace("é".encode(), b"\xe9", 1))
    with pytest.raises(InputError, match="line 2: not valid UTF-8"):
        read(file)


def test_a_mark_and_windows_line_ends_change_nothing(file):
    file.write_bytes(b"\xef\xbb\xbf" + file.read_bytes().replace(b"\n", b"\r\n"))
    assert read_log(file).events == SAID


@pytest.mark.parametrize(
    ("header", "complaint"),
    [
        ('{"format": "pairwatch-transcript", "task": null}', "header is damaged: task"),
        ('{"format": "pairwatch-transcript", "version": 99, "task": {}}', "Upgrade pairwatch"),
        ('{"task": "Add them."}', "header is missing"),
        ("[" * 100_000, "header is missing"),
    ],
    ids=["damaged", "newer", "missing", "nested"],
)
def test_a_bad_header_is_refused_with_its_cause(file, header, complaint):
    file.write_text(header + "\n")
    with pytest.raises(InputError, match=complaint):
        read_transcript(file)
