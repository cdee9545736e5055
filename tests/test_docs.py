"""The manual's examples work, its links lead somewhere, and its tables agree with the code."""

import importlib
import json
import re
import shlex
import sys
import tomllib
import types
from itertools import takewhile
from pathlib import Path

import pytest
import typer.main
from mock_ollama import MockOllama
from picture import README, picture

from pairwatch.cli.app import app
from pairwatch.evals.study import load_study
from pairwatch.evals.study.study import Server
from pairwatch.graph import Context, graph
from pairwatch.graph.strategies import STRATEGIES
from pairwatch.prompts import prompt_names
from pairwatch.tools.health import Monitor, Thresholds
from pairwatch.tools.health.signals import SIGNALS
from pairwatch.tools.models import ScriptedModel
from pairwatch.tools.tasks import Case, Task, load_task
from pairwatch.tools.transcripts import read_log
from pairwatch.tools.transcripts.readers import READERS, Reader
from pairwatch.tools.workspace import splitting
from pairwatch.tools.workspace.workspace import Workspace

ROOT = README.parent
PAGES = [README, *sorted((ROOT / "docs").glob("*.md"))]
# Four backticks quote a run, whose code is a model's and no example.
FENCED = re.compile(r"(?ms)^(`{3,})([^\n]*)\n(.*?)^\1$")
GAME = Path(ROOT, "tests/solutions/fibonacci-game/right.c").read_text()
MODELS = {"qwen3:8b": ["Keep a score."], "qwen2.5-coder:7b": [f"```c\n{GAME}```"]}


def examples(page, language="python"):
    blocks = FENCED.findall(page.read_text())
    return [
        code for fence, named, code in blocks if fence == "```" and re.fullmatch(language, named)
    ]


def prose(page):
    return FENCED.sub("", page.read_text())


def anchors(page):
    """As GitHub makes them from headings."""
    headings = re.findall(r"(?m)^#+ (.*)", prose(page))
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def commands(page):
    """The arguments of each `pairwatch` command in the page's shell examples."""
    lines = "".join(examples(page, "(?:sh|powershell)")).replace("\\\n", " ").splitlines()
    lines += re.findall(r"(?m)^\$ (.*)", "".join(examples(page, r"\w*")))
    for line in lines:
        lexer = shlex.shlex(line.replace("Scripts\\", "/"), posix=True, punctuation_chars=True)
        lexer.whitespace_split = True
        words = list(lexer)
        for start, word in enumerate(words):
            if Path(word).name == "pairwatch" and words[start - 1] != "cd":
                yield list(takewhile(lambda each: each[:1] not in "|&;<>", words[start + 1 :]))


def table(page, heading):
    """The second cell of each row under the heading, by each name in the row's first cell."""
    section = (ROOT / "docs" / page).read_text().split(f"\n## {heading}\n")[1].split("\n#")[0]
    rows = re.findall(r"(?m)^\| (`.*?) \| ?(.*?) ?\|", section)
    return {name: cell for names, cell in rows for name in re.findall(r"`(\w+)`", names)}


def spelt(default):
    """A default as the tables write it."""
    if default in (None, ()):
        return "none"
    return f"`{default}`" if isinstance(default, str) else json.dumps(default).removesuffix(".0")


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
    for file, anchor in re.findall(r"\]\((?!https?:)([^)#\s]*)#?([^)\s]*)\)", prose(page)):
        target = page.parent / file if file else page
        assert target.exists(), file
        assert not anchor or anchor in anchors(target), f"{file}#{anchor}"


@pytest.mark.parametrize(
    "page", [page for page in PAGES if any(commands(page))], ids=lambda page: page.name
)
def test_the_commands_parse(page):
    known = typer.main.get_command(app).commands
    for name, *arguments in commands(page):
        known[name].make_context(name, arguments)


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
    assert len(study.cells()) == 72 and len(study.tasks[-1].tests) == 2
    (tmp_path / "pairs.toml").write_text(*examples(README, "toml"))
    assert len(load_study(tmp_path / "pairs.toml").cells()) == 12


def test_every_setting_and_prompt_is_documented():
    text = (ROOT / "docs/settings.md").read_text()
    keys = [
        re.sub(r"^(designer|programmer|judge)_(?=temp|cont|reply|think)", "ROLE_", key)
        for key in Context.model_fields
    ]
    names = [re.sub(r"^advice_.*", "advice_KIND", name) for name in prompt_names()]
    assert [word for word in [*keys, *names] if f"`{word}`" not in text] == []


def test_the_defaults_of_the_settings_are_the_codes():
    shown, context = table("settings.md", "Settings"), Context()
    sampling = context.sampling("programmer", seed=1)
    in_words = {"model", "designer", "programmer", "judge", "seed", "fixes", "thresholds"}
    for key in shown.keys() - in_words - {"ROLE_thinking"}:
        owner = sampling if key.startswith("ROLE_") else context
        assert shown[key] == spelt(getattr(owner, key.removeprefix("ROLE_"))), key


def test_every_threshold_is_documented_with_its_default():
    defaults = {key: spelt(default) for key, default in Thresholds()}
    assert table("monitor.md", "Thresholds") == defaults


def test_every_signal_is_documented():
    text = (ROOT / "docs/monitor.md").read_text()
    assert [name for name in SIGNALS if f"| `{name}` |" not in text] == []


@pytest.mark.parametrize(
    ("page", "heading", "model", "keys"),
    [
        ("tasks.md", "A task file", Task, ["cpu_seconds", "memory_mb", "output_mb"]),
        ("studies.md", "Servers", Server, ["concurrency", "max_loaded", "gpus"]),
    ],
)
def test_the_defaults_of_tasks_and_servers_are_the_codes(page, heading, model, keys):
    shown = table(page, heading)
    assert [shown[key] for key in keys] == [spelt(model.model_fields[key].default) for key in keys]


def test_the_tests_shown_make_one_task_file(tmp_path):
    (tmp_path / "all.toml").write_text("\n".join(examples(ROOT / "docs/tasks.md", "toml")))
    kinds = [type(test).__name__ for test in load_task(tmp_path / "all.toml").tests]
    assert kinds == ["Case", "Case", "Case", "Dialogue"]


@pytest.fixture
def additions():
    """What the architecture page shows a contributor how to write."""
    names = {}
    exec("\n".join(examples(ROOT / "docs/architecture.md")), names)
    return types.SimpleNamespace(**names)


def test_the_strategy_shown_repairs_a_draft(additions, monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setitem(STRATEGIES, "persist", additions.Persist)
    drafts = [f'#include <stdio.h>\nint main(void) {{ puts("{word}"); }}' for word in ("no", "hi")]
    out = graph.invoke(
        {"task": Task(statement="Print hi.", tests=[Case(output="hi")])},
        context={"protocol": "persist", "model": ScriptedModel(replies=drafts), "fixes": False},
    )
    assert out["status"] == "solved"
    assert [each.prompt for each in read_log(out["run_dir"]).messages] == ["draft", "repair"]


def test_the_edit_format_shown_is_one_file(additions, monkeypatch):
    monkeypatch.setattr(splitting, "_formats", lambda: [additions])
    edited = splitting.apply_reply(Workspace({"a.c": b"int a = 1;"}), "REPLACE `1` WITH `2`")
    assert edited.files == {"a.c": b"int a = 2;"}


def test_the_signal_shown_makes_a_finding(additions, monkeypatch):
    monkeypatch.setitem(SIGNALS, "apologies", additions.apologies)
    monitor = Monitor()
    for said in ("Sorry, the disk was full.", "Sorry about port 80.", "Wrong branch, sorry."):
        monitor.observe({"role": "assistant", "content": said})
    assert [finding.evidence for finding in monitor.findings] == ["Three apologies in a row."]


def test_the_reader_shown_reads_a_log(additions, monkeypatch, tmp_path):
    reader = Reader("utterances", additions.recognise, additions.read)
    monkeypatch.setattr("pairwatch.tools.transcripts.readers.READERS", [reader, *READERS])
    records = [{"speaker": "ann", "utterance": "Hello."}, {"speaker": "bob", "utterance": "Hi."}]
    (tmp_path / "log.jsonl").write_text("\n".join(map(json.dumps, records)))
    said = [(each.role, each.content) for each in read_log(tmp_path / "log.jsonl").messages]
    assert said == [("ann", "Hello."), ("bob", "Hi.")]
