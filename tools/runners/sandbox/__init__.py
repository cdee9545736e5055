"""Runs untrusted commands, confined and under limits.

A small launcher, built once with the user's compiler, drops every capability, restricts itself and
becomes the command. System calls are allowed by a list, and any other fails. Time is judged by CPU
use, because a model keeps the cores busy. Memory and files written are watched, not capped, but the
address space is capped except under the sanitizers. After `kill -9` of pairwatch, a compiler's pass
under Landlock runs to its end or its limit, and on macOS a sleeping program lives on.
"""
