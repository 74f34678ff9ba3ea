"""Steps of a study of change."""

from pathlib import Path
from typing import Any

from lexdiff.config.tasks import Study
from lexdiff.io.files import read_json, write_json
from lexdiff.pipeline.job import StepContext
from lexdiff.reporting.metadata import EncodingMetadata, read_metadata


def find_usages(
    context: StepContext,
    files: list[Path],
    group: str,
    words: list[str],
    reading: dict[str, str],
    language: str,
    limit: int,
    seed: int,
) -> None:
    """Sample up to `limit` usages of each of `words` from `files`, the corpus of `group`."""
    from lexdiff.data.corpora.documents import name_corpus_files
    from lexdiff.tasks.change.grouped_corpus import GroupedCorpus
    from lexdiff.tasks.change.sampling import UsageSampler, log_counts
    from lexdiff.tasks.change.usage_table import convert_to_usages

    sampler, (names,) = UsageSampler(words, language, limit, seed), name_corpus_files([files])
    sampler.read_corpus(GroupedCorpus(names, reading["format"], reading["column"], group))
    log_counts((table := sampler.to_frame(may_be_empty=True)).attrs["counts"])
    rows: dict[str, list[Any]] = {word.entry: [] for word in sampler.words}
    entries = {(word.lemma, word.pos): word.entry for word in sampler.words}
    for usage in convert_to_usages(table):
        rows[entries[usage.lemma, usage.pos]].append(usage._asdict())
    write_json(context.output, rows)


def collect_word_usages(context: StepContext, groups: list[Path], word: str) -> None:
    """Collect the usages of `word` from the sample of each of `groups`."""
    write_json(context.output, [row for path in groups for row in read_json(path)[word]])


def _load_usages(path: Path) -> list[Any]:
    from lexdiff.data.datasets.usages import Usage

    return [Usage(**row) for row in read_json(path)]


def encode_word(
    context: StepContext, usages: Path, options: dict[str, Any], **encoder_inputs: list[Path]
) -> EncodingMetadata:
    """Save a vector for each of `usages`. See `open_encoder` for the other arguments."""
    import numpy as np

    from lexdiff.models.encoder import get_calibration
    from lexdiff.pipeline.steps.similarity import open_encoder

    encoder, rows = open_encoder(**encoder_inputs, options=options), _load_usages(usages)
    np.save(context.output, encoder.encode(rows) if rows else np.zeros((0, 1)))
    threshold = get_calibration(encoder).sense_threshold
    return EncodingMetadata(encoder.description, sense_threshold=threshold)


def rank_words(
    context: StepContext,
    usages: list[Path],
    vectors: list[Path],
    template: Path,
    groups: list[str],
    words: list[str],
    language: str,
    stop_list: list[Path],
    stopwords: str,
    granularity: float,
) -> None:
    """Rank `words` by change between `groups`, and write the page. `template` is only watched.

    The senses have `granularity`, and their labels omit `stopwords`, whose files are `stop_list`.
    """
    import numpy as np

    from lexdiff.data.datasets.word_lists import parse_words
    from lexdiff.io.csv_files import write_csv
    from lexdiff.reporting.change_page import run_change_study
    from lexdiff.tasks.change.encoded_lemmas import EncodedLemma, group_by_lemma
    from lexdiff.text.stopwords import load_stopwords

    encodings, lemmas = read_metadata(vectors, EncodingMetadata), []
    excluded = load_stopwords(stopwords, stop_list)
    for word, usage_path, (path, encoding) in zip(
        parse_words(words, language), usages, encodings.items(), strict=True
    ):
        matrix = np.load(path)
        absent = EncodedLemma(word.lemma, word.pos, [], np.zeros(0, int), [], matrix, None)
        found = group_by_lemma(
            matrix, _load_usages(usage_path), encoding.sense_threshold, granularity, excluded
        )
        lemmas.append(next(found, absent))
    page_path = context.output.with_suffix(".html")
    write_csv(run_change_study(lemmas, groups, page_path, encoding.description), context.output)


def discover_words(
    context: StepContext,
    model: list[Path],
    base: list[Path],
    stop_list: list[Path],
    options: dict[str, Any],
    settings: dict[str, Any],
    readings: list[tuple[str, dict[str, str]]],
    language: str,
    stopwords: str,
    seed: int,
    **corpus_files: list[Path],
) -> None:
    """Save the usages and vectors of the best candidates of a study with `settings`.

    `readings` has each group and its corpus's options, and `corpus_N` the Nth one's files.
    """
    import numpy as np

    from lexdiff.data.corpora.documents import name_corpus_files
    from lexdiff.models.encoder import get_calibration
    from lexdiff.pipeline.steps.similarity import open_encoder
    from lexdiff.tasks.change.discovery import discover_changes
    from lexdiff.tasks.change.grouped_corpus import GroupedCorpus
    from lexdiff.text.stopwords import load_stopwords

    study = Study(**settings)
    files = name_corpus_files([corpus_files[f"corpus_{i}"] for i in range(len(readings))])
    grouping, corpora = (study.group_column, study.period), []
    for names, (name, reading) in zip(files, readings, strict=True):
        group = "" if any(grouping) else name
        corpora.append(GroupedCorpus(names, reading["format"], reading["column"], group, *grouping))
    encoder = open_encoder(model, base, stop_list, options)
    excluded = load_stopwords(stopwords, stop_list)
    found = discover_changes(corpora, encoder, study, study.limit, language, excluded, seed)
    np.save(context.output / "vectors.npy", found.vectors)
    write_json(context.output / "usages.json", [usage._asdict() for usage in found.usages])
    metadata = found.groups, found.screened_count, encoder.description
    write_json(context.output / "study.json", [*metadata, get_calibration(encoder).sense_threshold])


def rank_discovered_words(
    context: StepContext,
    discovered: Path,
    template: Path,
    stop_list: list[Path],
    stopwords: str,
    granularity: float,
) -> None:
    """Like `rank_words`, for the output of `discover_words` in the directory `discovered`."""
    import numpy as np

    from lexdiff.io.csv_files import write_csv
    from lexdiff.reporting.change_page import run_change_study
    from lexdiff.tasks.change.encoded_lemmas import group_by_lemma
    from lexdiff.text.stopwords import load_stopwords

    groups, screened_count, model, threshold = read_json(discovered / "study.json")
    vectors, usages = np.load(discovered / "vectors.npy"), _load_usages(discovered / "usages.json")
    excluded, page_path = load_stopwords(stopwords, stop_list), context.output.with_suffix(".html")
    lemmas = list(group_by_lemma(vectors, usages, threshold, granularity, excluded))
    write_csv(run_change_study(lemmas, groups, page_path, model, screened_count), context.output)
