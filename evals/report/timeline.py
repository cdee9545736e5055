"""One conversation's chart: tests passed, novelty and echo, findings and interventions."""

import textwrap
from collections.abc import Iterator
from itertools import groupby
from typing import Any

from ...tools.transcripts import Transcript
from ...tools.transcripts.events import Intervention
from ..dimensions.consistency import answer_of
from ..dimensions.efficiency import final_attempts
from .chart import (
    BLUE,
    GREEN,
    GREY,
    INK,
    ORANGE,
    PINK,
    PURPLE,
    RED,
    SHARE_AXIS,
    Figure,
    axis,
    figure,
    label,
)

# Past this many messages, the opening, where most is decided, needs a logarithmic axis to show.
LONG_CONVERSATION = 300
# Runs of three words are rarely shared by chance, and survive light rewording.
PHRASE_WORDS = 3

_STATUS_MARKS = {
    "passed": ("All tests pass", GREEN, "circle"),
    "failed": ("Some fail", ORANGE, "circle"),
    "compile_error": ("Does not compile", RED, "x"),
    "no_code": ("No code", GREY, "circle-open"),
}
_PANEL_GAP = 22


def timeline(transcript: Transcript, stop_at: int | None) -> Figure:
    """Every point's x is a message number, which the page turns into a link."""
    is_long = len(transcript.messages) > LONG_CONVERSATION
    lanes = _lanes(transcript)
    most = max((len(each.result.tests) for each in final_attempts(transcript)), default=0) or 1
    tests = axis("Tests passed", range=[-0.15 * most, 1.15 * most], dtick=-(-most // 4))
    names = list(dict.fromkeys(lane["y"][0] for lane in lanes))
    panels = [
        (lanes, 24 * len(names), axis(type="category", range=[len(names) - 0.5, -0.5], dtick=1)),
        (_wording(transcript, is_long), 120, axis("Share of phrases", dtick=0.5, **SHARE_AXIS)),
        (_tests(transcript, is_long), 110, tests),
    ]
    panels = [panel for panel in panels if panel[0]]
    height = sum(pixels + _PANEL_GAP for _, pixels, _ in panels) - _PANEL_GAP
    traces: list[dict[str, Any]] = []
    layout: dict[str, Any] = {"xaxis": _message_axis(len(transcript.messages), is_long)}
    bottom = 0
    for index, (drawn, pixels, y_axis) in enumerate(panels):
        suffix = str(index + 1) if index else ""
        traces[:0] = [trace | {"yaxis": f"y{suffix}"} for trace in drawn]
        domain = [bottom / height, (bottom + pixels) / height]
        layout[f"yaxis{suffix}"] = y_axis | {"domain": domain, "fixedrange": True}
        bottom += pixels + _PANEL_GAP
    marks = [(each.at, PURPLE) for each in transcript.of(Intervention)]
    marks += [(stop_at, INK)] if stop_at else []
    layout["shapes"] = [_upright(at, colour) for at, colour in marks]
    if stop_at:
        line = {"color": INK, "dash": "dot", "width": 1.5}
        traces.append({"x": [None], "mode": "lines", "line": line, "name": "Monitor stops"})
    return figure(traces, height + 90, **layout)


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


def _message_axis(messages: int, is_long: bool) -> dict[str, Any]:
    if is_long:
        ticks = [step * 10**power for power in range(7) for step in (1, 2, 5)]
        return axis("Message (logarithmic)", type="log", tickvals=ticks, tickformat=",d")
    return axis("Message", dtick=1 if messages <= 30 else None)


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
        "showlegend": False,
    }
    marks = [
        {
            "name": name,
            "x": [attempt.at for attempt in chosen],
            "y": [len(attempt.result.passed_names) for attempt in chosen],
            "hovertext": [f"{attempt.at}: {attempt.result.summary}" for attempt in chosen],
            "hoverinfo": "text",
            "mode": "markers",
            "marker": {"color": colour, "symbol": symbol, "size": 6 if is_long else 10},
        }
        for status, (name, colour, symbol) in _STATUS_MARKS.items()
        if (chosen := [attempt for attempt in attempts if attempt.result.status == status])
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
            "line": {"color": colour, "width": 1 if is_long else 2},
            "hovertemplate": f"%{{x}}: {name.lower()} %{{y:.0%}}<extra></extra>",
        }
        for column, name, colour in ((1, "Novelty", BLUE), (2, "Echo", PINK))
    ]


def _lanes(transcript: Transcript) -> list[dict[str, Any]]:
    """A lane for each kind of finding, with a bar for each episode; then the interventions."""
    spans: dict[str, list[tuple[int, int, str]]] = {}
    for finding in transcript.findings:
        note = f"{finding.at} to {finding.until}, {finding.role}: {finding.evidence}"
        spans.setdefault(finding.kind, []).append((finding.at, finding.until, note))
    for each in transcript.of(Intervention):
        note = f"{each.at}: {each.action} the {each.role}, for {each.cause}"
        spans.setdefault("intervention", []).append((each.at, each.at, note))
    return [
        {
            "x": [x for at, until, _ in episodes for x in (at, until, None)],
            "y": [name] * 3 * len(episodes),
            "hovertext": [text for *_, note in episodes for text in [_hover(note)] * 3],
            "hoverinfo": "text",
            "mode": "lines+markers",
            "line": {"color": RED, "width": 7},
            "marker": {"color": PURPLE, "size": 11, "symbol": "diamond"}
            if name == "intervention"
            else {"color": RED, "size": 7},
            "showlegend": False,
        }
        for name, episodes in spans.items()
    ]


def _hover(note: str) -> str:
    return "<br>".join(map(label, textwrap.wrap(note, 70, max_lines=4)))


def _upright(at: int, colour: str) -> dict[str, Any]:
    line = {"color": colour, "width": 1.5, "dash": "dot"}
    return {"type": "line", "x0": at, "x1": at, "yref": "paper", "y0": 0, "y1": 1, "line": line}
