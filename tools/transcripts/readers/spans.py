"""OpenTelemetry spans, from OTLP's JSON, Jaeger's export or the SDK's console exporter."""

from collections.abc import Iterator
from typing import Any

from ..records import as_dict, as_list, at, get_str

# The keys that lead from a file's top down to its spans.
_NESTS = (
    "data",
    "trace",
    "batches",
    "resourceSpans",
    "resource_spans",
    "scopeSpans",
    "scope_spans",
    "instrumentationLibrarySpans",
    "spans",
)
_START = ("startTimeUnixNano", "start_time_unix_nano", "startTime", "start_time")
_ERROR = (2, "2", "STATUS_CODE_ERROR", "ERROR")


class Span:
    def __init__(self, fields: dict[str, Any]) -> None:
        self.id = get_str(fields, "spanId", "spanID", "span_id")
        self.trace = get_str(fields, "traceId", "traceID", "trace_id")
        referred = get_str(as_dict(at(fields, "references.0")), "spanID")
        self.parent = get_str(fields, "parentSpanId", "parent_span_id", "parent_id") or referred
        # Counts and ISO dates both sort as text, once equally long.
        self.start = get_str(fields, *_START).zfill(32)
        self.attributes = _attributes(fields.get("attributes") or fields.get("tags"))
        events, logs = (map(as_dict, as_list(fields.get(key))) for key in ("events", "logs"))
        self.events = [(get_str(e, "name"), _attributes(e.get("attributes"))) for e in events]
        logged = (_attributes(each.get("fields")) for each in logs)
        self.events += [(get_str(each, "event"), each) for each in logged]
        status = at(fields, "status.code") or at(fields, "status.status_code")
        status = status or self.attributes.get("otel.status_code")
        self.failed = status in _ERROR or "error.type" in self.attributes
        causes = (
            self.attributes.get("error.type"),
            at(fields, "status.message") or at(fields, "status.description"),
            self.attributes.get("otel.status_description"),
        )
        self.error = ": ".join(str(each) for each in causes if each) or "The call failed."


def spans_in(record: Any) -> Iterator[Span]:
    fields = as_dict(record)
    is_named = bool({"attributes", "tags"} & fields.keys() or get_str(fields, "name"))
    if is_named and "role" not in fields:
        span = Span(as_dict(fields.get("context")) | fields)
        if span.id:
            yield span
            return
    for inner in as_list(record) or [fields[key] for key in _NESTS if key in fields]:
        yield from spans_in(inner)


def _attributes(given: Any) -> dict[str, Any]:
    pairs = map(as_dict, as_list(given))
    return as_dict(given) or {get_str(pair, "key"): _value(pair.get("value")) for pair in pairs}


def _value(value: Any) -> Any:
    """OTLP wraps each value in an object that names its type."""
    match value:
        case {"arrayValue": array}:
            return [_value(item) for item in as_list(at(array, "values"))]
        case {"kvlistValue": pairs}:
            return _attributes(at(pairs, "values"))
        case {"intValue": str(digits)} if digits.isdecimal() and len(digits) < 20:
            return int(digits)
        case dict():
            return next(iter(value.values()), None)
    return value
