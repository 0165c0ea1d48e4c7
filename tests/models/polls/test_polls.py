import numpy as np
import pytest

from hustings_models.election import Election, Polls
from hustings_models.polls.average import Opinion, Since, average, usable
from hustings_models.polls.chances import chances
from hustings_models.scoring.regions import accuracy, battlegrounds


def race(populations=(), parties=2):
    stands = np.ones((len(populations), parties), bool)
    return Election(stands, np.array(populations, float), np.ones(len(populations)))


def polls(*rows):
    """Each row is a region, a day, a sample size and the shares."""
    regions, days, sizes, shares = map(np.array, zip(*rows, strict=True))
    return Polls(regions, days, days, days + 1, sizes * 1.0, np.full(len(rows), -1), shares)


def averaged(election, *rows):
    return average(polls(*rows), election, Since.unknown(polls(*rows), 100), 0.015)


def test_the_undecided_are_left_out():
    assert averaged(race(), (-1, 99, 900, [0.3, 0.5])).share[-1] == pytest.approx([0.375, 0.625])


@pytest.mark.parametrize("weaker", [(99, 200), (60, 2000)])
def test_a_small_or_old_poll_counts_for_less(weaker):
    opinion = averaged(race(), (-1, 99, 2000, [0.6, 0.4]), (-1, *weaker, [0.4, 0.6]))
    assert 0.55 < opinion.share[-1, 0] < 0.6


def test_no_poll_is_used_before_it_is_published():
    assert usable(polls((0, 9, 500, [0.5, 0.5]), (1, 10, 500, [0.5, 0.5])), 10).regions == [0]


def test_an_unpolled_region_borrows_and_the_nation_is_weighted_by_population():
    opinion = averaged(race([8, 1, 1]), (0, 99, 2000, [0.7, 0.3]), (1, 99, 2000, [0.3, 0.7]))
    assert opinion.share[:, 0] == pytest.approx([0.7, 0.3, 0.5, 0.64], abs=0.01)
    assert opinion.own[2, 0] > 10 * opinion.own[0, 0]


def test_national_polls_alone_place_a_regional_party_where_it_stands():
    election = race([3, 1], 3)
    election.stands[0, 2] = False
    share = averaged(election, (-1, 99, 2000, [0.5, 0.4, 0.1])).share
    assert share[:, 2] == pytest.approx([0, 0.4, 0.1], abs=0.02)


def test_shared_error_keeps_a_lead_in_many_regions_from_being_certain():
    share, error = np.tile([0.52, 0.48], (52, 1)), np.full((52, 2), 0.02**2)
    apart = chances(Opinion(share, error, 0 * error), race([1] * 51), True)
    together = chances(Opinion(share, 0 * error, error), race([1] * 51), True)
    assert apart.first[0] > 0.99
    assert together.first[0] == pytest.approx(0.841, abs=0.03)  # one standard deviation
    assert together.seats.sum() == pytest.approx(51)


def test_returns_are_scored_by_error_bias_and_winner():
    predicted, actual = np.array([0.6, 0.52, 0.2]), np.array([0.7, 0.48, 0.26])
    predicted, actual = (np.column_stack([share, 1 - share]) for share in (predicted, actual))
    found = accuracy(predicted, actual)
    assert (found.error, found.bias[0]) == pytest.approx((0.2 / 3, -0.04))
    assert found.correlation == pytest.approx(np.corrcoef(predicted[:, 0], actual[:, 0])[0, 1])
    assert found.wrong.tolist() == battlegrounds(actual).tolist() == [False, True, False]
