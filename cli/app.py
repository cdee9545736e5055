"""Registers the commands, and turns errors into a message and an exit code."""

import functools
import io
import sys
from collections.abc import Callable
from typing import Annotated, Any

import typer
from typer.core import TyperGroup, TyperOption

from ..tools.errors import InputError, PairwatchError
from .analyze import analyze
from .calibrate import calibrate
from .check import check
from .doctor import doctor
from .exits import Exit
from .propose import propose
from .report import report
from .resume import resume
from .run import RunCommand, run
from .study import study
from .tasks import tasks
from .terminal import complain, print_json, say


class _Commands(TyperGroup):
    """Typer would show `<bool>` beside each switch, and `<str>` beside each argument."""

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        for command in (self, *self.commands.values()):
            for parameter in command.get_params(ctx):
                if not isinstance(parameter, TyperOption) or parameter.is_flag:
                    vars(parameter)["display_type_rich"] = lambda ctx: None
        return super().parse_args(ctx, args)


app = typer.Typer(
    cls=_Commands,
    help="Two local models write a C program, while every attempt is tested and the "
    "conversation's health is watched.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},
)


def _show_version(is_asked: bool) -> None:
    if is_asked:
        from importlib.metadata import version

        say(f"pairwatch {version('pairwatch')}")
        raise typer.Exit


_Version = typer.Option("--version", callback=_show_version, help="Show the version and exit.")


@app.callback()
def _common_options(version: Annotated[bool, _Version] = False) -> None:
    pass


def _with_exit_codes(command: Callable[..., None]) -> Callable[..., None]:
    @functools.wraps(command)
    def guarded(**arguments: Any) -> None:
        as_json = command in (run, resume) and arguments["as_json"]
        try:
            command(**arguments)
        except BrokenPipeError:
            raise  # Typer ends quietly when a reader such as `head` has had enough.
        except (PairwatchError, OSError) as error:
            complain(str(error))
            if as_json:
                print_json({"status": "error", "reason": str(error)})
            code = Exit.BAD_INPUT if isinstance(error, InputError) else Exit.ENVIRONMENT
            raise typer.Exit(code) from None
        except KeyboardInterrupt:
            if as_json:
                print_json({"status": "interrupted", "reason": "SIGINT"})
            raise typer.Exit(Exit.INTERRUPTED) from None

    return guarded


for _command in (run, resume, check, propose, analyze, calibrate, study, report, tasks, doctor):
    app.command(cls=RunCommand if _command is run else None)(_with_exit_codes(_command))


def main() -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # A pipe may not take every character.
    app(prog_name="pairwatch")
