"""Splits a model's reply into thinking, prose and blocks of code."""

import re
import textwrap
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from .syntax.lexer import is_balanced, scan, tokens
from .syntax.outline import LOCAL_INCLUDE, definitions, functions

# After a quotation mark a tag is only being mentioned, unless the mark ends a fence.
_THINK_TAG = re.compile(r"<(?:(?<![\"`]<)|(?<=```<))(/?)think(?:ing)?>", re.IGNORECASE)
_LITERAL = re.compile(r'"(?:\\.|[^"\\\n])*"|/\*(?s:.*?)\*/|(?<![^\s;{}])//.*')
# Models open a fence at the end of a sentence and close one at the end of a line of code.
_OPENING = re.compile(r"((?<!`)`{3,}+|^[ \t]*~{3,}+)([^\n`]*+)\n", re.MULTILINE)
_FILE_NAME = re.compile(r"(?<![\w.-])([\w-]+\.[ch])(?![\w-]|\.\w)")
_CODE_START = re.compile(
    r"^[ \t]*(?:#[ \t]*(?:include[ \t]*[<\"]|define\s|ifndef\s)|typedef\s|struct\s+\w+\s*\{"
    r"|(?:(?:static|const|unsigned|long)[ \t]+){0,3}(?:void|int|long|char|float|double|bool)"
    r"[ \t*]+\w+[ \t]*(?:\([^()\n]*\)\s*[{;]|[=;\[]))",
    re.MULTILINE,
)
_C_LABELS = {"", "c", "h", "cpp", "c++", "cc", "cxx", "hpp", "c89", "c99", "c11", "c17", "objc"}
_C_SHAPE = re.compile(
    r"^[ \t]*#[ \t]*(?:include[ \t]*[<\"]|define\s|ifndef\s)"
    r"|^[ \t]*(?:typedef\s|struct\s+\w+\s*\{|main\s*\([^()]*\)\s*\{)"
    r"|^[ \t]*(?:(?:static|const|unsigned|long|struct)[ \t]+){0,3}"
    r"(?:void|int|long|char|float|double|bool|\w+_t)[ \t*]+\w+\s*\([^()]*\)\s*[{;]",
    re.MULTILINE,
)
_FILE_OPENING = re.compile(
    r"#[ \t]*(?:include|define|if|ifdef|ifndef|pragma)\b|main\s*\("
    r"|(?:typedef|struct|enum|union|static|extern|const|unsigned|long|int|char|void|double)\s"
)
_COMMENTS_ABOVE = re.compile(
    r"(?:^[ \t]*(?://.*|/\*(?:(?!\*/)[\s\S]){0,4000}\*/)[ \t]*\n)+\Z", re.MULTILINE
)
_OTHER_LANGUAGE = re.compile(
    r"^[ \t]*(?:public\s+(?:class|static)|import\s+\w|def\s+\w+\()", re.MULTILINE
)


@dataclass(frozen=True)
class Block:
    """A stretch of code in any language, fenced or not."""

    code: str
    label: str = ""
    file_name: str = ""
    closed: bool = True
    # The line above it and its fence's label, which may give a path or a file that is not C.
    heading: str = field(default="", compare=False)
    start: int = field(default=0, compare=False)  # In the text that it was found in.


@dataclass(frozen=True)
class Reply:
    """`prose` and `blocks` are what the model said outside its thinking."""

    prose: str
    blocks: tuple[Block, ...]
    thinking: str


def split_thinking(text: str) -> tuple[str, str]:
    """Return (answer, thinking). Either tag may be missing, as it often is in real replies."""
    answer: list[str] = []
    thinking: list[str] = []
    inside, position = False, 0
    for tag in _THINK_TAG.finditer(text):
        closing = bool(tag[1])
        if not closing and text[max(0, tag.start() - 2) : tag.start()].rstrip(" ")[-1:].isalpha():
            continue  # In the middle of a sentence, the tag is only being mentioned.
        if _is_in_a_literal(text, tag):
            continue
        (thinking if inside or closing else answer).append(text[position : tag.start()])
        inside, position = not closing, tag.end()
    (thinking if inside else answer).append(text[position:])
    return "".join(answer), "\n".join(thinking)


def counted_part(text: str, finished: bool) -> str:
    """A reply, as far as it may be acted on. Thinking alone counts only if the reply finished."""
    answer, thinking = split_thinking(text)
    if answer.strip():
        return text
    return thinking if finished else ""


def split_reply(text: str) -> Reply:
    answer, thinking = split_thinking(text.replace("\r\n", "\n"))
    prose, blocks = split_code(_with_plain_spaces(answer))
    return Reply(prose.strip(), tuple(blocks), thinking.strip())


def answer_of(text: str) -> str:
    """What a reply says outside its thinking. Thinking that never closed is all the answer."""
    answer, thinking = split_thinking(text.replace("\r\n", "\n"))
    return _with_plain_spaces(answer if answer.strip() else thinking)


def split_code(answer: str) -> tuple[str, list[Block]]:
    prose, blocks = _split_fences(answer)
    if not any("{" in block.code for block in blocks):
        prose, bare = _split_bare_code(prose)
        blocks += (replace(each, start=max(answer.find(each.code), 0)) for each in bare)
    return prose, blocks


def is_source_file(text: str) -> bool:
    """Whether the text opens and closes as C does, with no fence or other file inside."""
    first = next(scan(text), None)
    if first is None or not _FILE_OPENING.match(text, first.start()):
        return False
    found = tokens(text)
    closes = found[-1] in ("}", ";", "endif") or not is_balanced(text)
    if not closes or "{" not in found or "`" in found:
        return False
    mains = sum((each.kind, each.name) == ("function", "main") for each in definitions(text))
    several = any(text.count(name) > 1 for name in LOCAL_INCLUDE.findall(text))
    return (mains <= 1 or "endif" in found) and not several


def c_blocks(blocks: Sequence[Block]) -> list[Block]:
    """The blocks that hold C, judged by their content, since labels are often wrong."""
    return [block for block in blocks if _is_c(block)]


def _is_c(block: Block) -> bool:
    if not _C_SHAPE.search(block.code) or _OTHER_LANGUAGE.search(block.code):
        return block.label == "c" and bool(functions(block.code))
    has_includes = block.code.lstrip().startswith("#include")
    return block.label in _C_LABELS or bool(block.file_name) or has_includes


def _is_in_a_literal(text: str, tag: re.Match[str]) -> bool:
    """Whether a string or a comment of C holds the tag."""
    start = max(text.rfind("\n", 0, tag.start()) + 1, tag.start() - 400)
    for found in _LITERAL.finditer(text[start : tag.end() + 400].partition("\n")[0]):
        if found.start() < tag.start() - start < found.end():
            return True
    return False


def _with_plain_spaces(text: str) -> str:
    """Code that is indented with no-break spaces would not compile. In a literal they are meant."""
    if "\xa0" not in text:
        return text
    return re.sub(f"{_LITERAL.pattern}|\xa0", lambda x: " " if x[0] == "\xa0" else x[0], text)


def _split_fences(text: str) -> tuple[str, list[Block]]:
    prose: list[str] = []
    blocks: list[Block] = []
    position = 0
    mark = "" if "~~~" in text else "```"
    while opening := _search(_OPENING, mark, text, position):
        before = text[position : opening.start()]
        fence, info = opening[1].strip(), opening[2].strip()
        run = f"(?<!{fence[0]}){fence}{fence[0]}*+"
        end = re.compile(rf"{run}(?=[ \t]*$)|^[ \t]*{fence}", re.MULTILINE)
        closing = _search(end, fence, text, opening.end())
        code = text[opening.end() : closing.start() if closing else len(text)]
        if spilled := re.search(r"#\s*include.*", info):
            code, info = f"{spilled[0]}\n{code}", info[: spilled.start()]
        if before.rstrip(" ").endswith(">"):  # The fence is inside a quotation.
            code = re.sub(r"(?m)^[ \t]*> ?", "", code)
        if not info and code[:2].lower() == "c\n":
            info, code = "c", code[2:]
        label = re.split(r"[\s:{]", info, maxsplit=1)[0].lower()
        name = _file_name(info, code, before)
        prose.append(before)
        code = textwrap.dedent(code) if code[:1].isspace() else code
        heading = before.rstrip().rpartition("\n")[2] + f"\n{info}"
        is_closed = closing is not None
        blocks.append(Block(code.strip("\n"), label, name, is_closed, heading, opening.start()))
        position = closing.end() if closing else len(text)
        if closing and re.compile(r"(?i:c|cpp|c\+\+)[ \t]*\n").match(text, position):
            position = closing.start()  # A labelled fence opens a block, even inside another.
    return "".join([*prose, text[position:]]), blocks


def _search(pattern: re.Pattern[str], mark: str, text: str, start: int) -> re.Match[str] | None:
    """Skip to the first line with the mark, which `str.find` reaches far sooner."""
    place = text.find(mark, start)
    return pattern.search(text, max(start, text.rfind("\n", start, place))) if place >= 0 else None


def _file_name(info: str, code: str, before: str) -> str:
    """A block is named on its fence, in a first comment, or in the line of text above it."""
    first_line = code.lstrip().partition("\n")[0]
    comment = first_line if first_line.startswith(("//", "/*")) else ""
    heading = before.rstrip().rpartition("\n")[2]
    for place in (info, comment, heading):
        if names := _FILE_NAME.findall(place):
            return names[-1]
    return ""


def _split_bare_code(text: str) -> tuple[str, list[Block]]:
    prose: list[str] = []
    blocks: list[Block] = []
    position = 0
    while start := _CODE_START.search(text, position):
        end, closed = _code_end(text, start.start())
        if not end:
            break
        above = _COMMENTS_ABOVE.search(text, max(position, start.start() - 4000), start.start())
        begins = (above or start).start()
        before, code = text[position:begins], text[begins:end]
        prose.append(before)
        heading = before.rstrip().rpartition("\n")[2]
        blocks.append(Block(code.strip("\n"), "", _file_name("", code, before), closed, heading))
        position = end
    return "".join([*prose, text[position:]]), blocks


def _code_end(text: str, start: int) -> tuple[int, bool]:
    """Unfenced code runs to the last closing brace that no more code follows."""
    depth = end = 0
    for token in scan(text, start):
        if token[0] == "{":
            depth += 1
        elif token[0] == "}" and depth:
            depth -= 1
            end = token.end()
        elif depth == 0 and token[0] == ";" and end:
            end = token.end()
        elif depth == 0 and end and _starts_prose(text, token.start()):
            break
    return (len(text), False) if depth else (end, True)


def _starts_prose(text: str, position: int) -> bool:
    line_start = text.rfind("\n", 0, position) + 1
    if text[line_start:position].strip():
        return False
    line = text[position : position + 300].partition("\n")[0]
    line = re.split(r"//|/\*", line)[0].rstrip()
    is_directive = re.match(r"#[a-z]", line)
    is_declaration = re.fullmatch(r"[\w \t*]+(\([^()]*\)?)?[ \t]*(\{.*)?|.*[;{,]", line)
    return not (is_directive or is_declaration)
