"""A process that runs one program at a time in wasmtime, until its input closes."""

import os
import pickle
import signal
import sys
import threading
import time
from collections.abc import Callable
from functools import lru_cache, partial
from typing import Any

from wasmtime import Config, Engine, FuncType, Linker, Module, Store, Trap, TrapCode, WasmtimeError
from wasmtime._bindings import wasmtime_config_async_stack_size_set

from .running import OVERDUE, Job, Pause
from .wasi import EFAULT, ENOSYS, Termination, Wasi
from .zig import STACK_BYTES, TOOL_SECONDS

# A call's frame lies partly on this stack, and partly on the one in the program's memory.
_CALL_STACK_BYTES = 32 * 2**20
_POLL_SECONDS, _GRACE_SECONDS = 0.05, 2
# WebAssembly runs slower than native code, and a task's limit is meant for native code.
_SLOWDOWN = 2
# Address 0 is ordinary memory, at the far end of the stack. A write there shows in this pattern.
_AT_NULL = b"\xa5" * 1024
_BLANK_PAGE = bytes(2**16)
_SIGNALS = {
    TrapCode.INTEGER_DIVISION_BY_ZERO: signal.SIGFPE,
    TrapCode.INTEGER_OVERFLOW: signal.SIGFPE,
    TrapCode.UNREACHABLE: signal.SIGABRT,
}


class WasmWorker:
    """Only one program runs here, so the process's CPU time is the program's."""

    def __init__(self) -> None:
        config = Config()
        config.epoch_interruption = True
        config.cranelift_opt_level = "none"
        config.parallel_compilation = False
        # It caps the next setting, and `Config` has no property for it.
        wasmtime_config_async_stack_size_set(config.ptr(), _CALL_STACK_BYTES)
        config.max_wasm_stack = _CALL_STACK_BYTES
        self._engine, self._deadline = Engine(config), float("inf")
        self._timing = threading.Lock()  # Keeps a late interrupt from hitting the next program.
        self._prepared = lru_cache(maxsize=8)(self._prepare)

    def serve(self) -> None:
        try:
            while True:
                _send(self._run(_receive()))
        except (EOFError, BrokenPipeError):
            os._exit(0)

    def watch(self, serving: threading.Thread) -> None:
        """Interrupt a program that is out of time, and give up if that does not help."""
        while serving.is_alive():
            serving.join(_POLL_SECONDS)
            with self._timing:
                if (late := time.process_time() - self._deadline) > _GRACE_SECONDS:
                    os._exit(OVERDUE)
                if late > 0:
                    self._engine.increment_epoch()

    def _prepare(self, code: bytes) -> Any:
        module, linker = Module(self._engine, code), Linker(self._engine)
        linker.allow_shadowing = True
        for each in module.imports:
            if isinstance(each.type, FuncType) and each.name:
                call = partial(self._call, each.name, bool(each.type.results))
                linker.define_func(each.module, each.name, each.type, call)
        return linker.instantiate_pre(module)

    def _call(self, name: str, returns: bool, *arguments: int) -> int | None:
        self._look_at_memory()
        call: Callable[..., int] | None = None if name[0] == "_" else vars(Wasi).get(name)
        try:
            errno = call(self._wasi, *arguments) if call else ENOSYS
        except (IndexError, TypeError):  # A bad address, or a call declared with other types.
            errno = EFAULT
        return errno if returns else None

    def _run(self, job: Job) -> Pause:
        limits, self._sent = job.limits, (0, 0)
        self._wasi = Wasi(job.launch, limits, lambda: self._memory, self._more_input)
        self._store, self._allowed = Store(self._engine), limits.memory_mb * 2**20 + STACK_BYTES
        # There is room past the limit, so that a program is seen to pass it before malloc fails.
        self._store.set_limits(memory_size=self._allowed * 3)
        try:
            end = self._execute(job)
        finally:
            with self._timing:
                self._deadline = float("inf")
        if self._exports and self._uses_too_much():
            end = Termination(1, "memory_limit")
        self._store.close()
        files = self._wasi.files
        left = {name: bytes(files[name]) for name in job.launch.output_files if name in files}
        return Pause(*self._printed(), end.status, end.breach, left)

    def _execute(self, job: Job) -> Termination:
        self._exports: Any = None
        self._deadline = time.process_time() + TOOL_SECONDS
        try:
            prepared = self._prepared(job.module.read_bytes())
            self._store.set_epoch_deadline(1)
            self._exports = prepared.instantiate(self._store).exports(self._store)
            self._view()[: len(_AT_NULL)] = _AT_NULL
            self._deadline = time.process_time() + job.limits.cpu_seconds * _SLOWDOWN
            self._exports["_start"](self._store)
            self._look_at_memory()
        except Termination as end:
            return end
        except Trap as trap:
            if trap.trap_code == TrapCode.INTERRUPT:
                return Termination(1, "timeout")
            code = trap.trap_code or TrapCode.BAD_SIGNATURE
            return Termination(-_SIGNALS.get(code, signal.SIGSEGV))
        except WasmtimeError as error:
            is_too_large = "exceeds memory limits" in str(error)
            return Termination(1, "memory_limit") if is_too_large else Termination(-signal.SIGILL)
        return Termination(0)

    def _look_at_memory(self) -> None:
        self._memory = self._view()  # It may have grown.
        if self._memory[: len(_AT_NULL)].tobytes() != _AT_NULL:
            raise Termination(-signal.SIGSEGV)

    def _uses_too_much(self) -> bool:
        """malloc reserves up to twice what is asked. Short of that, only written pages count."""
        memory, size = self._view(), len(_BLANK_PAGE)
        if not self._allowed < len(memory) <= 2 * self._allowed:
            return len(memory) > self._allowed
        pages = (memory[at : at + size].tobytes() for at in range(0, len(memory), size))
        return size * sum(page != _BLANK_PAGE for page in pages) > self._allowed

    def _view(self) -> memoryview:
        return memoryview(self._exports["memory"].get_buffer_ptr(self._store)).cast("B")

    def _more_input(self) -> bytes:
        self._exports["flush"](self._store)
        if self._uses_too_much():
            raise Termination(1, "memory_limit")
        _send(Pause(*self._printed()))
        if (data := _receive()) is None:
            raise Termination(0)
        return data

    def _printed(self) -> tuple[bytes, bytes]:
        stdout, stderr = self._wasi.stdout, self._wasi.stderr
        (out, err), self._sent = self._sent, (len(stdout), len(stderr))
        return bytes(stdout[out:]), bytes(stderr[err:])


def _receive() -> Any:
    return pickle.load(sys.stdin.buffer)


def _send(pause: Pause) -> None:
    pickle.dump(pause, sys.stdout.buffer)
    sys.stdout.buffer.flush()


if __name__ == "__main__":
    threading.stack_size(2 * _CALL_STACK_BYTES)
    worker = WasmWorker()
    (thread := threading.Thread(target=worker.serve)).start()
    worker.watch(thread)
    sys.exit(1)
