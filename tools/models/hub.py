"""Fetches a model from Hugging Face into an Ollama server."""

import hashlib
import logging
import re
from collections.abc import Iterator
from pathlib import Path

from ..errors import InputError, SetupError
from ..home import cache_folder
from .embedded import drop_half_made_files, store_lock
from .server import OllamaServer, checked

log = logging.getLogger("pairwatch")

_GGUF_PREFERENCE = ("q4_k_m", "q8_0", "")
_WEIGHT_FILES = re.compile(r"model[\w-]*\.safetensors|[\w.]+\.json|tokenizer\.model|\w+\.jinja")
_CHATML_STOPS = ["<|im_end|>", "<|im_start|>"]
# A last message from the assistant is left open, for the model to continue.
_CHATML = """\
{{- range $i, $m := .Messages }}{{ $last := eq (len (slice $.Messages $i)) 1 }}\
<|im_start|>{{ $m.Role }}
{{ $m.Content }}{{ if not (and $last (eq $m.Role "assistant")) }}<|im_end|>
{{ if $last }}<|im_start|>assistant
{{ end }}{{ end }}{{ end }}"""


class Refused(SetupError):
    """Hugging Face does not give this model out."""


def tag_for(repository: str) -> str:
    """The name under which a repository's model is kept in Ollama."""
    if not re.fullmatch(r"\w[\w-]*/\w[\w.-]*", repository, re.ASCII):
        raise InputError(f"'hf:{repository}' is not of the form hf:ORG/REPO.")
    return f"hf-{repository.lower()}:latest"


def fetch(repository: str, server: OllamaServer) -> None:
    """Download and import the model, unless the server has it. Whole files survive a kill."""
    tag = tag_for(repository)
    with store_lock():
        if tag in server.models():
            return
        drop_half_made_files()
        files = _download(repository)
        log.warning("Importing %s into Ollama, which may take a few minutes.", repository)
        chatml = any(_mentions_chatml(file) for file in files)
        with server.client(timeout=None) as client:
            client.create(
                tag,
                files={
                    file.name: _upload(server, file) for file in files if file.suffix != ".jinja"
                },
                quantize=None if files[0].suffix == ".gguf" else "q8_0",
                template=_CHATML if chatml else None,
                parameters={"stop": _CHATML_STOPS} if chatml else None,
            )
            if (client.show(tag).template or "").strip() in ("", "{{ .Prompt }}"):
                client.delete(tag)
                raise SetupError(
                    f"Ollama does not know the chat template of {repository}. "
                    "Use the model's Ollama tag instead."
                )


def _download(repository: str) -> list[Path]:
    import huggingface_hub as hub
    from huggingface_hub.errors import HfHubHTTPError

    folder = cache_folder("downloads")
    try:
        names = _choose([each.rfilename for each in hub.model_info(repository).siblings or []])
        if names:
            log.warning("Downloading %s from Hugging Face to %s.", repository, folder)
            return [Path(hub.hf_hub_download(repository, n, cache_dir=folder)) for n in names]
    except Exception as error:  # The hub's client raises errors of several HTTP libraries.
        status = error.response.status_code if isinstance(error, HfHubHTTPError) else 0
        if status in (401, 403, 404):
            raise Refused(
                f"Hugging Face refused {repository} (HTTP {status}). Check the name; "
                "a gated model needs HF_TOKEN."
            ) from error
        raise SetupError(
            f"{repository} could not be downloaded: {error!s:.300}. Run again to carry on."
        ) from error
    raise SetupError(f"{repository} holds neither a single-file GGUF nor safetensors weights.")


def _choose(names: list[str]) -> list[str]:
    whole = [n for n in names if n.endswith(".gguf") and not re.search(r"-of-\d|mmproj", n)]
    for quantisation in _GGUF_PREFERENCE:
        if matching := [name for name in whole if quantisation in name.lower()]:
            return matching[:1]
    weights = [name for name in names if _WEIGHT_FILES.fullmatch(name)]
    return weights if any(name.endswith(".safetensors") for name in weights) else []


def _mentions_chatml(file: Path) -> bool:
    if file.suffix not in (".gguf", ".jinja") and file.name != "tokenizer_config.json":
        return False
    with file.open("rb") as opened:
        return b"<|im_start|>assistant" in opened.read(32 * 2**20)  # A GGUF's metadata is first.


def _upload(server: OllamaServer, file: Path) -> str:
    """As the client's `create_blob`, whose small reads take minutes on a large file."""

    def blocks() -> Iterator[bytes]:
        with file.open("rb") as opened:
            yield from iter(lambda: opened.read(2**22), b"")

    with file.open("rb") as opened:
        digest = f"sha256:{hashlib.file_digest(opened, 'sha256').hexdigest()}"
    with server.http(timeout=None) as http:
        if not http.head(f"/api/blobs/{digest}").is_success:
            checked(http.post(f"/api/blobs/{digest}", content=blocks()))
    return digest
