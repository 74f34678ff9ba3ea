"""The entry point for training word2vec, with either engine."""

from importlib import import_module
from importlib.util import find_spec

from lexdiff.config.models import Word2VecRun
from lexdiff.data.corpora.corpus import NO_TRAINING_DATA_MESSAGE, Corpus
from lexdiff.errors import LexdiffError
from lexdiff.hardware import require_memory
from lexdiff.io.checkpoints import Checkpoint
from lexdiff.models.static.vectors import Vectors
from lexdiff.progress import logger

MAX_SHARED_ROWS = 100_000  # estimate of the rows that a thread shares with others in one round


def _estimate_bytes(vocabulary_size: int, run: Word2VecRun) -> int:
    matrix_count = 4 if run.engine == "gensim" else 2
    value_count = matrix_count * vocabulary_size * run.dimensions
    if run.engine == "lexdiff" and run.threads > 1:
        # Each thread has a row map of the whole vocabulary, and copies of the shared rows.
        copied_values = 2 * min(vocabulary_size, MAX_SHARED_ROWS) * run.dimensions
        value_count += run.threads * (3 * vocabulary_size + copied_values)
    return 4 * value_count


def train_word2vec(
    corpus: Corpus, run: Word2VecRun, checkpoint: Checkpoint | None = None
) -> Vectors:
    """Train word2vec on `corpus` with the settings `run`, resuming from `checkpoint`."""
    if run.engine == "gensim" and not find_spec("gensim"):
        raise LexdiffError(
            "`engine: gensim` needs gensim, which is not installed. Install it with "
            "`pip install git+https://github.com/piskvorky/gensim@4.4.0` (needs a C++ compiler) "
            "or `conda install -c conda-forge gensim`."
        )
    vocabulary_size = corpus.get_vocabulary_size(run.min_count)
    label = f"{run.model} D={run.dimensions} W={run.window} on {corpus.metadata['name']}"
    require_memory(
        f"{label} ({vocabulary_size:,} words)",
        _estimate_bytes(vocabulary_size, run),
        "Raise min_count or lower dimensions.",
    )
    engine = import_module(f"lexdiff.models.static.{run.engine}_engine")
    word_vectors, context_vectors = engine.train_matrices(
        corpus, vocabulary_size, run, label, checkpoint or Checkpoint()
    )
    # Context vectors are initialised to zero, and stay zero if no two words share a window.
    if not context_vectors.any():
        if not run.sample:
            raise LexdiffError(f"{corpus.metadata['name']}: {NO_TRAINING_DATA_MESSAGE}")
        logger.warning(f"`sample: {run.sample}` left no word pairs; using `sample: 0`")
        return train_word2vec(corpus, run.model_copy(update={"sample": 0}))
    metadata = {
        "description": f"{label} ({len(corpus.ids):,} tokens)",
        "corpus": corpus.metadata,
        "settings": run.model_dump(),
    }
    words = corpus.words[:vocabulary_size]
    return Vectors(words, word_vectors, context_vectors, corpus.tokenizer, metadata)
