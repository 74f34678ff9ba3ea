"""Prints a command's table: short and rounded on a terminal, and otherwise whole."""

import shutil
import sys
from collections.abc import Sequence
from pathlib import Path

import pandas as pd

from lexdiff.io.csv_files import write_frame

MAX_ROWS = 30


def _format_value(value: object, width: int) -> str:
    if isinstance(value, float):
        return f"{value:.2g}" if 0 < abs(value) < 0.001 else f"{value:.3f}"
    text = "".join(character if character.isprintable() else " " for character in str(value))
    return text if len(text) <= width else text[: width - 1] + "…"


def format_table(table: pd.DataFrame, columns: Sequence[str]) -> str:
    """Return the first rows of `table`, with those of `columns` that have a value."""
    shown = table.filter(list(columns)).head(MAX_ROWS)
    width = shutil.get_terminal_size().columns // 3
    cells = shown.map(lambda value: "" if pd.isna(value) else _format_value(value, width))
    cells = cells[[name for index, name in enumerate(cells) if not index or cells[name].any()]]
    lines = [cells.to_string(index=False)]
    if len(table) > MAX_ROWS:
        lines.append(f"... and {len(table) - MAX_ROWS:,} more rows. `-o FILE` writes all of them.")
    return "\n".join(lines)


def print_result(table: pd.DataFrame, output: Path, terminal_columns: Sequence[str]) -> None:
    """Write `table` to `output`. If that is a terminal, show only `terminal_columns`, if any."""
    if terminal_columns and str(output) == "-" and sys.stdout.isatty():
        print(format_table(table, terminal_columns))
    else:
        write_frame(table, output)
