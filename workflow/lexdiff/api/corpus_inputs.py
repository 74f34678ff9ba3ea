"""Read the API's corpora: paths, streams, DataFrames and lists of tokens."""

import shutil
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from numbers import Integral
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, Any

import pandas as pd

from lexdiff.config.data import CorpusOptions
from lexdiff.config.types import validate_options
from lexdiff.errors import LexdiffError
from lexdiff.io.archives import iter_entries
from lexdiff.io.tables import format_cell
from lexdiff.paths import is_stream

if TYPE_CHECKING:
    from lexdiff.tasks.change.grouped_corpus import GroupedCorpus

type Corpus = str | Path | Sequence[str | Path] | pd.DataFrame | Iterable[Sequence[str]]
type Corpora = Mapping[object, Corpus] | Corpus

DATAFRAME_NAME = "DataFrame"


def spool_frame(frame: pd.DataFrame, column: str, directory: Path) -> Path:
    """Write `frame`, whose text is in `column`, as a Parquet file in `directory`."""
    frame = frame.rename(
        columns=lambda name: column if str(name).lower() == column.lower() else str(name)
    )
    if column not in frame or frame.columns.has_duplicates:
        raise LexdiffError(
            f"The DataFrame must have distinct columns, with `column` {column!r}, got {[*frame]}"
        )
    for name in frame.select_dtypes(["object", "string"]):  # Parquet has one type in each column
        if name != column or not any(isinstance(value, list) for value in frame[name]):
            frame[name] = frame[name].map(format_cell, na_action="ignore")
    directory.mkdir(parents=True, exist_ok=True)
    frame.to_parquet(path := directory / DATAFRAME_NAME, index=False)
    return path


def spool_stream(path: Path, directory: Path) -> Path:
    """Return `path`, or for a stream a copy in `directory`: a corpus is opened more than once."""
    if not is_stream(path):
        return path
    directory.mkdir(parents=True, exist_ok=True)
    (entry,) = iter_entries(path)
    copy_path = directory / entry.path.name
    with entry.open() as source, copy_path.open("wb") as destination:
        shutil.copyfileobj(source, destination)
    return copy_path


def convert_corpus(corpus: Any, column: str) -> tuple[list[str | Path] | pd.DataFrame, bool]:
    """Return the paths in `corpus` or a DataFrame with `column`, and whether it had tokens."""
    if isinstance(corpus, pd.DataFrame):
        return corpus, False
    items: list[Any] = [corpus] if isinstance(corpus, str | Path) else list(corpus)
    if not any(isinstance(item, Iterable) and not isinstance(item, str) for item in items):
        return corpus.to_frame(column) if isinstance(corpus, pd.Series) else items, False
    for index, item in enumerate(items):
        if isinstance(item, str) or not isinstance(item, Iterable):
            raise LexdiffError(
                f"The corpus, index {index}: expected a list of tokens, got {item!r}"
            )
    return pd.DataFrame({column: [" ".join(map(str, tokens)) for tokens in items]}), True


def _group_corpora(corpora: Any) -> Mapping[str, Any]:
    if isinstance(corpora, Mapping):
        return {str(group): corpus for group, corpus in corpora.items()}
    if isinstance(corpora, pd.DataFrame):
        raise LexdiffError("`group_column` must be set if `corpora` is a DataFrame")
    groups: dict[str, list[str | Path]] = {}
    for item in map(str, [corpora] if isinstance(corpora, str | Path) else corpora):
        group, _, path = item.partition("=")
        if not (group.strip() and path):
            raise LexdiffError(f"Expected GROUP=CORPUS, or `period` or `group_column`, got {item}")
        groups.setdefault(group.strip(), []).append(path)
    return groups


@contextmanager
def open_corpora(
    corpora: Corpora, format: str, column: str, group_column: str | None, period: int | None
) -> Iterator[list[GroupedCorpus]]:
    """Yield `corpora` as files that can be read repeatedly. See `lexdiff.usages`."""
    from lexdiff.data.corpora.documents import name_corpus_files  # slow to import
    from lexdiff.tasks.change.grouped_corpus import GroupedCorpus

    validate_options(CorpusOptions, format=format, column=column)
    if period is not None and not (isinstance(period, Integral) and period > 0):
        raise LexdiffError(f"`period` must be a whole number of years, got {period!r}")
    if (group_column or period) and isinstance(corpora, Mapping):
        raise LexdiffError("With `group_column` or `period`, `corpora` must not be a mapping")
    is_grouped = not (group_column or (period and not isinstance(corpora, pd.DataFrame)))
    groups = _group_corpora(corpora if is_grouped else {"": corpora})
    groups = {group: convert_corpus(corpus, column)[0] for group, corpus in groups.items()}
    paths: list[Any] = [[] if isinstance(c, pd.DataFrame) else c for c in groups.values()]
    with TemporaryDirectory() as scratch_directory:
        opened: list[GroupedCorpus] = []
        for (group, corpus), names in zip(groups.items(), name_corpus_files(paths), strict=True):
            directory = Path(scratch_directory, str(len(opened)))
            files = {
                spool_stream(path, directory / str(i)): names[path] for i, path in enumerate(names)
            }
            if isinstance(corpus, pd.DataFrame):
                files = {spool_frame(corpus, column, directory): DATAFRAME_NAME}
            opened.append(GroupedCorpus(files, format, column, group, group_column, period))
        yield opened
