"""The signals. Each is a function of a turn and the memory, and reports a sign or nothing."""

from collections.abc import Callable

from ..memory import Memory
from ..signs import Reading, Sign
from . import attempts, calls, caps, copies, degenerate, drift, roles

SIGNALS: dict[str, Callable[[Reading, Memory], Sign | None]] = {
    "degenerate": degenerate.degenerate,
    "same_code": copies.same_code,
    "same_prose": copies.same_prose,
    "paraphrase": copies.paraphrase,
    "same_call": calls.same_call,
    "same_error": calls.same_error,
    "futile_edits": calls.futile_edits,
    "undone_edits": calls.undone_edits,
    "stale_results": calls.stale_results,
    "thanks": copies.thanks,
    "stagnation": attempts.stagnation,
    "regression": attempts.regression,
    "language": drift.language,
    "subject": drift.subject,
    "role": roles.role,
    "swap": roles.swap,
    "caps": caps.caps,
}
