"""The obvious route to each step. Those with files as arguments also run as commands."""

import csv
import json
import re
import sys
import tempfile
from pathlib import Path

import numpy as np
from gensim.models import KeyedVectors, Word2Vec
from gensim.parsing.preprocessing import STOPWORDS
from gensim.utils import simple_preprocess


def _iter_lines(files):
    for path in files:
        yield from map(simple_preprocess, Path(path).read_text().split("\n"))


def build_vocabulary(*files):
    Word2Vec(vector_size=1).build_vocab(_iter_lines(files))


def train(output, settings, *files):
    """`settings` is a JSON object of gensim's options."""
    with tempfile.NamedTemporaryFile("w") as text:
        text.writelines(" ".join(line) + "\n" for line in _iter_lines(files))
        text.flush()
        Word2Vec(corpus_file=text.name, workers=1, **json.loads(settings)).save(str(output))


def compute_similarities(keyed, pairs):
    def average_words(sentence):
        words = re.findall(r"\w+", re.sub(r"\[\[.*?\]\]", " ", sentence).lower())
        content_words = [word for word in words if word not in STOPWORDS] or [""]
        return keyed.get_mean_vector(content_words, pre_normalize=False, post_normalize=True)

    return np.array([average_words(first) @ average_words(second) for first, second in pairs])


def score(model, pairs):
    keyed = KeyedVectors.load(str(model), mmap="r")
    with open(pairs, newline="") as stream:
        _, *rows = csv.reader(stream)
    scores = compute_similarities(keyed, [row[1:] for row in rows])
    csv.writer(sys.stdout).writerows(
        [*row, similarity] for row, similarity in zip(rows, scores, strict=True)
    )


if __name__ == "__main__":
    {"train": train, "score": score}[sys.argv[1]](*sys.argv[2:])
