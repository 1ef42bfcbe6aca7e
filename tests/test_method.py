from fractions import Fraction
from itertools import islice
from math import comb

import naive
import numpy as np
import pytest
from scipy import stats
from sklearn.metrics import adjusted_rand_score
from support import blobs

from segaudit.checks import gap, uncertainty
from segaudit.checks.uncertainty import Estimate
from segaudit.checks.verdict import Rule
from segaudit.numerics import agreement, segments, streams
from segaudit.recipes.contract import Draw, Variables
from segaudit.recipes.placing import place_everyone
from segaudit.recipes.points import Job, Points

MARGIN, MARGIN_OR_GAP = Rule(0.75, 0.10, False), Rule(0.75, 0.10, True)


def test_the_classic_recursion_has_its_known_states():
    known = [1406932606, 654583775, 1449466924, 87008409]
    assert [streams.classic_state(12345, steps) for steps in (1, 2, 3, 100_000)] == known
    draws = np.array(list(islice(naive.states(7), 3 * 23)))[46:] % 23
    assert (
        streams.Stream(True, 7, "").counts(2, 23).tolist()
        == np.bincount(draws, minlength=23).tolist()
    )


def test_the_standard_generator_is_splitmix64():
    published = [0xE220A8397B1DCDAF, 0x6E789E6AA1B965F4, 0x06C45D188009454F]
    assert streams.uniforms(0, 3).tolist() == [(bits >> 11) / 2**53 for bits in published]
    assert stats.kstest(streams.normals(5, 20_001), "norm").pvalue > 0.01


@pytest.mark.parametrize("rows", [256, 4096])
def test_standard_draws_63_percent_of_a_power_of_two(rows):
    counts = np.array([streams.Stream(False, 1, "x").counts(b, rows) for b in range(50)])
    assert (counts.sum(axis=1) == rows).all()
    assert (counts > 0).mean() == pytest.approx(0.632, abs=0.01)


def test_the_reference_keeps_each_marginal_and_loses_the_correlation():
    column = np.random.default_rng(0).standard_normal(5000)
    reference = (
        Variables(np.c_[column, column])
        .permuted(lambda place: streams.Stream(False, 1, "p").permutation(place, 5000))
        .values
    )
    assert (np.sort(reference, axis=0) == np.sort(column)[:, None]).all()
    assert abs(np.corrcoef(reference.T)[0, 1]) < 0.05


@pytest.mark.parametrize(
    ("recoveries", "reference", "stable"),
    [
        ([0.977481, 0.976322], 0.647971, True),
        ([0.990139, 0.986949, 0.997222], 0.606088, True),
        ([0.848874, 0.664749, 0.827341, 0.979621], 0.829190, False),
    ],
)
def test_the_published_table_gives_its_flags(recoveries, reference, stable):
    flag = MARGIN.flag(min(recoveries), min(recoveries) - reference, gaps=False)
    assert flag == ("STABLE" if stable else "NOT_STABLE")


def test_thresholds_apply_to_unrounded_figures_and_gaps_replace_only_the_margin():
    assert MARGIN.flag(0.75, 0.10, False) == "STABLE"
    assert MARGIN.flag(0.7499999, 0.5, False) == "NOT_STABLE"
    assert MARGIN.flag(0.9, 0.0999999, True) == "NOT_STABLE"
    assert MARGIN_OR_GAP.reason(0.9, 0.0, True) == "gap"
    assert MARGIN_OR_GAP.reason(0.7, 0.5, True) == "weak-segment"


def test_only_noise_in_a_figure_that_decides_is_borderline():
    clear, weak, close = (
        Estimate(0.95, 0.01, 0.01),
        Estimate(0.5, 0.01, 0.01),
        Estimate(0.11, 0.04, 0.04),
    )
    assert MARGIN_OR_GAP.borderline(clear, close, gaps=False)
    assert not MARGIN_OR_GAP.borderline(clear, close, gaps=True)
    assert not MARGIN_OR_GAP.borderline(weak, close, gaps=False)
    assert MARGIN_OR_GAP.settling_factor(clear, close, gaps=False) == 50


@pytest.mark.parametrize("freedom", [1, 2, 4, 19, 99, 1999, 99_999])
def test_t_quantile_equals_scipy(freedom):
    assert uncertainty.t_quantile(freedom) == pytest.approx(stats.t.ppf(0.975, freedom), rel=1e-6)


def test_the_weakest_takes_the_smallest_lower_and_upper_bound():
    scores = np.c_[[0.80, 0.81, 0.79, 0.80], [0.6, 1.0, 0.7, 1.0]]
    bounds = np.array([stats.t.interval(0.95, 3, c.mean(), stats.sem(c)) for c in scores.T])
    assert uncertainty.weakest_of(scores).interval == pytest.approx(bounds.min(axis=0), abs=1e-6)


def test_adjusted_rand_equals_scikit_learn_and_is_exact_at_millions_of_rows():
    a, b = np.random.default_rng(0).integers(0, 4, (2, 500)).astype(np.int8)
    assert agreement.adjusted_rand(agreement.cross_table(a, 4, b)) == pytest.approx(
        adjusted_rand_score(a, b)
    )
    big, small = 20_000_000, 1_000_003
    together, apart = 2 * comb(big, 2) + 2 * comb(small, 2), 2 * comb(big + small, 2)
    chance = Fraction(apart * apart, comb(2 * (big + small), 2))
    assert agreement.adjusted_rand(np.array([[big, small], [small, big]])) == float(
        (together - chance) / (apart - chance)
    )


def test_destinations_tell_a_split_from_a_merger():
    # Segment 0 splits 60:40, and segment 2 is swallowed by segment 1.
    table = np.array([[60, 40, 0, 0], [0, 0, 50, 0], [0, 0, 20, 0], [0, 0, 0, 0]])
    assert agreement.destinations(table).tolist() == [
        [60, 0, 0, 40, 0],
        [0, 50, 0, 0, 0],
        [0, 20, 0, 0, 0],
    ]


def test_segments_are_listed_by_size_then_by_first_member():
    assert segments.largest_first(np.array([2, 1, 0, 0, 0, 1, 2], np.int8), 3)[0].tolist() == [
        1,
        2,
        0,
        0,
        0,
        2,
        1,
    ]


def gapless(values, labels):
    centres = segments.means(values, labels, labels.max() + 1)
    return gap.pairs_without_gap(gap.spread_ties(values, 1), centres)


def test_groups_have_gaps_and_a_cut_through_a_cloud_or_a_scale_has_none():
    assert gapless(*blobs(2000, 3, 4.5)) == []
    cloud = np.random.default_rng(0).standard_normal((5000, 2))
    assert gapless(cloud, (cloud[:, 0] > 0).astype(int)) == [(0, 1)]
    assert gapless(cloud.round(), (cloud[:, 0] > 0.5).astype(int)) == [(0, 1)]


def test_a_small_group_beside_a_large_one_has_a_gap():
    labels = (np.arange(12_000) % 9 == 0).astype(int)
    assert (
        gapless(
            np.random.default_rng(0).standard_normal((12_000, 1)) + 4.0 * labels[:, None], labels
        )
        == []
    )


def test_the_gap_check_abstains_when_half_the_variables_are_binary():
    assert gap.spread_ties(np.c_[np.arange(100.0), np.arange(100) % 2], 1) is None


def test_a_valley_in_a_handful_of_customers_is_no_gap():
    def histogram(scale):
        counts = np.ones(gap.BINS + 2 * gap.OVERHANG)
        counts[10:22] = 0.5
        return scale * counts

    assert not gap.has_gap(histogram(2))  # 16 at either end against 8 between: within chance
    assert gap.has_gap(histogram(20))


def test_a_dip_beside_a_larger_segment_must_be_significant_too():
    counts = np.r_[np.full(16, 3.0), np.full(8, 0.8), np.ones(8)]
    assert not gap.has_gap(3 * counts)
    assert gap.has_gap(300 * counts)


def test_an_undrawn_customer_follows_the_very_nearest_neighbour():
    points = Points(np.array([[0.0], [1.1], [1.2], [1.3], [1.4], [1.5], [0.5]]))
    counts = np.array([1, 1, 1, 1, 1, 1, 0], np.int32)
    job = Job(points, counts, points, Draw(counts, 0))
    placed = place_everyone(job, np.arange(6), np.array([0, 1, 1, 1, 1, 1]), "nearest-neighbour")
    assert placed.labels[-1] == 0
