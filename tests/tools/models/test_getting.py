"""Choosing a model, choosing its files, carrying its template over, and the Ollama to run it."""

import json
import struct
import types
from pathlib import Path

import pytest
from doubling import RIGHT, TASK
from filelock import FileLock
from hypothesis import given, settings
from hypothesis import strategies as st
from mock_ollama import MockOllama, Status

from pairwatch.graph import build_graph
from pairwatch.tools import InputError, PairwatchError, SetupError, home
from pairwatch.tools.models import choosing, embedded, hub
from pairwatch.tools.models.choosing import suitable_model
from pairwatch.tools.models.names import resolve
from pairwatch.tools.models.server import find_server
from pairwatch.tools.models.template import layout_of, translate
from pairwatch.tools.models.weights import choose_files, read_metadata

JINJA = """{% for m in messages %}<|{{ m.role }}|>{{ m.content }}{{ eos_token }}{% endfor %}
{%- if add_generation_prompt %}<|assistant|>{% endif %}"""
SWITCH = "{% if not enable_thinking %}<think></think>{% endif %}"


def gguf(**about):
    def value(each):
        if isinstance(each, list):
            return 9, struct.pack("<IQ", 8, len(each)) + b"".join(value(e)[1] for e in each)
        if isinstance(each, int):
            return 4, struct.pack("<I", each)
        return 8, struct.pack("<Q", len(each.encode())) + each.encode()

    pairs = (value(k)[1] + struct.pack("<I", value(v)[0]) + value(v)[1] for k, v in about.items())
    return b"GGUF" + struct.pack("<IQQ", 3, 0, len(about)) + b"".join(pairs)


MODEL = gguf(
    **{
        "tokenizer.ggml.tokens": ["a", "<|end|>"],
        "tokenizer.ggml.eos_token_id": 1,
        "tokenizer.chat_template": JINJA,
    }
)


@pytest.mark.parametrize(
    "sizes",
    [
        {"any-coder:30b": "30.5B", "chat:1b": "1.2B"},
        {"chat:14b": "14B", "starcoder2:15b": "15B", "any-coder:1.5b": "1.5B"},
        {"chat:3b": "3B", "codellama:13b-code-q4_0": "13B", "bare:9b": "9B"},
        {"chat:8b": "8B", "llava:13b": "13B", "llama-guard3:8b": "9B"},
    ],
)
def test_the_first_of_these_is_chosen(sizes):
    details = {"bare:9b": {"template": "{{ .Prompt }}"}}
    with MockOllama(dict.fromkeys(sizes, ("",)), sizes=sizes, details=details) as server:
        assert suitable_model(find_server(server.url)) == next(iter(sizes))


@pytest.mark.parametrize(("memory", "chosen"), [(32e9, "m:14b"), (8e9, "m:7b"), (1e9, "m:3b")])
def test_the_choice_fits_the_memory(memory, chosen, monkeypatch):
    monkeypatch.setattr(choosing, "_memory", lambda: memory)
    listed = [
        {"model": f"m:{n}b", "size": n * 0.6e9, "details": {"parameter_size": f"{n}B"}}
        for n in (3, 7, 14)
    ]
    with MockOllama({}, routes={"/api/tags": {"models": listed}}) as server:
        assert suitable_model(find_server(server.url)) == chosen


@pytest.mark.parametrize("unset", [None, {}])
def test_only_a_model_that_we_chose_gives_way_to_a_smaller_one(monkeypatch, unset):
    full = [Status(500, "model requires more system memory (10 GiB) than is available (6 GiB)")]
    models = {"m:14b": full, "m:7b": full, "m:3b": [RIGHT]}
    with MockOllama(models, sizes={tag: tag[2:].upper() for tag in models}) as server:
        monkeypatch.setenv("OLLAMA_HOST", server.url)
        chosen, named = (
            build_graph().invoke({"task": TASK}, context=c) for c in (unset, {"model": "m:7b"})
        )
    stored = json.loads(Path(chosen["run_dir"], "settings.json").read_text())
    assert (chosen["status"], stored["designer"]) == ("solved", "m:3b")
    assert named["status"] == "error" and "Name a smaller model" in named["reason"]
    assert [each["model"] for each in server.requests] == [*models, "m:7b"]


SPLIT = ["q2_k", "q4_k_m-00001-of-00002", "q4_k_m-00002-of-00002"]


def choose(labels, wanted="", takes_parts=False):
    names = ["mmproj-f16.gguf", *(f"Model-7B-{label}.gguf" for label in labels)]
    return [name[9:-5] for name in choose_files("a/b", names, wanted, takes_parts)]


def test_which_gguf_is_taken(caplog):
    assert choose(["Q8_0", "Q4_K_M", "IQ2_M"]) == ["Q4_K_M"]
    assert choose(["BF16", "Q6_K", "Q3_K_L"]) == ["Q6_K"]
    assert choose(["Q6_K_L", "Q6_K"], "q6_k") == ["Q6_K"]
    assert choose(SPLIT, "Q2_K") == ["q2_k"]
    assert choose(SPLIT, takes_parts=True) == SPLIT[1:] and not caplog.text
    assert choose([*SPLIT, "q5_0"]) == ["q5_0"] and "split into parts" in caplog.text


@pytest.mark.parametrize("wanted", ["", "q4_k_m", "q9"])
def test_a_poor_file_is_never_taken_for_want_of_the_right_one(wanted):
    with pytest.raises(PairwatchError, match=r"hf:a/b:QUANT: q2_k\. Ollama 0\.30"):
        choose(SPLIT, wanted)


def test_an_architecture_is_checked_before_its_weights_are_downloaded(tmp_path, monkeypatch):
    fetched, files = [], ["config.json", "model.safetensors"]
    (tmp_path / "config.json").write_text('{"architectures": ["SmolLM3ForCausalLM"]}')
    about = types.SimpleNamespace(siblings=[types.SimpleNamespace(rfilename=n) for n in files])
    monkeypatch.setattr("huggingface_hub.model_info", lambda repository: about)
    monkeypatch.setattr(
        "huggingface_hub.hf_hub_download", lambda _, n, **k: fetched.append(n) or tmp_path / n
    )
    with MockOllama({}) as server, pytest.raises(SetupError, match="hf:a/b-GGUF"):
        resolve("hf:a/b", server.url, allow_downloads=True)
    assert fetched == ["config.json"]


def test_each_quantisation_has_a_tag_of_its_own():
    assert [hub.tag_for(name) for name in ("A/B", "A/B:Q8_0")] == ["hf-a/b:latest", "hf-a/b:q8_0"]


def test_a_models_own_template_is_carried_over(tmp_path):
    (file := tmp_path / "m.gguf").write_bytes(MODEL)
    template, stops = layout_of([file])
    assert stops == ["<|end|>"] and "Think" not in template
    assert "<|system|>{{ .System }}<|end|><|user|>" in template


def test_a_thinking_switch_is_carried_over():
    on, off = translate(JINJA + SWITCH, "")[0].split("{{ else }}{{ if .System }}")
    assert on.startswith("{{ if .Think }}") and "<think>{{ .Thinking }}</think>" in on
    assert ("<think></think>" in on, "<think></think>" in off) == (False, True)


def test_a_template_without_a_system_role_or_with_braces_is_carried_over():
    refusing = "{% if messages[0].role == 'system' %}{{ raise_exception('no') }}{% endif %}"
    template = translate(refusing + "{{ '{{ x }}' }}" + JINJA, "")[0]
    assert template.startswith('{{ if .System }}{{ "{{" }} x }}<|user|>{{ .System }}\n\n')


@pytest.mark.parametrize(
    "jinja", ["{% broken", "no messages", "{{ ''.__class__.__mro__ }}" + JINJA]
)
def test_a_template_that_cannot_be_rendered_safely_is_left_to_ollama(jinja, tmp_path):
    (file := tmp_path / "tokenizer_config.json").write_text(json.dumps({"chat_template": jinja}))
    assert layout_of([file]) == (None, [])


@settings(max_examples=40, derandomize=True, deadline=None)
@given(st.dictionaries(st.text(), st.text() | st.integers(0, 9) | st.lists(st.text())), st.data())
def test_metadata_is_read_whole_or_refused(tmp_path_factory, about, data):
    (file := tmp_path_factory.getbasetemp() / "any.gguf").write_bytes(whole := gguf(**about))
    assert read_metadata(file) == about
    file.write_bytes(whole[: data.draw(st.integers(0, len(whole) - 1))])
    with pytest.raises(ValueError, match=r"not a GGUF|cut short"):
        read_metadata(file)


@pytest.mark.parametrize(
    ("content", "said"), [(None, "No such file"), (b"", "not a GGUF"), (MODEL[:40], "cut short")]
)
def test_a_bad_file_is_named(content, said, tmp_path):
    if content is not None:
        (tmp_path / "m.gguf").write_bytes(content)
    with MockOllama({}) as server, pytest.raises(InputError, match=rf"m\.gguf: .*{said}"):
        resolve(str(tmp_path / "m.gguf"), server.url, allow_downloads=True)


def test_a_context_cannot_name_a_file(tmp_path):
    (tmp_path / "m.gguf").write_bytes(MODEL)
    with MockOllama({}) as server:
        context = {"model": str(tmp_path / "m.gguf"), "protocol": "resample"}
        out = build_graph(servers={"programmer": server.url}).invoke(
            {"task": TASK}, context=context
        )
    assert "cannot name a file" in out["reason"] and not server.blobs


@pytest.mark.parametrize(
    ("driver", "to_be_had", "build"),
    [("12.8", True, "install-cuda"), ("12.8", False, "install"), ("", True, "install")],
)
def test_beside_a_driver_the_cuda_build_is_installed(
    driver, to_be_had, build, tmp_path, monkeypatch
):
    def install(prefix):
        if "cuda" in embedded._PACKAGES[prefix.name] and not to_be_had:
            raise SetupError("no such package")
        (prefix / "bin").mkdir(parents=True)
        (prefix / ".complete").touch(), (prefix / "bin/ollama").touch()
        return prefix / "bin/ollama"

    monkeypatch.setenv("PAIRWATCH_HOME", str(tmp_path))
    monkeypatch.setenv("CONDA_OVERRIDE_CUDA", driver)
    monkeypatch.setattr(embedded.shutil, "which", lambda name: None)
    monkeypatch.setattr(embedded, "_install", install)
    assert (
        embedded._best_build() == embedded.installed() == tmp_path / "ollama" / build / "bin/ollama"
    )


@pytest.mark.parametrize("takes_parts", [True, False])
@pytest.mark.parametrize("wanted", ["", "q4_k_m"])
def test_a_model_that_is_there_whole_and_in_parts_is_taken_once(wanted, takes_parts):
    assert choose([*SPLIT, "q4_k_m"], wanted, takes_parts) == ["q4_k_m"]


def test_a_template_that_moves_the_system_message_keeps_the_request_in_its_place():
    jinja = (
        "{% for m in messages if m.role != 'system' %}{% if m.role == 'user' %}[I]"
        "{% if loop.last and messages[0].role == 'system' %}{{ messages[0].content }} {% endif %}"
        "{{ m.content }}[/I]{% else %}{{ m.content }}</s>{% endif %}{% endfor %}"
    )
    assert translate(jinja, "")[0].startswith("{{ if .System }}[I]{{ .System }}\n\n{{ else }}")


def test_a_template_in_a_file_of_its_own_reaches_ollama(tmp_path):
    files = {"tokenizer_config.json": '{"eos_token": "e"}', "chat_template.jinja": JINJA}
    for name, text in files.items():
        (tmp_path / name).write_text(text)
    (scratch := tmp_path / "scratch").mkdir()
    [sent] = hub._for_ollama([tmp_path / name for name in files], scratch)
    assert json.loads(sent.read_text()) == {"eos_token": "e", "chat_template": JINJA}


def test_a_model_just_under_a_billion_counts_as_one():
    with MockOllama({"little": ["Hello."]}, sizes={"little": "999.89M"}) as server:
        assert suitable_model(find_server(server.url)) == "little:latest"


def test_a_wait_for_another_run_is_told(tmp_path, monkeypatch, caplog):
    monkeypatch.setattr(home, "_SILENT_SECONDS", 0)
    (other := FileLock(tmp_path / "a.lock", thread_local=False)).acquire()
    caplog.handler.addFilter(release := lambda _: other.release() or True)
    with caplog.at_level("INFO", "pairwatch"), home.taking_turns(tmp_path / "a.lock"):
        caplog.handler.removeFilter(release)
    assert "Waiting for another run" in caplog.text
