"""Atomic writes, text and JSON I/O, and hashes."""

import hashlib
import json
import os
import re
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import webencodings

from lexdiff.errors import LexdiffError


def move_path(source: Path, destination: Path) -> None:
    """Rename `source` over a file or an empty directory. Windows replaces no directory itself."""
    if source.is_dir() and destination.is_dir():
        destination.rmdir()
    os.replace(source, destination)


@contextmanager
def write_atomically(destination: Path) -> Iterator[Path]:
    """Yield a temporary path for a file or directory, and rename it to `destination` on success."""
    destination.parent.mkdir(parents=True, exist_ok=True)
    directory = Path(tempfile.mkdtemp(prefix=f".{destination.name}.", dir=destination.parent))
    try:
        yield directory / destination.name
        move_path(directory / destination.name, destination)
    finally:
        shutil.rmtree(directory, ignore_errors=True)


def decode_text(data: bytes, origin: object, first_line: int = 1) -> str:
    """Decode `data` as UTF-8, or as its BOM says. It starts at `first_line` of `origin`."""
    try:
        return str(webencodings.decode(data, "utf-8", "strict")[0])
    except UnicodeDecodeError as error:
        line = first_line + data.count(b"\n", 0, error.start)
        message = f"{origin}, line {line}: the text is not UTF-8. Save the file as UTF-8."
        raise LexdiffError(message) from None


def read_text(path: Path) -> str:
    """Return the decoded content of `path`."""
    return decode_text(path.read_bytes(), path)


def enumerate_lines(text: str) -> Iterator[tuple[int, str]]:
    """Yield the non-blank lines of `text`, with their line numbers."""
    # `splitlines` would also split at U+0085 and U+2028.
    lines = text.replace("\r\n", "\n").replace("\r", "\n").split("\n")
    return ((number, line) for number, line in enumerate(lines, 1) if line.strip())


def read_json(path: Path) -> Any:
    """Return the JSON value in `path`."""
    return parse_json(read_text(path), path)


def parse_json(text: str, origin: object) -> Any:
    """Return the JSON value in `text`. An error message names `origin`."""
    try:
        return json.loads(text)
    except json.JSONDecodeError as error:
        raise LexdiffError(f"{origin}, line {error.lineno}: not JSON ({error.msg})") from None
    except RecursionError:
        raise LexdiffError(f"{origin}: the JSON is nested too deeply") from None


def write_json(path: Path, value: object) -> None:
    """Write `value` to `path` as JSON with sorted keys."""
    path.write_text(json.dumps(value, indent=1, sort_keys=True) + "\n", encoding="utf-8")


def hash_file(path: Path, algorithm: str = "sha256") -> str:
    """Return the hexadecimal digest of `path` under `algorithm`."""
    with path.open("rb") as stream:
        return hashlib.file_digest(stream, algorithm).hexdigest()


def hash_json(value: object) -> str:
    """Return a short hash of the JSON `value`, independent of the order of its keys."""
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()[:12]


def get_file_stamp(path: Path) -> list[int]:
    """Return the size, mtime and ctime of `path`. `cp -p` restores the mtime, but not the ctime."""
    status = path.stat()
    return [status.st_size, status.st_mtime_ns, status.st_ctime_ns]


def to_file_name(text: str) -> str:
    """Return `text` if it is safe in a path, and otherwise a slug with its hash."""
    if re.fullmatch(r"\w{1,60}", text):
        return text
    return f"{re.sub('[^a-z0-9]+', '-', text)[:40].strip('-')}-{hash_json(text)}"
