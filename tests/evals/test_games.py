"""The player's agreement with labels is counted over distinct programs that compile."""

import json
from pathlib import Path

from pairwatch.evals.measuring.games import play
from pairwatch.tools.transcripts import read_log

SOLUTIONS = Path(__file__).parents[1] / "solutions" / "fibonacci-open"


def test_programs_are_counted_once_and_disagreements_listed(tmp_path):
    names = ["right", "wrong-off-by-one", "wrong-prints-only", "right", "right-index"]
    programs = [(SOLUTIONS / f"{name}.c").read_text() for name in [*names, "wrong-calculator"]]
    programs.append("int main(void) { return undeclared; }")
    log = tmp_path / "log.json"
    messages = [{"role": "assistant", "content": f"```c\n{code}\n```"} for code in programs]
    log.write_text(json.dumps(messages))

    counts, disagreements = play(read_log(log), range(1, 4))

    assert counts == {
        "In game rows": 3,
        "Recognised": 2,
        "Unwinnable": 1,
        "Others": 2,
        "Taken for games": 1,
    }
    assert [each["Row"] for each in disagreements] == [3, 5]
