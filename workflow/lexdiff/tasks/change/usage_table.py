"""The table that `usages` writes."""

from collections.abc import Sequence

import pandas as pd

from lexdiff.data.corpora.documents import Document
from lexdiff.data.datasets.usages import Usage, cite_source, format_citation
from lexdiff.io.tables import format_cell, normalize_column_name

COLUMNS = """
    id lemma group sentence start end source line title group_index language per_million pos
""".split()
# `senses` and `change` would take a corpus's column of such a name for their own.
RESERVED_COLUMNS = (
    *COLUMNS, "sense", "sense_label", "manual_sense", "identifier", "part",
    "indexes_target_token", "indices_target_token",
)  # fmt: skip


def add_document_columns(frame: pd.DataFrame, documents: Sequence[Document]) -> pd.DataFrame:
    """Return `frame` with the `source`, `title` and other columns of each row's document."""
    used_keys = set(map(normalize_column_name, RESERVED_COLUMNS)) - {"title"}
    metadata: dict[str, object] = {"title": ""}
    for name in dict.fromkeys(name for document in documents for name in document.columns):
        column = format_cell(name)
        while (key := normalize_column_name(column)) in used_keys or not key:
            column = f"input_{column}"
        used_keys.add(key)
        values = [document.columns.get(name, "") for document in documents]
        values = [format_cell(value) if isinstance(value, str) else value for value in values]
        metadata["title" if key == "title" else column] = pd.Series(values, dtype=object)
    frame = pd.DataFrame(
        {**frame, "source": [document.source for document in documents], **metadata}
    )
    others = [name for name in frame if name not in COLUMNS]
    return frame[[*(COLUMNS if frame["pos"].any() else COLUMNS[:-1]), *others]]


def convert_to_usages(frame: pd.DataFrame) -> list[Usage]:
    """Return a usage for each row of `frame`, which is a sampler's table."""
    usages = []
    for record in frame.astype(object).where(frame.notna(), "").to_dict("records"):
        row = {str(name).lower(): value for name, value in record.items()}
        usages.append(
            Usage(
                row["sentence"], row["start"], row["end"], row["lemma"], row.get("pos", ""),
                row["id"], row["group"], cite_source(row["source"], row["line"]),
                per_million=row["per_million"], citation=format_citation(row),
            )
        )  # fmt: skip
    return usages
