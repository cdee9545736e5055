"""Recognises the C library's names, which no reply is expected to supply."""

import re

# A name that is left out costs only tokens: the reply that uses it is read to its end.
_STANDARD = re.compile(
    r"""[A-Z_][A-Z\d_]* | \w+_t | _\w+
    | (?:std\w+|string|math|time|ctype|limits|assert|errno|unistd)\.h
    | v?(?:f|s|sn)?w?(?:printf|scanf) | f?(?:get|put)w?(?:c|s|char) | getline | ungetc | perror
    | f(?:open|close|flush|read|write|seek|tell|eof|error) | rewind | setv?buf | std(?:in|out|err)
    | (?:m|c|re)alloc | free | exit | abort | assert | errno | system | qsort | bsearch | s?rand
    | ato(?:i|l|ll|f) | strto(?:u?ll?|d|f|k) | strn?(?:len|cpy|cat|cmp|casecmp|dup)
    | str(?:r?chr|str|c?spn|pbrk) | mem(?:set|cpy|move|cmp|chr) | to(?:lower|upper)
    | is(?:alpha|alnum|x?digit|space|lower|upper|punct|print|nan|inf) | l{0,2}abs
    | (?:sqrt|cbrt|pow|exp|log|log2|log10|a?(?:sin|cos|tan)|atan2|hypot|floor|ceil|trunc)[fl]?
    | (?:l{0,2}round|fabs|fmod|fmin|fmax)[fl]? | time | clock | u?sleep | tm | va_\w+""",
    re.VERBOSE,
)


def is_standard(name: str) -> bool:
    """Whether a name or a header is, by its look, the library's. Any macro's name counts."""
    return bool(_STANDARD.fullmatch(name))
