"""The report's sentences: what happened and why, and what its terms mean."""

from collections import Counter
from collections.abc import Sequence

from ...tools.findings import Finding
from ...tools.progress import Progress
from ...tools.text import counted
from ...tools.transcripts import Transcript
from ...tools.transcripts.events import Intervention, Message, Observation
from ..dimensions import Row

KINDS = {
    "echo": "an agent copies another",
    "repetition": "an agent repeats itself",
    "stagnation": "several attempts in a row pass no more tests",
    "regression": "a program fails what an earlier one passed",
    "drift": "the talk leaves the task or its programming language",
    "role": "the Designer writes a program, or the Programmer only talks",
    "swap": "the agents have traded roles",
    "degenerate": "a reply is empty, loops inside itself or runs out of room",
}
REMEDIES = {
    "reprompt": "the agent is told what went wrong",
    "restart": "the Programmer starts again, without the conversation so far",
    "escalate": "another model takes over both roles",
    "ask": "the user is asked for advice",
}
_ENDS = {
    "solved": "The task was solved in a run of {messages}.",
    "unverified": "The run ended after {messages}, with work that is not confirmed.",
    "stopped": "The monitor stopped the run after {messages}, with the task unsolved.",
    "exhausted": "The run reached its limit after {messages}, with the task unsolved.",
    "error": "An error ended the run after {messages}.",
}
_FATES = {
    "lost": "Later changes broke it, and the last program fails.",
    "recovered": "Later changes broke it, but the last program passes again.",
}


def summary(transcript: Transcript, row: Row, stop_at: int | None) -> str:
    messages, ended = counted(row.messages, "message"), transcript.ended
    if ended:
        said = [_ENDS[ended.status].format(messages=messages), ended.reason]
        if outcome(row) == "not solved":
            said.append("But no program passes the tests that were given for this report.")
    elif row.protocol:
        said = [f"The run has not ended: it has {messages} so far."]
    elif row.solved:
        said = [f"In this log of {messages}, the program of message {row.first_passing}"]
        said += ["passes every test."]
    else:
        verdict = "was tested" if row.solved is None else "passes every test"
        said = [f"In this log of {messages}, no program {verdict}."]
    said += [_FATES.get(row.fate or "", ""), _monitored(transcript, row, stop_at)]
    return " ".join(filter(None, said))


def why_drafted(message: Message, before: Progress, protocol: str) -> str:
    """Why the Programmer began again on a blank page. Empty for any other message."""
    if message.purpose != "draft" or not before.rounds:
        return ""
    if message.prompt == "translate" and before.to_translate:
        return f"It translates the reference in message {before.to_translate.at}."
    made = before.intervention
    if protocol == "resample":
        return "The resample protocol asks for a new program in every round."
    if made and made.action == "restart":
        return f"The Programmer was restarted after message {made.at}."
    # Where only parts are written again, the Programmer never sees the program that it repeats.
    saw_it = before.last is not None and before.last.purpose != "rewrite"
    if made and saw_it and (made.role, made.cause) == ("programmer", "repetition"):
        return "The Programmer had repeated its program, so it was not shown it again."
    if before.base is None:
        return "There was no program to repair."
    if before.futile_repairs:
        repairs = counted(before.futile_repairs, "repair")
        return f"The draft before it was no better after {repairs}."
    if before.since_gain.futile_repairs:
        return "Repairs of earlier drafts had not helped, so the last one got none."
    return "The strategy chose a new program over a repair."


def why_intervened(made: Intervention, findings: Sequence[Finding]) -> str:
    # Format version 1 writes `stagnation` also where the repairs ran out and nothing was found.
    if made.cause == "stagnation" and all(each.kind != made.cause for each in findings):
        return "Repairs had passed no more tests."
    return f"The monitor found {_explained(made.cause)}."


def _monitored(transcript: Transcript, row: Row, stop_at: int | None) -> str:
    if stop_at:
        reasons = (each.reason for each in transcript.of(Observation) if each.at == stop_at)
        reason = next(reasons, "")
        where = "" if reason.startswith(f"At message {stop_at}") else f" at message {stop_at}"
        return f"The monitor would have stopped it{where}. {reason}".strip()
    kinds = Counter(finding.kind for finding in transcript.findings)
    if row.status == "stopped":
        return ""  # The reason has said it.
    if not kinds:
        return "The monitor found no trouble."
    others = ", among other trouble" if len(kinds) > 1 else ""
    acted = f", and made {counted(row.interventions, 'intervention')}" if row.interventions else ""
    return f"On the way the monitor found {_explained(kinds.most_common(1)[0][0])}{others}{acted}."


def _explained(kind: str) -> str:
    name = {"role": "a breach of role", "swap": "a swap", "degenerate": "a degenerate reply"}
    return f"{name.get(kind, kind)} ({KINDS[kind]})" if kind in KINDS else kind


def outcome(row: Row) -> str:
    if row.solved and row.status != "unverified":
        return "solved, then lost" if row.fate == "lost" else "solved"
    if row.solved is False and row.status == "solved":  # By other tests than its own.
        return "not solved"
    if row.status or row.protocol:
        return row.status or "unfinished"
    return "not tested" if row.solved is None else "not solved"
