"""Shows a run on stderr as it happens: each message, with its tests and findings below it."""

import re
from dataclasses import dataclass, field
from typing import Any, Self

from rich.console import Group, RenderableType
from rich.live import Live
from rich.padding import Padding
from rich.panel import Panel
from rich.syntax import Syntax
from rich.text import Text

from ..tools.c import CheckResult
from ..tools.replies import split_thinking
from ..tools.text import clip, counted
from ..tools.transcripts.events import Comparison, call_line
from .terminal import err, plain, printable, tell

_COLOURS = {"designer": "magenta", "programmer": "cyan"}
_THOUGHT_LINES = 3  # Shown while a model thinks. The transcript has it all.
_THOUGHT_NOTICE_EVERY = 250  # Tokens, off a terminal.
_GOALS = {
    "proofread": " proofreads the suspect lines",
    "tests": " proposes tests",
    "reproduce": " writes a test that should fail",
    "reference": " writes a reference",
    "inputs": " writes a generator of inputs, to compare them on",
}
_REPRODUCTIONS = {"failed": "the test fails, as it should", "passed": "the test passes already"}
_CUTS = {
    "length": "ran out of room",
    "loop": "cut: it loops",
    "designer_code": "cut: it began a program",
    "time": "cut: out of time",
}


@dataclass
class _Message:
    title: str
    colour: str = "white"
    text: str = ""
    pieces: int = 0  # Streamed so far; a piece is a token, or nearly.
    is_thinking: bool = False
    remarks: list[Text] = field(default_factory=list)

    def render(self, lines: int | None = None) -> RenderableType:
        """With `lines`, only the end of the text, since a live display cannot scroll."""
        answer, thought = split_thinking(printable(self.text))
        if lines:
            lines = max(lines - sum(each.plain.count("\n") + 1 for each in self.remarks), 1)
        shown = [*enumerate(answer.strip().split("\n"))][-(lines or 0) :]
        hidden = answer.strip().split("\n")[: shown[0][0]]
        in_code = "\n".join(hidden).count("```") % 2
        parts = re.split(r"```.*\n?", "\n".join(line for _, line in shown))
        body: list[RenderableType] = [
            Syntax(part.strip("\n"), "c", theme="ansi_dark", word_wrap=True)
            if (index + in_code) % 2
            else Text(part.strip("\n"))
            for index, part in enumerate(parts)
            if part.strip()
        ]
        if thought.strip() and not body:
            end = Text(" ".join(thought[-_THOUGHT_LINES * err.width :].split()), "dim")
            count = f" {counted(self.pieces, 'token')}" if lines else ""
            body = [Text(f"thinking...{count}", "italic")]
            body += end.wrap(err, err.width - 4)[-_THOUGHT_LINES:]
        title = plain(self.title)
        panel = Panel(Group(*body), title=title, title_align="left", border_style=self.colour)
        return Group(panel, *(Padding(remark, (0, 2)) for remark in self.remarks))

    def add(self, piece: str, first: bool) -> None:
        """A call that is tried again starts its text again."""
        if first:
            self.text, self.pieces, self.is_thinking = "", 0, piece.lstrip().startswith("<think")
        self.text += piece
        self.pieces += 1
        self.is_thinking &= "</think" not in self.text[-len(piece) - 8 :]


class ConversationView:
    """Takes the graph's custom stream. Off a terminal, it prints plain lines."""

    def __init__(self, quiet: bool = False) -> None:
        self.run_dir, self._quiet = "", quiet
        self._message: _Message | None = None
        self._live: Live | None = None
        self._calls: list[dict[str, Any]] = []  # Made, and not yet answered.

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self.close()

    def show(self, event: dict[str, Any]) -> None:
        match event["type"]:
            case "started":
                self.run_dir = event["run_dir"]
            case _ if self._quiet:
                return
            case "message" if event["tool_call_id"]:
                pass
            case "message" if event["tool_calls"]:
                self._calls += event["tool_calls"]
                if self._message:
                    self._message.text = ""
            case "speaking":
                last = self._message
                if self._live and last and not (last.text or last.remarks):
                    self._message = None  # Its call was refused, and is made in another way.
                title = f"{event['number']} {event['role'].title()} ({event['model']})"
                title += _GOALS.get(event.get("goal", ""), "")
                title += " translates the reference" * (event.get("prompt") == "translate")
                self._open(_Message(title, _COLOURS[event["role"]]))
            case "text" if self._message:
                message = self._message
                message.add(event["text"], event["first"])
                is_due = event["first"] or not message.pieces % _THOUGHT_NOTICE_EVERY
                if message.is_thinking and is_due and not err.is_terminal:
                    so_far = f", {message.pieces} tokens so far" if message.pieces > 1 else ""
                    tell(f"  > thinking{so_far}")
            case "message" if not err.is_terminal:
                tell(event["content"].strip())
            case "message" if self._message:
                self._message.text = event["content"]
            case "attempt" if not self._message:
                if program := event["program"]:
                    self._open(_Message("The program given", text=f"```c\n{program}"))
                else:
                    self._open(_Message("The project", text="Its tests, before any change:"))
        remarks = _remarks(event)
        if event.get("tool_call_id"):
            call = clip(call_line(self._calls.pop(0)), 100) if self._calls else "a call"
            lines = event["content"].split("\n")
            outcome = clip(lines[0], 100) if event["failed"] else counted(len(lines), "line")
            remarks = [plain(f"{call}: {outcome}", "red" if event["failed"] else "blue")]
        for remark in remarks:
            if self._live and self._message:
                self._message.remarks.append(remark)
            else:
                tell("  > " + remark.plain.replace("\n", "\n    "))

    def close(self) -> None:
        """Print the current message whole."""
        if self._live:
            self._live.stop()
        if self._live and self._message:
            err.print(self._message.render())
        self._live = None

    def _open(self, message: _Message) -> None:
        self.close()
        self._message = message
        if not err.is_terminal:
            tell(f"\n== {message.title}")
            return
        self._live = Live(
            get_renderable=lambda: message.render(max(err.height - 4, 1)),
            console=err,
            transient=True,
            refresh_per_second=4,  # The model needs the cores.
            redirect_stdout=False,
        )
        self._live.start()


def _remarks(event: dict[str, Any]) -> list[Text]:
    match event["type"]:
        case "reference":
            return [plain("it can be used" if event["passes"] else "it fails", "bold")]
        case "reproduction":
            result = CheckResult.model_validate(event["result"])
            said = _REPRODUCTIONS.get(result.status, "the test cannot be used")
            return [plain(said, "bold"), *([plain(result.feedback)] if result.feedback else [])]
        case "message" if event["usage"]:
            usage = event["usage"]
            cost = ("~" if usage["estimated"] else "") + counted(usage["output_tokens"], "token")
            cost += f" ({thought} of thinking)" if (thought := usage["thinking_tokens"]) else ""
            dropped = (n := event["dropped"]) and f"{counted(n, 'earlier message')} did not fit"
            part = event["wrote"] and "wrote one part again"
            facts = [cost, f"{usage['seconds']:.0f} s", part, _CUTS.get(event["ended"]), dropped]
            return [plain(", ".join(filter(None, facts)), "dim")]
        case "attempt":
            result = CheckResult.model_validate(event["result"])
            return [
                *(plain(f"fix: {change}", "blue") for change in event["fixes"]),
                *([plain(f"suggested: {edit}", "blue")] if (edit := event["suggestion"]) else []),
                *([plain(f"not applied: {why}", "red")] if (why := event["unplaced"]) else []),
                plain(result.summary, "bold green" if result.status == "passed" else "bold red"),
                *(
                    plain(f"{test.name}: {test.verdict}", "green" if not test.detail else "red")
                    for test in sorted(result.tests, key=lambda t: t.verdict == "passed")[:8]
                ),
                *(plain(note) for note in (result.feedback, *result.notes) if note),
            ]
        case "comparison":
            found = Comparison.model_validate(event)
            said = f"message {found.at}" if found.at else "the given program"
            if not (found.inputs or found.dispute):
                return [plain(f"there are no further inputs to try {said} on", "dim")]
            said += f" is tried on {counted(found.inputs, 'further input')}"
            if found.references:
                others = counted(found.references, "independent solution")
                said += f", and agrees with {found.agreeing} of {others}"
            doubt = [plain(f"in doubt: {found.dispute.summary}", "yellow")] if found.dispute else []
            return [plain(said, "dim"), *doubt]
        case "observation":
            return [plain(f"{f['kind']}: {f['evidence']}", "yellow") for f in event["findings"]]
        case "judgement":
            return [plain(f"judge: {event['verdict'] or 'no verdict'}. {event['reason']}", "dim")]
        case "intervention":
            return [plain(f"{event['action']} ({event['cause']})", "bold yellow")]
        case "outcome":
            return [plain(f"the intervention {'helped' if event['helped'] else 'did not help'}")]
        case _:
            return []
