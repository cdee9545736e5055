import openpyxl
import pytest
from sample_logs import ADVICE, FIXED, SYSTEM, TASK, chat, csv_text, said, save, save_workbook

from pairwatch.tools.errors import InputError
from pairwatch.tools.transcripts import limits, read_log
from pairwatch.tools.transcripts.readers import workbooks

SAID = [("programmer", FIXED[2][1]), ("designer", ADVICE), ("programmer", FIXED[4][1])]


def test_a_workbook_is_numbered_by_sheet_row(tmp_path):
    log = read_log(save_workbook(tmp_path / "log.xlsx", FIXED))
    assert log.header.task == TASK
    assert said(log) == SAID
    assert [message.number for message in log.messages] == [4, 5, 6]


def test_columns_are_found_by_header_and_the_authors_results_are_not_read(tmp_path):
    rows = [("int main() {}", content, role, "Compilation successful") for role, content in FIXED]
    header = ("code", " Content", "ROLE", "compilation_result")
    log = read_log(save_workbook(tmp_path / "log.xlsx", [*rows, ("", "", "", "a label")], header))
    assert said(log) == SAID
    assert "successful" not in log.model_dump_json()


def test_a_title_blank_rows_and_a_cover_sheet_keep_the_sheet_rows(tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["Notes"])
    sheet = book.create_sheet()
    for row in [[], ["Run 7"], ["role", "content"], *FIXED[:3], [], *FIXED[3:], ["Exported today"]]:
        sheet.append([None, *row])
    book.save(tmp_path / "log.xlsx")
    log = read_log(tmp_path / "log.xlsx")
    assert said(log) == SAID
    assert [message.number for message in log.messages] == [6, 8, 9]


def test_an_empty_cell_is_an_empty_reply_and_a_number_is_its_digits(tmp_path):
    log = read_log(save_workbook(tmp_path / "log.xlsx", chat(None, 8)))
    assert said(log) == [("programmer", ""), ("designer", "8")]


@pytest.mark.parametrize("delimiter", ",;\t$")
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_csv_as_people_save_it(tmp_path, delimiter, encoding):
    text = "Café run\n\n" + csv_text(chat('a "b"; $c,\nd', "é"), delimiter, ("Role", "Content"))
    path = tmp_path / "l'été 1.csv"
    path.write_bytes(text.rstrip("\n").replace("\n", "\r\n").encode(encoding))
    assert said(read_log(path)) == [("programmer", 'a "b"; $c,\nd'), ("designer", "é")]


def test_the_old_unquoted_csv(tmp_path):
    replies = ['"Hi" costs $5\n\nuser: no', "Run it:\n```\nuser$ ./game\n```", ""]
    text = "role$content\n" + "".join(f"{role}${content}\n" for role, content in chat(*replies))
    log = read_log(save(tmp_path / "log.csv", text))
    assert [content for _, content in said(log)] == replies
    assert [message.number for message in log.messages] == [3, 4, 5]


def test_an_export_by_agent_keeps_each_message_once_and_drops_the_formula_guard(tmp_path):
    rows = [
        ("a1", "system", SYSTEM),
        ("a1", "user", TASK),
        ("a1", "assistant", "'tis code"),
        ("a2", "system", "You are a software designer, helping a programmer."),
        ("a2", "user", "'tis code"),
        ("a2", "assistant", "'- Add them"),
        ("a1", "user", "'- Add them"),
    ]
    numbered = [(seq, *row) for seq, row in enumerate(rows, 41)]
    text = csv_text(numbered, header=("seq", "agent_id", "role", "content"))
    log = read_log(save(tmp_path / "run.csv", text))
    assert log.header.task == TASK
    assert said(log) == [("programmer", "'tis code"), ("designer", "- Add them")]
    assert [message.number for message in log.messages] == [1, 2]


def test_an_export_of_one_agent_keeps_what_it_was_told(tmp_path):
    text = csv_text([("a1", *row) for row in FIXED], header=("agent_id", "role", "content"))
    assert said(read_log(save(tmp_path / "run.csv", text))) == SAID


def test_a_typed_csv_with_spaces_and_colons(tmp_path):
    text = 'Role, Content\nUser:, Add\nAssistant:, "One, two"\n'
    assert said(read_log(save(tmp_path / "log.csv", text))) == [("programmer", "One, two")]


@pytest.mark.parametrize("typed", ["ZOÉ", "Zoé:", "Zoe\u0301", "\uff3aoé"])
def test_a_speaker_whose_name_is_typed_in_two_ways_is_one_speaker(tmp_path, typed):
    rows = [("Zoé", "Add them."), ("Bob", "Done."), (typed, "Thanks.")]
    log = read_log(save(tmp_path / "log.csv", csv_text(rows)))
    assert [speaker for speaker, _ in said(log)] == ["Zoé", "Bob", "Zoé"]


def test_the_designers_own_history_has_the_roles_the_other_way_round(tmp_path):
    rows = [("system", "You are a C designer."), ("user", "int main() {}"), ("assistant", ADVICE)]
    log = read_log(save(tmp_path / "log.csv", csv_text(rows)))
    assert said(log) == [("programmer", "int main() {}"), ("designer", ADVICE)]


def test_a_reply_longer_than_the_csv_modules_own_limit(tmp_path):
    log = read_log(save(tmp_path / "log.csv", csv_text(chat("x" * 200_000))))
    assert len(log.messages[0].content) == 200_000


@pytest.mark.parametrize(
    ("text", "complaint"),
    [
        ("role,contnet\nuser,hi\n", "no header.*Did you mean 'content'"),
        ("role,content\nuser,hi\nassistant,one, two\n", "line 3: 3 fields under a header of 2"),
        ('role,content\nuser,hi\nassistant,"open\nuser,x\n', "line 3: unexpected end"),
        ("role,content\nuser,hi\n,who said this\n", "line 3: 'who said this' has no role"),
        ("role,content\nuser,\nassistant,\n", "no message from an agent"),
        ("role,content\nsystem,s\nuser,hi\n", "no message from an agent"),
    ],
)
def test_a_bad_csv_is_refused_with_its_place(tmp_path, text, complaint):
    with pytest.raises(InputError, match=f"log.csv.*{complaint}"):
        read_log(save(tmp_path / "log.csv", text))


def test_a_damaged_workbook_is_refused(tmp_path):
    path = save_workbook(tmp_path / "log.xlsx", FIXED)
    path.write_bytes(path.read_bytes()[:900])
    with pytest.raises(InputError, match="cannot be read as a workbook"):
        read_log(path)


def test_a_workbook_is_measured_before_it_is_loaded(tmp_path, monkeypatch):
    book = openpyxl.Workbook()
    book.active["A1"], book.active["CV200"] = "role", "stray"
    book.save(tmp_path / "sparse.xlsx")
    monkeypatch.setattr(workbooks, "MAX_CELLS", 10_000)
    with pytest.raises(InputError, match="reaches cell CV200"):
        read_log(tmp_path / "sparse.xlsx")
    packed = save_workbook(tmp_path / "packed.xlsx", chat(*[f"{n:30000}" for n in range(40)]))
    monkeypatch.setattr(limits, "MAX_LOG_BYTES", 2**20)
    with pytest.raises(InputError, match="limit of 1 MiB unpacked"):
        read_log(packed)
