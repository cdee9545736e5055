import hashlib
from itertools import product

import pytest
from mock_ollama import MockOllama
from ollama._client import _parse_host

from pairwatch.tools import InputError, SetupError
from pairwatch.tools.models import hub, names
from pairwatch.tools.models.address import server_url
from pairwatch.tools.models.server import find_server


@pytest.mark.parametrize(
    ("written", "url"),
    [
        ("0.0.0.0", "http://127.0.0.1:11434"),
        (":11500", "http://127.0.0.1:11500"),
        ("11500", "http://127.0.0.1:11500"),
        ("myhost", "http://myhost:11434"),
        ("http://myhost", "http://myhost:80"),
        ("https://myhost/ollama/", "https://myhost:443/ollama"),
        (' "http://myhost:8080/v1" ', "http://myhost:8080"),
        ("::", "http://[::1]:11434"),
        ("[::1]:9", "http://[::1]:9"),
    ],
)
def test_an_address_is_read_as_it_was_meant(written, url):
    assert server_url(written) == url


@pytest.mark.parametrize(
    "written", ["myhost:port", "ftp://myhost", "my host", "http://me:word@h:x"]
)
def test_a_bad_address_is_refused_without_its_password(written):
    with pytest.raises(InputError, match="not a server address") as raised:
        server_url(written)
    assert "word" not in str(raised.value)


def test_an_address_means_what_it_means_to_ollamas_own_client():
    hosts, ports = ("myhost", "10.0.0.2", "[::1]"), ("", ":81")
    for parts in product(("", "http://", "https://"), hosts, ports, ("", "/", "/ollama/")):
        assert server_url("".join(parts)) == _parse_host("".join(parts))


def test_a_missing_tag_gives_the_command_that_fetches_it():
    with MockOllama({"qwen3:8b": [""]}) as server, pytest.raises(SetupError) as raised:
        names.resolve("qwen3:4b", server.url)
    assert f"`OLLAMA_HOST={server.url} ollama pull qwen3:4b`" in str(raised.value)


def test_a_tag_that_is_pulled_again_has_its_new_abilities():
    with MockOllama({"m": [""]}) as server:
        before = names.resolve("m", server.url)
        server.capabilities["m:latest"] = ["tools", "thinking"]
        after = names.resolve("m", server.url)
    assert (before.takes_tools, before.can_think) == (False, False)
    assert (after.takes_tools, after.can_think) == (True, True)


def test_a_server_that_is_down_is_named():
    with pytest.raises(SetupError, match=r"No Ollama server answers at http://127\.0\.0\.1"):
        names.resolve("any")


@pytest.mark.parametrize(
    ("sizes", "chosen"),
    [
        ({"chat:8b": "8B", "a-coder:3b": "3.1B", "a-coder:70b": "70B"}, "a-coder:3b"),
        ({"chat:3b": "3B", "chat:8b": "8B", "tiny:1": "135M"}, "chat:8b"),
        (
            {"big:70b": "70B", "big:32b": "32B", "vectors:7b": "7B", "coder:7b-base": "7B"},
            "big:32b",
        ),
    ],
)
def test_with_no_model_named_a_suitable_one_is_taken(sizes, chosen, caplog):
    abilities = {"vectors:7b": ["embedding"]}
    with MockOllama(dict.fromkeys(sizes, ("",)), sizes=sizes, capabilities=abilities) as server:
        assert names.default_model(server.url) == chosen
    assert chosen in caplog.text


@pytest.mark.parametrize("refused", [0, 1])
def test_failing_that_the_first_default_that_is_not_refused(refused, monkeypatch, caplog):
    def fetch(repository, _):
        if refused and "Qwen" in repository:
            raise hub.Refused("403")
        server.models[hub.tag_for(repository)] = [""]

    monkeypatch.setattr(hub, "fetch", fetch)
    with MockOllama({}) as server:
        assert names.default_model(server.url) == names.DEFAULT_MODELS[refused]
    assert f"using {names.DEFAULT_MODELS[refused]}" in caplog.text


@pytest.mark.parametrize("name", ["hf:", "hf:../../x", "hf:a/b/c", "hf:a b/c"])
def test_a_repository_has_to_be_org_and_name(name):
    with pytest.raises(InputError, match="hf:ORG/REPO"):
        names.resolve(name, allow_downloads=True)


def test_a_file_is_uploaded_whole_unless_the_server_has_it(tmp_path):
    (file := tmp_path / "model.gguf").write_bytes(weights := b"w" * (2**22 + 5))
    with MockOllama({}) as mock:
        digests = {hub._upload(find_server(mock.url), file) for _ in range(2)}
    assert digests == {f"sha256:{hashlib.sha256(weights).hexdigest()}"}
    assert mock.blobs == [(f"/api/blobs/{min(digests)}", weights)]
