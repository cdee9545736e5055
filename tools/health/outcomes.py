"""Reads a tool's result: how it went, and what is left of it without ids, times and counters."""

import re
from typing import Literal

# `other` is anything that neither reports a fault nor says that all is well.
ResultKind = Literal["failure", "pending", "success", "declined", "other"]

# A verdict stands at one end of a long output; the middle may be any file's text.
_ENDS = 600
_SHORT, _OPENING = 300, 80
_NOISE = re.compile(
    r"(?<![\w.])(?:0x[0-9a-f]+"
    r"|(?P<id>(?=\d*+[a-f])(?=[a-f]*+\d)[0-9a-f]{8,}+(?:-[0-9a-f]{4,}+)*+|\d{8}-[0-9a-f-]{27})"
    r"|(?:\d{4}-\d\d-\d\dT)?\d\d?:\d\d:\d\d[\d.,]*+Z?"
    r"|\d++(?:\.\d++)? ?(?:[mµn]?s|secs?|seconds)\b"
    r"|(?:attempt|retry|try|pid|(?:request|req|trace|correlation)(?:[ _-]?id)?)"
    r"\W{0,4}[\w-]*\d[\w-]*+)",
    re.IGNORECASE,
)
_FAILURE = re.compile(
    r"(?i:\b(?:exit|return)[ _]?(?:code|status)\W{1,4}[1-9]"
    r"|\"error\": ?[\"{t]|\"status\": ?\"(?:error|fail))"
    r"|Traceback \(most|^[\w.]*(?:Error|Exception)\b|^(?:ERROR|error|FAIL|fatal)\b|\bFAILED\b"
    r"|\b[1-9]\d* (?:failed|errors?)\b|: error\b",
    re.MULTILINE,
)
_COMPLAINT = re.compile(
    r"(?<!no )(?<!0 )\b(?:error|invalid|failed|could not|cannot|unable to|not found|no such|denied"
    r"|refused|timed out|unauthori[sz]ed|forbidden|too many requests|nothing happens)"
    r"""\b(?!['"]?(?::| ?=) *(?:0|none|null|false|\[\]|""|'')(?: *[,;})]|$| +\w+:))""",
    re.IGNORECASE | re.MULTILINE,
)
# A person's refusal of a call, as LangChain, Claude Code, Codex and Gemini CLI word it.
_DECLINED = re.compile(
    r"\buser (?:has )?(?:rejected|declined|denied|cancell?ed|did not allow|doesn't want)"
    r"|\b(?:rejected|declined|denied|cancell?ed) by (?:the )?user",
    re.IGNORECASE,
)
_NOTHING_FOUND = re.compile(
    r"\W*(?:(?:no|0) (?:\w+ )?(?:results?|match(?:es)?|hits)\b|nothing (?:was )?(?:found|match))",
    re.IGNORECASE,
)
_UNDER_WAY = (
    r"(?:pending|running|queued|in[ _-]progress|processing|waiting|building|starting|deploying"
    r"|provisioning|not (?:yet )?(?:ready|finished|done|complete))\b"
)
_PENDING_RECORD = re.compile(
    rf"""['"](?:(?:status|state|phase)['"]: ?['"]{_UNDER_WAY}|done['"]: ?false)""", re.IGNORECASE
)
_PENDING = re.compile(
    rf"\b{_UNDER_WAY}"
    r"|(?:\A|\b(?:status|state|phase)\W+)(?!nothing|missing|failing)[a-z]+ing(?![\w ])",
    re.IGNORECASE,
)
_SUCCESS = re.compile(r"\b(?:pass(?:ed|es|ing)?|ok|succe\w+|done|saved|clean)\b", re.IGNORECASE)
_DOUBT = re.compile(r"(?<!no )(?<!0 )(?:fail|error|warning|false|expected)", re.IGNORECASE)
# What a framework puts around every result: tags, and notes in brackets or before a colon.
_WRAPPING = re.compile(r"</?\w+>|^\[.*\]$|\A.*:$", re.MULTILINE)
_QUOTED = re.compile(r"""(?<=['"`\[])[^'"`\[\]\n]{1,80}(?=['"`\]])|[\w-]*+[/._][\w/.-]++""")
# Any figure in an error may be a counter, except a count of tests.
_COUNTER = re.compile(r"(?<![\w=])[a-z_]*+\d\w*+(?! (?:fail|pass|error|test))", re.IGNORECASE)
_NUMERIC_ARGUMENT = re.compile(r'(?<==)"?(\d+)"?[,)]')


def outcome_of(result: str, marked_as_error: bool) -> ResultKind:
    if _DECLINED.search(result[:_OPENING]):
        return "declined"
    ends = result if len(result) <= 2 * _ENDS else f"{result[:_ENDS]}\n{result[-_ENDS:]}"
    body = _WRAPPING.sub("", ends).strip()
    has_words = body not in ("", "0", "1")
    is_short = len(body) <= _SHORT
    opening = body[: _SHORT if is_short else 40]
    if marked_as_error or _FAILURE.search(ends) or _COMPLAINT.search(opening):
        # With no message, as from a search that finds nothing, one failure is like any other.
        return "failure" if marked_as_error or has_words else "other"
    says_so = is_short and _PENDING.search(body) and not _SUCCESS.search(body)
    if says_so or (body.startswith("{") and _PENDING_RECORD.search(ends.partition("[")[0])):
        return "pending"
    is_well = not has_words or (_SUCCESS.search(body[-_SHORT:]) and not _DOUBT.search(body))
    return "success" if is_well else "other"


def is_informative(result: str) -> bool:
    """A short result may only acknowledge a call, and so is the same for any amount of work."""
    return len(result) > _SHORT or bool(_NOTHING_FOUND.match(result))


def without_noise(result: str, outcome: ResultKind) -> str:
    """In a short answer, an id or a lone measurement may be the very thing that was asked for."""
    if outcome in ("failure", "pending") or is_informative(result) or "[]" in result:
        return _NOISE.sub("#", result)
    rest = _NOISE.sub(lambda noise: noise["id"] or "#", result)
    return rest if re.findall(r"[^\W\d]+", rest)[1:] or outcome == "success" else result


def shape_of(error: str, call: str) -> tuple[str, bool]:
    """The error without counters or what it quotes from the call, and whether it quoted any."""
    general = _QUOTED.sub(lambda quoted: "#" if quoted[0] in call else quoted[0], error)
    ids = {*_NUMERIC_ARGUMENT.findall(call)}  # A batch may well miss one record after another.
    return _COUNTER.sub(lambda each: each[0] if each[0] in ids else "#", general), general != error
