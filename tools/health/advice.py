"""The re-prompt for a finding."""

from collections.abc import Mapping

from ...prompts.templates import render
from ..findings import Finding


def advice_for(finding: Finding, prompts: Mapping[str, str] | None = None) -> str:
    """What to tell the agent at fault. It quotes the evidence."""
    return render(f"advice_{finding.kind}", prompts, evidence=finding.evidence)
