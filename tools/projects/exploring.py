"""The tools with which an agent looks around a project. None reaches outside its copy."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path, PurePosixPath

import regex
from langchain_core.tools import BaseTool, StructuredTool, ToolException

from ..bytes_as_text import spelt_out
from ..errors import suggestion
from ..runners.command import CommandRun
from ..syntax.sections import sections
from ..text import clip
from ..workspace.formats.numbered_lines import numbered
from ..workspace.locating import files_called
from ..workspace.workspace import EditRejected, Workspace

# A small model reads about this much in half a minute.
MAX_RESULT = 2400
_MAX_FILE_BYTES, _PATTERN_SECONDS = 4 * 2**20, 2


@dataclass(frozen=True)
class Explorer:
    """`workspace` names every file that may be read, and has the edits so far."""

    workspace: Workspace
    copy: Path
    run_command: Callable[[str], CommandRun]

    def tools(self) -> list[BaseTool]:
        """A model is shown each one's docstring."""
        return [StructuredTool.from_function(each) for each in (self.read, self.grep, self.run)]

    def read(self, path: str = "", start: int = 1, end: int = 0, symbol: str = "") -> str:
        """Show lines `start` to `end` of the file `path`, or the definition of a `symbol`."""
        if symbol:
            return _cut("\n\n".join(self._definitions(symbol.strip("() `"))))
        if not path:
            raise ToolException("Give a path or a symbol.")
        name, *others = self._files(path)
        if others or name.startswith(f"{PurePosixPath(path)}/".removeprefix("./")):
            return _cut("\n".join([name, *others]))
        lines, start = self._text(name).removesuffix("\n").split("\n"), max(start, 1)
        if start > len(lines) or 0 < end < start:
            raise ToolException(f"{name} has the lines 1 to {len(lines)}.")
        return _cut(
            f"{name}\n" + numbered("\n".join(lines[start - 1 : max(end, 0) or None]), start)
        )

    def grep(self, pattern: str, path: str = "") -> str:
        """Find the lines that match a regular expression, in the project or under `path`."""
        try:
            compiled = regex.compile(pattern, regex.MULTILINE)
        except regex.error:  # Such as `sort(`, which means just that.
            compiled = regex.compile(regex.escape(pattern))
        found: dict[str, None] = {}
        for name in sorted(self._files(path), key=lambda name: not self.workspace.files[name]):
            text = self._text(name) if self._is_text(name) else ""
            try:
                for match in compiled.finditer(text, timeout=_PATTERN_SECONDS) if text else ():
                    start = text.rfind("\n", 0, match.start()) + 1
                    line = clip(text[start : start + 400].partition("\n")[0].strip(), 160)
                    found[f"{name}:{text.count(chr(10), 0, start) + 1}: {line}"] = None
                    if sum(map(len, found)) > MAX_RESULT:
                        return _cut("\n".join(found))
            except TimeoutError:
                raise ToolException("The pattern takes too long to match.") from None
        return _cut("\n".join(found)) or "No line matches."

    def run(self, command: str) -> str:
        """Run a shell command in a throw-away copy of the project. No change of it lasts."""
        if not command.strip() or "\0" in command or len(command) > 20_000:
            raise ToolException("Give one line of shell.")
        done = self.run_command(command)
        output, half = done.output.strip(), MAX_RESULT // 2
        if len(output) > MAX_RESULT:  # A build's first error and a test's last words both count.
            gap = f"[Cut: {len(output) - MAX_RESULT:,} characters are left out.]"
            output = f"{output[:half]}\n{gap}\n{output[-half:]}"
        ending = f"Stopped at {done.stopped}." if done.stopped else f"Exit code {done.status}."
        return f"{output}\n{ending}".strip()

    def _files(self, path: str) -> list[str]:
        """Those that the path may mean, or that lie under it. A link is not among them."""
        try:
            named = files_called(self.workspace, path) if path else []
        except EditRejected as refusal:
            raise ToolException(str(refusal)) from None
        prefix = f"{PurePosixPath(path)}/".removeprefix("./")
        if found := [name for name in self.workspace.files if name.startswith(prefix)] or named:
            return found
        raise ToolException(f"There is no file {path}.{suggestion(path, self.workspace.files)}")

    def _is_text(self, name: str) -> bool:
        return b"\0" not in self._bytes(name)

    def _bytes(self, name: str) -> bytes:
        if data := self.workspace.files[name]:
            return data
        if name not in self.workspace.locked:
            return b""
        with (self.copy / name).open("rb") as file:
            return file.read(_MAX_FILE_BYTES)

    def _text(self, name: str) -> str:
        if not self._is_text(name):
            raise ToolException(f"{name} is not a text file.")
        return Workspace({name: self._bytes(name)}).text(name)

    def _definitions(self, symbol: str) -> Iterator[str]:
        """With their comments. Prototypes count only if there is nothing else."""
        found = [
            (kind == "prototype", name, text, each)
            for name, text in self.workspace.sources(symbol)
            for each in sections(text, in_groups=False)
            for kind, defined in each.names
            if defined == symbol
        ]
        if not found:
            raise ToolException(f"Nothing called {symbol} is defined in the project.")
        for is_prototype, name, text, each in found:
            if is_prototype == all(other[0] for other in found):
                yield f"{name}\n" + numbered(each.text, text.count("\n", 0, each.start) + 1)


def _cut(text: str) -> str:
    text = spelt_out(text)
    if len(text) <= MAX_RESULT:
        return text
    kept = text[:MAX_RESULT].rpartition("\n")[0] or text[:MAX_RESULT]
    return f"{kept}\n[Cut at {MAX_RESULT:,} characters. Ask for less.]"
