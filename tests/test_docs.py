"""The manual's examples and commands run, its links lead somewhere, and its tables are true."""

import importlib.util
import json
import re
import shlex
import sys
import tomllib
import types
from fnmatch import fnmatch

import agent_logs
import pytest
import typer.main
from manual_files import lay_out, model_server
from picture import README, picture
from typer.testing import CliRunner

from pairwatch.cli.app import app
from pairwatch.evals.study import load_study
from pairwatch.evals.study.study import Server
from pairwatch.graph import Context, graph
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
# Commands that install, serve or test something, and what does that instead.
RUN_ELSEWHERE = {
    "pytest": ".ci/run",
    "make *": ".ci/run",
    ".ci/run": ".ci/run",
    "python3 -m venv .venv": ".ci/run",
    "pip install *": "tests/test_packaging.py",
    "langgraph dev": "tests/graph/test_studio.py",
    "llama-server *": "tests/tools/models/test_real_ollama.py",
    "pairwatch * --sandbox wasm": "tests/tools/runners/test_wasm.py",
}
UNSOLVED = 'pairwatch run "Multiply n by itself." --example 3 9 --max-rounds 1'
# Every other command exits with 0.
EXIT_CODES = {"check download.zip": 1, "check handed-in/": 1, "--change": 4, "--if-failing": 5}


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
    """Each simple command of the page, with what is piped into it and the output that is shown."""
    typed = [(line, "") for line in "".join(examples(page, "sh")).splitlines()]
    typed += [(line, "") for line in re.findall(r"(?m)^\$ (.*)", "".join(examples(page, "text")))]
    typed += re.findall(r"(?m)^\$ (.*)\n((?:[^$].*\n)*)", "".join(examples(page, "console")))
    for line, shown in typed:
        for command in re.sub(r" +# .*", "", line).split(" && "):
            yield command.removeprefix(".venv/bin/"), shown


def run_as_typed(command, home, server):
    """Runs `[PROGRAM |] [NAME=VALUE] pairwatch ...` in this process."""
    folders = sorted(home.glob("runs/*/transcript.jsonl"), key=lambda each: each.stat().st_mtime)
    stand_ins = {"~": home, "$HOME": home, "localhost:8080": server.url}
    stand_ins |= {"RUN_DIR": folders[-1].parent} if folders else {}
    for name, value in stand_ins.items():
        command = command.replace(name, str(value))
    source, _, command = command.rpartition(" | ")
    words = shlex.split(command)
    start = words.index("pairwatch")
    piped = agent_logs.lines(agent_logs.codex_exec(agent_logs.TASK, agent_logs.STEPS))
    return CliRunner().invoke(
        app,
        words[start + 1 :],
        input=piped if source else None,
        env=dict(word.split("=") for word in words[:start]),
        catch_exceptions=False,
    )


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


@pytest.fixture
def server(tmp_path, monkeypatch):
    """A reader's folder as the working folder, and their model server."""
    lay_out(tmp_path)
    (tmp_path / "pairs.toml").write_text(*examples(ROOT / "docs/compare-models.md", "toml"))
    (tmp_path / "mean.toml").write_text(examples(ROOT / "docs/tasks.md", "toml")[0])
    monkeypatch.chdir(tmp_path)
    with model_server(tmp_path) as mock:
        monkeypatch.setenv("OLLAMA_HOST", mock.url)
        yield mock


@pytest.mark.parametrize("page", [*filter(examples, PAGES)], ids=lambda page: page.name)
def test_the_examples_run(page, server, monkeypatch):
    module = types.ModuleType("example")
    monkeypatch.setitem(sys.modules, "example", module)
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
def test_the_commands_run(page, server, tmp_path):
    if page != README:  # A stress test takes seconds, and the README's run has one.
        (tmp_path / "pairwatch.toml").write_text('cross_check = "off"')
    for command, shown in commands(page):
        if "--advice" in command:
            assert run_as_typed(UNSOLVED, tmp_path, server).exit_code == 1
        if elsewhere := [file for like, file in RUN_ELSEWHERE.items() if fnmatch(command, like)]:
            assert (ROOT / elsewhere[0]).exists()
            if command.startswith("pairwatch "):
                name, *arguments = shlex.split(command)[1:]
                typer.main.get_command(app).commands[name].make_context(name, arguments)
        elif command.startswith("python -m "):  # A measurement, which needs real models or logs.
            assert importlib.util.find_spec(command.split()[2])
        else:
            done = run_as_typed(command, tmp_path, server)
            code = next((code for phrase, code in EXIT_CODES.items() if phrase in command), 0)
            assert done.exit_code == code, f"{command}\n{done.output}"
            assert shown in done.output, command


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


def test_every_setting_and_prompt_is_documented():
    text = (ROOT / "docs/settings.md").read_text()
    keys = [
        re.sub(r"^(designer|programmer|judge)_(?=temp|cont|reply|think)", "ROLE_", key)
        for key in Context.model_fields
    ]
    assert [key for key in keys if f"`{key}`" not in text] == []
    patterns = re.findall(r"`([\w*]+)`", text)
    assert [name for name in prompt_names() if not any(fnmatch(name, p) for p in patterns)] == []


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


def test_the_strategy_shown_repairs_a_draft(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (shown,) = (code for code in examples(ROOT / "docs/python.md") if "(Strategy)" in code)
    drafts = [f'#include <stdio.h>\nint main(void) {{ puts("{word}"); }}' for word in ("no", "hi")]
    task = Task(statement="Print hi.", tests=[Case(output="hi")])
    names = {"graph": graph, "task": task, "pair": {"programmer": ScriptedModel(replies=drafts)}}
    exec(shown, names)
    out = names["out"]
    assert out["status"] == "solved"
    assert [each.prompt for each in read_log(out["run_dir"]).messages] == ["terse", "repair"]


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
