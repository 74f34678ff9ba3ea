"""Open plain files, compressed files, archive members and standard input uniformly."""

import bz2
import gzip
import io
import lzma
import os
import sys
import tarfile
import zipfile
import zlib
from collections.abc import Callable, Iterable, Iterator
from compression import zstd
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path, PurePosixPath
from typing import IO, Any, NamedTuple, cast

from lexdiff.errors import LexdiffError
from lexdiff.io.files import decode_text
from lexdiff.paths import is_stream

COMPRESSION_SUFFIXES = (".gz", ".bz2", ".xz", ".zst")
TAR_SUFFIXES = (".tar", ".tgz", ".tar.gz", ".tar.bz2", ".tar.xz", ".tar.zst")
CODEC_ERRORS = (zlib.error, lzma.LZMAError, zstd.ZstdError, tarfile.TarError, zipfile.BadZipFile)
MAX_FILE_BYTES = 1 << 30  # of a file that is read into memory, as tables are


class ArchiveEntry(NamedTuple):
    """A plain file or an archive member. A member can be opened only until the next is yielded."""

    name: str
    open_raw: Callable[[], IO[bytes] | None]
    size: int = 0  # in bytes, for a member of an archive

    @contextmanager
    def open(self) -> Iterator[IO[bytes]]:
        """Yield a binary stream of the decompressed content."""
        with _convert_read_errors(self.name):
            raw = self.open_raw()
            assert raw is not None
            suffix = PurePosixPath(self.name.lower()).suffix
            with raw:
                yield open_compressed(raw, suffix) if suffix in COMPRESSION_SUFFIXES else raw

    @property
    def path(self) -> PurePosixPath:
        """`name` without its compression suffix."""
        path = PurePosixPath(self.name.replace(os.sep, "/"))
        return path.with_suffix("") if path.suffix.lower() in COMPRESSION_SUFFIXES else path

    def read_bytes(self) -> bytes:
        """Return the decompressed content, which must not exceed `MAX_FILE_BYTES`."""
        with self.open() as stream:
            return _read_bounded(stream, self.name)

    def read_text(self) -> str:
        """Return the content decoded as UTF-8, or as its byte order mark specifies."""
        return decode_text(self.read_bytes(), self.name)


def get_content_suffix(name: str) -> str:
    """Return the last suffix of `name` that is not a codec's: `.json` for `day.json.bz2`."""
    suffixes = reversed(PurePosixPath(name.lower()).suffixes)
    return next((suffix for suffix in suffixes if suffix not in COMPRESSION_SUFFIXES), "")


def is_archive(path: Path) -> bool:
    """Return whether `path` has a zip or tar suffix."""
    return path.name.lower().endswith((".zip", *TAR_SUFFIXES))


def open_compressed(raw: IO[bytes], suffix: str, mode: str = "rb") -> IO[bytes]:
    """Wrap `raw` in the codec that `suffix` names, for reading or writing by `mode`."""
    options = {}
    if suffix == ".zst" and mode == "rb":  # Reddit's dumps use a window of 2 GiB
        options["options"] = {zstd.DecompressionParameter.window_log_max: 31}
    codec: Any = {".gz": gzip, ".bz2": bz2, ".xz": lzma, ".zst": zstd}[suffix]
    return cast(IO[bytes], codec.open(raw, mode, **options))


def validate_file_size(name: str, byte_count: int) -> None:
    """Raise LexdiffError if the file `name`, of `byte_count` bytes, is too large to load."""
    if byte_count > MAX_FILE_BYTES:
        raise LexdiffError(f"{name}: the content exceeds the limit of 1 GB. Split the file.")


def _read_bounded(stream: IO[bytes], name: str) -> bytes:
    buffer = io.BytesIO()
    while chunk := stream.read(1 << 24):
        buffer.write(chunk)
        validate_file_size(name, buffer.tell())
    return buffer.getvalue()


@contextmanager
def _convert_read_errors(name: object) -> Iterator[None]:
    try:
        yield
    except (OSError, EOFError, *CODEC_ERRORS) as error:
        raise LexdiffError(f"{name}: cannot be read ({error})") from None


def _is_hidden(name: str) -> bool:
    parts = PurePosixPath(name).parts
    return any(part != ".." and part.startswith((".", "~$", "__MACOSX")) for part in parts)


def _decode_zip_name(name: str) -> str:
    """Re-decode `name` as UTF-8, which many programs write without setting the UTF-8 flag."""
    with suppress(UnicodeError):
        return name.encode("cp437").decode()
    return name


def _open_zip_member(archive: zipfile.ZipFile, name: str) -> IO[bytes]:
    try:
        return archive.open(name)
    except RuntimeError as error:  # a password, or a method such as Deflate64
        cause = str(error).replace(repr(archive.getinfo(name)), "")
        raise OSError(f"{cause}: unpack it first") from None


def iter_entries(path: Path) -> Iterator[ArchiveEntry]:
    """Yield the non-hidden members of the archive `path`, or else `path` itself (`-` is stdin)."""
    with _convert_read_errors(path):
        if path.name.lower().endswith(TAR_SUFFIXES):
            with tarfile.open(path) as tar:
                for info in tar:
                    if info.isfile() and not _is_hidden(info.name):
                        open_member = partial(tar.extractfile, info)
                        yield ArchiveEntry(f"{path}/{info.name}", open_member, info.size)
        elif is_archive(path):
            with zipfile.ZipFile(path) as archive:
                for name in sorted(archive.namelist()):
                    if not (name.endswith("/") or _is_hidden(name)):
                        open_raw = partial(_open_zip_member, archive, name)
                        size = archive.getinfo(name).file_size
                        yield ArchiveEntry(f"{path}/{_decode_zip_name(name)}", open_raw, size)
        elif str(path) == "-":
            yield ArchiveEntry("standard input", lambda: sys.stdin.buffer)
        else:
            yield ArchiveEntry(str(path), lambda: path.open("rb"))


def load_entries(paths: Iterable[Path]) -> list[ArchiveEntry]:
    """Return the entries of `paths`. Archives and pipes are buffered, so they can be reopened."""
    entries, buffered_bytes = [], 0
    for path in paths:
        for entry in iter_entries(path):
            if is_archive(path) or is_stream(path):
                with _convert_read_errors(entry.name):
                    data = _read_bounded(entry.open_raw() or io.BytesIO(), entry.name)
                buffered_bytes += len(data)
                if buffered_bytes > 2 * MAX_FILE_BYTES:
                    raise LexdiffError(f"{path}: the content exceeds the limit of 2 GB. Unpack it.")
                entry = ArchiveEntry(entry.name, partial(io.BytesIO, data))
            entries.append(entry)
    return entries


def load_single_entry(path: Path) -> ArchiveEntry:
    """Return the file `path`, or its only member if it is an archive."""
    if len(entries := load_entries([path])) != 1:
        raise LexdiffError(f"{path}: expected 1 file, got {len(entries)}. Unpack it and pass one.")
    return entries[0]
