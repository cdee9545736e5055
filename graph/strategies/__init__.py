"""The ways of getting a program. Each module here is one, and its name is the `protocol`."""

from importlib import import_module
from pkgutil import iter_modules

from .strategy import Strategy

STRATEGIES: dict[str, type[Strategy]] = {
    each.name: found
    for each in iter_modules(__path__)
    for module in [import_module(f"{__name__}.{each.name}")]
    for found in vars(module).values()
    if isinstance(found, type) and issubclass(found, Strategy) and found is not Strategy
    if found.__module__ == module.__name__
}
