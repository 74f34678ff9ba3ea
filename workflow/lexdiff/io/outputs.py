"""Validating and opening the output paths that users choose."""

import os
import shutil
import sys
from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO

from lexdiff.errors import LexdiffError
from lexdiff.io.files import write_atomically
from lexdiff.paths import is_stream

OTHER_FORMAT_SUFFIXES = (
    ".xlsx .xlsm .xls .ods .json .jsonl .parquet .npy .npz .zip .tar .gz .bz2 .xz .zst".split()
)


def is_standard_output(path: Path) -> bool:
    """Return whether `path` is `-`, or the file that standard output is open on."""
    with suppress(OSError):
        return str(path) == "-" or os.path.samestat(path.stat(), os.fstat(1))
    return False


def validate_suffix(path: Path, format_name: str, allowed: Collection[str] = ()) -> None:
    """Raise if the suffix of `path` implies a format other than `format_name` and `allowed`."""
    if (suffix := path.suffix.lower()) in OTHER_FORMAT_SUFFIXES and suffix not in allowed:
        raise LexdiffError(f"{path}: the output is written as {format_name}, not as {suffix}")


def require_writable(path: Path, inputs: Iterable[Path] = ()) -> None:
    """Raise if `path` is a directory, is read-only, or is one of `inputs` or a file under them."""
    if str(path) == "-" or not path.exists():
        return
    if path.is_dir():
        raise LexdiffError(f"{path} is a directory, expected an output file")
    for source in inputs if path.is_file() else ():
        files = (Path("/dev/stdin") if str(source) == "-" else source, *source.rglob("*"))
        if any(file.exists() and file.samefile(path) for file in files):
            raise LexdiffError(f"{path} is an input, and is not overwritten. Choose another file.")
    if not os.access(path, os.W_OK):
        raise LexdiffError(f"{path} is read-only")


def require_new_directory(path: Path) -> None:
    """Raise unless `path` is absent or an empty directory."""
    if path.exists() and (not path.is_dir() or any(path.iterdir())):
        raise LexdiffError(f"{path} already exists. Remove it, or choose another path.")


@contextmanager
def open_output(path: Path, inputs: Iterable[Path] = ()) -> Iterator[IO[bytes]]:
    """Open `path` for writing, unless it is one of `inputs`.

    A pipe or device is written directly. A regular file, or the target of a symbolic link, is
    replaced atomically and keeps its owner and mode.
    """
    require_writable(path, inputs)
    if is_standard_output(path):
        sys.stdout.flush()
        with open(1, "wb", closefd=False) as stream:
            yield stream
    elif is_stream(path):
        with path.open("wb") as stream:
            yield stream
    else:
        target = Path(os.path.realpath(path))
        with write_atomically(target) as temporary_path, temporary_path.open("wb") as stream:
            if target.exists():
                with suppress(PermissionError, AttributeError):  # Windows has no chown
                    os.chown(temporary_path, target.stat().st_uid, target.stat().st_gid)
                shutil.copymode(target, temporary_path)
            yield stream
