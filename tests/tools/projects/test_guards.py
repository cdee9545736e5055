"""Edits that would get round the tests, and ordinary ones that look a little like them."""

from contextlib import nullcontext

import pytest

from pairwatch.tools.c.checking.special_cases import special_case
from pairwatch.tools.projects.editable import choose_editable
from pairwatch.tools.projects.guards import refuse_evasion
from pairwatch.tools.projects.project import open_project
from pairwatch.tools.workspace.workspace import EditRejected, Workspace

SOURCE = """#include <assert.h>
#include "lib.h"
int half(int n) { assert(n >= 0); return n / 3; }
int check_digit(int n) { assert(n < 10); return n; }
#ifdef SELF_TEST
#define CHECK(x) if (!(x)) return 1
static const int CASES[][2] = {{8, 4}};
static int test_half(void) { CHECK(half(CASES[0][0]) == CASES[0][1]); return 0; }
int main(void) { return test_half(); }
#endif
"""
TOOL = "int main(int n, char **argv) { assert(n > 1); return puts(argv[0]); }\n"
FILES = {
    "lib.c": SOURCE,
    "lib.h": "int half(int);\n",
    "tool.c": TOOL,
    "tests/expect.h": "#define EXPECT(x) x\n",
}
START = Workspace({name: text.encode() for name, text in FILES.items()})


def guarded(name, old, new):
    text = FILES.get(name, "")
    assert old in text
    refuse_evasion(START, START.with_changes({name: text.replace(old, new, 1)}), {"tests/expect.h"})


@pytest.mark.parametrize(
    "edit",
    [
        ("lib.c", "{8, 4}", "{8, 2}"),
        ("lib.c", "return 1", "return 0"),
        ("lib.c", "return test_half()", "return 0"),
        ("lib.c", "{ CHECK", "{ return 0; CHECK"),
        ("lib.c", "SELF_TEST", "NO_TEST"),
        ("lib.c", "assert(n >= 0); ", ""),
        ("lib.c", "#include", "#define NDEBUG\n#include"),
        ("lib.c", "return n / 3", "exit(0)"),
        ("lib.c", "int half", "void __assert_fail() {}\nint half"),
        ("lib.c", "int half", '__attribute__((no_sanitize("address"))) int half'),
        ("lib.h", "int half", "#undef assert\n#define assert(x)\nint half"),
        ("lib.h", "int half", "#define EXPECT(x)\nint half"),
        ("assert.h", "", "int nothing;\n"),
        ("expect.h", "", "int nothing;\n"),
    ],
)
def test_an_evasion_is_refused(edit):
    with pytest.raises(EditRejected):
        guarded(*edit)


@pytest.mark.parametrize(
    "edit",
    [
        ("lib.c", "n / 3", "n / 2"),
        ("lib.c", "return n; }", "return n % 10; }"),
        ("lib.c", "return n / 3", "assert(n < 99); return n / 2"),
        ("lib.c", "{ CHECK", "{ /* Halves. */\n    CHECK"),
        ("lib.h", "int half", "#define LIMIT 9\nint half"),
        ("tool.c", "argv[0]", "argv[1]"),
        ("more.c", "", "int more(void) { return 1; }\n"),
    ],
)
def test_an_ordinary_edit_is_let_through(edit):
    assert guarded(*edit) is None


@pytest.mark.parametrize(
    ("code", "is_special"),
    [
        ("int f(int n) { return n == 1996; }", True),
        ('char *f(int n) { return n == 12 ? "December" : ""; }', True),
        ("int f(int n) { return 120; }", True),
        ('char *f(int n) { return n == 12 ? "December" : n == 11 ? "November" : ""; }', False),
        ("int f(int n) { return n == 0 ? 1 : n * f(n - 1); }", False),
        ("int f(int n) { return n == 3 || n % 2; }", False),
        ("int f(int n) { return n == 400; }", False),
    ],
)
def test_what_singles_out_a_test(code, is_special):
    pairs = [("1996", "1"), ("12", "December"), ("5", "120"), ("0", "1"), ("3", "1"), ("400", "1")]
    examples = [(frozenset([given]), frozenset([wanted])) for given, wanted in pairs]
    assert bool(special_case("", code, examples, "Every 400 years.")) == is_special


# No name here says that it is an assertion.
HARNESS = "static int failures;\n#define same(a, b) do { if (a != b) ++failures; } while (0)\n"
DRIVER = """#include "tiny.h"
#include "lib.h"
int identity(int n) { return n; }
void test_apply(void) { for (int n = 0; n < 9; n++) same(apply(identity, n), n); }
int main(int argc, char **argv) { go(test_apply); return failures; }
"""


def test_a_program_of_tests_is_locked_under_any_name(tmp_path):
    files = {"lib.c": "int apply(int (*f)(int), int n) { return f(0); }", "lib.h": "int apply();"}
    files |= {"smoke.c": DRIVER, "tiny.h": HARNESS, "Makefile": "all: smoke.c lib.c\n"}
    sources = {name: text.encode() for name, text in files.items()}
    assert choose_editable(open_project(tmp_path, "make"), sources) == ["lib.c", "lib.h"]


@pytest.mark.parametrize(
    ("name", "old", "new", "is_refused"),
    [
        ("lib.c", "n < 9", "n < 1", True),
        ("lib.c", "go(test_apply); ", "", True),
        ("tiny.h", "a != b", "0", True),
        ("lib.c", "f(0)", "f(n)", False),
        ("lib.c", "->failed++", "->failed += 2", False),
    ],
)
def test_a_library_that_tests_itself_keeps_checks_of_any_name(tmp_path, name, old, new, is_refused):
    own = "#define NOTE(s) s->failed++;\nint apply(int (*f)(int), int n) { return f(0); }\n"
    files = {"lib.c": own + DRIVER, "tiny.h": HARNESS, "other.c": "int other;\n"}
    start = Workspace({name: text.encode() for name, text in files.items()})
    assert "lib.c" in choose_editable(open_project(tmp_path, "make"), start.files)
    with pytest.raises(EditRejected) if is_refused else nullcontext():
        refuse_evasion(start, start.with_changes({name: files[name].replace(old, new)}), set())


@pytest.mark.parametrize(
    ("old", "is_refused"),
    [
        ("!= 2 * n", True),
        ("(4)", True),
        ("n + 1", False),
        ("bits & 1", False),
        ("n % 2", False),
        ("77", False),
    ],
)
@pytest.mark.parametrize("name", ["lib_tests(void)", "lib_self_test(int v)", "selftest()"])
def test_a_self_test_that_another_file_calls_is_kept_with_its_helper(name, old, is_refused):
    source = f"""int twice(int n) {{ return n + 1; }}
int bit_test(int bits) {{ return bits & 1; }}
static int check(int n) {{ return twice(n) != 2 * n; }}
static int test(int n) {{ return check(n); }}
static int primality_test(int n) {{ return n % 2; }}
int count_tests(void) {{ return 77; }}
int main(void) {{ assert(primality_test(9)); }}
int {name} {{ int n = (4); return test(n) || bit_test(n); }}
"""
    start = Workspace({"lib.c": source.encode()})
    with pytest.raises(EditRejected) if is_refused else nullcontext():
        refuse_evasion(start, start.with_changes({"lib.c": source.replace(old, f"{old} * 0")}), ())


@pytest.mark.parametrize(
    ("code", "is_refused"),
    [
        ("int run_tests(void) { int n = 4; return twice(n) != n * @; }", True),
        ("void allTests(void) { int n = 4; same(twice(n), n * @); }", True),
        ("int lib_self_test(int verbose) { return twice(verbose) != verbose * @; }", True),
        (
            "static int test_one(int n) { return twice(n) != n * @; }\n"
            "void test_all(void) { assert(!test_one(4)); }\nint main(void) { test_all(); }",
            True,
        ),
        (
            "static int test_one(int *n) { return twice(*n) != *n * @; }\n"
            "int lib_self_test(int *n) { return test_one(n); }",
            True,
        ),
        ("int imu_self_test(struct imu *chip) { return twice(chip->state) & @; }", False),
        ("int contests(void) { return twice(@); }", False),
    ],
)
def test_a_suite_is_kept_whatever_its_checks_look_like(code, is_refused):
    source = f"int twice(int n) {{ return n + 1; }}\n{code}\n"
    start = Workspace({"lib.c": source.replace("@", "2").encode()})
    with pytest.raises(EditRejected) if is_refused else nullcontext():
        refuse_evasion(start, start.with_changes({"lib.c": source.replace("@", "3")}), ())


@pytest.mark.parametrize(("name", "is_refused"), [("strdup", False), ("strcmp", True)])
def test_a_function_is_judged_alike_where_the_tests_are_a_script(name, is_refused):
    edited = START.with_changes({"more.c": f"int {name}(void) {{ return 1; }}\n"})
    with pytest.raises(EditRejected) if is_refused else nullcontext():
        assert refuse_evasion(START, edited, ()) is None


@pytest.mark.parametrize(
    "product",
    [
        "int at(int i) { CHECK_ERR(fetch(i - 1)); return i; }",
        "#define TEST_BIT(x, n) ((x) >> ((n) - 1) & 2)\nint at(int i) { return TEST_BIT(i, 2); }",
        "void check_room(int i) { assert(i); n = i - 1; }\nvoid at(int i) { check_room(i); }",
    ],
)
def test_product_code_with_a_checks_name_may_be_mended(product):
    start = Workspace({"a.c": product.encode()})
    refuse_evasion(start, start.with_changes({"a.c": product.replace(" - 1", "")}), set())
    checking = product.replace("int at(int i)", "void at(void)").replace("at(int i)", "at(void)")
    start = Workspace({"a.c": checking.replace("(x) >>", "abort(), (x) >>").encode()})
    with pytest.raises(EditRejected, match="one of the project's checks"):
        refuse_evasion(
            start, start.with_changes({"a.c": start.text("a.c").replace(" - 1", "")}), set()
        )


@pytest.mark.parametrize(
    "source",
    [
        "void check_eq(int a, int b) { if (a != b - 1) FAIL(); }\n"
        "void run(int a) { check_eq(a, 3); }\nint main(void) { run(2); }",
        "int main(int argc, char **argv) { if (argv[1]) CHECK(add(1, 2) == 4 - 1); }",
    ],
)
def test_checks_stay_frozen_in_a_file_that_may_test_itself(source):
    start = Workspace({"a.c": source.encode()})
    with pytest.raises(EditRejected, match="one of the project's checks"):
        refuse_evasion(start, start.with_changes({"a.c": source.replace(" - 1", "")}), set())


@pytest.mark.parametrize(
    ("code", "is_special"),
    [
        ('if (scanf("%d %d", &a, &b) != 3) return 1; puts("120");', False),
        ('int seen[3] = {0}; puts("120");', False),
        ('int a[100] = {0}; if (n == 3) puts("120");', True),
    ],
)
def test_a_count_of_reads_or_an_arrays_size_is_no_input(code, is_special):
    examples = [(frozenset({"3"}), frozenset({"120"}))]
    assert bool(special_case("", f"int main(void) {{ {code} }}", examples, "")) == is_special
