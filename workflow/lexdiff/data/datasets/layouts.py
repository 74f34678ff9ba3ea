"""Input helpers for building the workflow's DAG: label file discovery.

This module must not import NumPy or pandas. Dataset readers open only the paths that they receive,
so label files are added here.
"""

import re
from collections.abc import Sequence
from pathlib import Path

LABEL_SUFFIXES = {  # by the suffix of the data file
    ".data.txt": ".gold.txt",
    "_data.txt": "_gold.txt",
    ".data": ".gold",
    ".data.jl": ".labels.tsv",
}
TABLE_FILENAME = r"(?i)(.*_)?(?:{})(_.*)?\.(?:[ct]sv|xlsx)(?:\.\w+)?"
USES_FILENAME = re.compile(TABLE_FILENAME.format("uses"))
JUDGMENTS_FILENAME = re.compile(TABLE_FILENAME.format("judge?ments|annotations|labels|instances"))


def get_label_filename(filename: str) -> str:
    """Return the lowercase name of the label file for the data file `filename`, or ""."""
    for data_suffix, label_suffix in LABEL_SUFFIXES.items():
        if filename.lower().endswith(data_suffix):
            return filename.lower().removesuffix(data_suffix) + label_suffix
    return ""


def _is_label_file(candidate: Path, data_path: Path) -> bool:
    if uses := USES_FILENAME.fullmatch(data_path.name):
        judgments = JUDGMENTS_FILENAME.fullmatch(candidate.name)
        return judgments is not None and judgments.groups() in ((None, None), uses.groups())
    return candidate.name.lower() == get_label_filename(data_path.name)


def add_label_files(paths: Sequence[Path]) -> list[Path]:
    """Return `paths`, followed by their label files from the same directories."""
    all_paths = list(paths)
    for path in paths:
        if USES_FILENAME.fullmatch(path.name) or get_label_filename(path.name):
            siblings = sorted(path.parent.iterdir())
            all_paths += [sibling for sibling in siblings if _is_label_file(sibling, path)]
    return list(dict.fromkeys(all_paths))
