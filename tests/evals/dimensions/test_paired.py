from itertools import product
from math import comb

import pytest
from sample_logs import recorded_run

from pairwatch.evals.dimensions import score
from pairwatch.evals.dimensions.paired import Contrast, contrasts, verdict
from pairwatch.evals.dimensions.ranking import holm

KEPT, LOST, NEVER = (score(recorded_run(*each)) for each in ((3,), (3, 0), (0,)))


def rows(**variants):
    return [
        row.model_copy(update={"variant": name, "pair": f"pair {n % 2}", "seed": n // 2})
        for name, runs in variants.items()
        for n, row in enumerate(runs)
    ]


def test_runs_are_matched_over_all_pairs_and_the_better_variant_comes_first():
    [found] = contrasts(rows(worse=[NEVER] * 6 + [KEPT] * 3, better=[KEPT] * 8))
    assert (found.first, found.matches, found.wins, found.losses) == ("better", 8, 6, 0)
    assert (found.gain, found.chance) == (0.75, 2 / 2**6)
    assert "more runs are solved under better than under worse" in verdict([found])
    assert "cannot show" in verdict(contrasts(rows(worse=[NEVER] * 5, better=[KEPT] * 5)))


def test_losing_a_program_is_an_outcome_of_its_own():
    solved, at_the_end = contrasts(rows(free=[LOST] * 7, watched=[KEPT] * 7))
    assert (solved.chance, at_the_end.first, at_the_end.wins) == (1, "watched", 7)
    assert at_the_end.extra_tokens == [-20] * 7


def test_holms_correction_keeps_the_order():
    assert holm([0.04, 0.01, 0.03]) == pytest.approx([0.06, 0.03, 0.06])


@pytest.mark.parametrize(("win", "loss"), [(0.1, 0.1), (0.4, 0.1), (0.7, 0.05)])
def test_the_interval_holds_the_true_gain_about_as_often_as_it_says(win, loss):
    size, covered = 20, 0
    for wins, losses in product(range(size + 1), repeat=2):
        if (ties := size - wins - losses) >= 0:
            low, high = Contrast("a", "b", "solved", wins, losses, [0] * size).interval
            ways = comb(size, wins) * comb(size - wins, losses)
            chance = ways * win**wins * loss**losses * (1 - win - loss) ** ties
            covered += chance if low <= win - loss <= high else 0
    assert 0.93 < covered < 0.995


def test_two_studies_of_the_same_runs_both_count():
    one, other = rows(a=[KEPT] * 6, b=[NEVER] * 6), rows(a=[NEVER] * 6, b=[KEPT] * 6)
    [found] = contrasts(one + [row.model_copy(update={"source": "other"}) for row in other])
    assert (found.matches, found.wins, found.losses) == (12, 6, 6)
