"""Projects, changes to a given program, and settings files, at the command line."""

import json
import subprocess

import pytest
from command import pairwatch
from doubling import TASK, program, reply
from mock_ollama import MockOllama
from small_project import EXERCISE, LIBRARY, RIGHT, contents, fenced, write

DOUBLE = [TASK.statement, "--example", "1", "2", "--example", "3", "6"]
MEND = ["Mend twice.", "--project", ".", "--model", "mends"]
CHECK = ["--test", "make check"]
MODELS = {
    "mends": [fenced(RIGHT)],
    "solves": [fenced("int twice(int n);\n", "twice.h") + fenced(RIGHT, "twice.c")],
    "shifts": [fenced("int half(int n) { int spare; return n >> 1; }\n")],
    "looks": ['CALL grep {"pattern": "twice"}', fenced(RIGHT)],
    "adds": [reply("n + n")],
    "fails": [reply("-n")],
}


@pytest.fixture(autouse=True)
def ollama(monkeypatch, tmp_path):
    monkeypatch.chdir(write(tmp_path / "library", LIBRARY))
    with MockOllama(MODELS) as server:
        monkeypatch.setenv("OLLAMA_HOST", server.url)
        yield server


@pytest.fixture
def library(tmp_path):
    return tmp_path / "library"


def test_what_is_printed_applies_and_nothing_is_written_until_asked(library, tmp_path, monkeypatch):
    monkeypatch.delenv("PAIRWATCH_RUNS")
    crlf = {"src/maths.c": LIBRARY["src/maths.c"].replace("\n", "\r\n")}
    before = contents(write(library, crlf))
    done = pairwatch("run", *MEND, *CHECK)
    assert done.exit_code == 0 and contents(library) == before
    other = write(tmp_path / "other", before)
    subprocess.run(["git", "apply"], input=done.stdout_bytes, cwd=other, check=True)
    run_dir = done.stdout.rpartition("run folder: ")[2].strip()
    assert pairwatch("resume", run_dir, "--apply").exit_code == 0
    assert contents(library) == contents(other) != before
    assert pairwatch("report", run_dir, "--out", tmp_path / "page.html").exit_code == 0
    assert '<span class="added">+    return 2 * n;' in (tmp_path / "page.html").read_text()


def test_apply_refuses_a_file_that_changed_meanwhile(library, ollama):
    def meddles(request):
        write(library, {"src/maths.c": "mine"})
        return fenced(RIGHT)

    with MockOllama({"mends": meddles}) as slow:
        done = pairwatch(
            "run", *MEND, *CHECK, "--apply", "--json", "--server", f"programmer={slow.url}"
        )
    assert done.exit_code == 2 and "maths.c has changed" in done.stderr
    assert (
        "2 * n" in json.loads(done.stdout)["diff"] and contents(library)["src/maths.c"] == b"mine"
    )


@pytest.mark.parametrize(("change", "exit_code"), [("twice(4) == 8", 0), ("twice(4) == 9", 2)])
def test_apply_tests_again_if_the_project_has_moved_on(library, change, exit_code):
    run_dir = json.loads(pairwatch("run", *MEND, *CHECK, "--json").stdout)["run_dir"]
    write(
        library, {"tests/run.c": LIBRARY["tests/run.c"].replace("twice(4) == 8", f"1 && {change}")}
    )
    done = pairwatch("resume", run_dir, "--apply")
    assert done.exit_code == exit_code
    assert (b"2 * n" in contents(library)["src/maths.c"]) == (not exit_code)
    assert ("as it now stands" if exit_code else f"Changed {library}/src/maths.c") in done.stderr


def test_a_hook_is_quiet_asks_no_model_for_passing_tests_and_says_that_it_applied(library, ollama):
    hook = ["run", "--project", ".", *CHECK, "--if-failing", "--apply", "--quiet", "--json"]
    done = pairwatch(*hook, "--model", "mends")
    assert (done.exit_code, done.stderr) == (5, f"Changed {library}/src/maths.c.\n")
    assert json.loads(done.stdout)["applied"] == [f"{library}/src/maths.c"]
    again = pairwatch(*hook, "--model", "absent")
    assert (again.exit_code, again.stderr, json.loads(again.stdout)["rounds"]) == (0, "", 0)
    refused = pairwatch(*hook, "--edit", "nothing.c")
    assert refused.exit_code == 2 and "nothing.c" in json.loads(refused.stdout)["reason"]


def test_a_request_comes_from_a_file_and_a_file_can_always_be_shown(library, ollama):
    write(
        library, {"issue.md": "Mend twice, ticket HERON.".encode("utf-16"), "api.md": "It doubles."}
    )
    assert pairwatch("run", "issue.md", *MEND[1:], *CHECK, "--read", "api.md").exit_code == 0
    assert all(word in str(ollama.requests[-1]) for word in ("HERON", "It doubles."))
    done = pairwatch("run", "isue.md", *MEND[1:], *CHECK)
    assert done.exit_code == 2 and "isue.md: cannot be read" in done.stderr


def test_a_request_comes_from_standard_input(ollama):
    assert pairwatch("run", "-", *MEND[1:], *CHECK, typed="Ticket HERON.\n").exit_code == 0
    assert "HERON" in str(ollama.requests[-1])


@pytest.mark.parametrize("repair", ["whole", "part"])
def test_long_files_that_are_always_shown_share_their_room(library, ollama, repair):
    write(library, {f"{n}.md": f"HERON{n} " + "words " * 9000 for n in range(5)})
    flags = [word for n in range(5) for word in ("--read", f"{n}.md")]
    pairwatch("run", *MEND, *CHECK, *flags, "--set", f"repair={repair}", "--max-rounds", 1)
    prompt = str(ollama.requests[-1]["messages"])
    assert all(f"HERON{n}" in prompt for n in range(5)) and "int twice" in prompt
    assert len(prompt) < 12_000


@pytest.mark.parametrize(
    ("flags", "ending", "then"),
    [
        (["--max-rounds", 0], "exhausted", []),
        (["--compiler", "absent"], "error", []),
        (["--model", "fails"], "stopped", ["--model", "mends"]),
    ],
)
def test_a_change_follows_a_run_that_has_failed_too(flags, ending, then):
    first = json.loads(pairwatch("run", *MEND, *CHECK, "--json", *flags).stdout)
    more = ["--change", "Double it.", "--max-rounds", 2, "--json", *then]
    out = json.loads(pairwatch("resume", first["run_dir"], *more).stdout)
    assert (first["status"], out["status"]) == (ending, "solved") and "2 * n" in out["diff"]


def test_a_change_after_the_end_gives_one_diff_for_both_with_its_new_warning(library):
    first = json.loads(
        pairwatch("run", *MEND, "--test", "make check CFLAGS=-Wall", "--json", "--apply").stdout
    )
    more = ["--change", "Shift in half.", "--model", "shifts", "--json", "--apply"]
    out = json.loads(pairwatch("resume", first["run_dir"], *more).stdout)
    assert out["status"] == "unverified" and "unused variable 'spare'" in out["reason"]
    assert "2 * n" in out["diff"] and "n >> 1" in out["diff"]
    assert b"n >> 1" in contents(library)["src/maths.c"]


def test_each_tool_call_is_one_line(library):
    done = pairwatch("run", *MEND[:-1], "looks", *CHECK, "--set", "designer_words=0")
    assert "  > grep twice: 4 lines\n" in done.stderr and "CALL" not in done.stderr


def test_an_exercise_needs_only_its_folder(tmp_path):
    exercise = write(tmp_path / "twice", EXERCISE)
    assert pairwatch("run", exercise, "--model", "solves", "--apply").exit_code == 0
    now = contents(exercise)
    assert now["twice.h"].endswith(b"int twice(int n);\n#endif\n")
    assert now["test_twice.c"].decode() == EXERCISE["test_twice.c"]


@pytest.mark.parametrize(
    ("arguments", "said"),
    [
        (["Mend it.", "--project", "absent", *CHECK], "no such folder"),
        (["Mend it.", "--project", "Makefile", *CHECK], "not a file"),
        (["Mend it.", "--project", "src"], "--test"),
        (["Mend it.", *CHECK], "Add --project"),
        ([*MEND, *CHECK, "-o", "src/maths.c"], "source's place"),
        ([*MEND, *CHECK, "-o", "Makefile"], "source's place"),
        ([*DOUBLE, "--from", "src/maths.c", "-o", "src/../src/maths.c"], "this run's sources"),
        ([*MEND, *CHECK, "--edit", "*.png"], "not a text file"),
        ([*DOUBLE, "--change", "More."], "--from"),
        ([*DOUBLE, "-o", "absent/b.c"], "folder exist"),
        ([*DOUBLE, "--from", "src/maths.c", "--from", "src/other.c"], "`main`"),
    ],
)
def test_bad_input(library, arguments, said):
    write(library, {"logo.png": b"\x89PNG\0"})
    done = pairwatch("run", *arguments)
    assert done.exit_code == 2 and said in done.stderr


def test_a_change_is_made_though_the_tests_pass_and_only_success_overwrites(library, runs):
    write(library, {"a.c": program("2 * n"), "b.c": "mine"})
    asked = [*DOUBLE, "--from", "a.c", "--change", "Use a sum.", "-o", "b.c", "--max-rounds", 1]
    assert pairwatch("run", *asked, "--model", "fails").exit_code == 1
    assert (library / "b.c").read_text() == "mine"
    assert pairwatch("run", *asked, "--model", "adds").exit_code == 4
    assert (library / "b.c").read_text() == program("n + n")
    assert [kept.read_text() for kept in runs.glob("*/replaced/b.c")] == ["mine"]


def test_every_from_is_taken(library):
    main = '#include "src/maths.h"\n' + program("twice(n)")
    write(library, {"main.c": main, "src/maths.c": f'#include "maths.h"\n{RIGHT}'})
    files = [f"--from={name}" for name in ("main.c", "src/maths.c", "src/maths.h", "src/other.c")]
    out = json.loads(pairwatch("run", *DOUBLE, *files, "--model", "fails", "--json").stdout)
    assert (out["status"], out["rounds"]) == ("solved", 0) and "int other" in out["program"]


@pytest.mark.parametrize(
    "line",
    [
        'test = "make check"',
        'sandbox = "none"',
        'compiler = "./cc"',
        'designer = "openai:large"',
        'judge = "anthropic:large"',
        'programmer = "weights.gguf"',
        'edit = ["Makefile"]',
        '[servers]\njudge = "a-server"',
    ],
)
def test_a_settings_file_that_is_found_needs_consent_for_more_than_data(library, line):
    write(library, {"pairwatch.toml": f"seed = 1\n{line}"})
    done = pairwatch("run", *MEND)
    assert done.exit_code == 2 and "--trust" in done.stderr and "seed" not in done.stderr


def test_flags_outrank_the_projects_file_which_outranks_the_users(library, tmp_path, monkeypatch):
    monkeypatch.setattr("pairwatch.cli.settings_file.user_config_path", lambda name: tmp_path)
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    monkeypatch.delenv("PAIRWATCH_HOME")
    write(tmp_path, {"pairwatch.toml": 'model = "mends"\nseed = 1\nsandbox = "auto"'})
    write(library, {"pairwatch.toml": 'test = "make check"\nseed = 2\nmax-rounds = 5'})
    done = pairwatch("run", "Mend twice.", "--project", ".", "--trust", "--max-rounds", 3, "--json")
    stored = json.loads(
        (tmp_path / json.loads(done.stdout)["run_dir"] / "settings.json").read_text()
    )
    assert [stored[key] for key in ("programmer", "seed", "max_rounds")] == ["mends", 2, 3]


def test_a_misspelt_key_is_named(library):
    write(library, {"pairwatch.toml": "max_round = 5"})
    done = pairwatch("run", *DOUBLE)
    assert done.exit_code == 2 and "pairwatch.toml" in done.stderr and "'max_rounds'" in done.stderr


def test_without_a_command_the_usual_one_is_shown_and_run(library):
    done = pairwatch("run", *MEND)
    assert done.exit_code == 0 and "Running `make check`" in done.stderr
