"""CSV and matrix files, with cells escaped against formula injection.

A spreadsheet evaluates a cell that starts with =, +, - or @, unless an apostrophe precedes it.
"""

import csv
import io
import re
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import IO

import numpy as np
import pandas as pd

from lexdiff.io.outputs import is_standard_output, open_output
from lexdiff.io.workbooks import build_workbook
from lexdiff.paths import is_stream
from lexdiff.stats.arrays import Floats

FORMULA_PATTERN = re.compile(r"'*\s*(?![+-]?[\d.,]+([eE][+-]?\d+)?$)[=+\-@]")


def escape_formula(value: object) -> object:
    """Prefix `value` with an apostrophe if a spreadsheet would evaluate it."""
    return f"'{value}" if isinstance(value, str) and FORMULA_PATTERN.match(value) else value


def unescape_formula(text: str) -> str:
    """Undo `escape_formula` on `text`."""
    return text[1:] if text.startswith("'") and FORMULA_PATTERN.match(text) else text


def write_csv(
    frame: pd.DataFrame, output: Path | IO[str], header: bool = True, separator: str = ","
) -> None:
    """Write `frame` to `output` with formulas escaped, and without its index."""
    escaped = pd.DataFrame(frame, copy=True)  # without `attrs`, which each operation would copy
    for index, dtype in enumerate(frame.dtypes):
        if not pd.api.types.is_numeric_dtype(dtype):
            cells = [escape_formula(cell) for cell in escaped.iloc[:, index].tolist()]
            escaped.isetitem(index, pd.Series(cells, dtype=object).array)
    # The csv module leaves a lone carriage return unquoted, and a reader then ends the row there.
    texts = escaped.select_dtypes(exclude=["number", "bool"]).to_numpy().ravel()
    has_carriage_return = any("\r" in text for text in texts if isinstance(text, str))
    if isinstance(output, Path):
        output.parent.mkdir(exist_ok=True)
    escaped.to_csv(
        output,
        index=False,
        sep=separator,
        header=[str(escape_formula(name)) for name in frame] if header else False,
        lineterminator="\n",
        quoting=csv.QUOTE_NONNUMERIC if has_carriage_return else csv.QUOTE_MINIMAL,
    )


def read_csv(path: Path, text_columns: Sequence[str] = ()) -> pd.DataFrame:
    """Read the output of `write_csv` at `path`, with `text_columns` as unescaped strings.

    Only an empty cell is a missing value: `null` and `nan` are words.
    """
    frame = pd.read_csv(
        path,
        keep_default_na=False,
        na_values=[""],
        dtype=dict.fromkeys(text_columns, str),
    )
    for name in frame.columns.intersection(list(text_columns)):
        frame[name] = frame[name].fillna("").map(unescape_formula)
    return frame


def _get_separator(path: Path) -> str:
    return "\t" if path.suffix.lower() == ".tsv" else ","


def write_frame(frame: pd.DataFrame, path: Path, inputs: Iterable[Path] = ()) -> None:
    """Write `frame` to the user's `path` as CSV, TSV or xlsx, unless it is one of `inputs`."""
    if path.suffix.lower() == ".xlsx":
        with open_output(path, inputs) as stream:
            stream.write(build_workbook(frame, str(path)))
        return
    with open_output(path, inputs) as stream, io.TextIOWrapper(stream, "utf-8", newline="") as text:
        write_csv(frame, text, separator=_get_separator(path))


def write_matrix(matrix: Floats, ids: pd.DataFrame, path: Path, inputs: Sequence[Path]) -> None:
    """Write `matrix` to `path`, and for a regular file `ids` to PATH.ids.csv. Protect `inputs`."""
    is_regular_file = not (is_stream(path) or is_standard_output(path))
    with open_output(path, inputs) as stream:
        if path.suffix.lower() == ".npy":
            np.save(buffer := io.BytesIO(), matrix)  # NumPy cannot write straight to a pipe
            stream.write(buffer.getbuffer())
        else:
            np.savetxt(stream, matrix, "%.9g", _get_separator(path))
        if is_regular_file:
            write_frame(ids, Path(f"{path}.ids.csv"), inputs)
