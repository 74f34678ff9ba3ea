"""Detect the format of a corpus and dispatch to its reader; read plain text."""

import re
from collections.abc import Callable, Iterator
from typing import IO

from lexdiff.data.corpora import records
from lexdiff.data.corpora.annotated import read_conllu, read_vertical
from lexdiff.data.corpora.blocks import BlockLoader, CorpusReadState, Passage, split_blocks
from lexdiff.data.corpora.tei import read_tei
from lexdiff.data.corpora.wiki import read_mediawiki, read_wikiextractor
from lexdiff.errors import LexdiffError
from lexdiff.io.archives import ArchiveEntry
from lexdiff.text.bulk import DOCUMENT_END, LINE_END

FORMAT_BY_SUFFIX = {
    **dict.fromkeys((".json", ".jsonl", ".ndjson"), "jsonl"),
    **dict.fromkeys((".csv", ".tsv"), "csv"),
    **dict.fromkeys((".xlsx", ".xlsm"), "spreadsheet"),
    ".conllu": "conllu",
}
FORMAT_SIGNATURES = {
    "parquet": rb"PAR1",
    "vertical": rb"(?><.*>\s*\n)+[^\s<]+\t.*\n(\S+\t|<)",
    "tei": rb"(?s)(<[?!].*?)?<(\w+:)?(TEI|teiCorpus)\b",
    "wikiextractor": rb'<doc id="[^"]*"[^>]* (url|title)=|<doc url=',
    "mediawiki": rb"(<\?xml[^>]*>\s*)?<mediawiki",
    "jsonl": rb'\{\s*"',
    "json": rb'\[\s*\{\s*"',
    "conllu": rb"(?>#.*\s+)*1(-\d+)?(\t[^\t\n]+){9}\r?\n",
}
UNSUPPORTED_SUFFIXES = ".xml .html .htm .pdf .rtf .docx .zip .tar .7z .rar .conll .srt .tex".split()
# A file is annotated, not running text, if most of its first lines match one of these.
ANNOTATION_PATTERNS = {
    "a token on each line, with its annotation, as in CoNLL or vertical files": (
        rb"<[^>]*>|[^\t ]+(\t[^\t]*)+|\S+( \S+){0,3} (O|[BI]-\w+)|\S+ [A-Z$]{2,5}"
    ),
    "tagged words, such as river/NN": (
        rb"(?>\S+[/_|][A-Z$.,:()`'-]{1,8}( +|$)){2,}|(?>\S+/[a-z$.,*+-]{1,8}( +|$)){4,}"
    ),
    "XML or HTML": rb"<(?!user>|url>|unk>|s>)[^>]*>.*",
}
TEXT_DELIMITERS = (b"\n", b" ", b"\t", b"\r")


def read_plain(stream: IO[bytes], name: str, options: CorpusReadState) -> Iterator[BlockLoader]:
    """Return the blocks of the plain text in `stream`. Training splits it at empty lines."""

    def parse_block(text: str, line: int) -> list[Passage]:
        text = text if options.is_search else text.replace(2 * LINE_END, DOCUMENT_END)
        return [Passage(text, starts_document=False, offset_map=[(0, line)])]

    paragraph_delimiters = (b"\n\n", b"\n\r\n") if options.is_search else ()
    return split_blocks(stream, name, parse_block, (*paragraph_delimiters, *TEXT_DELIMITERS))


READERS: dict[str, Callable[[IO[bytes], str, CorpusReadState], Iterator[BlockLoader]]] = {
    "text": read_plain,
    "wikiextractor": read_wikiextractor,
    "mediawiki": read_mediawiki,
    "jsonl": records.read_json_lines,
    "json": records.read_json_array,
    "parquet": records.read_parquet,
    "csv": records.read_delimited,
    "spreadsheet": records.read_spreadsheet,
    "conllu": read_conllu,
    "vertical": read_vertical,
    "tei": read_tei,
}


def _detect_annotation(head: bytes) -> str | None:
    """Describe the markup or annotation in the first bytes of a file, if there is any."""
    if re.match(rb"<\?xml|<!doctype|<html|<TEI|<text |<corpus|%PDF|\{\\rtf", head, re.IGNORECASE):
        return "markup"
    complete_lines = head.splitlines()[:-1] if len(head) > 4000 else head.splitlines()
    stripped_lines = filter(None, map(bytes.strip, complete_lines))
    lines = [line for line in stripped_lines if line != b"EOS" and not line.startswith(b"# ")]
    for description, pattern in ANNOTATION_PATTERNS.items():
        if sum(bool(re.fullmatch(pattern, line)) for line in lines) > 0.8 * len(lines) > 1:
            return description
    return None


def detect_format(file: ArchiveEntry) -> str:
    """Return the key of `READERS` for `file`, by its first bytes or else by its suffix."""
    with file.open() as stream:
        head = stream.read(4096).removeprefix(b"\xef\xbb\xbf").lstrip()
    suffix = file.path.suffix.lower()
    if suffix in (".vrt", ".vert"):
        return "vertical"
    if suffix == ".json" and head.startswith(b"["):
        return "json"
    if suffix in (".csv", ".tsv", ".json") and head.startswith((b"\xff\xfe", b"\xfe\xff")):
        return "spreadsheet"
    matches = (name for name, signature in FORMAT_SIGNATURES.items() if re.match(signature, head))
    if format := next(matches, FORMAT_BY_SUFFIX.get(suffix)):
        return format
    if found := f"a {suffix} file" if suffix in UNSUPPORTED_SUFFIXES else _detect_annotation(head):
        raise LexdiffError(
            f"{file.name}: not a corpus format ({found}). Convert it to text or TEI, or set "
            "`format`: csv for a table, vertical for a token on each line, or text to read it all."
        )
    return "wikiextractor" if head.startswith(b"<doc ") else "text"


def iter_blocks(file: ArchiveEntry, options: CorpusReadState) -> Iterator[BlockLoader]:
    """Yield the blocks of `file` in `options.format`, which is detected if it is `auto`."""
    read_blocks = READERS[detect_format(file) if options.format == "auto" else options.format]
    with file.open() as stream:
        yield from read_blocks(stream, file.name, options)
