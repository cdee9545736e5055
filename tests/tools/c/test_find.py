from types import SimpleNamespace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from pairwatch.tools.c import check, find_program
from pairwatch.tools.c.find import program_is_complete
from pairwatch.tools.c.joining import join_files
from pairwatch.tools.syntax import tree as syntax
from pairwatch.tools.tasks import Case, Task

MAIN = '#include <stdio.h>\n\nint main(void) {\n    puts("7");\n}\n'
OLD = MAIN.replace("7", "6")
PRINTS_7 = Task(statement="Print 7.", tests=[Case(output="7")])

REPLIES = {
    "a fence": f"Here:\n```c\n{MAIN}```\nEnjoy.",
    "a cpp label": f"```cpp\n{MAIN}```",
    "an upper-case label": f"```C\n{MAIN}```",
    "no label": f"```\n{MAIN}```",
    "tildes": f"~~~c\n{MAIN}~~~",
    "a fence opened in a sentence": f"Try this: ```c\n{MAIN}```",
    "a fence closed on a line of code": f"```c\n{MAIN.strip()}```",
    "an indented fence": "1. Save:\n   ```c\n"
    + "".join(f"   {x}\n" for x in MAIN.split("\n"))
    + "   ```",
    "an unclosed fence": f"Sure.\n```c\n{MAIN}",
    "no fence": f"Here is the program.\n\n{MAIN}\nIt prints a number (seven).",
    "a plain file": MAIN,
    "Windows line ends": f"```c\n{MAIN}```".replace("\n", "\r\n"),
    "shell commands": f"```bash\nnano a.c\n```\n```c\n{MAIN}```\n```\ngcc a.c\n./a.out\n```",
    "a C++ version after it": f"```c\n{MAIN}```\n```cpp\n#include <iostream>\nint main() {{}}\n```",
    "a heredoc": f"```bash\ncat > a.c <<'EOF'\n{MAIN}EOF\ngcc a.c\n```",
    "a page of Markdown": f"````markdown\n# Seven\n```c\n{MAIN}```\n````",
    "a label on the next line": f"```\nc\n{MAIN}```",
    "a quotation": "".join(f"> {line}\n" for line in f"```c\n{MAIN}```".split("\n")),
    "non-breaking spaces": f"```c\n{MAIN}```".replace("    ", "\xa0" * 4),
    "a mention of thinking": f"I use no <think> tags.\n```c\n{MAIN}```",
    "sample output": f"```c\n{MAIN}```\nOutput:\n```\n7\n```",
    "the old version first": f"Before:\n```c\n{OLD}```\nAfter:\n```c\n{MAIN}```",
    "a quoted line after it": f'```c\n{MAIN}```\nNote this:\n```c\nputs("7");\n```',
    "a quoted if after it": f"```c\n{MAIN}```\nNote this:\n```c\nif (puts) {{\n  x();\n}}\n```",
    "a second try, cut short": f"```c\n{MAIN}```\nOr:\n```c\n#include <stdio.h>\nint main() {{",
    "a draft in thinking": f"<think>\n```c\n{OLD}```\n</think>\n```c\n{MAIN}```",
    "only a closing think tag": f"Hm.\n```c\n{OLD}```\n</think>\n```c\n{MAIN}```",
    "thinking that never closes": f"<think>\nSo:\n```c\n{MAIN}```",
}
SEVERAL = {
    "named above": (
        "**seven.h**\n```c\n#ifndef SEVEN_H\n#define SEVEN_H\nint seven(void);\n#endif\n```\n"
        '**seven.c**\n```c\n#include "seven.h"\nint seven(void) { return 7; }\n```\n'
        '**main.c**\n```c\n#include <stdio.h>\n#include "seven.h"\n'
        'int main(void) { printf("%d", seven()); }\n```'
    ),
    "named in comments, main first": (
        '```c\n// main.c\n#include <stdio.h>\n#include "lib/seven.h"\n'
        'int main(void) { printf("%d", seven()); }\n```\n'
        "```c\n// seven.h\nint seven(void);\n```\n"
        '```c\n// seven.c\n#include "seven.h"\nint seven(void) { return 7; }\n```'
    ),
    "told step by step": (
        "Headers:\n```c\n#include <stdio.h>\n```\n"
        "A helper:\n```c\nint seven(void) { return 7; }\n```\n"
        'Then:\n```c\nint main(void) { printf("%d", seven()); }\n```'
    ),
}


@pytest.mark.parametrize("name", REPLIES)
def test_the_program_is_found_in(name):
    assert find_program(REPLIES[name]) == MAIN


@pytest.mark.parametrize("name", SEVERAL)
def test_several_files_become_one_program(name):
    assert check(SEVERAL[name], PRINTS_7).status == "passed"


@pytest.mark.parametrize(
    "text",
    [
        f"/* A licence. */\n#pragma once\nenum {{ A }};\n\n{MAIN}\nint last = 1;\n",
        f'{MAIN}const char *fence = "```c";\n/* <think> */\n',
        "int main( {\n",
    ],
)
def test_a_source_file_is_left_as_it_is(text):
    assert find_program(text) == text


@pytest.mark.parametrize(
    "text",
    [
        "",
        "Thanks! Use int main() as before.",
        "```bash\ngcc main.c\n```",
        "```python\ndef main():\n    print(7)\n```",
        "```java\npublic class A {\n  public static void main(String[] a) { }\n}\n```",
        f"<think>\n```c\n{MAIN}```\n</think>\nI cannot do this.",
    ],
)
def test_no_code_is_a_result_of_its_own(text):
    assert find_program(text) is None and check(text, PRINTS_7).status == "no_code"


@pytest.mark.parametrize("reply", [f"```c\n{MAIN}```", *SEVERAL.values()])
def test_a_streaming_program_is_complete_only_at_its_last_fence(reply):
    complete = [end for end in range(len(reply) + 1) if program_is_complete(reply[:end])]
    assert complete == [len(reply)]


@pytest.mark.parametrize(
    ("body", "is_awaited"),
    [
        ("total = 1; return total;", False),
        ('if (cuont > 0) printf("%d", cuont);', False),
        ("while (1) { break; } else { return 1; }", False),
        ("int a[2]; qsort(a, 2, sizeof *a, ascending);", True),
        ("total = seven();", True),
        ("point p; return 0;", True),
    ],
)
def test_a_later_block_is_awaited_for_a_helper_or_a_type_but_not_for_a_slip(body, is_awaited):
    assert program_is_complete(f"```c\nint main(void) {{ {body} }}\n```") != is_awaited


PROSE = st.text(st.sampled_from("abc XYZ.,:!?()'\"\n"), max_size=80)


@settings(derandomize=True, deadline=None)
@given(PROSE, PROSE, st.sampled_from(["c", "cpp", ""]))
def test_no_prose_hides_a_fenced_program(before, after, label):
    assert find_program(f"{before}\n```{label}\n{MAIN}```\n{after}") == MAIN


PIECES = ["```", "```c\n", "\n", "<think>", "</think>", "{", "}", '"', "/*", "int main() ", MAIN]


@settings(derandomize=True, deadline=None, max_examples=300)
@given(st.lists(st.sampled_from([*PIECES, '#include "a.h"\n', "// a.h\n"]), max_size=14))
def test_any_jumble_gives_code_or_none(pieces):
    found = find_program("".join(pieces))
    assert found is None or "{" in found


def test_each_block_is_parsed_a_fixed_number_of_times(monkeypatch):
    parsed = []

    def characters_parsed(count):
        steps = (f"int f{n}(void) {{ return f{n + 1}() + {count}; }}" for n in range(count))
        reply = "".join(f"```c\n{code}\n```\n" for code in (*steps, "int main() { f0(); }"))
        parsed.clear()
        assert find_program(reply).count("return") == count
        return sum(parsed)

    parser = syntax.Parser(syntax._C)
    counting = SimpleNamespace(parse=lambda text: parsed.append(len(text)) or parser.parse(text))
    monkeypatch.setattr(syntax, "Parser", lambda language: counting)
    assert characters_parsed(3000) < 12 * characters_parsed(300)


@pytest.mark.parametrize("storage", ["static ", ""])
def test_joined_files_keep_their_statics_apart_in_macros_too(storage):
    counter = "static int n;\n#define NEXT() (++n)\nint %s(void) { return NEXT(); }\n"
    main = f'#include <stdio.h>\n{storage}int n;\nint main(void) {{ a(); printf("%d", b() + n); }}'
    files = [("a.c", counter.replace("NEXT", "MORE") % "a"), ("b.c", counter % "b"), ("m.c", main)]
    assert (
        check(join_files(files), Task(statement="One.", tests=[Case(output="1")])).status
        == "passed"
    )
