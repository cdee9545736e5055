"""One conversation's chart: tests passed, novelty and echo, findings and interventions."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import cycle, groupby
from typing import Any

from ...tools.results import CheckResult
from ...tools.transcripts import Transcript
from ...tools.transcripts.events import Attempt, Intervention
from ..dimensions.consistency import MessageRow, answer_of
from ..dimensions.efficiency import final_attempts
from . import chart
from .chart import SHARE_AXIS, Figure, Trace, axis, bars, caption, figure, label, line, marks
from .wording import singular

# Past this many messages, the opening, where most is decided, needs a logarithmic axis to show.
LONG_CONVERSATION = 300
# Runs of three words are rarely shared by chance, and survive light rewording.
PHRASE_WORDS = 3

_STATUS_MARKS = {
    "passed": ("All tests pass", chart.GREEN, "circle"),
    "failed": ("Some pass", chart.ORANGE, "circle"),
    "none_passed": ("None pass", chart.RED, "circle"),
    "compile_error": ("Does not compile", chart.RED, "x"),
    "no_code": ("No code", chart.GREY, "circle-open"),
}
_PANEL_GAP, _MOST_MARKS = 34, 60


def timeline(transcript: Transcript, stop_at: int | None) -> Figure:
    """A mark's `customdata`, or else its x, is a message number, which the page links to."""
    numbers = [message.number for message in transcript.messages] or [1]
    is_long = len(numbers) > LONG_CONVERSATION
    lanes = _lanes(transcript)
    most = max((len(each.result.tests) for each in final_attempts(transcript)), default=0) or 1
    tests = axis(range=[-0.15 * most, 1.15 * most], dtick=-(-most // 4))
    names = list(dict.fromkeys(name for trace in lanes for name in trace["y"]))
    kinds = axis(type="category", categoryarray=names, range=[len(names) - 0.5, -0.5], dtick=1)
    panels = [
        ("The monitor", lanes, 24 * len(names), kinds),
        ("Wording", _wording(transcript, is_long), 90, axis(dtick=0.5, **SHARE_AXIS)),
        ("Tests passed", _tests(transcript, is_long), 100, tests),
    ]
    panels = [panel for panel in panels if panel[1]]
    height = sum(pixels + _PANEL_GAP for _, _, pixels, _ in panels) - _PANEL_GAP
    traces: list[dict[str, Any]] = []
    layout: dict[str, Any] = {"xaxis": _message_axis(numbers, is_long), "annotations": []}
    bottom = 0
    for index, (title, drawn, pixels, y_axis) in enumerate(panels):
        suffix = str(index + 1) if index else ""
        traces[:0] = [trace | {"yaxis": f"y{suffix}"} for trace in drawn]
        domain = [bottom / height, (bottom + pixels) / height]
        layout[f"yaxis{suffix}"] = y_axis | {"domain": domain, "fixedrange": True}
        layout["annotations"].append(caption(f"<b>{title}</b>", yref="paper", y=domain[1]))
        bottom += pixels + _PANEL_GAP
    if stop_at:
        traces.append(line(chart.GREY, dash="dot", x=[None], name="The monitor would stop"))
        upright = {"x0": stop_at, "x1": stop_at, "yref": "paper", "y0": 0, "y1": 1}
        layout["shapes"] = [{"type": "line", "line": traces[-1]["line"], **upright}]
    return figure(traces, max(height, 0) + 80, dragmode="zoom", barmode="overlay", **layout)


def overlap_curves(messages: Sequence[MessageRow]) -> Figure:
    """BLEU and ROUGE-L over a conversation, as Basu et al. draw them."""
    numbers = [message.number for message in messages] or [1]
    curves = [(role.title(), "own", role) for role in dict.fromkeys(each.role for each in messages)]
    traces: list[Trace] = []
    for (name, side, role), colour in zip(
        [*curves, ("Across roles", "across", "")], cycle(chart.SERIES)
    ):
        said = [each for each in messages if role in ("", each.role)]
        for measure, panel in (("rouge", "y"), ("bleu", "y2")):
            x, y = [m.number for m in said], [getattr(m, f"{measure}_{side}") for m in said]
            mode = "lines" if len(said) > _MOST_MARKS else "lines+markers"
            traces.append(
                line(colour, 1, shape="linear", name=label(name), x=x, y=y, yaxis=panel, mode=mode)
            )
    scale = {"range": SHARE_AXIS["range"], "dtick": 0.25}
    return figure(
        traces,
        340,
        xaxis=_message_axis(numbers, len(numbers) > LONG_CONVERSATION),
        yaxis=axis("ROUGE-L", domain=[0, 0.47], **scale),
        yaxis2=axis("BLEU", domain=[0.53, 1], **scale),
    )


def novelty_and_echo(transcript: Transcript) -> Iterator[tuple[int, float, float]]:
    """For each message: its phrases that are new, and those in the message that it answers."""
    seen: set[int] = set()
    latest: dict[str, set[int]] = {}
    for message in transcript.messages:
        words = answer_of(message).lower().split()
        if message.tool_call_id or not words:
            continue
        starts = range(max(len(words) - PHRASE_WORDS + 1, 1))
        phrases = {hash(tuple(words[start : start + PHRASE_WORDS])) for start in starts}
        latest.pop(message.role, None)
        answered = next(reversed(latest.values()), set())
        new, echoed = len(phrases - seen), len(phrases & answered)
        yield message.number, round(new / len(phrases), 2), round(echoed / len(phrases), 2)
        seen |= phrases
        latest[message.role] = phrases


def _message_axis(numbers: list[int], is_long: bool) -> dict[str, Any]:
    """With few enough labels for a phone."""
    if is_long:
        return axis("Message number (logarithmic)", type="log", dtick=1, tickformat=",d")
    first, last = numbers[0], numbers[-1]
    ticks = {"dtick": 1} if last - first < 10 else {"nticks": 8}
    margin = 0.6 + (last - first) / 100
    return axis("Message number", range=[first - margin, last + margin], **ticks)


def _status(result: CheckResult) -> str:
    return "none_passed" if result.status == "failed" and not result.passed_names else result.status


def _tests(transcript: Transcript, is_long: bool) -> list[Trace]:
    attempts = final_attempts(transcript)
    if is_long:  # Thousands of equal marks would slow the page and say nothing.
        changes = [next(alike) for _, alike in groupby(attempts[:-1], lambda a: a.result.rank)]
        attempts = changes + attempts[-1:]

    def at(chosen: list[Attempt]) -> Trace:
        return {"x": [a.at for a in chosen], "y": [len(a.result.passed_names) for a in chosen]}

    traces = [
        line(chart.GREY, 1.5, hoverinfo="skip") | at([each for each in attempts if each.files])
    ]
    for status, (name, colour, symbol) in _STATUS_MARKS.items():
        if chosen := [a for a in attempts if _status(a.result) == status]:
            notes = _hover((each.at, each.result.summary) for each in chosen)
            traces.append(
                marks(colour, symbol, 6 if is_long else 10, name=name) | at(chosen) | notes
            )
    return traces if attempts else []


def _wording(transcript: Transcript, is_long: bool) -> list[Trace]:
    points = list(novelty_and_echo(transcript))
    if is_long:  # A flat stretch needs only its two ends.
        stretches = (list(flat) for _, flat in groupby(points, key=lambda point: point[1:]))
        points = [point for flat in stretches for point in flat[:1] + flat[1:][-1:]]
    mode = "lines" if len(points) > _MOST_MARKS else "lines+markers"
    return [
        line(colour, 1 if is_long else 2, shape="linear", name=name, mode=mode)
        | {"x": [point[0] for point in points], "y": [point[column] for point in points]}
        | {"hovertemplate": f"Message %{{x}}: {name.lower()} %{{y:.0%}}<extra></extra>"}
        for column, name, colour in ((1, "Novelty", chart.BLUE), (2, "Echo", chart.PINK))
    ]


def _lanes(transcript: Transcript) -> list[Trace]:
    """A lane for each kind of finding, with a bar for each episode; then the interventions."""
    found, made = transcript.findings, transcript.of(Intervention)
    starts, lengths = [each.at for each in found], [each.until - each.at + 0.6 for each in found]
    episodes = {"y": [each.kind for each in found], "customdata": starts}
    episodes |= _hover((each.at, f"{each.role}: {each.evidence}") for each in found)
    remedies = {"x": [each.at for each in made], "y": [each.action for each in made]}
    remedies |= _hover((each.at, f"{each.action} ({each.role})") for each in made)
    traces = [
        episodes
        | bars(chart.RED, name="Finding", base=[x - 0.3 for x in starts], x=lengths, width=0.5),
        # On a long axis a short bar is too thin to see or click, so its opening has a mark too.
        episodes | marks(chart.RED, "square", 7, x=starts),
        remedies | marks(chart.PURPLE, "diamond", 11, name="Intervention"),
    ]
    return [trace for trace in traces if trace["x"]]


def _hover(notes: Iterable[tuple[int, str]]) -> Trace:
    texts = [label(f"Message {at}, {singular(note)}", 40, max_lines=6) for at, note in notes]
    return {"hovertext": texts, "hoverinfo": "text"}
