"""Read CSV, TSV, JSON, Parquet and Excel tables, detecting the dialect and the header row."""

import csv
import io
import json
import re
import textwrap
import zipfile
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from itertools import islice
from pathlib import Path
from typing import Any

from lexdiff.errors import LexdiffError
from lexdiff.io.archives import ArchiveEntry, load_single_entry, validate_file_size
from lexdiff.io.csv_files import unescape_formula
from lexdiff.io.files import enumerate_lines, parse_json
from lexdiff.io.rows import Origin, RowCheck, locate_line, parse_rows
from lexdiff.progress import logger

SEPARATORS = "\t,;|"
JSON_SUFFIXES = (".json", ".jsonl", ".ndjson")
WORKBOOK_SUFFIXES = (".xlsx", ".xlsm")
TABLE_SUFFIXES = (".csv", ".tsv", ".parquet", ".xls", ".ods", *JSON_SUFFIXES, *WORKBOOK_SUFFIXES)
HEADER_SEARCH_ROWS = 50
PREVIEW_ROWS = 5
MAX_CELL_LENGTH = 1_000_000
# These columns identify the output of `score`, `senses` and `usages`, which escapes formulas.
OUTPUT_COLUMNS = ({"similarity"}, {"sense"}, {"source", "group", "start"}, {"start", "permillion"})

type Rows = list[tuple[int, list[str]]]  # line number and cells
type Record = dict[str, str]  # cells by normalised column name


def normalize_column_name(name: str) -> str:
    """Return the key of the column `name`: `Sentence 1` and `sentence_1` give `sentence1`."""
    return re.sub(r"[\s_-]+", "", name).casefold()


@dataclass
class Table:
    """Text cells under a header. `origin` names the table in messages."""

    origin: Origin
    header: list[str]
    rows: Rows
    skip_bad_rows: bool = False

    @cached_property
    def keys(self) -> list[str]:
        """The normalised column names."""
        return [normalize_column_name(name) for name in self.header]

    def _to_record(self, cells: list[str]) -> Record:
        if len(cells) > len(self.keys):
            raise ValueError(f"{len(cells)} cells for {len(self.keys)} columns. Check the quoting.")
        if len(cells) < len(self.keys):
            raise ValueError(f"only {len(cells)} cells for {len(self.keys)} columns")
        return dict(zip(self.keys, cells, strict=True))

    def parse_records[T](
        self, parse: Callable[[Record], T], check: RowCheck[T] | None = None
    ) -> list[T]:
        """Apply `parse` and `check` as `parse_rows` does. Skipped rows are removed from `rows`."""

        def parse_cells(cells: list[str]) -> T:
            return parse(self._to_record(cells))

        values = parse_rows(self.origin, self.rows, parse_cells, check, self.skip_bad_rows)
        self.rows = [(line, cells) for line, cells in self.rows if line in values]
        return list(values.values())

    def count_invalid_rows(self, check: RowCheck[Record]) -> int:
        """Return the number of rows for which `check` returns a problem or raises ValueError."""
        valid_count = 0
        for _, cells in self.rows:
            with suppress(ValueError):
                valid_count += not check(self._to_record(cells))
        return len(self.rows) - valid_count


def format_cell(value: object) -> str:
    """Return `value` as cell text: empty for None, and JSON for a bool, list or dict."""
    if isinstance(value, bool | list | dict):
        value = json.dumps(value, ensure_ascii=False, default=str)
    text = "" if value is None else str(value)
    # A lone surrogate, as in a truncated tweet, can be neither encoded nor printed.
    return text if text.isascii() else re.sub("[\ud800-\udfff]", "\ufffd", text)


def _list_missing(required: Sequence[str], cells: Iterable[str]) -> list[str]:
    """Return the `required` column names that are not among `cells`."""
    keys = set(map(normalize_column_name, cells))
    return [name for name in required if normalize_column_name(name) not in keys]


def _find_header(rows: Rows, required: Sequence[str]) -> int | None:
    """Return the index of the first row that has all `required` column names."""
    candidates = enumerate(rows[:HEADER_SEARCH_ROWS])
    return next((i for i, (_, cells) in candidates if not _list_missing(required, cells)), None)


def _is_header_like(cells: Sequence[str], required: Sequence[str]) -> bool:
    """Return whether `cells` has two `required` names, or others such as `concept1,concept2`."""
    numbered = re.fullmatch(r"(\D{3,})1,\1[2]", ",".join(map(normalize_column_name, cells[:2])))
    return bool(numbered) or len(required) - len(_list_missing(required, cells)) >= 2


def _split_rows(text: str, origin: str, separator: str, quoted: bool, padded: bool = False) -> Rows:
    csv.field_size_limit(MAX_CELL_LENGTH)
    reader = csv.reader(
        io.StringIO(text, newline=""),
        delimiter=separator,
        quoting=csv.QUOTE_MINIMAL if quoted else csv.QUOTE_NONE,
        skipinitialspace=padded,
        strict=True,
    )
    rows, line = [], 1
    try:
        for cells in reader:
            rows.append((line, cells))
            line = reader.line_num + 1
    except csv.Error as error:
        raise LexdiffError(
            f"{locate_line(origin, line)}: bad quoting or cell size ({error})"
        ) from None
    return rows


def _parse_delimited(text: str, origin: str, required: Sequence[str], quoted: bool) -> Rows:
    head = [line for _, line in islice(enumerate_lines(text[:MAX_CELL_LENGTH]), HEADER_SEARCH_ROWS)]
    header_separators = (
        separator
        for line in head
        for separator in SEPARATORS
        if not _list_missing(required, line.replace('"', "").split(separator))
    )
    separator = next(header_separators, None) or max(SEPARATORS, key="".join(head).count)
    if separator != "\t" or not quoted:
        # A space after a separator is padding only if the first row has one after every separator.
        first_row = next((line for line in head if line.count(separator) >= len(required) - 1), "")
        padded = first_row.count(f"{separator} ") == first_row.count(separator)
        return _split_rows(text, origin, separator, quoted, padded)
    # Spreadsheets quote the cells of a TSV; scripts write quotation marks unescaped.
    with suppress(LexdiffError):
        rows = _split_rows(text, origin, separator, quoted=True)
        width = max((len(cells) for _, cells in rows), default=0)
        # An unescaped quotation mark consumes separators, which shortens its row or joins two.
        cells_with_tabs = ((cell, row) for _, row in rows for cell in row if "\t" in cell)
        if not any("\n" in cell or len(row) < width for cell, row in cells_with_tabs):
            return rows
    return _split_rows(text, origin, separator, quoted=False)


def _convert_records(records: Mapping[int, Any]) -> Rows:
    """Return a header of all keys, and a row for each of `records` (dicts by line number)."""
    header = list(dict.fromkeys(name for record in records.values() for name in record))
    rows = [(1, list(map(format_cell, header)))]
    for line, record in records.items():
        rows.append((line, [format_cell(record.get(name)) for name in header]))
    return rows


def _validate_record(record: object) -> object:
    if not isinstance(record, dict):
        raise ValueError(f"each record must be a JSON object, got {type(record).__name__}")
    if record and all(isinstance(value, dict | list) for value in record.values()):
        raise ValueError("expected rows, got columns. In pandas, save with orient='records'")
    return record


def _parse_json_line(line: str) -> object:
    try:
        return _validate_record(json.loads(line))
    except json.JSONDecodeError as error:
        raise ValueError(f"not JSON ({error.msg}); each line must be one object") from None


def _parse_json_records(text: str, origin: str, skip_bad_rows: bool) -> dict[int, object]:
    """Return the objects of a JSON array or of JSON lines, by line number."""
    if not text.lstrip().startswith("["):
        return parse_rows(origin, enumerate_lines(text), _parse_json_line, None, skip_bad_rows)
    records = parse_json(text, origin)
    start_lines = [n for n, line in enumerate_lines(text) if line.lstrip("[ \t").startswith("{")]
    lines = start_lines if len(start_lines) == len(records) else range(1, len(records) + 1)
    rows = zip(lines, records, strict=True)
    return parse_rows(origin, rows, _validate_record, None, skip_bad_rows)


def _read_parquet(file: ArchiveEntry) -> Rows:
    import pyarrow.parquet as pq  # slow to import

    try:
        records = pq.read_table(io.BytesIO(file.read_bytes())).to_pylist()
        return _convert_records(dict(enumerate(records, 2)))
    except ValueError as error:
        raise LexdiffError(f"{file.name}: not a Parquet file ({error})") from None


def read_sheets(file: ArchiveEntry, max_rows: int | None = None) -> dict[str, Rows]:
    """Return up to `max_rows` rows of each non-empty sheet of the workbook `file`."""
    import openpyxl  # slow to import

    data = io.BytesIO(file.read_bytes())
    try:
        members = zipfile.ZipFile(data).infolist()
        validate_file_size(file.name, sum(member.file_size for member in members))
        workbook = openpyxl.load_workbook(data, read_only=True, data_only=True)
    except (zipfile.BadZipFile, KeyError, ValueError, SyntaxError) as error:
        raise LexdiffError(f"{file.name}: not an xlsx workbook ({error})") from None
    sheets: dict[str, Rows] = {}
    for sheet in workbook:
        sheet.reset_dimensions()  # some programs record a wrong size
        rows = [
            [format_cell(value).replace("_x000D_", "\r") for value in row]
            for row in islice(sheet.values, max_rows)
        ]
        if width := max(map(len, rows), default=0):
            padded_rows = (row + [""] * (width - len(row)) for row in rows)
            sheets[sheet.title] = list(enumerate(padded_rows, 1))
    workbook.close()
    return sheets


def _read_workbook(file: ArchiveEntry, required: Sequence[str]) -> Rows:
    sheets = read_sheets(file)
    titles = [title for title, rows in sheets.items() if _find_header(rows, required) is not None]
    if len(titles := titles or list(sheets)) > 1:
        raise LexdiffError(f"{file.name}: expected one sheet with data, got {', '.join(titles)}")
    return sheets[titles[0]] if titles else []


def read_first_rows(file: ArchiveEntry) -> Rows:
    """Return the first rows of a Parquet `file`, or of each sheet of a workbook."""
    if file.path.suffix.lower() in WORKBOOK_SUFFIXES:
        return [row for rows in read_sheets(file, PREVIEW_ROWS).values() for row in rows]
    return _read_parquet(file)[:PREVIEW_ROWS]


def read_table(
    file: ArchiveEntry | Path,
    required: Sequence[str],
    default_header: Sequence[str] = (),
    quoted: bool = True,
    skip_bad_rows: bool = False,
) -> Table:
    """Return the rows of `file` under the header that has the `required` columns.

    A file without a header is accepted if `default_header` names its columns. Unless `quoted`,
    quotation marks are ordinary characters. For `skip_bad_rows`, see `parse_rows`.
    """
    file = load_single_entry(file) if isinstance(file, Path) else file
    if (suffix := file.path.suffix.lower()) in (".xls", ".ods", ".numbers"):
        raise LexdiffError(f"{file.name}: {suffix} is not supported. Save it as .xlsx or .csv.")
    if suffix in WORKBOOK_SUFFIXES:
        rows = _read_workbook(file, required)
    elif suffix == ".parquet":
        rows = _read_parquet(file)
    elif re.match(r"\s*(\[\s*)?\{", text := file.read_text()) or suffix in JSON_SUFFIXES:
        rows = _convert_records(_parse_json_records(text, file.name, skip_bad_rows))
    else:
        rows = _parse_delimited(text, file.name, required, quoted)
    return Table(file.name, *split_header(file.name, rows, required, default_header), skip_bad_rows)


def split_header(
    origin: Origin, rows: Rows, required: Sequence[str], default_header: Sequence[str] = ()
) -> tuple[list[str], Rows]:
    """Return the header and the data rows among `rows`. For the parameters, see `read_table`."""
    if not (rows := [(line, cells) for line, cells in rows if any(map(str.strip, cells))]):
        raise LexdiffError(f"{origin}: the file is empty")
    if (index := _find_header(rows, required)) is not None:
        line, header = rows[index]
        if index:
            logger.info(f"{origin}: the header is on line {line}; earlier lines are ignored")
        rows = [row for row in rows[index + 1 :] if row[1] != header]  # concatenation repeats it
    elif default_header and not _is_header_like(rows[0][1], required):
        line, cells = rows[0]
        header = list(default_header[: max(len(required), sum(map(bool, cells)))])
    else:
        head = rows[:HEADER_SEARCH_ROWS]
        line, cells = min(head, key=lambda row: len(_list_missing(required, row[1])))
        missing = ", ".join(_list_missing(required, cells))
        found = textwrap.shorten(", ".join(cells), 120)
        raise LexdiffError(
            f"{locate_line(origin, line)}: the header has no column {missing}, only {found}"
        )
    if not rows:
        raise LexdiffError(f"{origin}: there are no rows under the header on line {line}")

    # Remove trailing columns that have neither a name nor content.
    while not header[-1].strip() and not any(any(cells[len(header) - 1 :]) for _, cells in rows):
        header = header[:-1]
    keys = [normalize_column_name(name) for name in header if name.strip()]
    if duplicates := sorted({key for key in keys if keys.count(key) > 1}):
        raise LexdiffError(
            f"{locate_line(origin, line)}: the header has {', '.join(duplicates)} twice"
        )
    width = len(header)
    for index, (line, cells) in enumerate(rows):
        if len(cells) > width and not any(map(str.strip, cells[width:])):
            rows[index] = line, cells[:width]
    if any(columns.issubset(keys) for columns in OUTPUT_COLUMNS):
        rows = [(line, list(map(unescape_formula, cells))) for line, cells in rows]
    return header, rows
