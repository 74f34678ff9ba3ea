"""Settings for word2vec and the other encoders."""

import re
from typing import Annotated, Any, Literal, Self

from pydantic import Field, model_validator

from lexdiff.config.data import Origin, RequiredOrigin
from lexdiff.config.types import (
    Architecture,
    Count,
    Name,
    Negatives,
    Positive,
    Sample,
    Section,
    Seed,
    Threads,
    TokenizerName,
    Width,
    Window,
)
from lexdiff.io.files import hash_json
from lexdiff.io.model_directories import read_card
from lexdiff.paths import READY_MODELS

GRID_CELL_PATTERN = re.compile(
    r"(?P<model>skipgram|cbow)-d(?P<dimensions>[1-9]\d*)-w(?P<window>[1-9]\d*)"
)

# Shared descriptions of options whose default differs between the papers
Dimensions = Annotated[Width, Field(description="The vector dimension.")]
ContextWindow = Annotated[
    Window, Field(description="The maximum number of context words per side.")
]
Epochs = Annotated[Count, Field(description="The number of passes over the corpus.")]
Subsampling = Annotated[
    Sample, Field(description="The threshold for subsampling frequent words; 0 disables it.")
]


class Word2VecHyperparameters(Section):
    """The word2vec options that the config, `lexdiff train` and `lexdiff.train` share."""

    epochs: Epochs = 5
    negative: Negatives = 5
    """The number of negative samples per centre word."""
    sample: Subsampling = 0.001
    min_count: Count = 5
    """The minimum count of a word in the vocabulary."""


class Word2Vec(Word2VecHyperparameters):
    """The `word2vec` section."""

    engine: Literal["lexdiff", "gensim"] = "lexdiff"
    """The training implementation."""
    model: Architecture = "skipgram"
    """Skip-gram or CBOW."""
    alpha: Positive = 0.025
    """The initial learning rate. It decays linearly to 0.0001."""
    threads: Threads = 1
    """CPU threads. Results depend on this, not on `--cores`. gensim is reproducible only with 1."""


class Word2VecRun(Word2Vec):
    """All the settings of one word2vec training run."""

    dimensions: Dimensions = 100
    window: ContextWindow = 5
    seed: Seed = 0
    """The seed of the initial vectors and of all sampling."""


class EncoderConfig(Section):
    """The base of each `kind` of entry under `encoders`."""

    kind: str

    @property
    def is_trained(self) -> bool:
        """Whether the workflow trains it on a corpus, and so it depends on the seed."""
        return self.kind in ("word2vec", "glove")

    @property
    def local_paths(self) -> list[str]:
        """The paths in its `path` key, which only some kinds have."""
        if isinstance(self, StoredEncoderConfig | PythonEncoderConfig):
            return [self.path] if self.path else []
        return (self.path or []) if isinstance(self, Origin) else []

    @property
    def uses_stopwords(self) -> bool:
        """Whether its vectors may depend on the stop list."""
        return self.kind in ("word2vec", "glove", "vectors", "model")

    @property
    def is_slow(self) -> bool:
        """Whether encoding may be slow enough for the store to keep its vectors."""
        return self.kind in ("transformer", "model")


class Word2VecEncoderConfig(EncoderConfig):
    """The mean of word2vec vectors that the workflow trains."""

    kind: Literal["word2vec"]
    dimensions: Dimensions = 300
    window: ContextWindow = 8
    model: Architecture | None = None
    """Default: `word2vec.model`."""
    corpus: Name | None = None
    """Default: each dataset's own corpus."""

    def get_cell_name(self, default_model: str) -> str:
        """Return the name of its grid cell. `default_model` applies if `model` is not set."""
        return f"{self.model or default_model}-d{self.dimensions}-w{self.window}"


class GloveTraining(Section):
    """The settings of GloVe training."""

    dimensions: Width = 300
    """The vector dimension."""
    window: Window = 10
    """The number of context words per side."""
    epochs: Count = 15
    """The number of passes over the co-occurrence counts."""
    min_count: Count = 20
    """The minimum count of a word in the vocabulary."""
    x_max: Positive = 10
    """The co-occurrence count at which the loss weight reaches 1."""
    rate: Positive = 0.05
    """AdaGrad's learning rate."""

    @property
    def bytes_per_word(self) -> int:
        """The training memory per vocabulary word."""
        return 20 * self.dimensions


class GloveEncoderConfig(GloveTraining, EncoderConfig):
    """The mean of GloVe vectors that the workflow trains."""

    kind: Literal["glove"]
    corpus: Name | None = None
    """Default: each dataset's own corpus."""


class VectorsEncoderConfig(RequiredOrigin, EncoderConfig):
    """The mean of vectors from a word2vec or GloVe file."""

    kind: Literal["vectors"]
    tokenizer: TokenizerName = "cased"
    """The tokeniser that matches the file's vocabulary. Lookup falls back to ignoring case."""


class RecurrentTraining(Section):
    """The settings of context2vec and skip-thoughts training."""

    tokens: Count = 10_000_000
    """The training budget in tokens. A smaller corpus is read repeatedly."""
    vocabulary: Annotated[Count, Field(ge=2)] = 20_000
    """The vocabulary size. Less frequent words map to one unknown token."""
    embedding: Width = 128
    """The dimension of the input embeddings."""
    hidden: Width = 256
    """The hidden size of each recurrent layer."""
    batch: Count = 64
    """The batch size in sentences."""
    rate: Positive = 0.005
    """Adam's peak learning rate, with a warm-up and linear decay."""
    threads: Threads = 1
    """CPU threads. Results depend on this, not on `--cores`."""

    @property
    def dense_weights(self) -> int:
        """The approximate number of weights that are applied to each token."""
        return 20 * self.hidden * (self.hidden + self.embedding)

    @property
    def weights(self) -> int:
        """The approximate total number of weights."""
        return self.dense_weights + 2 * self.vocabulary * (self.hidden + self.embedding)


class RecurrentEncoderConfig(RecurrentTraining, Origin, EncoderConfig):
    """A recurrent encoder, trained by the workflow or loaded from a published checkpoint."""

    kind: Literal["context2vec", "skip-thoughts"]
    corpus: Name | None = None
    """Train on this corpus. Set `source` or `path` instead to load a published checkpoint."""

    @property
    def is_trained(self) -> bool:
        """Whether it is trained on `corpus` rather than loaded."""
        return bool(self.corpus)

    @model_validator(mode="after")
    def _require_one_origin(self) -> Self:
        if bool(self.corpus) == self.has_origin:
            raise ValueError("needs exactly one of corpus, source and path")
        unused = self.model_fields_set & set(RecurrentTraining.model_fields)
        if self.has_origin and unused:
            raise ValueError(f"a checkpoint is not trained, so remove {', '.join(sorted(unused))}")
        return self


class Pretrained(Section):
    """A Hugging Face model."""

    name: str
    """A Hugging Face name, or a directory in that layout."""
    revision: str | None = Field(default=None, pattern="^[0-9a-f]{40}$")
    """The commit to use. Default: the main branch when first fetched, which is then recorded."""

    @property
    def directory_name(self) -> str:
        """The name as in a mirror, plus a hash that distinguishes revisions and similar names."""
        readable = re.sub(r"[^\w.-]+", "--", self.name).strip(".-")[-80:]
        return f"{readable}-{hash_json([self.name, self.revision])[:6]}"


def get_ready_base(name: str) -> Pretrained:
    """Return the base model of the ready model `name`."""
    settings = read_card(READY_MODELS[name])["settings"]
    return Pretrained(name=settings["name"], revision=settings["revision"])


class TransformerEncoderConfig(Pretrained, EncoderConfig):
    """The target's hidden states in a frozen Hugging Face model."""

    kind: Literal["transformer"]
    layers: Annotated[list[int], Field(min_length=1)] | None = None
    """The layers to average. 0 is the embeddings and -1 the last. Default: the top four."""
    context: Annotated[Count, Field(ge=4)] = 128
    """The size in subwords of the window around the target."""
    int8: bool = False
    """On a CPU, compile a RoBERTa, XLM-RoBERTa or DeBERTa-v2 once, and run it in 8 bits."""


class StoredEncoderConfig(EncoderConfig):
    """A saved lexdiff model."""

    kind: Literal["model"]
    path: str
    """A model directory that lexdiff wrote."""


class PythonEncoderConfig(EncoderConfig):
    """A user-defined encoding function."""

    kind: Literal["python"]
    path: str
    """Your Python file. Editing it reruns its jobs."""
    function: str = "encode"
    """The function that maps a list of usages to a matrix with a row for each."""
    options: dict[str, Any] = {}
    """Keyword arguments for that function."""


class ByDatasetEncoderConfig(EncoderConfig):
    """A table row that uses a different encoder for each dataset."""

    kind: Literal["by-dataset"]
    encoders: dict[Name, Name]
    """The encoder to use for each dataset."""


EncoderSettings = Annotated[
    Word2VecEncoderConfig
    | GloveEncoderConfig
    | VectorsEncoderConfig
    | RecurrentEncoderConfig
    | TransformerEncoderConfig
    | StoredEncoderConfig
    | PythonEncoderConfig
    | ByDatasetEncoderConfig,
    Field(discriminator="kind"),
]
