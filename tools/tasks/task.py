"""A task: a statement, and the tests that a program has to pass."""

from collections import Counter
from collections.abc import Callable
from typing import Annotated, Any, Literal, Self

import regex
from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Discriminator,
    Field,
    PlainSerializer,
    Tag,
    WithJsonSchema,
    model_validator,
)

MAX_TESTS = 1000

# A stored task names its players. A name is only ever looked up here, among the functions that
# this process has already been handed, so data from a stranger cannot bring code with it.
_PLAYERS: dict[str, Callable[..., None]] = {}
_PLAYER_NAMES: dict[Callable[..., None], str] = {}


def player_name(play: Callable[..., None], place: str = "") -> str:
    """The name under which it is stored: the `place` that it was loaded from, if there is one."""
    if play not in _PLAYER_NAMES:
        name = place or f"{play.__module__}:{getattr(play, '__qualname__', type(play).__name__)}"
        name += f"#{len(_PLAYERS)}" if name in _PLAYERS else ""
        _PLAYERS[name], _PLAYER_NAMES[play] = play, name
    return _PLAYER_NAMES[play]


def _known_player(play: Any) -> Any:
    if isinstance(play, str) and play not in _PLAYERS:
        raise ValueError(f"the player '{play}' is not loaded; load its task with load_task first")
    if callable(play):
        player_name(play)  # type: ignore[arg-type]
    return _PLAYERS[play] if isinstance(play, str) else play


def _valid_pattern(pattern: str) -> str:
    try:
        regex.compile(pattern)
    except regex.error as error:
        raise ValueError(f"not a regular expression: {error}") from error
    return pattern


class _Strict(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")


class _Test(_Strict):
    name: str = ""
    hidden: bool = False


class Case(_Test):
    """Input, and the output expected for it. A `tolerance` implies matching by tokens."""

    input: str = ""
    output: str
    match: Literal["exact", "tokens", "pattern"] = "exact"
    tolerance: float = Field(default=0.0, ge=0)

    @model_validator(mode="after")
    def _pattern_compiles(self) -> Self:
        if self.match == "pattern":
            _valid_pattern(self.output)
        return self


class Step(_Strict):
    """One turn: send a line, if any; what the program then prints must match `expect`."""

    send: str | None = None
    expect: Annotated[str, AfterValidator(_valid_pattern)] = ""
    reject: Annotated[str, AfterValidator(_valid_pattern)] = ""


class Dialogue(_Test):
    """A scripted game. With `ends`, the program has to exit after the last step."""

    steps: tuple[Step, ...] = Field(min_length=1)
    ends: bool = True


class Player(_Test):
    """A Python function that plays the program, and raises `AssertionError` if it misbehaves."""

    play: Annotated[
        Callable[..., None],
        BeforeValidator(_known_player),
        PlainSerializer(lambda play: player_name(play), return_type=str),
        WithJsonSchema({"type": "string"}),
    ]


def _kind(test: Any) -> str:
    keys = test if isinstance(test, dict) else getattr(type(test), "model_fields", ())
    return "player" if "play" in keys else "dialogue" if "steps" in keys else "case"


Test = Annotated[
    Annotated[Case, Tag("case")]
    | Annotated[Dialogue, Tag("dialogue")]
    | Annotated[Player, Tag("player")],
    Discriminator(_kind),
]


class Task(_Strict):
    """`proposed` marks tests that a model wrote: passing them leaves a run `unverified`."""

    statement: str = Field(pattern=r"\S", max_length=100_000)
    name: str = "task"
    summary: str = ""
    level: Literal["easy", "medium", "hard", ""] = ""
    tests: tuple[Test, ...] = Field(default=(), max_length=MAX_TESTS)
    proposed: bool = False
    cpu_seconds: int = Field(default=2, ge=1, le=60)
    memory_mb: int = Field(default=256, ge=16, le=2048)
    output_mb: int = Field(default=4, ge=1, le=256)

    def __hash__(self) -> int:
        return hash((self.statement, self.tests))

    @property
    def verifies(self) -> bool:
        """Whether passing the tests shows that a program is right."""
        return bool(self.tests) and not self.proposed

    @property
    def output_limit(self) -> int:
        """In bytes: `output_mb`, or more if a case expects nearly that much."""
        expected = (len(test.output.encode()) for test in self.tests if isinstance(test, Case))
        return max(self.output_mb * 2**20, 2 * max(expected, default=0))

    @model_validator(mode="after")
    def _name_tests(self) -> Self:
        tests = tuple(
            test if test.name else test.model_copy(update={"name": f"test-{number}"})
            for number, test in enumerate(self.tests, 1)
        )
        names = Counter(test.name for test in tests)
        if twice := next((name for name, count in names.items() if count > 1), None):
            raise ValueError(f"two tests are named '{twice}'")
        object.__setattr__(self, "tests", tests)
        return self
