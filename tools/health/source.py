"""Separates the source code in a message from its prose, in any programming language."""

import re
from dataclasses import dataclass

from ..c.find import c_blocks
from ..c.lexer import tokens
from ..c.reply import Block, split_reply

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
_TELLTALES = {
    "C++": re.compile(
        r"^(?:#include\s*<(?:iostream|vector|string|bits/.*)>|using namespace)", re.M
    ),
    "Python": re.compile(r"^def \w+\(.*:$", re.M),
    "Java": re.compile(r"^public class ", re.M),
}
_SLASH_COMMENTS = set(LANGUAGES) - {"Python", "Ruby"}
_HASH_COMMENT = re.compile(r"(?:^|\s)#[^\n\"']*$|^\s*#.*", re.M)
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
        """Whether this is offered as a whole program."""
        return " main (" in self.text


def separate(text: str, *, search_thinking: bool) -> tuple[str, Source]:
    """Return the prose and the code. Commands, data and program output count as prose."""
    reply = split_reply(text)
    blocks = reply.blocks
    if search_thinking and not blocks and not reply.prose:
        blocks = c_blocks(split_reply(reply.thinking).blocks)
    prose = [reply.prose]
    found: list[str] = []
    languages: set[str] = set()
    for block in blocks:
        if not (language := _language(block)):
            prose.append(block.code)
            continue
        languages.add(language)
        if language in _SLASH_COMMENTS:
            found += tokens(block.code)
        else:
            # Indentation is syntax here, and `//` divides.
            for line in filter(str.strip, _HASH_COMMENT.sub("", block.code).split("\n")):
                found += [str(len(line) - len(line.lstrip())), *re.findall(r"\w+|\S", line)]
    return "\n".join(prose).strip(), Source(" ".join(found), len(found), tuple(sorted(languages)))


def _language(block: Block) -> str:
    labelled = _LANGUAGE_OF.get(block.label, "")
    if labelled not in ("", "C"):
        return labelled
    told = next((name for name, sign in _TELLTALES.items() if sign.search(block.code)), "")
    return told or labelled or ("C" if c_blocks([block]) else "")
