"""Reads pairwatch.toml. One that came with a folder may be a stranger's, so it gets less trust."""

import os
import re
import sys
from pathlib import Path
from typing import Any, Literal

from platformdirs import user_config_path
from pydantic import BaseModel

from ..tools.errors import InputError, suggestion, validating
from ..tools.text import listed, read_toml
from .settings import overlaid
from .terminal import is_interactive, tell

SETTINGS_FILE = "pairwatch.toml"
_CHECKING = ("sandbox", "compiler", "cflags", "match")

# Any other name of a model starts a download, opens a file, or sends the code elsewhere.
_LOCAL_TAG = re.compile(r"(?!hf:|.*(?:cloud|\.gguf)$)[\w./-]+(?::[\w.-]+)?", re.IGNORECASE)


class _HostKeys(BaseModel):
    """These stand for flags. Most can run a program, or decide where data goes."""

    test: str | None = None
    edit: list[str] | str | None = None
    test_seconds: float | None = None
    allow: list[str] | None = None
    sandbox: str | None = None
    compiler: str | None = None
    cflags: str | None = None
    match: Literal["exact", "strict", "tokens"] | None = None
    out: str | None = None
    servers: dict[str, str] | None = None


def read_settings_files(flags: dict[str, Any], project: Path | None) -> dict[str, Any]:
    """Fills in the flags that were not given, and returns the keys of the context.

    The user's own file comes first, then the working folder's, the project's and `--config`.
    """
    asks_models = "servers" in flags and not flags.get("no_model")
    home = os.environ.get("PAIRWATCH_HOME") or user_config_path("pairwatch")
    places = [Path(home).expanduser(), Path.cwd(), *filter(None, [project])]
    own, *found = (place.resolve() / SETTINGS_FILE for place in places)
    named = [flags["config"].resolve()] if flags["config"] else []
    files = [file for file in dict.fromkeys([own, *found]) if file.is_file() and file not in named]
    settings: dict[str, Any] = {}
    for file in [*files, *named]:
        stated = {k: v for k, v in _read(file, asks_models).items() if _applies(k, flags, project)}
        if file != own and file not in named and not flags["trust"]:
            _ask_consent(file, {k: v for k, v in stated.items() if _needs_consent(k, v)})
        settings = overlaid(settings, stated)
        if not flags.get("quiet"):
            used = listed([*stated], len(stated)) if stated else "none applies here"
            tell(f"Settings from {file}: {used}", "dim")
    servers = [f"{role}={url}" for role, url in settings.pop("servers", {}).items()]
    flags["servers"] = [*servers, *(flags.get("servers") or [])]
    flags["usual"] = {key: settings.pop(key) for key in ("cflags", "match") if key in settings}
    flags |= {key: settings.pop(key) for key in _HostKeys.model_fields if key in settings}
    return settings


def _read(file: Path, asks_models: bool) -> dict[str, Any]:
    stated = {key.replace("-", "_"): value for key, value in read_toml(file).items()}
    with validating(file):
        host = _HostKeys.model_validate(stated)
    others = {key: value for key, value in stated.items() if key not in _HostKeys.model_fields}
    if not asks_models:  # Then the graph, which takes seconds to load, is not asked about the rest.
        for key in others:
            if hint := suggestion(key, _CHECKING, cutoff=0.8):
                raise InputError(f"{file}: {key}: unknown key.{hint}")
        return host.model_dump(include=set(_CHECKING), exclude_none=True)
    from ..graph.context import Context, parse_context

    known = [*_HostKeys.model_fields, *Context.model_fields]
    if key := next((key for key in others if key not in known), None):
        raise InputError(f"{file}: {key}: unknown key.{suggestion(key, known)}")
    try:
        parse_context(others)
    except InputError as error:
        raise InputError(f"{file}: {error}") from error

    def place(path: str) -> str:
        return str(file.parent / os.path.expanduser(path))  # noqa: PTH111 - Path's own may raise.

    stated |= {"allow": [*map(place, host.allow)]} if host.allow else {}
    return stated | ({"out": place(host.out)} if host.out else {})


def _applies(key: str, flags: dict[str, Any], project: Path | None) -> bool:
    """A key that a flag overrides, or that this command has no use for, needs no consent either."""
    if key in (("cflags", "match") if project else ("test", "edit", "test_seconds", "allow")):
        return False
    if flags.get("run_dir") and key not in ("sandbox", "compiler"):
        return False  # A run that is resumed has stored the others.
    if key in _HostKeys.model_fields and key not in flags:
        return False
    return key in ("servers", "prompts") or flags.get(key) in (None, [])


def _needs_consent(key: str, value: Any) -> bool:
    if key in _HostKeys.model_fields:
        return key not in ("test_seconds", "match")
    from ..graph.context import PARTS, Context
    from ..tools.models.chat import provider_of

    if key in ("model", *PARTS):
        name = value.strip()
        return bool(name and (provider_of(name) or not _LOCAL_TAG.fullmatch(name)))
    return key not in Context.model_fields


def _ask_consent(file: Path, stated: dict[str, Any]) -> None:
    if not stated:
        return
    lines = "".join(f"\n  {key} = {value!r}" for key, value in stated.items())
    what = f"{file} came with its folder, and these settings need your consent:{lines}"
    if not is_interactive():
        raise InputError(f"{what}\nIf you agree to them, add --trust.")
    tell(f"{what}\nUse them? [y/N]", "yellow")
    if sys.stdin.readline().strip().lower() not in ("y", "yes"):
        raise InputError(f"{file}: its settings were declined. Override them with flags.")
