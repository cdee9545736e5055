from sample_logs import RIGHT, WRONG, recorded_run

from pairwatch.evals.dimensions import rank, score
from pairwatch.evals.report import markup
from pairwatch.evals.report.comparison import solved_by_tokens
from pairwatch.evals.report.conversation import Card, Fold, layout
from pairwatch.evals.report.tables import Comparison
from pairwatch.evals.report.timeline import novelty_and_echo
from pairwatch.tools.transcripts import Transcript
from pairwatch.tools.transcripts.events import Message


def talk(*texts):
    turns = enumerate(texts, 1)
    return Transcript(events=[Message(number=n, role="ab"[n % 2], content=t) for n, t in turns])


def test_a_loop_is_folded_after_its_opening():
    items = layout(talk("Start", *["ping", "pong"] * 50), room=150, stop_at=None)
    [fold] = (item for item in items if isinstance(item, Fold))
    assert (fold.first, fold.last, fold.count, fold.distinct, fold.is_loop) == (10, 99, 90, 2, True)


def test_with_little_room_the_best_program_the_stop_and_the_end_are_still_shown():
    items = layout(recorded_run(*[1] * 40, 3, *[1] * 40), room=12, stop_at=50)
    shown = {item.message.number for item in items if isinstance(item, Card)}
    assert {1, 50, 81, 162} <= shown
    assert len(shown) < 20
    assert len(shown) + sum(item.count for item in items if isinstance(item, Fold)) == 162


def test_novelty_and_echo():
    first, second = "one two three four", "five six seven eight"
    points = list(novelty_and_echo(talk(first, second, first, f"{first} more words")))
    assert points == [(1, 1, 0), (2, 1, 0), (3, 0, 0), (4, 0.5, 0.5)]


def test_code_is_coloured_with_or_without_a_fence():
    for reply in (f"Here:\n```c\n{RIGHT}```", f"Here:\n{RIGHT}"):
        assert '<span class="k">return</span>' in markup.prose(reply)


def test_c_in_a_sentence_is_not_taken_for_markdown():
    assert markup.prose("**Fix** a*b*c at __LINE__") == (
        "<p><strong>Fix</strong> a*b*c at __LINE__</p>\n"
    )


def test_a_diff_marks_the_changed_line():
    changed = [(kind, line[-7:]) for kind, line in markup.diff(WRONG, RIGHT) if "printf" in line]
    assert changed == [("removed", "a - b);"), ("added", "a + b);")]


def test_the_heat_map_has_designers_down_and_programmers_across():
    runs = [("A", "x", 3), ("A", "x", 0), ("A", "y", 3), ("B", "x", 0)]
    rows = [score(recorded_run(outcome, designer=d, programmer=p)) for d, p, outcome in runs]
    table = Comparison(rows).tables()["heat-map-1"]
    assert [column.heading for column in table.columns[1:]] == ["x", "y"]
    cells = [[column.value(line) for column in table.columns] for line in table.lines]
    assert cells == [["A", (1, 2), (1, 1)], ["B", (0, 1), None]]


def test_the_curve_rises_at_the_cost_of_each_solved_run():
    rows = [score(recorded_run(*outcomes)) for outcomes in ([3], [0, 3], [0] * 4, [0])]
    [curve] = solved_by_tokens(rank(rows)).legend
    assert [point[:2] for point in curve.points] == [(0, 0), (10, 0.25), (30, 0.5), (80, 0.5)]
