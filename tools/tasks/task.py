"""A task: a statement, and the tests that a program has to pass."""

import re
import shlex
from collections import Counter
from collections.abc import Callable, Mapping
from typing import Annotated, Any, Literal, Self

import pydantic
import regex
from pydantic import AfterValidator, BeforeValidator, Field, FiniteFloat, Tag, WithJsonSchema
from pydantic.json_schema import SkipJsonSchema

from ..runners.building import split_flags

MAX_TESTS, MAX_STATEMENT = 1000, 100_000
Match = Literal["exact", "strict", "tokens", "pattern"]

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


def _inside(name: str) -> str:
    parts = name.split("/")
    if {"", ".", ".."} & set(parts) or regex.search(r"[\\:\x00-\x1f]", name) or len(parts) > 8:
        raise ValueError("a file's name stays inside the program's folder, as 'data/in.txt' does")
    return name


def _valid_flags(flags: Any) -> Any:
    """A list stands for one line."""
    flags = shlex.join(map(str, flags)) if isinstance(flags, list | tuple) else flags
    if isinstance(flags, str):
        split_flags(flags)
    return flags


def _words(args: Any) -> Any:
    return shlex.split(args) if isinstance(args, str) else args


_Files = dict[Annotated[str, Field(max_length=200), AfterValidator(_inside)], str]
_Flags = Annotated[str, Field(max_length=2000), BeforeValidator(_valid_flags)]
_Seconds = Annotated[int | float, Field(ge=0.1, le=60), WithJsonSchema({"type": "number"})]
_Argument = Annotated[str, Field(pattern=r"^[^\x00]*$")]
_Args = Annotated[tuple[_Argument, ...], BeforeValidator(_words), Field(max_length=1000)]


def _unless_unset(default: Any, **rules: Any) -> Any:
    """A field that is stored only when used, since a study knows its runs by a task's hash."""
    return Field(default=default, exclude_if=lambda value: value == default, **rules)


def with_constants(text: str, constants: Mapping[str, str]) -> str:
    """A contest package writes one as `{{name}}`, or in TeX as `\\constant{name}`."""

    def value(use: re.Match[str]) -> str:
        return constants.get((use[1] or use[2]).removesuffix(".value"), use[0])

    return re.sub(r"\{\{([\w.]+)\}\}|\\constant\{([\w.]+)\}", value, text)


class _Strict(pydantic.BaseModel):
    model_config = pydantic.ConfigDict(frozen=True, extra="forbid")


class _Test(_Strict):
    name: str = ""
    hidden: bool = False


class Case(_Test):
    """One run of the program: what it is given, and what is expected of it."""

    input: str = ""
    output: str = ""
    match: Match = "exact"
    tolerance: float = Field(default=0.0, ge=0)
    absolute_tolerance: float = Field(default=0.0, ge=0)
    relative_tolerance: float = Field(default=0.0, ge=0)
    ignore_case: bool = False
    args: _Args = ()
    files: _Files = Field(default={}, max_length=100)
    output_files: _Files = Field(default={}, max_length=100)
    exit_code: int | None = Field(default=None, ge=0, le=255)
    stderr: str | None = None
    any_output: bool = False  # Set where `output` is left out.
    # If set, the task's validator judges the case, and `output` is what it is given as the answer.
    validator_args: _Args | None = _unless_unset(None)

    def __hash__(self) -> int:
        return hash((self.name, self.input, self.output, self.args))

    @property
    def has_tolerance(self) -> bool:
        return bool(self.tolerance or self.absolute_tolerance or self.relative_tolerance)

    @property
    def is_plain(self) -> bool:
        """Whether `input` and `output` are all there is to it."""
        has_more = self.args or self.files or self.output_files or self.exit_code or self.stderr
        return not (has_more or self.any_output) and self.validator_args is None

    @property
    def expected(self) -> tuple[str, ...]:
        """Every text that the program has to produce."""
        return self.output, self.stderr or "", *self.output_files.values()

    @pydantic.model_validator(mode="before")
    @classmethod
    def _expects_something(cls, fields: Any) -> Any:
        if not isinstance(fields, dict) or "output" in fields:
            return fields
        has_effects = any(fields.get(key) is not None for key in ("exit_code", "stderr"))
        if has_effects or fields.get("output_files"):
            return fields | {"any_output": True}
        if fields.keys() <= cls.model_fields.keys():  # Else the misspelt key is named.
            raise ValueError("a case needs output, output_files, exit_code or stderr.")
        return fields

    @pydantic.model_validator(mode="after")
    def _can_be_run(self) -> Self:
        for pattern in self.expected if self.match == "pattern" else ():
            _valid_pattern(pattern)
        names = {*self.files, *self.output_files}
        if both := [a for a in names if any(b.startswith(f"{a}/") for b in names)]:
            raise ValueError(f"'{both[0]}' is both a file and a folder.")
        if len("".join(self.args).encode()) > 100_000:
            raise ValueError("args: they are too long. The limit is 100,000 bytes.")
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
        pydantic.PlainSerializer(lambda play: player_name(play), return_type=str),
        WithJsonSchema({"type": "string"}),
    ]


def _kind(test: Any) -> str:
    keys = test if isinstance(test, dict) else getattr(type(test), "model_fields", ())
    return "player" if "play" in keys else "dialogue" if "steps" in keys else "case"


Test = Annotated[
    Annotated[Case, Tag("case")]
    | Annotated[Dialogue, Tag("dialogue")]
    | Annotated[Player, Tag("player")],
    pydantic.Discriminator(_kind),
]


class Validator(_Strict):
    """A contest problem's own judge. Each of its `programs` has to accept an output."""

    programs: tuple[_Files, ...] = Field(min_length=1)
    interactive: bool = False
    passes: int = Field(default=1, ge=1, le=100)
    seconds: float = Field(default=60, gt=0, le=3600)
    memory_mb: int = Field(default=2048, ge=16)


class Group(_Strict):
    """The tests and groups whose names start with `name/`, and how they make one score."""

    name: str
    aggregate: Literal["pass-fail", "sum", "min", "max", "avg"] = "sum"
    accepts: Literal["all", "any", "always"] = "all"  # How many parts must pass for it to score.
    case_points: FiniteFloat = 1
    failure_points: FiniteFloat = 0
    stops: bool = False  # At the first part that fails.
    requires: tuple[str, ...] = ()


class Task(_Strict):
    """`proposed` marks tests that a model wrote: passing them leaves a run `unverified`."""

    statement: str = Field(pattern=r"\S", max_length=MAX_STATEMENT)
    name: str = "task"
    summary: str = ""
    level: Literal["easy", "medium", "hard", ""] = ""
    tests: tuple[Test, ...] = Field(default=(), max_length=MAX_TESTS)
    proposed: bool = False
    cpu_seconds: _Seconds = 2
    memory_mb: int = Field(default=256, ge=16, le=2048)
    stack_mb: int = _unless_unset(0, ge=0, le=2048)  # 0 leaves the system's limit.
    output_mb: int = Field(default=4, ge=1, le=256)
    match: Match = "exact"  # For the cases that do not say.
    sanitizers: bool = True
    groups: SkipJsonSchema[tuple[Group, ...]] = _unless_unset(())
    constants: SkipJsonSchema[dict[str, str]] = _unless_unset({})
    # Left out of the schema, since a served graph takes no code and no flags.
    validator: SkipJsonSchema[Validator | None] = _unless_unset(None)
    include: SkipJsonSchema[_Files] = _unless_unset({})  # Built with every program.
    cflags: SkipJsonSchema[_Flags] = ""

    def __hash__(self) -> int:
        return hash((self.statement, self.tests))

    @property
    def verifies(self) -> bool:
        """Whether passing the tests shows that a program is right."""
        return bool(self.tests) and not self.proposed

    @property
    def output_limit(self) -> int:
        """In bytes: `output_mb`, or more if a case expects nearly that much."""
        cases = (test for test in self.tests if isinstance(test, Case))
        expected = (len((case.output + (case.stderr or "")).encode()) for case in cases)
        return max(self.output_mb * 2**20, 2 * max(expected, default=0))

    @pydantic.model_validator(mode="after")
    def _complete_tests(self) -> Self:
        tests = tuple(self._completed(test, number) for number, test in enumerate(self.tests, 1))
        names = Counter(test.name for test in tests)
        if twice := next((name for name, count in names.items() if count > 1), None):
            raise ValueError(f"two tests are named '{twice}'")
        is_validated = any(getattr(test, "validator_args", None) is not None for test in tests)
        if is_validated and not self.validator:
            raise ValueError("a case has validator_args, but the task has no validator")
        object.__setattr__(self, "tests", tests)
        return self

    def _completed(self, test: Test, number: int) -> Test:
        if not test.name:
            test = test.model_copy(update={"name": f"test-{number}"})
        if isinstance(test, Case) and self.match != "exact":
            says = "match" in test.model_fields_set or test.has_tolerance
            return test if says else Case.model_validate(dict(test) | {"match": self.match})
        return test
