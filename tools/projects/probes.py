"""Puts probes in a project's sources, and reads which lines each statement of a test has run.

gcov counts for a whole process, and loses its counts in a crash. Most test programs make all their
checks in one process and abort at the first that fails, so it cannot tell those checks apart.
"""

import re
from bisect import bisect
from collections import Counter, defaultdict
from collections.abc import Collection
from dataclasses import dataclass
from itertools import chain

from tree_sitter import Node

from ..syntax.lexer import tokens
from ..syntax.outline import functions, parsable
from ..syntax.tree import parse, spliced, walk
from .checks import test_code

# It includes nothing, so that the file's own feature macros still come first. A line reports once
# in each step. A step is a statement of a test, the first 300 times that it runs. Steps show among
# the tests' words too, where those go to /dev/pts. Words that go to a harness are copied for that.
_RUNTIME = r"""#ifndef PAIRWATCH_PROBES
#define PAIRWATCH_PROBES
extern int pw_open(const char *, int, ...) __asm__("open"), pw_pid(void) __asm__("getpid"),
    pw_print(int, const char *, ...) __asm__("dprintf"),
    *pw_errno(void) __asm__("__errno_location");
extern long pw_link(const char *, char *, unsigned long) __asm__("readlink");
struct pw_part { const char *text; unsigned long size; };
extern long pw_write(int, struct pw_part *, int) __asm__("writev"),
    pw_read(int, void *, unsigned long, long) __asm__("pread");
extern char *pw_env(const char *) __asm__("getenv");
struct pw_io { void *read; long (*write)(void *, const char *, unsigned long); void *seek, *end; };
extern void *pw_out __asm__("stdout"), *pw_err __asm__("stderr"),
    *pw_stream(void *, const char *, struct pw_io) __asm__("fopencookie") __attribute__((weak)),
    pw_by_line(void *) __asm__("setlinebuf"), pw_buffer(void *, char *) __asm__("setbuf");
extern int pw_on_exit(void (*)(int, void *), void *) __asm__("on_exit") __attribute__((weak));
__attribute__((weak)) int pw_step = 1, pw_log = 0, pw_words = 0;
static int pw_is_terminal(const char *link) {
    char path[6];
    return pw_link(link, path, 6) == 6 && path[1] == 'd' && path[5] == 'p';
}
static void pw_exit(int code, void *none) {
    pw_print(pw_log, "%d exit %d\n", pw_pid(), code);
    if (pw_is_terminal("/proc/self/fd/1")) pw_print(1, "\001%d.0\002", pw_pid());
}
static void pw_uses(const char *text, long size) {
    long at = 0;
    for (; at < size; at++)
        if (!at || !text[at - 1]) pw_print(pw_log, "%d uses %s\n", pw_pid(), text + at);
}
static void pw_begin(void) {
    char command[1000] = {0}, in[1000] = {0}, out[1000] = {0};
    int file = pw_open("/proc/self/cmdline", 02000000);
    if (pw_on_exit) pw_on_exit(pw_exit, 0);
    pw_log = pw_open(pw_env("PAIRWATCH_TRACE"), 02101, 0600);
    pw_uses(command, pw_read(file, command, 999, 0));
    pw_uses(in, pw_link("/proc/self/fd/0", in, 999));
    pw_uses(out, pw_link("/proc/self/fd/1", out, 999));
}
static long pw_tee(void *file, const char *text, unsigned long size) {
    struct pw_part part;
    part.text = text, part.size = size;
    pw_print(pw_words, "\001%d.%d\002%.*s", pw_pid(), pw_step, (int)size, text);
    return pw_write((int)(long)file, &part, 1);
}
static void pw_copy_words(void) {
    struct pw_io io = {0, pw_tee, 0, 0};
    pw_words = pw_open(pw_env("PAIRWATCH_WORDS"), 02101, 0600);
    if (!pw_is_terminal("/proc/self/fd/1")) pw_by_line(pw_out = pw_stream((void *)1, "w", io));
    if (!pw_is_terminal("/proc/self/fd/2")) pw_buffer(pw_err = pw_stream((void *)2, "w", io), 0);
}
static int pw_probe(int *seen, int is_step, int file, int line) {
    int error = *pw_errno();
    if (pw_step > 20000 || (is_step ? *seen == 300 : *seen == pw_step)) return 0;
    if (!pw_log) pw_begin();
    if (is_step && !pw_words && pw_on_exit && pw_env("PAIRWATCH_WORDS")) pw_copy_words();
    *seen = is_step ? *seen + 1 : pw_step;
    pw_step += is_step;
    if (is_step && pw_is_terminal("/proc/self/fd/1"))
        pw_print(1, "\001%d.%d\002", pw_pid(), pw_step);
    pw_print(pw_log, "%d %d %d %d %d\n", pw_pid(), pw_step, is_step, file, line);
    *pw_errno() = error;
    return 0;
}
#endif
#line 1
"""
_PROBE = "({{ static int pw_seen; pw_probe(&pw_seen, {is_step:d}, {file}, {line}); }})"
_STATEMENTS = ("expression_statement", "return_statement", "break_statement", "continue_statement")
_BLOCKS = ("compound_statement", "case_statement")
_DECISIONS = [f"{kind}_statement" for kind in ("if", "while", "do", "for", "switch")]
_TAKES_NOTHING = re.compile(r"\(\s*(?:void|void\s*\*\*\s*\w+)?\s*\)|^[A-Z_]+\s*\(")
_TEST = re.compile(r"(?i)^test|_test$")
_RECORD = re.compile(rb"^(\d+) (\d+) ([01]) (\d+) (\d+)$", re.MULTILINE)
_MARK = re.compile("\x01(\\d+)\\.(\\d+)\x02")
_EXIT = re.compile(rb"^(\d+) exit (-?\d+)$", re.MULTILINE)
_USE = re.compile(rb"^(\d+) uses (?:.*/)?([\w-]{2,})[^/\n]*$", re.MULTILINE)
_OTHERWISE = re.compile(r"#[ \t]*el(?:se|if).*\s*\Z")
_DIRECTIVE = re.compile(r"^[ \t]*#[ \t]*(?:define|if|el|endif)(?:.*\\\n)*.*", re.MULTILINE)

Line = tuple[int, int]  # A file's place in the list of those with probes, and a line of it.


@dataclass
class Step:
    """One statement of a test, as it ran once."""

    at: Line
    process: int
    covered: dict[Line, int]  # Each with its place in the trace.
    printed: str = ""
    copied: str = ""  # What it gave to a file or a pipe.
    fails: bool = False


def probed(source: str, file: int, is_test: bool, spared: Collection[int] = ()) -> str:
    """Line numbers stay as they are. A function that holds a line in `spared` is left alone."""
    own = {name for each in test_code(source) for _, name in each.names}
    bodies = sorted(functions(source).values(), key=lambda each: each.body)
    stepped = _made_of_steps(source) if is_test or own else ()
    lines = [0, *(each.end() for each in re.finditer("\n", source))]
    avoided = [lines[line - 1] for line in spared if 0 < line <= len(lines)]
    code, spans = _DIRECTIVE.sub(lambda line: re.sub(".", " ", line[0]), parsable(source)), []
    for node in walk(parse(code), *_STATEMENTS, *_DECISIONS, "declaration"):
        start, end = node.start_byte, node.end_byte
        before = bodies[: bisect(bodies, start, key=lambda each: each.body)][-1:]
        function = next((each for each in before if start < each.end), None)
        is_step = is_test or bool(function and function.name in own)
        if function:
            is_helper = is_step and function.name not in stepped
            is_left = is_helper or any(function.start <= at < function.end for at in avoided)
        else:  # A framework's macro may stand for the head of a test.
            is_left = not (is_test and _is_in_a_block(node)) or bool(avoided)
        if is_left or node.has_error:
            continue
        condition = node.child_by_field_name("condition")
        first = condition if condition and node.type == "do_statement" else node
        probe = _PROBE.format(is_step=is_step, file=file, line=first.start_point.row + 1)
        is_body = node.parent and node.parent.type not in _BLOCKS
        if condition:
            spans += [
                (condition.start_byte,) * 2 + (f"({probe}, ",),
                (condition.end_byte,) * 2 + (")",),
            ]
        elif node.type == "declaration":
            does_work = any(walk(node, "call_expression" if is_step else "init_declarator"))
            spans += [(start, start, f"{probe}; ")] if does_work and not is_body else []
        elif node.type in _STATEMENTS:
            # In braces of its own, a macro that declares a variable would lose it.
            is_body = is_body or _OTHERWISE.search(source, max(start - 200, 0), start)
            spans.append((start, start, f"{{ {probe}; " if is_body else f"{probe}; "))
            spans += [(end, end, " }")] if is_body else []
    # At one offset, what closes has to come before what opens.
    spans.sort(key=lambda span: span[2] not in (" }", ")"))
    return _RUNTIME + spliced(source, *spans)


def _made_of_steps(source: str) -> set[str]:
    """A helper, or a callback, is part of the step that calls it.

    A test takes nothing, or else is named as one, and is used once at most, by no other test.
    """
    own = functions(source)
    words = {name: tokens(source[each.body : each.end]) for name, each in own.items()}
    uses, named = Counter(chain(*words.values())), {*filter(_TEST.search, own)}
    tests = {name for name in named if uses[name] < 2}.difference(*map(words.__getitem__, named))
    plain = {name for name, e in own.items() if _TAKES_NOTHING.search(source[e.start : e.body])}
    return {"main", *tests, *plain}


def deciding_line(source: str, line: int) -> int | None:
    """That of the condition on which this line's statement directly depends."""
    text = source.split("\n")[line - 1]
    start = line - 1, len(text) - len(text.lstrip(" \t}"))
    node = parse(source).descendant_for_point_range(start, start)
    while node and not (node.type in _DECISIONS and node.start_point.row < line - 1):
        node = node.parent
    condition = node and node.child_by_field_name("condition")
    return condition.start_point.row + 1 if condition else None


def _is_in_a_block(node: Node | None) -> bool:
    while node and node.type != "compound_statement":
        node = node.parent
    return node is not None


def read_steps(trace: bytes, output: str, copied: str) -> list[Step]:
    steps: dict[tuple[int, int], Step] = {}
    for place, record in enumerate(_RECORD.findall(trace)):
        process, number, is_step, *line = map(int, record)
        step = steps.setdefault((process, number), Step((-1, 0), process, {}))
        if is_step:
            step.at = line[0], line[1]
        else:
            step.covered[line[0], line[1]] = place
    printed, given = _by_step(output), _by_step(copied)
    for key, step in steps.items():
        step.printed, step.copied = "".join(printed[key]), "".join(given[key])
    return [*steps.values()]


def _by_step(words: str) -> defaultdict[tuple[int, int], list[str]]:
    found, (_, *parts) = defaultdict[tuple[int, int], list[str]](list), _MARK.split(words)
    for process, number, text in zip(parts[::3], parts[1::3], parts[2::3], strict=True):
        found[int(process), int(number)].append(text)
    return found


def users_of(names: Collection[str], trace: bytes) -> set[int]:
    """The processes with such a program, argument, input or output, whatever its extension."""
    return {int(process) for process, name in _USE.findall(trace) if name.decode() in names}


def exit_codes(trace: bytes) -> dict[int, int]:
    """By process. One that has crashed has none."""
    return {int(process): int(code) for process, code in _EXIT.findall(trace)}
