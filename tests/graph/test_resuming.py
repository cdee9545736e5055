"""A run cut off at any point goes on from its folder as if nothing had happened."""

import shutil
from pathlib import Path

import pytest
from doubling import TASK
from stories import scripted_server, story

from pairwatch.graph import build_graph
from pairwatch.tools.transcripts import read_transcript


@pytest.mark.parametrize(
    ("task", "size", "prompt"),
    [(TASK, "14B", "repair"), (TASK, "1.7B", "rewrite"), (TASK.statement, "14B", "propose")],
)
def test_a_transcript_cut_anywhere_resumes_to_the_same_story(
    task, size, prompt, monkeypatch, tmp_path
):
    with scripted_server(size) as server:
        monkeypatch.setenv("OLLAMA_HOST", server.url)
        whole = build_graph().invoke({"task": task}, context={"model": "m"})
        calls = len(server.requests)
        assert whole["status"] in ("solved", "unverified") and prompt in str(
            story(whole["run_dir"])
        )
        lines = Path(whole["run_dir"], "transcript.jsonl").read_bytes().splitlines(keepends=True)
        for count in range(1, len(lines)):
            folder = tmp_path / f"cut-{count}"
            folder.mkdir()
            shutil.copy(Path(whole["run_dir"], "settings.json"), folder)
            half_a_line = lines[count][: count % 2 * 30]
            (folder / "transcript.jsonl").write_bytes(b"".join(lines[:count]) + half_a_line)
            said, server.requests = len(read_transcript(folder).messages), []
            out = build_graph(resume=folder).invoke({})
            assert story(folder) == story(whole["run_dir"]), count
            assert len(server.requests) == calls - said
            assert (out["tokens"], out["findings"]) == (whole["tokens"], whole["findings"])
            assert (folder / "program.c").read_text() == whole["program"]
            assert (folder / "task.toml").exists() == (prompt == "propose")
