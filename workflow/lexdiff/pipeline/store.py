"""Manifests of what jobs wrote, and the store that keeps the results of costly steps by key."""

import os
import shutil
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from lexdiff.errors import LexdiffError
from lexdiff.io.cache import get_file_digest
from lexdiff.io.files import hash_json, read_json, write_atomically, write_json
from lexdiff.progress import logger

DOWNLOAD_STORE = Path("data/download")  # separate, so that it serves every `derived`

type FileDigests = dict[str, list[Any]]  # each file's size and digest, by its path in an output


def list_output_files(output: Path) -> dict[str, Path]:
    """Return the visible files in `output` by relative path. A single file has the path `.`."""
    paths = (path for path in (output, *sorted(output.rglob("[!.]*"))) if path.is_file())
    return {path.relative_to(output).as_posix(): path for path in paths}


def hash_output(output: Path) -> FileDigests:
    """Return the size and digest of each file in `output`."""
    return {n: [p.stat().st_size, get_file_digest(p)] for n, p in list_output_files(output).items()}


@dataclass
class Manifest:
    """What a job wrote, and from what. The field names are stored, in `.records/NAME.json`."""

    recipe: dict[str, Any] = field(default_factory=dict)
    outputs: dict[str, FileDigests] = field(default_factory=dict)
    """By path from the directory of the first output."""
    facts: dict[str, Any] = field(default_factory=dict)
    """What the step returned."""
    jobs: dict[str, Any] = field(default_factory=dict)
    """The provenance of this job and of all upstream jobs."""
    stored: str | None = None
    """The store key, if the step is costly."""
    renewals: int = 0
    """Part of the params, so raising it reruns the job and all downstream jobs."""

    @staticmethod
    def get_path(output: Path) -> Path:
        """Return the path of the manifest for the job whose first output is `output`."""
        return output.parent / ".records" / f"{output.name}.json"

    @classmethod
    def load(cls, output: Path) -> Manifest:
        """Return the manifest of `output`. A damaged one counts as absent, so the job reruns."""
        try:
            return cls(**read_json(cls.get_path(output)))
        except FileNotFoundError, NotADirectoryError, LexdiffError, TypeError:
            return cls()

    @classmethod
    def load_digests(cls, output: str | Path) -> FileDigests | None:
        """Return the recorded digests of `output`, if it is the first output of a job."""
        return cls.load(Path(output)).outputs.get(Path(output).name)

    def save(self, output: Path) -> None:
        """Write this as the manifest of `output`."""
        with write_atomically(self.get_path(output)) as temporary_path:
            write_json(temporary_path, vars(self))


def _link_or_copy(source: str, destination: str) -> None:
    try:
        os.link(source, destination)
    except OSError:  # another file system
        shutil.copyfile(source, destination)


@dataclass(frozen=True)
class StoreEntry:
    """The directory `STORE/STEP/HASH`, with a result and its manifest."""

    directory: Path

    @property
    def key(self) -> str:
        """The path from the store's root."""
        return f"{self.directory.parent.name}/{self.directory.name}"

    @property
    def result(self) -> Path:
        """The step's output."""
        return self.directory / "result"

    @property
    def digests(self) -> FileDigests:
        """The recorded digests of `result`, which are empty if the step has not finished."""
        return Manifest.load(self.result).outputs.get("", {})

    def is_intact(self) -> bool:
        """Return whether `result` matches its manifest. A hard link exposes it to edits."""
        if self.digests and hash_output(self.result) != self.digests:
            logger.warning(f"{self.result} has changed since it was stored, so it is rebuilt")
            return False
        return bool(self.digests)

    def link_result(self, temporary_path: Path, output: Path, results: str) -> None:
        """Link `result` to `temporary_path`, and record that `output` under `results` uses it."""
        if self.result.is_dir():
            shutil.copytree(self.result, temporary_path, copy_function=_link_or_copy)
        else:  # Snakemake would set the timestamp of both links
            shutil.copyfile(self.result, temporary_path)
        # Relative, so that a copied project refers to its own files.
        link = [
            os.path.relpath(Path(p).resolve(), self.directory.resolve()) for p in (output, results)
        ]
        write_json(self.directory / f"link-{hash_json(link)}.json", link)

    def iter_links(self) -> Iterator[tuple[Path, Path]]:
        """Yield each output that still comes from this entry, with its results directory."""
        for link_path in sorted(self.directory.glob("link-*.json")):
            output, results = ((self.directory / path).resolve() for path in read_json(link_path))
            if output.exists() and Manifest.load(output).stored == self.key:
                yield output, results

    def remove(self) -> None:
        """Delete the entry, manifest first, so that a partial deletion leaves no valid entry."""
        Manifest.get_path(self.result).unlink(missing_ok=True)
        shutil.rmtree(self.directory, ignore_errors=True)


def list_entries(store: Path, pattern: str = "*/*-*") -> list[StoreEntry]:
    """Return the finished entries of `store` whose key matches the glob `pattern`."""
    entries = map(StoreEntry, sorted(store.glob(pattern)))
    return [entry for entry in entries if Manifest.get_path(entry.result).is_file()]
