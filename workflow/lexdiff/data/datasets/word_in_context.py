"""Read WiC and related datasets, whose binary label says whether two usages share a meaning."""

import json
import math
import re
from collections.abc import Callable, Collection, Mapping, Sequence
from typing import Any

from lexdiff.data.datasets.files import DatasetFiles, MissingRatingsError
from lexdiff.data.datasets.layouts import get_label_filename
from lexdiff.data.datasets.targets import join_span, parse_offset_span, parse_token_span
from lexdiff.data.datasets.usages import Pair, Usage
from lexdiff.errors import LexdiffError
from lexdiff.io.archives import ArchiveEntry
from lexdiff.io.rows import RowCheck, parse_integer, split_fields
from lexdiff.io.tables import Record, Table, format_cell
from lexdiff.text.lemmas import normalize_pos
from lexdiff.text.normalization import compose_text, normalize_lemma

LABELS = {"T": 1.0, "TRUE": 1.0, "1": 1.0, "F": 0.0, "FALSE": 0.0, "0": 0.0}
LABELS |= {"SAME_SENSE": 1.0, "DIFFERENT_SENSE": 0.0}
XL_WIC_LINE = re.compile(r"[^\t]+\t[^\t]+(\t\d+){4}(\t[^\t]+){2,3}\t*")

type KeyedPair = tuple[str, list[Usage]]  # the id that the label file uses, and two usages


def _parse_label(text: str) -> float:
    if (key := text.strip().upper().removesuffix(".0")) not in LABELS:
        raise ValueError(f"the label {text.strip()!r} is not T, F, 1 or 0")
    return LABELS[key]


def _parse_usage(text: str, start: object, end: object, lemma: str, pos: str = "") -> Usage:
    lemma = normalize_lemma(lemma)
    return Usage(*parse_offset_span(text, str(start), str(end), lemma), lemma, normalize_pos(pos))


def _index_by_id(file: ArchiveEntry, pairs: Collection[KeyedPair]) -> dict[str, list[Usage]]:
    pairs_by_id = {}
    for pair_id, usages in pairs:
        if pair_id in pairs_by_id:
            raise LexdiffError(f"{file.name}: two pairs have the id {pair_id!r}")
        pairs_by_id[pair_id] = usages
    return pairs_by_id


def _read_line_labels(dataset: DatasetFiles, file: ArchiveEntry) -> dict[str, float]:
    return dataset.parse_lines(file, _parse_label)[0]


def _attach_labels(
    dataset: DatasetFiles,
    file: ArchiveEntry,
    pairs: Mapping[str, Sequence[Usage]],
    row_count: int,
    read_labels: Callable[[DatasetFiles, ArchiveEntry], dict[str, float]] = _read_line_labels,
) -> list[Pair]:
    """Join `pairs` with the label file next to `file`, or else elsewhere in `dataset`.

    `row_count` includes skipped rows. `read_labels` returns labels by the keys of `pairs`.
    """
    name = get_label_filename(file.path.name)
    siblings = dataset.by_directory[file.path.parent]
    if not (matches := [other for other in siblings if other.path.name.lower() == name]):
        unused_files = (other for other in dataset.files if other not in dataset.used_files)
        matches = [other for other in unused_files if other.path.name.lower() == name]
    if len(matches) != 1:
        if dataset.rated:
            expected = f"one file {name}" if name else "a last column"
            raise MissingRatingsError(f"{file.name}: no labels found; expected {expected}")
        return [(first, second, math.nan) for first, second in pairs.values()]
    dataset.used_files.update(matches)
    labels = read_labels(dataset, matches[0])
    unmatched = pairs.keys() - labels.keys()
    if not unmatched and len(labels) > row_count:
        unmatched = labels.keys() - pairs.keys()
    if unmatched:
        raise LexdiffError(f"{file.name}: pair {min(unmatched)} is in only one of this and {name}")
    return [(first, second, labels[key]) for key, (first, second) in pairs.items()]


def _parse_labelled_table(
    table: Table, parse: Callable[[Record], list[Usage]], check: RowCheck[Pair] | None, rated: bool
) -> list[Pair]:
    """Return the pairs of `table`, which has a `label` column. Test sets leave it empty or -1."""

    def parse_pair(row: Record) -> Pair:
        first, second = parse(row)
        is_unlabelled = row.get("label", "").strip() in ("", "-1")
        return first, second, math.nan if is_unlabelled else _parse_label(row["label"])

    pairs = table.parse_records(parse_pair, check)
    if rated and all(math.isnan(rating) for *_, rating in pairs):
        raise MissingRatingsError(f"{table.origin}: no labels found; expected a column `label`")
    return pairs


def read_wic(dataset: DatasetFiles, file: ArchiveEntry) -> list[Pair]:
    """Read a WiC data `file`, whose targets are token indices."""

    def parse_usages(line: str) -> list[Usage]:
        lemma, pos, indices, *texts = split_fields(line, 5)
        return [
            Usage(*parse_token_span(text, index), normalize_lemma(lemma), normalize_pos(pos))
            for text, index in zip(texts, indices.partition("-")[::2], strict=True)
        ]

    pairs, row_count = dataset.parse_lines(file, parse_usages, dataset.check_spans)
    return _attach_labels(dataset, file, pairs, row_count)


def is_xl_wic_file(dataset: DatasetFiles, file: ArchiveEntry) -> bool:
    """Return whether the first line of `file` has XL-WiC's fields."""
    return any(map(XL_WIC_LINE.fullmatch, dataset.read_head(file)[:1]))


def read_xl_wic(dataset: DatasetFiles, file: ArchiveEntry) -> list[Pair]:
    """Read an XL-WiC `file`. The label is the last field, except in test files."""
    has_labels = dataset.read_head(file)[0].strip().count("\t") == 8

    def parse_pair(line: str) -> tuple[Any, ...]:
        fields = split_fields(line, 9 if has_labels else 8)
        lemma, pos, start1, end1, start2, end2, text1, text2, *label = fields
        first = _parse_usage(text1, start1, end1, lemma, pos)
        second = _parse_usage(text2, start2, end2, lemma, pos)
        return first, second, *map(_parse_label, label)

    pairs, row_count = dataset.parse_lines(file, parse_pair, dataset.check_spans)
    return list(pairs.values()) if has_labels else _attach_labels(dataset, file, pairs, row_count)


def read_superglue(dataset: DatasetFiles, file: ArchiveEntry) -> list[Pair]:
    """Read a `file` of SuperGLUE's version of WiC."""

    def parse_usages(row: Record) -> list[Usage]:
        spans = [(row[f"sentence{n}"], row[f"start{n}"], row[f"end{n}"]) for n in "12"]
        return [_parse_usage(*span, row["word"]) for span in spans]

    table = dataset.read_table(file, ("word", "sentence1", "sentence2"))
    return _parse_labelled_table(table, parse_usages, dataset.check_spans, dataset.rated)


def is_am2ico_file(dataset: DatasetFiles, file: ArchiveEntry) -> bool:
    """Return whether `file` has AM2iCo's columns and tags. Users' tables have such columns too."""
    has_tags = any("<word>" in line for line in dataset.read_head(file))
    return has_tags and dataset.has_columns(file, "context1", "context2")


def read_am2ico(dataset: DatasetFiles, file: ArchiveEntry) -> list[Pair]:
    """Read an AM2iCo `file`. It has no lemmas, so the English (second) target serves as one."""

    def parse_usages(row: Record) -> list[Usage]:
        spans = []
        for column in ("context1", "context2"):
            if len(parts := re.split("</?word>", row[column])) != 3:
                raise ValueError(f"{column} must have exactly one <word>target</word>")
            spans.append(join_span(*parts))
        return [Usage(*span, normalize_lemma(parts[1])) for span in spans]

    table = dataset.read_table(file, ("context1", "context2"))
    return _parse_labelled_table(table, parse_usages, None, dataset.rated)


def read_swewic(dataset: DatasetFiles, file: ArchiveEntry) -> list[Pair]:
    """Read a SweWiC `file`, which has a JSON object on each line. A sense id is `LEMMA..N`."""

    def parse_pair(line: str) -> Pair:
        record, usages = json.loads(line), []
        for side in ("first", "second"):
            text, span = format_cell(record[side]["context"]), record[side]["word"]["location"]
            lemma = str(record["meta"][f"{side}_sense_id"]).partition("..")[0]
            usages.append(_parse_usage(text, span["start"], span["stop"], lemma))
            # In the published file, a few locations end early, after a decomposed letter.
            word = compose_text(str(record[side]["word"]["text"]))
            if not word.startswith(compose_text(usages[-1].target)):
                raise ValueError(f"the {side} location is at {usages[-1].target!r}, not {word!r}")
        return usages[0], usages[1], _parse_label(str(record["label"]))

    return list(dataset.parse_lines(file, parse_pair)[0].values())


def read_mcl_wic(dataset: DatasetFiles, file: ArchiveEntry) -> list[Pair]:
    """Read an MCL-WiC data `file`. Several ranges of a target are merged into one span."""

    def parse_usage(row: Record, side: str) -> Usage:
        ranges = row.get(f"ranges{side}") or f"{row[f'start{side}']}-{row[f'end{side}']}"
        offsets = [parse_integer(field, "an offset") for field in re.split("[-,]", ranges)]
        text, start, end = row[f"sentence{side}"], min(offsets), max(offsets)
        lemma = text[start:end] if side == "2" and "ranges2" in row else row["lemma"]
        return _parse_usage(text, start, end, lemma, row["pos"])

    def check_pair(pair: KeyedPair) -> str | None:
        _, usages = pair  # in a cross-lingual file, only the first is in the lemma's language
        return dataset.check_spans(usages[:1] if "ranges2" in table.header else usages)

    def read_labels(dataset: DatasetFiles, label_file: ArchiveEntry) -> dict[str, float]:
        labels = dataset.read_table(label_file, ("id", "tag"))
        return dict(labels.parse_records(lambda row: (row["id"], _parse_label(row["tag"]))))

    table = dataset.read_table(file, ("id", "lemma", "sentence1", "sentence2"))
    row_count = len(table.rows)
    pairs = table.parse_records(
        lambda row: (row["id"], [parse_usage(row, n) for n in "12"]), check_pair
    )
    return _attach_labels(dataset, file, _index_by_id(file, pairs), row_count, read_labels)


def read_tempowic(dataset: DatasetFiles, file: ArchiveEntry) -> list[Pair]:
    """Read a TempoWiC data `file`, which has a JSON object with two tweets on each line."""

    def parse_pair(line: str) -> KeyedPair:
        record, usages = json.loads(line), []
        for tweet in (record["tweet1"], record["tweet2"]):
            span = format_cell(tweet["text"]), tweet["text_start"], tweet["text_end"]
            usages.append(_parse_usage(*span, str(record["word"])))
        return str(record["id"]), usages

    def parse_label(line: str) -> tuple[str, float]:
        pair_id, label = split_fields(line, 2)
        return pair_id, _parse_label(label)

    def read_labels(dataset: DatasetFiles, label_file: ArchiveEntry) -> dict[str, float]:
        return dict(dataset.parse_lines(label_file, parse_label)[0].values())

    pairs, row_count = dataset.parse_lines(
        file, parse_pair, lambda row: dataset.check_spans(row[1])
    )
    return _attach_labels(dataset, file, _index_by_id(file, pairs.values()), row_count, read_labels)
