import pytest
from sample_logs import recorded_run

from pairwatch.evals.dimensions import rank, score
from pairwatch.evals.dimensions.ranking import caveat, conclusion

ROW = score(recorded_run(3))


def runs(pair, solved, of, **fields):
    return [
        ROW.model_copy(update={"pair": pair, "solved": n < solved, **fields}) for n in range(of)
    ]


@pytest.mark.parametrize(
    ("solved", "of", "interval"),
    [(0, 10, (0, 0.2775)), (5, 10, (0.2366, 0.7634)), (1, 1, (0.2065, 1))],
)
def test_wilsons_interval(solved, of, interval):
    [standing] = rank(runs("a", solved, of))
    assert (standing.low, standing.high) == interval


def test_a_clear_gap_is_shown_and_a_small_one_is_not():
    standings = rank(runs("weak", 2, 20) + runs("good", 17, 20) + runs("best", 19, 20))
    assert [(each.name, each.rank) for each in standings] == [("best", 1), ("good", 1), ("weak", 3)]
    assert [each.places for each in standings] == ["1 to 2", "1 to 2", "3"]
    assert conclusion(standings) == (
        "best solves more than weak. good solves more than weak. "
        "The data cannot separate any other two."
    )


def test_three_runs_each_separate_nothing_and_four_can():
    assert "cannot separate any two" in conclusion(rank(runs("a", 3, 3) + runs("b", 0, 3)))
    assert conclusion(rank(runs("a", 4, 4) + runs("b", 0, 4))) == "a solves more than b."


def test_the_same_gap_among_many_pairs_may_be_chance():
    others = [row for name in "cdef" for row in runs(name, 2, 4)]
    assert {each.rank for each in rank(runs("a", 4, 4) + runs("b", 0, 4) + others)} == {1}


def test_variants_are_ranked_apart_and_the_cheaper_of_equals_comes_first():
    rows = runs("a", 1, 2, variant="free", tokens=900) + runs("a", 1, 2, variant="guided")
    assert [each.name for each in rank(rows)] == ["a (guided)", "a (free)"]


def test_a_publishers_name_is_dropped_unless_it_tells_two_models_apart():
    one, other = (score(recorded_run(3, designer=f"hf:{org}/Big")) for org in "AB")
    assert [each.name for each in rank([one])] == ["Big : small"]
    assert [each.name for each in rank([one, other])] == ["hf:A/Big : small", "hf:B/Big : small"]


def test_runs_without_a_verdict_are_left_out():
    [standing] = rank([*runs("a", 1, 1), ROW.model_copy(update={"pair": "a", "solved": None})])
    assert standing.runs == 1


def test_pairs_are_compared_only_on_the_tasks_that_all_ran():
    lucky = runs("lucky", 20, 20, task="easy") + runs("lucky", 0, 4, task="hard")
    standings = rank(lucky + runs("able", 4, 4, task="hard"))
    assert [(s.name, s.solved, s.runs) for s in standings] == [("able", 4, 4), ("lucky", 0, 4)]
    assert conclusion(standings) == "able solves more than lucky."
    assert caveat(standings).endswith("every pair ran are compared. Left out: easy.")


def test_pairs_with_no_task_in_common_are_not_ranked():
    standings = rank(runs("b", 9, 9, task="easy") + runs("a", 0, 9, task="hard"))
    assert [(s.name, s.places, s.rank) for s in standings] == [("a", "-", 1), ("b", "-", 1)]
    assert "cannot be compared" in conclusion(standings)
    assert caveat(standings) == ""


@pytest.mark.parametrize(("easy_runs", "is_even"), [(2, True), (9, False)])
def test_an_uneven_mix_of_the_same_tasks_is_pointed_out(easy_runs, is_even):
    one = runs("a", 1, 1, task="easy") + runs("a", 0, 1, task="hard")
    other = runs("b", 1, easy_runs, task="easy") + runs("b", 0, 2, task="hard")
    assert ("different proportions" not in caveat(rank(one + other))) == is_even
