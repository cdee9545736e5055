"""Runs untrusted commands, confined and under limits.

A small launcher, built once with the user's compiler, drops every capability, restricts itself and
becomes the command. System calls are allowed by a list, and any other fails. Time is judged by CPU
use, because a model keeps the cores busy. Memory and files written are watched, not capped, but the
address space is capped except under the sanitizers. Whatever may start processes runs under a
supervisor, which ends them all. On macOS a sleeping program outlives `kill -9` of pairwatch.
"""
