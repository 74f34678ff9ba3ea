"""Mao et al.'s five features, and the untrained judge that compares two cosines."""

import re
from collections.abc import Sequence
from functools import partial

import numpy as np
import pandas as pd

from lexdiff.data.datasets.glossary import Glossary
from lexdiff.data.datasets.triples import Judge, Triple
from lexdiff.data.datasets.usages import Usage
from lexdiff.errors import LexdiffError
from lexdiff.models.encoder import Encoder
from lexdiff.models.static.encoder import AverageEncoder
from lexdiff.models.static.vectors import Vectors
from lexdiff.stats.arrays import Flags, Floats, compute_cosines

MATRIX_NAMES = {"t": "word", "c": "context"}  # by the letters of a combination, such as "cct"
COSINE_FEATURES = ["cosine1", "cosine2", "difference"]
DEFINITION_FEATURES = ["in_definition1", "in_definition2"]


def look_up_words(vectors: Vectors, words: Sequence[str], matrix_name: str) -> Floats:
    """Return a row for each of `words`, from the "word" or "context" matrix of `vectors`.

    A phrase gets the mean of its words, or zeros if any is unknown.
    """
    matrix = vectors.get_matrix(matrix_name)
    distinct_words, inverse = np.unique(words, return_inverse=True)
    embeddings = np.zeros((len(distinct_words), matrix.shape[1]), np.float32)
    for index, word in enumerate(distinct_words.tolist()):
        rows = vectors.find_rows([word])
        if rows[0] < 0:
            rows = vectors.find_rows(vectors.split(word))
        if len(rows) and rows.min() >= 0:
            embeddings[index] = matrix[rows].mean(axis=0)
    return embeddings[inverse]


def _look_up_triples(vectors: Vectors, triples: Sequence[Triple], combination: str) -> list[Floats]:
    return [
        look_up_words(vectors, [str(triple[index]) for triple in triples], MATRIX_NAMES[letter])
        for index, letter in enumerate(combination)
    ]


def compute_cosine_features(
    vectors: Vectors, triples: Sequence[Triple], combination: str
) -> tuple[Floats, Flags]:
    """Return features 1 to 3 of `triples`, and which have an unknown word, whose cosines are 0.

    `combination` has a key of `MATRIX_NAMES` for word 1, word 2 and the attribute.
    """
    first, second, attribute = matrices = _look_up_triples(vectors, triples, combination)
    cosine1, cosine2 = compute_cosines(first, attribute), compute_cosines(second, attribute)
    has_unknown_word = ~np.all([matrix.any(axis=1) for matrix in matrices], axis=0)
    return np.column_stack([cosine1, cosine2, np.abs(cosine1 - cosine2)]), has_unknown_word


def _is_mentioned(definitions: Sequence[str], attribute: str, matching: str) -> bool:
    if matching == "substring":
        return any(attribute in definition for definition in definitions)
    pattern = re.compile(rf"(?<!\w){re.escape(attribute)}(?!\w)", re.IGNORECASE)
    return any(map(pattern.search, definitions))


def compute_definition_features(
    glossary: Glossary, triples: Sequence[Triple], matching: str
) -> Floats:
    """Return features 4 and 5 of `triples` from `glossary`. `matching` is "substring" or "word"."""
    matches = [
        [_is_mentioned(glossary.get(word, ()), triple.attribute, matching) for word in triple[:2]]
        for triple in triples
    ]
    return np.array(matches, float)


def _compare_cosines(encoder: Encoder, triples: Sequence[Triple]) -> pd.DataFrame:
    if isinstance(encoder, AverageEncoder):
        # The paper chose "cct", which needs context vectors.
        combination = "ttt" if encoder.vectors.context_vectors is None else "cct"
        first, second, attribute = _look_up_triples(encoder.vectors, triples, combination)
    else:
        words, inverse = np.unique([triple[:3] for triple in triples], return_inverse=True)
        vectors = encoder.encode([Usage(word, 0, len(word), word) for word in words.tolist()])
        if len(words) > 1 and vectors.any() and (vectors == vectors[0]).all():
            raise LexdiffError(
                f"{encoder.description} reads only a word's context, so cannot judge words alone"
            )
        first, second, attribute = vectors[inverse.reshape(-1, 3).T]
    score1, score2 = (compute_cosines(matrix, attribute, np.nan) for matrix in (first, second))
    columns = {"prediction": (score1 > score2).astype(int), "score1": score1, "score2": score2}
    return pd.DataFrame(columns).assign(unknown_word=np.isnan(score1 + score2))


def create_cosine_judge(encoder: Encoder) -> Judge:
    """Return a judge that predicts 1 if `encoder` puts word 1 nearer the attribute than word 2."""
    return partial(_compare_cosines, encoder)
