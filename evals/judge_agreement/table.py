"""The judge's agreement with the labels: in all, by source, and by kind of case."""

from collections.abc import Sequence
from dataclasses import dataclass
from statistics import median

from ...tools.transcripts.events import Judgement
from ..markdown import markdown
from .cases import LabelledCase

_VERDICTS = {"healthy": "healthy", "drift": "drift", "finished": "repetition"}
_HEADINGS = (
    "Cases",
    "Sound, left alone",
    "Trouble, found",
    "Found and named",
    "No verdict",
    "Balanced accuracy",
)


@dataclass(frozen=True)
class JudgedCase:
    case: LabelledCase
    judgement: Judgement

    @property
    def agrees(self) -> bool:
        """On whether there is trouble. Giving no verdict is never right."""
        verdict = self.judgement.verdict
        return verdict is not None and (verdict == "healthy") == (self.case.label == "healthy")


def table(judged: Sequence[JudgedCase]) -> str:
    """In Markdown. A kind of trouble is set against all the sound cases."""
    sound = [each for each in judged if each.case.label == "healthy"]
    groups = {"all": judged}
    for source in dict.fromkeys(each.case.source for each in judged):
        groups[source] = [each for each in judged if each.case.source == source]
    for label in ("drift", "finished"):
        groups[label] = sound + [each for each in judged if each.case.label == label]
    groups["subtle"] = [each for each in judged if each.case.subtle]
    groups["subtle drift"] = [each for each in groups["subtle"] if each.case.label != "finished"]
    costs = [each.judgement.usage for each in judged]
    return (
        markdown(_HEADINGS, [(name, *_figures(group)) for name, group in groups.items()])
        + f"\nA judgement's median cost: {median(c.input_tokens for c in costs):.0f} tokens sent, "
        f"{median(c.output_tokens for c in costs):.0f} generated, "
        f"{median(c.seconds for c in costs):.1f} s."
    )


def _figures(group: Sequence[JudgedCase]) -> tuple[object, ...]:
    sound = [each.agrees for each in group if each.case.label == "healthy"]
    trouble = [each for each in group if each.case.label != "healthy"]
    found = sum(each.agrees for each in trouble)
    both = sound and trouble
    return (
        f"{sum(sound)} of {len(sound)}",
        f"{found} of {len(trouble)}",
        sum(each.judgement.verdict == _VERDICTS[each.case.label] for each in trouble),
        sum(each.judgement.verdict is None for each in group),
        f"{(sum(sound) / len(sound) + found / len(trouble)) / 2:.2f}" if both else None,
    )
