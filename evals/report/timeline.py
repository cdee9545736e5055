"""One conversation's chart: tests passed, novelty and echo, findings and interventions."""

from collections.abc import Iterator
from itertools import groupby
from typing import Any

from ...tools.results import CheckResult
from ...tools.transcripts import Transcript
from ...tools.transcripts.events import Intervention
from ..dimensions.consistency import answer_of
from ..dimensions.efficiency import final_attempts
from .chart import (
    BLUE,
    GREEN,
    GREY,
    ORANGE,
    PINK,
    PURPLE,
    RED,
    SHARE_AXIS,
    Figure,
    axis,
    caption,
    figure,
    label,
)
from .wording import singular

# Past this many messages, the opening, where most is decided, needs a logarithmic axis to show.
LONG_CONVERSATION = 300
# Runs of three words are rarely shared by chance, and survive light rewording.
PHRASE_WORDS = 3

_STATUS_MARKS = {
    "passed": ("All tests pass", GREEN, "circle"),
    "failed": ("Some pass", ORANGE, "circle"),
    "none_passed": ("None pass", RED, "circle"),
    "compile_error": ("Does not compile", RED, "x"),
    "no_code": ("No code", GREY, "circle-open"),
}
_PANEL_GAP = 34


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
        line = {"color": GREY, "dash": "dot", "width": 2}
        upright = {"x0": stop_at, "x1": stop_at, "yref": "paper", "y0": 0, "y1": 1}
        layout["shapes"] = [{"type": "line", "line": line, **upright}]
        traces.append({"x": [None], "line": line, "name": "The monitor would stop"})
    return figure(traces, max(height, 0) + 80, dragmode="zoom", barmode="overlay", **layout)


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


def _tests(transcript: Transcript, is_long: bool) -> list[dict[str, Any]]:
    attempts = final_attempts(transcript)
    if is_long:  # Thousands of equal marks would slow the page and say nothing.
        attempts = [
            attempt
            for index, attempt in enumerate(attempts)
            if index in (0, len(attempts) - 1)
            or attempt.result.rank != attempts[index - 1].result.rank
        ]
    programs = [attempt for attempt in attempts if attempt.program]
    path = {
        "x": [attempt.at for attempt in programs],
        "y": [len(attempt.result.passed_names) for attempt in programs],
        "mode": "lines",
        "line": {"color": GREY, "width": 1.5, "shape": "hv"},
        "hoverinfo": "skip",
    }
    marks = [
        {
            "name": name,
            "x": [attempt.at for attempt in chosen],
            "y": [len(attempt.result.passed_names) for attempt in chosen],
            "hovertext": [singular(f"Message {each.at}: {each.result.summary}") for each in chosen],
            "hoverinfo": "text",
            "mode": "markers",
            "marker": {"color": colour, "symbol": symbol, "size": 6 if is_long else 10},
        }
        for status, (name, colour, symbol) in _STATUS_MARKS.items()
        if (chosen := [attempt for attempt in attempts if _status(attempt.result) == status])
    ]
    return [path, *marks] if marks else []


def _wording(transcript: Transcript, is_long: bool) -> list[dict[str, Any]]:
    points = list(novelty_and_echo(transcript))
    if is_long:  # A flat stretch needs only its two ends.
        stretches = (list(flat) for _, flat in groupby(points, key=lambda point: point[1:]))
        points = [point for flat in stretches for point in flat[:1] + flat[1:][-1:]]
    return [
        {
            "name": name,
            "x": [point[0] for point in points],
            "y": [point[column] for point in points],
            "mode": "lines" if len(points) > 60 else "lines+markers",
            "line": {"color": colour, "width": 1 if is_long else 2, "dash": "solid"},
            "hovertemplate": f"Message %{{x}}: {name.lower()} %{{y:.0%}}<extra></extra>",
        }
        for column, name, colour in ((1, "Novelty", BLUE), (2, "Echo", PINK))
    ]


def _lanes(transcript: Transcript) -> list[dict[str, Any]]:
    """A lane for each kind of finding, with a bar for each episode; then the interventions."""
    found, made = transcript.findings, transcript.of(Intervention)
    episodes = {
        "y": [each.kind for each in found],
        "customdata": [each.at for each in found],
        "hovertext": [_hover(each.at, f"{each.role}: {each.evidence}") for each in found],
    }
    bars = {
        "type": "bar",
        "orientation": "h",
        "name": "Finding",
        "base": [each.at - 0.3 for each in found],
        "x": [each.until - each.at + 0.6 for each in found],
        "width": 0.5,
        "marker": {"color": RED},
    }
    # On a long axis a short bar is too thin to see or click, so its opening has a mark too.
    openings = {
        "x": episodes["customdata"],
        "mode": "markers",
        "marker": {"color": RED, "size": 7, "symbol": "square"},
    }
    interventions = {
        "name": "Intervention",
        "x": [each.at for each in made],
        "y": [each.action for each in made],
        "hovertext": [_hover(each.at, f"{each.action} ({each.role})") for each in made],
        "mode": "markers",
        "marker": {"color": PURPLE, "size": 11, "symbol": "diamond"},
    }
    traces: list[dict[str, Any]] = [episodes | bars, episodes | openings, interventions]
    return [trace | {"hoverinfo": "text"} for trace in traces if trace["x"]]


def _hover(at: int, note: str) -> str:
    return label(f"Message {at}, {singular(note)}", 40, max_lines=6)
