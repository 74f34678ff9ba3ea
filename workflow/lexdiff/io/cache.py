"""The user cache: directories named by a key, verified on use and rebuilt when damaged.

An entry is `KIND/NAME-HASH`, with a manifest of its files' digests. Derived entries are evicted
least recently used first. Downloads are never evicted.
"""

import json
import os
import shutil
import tempfile
import time
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path

from filelock import FileLock
from platformdirs import user_cache_path

from lexdiff.io.files import get_file_stamp, hash_file, hash_json, write_atomically, write_json
from lexdiff.progress import logger

MANIFEST = ".manifest.json"
DOWNLOAD_KIND = "sources"
MAX_DERIVED_BYTES = 8 * 10**9
EVICTION_GRACE_SECONDS = 600  # another process may still be reading a recently used entry
MIN_ENTRY_BYTES = 1 << 16  # counted for a smaller entry, which bounds the number of entries
MIN_MEMOIZED_BYTES = 1 << 19
TIMESTAMP_RESOLUTION_NS = 2 * 10**9  # of the coarsest file systems


def get_cache_directory() -> Path:
    """Return the root of the user cache, which may not exist yet."""
    return user_cache_path("lexdiff")


def get_file_digest(path: Path) -> str:
    """Return the SHA-256 of `path`. A large file is hashed again only if its stamp has changed."""
    file_stamp = get_file_stamp(path)
    if file_stamp[0] < MIN_MEMOIZED_BYTES:
        return hash_file(path)
    memo_path = get_cache_directory() / "digests" / hash_json(real_path := str(path.resolve()))
    # One checksum rejects both a stale memo and a damaged one.
    with suppress(OSError, ValueError):
        digest, checksum = memo_path.read_text("ascii").split()
        if checksum == hash_json([real_path, file_stamp, digest]):
            return digest
    # A second write within the timestamp resolution would leave the stamp unchanged.
    is_settled = time.time_ns() - file_stamp[2] > TIMESTAMP_RESOLUTION_NS
    digest = hash_file(path)
    with suppress(OSError):
        if is_settled:
            with write_atomically(memo_path) as temporary_path:
                checksum = hash_json([real_path, file_stamp, digest])
                temporary_path.write_text(f"{digest} {checksum}", "ascii")
    return digest


def _hash_entry(entry: Path, hash_file: Callable[[Path], str]) -> dict[str, str]:
    paths = (path for path in entry.rglob("[!.]*") if path.is_file())
    return {path.relative_to(entry).as_posix(): hash_file(path) for path in paths}


def write_manifest(entry: Path) -> None:
    """Record the current content of the directory `entry` as valid."""
    write_json(entry / MANIFEST, _hash_entry(entry, hash_file))


def verify_entry(entry: Path) -> bool:
    """Return whether `entry` matches its manifest, and if so mark it as recently used."""
    try:
        if json.loads((entry / MANIFEST).read_bytes()) != _hash_entry(entry, get_file_digest):
            return False
    except OSError, ValueError:
        return False
    with suppress(OSError):  # the cache may be read-only
        os.utime(entry)
    return True


def remove_entry(entry: Path) -> None:
    """Delete `entry`, which may be a directory, a file or absent."""
    shutil.rmtree(entry, ignore_errors=True)
    with suppress(OSError):
        entry.unlink()


def lock_entry(entry: Path) -> FileLock:
    """Return the lock that a writer of `entry` must hold."""
    return FileLock(entry.with_name(f".{entry.name}.lock"))


def get_entry_path(name: str, key: object, root: Path | None = None) -> Path:
    """Return the directory for `name` (`KIND/NAME`) and the JSON value `key`, under `root`."""
    return (root or get_cache_directory()) / f"{name}-{hash_json(key)}"


@cache
def _create_temporary_root() -> tempfile.TemporaryDirectory[str]:
    return tempfile.TemporaryDirectory(prefix="lexdiff-", ignore_cleanup_errors=True)


@cache
def _warn_unwritable(root: Path) -> None:
    logger.warning(f"cannot write to the cache {root}, so nothing is cached for the next run")


def get_or_create(
    name: str, key: object, build: Callable[[Path], object], root: Path | None = None
) -> Path:
    """Return the verified entry for `name` and `key`, calling `build(directory)` if there is none.

    `key` must hold the digests of the inputs and a code version. If `root` (default: the user
    cache) is full or read-only, the entry is built in a temporary directory of this process.
    """
    root = root or get_cache_directory()
    try:
        return _ensure_entry(get_entry_path(name, key, root), build)
    except OSError:
        entry = _ensure_entry(get_entry_path(name, key, Path(_create_temporary_root().name)), build)
        _warn_unwritable(root)
        return entry


def get_writable_entry(name: str, key: object, root: Path | None = None) -> Path:
    """Return an entry that the caller fills incrementally, under `lock_entry`."""
    entry = get_or_create(name, key, lambda _: None, root)
    if os.access(entry, os.W_OK):
        return entry
    return get_or_create(name, key, lambda _: None, Path(_create_temporary_root().name))


def _ensure_entry(entry: Path, build: Callable[[Path], object]) -> Path:
    if verify_entry(entry):
        return entry
    entry.parent.parent.mkdir(parents=True, exist_ok=True)
    entry.parent.mkdir(mode=0o700, exist_ok=True)  # entries derive from confidential text
    with lock_entry(entry):
        if not verify_entry(entry):
            with write_atomically(entry) as directory:
                directory.mkdir()
                build(directory)
                write_manifest(directory)
                remove_entry(entry)
    if entry.is_relative_to(get_cache_directory()):
        _evict_entries()
    return entry


def _evict_entries() -> None:
    entries = []
    for entry in get_cache_directory().glob("*/*"):
        with suppress(OSError):  # removed by another process
            if entry.parent.name != DOWNLOAD_KIND and entry.suffix != ".lock":
                size = sum(path.stat().st_size for path in (entry, *entry.rglob("*")))
                entries.append((entry.stat().st_mtime, max(size, MIN_ENTRY_BYTES), entry))
    total_bytes = 0
    for last_use, size, entry in sorted(entries, reverse=True):
        total_bytes += size
        if total_bytes > MAX_DERIVED_BYTES and time.time() - last_use > EVICTION_GRACE_SECONDS:
            remove_entry(entry)
            remove_entry(Path(lock_entry(entry).lock_file))
