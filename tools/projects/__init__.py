"""Works on a copy of a C project, and tests it with the project's own command."""
