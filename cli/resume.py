"""`pairwatch resume`: go on with a run that was killed, failed, stopped or ran out."""

from pathlib import Path
from typing import Annotated

import typer

from ..tools.errors import InputError
from . import settings
from .arguments import require_text
from .options import CompilerOption, JsonOption, SandboxOption


def resume(
    run_dir: Annotated[Path, typer.Argument(metavar="RUN_DIR", help="The run's folder.")],
    advice: Annotated[
        str | None, typer.Option(metavar="TEXT", help="A word of advice for the pair.")
    ] = None,
    change: settings.Change = None,
    output: settings.OutputFile = None,
    apply: settings.Apply = False,
    as_json: JsonOption = False,
    quiet: settings.Quiet = False,
    sandbox: SandboxOption = None,
    compiler: CompilerOption = None,
    model: settings.Model = None,
    designer: settings.RoleModel = None,
    programmer: settings.RoleModel = None,
    judge: settings.RoleModel = None,
    escalate_to: settings.EscalateTo = None,
    servers: settings.Servers = None,
    max_rounds: settings.MaxRounds = None,
    max_tokens: settings.MaxTokens = None,
    max_seconds: settings.MaxSeconds = None,
    fixes: settings.Fixes = None,
    ask: settings.Ask = None,
    prompts: settings.Prompts = None,
    assignments: settings.Assignments = None,
    config: settings.Config = None,
    trust: settings.Trust = False,
) -> None:
    """Go on with a run, with its stored settings or the ones given. Budgets are totals."""
    flags = dict(locals())
    from ..graph.context import stored_context
    from ..tools.tasks.loading import load_players
    from ..tools.transcripts.run_folder import SETTINGS_FILE, RunFolder
    from .driving import drive
    from .outcome import check_output
    from .settings_file import read_settings_files

    require_text(flags)
    stored = RunFolder(run_dir).read_settings()
    if change is not None and not change.strip():
        raise InputError("--change needs some words.")
    check_output(output, stored.get("project", {}).get("folder"), [])
    if apply and not stored.get("project"):
        raise InputError(f"--apply: {run_dir} is not a project's run. Use -o FILE.")
    read_settings_files(flags, None)
    load_players(stored.get("task", {}), run_dir / SETTINGS_FILE)
    earlier = [f"{role}={url}" for role, url in stored.get("servers", {}).items()]
    flags["servers"] = [*earlier, *(servers or [])]
    request = {"messages": [("user", advice)] if advice else [], "change": change or ""}
    drive(request, settings.context_from(flags, stored_context(stored).model_dump()), flags)
