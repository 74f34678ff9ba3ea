"""Numba decorators that compile into a cache shared by concurrent jobs on different CPUs."""

import os
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any, cast

import numba
from numba.core import event

from lexdiff.io import cache
from lexdiff.io.files import hash_file

_OPTIONS: dict[str, Any] = {"error_model": "numpy", "no_cfunc_wrapper": True}


def _open_cache_entry() -> Path:
    """Key the entry by the whole package: Numba ignores edits to inlined code in other files."""
    key = [hash_file(path) for path in sorted(Path(__file__).parent.glob("*.py"))]
    root = os.environ.get("NUMBA_CACHE_DIR")
    return cache.get_writable_entry("numba/kernels", key, Path(root) if root else None)


CACHE_DIRECTORY = _open_cache_entry()


class _CacheGuard(event.Listener):  # type: ignore[misc]
    """Locks and verifies the cache entry around each compilation.

    Numba numbers its cache files without a lock, and loads a damaged one unchecked.
    """

    lock = cache.lock_entry(CACHE_DIRECTORY)

    def on_start(self, _: object) -> None:
        self.lock.acquire()
        if self.lock.lock_counter == 1 and not cache.verify_entry(CACHE_DIRECTORY):
            cache.remove_entry(CACHE_DIRECTORY)

    def on_end(self, _: object) -> None:
        with suppress(OSError):
            if self.lock.lock_counter == 1 and not cache.verify_entry(CACHE_DIRECTORY):
                cache.write_manifest(CACHE_DIRECTORY)
        self.lock.release()


event.register("numba:compiler_lock", _CacheGuard())


def compile_kernel[Function: Callable[..., Any]](function: Function) -> Function:
    """Compile `function` for calls from Python. It is cached on disk and releases the GIL."""
    previous_directory, numba.config.CACHE_DIR = numba.config.CACHE_DIR, str(CACHE_DIRECTORY)
    try:
        return cast(Function, numba.njit(cache=True, nogil=True, **_OPTIONS)(function))
    finally:
        numba.config.CACHE_DIR = previous_directory


def inline_function[Function: Callable[..., Any]](function: Function) -> Function:
    """Compile `function` for inlining into kernels. It must not allocate: refcounting is off."""
    options = {"forceinline": True, "_nrt": False, "no_cpython_wrapper": True}
    return cast(Function, numba.njit(**options, **_OPTIONS)(function))
