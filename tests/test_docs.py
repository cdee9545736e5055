"""The manual's Python examples run, its links lead somewhere, and its tables are complete."""

import importlib
import re
import sys
import tomllib
import types
from pathlib import Path

import pytest
from mock_ollama import MockOllama
from picture import README, picture

from pairwatch.evals.study import load_study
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


def test_the_list_of_public_names_is_whole():
    packages = tomllib.loads((ROOT / "pyproject.toml").read_text())["tool"]["setuptools"][
        "packages"
    ]
    public = {each: set(getattr(importlib.import_module(each), "__all__", ())) for each in packages}
    rows = re.findall(
        r"^\| `(pairwatch[\w.]+)` \|([^|]*)", (ROOT / "docs/python.md").read_text(), re.M
    )
    listed = {package: set(re.findall(r"`(\w+)`", names)) for package, names in rows}
    assert listed == {package: names for package, names in public.items() if names}


def test_the_task_and_study_files_shown_can_be_read(tmp_path):
    first = {
        page: re.search(r"^```toml\n(.*?)^```$", (ROOT / "docs" / page).read_text(), re.S | re.M)[1]
        for page in ("tasks.md", "studies.md")
    }
    (tmp_path / "tasks/stack").mkdir(parents=True)
    for file in ("tasks/stack/task.toml", "tasks/queue.toml"):
        (tmp_path / file).write_text(first["tasks.md"])
    (tmp_path / "study.toml").write_text(first["studies.md"])
    study = load_study(tmp_path / "study.toml")
    assert len(study.cells()) == 36 and len(study.tasks[-1].tests) == 2


def test_every_setting_and_prompt_is_documented():
    text = (ROOT / "docs/settings.md").read_text()
    keys = [
        re.sub(r"^(designer|programmer|judge)_(?=temp|cont|reply|think)", "ROLE_", key)
        for key in Context.model_fields
    ]
    names = [re.sub(r"^advice_.*", "advice_KIND", name) for name in prompt_names()]
    assert [word for word in [*keys, *names] if f"`{word}`" not in text] == []
