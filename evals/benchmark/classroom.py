"""A made-up class: programs with the usual faults, packed as sites and students pack them."""

import io
import random
import zipfile
from pathlib import Path

from ...tools.runners.building import write_files

_CASES = ([3, 1, 2], [5], [-4, -9, -2, -7], [8, 8, 1, 9, 9, 3, 0, 2])
_HEADER = "/* José */\nint largest(const int *values, int count);\n"
_HELPER = """#include "largest.h"

int largest(const int *values, int count) {{
    int best = {start};
    for (int i = 0; i {below} count; i++)
        if (values[i] > best) best = values[i];
    return best;
}}
"""
_MAIN = """#include <stdio.h>
#include <stdlib.h>
#include "largest.h"

int main(void) {{
    int {name};
    if (scanf("%d", &{name}) != 1) return 1;
    int *values = calloc({name}, sizeof *values);
    for (int i = 0; i < {name}; i++) scanf("%d", &values[i]);
    printf("%d\\n", largest(values, {name})){end}
    free(values);
    return 0;
}}
"""
_RIGHT = {"start": "values[0]", "below": "<", "end": ";"}
_FAULTS = [{}] * 6 + [{"start": "0"}, {"start": "0"}, {"below": "+ 1 <"}, {"end": ""}]


def write_class(folder: Path, students: int) -> None:
    """Makes `task/`, `clean/` with a folder for each student, and `download.zip` of the same."""
    rng, download = random.Random(0), dict[str, bytes]()
    for number, values in enumerate(_CASES):
        given = f"{len(values)}\n{' '.join(map(str, values))}\n"
        case = {f"{number}.in": given.encode(), f"{number}.out": b"%d\n" % max(values)}
        write_files(case, folder / "task")
    for number in range(1, students + 1):
        # No two programs are alike, so none is spared its build.
        parts = _RIGHT | rng.choice(_FAULTS) | {"name": f"count{number}"}
        texts = {"largest.h": _HEADER, "largest.c": _HELPER.format(**parts)}
        texts["main.c"] = _MAIN.format(**parts)
        if rng.random() < 0.75:
            texts = {"main.c": "".join(texts.values()).replace('#include "largest.h"\n', "")}
        write_files({k: v.encode() for k, v in texts.items()}, folder / "clean" / f"s{number}")
        download |= _handed_in(number, texts, rng)
    (folder / "download.zip").write_bytes(_zipped(download))


def _handed_in(number: int, texts: dict[str, str], rng: random.Random) -> dict[str, bytes]:
    encoding, line_end = rng.choice(["utf-8", "utf-8-sig", "latin-1"]), rng.choice(["\n", "\r\n"])
    files = {name: text.replace("\n", line_end).encode(encoding) for name, text in texts.items()}
    nested = {f"work/{name}": data for name, data in files.items()}
    mac = nested | {"__MACOSX/work/._main.c": b"\0\5\26\7", "work/.DS_Store": b"\0"}
    repository = {f"{'include' if n.endswith('.h') else 'src'}/{n}": d for n, d in files.items()}
    repository |= {".git/HEAD": b"", "tests/test.c": b"int main(void) { return 1; }"}
    first = _zipped({"main.c": b"int main(void) { return 0; }"})
    moodle, canvas = f"s{number}_{number}_assignsubmission_file", f"{number}_{9000 + 2 * number}"
    late = f"s{number}_LATE_{number}_{9001 + 2 * number}_work-1.zip"
    return rng.choice(
        [
            {f"{moodle}/work.zip": _zipped(mac)},
            {f"{moodle}_/all.zip": _zipped({"work.zip": _zipped(files), "report.pdf": b"%PDF"})},
            {f"s{number}_{canvas}_work.zip": _zipped(files)},
            {f"s{number}_{canvas}_work.zip": first, late: _zipped(nested)},
            {f"s{number}.zip": _zipped(repository)},
            {f"s{number}/work.zip": first, f"s{number}/work (1).zip": _zipped(mac)},
        ]
    )


def _zipped(files: dict[str, bytes]) -> bytes:
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, data in files.items():
            archive.writestr(name, data)
    return packed.getvalue()
