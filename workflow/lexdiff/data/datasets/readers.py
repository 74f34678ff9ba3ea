"""Detect the format of a dataset and read its parts. To add a format, register it in `FORMATS`."""

import math
import re
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path, PurePosixPath
from typing import NamedTuple

import numpy as np

from lexdiff.data.datasets import dwug, graded_pairs, pairs_file, sense_tagged
from lexdiff.data.datasets import word_in_context as wic
from lexdiff.data.datasets.files import (
    DatasetFiles,
    MissingRatingsError,
    detect_split,
    group_into_parts,
    has_component,
    select_parts,
)
from lexdiff.data.datasets.layouts import add_label_files, get_label_filename
from lexdiff.data.datasets.usages import Pair, Pairs, Usage
from lexdiff.errors import LexdiffError
from lexdiff.io.archives import ArchiveEntry
from lexdiff.io.files import hash_json
from lexdiff.io.tables import TABLE_SUFFIXES
from lexdiff.progress import logger

LEMMA_SPLITS = ("train", "dev", "train", "test", "train")  # assigned cyclically, in hash order

type FilePredicate = Callable[[DatasetFiles, ArchiveEntry], bool]


class Format(NamedTuple):
    """How to recognise and read a data file. `read` finds any separate label file itself."""

    is_data_file: FilePredicate
    read: Callable[[DatasetFiles, ArchiveEntry], list[Pair]]


def _match_suffix(*suffixes: str) -> FilePredicate:
    return lambda _, file: file.path.name.lower().endswith(suffixes)


def _match_columns(*columns: str) -> FilePredicate:
    return lambda dataset, file: dataset.has_columns(file, *columns)


FORMATS = {
    "dwug": Format(dwug.is_uses_file, dwug.read_dwug),
    "usim": Format(_match_suffix(*graded_pairs.USIM_RATING_FILES), graded_pairs.read_usim),
    "usim-lines": Format(_match_suffix("usim_en.txt"), graded_pairs.read_usim_lines),
    "tempowic": Format(_match_suffix(".data.jl"), wic.read_tempowic),
    "rawc": Format(_match_columns(*graded_pairs.RAWC_COLUMNS), graded_pairs.read_rawc),
    "wic": Format(_match_suffix(".data.txt"), wic.read_wic),
    "mcl-wic": Format(_match_suffix(".data"), wic.read_mcl_wic),
    "pairs": Format(_match_columns(*pairs_file.PAIR_COLUMNS), pairs_file.read_pairs_file),
    "superglue": Format(_match_columns("word", "sentence1", "start1"), wic.read_superglue),
    "am2ico": Format(wic.is_am2ico_file, wic.read_am2ico),
    "swewic": Format(_match_columns("first_sense_id", "location"), wic.read_swewic),
    "xl-wic": Format(wic.is_xl_wic_file, wic.read_xl_wic),
    "semcor": Format(sense_tagged.is_first_semcor_file, sense_tagged.read_semcor),
    "noad": Format(sense_tagged.is_first_noad_file, sense_tagged.read_noad),
    "wordnet": Format(_match_suffix("data.noun"), sense_tagged.read_wordnet_examples),
}


def _is_table(dataset: DatasetFiles, file: ArchiveEntry) -> bool:
    return file.path.suffix.lower() in TABLE_SUFFIXES or len(dataset.files) == 1


def _detect_formats(dataset: DatasetFiles, format: str) -> dict[ArchiveEntry, str]:
    """Return the format of each data file. Without a published format, every table is data."""
    names = list(FORMATS) if format == "auto" else [format]
    formats = {
        file: next((name for name in names if FORMATS[name].is_data_file(dataset, file)), "")
        for file in dataset.files
    }
    is_published = not set(formats.values()) <= {"", "pairs"}
    if not is_published and not any(dwug.is_judgments_file(dataset, file) for file in formats):
        tables = [file for file in formats if _is_table(dataset, file)]
        formats |= dict.fromkeys(tables, "pairs" if format == "auto" else format)
    return {file: name for file, name in formats.items() if name}


def _find_parts(
    dataset: DatasetFiles, formats: Mapping[ArchiveEntry, str], requested_parts: Sequence[str]
) -> dict[str, list[ArchiveEntry]]:
    """Return the data files of each requested part, and warn about judgments without uses."""
    for directory, files in dataset.by_directory.items():
        if formats.keys() & files:
            continue
        orphans = [file for file in files if dwug.is_judgments_file(dataset, file)]
        is_requested = any(has_component(str(directory), part) for part in requested_parts)
        if orphans and (is_requested or not requested_parts):
            filename = orphans[0].path.name
            logger.warning(f"{directory} is skipped: it has {filename}, but no uses file")
            dataset.used_files.update(orphans)
    if not formats:
        raise LexdiffError(f"{dataset.origin}: no file contains usages in a supported format")

    def get_part_path(file: ArchiveEntry) -> PurePosixPath:
        if formats[file] == "dwug":
            return dwug.get_part_directory(dataset, file)
        return file.path.with_name(re.sub(r"([._]data)?\.\w+$", "", file.path.name))

    user_tables = {file for file, name in formats.items() if name == "pairs"}
    parts = group_into_parts({file: get_part_path(file) for file in formats}, user_tables)
    dataset.used_files.update(formats)
    return {name: parts[name] for name in select_parts(parts, requested_parts, dataset.origin)}


def read_parts(
    dataset: DatasetFiles, format: str = "auto", requested_parts: Sequence[str] = ()
) -> dict[str, Pairs]:
    """Return the pairs of `dataset` by part, for those in `requested_parts` (default: all)."""
    formats = _detect_formats(dataset, format)
    parts, pairs_by_part = _find_parts(dataset, formats, requested_parts), {}
    for name, files in parts.items():
        try:
            pairs = [pair for file in files for pair in FORMATS[formats[file]].read(dataset, file)]
        except MissingRatingsError as error:
            if len(parts) == 1 or len(files) > 1:
                raise
            logger.warning(f"the part {name} is skipped. {error}")
            continue
        if dataset.rated and (count := sum(math.isnan(rating) for *_, rating in pairs)):
            origin = name or dataset.origin
            logger.warning(f'{origin}: {count:,} pairs judged only "cannot decide" are left out')
            pairs = [pair for pair in pairs if not math.isnan(pair[2])]
        if pairs:
            pairs_by_part[name] = Pairs.from_rows(pairs)
    if not pairs_by_part:
        raise LexdiffError(f"{dataset.origin}: there are no {'rated ' * dataset.rated}pairs")
    if not requested_parts:
        dataset.warn_unread_files()
    return pairs_by_part


def read_usages(
    dataset: DatasetFiles, group_column: str | None, requested_parts: Sequence[str] = ()
) -> dict[str, list[Usage]]:
    """Return the usages of `requested_parts` (default: all), from uses files or else user tables.

    `group_column` supplies `Usage.group`.
    """
    formats = {file: "dwug" for file in dataset.files if dwug.is_uses_file(dataset, file)} or {
        file: "pairs"
        for file in dataset.files
        if _is_table(dataset, file) or dataset.has_columns(file, *pairs_file.USAGE_COLUMNS)
    }
    dataset.used_files.update(f for f in dataset.files if dwug.is_judgments_file(dataset, f))
    read_file = dwug.read_uses if "dwug" in formats.values() else pairs_file.read_usages_file
    usages_by_part = {
        name: [usage for file in files for usage in read_file(dataset, file, group_column)]
        for name, files in _find_parts(dataset, formats, requested_parts).items()
    }
    if not requested_parts:
        dataset.warn_unread_files()
    return usages_by_part


def read_pairs(
    files: Sequence[Path],
    format: str = "auto",
    rated: bool = True,
    split: str | None = None,
    parts: Sequence[str] = (),
    language: str = "en",
    skip_bad_rows: bool = False,
) -> Pairs:
    """Return one workflow dataset from `files`: its only part, its `split`, or the named `parts`.

    If no part is named after `split`, the lemmas are divided by `LEMMA_SPLITS`.
    """
    dataset = DatasetFiles(add_label_files(files), rated, language, skip_bad_rows)
    pairs_by_part = read_parts(dataset, format, parts)
    split_parts = []
    if split and not parts:
        filename = dataset.files[0].path.name
        default_name = filename if get_label_filename(filename) else ""  # as in dev.data.txt
        split_parts = [n for n in pairs_by_part if detect_split(n or default_name) == split]
    names = split_parts or list(pairs_by_part)
    if len(names) > 1 and not parts:
        raise LexdiffError(f"{dataset.origin}: set `part` to one or more of {', '.join(names)}")
    pairs = Pairs.from_rows(pair for name in names for pair in pairs_by_part[name].list_rows())
    if split and not split_parts:
        shuffled = sorted(set(pairs.lemmas.tolist()), key=hash_json)
        lemmas = [lemma for i, lemma in enumerate(shuffled) if LEMMA_SPLITS[i % 5] == split]
        if not len(pairs := pairs.select_rows(np.isin(pairs.lemmas, lemmas))):
            raise LexdiffError(f"{dataset.origin}: no pairs for `split` {split!r}")
    return pairs
