"""CMake's CTest."""

import re

from . import HARNESS, Output, Report, Reported

DEPTH = HARNESS
ENVIRONMENT = {"CTEST_OUTPUT_ON_FAILURE": "1"}
_LINE = re.compile(
    r"^(?:Test project (?P<folder>.*)| *+(?:\d+/\d+ +)?Test +#\d+: (?P<name>.+?) \.+(?P<how>.*)"
    r"| *+Start +\d+: .*|(?P<totals>\d+% tests passed).*)",
    re.MULTILINE,
)


def read(output: Output) -> Report:
    text, lines = output.text, [*_LINE.finditer(output.text)]
    # A test that is run again in one build, as by --rerun-failed, has its last result.
    tests, folder = dict[tuple[str, str], Reported](), ""
    for line, following in zip(lines, [*(each.start() for each in lines[1:]), None], strict=False):
        folder = line["folder"] or folder
        if name := line["name"]:
            how = " ".join(re.sub(r"\*\*\*|(?<![\d.])[\d.]++ sec$", " ", line["how"]).split())
            is_skipped = how.startswith(("Skipped", "Not Run (Disabled)"))
            state = "passed" if how.startswith("Passed") else "skipped" if is_skipped else "failed"
            tests[folder, name] = Reported(
                name, state, f"{name}: {how}{text[line.end() : following]}"
            )
    if not tests:
        return Report()
    # After its totals, CTest only lists the failures again.
    has_totals = bool(lines[-1]["totals"])
    end = max(lines[-1].end(), text.rfind("Errors while running CTest"))
    return Report([*tests.values()], not has_totals and not lines[-1]["folder"], end)
