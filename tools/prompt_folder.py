"""Reads a folder of the user's own prompts."""

from pathlib import Path

from ..prompts import prompt_names
from .errors import InputError, suggestion
from .text import read_text


def read_prompts(folder: Path) -> dict[str, str]:
    # A copy from a Mac has a hidden `._NAME.txt` beside each file.
    files = sorted(folder.glob("[!.]*.[tT][xX][tT]"))
    if not files:
        raise InputError(f"{folder}: not a folder with NAME.txt files.")
    prompts: dict[str, str] = {}
    for file in files:
        if file.stem not in prompt_names():
            hint = suggestion(file.stem, prompt_names())
            raise InputError(f"{file}: there is no prompt '{file.stem}'.{hint}")
        prompts[file.stem] = read_text(file).strip()
    return prompts
