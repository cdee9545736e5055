"""Fills the page's templates, and puts its styles and scripts inside it."""

import json
from base64 import b64encode
from collections.abc import Mapping, Sequence
from functools import partial
from hashlib import sha256
from pathlib import Path
from typing import Any, NamedTuple

from jinja2 import Environment, FileSystemLoader, StrictUndefined
from markupsafe import Markup

from ...tools.progress import Progress
from ...tools.replies import split_thinking
from ...tools.text import counted
from ...tools.transcripts import Transcript
from ...tools.transcripts.events import call_line
from ..dimensions import Row
from ..dimensions.consistency import MessageRow
from ..dimensions.ranking import conclusion
from . import comparison, markup, svg, tables, wording
from .conversation import Fold, layout
from .mending import Mending
from .timeline import timeline, where_the_time_went

# Messages laid out in full: at most, in one conversation; and in all, shared among many.
MOST_SHOWN, SHOWN_IN_ALL, FEWEST_SHOWN = 60, 300, 8

_TEMPLATES = Path(__file__).parent / "templates"
_SCRIPTS = ("folds.js", "places.js", "charts.js", "search.js", "program.js")
_NAMED = (markup.code, markup.prose, markup.diff, markup.by_file, svg.svg, svg.key, split_thinking)
_NAMED += (counted, wording.outcome, partial)
_FILTERS: dict[str, Any] = {each.__name__: each for each in _NAMED}
_FILTERS["called"] = call_line
_FILTERS["json"] = partial(json.dumps, ensure_ascii=False)
_FILTERS["show"] = lambda value, form=",.0f": (
    "\N{EN DASH}" if value is None else format(value, form)
)


class Scored(NamedTuple):
    transcript: Transcript
    row: Row
    stop_at: int | None = None  # Where the monitor would stop an imported log.
    messages: Sequence[MessageRow] = ()


class _Section:
    def __init__(self, id: str, scored: Scored, room: int) -> None:
        self.id, (self.transcript, self.row, self.stop_at) = id, scored[:3]
        self.summary = wording.summary(self.transcript, self.row, self.stop_at)
        self.chart = timeline(self.transcript, self.stop_at)
        self.items = layout(self.transcript, room, self.stop_at)
        progress = Progress.of(self.transcript, watched=False)
        self.best, given = progress.best, progress.first
        self.mending = given and Mending(given.result, progress, Path(self.transcript.source))
        self.comparison = progress.comparison(self.best)
        self.time = where_the_time_went(progress.spent, progress.seconds)
        groups = (each.cards if isinstance(each, Fold) else [each] for each in self.items)
        cards = (card for group in groups for card in group)
        self.intervened = [part for card in cards for part in card.parts if part.interventions]


def render_report(
    conversations: Sequence[Scored], title: str = "", provenance: Mapping[str, object] | None = None
) -> str:
    rows = [each.row for each in conversations]
    room = min(MOST_SHOWN, max(FEWEST_SHOWN, SHOWN_IN_ALL // len(rows)))
    compared = tables.Comparison(rows)
    style, *own = ((_TEMPLATES / name).read_text("utf-8") for name in ("report.css", *_SCRIPTS))
    script = "\n".join(['"use strict";', *own])
    short = compared.short
    environment = Environment(
        loader=FileSystemLoader(_TEMPLATES),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= _FILTERS | {"short": short}
    environment.globals |= {"KINDS": wording.KINDS, "REMEDIES": wording.REMEDIES}
    environment.tests |= {"fold": lambda item: isinstance(item, Fold)}
    return environment.get_template("page.html").render(
        title=title or (short(rows[0].pair) if len(rows) == 1 else f"{len(rows)} conversations"),
        provenance=provenance or {},
        sections=[_Section(f"c{n}", each, room) for n, each in enumerate(conversations, 1)],
        rows=rows,
        ranked=compared.is_ranked,
        conclusion=conclusion(compared.standings),
        tables=compared.tables(),
        charts=comparison.charts(compared),
        shapes=svg.shapes(),
        style=Markup(style),
        script=Markup(script),
        # The page's policy lets this script run and no other, and lets nothing be fetched.
        script_hash=b64encode(sha256(script.encode()).digest()).decode(),
    )
