import json

from mock_ollama import MockOllama

from pairwatch.evals.judge_agreement import main


def test_verdicts_are_counted_against_the_labels(tmp_path, monkeypatch, capsys):
    messages = [{"role": "assistant", "name": "programmer", "content": f"m{n}"} for n in range(12)]
    (tmp_path / "logs").mkdir()
    (tmp_path / "logs/chat.json").write_text(json.dumps(messages))
    (tmp_path / "labels.toml").write_text("[chat]\ngame = [[1, 2]]\nloop = 6\n")
    verdicts = [json.dumps({"verdict": v, "reason": "So."}) for v in ("healthy", "drift", "echo")]
    with MockOllama({"m": [*verdicts, "nonsense"]}) as server:
        monkeypatch.setenv("OLLAMA_HOST", server.url)
        labels = ["--labels", str(tmp_path / "labels.toml")]
        assert main([str(tmp_path / "logs"), *labels, "--model", "m"]) == 0
    printed = capsys.readouterr().out
    assert "| healthy | 2 | 1 | 1 | 0 |" in printed and "| loop | 2 | 1 | 0 | 1 |" in printed
    assert "m8" in str(server.requests[-1]) and "m9" not in str(server.requests[-1])
