from hypothesis import given, settings
from hypothesis import strategies as st

from pairwatch.tools.engine.program import guessing
from pairwatch.tools.engine.program.guessing import Guesser


def taught(*texts):
    guesser = Guesser()
    for text in texts:
        guesser.learn(text)
    return guesser


def test_a_long_match_is_followed_and_a_lone_token_not_at_all():
    guesser = taught(range(40))
    assert guesser.guess(range(15)) == [15, 16, 17]
    assert guesser.guess([99, 98, 14]) == guesser.guess([99]) == guesser.guess([]) == []


def test_the_longest_match_wins_and_then_the_latest():
    start, old, new = [*range(12)], [*range(20, 30)], [*range(40, 50)]
    assert taught(start + old, start[-3:] + new).guess(start)[0] == old[0]
    assert taught(start + old, start + new, start + new).guess(start)[0] == new[0]


def test_where_four_tokens_cost_less_than_three_it_fills_whole_blocks():
    guesser = Guesser(guessing.Q4_0_COSTS)
    guesser.learn(range(40))
    assert {len(guesser.guess([99, *range(20 - size, 20)])) for size in range(13)} == {0, 3, 7}


def test_what_it_remembers_is_bounded(monkeypatch):
    monkeypatch.setattr(guessing, "_MOST_CONTEXTS", 50)
    assert taught(range(40), range(100, 140)).guess(range(15)) == []


@settings(derandomize=True, max_examples=100, deadline=None)
@given(st.lists(st.integers(0, 3), min_size=2, max_size=60))
def test_it_learns_alike_token_by_token_and_guesses_only_what_has_followed(tokens):
    stepwise = Guesser()
    for end in range(2, len(tokens) + 1):
        stepwise.learn(tokens[:end], end - 1)
    guesses = taught(tokens).guess(tokens)
    assert guesses == stepwise.guess(tokens)
    pairs = {(tokens[at - 1], tokens[at]) for at in range(1, len(tokens))}
    assert set(zip([tokens[-1], *guesses], guesses, strict=False)) <= pairs
