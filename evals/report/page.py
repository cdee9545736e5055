"""Fills the page's templates, and puts its styles and scripts inside it."""

import base64
import hashlib
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from jinja2 import Environment, FileSystemLoader, StrictUndefined
from markupsafe import Markup
from plotly.offline import get_plotlyjs

from ...tools.c.reply import split_thinking
from ...tools.projects.diffs import is_diff
from ...tools.transcripts import Transcript
from ...tools.transcripts.events import Attempt, Intervention, Outcome
from ..dimensions import Row, rank
from ..dimensions.consistency import mean
from ..dimensions.efficiency import best_attempt
from ..dimensions.identity import ending, shortener
from ..dimensions.ranking import by_entrant, conclusion
from . import comparison, markup
from .chart import Figure
from .conversation import Card, Fold, layout, pack_folded, tool_calls
from .timeline import timeline

# Messages laid out in full: at most, in one conversation; and in all, shared among many.
MOST_SHOWN, SHOWN_IN_ALL, FEWEST_SHOWN = 60, 300, 8

_TEMPLATES = Path(__file__).parent / "templates"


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
    reason: str
    best: Attempt | None
    interventions: list[Intervention]
    helped: dict[int, bool]
    chart: Figure
    items: list[Card | Fold]
    folded: str


def render_report(
    conversations: Sequence[Scored], title: str = "", provenance: Mapping[str, object] | None = None
) -> str:
    """The whole page. Several conversations get a comparison above them."""
    rows = [each.row for each in conversations]
    room = min(MOST_SHOWN, max(FEWEST_SHOWN, SHOWN_IN_ALL // len(rows)))
    standings = rank(rows)
    scripts = [get_plotlyjs(), (_TEMPLATES / "report.js").read_text(encoding="utf-8")]
    style = (_TEMPLATES / "report.css").read_text(encoding="utf-8") + markup.CODE_STYLE
    short = shortener(rows)
    template = _environment(short).get_template("page.html")
    return template.render(
        title=title or (short(rows[0].pair) if len(rows) == 1 else f"{len(rows)} conversations"),
        provenance=provenance or {},
        sections=[_section(f"c{n}", each, room) for n, each in enumerate(conversations, 1)],
        rows=rows,
        standings=standings,
        conclusion=conclusion(standings),
        entrants={each.name: each.rows for each in standings} | by_entrant(rows),
        charts=comparison,
        style=Markup(style),
        scripts=[Markup(script) for script in scripts],
        # The page's policy lets these two scripts run and no other, and lets nothing be fetched.
        script_hashes=[_digest(script) for script in scripts],
    )


def _section(id: str, scored: Scored, room: int) -> _Section:
    transcript = scored.transcript
    items = layout(transcript, room, scored.stop_at)
    return _Section(
        id=id,
        row=scored.row,
        transcript=transcript,
        stop_at=scored.stop_at,
        reason=ended.reason if (ended := ending(transcript)) else "",
        best=best_attempt(transcript),
        interventions=transcript.of(Intervention),
        helped={outcome.at: outcome.helped for outcome in transcript.of(Outcome)},
        chart=timeline(transcript, scored.stop_at),
        items=items,
        folded=pack_folded(transcript, items),
    )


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
        "tool_calls": tool_calls,
        "short": short,
        "show": _show,
        "mean": lambda rows, key: mean(getattr(row, key) for row in rows),
        "total": lambda rows, key: _total([getattr(row, key) for row in rows]),
    }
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
