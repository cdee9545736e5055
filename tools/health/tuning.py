"""Every number by which the monitor can be tuned, with the reason for its default."""

from pydantic import BaseModel, ConfigDict, Field


class Tuning(BaseModel):
    """All that a signal may read. `Thresholds` adds the choice of signals."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    stop_points: int = Field(
        default=6,
        ge=1,
        description="Points of trouble that stop a conversation. A message scores at most 2, so "
        "the default leaves room for two re-prompts.",
    )
    clean_messages: int = Field(
        default=4,
        ge=1,
        description="Clean messages that close an episode: two turns for each of a pair. A larger "
        "team gets proportionally more.",
    )
    window: int = Field(
        default=12,
        ge=2,
        le=64,
        description="Earlier messages with which wording is compared. Exact copies are "
        "recognised from further back.",
    )
    copied_share: float = Field(
        default=0.8,
        gt=0,
        le=1,
        description="Share of a message, in sentences already said, that makes it a copy. The "
        "rest leaves room for a greeting.",
    )
    new_word_share: float = Field(
        default=0.15,
        ge=0,
        le=1,
        description="A message with a smaller share of new words, and no new figure or name, "
        "says nothing new. Even a long discussion of one subject stays above it.",
    )
    reworded_similarity: float = Field(
        default=0.6,
        gt=0,
        le=1,
        description="Overlap of vocabulary (cosine) from which a message rewords an earlier one, "
        "if the program has not moved on since: more than half of its words.",
    )
    embedding_similarity: float = Field(
        default=0.85,
        gt=0,
        le=1,
        description="With embeddings, the cosine from which two messages say the same thing. It "
        "depends on the model; the default suits all-MiniLM-L6-v2.",
    )
    embedding_relevance: float = Field(
        default=0.4,
        gt=0,
        le=1,
        description="With embeddings, the cosine to the task from which a message is on its "
        "subject, whatever its words.",
    )
    same_errors: int = Field(
        default=5,
        ge=2,
        le=20,
        description="Times that one error, in most of the last few steps, stops an agent. With "
        "other work between, it takes one more. Agents often recover after three or four.",
    )
    same_results: int = Field(
        default=5,
        ge=2,
        le=20,
        description="Times that one result of one call stops an agent, whatever edits lie between. "
        "If the result has changed before, it takes nearly twice as many.",
    )
    polls: int = Field(
        default=40,
        ge=2,
        description="Steps in a row that only wait for a job, with no news of it, that stop an "
        "agent. A build of an hour is seldom asked after more often.",
    )
    thanks_messages: int = Field(
        default=3,
        ge=1,
        description="Messages of courtesy in a row that make a round of thanks. Thanks and an "
        "answer to them are only manners. Each agent beyond two adds one.",
    )
    stagnant_attempts: int = Field(
        default=3,
        ge=1,
        description="Attempts without a gain in tests that make stagnation. Most gain comes in "
        "the first two repairs.",
    )
    broken_builds: int = Field(
        default=2,
        ge=1,
        description="Attempts in a row that do not build, after one that passed tests, that make "
        "a regression. One is a slip.",
    )
    drift_messages: int = Field(
        default=4,
        ge=1,
        description="Messages in a row away from the subject that make drift: two full exchanges.",
    )
    designer_tokens: int = Field(
        default=60,
        ge=1,
        description="Tokens of code, defining a function, from which the Designer is programming. "
        "A quoted line or two has fewer.",
    )
    swap_turns: int = Field(
        default=2,
        ge=1,
        description="Turns that each agent has to spend in the other's role to make a swap.",
    )
