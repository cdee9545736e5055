"""What failed in the code that a run was given, and what became of it."""

from contextlib import suppress
from pathlib import Path

from ...tools.errors import InputError
from ...tools.progress import Progress
from ...tools.projects.project import stored_project
from ...tools.results import CheckResult, TestResult
from ...tools.text import read_bytes
from ...tools.transcripts.transcript import read_settings

# Of the first run's output. Its end is kept, where failures are summed up.
_OUTPUT_BYTES = 20_000


class Mending:
    """A transcript that has left its folder has no `command` and no `output`."""

    def __init__(self, start: CheckResult, progress: Progress, folder: Path) -> None:
        self.start, self.reproduction = start, progress.reproduction
        self.failed = [test for test in start.tests if test.verdict != "passed"]
        now, failed = (
            progress.best.result if progress.best else start,
            {t.name for t in self.failed},
        )
        # A failure of the whole command has a name only while it lasts.
        self.passing = now.passed_names | failed if now.status == "passed" else now.passed_names
        self.mended = failed & self.passing
        self.command = self.output = ""
        with suppress(InputError):
            if project := stored_project(read_settings(folder)):
                self.command = project.test
                printed = read_bytes(folder / "logs/0.txt")
                self.output = printed[-_OUTPUT_BYTES:].decode(errors="replace")
                self.output = f"...{self.output}" if printed[_OUTPUT_BYTES:] else self.output

    def change_in(self, test: TestResult) -> str:
        """How a test of the best attempt fares, if that is not as it did at the start."""
        if (test.verdict == "passed") == (test.name in self.start.passed_names):
            return ""
        return "mended" if test.verdict == "passed" else "broken"
