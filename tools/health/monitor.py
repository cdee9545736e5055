"""Reads a conversation one message at a time, and keeps the account of its episodes."""

from collections.abc import Iterable, Mapping
from typing import Any

from langchain_core.embeddings import Embeddings
from langchain_core.messages import BaseMessage

from ...prompts.templates import render, validate_prompt
from ..errors import InputError, validating
from ..findings import KINDS, Finding, Kind, Verdict
from ..results import CheckResult
from ..versions import FORMAT_VERSION, refuse_newer
from .inputs import result_of_tests, whole_message
from .memory import Episode, Latest, Memory
from .signals import SIGNALS
from .signals.caps import CAPS
from .signs import ROLES, Reading, Scene, Sign, Weight, embed, quote, record_attempt
from .steps import PEOPLE, is_result
from .thresholds import Thresholds

OUR_NAME = "pairwatch"  # Of a message that passes a verdict on.
_CLEARED_BY_GAIN = ("echo", "repetition", "stagnation")
_JUDGE_SAYS = "The judge's opinion: "
# A judge is slow, and would say the same of the next few messages.
_MESSAGES_BETWEEN_DOUBTS = 8


class Monitor:
    """Watches one conversation. A verdict uses nothing but the messages so far.

    `roles` maps speakers' names to `designer` or `programmer`; speakers with those names need no
    entry. `prompts` overrides the advice templates. `state` carries on from `Monitor.state`.
    """

    def __init__(
        self,
        task: str = "",
        *,
        roles: Mapping[str, str] | None = None,
        thresholds: Thresholds | None = None,
        embeddings: Embeddings | None = None,
        prompts: Mapping[str, str] | None = None,
        state: Mapping[str, Any] | None = None,
    ) -> None:
        for speaker, role in (roles or {}).items():
            if role not in ROLES:
                raise InputError(f"roles: '{speaker}' is '{role}', not {' or '.join(ROLES)}.")
        if isinstance(state, Mapping):
            refuse_newer("The monitor's state", state.get("version", 1))
        with validating("not a monitor's state"):
            self._memory = Memory.model_validate(state or {})
        self._memory.notes, self._memory.version = dict(self._memory.notes), FORMAT_VERSION
        self._prompts = {k: validate_prompt(k, text) for k, text in (prompts or {}).items()}
        self._limits = thresholds or Thresholds()
        self._scene = Scene(task, embed(task, embeddings), roles or {}, self._limits, embeddings)
        self._closed: list[Finding] = []
        self._points = 0.0

    @property
    def findings(self) -> list[Finding]:
        """Every episode so far, in order. `state` carries over only those still open."""
        still_open = [episode.finding for episode in self._memory.episodes]
        return sorted([*self._closed, *still_open], key=lambda finding: finding.at)

    @property
    def state(self) -> dict[str, Any]:
        """A snapshot of bounded size, fit for JSON."""
        return self._memory.model_dump(mode="json")

    @property
    def gauges(self) -> dict[str, float]:
        """What stands after the last message against `stop_points` and each cap, by their names."""
        counts = {name: self._memory.streaks.get(name, 0) for name in CAPS}
        return {"stop_points": self._points, **counts}

    def observe(
        self,
        message: BaseMessage | Mapping[str, Any],
        *,
        result: CheckResult | None = None,
        at: int | None = None,
        passed: Iterable[str] | None = None,
        failed: Iterable[str] | None = None,
    ) -> Verdict:
        """Read the next message, LangChain's or an OpenAI-style dict. `at` is its number.

        If tests were run after it, give their names as `passed` and `failed`, or a `result`.
        """
        whole = whole_message(message)
        if whole is None:
            return Verdict()
        if passed is not None or failed is not None:
            result = result_of_tests(passed or (), failed or ())
        if self._is_request(whole):
            self._start_a_task()
            whole = whole.model_copy(update={"name": OUR_NAME})
        memory, off = self._memory, self._limits.off
        memory.count += 1
        memory.latest.at = at = memory.latest.at + 1 if at is None else at
        goal, was_looking = whole.response_metadata.get("goal"), memory.streaks.get("looks")
        if goal and not memory.streak("looks", goal == "look") and was_looking:
            memory.steps = []  # Our agents are not shown what they looked up in earlier turns.
        # These keep their numbers, but are not part of the agents' conversation.
        is_testing = goal in ("reference", "inputs", "reproduce", "proofread")
        if is_testing or whole.type == "system" or whole.name == OUR_NAME:
            memory.latest = Latest(at=at, vouched=True)
            return Verdict()
        turn = Reading(whole, result, self._scene, memory)
        reports = [signal(turn, memory) for name, signal in SIGNALS.items() if name not in off]
        muted = (*off, *_CLEARED_BY_GAIN) if turn.gain else off
        reports = [sign for sign in reports if sign and sign.kind not in muted]
        signs = [sign for sign in reports if sign.weight > Weight.DOUBT]
        turn.remember(memory)

        progress = turn.gain or (turn.is_new_work and all(s.weight < Weight.FIRM for s in signs))
        # A tool's result is part of its caller's turn, so it brings no episode nearer its end.
        age = 0 if turn.step else 1
        stop = self._score(signs, progress, age)
        vouched = turn.gain or (turn.result is not None and turn.result.trusted)
        memory.latest = Latest(at=at, speaker=turn.speaker, vouched=vouched)
        if stop:
            worst = max(signs, key=lambda sign: (sign.score, sign.weight))
            memory.latest.action, memory.latest.cause = "stop", worst.kind
            memory.latest.reason = f"At message {at}, {turn.speaker}: {worst.evidence}"
        elif any(self._deserves_advice(sign, turn) for sign in signs):
            memory.latest.action = "reprompt"
        for episode in memory.episodes:
            episode.clean += age
        for sign in signs:
            self._record(sign)
        self._close(_CLEARED_BY_GAIN if turn.gain else ())

        rested = not memory.doubted or memory.count - memory.doubted >= _MESSAGES_BETWEEN_DOUBTS
        if unsure := bool(reports) and not signs and not vouched and rested:
            memory.doubted = memory.count
        return self._verdict(unsure)

    def is_result(self, message: BaseMessage) -> bool:
        """Whether the message, if it came next, would be read as the output of a command."""
        return is_result(message, message.name or message.type, self._memory)

    def weigh(self, opinion: str, reason: str) -> Verdict:
        """Revise the last verdict by a judge's opinion: `healthy`, or a kind of finding.

        An opinion can add a finding. It removes none, yields to tests, and causes no stop.
        """
        if opinion not in (*KINDS, "healthy"):
            raise InputError(f"'{opinion}' is not one of: healthy, {', '.join(KINDS)}.")
        latest = self._memory.latest
        settled = {*self._limits.off, *(f.kind for f in self._verdict(unsure=False).findings)}
        if opinion in KINDS and opinion not in settled and latest.speaker and not latest.vouched:
            self._record(Sign(opinion, _JUDGE_SAYS + quote(reason), Weight.ADVICE))
            latest.action = "stop" if latest.action == "stop" else "reprompt"
        return self._verdict(unsure=False)

    def start_from(self, result: CheckResult) -> None:
        """Take the results from before the first message as those to beat."""
        record_attempt(self._memory, result, 0)

    def restart(self, *, same_agents: bool = False) -> None:
        """Start afresh with the agents, remembering the best results and the recent programs.

        With `same_agents`, their attempts without a gain go on counting.
        """
        self._close(KINDS)
        memory = self._memory
        kept = {"stagnation": memory.streaks.get("stagnation", 0)} if same_agents else {}
        memory.recent, memory.streaks, memory.calls, memory.steps = [], kept, {}, []
        memory.trouble = memory.calm = 0
        memory.latest = Latest(at=memory.latest.at)

    def _is_request(self, message: BaseMessage) -> bool:
        """`user` may be a second agent or a shell, but not beside an agent that calls tools."""
        memory, speaker = self._memory, message.name or message.type
        has_tools = (memory.steps and not memory.runs_commands) or "has_tools" in memory.notes
        is_person = speaker in PEOPLE and speaker not in self._scene.roles
        # Advice, or a screenshot, comes before the agent has ended its turn.
        has_ended = memory.asked == memory.count and memory.latest.action == "continue"
        is_due = has_ended or not memory.latest.speaker
        return bool(has_tools) and is_person and is_due and not self.is_result(message)

    def _start_a_task(self) -> None:
        """In which the agents may well do the same again."""
        self._close(KINDS)
        self._memory = Memory(latest=self._memory.latest, notes={"has_tools": True})
        self._points = 0

    def _score(self, signs: list[Sign], progress: bool, age: int) -> bool:
        """Add this message's points of trouble, and return whether they call for a stop."""
        memory = self._memory
        weights = sum(max(sign.weight, 0) for sign in signs)
        points = 0 if progress else min(weights, Weight.FIRM.value)
        memory.calm = 0 if points else memory.calm + age
        if progress:
            memory.progressed = memory.news = memory.count
        # With no code about, a good deal of new and faultless text is the work moving on.
        writes = memory.wrote == memory.count and not signs and not memory.has_code
        if progress or writes or memory.calm >= self._patience():
            memory.trouble = 0
        memory.trouble += points
        self._points = max([memory.trouble if points else 0, *(sign.score for sign in signs)])
        return self._points >= self._limits.stop_points

    def _deserves_advice(self, sign: Sign, turn: Reading) -> bool:
        """Where the work is not known, one weak sign is usually a summary or a confirmation."""
        if not turn.role and turn.speaker in PEOPLE:
            return False  # Advice goes to a model, which cannot help what a person says.
        if sign.weight == Weight.WEAK and not turn.role:
            return self._memory.trouble > Weight.WEAK
        return sign.weight > Weight.NOTE

    def _patience(self) -> int:
        return self._limits.clean_messages * self._memory.team_size // 2

    def _record(self, sign: Sign) -> None:
        """Extend the sign's episode, or open one. A judge's episodes stay apart from the rest."""
        at, speaker = self._memory.latest.at, self._memory.latest.speaker
        for episode in reversed([] if sign.anew else self._memory.episodes):
            known = episode.finding
            same = known.kind == sign.kind and _is_judged(known) == _is_judged(sign)
            if same and (sign.shared or known.role == speaker):
                episode.finding, episode.clean = known.model_copy(update={"until": at}), 0
                return
        finding = Finding(kind=sign.kind, role=speaker, at=at, until=at, evidence=sign.evidence)
        self._memory.episodes.append(Episode(finding=finding))

    def _close(self, kinds: tuple[Kind, ...]) -> None:
        patience, still_open = self._patience(), list[Episode]()
        for episode in self._memory.episodes:
            if episode.finding.kind in kinds or episode.clean >= patience:
                self._closed.append(episode.finding)
            else:
                still_open.append(episode)
        self._memory.episodes = still_open

    def _verdict(self, unsure: bool) -> Verdict:
        latest = self._memory.latest
        findings = [e.finding for e in self._memory.episodes if e.finding.until == latest.at]
        if not findings:
            return Verdict(unsure=unsure)
        findings.sort(key=lambda each: (_is_judged(each), KINDS.index(each.kind)))
        findings.sort(key=lambda each: each.kind != latest.cause)
        advice, worst = "", findings[0]
        if latest.action != "continue":
            advice = render(f"advice_{worst.kind}", self._prompts, evidence=worst.evidence)
        return Verdict(findings=findings, action=latest.action, advice=advice, reason=latest.reason)


def _is_judged(report: Finding | Sign) -> bool:
    return report.evidence.startswith(_JUDGE_SAYS)
