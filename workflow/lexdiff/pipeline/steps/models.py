"""Steps that train or import a model. The names of their arguments enter store keys."""

from pathlib import Path
from pkgutil import resolve_name
from typing import Any

from lexdiff.config.models import GloveTraining, RecurrentTraining, Word2VecRun
from lexdiff.data.corpora.corpus import Corpus
from lexdiff.pipeline.job import StepContext


def train_word2vec(context: StepContext, corpus: Path, settings: Word2VecRun) -> None:
    """Train word2vec on `corpus` with `settings`."""
    from lexdiff.models.static.word2vec import train_word2vec

    train_word2vec(Corpus(corpus), settings, context.open_checkpoint()).save(context.output)


def train_on_part(context: StepContext, corpus: Path, settings: Word2VecRun, percent: int) -> None:
    """Train word2vec with `settings` on the first `percent` of `corpus`."""
    from lexdiff.models.static.word2vec import train_word2vec

    vectors = train_word2vec(
        Corpus(corpus).take_prefix(percent), settings, context.open_checkpoint()
    )
    vectors.save(context.output)


def count_cooccurrences(context: StepContext, corpus: Path, min_count: int, window: int) -> None:
    """Count the pairs within `window` of the words that `corpus` has `min_count` times."""
    from lexdiff.models.static.cooccurrence import count_cooccurrences

    text = Corpus(corpus)
    count_cooccurrences(text, text.get_vocabulary_size(min_count), window, context.output)


def train_glove(
    context: StepContext, corpus: Path, counts: Path, settings: GloveTraining, seed: int
) -> None:
    """Train GloVe on the `counts` of `corpus`, with `settings` and `seed`."""
    from lexdiff.models.static.glove import train_glove

    train_glove(Corpus(corpus), counts, settings, seed, context.open_checkpoint()).save(
        context.output
    )


def train_context2vec(
    context: StepContext, corpus: Path, settings: RecurrentTraining, seed: int
) -> None:
    """Train context2vec on `corpus`, with `settings` and `seed`."""
    from lexdiff.models.recurrent.context2vec import train_context2vec

    model = train_context2vec(Corpus(corpus), settings, seed, context.open_checkpoint())
    model.save(context.output, "context2vec")


def train_skip_thoughts(
    context: StepContext, corpus: Path, settings: RecurrentTraining, seed: int
) -> None:
    """Train skip-thoughts on `corpus`, with `settings` and `seed`."""
    from lexdiff.models.recurrent.skip_thoughts import train_skip_thoughts

    model = train_skip_thoughts(Corpus(corpus), settings, seed, context.open_checkpoint())
    model.save(context.output, "skip-thoughts")


def import_encoder(context: StepContext, files: list[Path], settings: dict[str, Any]) -> None:
    """Convert `files` into a model directory of the kind that `settings` names."""
    from lexdiff.models.registry import ENCODER_KINDS

    resolve_name(str(ENCODER_KINDS[settings["kind"]].importer))(files, settings, context.output)
