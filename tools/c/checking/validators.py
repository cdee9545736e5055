"""Has a contest problem's own validator judge a case. As a stranger's code, it is sandboxed."""

import hashlib
import logging
import math
import os
import shlex
import signal
import sys
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager
from pathlib import Path

from filelock import FileLock

from ...bytes_as_text import as_bytes, as_text
from ...errors import InputError
from ...home import cache_folder
from ...runners.building import write_files
from ...runners.command import command_limits, run_command
from ...runners.native import Toolchain, find_toolchain
from ...runners.sandbox.backends import Role
from ...runners.sandbox.process import Channel, Limits, Process
from ...scratch import scratch_folder
from ...tasks.program import Failure, Program
from ...tasks.scoring import group_of
from ...tasks.task import Case, Validator
from ...text import clip, quote

_ACCEPTED, _REJECTED = 42, 43
_BUILD_SECONDS, _MESSAGE = 120, 400
_COMPILERS = {
    (".cc", ".cpp", ".cxx", ".c++", ".C"): "c++ -O2 -std=gnu++20",
    (".c",): "cc -O2 -std=gnu17",
}
_PYTHON = Path(sys.executable).resolve()
_PYTHON_FILES = [_PYTHON.parent, *(Path(sys.base_prefix, name) for name in ("lib", "lib64"))]
_log = logging.getLogger(__name__)


def validate(case: Case, program: Program, validator: Validator) -> float | None:
    """The score, if the validator gives one. Raises `AssertionError` if it rejects the program."""
    runner = program.runner
    toolchain = runner if isinstance(runner, Toolchain) else find_toolchain(runner.sandbox_name)
    with scratch_folder() as folder:
        judge = _Judge(validator, toolchain, folder.resolve(), case)
        for _ in range(validator.passes):
            (judge.play if validator.interactive else judge.read)(program)
            if validator.passes == 1 or not judge.goes_on():
                group = group_of(case.name, program.task.groups)
                return judge.score(group.case_points) if group else None
    raise _misbehaved(f"it asked for more than {validator.passes} passes")


class _Judge:
    """One case's validation. The files of feedback last from one pass to the next."""

    def __init__(
        self, validator: Validator, toolchain: Toolchain, folder: Path, case: Case
    ) -> None:
        self._validator, self._toolchain, self._folder, self._case = (
            validator,
            toolchain,
            folder,
            case,
        )
        self._feedback: dict[str, bytes] = {}

    def read(self, program: Program) -> None:
        output = program.run_case(self._case).stdout
        for files in self._validator.programs:
            with self._start(files, as_bytes(output)) as process:
                process.wait()
                self._conclude(process, f"The output {quote(output)}")

    def play(self, program: Program) -> None:
        """The first to fail decides. So neither sees the other's end before we have seen it."""
        with ExitStack() as stack:
            ends = zip((*os.pipe(), *os.pipe()), ("rb", "wb") * 2, strict=True)
            moves, moving, replies, replying = (stack.enter_context(open(*end)) for end in ends)  # noqa: PTH123
            theirs = Channel(moves.fileno(), replying.fileno())
            process = stack.enter_context(self._start(self._validator.programs[0], theirs))

            def has_rejected() -> bool:
                process.wait(seconds=0)
                if process.status is not None:
                    replying.close()
                return process.status not in (None, _ACCEPTED)

            try:
                program.run_case(
                    self._case, channel=Channel(replies.fileno(), moving.fileno(), has_rejected)
                )
            except Failure:
                process.wait(for_input=True, seconds=1)
                if not has_rejected():
                    raise
            moving.close()
            replies.close()
            process.wait()
            self._conclude(process, "The program's play")

    def goes_on(self) -> bool:
        if (data := self._feedback.pop("nextpass.in", None)) is not None:
            self._case = self._case.model_copy(update={"input": as_text(data)})
        return data is not None

    def score(self, most: float) -> float | None:
        for name, unit in ("score.txt", 1), ("score_multiplier.txt", most):
            if name in self._feedback:
                try:
                    if math.isfinite(score := float(self._feedback[name]) * unit):
                        return score
                except ValueError:
                    pass
                raise _misbehaved(f"its {name} holds no number")
        return None

    @contextmanager
    def _start(self, files: Mapping[str, str], source: bytes | Channel) -> Iterator[Process]:
        case, toolchain, folder = self._case, self._toolchain, self._folder
        home = _built(files, toolchain)
        role, command = _command(files, home)
        with scratch_folder(folder) as place:
            (place / "feedback").mkdir()
            given = {"input": as_bytes(case.input), "answer": as_bytes(case.output)}
            write_files(given | {f"feedback/{k}": v for k, v in self._feedback.items()}, place)
            command += [place / "input", place / "answer", f"{place}/feedback/"]
            limits = Limits(self._validator.seconds, self._validator.memory_mb, 0, stack_mb=256)
            readable = [home, *toolchain.installation, *_PYTHON_FILES, "/dev/urandom"]
            environment = {"PATH": f"{_PYTHON.parent}:/usr/bin:/bin", "LC_ALL": "C.UTF-8"}
            with toolchain.sandbox.start(
                role,
                [*command, *(case.validator_args or ())],
                place,
                limits,
                readable,
                environment,
                source,
            ) as process:
                yield process

    def _conclude(self, process: Process, subject: str) -> None:
        written = {name: process.file(f"feedback/{name}") for name in process.names("feedback")}
        self._feedback = {name: data for name, data in written.items() if data is not None}
        # A validator that is still writing has been left by the program.
        if process.status in (_REJECTED, -signal.SIGPIPE):
            said = (self._feedback.get(f"{to}message.txt", b"") for to in ("team", "judge"))
            message = clip(as_text(b"\n".join(filter(None, said))).strip(), _MESSAGE)
            raise AssertionError(
                f"{subject} was rejected by the problem's validator.\n{message}".strip()
            )
        if process.status != _ACCEPTED:
            last = "".join(as_text(process.stderr).strip().splitlines()[-1:])
            cause = f"it exited with {process.status}, not 42 or 43. {clip(last, _MESSAGE)}"
            raise _misbehaved(f"it broke a limit ({process.breach})" if process.breach else cause)


def _misbehaved(cause: str) -> AssertionError:
    """One program's odd output may crash a validator, which must not end a class's marking."""
    message = f"The problem's validator failed, so the test counts as failed: {cause.strip(' .')}."
    _log.warning("%s", message)
    return AssertionError(message)


def _command(files: Mapping[str, str], home: Path) -> tuple[Role, list[str | Path]]:
    if files.keys() & {"build", "run"}:
        # By way of the shell, since the sandbox lets a command's own file be read, even as a link.
        return Role.BUILD, ["/bin/sh", "-c", 'exec "$0" "$@"', home / "run"]
    if _build_line(files):
        return Role.PROGRAM, [home / "run"]
    scripts = [name for name in files if name.endswith((".py", ".py3"))]
    entries = [name for name in ("__main__.py", "main.py") if name in files] or scripts
    if not entries or (len(entries) > 1 and entries is scripts):
        raise InputError(
            f"The problem's validator ({', '.join(files)}) cannot be run. It has to be C, C++, one "
            "Python file or a package with __main__.py, or have a script named run."
        )
    return Role.PROGRAM, [_PYTHON, "-EsSB", home / entries[0]]


def _build_line(files: Mapping[str, str]) -> str:
    if files.keys() & {"build", "run"}:
        return "./build" if "build" in files else ""
    for endings, compiler in _COMPILERS.items():
        if sources := [f"./{name}" for name in files if name.endswith(endings)]:
            return f"{compiler} -I. {shlex.join(sources)} -o run -lm"
    return ""


def _built(files: Mapping[str, str], toolchain: Toolchain) -> Path:
    """Its folder in the cache. C++ takes seconds to build, and every case needs it."""
    digest = hashlib.sha256(repr((sorted(files.items()), toolchain.version)).encode()).hexdigest()
    home = cache_folder("validators").resolve() / digest[:32]
    with FileLock(home.with_suffix(".lock")):
        if not home.exists():
            with scratch_folder(home.parent) as root:
                write_files(
                    {name: as_bytes(text) for name, text in files.items()}, draft := root / "draft"
                )
                for name in files:
                    (draft / name).chmod(0o700)
                if line := _build_line(files):
                    limits = command_limits(_BUILD_SECONDS)
                    done = run_command(line, draft, root, toolchain, limits, readable=_PYTHON_FILES)
                    if done.status or done.stopped:
                        cause = done.stopped or clip(done.output.strip(), 2 * _MESSAGE)
                        raise InputError(f"The problem's validator cannot be built: {cause}")
                draft.rename(home)
    return home
