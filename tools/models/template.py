"""Carries a model's own chat template over to Ollama, whose templates are Go's and not Jinja.

The template is rendered on a sample conversation. What it puts between the messages is the layout.
A date in the template stays that of the import.
"""

import json
import re
from collections.abc import Sequence
from datetime import datetime
from pathlib import Path

from jinja2 import TemplateError
from jinja2.sandbox import ImmutableSandboxedEnvironment

from ..text import read_text
from .weights import read_metadata

_MARK = re.compile(r"@@message(\d)@@")
_CHAT = ("user", "assistant", "user")
_SPECIAL_TOKEN = re.compile(r"\s*(<[^<>\s]+>)")
_END = "{{ end }}"
# Ollama learns from this that the model can think, and between which tags.
_THOUGHT = "{{ if .Thinking }}<think>{{ .Thinking }}</think>{{ end }}"


def layout_of(files: Sequence[Path]) -> tuple[str | None, list[str]]:
    """A template for Ollama, if the model's own can be carried over, and its stop tokens."""
    try:
        return translate(*_template_and_end_token(files))
    except Exception:  # A template is a stranger's program, and may fail in any way.
        return None, []


def translate(jinja: str, end_token: str) -> tuple[str, list[str]]:
    """A last message from the assistant is left open, for the model to continue."""
    environment = ImmutableSandboxedEnvironment(
        trim_blocks=True, lstrip_blocks=True, extensions=["jinja2.ext.loopcontrols"]
    )
    # Transformers adds a tag that only marks what to train on.
    own = environment.from_string(re.sub(r"(\{%-?\s*(?:end)?)generation\b", r"\1with", jinja))

    def between(roles: Sequence[str], thinks: bool) -> list[str]:
        text = own.render(
            messages=[{"role": role, "content": f"@@message{n}@@"} for n, role in enumerate(roles)],
            add_generation_prompt=roles[-1] == "user",
            enable_thinking=thinks,
            thinking=thinks,
            bos_token="",  # Ollama adds it.
            eos_token=end_token,
            strftime_now=datetime.now().strftime,
        )
        if [*map(int, _MARK.findall(text))] != [*range(len(roles))]:
            raise TemplateError("a message is left out or moved")
        return _MARK.split(text)[::2]

    def in_go(thinks: bool) -> str:
        opening, asked, answered, cue = map(_literal, between(_CHAT, thinks))
        try:
            before, after = map(_literal, between(("system", *_CHAT), thinks)[:2])
        except TemplateError:  # It has no system role, so the first request carries that text.
            before, after = opening, _literal("\n\n")
        return (
            f"{{{{ if .System }}}}{before}{{{{ .System }}}}{after}{{{{ else }}}}{opening}{_END}"
            "{{ range $i, $m := .Messages }}{{ $left := len (slice $.Messages $i) }}"
            '{{ if eq .Role "user" }}{{ .Content }}'
            f"{{{{ if le $left 2 }}}}{cue}{{{{ else }}}}{asked}{_END}"
            f'{{{{ else if eq .Role "assistant" }}}}{_THOUGHT if "think>" in jinja else ""}'
            f"{{{{ .Content }}}}{{{{ if gt $left 1 }}}}{answered}{_END}{_END}{_END}"
        )

    on, off = in_go(True), in_go(False)
    template = on if on == off else f"{{{{ if .Think }}}}{on}{{{{ else }}}}{off}{_END}"
    stop = _SPECIAL_TOKEN.match(between(_CHAT[:2], False)[-1])
    return template, [stop[1]] if stop else []


def _literal(text: str) -> str:
    """Ollama looks for some formats' tokens in a template's plain text, so that is kept plain."""
    return re.sub(r"\{+", lambda braces: f'{{{{ "{braces[0]}" }}}}', text)


def _template_and_end_token(files: Sequence[Path]) -> tuple[str, str]:
    if files[0].suffix.lower() == ".gguf":
        about = read_metadata(files[0])
        end = about["tokenizer.ggml.tokens"][about["tokenizer.ggml.eos_token_id"]]
        return about["tokenizer.chat_template"], end
    named = {file.name: file for file in files}
    about = json.loads(read_text(named["tokenizer_config.json"]))
    apart, end = named.get("chat_template.jinja"), about.get("eos_token") or ""
    jinja = read_text(apart) if apart else about["chat_template"]
    if isinstance(jinja, list):
        jinja = {each["name"]: each["template"] for each in jinja}["default"]
    return jinja, end["content"] if isinstance(end, dict) else end
