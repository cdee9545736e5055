"""`pairwatch resume`: go on with a run that was killed, failed, stopped or ran out."""

from pathlib import Path
from typing import Annotated

from ..tools.errors import InputError
from . import options, settings
from .options import argument, option


def resume(
    run_dir: Annotated[Path, argument("RUN_DIR", "The run's folder.")],
    advice: Annotated[str | None, option("TEXT", "A word of advice for the pair.")] = None,
    change: options.Change = None,
    output: options.Output = None,
    apply: options.Apply = False,
    as_json: options.Json = False,
    quiet: options.Quiet = False,
    sandbox: options.Sandbox = None,
    compiler: options.Compiler = None,
    model: options.Model = None,
    designer: options.RoleModel = None,
    programmer: options.RoleModel = None,
    judge: options.RoleModel = None,
    escalate_to: options.EscalateTo = None,
    servers: options.Servers = None,
    max_rounds: options.MaxRounds = None,
    max_tokens: options.MaxTokens = None,
    max_seconds: options.MaxSeconds = None,
    fixes: options.Fixes = None,
    ask: options.Ask = None,
    prompts: options.Prompts = None,
    assignments: options.Assignments = None,
    config: options.Config = None,
    trust: options.Trust = False,
) -> None:
    """Go on with a run, with its stored settings or the ones given. Budgets are totals."""
    flags = dict(locals())
    from ..graph.context import stored_context
    from ..tools.tasks.loading import load_players
    from ..tools.text import read_bytes, unmarked
    from ..tools.transcripts import read_transcript
    from ..tools.transcripts.events import Intervention
    from ..tools.transcripts.run_folder import SETTINGS_FILE, RunFolder
    from .driving import drive
    from .outcome import check_output
    from .settings_file import read_settings_files

    settings.require_text(flags)
    stored = RunFolder(run_dir).read_settings()
    if change is not None and not change.strip():
        raise InputError("--change needs some words.")
    sources = RunFolder(run_dir).sources()
    if sources is None and output and output.is_file():  # Then a source is known by its text.
        sources = [output] * (unmarked(read_bytes(output)) in (stored.get("given") or {}).values())
    check_output(output, stored.get("project", {}).get("folder"), sources or [])
    if apply and not stored.get("project"):
        raise InputError(f"--apply: {run_dir} is not a project's run. Use -o FILE.")
    read_settings_files(flags, None)
    load_players(stored.get("task", {}), run_dir / SETTINGS_FILE)
    earlier = [f"{role}={url}" for role, url in stored.get("servers", {}).items()]
    flags["servers"] = [*earlier, *(servers or [])]
    request = {"messages": [("user", advice)] if advice else [], "change": change or ""}
    kept, given = stored_context(stored).model_dump(), settings.given_by(flags)
    remedies = [each.action for each in read_transcript(run_dir).of(Intervention)]
    # A model that is named now takes over, even after an escalation.
    if "escalate" in remedies and given.keys() & {"model", "designer", "programmer"}:
        kept["escalate_to"] = None
    drive(request, settings.overlaid(kept, given), flags)
