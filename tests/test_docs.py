"""The manual's Python examples run, its links lead somewhere, and its tables are complete."""

import re
import sys
import types
from pathlib import Path

import pytest
from mock_ollama import MockOllama
from picture import README, picture

from pairwatch.graph import Context
from pairwatch.prompts import prompt_names

ROOT = README.parent
PAGES = [README, *sorted((ROOT / "docs").glob("*.md"))]
GAME = Path(ROOT, "tests/solutions/fibonacci-game/right.c").read_text()
MODELS = {"qwen3:8b": ["Keep a score."], "qwen2.5-coder:7b": [f"```c\n{GAME}```"]}


def examples(page):
    return re.findall(r"^```python\n(.*?)^```$", page.read_text(), re.DOTALL | re.MULTILINE)


@pytest.mark.parametrize("page", [*filter(examples, PAGES)], ids=lambda page: page.name)
def test_the_examples_run(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    module = types.ModuleType("example")
    monkeypatch.setitem(sys.modules, "example", module)
    with MockOllama(MODELS) as server:
        monkeypatch.setenv("OLLAMA_HOST", server.url)
        for code in examples(page):
            exec(compile(code, str(page), "exec"), vars(module))
            assert vars(module).get("out", {}).get("status") != "error", module.out["reason"]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    targets = re.findall(r"\]\((?!https?:|#)([^)#\s]+)", page.read_text())
    assert [target for target in targets if not (page.parent / target).exists()] == []


def test_the_picture_is_of_the_compiled_graph():
    assert picture() in README.read_text(), "run `make picture`"


def test_every_setting_and_prompt_is_documented():
    text = (ROOT / "docs/settings.md").read_text()
    keys = [
        re.sub(r"^(designer|programmer|judge)_(?=temp|cont|reply|think)", "ROLE_", key)
        for key in Context.model_fields
    ]
    names = [re.sub(r"^advice_.*", "advice_KIND", name) for name in prompt_names()]
    assert [word for word in [*keys, *names] if f"`{word}`" not in text] == []
