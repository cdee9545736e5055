"""`pairwatch propose`: more cases for a task, as a folder that `check` takes."""

import asyncio
import json
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from ..tools.errors import InputError
from ..tools.text import counted, listed, quote, write_atomically
from . import options, settings
from .exits import Exit
from .options import argument, option, switch
from .terminal import print_json, say, show_notices, tell

if TYPE_CHECKING:
    from ..tools.runners.runner import Runner
    from ..tools.tasks import Task
    from ..tools.tester.comparing import Material

_REPLY_TOKENS, _TEMPERATURE, _MOST_REFERENCES = 1024, 0.7, 4


def propose(
    task: options.Task,
    out: Annotated[Path, option("DIR", "A new folder for the task.")],
    programs: Annotated[
        list[Path] | None,
        argument("[PROGRAM_OR_FOLDER...]", "C files for the cases to tell apart."),
    ] = None,
    model: options.Model = None,
    designer: options.RoleModel = None,
    programmer: Annotated[str | None, option("MODEL", "Writes every second reference.")] = None,
    servers: options.Servers = None,
    no_model: Annotated[
        bool, switch("--no-model", "Use only the examples' form and the programs.")
    ] = False,
    main: options.Main = None,
    most: Annotated[int, option("N", "Cases to keep.", min=1, max=100)] = 8,
    seed: Annotated[int, option("N", "For the model.", min=0, max=2**30)] = 0,
    as_json: options.Json = False,
    sandbox: options.Sandbox = None,
    compiler: options.Compiler = None,
    cflags: options.Cflags = None,
    match: options.Match = None,
    config: options.Config = None,
    trust: options.Trust = False,
) -> None:
    """Propose more cases for a task, and say which programs each one catches."""
    flags = dict(locals())
    from ..tools.marking.submissions import find_submissions
    from ..tools.runners.choosing import find_runner
    from ..tools.tasks import load_task
    from ..tools.tasks.loading import task_from_data, task_to_toml
    from ..tools.tester import proposing
    from ..tools.tester.comparing import Material
    from .settings_file import read_settings_files

    if out.exists() and (not out.is_dir() or any(out.iterdir())):
        raise InputError(f"--out {out}: it exists already. Name a new or empty folder.")
    chosen = settings.overlaid(read_settings_files(flags, None), settings.given_by(flags))
    with show_notices():
        loaded = load_task(
            task, cflags=cflags, match=match, usual=flags["usual"], hides_a_third=False
        )
        proposing.refuse_unsuitable(loaded)
        runner = find_runner(flags["sandbox"], flags["compiler"])
        handed_in = find_submissions(programs or [], loaded.name, main or "")
        for each in handed_in:
            if each.fault:
                tell(f"Left out {each.student}: {each.fault}", "yellow")
        sources = {str(each.file): each.program for each in handed_in if each.program}
        hosts = settings.pairs(flags["servers"], "--server", "ROLE=URL")
        material = Material() if no_model else _ask_models(loaded, chosen, hosts, runner)
        found = proposing.propose(loaded, sources, material, runner, most)
    if not found:
        tell("No case was found: two solutions agreed on no further input that the task allows.")
        raise typer.Exit(Exit.FAILED)
    # While a task is marked as proposed, only a stated exit code counts.
    tests = [dict(each) | {"exit_code": 0} for each in (*loaded.tests, *(p.case for p in found))]
    text = task_to_toml(task_from_data(dict(loaded) | {"tests": tests, "proposed": True}))
    out.mkdir(parents=True, exist_ok=True)
    write_atomically({out / "task.toml": text})
    for each in found:
        case = each.case.model_dump(include={"name", "input", "output"})
        if as_json:
            print_json(case | {"agreeing": each.agreeing, "catches": each.catches})
            continue
        say(f"{case['name']}: {quote(case['input'])} gives {quote(case['output'])}", "bold")
        caught = [own.student for own in handed_in if str(own.file) in each.catches]
        catches = f", and it catches {listed(caught, len(caught))}" if caught else ""
        say(f"    {each.agreeing} solutions agree{catches}")
    tell(
        f"{out / 'task.toml'} has your tests and {counted(len(found), 'proposed case')}. "
        "Read those, and then remove its line `proposed = true`."
    )


def _ask_models(
    task: "Task", chosen: dict[str, Any], servers: dict[str, str], runner: "Runner"
) -> "Material":
    """A generator, and references until two of them pass the task's tests."""
    from langchain_core.messages import HumanMessage

    from ..graph.context import parse_context
    from ..graph.host import Host
    from ..prompts.templates import render
    from ..tools.models.model import Sampling
    from ..tools.models.names import default_model
    from ..tools.models.stream import complete
    from ..tools.tasks import Case
    from ..tools.tester.asking import reference_prompt, worked_example
    from ..tools.tester.comparing import Material
    from ..tools.tester.solutions import Sandboxes

    host, seed = Host(servers=servers, allow_downloads=True, allow_api=True), chosen["seed"]
    first = parse_context(chosen).choice("designer") or default_model(host.server("designer"))
    named = {"designer": first, "programmer": chosen.get("programmer")}
    models = [host.find_model(role, name) for role, name in named.items() if name]
    cases = [test for test in task.tests if isinstance(test, Case)]
    example = min(cases, key=lambda case: (case.hidden, not case.input, len(case.input)))
    shown = render("example", input=example.input.strip("\n"), output=example.output.strip("\n"))
    values = {"task": f"{task.statement}\n\n{shown}", "example": json.dumps(example.input.strip())}

    async def ask(prompt: str, number: int) -> str:
        model = models[number % len(models)]
        tell(f"{model.name} writes a {'generator' if prompt == 'inputs' else 'reference'}.", "dim")
        sampling = Sampling(_REPLY_TOKENS, temperature=_TEMPERATURE, seed=seed + number)
        asked = [] if prompt == "inputs" else worked_example("reference")
        asked.append(HumanMessage(render(prompt, advice="", **values)))
        return (await complete(model, asked, sampling)).text

    async def material() -> Material:
        references = list[str]()
        with Sandboxes(task, runner) as sandboxes:
            while len(references) < _MOST_REFERENCES and len(sandboxes.references(references)) < 2:
                references.append(await ask(reference_prompt(len(references)), len(references)))
        return Material(references, await ask("inputs", 0))

    return asyncio.run(material())
