"""The top level of the config."""

from typing import Annotated

from pydantic import BeforeValidator, Field

from lexdiff.config.data import CorpusSettings, DatasetSettings, Source
from lexdiff.config.models import EncoderSettings, Pretrained, Word2Vec, get_ready_base
from lexdiff.config.tasks import (
    Attributes,
    AttributesBest,
    Benchmarks,
    Ridge,
    Study,
    Table1,
    Table2,
)
from lexdiff.config.tuning import Recipe, UsimBest
from lexdiff.config.types import Distinct, Name, Number, Section, Seeds, TableName
from lexdiff.paths import READY_MODELS

DEFAULT_STORE = "data/derived"


class Settings(Section):
    """The settings of a workflow run."""

    results: str = "results"
    """The directory for tables and the report."""
    tables: Annotated[list[TableName], Distinct, Field(min_length=1)]
    """The tables that go into the report, and that a run with no target builds."""
    note: str = ""
    """A sentence for the top of the report."""
    derived: Annotated[str, BeforeValidator(lambda path: path or DEFAULT_STORE)] = DEFAULT_STORE
    """The store of corpora and models, which several `results` directories may share."""
    mirror: str | None = None
    """A directory or base URL to try before a source's URL. `LEXDIFF_MIRROR` overrides it."""
    checkpoint_minutes: Annotated[float, Number, Field(ge=0)] = 10
    """The interval between training checkpoints. No effect on results."""
    seeds: Seeds = [0]
    """Training seeds. With several, a cell is their mean."""
    stopwords: str = "auto"
    """`english` (built in), `nltk`, a language such as `german`, `none`, or a file of words.
    `auto` follows a study's `language`, and is `english` for the tables."""
    sources: dict[Name, Source] = {}
    """Sources in addition to the catalogue's."""
    corpora: dict[Name, CorpusSettings]
    """Texts to train on."""
    datasets: dict[Name, DatasetSettings]
    """Rated usage pairs."""
    word2vec: Word2Vec = Word2Vec()
    """Training settings for Table 1 and for encoders of kind `word2vec`."""
    encoders: dict[Name, EncoderSettings]
    """Methods that map a usage to a vector."""
    table1: Table1
    """King & Cook's Table 1."""
    table2: Table2
    """King & Cook's Table 2, and the controls."""
    ridge: Ridge = Ridge()
    """The supervised protocols."""
    attributes: Attributes
    """Mao et al.'s Tables 2 to 4."""
    usim_best: UsimBest
    """Usage similarity beyond the paper."""
    change: dict[Name, Study] = {}
    """Studies of which words differ in meaning between corpora."""
    benchmarks: Benchmarks = Benchmarks()
    """The models and test sets of `benchmarks.csv`."""
    ready: dict[Name, Recipe]
    """The recipes of the ready models, and of your own adapters."""
    attributes_best: AttributesBest
    """Attributes beyond the paper. The triples, corpus and vectors are those of `attributes`."""

    @property
    def pretrained_models(self) -> dict[str, Pretrained]:
        """Every Hugging Face model that the config refers to, by directory name."""
        models = (
            *self.encoders.values(),
            *(evidence.model for evidence in self.attributes_best.evidence.values()),
            *(recipe.adapter for recipe in self.ready.values()),
            *map(get_ready_base, READY_MODELS),
        )
        return {model.directory_name: model for model in models if isinstance(model, Pretrained)}

    def get_tokenizer_name(self, dataset: str) -> str:
        """Return the tokeniser of the corpus of `dataset`, or `text` if it has no corpus."""
        corpus = self.datasets[dataset].corpus
        return self.corpora[corpus].tokenizer if corpus else "text"
