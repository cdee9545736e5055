"""A run cut off at any point goes on from its folder as if nothing had happened."""

import shutil
from pathlib import Path

from doubling import TASK
from mock_ollama import MockOllama
from stories import SCRIPT, by_request, story

from pairwatch.graph import build_graph
from pairwatch.tools.transcripts import read_transcript


def test_a_transcript_cut_anywhere_resumes_to_the_same_story(monkeypatch, tmp_path):
    with MockOllama({"m": by_request()}) as server:
        monkeypatch.setenv("OLLAMA_HOST", server.url)
        whole = build_graph().invoke({"task": TASK}, context={"model": "m"})
        assert whole["status"] == "solved" and len(server.requests) == len(SCRIPT)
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
            assert len(server.requests) == len(SCRIPT) - said
            assert (out["tokens"], out["findings"]) == (whole["tokens"], whole["findings"])
            assert (folder / "program.c").read_text() == whole["program"]
