"""The ways of getting a program. Each module here is one, and its name is the `protocol`.

Another package offers its own through the entry points `pairwatch.strategies`.
"""

from importlib import import_module
from importlib.metadata import entry_points
from pkgutil import iter_modules, resolve_name
from typing import Any

from ...prompts.templates import validate_own_prompt
from .strategy import Strategy

STRATEGIES: dict[str, type[Strategy]] = {}


def protocol_name(choice: Any) -> str:
    """A name is only ever looked up, so a served graph's caller cannot have code imported."""
    if isinstance(choice, type) and issubclass(choice, Strategy):
        names = (name for name, each in STRATEGIES.items() if each is choice)
        name = f"{choice.__module__}:{choice.__qualname__}"
        name += f"#{len(STRATEGIES)}" if name in STRATEGIES else ""  # As from a factory.
        return next(names, "") or _added(name, choice)
    if not isinstance(choice, str):
        raise ValueError("it is a name, or a subclass of Strategy")
    if choice not in STRATEGIES:
        offered = entry_points(group="pairwatch.strategies")
        if choice not in offered.names:
            known = ", ".join([*STRATEGIES, *offered.names])
            raise ValueError(f"there is no '{choice}': use {known}")
        _added(choice, offered[choice].load())
    return choice


def load_stored(name: str) -> None:
    """Imports the class that a run was started with. Its folder is trusted, as for its command."""
    if ":" in name and name not in STRATEGIES:
        try:
            _added(name, resolve_name(name.partition("#")[0]))
        except (AttributeError, ImportError, ValueError) as error:
            raise ValueError(f"its strategy {name} cannot be imported: {error}") from error


def _added(name: str, strategy: type[Strategy]) -> str:
    for prompt, text in strategy.prompts.items():
        validate_own_prompt(prompt, text)
    STRATEGIES[name] = strategy
    return name


for _each in iter_modules(__path__):
    _module = import_module(f"{__name__}.{_each.name}")
    for _found in vars(_module).values():
        is_strategy = isinstance(_found, type) and issubclass(_found, Strategy)
        if is_strategy and _found is not Strategy and _found.__module__ == _module.__name__:
            _added(_each.name, _found)
