"""OpenTelemetry spans, from OTLP's JSON, Jaeger's export or the SDK's console exporter."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from .records import as_dict, as_list, at, get_str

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
_ERROR = (2, "2", "STATUS_CODE_ERROR", "ERROR")


@dataclass
class Span:
    """Each event is its name and its attributes."""

    trace: str
    id: str
    parent: str
    start: str
    failed: bool
    attributes: dict[str, Any]
    events: list[tuple[str, dict[str, Any]]]


def spans_in(record: Any) -> Iterator[Span]:
    """However deep the exporter nests them."""
    fields = as_dict(record)
    ids = as_dict(fields.get("context")) | fields
    span_id = get_str(ids, "spanId", "spanID", "span_id")
    if (
        span_id
        and ({"attributes", "tags"} & fields.keys() or get_str(fields, "name"))
        and "role" not in fields
    ):
        yield _span(ids, span_id)
        return
    for inner in as_list(record) or [fields[key] for key in _NESTS if key in fields]:
        yield from spans_in(inner)


def _span(fields: dict[str, Any], span_id: str) -> Span:
    attributes = _attributes(fields.get("attributes") or fields.get("tags"))
    events = [
        (get_str(e, "name"), _attributes(e.get("attributes"))) for e in _objects(fields, "events")
    ]
    logs = [_attributes(each.get("fields")) for each in _objects(fields, "logs")]
    status = at(fields, "status.code") or at(fields, "status.status_code")
    status = status or attributes.get("otel.status_code")
    start = get_str(fields, "startTimeUnixNano", "start_time_unix_nano", "startTime", "start_time")
    return Span(
        trace=get_str(fields, "traceId", "traceID", "trace_id"),
        id=span_id,
        parent=get_str(fields, "parentSpanId", "parent_span_id", "parent_id")
        or get_str(as_dict(at(fields, "references.0")), "spanID"),
        start=start.zfill(32),  # Counts and ISO dates both sort as text, once equally long.
        failed=status in _ERROR or "error.type" in attributes,
        attributes=attributes,
        events=events + [(get_str(each, "event"), each) for each in logs],
    )


def _objects(fields: dict[str, Any], key: str) -> list[dict[str, Any]]:
    return [as_dict(each) for each in as_list(fields.get(key))]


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
