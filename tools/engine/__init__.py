"""pairwatch's own engine: llama.cpp, compiled for this CPU, on the weights that Ollama keeps."""
