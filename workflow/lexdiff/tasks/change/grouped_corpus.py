"""A corpus whose documents each belong to a group: a given one, a column's value, or a period."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from lexdiff.data.corpora.blocks import CorpusReadState, Passage
from lexdiff.data.corpora.documents import Document, iter_passages
from lexdiff.errors import LexdiffError
from lexdiff.io.tables import format_cell, normalize_column_name
from lexdiff.progress import create_progress_bar
from lexdiff.tasks.change.periods import list_date_years, list_path_years, name_period

_normalize_name = cache(normalize_column_name)


@dataclass(frozen=True)
class GroupedCorpus:
    """The `files`, which map to their names, in `format`. `column` is a table's text.

    All text is in `group`. Without one, `group_column` names each document's group, or with
    `period` its date. With only `period`, the year is in the file's name.
    """

    files: Mapping[Path, str]
    format: str
    column: str
    group: str = ""
    group_column: str | None = None
    period: int | None = None

    def iter_passages(self, language: str, label: str) -> Iterator[tuple[str, Document, Passage]]:
        """Yield each passage in `language` with its group and document, under the bar `label`."""
        reader = CorpusReadState(self.format, self.column, language, is_search=True)
        total_size = sum(path.stat().st_size for path in self.files)
        with create_progress_bar(f"{label} {self.group}".strip(), total_size, "characters") as bar:
            for path, name in self.files.items():
                for document, passage in iter_passages(path, name, reader, bool(self.group_column)):
                    if self.group:
                        yield self.group, document, passage
                    elif self.group_column:
                        yield self._read_group_cell(document, passage), document, passage
                    else:
                        yield *self._read_file_year(document), passage
                    bar.update(len(passage.text))
        reader.warn_skipped_records()

    def _read_file_year(self, document: Document) -> tuple[str, Document]:
        """Return the period of `document`, and `document` with the column `year`."""
        assert self.period
        years = list_path_years(document.file.name)
        try:
            group = name_period(years, self.period)
        except ValueError as error:
            raise LexdiffError(
                f"{document.file.name}: the file's name {error}. Rename it, or exclude it with a "
                "glob such as 'texts/[12]*'. For a table, give its dates as --group-column."
            ) from None
        return group, document._replace(columns={"year": years[0], **document.columns})

    def _read_group_cell(self, document: Document, passage: Passage) -> str:
        """Return the group of `document`, to which `passage` belongs, from `group_column`."""
        cells = {_normalize_name(name): value for name, value in document.columns.items()}
        value = cells.get(key := _normalize_name(self.group_column))
        is_integer = isinstance(value, float) and value.is_integer()
        text = format_cell(f"{value:.0f}" if is_integer else value).strip()
        try:
            if key not in cells:
                raise ValueError(f"is not among the columns {list(document.columns)}")
            if not text:
                raise ValueError(f"is empty, expected {'a date' if self.period else 'a group'}")
            return name_period(list_date_years(text), self.period) if self.period else text
        except ValueError as error:
            line = passage.offset_map[0][1]
            location = f"line {line}" if line else f"row {document.number}"
            subject = f"{self.group_column} {text!r}" if text else self.group_column
            raise LexdiffError(f"{document.file.name}, {location}: {subject} {error}") from None
