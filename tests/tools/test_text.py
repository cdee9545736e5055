import pytest

from pairwatch.tools.errors import InputError
from pairwatch.tools.text import read_text, read_utf8, unmarked


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("text", ["", "€5", "café\n“x”\n"])
def test_a_persons_file_reads_alike_in_every_encoding(tmp_path, caplog, encoding, text):
    (tmp_path / "a").write_bytes(text.replace("\n", "\r\n").encode(encoding))
    assert read_text(tmp_path / "a") == text
    assert not caplog.records


def test_a_binary_file_is_refused(tmp_path):
    (tmp_path / "a").write_bytes(b"\x7fELF\x00\x81")
    with pytest.raises(InputError, match="not a text file"):
        read_text(tmp_path / "a")


def test_a_file_past_the_limit_is_refused(tmp_path):
    (tmp_path / "a").write_bytes(b"x" * (2**20 + 1))
    with pytest.raises(InputError, match="limit of 1 MiB"):
        read_text(tmp_path / "a", 2**20)


def test_a_bad_byte_in_our_own_file_is_named_by_its_line(tmp_path):
    (tmp_path / "a").write_bytes(b'{\n"task": "caf\xe9"}')
    with pytest.raises(InputError, match="a, line 2: not valid UTF-8"):
        read_utf8(tmp_path / "a")


def test_a_case_that_is_only_a_byte_order_mark_is_empty():
    assert unmarked("".encode("utf-16")) == ""
