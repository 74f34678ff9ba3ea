"""Read a corpus for searching: passages with one paragraph on each line, and their citations."""

import os
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import NamedTuple

from lexdiff.data.corpora.blocks import CorpusReadState, Passage
from lexdiff.data.corpora.formats import detect_format, iter_blocks
from lexdiff.io.archives import iter_entries
from lexdiff.paths import expand_paths, match_paths, resolve_path
from lexdiff.progress import logger
from lexdiff.text.paragraphs import unwrap_text

GUTENBERG_MARKER = re.compile(
    r"\*\*\* ?(START|END) OF TH(?:E|IS) PROJECT GUTENBERG(?:[^*]{0,300}\*\*\*|.*)", re.IGNORECASE
)
GUTENBERG_CLOSING = re.compile(r"(?i)\nEnd of (the |this )?Project Gutenberg[^*]{0,300}$")


@dataclass
class SourceFile:
    """A file's `name` within its corpus. `has_documents` is final once the file has been read."""

    name: str
    has_documents: bool = False


class Document(NamedTuple):
    """The document `number` of `file`, counted from 1, and its metadata."""

    file: SourceFile
    number: int
    columns: Mapping[str, object]

    @property
    def source(self) -> str:
        """The value of the `source` column."""
        return f"{self.file.name}#{self.number}" if self.file.has_documents else self.file.name


def _name_files(patterns: Sequence[str | Path]) -> dict[Path, str]:
    """Return the files of `patterns`, with their paths relative to the common directory."""
    paths = (path for pattern in patterns for path in match_paths(resolve_path(pattern)))
    roots = [Path(os.path.abspath(path if path.is_dir() else path.parent)).parts for path in paths]
    depth = len(os.path.commonprefix(roots))  # noqa: RUF071  # of tuples, and so by component
    files = expand_paths(patterns)
    return {file: "/".join(Path(os.path.abspath(file)).parts[depth:]) for file in files}


def name_corpus_files(corpora: Sequence[Sequence[str | Path]]) -> list[dict[Path, str]]:
    """Return the files of each of `corpora`, with their paths relative to that corpus.

    If two files would share a name, all are relative to the corpora's common directory.
    """
    names = list(map(_name_files, corpora))
    pairs = {(name, file.resolve()) for files in names for file, name in files.items()}
    if len(dict(pairs)) == len(pairs):
        return names
    all_files = _name_files([pattern for patterns in corpora for pattern in patterns])
    full_names = {file.resolve(): name for file, name in all_files.items()}
    return [{file: full_names[file.resolve()] for file in files} for files in names]


def remove_gutenberg_license(text: str) -> str:
    """Blank the lines of `text` that lie outside Project Gutenberg's START and END markers."""
    parts, position, is_inside = [], 0, True
    for marker in GUTENBERG_MARKER.finditer(text):
        is_inside = marker[1].upper() == "START"
        body = "" if is_inside else GUTENBERG_CLOSING.sub("", text[position : marker.start()])
        parts += [body, "\n" * text.count("\n", position + len(body), marker.end())]
        position = marker.end()
    return "".join([*parts, text[position:] if is_inside else ""])


def _prepare_passage(passage: Passage, name: str, language: str) -> Passage:
    """Return `passage` with a paragraph on each line, and an offset map. Line 0 means no line."""
    text = passage.text.replace("\f", " ")
    if not passage.offset_map:
        passage = passage._replace(offset_map=[(0, 0)], is_escaped=True)
    if passage.layout == "raw" and ("\n" in text or "\r" in text):
        body = remove_gutenberg_license(text := text.replace("\r\n", "\n").replace("\r", "\n"))
        if len(body) < len(text):
            logger.info(f"{name}: Project Gutenberg's header and licence are left out")
        text, offset_map = unwrap_text(body, passage.offset_map[0][1], language)
        if offset_map and not passage.is_escaped:
            passage = passage._replace(offset_map=offset_map)
    return passage._replace(text=text)


def iter_passages(
    path: Path, name: str, reader: CorpusReadState, is_table: bool = False
) -> Iterator[tuple[Document, Passage]]:
    """Yield the non-blank passages of the file or archive `path`, which is cited as `name`.

    If `is_table`, a file that looks like plain text is read as CSV.
    """
    for entry in iter_entries(path):
        file, number = SourceFile(name + entry.name.removeprefix(str(path))), 0
        format = detect_format(entry) if reader.format == "auto" else reader.format
        options = replace(reader, format="csv" if is_table and format == "text" else format)
        for read_block in iter_blocks(entry, options):
            for passage in read_block():
                number += passage.starts_document or not number
                if passage.text and not passage.text.isspace():
                    file.has_documents = number > 1
                    document = Document(file, number, passage.columns)
                    yield document, _prepare_passage(passage, file.name, reader.language)
        reader.skipped_record_count = options.skipped_record_count
