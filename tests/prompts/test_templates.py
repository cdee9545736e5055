import pytest

from pairwatch.prompts.templates import default_prompt, prompt_names, render, validate_prompt


def test_braces_in_a_value_stay_text():
    assert render("note", note="use {note} and {task}").endswith("use {note} and {task}")


def test_an_override_takes_only_the_placeholders_of_its_template():
    assert validate_prompt("note", "int a[] = {1}; {note}")
    with pytest.raises(ValueError, match=r"no placeholder \{task\}; it offers: \{note\}"):
        validate_prompt("note", "{task}")


def test_a_name_is_never_a_path():
    with pytest.raises(ValueError, match="there is no prompt"):
        default_prompt("../README")


def test_no_prompt_knows_a_task():
    assert not any("fibonacci" in default_prompt(name).lower() for name in prompt_names())
