"""Writes sampled usages as the upload files of the DURel annotation tool."""

import re
from pathlib import Path

import pandas as pd

from lexdiff.data.datasets.usages import Usage
from lexdiff.io.files import to_file_name, write_atomically
from lexdiff.tasks.change.periods import list_date_years
from lexdiff.tasks.change.usage_table import convert_to_usages

COLUMNS = """
    lemma pos date grouping identifier description context indexes_target_token
    indexes_target_sentence
""".split()
SEPARATORS = re.compile("[\t-\r\x1c-\x1e\x85\u2028\u2029]")  # the format has no quoting


def _format_row(usage: Usage, date: str) -> str:
    description = ", ".join(filter(None, [usage.citation, usage.source]))
    years = list_date_years(date) or list_date_years(usage.group)
    cells = [
        usage.lemma, usage.pos, str(years[0]) if years else "", usage.group, usage.id, description,
        usage.text, f"{usage.start}:{usage.end}", f"0:{len(usage.text)}",
    ]  # fmt: skip
    return "\t".join(SEPARATORS.sub(" ", cell) for cell in cells)


def write_durel_files(table: pd.DataFrame, output_directory: Path) -> None:
    """Write a file for each lemma of the sampler's `table` into a new `output_directory`."""
    dates = table.filter(regex="(?i)^(date|year)$").astype(object).fillna("").to_numpy()
    files: dict[str, list[str]] = {}
    for usage, cells in zip(convert_to_usages(table), dates, strict=True):
        name = to_file_name(f"{usage.lemma}_{usage.pos}" if usage.pos else usage.lemma)
        date = str(next(filter(None, cells), ""))
        files.setdefault(name, ["\t".join(COLUMNS)]).append(_format_row(usage, date))
    with write_atomically(output_directory.resolve()) as directory:
        directory.mkdir()
        for name, lines in files.items():
            (directory / f"{name}.csv").write_text("\n".join([*lines, ""]), "utf-8", newline="")
