"""Serves one GGUF file by Ollama's protocol. It runs in an environment without pairwatch."""
