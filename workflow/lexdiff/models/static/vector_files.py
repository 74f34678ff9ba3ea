"""Reading and writing vector files in word2vec's and GloVe's formats.

A token may be U+0085, contain a no-break or a plain space, or be `nan`. Files are therefore read
as bytes, lines end only at 0x0A, and the last fields of a line are its vector.
"""

import re
from collections.abc import Iterable, Iterator
from contextlib import nullcontext
from itertools import chain
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from lexdiff.errors import LexdiffError
from lexdiff.io import archives
from lexdiff.io.archives import COMPRESSION_SUFFIXES, open_compressed
from lexdiff.io.outputs import open_output, require_writable, validate_suffix
from lexdiff.models.static.vectors import Vectors
from lexdiff.stats.arrays import Floats

CHUNK_BYTES = 8 << 20
MAX_LINE_BYTES = 1 << 20
# Keyed by magic bytes. Both can hold more than a matrix, and a pickle can run arbitrary code.
UNSUPPORTED_FORMATS = {
    (b"\xba\x16\x4f\x2f",): "a fastText model. Use its .vec file, or convert it in gensim: "
    "load_facebook_vectors(FILE).save_word2vec_format('vectors.vec')",
    (b"\x80\x02", b"\x80\x03", b"\x80\x04", b"\x80\x05"): "a pickle, as gensim saves. Load it "
    "in gensim, and convert its KeyedVectors (.wv): save_word2vec_format('vectors.vec')",
}

type Records = tuple[list[bytes], Floats]  # words and their vectors


def _parse_lines(lines: list[bytes], width: int) -> Records:
    """Parse `lines` of a word and `width` finite numbers, or raise ValueError."""
    fields = pc.split_pattern(pa.array(lines, pa.binary()), " ", max_splits=width, reverse=True)
    if (pc.list_value_length(fields).to_numpy() != width + 1).any():
        raise ValueError(f"fewer than {width + 1} fields")
    values = pc.list_slice(fields, 1).flatten().cast(pa.string()).cast(pa.float32()).to_numpy()
    words = pc.list_element(fields, 0).to_pylist()
    # Surplus values end up in the word. A few real tokens end in a space and an integer, but
    # never most of them.
    spaced_words = [word for word in words if b" " in word]
    integer_count = sum(bool(re.search(rb" -?\d+$", word)) for word in spaced_words)
    has_float = any(re.search(rb" -?\d+\.\d+$", word) for word in spaced_words)
    if has_float or integer_count > len(words) / 2 or not np.isfinite(values).all():
        raise ValueError(f"more than {width + 1} fields, or a value that is not finite")
    return words, values.reshape(-1, width)


def _split_lines(chunks: Iterable[bytes], name: str) -> Iterator[list[bytes]]:
    remainder, line_number = b"", 1
    for chunk in chunks:
        *lines, remainder = (remainder + chunk).split(b"\n")
        line_number += len(lines)
        if len(remainder) > MAX_LINE_BYTES:
            raise LexdiffError(f"{name}, line {line_number}: longer than 1 MB, the maximum")
        yield lines
    yield [remainder]


def _parse_text(
    chunks: Iterable[bytes], name: str, first_line_number: int, width: int
) -> Iterator[Records]:
    for raw_lines in _split_lines(chunks, name):
        lines = [line.replace(b"\t", b" ").rstrip(b"\r ") for line in raw_lines]
        try:
            yield _parse_lines([line for line in lines if line], width)
        except ValueError:
            # Parse line by line to locate the error.
            for line_number, line in enumerate(lines, first_line_number):
                try:
                    _parse_lines([line] if line else [], width)
                except ValueError:
                    problem = f"not a word and {width} finite numbers"
                    raise LexdiffError(f"{name}, line {line_number}: {problem}") from None
            raise
        first_line_number += len(lines)


def _parse_binary(chunks: Iterable[bytes], name: str, width: int) -> Iterator[Records]:
    record = re.compile(rb"\n?([^ ]*) (.{%d})" % (4 * width), re.DOTALL)
    buffer = b""
    for chunk in chunks:
        buffer, offset, words, rows = buffer + chunk, 0, [], []
        while match := record.match(buffer, offset):
            words.append(match[1])
            rows.append(match[2])
            offset = match.end()
        if len(buffer := buffer[offset:]) > MAX_LINE_BYTES:
            raise LexdiffError(f"{name}: not a vector file: a word is longer than 1 MB")
        matrix = np.frombuffer(b"".join(rows), "<f4").reshape(-1, width)
        if not np.isfinite(matrix).all():
            word = words[np.isfinite(matrix).all(1).argmin()].decode(errors="backslashreplace")
            raise LexdiffError(f"{name}: the vector of {word!r} has a value that is not finite")
        yield words, matrix


def _is_binary(body: bytes, width: int) -> bool:
    """Detect the format from `body`, because binary files are also named .w2v or .model."""
    starts_with_text_line = re.match(rb"\s*\S+[ \t][ -~\t]{%d,}\r?(\n|$)" % (2 * width - 1), body)
    first_values = body.partition(b" ")[2][:4096]
    return not starts_with_text_line and bool(re.search(rb"[^ -~\s]", first_values))


def _read_entry(entry: archives.ArchiveEntry) -> tuple[list[str], Floats]:
    name = entry.name
    with entry.open() as stream:
        head = stream.read(CHUNK_BYTES).removeprefix(b"\xef\xbb\xbf")
        for magic_bytes, description in UNSUPPORTED_FORMATS.items():
            if head.startswith(magic_bytes):
                raise LexdiffError(f"{name} is {description}")
        first_line, _, body = head.partition(b"\n")
        header = re.fullmatch(rb"(\d+)[ \t](\d+)\s*", first_line)
        width = int(header[2]) if header else len(re.findall(rb"[ \t]", first_line.rstrip()))
        if not (1 if header else 2) <= width <= MAX_LINE_BYTES // 16:
            raise LexdiffError(f"{name}, line 1: expected a word2vec header or a word and a vector")
        chunks = chain([body if header else head], iter(lambda: stream.read(CHUNK_BYTES), b""))
        if header and _is_binary(body, width):
            blocks = list(_parse_binary(chunks, name, width))
        else:
            blocks = list(_parse_text(chunks, name, 2 if header else 1, width))
    words = [word.decode(errors="backslashreplace") for block, _ in blocks for word in block]
    if not words or (header and len(words) != int(header[1])):
        expected = f"{int(header[1]):,} as in line 1" if header and int(header[1]) else "at least 1"
        raise LexdiffError(f"{name}: {len(words):,} vectors, expected {expected}. Is it truncated?")
    return words, np.concatenate([matrix for _, matrix in blocks])


def read_vector_file(path: Path, tokenizer: str = "cased") -> Vectors:
    """Return the vectors in `path`, for use with `tokenizer`.

    The file is binary, or text with or without a header. It may be compressed or in an archive.
    """
    if archives.is_archive(path) and (count := sum(1 for _ in archives.iter_entries(path))) != 1:
        raise LexdiffError(f"{path}: expected 1 file in the archive, got {count}. Extract one.")
    ((words, matrix),) = map(_read_entry, archives.iter_entries(path))
    description = f"{path.name} ({len(words):,} words, D={matrix.shape[1]})"
    return Vectors(words, matrix, None, tokenizer, {"description": description})


def write_vector_file(
    vectors: Vectors, path: Path, side: str = "word", inputs: Iterable[Path] = ()
) -> None:
    """Write the `side` matrix of `vectors` to `path`, which must not be one of `inputs`.

    The format is word2vec's: binary if the name ends in `.bin`, else text.
    """
    matrix = vectors.get_matrix(side)
    require_writable(path, inputs := list(inputs))
    validate_suffix(path, "word2vec's format", COMPRESSION_SUFFIXES)
    if invalid := [word for word in vectors.words if " " in word]:
        raise LexdiffError(f"{path}: word2vec's format allows no space in the word {invalid[0]!r}")
    is_binary = archives.get_content_suffix(path.name) == ".bin"
    template = b" ".join([b"%.9g"] * matrix.shape[1])  # nine digits round-trip every float32
    suffix = path.suffix.lower()
    with (
        open_output(path, inputs) as raw,
        open_compressed(raw, suffix, "wb")
        if suffix in COMPRESSION_SUFFIXES
        else nullcontext(raw) as stream,
    ):
        stream.write(b"%d %d\n" % matrix.shape)
        for word, row in zip(vectors.words, matrix, strict=True):
            values = row.astype("<f4").tobytes() if is_binary else template % tuple(row.tolist())
            stream.write(b"%s %s\n" % (word.encode(), values))
