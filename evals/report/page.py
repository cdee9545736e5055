"""Fills the page's templates, and puts its styles and scripts inside it."""

import base64
import hashlib
import json
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from jinja2 import Environment, FileSystemLoader, StrictUndefined
from markupsafe import Markup
from plotly.offline import get_plotlyjs

from ...tools.projects.diffs import is_diff
from ...tools.replies import split_thinking
from ...tools.text import counted
from ...tools.transcripts import Transcript
from ...tools.transcripts.events import Attempt, Comparison
from ..dimensions import Row, rank
from ..dimensions.consistency import mean
from ..dimensions.efficiency import best_attempt
from ..dimensions.identity import shortener
from ..dimensions.ranking import by_entrant, caveat, conclusion
from . import comparison, markup, wording
from .cards import Card
from .chart import Figure, legend
from .conversation import Fold, layout
from .timeline import timeline

# Messages laid out in full: at most, in one conversation; and in all, shared among many.
MOST_SHOWN, SHOWN_IN_ALL, FEWEST_SHOWN = 60, 300, 8

_TEMPLATES = Path(__file__).parent / "templates"
_SCRIPTS = ("folds.js", "places.js", "charts.js", "search.js", "program.js")


@dataclass(frozen=True)
class Scored:
    """A conversation to report. `stop_at` is where the monitor would stop an imported log."""

    transcript: Transcript
    row: Row
    stop_at: int | None = None


@dataclass(frozen=True)
class _Section:
    id: str
    row: Row
    transcript: Transcript
    stop_at: int | None
    summary: str
    best: Attempt | None
    comparison: Comparison | None  # The last one of the best program.
    intervened: list[Card]
    chart: Figure
    items: list[Card | Fold]


def render_report(
    conversations: Sequence[Scored], title: str = "", provenance: Mapping[str, object] | None = None
) -> str:
    """The whole page. Several conversations get a comparison above them."""
    rows = [each.row for each in conversations]
    room = min(MOST_SHOWN, max(FEWEST_SHOWN, SHOWN_IN_ALL // len(rows)))
    standings = rank(rows)
    left_out = {task for each in standings for task in each.left_out}
    compared = [row for row in rows if row.task not in left_out]
    scripts = [get_plotlyjs(), "\n".join(['"use strict";', *map(_source, _SCRIPTS)])]
    short = shortener(rows)
    template = _environment(short).get_template("page.html")
    return template.render(
        title=title or (short(rows[0].pair) if len(rows) == 1 else f"{len(rows)} conversations"),
        provenance=provenance or {},
        sections=[_section(f"c{n}", each, room) for n, each in enumerate(conversations, 1)],
        rows=rows,
        standings=standings,
        conclusion=conclusion(standings),
        caveat=caveat(standings),
        compared=compared,
        entrants={each.name: each.rows for each in standings} | _entrants(rows, left_out),
        charts=comparison,
        style=Markup(_source("report.css")),
        scripts=[Markup(script) for script in scripts],
        # The page's policy lets these two scripts run and no other, and lets nothing be fetched.
        script_hashes=[_digest(script) for script in scripts],
    )


def _entrants(rows: list[Row], left_out: set[str]) -> dict[str, list[Row]]:
    """Each pair's rows, on the tasks of the ranking."""
    groups = by_entrant(rows).items()
    kept = {name: [row for row in group if row.task not in left_out] for name, group in groups}
    return {name: group for name, group in kept.items() if group}


def _section(id: str, scored: Scored, room: int) -> _Section:
    transcript, stop_at = scored.transcript, scored.stop_at
    items, best = layout(transcript, room, stop_at), best_attempt(transcript)
    cards = (card for item in items for card in (item.cards if isinstance(item, Fold) else [item]))
    comparisons = {each.at: each for each in transcript.of(Comparison)}
    return _Section(
        id=id,
        row=scored.row,
        transcript=transcript,
        stop_at=stop_at,
        summary=wording.summary(transcript, scored.row, stop_at),
        best=best,
        comparison=comparisons.get(best.at) if best else None,
        intervened=[part for card in cards for part in card.parts if part.interventions],
        chart=timeline(transcript, stop_at),
        items=items,
    )


def _source(name: str) -> str:
    return (_TEMPLATES / name).read_text(encoding="utf-8")


def _environment(short: Callable[[str], str]) -> Environment:
    environment = Environment(
        loader=FileSystemLoader(_TEMPLATES),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {
        "code": markup.code,
        "prose": markup.prose,
        "diff": markup.diff,
        "split_thinking": split_thinking,
        "by_file": markup.by_file,
        "legend": legend,
        "json": partial(json.dumps, ensure_ascii=False),
        "counted": counted,
        "singular": wording.singular,
        "partial": partial,
        "short": short,
        "show": _show,
        "mean": lambda rows, key: mean(getattr(row, key) for row in rows),
        "total": lambda rows, key: _total([getattr(row, key) for row in rows]),
    }
    environment.globals |= {"KINDS": wording.KINDS, "REMEDIES": wording.REMEDIES}
    environment.tests["diff"] = is_diff
    environment.tests["fold"] = lambda item: isinstance(item, Fold)
    return environment


def _show(value: object, form: str = ",.0f") -> str:
    return "\N{EN DASH}" if value is None else format(value, form)


def _total(values: list[int | None]) -> int | None:
    known = [value for value in values if value is not None]
    return sum(known) if known else None


def _digest(script: str) -> str:
    return base64.b64encode(hashlib.sha256(script.encode()).digest()).decode()
