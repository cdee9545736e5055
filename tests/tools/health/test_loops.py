import pytest

from pairwatch.tools.health.loops import find_loop

SENTENCE = "Wait, let me check the index again."
PARAGRAPH = " ".join(f"Step {n} reads value {n * n} and stores it." for n in range(8))


@pytest.mark.parametrize(
    ("text", "stretch"),
    [
        ("Here is my plan.\n" + f"{SENTENCE}\n" * 8, SENTENCE),
        ("Here is my plan.\n" + f"{SENTENCE}\n" * 8 + "Wait, let m", SENTENCE),
        (f"{SENTENCE}\n" * 12 + PARAGRAPH, SENTENCE),
        ("Steps:\n" + "".join(f"{n}. {SENTENCE}\n" for n in range(1, 12)), SENTENCE),
        (f"{PARAGRAPH}\n" * 3 + "Step", PARAGRAPH),
        ("no " * 100, "no"),
        ("int main() {\n" + '    printf("Enter a number: ");\n' * 40, "Enter a number"),
    ],
)
def test_a_loop_is_found_wherever_the_text_breaks_off(text, stretch):
    assert stretch in find_loop(text)


@pytest.mark.parametrize(
    "text",
    [
        "",
        PARAGRAPH * 2,
        "".join(f'    case {n}: printf("day {n}\\n"); break;\n' for n in range(60)),
        '    printf("|   |   |   |\\n");\n    printf("+---+---+---+\\n");\n' * 9,
        "int grid[30][30] = {\n" + ("    {" + "0, " * 30 + "},\n") * 30,
        "char *names[] = {" + "NULL, " * 64,
        "/*" + "*" * 200 + "/\n" + "=" * 300,
        "| name | size |\n" + "| none | none |\n" * 10,
    ],
)
def test_ordinary_code_and_tables_are_no_loop(text):
    assert find_loop(text) is None
