"""The tables that compare conversations. The page, CSV and LaTeX all show these."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from statistics import fmean, stdev
from typing import Any, NamedTuple

from ..dimensions import Row, rank
from ..dimensions.paired import contrasts, verdict
from ..dimensions.ranking import by_entrant, caveat
from ..dimensions.row import grouped, shortener
from .wording import KINDS, outcome

_PAIR = "Designer : Programmer"
_SPREAD = "A mean has its standard deviation after ±, if there are several runs."
_CUT = (
    "pairwatch cut some replies short. BLEU and ROUGE leave those out, and so does keeping a role "
    "unless the code had begun. These columns are not comparable between lines that differ "
    "in “Cut”."
)


class Mean(NamedTuple):
    mean: float
    sd: float | None


class Count(NamedTuple):
    runs: int
    of: int


class Interval(NamedTuple):
    low: float
    high: float


class Column(NamedTuple):
    heading: str
    value: Callable[[Any], object]  # Of a line.
    form: str = ",.0f"
    meaning: str = ""

    def text(self, line: object) -> str:
        match self.value(line):
            case None:
                return "\N{EN DASH}"
            case Mean(mean, None):
                return format(mean, self.form)
            case Mean(mean, sd):
                return f"{mean:{self.form}} ± {sd:{self.form.lstrip('+')}}"
            case Count(runs, of):
                return f"{runs} of {of}"
            case Interval(low, high):
                return f"{low:{self.form}} to {high:{self.form}}"
            case value:
                return value if isinstance(value, str) else format(value, self.form)


@dataclass(frozen=True)
class Table:
    """The first column names each line."""

    title: str
    columns: Sequence[Column]
    lines: Sequence[Any]
    note: str = ""
    is_shaded: bool = False  # Each `Count` is coloured by its share.

    def texts(self) -> tuple[list[str], list[list[str]]]:
        """The headings, and the cells of each line."""
        cells = [[column.text(line) for column in self.columns] for line in self.lines]
        return [column.heading for column in self.columns], cells


class Comparison:
    """The rows of a report, grouped for its tables and charts."""

    def __init__(self, rows: Sequence[Row]) -> None:
        self.rows, self.short, self.standings = rows, shortener(rows), rank(rows)
        self.is_ranked = bool(self.standings) and self.standings[0].comparable
        left_out = {task for each in self.standings for task in each.left_out}
        finished = [row for row in rows if not row.broke_off] or rows
        self.compared = [row for row in finished if row.task not in left_out]
        in_order = {each.name: each.rows for each in self.standings}
        self.entrants = in_order | by_entrant(self.compared, rows)

    def tables(self) -> dict[str, Table]:
        """By the name of its file. A table with nothing to show is left out."""
        made = {
            "ranking": self._ranking(),
            "variants": self._variants(),
            "variants-paired": self._paired(),
            "pair-by-task": self._pair_by_task(),
            **self._heat_maps(),
            "efficiency": self._efficiency(),
            "consistency": self._consistency(),
            "effectiveness": self._effectiveness(),
            "outcomes": self._results(),
        }
        return {name: table for name, table in made.items() if table.lines and table.columns[1:]}

    def _ranking(self) -> Table:
        spans = "a range such as “1 to 3” spans the places that these runs cannot tell apart"
        bounds = "where the pair's true rate of solving probably lies"
        columns = [
            Column(_PAIR, lambda each: each.name),
            *([Column("Rank", lambda each: each.places, meaning=spans)] if self.is_ranked else []),
            Column("Solved", lambda each: Count(each.solved, each.runs)),
            Column("95% interval", lambda each: Interval(each.low, each.high), ".0%", bounds),
            Column("Tokens a run", lambda each: _mean(row.tokens for row in each.rows)),
        ]
        return Table(
            "Ranking", columns, self.standings, f"{caveat(self.standings)} {_SPREAD}".strip()
        )

    def _variants(self) -> Table:
        judged = [row for row in self.compared if row.variant and row.solved is not None]
        groups = grouped(judged, lambda row: row.variant)
        columns = [
            Column("Variant", lambda line: line[0]),
            _fates("Right at the end", "its last program passes every test", "kept", "recovered"),
            _fates("Right, then lost", "one did at some point, but the last does not", "lost"),
            _fates("Never right", "", "never"),
            _average("Tokens a run", "tokens"),
            Column("Tokens in all", lambda line: sum(row.tokens for row in line[1])),
        ]
        note = f"{caveat(self.standings)} {_SPREAD}".strip()
        return Table("Variants", columns, list(groups.items()) if len(groups) > 1 else [], note)

    def _paired(self) -> Table:
        found = contrasts(self.rows)
        matched = "the pairs, tasks and seeds that both variants ran"
        test = "by McNemar's exact test, with Holm's correction"
        columns = [
            Column("Variants", lambda each: f"{each.first} against {each.second}"),
            Column("Outcome", lambda each: each.outcome),
            Column("Matches", lambda each: each.matches, meaning=matched),
            Column("Only the first", lambda each: each.wins, meaning="matches with that outcome"),
            Column("Only the second", lambda each: each.losses),
            Column("Gain", lambda each: each.gain, "+.0%", "in the share of runs"),
            Column("95% interval", lambda each: Interval(*each.interval), "+.0%"),
            Column("p", lambda each: each.chance, ".2g", test),
            Column("More tokens a run", lambda each: _mean(each.extra_tokens), "+,.0f"),
        ]
        return Table("Is a variant better, over all pairs?", columns, found, verdict(found))

    def _pair_by_task(self) -> Table:
        judged = [row for row in self.rows if row.solved is not None]
        lines = by_entrant(judged, self.rows)
        return _solved("Runs solved, by task", _PAIR, lines, lambda row: row.task or "Unnamed")

    def _heat_maps(self) -> dict[str, Table]:
        """Designer by Programmer, for each variant."""
        known = [r for r in self.compared if r.solved is not None and r.designer and r.programmer]
        known.sort(key=lambda row: (row.designer, row.programmer))
        variants = grouped(known if self.is_ranked else [], lambda row: row.variant)
        return {
            f"heat-map-{number}": _solved(
                f"Runs solved, {variant}" if variant else "Runs solved",
                "Designer, by Programmer",
                grouped(rows, lambda row: self.short(row.designer)),
                lambda row: self.short(row.programmer),
            )
            for number, (variant, rows) in enumerate(variants.items(), 1)
        }

    def _efficiency(self) -> Table:
        guessed = "partly estimated" if any(row.tokens_estimated for row in self.rows) else ""
        columns = [
            _average("Messages to solve", "messages_to_solve", meaning="of the solved runs"),
            _average("Tokens to solve", "tokens_to_solve"),
            _average("Seconds to solve", "seconds_to_solve"),
            _fates("Kept", "solved runs in which no later program fails", "kept"),
            _fates("Recovered", "one fails, but the last passes", "recovered"),
            _fates("Lost", "the last fails", "lost"),
            _average("Tokens", "tokens", meaning=guessed),
            _average(
                "After the best", "tokens_after_settled", meaning="tokens after its best program"
            ),
        ]
        return self._by_entrant("Efficiency", columns, _SPREAD)

    def _consistency(self) -> Table:
        bleu = "how much wording a message shares with the one that it answers, from 0 to 1"
        own = "the same against the agent's own last message"
        rouge = "a like measure, of the words that two messages have in the same order"
        columns = [
            _average("BLEU across", "bleu_across", ".2f", bleu),
            _average("BLEU, Designer", "bleu_designer", ".2f", own),
            _average("BLEU, Programmer", "bleu_programmer", ".2f"),
            _average("ROUGE-L across", "rouge_across", ".2f", rouge),
            _average("ROUGE-L, Designer", "rouge_designer", ".2f"),
            _average("ROUGE-L, Programmer", "rouge_programmer", ".2f"),
            _average("Echo", "echo_share", ".0%", f"messages in which {KINDS['echo']}"),
            _average(
                "Repetition", "repetition_share", ".0%", f"those in which {KINDS['repetition']}"
            ),
            _average(
                "Designer in role", "designer_adherence", ".0%", "its messages with no program"
            ),
            _average("Programmer in role", "programmer_adherence", ".0%", "its messages with code"),
            _average("Cut", "cut_share", ".0%", "replies that did not reach their own end"),
        ]
        is_cut = any(row.cut_share for row in self.compared)
        return self._by_entrant("Consistency", columns, _CUT if is_cut else "")

    def _effectiveness(self) -> Table:
        resolved = "programs that compile where the one before did not"
        columns = [
            _total("Compiles", "compiled"),
            _total("Fails to compile", "compile_errors"),
            _total("No code", "no_code"),
            _total("Errors resolved", "errors_resolved", resolved),
            _average("Tests passed", "tests_share", ".0%", "the share, by a run's best program"),
        ]
        is_tested = any(row.rounds for row in self.compared)
        return self._by_entrant("Effectiveness", columns if is_tested else [])

    def _results(self) -> Table:
        ends = "“exhausted” ran out of budget, and “stopped” was ended by the monitor"
        loop = "the start of the copying that the conversation ends in"
        optional = Column("Variant", lambda row: row.variant), Column("Seed", lambda r: r.seed, "d")
        columns = [
            Column(_PAIR, lambda row: self.short(row.pair)),
            Column("Task", lambda row: row.task),
            *(column for column in optional if any(map(column.value, self.rows))),
            Column("Outcome", outcome, meaning=ends),
            Column("Messages", lambda row: row.messages),
            Column("Solved at", lambda row: row.first_passing, "d"),
            Column("Regression", lambda row: row.regression_at, "d", KINDS["regression"]),
            Column("Drift", lambda row: row.drift_at, "d", KINDS["drift"]),
            Column("Swap", lambda row: row.swap_at, "d", KINDS["swap"]),
            Column("Last loop", lambda row: row.last_loop_from, "d", loop),
        ]
        return Table("Results", columns, self.rows)

    def _by_entrant(self, title: str, columns: list[Column], note: str = "") -> Table:
        named = Column(_PAIR, lambda line: line[0])
        return Table(title, [named, *columns], list(self.entrants.items()), note)


def _solved(
    title: str, heading: str, lines: dict[str, list[Row]], across: Callable[[Row], str]
) -> Table:
    """Counts the solved runs of each line, in a column for each name that `across` gives."""

    def column(name: str) -> Column:
        return Column(name, lambda line: _count(r.solved for r in line[1] if across(r) == name))

    names = sorted({across(row) for rows in lines.values() for row in rows})
    columns = [Column(heading, lambda line: line[0]), *map(column, names)]
    return Table(title, columns, list(lines.items()), is_shaded=True)


def _count(outcomes: Iterable[bool]) -> Count | None:
    return Count(sum(known), len(known)) if (known := list(outcomes)) else None


def _mean(values: Iterable[float | None]) -> Mean | None:
    known = [value for value in values if value is not None]
    return Mean(fmean(known), stdev(known) if known[1:] else None) if known else None


# These three make a column for lines that are a name and its rows.
def _average(heading: str, key: str, form: str = ",.0f", meaning: str = "") -> Column:
    return Column(heading, lambda line: _mean(getattr(row, key) for row in line[1]), form, meaning)


def _total(heading: str, key: str, meaning: str = "") -> Column:
    def total(line: tuple[str, list[Row]]) -> int | None:
        known = [getattr(row, key) for row in line[1] if row.rounds]
        return sum(known) if known else None

    return Column(heading, total, meaning=meaning)


def _fates(heading: str, meaning: str, *fates: str) -> Column:
    return Column(
        heading, lambda line: _count(r.fate in fates for r in line[1] if r.fate), meaning=meaning
    )
