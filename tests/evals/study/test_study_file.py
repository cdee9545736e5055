from pathlib import Path

import pytest

from pairwatch.evals.study import load_study
from pairwatch.tools.errors import InputError

EXAMPLES = Path(__file__).parents[3] / "examples"
PAIRS, TASKS = 'pairs = [["a", "b"]]\n', 'tasks = ["sum-two"]\n'
LEAST = PAIRS + TASKS


def load(folder, text):
    folder.mkdir(exist_ok=True)
    (folder / "mine.toml").write_text(text)
    return load_study(folder / "mine.toml")


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_a_study_and_its_cases_read_alike_however_they_were_saved(tmp_path, encoding):
    files = {
        "mine.toml": f"\n{PAIRS}\ntasks = ['mes tâches\\café']",
        "mes tâches/café/Statement.MD": "Print the café's bill.",
        "mes tâches/café/1.in": "1\n2\n",
        "mes tâches/café/1.out": "3 euros\n",
    }
    (tmp_path / "mes tâches/café").mkdir(parents=True)
    for name, text in files.items():
        (tmp_path / name).write_text(text, encoding=encoding, newline="\r\n")
    [task] = load_study(tmp_path / "mine.toml").tasks
    assert (task.name, task.statement) == ("café", "Print the café's bill.")
    assert [(case.input, case.output) for case in task.tests] == [("1\n2\n", "3 euros\n")]


def test_a_variant_overrides_settings_and_merges_tables(tmp_path):
    study = load(
        tmp_path,
        LEAST + "seeds = [7, 8]\n[settings]\nmax_rounds = 3\nprompts.note = 'Note.'\n"
        "[variants.plain]\n[variants.other]\nprotocol = 'free'\nprompts.system = 'Be brief.'\n"
        "thresholds.off = ['drift']",
    )
    plain, other, *rest = (cell.context for cell in study.cells())
    assert (study.name, plain.seed, [each.seed for each in rest]) == ("mine", 7, [8, 8])
    assert (plain.protocol, plain.prompts) == ("guided", {"note": "Note."})
    assert (other.protocol, other.max_rounds, other.thresholds.off) == ("free", 3, ("drift",))
    assert other.prompts == {"note": "Note.", "system": "Be brief."}


def test_models_seeds_and_sweeps_are_multiplied_out(tmp_path):
    study = load(
        tmp_path,
        TASKS + "models = ['a', 'b']\nseeds = 2\n[settings]\nthresholds.off = ['drift']\n"
        "[sweep]\nmax-rounds = [1, 2]\nthresholds.window = [5]\n[variants.v]\nrestarts = 7",
    )
    assert (study.names("pairs"), study.seeds) == (["a : a", "a : b", "b : a", "b : b"], [1, 2])
    first, second, *others = study.cells()
    assert (second.variant, len(others)) == ("v, max_rounds=2, thresholds.window=5", 14)
    assert (first.context.max_rounds, second.context.max_rounds, second.context.restarts) == (
        1,
        2,
        7,
    )
    assert (second.context.thresholds.window, second.context.thresholds.off) == (5, ("drift",))


def test_prompts_come_from_folders_beside_the_study(tmp_path):
    for folder, name in (("all", "note"), ("terse", "system")):
        (tmp_path / folder).mkdir()
        (tmp_path / folder / f"{name}.txt").write_text(f"From {folder}.\n")
    study = load(tmp_path, LEAST + "[settings]\nprompts = 'all'\n[sweep]\nprompts = ['terse']")
    [cell] = study.cells()
    assert cell.context.prompts == {"note": "From all.", "system": "From terse."}
    assert cell.variant == "prompts=terse"


def test_the_other_settings_of_run_reach_the_tasks_and_the_graph(tmp_path):
    (tmp_path / "lib").mkdir()
    (tmp_path / "lib/a.c").write_text("int a;")
    study = load(
        tmp_path,
        PAIRS
        + "tasks = ['sum-two', { project = 'lib', request = 'Fix.' }]\n[settings]\ntest = 'make'\n"
        "[variants.a]\n[variants.b]\ncflags = '-ansi'\ntest = 'make all'\ncompiler = 'cc'",
    )
    plain, strict, project, other = study.cells()
    assert (plain.task.cflags, strict.task.cflags) == ("", "-ansi")
    assert (project.task.project.test, other.task.project.test) == ("make", "make all")
    assert (plain.options, strict.options) == ({}, {"compiler": "cc"})


def test_tasks_are_found_beside_the_study_and_not_in_the_working_folder(tmp_path, monkeypatch):
    for folder in ("study/tasks/near", "far"):
        (tmp_path / folder).mkdir(parents=True)
        (tmp_path / folder / "statement.md").write_text("Print a word.")
    monkeypatch.chdir(tmp_path)
    study = load(tmp_path / "study", PAIRS + "tasks = ['tasks/near', 'Print 1/2 as a decimal.']")
    assert [cell.labels["task"] for cell in study.cells()] == ["near", "Print 1/2 as a decimal."]
    with pytest.raises(InputError, match="study/far: there is no such task"):
        load(tmp_path / "study", PAIRS + "tasks = ['far']")


def test_a_run_is_named_by_its_players_code_and_not_by_where_it_lies(tmp_path):
    def key(name, code):
        (folder := tmp_path / name).mkdir()
        (folder / "t.toml").write_text('statement = "Play."\n[[tests]]\nplay = "p.py:play"')
        (folder / "p.py").write_text(f"def play(program):\n    {code}")
        return load(folder, PAIRS + "tasks = ['t.toml']").cells()[0].key

    assert key("here", "pass") == key("moved", "pass") != key("edited", "assert False")


@pytest.mark.parametrize(
    ("text", "said"),
    [
        (LEAST + "seed = [1]", "seed: unknown key. Did you mean 'seeds'"),
        (LEAST + "max_rounds = 3", r"max_rounds: belongs under \[settings\]"),
        (LEAST + "[variants.v]\nprotocl = 'free'", "variants.v: protocl: .*mean 'protocol'"),
        (LEAST + "[settings]\nthresholds.of = []", "settings: thresholds.of: .*mean 'off'"),
        (LEAST + "[[servers]]\nconcurency = 2", "servers.1.concurency: .*mean 'concurrency'"),
        (LEAST + "[[servers]]\nmodels = ['a']", "servers: none lists 'b'"),
        (LEAST + "[[servers]]\naddress = 'ftp://x'", "not a server address"),
        (LEAST + "[settings]\nseed = 3", "seed: comes from `seeds`"),
        (LEAST + "[settings]\nseeds = [3]", "seeds: belongs at the top"),
        (LEAST + "seeds = [1, 1]", "seeds: '1' is there twice"),
        (LEAST + "seeds = 0", "seeds: .*at least 1"),
        (LEAST + "seeds = 1_000_000\n[sweep]\nrepairs = [1, 2]", "2,000,000 runs are more than"),
        (LEAST + "[sweep]\nrepairs = 2", "sweep: repairs: give a list"),
        (LEAST + "[sweep]\nrepairs = [2, 2]", "sweep: repairs: a value is there twice"),
        (LEAST + "[sweep]\nrepairs = [1, -1]", "sweep: repairs: .*at least 1"),
        (LEAST + "[settings]\nprompts = 'absent'", "absent: not a folder with NAME.txt"),
        (LEAST + "[variants.v]\nmatch = 'nearly'", "variants.v: There is no way of matching"),
        (LEAST + "cflags = '-O2'", r"cflags: belongs under \[settings\]"),
        (PAIRS + "tasks = ['sum-too']", "tasks.1: .*Did you mean 'sum-two'"),
        (TASKS + "pairs = ['a:b']", "pairs.1: write a pair as"),
        (TASKS + "pairs = [['a', '']]", "pairs.1.programmer: a model's name is empty"),
        (TASKS + "pairs = [", "not valid TOML"),
        (TASKS, "pairs: give `pairs`, or `models`"),
    ],
)
def test_a_mistake_is_named_with_its_file_and_place(tmp_path, text, said):
    with pytest.raises(InputError, match=f"mine.toml: .*{said}"):
        load(tmp_path, text)


@pytest.mark.parametrize(("name", "pairs"), [("small", 4), ("fibonacci-study", 12)])
def test_the_examples_load(name, pairs):
    study = load_study(EXAMPLES / f"{name}.toml")
    assert len(study.pairs) == pairs
    assert {cell.context.protocol for cell in study.cells()} == {"free", "guided"}
