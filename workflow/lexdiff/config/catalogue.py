"""The built-in sources, declared in `catalogue.yaml` and `files.tsv`."""

import csv
from functools import cache
from pathlib import Path

import yaml

from lexdiff.config.data import Source

CATALOGUE_DIRECTORY = Path(__file__).parent


@cache
def load_catalogue() -> dict[str, Source]:
    """Return the built-in sources by name."""
    entries = yaml.safe_load((CATALOGUE_DIRECTORY / "catalogue.yaml").read_bytes())
    with (CATALOGUE_DIRECTORY / "files.tsv").open(encoding="utf-8") as table:
        for row in csv.DictReader(table, delimiter="\t"):
            files = entries[row.pop("source")].setdefault(f"{row.pop('role')}s", [])
            files.append(row | {"bytes": row["bytes"] or None})
    return {name: Source(**entry) for name, entry in entries.items()}
