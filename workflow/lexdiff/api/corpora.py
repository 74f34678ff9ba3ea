"""The API functions that read corpora: `train` and `usages`."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import pandas as pd

from lexdiff.api.corpus_inputs import (
    Corpora,
    Corpus,
    convert_corpus,
    open_corpora,
    spool_frame,
    spool_stream,
)
from lexdiff.api.loading import load
from lexdiff.api.model import Model
from lexdiff.config.data import CorpusOptions
from lexdiff.config.models import Word2VecRun
from lexdiff.config.options import CORPUS_DEFAULTS, USAGES_DEFAULTS
from lexdiff.config.types import validate_options
from lexdiff.data.datasets.word_lists import read_word_list
from lexdiff.io.checkpoints import Checkpoint
from lexdiff.io.files import get_file_stamp, hash_json, write_atomically
from lexdiff.io.model_directories import open_resumable_output
from lexdiff.io.outputs import require_new_directory
from lexdiff.paths import expand_paths, get_single_file


def train(corpus: Corpus, output: str | Path, **options: Any) -> Model:
    """Train word2vec's word and context vectors. After an interruption, the same call resumes.

    Parameters
    ----------
    corpus : files, directories or globs; a DataFrame or Series of texts; or lists of tokens, which
        are not tokenised again unless `tokenizer` is set.
    output : the model directory to create. It must be absent or empty.
    **options : those of `lexdiff train --help`, such as `dimensions` and `min_count`.

    Returns
    -------
    The trained model, loaded from `output`.

    Examples
    --------
    >>> model = lexdiff.train("texts/*.txt", "my-model", dimensions=300, window=8)
    """
    from lexdiff.data.corpora.preparation import prepare_corpus  # slow to import
    from lexdiff.models.static.word2vec import train_word2vec

    corpus_options = {key: options.pop(key) for key in options.keys() & CorpusOptions.model_fields}
    column = corpus_options.get("column", CORPUS_DEFAULTS.column)
    corpus, is_tokenized = convert_corpus(corpus, column)
    if is_tokenized:
        corpus_options.setdefault("tokenizer", "whitespace")
    corpus_options = validate_options(CorpusOptions, **corpus_options).model_dump()
    run = validate_options(Word2VecRun, **options)
    files = [] if isinstance(corpus, pd.DataFrame) else expand_paths(corpus)
    with open_resumable_output(Path(output)) as (model_directory, scratch_directory):
        corpus_directory = scratch_directory / "corpus"
        files = [
            spool_stream(file, corpus_directory / str(index)) for index, file in enumerate(files)
        ]
        if isinstance(corpus, pd.DataFrame):
            files = [spool_frame(corpus, column, corpus_directory / "0")]
        stamps = [(str(file), get_file_stamp(file)) for file in files]
        key = hash_json([run.model_dump(), corpus_options, stamps])
        prepared_corpus = prepare_corpus(corpus_directory, files, **corpus_options)
        vectors = train_word2vec(prepared_corpus, run, Checkpoint(scratch_directory / f"{key}.npz"))
        with write_atomically(model_directory) as temporary_path:
            vectors.save(temporary_path)
    return load(model_directory)


def usages(
    corpora: Corpora,
    words: str | Path | Sequence[str],
    limit: int = USAGES_DEFAULTS.limit,
    language: str = USAGES_DEFAULTS.language,
    seed: int = USAGES_DEFAULTS.seed,
    format: str = USAGES_DEFAULTS.format,
    column: str = USAGES_DEFAULTS.column,
    group_column: str | None = USAGES_DEFAULTS.group_column,
    period: int | None = USAGES_DEFAULTS.period,
    durel: str | Path | None = USAGES_DEFAULTS.durel,
) -> pd.DataFrame:
    """Sample the usages of some words in each group of texts.

    Parameters
    ----------
    corpora : each group's corpus (see `train`), as a mapping or as "GROUP=PATH". With
        `group_column` or `period`, one corpus.
    words : a list such as ["plane_nn", "give up", "Tier|Thier"], or a text file, CSV or workbook.
    limit : the maximum number of usages per word and group.
    language : a language code such as "de", for finding inflected forms and sentences.
    seed : the sampling seed.
    format, column : the format of the corpora, and the text column of a table.
    group_column : the column of a table that holds each row's group, or with `period` its date.
    period : group the documents by this many years, from `group_column` or else the file name.
    durel : a new directory, in which to also write upload files for the DURel annotation tool.

    Returns
    -------
    A row for each usage. `attrs["counts"]` holds the occurrence counts before sampling.

    Examples
    --------
    >>> sample = lexdiff.usages({1850: "texts/old", 2000: "texts/new"}, ["plane", "record"])
    """
    from lexdiff.tasks.change.durel import write_durel_files  # slow to import
    from lexdiff.tasks.change.sampling import UsageSampler, log_counts

    if durel_directory := Path(durel).expanduser() if durel else None:
        require_new_directory(durel_directory)
    if isinstance(words, str | Path):
        words = read_word_list(get_single_file([words]))
    sampler = UsageSampler(map(str, words), language, limit, seed)
    with open_corpora(corpora, format, column, group_column, period) as opened:
        for corpus in opened:
            sampler.read_corpus(corpus)
    log_counts((table := sampler.to_frame()).attrs["counts"])
    if durel_directory:
        write_durel_files(table, durel_directory)
    return table
