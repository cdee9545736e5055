"""Real processes, ended by real signals and a full disk."""

import json
import random
import signal
import subprocess
import sys

import pytest
from bubblewrap import require_view
from command import pairwatch
from doubling import ALL_WRONG, ONE_PASSES, PLAN, RIGHT, TASK, program
from killing import run_until
from leftovers import leftovers, started
from mock_ollama import MockOllama, Stream
from stories import scripted_server, story

from pairwatch.tools.tasks.loading import task_to_toml
from pairwatch.tools.transcripts import read_transcript

pytestmark = pytest.mark.slow

KILLS = 10  # For each of two sizes of model, whose runs differ.
EXITS = {signal.SIGINT: 130, signal.SIGKILL: -9}
COMMAND = [sys.executable, "-m", "pairwatch.cli"]


@pytest.fixture
def task(tmp_path):
    (tmp_path / "double.toml").write_text(task_to_toml(TASK))
    return tmp_path / "double.toml"


@pytest.mark.parametrize("size", ["14B", "1.7B"])
def test_kills_at_random_lose_nothing_and_leave_nothing(size, task, tmp_path, monkeypatch):
    (scratch := tmp_path / "scratch").mkdir()
    chance, log, places = random.Random(size), tmp_path / "log", []
    with scripted_server(size) as server:
        monkeypatch.setenv("OLLAMA_HOST", server.url)
        start = ["run", task, "--model", "m", "--seed", 1, "--out"]
        code, calls = run_until([*start, tmp_path / "whole"], log)
        [whole] = (tmp_path / "whole").iterdir()
        assert code == 0
        monkeypatch.setenv("TMPDIR", str(scratch))
        # Each run is killed again and again, also while it is being resumed, until it ends.
        while len(set(places)) <= KILLS / 2 or len(places) < KILLS:
            assert len(places) < 4 * KILLS, "the kills keep landing in the same few places"
            out, said, code = tmp_path / f"from-{len(places)}", 0, None
            while code != 0:
                stored = [file.parent for file in out.glob("*/settings.json")]
                sent, server.requests = chance.choice([*EXITS]), []
                arguments = ["resume", *stored] if stored else [*start, out]
                code, _ = run_until(arguments, log, chance.randint(1, calls // 2), sent)
                assert code in (0, EXITS[sent]), log.read_text()[-2000:]
                assert leftovers(scratch) == []
                for folder in (file.parent for file in out.glob("*/settings.json")):
                    told = story(folder)
                    assert told == story(whole)[: len(told)]
                    before, said = said, len(read_transcript(folder).messages)
                    assert 0 <= len(server.requests) - (said - before) <= 1
                    places += [len(told)] * bool(code)
            assert story(folder) == story(whole)
            assert (folder / "program.c").read_text() == program("2 * n")
    assert "Traceback" not in log.read_text()


def test_a_run_that_is_still_going_cannot_be_resumed(task, runs, monkeypatch):
    with MockOllama({"m": [Stream("Let me", then="stall")]}) as server:
        monkeypatch.setenv("OLLAMA_HOST", server.url)
        command = [*COMMAND, "run", task, "--model", "m"]
        with started(command, stderr=subprocess.PIPE, text=True) as first:
            assert any("1 Programmer" in line for line in first.stderr)
            second = pairwatch("resume", *runs.iterdir())
            first.kill()
    assert second.exit_code == 3 and "another pairwatch is running" in second.stderr


@pytest.mark.parametrize(("sent", "code"), [(signal.SIGINT, 130), (signal.SIGTERM, 143)])
def test_a_signal_ends_a_run_with_json(task, runs, monkeypatch, sent, code):
    with MockOllama({"m": [Stream("Let me", then="stall")]}) as server:
        monkeypatch.setenv("OLLAMA_HOST", server.url)
        command = [*COMMAND, "run", task, "--model", "m", "--json"]
        with started(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True) as run:
            assert any("1 Programmer" in line for line in run.stderr)
            run.send_signal(sent)
            printed = json.loads(run.communicate()[0])
    assert (run.returncode, printed["status"], printed["reason"]) == (
        code,
        "interrupted",
        sent.name,
    )
    assert [printed["run_dir"]] == [*map(str, runs.iterdir())]


def test_a_new_process_resumes_a_task_with_a_python_player(tmp_path, runs, monkeypatch):
    (tmp_path / "mine.py").write_text(
        "import functools\ndef ask(number, program):\n    assert '8' in program.run(number)\n"
        "play = functools.partial(ask, '4')"
    )
    task = tmp_path / "maze.toml"  # The name of a built-in task is no obstacle.
    task.write_text('statement = "Double a number."\ntests = [{play = "mine.py:play"}]')
    with MockOllama({"m": [ONE_PASSES], "better": [RIGHT], "planner": [PLAN]}) as server:
        monkeypatch.setenv("OLLAMA_HOST", server.url)
        first = ["run", task, "--model", "planner", "--programmer", "m", "--max-rounds", 1]
        assert run_until(first, tmp_path / "log")[0] == 1
        second = ["resume", *runs.iterdir(), "--programmer", "better", "--max-rounds", 2]
        assert run_until(second, tmp_path / "log")[0] == 0, (tmp_path / "log").read_text()


def small_disk(folder, kilobytes):
    folder.mkdir()
    return require_view("--size", str(kilobytes * 1024), "--tmpfs", folder)


def test_a_full_temporary_folder_is_not_blamed_on_the_program(task, tmp_path):
    (tmp_path / "big.c").write_text(program("2 * n") + "char filled[1 << 23] = {1};")
    check = ["env", f"TMPDIR={tmp_path / 'disk'}", *COMMAND, "check", tmp_path / "big.c", task]
    done = subprocess.run([*small_disk(tmp_path / "disk", 2048), *check], capture_output=True)
    assert done.returncode == 3 and b"set TMPDIR" in done.stderr, done


@pytest.mark.parametrize("kilobytes", [40, 200])
def test_a_full_disk_keeps_the_steps_so_far_and_the_best_program(kilobytes, task, tmp_path):
    small = small_disk(disk := tmp_path / "disk", kilobytes)
    wordy = [" ".join(f"n{n}w{w}" for w in range(1500)) + each for n, each in enumerate(ALL_WRONG)]
    with MockOllama({"m": [ONE_PASSES, *wordy], "right": [RIGHT]}) as server:
        common = ["--server", f"programmer={server.url}", "--json", "--max-rounds", "40"]
        then_copy = ["sh", "-c", '"$@"; code=$?; cp -r "$0"/* "$0-copy"; exit $code', disk]
        run = [*COMMAND, "run", task, "--model", "m", "--protocol", "resample", "--out", disk]
        done = subprocess.run([*small, *then_copy, *run, *common], capture_output=True, text=True)
        assert done.returncode == 3 and "Traceback" not in done.stderr, done.stderr[-2000:]
        out = json.loads(done.stdout)
        assert "No space left" in out["reason"] and out["program"] == program("n + 1")
        assert (tmp_path / "disk-copy/program.c").read_text() == out["program"]
        assert len(read_transcript(tmp_path / "disk-copy").messages) >= len(server.requests) - 1
        assert pairwatch("resume", f"{disk}-copy", "--model", "right", *common).exit_code == 0
