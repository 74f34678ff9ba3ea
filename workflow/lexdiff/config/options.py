"""The commands' options. The CLI derives its arguments from them, and the API its defaults.

`train` takes `Word2VecRun` and `CorpusOptions`. Values are validated by the code that uses them.
"""

from pathlib import Path
from typing import Literal

from lexdiff.config.data import CorpusOptions
from lexdiff.config.tasks import DiscoveryOptions, RidgeOptions, SenseOptions
from lexdiff.config.types import CorpusFormat, Section, TokenizerName
from lexdiff.paths import DEFAULT_MODEL


class ModelOptions(Section):
    """The options of `lexdiff.load`, and of every command that loads a model."""

    model: str = DEFAULT_MODEL
    """A ready model: `lexdiff` (fast), `lexdiff-large` (more accurate, multilingual) or
    `lexdiff-en` (English). Or a model directory, a word2vec or GloVe file, a Hugging Face name."""
    stopwords: str = "auto"
    """`english`, `nltk`, a language such as `german`, `none`, or a file. In `senses` and
    `change`, `auto` follows the usages' language, and elsewhere it is `english`."""
    tokenizer: TokenizerName | None = None
    """The tokeniser for a vector file. Default: cased."""
    layers: list[int] | None = None
    """The layers of a Hugging Face model to average, such as 8,9,10. Default: the top four."""
    device: str | None = None
    """The torch device: cpu, cuda or mps. Default: a GPU if one is available."""


class InputOptions(Section):
    """The options for reading pairs and usages."""

    language: str = "en"
    """A language code such as `de`, for rows that have no `language` column."""
    part: str | None = None
    """The part to read, such as `dev`, if the dataset has several."""
    skip_bad_rows: bool = False
    """Log invalid rows and continue without them."""


# `model_construct` fills in the defaults without building a validator, which is slow.
MODEL_DEFAULTS = ModelOptions.model_construct()
INPUT_DEFAULTS = InputOptions.model_construct()
CORPUS_DEFAULTS = CorpusOptions.model_construct()


class CompareOptions(Section):
    """The options of `compare`."""

    lemma: str | None = None
    """The lemma of both targets. Default: the lemmatiser's."""
    language: str = INPUT_DEFAULTS.language
    """A language code such as `de`, for lemmatising the targets."""


class ExportOptions(Section):
    """The options of `export`."""

    vectors: Literal["word", "context"] = "word"
    """The matrix to write."""


class EvaluateOptions(RidgeOptions):
    """The options of `evaluate`."""

    seed: int = 0
    """The seed of the random folds."""


class TuneOptions(Section):
    """The options of `tune`."""

    pieces: int | None = None
    """The training budget in subwords. Default: two epochs, up to 600,000."""
    rate: float = 3e-4
    """The peak learning rate."""
    seed: int = 0
    """The training seed."""
    threads: int | None = None
    """The number of CPU threads. Default: all cores."""


class SearchOptions(Section):
    """The options of `usages` and `discover` for reading corpora."""

    language: str = INPUT_DEFAULTS.language
    """A language code such as `de`, for finding inflected forms and sentences."""
    seed: int = 0
    """The sampling seed."""
    format: CorpusFormat = CORPUS_DEFAULTS.format
    """The format of the corpora."""
    column: str = CORPUS_DEFAULTS.column
    """The text column of a table."""
    group_column: str | None = None
    """The column of a table that holds each row's group, or with `period` its date."""
    period: int | None = None
    """Group the documents by this many years, from `group_column` or else the file name."""


class UsagesOptions(SearchOptions):
    """The options of `usages`."""

    limit: int = 100
    """The maximum number of usages per word and group."""
    durel: Path | None = None
    """Also write the sample to this new directory, as upload files for the DURel tool."""


class ReportOptions(SenseOptions):
    """The options that `change` and `discover` share."""

    report: Path | None = None
    """Also write an HTML report with the evidence to this path."""


class DiscoverOptions(ReportOptions, SearchOptions, DiscoveryOptions):
    """The options of `discover`."""

    limit: int | None = None
    """The maximum number of usages per word and group. Default: 120 / groups, and at least 15."""
    order: list[str] | None = None
    """The groups, with commas: old,new. Default: as given, or by value."""
    senses: Path | None = None
    """Also write the usages that were read to this table, with their senses."""


class ChangeOptions(ReportOptions):
    """The options of `change`."""

    between: str = "group"
    """The column that holds each usage's group."""
    order: list[str] | None = None
    """The groups, with commas: old,new. Default: `group_index`, else by value, else as listed."""


COMPARE_DEFAULTS = CompareOptions.model_construct()
EXPORT_DEFAULTS = ExportOptions.model_construct()
EVALUATE_DEFAULTS = EvaluateOptions.model_construct()
TUNE_DEFAULTS = TuneOptions.model_construct()
USAGES_DEFAULTS = UsagesOptions.model_construct()
CHANGE_DEFAULTS = ChangeOptions.model_construct()
DISCOVER_DEFAULTS = DiscoverOptions.model_construct()
