"""Builds C with zig and runs it in wasmtime: no compiler on PATH, and no feature of the kernel."""
