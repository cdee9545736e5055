"""The one version number of all that pairwatch stores."""

from .errors import InputError

FORMAT_VERSION = 3


def refuse_newer(source: object, version: object) -> None:
    if not isinstance(version, int):
        raise InputError(f"{source}: its format version is {version!r:.40}, not a whole number.")
    if version > FORMAT_VERSION:
        raise InputError(
            f"{source}: written in format version {version}, and this pairwatch reads up to "
            f"{FORMAT_VERSION}. Upgrade pairwatch."
        )
