"""Brings a model from Hugging Face, or from a GGUF file, into an Ollama server."""

import hashlib
import json
import logging
import re
from pathlib import Path

from ..errors import InputError, PairwatchError, SetupError
from ..home import cache_folder, taking_turns
from ..scratch import scratch_folder
from ..text import read_text
from .embedded import drop_half_made_files, store_lock, stored_weights
from .server import OllamaServer, listed_as
from .template import layout_of
from .weights import check_architecture, choose_files, read_metadata

log = logging.getLogger("pairwatch")

_RUNS_LLAMA_SERVER = (0, 30)  # From here on, Ollama joins split files and renders Jinja.


class Refused(SetupError):
    """Hugging Face does not give this model out."""


def tag_for(repository: str) -> str:
    if not re.fullmatch(r"\w[\w-]*/\w[\w.-]*(?::\w+)?", repository, re.ASCII):
        raise InputError(f"'hf:{repository}' is not of the form hf:ORG/REPO or hf:ORG/REPO:QUANT.")
    return listed_as(f"hf-{repository}")


def _file_tag(file: Path) -> str:
    """The name under which a GGUF file is kept in Ollama. A changed file gets another."""
    try:
        about = file.stat()
        identity = f"{file.resolve()} {about.st_size} {about.st_mtime_ns}"
    except OSError as error:
        raise InputError(f"{file}: {error.strerror}.") from error
    stem = "-".join(re.findall(r"[a-z0-9]+", file.stem.lower()))[:60] or "model"
    return f"gguf-{stem}:{hashlib.sha256(identity.encode(errors='replace')).hexdigest()[:12]}"


def fetch(repository: str, server: OllamaServer) -> None:
    """Download and import the model, unless the server has it. Whole files survive a kill."""
    tag = tag_for(repository)
    with taking_turns(store_lock()):
        if tag not in server.models():
            drop_half_made_files()
            takes_parts = not server.is_older(_RUNS_LLAMA_SERVER)
            _import(repository, tag, _download(repository, takes_parts), server)


def import_file(file: Path, server: OllamaServer) -> str:
    """The tag of a GGUF file, imported if need be. One part of a split file stands for all."""
    files, tag = [file], _file_tag(file)
    if tag in server.models():
        return tag
    if split := re.fullmatch(r"(.*)-\d{5}-of-(\d{5})\.gguf", file.name):
        if server.is_older(_RUNS_LLAMA_SERVER):
            raise SetupError(
                f"{file} is one part of a split file, which needs Ollama 0.30 or later. "
                "`llama-gguf-split --merge` joins the parts."
            )
        parts = range(1, max(int(split[2]), 1) + 1)
        files = [file.with_name(f"{split[1]}-{n:05}-of-{split[2]}.gguf") for n in parts]
    for part in files:
        try:
            read_metadata(part)
        except (OSError, ValueError) as error:
            raise InputError(f"{part}: {getattr(error, 'strerror', error)}.") from error
    with taking_turns(store_lock()):
        _import(str(file), tag, files, server)
    return tag


def _import(source: str, tag: str, files: list[Path], server: OllamaServer) -> None:
    log.warning("Importing %s into Ollama, which may take a few minutes.", source)
    (template, stops), is_gguf = layout_of(files), files[0].suffix.lower() == ".gguf"
    before = stored_weights()
    with server.client(timeout=None) as client, scratch_folder() as scratch:
        client.create(
            tag,
            files={file.name: _upload(server, file) for file in _for_ollama(files, scratch)},
            quantize=None if is_gguf else "q8_0",
            template=template,
            parameters={"stop": stops} if stops else None,
        )
        made = client.show(tag)
        if (made.template or "").strip() in ("", "{{ .Prompt }}"):
            client.delete(tag)
            raise SetupError(
                f"{source} has no chat template that Ollama can use. If it is a base model, take "
                "its instruction-tuned version; otherwise, its Ollama tag."
            )
    # Ollama would keep the upload and its unquantised conversion, each several times the model.
    added = stored_weights() - before
    if used := {each for each in added if each.name in (made.modelfile or "")}:
        for each in added - used:
            each.unlink()


def _for_ollama(files: list[Path], scratch: Path) -> list[Path]:
    """It takes no Jinja file, and writes into its GGUF only the template that the settings hold."""
    named, settings = {file.name: file for file in files}, "tokenizer_config.json"
    if (template := named.get("chat_template.jinja")) and settings in named:
        merged = json.loads(read_text(named[settings])) | {"chat_template": read_text(template)}
        named[settings] = scratch / settings
        named[settings].write_text(json.dumps(merged))
    return [file for file in named.values() if file.suffix != ".jinja"]


def _download(source: str, takes_parts: bool) -> list[Path]:
    import huggingface_hub as hub
    from huggingface_hub.errors import HfHubHTTPError

    repository, _, quantisation = source.partition(":")
    folder = cache_folder("downloads")

    def get(name: str) -> Path:
        return Path(hub.hf_hub_download(repository, name, cache_dir=folder))

    try:
        listed = [each.rfilename for each in hub.model_info(repository).siblings or []]
        names = choose_files(repository, listed, quantisation, takes_parts)
        if "config.json" in names:
            config = json.loads(read_text(get("config.json")))
            check_architecture(repository, config.get("architectures") or [])
        what = f" ({names[0]})" if names[0].endswith(".gguf") else ""
        log.warning("Downloading %s%s from Hugging Face to %s.", repository, what, folder)
        return [get(name) for name in names]
    except PairwatchError:
        raise
    except Exception as error:  # The hub's client raises errors of several HTTP libraries.
        status = error.response.status_code if isinstance(error, HfHubHTTPError) else 0
        if status in (401, 403, 404):
            raise Refused(
                f"Hugging Face refused {repository} (HTTP {status}). Check the name; "
                "a gated model needs HF_TOKEN."
            ) from error
        raise SetupError(
            f"{repository} could not be downloaded: {error!s:.300}. Try again."
        ) from error


def _upload(server: OllamaServer, file: Path) -> str:
    """As the client's `create_blob`, whose small reads take minutes on a large file."""
    with file.open("rb") as opened, server.client(timeout=None) as client:
        digest = f"sha256:{hashlib.file_digest(opened, 'sha256').hexdigest()}"
        if not client.http.head(path := f"/api/blobs/{digest}").is_success:
            opened.seek(0)
            response = client.http.post(path, content=iter(lambda: opened.read(2**22), b""))
            if not response.is_success:
                raise ValueError(response.text)
    return digest
