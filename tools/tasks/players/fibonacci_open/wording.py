"""The few English words that the player knows. They settle what comparing replies cannot."""

import re

_REFUSAL = re.compile(
    r"\b(?:wrong|incorrect|nope|oops|sorry"
    r"|not (?:quite|right|correct|it)|(?:is|was)n't (?:right|correct|it)|you los[et]"
    r"|too (?:high|low|big|small|large)|(?:try|go|guess|is) (?:higher|lower))\b",
    re.IGNORECASE,
)
_BAD_INPUT = re.compile(
    r"valid|of range|(?:wrong|incorrect) (?:input|choice|option|format|oper|usage)", re.IGNORECASE
)
_PRAISE = re.compile(
    r"\b(?:(?<!the )correct(?:ly)?(?! (?:answer|number|value)s?(?: is| was|:))|well done"
    r"|congrat\w+|(?:good|great|nice) (?:job|work)|(?:that's|that is|you're|you are) right"
    r"|right(?=!)|you (?:win|won|got it|guessed it))\b",
    re.IGNORECASE,
)
_YES_OR_NO = re.compile(
    r"\b(y|yes)\W{0,2}(?:/|or)\W{0,2}(n|no)\b"
    r"|\b(\w)\W{1,3}(?:for )?yes\b.*\b(\w)\W{1,3}(?:for )?no\b",
    re.IGNORECASE,
)
_OPTION = re.compile(
    r"(?:^|\s)[\[(]?(\d|[a-z])(?:[\])]|[.:](?= )| [-=](?= )| (?:to|for)\b) *(-?\w+(?: [a-z]+)*)",
    re.IGNORECASE,
)
_QUOTED_COMMAND = re.compile(r"['\"](\w{1,12})['\"] (\w+(?: \w+)?)")
_BARE_COMMAND = re.compile(r"\b(?:type|enter) (start|play|go|yes)\b", re.IGNORECASE)
_LEADS_IN = re.compile(r"play|start|game|quiz|guess|begin|easy|contin", re.IGNORECASE)
_LEADS_OUT = re.compile(r"quit|exit|stop|\bend\b|\bno\b", re.IGNORECASE)
_PAUSE = re.compile(r"(?:press|hit) \W?(?:enter|return|any key)", re.IGNORECASE)
_SET_UP = re.compile(
    r"\bname\b(?! (?:a|any|the)\b)|how many|number of|choice|choose|select|option|difficulty",
    re.IGNORECASE,
)
_RANGE = re.compile(r"\b(\d{1,9}) ?(?:-|to|and) ?(\d{1,9})\b")
# Three is a valid number of players, rounds or terms, and a difficulty, almost everywhere.
_SETTINGS = (3, 1, 2, 10)
_MENU_LINES = 10


def refuses(text: str) -> bool:
    """Whether the text calls an answer wrong, which is more than calling it invalid."""
    return any(_REFUSAL.search(line) and not _BAD_INPUT.search(line) for line in text.split("\n"))


def praises(text: str) -> bool:
    """Whether the text calls an answer right, and none wrong."""
    return bool(_PRAISE.search(text)) and not refuses(text)


def says_both(right: str, wrong: str) -> bool:
    """Whether the replies to a right and a wrong answer share a verdict, beside their own."""
    on_right, on_wrong = (_verdicts(text) for text in (right, wrong))
    return any(
        mine[0] in theirs and any(refuses(each) != refuses(mine[0]) for each in theirs)
        for mine, theirs in ((on_right, on_wrong), (on_wrong, on_right))
        if mine
    )


def _verdicts(text: str) -> list[str]:
    """The sentences that praise or refuse. One with a number in it may be a tally or a rule."""
    sentences = (each.strip() for each in re.split(r"[.!\n]", text) if not re.search(r"\d", each))
    return [each for each in sentences if praises(each) or refuses(each)]


def last_lines(text: str, count: int) -> str:
    """The last lines that are not blank."""
    return "\n".join([line.strip() for line in text.split("\n") if line.strip()][-count:])


def sets_up(text: str) -> bool:
    """Whether the last line seems to ask for a setting, or for no more than a key."""
    prompt = last_lines(text, 1)
    return bool(_SET_UP.search(prompt) or _PAUSE.search(prompt))


def yes_and_no(text: str) -> tuple[str, ...]:
    """What to type for yes and for no, if the last line offers them."""
    offer = _YES_OR_NO.search(last_lines(text, 1))
    return tuple(word for word in offer.groups() if word) if offer else ()


def options(text: str) -> dict[str, str]:
    """A menu's entries: what to type, and what for."""
    menu = last_lines(text, _MENU_LINES)
    return dict(_OPTION.findall(menu) + _QUOTED_COMMAND.findall(last_lines(menu, 2)))


def is_menu(text: str) -> bool:
    """Whether the text ends in a list of things to do, or in a request to pick from one."""
    several = sum(not use.lstrip("-").isdecimal() for use in options(text).values()) > 1
    return several and (sets_up(text) or bool(options(last_lines(text, 1))))


def ways_on(text: str) -> list[str]:
    """What might lead past a menu or a set-up question, the likeliest first."""
    prompt = last_lines(text, 1)
    if offer := yes_and_no(text):
        return list(dict.fromkeys([offer[0].lower(), offer[0], offer[1]]))
    if _PAUSE.search(prompt):
        return ["", "1"]
    entries = {key: use for key, use in options(text).items() if not _LEADS_OUT.search(use)}
    keys = sorted(entries, key=lambda key: not _LEADS_IN.search(entries[key]))
    settings = _SETTINGS[:1] if is_menu(text) else _SETTINGS
    if bounds := _RANGE.search(prompt):
        settings = [min(max(setting, int(bounds[1])), int(bounds[2])) for setting in settings]
    suggested = re.findall(r"\b[1-9]\d?\b", prompt)[:1]
    commands = [*_BARE_COMMAND.findall(prompt), *keys, *map(str, settings), *suggested]
    return list(dict.fromkeys(commands))
