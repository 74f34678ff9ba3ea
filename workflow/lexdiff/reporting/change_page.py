"""A self-contained HTML page with the ranked lemmas, their senses and all their usages."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import jinja2
import numpy as np
import pandas as pd

from lexdiff.io.outputs import open_output
from lexdiff.progress import logger
from lexdiff.stats.arrays import Floats
from lexdiff.tasks.change.encoded_lemmas import EncodedLemma
from lexdiff.tasks.change.ranking import rank_lemmas

TEMPLATE = Path(__file__).with_name("change.html")
PAGE_COLUMNS = "lemma pos change low high p q changed_at distinct_group gained lost reason".split()
MAX_POINTS = 300  # on a lemma's map; its concordance has every usage
# The directories of an absolute path, on Unix or Windows. A URL has none.
DIRECTORIES = re.compile(r"(?<![^\s(])(?:[A-Za-z]:)?[/\\](?=\S)[^,]*[/\\]")


def _project_vectors(vectors: Floats) -> Floats:
    """Return the first two principal components of `vectors`, scaled into 0 to 100."""
    centred = vectors - vectors.mean(axis=0)
    eigenvalues, eigenvectors = np.linalg.eigh(centred @ centred.T)
    components = (eigenvectors * np.sqrt(np.abs(eigenvalues)))[:, ::-1]
    points = np.pad(components, ((0, 0), (0, 2)))[:, :2]  # one usage has only one component
    midpoint = (points.max(axis=0) + points.min(axis=0)) / 2
    radius = np.ptp(points, axis=0).max() / 2 + 1e-6
    return np.asarray(50 + 46 * (points - midpoint) / radius).round(1)


def _build_sense_details(word: EncodedLemma, groups: list[str]) -> dict[str, Any]:
    """Return the page's `senses` and `usages` of `word`. See change.html for a usage's fields."""
    names, vectors, senses = list(word.sense_labels), word.unit_vectors, []
    labels, typicality = np.array(word.senses), np.zeros(len(vectors))
    for name in names:
        rows = np.flatnonzero(labels == name)
        typicality[rows] = vectors[rows] @ vectors[rows].mean(axis=0)
        shares = [round(word.sense_shares.get(group, {}).get(name, 0), 3) for group in groups]
        senses.append({"name": name, "label": word.sense_labels[name], "shares": shares})
    plotted = np.random.default_rng(0).permutation(len(vectors))[:MAX_POINTS]
    points = _project_vectors(vectors[plotted].astype(float)).tolist() if len(plotted) else []
    positions = dict(zip(plotted.tolist(), points, strict=True))
    known_rows, usages = {usage: row for row, usage in enumerate(word.known_usages)}, []
    for usage in word.all_usages:
        row = known_rows.get(usage, -1)
        sense_index = names.index(labels[row]) if row >= 0 and labels[row] in names else -1
        citation = ", ".join(filter(None, [usage.citation, DIRECTORIES.sub("", usage.source)]))
        usages.append([
            sense_index, groups.index(usage.group), usage.before, usage.target, usage.after,
            citation, round(typicality[row], 3) if row >= 0 else 0, positions.get(row),
        ])  # fmt: skip
    return {"senses": senses, "usages": usages}


def render_change_page(
    table: pd.DataFrame,
    words: Sequence[EncodedLemma],
    groups: list[str],
    model: str,
    screened_count: int,
) -> str:
    """Return the HTML for `table`, from `rank_lemmas(words, groups)`. See `run_change_study`."""
    records, entries = table.astype(object).where(table.notna(), None).to_dict("records"), []
    for index, record in zip(table.index, records, strict=True):
        entry = {column: record[column] for column in PAGE_COLUMNS}
        entry["counts"] = [record[f"usages_{group}"] for group in groups]
        entry["frequencies"] = [record.get(f"per_million_{group}") for group in groups]
        entries.append(entry | _build_sense_details(words[index], groups))
    environment = jinja2.Environment(autoescape=True)
    environment.policies["json.dumps_kwargs"] = {"ensure_ascii": False, "separators": (",", ":")}
    return environment.from_string(TEMPLATE.read_text("utf-8")).render(
        groups=groups,
        words=entries,
        model=DIRECTORIES.sub("", model),
        screened_count=screened_count,
    )


def run_change_study(
    lemmas: Sequence[EncodedLemma],
    groups: list[str],
    page_path: Path | None,
    model: str,
    screened_count: int = 0,
) -> pd.DataFrame:
    """Return `lemmas` ranked by their change along `groups`, for the API and the rules.

    With `page_path`, also write the page there, which names `model`. `screened_count` is the number
    of lemmas that these were selected from, if they were.
    """
    table = rank_lemmas(lemmas, groups, screened_count)
    if page_path:
        page = render_change_page(table, lemmas, groups, model, screened_count)
        with open_output(page_path) as stream:
            stream.write(page.encode())
        logger.info(f"Wrote the page {page_path.name}")
    return table
