"""The user cache, and the code that uses it, with corrupt entries, edits and a read-only disk."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import lexdiff
from lexdiff.config.data import Source
from lexdiff.data.sources import cache as source_cache
from lexdiff.io import cache
from lexdiff.models import cached_encoder as usage_cache
from lexdiff.models.static import encoder as vector_cache
from projects import BIN, declare_source
from samples import generate_topic_text

DAMAGES = {
    "truncated": lambda data: data[: len(data) // 2],
    "emptied": lambda data: b"",
    "same size": lambda data: data[:-2] + bytes(byte ^ 1 for byte in data[-2:]),
}


def overwrite_file(path, data):
    """Replace the content and restore the modification time, as `cp -p` would."""
    status = path.stat()
    path.write_bytes(data)
    os.utime(path, ns=(status.st_atime_ns, status.st_mtime_ns))


def damage_files(pattern, damage):
    paths = [path for path in cache.get_cache_directory().glob(pattern) if path.is_file()]
    assert paths
    for path in paths:
        overwrite_file(path, DAMAGES[damage](path.read_bytes()))


def create_entry(name, size=10):
    return cache.get_or_create(name, 0, lambda path: (path / "data").write_bytes(b"x" * size))


@pytest.mark.parametrize("damage", DAMAGES)
@pytest.mark.parametrize("pattern", ["kind/*/data", "kind/*/.manifest.json", "**/*"])
def test_damaged_entry_is_rebuilt(monkeypatch, pattern, damage):
    monkeypatch.setattr(cache, "TIMESTAMP_RESOLUTION_NS", -1)
    size = cache.MIN_MEMOIZED_BYTES
    create_entry("kind/a", size)
    cache.get_or_create("kind/a", 0, lambda _: pytest.fail("an intact entry was rebuilt"))
    damage_files(pattern, damage)
    assert (create_entry("kind/a", size) / "data").read_bytes() == b"x" * size


def test_large_file_is_hashed_again_only_after_a_change(tmp_path, monkeypatch):
    monkeypatch.setattr(cache, "TIMESTAMP_RESOLUTION_NS", -1)
    (path := tmp_path / "large").write_bytes(bytes(cache.MIN_MEMOIZED_BYTES))
    digest = cache.get_file_digest(path)
    monkeypatch.setattr(cache, "hash_file", lambda _: "recomputed")
    assert cache.get_file_digest(path) == digest
    overwrite_file(path, b"1" * cache.MIN_MEMOIZED_BYTES)
    assert cache.get_file_digest(path) == "recomputed"


def test_eviction_spares_downloads_and_recent_entries(monkeypatch):
    entries = [create_entry(name) for name in ("sources/a", "kind/used", "kind/unused")]
    for last_use, entry in enumerate(entries):
        os.utime(entry, (last_use, last_use))
    monkeypatch.setattr(cache, "MAX_DERIVED_BYTES", 2 * cache.MIN_ENTRY_BYTES)
    create_entry("kind/used")
    create_entry("kind/new")
    assert [entry.exists() for entry in entries] == [True, True, False]


def test_failed_build_leaves_no_entry():
    with pytest.raises(ZeroDivisionError):
        cache.get_or_create("kind/a", 0, lambda path: (path / "data").touch() or 1 / 0)
    assert not list(cache.get_cache_directory().rglob("data"))


def test_commands_run_without_a_writable_cache(save, transformers_directory, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(Path(save("regular file", "")).resolve()))
    monkeypatch.delenv("NUMBA_CACHE_DIR")
    assert len(lexdiff.load(transformers_directory / "masked").senses(["river [[bank]]"])) == 1
    program = "from lexdiff.models.static import jit; print(jit.CACHE_DIRECTORY.is_dir())"
    assert subprocess.check_output([sys.executable, "-c", program]) == b"True\n"


@pytest.mark.parametrize("damage", DAMAGES)
def test_vector_cache_follows_its_file_and_survives_damage(tmp_path, monkeypatch, damage):
    monkeypatch.setattr(vector_cache, "MIN_CACHED_BYTES", 0)
    (path := tmp_path / "v.txt").write_text("a 1 2\n")
    assert not lexdiff.load(path).vectors.word_vectors.flags.owndata  # mapped from the cache
    overwrite_file(path, b"a 3 4\n")
    assert lexdiff.load(path).vectors.word_vectors.tolist() == [[3, 4]]
    damage_files("vectors/*/*.npy", damage)
    assert lexdiff.load(path).vectors.word_vectors.tolist() == [[3, 4]]


class CountingEncoder:
    description, cache_key, encoded = "counting", "key", ()

    def prepare_backend(self):
        pass

    def encode(self, usages):
        self.encoded += tuple(usages)
        return np.array([[len(usage.text), usage.start] for usage in usages], np.float32)


@pytest.mark.parametrize("damage", DAMAGES)
@pytest.mark.parametrize("name", ["keys.txt", "vectors.npy"])
def test_usage_cache_is_incremental_and_survives_damage(name, damage):
    encoder, expected = CountingEncoder(), [[3, 0], [4, 2], [4, 0]]
    usages = [lexdiff.Usage(*span, "") for span in (("a bc", 0, 1), ("a bc", 2, 4), ("def", 0, 3))]
    usage_cache.CachedEncoder(encoder).encode(usages[:2])
    assert usage_cache.CachedEncoder(encoder).encode(usages[::-1]).tolist() == expected
    assert encoder.encoded == tuple(usages)
    damage_files(f"usages/*/{name}", damage)
    assert usage_cache.CachedEncoder(encoder).encode(usages[::-1]).tolist() == expected


def test_usage_cache_notices_new_weights_of_the_same_size(transformers_directory, tmp_path):
    base = shutil.copytree(transformers_directory / "masked", tmp_path / "base")
    usages = [lexdiff.Usage("river bank", 6, 10, "bank")]
    usage_cache.CachedEncoder(lexdiff.load(base).encoder).encode(usages)
    weights = (base / "model.safetensors").read_bytes()
    overwrite_file(base / "model.safetensors", weights[:-20_000] + bytes(20_000))
    encoder = lexdiff.load(base).encoder
    assert (usage_cache.CachedEncoder(encoder).encode(usages) == encoder.encode(usages)).all()


def test_cached_source_fetches_only_its_damaged_files(save, host, monkeypatch):
    for name in "ab":
        host.files[f"/{name}"] = Path(save(f"source/{name}", name * 10)).read_bytes()
    source = Source(**declare_source(Path("source"), url=host.url))
    monkeypatch.setattr(source_cache, "load_catalogue", lambda: {"mine": source})
    directory = source_cache.get_cached_source("mine")
    damage_files("sources/*/b", "truncated")
    assert (source_cache.get_cached_source("mine") / "b").read_text() == "b" * 10
    (directory / cache.MANIFEST).unlink()  # as in a cache from version 0.2
    assert source_cache.get_cached_source("mine") == directory
    assert [path for path, _ in host.requests] == ["/a", "/b", "/b"]


@pytest.mark.slow
def test_damaged_numba_cache_is_recompiled(save, monkeypatch):
    monkeypatch.delenv("NUMBA_CACHE_DIR")
    command = [
        BIN / "lexdiff",
        "train",
        save("text.txt", generate_topic_text(50)),
        "--dimensions",
        "4",
    ]
    subprocess.run([*command, "-o", "first"], check=True)
    damage_files("numba/**/*.nb[ci]", "truncated")
    subprocess.run([*command, "-o", "second"], check=True)
    first, second = (lexdiff.load(name).vectors.word_vectors for name in ("first", "second"))
    assert (first == second).all()
