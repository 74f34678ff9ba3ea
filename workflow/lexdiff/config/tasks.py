"""Settings for the tasks: usage similarity, attributes, benchmarks and change studies."""

from typing import Annotated, Literal, Self

from pydantic import BeforeValidator, Field, model_validator

from lexdiff.config.models import (
    ContextWindow,
    Dimensions,
    Epochs,
    Pretrained,
    Subsampling,
    Word2VecHyperparameters,
)
from lexdiff.config.types import (
    BENCHMARKS,
    Combination,
    Combinations,
    Count,
    Distinct,
    Language,
    Name,
    Names,
    Positive,
    Section,
    Seeds,
    Selection,
    Width,
    Window,
)


class Table1(Section):
    """The word2vec grid of King & Cook's Table 1."""

    datasets: Selection
    """The columns."""
    dimensions: Annotated[list[Width], Distinct, Field(min_length=1)] = [50, 100, 300]
    """The vector dimensions, D."""
    windows: Annotated[list[Window], Distinct, Field(min_length=1)] = [2, 5, 8]
    """The window sizes, W."""


class RidgeOptions(Section):
    """The ridge options that the config and `evaluate` share."""

    alpha: Positive = 1.0
    """The ridge penalty."""
    folds: Annotated[Count, Field(ge=2)] = 10
    """The number of random folds."""


class Ridge(RidgeOptions):
    """The settings of the ridge protocols."""

    standardize: bool = False
    """Scale each feature to unit variance, with statistics from the training fold."""


class Table2(Section):
    """The encoder comparison of King & Cook's Table 2."""

    datasets: Selection
    """The groups of rows."""
    encoders: Selection
    """The rows of each group."""
    pooling: Literal["pooled", "mean"] = "pooled"
    """One rho over all folds' predictions, or the mean of the folds' rhos."""


class Triples(Section):
    """The paths of the three splits of triples."""

    train: str
    """The triples that the forest is fitted on."""
    validation: str
    """The validation split."""
    test: str
    """The test split."""


class Forest(Section):
    """The settings of the random forest."""

    trees: Count = 100
    """The number of trees."""
    seeds: Seeds = [0, 1, 2, 3, 4]
    """The table reports the first seed, and the spread over all seeds."""


class AttributeWord2Vec(Word2VecHyperparameters):
    """The word2vec options, with Mao et al.'s defaults."""

    dimensions: Dimensions = 300
    window: ContextWindow = 5
    epochs: Epochs = 3
    sample: Subsampling = 0.0001


class Attributes(Section):
    """The settings of Mao et al.'s tables."""

    source: str = "semeval2018-task10"
    """The catalogue's triples, used unless `triples` is set."""
    triples: Triples | None = None
    """Local files with the three splits."""
    corpus: Name
    """The corpus that the vectors are trained on."""
    word2vec: AttributeWord2Vec = AttributeWord2Vec()
    """Training settings. `engine`, `threads` and `alpha` are those of the top-level `word2vec`."""
    models: Selection = ["cbow", "skipgram"]
    """`cbow`, `skipgram`, or the name of an encoder of kind `vectors`, `glove` or `model`."""
    vectors: Combinations = ["cct", "ttc", "ccc", "ttt"]
    """Context (c) or target (t) vectors for word 1, word 2 and the attribute."""
    final_model: Name = "cbow"
    """The model of Table 4."""
    final_vectors: Combination = "cct"
    """The combination of Table 4."""
    glossary: str | None = None
    """A table of `word,definition` to use instead of WordNet."""
    matching: Literal["substring", "word"] = "substring"
    """How an attribute must appear in a definition: as a case-sensitive substring, or a word."""
    forest: Forest = Forest()
    """The classifier."""

    @property
    def uses_paper_data(self) -> bool:
        """Whether the triples are those of the paper."""
        return not self.triples and self.source == "semeval2018-task10"


class Benchmarks(Section):
    """The `benchmarks` section."""

    models: Selection = ["lexdiff"]
    """The encoders. One that defaults to a dataset's corpus uses `attributes.corpus`."""
    names: Selection = list(BENCHMARKS)
    """The test sets."""


class SenseOptions(Section):
    """The options of clustering usages into senses."""

    granularity: Annotated[float, Field(ge=0.1, le=10)] = 1
    """Below 1 for coarser senses, and above 1 for finer ones. 1 is the model's calibration."""


class DiscoveryOptions(Section):
    """The options of discovery, which needs no word list."""

    top: Annotated[Count, Field(le=10_000)] = 100
    """The number of candidates that the screen passes to the encoder."""
    min_count: Count = 50
    """The fewest occurrences of a lemma that is screened."""
    order: list[Annotated[str, BeforeValidator(str)]] | None = None
    """The groups, earliest first. Default: as given, or by value."""


class Study(DiscoveryOptions, SenseOptions):
    """An entry under `change`."""

    corpora: Annotated[dict[Annotated[str, BeforeValidator(str)], Name], Field(min_length=1)]
    """For each group, its corpus. With `period` or `group_column`, the keys are only labels."""
    words: list[str] | str | None = None
    """The lemmas, or a file of them. Without any, the study discovers them."""
    period: Count | None = None
    """For discovery: group documents by this many years, from `group_column` or the file name."""
    group_column: str | None = None
    """For discovery: the column of a table that holds each row's group or date."""
    limit: Count | None = None
    """The maximum number of usages per word and group. Default: 100, or fewer in discovery."""
    language: Language = "en"
    """A language code such as `de`."""
    model: Name = "lexdiff"
    """The encoder. One that defaults to a dataset's corpus uses the first group's."""

    @model_validator(mode="after")
    def _require_groups(self) -> Self:
        is_grouped = self.period or self.group_column
        if (is_grouped or self.order) and self.words is not None:
            raise ValueError("`period`, `group_column` and `order` need a study without `words`")
        if len(self.corpora) < 2 and not is_grouped:
            raise ValueError("`corpora` needs at least 2 groups, or else `period`")
        return self


class EvidenceConfig(Section):
    """An entry under `attributes_best.evidence`."""

    kind: Literal["wordnet", "sentences", "entailment-state"]
    """WordNet's glosses and parts; a sentence encoder's cosines; an entailment model's state."""
    model: Pretrained | None = None
    """The Hugging Face model, for the last two kinds."""

    @model_validator(mode="after")
    def _require_model(self) -> Self:
        if self.kind != "wordnet" and not self.model:
            raise ValueError(f"kind {self.kind} needs a model")
        return self


class AttributesBest(Section):
    """The `attributes_best` section."""

    evidence: dict[Name, EvidenceConfig]
    """Methods that score whether a word has an attribute."""
    use: Selection
    """The evidence of the `lexdiff` model."""
    baseline: Names = []
    """The evidence of an optional second model, which is reported as a baseline."""
