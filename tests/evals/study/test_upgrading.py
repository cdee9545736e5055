"""An upgrade of pairwatch repeats no run of a study, and a change by the user does."""

import json
import shutil
import subprocess
import sys
from collections import Counter
from pathlib import Path

import pytest
from command import pairwatch
from mock_ollama import MockOllama

from pairwatch.evals.study import Study, load_study, run_study
from pairwatch.evals.study.folder import StudyFolder
from pairwatch.graph import Context
from pairwatch.tools.tasks import Case, Task

ROOT = Path(__file__).parents[3]
# Written by pairwatch 0.1.0. Two of its eight runs were interrupted.
SAMPLE = ROOT / "tests/data/study-v1-upgrade"
ECHO = '#include <stdio.h>\nint main(void) { int n; scanf("%d", &n); printf("%d\\n", n); }\n'
GUESS = (ROOT / "tests/solutions/guess-number/right.c").read_text()
AS_STORED = {"done": 6, "to resume": 2}


@pytest.fixture(autouse=True)
def sample(tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(SAMPLE, tmp_path / "study"))


@pytest.fixture
def server(monkeypatch):
    def coder(request):
        return f"```c\n{GUESS if 'guessing' in str(request) else ECHO}```"

    with MockOllama({"thinker": ["Read the input first."], "coder": coder}) as mock:
        monkeypatch.setenv("OLLAMA_HOST", mock.url)
        monkeypatch.setattr("pairwatch.evals.study.folder.version", lambda name: "9.0")
        yield mock


def stages(study=None, out="out"):
    return Counter(StudyFolder(out).stages((study or load_study("run.toml")).cells()).values())


def rows(folder):
    lines = map(json.loads, Path(folder, "results.jsonl").read_text().splitlines())
    return {Path(row.pop("source")).name: row for row in lines}


def edit(file, old, new):
    text = Path(file).read_text()
    assert old in text
    Path(file).write_text(text.replace(old, new, 1))


def test_an_old_study_keeps_its_rows_and_resumes_what_was_interrupted(server):
    assert stages() == AS_STORED
    done = pairwatch("study", "run.toml", "--out", "out")
    before, after = rows(SAMPLE / "out"), rows("out")
    assert done.exit_code == 0 and after.keys() == before.keys()
    assert not Path("out/set-aside").exists()
    for name, row in before.items():
        if row["status"]:
            # That version also measured overlap on replies that it had cut.
            changed = {key for key in row if row[key] != after[name][key]}
            assert all(key.startswith(("bleu", "rouge")) for key in changed)
        else:
            assert (after[name]["status"], after[name]["rounds"]) == ("solved", 2)
            assert {"0.1.0", "9.0"} <= set(after[name]["pairwatch"].split(", "))
    assert "6 runs by 0.1.0, 2 runs by 0.1.0 and " in done.stdout
    versions = json.loads(Path("out/study.json").read_text())["pairwatch"].split(", ")
    assert (versions[0], versions[-1], versions.count("0.1.0")) == ("0.1.0", "9.0", 1)
    assert stages() == {"done": 8}


@pytest.mark.parametrize(
    ("file", "old", "new", "changed"),
    [
        ("echo/player.py", "41", "42", 2),
        ("echo/task.toml", 'input = "7', 'input = "07', 2),
        ("echo/task.toml", 'expect = "12"', 'expect = "^12"', 2),
        ("echo/task.toml", "cpu_seconds = 3", "", 2),
        ("echo/task.toml", "hidden = true", "", 2),
        ("echo/task.toml", "again", "once more", 2),
        ("run.toml", "max_rounds = 2", "max_rounds = 1", 8),
        ("run.toml", "max_rounds = 2", "max_rounds = 3", 0),
        ("run.toml", "max_rounds = 2", "", 0),
        ("run.toml", "window = 8", "window = 9", 0),
        ("run.toml", "[variants.plain]", "[variants.usual]", 0),
        ("run.toml", "Write C.", "Write C99.", 4),
        ("run.toml", "Reply with code.", "Reply.", 4),
        ("run.toml", "[variants.plain]", "[variants.plain]\nprompts.guidance = 'Think.'", 4),
        ("run.toml", "[variants.plain]", "[variants.plain]\nrestarts = 4", 0),
        ("echo/task.toml", "cpu_seconds = 3", "cpu_seconds = 3\nsummary = 'Echo'", 0),
        ("echo/task.toml", "cpu_seconds = 3", "cpu_seconds = 3\nmemory_mb = 256", 0),
    ],
)
def test_only_a_real_change_gives_new_runs(file, old, new, changed):
    def keys():
        return {cell.key for cell in load_study("run.toml").cells()}

    before = keys()
    edit(file, old, new)
    assert stages().get("to start", 0) == changed <= len(keys() - before)


def test_old_runs_come_back_from_aside_and_a_damaged_one_is_replaced(server):
    whole = load_study("run.toml")
    run_study(whole.model_copy(update={"tasks": whole.tasks[:1]}), "out")
    assert stages() == AS_STORED and not server.requests
    [damaged] = Path("out/set-aside").glob("*echo_1_plain*")
    (damaged / "cell.json").write_text("{")
    kept = {Path(row.source).name for row in run_study(whole, "out")}
    assert len(kept) == 8 and rows(SAMPLE / "out").keys() - kept == {damaged.name}


def test_a_default_may_be_written_out_or_dropped_unless_the_run_had_another_value(server):
    def echo(**settings):
        return Study(pairs=[("thinker", "coder")], tasks=["echo"], settings=settings)

    usual = Context()
    [row] = run_study(echo(restarts=usual.restarts), "new")
    assert stages(echo(), "new") == {"done": 1}
    assert run_study(echo(repairs=usual.repairs), "new") == [row]
    assert stages(echo(restarts=usual.restarts + 1), "new") == {"to start": 1}
    # As if the default had been another when the run was made.
    edit(Path(row.source, "settings.json"), f'"repairs": {usual.repairs}', '"repairs": 77')
    assert stages(echo(), "new") == stages(echo(repairs=77), "new") == {"done": 1}
    assert stages(echo(repairs=usual.repairs), "new") == {"to start": 1}


def test_a_later_field_of_a_task_counts_only_when_it_is_used():
    class LaterTask(Task):
        locale: str = "C"

    def key(kind, **fields):
        task = kind(statement="Print hello.", tests=[Case(output="hello")], **fields)
        return Study(pairs=[("a", "b")], tasks=[task]).cells()[0].key

    assert key(Task) == key(LaterTask) == key(LaterTask, locale="C") != key(LaterTask, locale="de")


def test_a_later_pairwatch_finds_the_runs_of_both_earlier_ones(server, tmp_path):
    edit("run.toml", "[settings]", "seeds = [1, 2]\n[settings]")
    folder = StudyFolder("out")
    for cell, stage in folder.stages(load_study("run.toml").cells()).items():
        if stage == "to start":
            folder.open(cell)
    later = tmp_path / "later/pairwatch"
    for name in ("cli", "evals", "graph", "prompts", "tools"):
        shutil.copytree(ROOT / name, later / name)
    (later / "prompts/brand_new.txt").write_text("Think.")
    for file in (*later.glob("prompts/*.txt"), *later.glob("tools/tasks/players/*.py")):
        file.write_text(file.read_text() + "\n# Reworded.\n")
    for file in later.glob("tools/tasks/builtin/*/task.toml"):
        file.write_text(file.read_text() + "\n[[tests]]\noutput = 'more'\n")
    for file, field in [
        ("graph/settings.py", "max_rounds"),
        ("tools/health/tuning.py", "window"),
        ("tools/tasks/task.py", "cpu_seconds"),
        ("tools/tasks/task.py", "hidden"),
    ]:
        edit(later / file, f"\n    {field}: ", f"\n    added_{field}: int = 1\n    {field}: ")
    script = """if True:
        import sys
        sys.path.insert(0, sys.argv.pop(1))
        from pairwatch.cli import main
        from pairwatch.graph import Context
        from pairwatch.tools.tasks import Task
        for model, field in (Context, "restarts"), (Context, "repairs"), (Task, "memory_mb"):
            model.model_fields[field].default += 3
            model.model_rebuild(force=True)
        assert Context().added_max_rounds and Task(statement="Go.").memory_mb % 2
        main()
    """
    command = [sys.executable, "-c", script, later.parent, "study", "run.toml", "--out", "out"]
    done = subprocess.run([*command, "--dry-run"], capture_output=True, text=True)
    assert "In out: 6 done, 10 to resume\n" in done.stdout, done.stdout + done.stderr
    assert "aside" not in done.stdout
