import json

from hypothesis import given, settings
from hypothesis import strategies as st

from pairwatch.tools.tester.comparing import python_in
from pairwatch.tools.tester.inputs import proposed_inputs, variations


def test_inputs_in_another_form_than_the_examples_are_dropped():
    reply = json.dumps({"inputs": ["7 7", "[1, 2]", "N=4", "-1 2", "", 12]})
    assert proposed_inputs(reply, ["4 2"]) == ["7 7\n", "12\n"]
    assert proposed_inputs("{no json", ["4 2"]) == []


def test_a_variation_keeps_a_count_and_changes_the_rest():
    varied = variations(["3 10 20 30"])
    assert {text.split()[0] for text in varied} == {"3"} and len(set(varied)) > 6


@settings(derandomize=True, max_examples=100, deadline=None)
@given(st.text("0189ab(-. \né", max_size=30))
def test_a_variation_has_the_examples_layout_and_no_new_signs(example):
    for text in variations([example]):
        assert len(text.split()) == len(example.split()) and text.count("\n") == example.count("\n")
        assert set(text) <= set(example + "0123456789")


def test_python_is_taken_with_or_without_a_fence_if_it_reads_its_input():
    code = "print(input())\n"
    assert python_in(code) == python_in(f"<think>Hm.</think>So:\n```py\n{code}```\nDone.") == code
    assert python_in("```python\nprint(max(1, 2, 3))\n```") == ""
