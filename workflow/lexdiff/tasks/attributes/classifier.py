"""The attribute classifier: it scores each word's evidence, and compares the two scores."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Protocol, Self

import numpy as np
import pandas as pd
from scipy.special import expit

from lexdiff.data.datasets.triples import Judge, Triple
from lexdiff.errors import LexdiffError
from lexdiff.stats.arrays import Floats, Integers
from lexdiff.tasks.attributes.evidence import Claim

L2_PENALTY = 10
# On validation folds grouped by attribute, it maximises the mean of the accuracy on "first only"
# and that on the other three cases.
MIN_SCORE_DIFFERENCE = 0.13


class Classifier(Protocol):
    """Classifies triples from their words' evidence."""

    def compute_margins(self, evidence: Floats, rows: Integers) -> tuple[Floats, Floats]:
        """Return the margins and both words' scores. `rows` has each word's row of `evidence`."""


@dataclass(frozen=True)
class AttributeClassifier:
    """Predicts 1 if `score1 - score2 > lead`. Both words share `weights`. The fields are stored."""

    weights: list[float]
    bias: float
    lead: float = MIN_SCORE_DIFFERENCE

    def compute_scores(self, evidence: Floats) -> Floats:
        """Return the probability of the claim in each row of `evidence`."""
        return np.asarray(expit(evidence @ self.weights + self.bias))

    def compute_margins(self, evidence: Floats, rows: Integers) -> tuple[Floats, Floats]:
        """Return the margins and both words' scores. `rows` has each word's row of `evidence`."""
        scores = self.compute_scores(evidence)[rows]
        return scores[0] - scores[1] - self.lead, scores

    @classmethod
    def from_evidence(cls, sources: Sequence[Floats], labels: Integers) -> Self:
        """Fit a logistic regression of `labels` on `sources`, a feature matrix for each source.

        A source with many features is scaled down, so that it does not dominate the others.
        """
        from sklearn.linear_model import LogisticRegression  # slow to import

        if len(classes := sorted(set(labels.tolist()))) < 2:
            raise LexdiffError(
                f"Fitting needs validation examples of labels 0 and 1, got {classes}"
            )
        evidence = np.hstack(sources)
        scale = np.concatenate([(x.std(axis=0) + 1e-6) * x.shape[1] ** 0.25 for x in sources])
        mean = evidence.mean(axis=0)
        model = LogisticRegression(alpha=L2_PENALTY, class_weight="balanced", max_iter=1000)
        weights = model.fit((evidence - mean) / scale, labels).coef_[0] / scale
        return cls(weights.tolist(), float(model.intercept_[0] - weights @ mean))


def extract_claim_labels(triples: Sequence[Triple]) -> dict[Claim, int]:
    """Label the claims of the positive `triples`: word 1 has the attribute, and word 2 lacks it.

    A claim that gets both labels is dropped.
    """
    true_claims = {(triple.word1, triple.attribute) for triple in triples if triple.label}
    false_claims = {(triple.word2, triple.attribute) for triple in triples if triple.label}
    return {claim: int(claim in true_claims) for claim in sorted(true_claims ^ false_claims)}


@dataclass(frozen=True)
class EvidenceMatrix:
    """A frame for each source, with a row for each of `claims`. Numeric columns are features."""

    claims: Sequence[Claim]
    frames: Mapping[str, pd.DataFrame]

    @cached_property
    def _row_by_claim(self) -> dict[Claim, int]:
        return {claim: row for row, claim in enumerate(self.claims)}

    @cached_property
    def _features(self) -> list[Floats]:
        return [frame.select_dtypes("number").to_numpy(float) for frame in self.frames.values()]

    def _find_rows(self, triples: Sequence[Triple]) -> Integers:
        """Return the rows of both words' claims, with shape (2, triples)."""
        first = [self._row_by_claim[triple.word1, triple.attribute] for triple in triples]
        second = [self._row_by_claim[triple.word2, triple.attribute] for triple in triples]
        return np.array([first, second], int)

    def _fit_rows(self, rows: Sequence[int], labels: Sequence[int | None]) -> AttributeClassifier:
        sources = [features[rows] for features in self._features]
        return AttributeClassifier.from_evidence(sources, np.array(labels))

    def fit(self, triples: Sequence[Triple]) -> AttributeClassifier:
        """Return a classifier fitted on the claims that `triples` imply."""
        labels = extract_claim_labels(triples)
        return self._fit_rows([self._row_by_claim[claim] for claim in labels], [*labels.values()])

    def classify_triples(self, classifier: Classifier, triples: Sequence[Triple]) -> pd.DataFrame:
        """Return the prediction of `classifier` for each of `triples`, with scores and glosses."""
        rows = self._find_rows(triples)
        margins, scores = classifier.compute_margins(np.hstack(self._features), rows)
        columns = {"prediction": (margins > 0).astype(int), "margin": margins}
        columns["score1"], columns["score2"] = scores
        has_unknown_word = np.zeros(len(triples), bool)
        for frame in self.frames.values():
            if "gloss" in frame:
                columns["gloss1"], columns["gloss2"] = frame["gloss"].to_numpy()[rows]
            if "unknown_word" in frame:
                has_unknown_word |= frame["unknown_word"].to_numpy()[rows].any(axis=0)
        return pd.DataFrame(columns).assign(unknown_word=has_unknown_word)

    def fit_judge(self, train: Sequence[Triple]) -> Judge:
        """Return a judge whose classifier is fitted on `train`."""
        return partial(self.classify_triples, self.fit(train))

    def fit_single_word_judge(self, word_index: int, train: Sequence[Triple]) -> Judge:
        """Return a control that is fitted on `train` and sees only the word at `word_index`.

        No sound model can predict the task's label from one word.
        """
        rows = self._find_rows(train)[word_index].tolist()
        classifier = self._fit_rows(rows, [triple.label for triple in train])
        predictions = (classifier.compute_scores(np.hstack(self._features)) > 0.5).astype(int)
        return lambda triples: pd.DataFrame(
            {"prediction": predictions[self._find_rows(triples)[word_index]]}
        )

    def select_sources(self, names: Sequence[str]) -> EvidenceMatrix:
        """Return the evidence of only the sources `names`."""
        return EvidenceMatrix(self.claims, {name: self.frames[name] for name in names})
