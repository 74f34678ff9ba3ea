"""King & Cook's claims in their wording, each tested as a difference that should exceed zero.

A claim about every cell is measured by the worst cell. Weaker variants, which the paper does not
state, have the source `LEXDIFF_SOURCE`.
"""

from collections.abc import Iterator, Mapping, Sequence
from itertools import pairwise

import numpy as np

from lexdiff.reporting.cells import LEXDIFF_SOURCE, PAPER_SOURCE, Finding
from lexdiff.reporting.similarity_results import (
    LEMMA_RHO,
    RHO,
    Dataset,
    Measure,
    Result,
    restrict_to_common_pairs,
)
from lexdiff.stats.bootstrap import MIN_GROUPS, Estimate
from lexdiff.tasks.published import BASELINES, ORIGINAL, TWITTER
from lexdiff.tasks.similarity.metrics import compute_critical_rho

PAPER_FAMILIES = ("word2vec", "glove", "skip-thoughts", "context2vec")
# (protocol in the claim's wording, protocol) -> the best family on each of the paper's datasets
BEST_FAMILIES = {
    ("Without supervision", "unsupervised"): {ORIGINAL: "context2vec", TWITTER: "word2vec"},
    ("Under random folds", "all"): {ORIGINAL: "skip-thoughts", TWITTER: "word2vec"},
}
NEEDS_PAPER_DATA = "needs ORIGINAL or TWITTER"
EQUAL_WIDTH_CLAIM = "context2vec beats word2vec of its width (after footnote 8)"
# (better family, worse family, claim, source)
PAIRWISE_CLAIMS = (
    ("word2vec", "glove", "word2vec beats GloVe", PAPER_SOURCE),
    ("word2vec", "cbow", "Skip-gram beats CBOW", "footnote 3"),
    ("context2vec", "word2vec-matched", EQUAL_WIDTH_CLAIM, LEXDIFF_SOURCE),
)


def evaluate_grid_claims(
    dataset: Dataset, grid: Mapping[tuple[int, int], Estimate], pair_count: int
) -> Iterator[Finding]:
    """Yield the findings on `grid`, which maps Table 1's (D, W) to rho on `pair_count` pairs."""
    name, lowest = dataset.name, Estimate.minimum(grid.values())
    dimensions, windows = (sorted(set(axis)) for axis in zip(*grid, strict=True))

    claim = "Every cell of Table 1 is significant, with pairs taken as independent"
    measure = "the lowest rho less the least that is significant"
    # A zero-width interval, since the critical value already allows for sampling error.
    margin = Estimate(np.full(2, lowest.value - compute_critical_rho(pair_count)), lowest.groups)
    yield Finding(claim, name, measure, margin, PAPER_SOURCE)
    claim = "Every cell of Table 1 correlates, with lemmas resampled"
    yield Finding(claim, name, "the lowest rho", lowest)

    claim = "At each D, rho rises with each wider window"
    if len(windows) == 1:
        yield Finding(claim, name, "needs two windows", None, PAPER_SOURCE)
    else:
        smallest_step = Estimate.minimum(
            grid[d, wide] - grid[d, narrow]
            for d in dimensions
            for narrow, wide in pairwise(windows)
        )
        yield Finding(claim, name, "the smallest step", smallest_step, PAPER_SOURCE)
        claim = "Wider windows are better on average"
        gain = Estimate.mean(grid[d, windows[-1]] - grid[d, windows[0]] for d in dimensions)
        yield Finding(claim, name, f"W={windows[-1]} less W={windows[0]}", gain)

    claim = "More dimensions tend to be better"
    if len(dimensions) == 1:
        yield Finding(claim, name, "needs two dimensions", None, PAPER_SOURCE)
    else:
        measure = f"D={dimensions[-1]} less D={dimensions[0]}, on average"
        gain = Estimate.mean(grid[dimensions[-1], w] - grid[dimensions[0], w] for w in windows)
        yield Finding(claim, name, measure, gain, PAPER_SOURCE)

    if counterpart := dataset.counterpart:
        authors, baseline = BASELINES[counterpart]
        measure = (
            f"its rho less {baseline}" if dataset.is_papers else f"needs {counterpart.upper()}"
        )
        rhos = {"The best cell": Estimate.maximum(grid.values())}
        if counterpart == ORIGINAL:
            rhos["Every cell"] = lowest
        for subject, rho in rhos.items():
            claim = f"{subject} beats the topic model of {authors}"
            difference = rho - baseline if dataset.is_papers else None
            yield Finding(claim, name, measure, difference, PAPER_SOURCE)
    else:
        claim = "The best cell beats the earlier topic model"
        yield Finding(claim, name, NEEDS_PAPER_DATA, None, PAPER_SOURCE)


def _estimate_gain(result: Result, better: str, worse: str, measure: Measure = RHO) -> Estimate:
    """Return `measure` under the protocol `better`, minus `measure` under the protocol `worse`."""
    return result.estimate_rho(better, measure) - result.estimate_rho(worse, measure)


def _evaluate_ranking_claims(dataset: Dataset, families: Mapping[str, Result]) -> Iterator[Finding]:
    def estimate_margin(protocol: str, *names: str) -> Estimate | None:
        """Return the first family's rho minus the best other's, if all of `names` have scores."""
        has_scores = all(n in families and families[n].has_protocol(protocol) for n in names)
        if len(names) < 2 or not has_scores:
            return None
        results = restrict_to_common_pairs([families[name] for name in names])
        first_rho, *other_rhos = (result.estimate_rho(protocol) for result in results)
        return first_rho - Estimate.maximum(other_rhos)

    for (condition, protocol), best_by_dataset in BEST_FAMILIES.items():
        if best := best_by_dataset.get(dataset.counterpart or ""):
            claim, measure = f"{condition}, {best} is best", "rho less the best other"
            others = [name for name in PAPER_FAMILIES if name in families and name != best]
            margin = estimate_margin(protocol, best, *others)
            yield Finding(claim, dataset.name, measure, margin, PAPER_SOURCE)
        else:
            claim = f"{condition}, the paper's best representation is best"
            yield Finding(claim, dataset.name, NEEDS_PAPER_DATA, None, PAPER_SOURCE)
    for better, worse, claim, source in PAIRWISE_CLAIMS:
        if claim == EQUAL_WIDTH_CLAIM and dataset.counterpart == TWITTER:
            continue  # the paper tested this on ORIGINAL only
        margin = estimate_margin("unsupervised", better, worse)
        measure = "unsupervised rho" if margin else f"needs {better} and {worse}"
        yield Finding(claim, dataset.name, measure, margin, source)


def _evaluate_random_fold_claims(dataset: str, results: Sequence[Result]) -> Iterator[Finding]:
    """Without `results`, each claim is not tested."""

    def estimate_range(protocol: str) -> Estimate:
        rhos = [result.estimate_rho(protocol) for result in results]
        return Estimate.maximum(rhos) - Estimate.minimum(rhos)

    gains = [_estimate_gain(result, "all", "unsupervised") for result in results]
    claim = "Under random folds, ridge beats cosine for each representation"
    smallest_gain = Estimate.minimum(gains) if gains else None
    yield Finding(claim, dataset, "the smallest gain", smallest_gain, PAPER_SOURCE)
    claim = "Under random folds, ridge beats cosine on average"
    yield Finding(claim, dataset, "the mean gain", Estimate.mean(gains) if gains else None)
    claim = "Under random folds, representations differ less than by cosine"
    measure, difference = "needs two representations", None
    if len(results) > 1:
        measure = "the cosines' range less ridge's"
        difference = estimate_range("unsupervised") - estimate_range("all")
    yield Finding(claim, dataset, measure, difference, PAPER_SOURCE)


def _evaluate_lemma_fold_claims(dataset: str, results: Sequence[Result]) -> Iterator[Finding]:
    """Without `results`, each claim is not tested."""
    losses = [_estimate_gain(r, "unsupervised", "lemma") for r in results if r.family != "glove"]
    claim = "On unseen lemmas, ridge is worse than cosine for each but GloVe"
    smallest_loss = Estimate.minimum(losses) if losses else None
    yield Finding(claim, dataset, "the smallest loss", smallest_loss, PAPER_SOURCE)
    measure, gain, gap = "needs GloVe", None, None
    if glove := next((result for result in results if result.family == "glove"), None):
        measure, gain = "rho", _estimate_gain(glove, "lemma", "unsupervised")
        gap = Estimate.maximum(r.estimate_rho() for r in results) - glove.estimate_rho("lemma")
    claim = "On unseen lemmas, GloVe is the exception: ridge beats its cosine"
    yield Finding(claim, dataset, measure, gain, PAPER_SOURCE)
    claim = "On unseen lemmas, GloVe stays below the best cosine"
    yield Finding(claim, dataset, measure, gap, PAPER_SOURCE)
    claim = "Within unseen lemmas, ridge is worse than cosine on average"
    losses = [_estimate_gain(r, "unsupervised", "lemma", LEMMA_RHO) for r in results]
    yield Finding(claim, dataset, "mean per-lemma rho", Estimate.mean(losses) if losses else None)


def evaluate_protocol_claims(dataset: Dataset, results: Sequence[Result]) -> Iterator[Finding]:
    """Yield the findings on Table 2. The first of `results` in each family represents it."""
    families = {result.family: result for result in reversed(results)}
    yield from _evaluate_ranking_claims(dataset, families)
    paper_results = [families[name] for name in PAPER_FAMILIES if name in families]
    compared = restrict_to_common_pairs(paper_results or results)
    for protocol, evaluate_claims in (
        ("all", _evaluate_random_fold_claims),
        ("lemma", _evaluate_lemma_fold_claims),
    ):
        scored = compared if compared[0].has_protocol(protocol) else []
        yield from evaluate_claims(dataset.name, scored)


def evaluate_adverb_claims(
    dataset: Dataset, results: Sequence[Result], tags: Sequence[str]
) -> Iterator[Finding]:
    """Yield the finding on GloVe's gain on adverbs. `tags` are the parts of speech of `dataset`."""
    if dataset.counterpart == TWITTER:  # which has only nouns
        return
    glove = next((r for r in results if r.family == "glove" and r.has_protocol("lemma")), None)
    measure, margin = "needs GloVe and five adverbs", None
    if glove and "r" in tags and len(tags) > 1:
        gains = {
            tag: _estimate_gain(glove, "lemma", "unsupervised", Measure(part_of_speech=tag))
            for tag in tags
        }
        if (adverb_gain := gains.pop("r")).groups >= MIN_GROUPS:
            measure = "its gain on adverbs less that on the others"
            margin = adverb_gain - Estimate.mean(gains.values())
    claim = "GloVe's gain on unseen lemmas comes largely from adverbs"
    yield Finding(claim, dataset.name, measure, margin, PAPER_SOURCE)
