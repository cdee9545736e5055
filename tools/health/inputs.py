"""Takes messages and test results in the forms that other people's agents have them."""

from collections.abc import Iterable, Mapping
from typing import Any

from langchain_core.messages import BaseMessage, convert_to_messages

from ..errors import InputError
from ..results import CheckResult, TestResult
from ..transcripts.chat_messages import ENDINGS, ending_in, tool_call


def whole_message(message: Any) -> BaseMessage | None:
    """A LangChain message, or None for a piece of a stream. The sum of all chunks is whole."""
    if hasattr(message, "response_metadata"):
        if not message.type.endswith("Chunk"):
            return message
        ended = getattr(message, "chunk_position", None) == "last"
        ended |= any(message.response_metadata.get(key) for key in ENDINGS)
        has_content = message.content or getattr(message, "tool_calls", ())
        return message if ended and has_content else None
    fields = message.model_dump(exclude_none=True) if hasattr(message, "model_dump") else message
    if not isinstance(fields, Mapping):
        raise InputError(
            f"observe takes a dict or a LangChain message, not {type(message).__name__}."
        )
    if "delta" in fields or fields.get("object") == "chat.completion.chunk":
        return None
    try:
        # LangChain's own conversion refuses arguments that are not JSON, which models do write.
        calls = [tool_call(each) for each in fields.get("tool_calls") or ()]
        given = {"content": fields.get("content") or "", "tool_calls": calls or None}
        return convert_to_messages([{"tool_call_id": "", **fields, **given}])[0]
    except (AttributeError, KeyError, TypeError, ValueError) as error:
        said = str(error).partition("\n")[0]
        raise InputError(f"not a message with `role` and `content`: {said:.200}") from error


def ending_of(message: BaseMessage) -> str:
    """Why the reply ended: as pairwatch recorded it, or else `length` or `done`."""
    return message.response_metadata.get("ended") or ending_in(message.response_metadata)


def has_media(message: BaseMessage) -> bool:
    parts = [] if isinstance(message.content, str) else message.content
    kinds = {part.get("type") for part in parts if isinstance(part, dict)}
    return bool(kinds - {"text", "thinking", "reasoning"})


def result_of_tests(passed: Iterable[str], failed: Iterable[str]) -> CheckResult:
    """The caller's own tests, in any language. With no test at all, nothing could be built."""
    if isinstance(passed, str) or isinstance(failed, str):
        raise InputError("`passed` and `failed` are lists of the tests' names.")
    failures = sorted(set(map(str, failed)))
    tests = [TestResult(name=name, verdict="wrong_output") for name in failures]
    tests += [TestResult(name=name, verdict="passed") for name in {*map(str, passed)} - {*failures}]
    status = "failed" if failures else "passed" if tests else "compile_error"
    return CheckResult(status=status, tests=tuple(tests), feedback=" ".join(failures))
