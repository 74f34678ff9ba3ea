"""Evidence that a word has an attribute, from frozen Hugging Face models."""

from collections.abc import Sequence
from itertools import chain
from pathlib import Path

import pandas as pd

from lexdiff.models.transformer.text_encoding import encode_texts
from lexdiff.tasks.attributes.evidence import MAX_SENSES, Claim, Lexicon

MAX_GLOSS_SUBWORDS, MAX_CLAIM_SUBWORDS = 32, 48


def compute_sentence_evidence(
    directory: Path, lexicon: Lexicon, claims: Sequence[Claim], device: str | None
) -> pd.DataFrame:
    """Return the cosines of each attribute in `claims` with its word and that word's glosses.

    `directory` holds a sentence encoder.
    """
    glosses = {}
    for word, _ in claims:
        senses = lexicon.get_senses(word)[:MAX_SENSES]
        glosses[word] = [f"{word}: {sense.definition()}" for sense in senses] or [word]
    texts = sorted(set(chain(*claims, *glosses.values())))
    matrix = encode_texts(directory, "mean", MAX_GLOSS_SUBWORDS, texts, device)
    vectors, rows = dict(zip(texts, matrix, strict=True)), []
    for word, attribute in claims:
        gloss_cosines = [vectors[gloss] @ vectors[attribute] for gloss in glosses[word]]
        rows.append((vectors[word] @ vectors[attribute], gloss_cosines[0], max(gloss_cosines)))
    return pd.DataFrame(rows, columns=["word", "first_gloss", "best_gloss"])


def format_claims(claims: Sequence[Claim]) -> list[tuple[str, str]]:
    """Return a premise and a hypothesis for each of `claims`."""
    return [(f"A {word}.", f"It has {attribute}.") for word, attribute in claims]


def compute_entailment_evidence(
    directory: Path, _: Lexicon, claims: Sequence[Claim], device: str | None
) -> pd.DataFrame:
    """Return the last hidden state of the entailment model in `directory` for each of `claims`."""
    states = encode_texts(directory, "state", MAX_CLAIM_SUBWORDS, format_claims(claims), device)
    return pd.DataFrame(states).add_prefix("state_")
