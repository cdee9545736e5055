"""The protocols: presets of the one graph."""

from dataclasses import dataclass
from typing import Literal

ProtocolName = Literal["guided", "resample", "free"]


@dataclass(frozen=True)
class Protocol:
    """`temperature` and `thinking` are defaults; None leaves the temperature to the model."""

    has_designer: bool
    intervenes: bool
    cuts_replies: bool
    ends_on_a_pass: bool
    temperature: float | None
    thinking: bool


PROTOCOLS: dict[ProtocolName, Protocol] = {
    "guided": Protocol(
        has_designer=True,
        intervenes=True,
        cuts_replies=True,
        ends_on_a_pass=True,
        temperature=0.5,
        thinking=False,
    ),
    "resample": Protocol(
        has_designer=False,
        intervenes=False,
        cuts_replies=True,
        ends_on_a_pass=True,
        temperature=0.5,
        thinking=False,
    ),
    "free": Protocol(
        has_designer=True,
        intervenes=False,
        cuts_replies=False,
        ends_on_a_pass=False,
        temperature=None,
        thinking=True,
    ),
}
