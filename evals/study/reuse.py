"""Finds the stored runs that can serve a study after it was edited, and adapts them.

A run serves a cell whose variant has another name, whose budgets are larger, or whose thresholds
would have changed nothing that the agents saw. Writing out a value that it had changes nothing.
"""

import json
from collections import defaultdict
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from math import inf
from pathlib import Path
from typing import Any

from ...tools.errors import InputError
from ...tools.text import write_atomically
from ...tools.transcripts import Transcript, read_transcript
from ...tools.transcripts.events import Intervention, Observation
from ...tools.transcripts.run_folder import RunFolder
from ...tools.transcripts.transcript import TRANSCRIPT_FILE
from ...tools.versions import FORMAT_VERSION
from ..dimensions.identity import CELL_FILE, stored_object
from ..replay import replay
from .cell import Cell, chosen_in_version_1, flat

_BUDGETS = {"max_rounds", "max_tokens", "max_seconds"}


@dataclass(frozen=True)
class Match:
    cell: Cell
    run: Path
    is_renamed: bool = False  # Its variant is.
    changes: set[str] = field(default_factory=set)  # The budgets and thresholds that differ.

    @property
    def has_more_budget(self) -> bool:
        return bool(self.changes & _BUDGETS)

    @property
    def has_new_thresholds(self) -> bool:
        return bool(self.changes - _BUDGETS)

    def rescored(self) -> Transcript:
        return replay(read_transcript(self.run), thresholds=self.cell.context.thresholds).transcript

    def rescore(self) -> None:
        """Observations are worked out from the other events, so replacing them loses nothing."""
        transcript, folder = self.rescored(), RunFolder(self.run)
        header = transcript.header.model_copy(update={"version": FORMAT_VERSION})
        lines = "".join(each.model_dump_json() + "\n" for each in (header, *transcript.events))
        write_atomically({self.run / TRANSCRIPT_FILE: lines})
        if result := stored_object(self.run / "result.json"):
            result["findings"] = [finding.model_dump() for finding in transcript.findings]
            folder.write("result.json", json.dumps({"version": FORMAT_VERSION, **result}, indent=2))
        thresholds = self.cell.context.thresholds.model_dump(mode="json")
        folder.write_settings(folder.read_settings() | {"thresholds": thresholds})


def matches(cells: Sequence[Cell], runs: Iterable[Path]) -> dict[Cell, Match]:
    """Each run serves one cell at most, the one that it fits best."""
    alike: defaultdict[str, list[Path]] = defaultdict(list)
    for run in runs:
        alike[run.name.rsplit("_", 2)[0]].append(run)  # Without the variant and the hash.
    options: list[Match] = []
    for cell in cells:
        stored = alike[cell.key.rsplit("_", 2)[0]]
        own = [run for run in stored if run.name == cell.key]
        options += filter(None, (_match(cell, run) for run in own or stored))
    options.sort(key=lambda m: (m.run.name != m.cell.key, len(m.changes), m.is_renamed))
    found, taken = dict[Cell, Match](), set[Path]()
    for match in options:
        if match.cell not in found and match.run not in taken:
            found[match.cell] = match
            taken.add(match.run)
    return found


def _match(cell: Cell, run: Path) -> Match | None:
    with suppress(InputError):
        if match := _compared(cell, run):
            return match
    # A run that has the cell's own name serves it, even if its files cannot be read.
    is_own = run.name in (cell.key, cell.version_1_name(cell.variant, cell.chosen))
    return Match(cell, run) if is_own else None


def _compared(cell: Cell, run: Path) -> Match | None:
    stored, settings = stored_object(run / CELL_FILE), RunFolder(run).read_settings()
    variant, chosen = stored.get("variant", ""), stored.get("chosen")
    if chosen is None:  # Version 1 did not store them, and hashed the defaults too.
        chosen = cell.chosen | {k: settings[k] for k in (*_BUDGETS, "thresholds") if k in settings}
        names = [cell.version_1_name(variant, chosen)]
        chosen = flat(cell.chosen) | chosen_in_version_1(chosen)
    else:
        names = [cell.name(variant, chosen), cell.key]
    if run.name not in names:
        return None
    # A resumed run has stored the budgets and thresholds that it had last.
    last = {key: value for key, value in flat(settings).items() if _may_change(key)}
    then = flat(settings) | flat(chosen) | last
    now = flat(cell.context.model_dump(mode="json") | cell.options | cell.stored_task)
    named = {*flat(chosen), *flat(cell.chosen), *stored.get("changed", ())}
    changes = {key for key in named if key not in then or key not in now or then[key] != now[key]}
    is_lower = any(_amount(now.get(key)) < _amount(then.get(key)) for key in changes & _BUDGETS)
    if is_lower or not all(map(_may_change, changes)):
        return None
    match = Match(cell, run, variant != cell.variant, changes)
    return None if match.has_new_thresholds and _monitor_acts(match) else match


def _may_change(key: str) -> bool:
    return key in _BUDGETS or key.startswith("thresholds.")


def _amount(budget: Any) -> float:
    return inf if budget is None else budget


def _monitor_acts(match: Match) -> bool:
    """Whether it did, or would have under the new thresholds."""
    if not match.cell.context.rules.intervenes:
        return False
    transcript = match.rescored()
    if transcript.of(Intervention) or (transcript.ended and transcript.ended.status == "stopped"):
        return True
    # At the end of a run, passing tests and spent budgets come before the verdict.
    has_ended = transcript.ended and transcript.ended.status != "error"
    last = len(transcript.messages) if has_ended and not match.has_more_budget else None
    return any(each.action != "continue" and each.at != last for each in transcript.of(Observation))
