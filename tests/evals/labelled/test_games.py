"""The player's agreement with labels is counted over distinct programs that compile."""

import json
from pathlib import Path

from pairwatch.evals.labelled.games import GameLine, measure_games
from pairwatch.tools.transcripts import read_log

SOLUTIONS = Path(__file__).parents[2] / "solutions" / "fibonacci-open"


def test_programs_are_counted_once_and_disagreements_listed(tmp_path):
    names = ["right", "wrong-off-by-one", "wrong-prints-only", "right", "right-index"]
    programs = [(SOLUTIONS / f"{name}.c").read_text() for name in [*names, "wrong-calculator"]]
    programs.append("int main(void) { return undeclared; }")
    log = tmp_path / "log.json"
    messages = [{"role": "assistant", "content": f"```c\n{code}\n```"} for code in programs]
    log.write_text(json.dumps(messages))

    table = measure_games([(read_log(log), range(1, 4))])

    assert table.lines == [
        GameLine(str(log), in_game_rows=3, recognised=2, unwinnable=1, others=2, false_games=1)
    ]
    assert [(each.row, each.labelled_game) for each in table.disagreements] == [
        (3, True),
        (5, False),
    ]
