"""Every number by which the monitor can be tuned, with the reason for its default."""

from typing import Annotated

from pydantic import BaseModel, ConfigDict, Field

_Count = Annotated[int, Field(ge=1)]
_Cap = Annotated[float, Field(gt=0, allow_inf_nan=False)] | None
_Repeats = Annotated[int, Field(ge=2, le=20)]
_Share = Annotated[float, Field(gt=0, le=1)]


class Tuning(BaseModel):
    """All that a signal may read. `Thresholds` adds the choice of signals."""

    model_config = ConfigDict(frozen=True, extra="forbid", use_attribute_docstrings=True)

    stop_points: _Count = 6
    """Points of trouble that stop a conversation. A message scores at most 2, so the default leaves
    room for two re-prompts."""
    clean_messages: _Count = 4
    """Clean messages that close an episode: two turns for each of a pair. A larger team gets
    proportionally more."""
    window: Annotated[int, Field(ge=2, le=64)] = 12
    """Earlier messages with which wording is compared. Exact copies are recognised from further
    back."""
    copied_share: _Share = 0.8
    """Share of a message, in sentences already said, that makes it a copy. The rest leaves room for
    a greeting."""
    new_word_share: Annotated[float, Field(ge=0, le=1)] = 0.15
    """A message with a smaller share of new words, and no new figure or name, says nothing new.
    Even a long discussion of one subject stays above it."""
    reworded_similarity: _Share = 0.6
    """Overlap of vocabulary (cosine) from which a message rewords an earlier one, if the program
    has not moved on since: more than half of its words."""
    embedding_similarity: _Share = 0.85
    """With embeddings, the cosine from which two messages say the same thing. It depends on the
    model; the default suits all-MiniLM-L6-v2."""
    embedding_relevance: _Share = 0.4
    """With embeddings, the cosine to the task from which a message is on its subject, whatever its
    words."""
    same_errors: _Repeats = 5
    """Times that one error, in most of the last few steps, stops an agent. With other work between,
    it takes 1.6 times as many. Agents often recover after three or four."""
    same_results: _Repeats = 12
    """Times that one result of one call stops an agent that does other work in between. That is
    usually debugging, and successful runs do it up to nine times."""
    futile_edits: _Repeats = 6
    """Edits of the same lines, in twenty steps, that stop an agent if one error comes back as
    often. A result that is no error takes two more."""
    undone_edits: _Repeats = 3
    """Edits that take back an earlier one that stop an agent. One or two are experiments."""
    stale_results: _Repeats = 12
    """Steps, of the last twenty, that stop an agent by showing nothing new. Running one check after
    each edit makes only ten."""
    polls: Annotated[int, Field(ge=2)] = 40
    """Steps in a row that only wait for a job, with no news of it, that stop an agent. A build of
    an hour is seldom asked after more often."""
    thanks_messages: _Count = 3
    """Messages of courtesy in a row that make a round of thanks. Thanks and an answer to them are
    only manners. Each agent beyond two adds one."""
    stagnant_attempts: _Count = 3
    """Attempts without a gain in tests that make stagnation. Most gain comes in the first two
    repairs."""
    broken_builds: _Count = 2
    """Attempts in a row that do not build, after one that passed tests, that make a regression. One
    is a slip."""
    drift_messages: _Count = 4
    """Messages in a row away from the subject that make drift: two full exchanges."""
    designer_tokens: _Count = 60
    """Tokens of code, defining a function, from which the Designer is programming. A quoted line or
    two has fewer."""
    swap_turns: _Count = 2
    """Turns that each agent has to spend in the other's role to make a swap."""
    max_turns: _Cap = None
    """A cap on a task's messages, not counting the results of tools. If several caps are set, the
    task stops when its shares of them add up to more than 1."""
    max_characters: _Cap = None
    """A cap on a task's characters, with those of calls and results."""
    max_setbacks: _Cap = None
    """A cap on the errors and stale results of the last twenty steps, added up."""
