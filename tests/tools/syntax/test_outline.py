import pytest

from pairwatch.tools.syntax.outline import defined_names, functions, missing_names


@pytest.mark.parametrize(
    ("source", "names"),
    [
        ("int *f(void) { return 0; }\nint (*g(int n))(void) { }", "f g"),
        ("main() { }\nint add(a, b) int a, b; { return a + b; }", "main add"),
        ('/* é */ void f(void) { puts("é}"); }\nint main(void) { oops }', "f main"),
        ("int f(void) { return 1 }\nint main(void) { int n", "f main"),
        ("#if 0\nint old(void) { }\n#else\nint new(void) { }\n#endif", "new"),
        ("if (x) { y(); }\nfor (;;) { }\nwhile (x) { }", ""),
        ("else if (x) { y(); }", ""),
        ("#define SWAP(a, b) { int t = a; }\nEACH(x, list) { y(); }\nint f(void);", ""),
    ],
)
def test_functions_are_found_in_broken_programs_and_nothing_else_is(source, names):
    found = functions(source)
    assert [*found] == names.split()
    assert all(source[each.body - 1] == "{" for each in found.values())


def test_names_are_defined_or_missing():
    source = (
        "#define TWICE(x) scale(x, 2)\ntypedef struct node { int n; } Node;\nenum { RED };\n"
        "int later(int);\nint table[SIZE], *top;\n"
        "int f(Node *first) { int n = first->n; sort(table, order); return TWICE(n) + RED; }"
    )
    assert defined_names(source) == {"TWICE", "node", "Node", "RED", "table", "top", "f"}
    assert missing_names(source) == {"scale", "later", "SIZE", "sort", "order"}


def test_a_macro_that_qualifies_a_parameter_hides_no_function():
    source = "text *join(text *my_restrict to, const text *my_restrict from) {\n return to;\n}\n"
    assert [(each.name, each.end) for each in functions(source).values()] == [
        ("join", len(source) - 1)
    ]
