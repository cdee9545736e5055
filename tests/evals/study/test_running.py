import json
import threading
from pathlib import Path

import doubling
import pandas
import pytest
from command import pairwatch
from mock_ollama import MockOllama, Status, Stream

from pairwatch.evals.study import Study, run_study, score_study
from pairwatch.evals.study.folder import StudyFolder
from pairwatch.tools.errors import InputError
from pairwatch.tools.models import ScriptedModel
from pairwatch.tools.tasks import Case, Player, Task

RIGHT = '```c\n#include <stdio.h>\nint main(void) { puts("hello"); }\n```'
WRONG = RIGHT.replace("hello", "goodbye, all")
HELLO = Task(name="hello", statement="Print hello.", tests=[Case(output="hello\n")])


@pytest.fixture
def server(monkeypatch):
    with MockOllama({"thinker": ["Print it."], "coder": [RIGHT], "other": [RIGHT]}) as mock:
        monkeypatch.setenv("OLLAMA_HOST", mock.url)
        yield mock


@pytest.fixture
def run(tmp_path):
    """Runs a study in this test's folder. Returns the rows, and how many runs were started."""

    def run(**changes):
        fields = {"pairs": [("thinker", "coder")], "tasks": [HELLO]} | changes
        updates = []
        rows = run_study(Study(**fields), tmp_path / "out", progress=updates.append)
        return rows, sum(update.status is None for update in updates)

    return run


def test_results_record_what_ran_and_can_be_scored_again(server, run, tmp_path):
    variants = {"=guided": {}, "free": {"protocol": "free", "max_rounds": 2}}
    rows, started = run(seeds=[1, 2], variants=variants)
    out = tmp_path / "out"
    table = pandas.read_csv(out / "results.csv")
    assert started == len(table) == len(pandas.read_json(out / "results.jsonl", lines=True)) == 4
    assert set(table.variant) == {"'=guided", "free"} and table.solved.all()
    assert set(table.server_version) == {"0.0.1"} and table.compiler.notna().all()
    digests = json.loads((out / "study.json").read_text())["digests"]
    assert digests == {"thinker": rows[0].designer_digest, "coder": rows[0].programmer_digest}
    assert len(set(digests.values())) == 2
    server.models.clear()
    (out / "results.csv").unlink()
    assert score_study(out) == rows and (out / "results.csv").exists()
    assert run(seeds=[1, 2], variants=variants) == (rows, 0)


def test_an_extended_study_runs_only_the_new_part(server, run):
    run()
    rows, started = run(seeds=[1, 2], pairs=[("thinker", "coder"), ("thinker", "other")])
    assert (len(rows), started) == (4, 3)


@pytest.mark.parametrize(
    "change",
    [
        {"settings": {"max_rounds": 2}},
        {"variants": {"default": {"prompts": {"system": "Be brief."}}}},
        {"tasks": [Task(name="hello", statement="Print hello.", tests=[Case(output="hello")])]},
    ],
)
def test_a_changed_run_is_made_again_and_the_old_one_kept(server, run, change, caplog):
    first, _ = run()
    rows, started = run(**change)
    assert (len(rows), started) == (1, 1) and "set-aside" in caplog.text
    assert run() == (first, 0)


def test_a_larger_budget_resumes_the_unfinished_runs_and_keeps_the_rest(server, run, tmp_path):
    server.models["other:latest"] = [WRONG, RIGHT]
    pairs, variants = [("thinker", "coder"), ("thinker", "other")], {"v": {"protocol": "resample"}}
    (solved, short), _ = run(pairs=pairs, variants=variants, settings={"max_rounds": 1})
    (kept, longer), started = run(pairs=pairs, variants=variants, settings={"max_rounds": 3})
    assert (kept, short.status, started, len(server.requests)) == (solved, "exhausted", 1, 3)
    assert (longer.status, longer.rounds) == ("solved", 2)
    assert not (tmp_path / "out/set-aside").exists()
    assert run(pairs=pairs, variants=variants, settings={"max_rounds": 3}) == ([kept, longer], 0)
    # The second run has gone past the first budget, so it cannot stand for it.
    assert run(pairs=pairs, variants=variants, settings={"max_rounds": 1})[1] == 1


def test_a_free_run_goes_on_under_a_larger_budget_although_it_is_solved(server, run):
    for rounds in (1, 2):
        [row], _ = run(settings={"protocol": "free", "max_rounds": rounds})
    assert (row.rounds, len(server.requests)) == (2, 3)


def test_renamed_variants_keep_their_own_runs(server, run):
    short, long = ({"protocol": "free", "max_rounds": rounds} for rounds in (1, 2))
    run(variants={"a": short, "b": long})
    for variants in ({"y": long, "x": short}, {"x": long, "y": short}):
        rows, started = run(variants=variants)
        assert {row.variant: row.rounds for row in rows} == {
            n: v["max_rounds"] for n, v in variants.items()
        }
        assert started == 0
    assert run(variants=variants | {"z": short})[1] == 1


def test_new_thresholds_rescore_a_run_in_which_the_monitor_did_not_act(server, run):
    free = {"protocol": "free", "max_rounds": 4}
    [first], _ = run(settings=free)
    [quiet], started = run(settings=free | {"thresholds": {"off": ["repetition"]}})
    assert (first.repetition_share > 0, quiet.repetition_share, started) == (True, 0, 0)
    assert json.loads(Path(quiet.source, "settings.json").read_text())["thresholds"]["off"]
    assert run(settings=free) == ([first], 0)


def test_new_thresholds_repeat_a_run_in_which_the_monitor_acted_or_would_now(server, run):
    server.models["other:latest"] = [WRONG]
    pairs = [("thinker", "coder"), ("thinker", "other")]
    off = {"off": ["repetition", "echo", "stagnation"]}
    settings = {"max_rounds": 4, "judge_when": "off", "fixes": False}
    (_, unwatched), _ = run(pairs=pairs, settings=settings | {"thresholds": off})
    (_, watched), started = run(pairs=pairs, settings=settings)
    assert (unwatched.interventions, watched.interventions > 0, started) == (0, True, 1)
    fewer = settings | {"thresholds": {"off": [*off["off"], "drift"]}}
    (_, again), _ = run(pairs=pairs, settings=fewer)
    assert again.interventions == 0


def test_a_studys_sandbox_is_used(server, run):
    [row], _ = run(settings={"sandbox": "none"})
    assert json.loads(Path(row.source, "settings.json").read_text())["sandbox"] == "none"
    assert run(settings={"sandbox": "none"}) == ([row], 0)


def test_failures_end_only_their_own_runs_and_are_tried_again(server, run):
    server.models["other:latest"] = [Status(400)]
    pairs = [("thinker", "absent"), ("thinker", "other"), ("thinker", "coder")]
    rows, _ = run(pairs=pairs)
    assert [(row.status, row.solved) for row in rows] == [
        ("error", None),
        ("solved", True),
        ("error", None),
    ]
    assert "no model 'absent'" in rows[0].reason and "HTTP 400" in rows[2].reason
    server.models |= {"absent:latest": [RIGHT], "other:latest": [RIGHT]}
    rows, started = run(pairs=pairs)
    assert started == 2 and all(row.solved for row in rows)


def test_a_run_that_never_started_can_be_resumed_by_itself(server, run):
    [row], _ = run(pairs=[("thinker", "absent")])
    assert row.status == "error"
    assert pairwatch("resume", row.source, "--programmer", "coder").exit_code == 0


def test_a_bug_in_a_player_ends_only_its_run(server, run):
    broken = Task(name="broken", statement="Print hello.", tests=[Player(play=lambda _: 1 / 0)])
    (first, second), _ = run(tasks=[broken, HELLO])
    assert first.status == "error" and "division by zero" in first.reason and second.solved


def test_a_damaged_run_is_replaced(server, run):
    (row,), _ = run()
    Path(row.source, "transcript.jsonl").write_text("")
    (row,), started = run()
    assert row.solved and started == 1


def test_each_role_goes_to_the_server_that_has_its_model_and_runs_overlap(run):
    both = threading.Barrier(2, timeout=30)

    def together(request):
        both.wait()
        return RIGHT

    with MockOllama({"thinker": ["Print it."]}) as one, MockOllama({"coder": together}) as two:
        servers = [{"address": each.url, "concurrency": 2} for each in (one, two)]
        rows, _ = run(seeds=[1, 2], servers=servers, settings={"plan_first": True})
    assert [row.solved for row in rows] == [True, True]
    assert {request["model"] for request in one.requests} == {"thinker"}


def test_the_runs_of_a_server_that_dies_move_to_another(server, run, no_retry_waits):
    def die(request):
        dying.__exit__()
        return Stream(then="cut")

    with MockOllama({"thinker": die, "coder": die}) as dying:
        rows, started = run(seeds=[1, 2, 3], servers=[{"address": dying.url}, {}])
    assert [row.solved for row in rows] == [True] * 3 and started == 4


def test_an_error_in_the_callback_stops_the_runs_and_frees_the_folder(server, run, tmp_path):
    server.models["other:latest"] = [Stream("#", then="stall")]
    pairs = [("other", "other"), ("coder", "coder")]

    def stop(update):
        if update.status:
            raise KeyboardInterrupt

    study = Study(pairs=pairs, tasks=[HELLO], servers=[{"concurrency": 2}])
    with pytest.raises(KeyboardInterrupt):
        run_study(study, tmp_path / "out", progress=stop)
    assert [row.status for row in score_study(tmp_path / "out")] == ["solved", None]


def test_model_objects_need_no_server_and_keywords_reach_the_graph(tmp_path):
    study = Study(pairs=[[ScriptedModel(replies=[RIGHT])] * 2], tasks=[HELLO])
    (row,) = run_study(study, tmp_path / "out", sandbox="none")
    assert row.solved
    assert json.loads(Path(row.source, "settings.json").read_text())["sandbox"] == "none"


def test_a_second_folder_can_use_the_replies_of_the_first(server, tmp_path):
    study = Study(pairs=[("thinker", "coder")], tasks=[HELLO])
    for name in ("first", "second"):
        (row,) = run_study(study, tmp_path / name, replies=tmp_path / "replies")
        assert row.solved and len(server.requests) == 1


def test_a_folder_with_other_files_is_left_alone(run, tmp_path):
    (tmp_path / "out" / "runs" / "mine").mkdir(parents=True)
    with pytest.raises(InputError, match="neither a study's folder nor an empty one"):
        run()


def test_a_larger_budget_resumes_a_run_whose_stress_test_it_had_cut_short(monkeypatch, run):
    task = Task(statement=doubling.TASK.statement, tests=[Case(input="1", output="2")])
    with MockOllama({"thinker": ["Fine."], "coder": [doubling.RIGHT]}) as server:
        monkeypatch.setenv("OLLAMA_HOST", server.url)
        (row,), _ = run(tasks=[task], settings={"max_tokens": len(doubling.RIGHT.split())})
        assert row.status == "unverified"
        assert run(tasks=[task])[1] == 1 and run(tasks=[task])[1] == 0


def test_more_time_for_a_projects_tests_starts_its_runs_afresh(server, run, tmp_path):
    (tmp_path / "project").mkdir()
    (tmp_path / "project/a.c").write_text("int a;\n")
    task = {"project": tmp_path / "project", "test": "false", "request": "Mend it."}
    for seconds, started in ((5, 1), (5, 0), (20, 1)):
        tasks = [task | {"test_seconds": seconds}]
        assert run(tasks=tasks, settings={"max_rounds": 1})[1] == started


def test_a_dropped_budget_is_remembered_until_the_run_has_gone_on(server, run, tmp_path):
    (row,), _ = run(settings={"max_tokens": 3})
    folder = StudyFolder(tmp_path / "out")
    folder.arrange(folder.stages(Study(pairs=[("thinker", "coder")], tasks=[HELLO]).cells()))
    (again,), started = run()
    assert (row.status, again.status, started, run()[1]) == ("exhausted", "solved", 1, 0)
