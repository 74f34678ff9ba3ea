"""A transformer's vectors in the user cache, so that a usage is encoded once across commands."""

import hashlib
from collections.abc import Sequence
from contextlib import suppress
from functools import partial
from itertools import batched
from pathlib import Path

import numpy as np

from lexdiff.data.datasets.usages import Usage
from lexdiff.io.cache import get_cache_directory, get_or_create, remove_entry, verify_entry
from lexdiff.io.files import hash_json
from lexdiff.models.encoder import CacheableEncoder, Encoder, get_calibration
from lexdiff.progress import create_progress_bar, suppress_progress
from lexdiff.stats.arrays import Floats

CHUNK_SIZE = 500  # usages in one cache entry, which is the most that a kill loses


class CachedEncoder:
    """Wraps `encoder`. Each cache entry is a chunk of vectors, with digests of their usages."""

    def __init__(self, encoder: CacheableEncoder) -> None:
        self.encoder, self.description = encoder, encoder.description
        self.calibration = get_calibration(encoder)
        self.entry_name = f"usages/{hash_json(encoder.cache_key)}"
        self._keys_by_entry: dict[Path, list[str]] = {}

    def encode(self, usages: Sequence[Usage]) -> Floats:
        """Return a row for each of `usages`, encoding only those that are not cached."""
        keys = [hashlib.sha256(ascii(usage[:4]).encode()).hexdigest()[:32] for usage in usages]
        vectors = self._read_vectors(set(keys))
        missing = {key: u for key, u in zip(keys, usages, strict=True) if key not in vectors}
        if missing:
            self.encoder.prepare_backend()  # while its download may show progress
        with create_progress_bar("Encoding", len(missing), "usages") as bar:
            for chunk in batched(missing, CHUNK_SIZE, strict=False):
                with suppress_progress():
                    matrix = self.encoder.encode([missing[key] for key in chunk])
                get_or_create(self.entry_name, chunk, partial(_write_chunk, chunk, matrix))
                vectors.update(zip(chunk, matrix, strict=True))
                bar.update(len(chunk))
        return np.array([vectors[key] for key in keys], np.float32)

    def _read_vectors(self, keys: set[str]) -> dict[str, Floats]:
        vectors: dict[str, Floats] = {}
        for entry in get_cache_directory().glob(f"{self.entry_name}-*"):
            with suppress(OSError):  # evicted meanwhile
                if entry not in self._keys_by_entry:
                    self._keys_by_entry[entry] = _read_keys(entry)
                if keys.isdisjoint(self._keys_by_entry[entry]):
                    continue
                if verify_entry(entry):
                    rows = zip(_read_keys(entry), np.load(entry / "vectors.npy"), strict=True)
                    vectors |= {key: row.copy() for key, row in rows if key in keys}
                else:
                    remove_entry(entry)
        return vectors


def _read_keys(entry: Path) -> list[str]:
    return (entry / "keys.txt").read_text("latin-1").split()


def _write_chunk(keys: Sequence[str], matrix: Floats, directory: Path) -> None:
    (directory / "keys.txt").write_text("\n".join(keys), "ascii")
    np.save(directory / "vectors.npy", matrix)


def add_disk_cache(encoder: Encoder) -> Encoder:
    """Return `encoder`, with a disk cache if it is a transformer. Others are fast enough."""
    return CachedEncoder(encoder) if isinstance(encoder, CacheableEncoder) else encoder
