"""The README's picture, drawn from the compiled graph. Run this file to redraw it."""

import re
from pathlib import Path

from pairwatch.graph import graph

README = Path(__file__).parents[2] / "README.md"


def picture():
    drawn = graph.get_graph().draw_mermaid(with_styles=False).replace("graph TD", "graph LR")
    return f"```mermaid\n{drawn.replace('&nbsp;', '').expandtabs(2).strip()}\n```"


if __name__ == "__main__":
    text = README.read_text()
    README.write_text(re.sub(r"```mermaid.*?```", lambda _: picture(), text, flags=re.DOTALL))
