"""The exit codes."""

from enum import IntEnum


class Exit(IntEnum):
    OK = 0
    FAILED = 1
    BAD_INPUT = 2
    ENVIRONMENT = 3
    UNVERIFIED = 4
    APPLIED = 5
    INTERRUPTED = 130
