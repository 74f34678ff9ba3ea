"""The claim checks, applied to each paper's published values, must confirm its claims."""

from dataclasses import dataclass
from itertools import product
from types import SimpleNamespace

import numpy as np
import pytest
from scipy import stats

from lexdiff.reporting.attribute_results import evaluate_contrast, evaluate_vector_claims
from lexdiff.reporting.similarity_claims import (
    PAPER_FAMILIES,
    evaluate_grid_claims,
    evaluate_protocol_claims,
)
from lexdiff.stats.bootstrap import Estimate
from lexdiff.tasks.published import ATTRIBUTES, ORIGINAL, TABLE1, TABLE2, TWITTER
from lexdiff.tasks.similarity.splits import PAPER_PROTOCOLS


def create_constant(value):
    return Estimate(np.full(100, float(value)), 30)


def list_verdicts(findings):
    return [finding.verdict for finding in findings]


@dataclass
class StubResult:
    """A `Result` with the values of King & Cook's Table 2."""

    dataset: str
    family: str

    def has_protocol(self, protocol):
        return protocol in PAPER_PROTOCOLS

    def estimate_rho(self, protocol="unsupervised", measure=None):
        return create_constant(TABLE2[self.dataset, self.family][PAPER_PROTOCOLS.index(protocol)])


@dataclass
class StubForestResult:
    """A `ForestResult` with Mao et al.'s F1."""

    model: str
    vectors: str
    balanced_accuracy: float = 0.6

    def estimate_measure(self, split, measure):
        f1 = ATTRIBUTES[split, self.model, self.vectors][-1]
        return create_constant(f1 if measure == "f1" else self.balanced_accuracy)


@pytest.mark.parametrize("name", [ORIGINAL, TWITTER])
def test_king_and_cook_tables_support_their_claims(name, monkeypatch):
    monkeypatch.setattr("lexdiff.reporting.similarity_claims.restrict_to_common_pairs", list)
    dataset = SimpleNamespace(name=name, counterpart=name, is_papers=True)
    grid = {key[1:]: create_constant(rho) for key, rho in TABLE1.items() if key[0] == name}
    results = [StubResult(name, family) for family in PAPER_FAMILIES]
    findings = [
        *evaluate_grid_claims(dataset, grid, 550),
        *evaluate_protocol_claims(dataset, results),
    ]
    footnotes = [finding for finding in findings if "footnote" in finding.source + finding.claim]
    unconfirmed = {
        f.claim: f.verdict for f in findings if f.verdict != "holds" and f not in footnotes
    }
    assert len(findings) > 16
    # To three decimals, two of ORIGINAL's cells tie.
    tied_claim = {"At each D, rho rises with each wider window": "undecided"}
    assert unconfirmed == (tied_claim if name == ORIGINAL else {})
    assert set(list_verdicts(footnotes)) == {"not tested"}


def test_mao_tables_support_their_claims():
    grid = product(("cbow", "skipgram"), ("cct", "ttc", "ccc", "ttt"))
    table2 = [StubForestResult(model, vectors) for model, vectors in grid]
    *mixed_vectors, cbow_on_validation, cbow_on_test = evaluate_vector_claims(table2)
    assert list_verdicts([*mixed_vectors, cbow_on_test]) == ["holds"] * 3
    assert cbow_on_validation.difference.value == pytest.approx(0)
    table4 = [StubForestResult("cbow+wordnet", "cct")]
    assert list_verdicts(evaluate_contrast("", table4, table2[:1])) == ["holds"] * 2


def test_contrast_has_no_verdict_if_neither_side_beats_chance():
    better, worse = StubForestResult("cbow", "cct", 0.5), StubForestResult("cbow", "ttt", 0.5)
    assert list_verdicts(evaluate_contrast("", [better], [worse])) == ["at chance"] * 2


def test_seed_interval_is_t_interval_on_fisher_z_scale():
    values = np.array([0.1, 0.2, 0.4])
    mean = Estimate.average_seeds([Estimate(np.full(2001, value), 10**6) for value in values])
    standard_error = stats.sem(values) / (1 - values.mean() ** 2)  # by the delta method
    expected = np.tanh(stats.t.interval(0.95, 2, np.arctanh(values.mean()), standard_error))
    assert mean.interval == pytest.approx(expected, abs=1e-4)
    assert (mean - mean).interval == (0, 0)
    assert (mean - 0.1).verdict == "undecided"


def test_maximum_ignores_undefined_rho():
    assert Estimate.maximum([create_constant(np.nan), create_constant(0.5)]).value == 0.5
