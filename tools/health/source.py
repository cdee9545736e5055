"""Separates the source code in a message from its prose, in any programming language."""

import re
from dataclasses import dataclass

from ..replies import Block, c_blocks, split_reply
from ..syntax.lexer import tokens

_LABELS = {
    "C": "c h cpp c++ cc cxx hpp",  # Models label plain C as C++, so the content decides.
    "C#": "csharp cs c#",
    "Go": "go golang",
    "Java": "java",
    "JavaScript": "javascript js jsx typescript ts tsx",
    "Kotlin": "kotlin",
    "PHP": "php",
    "Python": "python python3 py",
    "Ruby": "ruby",
    "Rust": "rust rs",
    "Swift": "swift",
}
_LANGUAGE_OF = {label: name for name, labels in _LABELS.items() for label in labels.split()}
LANGUAGES = (*_LABELS, "C++")
_TELLTALE = re.compile(
    r"\n(?:(#include\s*<(?:iostream|vector|string|bits/.*)>|using namespace)"
    r"|(def \w+\(.*:\n)|(public class ))"
)
_TOLD = ("C++", "Python", "Java")  # By the telltale's group.
_TEXT_LABEL = re.compile(r"(?:ba)?sh|shell|console|output|(?:plain)?te?xt|markdown|md|json")
_STATEMENT = re.compile(r"[;{}]$", re.M)
_SLASH_COMMENTS = set(LANGUAGES) - {"Python", "Ruby"}
_HASH_COMMENT = re.compile(r"^[ \t]*+#.*|\s#[^\n\"'#]*+$", re.M)
_FUNCTION = re.compile(r"\b(?!if|for|while|switch)\w+ \( [^(){};]*\) \{|\b(?:def|fn|func) \w+ \(")


@dataclass(frozen=True)
class Source:
    """`text` is the tokens joined by spaces, so that comments and layout make no difference."""

    text: str = ""
    size: int = 0
    languages: tuple[str, ...] = ()

    @property
    def defines_function(self) -> bool:
        """Whether this is more than quoted statements."""
        return bool(_FUNCTION.search(self.text))

    @property
    def has_main(self) -> bool:
        return " main (" in self.text


def separate(text: str, *, search_thinking: bool) -> tuple[str, Source]:
    """Return the prose and the code. Shell commands, JSON and program output count as prose."""
    reply = split_reply(text)
    blocks = reply.blocks
    if search_thinking and not blocks and not reply.prose:
        blocks = c_blocks(split_reply(reply.thinking).blocks)
    prose = [reply.prose]
    found: list[str] = []
    languages: set[str] = set()
    for block in blocks:
        language = _language(block)
        if not language and _is_text(block):
            prose.append(block.code)
        elif language in _SLASH_COMMENTS or not (language or block.label):
            found += tokens(block.code)
        else:
            # Indentation may be syntax here, and `//` may divide.
            code = _HASH_COMMENT.sub("", block.code) if language else block.code
            for line in filter(str.strip, code.split("\n")):
                found += [str(len(line) - len(line.lstrip())), *re.findall(r"\w+|\S", line)]
        languages |= {language} - {""}
    return "\n".join(prose).strip(), Source(" ".join(found), len(found), tuple(sorted(languages)))


def _is_text(block: Block) -> bool:
    if block.code.startswith("#!"):
        return False
    if block.label:
        return bool(_TEXT_LABEL.fullmatch(block.label))
    return not _STATEMENT.search(block.code)


def _language(block: Block) -> str:
    labelled = _LANGUAGE_OF.get(block.label, "")
    if labelled not in ("", "C"):
        return labelled
    if telltale := _TELLTALE.search(f"\n{block.code}"):
        return _TOLD[(telltale.lastindex or 1) - 1]
    return labelled or ("C" if c_blocks([block]) else "")
