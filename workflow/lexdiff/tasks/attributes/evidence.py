"""Evidence that a word has an attribute: WordNet features, and dispatch to the other kinds."""

import re
from collections.abc import Iterable, Sequence
from functools import cache, cached_property, partial
from pathlib import Path
from pkgutil import resolve_name
from typing import Any

import pandas as pd

from lexdiff.data.datasets.glossary import open_wordnet
from lexdiff.data.datasets.triples import Triple
from lexdiff.text.stopwords import ENGLISH_STOPWORDS

Claim = tuple[str, str]  # a word, and an attribute that it may have
MAX_SENSES = 3  # the most frequent, in WordNet's order
HYPERNYM_DEPTH = 4
MERONYM_RELATIONS = ("part_meronyms", "substance_meronyms", "member_meronyms")
# Referenced by name, since they are slow to import
NEURAL_EVIDENCE = {
    "sentences": "lexdiff.tasks.attributes.neural_evidence:compute_sentence_evidence",
    "entailment-state": "lexdiff.tasks.attributes.neural_evidence:compute_entailment_evidence",
}


def _collect_related(synsets: Iterable[Any], *relations: str) -> list[Any]:
    targets = (getattr(synset, relation)() for synset in synsets for relation in relations)
    return sorted(set().union(*targets))


class Lexicon:
    """Cached look-ups in the WordNet in `directory`. Words are matched by their base forms."""

    def __init__(self, directory: Path) -> None:
        self.directory = directory
        self.get_base_forms = cache(self._find_base_forms)
        self.get_senses = cache(self._find_senses)
        self.get_related_synsets = cache(self._find_related_synsets)
        self._get_synset_words = cache(self._find_synset_words)

    @cached_property
    def wordnet(self) -> Any:
        """NLTK's reader, opened on first use."""
        return open_wordnet(self.directory)

    def _find_base_forms(self, word: str) -> frozenset[str]:
        return frozenset({word, *filter(None, (self.wordnet.morphy(word, pos) for pos in "nva"))})

    def _find_synset_words(self, synset: Any) -> set[str]:
        """Return the names of `synset`, and the base forms of its definition's content words."""
        words = set(re.findall("[a-z]+", synset.definition().lower())) - ENGLISH_STOPWORDS
        names = {name.lower() for name in synset.lemma_names()}
        return names.union(*map(self.get_base_forms, words))

    def _find_senses(self, word: str) -> list[Any]:
        name = word.replace(" ", "_")
        return list(self.wordnet.synsets(name, "n") or self.wordnet.synsets(name))

    def _find_related_synsets(self, word: str) -> dict[str, list[Any]]:
        """Return the synsets that each feature searches for an attribute of `word`."""
        senses = level = self.get_senses(word)[:MAX_SENSES]
        hypernyms: list[Any] = []
        for _ in range(HYPERNYM_DEPTH):
            hypernyms += (level := _collect_related(level, "hypernyms", "instance_hypernyms"))
        return {
            "first_gloss": senses[:1],
            "any_gloss": self.get_senses(word),
            "inherited_gloss": hypernyms,
            "part": _collect_related(senses + hypernyms, *MERONYM_RELATIONS),
            "kind_gloss": _collect_related(senses, "hyponyms", "part_holonyms", "member_holonyms"),
        }

    def find_mention(self, synsets: Iterable[Any], word: str) -> Any:
        """Return the first of `synsets` that has `word` as a name or in its definition, or None."""
        forms = self.get_base_forms(word)
        return next((synset for synset in synsets if forms & self._get_synset_words(synset)), None)


def compute_wordnet_evidence(lexicon: Lexicon, claims: Sequence[Claim]) -> pd.DataFrame:
    """Return binary features from `lexicon` for each of `claims`, and the first matching gloss."""
    rows = []
    for word, attribute in claims:
        related = lexicon.get_related_synsets(word).items()
        matches = {name: lexicon.find_mention(synsets, attribute) for name, synsets in related}
        matches["in_attribute_gloss"] = lexicon.find_mention(lexicon.get_senses(attribute), word)
        features = {name: float(synset is not None) for name, synset in matches.items()}
        gloss = next((f"{s.name()}: {s.definition()}" for s in matches.values() if s), "")
        rows.append(features | {"gloss": gloss})
    return pd.DataFrame(rows)


def list_claims(triples: Sequence[Triple]) -> list[Claim]:
    """Return the distinct claims of `triples`, sorted. Many triples share each claim."""
    return sorted({(word, triple.attribute) for triple in triples for word in triple[:2]})


def compute_evidence(
    kind: str, directory: Path, lexicon: Lexicon, claims: Sequence[Claim], device: str | None = None
) -> pd.DataFrame:
    """Return a row of evidence of `kind` for each of `claims`, from the model in `directory`."""
    if kind == "wordnet":
        return compute_wordnet_evidence(lexicon, claims)
    if kind in NEURAL_EVIDENCE:
        compute = resolve_name(NEURAL_EVIDENCE[kind])
    else:
        compute = partial(resolve_name("lexdiff.legacy:compute_legacy_evidence"), kind)
    frame: pd.DataFrame = compute(directory, lexicon, claims, device)
    return frame
