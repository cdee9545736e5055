"""How the measurements' commands end on an error."""

import sys

from ..tools.errors import InputError, PairwatchError


def failure(error: PairwatchError) -> int:
    """Print the error. The exit code is 2 for bad input, and 3 for a fault in the environment."""
    print(f"error: {error}", file=sys.stderr)
    return 2 if isinstance(error, InputError) else 3
