"""The gensim word2vec engine: the reference for lexdiff's, on the same prepared corpus."""

from collections.abc import Iterator
from itertools import pairwise

import numpy as np
from gensim.models import Word2Vec
from gensim.models.word2vec import MAX_WORDS_IN_BATCH

from lexdiff.config.models import Word2VecRun
from lexdiff.data.corpora.corpus import Corpus
from lexdiff.io.checkpoints import Checkpoint
from lexdiff.progress import Bar, create_progress_bar
from lexdiff.stats.arrays import Floats, require_finite


class CorpusLines:
    """Iterates over the lines of `corpus` as lists of words, updating `bar`.

    A line of more than `max_length` words is split, because gensim would truncate it.
    """

    def __init__(self, corpus: Corpus, bar: Bar, max_length: int = MAX_WORDS_IN_BATCH) -> None:
        self.corpus, self.bar, self.max_length = corpus, bar, max_length
        self.words = np.array([*corpus.words, "<rare word>"], object)

    def __iter__(self) -> Iterator[list[str]]:
        for line_start, line_end in pairwise(np.append(0, self.corpus.line_ends)):
            for start in range(line_start, line_end, self.max_length):
                stop = min(start + self.max_length, line_end)
                yield self.words[self.corpus.ids[start:stop]].tolist()
            self.bar.update(int(line_end - line_start))


def create_untrained_model(corpus: Corpus, vocabulary_size: int, run: Word2VecRun) -> Word2Vec:
    """Return a model with the settings `run` and the top `vocabulary_size` words of `corpus`."""
    model = Word2Vec(
        sg=int(run.model == "skipgram"),
        vector_size=run.dimensions,
        workers=run.threads,
        **run.model_dump(include={"window", "negative", "sample", "min_count", "alpha", "seed"}),
    )
    counts = corpus.counts[:vocabulary_size].tolist()
    model.build_vocab_from_freq(dict(zip(corpus.words, counts, strict=False)))
    return model


def train_matrices(
    corpus: Corpus, vocabulary_size: int, run: Word2VecRun, label: str, checkpoint: Checkpoint
) -> tuple[Floats, Floats]:
    """As `lexdiff_engine.train_matrices`, but `checkpoint` is unused: gensim cannot resume."""
    model = create_untrained_model(corpus, vocabulary_size, run)
    with create_progress_bar(label, len(corpus.ids) * run.epochs, "tokens") as bar:
        model.train(CorpusLines(corpus, bar), total_words=len(corpus.ids), epochs=run.epochs)
    rows = [model.wv.key_to_index[word] for word in corpus.words[:vocabulary_size]]
    require_finite(model.wv.vectors, model.syn1neg)
    return model.wv.vectors[rows], model.syn1neg[rows]
