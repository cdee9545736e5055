"""How large a log may be."""

from ..errors import InputError

MAX_LOG_BYTES = 512 * 2**20
# A hundred times the longest conversation of the study.
MAX_MESSAGES = 1_000_000


def refuse_too_many(source: str, messages: int) -> None:
    """Readers count cheaply and call this first, since making an entry costs far more."""
    if messages > MAX_MESSAGES:
        raise InputError(f"{source}: more than the limit of {MAX_MESSAGES:,} messages.")


def refuse_too_large(source: str, size: int) -> None:
    if size > MAX_LOG_BYTES:
        limit = f"{MAX_LOG_BYTES // 2**20} MiB"
        raise InputError(f"{source}: larger than the limit of {limit} unpacked.")
