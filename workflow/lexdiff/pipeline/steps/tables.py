"""Steps that write the tables, the benchmarks and the report."""

from pathlib import Path
from pkgutil import resolve_name
from typing import Any

import pandas as pd
from pydantic import validate_call

from lexdiff.config.types import TABLE_BUILDERS
from lexdiff.io.csv_files import read_csv, write_csv
from lexdiff.pipeline.job import StepContext


def build_table(context: StepContext, table: str, **arguments: Any) -> Any:
    """Call the builder that is registered for `table` with `arguments`, and return its layout."""
    builder = validate_call(resolve_name(f"lexdiff.reporting.{TABLE_BUILDERS[table]}"))
    return builder(context.output.with_suffix(""), **arguments)


def build_report(
    context: StepContext, tables: list[Path], template: Path, figures: list[str], note: str
) -> None:
    """Render `template` from the files of `tables`, with `figures` and the sentence `note`."""
    from lexdiff.reporting.report import write_report

    write_report(context.output, tables, template, figures, note)


def score_benchmark(
    context: StepContext,
    sources: list[Path],
    name: str,
    method: str,
    attributes: list[Path],
    options: dict[str, Any],
    **encoder_inputs: list[Path],
) -> None:
    """Score an encoder, or the model in `attributes`, as `method` on the benchmark `name`."""
    from lexdiff.pipeline.steps.similarity import open_encoder
    from lexdiff.tasks.attributes.features import create_cosine_judge
    from lexdiff.tasks.attributes.model import AttributeModel
    from lexdiff.tasks.benchmarks import run_benchmark

    model: Any = open_encoder(**encoder_inputs, options=options)
    if name == "task10":
        model = (
            AttributeModel.load(attributes[0]).judge if attributes else create_cosine_judge(model)
        )
    write_csv(run_benchmark(name, sources, model, method), context.output)


def join_benchmarks(context: StepContext, parts: list[Path]) -> None:
    """Concatenate the tables in `parts`, with each benchmark's rows together."""
    frame = pd.concat(read_csv(part, ["method"]) for part in parts).drop_duplicates()
    frame = frame.iloc[pd.factorize(frame["benchmark"])[0].argsort(kind="stable")]
    write_csv(frame.astype({"n": "Int64"}), context.output)
