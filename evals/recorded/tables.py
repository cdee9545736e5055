"""What each rule stops and saves, as Markdown."""

from collections.abc import Callable, Sequence
from operator import attrgetter

from ..markdown import markdown
from .watching import Watched, growth

_Rule = Callable[[Watched], int | None]
_HEADINGS = ("Set", "Successes", "Failures", "Monitor", "Successes re-prompted", "Exact repeat")


def stops_table(watched: Sequence[Watched]) -> str:
    """A rule's cell: successes stopped / failures stopped / share of the failures' text saved."""
    judged = [each for each in watched if each.run.outcome]
    names = dict.fromkeys(each.run.set for each in judged)
    groups = {name: [each for each in judged if each.run.set == name] for name in names}
    lines = [(name, *_figures(group)) for name, group in (groups | {"all": judged}).items()]
    showcases = [each for each in watched if each.run.is_showcase]
    stopped = _stopped(showcases, attrgetter("monitor"))
    note = f"\nPublished showcases stopped: {stopped} of {len(showcases)}.\n" * bool(showcases)
    return markdown((*_HEADINGS, "Best cap", "Cap at"), lines) + note


def cost_table(watched: Sequence[Watched]) -> str:
    """The long conversation is the longest run of each set, one after the other."""
    read = sum(each.monitor or len(each.sizes) for each in watched)
    lines = [("The runs above", read, sum(each.seconds for each in watched), None)]
    longest = {each.run.set: each.run for each in sorted(watched, key=lambda w: len(w.sizes))}
    once, tenfold = growth([*longest.values()])
    return markdown(
        ("", "Messages", "CPU ms a message", "State, KB"),
        (
            (name, f"{count:,}", f"{1000 * seconds / max(count, 1):.2f}", size and size // 1024)
            for name, count, seconds, size in (
                *lines,
                ("One long conversation", *once),
                ("Ten times as long", *tenfold),
            )
        ),
    )


def _figures(group: Sequence[Watched]) -> tuple[object, ...]:
    good, bad = ([w for w in group if w.run.outcome == each] for each in ("success", "failure"))

    def cell(rule: _Rule) -> str:
        saved = sum(sum(each.sizes[stop:]) for each in bad if (stop := rule(each)))
        share = saved / max(sum(sum(each.sizes) for each in bad), 1)
        return f"{_stopped(good, rule)} / {_stopped(bad, rule)} / {share:.1%}"

    monitor = attrgetter("monitor")
    # The tightest cap with no more false stops. It is chosen on these very runs, to its favour.
    lengths = sorted((len(each.sizes) for each in good), reverse=True)
    cap = [*lengths, 1][_stopped(good, monitor)] if good else None
    reprompted = f"{sum(each.reprompted for each in good) / len(good):.1%}" if good else None
    capped = cap and cell(lambda _: cap)
    return len(good), len(bad), cell(monitor), reprompted, cell(attrgetter("exact")), capped, cap


def _stopped(group: Sequence[Watched], rule: _Rule) -> int:
    """A stop at the last message changes nothing, and does not count."""
    return sum(0 < (rule(each) or 0) < len(each.sizes) for each in group)
