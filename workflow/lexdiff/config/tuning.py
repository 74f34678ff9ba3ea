"""Settings for tuning transformers, and for the tables that compare the ready models."""

from typing import Annotated

from pydantic import Field

from lexdiff.config.models import Pretrained
from lexdiff.config.types import Count, Name, Names, Number, Positive, Section, Selection, Threads


class AdapterConfig(Pretrained):
    """The settings for tuning a low-rank adapter (LoRA) of a transformer on rated pairs."""

    layers: Annotated[list[int], Field(min_length=1)] = [-4, -3, -2, -1]
    """The layers that are read. Those above the highest are dropped."""
    context: Annotated[Count, Field(ge=4)] = 32
    """The size in subwords of the window around the target."""
    as_lemma: bool = False
    """Replace the target by its lemma, so that inflection does not count as a difference."""
    train: Selection
    """The datasets to tune on. Batches alternate between them."""
    weights: dict[Name, Positive] = {}
    """The relative number of batches from each of `train`. Default: 1."""
    pieces: Annotated[int, Number, Field(ge=0)] = 200_000
    """The training budget in subwords. With 0 the encoder is only standardised."""
    tuned_layers: Annotated[int, Number, Field(ge=0)] = 6
    """The number of top layers to tune."""
    rank: Annotated[Count, Field(le=256)] = 8
    """The rank of the update to each matrix of the tuned layers, whose weights stay frozen."""
    learn_head: bool = False
    """Learn the layers' weights and a linear map too. Otherwise the layers are averaged."""
    rate: Positive = 6e-4
    """Adam's peak learning rate."""
    threads: Threads = 1
    """CPU threads. Results depend on this, not on `--cores`."""


class Recipe(Section):
    """An entry under `ready`: how `results/models/NAME` is trained and calibrated."""

    adapter: AdapterConfig
    """The encoder, and how it is tuned. Of the catalogue's sources, only open ones may be used."""
    context: Annotated[Count, Field(ge=4)] | None = None
    """The inference window. Default: the adapter's, which may be shorter to speed up training."""
    as_lemma: bool = False
    """Replace the target by its lemma at inference, even if training did not."""
    without_lemmas_of: Names = []
    """Datasets whose lemmas are removed from the training data."""
    without_graph_lemmas_of: Names = []
    """Sources in DWUG's layout, such as `dwug-de`, whose lemmas are removed too."""
    without_sentences_of: Names = []
    """Datasets whose sentences are removed."""
    scale: Name
    """The dataset, rated from 1 to 4, that cosines are mapped onto."""
    senses: str | None = None
    """The source with gold senses that the threshold for senses is chosen on."""

    @property
    def inference_options(self) -> dict[str, int | bool]:
        """The adapter's `context` and `as_lemma` at inference."""
        context = self.context or self.adapter.context
        return {"context": context, "as_lemma": self.as_lemma or self.adapter.as_lemma}


class UsimBest(Section):
    """The `usim_best` section."""

    datasets: Selection
    """The test sets of `usim_best.csv`."""
    development: Selection
    """The sets of `usim_development.csv`, to choose settings on."""
    encoders: Selection
    """The rows. The last is compared with the others, and with the published figures."""
