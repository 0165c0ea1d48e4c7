from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from hustings_models.election import Election, Polls
from hustings_models.polls.observations import novelty, usable
from hustings_models.polls.plain_mean import plain_mean
from hustings_models.polls.pooling import pool

TODAY, NAN = 100, np.nan
LEVEL = np.array([0.42, 0.33, 0.15, 0.10])


def race(populations=(), parties=2, previous=None):
    stands = np.ones((len(populations), parties), bool)
    last = None if previous is None else np.array([*previous, [NAN] * parties])
    return Election(stands, np.array(populations, float), np.ones(len(populations)), last)


def polls(*rows):
    """Each row is a region, a day, a sample size, the shares and perhaps a pollster."""
    regions, days, sizes, shares, who = map(
        np.array, zip(*((*r, -1)[:5] for r in rows), strict=True)
    )
    return Polls(regions, days, days, days, sizes * 1.0, who, shares)


def pooled(election, *rows, **options):
    return pool(polls(*rows), election, TODAY, **options)


def nation(*rows):
    return pooled(race(parties=len(rows[0][3])), *rows).opinion.share[-1]


def series(truth=lambda day, who: LEVEL, days=range(44, 98, 2), seed=0):
    """Five pollsters in turn, with real sampling error."""
    rng = np.random.default_rng(seed)
    return [
        (-1, day, 1500, rng.multinomial(1500, truth(day, n % 5)) / 1500, n % 5)
        for n, day in enumerate(days)
    ]


def test_the_undecided_are_left_out_and_the_rest_is_kept_for_thresholds():
    opinion = pooled(race(), (-1, 99, 900, [0.3, 0.5])).opinion
    assert opinion.share[-1] == pytest.approx([0.375, 0.625], abs=1e-3)
    assert opinion.others == pytest.approx(0.2)


@pytest.mark.parametrize("weaker", [(99, 200), (20, 1500)])
def test_a_small_or_old_poll_counts_for_less(weaker):
    assert 0.5 < nation((-1, 99, 1500, [0.52, 0.48]), (-1, *weaker, [0.48, 0.52]))[0] < 0.52


def test_no_poll_is_used_before_it_is_published():
    assert usable(polls((0, 10, 500, [0.5, 0.5]), (1, 11, 500, [0.5, 0.5])), 10).regions == [0]


def test_a_tracking_polls_interviews_count_once():
    tracker = polls(*((-1, day, 900, [0.5, 0.5], 0) for day in (10, 11, 12, 20)))
    assert novelty(replace(tracker, starts=tracker.ends - 2)) == pytest.approx([1 / 3, 1 / 3, 1, 1])


def test_a_house_effect_is_measured_and_does_not_pass_for_a_move():
    lean = np.array([0.04, -0.04, 0, 0])
    rows = series(lambda day, who: LEVEL + lean * (who == 0), range(44, 94))
    late = [(-1, day, 1500, LEVEL + lean, 0) for day in (96, 98, 100)]
    found = pooled(race(parties=4), *rows, *late)
    gap = found.houses.effect[0] - found.houses.effect[1:].mean(0)
    assert gap == pytest.approx(lean, abs=0.012)
    assert found.opinion.share[-1] == pytest.approx(nation(*rows), abs=0.007)


@pytest.mark.parametrize("seed", range(5))
@pytest.mark.parametrize("pollster", [0, 5, -1])
def test_one_bad_poll_moves_no_party_far(seed, pollster):
    rows = series(seed=seed)
    swapped = pooled(race(parties=4), *rows, (-1, TODAY, 1e9, LEVEL[[2, 1, 0, 3]], pollster))
    assert np.flatnonzero(swapped.outliers).tolist() == [len(rows)]
    assert swapped.opinion.share[-1] == pytest.approx(nation(*rows), abs=0.001)
    off = LEVEL + np.array([0.03, -0.03, 0, 0])
    absurd, huge, large = (nation(*rows, (-1, TODAY, n, off, pollster)) for n in (1e9, 1e5, 2000))
    assert huge == pytest.approx(large) and absurd[0] < large[0]


@pytest.mark.parametrize("level", [LEVEL, np.array([0.5, 0.5])])
@pytest.mark.parametrize("size", [0.08, 0.15])
def test_a_step_is_followed_once_three_pollsters_confirm_it(level, size):
    rows, moved = series(lambda day, who: level), level.copy()
    moved[:2] += size, -size
    late = [(-1, day, 1500, moved, who) for who, day in enumerate((98, 99, 100))]
    assert nation(*rows, late[0])[0] < level[0] + 0.015
    found = pooled(race(parties=len(level)), *rows, *late)
    assert found.opinion.share[-1] == pytest.approx(moved, abs=0.015)
    assert not found.outliers.any()


def test_a_step_in_one_region_is_followed_there_alone():
    rows = [(r, day, 1500, [0.5, 0.5], day % 5) for r in range(6) for day in range(60, 90, 3)]
    late = [
        (r, TODAY, 1500, [0.5, 0.5] if r else [0.65, 0.35], n) for r in range(6) for n in range(3)
    ]
    share = pooled(race([1] * 6), *rows, *late).opinion.share
    assert share[:6, 0] == pytest.approx([0.65, *[0.5] * 5], abs=0.015)


def test_intervals_are_wider_where_polls_are_old_or_disagree():
    def width(*rows):
        return np.ptp(pooled(race(), *rows).opinion.interval, axis=0)[-1, 0]

    def four(day, gap):
        return [
            (-1, day, 1000, [0.5 + s * gap, 0.5 - s * gap], n) for n, s in enumerate([1, -1] * 2)
        ]

    assert width(*four(99, 0)) < min(width(*four(40, 0)), width(*four(99, 0.05)))


def test_a_poll_without_a_party_speaks_only_of_the_others():
    rows = [(-1, day, 1000, LEVEL, day % 3) for day in range(80, 90)]
    partial = [(-1, day, 1000, [*LEVEL[:3], NAN], 3) for day in range(90, 100)]
    assert nation(*rows, *partial) == pytest.approx(LEVEL, abs=0.002)


def test_a_party_has_no_share_before_it_enters_or_after_it_drops_out():
    def stretch(first, shares):
        return [(-1, day, 1000, shares, day % 3) for day in range(first, first + 12)]

    two, three = [0.55, 0.45, NAN], [0.42, 0.43, 0.15]
    assert nation(*stretch(70, two)) == pytest.approx([0.55, 0.45, 0], abs=0.001)
    assert nation(*stretch(70, two), *stretch(88, three)) == pytest.approx(three, abs=0.01)
    assert nation(*stretch(70, three), *stretch(88, two)) == pytest.approx(
        [0.55, 0.45, 0], abs=0.01
    )


def test_an_unpolled_region_is_unknown_and_the_nation_is_weighted_by_population():
    opinion = pooled(race([8, 1, 1]), (0, 99, 2000, [0.7, 0.3]), (1, 99, 2000, [0.3, 0.7])).opinion
    assert opinion.unknown.tolist() == [False, False, True, False]
    assert opinion.share[:2, 0] == pytest.approx([0.7, 0.3], abs=0.01)
    assert opinion.share[-1] == pytest.approx(np.array([0.8, 0.1, 0.1]) @ opinion.share[:-1])
    assert opinion.own[2, 0] > 10 * opinion.own[0, 0]


def test_the_last_election_moved_by_the_national_swing_places_unpolled_regions():
    election = race([1, 1, 1], previous=[[0.3, 0.7], [0.5, 0.5], [0.7, 0.3]])
    opinion = pooled(election, (-1, 99, 2000, [0.55, 0.45])).opinion
    assert not opinion.unknown.any()
    assert opinion.share[:, 0] == pytest.approx([0.35, 0.553, 0.747, 0.55], abs=0.003)


def test_a_party_that_no_poll_lists_keeps_its_last_result():
    election = race([9, 1], 3, previous=[[0.5, 0.5, 0], [0.2, 0.3, 0.5]])
    election.stands[0, 2] = False
    share = pooled(election, (0, 99, 2000, [0.5, 0.5, 0])).opinion.share
    assert share[1] == pytest.approx([0.2, 0.3, 0.5], abs=0.01)


def test_a_regions_only_poll_is_an_outlier_if_it_reverses_the_last_election():
    election = race([1] * 5, previous=[[0.75, 0.25], *[[0.5, 0.5]] * 4])
    rows = [(r, 99, 900, [0.5, 0.5] if r else [0.25, 0.75], r) for r in range(5)]
    found = pooled(election, *rows)
    assert found.outliers.tolist() == [True, *[False] * 4]
    assert found.opinion.share[0, 0] == pytest.approx(0.75, abs=0.007)


def test_a_steady_drift_between_two_parties_is_followed():
    rows = series(lambda day, who: 0.5 + np.array([1, -1]) * (day - 44) / 560, range(44, 101, 4))
    assert nation(*rows)[0] == pytest.approx(0.6, abs=0.015)


@settings(max_examples=150)
@given(st.integers(0, 2**32))
def test_any_polls_give_shares_that_add_up_and_lie_in_their_intervals(seed):
    rng = np.random.default_rng(seed)
    regions, parties, count = rng.integers(0, 4), rng.integers(2, 6), rng.integers(1, 12)
    stands = rng.random((regions, parties)) < 0.8
    stands[:, 0] = True
    last = rng.choice([NAN, 0, 0.2, 0.5], (regions + 1, parties)) if rng.random() < 0.5 else None
    election = Election(stands, rng.choice([NAN, 0, 1, 50], regions), np.ones(regions), last)
    shares = rng.dirichlet(np.full(parties, 0.4), count).round(2)
    shares[:, 0] += 0.02
    shares[:, 2:][rng.random((count, parties - 2)) < 0.3] = NAN
    days = TODAY - rng.choice([0, 1, 3, 30, 4000], count)
    sizes, who = rng.choice([NAN, 1, 900, 1e9], count), rng.integers(-1, 3, count)
    where = rng.integers(-1, regions, count)
    opinion = pool(Polls(where, days, days, days, sizes, who, shares), election, TODAY).opinion
    low, high = opinion.interval
    assert opinion.share.sum(1) == pytest.approx(np.ones(regions + 1))
    assert ((low >= 0) & (low <= opinion.share) & (opinion.share <= high) & (high <= 1)).all()
    assert not opinion.share[:-1][~stands].any() and 0 <= opinion.others < 1


def test_a_polled_region_without_a_population_is_not_taken_for_the_nation():
    rows = (-1, 99, 2000, [0.6, 0.4]), (0, 99, 2000, [0.3, 0.7])
    assert pooled(race([NAN]), *rows).opinion.share[:, 0] == pytest.approx([0.3, 0.6], abs=0.02)


def test_national_polls_alone_place_a_regional_party_where_it_stands():
    election = race([3, 1], 3)
    election.stands[0, 2] = False
    share = pooled(election, (-1, 99, 2000, [0.5, 0.4, 0.1])).opinion.share
    assert share[:, 2] == pytest.approx([0, 0.4, 0.1], abs=0.02)


def test_the_plain_mean_takes_each_recent_pollsters_latest_poll():
    rows = [(80, 0.9, 0), (95, 0.2, 1), (96, 0.5, 2), (99, 0.4, 1)]
    found = plain_mean(polls(*((-1, day, 1, [x, 1 - x], who) for day, x, who in rows)), 1)
    assert np.isnan(found[0]).all() and found[1] == pytest.approx([0.45, 0.55])
