"""Model directories: a versioned card, `model.json`, and arrays. Loading runs no code."""

import shutil
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from filelock import FileLock

from lexdiff.errors import LexdiffError
from lexdiff.io.files import read_json, write_json
from lexdiff.io.outputs import require_new_directory

FORMAT_VERSION = 1
CARD_FILE = "model.json"
WEIGHTS_FILE = "weights.safetensors"
WORDS_FILE = "words.txt"


def write_card(directory: Path, kind: str, **metadata: object) -> None:
    """Write the card of a model of `kind`, with `metadata`, into `directory`."""
    write_json(directory / CARD_FILE, {"format": FORMAT_VERSION, "kind": kind, **metadata})


def read_card(directory: Path) -> dict[str, Any]:
    """Return the card in `directory`, or raise if it is missing or of an unknown format."""
    if not (path := directory / CARD_FILE).is_file():
        raise LexdiffError(f"{directory}: not a lexdiff model directory, as it has no {CARD_FILE}")
    card: dict[str, Any] = read_json(path)
    if card.get("format") != FORMAT_VERSION:
        raise LexdiffError(
            f"{path}: expected format {FORMAT_VERSION}, got {card.get('format')}. Upgrade lexdiff."
        )
    return card


def write_words(directory: Path, words: Sequence[str]) -> None:
    """Write the vocabulary `words` into `directory`."""
    (directory / WORDS_FILE).write_bytes("".join(f"{word}\n" for word in words).encode())


def read_words(directory: Path) -> list[str]:
    """Return the vocabulary in `directory`."""
    # Not read_text: a first word that starts with U+FEFF must keep it.
    return (directory / WORDS_FILE).read_bytes().decode().split("\n")[:-1]


@contextmanager
def open_resumable_output(output: Path) -> Iterator[tuple[Path, Path]]:
    """Yield the resolved `output` and a scratch directory. Only checkpoints survive a failure."""
    directory = output.expanduser().resolve()
    scratch = directory.with_name(f".{directory.name}.partial")
    try:
        with FileLock(scratch / "lock"):
            require_new_directory(output.expanduser())
            try:
                yield directory, scratch
            finally:
                for child in filter(Path.is_dir, list(scratch.iterdir())):
                    shutil.rmtree(child, ignore_errors=True)
    finally:
        # After the lock's release, since Windows cannot delete an open file.
        if (directory / CARD_FILE).exists() or not any(scratch.glob("*.npz")):
            shutil.rmtree(scratch, ignore_errors=True)
