"""OpenTelemetry GenAI traces: the messages that model spans and tool spans recorded."""

import re
from collections import defaultdict
from collections.abc import Iterator
from typing import Any

from ...errors import InputError
from ..chat_messages import message_entries, tool_call, tool_result, usage_of
from ..entries import Conversation, Entry
from ..log_file import LogFile
from ..records import as_dict, as_list, at, get_str, parse_embedded
from .spans import Span, spans_in

# Far deeper than real traces, and an end to a circle of parents.
_MAX_DEPTH = 100
_ADK = "gcp.vertex.agent."
_ARGUMENTS = "gen_ai.tool.call.arguments"
_INDEXED = re.compile(
    r"gen_ai\.(prompt|completion)\.(\d{1,9})\.(?:tool_calls\.(\d{1,9})\.(?:function\.)?)?(\w+)"
)
_MESSAGE_EVENT = re.compile(r"gen_ai\.(system|user|assistant|tool)\.message")


def recognise(log: LogFile) -> bool:
    """Any span will do, so that a trace without messages is told what it lacks."""
    return any(spans_in(log.sample))


def read(log: LogFile) -> Iterator[Conversation]:
    """A conversation for each `gen_ai.conversation.id`, or else for each trace."""
    if log.is_growing:
        raise InputError(f"{log.source}: spans are written out of order, so cannot be followed.")
    spans = sorted((s for each in log.records() for s in spans_in(each)), key=lambda s: s.start)
    names = {
        s.trace: name for s in spans if (name := get_str(s.attributes, "gen_ai.conversation.id"))
    }
    groups = defaultdict[str, list[Span]](list)
    for span in spans:
        groups[names.get(span.trace, span.trace)].append(span)
    spoken = {name: group for name, group in groups.items() if any(map(_has_content, group))}
    if not spoken:
        raise InputError(
            f"{log.source}: no span holds a model's messages or a tool's result. Record them with "
            "OTEL_INSTRUMENTATION_GENAI_CAPTURE_MESSAGE_CONTENT."
        )
    return (Conversation(_entries(group), name=name) for name, group in spoken.items())


def _entries(spans: list[Span]) -> Iterator[Entry]:
    by_id = {span.id: span for span in spans}
    calls = (span for span in spans if not _is_tool(span))
    exchanges = {span.id: found for span in calls if any(found := _exchange(span))}
    # A framework and a client library may both record one model call. The inner span is kept.
    outer = {a.id for inner in exchanges for a in _ancestors(by_id[inner], by_id, past_tools=False)}
    lineages = {id: [s, *_ancestors(s, by_id, past_tools=True)] for id, s in by_id.items()}
    last_under = {ancestor.id: id for id, lineage in lineages.items() for ancestor in lineage}
    answers = defaultdict[str, list[Entry]](list)  # By the span that they come after.
    dialogue = _Dialogue(_results_told(exchanges) if any(s.failed for s in spans) else set())
    for span in by_id.values():
        names = (get_str(each.attributes, "gen_ai.agent.name") for each in lineages[span.id])
        agent = next(filter(None, names), "")
        if _is_tool(span):
            yield from dialogue.tool_ran(span, agent)
        elif span.id in exchanges and span.id not in outer:
            sent, replies = exchanges[span.id]
            yield from dialogue.model_was_sent(sent, agent)
            said = dialogue.model_replied(span, agent, replies)
            # An answer is known only when all under its span has ended. A call comes before that.
            is_answer = not any(entry.tool_calls for entry in said)
            answers[last_under[span.id] if is_answer else span.id][:0] = said
        yield from answers.pop(span.id, ())


def _results_told(exchanges: dict[str, tuple[list[Any], list[Any]]]) -> set[str]:
    """The ids of the calls whose results some model was sent."""
    sent = (message for messages, _ in exchanges.values() for message in messages)
    return {entry.tool_call_id for message in sent for entry in message_entries(0, message)} - {""}


class _Dialogue:
    """Each model call is sent the history again, and a tool's result is also in the tool's span."""

    def __init__(self, told: set[str]) -> None:
        self._told = told
        self._prompts: set[str] = set()
        self._calls: list[dict[str, Any]] = []  # Those of the latest reply that have not run.
        self._called: set[str] = set()
        self._answered: set[str] = set()
        self._failed: set[str] = set()
        self._has_results = False  # From tool spans, since the latest reply.
        self._has_history = False

    def model_was_sent(self, sent: list[Any], agent: str) -> Iterator[Entry]:
        given = [entry for message in sent for entry in message_entries(0, message)]
        known = max((n for n, e in enumerate(given, 1) if e.chat_role == "assistant"), default=0)
        for entry in given[known if self._has_history else 0 :]:
            if entry.chat_role == "tool":
                entry.failed |= entry.tool_call_id in self._failed
                is_named = entry.tool_call_id in self._called
                if entry.tool_call_id in self._answered if is_named else self._has_results:
                    continue
                self._answered.add(entry.tool_call_id)
            elif entry.chat_role == "system" or (not known and entry.content in self._prompts):
                continue
            elif entry.chat_role == "assistant":
                entry.name = entry.name or agent
            self._prompts.add(entry.content)
            yield entry
        self._has_history, self._has_results, self._calls = True, False, []

    def model_replied(self, span: Span, agent: str, replies: list[Any]) -> list[Entry]:
        if span.attributes.get("gen_ai.operation.name") != "invoke_agent":
            replies = replies[:1]  # The others are further choices for the same turn.
        about = {
            key.rpartition(".")[2]: v for key, v in span.attributes.items() if ".usage." in key
        }
        said = [entry for reply in replies for entry in message_entries(0, reply)]
        for entry in said:
            if entry.chat_role == "assistant":
                entry.name, entry.usage = agent, usage_of(about)
                entry.model = get_str(
                    span.attributes, "gen_ai.response.model", "gen_ai.request.model"
                )
            self._calls += entry.tool_calls
            self._called.update(call["id"] for call in entry.tool_calls if call["id"])
        return said

    def tool_ran(self, span: Span, agent: str) -> Iterator[Entry]:
        name = get_str(span.attributes, "gen_ai.tool.name")
        call_id = get_str(span.attributes, "gen_ai.tool.call.id")
        if span.failed and call_id:
            self._failed.add(call_id)
        output = _tool_output(span)
        if output is None and span.failed and call_id not in self._told:
            output = span.error  # A result is recorded only for a call that succeeded.
        if output is None or name == "(merged tools)":
            return
        same = [call for call in self._calls if call["id"] == call_id]
        same = same or [call for call in self._calls if call["name"] == name]
        if same and (same[0]["id"] == call_id or call_id not in self._called):
            self._calls.remove(same[0])
            call_id = same[0]["id"]
        elif call_id not in self._called:
            given = span.attributes
            args = given.get(_ARGUMENTS) or given.get(f"{_ADK}tool_call_args")
            call = tool_call({"name": name, "args": args, "id": call_id})
            yield Entry(0, "assistant", "", name=agent, tool_calls=[call])
        self._answered.add(call_id)
        self._has_results = True
        yield tool_result(0, {"name": name, "id": call_id, "result": output, "error": span.failed})


def _ancestors(span: Span, by_id: dict[str, Span], past_tools: bool) -> Iterator[Span]:
    for _ in range(_MAX_DEPTH):
        parent = by_id.get(span.parent)
        if parent is None or (_is_tool(parent) and not past_tools):
            return
        yield (span := parent)


def _is_tool(span: Span) -> bool:
    operation = span.attributes.get("gen_ai.operation.name")
    return operation == "execute_tool" or (not operation and "gen_ai.tool.name" in span.attributes)


def _tool_output(span: Span) -> Any:
    given = span.attributes
    return parse_embedded(given.get("gen_ai.tool.call.result", given.get(f"{_ADK}tool_response")))


def _has_content(span: Span) -> bool:
    if _is_tool(span):
        return _tool_output(span) is not None or (span.failed and _ARGUMENTS in span.attributes)
    return any(_exchange(span))


def _exchange(span: Span) -> tuple[list[Any], list[Any]]:
    """What a model was sent and what it replied, by whichever convention the span follows."""
    found = {key: value for _, event in span.events for key, value in event.items()}
    found |= span.attributes
    both = (found.get(f"gen_ai.{way}.messages") for way in ("input", "output"))
    sent, replies = (as_list(parse_embedded(messages)) for messages in both)
    if sent or replies:
        return sent, [{"role": "assistant", **as_dict(reply)} for reply in replies]
    if sent := as_list(at(parse_embedded(found.get(f"{_ADK}llm_request")), "contents")):
        reply = as_dict(at(parse_embedded(found.get(f"{_ADK}llm_response")), "content"))
        return sent, [{"role": "model", **reply}] if reply.get("parts") else []
    indexed = _indexed_exchange(span.attributes)
    return indexed if any(indexed) else _event_exchange(span)


def _indexed_exchange(attributes: dict[str, Any]) -> tuple[list[Any], list[Any]]:
    """OpenLLMetry spreads messages over keys such as `gen_ai.prompt.2.tool_calls.0.name`."""
    messages = defaultdict[tuple[str, int], dict[str, Any]](dict)
    calls = defaultdict[tuple[str, int], dict[int, dict[str, Any]]](dict)
    for key, value in attributes.items():
        if found := _INDEXED.fullmatch(key):
            place = found[1], int(found[2])
            message = messages[place]
            (calls[place].setdefault(int(found[3]), {}) if found[3] else message)[found[4]] = value
    ways: dict[str, list[Any]] = {"prompt": [], "completion": []}
    for place, message in sorted(messages.items(), key=lambda item: item[0]):
        made = [calls[place][index] for index in sorted(calls[place])]
        role = "user" if place[0] == "prompt" else "assistant"
        ways[place[0]].append({"role": role, "content": "", **message, "tool_calls": made})
    return ways["prompt"], ways["completion"]


def _event_exchange(span: Span) -> tuple[list[Any], list[Any]]:
    """The earlier convention has an event for each message."""
    sent: list[Any] = []
    replies: list[Any] = []
    for name, event in span.events:
        body = as_dict(parse_embedded(event.get("gen_ai.event.content"))) or event
        if role := _MESSAGE_EVENT.fullmatch(name):
            sent.append(_event_message(role[1], body))
        elif name == "gen_ai.choice":
            reply = parse_embedded(body.get("message"))
            replies.append(_event_message("assistant", as_dict(reply) or {"content": reply}))
    return sent, replies


def _event_message(role: str, body: dict[str, Any]) -> dict[str, Any]:
    content = as_list(parse_embedded(body.get("content"))) or body.get("content")
    calls = parse_embedded(body.get("tool_calls"))
    return body | {"role": role, "content": content, "tool_calls": calls}
