import numpy as np
import pytest
from scipy.stats import binomtest

from hustings_models.posts import shares
from hustings_models.posts.trials import Trials

EVERYWHERE = np.ones((1, 3), bool)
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

    found = shares.corrected(sums, confusion(random), EVERYWHERE)

    assert confidences.mean(axis=0)[0] > 0.35
    assert found.share[-1] == pytest.approx([0.2, 0.5, 0.3], abs=0.03)
    assert (found.low[-1] < [0.2, 0.5, 0.3]).all() and (found.high[-1] > [0.2, 0.5, 0.3]).all()


def test_a_region_has_no_share_below_ten_users_and_none_for_a_party_that_does_not_stand():
    random = np.random.default_rng(0)
    regions = np.repeat([0, 1, -1], [9, 60, 21])
    sums = shares.tally(read(np.arange(90) % 3, random), np.ones(90), regions, 2)
    stands = np.array([[1, 1, 1], [1, 0, 1], [1, 1, 1]], bool)

    found = shares.corrected(sums, confusion(random), stands)

    assert found.users.tolist() == [9, 60, 90]
    assert np.isnan(found.share[0]).all()
    assert (found.share[1, 1], found.high[1, 1]) == (0, 0)
    assert found.share[1:].sum(axis=1) == pytest.approx(1)


def test_the_popular_vote_has_wilsons_interval():
    found = shares.popular_vote({"sums": np.array([[30.0, 10, 0]])}, EVERYWHERE)

    expected = binomtest(30, 40).proportion_ci(0.9, "wilson")
    assert (found.low[0, 0], found.high[0, 0]) == pytest.approx(tuple(expected))
