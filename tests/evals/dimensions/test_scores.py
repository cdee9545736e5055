import csv
import string

import pandas as pd
import pytest
import sacrebleu
from hypothesis import given, settings
from hypothesis import strategies as st
from rouge_score.rouge_scorer import RougeScorer
from sample_logs import (
    ADVICE,
    FIXED,
    RIGHT,
    chat,
    csv_text,
    fenced,
    recorded_run,
    result,
    save,
    save_run,
)

from pairwatch.evals.dimensions import Row, score
from pairwatch.evals.dimensions.consistency import message_rows
from pairwatch.evals.dimensions.overlap import overlap
from pairwatch.evals.dimensions.row import write_rows
from pairwatch.tools.transcripts import read_log
from pairwatch.tools.transcripts.events import (
    Attempt,
    Comparison,
    Dispute,
    Judgement,
    Message,
    Setup,
    Usage,
)


def test_efficiency_counts_to_the_first_right_program_and_what_came_after():
    run = recorded_run(1, 3, 3)
    run.events.insert(
        -1, Judgement(at=2, verdict="healthy", reason="", usage=Usage(output_tokens=5))
    )
    row = score(run)
    assert (row.first_passing, row.messages_to_solve, row.seconds_to_solve) == (3, 3, 3)
    assert (row.tokens_to_solve, row.tokens_after_settled, row.tokens) == (35, 30, 65)
    assert (row.input_tokens, row.tokens_estimated, row.seconds) == (600, False, 6)


@pytest.mark.parametrize(
    ("outcomes", "fate", "settled_at"),
    [
        ((1, 3, "no_code", 3), "kept", 3),
        ((3, "compile_error", 3), "recovered", 1),
        ((3, 2, 3, 0, "no_code"), "lost", 1),
        ((0, 2, 1, 2), "never", 3),
        (("no_code",), "never", None),
    ],
)
def test_what_became_of_the_right_program(outcomes, fate, settled_at):
    row = score(recorded_run(*outcomes))
    assert (row.fate, row.settled_at, row.solved) == (fate, settled_at, fate != "never")


@pytest.mark.parametrize(("outcome", "status"), [(1, "error"), (1, None), (3, "unverified")])
def test_a_run_that_shows_nothing_about_its_models_is_neither_solved_nor_failed(outcome, status):
    assert score(recorded_run(outcome, status=status)).solved is None


@pytest.mark.parametrize(
    ("outcome", "status", "verifies", "solved"),
    [(3, "unverified", True, True), (1, "exhausted", False, None), (3, "error", True, None)],
)
def test_passes_and_failures_count_under_the_same_rule(outcome, status, verifies, solved):
    run = recorded_run(outcome, status=status)
    run.header.setup = Setup(verifies=verifies)
    assert score(run).solved is solved


@pytest.mark.parametrize(("protocol", "solved"), [("guided", False), ("watched", True)])
def test_watched_is_judged_by_the_tests_alone_as_free_is(protocol, solved):
    run = recorded_run(3, status="unverified")
    run.header.setup, run.header.protocol = Setup(), protocol
    crash = Dispute(input="9", expected="", printed=None, witnesses=0)
    run.events.insert(2, Comparison(at=1, references=0, agreeing=0, inputs=1, dispute=crash))
    assert score(run).solved is solved


def test_a_resumed_run_is_unfinished_until_it_ends_again():
    run = recorded_run(1)
    run.events += recorded_run(1, 1, status=None).events[3:]
    assert (score(run).status, score(run).solved) == (None, None)


def test_effectiveness():
    row = score(recorded_run("compile_error", "no_code", 2, "compile_error", "compile_error", 1))
    assert (row.rounds, row.compiled, row.compile_errors, row.no_code) == (6, 2, 3, 1)
    assert (row.errors_resolved, row.tests_passed, row.tests) == (2, 2, 3)


def test_a_mechanical_fix_is_part_of_its_round():
    run = recorded_run("compile_error")
    run.events.insert(
        -1, Attempt(at=1, files={"program.c": RIGHT}, result=result(3), fixes=["added a header"])
    )
    row = score(run)
    assert (row.rounds, row.compiled, row.mechanical_fixes, row.fate) == (1, 1, 1, "kept")


def test_echo_stands_beside_the_overlap():
    row = score(recorded_run(1, 1, 1, 1, echo_at=(6, 8)))
    assert (row.bleu_designer, row.rouge_designer) == (1, 1)
    assert row.bleu_across < 0.1 < 0.9 < row.bleu_programmer < 1
    assert (row.echo_share, row.echo_findings, row.last_loop_from) == (0.25, 1, 6)


def test_thinking_is_left_out_of_the_overlap(tmp_path):
    rows = chat(f"<think>One way.</think>{ADVICE}", f"<think>Quite another.</think>{ADVICE}")
    assert score(read_log(save(tmp_path / "log.csv", csv_text(rows)))).bleu_across == 1


def test_role_adherence(tmp_path):
    snippet = fenced("int add(int a, int b) { return a + b; }\n")
    rows = chat(fenced(RIGHT), fenced(RIGHT), "Thanks!", snippet, fenced(RIGHT), ADVICE)
    row = score(read_log(save(tmp_path / "log.csv", csv_text(rows))))
    assert row.programmer_adherence == row.designer_adherence == 0.6667


def test_nothing_is_measured_on_what_a_cut_reply_lacks():
    run = recorded_run(1, 1, "no_code")
    _, note, program, coded, unfinished, last = run.messages
    note.ended, program.ended, unfinished.ended = "enough", "program_complete", "length"
    coded.content, coded.ended = "```c\n#include <", "designer_code"
    assert [each.in_role for each in message_rows(run)] == [True, None, True, False, None, True]
    row = score(run)
    assert (row.designer_adherence, row.programmer_adherence, row.cut_share) == (0.5, 1, 0.6667)
    assert {row.bleu_across, row.bleu_designer, row.rouge_programmer} == {None}
    unfinished.ended = "done"
    assert score(run).bleu_across == round(overlap(last.content, unfinished.content)[0], 4)


PIECES = ["a", "B", "sum", "x+1", "é", "İ", "\n", "3.5", "&amp;", "lt;", "&quot;", "<skipped>"]
sentences = st.one_of(
    st.lists(st.sampled_from(PIECES), max_size=90).map(" ".join),
    st.lists(st.sampled_from([*PIECES, *"1..,,--  '\xa0\u0663"]), max_size=30).map("".join),
    st.text(string.printable, max_size=40),
)


@settings(derandomize=True, deadline=None, database=None, max_examples=400)
@given(sentences, sentences, sentences)
def test_overlap_is_what_the_two_libraries_give(start, shared, end):
    text, reference = start + shared, shared + end
    bleu = sacrebleu.sentence_bleu(text, [reference]).score / 100
    rouge = RougeScorer(["rougeL"]).score(reference, text)["rougeL"].fmeasure
    assert overlap(text, reference) == pytest.approx((bleu, rouge))


@pytest.mark.parametrize(
    ("name", "pair"),
    [("programmer_conversation_big_small_code.csv", "big : small"), ("my_chat.csv", "my_chat")],
)
def test_an_imported_log_is_named_by_its_file_and_its_tokens_are_estimates(tmp_path, name, pair):
    row = score(read_log(save(tmp_path / name, csv_text(FIXED))))
    assert (row.pair, row.tokens_estimated, row.solved, row.compiled) == (pair, True, None, None)


def test_a_run_is_named_by_its_cell_then_its_settings_then_its_messages(tmp_path):
    folder = save_run(tmp_path / "run", recorded_run(3))
    assert score(read_log(folder)).pair == "big : small"
    save(folder / "settings.json", {"designer": "d", "programmer": "p", "seed": 4})
    save(folder / "cell.json", {"programmer": "P", "variant": "terse"})
    row = score(read_log(folder))
    assert (row.pair, row.seed, row.variant, row.task) == ("d : P", 4, "terse", "sum-two")


def test_pandas_reads_both_formats_alike(tmp_path):
    rows = [score(recorded_run(1, 3, designer='é, "x"')), score(recorded_run(0))]
    write_rows(rows, tmp_path / "rows.csv")
    write_rows(rows, tmp_path / "rows.jsonl")
    for frame in (
        pd.read_csv(tmp_path / "rows.csv"),
        pd.read_json(tmp_path / "rows.jsonl", lines=True),
    ):
        assert list(frame.columns) == list(Row.model_fields)
        assert frame.designer[0] == 'é, "x"'
        assert (frame.solved.sum(), frame.tokens_to_solve.mean()) == (1, 30)
        assert (frame.settled_at.sum(), frame.seconds.sum()) == (4, 6)


@pytest.mark.parametrize("name", ["=1+1", "+1", "-1", "@A1", " =1", "\t=1", "a;=1", "a\r=1"])
def test_no_cell_can_be_a_formula(tmp_path, name):
    write_rows([score(recorded_run(3, designer=name))], tmp_path / "rows.csv")
    for delimiter in ",;":
        with (tmp_path / "rows.csv").open(newline="") as file:
            cells = [cell for line in csv.reader(file, delimiter=delimiter) for cell in line]
        assert not any(cell.lstrip().startswith(tuple("=+-@")) for cell in cells)


def test_looking_around_and_the_designers_tests_are_not_talk():
    plain, busy = recorded_run(1, 3), recorded_run(1, 3)
    call = {"name": "read", "args": {}, "id": "1"}
    busy.events[3:3] = [
        Message(number=2, role="programmer", content="I look.", goal="look", tool_calls=[call]),
        Message(number=2, role="tool", content=RIGHT, goal="look", tool_call_id="1"),
    ]
    spent = {"tokens", "tokens_to_solve", "tokens_estimated", "tool_calls"}
    assert score(busy).model_dump(exclude=spent) == score(plain).model_dump(exclude=spent)
    assert score(busy).tool_calls == 1 and score(busy).tokens > score(plain).tokens
    busy.events.append(Message(number=5, role="designer", content=RIGHT, goal="reproduce"))
    assert (score(busy).designer_adherence, score(busy).bleu_designer) == (1, 1)


@pytest.mark.parametrize(("witnesses", "status"), [(1, "solved"), (2, "unverified")])
def test_a_run_whose_program_is_refuted_counts_as_unsolved(witnesses, status):
    run = recorded_run(3, status=status)
    dispute = Dispute(input="1 1", expected="2", printed="0", witnesses=witnesses)
    run.events.insert(3, Comparison(at=1, references=2, agreeing=0, inputs=9, dispute=dispute))
    assert score(run).solved is (status == "solved")
