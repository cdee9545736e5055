import random

import pytest

from pairwatch.evals.calibration import Figures, Trace, best_cap, calibrate, held_out
from pairwatch.tools.errors import InputError


def trace(succeeded, turns, setbacks=0.0, points=0):
    gauges = [
        {
            "stop_points": points,
            "max_turns": n,
            "max_characters": 10 * n,
            "max_setbacks": int(setbacks * n),
        }
        for n in range(1, turns + 1)
    ]
    return Trace(succeeded, [10] * turns, gauges)


def population(chance, size, troubled=0.0):
    """Failures are as long as successes, and have more setbacks."""
    return [
        trace(ok, chance.randint(5, 60), chance.random() / (4 if ok else 1), points)
        for ok in (True, False) * size
        for points in [chance.randint(6, 30) if chance.random() < troubled else 0]
    ]


@pytest.mark.parametrize("troubled", [0, 0.3])
@pytest.mark.parametrize("rate", [0.05, 0.2])
def test_new_successes_are_stopped_at_about_the_rate_and_no_more(rate, troubled):
    chance = random.Random(1)
    pool = population(chance, 300, troubled)
    good, bad = pool[::2], pool[1::2]
    samples = (chance.sample(good, 39) + chance.sample(bad, 20) for _ in range(150))
    found = Figures.total(Figures.of(good, calibrate(each, rate, 6)) for each in samples)
    assert rate / 4 < found.rate < rate * 1.1


def test_it_saves_more_than_a_cap_where_length_says_nothing():
    runs = population(random.Random(2), 100)
    ours = held_out(runs, 0.1, 6, folds=2)
    assert ours.saving > 2 * Figures.of(runs, best_cap(runs, ours.stopped)).saving


@pytest.mark.parametrize(("successes", "failures"), [(18, 5), (19, 4)])
def test_too_few_logs_are_refused_with_the_number_needed(successes, failures):
    runs = [trace(True, 9)] * successes + [trace(False, 30)] * failures
    with pytest.raises(InputError, match="5% needs 19 successes and 5 failures"):
        calibrate(runs, 0.05, 6)
    limits = calibrate([*runs, trace(True, 9), trace(False, 30)], 0.05, 6)
    assert trace(False, 30).stop_at(limits) == 10 and not trace(True, 9).stop_at(limits)
