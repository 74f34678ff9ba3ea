"""Read corpora that have one document per record: JSON, Parquet, CSV, TSV and workbooks."""

import csv
import html
import io
import json
import re
from collections.abc import Iterator
from functools import partial
from itertools import chain
from typing import IO, Any

import pyarrow as pa
import pyarrow.parquet as pq

from lexdiff.data.corpora import blocks
from lexdiff.data.corpora.blocks import ROWS_PER_BLOCK, BlockLoader, CorpusReadState, Passage
from lexdiff.data.corpora.wiki import clean_extracted_text
from lexdiff.errors import LexdiffError
from lexdiff.io.archives import ArchiveEntry
from lexdiff.io.tables import normalize_column_name, read_table
from lexdiff.text.bulk import LINE_END

TWITTER_NOTICES = "delete limit scrub_geo status_withheld user_withheld warning disconnect".split()
TEXT_TYPE = re.compile("^(?!.*(struct|map)<).*string")  # Arrow strings, or lists of them
QUOTED_TSV_CELL = re.compile(r'(?m)(^|\t)"[^"\t]*(""|[\n\t][^"\t]*"(\t|$))')
JSON_SEPARATOR = re.compile(r"\s*,?\s*")
HEADER_SEARCH_LINES = 50
COLUMN_HINT = "Set the corpus's `column`, or --column."


def _join_text(value: object) -> str:
    """Return `value` as text. It is None, a string, or a list of tokens, sentences or lists."""
    if isinstance(value, list):
        separator = LINE_END if value and isinstance(value[0], list) else " "
        return separator.join(map(_join_text, value))
    if not isinstance(value, str | None):
        raise TypeError(f"expected a string or a list, got {type(value).__name__}")
    return value or ""


def _extract_text(record: dict[str, Any], options: CorpusReadState) -> str:
    """Return the text of a Wikipedia article, a tweet, a Reddit post or a row."""
    column = options.column
    if "section_texts" in record:
        return re.sub("'{2,}", "", LINE_END.join(record["section_texts"]))
    if "id_str" in record and "user" in record:
        if record.get("lang") != options.language or "retweeted_status" in record:
            return ""
        tweet = record.get("extended_tweet", record)
        text = " ".join((tweet.get("full_text") or tweet["text"]).split())
        return "" if text.startswith("RT @") else text
    if "subreddit" in record and (options.is_search or column not in record):
        key = next((key for key in (column, "body", "selftext") if key in record), column)
        text = html.unescape(_join_text(record[key]))
        return "" if text in ("[deleted]", "[removed]") else text
    if column not in record and record.keys() & TWITTER_NOTICES:
        return ""
    text = _join_text(record[column])
    return clean_extracted_text(text) if "curid=" in str(record.get("url")) else text


def _parse_record(source: str, name: str, line: int, options: CorpusReadState) -> Passage:
    """Parse the JSON `source` on `line` of the file `name`. Count it in `options` if empty."""
    try:
        record = json.loads(source)
        record = {options.column: record} if isinstance(record, str) else record
        text = _extract_text(record, options)
        options.skipped_record_count += not text
        columns = _select_metadata(record, text, options)
        return Passage(text, offset_map=[(0, line)], is_escaped=True, columns=columns)
    except json.JSONDecodeError as error:
        cause = f"not JSON ({error.msg})"
    except RecursionError:
        cause = "nested too deeply"
    except KeyError, TypeError, AttributeError:
        cause = f"no text under {options.column!r}. {COLUMN_HINT}"
    raise LexdiffError(f"{name}, line {line}: {cause}")


def _select_metadata(
    record: dict[str, Any], text: str, options: CorpusReadState
) -> dict[str, object]:
    """Return the scalar fields of `record`, other than its `text`. Training needs none."""
    return {
        key: value
        for key, value in (record.items() if options.is_search else ())
        if key != options.column and value != text and not isinstance(value, list | dict | bytes)
    }


def read_json_lines(
    stream: IO[bytes], name: str, options: CorpusReadState
) -> Iterator[BlockLoader]:
    """Return the blocks of the JSON lines in `stream`."""

    def parse_block(text: str, first_line: int) -> list[Passage]:
        lines = enumerate(text.split("\n"), first_line)
        return [_parse_record(line, name, n, options) for n, line in lines if line.strip()]

    return blocks.split_blocks(stream, name, parse_block)


def _iter_array_items(text: str, name: str) -> Iterator[tuple[str, int]]:
    """Yield the source and line number of each item of the JSON array `text`."""
    decoder, start, end, line = json.JSONDecoder(), 0, text.find("[") + 1, 1
    try:
        while (gap := JSON_SEPARATOR.match(text, end)) and not text.startswith("]", gap.end()):
            line += text.count("\n", start, gap.end())
            start, end = gap.end(), decoder.raw_decode(text, gap.end())[1]
            yield text[start:end], line
    except (json.JSONDecodeError, RecursionError) as error:
        raise LexdiffError(f"{name}, line {line}: not a JSON array ({error})") from None
    if text[end:].strip(", \t\r\n") != "]":
        raise LexdiffError(f"{name}, after line {line}: there is text after the JSON array")


def read_json_array(
    stream: IO[bytes], name: str, options: CorpusReadState
) -> Iterator[BlockLoader]:
    """Yield the blocks of the JSON array of records or strings in `stream`."""
    items = _iter_array_items(_wrap_stream(stream, name).read_text(), name)
    passages = (_parse_record(source, name, line, options) for source, line in items)
    return blocks.batch_passages(passages)


def read_spreadsheet(
    stream: IO[bytes], name: str, options: CorpusReadState
) -> Iterator[BlockLoader]:
    """Return the blocks of the workbook or UTF-16 table in `stream`. A line is a row's number."""
    table = read_table(_wrap_stream(stream, name), [options.column])
    key = normalize_column_name(options.column)

    def parse_row(record: dict[str, str]) -> Passage:
        cells = zip(table.header, table.keys, strict=True)
        columns = {header: record[other] for header, other in cells if other != key}
        return Passage(record[key], is_escaped=True, columns=columns)

    rows = zip(table.parse_records(parse_row), table.rows, strict=True)
    return blocks.batch_passages(row._replace(offset_map=[(0, line)]) for row, (line, _) in rows)


def _wrap_stream(stream: IO[bytes], name: str) -> ArchiveEntry:
    """Return the decompressed `stream` as a file, whose `name` loses its compression suffix."""
    return ArchiveEntry(str(ArchiveEntry(name, lambda: None).path), lambda: stream)


def read_parquet(stream: IO[bytes], name: str, options: CorpusReadState) -> Iterator[BlockLoader]:
    """Yield the blocks of `options.column` in the Parquet file `stream`."""
    column = options.column

    def parse_batch(batch: pa.RecordBatch) -> list[Passage]:
        rows = ((_join_text(row[column]), row) for row in batch.to_pylist())
        return [Passage(text, columns=_select_metadata(row, text, options)) for text, row in rows]

    try:
        file = pq.ParquetFile(stream)
        names = [field.name for field in file.schema_arrow if TEXT_TYPE.search(str(field.type))]
        if column not in names:
            raise LexdiffError(f"{name}: no text column {column!r}, only {names}. {COLUMN_HINT}")
        columns = None if options.is_search else [column]
        for batch in file.iter_batches(ROWS_PER_BLOCK, columns=columns, use_threads=False):
            yield partial(parse_batch, batch)
    except pa.ArrowInvalid as error:
        raise LexdiffError(f"{name}: not a Parquet file ({error})") from None


def _skip_title(text: str, column: str) -> tuple[str, int]:
    """Return `text` from the header line that has `column`, and the number of lines skipped."""
    lines = text.split(LINE_END, HEADER_SEARCH_LINES)
    for index, line in enumerate(lines[:HEADER_SEARCH_LINES]):
        if column.lower() in re.split(r'\s*[\t,;|"]\s*', line.strip().lower()):
            return LINE_END.join(lines[index:]), index
    return text, 0


def _iter_rows(reader: Any, column: str, skipped_line_count: int) -> Iterator[Passage]:
    """Yield a passage for the `column` of each row of the CSV `reader`."""
    header = [name.strip() for name in next(reader, [])]
    if column.lower() not in (keys := [name.lower() for name in header]):
        raise csv.Error(f"no text column {column!r}, only {str(keys)[:200]}. {COLUMN_HINT}")
    index = keys.index(column.lower())
    names = [name or f"column {number}" for number, name in enumerate(header, 1)]
    names = [name + f" {i + 1}" * (name in names[:i]) for i, name in enumerate(names)]
    for row in reader:
        if "".join(row).strip():
            if len(row) != len(header):
                raise csv.Error(f"{len(row)} cells for {len(header)} columns. Check the quoting.")
            line = skipped_line_count + reader.line_num - "".join(row[index:]).count(LINE_END)
            columns = dict(zip(names, row, strict=True))
            yield Passage(columns.pop(names[index]), offset_map=[(0, line)], columns=columns)


def read_delimited(stream: IO[bytes], name: str, options: CorpusReadState) -> Iterator[BlockLoader]:
    """Yield the blocks of `options.column` in the CSV or TSV file `stream`."""
    csv.field_size_limit(blocks.MAX_RECORD_BYTES)
    chunks = blocks.iter_chunks(stream, name)
    texts = (blocks.decode_chunk(data, name, line) for data, line in chunks)
    head, title_line_count = _skip_title(next(texts), options.column)
    header, _, body = head.partition(LINE_END)
    separator = max("\t,;|" if ".tsv" in name.lower() else ",\t;|", key=header.count)
    # Spreadsheets quote the cells of a TSV; scripts write quotation marks unescaped.
    is_quoted = separator != "\t" or header.startswith('"') or QUOTED_TSV_CELL.search(body)
    quoting: Any = csv.QUOTE_MINIMAL if is_quoted else csv.QUOTE_NONE
    lines = (line for text in chain([head], texts) for line in io.StringIO(text))
    reader = csv.reader(lines, delimiter=separator, quoting=quoting, strict=True)
    try:
        yield from blocks.batch_passages(_iter_rows(reader, options.column, title_line_count))
    except csv.Error as error:
        raise LexdiffError(f"{name}, line {title_line_count + reader.line_num}: {error}") from None
