"""One self-contained HTML file for a run, a log or a study."""

from .page import Scored, render_report

__all__ = ["Scored", "render_report"]
