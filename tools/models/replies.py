"""A cache of replies, by model, prompt, options and seed. A stored reply keeps its cost."""

import hashlib
import json
import os
from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path

from langchain_core.messages import BaseMessage
from pydantic import BaseModel, ValidationError

from ..transcripts.events import Ending, Usage
from .completion import Completion, Watch
from .model import Model
from .sampling import Sampling


class Recording(BaseModel):
    """Each token with the second at which it came, so that a smaller budget can cut it short."""

    pieces: list[tuple[str, float]] = []
    ended: Ending = "done"
    usage: Usage = Usage()
    logprobs: dict[str, float] = {}

    def replay(self, reply_tokens: int, watch: Watch) -> Completion | None:
        """The reply that a live call would give, or None if that would run past the recording."""
        text, whole = "", self.usage.model_copy(update={"cached": True})
        for count, (piece, second) in enumerate(self.pieces, 1):
            text += piece
            cut = watch(text, piece)
            is_as_recorded = cut == self.ended and count == len(self.pieces)
            if is_as_recorded and whole.output_tokens <= reply_tokens:
                usage = whole.model_copy(update={"seconds": second})
                return Completion(text, self.ended, usage, logprobs=self.logprobs)
            if cut or (count >= reply_tokens and whole.output_tokens >= reply_tokens):
                spent = {"output_tokens": count, "seconds": second, "estimated": True}
                spent["thinking_tokens"] = min(whole.thinking_tokens, count)
                usage = whole.model_copy(update=spent)
                return Completion(text, cut or "length", usage, logprobs=self.logprobs)
        at_limit = self.ended == "length" and whole.output_tokens >= reply_tokens
        reply = Completion(text, self.ended, whole, logprobs=self.logprobs)
        return reply if self.ended == "done" or at_limit else None


def recording_file(model: Model, prompt: Sequence[BaseMessage], sampling: Sampling) -> Path | None:
    """None if the call cannot be cached: only a digest pins a model down."""
    if not model.replies or not model.digest or sampling.seed is None:
        return None
    options = asdict(sampling) | {"reply_tokens": None}
    del options["is_fixed"], options["budget"]  # Like the limit, they only say where to cut.
    if not sampling.top_logprobs:
        del options["top_logprobs"]  # Replies that were stored before this option keep their keys.
    call = [model.digest, [(each.type, each.text) for each in prompt], options]
    return model.replies / f"{hashlib.sha256(json.dumps(call).encode()).hexdigest()}.json"


def load(file: Path) -> Recording | None:
    """A damaged file is a miss."""
    try:
        return Recording.model_validate_json(file.read_bytes())
    except (FileNotFoundError, ValidationError):
        return None


def store(file: Path, recording: Recording) -> None:
    """In one step, since several runs may share the folder."""
    file.parent.mkdir(parents=True, exist_ok=True)
    draft = file.with_suffix(f".{os.urandom(4).hex()}")
    draft.write_text(recording.model_dump_json(), encoding="utf-8")
    draft.replace(file)
