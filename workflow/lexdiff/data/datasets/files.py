"""The files of a dataset (in directories, archives or a pipe), and their division into parts."""

import os
import re
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from contextlib import suppress
from functools import cache, partial
from itertools import islice
from pathlib import Path, PurePath, PurePosixPath

import webencodings

from lexdiff.data.datasets.targets import find_span_problem
from lexdiff.data.datasets.usages import Usage
from lexdiff.errors import LexdiffError
from lexdiff.io import tables
from lexdiff.io.archives import ArchiveEntry, load_entries
from lexdiff.io.files import enumerate_lines
from lexdiff.io.rows import RowCheck, parse_rows
from lexdiff.io.tables import Table, normalize_column_name
from lexdiff.progress import logger
from lexdiff.text.lemmas import parse_language_code

DOCUMENTATION_FILENAME = re.compile(r"readme|licen[cs]e|.*\.(md|html|pdf)$", re.IGNORECASE)
SPLITS = {"train": "train|training", "dev": "dev|development|val|valid|validation", "test": "test"}
MAX_LISTED_FILES = 20


class MissingRatingsError(LexdiffError):
    """Ratings are required, and a file has none."""


class DatasetFiles:
    """The files under `paths`, with the options for reading them. Tracks which have been read.

    `rated` requires ratings, and `language` is that of the lemmas. For `skip_bad_rows`, see
    `parse_rows`.
    """

    def __init__(
        self, paths: Sequence[Path], rated: bool, language: str = "en", skip_bad_rows: bool = False
    ) -> None:
        self.files = load_entries(paths)
        self.rated, self.skip_bad_rows = rated, skip_bad_rows
        self.language = parse_language_code(language)
        root = str(paths[0].parent)
        with suppress(ValueError):  # on Windows, different drives have no common path
            root = os.path.commonpath([os.path.relpath(path) for path in paths]) or "."
        self.origin = self.files[0].name if len(self.files) == 1 else root
        self.by_directory: dict[PurePosixPath, list[ArchiveEntry]] = defaultdict(list)
        for file in self.files:
            self.by_directory[file.path.parent].append(file)
        self.used_files: set[ArchiveEntry] = set()
        self.output_tables: dict[ArchiveEntry, Table] = {}  # their columns are copied to the output
        self.unjudged_pair_count = 0  # pairs generated from uses files that have no judgments
        self.read_head, self._get_keys = cache(_read_head), cache(self._list_keys)
        self.read_table = partial(tables.read_table, skip_bad_rows=skip_bad_rows)

    def _list_keys(self, file: ArchiveEntry) -> set[str]:
        cells = (cell for line in self.read_head(file) for cell in re.split('[\t,;|"]', line))
        return {normalize_column_name(cell) for cell in cells if len(cell) < 40}

    def has_columns(self, file: ArchiveEntry, *columns: str) -> bool:
        """Return whether the first lines of `file` contain all the names in `columns`."""
        return set(map(normalize_column_name, columns)) <= self._get_keys(file)

    def parse_lines[T](
        self, file: ArchiveEntry, parse: Callable[[str], T], check: RowCheck[T] | None = None
    ) -> tuple[dict[str, T], int]:
        """Apply `parse` and `check` to the non-empty lines of `file`, as `parse_rows` does.

        Return the values by row number ("1", "2", ...), and the row count with skipped rows.
        """
        lines = dict(enumerate_lines(file.read_text()))
        values = parse_rows(file.name, lines.items(), parse, check, self.skip_bad_rows)
        by_row = {str(row): values[line] for row, line in enumerate(lines, 1) if line in values}
        return by_row, len(lines)

    def check_spans(self, row: Iterable[object]) -> str | None:
        """Return the first problem with the target span of a `Usage` in `row`, if any."""
        usages = (item for item in row if isinstance(item, Usage))
        problems = (find_span_problem(*usage[:4], self.language) for usage in usages)
        return next(filter(None, problems), None)

    def warn_unread_files(self) -> None:
        """Log the files that no reader has used. Four or more in a directory are summarised."""
        unread = [file for file in self.files if file not in self.used_files]
        counts = Counter(file.path.parent for file in unread)
        summaries = {path: f"{path}/ ({n} files)" for path, n in counts.items() if n >= 4}
        if names := list(dict.fromkeys(summaries.get(f.path.parent, f.name) for f in unread)):
            if len(names) > MAX_LISTED_FILES:
                names[MAX_LISTED_FILES:] = [f"and {len(names) - MAX_LISTED_FILES} more"]
            logger.warning(f"Not read, as they contain no usages or ratings: {', '.join(names)}")


def _read_head(file: ArchiveEntry) -> list[str]:
    """Return the first lines of `file` for format detection, or none if it is documentation."""
    if DOCUMENTATION_FILENAME.match(file.path.name):
        return []
    if file.path.suffix.lower() in (*tables.WORKBOOK_SUFFIXES, ".parquet"):
        return ["\t".join(cells) for _, cells in tables.read_first_rows(file)]
    with file.open() as stream:
        text, _ = webencodings.decode(stream.read(1 << 16), "utf-8")
    return [line for _, line in islice(enumerate_lines(text), tables.HEADER_SEARCH_ROWS)]


def detect_split(name: str) -> str | None:
    """Return the split (`train`, `dev` or `test`) that the file or part `name` mentions."""
    for split, pattern in SPLITS.items():
        if re.search(f"(?<![a-z])({pattern})(?![a-z])", name.lower()):
            return split
    return None


def group_into_parts(
    paths: Mapping[ArchiveEntry, PurePosixPath], user_tables: Collection[ArchiveEntry]
) -> dict[str, list[ArchiveEntry]]:
    """Group files by part name, which consists of the components that distinguish their `paths`.

    The files in `user_tables` form one part, unless their names mention splits.
    """
    root = os.path.commonpath([os.path.abspath(path) for path in paths.values()])
    components = {file: PurePath(os.path.relpath(path, root)).parts for file, path in paths.items()}
    shared = set.intersection(*map(set, components.values()))
    parts: dict[str, list[ArchiveEntry]] = {}
    for file in paths:
        name = "/".join(dict.fromkeys(item for item in components[file] if item not in shared))
        is_pooled = file in user_tables and not detect_split(name)
        parts.setdefault("" if is_pooled else name, []).append(file)
    return parts if len(parts) == 1 else {name or "others": files for name, files in parts.items()}


def has_component(name: str, component: str) -> bool:
    """Return whether `component` occurs in `name`, delimited by `/`, `.` or `_`."""
    return bool(re.search(rf"(^|[/._]){re.escape(component)}($|[/._])", name, re.IGNORECASE))


def select_parts(names: Collection[str], requested_parts: Sequence[str], origin: str) -> list[str]:
    """Return the `names` that match `requested_parts`, or all if that is empty.

    `dev` matches the part of that name, or else each with that component, such as `dev/german`.
    """
    selected: list[str] = []
    for part in requested_parts:
        matches = [part] if part in names else [name for name in names if has_component(name, part)]
        if not matches:
            available = f"only {', '.join(names)}" if len(names) > 1 else "as it has only one"
            raise LexdiffError(f"{origin}: there is no part {part!r}, {available}")
        selected += matches
    return list(dict.fromkeys(selected or names))
