"""Writes a table as CSV, Markdown and LaTeX, with user text escaped for each format."""

import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import pandas as pd

from lexdiff.io.csv_files import write_csv
from lexdiff.reporting.cells import Cell

MARKDOWN_SPECIAL = re.compile(r"[\\`*\[\]|<>&$]|(?<!\w)_|_(?!\w)")
LATEX_ESCAPES = {
    "\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}",
    "<": r"\textless{}", ">": r"\textgreater{}", "|": r"\textbar{}", "[": "{[}",
    **{character: f"\\{character}" for character in "&%$#_{}"},
}  # fmt: skip
LATEX_HEADINGS = {
    f"{measure}_{label}": f"{abbreviation}$_{label}$"
    for label in "01"
    for measure, abbreviation in (("precision", "P"), ("recall", "R"), ("f1", "F1"))
}
# If graphicx is loaded, a table that is wider than the line is scaled down to fit.
LATEX_PREAMBLE = r"""{\small\setlength{\tabcolsep}{3pt}\providecommand{\resizebox}[3]{#3}%
\def\lexdiffinterval#1#2{\ifdefined\withintervals{\scriptsize\,$[#1,#2]$}\fi}%
\resizebox{\ifdim\width>\linewidth\linewidth\else\width\fi}{!}{%"""
LATEX_LEGEND = r"""% \def\withintervals{} shows any 95% confidence intervals.
% A star marks p under 0.05 by the paper's test, which takes pairs as independent."""


def _escape_markdown(text: object) -> str:
    return MARKDOWN_SPECIAL.sub(r"\\\g<0>", " ".join(str(text).split()))


def _escape_latex(text: object) -> str:
    return str(text).translate(str.maketrans(LATEX_ESCAPES))


def tabulate_values(cells: Sequence[Sequence[Cell]], columns: Sequence[str]) -> pd.DataFrame:
    """Return the values of the rows of `cells`, under the headings `columns`."""
    return pd.DataFrame([[cell.value for cell in row] for row in cells], columns=list(columns))


def find_group_maxima(values: pd.DataFrame, groups: pd.Series[Any]) -> pd.DataFrame:
    """Return a mask of the `values` that are the highest of their column within their group."""
    return values == values.groupby(groups).transform("max")


def write_table(
    stem: Path,
    labels: pd.DataFrame,
    values: pd.DataFrame,
    decimals: int = 3,
    bold: pd.DataFrame | None = None,
    stars: pd.DataFrame | None = None,
    cells: Sequence[Sequence[Cell]] = (),
) -> None:
    """Write `labels` and `values` to `stem.csv`, and rounded to `stem.md` and `stem.tex`.

    `bold` masks some columns of `values`, and `stars` all of them. `cells`, in the shape of
    `values`, give the confidence intervals that the LaTeX table can display.
    """
    write_csv(pd.concat([labels, values], axis=1), stem.with_suffix(".csv"))
    header = [*labels, *values]
    markdown = [list(map(_escape_markdown, header))]
    markdown.append([":--"] * labels.shape[1] + ["--:"] * values.shape[1])
    latex = [[LATEX_HEADINGS.get(name) or _escape_latex(name) for name in header]]
    for row in values.index:
        markdown.append(list(map(_escape_markdown, labels.loc[row])))
        latex.append(list(map(_escape_latex, labels.loc[row])))
        for column_index, column in enumerate(values):
            value: Any = values.at[row, column]
            precision = 0 if values[column].dtype == "Int64" else decimals
            text = "" if pd.isna(value) else f"{value:.{precision}f}"
            is_bold = bold is not None and column in bold and bool(bold.at[row, column])
            has_star = stars is not None and bool(stars.at[row, column])
            markdown[-1].append((f"**{text}**" if is_bold else text) + r"\*" * has_star)
            text = text.replace("-", "$-$")
            latex[-1].append((rf"\textbf{{{text}}}" if is_bold else text) + "*" * has_star)
            if cells and pd.notna((cell := cells[row][column_index]).low):
                latex[-1][-1] += rf"\lexdiffinterval{{{cell.low:.2f}}}{{{cell.high:.2f}}}"

    markdown_lines = (f"| {' | '.join(row)} |\n" for row in markdown)
    stem.with_suffix(".md").write_text("".join(markdown_lines), "utf-8")
    head, *body = (" & ".join(row) + r" \\" for row in latex)
    alignment = "l" * labels.shape[1] + "r" * values.shape[1]
    begin, rule, end = rf"\begin{{tabular}}{{{alignment}}}", r"\hline", r"\end{tabular}}}"
    latex_lines = [LATEX_PREAMBLE, begin, rule, head, rule, *body, rule, end, LATEX_LEGEND]
    stem.with_suffix(".tex").write_text("\n".join(latex_lines) + "\n", "utf-8")


def write_long_table(
    stem: Path, cells: Sequence[Cell], labels: Mapping[str, str], value_heading: str
) -> None:
    """Write a table at `stem` with a row for each of `cells`: its value, interval and count.

    `labels` maps the `Cell` fields that label a row to their headings.
    """
    frame = pd.DataFrame(map(vars, cells)).astype({"n": "Int64"})
    values = frame[["value", "low", "high", "n"]].rename(columns={"value": value_heading})
    write_table(stem, frame[list(labels)].rename(columns=labels), values)
