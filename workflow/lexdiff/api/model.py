"""`lexdiff.Model`: the operations on a loaded model."""

import math
from collections.abc import Iterable, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from lexdiff.api.inputs import Data, InputReader, Rows, Usages, describe_input, is_single_usage
from lexdiff.api.marked_usages import to_usage_pair
from lexdiff.api.results import add_columns, concatenate_parts
from lexdiff.api.studies import LemmaEncoder
from lexdiff.config import options
from lexdiff.config.types import BENCHMARKS
from lexdiff.data.datasets.triples import Judge
from lexdiff.data.datasets.usages import Pairs, Usage
from lexdiff.errors import LexdiffError
from lexdiff.io.outputs import require_writable
from lexdiff.models.cached_encoder import add_disk_cache
from lexdiff.models.encoder import Encoder, encode_and_warn, get_calibration
from lexdiff.models.pickling import drop_cached_properties
from lexdiff.models.static.encoder import AverageEncoder
from lexdiff.models.static.vectors import Vectors
from lexdiff.paths import expand_paths
from lexdiff.progress import logger
from lexdiff.stats.arrays import Floats, compute_cosines
from lexdiff.tasks.attributes.features import create_cosine_judge
from lexdiff.text.lemmas import parse_language_code
from lexdiff.text.stopwords import ENGLISH_STOPWORDS


class Model:
    """A usage encoder, an attribute classifier, or both. `lexdiff.load` and `train` return one.

    The `**input_options` of its methods are `language` (a code such as "de"), `part` (of a dataset
    with several) and `skip_bad_rows`. Invalid input raises `LexdiffError`.

    Parameters
    ----------
    encoder : an object with a `description`, whose `encode` maps usages to the rows of a matrix.
    judge : a function from triples to predictions. Default: compare the cosines of `encoder`.

    Examples
    --------
    >>> lexdiff.load().similarity("a river [[bank]]", "a [[bank]] loan")
    """

    def __init__(self, encoder: Encoder | None = None, judge: Judge | None = None) -> None:
        self._encoder, self._custom_judge = encoder, judge
        self.files: list[Path] = []  # the paths it was loaded from, which no output may overwrite
        self.name = "model"  # the `model` argument of `load`
        # The stop list that the user chose. None selects that of the usages' language.
        self.stopwords = encoder.stopwords if isinstance(encoder, AverageEncoder) else None

    def __repr__(self) -> str:
        content = self._encoder.description if self._encoder else "an attribute classifier"
        return f"<lexdiff.Model {self.name!r}: {content}>"

    def __getstate__(self) -> dict[str, Any]:
        return drop_cached_properties(self)

    @property
    def encoder(self) -> Encoder:
        """The usage encoder. An attribute model has none, and raises `LexdiffError`."""
        if self._encoder is None:
            raise LexdiffError(f"{self.name} is an attribute model, and cannot encode usages")
        return self._encoder

    @property
    def vectors(self) -> Vectors:
        """The vectors of a word2vec or GloVe model, which answer like gensim's `KeyedVectors`."""
        if not isinstance(self.encoder, AverageEncoder):
            raise LexdiffError(f"{self.encoder.description} has no table of word vectors")
        return self.encoder.vectors

    def export(self, path: str | Path, vectors: str = options.EXPORT_DEFAULTS.vectors) -> None:
        """Write the vectors in word2vec's format.

        Parameters
        ----------
        path : the output file. It is binary if its name ends in `.bin`, and text otherwise.
        vectors : the matrix to write, "word" or "context".

        Examples
        --------
        >>> model.export("contexts.bin", vectors="context")
        """
        from lexdiff.models.static.vector_files import write_vector_file  # slow to import

        write_vector_file(self.vectors, Path(path).expanduser(), vectors, self.files)

    def encode(self, usages: Usages, **input_options: Any) -> Floats:
        """Encode usages as vectors.

        Parameters
        ----------
        usages : a marked string or `Usage`, a list of them, or a path or DataFrame with the
            columns lemma,sentence.

        Returns
        -------
        A matrix with a row for each usage, or the vector of a single one. It is zero if unknown.

        Examples
        --------
        >>> matrix = model.encode(["a river [[bank]]", "a [[bank]] loan"])
        """
        parts = self._create_reader(input_options).read_usages(usages)
        matrix = encode_and_warn(self.encoder, [usage for part in parts.values() for usage in part])
        return matrix[0] if is_single_usage(usages) else matrix

    def encode_with_ids(self, usages: Data, **input_options: Any) -> tuple[Floats, pd.DataFrame]:
        """Encode a table of usages, and identify the rows.

        Parameters
        ----------
        usages : a path or DataFrame of lemma,sentence. Without an `id` column, ids count from 1.

        Returns
        -------
        The matrix of `encode`, and a table with the `id`, `lemma` and `sentence` of each row.

        Examples
        --------
        >>> matrix, ids = model.encode_with_ids("uses.csv")
        """
        parts, ids = self._create_reader(input_options).read_usages(usages), {}
        for name, part in parts.items():
            rows = [(usage.id, usage.lemma, usage.marked) for usage in part]
            ids[name] = pd.DataFrame(rows, columns=["id", "lemma", "sentence"])
        all_usages = [usage for part in parts.values() for usage in part]
        return encode_and_warn(self.encoder, all_usages), concatenate_parts(ids)

    def similarity(
        self,
        first: Usage | str,
        second: Usage | str,
        lemma: str | None = options.COMPARE_DEFAULTS.lemma,
        language: str = options.COMPARE_DEFAULTS.language,
    ) -> float:
        """Compute the similarity of two usages. The parameters are those of `compare`.

        Returns
        -------
        The cosine of their vectors, or NaN if either usage is unknown to the model.

        Examples
        --------
        >>> model.similarity("a river [[bank]]", "a [[bank]] loan")
        """
        matrix = encode_and_warn(self.encoder, to_usage_pair(first, second, lemma, language))
        return float(compute_cosines(matrix[:1], matrix[1:], math.nan)[0])

    def compare(
        self,
        first: Usage | str,
        second: Usage | str,
        lemma: str | None = options.COMPARE_DEFAULTS.lemma,
        language: str = options.COMPARE_DEFAULTS.language,
    ) -> pd.DataFrame:
        """Score one pair of usages.

        Parameters
        ----------
        first, second : `Usage`s, or strings with the target marked as `[[word]]`.
        lemma : the lemma of both targets. Default: lemmatise them in `language`.
        language : a language code such as "de".

        Returns
        -------
        One row, with `sentence1`, `sentence2` and the columns that `score` adds.

        Examples
        --------
        >>> model.compare("I [[saw]] a plank", "she [[saws]] logs", lemma="saw")
        """
        usage1, usage2 = to_usage_pair(first, second, lemma, language)
        sentences = pd.DataFrame({"sentence1": [usage1.marked], "sentence2": [usage2.marked]})
        return sentences.join(self._score_pairs(Pairs.from_rows([(usage1, usage2, math.nan)])))

    def score(self, pairs: Rows, **input_options: Any) -> pd.DataFrame:
        """Score a table of usage pairs.

        Parameters
        ----------
        pairs : a path or DataFrame of lemma,sentence1,sentence2, a published dataset, or a list
            of pairs of marked strings or `Usage`s. In memory, marked strings need no lemma.

        Returns
        -------
        The input rows, with `similarity` and `unknown`. A tuned model adds `scale_1_to_4`.

        Examples
        --------
        >>> model.score("pairs.csv", language="de")["similarity"]
        """
        frame, parts = self._create_reader(input_options).read_pair_rows(pairs, rated=False)
        scores = {name: self._score_pairs(part) for name, part in parts.items()}
        if frame is None:
            frame = pd.DataFrame([row for part in parts.values() for row in part.to_records()])
            frame = frame.loc[:, (frame.notna() & (frame != "")).any()]  # drop empty columns
        return add_columns(frame, concatenate_parts(scores))

    def evaluate(
        self,
        pairs: Rows,
        alpha: float = options.EVALUATE_DEFAULTS.alpha,
        folds: int = options.EVALUATE_DEFAULTS.folds,
        seed: int = options.EVALUATE_DEFAULTS.seed,
        **input_options: Any,
    ) -> pd.DataFrame:
        """Correlate the model's scores with ratings, under cosine and the two ridge protocols.

        Parameters
        ----------
        pairs : as for `score`, with a `rating` column, or a rating as each pair's third item.
        alpha : the ridge penalty.
        folds, seed : the number of random folds, and their seed.

        Returns
        -------
        A row for each protocol, with Spearman's `rho` and its confidence interval.

        Examples
        --------
        >>> model.evaluate("pairs.csv", folds=5)
        """
        from lexdiff.tasks.similarity.protocols import evaluate_parts  # slow to import

        _, parts = self._create_reader(input_options).read_pair_rows(pairs, rated=True)
        origin = describe_input(pairs)
        tables = evaluate_parts(self.encoder, parts, origin, alpha, folds, seed)
        return concatenate_parts(tables)

    def senses(
        self,
        usages: Usages,
        granularity: float = options.CHANGE_DEFAULTS.granularity,
        **input_options: Any,
    ) -> pd.DataFrame:
        """Cluster each lemma's usages into senses.

        Parameters
        ----------
        usages : as for `encode`. A row with a `manual_sense` keeps it, and similar rows follow.
        granularity : below 1 for coarser senses, and above 1 for finer ones.

        Returns
        -------
        The input rows with a `sense`, where 1 is the most frequent, and its `sense_label`. An
        unknown usage has neither.

        Examples
        --------
        >>> model.senses("usages.csv").value_counts(["lemma", "sense"])
        """
        from lexdiff.tasks.change.encoded_lemmas import tabulate_senses  # slow to import

        reader = InputReader(**input_options)
        frame, parts = reader.read_usage_rows(usages, None)
        languages, tables = reader.list_languages(frame), {}
        encoder = LemmaEncoder(self.encoder, self.stopwords, languages, granularity)
        for name, part in parts.items():
            lemmas = encoder.group_lemmas(encoder.reset_senses(part, keep_all=False))
            tables[name] = tabulate_senses(lemmas, part)
        return add_columns(frame, concatenate_parts(tables))

    def change(
        self,
        usages: Usages,
        between: str = options.CHANGE_DEFAULTS.between,
        report: str | Path | None = options.CHANGE_DEFAULTS.report,
        order: Sequence[object] | None = options.CHANGE_DEFAULTS.order,
        granularity: float = options.CHANGE_DEFAULTS.granularity,
        **input_options: Any,
    ) -> pd.DataFrame:
        """Rank lemmas by how much their meaning differs between groups of usages.

        Parameters
        ----------
        usages : as for `encode`, such as the result of `lexdiff.usages`.
        between : the column that holds each usage's group.
        report : a path at which to also write an HTML report with the evidence.
        order : the groups, earliest first. Default: `group_index`, else by value, else as listed.
        granularity : as for `senses`. At 1, a column `sense` is used if there is one.

        Returns
        -------
        A row for each lemma, with the most changed first.

        Examples
        --------
        >>> model.change("usages.csv", between="decade", report="change.html")
        """
        from lexdiff.reporting.change_page import run_change_study  # slow to import

        reader = InputReader(**input_options)
        parts, groups, languages = reader.read_grouped_usages(usages, between, order)
        report = Path(report).expanduser() if report else None
        if report:
            if len(parts) > 1:
                raise LexdiffError(f"`report` shows one part. Set `part` to: {', '.join(parts)}")
            input_files = expand_paths([usages]) if isinstance(usages, str | Path) else []
            require_writable(report, [*self.files, *input_files])
        encoder, tables = LemmaEncoder(self.encoder, self.stopwords, languages, granularity), {}
        for name, part in parts.items():
            lemmas = encoder.group_lemmas(encoder.reset_senses(part, keep_all=True))
            tables[name] = run_change_study(lemmas, groups[name], report, self.encoder.description)
        return concatenate_parts(tables).reset_index(drop=True)

    def tune(
        self,
        pairs: Rows | Iterable[Data],
        output: str | Path,
        pieces: int | None = options.TUNE_DEFAULTS.pieces,
        rate: float = options.TUNE_DEFAULTS.rate,
        seed: int = options.TUNE_DEFAULTS.seed,
        threads: int | None = options.TUNE_DEFAULTS.threads,
        **input_options: Any,
    ) -> pd.DataFrame:
        """Adapt a copy of this transformer to rated pairs.

        Parameters
        ----------
        pairs : as for `evaluate`, or a list of such datasets.
        output : the model directory to create.
        pieces : the training budget in subwords. Default: two epochs, up to a limit.
        rate, seed : the peak learning rate, and the training seed.
        threads : the number of CPU threads. Default: all cores.

        Returns
        -------
        A row for each dataset, with rho on held-out lemmas `before` and `after` tuning.

        Examples
        --------
        >>> model.tune("pairs.csv", "my-model")
        >>> tuned = lexdiff.load("my-model")
        """
        from lexdiff.tasks.tuning import tune_on_ratings  # slow to import

        datasets = InputReader(**input_options).read_tuning_data(pairs)
        table = tune_on_ratings(self.encoder, datasets, Path(output), pieces, rate, seed, threads)
        assert table is not None
        return table

    def benchmark(self, names: str | Sequence[str] = ()) -> pd.DataFrame:
        """Score the model on standard test sets, which are downloaded on first use.

        Parameters
        ----------
        names : those of `lexdiff benchmark --help`. Default: all that the model supports.

        Returns
        -------
        The model's scores, with the published ones.

        Examples
        --------
        >>> model.benchmark(["rawc", "wic"])
        """
        from lexdiff.data.sources.cache import get_cached_source  # slow to import
        from lexdiff.tasks.benchmarks import run_benchmark

        names = [names] if isinstance(names, str) else names
        names = names or (list(BENCHMARKS) if self._encoder else ["task10"])
        if unknown := set(names) - set(BENCHMARKS):
            raise LexdiffError(f"No benchmark {min(unknown)!r}, expected {', '.join(BENCHMARKS)}")
        tables = []
        for name in names:
            sources = [get_cached_source(source) for source in BENCHMARKS[name]]
            scorer = self._judge if name == "task10" else add_disk_cache(self.encoder)
            tables.append(run_benchmark(name, sources, scorer, self.name))
        return pd.concat(tables, ignore_index=True)

    def judge_all(
        self, triples: Rows, skip_bad_rows: bool = options.INPUT_DEFAULTS.skip_bad_rows
    ) -> pd.DataFrame:
        """Predict for each triple whether the attribute is true of word 1 and not of word 2.

        Parameters
        ----------
        triples : a path or DataFrame of word1,word2,attribute, or a list of such tuples.
        skip_bad_rows : log invalid rows and continue without them.

        Returns
        -------
        The input rows, with the evidence and a `prediction` of 1 or 0.

        Examples
        --------
        >>> model.judge_all("triples.csv")["prediction"]
        """
        frame, parsed_triples = InputReader(skip_bad_rows=skip_bad_rows).read_triple_rows(triples)
        predictions = self._judge(parsed_triples)
        if unknown_count := int(predictions["unknown_word"].sum()):
            counts = f"{unknown_count:,} of {len(parsed_triples):,}"
            logger.warning(f"{counts} triples have a word that the model does not know")
        return add_columns(frame, predictions)

    def judge(self, word1: str, word2: str, attribute: str) -> dict[str, Any]:
        """Predict whether `attribute` is true of `word1` and not of `word2`.

        Returns
        -------
        One row of `judge_all`, as a dictionary.

        Examples
        --------
        >>> model.judge("apple", "banana", "red")["prediction"]
        """
        (row,) = self.judge_all([(word1, word2, attribute)]).to_dict("records")
        return {str(name): value for name, value in row.items()}

    @cached_property
    def _judge(self) -> Judge:
        return self._custom_judge or create_cosine_judge(self.encoder)

    def _create_reader(self, input_options: dict[str, Any]) -> InputReader:
        reader = InputReader(**input_options)
        stopwords = self._encoder.stopwords if isinstance(self._encoder, AverageEncoder) else None
        if parse_language_code(reader.language) != "en" and stopwords is ENGLISH_STOPWORDS:
            logger.warning(
                f"the stop list is English, but `language` is {reader.language}. "
                "Set `stopwords` to another list, or to none."
            )
        return reader

    def _score_pairs(self, pairs: Pairs) -> pd.DataFrame:
        matrix = self.encoder.encode(pairs.usages)
        cosines = pairs.compute_cosines(matrix)
        scores = pd.DataFrame({"similarity": cosines})
        if scale := get_calibration(self.encoder).scale:
            scores["scale_1_to_4"] = np.interp(cosines, scale["cosines"], scale["ratings"])
        return scores.assign(unknown=pairs.find_unknown(matrix))
