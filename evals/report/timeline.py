"""One conversation's charts: its timeline, its overlap, and where its time went."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import accumulate, cycle, groupby

from ...tools.results import CheckResult
from ...tools.stopwatch import Phase
from ...tools.text import clip
from ...tools.transcripts import Transcript
from ...tools.transcripts.events import Intervention
from ..dimensions.consistency import MessageRow, answer_of, is_talk
from ..dimensions.efficiency import final_attempts
from . import chart
from .chart import Chart, Panel, Point, Scale, Series

# Past this many messages, the opening, where most is decided, needs a logarithmic axis to show.
LONG_CONVERSATION = 300
# Runs of three words are rarely shared by chance, and survive light rewording.
PHRASE_WORDS = 3

_STATUS_MARKS = {
    "passed": ("All tests pass", chart.GREEN, "circle"),
    "failed": ("Some pass", chart.ORANGE, "circle"),
    "none_passed": ("None pass", chart.RED, "circle"),
    "compile_error": ("Does not compile", chart.RED, "open-cross"),
    "no_code": ("No code", chart.GREY, "open-circle"),
}
_PHASES: dict[Phase, str] = {
    "loading": "Loading models",
    "reading": "Reading prompts",
    "writing": "Writing replies",
    "compiling": "Compiling",
    "testing": "Testing",
}
_MOST_DOTS, _NOTE_CHARACTERS = 60, 200


def timeline(transcript: Transcript, stop_at: int | None) -> Chart:
    scale = _message_scale([message.number for message in transcript.messages])
    panels = [_tests(transcript, scale.is_logarithmic), _wording(transcript), _lanes(transcript)]
    stop = [Point(stop_at, None)] if stop_at else []
    return Chart(
        "Timeline",
        scale,
        [panel for panel in panels if any(each.points for each in panel.series)],
        Series("The monitor would stop", chart.GREY, stop, dash=chart.DASHES[2]),
    )


def overlap_curves(messages: Sequence[MessageRow]) -> Chart:
    """BLEU and ROUGE-L over a conversation, as Basu et al. draw them."""
    curves = [
        (role.title(), "own", [each for each in messages if each.role == role])
        for role in dict.fromkeys(each.role for each in messages)
    ]
    curves.append(("Across roles", "across", list(messages)))

    def panel(measure: str, title: str) -> Panel:
        series = [
            _curve(name, colour, [Point(m.number, getattr(m, f"{measure}_{side}")) for m in said])
            for (name, side, said), colour in zip(curves, cycle(chart.COLOURS))
        ]
        return Panel(series, Scale(0, 1, form=".2g", step=0.25), title, 130)

    scale = _message_scale([message.number for message in messages])
    return Chart("Overlap", scale, [panel("bleu", "BLEU"), panel("rouge", "ROUGE-L")])


def where_the_time_went(spent: Mapping[Phase, float], seconds: float) -> Chart | None:
    """None for a conversation that was not timed."""
    if not any(spent.values()):
        return None
    parts = {name: spent.get(phase, 0) for phase, name in _PHASES.items()}
    parts["Other"] = max(seconds - sum(parts.values()), 0)
    colours, ends = [*chart.COLOURS[: len(_PHASES)], chart.GREY], [*accumulate(parts.values())]
    bars = [
        Series(f"{name}: {took:,.1f} s", colour, [Point(end - took, "", end)], bar_pixels=16)
        for (name, took), colour, end in zip(parts.items(), colours, ends, strict=True)
        if took
    ]
    return Chart("Where the time went", Scale(0, ends[-1], "Seconds"), [Panel(bars)])


def novelty_and_echo(transcript: Transcript) -> Iterator[tuple[int, float, float]]:
    """For each message: its phrases that are new, and those in the message that it answers."""
    seen: set[int] = set()
    latest: dict[str, set[int]] = {}
    for message in transcript.messages:
        words = answer_of(message).lower().split()
        if not (words and is_talk(message)):
            continue
        starts = range(max(len(words) - PHRASE_WORDS + 1, 1))
        phrases = {hash(tuple(words[start : start + PHRASE_WORDS])) for start in starts}
        latest.pop(message.role, None)
        answered = next(reversed(latest.values()), set())
        new, echoed = len(phrases - seen), len(phrases & answered)
        yield message.number, round(new / len(phrases), 2), round(echoed / len(phrases), 2)
        seen |= phrases
        latest[message.role] = phrases


def _message_scale(numbers: list[int]) -> Scale:
    first, last = min(numbers, default=1), max(numbers, default=1)
    if len(numbers) > LONG_CONVERSATION:
        return Scale(1, last, "Message number (logarithmic)", is_logarithmic=True)
    return Scale(first, last, "Message number")


def _curve(name: str, colour: str, points: list[Point]) -> Series:
    return Series(name, colour, points, "dot" if len(points) <= _MOST_DOTS else "", "none")


def _status(result: CheckResult) -> str:
    return "none_passed" if result.status == "failed" and not result.passed_names else result.status


def _tests(transcript: Transcript, is_long: bool) -> Panel:
    attempts = final_attempts(transcript)
    if is_long:  # Thousands of equal marks would slow the page and say nothing.
        changes = [next(alike) for _, alike in groupby(attempts[:-1], lambda a: a.result.rank)]
        attempts = changes + attempts[-1:]
    marks = {status: list[Point]() for status in _STATUS_MARKS}
    for each in attempts:
        point = _link(each.at, len(each.result.passed_names), "tests", each.result.summary)
        marks[_status(each.result)].append(point)
    line = [Point(each.at, len(each.result.passed_names)) for each in attempts if each.files]
    series = [Series("", chart.GREY, line, dash="none", is_stepped=True)]
    series += [Series(name, c, marks[key], mark) for key, (name, c, mark) in _STATUS_MARKS.items()]
    most = max((len(each.result.tests) for each in attempts), default=0)
    return Panel(series, Scale(0, most or 1), "Tests passed")


def _wording(transcript: Transcript) -> Panel:
    shares = list(novelty_and_echo(transcript))
    series = [
        _curve("Novelty", chart.BLUE, [Point(at, new) for at, new, _ in shares]),
        _curve("Echo", chart.PINK, [Point(at, echoed) for at, _, echoed in shares]),
    ]
    return Panel(series, Scale(0, 1, form=".0%", step=0.5), "Wording", 70)


def _lanes(transcript: Transcript) -> Panel:
    """A lane for each kind of finding, with a bar for each episode; then the interventions."""
    found = [
        _link(each.at, each.kind, each.kind, f"{each.role}: {each.evidence}", each.until)
        for each in transcript.findings
    ]
    made = [
        _link(each.at, each.action, each.action, f"{each.action} ({each.role})")
        for each in transcript.of(Intervention)
    ]
    series = [
        Series("Finding", chart.RED, found, "square", bar_pixels=5),
        Series("Intervention", chart.PURPLE, made, "diamond"),
    ]
    return Panel(series, title="The monitor")


def _link(at: int, y: float | str, part: str, note: str, until: int | None = None) -> Point:
    return Point(at, y, until, clip(f"Message {at}, {note}", _NOTE_CHARACTERS), f"m{at}/{part}")
