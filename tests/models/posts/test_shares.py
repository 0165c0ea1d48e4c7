import numpy as np
import pytest
from scipy.stats import binomtest

from hustings_models.counts import Scores
from hustings_models.posts import shares
from hustings_models.posts.trials import Trials

EVERYWHERE = np.ones((1, 3), bool)
UNTESTED = {"retests": np.zeros((2, shares.BANDS, 3))}
MISTAKES = np.array([[0.9, 0.05, 0.05], [0.3, 0.6, 0.1], [0.2, 0.1, 0.7]])


def read(parties, random):
    """The confidences of a classifier that is always sure, and wrong as `MISTAKES` says."""
    drawn = (random.random((len(parties), 1)) > MISTAKES.cumsum(axis=1)[parties]).sum(axis=1)
    return np.eye(3)[drawn]


def confusion(random):
    parties, ones = np.arange(6000) % 3, np.ones(6000, int)
    trials = Trials(np.empty(0), parties, ones, np.arange(6000), ones, ones)
    return shares.Confusion.of(trials, read(parties, random))


def test_shares_are_corrected_for_known_mistakes():
    random = np.random.default_rng(0)
    confidences = read(np.repeat([0, 1, 2], [2000, 5000, 3000]), random)
    sums = shares.tally(confidences, np.ones(10_000), np.full(10_000, -1), 0)

    found = shares.corrected(sums | UNTESTED, confusion(random), EVERYWHERE)

    assert confidences.mean(axis=0)[0] > 0.35
    assert found.share[-1] == pytest.approx([0.2, 0.5, 0.3], abs=0.03)
    assert (found.low[-1] < [0.2, 0.5, 0.3]).all() and (found.high[-1] > [0.2, 0.5, 0.3]).all()


def test_a_lead_is_restored_where_users_stray_more_than_candidates():
    random = np.random.default_rng(0)
    parties = np.repeat([0, 1, 2], [14_000, 4000, 2000])
    users, nowhere, ones = np.arange(20_000), np.full(20_000, -1), np.ones(20_000)

    def day():
        astray = random.random(len(users)) < 0.3
        return read(np.where(astray, random.integers(3, size=len(users)), parties), random)

    sums, known = shares.tally(day(), ones, nowhere, 0), confusion(random)
    window = Scores(users, nowhere, np.eye(3)[parties])
    retests = shares.retested(window, 20 * ones, [(Scores(users, nowhere, day()), ones)])

    assert shares.corrected(sums | UNTESTED, known, EVERYWHERE).share[-1, 0] < 0.62
    lead = shares.corrected(sums | retests, known, EVERYWHERE).share[-1, 0]
    assert lead == pytest.approx(0.7, abs=0.04)


def test_only_a_small_part_of_a_busy_users_window_is_a_retest():
    users, nowhere = np.arange(3), np.full(3, -1)
    window, day = (Scores(users, nowhere, np.tile(c, (3, 1))) for c in ([0.1, 0.9], [0.3, 0.7]))

    found = shares.retested(window, np.array([12, 11, 12]), [(day, np.array([2, 2, 4]))])["retests"]

    assert found[:, 1, 1].tolist() == [1, 0.7]
    assert found.sum() == 1.7


def test_a_region_has_no_share_below_ten_users_and_none_for_a_party_that_does_not_stand():
    random = np.random.default_rng(0)
    regions = np.repeat([0, 1, -1], [9, 60, 21])
    sums = shares.tally(read(np.arange(90) % 3, random), np.ones(90), regions, 2)
    stands = np.array([[1, 1, 1], [1, 0, 1], [1, 1, 1]], bool)

    found = shares.corrected(sums | UNTESTED, confusion(random), stands)

    assert found.users.tolist() == [9, 60, 90]
    assert np.isnan(found.share[0]).all()
    assert (found.share[1, 1], found.high[1, 1]) == (0, 0)
    assert found.share[1:].sum(axis=1) == pytest.approx(1)


def test_the_popular_vote_has_wilsons_interval():
    found = shares.popular_vote({"sums": np.array([[30.0, 10, 0]])}, EVERYWHERE)

    expected = binomtest(30, 40).proportion_ci(0.9, "wilson")
    assert (found.low[0, 0], found.high[0, 0]) == pytest.approx(tuple(expected))
