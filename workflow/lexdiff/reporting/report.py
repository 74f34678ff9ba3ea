"""The report: one offline HTML page with all tables, findings, figures, errors and provenance."""

import base64
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import jinja2
import pandas as pd
from matplotlib.figure import Figure

from lexdiff.data.datasets.triples import TRIPLE_COLUMNS
from lexdiff.io.csv_files import read_csv, write_csv
from lexdiff.io.files import read_json
from lexdiff.reporting import plots
from lexdiff.reporting.cells import Layout, read_cells
from lexdiff.reporting.metadata import read_metadata

WORST_PAIR_COUNT, WORST_TRIPLE_COUNT = 5, 10
TEST_F1_TABLES = [f"attributes_{n}" for n in ("table2", "table3", "table4", "controls", "best")]
TRAINING_SEED_TABLES = ("table1", "table2")  # in other tables, `seed_sd` may be over forest seeds
PAPER_TABLES = ("table1", "table2", *(f"attributes_table{number}" for number in (2, 3, 4)))
TRACE_KEY = ["dataset", "method", "model"]
PAIR_TEXT_COLUMNS = ("lemma", "pos", "sentence1", "sentence2")

type Stems = Mapping[str, Path]  # table name -> its path without a suffix
type TableCells = Mapping[str, pd.DataFrame]  # table name -> its cells


def _encode_file(path: Path) -> str:
    return base64.b64encode(path.read_bytes()).decode()


def _build_table_view(stem: Path, layout: Layout, cells: pd.DataFrame) -> dict[str, Any]:
    """Return the template's view of the table at `stem`, with `cells` in the rows of `layout`."""
    visible = cells[cells["setting"] != "baseline"]
    if layout.measures:
        visible = visible[visible["measure"].isin(layout.measures)]
    published_counts = visible.groupby(layout.column, sort=False)["published"].count().to_dict()
    body = [
        (labels, {cell[layout.column]: cell for cell in group.to_dict("records")})
        for labels, group in visible.groupby(list(layout.rows), sort=False)
    ]
    return vars(layout) | {
        "notes": [*_iter_notes(cells)],
        "columns": published_counts,
        "body": body,
        "downloads": {
            suffix: _encode_file(stem.with_suffix(suffix)) for suffix in (".csv", ".tex")
        },
        "inputs": visible.dropna(subset="value").drop_duplicates(TRACE_KEY).to_dict("records"),
        "settings": _list_settings(read_json(stem.with_suffix(".provenance.json"))),
    }


def _list_settings(jobs: Mapping[str, Any]) -> dict[str, dict[str, Any]]:
    """Return the settings of those of `jobs` that read data or train a model, by output."""
    settings = {}
    for output, job in sorted(jobs.items()):
        arguments = job["arguments"]
        if values := arguments.get("settings") or arguments.get("reading"):
            files = (f"{name} ({digest[:12]})" for name, digest in arguments.get("files", ())[:3])
            settings[output] = {"files": ", ".join(files)} | values
        elif "commit" in job:
            settings[output] = {"commit": job["commit"]}
    return settings


def _iter_notes(cells: pd.DataFrame) -> Iterator[str]:
    """Yield how the data and models of `cells` differ from the paper's, and the unknown counts."""
    compared = cells.dropna(subset=["published", "value"])
    other_data = compared.loc[~compared["paper_data"], ["dataset", "published_on"]]
    for dataset, counterpart in other_data.drop_duplicates().to_numpy():
        yield f"{dataset} is a stand-in: the paper's figure beside it is for {counterpart.upper()}."
    other_models = compared[~compared["paper_model"]]
    is_grid = other_models["dimensions"].nunique() > 1 or other_models["window"].nunique() > 1
    examples = other_models.drop_duplicates(
        ["dataset", "method"] if is_grid else "model", keep="last"
    )
    if not examples.empty:
        suffix = "; and the like" if is_grid else ""
        yield f"Not the paper's models: {'; '.join(examples['model'].unique())}{suffix}."
    has_triples = cells["table"].str.startswith("attributes").any()
    unknown_counts = cells[cells["unknown"] > 0].groupby("dataset", sort=False)["unknown"].max()
    for dataset, count in unknown_counts.items():
        if has_triples:
            yield f"{dataset}: up to {count} triples have an unknown word. They are kept."
        else:
            yield f"{dataset}: up to {count} pairs have no known word. They are left out."


def _read_pair_predictions(stems: Stems, cells: TableCells) -> dict[str, pd.DataFrame]:
    """Return each dataset's predictions by title: `usim_best`'s last, or Table 2's first."""
    sources: dict[str, tuple[str, str]] = {}
    for table, method_index in (("usim_best", -1), ("table2", 0)):
        if table in cells:
            measured = cells[table][~cells[table]["method"].str.startswith("published")]
            for name, methods in measured.groupby("dataset", sort=False)["method"]:
                sources.setdefault(str(name), (table, methods.iloc[method_index]))
    predictions = {}
    for dataset, (table, method) in sources.items():
        frame = read_csv(stems[table] / f"{dataset}.{method}.csv", PAIR_TEXT_COLUMNS)
        predictions[f"{dataset}, {method}"] = frame[frame["run"] == 0]
    return predictions


def _select_worst(frame: pd.DataFrame, errors: pd.Series[Any], key: str, count: int) -> list[Any]:
    """Return the `count` rows of `frame` with the largest `errors`, at most one for each `key`."""
    ordered = frame.loc[errors.sort_values(ascending=False, kind="stable").index]
    return ordered.drop_duplicates(key).head(count).to_dict("records")


def _find_worst_pairs(frame: pd.DataFrame) -> list[Any]:
    frame = frame.dropna(subset="score_unsupervised")
    rank_errors = (frame["score_unsupervised"].rank() - frame["rating"].rank()).abs()
    return _select_worst(frame, rank_errors, "lemma", WORST_PAIR_COUNT)


def _find_worst_triples(stems: Stems) -> dict[str, Any] | None:
    tables = [stems[table] for table in ("attributes_best", "attributes_table4") if table in stems]
    paths = [path for stem in tables for path in sorted(stem.glob("test.*.errors.csv"))]
    if not paths:
        return None
    frame = read_csv(paths[0], (*TRIPLE_COLUMNS, "gloss1", "gloss2"))
    frame = frame.rename(columns={"cosine1": "score1", "cosine2": "score2"})
    wrong_margins = (frame["score1"] - frame["score2"]) * (1 - 2 * frame["label"])
    rows = _select_worst(frame, wrong_margins, "attribute", WORST_TRIPLE_COUNT)
    return {"method": paths[0].name.removeprefix("test.").removesuffix(".errors.csv"), "rows": rows}


def _write_figures(
    names: Sequence[str],
    cells: TableCells,
    predictions: dict[str, pd.DataFrame],
    output_directory: Path,
) -> dict[str, str]:
    """Write the figures `names` into `output_directory`, and return each one's SVG in base64."""
    test_f1_cells = [frame for table, frame in cells.items() if table in TEST_F1_TABLES]
    plotters: dict[str, Callable[[], Figure]] = {
        "grid": lambda: plots.plot_grid_heat_map(cells["table1"]),
        "protocols": lambda: plots.plot_protocols(cells["controls"]),
        "predictions": lambda: plots.plot_predictions(predictions),
        "lemmas": lambda: plots.plot_lemma_rhos(predictions),
        "attributes": lambda: plots.plot_attribute_scores(pd.concat(test_f1_cells)),
        "curve": lambda: plots.plot_learning_curve(cells["attributes_curve"]),
    }
    output_directory.mkdir()
    images = {}
    for name in names:
        plots.save_figure(plotters[name](), output_directory / name)
        images[name] = _encode_file(output_directory / f"{name}.svg")
    return images


def _summarize_provenance(stems: Iterable[Path]) -> dict[str, Any]:
    """Return the template variables that describe the jobs behind the tables at `stems`."""
    jobs: dict[str, Any] = {}
    for stem in stems:
        jobs |= read_json(stem.with_suffix(".provenance.json"))
    durations = [(job["step"].partition(":")[2], job["seconds"]) for job in jobs.values()]
    step_seconds = pd.DataFrame(durations, columns=["step", "seconds"]).groupby("step")["seconds"]
    run_times = step_seconds.agg(["count", "sum", "max"]).sort_values("sum", ascending=False)
    versions = {f"{name} {v}" for job in jobs.values() for name, v in job["versions"].items()}
    return {
        "run_times": run_times.reset_index().to_dict("records"),
        "credits": sorted({tuple(job["labels"].get("credit", ())) for job in jobs.values()} - {()}),
        "versions": sorted(versions),
    }


def write_report(
    page_path: Path, table_files: list[Path], template: Path, figures: list[str], note: str
) -> None:
    """Render `template` to `page_path` from `table_files`, with `figures` and the sentence `note`.

    Also writes `comparison.csv`, which has all cells, and `figures/` next to `page_path`.
    """
    layouts = read_metadata((p for p in table_files if p.suffix in (".csv", ".json")), Layout)
    stems = {path.stem: path.with_suffix("") for path in layouts}
    cells = {table: read_cells(stem.with_suffix(".cells.csv")) for table, stem in stems.items()}
    all_cells = pd.concat(cells.values())
    write_csv(all_cells, page_path.with_name("comparison.csv"))
    predictions = _read_pair_predictions(stems, cells)
    paper_cells = all_cells[all_cells["table"].isin(PAPER_TABLES)].dropna(subset="value")
    seed_sds = [cells[table]["seed_sd"] for table in TRAINING_SEED_TABLES if table in cells]
    environment = jinja2.Environment(
        autoescape=True, undefined=jinja2.StrictUndefined, trim_blocks=True, lstrip_blocks=True
    )
    environment.tests["notna"] = pd.notna
    page = environment.from_string(template.read_text("utf-8")).render(
        tables={
            p.stem: _build_table_view(stems[p.stem], layout, cells[p.stem])
            for p, layout in layouts.items()
        },
        findings={
            table: read_csv(stem / "findings.csv", ("dataset",)).to_dict("records")
            for table, stem in stems.items()
        },
        figures=_write_figures(figures, cells, predictions, page_path.with_name("figures")),
        worst_pairs={title: _find_worst_pairs(frame) for title, frame in predictions.items()},
        worst_triples=_find_worst_triples(stems),
        note=note,
        has_published=all_cells["published"].notna().any(),
        has_substitutes=not paper_cells[["paper_data", "paper_model"]].all(axis=None),
        has_single_seed=any(column.isna().all() for column in seed_sds),
        **_summarize_provenance(stems.values()),
    )
    page_path.write_text(page, "utf-8")
