"""A class as it arrives: whose each file is, and which make up the program."""

import io
import os
import random
import tarfile
import zipfile

import pytest

from pairwatch.tools.marking import uploads
from pairwatch.tools.marking.marks import mark
from pairwatch.tools.marking.submissions import find_submissions
from pairwatch.tools.runners.choosing import find_runner
from pairwatch.tools.tasks import Case, Task

TASK = Task(statement="Square it.", tests=(Case(input="3", output="9"),), sanitizers=False)
MAIN = '#include <stdio.h>\nint main(void) { int n; scanf("%d", &n); printf("%d", sq(n)); }\n'
SQUARE = "int sq(int n) { return n * n; }\n"
RIGHT, WRONG = SQUARE + MAIN, SQUARE.replace("*", "+") + MAIN
PARTS = {"main.c": f'#include "sq.h"\n{MAIN}', "sq.h": "int sq(int);\n", "sq.c": SQUARE}
TEST = "int sq(int);\nint main(void) { return sq(2) != 4; }\n"
OLD, NEW = (2025, 1, 1, 9, 0, 0), (2025, 1, 3, 9, 0, 0)


def zipped(files):
    """A file may be a pair of its data and its time."""
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w") as archive:
        for name, data in files.items():
            data, time = data if isinstance(data, tuple) else (data, OLD)
            archive.writestr(zipfile.ZipInfo(name, time), data, zipfile.ZIP_DEFLATED)
    return packed.getvalue()


def tarred(name, text):
    packed, entry = io.BytesIO(), tarfile.TarInfo(name)
    entry.size = len(text)
    with tarfile.open(fileobj=packed, mode="w:gz") as archive:
        archive.addfile(entry, io.BytesIO(text.encode()))
    return packed.getvalue()


def under(prefix, files):
    return {prefix + name: data for name, data in files.items()}


@pytest.fixture
def read(tmp_path):
    def read(files, **options):
        (path := tmp_path / "class.zip").write_bytes(zipped(files))
        return find_submissions([path], **options)

    return read


def programs(found):
    assert len({each.student for each in found}) == len(found)
    return {each.student: each.program or each.fault for each in found}


ANN, BOB = "Ann Lée_11_assignsubmission_file", "Bob_12_assignsubmission_file"
CLASSES = {
    "moodle": {f"{ANN}_/a.c": RIGHT, f"{BOB}/ex.zip": zipped({"ex/a.c": WRONG})},
    "moodle, flat": {f"{ANN}_a.c": RIGHT, f"{BOB}_ex.zip": zipped({"a.c": WRONG})},
    "canvas": {"Ann Lée_11_501_a.c": RIGHT, "Bob_LATE_12_502_a.tgz": tarred("./a.c", WRONG)},
    "classroom": {
        **under("hw/Ann Lée/", {".git/HEAD": "", "src/a.c": RIGHT, "tests/t.c": TEST}),
        **under("hw/Bob/", {".github/a.yml": "", "a.c": WRONG, "test_a.c": TEST}),
    },
    "zips": {
        "Ann Lée.zip": zipped({"a.c": RIGHT, "__MACOSX/._a.c": "\0", ".DS_Store": "\0"}),
        "Bob.ZIP": zipped({"again.zip": zipped({"x\\A.C": WRONG})}),
        "__MACOSX/._Bob.ZIP": "\0",
    },
    "a download in a zip": {"all.zip": zipped({"Ann Lée.c": RIGHT, "Bob.c": WRONG})},
    "windows": {"Ann Lée/a.c": RIGHT.encode("utf-16"), "Bob/a.c": WRONG.encode("utf-8-sig")},
}


@pytest.mark.parametrize("layout", CLASSES)
def test_each_student_has_a_row(layout, read, tmp_path):
    assert programs(read(CLASSES[layout])) == {"Ann Lée": RIGHT, "Bob": WRONG}
    zipfile.ZipFile(tmp_path / "class.zip").extractall(tmp_path / "in")
    assert programs(find_submissions([tmp_path / "in"])) == {"Ann Lée": RIGHT, "Bob": WRONG}


@pytest.mark.parametrize(
    "files",
    [
        {"ann_11_501_main.c": WRONG, "ann_LATE_11_777_main-1.c": RIGHT},
        {"ann_11_501_a.zip": zipped({"a.c": WRONG}), "ann_11_502_b.zip": zipped({"b.c": RIGHT})},
        {"ann_11_501_main.c": WRONG, "ann_11_502_b.zip": zipped({"b.c": RIGHT})},
        {f"{ANN}/one.c": (WRONG, OLD), f"{ANN}/other.c": (RIGHT, NEW)},
        {f"{ANN}/b.zip": zipped({"main.c": WRONG}), f"{ANN}/a.zip": (zipped({"a.c": RIGHT}), NEW)},
        {"ann/ex.c": WRONG, "ann/ex (1).c": RIGHT},
        {"ann/ex.c": WRONG, "ann/late/ex.c": RIGHT},
        {"ann/ex_old.c": (WRONG, NEW), "ann/ex.c": RIGHT},
        {"ann.zip": zipped({"a.c": WRONG}), "ann_late.zip": zipped({"a.c": RIGHT})},
        {"ann.c": WRONG, "ann (2).c": RIGHT},
    ],
)
def test_the_latest_upload_counts_and_the_other_is_named(files, read):
    ann, zed = read(files | {"zed_19_900_a.c": WRONG})
    assert (ann.program, zed.program) == (RIGHT, WRONG) and "Not used: " in ann.note


@pytest.mark.parametrize(
    "names", ["s1.zip s10.zip s1-2.zip", "lab_24_1_ann.zip lab_24_2_bob.zip lab_24_3_cy.zip"]
)
def test_students_with_like_names_stay_apart(names, read):
    assert len(read(dict.fromkeys(names.split(), zipped({"a.c": RIGHT})))) == 3


def test_programs_of_several_files_are_built(read):
    spread = {"src/main.c": PARTS["main.c"], "src/sq.c": SQUARE, "include/SQ.h": "int sq(int);"}
    found = read(
        under("flat/", PARTS | {"sq_old.c": SQUARE.replace("*", "+")})
        | under("spread/", spread)
        | under("angled/", spread | {"src/main.c": f"#include <sq.h>\n{MAIN}"})
        | under("included/", {"main.c": f'#include "sq.c"\n{MAIN}', "sq.c": SQUARE})
        | {"cy_3_51_main.c": PARTS["main.c"], "cy_3_52_sq-1.h": "", "cy_3_53_sq-1.c": SQUARE}
        | under(
            "old mac/",
            {name: text.replace("\n", "\r") for name, text in PARTS.items()}
            | {"main.c": f'// Hi.\r#include "sq.h"\r{MAIN}'},
        )
        | {"di_4_61_main.c": MAIN, "di_4_62_sq.c": "int sq() {}", "di_LATE_4_70_sq-1.c": SQUARE}
        | under("wrong/", PARTS | {"sq.c": "int sq(int n) {\nreturn m; }"})
    )
    *right, wrong = mark(found, TASK, find_runner(), jobs=2)
    assert [each.fault for each in right] == [""] * 7
    assert "sq.c:2: return m;" in wrong.fault


def test_among_students_folders_none_is_taken_for_something_else(read):
    files = {f"{name}/a.c": RIGHT for name in ("Bin", "Lib", "Test", "Zed")}
    files |= {
        "Bob/first.zip": zipped({"a.c": WRONG}),
        "Bob/again.zip": (zipped({"a.c": RIGHT}), NEW),
    }
    files |= {"Gil/a.c": RIGHT, "Gil/data.zip": zipped({"in.txt": ""}), "loose.c": RIGHT}
    assert programs(read(files)) == dict.fromkeys(
        ["Bin", "Bob", "Gil", "Lib", "loose", "Test", "Zed"], RIGHT
    )


def test_each_of_a_contest_packages_programs_has_a_row(read):
    files = {"accepted/sq.c": RIGHT, "accepted/other.c": RIGHT, "wrong_answer/a.c": WRONG}
    assert len(read(files, task_name="sq")) == 3


def test_one_students_own_zip_is_one_program(read):
    (only,) = read(PARTS | {"tests/t.c": TEST, "README.md": ""})
    assert dict(only.program).keys() == PARTS.keys()


def test_a_loose_source_that_nobody_uses_is_a_student(read):
    found = read({"ann.c": RIGHT, "bob.c": SQUARE, "b/cy.c": RIGHT, "b/di.c": "int mian() {}"})
    assert [*programs(found)] == ["ann", "b/cy", "b/di", "bob"] and found[0].program == RIGHT


@pytest.mark.parametrize(
    ("files", "said"),
    [
        ({"bob.zip": zipped({"a.c": RIGHT, "../x.c": ""})}, "'../x.c' leads outside"),
        ({"bob.tgz": tarred("/etc/x.c", RIGHT)}, "leads outside"),
        ({"bob/../../x.c": RIGHT}, "leads outside"),
        ({"bob.zip": zipped({"a.c": RIGHT, "big": bytes(2**20 + 1)})}, "limit of 1 MiB"),
        ({"bob.zip": zipped({"b.zip": zipped({"c.zip": zipped({"d.zip": b""})})})}, "nested"),
        ({"bob/a.c": bytes(2**21 + 1)}, "limit of 2 MiB"),
        ({"bob.zip": zipped({"a.c": RIGHT})[:-30]}, "not a zip that can be read"),
        ({"bob.rar": "Rar!"}, "only zip and tar"),
        ({"bob.zip": zipped({})}, "No .c file was handed in."),
        ({"bob_7_text.html": ""}, "only text.html"),
        ({"bob/main.c": MAIN, f"bob/{'x' * 300}.c": SQUARE}, "cannot have the name"),
        ({"bob/": ""}, "No .c file was handed in."),
        ({"bob/work.docx": ""}, "only work.docx"),
        ({"bob/a.c": ""}, "a.c holds no C program"),
        ({"bob/a.c": "\0\1"}, "not a text file"),
        ({"bob.zip": zipped({"ex1.c": WRONG, "ex2.c": (RIGHT, NEW)})}, "ex1.c, ex2.c. Choose"),
    ],
)
def test_a_bad_submission_is_refused_alone(files, said, read, monkeypatch):
    monkeypatch.setattr(uploads, "MAX_ARCHIVE_MB", 1)
    ann, bob = read({"ann.zip": zipped({"a.c": RIGHT})} | files)
    assert (ann.program, bob.student, bob.program) == (RIGHT, "bob", None) and said in bob.fault


@pytest.mark.parametrize("choice", [{"main": "ex2.c"}, {"main": "*2.C"}, {"task_name": "Ex2"}])
def test_one_of_several_exercises_is_chosen_by_name(choice, read):
    lab = {"ex1.c": WRONG, "ex2.c": RIGHT}
    found = read(under("ann/", lab) | {"bob.zip": zipped(lab)}, **choice)
    assert programs(found) == {"ann": RIGHT, "bob": RIGHT}


def test_no_name_of_a_program_leads_out_of_its_folder(read):
    (ann,) = read({"ann_1_5_../main.c": MAIN, "ann_LATE_1_6_sq.c": SQUARE})
    assert dict(ann.program).keys() == {"main.c", "late/sq.c"}


def test_a_name_that_was_unpacked_as_latin_1_is_read(tmp_path):
    (tmp_path / os.fsdecode(b"Jos\xe9.zip")).write_bytes(b"damaged")
    (only,) = mark(find_submissions([tmp_path]), TASK, find_runner())
    assert only.submission.student == "José" and "José.zip: not a zip" in only.fault


def test_a_link_is_not_followed(tmp_path):
    (tmp_path / "solution.c").write_text(RIGHT)
    (tmp_path / "in/ann").mkdir(parents=True)
    (tmp_path / "in/ann/a.c").symlink_to(tmp_path / "solution.c")
    os.mkfifo(tmp_path / "in/ann/b.c")
    (ann,) = find_submissions([tmp_path / "in"])
    assert ann.program is None and "not followed" in ann.fault


def test_a_damaged_archive_costs_no_other_student_a_mark(read):
    rng = random.Random(1)
    for name, whole in [("b.zip", zipped(PARTS)), ("b.tgz", tarred("a.c", RIGHT))] * 150:
        damaged = bytearray(whole)
        damaged[rng.randrange(len(whole))] = rng.randrange(256)
        first, second = read({"a.zip": zipped({"a.c": RIGHT}), name: bytes(damaged)})
        assert first.program == RIGHT and bool(second.program) != bool(second.fault)


@pytest.mark.parametrize(
    "layout",
    ["all/lab-test-1-{}/main.c", "all/{}/Test 1/main.c", "all/{}/test1.c", "all/{}.c"],
)
def test_no_name_makes_a_class_one_student(read, layout):
    names = "ann", "bob", "cy", "main"
    assert len(read({layout.format(name): f"{RIGHT}// {name}" for name in names})) == 4


def test_names_that_share_a_number_are_not_canvases(read):
    names = "lab_1_2001_ann.c", "lab_1_2002_bob.c", "lab_1_2003_cy.c", "Lab_1_2004_di.c"
    assert len(read(dict.fromkeys(names, RIGHT))) == 4


def test_a_number_in_the_tasks_name_is_no_version(read):
    found = read({f"{ANN}/lab-1.c": RIGHT, f"{ANN}/lab-2.c": WRONG}, task_name="lab-1")
    assert [*programs(found).values()] == [RIGHT]


@pytest.mark.parametrize("switch", ["#ifdef SELF_TEST", "#if 0", "#if defined(DEBUG)"])
def test_a_helper_whose_own_main_is_switched_off_is_linked(read, switch):
    files = PARTS | {"sq.c": f"{SQUARE}{switch}\n{TEST}#endif\n"}
    (only,) = mark(read(under(f"{ANN}/", files)), TASK, find_runner(), 1)
    assert only.status == "passed"


def test_folders_that_are_named_one_by_one_keep_their_students_apart(tmp_path):
    for name in ("ann", "bob"):
        (tmp_path / name).mkdir()
        (tmp_path / name / "hw.c").write_text(RIGHT)
    found = find_submissions([tmp_path / "ann", tmp_path / "bob"])
    assert [each.student[-6:] for each in found] == ["ann/hw", "bob/hw"]


def test_a_header_that_is_included_for_debugging_is_there(read):
    main = f'#define DEBUG_TOO\n#ifdef DEBUG\n#include "log.h"\n#endif\n{RIGHT}'
    (only,) = read(under(f"{ANN}/", {"main.c": main, "log.h": ""}))
    assert "log.h" in dict(only.program)


def test_a_library_with_two_drivers_is_one_student(read):
    files = under("ann/", {"sq.c": SQUARE, "test_a.c": TEST, "test_b.c": f"{TEST}\n"})
    assert len(read(files | {"bob/a.c": RIGHT})) == 2
