"""Read the API's arguments: paths, DataFrames, and lists of marked texts, pairs or triples."""

import os
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from lexdiff.api.marked_usages import to_usage, to_usage_pair
from lexdiff.config.options import INPUT_DEFAULTS
from lexdiff.data.datasets import pairs_file
from lexdiff.data.datasets.files import DatasetFiles
from lexdiff.data.datasets.layouts import add_label_files
from lexdiff.data.datasets.readers import read_parts, read_usages
from lexdiff.data.datasets.triples import (
    LABELLED_COLUMNS,
    TRIPLE_COLUMNS,
    Triple,
    parse_triples,
    read_triples_table,
)
from lexdiff.data.datasets.usages import Pair, Pairs, Usage
from lexdiff.errors import LexdiffError
from lexdiff.io.rows import MemoryOrigin, locate_line, parse_number, parse_rows
from lexdiff.io.tables import Record, Table, format_cell, normalize_column_name, split_header
from lexdiff.paths import expand_paths, get_single_file
from lexdiff.progress import logger
from lexdiff.text.lemmas import (
    parse_language_code,
)

PAIR_FIELDS = ("sentence1", "sentence2", "rating")  # of a tuple
GROUP_INDEX = normalize_column_name("group_index")

type Data = str | Path | pd.DataFrame
type Rows = Data | Iterable[Sequence[Any] | Mapping[str, Any]]
type Usages = Data | Usage | Iterable[Usage | str]


def describe_input(data: object) -> str:
    """Return the name of `data` for messages: its path, or else its type."""
    return str(data) if isinstance(data, str | Path) else f"The {type(data).__name__}"


def is_single_usage(data: object) -> bool:
    """Return whether `data` is a `Usage`, or a marked text rather than a path."""
    is_marked = isinstance(data, str) and "[[" in data and not os.path.exists(data)
    return is_marked or isinstance(data, Usage)


def _convert_rows(rows: Iterable[Any], columns: Sequence[str]) -> pd.DataFrame:
    """Return `rows` as a DataFrame. Each is a dict, or has the `columns`, the last one optional."""
    if isinstance(rows, pd.DataFrame):
        return rows
    records = []
    for index, row in enumerate(rows):
        is_sequence = isinstance(row, Sequence | np.ndarray) and not isinstance(row, str)
        if is_sequence and len(columns) - len(row) in (0, 1):
            records.append(dict(zip(columns, row, strict=False)))
        elif isinstance(row, Mapping):
            records.append(dict(row))
        else:
            expected = f"({', '.join(columns[:-1])}[, {columns[-1]}])"
            raise LexdiffError(f"The list, index {index}: expected {expected}, got {row!r}")
    if not records:
        raise LexdiffError("The list is empty")
    return pd.DataFrame(records)


def _concatenate_tables(tables: Iterable[Table]) -> pd.DataFrame:
    """Return `tables` as one DataFrame. A column takes the first spelling of its name."""
    spellings: dict[str, str] = {}
    frames = []
    for table in tables:
        names = [name or f"column {number}" for number, name in enumerate(table.header, 1)]
        names = [spellings.setdefault(normalize_column_name(name), name) for name in names]
        frames.append(pd.DataFrame([cells for _, cells in table.rows], columns=names))
    return pd.concat(frames, ignore_index=True)


def _select_parsed_rows(frame: pd.DataFrame, table: Table) -> pd.DataFrame:
    return frame.iloc[[line - 2 for line, _ in table.rows]]  # row 0 is line 2


@dataclass(frozen=True)
class InputReader:
    """Reads paths and DataFrames with the options that all API methods share."""

    language: str = INPUT_DEFAULTS.language
    """A code such as `de`, for finding targets by their lemma."""
    part: str | None = INPUT_DEFAULTS.part
    """The part of a dataset directory to read, such as `dev`."""
    skip_bad_rows: bool = INPUT_DEFAULTS.skip_bad_rows
    """Log invalid rows and continue without them."""

    @property
    def _requested_parts(self) -> list[str]:
        return [self.part] if self.part else []

    def _to_table(self, frame: pd.DataFrame, required: Sequence[str], name: str) -> Table:
        """Return `frame`, which messages call `name`. Marked sentences need no column `lemma`."""
        if self.part:
            raise LexdiffError(f"{name}: `part` must be None, got {self.part!r}")
        origin = MemoryOrigin(name, frame.index.tolist())
        values = frame.astype(object).where(frame.notna(), None).to_numpy().tolist()
        lines = [list(map(str, frame)), *(list(map(format_cell, row)) for row in values)]
        columns = [column for column in required if column != "lemma"]
        header, rows = split_header(origin, list(enumerate(lines, 1)), columns)
        if dropped := set(range(2, len(frame) + 2)) - {line for line, _ in rows}:
            location = locate_line(origin, min(dropped))
            raise LexdiffError(f"{location}: the row is empty, or repeats the header")
        table = Table(origin, header, rows, self.skip_bad_rows)
        if "lemma" in required and "lemma" not in table.keys:
            return self._add_lemmas(table, is_pair="sentence2" in required)
        return table

    def _add_lemmas(self, table: Table, is_pair: bool) -> Table:
        def find_lemma(row: Record) -> str:
            language = pairs_file.parse_language_cell(row.get("language", ""), self.language)
            try:
                if not is_pair:
                    return to_usage(row["sentence"], language).lemma
                pair = to_usage_pair(row["sentence1"], row["sentence2"], None, language)
            except LexdiffError as error:
                raise ValueError(f"{error}, or add a column `lemma`") from None
            if pair[0].lemma != pair[1].lemma:
                targets = f"{pair[0].target!r} and {pair[1].target!r}"
                raise ValueError(f"the targets {targets} share no lemma. Add a column `lemma`.")
            return pair[0].lemma

        lemmas = iter(table.parse_records(find_lemma))  # removes the skipped rows from `table`
        rows = [(line, [*cells, next(lemmas)]) for line, cells in table.rows]
        return replace(table, header=[*table.header, "lemma"], rows=rows)

    def _read_usage_pairs(
        self, frame: pd.DataFrame, rated: bool, name: str
    ) -> tuple[pd.DataFrame, dict[str, Pairs]]:
        """Like `read_pair_rows`, for a `frame` called `name` that has `Usage`s as its sentences."""

        def parse_pair(row: Any) -> Pair:
            rating = parse_number(format_cell(row["rating"]), "the rating") if rated else np.nan
            try:
                pair = to_usage_pair(row["sentence1"], row["sentence2"], None, self.language)
            except LexdiffError as error:
                raise ValueError(error) from None
            return *pair, rating

        origin, rows = MemoryOrigin(name, frame.index.tolist()), frame.to_dict("records")
        pairs = parse_rows(origin, enumerate(rows, 2), parse_pair, None, self.skip_bad_rows)
        frame = frame.iloc[[line - 2 for line in pairs]].assign(
            sentence1=[first.marked for first, _, _ in pairs.values()],
            sentence2=[second.marked for _, second, _ in pairs.values()],
        )
        return frame, {"": Pairs.from_rows(pairs.values())}

    def read_pair_rows(
        self, data: Rows, rated: bool
    ) -> tuple[pd.DataFrame | None, dict[str, Pairs]]:
        """Return the input rows of `data` (None for a published format) and its pairs by part.

        If `rated`, ratings are required.
        """
        if not isinstance(data, str | Path):
            frame = _convert_rows(data, PAIR_FIELDS)
            if frame.filter(PAIR_FIELDS).map(lambda cell: isinstance(cell, Usage)).any(axis=None):
                return self._read_usage_pairs(frame, rated, describe_input(data))
            table = self._to_table(frame, pairs_file.get_pair_columns(rated), describe_input(data))
            pairs = pairs_file.parse_pairs(table, rated, parse_language_code(self.language))
            return _select_parsed_rows(frame, table), {"": Pairs.from_rows(pairs)}
        paths = add_label_files(expand_paths([data]))
        dataset = DatasetFiles(paths, rated, self.language, self.skip_bad_rows)
        parts = read_parts(dataset, "auto", self._requested_parts)
        tables = dataset.output_tables.values()
        has_row_per_pair = sum(len(table.rows) for table in tables) == sum(map(len, parts.values()))
        return _concatenate_tables(tables) if has_row_per_pair else None, parts

    def read_tuning_data(self, pairs: Rows | Iterable[Data]) -> dict[str, Pairs]:
        """Return the rated `pairs`, or those of each dataset in that list, by a distinct name."""
        from lexdiff.tasks.similarity.metrics import require_evaluable  # slow to import

        sources: list[Any] = [pairs] if isinstance(pairs, str | Path | pd.DataFrame) else [*pairs]
        if not sources or not isinstance(sources[0], str | Path | pd.DataFrame):
            sources = [sources]
        datasets: dict[str, Pairs] = {}
        for data in sources:
            origin, (_, parts) = describe_input(data), self.read_pair_rows(data, rated=True)
            if len(parts) > 1 and not self.part:
                raise LexdiffError(f"{origin}: set `part` to one of {', '.join(parts)} to tune on")
            for part, dataset in parts.items():
                name = f"{origin} {part}".strip()
                datasets[name if name not in datasets else f"{name} {len(datasets) + 1}"] = dataset
                require_evaluable(dataset, name)
        return datasets

    def read_usages(self, data: Usages, group_column: str | None = None) -> dict[str, list[Usage]]:
        """Return the usages of `data` by part. `group_column` supplies `Usage.group`."""
        return self.read_usage_rows(data, group_column)[1]

    def read_usage_rows(
        self, data: Usages, group_column: str | None
    ) -> tuple[pd.DataFrame, dict[str, list[Usage]]]:
        """Return the input rows of `data` and its usages by part, grouped by `group_column`."""
        items: Any = [data] if is_single_usage(data) else data
        if isinstance(items, str | Path):
            dataset = DatasetFiles(expand_paths([items]), False, self.language, self.skip_bad_rows)
            parts = read_usages(dataset, group_column, self._requested_parts)
            return _concatenate_tables(dataset.output_tables.values()), parts
        if isinstance(data, pd.DataFrame):
            table = self._to_table(
                data, pairs_file.get_usage_columns(group_column), describe_input(data)
            )
            usages = pairs_file.parse_usages(
                table, group_column, parse_language_code(self.language)
            )
            return _select_parsed_rows(data, table), {"": usages}
        usages = [to_usage(usage, self.language) for usage in items]
        rows = [(usage.lemma, usage.marked) for usage in usages]
        return pd.DataFrame(rows, columns=["lemma", "sentence"]), {"": usages}

    def list_languages(self, frame: pd.DataFrame) -> list[str]:
        """Return the distinct language codes of the input rows `frame`."""
        columns = [name for name in frame if normalize_column_name(str(name)) == "language"]
        cells = frame[columns[0]].fillna("").unique() if columns else [""]
        default = parse_language_code(self.language)
        return sorted({pairs_file.parse_language_cell(str(cell), default) for cell in cells})

    def read_grouped_usages(
        self, data: Usages, group_column: str, order: Sequence[object] | None
    ) -> tuple[dict[str, list[Usage]], dict[str, list[str]], list[str]]:
        """Return the usages of `data` by part, each part's groups in `order`, and the languages."""
        from lexdiff.tasks.change.groups import order_groups  # slow to import

        frame, parts = self.read_usage_rows(data, group_column)
        columns = {normalize_column_name(str(name)): name for name in frame}
        has_indices = normalize_column_name(group_column) == "group" and GROUP_INDEX in columns
        indices = iter(frame[columns[GROUP_INDEX]] if has_indices else ())
        if isinstance(order, str):
            raise LexdiffError(f"`order` must be a list of groups, got {order!r}")
        names = None if order is None else list(map(format_cell, order))
        origin, groups = f"{describe_input(data)}: the column {group_column}", {}
        for name, part in parts.items():
            part_indices = islice(indices, len(part))
            groups[name] = order_groups(
                [usage.group for usage in part], origin, names, part_indices
            )
            logger.info(f"The groups, in order: {', '.join(groups[name])}")
        return parts, groups, self.list_languages(frame)

    def read_triple_rows(self, data: Rows) -> tuple[pd.DataFrame, list[Triple]]:
        """Return the input rows of `data` and its triples, whose labels are optional."""
        if not isinstance(data, str | Path):
            frame = _convert_rows(data, LABELLED_COLUMNS)
            table = self._to_table(frame, TRIPLE_COLUMNS, describe_input(data))
            triples = parse_triples(table, labelled=False)
            return _select_parsed_rows(frame, table), triples
        table = read_triples_table(get_single_file([data]), False, self.skip_bad_rows)
        triples = parse_triples(table, labelled=False)
        return _concatenate_tables([table]), triples
