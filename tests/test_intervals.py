"""Confidence intervals: their coverage by simulation, and their range."""

import numpy as np
import pytest
from scipy import stats

from lexdiff.stats.bootstrap import Estimate, resample_groups
from lexdiff.tasks.attributes.metrics import estimate_accuracy
from lexdiff.tasks.similarity.metrics import estimate_pooled_rho

SEED_COUNTS = (1, 2, 5)


def simulate_rho_coverage(lemma_count, seed_sd, run_count, pair_count=6):
    """Return the share of intervals that hold the true rho, for each of `SEED_COUNTS`.

    Lemmas differ in rating and in score. Seeds differ in their noise, and in the angle between
    scores and ratings, by `seed_sd`. With several seeds the truth is the mean over all seeds, and
    with one it is that seed's rho.
    """
    rng, lemmas = np.random.default_rng(0), np.arange(lemma_count * pair_count) % lemma_count

    def draw_variable(shape=()):
        lemma_effects = rng.normal(size=(*shape, lemma_count))[..., lemmas]
        return 0.5 * lemma_effects + 0.75**0.5 * rng.normal(size=(*shape, len(lemmas)))

    def get_true_rho(angles):  # Spearman's rho of a bivariate normal
        return 6 / np.pi * np.arcsin(np.sin(angles) / 2)

    true_mean = get_true_rho(stats.norm.ppf((np.arange(999) + 0.5) / 999, 0.4, seed_sd)).mean()
    hits = dict.fromkeys(SEED_COUNTS, 0)
    for _ in range(run_count):
        angles, ratings = rng.normal(0.4, seed_sd, (5, 1)), draw_variable()
        noise = 0.8**0.5 * draw_variable() + 0.2**0.5 * draw_variable((5,))
        scores = np.sin(angles) * ratings + np.cos(angles) * noise
        estimates = [estimate_pooled_rho(row, ratings, lemmas) for row in scores]
        for count in SEED_COUNTS:
            low, high = Estimate.average_seeds(estimates[:count]).interval
            assert -1 <= low < high <= 1
            hits[count] += low <= (true_mean if count > 1 else get_true_rho(angles[0, 0])) <= high
    return {count: hit_count / run_count for count, hit_count in hits.items()}


@pytest.mark.slow
@pytest.mark.extended
def test_rho_intervals_cover_93_to_98_percent():
    coverage = simulate_rho_coverage(lemma_count=20, seed_sd=0.15, run_count=800, pair_count=4)
    assert all(0.93 <= share <= 0.98 for share in coverage.values()), coverage


@pytest.mark.parametrize("seed_sd", [0, 0.03, 0.1])
@pytest.mark.parametrize("seed_count", [2, 5])
def test_seed_intervals_cover_93_to_98_percent(seed_count, seed_sd):
    rng, weights, hit_count = np.random.default_rng(0), resample_groups(np.arange(20))[1] / 20, 0
    for _ in range(1500):
        effects = rng.normal(0, [[[0.15]], [[seed_sd]], [[0.08]]], (3, seed_count, 20))
        values = 0.3 + effects[0, :1] + effects[1, :, :1] + effects[2]
        low, high = Estimate.average_seeds([Estimate(weights @ row, 20) for row in values]).interval
        hit_count += low <= 0.3 <= high
    assert 0.93 <= hit_count / 1500 <= 0.98


def test_discordant_seeds_stay_within_each_range():
    rng, groups = np.random.default_rng(0), np.arange(200) % 20
    good, bad = (estimate_accuracy(rng.random(200) < share, groups) for share in (0.95, 0.3))
    low, high = (estimate := Estimate.average_seeds([good, bad])).interval
    assert 0 <= low < bad.value < good.value < high <= 1
    low, high = (estimate - Estimate.average_seeds([bad, good])).interval
    assert -1 <= low < 0 < high <= 1
    low, high = (estimate - 0.5).interval
    assert -0.5 <= low < 0 < high <= 0.5


def test_p_agrees_with_the_interval():
    rng, weights = np.random.default_rng(0), resample_groups(np.arange(20))[1] / 20
    seeds = [Estimate(weights @ rng.normal(mean, 0.1, 20), 20) for mean in (0.2, 0.3, 0.35)]
    estimate = Estimate.average_seeds(seeds)
    assert (estimate - estimate.interval[0]).p_value == pytest.approx(0.05, abs=0.001)


if __name__ == "__main__":
    for case in [(lemmas, sd) for lemmas in (8, 26) for sd in (0.01, 0.1, 0.3)]:
        print(case, simulate_rho_coverage(*case, run_count=2000), flush=True)
