"""`analyze` in a pipeline: standard input, `--fail-on`, the summary and `--follow`."""

import gzip
import json
import signal
import subprocess
import sys
from itertools import pairwise
from types import SimpleNamespace

import agent_logs as logs
import pytest
from agent_logs import STEPS, STUCK, TASK, lines
from leftovers import started
from mock_ollama import MockOllama
from sample_logs import recorded_run, save, save_run
from typer.testing import CliRunner

from pairwatch.cli.app import app
from pairwatch.tools.transcripts import growing
from pairwatch.tools.transcripts.events import Header, Setup

SOUND, LOOP = (lines(logs.claude_code(TASK, steps)).encode() for steps in (STEPS, STUCK))


def analyze(*arguments, given=None):
    arguments = ["analyze", *map(str, arguments)]
    return CliRunner().invoke(app, arguments, input=given, catch_exceptions=False)


@pytest.fixture
def writing(monkeypatch):
    """Does one of the given things each time that the follower waits, and then presses Ctrl-C."""

    def start(*steps):
        left = list(steps)

        def sleep(seconds):
            if not left:
                raise KeyboardInterrupt
            left.pop(0)()

        monkeypatch.setattr(growing, "time", SimpleNamespace(sleep=sleep))

    return start


def appending(file, data):
    return lambda: file.write_bytes(file.read_bytes() + data)


@pytest.mark.parametrize(
    "given", [LOOP, gzip.compress(LOOP), LOOP.decode().encode("utf-16")], ids=len
)
def test_standard_input_reads_as_a_file_does(tmp_path, given):
    from_file = json.loads(analyze(save(tmp_path / "log", LOOP.decode()), "--json").stdout)
    assert json.loads(analyze("-", "--json", given=given).stdout) == from_file | {
        "source": "<stdin>"
    }


def test_a_stop_is_printed_with_its_reason():
    reason = json.loads(analyze("-", "--json", given=LOOP).stdout)["reason"]
    assert reason
    assert analyze("-", given=LOOP).stdout.rstrip().endswith(reason)


def test_fail_on_sets_the_exit_code_and_bad_input_outranks_it(tmp_path):
    kind = json.loads(analyze("-", "--json", given=LOOP).stdout)["findings"][0]["kind"]
    assert analyze("-", given=LOOP).exit_code == 0
    assert analyze("-", "--fail-on", "stop", given=SOUND).exit_code == 0
    assert analyze("-", "--fail-on", "swap", given=LOOP).exit_code == 0
    assert analyze("-", "--fail-on", "swap", "--fail-on", kind, given=LOOP).exit_code == 1
    assert analyze("-", "--fail-on", "swap,Stop", given=LOOP).exit_code == 1
    assert analyze("-", tmp_path / "none", "--fail-on", "stop", given=LOOP).exit_code == 2


@pytest.mark.parametrize(
    ("arguments", "given", "complaint"),
    [
        (["--fail-on", "repitition"], LOOP, "Did you mean 'repetition'"),
        (["--follow", "other"], LOOP, "watches one log"),
        (["--follow", "--task", "sum-two"], LOOP, "tests no programs"),
        (["--follow"], b"role,content\n", "a JSON record on each line"),
        (["--follow"], lines(logs.otlp(TASK, STEPS)), "cannot be followed"),
        (["--follow"], b"", "ended before its first line"),
        ([], b"", "is empty"),
    ],
    ids=range(7),
)
def test_bad_input_is_named(arguments, given, complaint):
    done = analyze("-", *arguments, given=given)
    assert done.exit_code == 2
    assert complaint in done.stderr


def test_a_folder_ends_with_a_summary_which_json_leaves_out(tmp_path):
    runs = [logs.anthropic(TASK, steps) for steps in (STEPS, STUCK, [])]
    (tmp_path / "runs.jsonl.gz").write_bytes(gzip.compress(lines(runs).encode()))
    save(tmp_path / "one.traj", logs.swe_agent(TASK, STEPS)[0])
    summary = analyze(tmp_path).stdout.partition("Summary: ")[2]
    assert summary.startswith("3 conversations, 68 messages; 1 could not be read\n")
    assert "1 would stop" in summary
    sources = [
        json.loads(line)["source"] for line in analyze(tmp_path, "--json").stdout.splitlines()
    ]
    names = ("one.traj", "runs.jsonl.gz#1", "runs.jsonl.gz#2")
    assert sources == [str(tmp_path / name) for name in names]


def test_a_run_is_read_under_its_own_thresholds_unless_others_are_given(tmp_path):
    run = recorded_run(*[1] * 20)
    run.header.setup = Setup(thresholds={"stop_points": 1000})
    folder = save_run(tmp_path / "run", run)
    for how in ([], ["--follow"]):
        assert "would not stop" in analyze(folder, *how).stdout
        assert "would stop at" in analyze(folder, *how, "--threshold", "stop_points=2").stdout


def test_a_log_written_in_torn_pieces_ends_as_the_whole_does(tmp_path, writing):
    file = save(tmp_path / "log.jsonl", "")
    whole = LOOP.removesuffix(b"\n")
    cuts = [0, whole.index("é".encode()) + 1, *range(1000, len(whole), 777), len(whole)]
    writing(*(appending(file, whole[a:b]) for a, b in pairwise(cuts)))
    done = analyze(file, "--follow", "--json")
    assert (done.exit_code, done.stdout) == (130, analyze(file, "--json").stdout)
    assert done.stderr.count(" stop ") == 1


def test_following_ends_with_one_of_our_runs_but_not_at_an_end_that_was_resumed(tmp_path, writing):
    run = recorded_run(1, 1, 3, status="solved")
    early = run.events[-1].model_copy(update={"status": "error"})
    first = run.model_copy(update={"events": [*run.events[:3], early, *run.events[3:6]]})
    file = save_run(tmp_path / "run", first) / "transcript.jsonl"
    before = file.read_bytes()
    rest = "".join(event.model_dump_json() + "\n" for event in run.events[6:]).encode()
    writing(
        appending(file, b'{"torn by a kill'), lambda: None, lambda: file.write_bytes(before + rest)
    )
    done = analyze(file.parent, "--follow", "--json")
    assert (done.exit_code, done.stdout) == (0, analyze(file.parent, "--json").stdout)
    assert json.loads(done.stdout)["first_passing"] == 5


@pytest.mark.parametrize("written", ["", '{"type": "summary"}\n'])
def test_ctrl_c_before_the_first_message_is_no_error(tmp_path, writing, written):
    writing()
    done = analyze(save(tmp_path / "log.jsonl", written), "--follow")
    assert (done.exit_code, done.output) == (130, "")


def test_a_rewritten_log_is_named(tmp_path, writing):
    file = save(tmp_path / "log.jsonl", Header().model_dump_json() + "\n")
    writing(lambda: save(file, ""))
    done = analyze(file, "--follow")
    assert done.exit_code == 2
    assert "was rewritten" in done.stderr


def test_following_ends_as_soon_as_fail_on_is_met():
    done = analyze("-", "--follow", "--json", "--fail-on", "stop", given=LOOP)
    assert (done.exit_code, json.loads(done.stdout)["saved"]) == (1, 0)


def test_a_live_stream_is_answered_before_it_ends_and_ctrl_c_ends_it_cleanly():
    command = [sys.executable, "-m", "pairwatch.cli", "analyze", "-", "--follow"]
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    with started(command, **pipes) as follower:
        follower.stdin.write(LOOP)
        follower.stdin.flush()
        assert any(line.split()[1] == b"stop" for line in follower.stdout)
        follower.send_signal(signal.SIGINT)
        assert follower.wait(60) == 130
        assert b"Traceback" not in follower.stderr.read()


@pytest.mark.parametrize(
    ("reply", "shown"),
    [
        ('{"verdict": "drift", "reason": "Off the task."}', "Off the task."),
        ("Hm", "judgements failed"),
    ],
)
def test_a_judge_adds_its_opinion_or_its_failure(monkeypatch, reply, shown):
    said = [
        {"role": "assistant", "content": f"The total of week {n} is {n * 7}."} for n in range(13)
    ]
    log = json.dumps([{"role": "user", "content": "Give each week's total."}, *said])
    with MockOllama({"judge": [reply]}) as server:
        monkeypatch.setenv("OLLAMA_HOST", server.url)
        result = analyze("-", "--judge", "judge", given=log)
    assert shown in result.stdout and "would not stop" in result.stdout


def test_every_file_that_is_skipped_is_named_with_the_reason(tmp_path):
    (tmp_path / "log.jsonl").write_bytes(SOUND + b'{"type": "us')
    for name in ("notes.txt", ".old.json", "~$open.xlsx"):
        save(tmp_path / name, "{}")
    (tmp_path / "again").symlink_to(tmp_path)
    done = analyze(tmp_path)
    assert done.exit_code == 0 and "1 conversation" in done.stdout
    for notice in (
        "notes.txt: skipped, since its ending",
        ".old.json: skipped, since it is hidden",
    ):
        assert notice in done.stderr
    assert done.stderr.count("skipped, since") == 4 and done.stderr.count("is torn") == 1
