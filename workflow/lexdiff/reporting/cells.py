"""A table's cells, findings and layout, and the CSV files that hold the cells and findings."""

import math
import statistics
from collections.abc import Iterable, Sequence
from dataclasses import asdict, dataclass, fields
from pathlib import Path
from typing import Any, Literal

import pandas as pd

from lexdiff.io.csv_files import read_csv, write_csv
from lexdiff.progress import logger
from lexdiff.stats.bootstrap import Estimate

LOW_COVERAGE = 0.9
INTEGER_DTYPES = dict.fromkeys(("n", "unknown", "dimensions", "window", "tokens"), "Int64")
FINDING_COLUMNS = ("claim", "dataset", "measure", "difference", "low", "high", "verdict", "source")
LEXDIFF_SOURCE = "ours"  # the `source` of a claim that neither paper makes
PAPER_SOURCE = "§4"  # the results section of either paper


@dataclass(frozen=True)
class Cell:
    """One measured or published value. The fields are the columns of `TABLE.cells.csv`."""

    dataset: str
    method: str
    setting: str
    measure: str
    value: float = math.nan
    low: float = math.nan
    high: float = math.nan
    seed_sd: float = math.nan
    p: float = math.nan
    n: int | None = None
    unknown: int | None = None  # pairs with a usage of no known word; triples with an unknown word
    coverage: float = math.nan
    published: float | None = None
    published_on: str = ""
    paper_data: bool = False
    paper_model: bool = False
    model: str = ""
    dimensions: int | None = None
    window: int | None = None
    tokens: int | None = None


@dataclass(frozen=True)
class Finding:
    """A claim that holds if `difference` is above zero."""

    claim: str
    dataset: str
    measure: str
    difference: Estimate | None  # None if this run cannot test the claim
    source: str = LEXDIFF_SOURCE  # or the paper's section
    at_chance: bool = False  # if neither side beats chance, their difference is uninformative

    @property
    def verdict(self) -> str:
        """One of `holds`, `fails`, `undecided`, `at chance` and `not tested`."""
        if self.difference is None:
            return "not tested"
        return "at chance" if self.at_chance else self.difference.verdict


@dataclass(frozen=True)
class Layout:
    """How the report displays a table's cells."""

    section: Literal["usim", "attributes"]  # the paper under which the report shows it
    title: str
    text: str
    rows: dict[str, str]  # the `Cell` fields that label a row, with their headings
    column: str  # the `Cell` field that labels a column
    measures: Sequence[str] = ()  # the measures to display; all if empty
    decimals: int = 3
    summary: str = ""  # the main finding, for the top of the report


def create_cell(
    dataset: str, method: str, setting: str, measure: str, estimate: Estimate, **cell_fields: Any
) -> Cell:
    """Return a cell with the value and confidence interval of `estimate`, and `cell_fields`."""
    low, high = estimate.interval
    return Cell(dataset, method, setting, measure, estimate.value, low, high, **cell_fields)


def compute_seed_sd(estimates: Sequence[Estimate]) -> float:
    """Return the standard deviation of `estimates`; NaN if there is one, or any is undefined."""
    values = [estimate.value for estimate in estimates]
    is_defined = len(values) > 1 and all(map(math.isfinite, values))
    return statistics.stdev(values) if is_defined else math.nan


def write_cells(stem: Path, cells: Iterable[Cell], findings: Iterable[Finding] = ()) -> None:
    """Write `cells` to `stem.cells.csv` and `findings` to `stem/findings.csv`.

    Warns about each dataset on which a model's coverage is below `LOW_COVERAGE`.
    """
    frame = pd.DataFrame(map(asdict, cells)).astype(INTEGER_DTYPES)
    for dataset, coverage in frame.groupby("dataset")["coverage"].min().items():
        if coverage < LOW_COVERAGE:
            logger.warning(
                f"{stem.name}: a model knows the words of only {coverage:.0%} of {dataset}"
            )
    frame.insert(0, "table", stem.name)
    write_csv(frame, stem.with_suffix(".cells.csv"))
    rows = []
    for finding in findings:
        difference = finding.difference.to_columns("difference") if finding.difference else {}
        rows.append(vars(finding) | difference | {"verdict": finding.verdict})
    write_csv(pd.DataFrame(rows, columns=list(FINDING_COLUMNS)), stem / "findings.csv")


def read_cells(path: Path) -> pd.DataFrame:
    """Read the cells that `write_cells` wrote to `path`."""
    text_columns = [field.name for field in fields(Cell) if field.type is str]
    return read_csv(path, text_columns).astype(INTEGER_DTYPES)
