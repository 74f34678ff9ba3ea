"""Types and helpers for the corpus readers, each of which splits a stream into blocks of passages.

A block is a lazy function, so a shard parses only the blocks that are assigned to it. BlockLoader
boundaries depend only on the file.
"""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import batched
from typing import IO, Literal, NamedTuple

from lexdiff.errors import LexdiffError
from lexdiff.io.files import decode_text
from lexdiff.progress import logger
from lexdiff.text.bulk import DOCUMENT_END, LINE_END

BLOCK_BYTES = 16 << 20
MAX_RECORD_BYTES = 256 << 20
ROWS_PER_BLOCK = 4096


class Token(NamedTuple):
    """The annotation of `text[start:end]` in a passage. `lemma` and `tag` may be empty."""

    start: int
    end: int
    lemma: str
    tag: str


class Passage(NamedTuple):
    """A document or a part of one. With the `layout` `raw`, its lines may be hard-wrapped."""

    text: str
    starts_document: bool = True
    layout: Literal["raw", "paragraphs", "sentence"] = "raw"
    offset_map: Sequence[tuple[int, int]] = ()  # offsets in `text`, with their line numbers
    is_escaped: bool = False  # a line break in `text` is not one in the file
    columns: Mapping[str, object] = {}  # the title and other metadata
    tokens: Sequence[Token] = ()


type BlockLoader = Callable[[], list[Passage]]


@dataclass
class CorpusReadState:
    """The options for reading a corpus, and the number of records so far that gave no text."""

    format: str
    column: str
    language: str = "en"
    is_search: bool = False  # keep the metadata and original spacing, which training ignores
    skipped_record_count: int = 0

    def warn_skipped_records(self) -> None:
        """Warn about the skipped records, if there are any."""
        if self.skipped_record_count:
            logger.warning(
                f"{self.skipped_record_count:,} records are skipped: empty ones, retweets, "
                f"status messages, or tweets not marked as {self.language}"
            )


def iter_chunks(
    stream: IO[bytes], name: str, delimiters: Sequence[bytes] = (b"\n",)
) -> Iterator[tuple[bytes, int]]:
    """Yield chunks of about `BLOCK_BYTES` from `stream`, each with the number of its first line.

    A chunk ends with one of `delimiters`, which are in order of preference.
    """
    remainder, line = b"", 1
    while new_data := stream.read(BLOCK_BYTES):
        data = remainder + new_data
        if len(new_data) < BLOCK_BYTES:
            remainder = data
            continue
        ends = (index + len(mark) for mark in delimiters if (index := data.rfind(mark)) >= 0)
        end = next(ends, 0)
        chunk, remainder = data[:end], data[end:]
        if len(remainder) > MAX_RECORD_BYTES:
            raise LexdiffError(f"{name}, line {line}: a record or word is longer than 256 MB")
        if chunk:
            yield chunk, line
            line += chunk.count(b"\n")
    yield remainder, line


def decode_chunk(data: bytes, name: str, line: int) -> str:
    """Decode `data`, which starts on `line` of the file `name`, and normalise its line endings."""
    if (null_index := data.find(b"\0")) >= 0:
        line += data.count(b"\n", 0, null_index)
        raise LexdiffError(f"{name}, line {line}: this is binary data or UTF-16, not UTF-8 text")
    text = decode_text(data, name, line)
    return text.replace("\r\n", LINE_END).replace("\r", LINE_END) if b"\r" in data else text


def split_blocks(
    stream: IO[bytes],
    name: str,
    parse: Callable[[str, int], list[Passage]],
    delimiters: Sequence[bytes] = (b"\n",),
) -> Iterator[BlockLoader]:
    """Return a block for each chunk of `stream`, which calls `parse(text, first_line)`."""

    def parse_chunk(data: bytes, line: int) -> list[Passage]:
        return parse(decode_chunk(data, name, line), line)

    return (partial(parse_chunk, *chunk) for chunk in iter_chunks(stream, name, delimiters))


def batch_passages(passages: Iterable[Passage]) -> Iterator[BlockLoader]:
    """Return blocks of `passages`, for a format that can only be parsed in sequence."""
    return (partial(list, batch) for batch in batched(passages, ROWS_PER_BLOCK, strict=False))


def join_passages(passages: Iterable[Passage]) -> str:
    """Return the training text of `passages`, with DOCUMENT_END before each document."""
    return "".join(DOCUMENT_END * passage.starts_document + passage.text for passage in passages)
