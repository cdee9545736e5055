"""One self-contained HTML file for a run, a log or a study."""
