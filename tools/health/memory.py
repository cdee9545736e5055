"""All that the monitor carries from one message to the next. Every part is bounded."""

from typing import Any, NamedTuple

from pydantic import BaseModel

from ..findings import Action, Finding
from ..versions import FORMAT_VERSION

# Enough for a cycle of forty messages that each hold prose and a program.
MAX_DIGESTS = 80
MAX_PENDING_CALLS = 32
# Steps with which a new one is compared.
MAX_STEPS = 30


class Said(BaseModel):
    """A recent message: the sets of its `Wording` and its embedding, packed."""

    count: int
    at: int
    speaker: str
    sentences: str
    terms: str
    fresh: str
    pairs: str
    vector: str = ""


class PastStep(NamedTuple):
    """A call and its result, as digests. `asked` is the count of the message that made the call."""

    number: int
    at: int
    asked: int
    call: str
    result: str
    error: str  # Of the error's shape; empty if the call did not fail.
    waits: bool
    words: str = ""  # Of the call's words in any order, which an edit shares with its reverse.
    lines: str = ""  # A packed sample of the call's lines.
    traits: tuple[str, ...] = ()  # `Exchange` says what these mean.
    caller: str = ""  # Empty if it is not known.


class Call(NamedTuple):
    """A call that awaits its result. `words` and `lines` are as in `PastStep`."""

    digest: str
    text: str  # Only its start.
    speaker: str
    words: str = ""
    lines: str = ""


class Best(BaseModel):
    """The best attempt so far. `passed` is the packed names of its passing tests."""

    at: int
    rank: tuple[int, int]
    passed: str
    summary: str
    complete: bool
    closeness: int = 5  # States of version 1 have none. With the highest, no gain is false.


class Episode(BaseModel):
    finding: Finding
    clean: int = 0


class Latest(BaseModel):
    """The last message, as far as a judge's opinion of it needs."""

    at: int = 0
    speaker: str = ""
    vouched: bool = False  # Its tests gained or passed.
    action: Action = "continue"
    reason: str = ""
    cause: str = ""  # The kind of finding that the reason is the evidence for.


class Memory(BaseModel, extra="forbid"):
    """A `count` numbers the messages observed; an `at` is the caller's number for one."""

    version: int = FORMAT_VERSION
    count: int = 0
    latest: Latest = Latest()
    recent: list[Said] = []
    # The count, `at` and speaker with which a program or a text last appeared.
    digests: dict[str, tuple[int, int, str]] = {}
    calls: dict[str, Call] = {}  # By id.
    steps: list[PastStep] = []
    runs_commands: bool = False  # Code in a message's text has been answered with its output.
    speakers: list[str] = []  # The first three, which tell a pair from a team.
    best: Best | None = None
    # Whether anyone but the Designer has offered code, and whether the Programmer has.
    has_code: bool = False
    has_program: bool = False
    # The counts at which these last happened.
    progressed: int = 0  # A gain in tests, a new program or a new tool result.
    wrote: int = 0  # A good deal of new text.
    news: int = 0  # Anything new at all.
    asked: int = 0  # An agent spoke.
    doubted: int = 0  # A judge was asked for.
    episodes: list[Episode] = []
    trouble: int = 0
    calm: int = 0
    # Signals keep their own entries here. A restart clears the streaks and keeps the notes.
    streaks: dict[str, int] = {}
    notes: dict[str, Any] = {}

    @property
    def team_size(self) -> int:
        return max(2, len({said.speaker for said in self.recent}))

    @property
    def is_team(self) -> bool:
        return len(self.speakers) > 2

    def streak(self, name: str, goes_on: bool) -> int:
        """Lengthen or end a named run of messages, and return its length."""
        self.streaks[name] = self.streaks.get(name, 0) + 1 if goes_on else 0
        return self.streaks[name]

    def recall(self, digest: str, speaker: str) -> tuple[int, int, str] | None:
        """Record a sighting, and return the one before it."""
        earlier = self.digests.pop(digest, None)
        self.digests[digest] = (self.count, self.latest.at, speaker)
        if len(self.digests) > MAX_DIGESTS:
            # Not by position: a checkpoint store need not keep the order of keys.
            del self.digests[min(zip(self.digests.values(), self.digests, strict=True))[1]]
        return earlier

    def last_turn(self, speaker: str) -> int:
        """The count of the speaker's previous message, or 0 if none is recent."""
        return next((said.count for said in reversed(self.recent) if said.speaker == speaker), 0)
