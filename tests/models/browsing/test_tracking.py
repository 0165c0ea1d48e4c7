import numpy as np
import pytest
from hustings_models.browsing.chain import Chain
from hustings_models.browsing.movement import Movement, smooth

from hustings_models.browsing import chain, event, tracker, turnover
from hustings_models.browsing.paper import headcount
from hustings_models.counts import Scores

DAYS = np.arange(-42, 7)
WEEKENDS = DAYS % 7 > 4


def day(confidences):
    users = np.array(sorted(confidences), np.uint64)
    second = np.array([confidences[user] for user in users.tolist()])
    return Scores(users, np.zeros(len(users), int), np.column_stack([1 - second, second]))


def chained(days, weekends):
    links = Chain.empty(2, 2)
    for end in range(1, len(days) + 1):
        people = len(days[end - 1].users)
        sums = chain.tally(
            days[:end], weekends[:end], np.full((people, 2), 0.5), np.ones(people), 2
        )
        links = links.then(sums | turnover.tally(days[:end], 2), weekends[end - 1], 1.0)
    return links.index[:, -1, 1]


def test_the_index_ignores_who_is_online_and_weekends_but_follows_a_change():
    days = [{1: 0.9, 2: 0.1}, {1: 0.9}, {1: 0.5, 2: 0.0}, {2: 0.1, 3: 1.0}, {1: 0.9, 2: 0.3}]
    index = chained(list(map(day, days)), np.array([False, False, True, False, False]))
    assert index == pytest.approx([0, 0, 0, 0, 0.1])


def test_jaccard_distance():
    days = [day(dict.fromkeys(users, 0.5)) for users in ([7], [1, 2, 3], [2, 3, 4, 5])]
    assert turnover.jaccard(turnover.tally(days, 2))[:2] == pytest.approx([1 - 2 / 5, 1])


def test_the_head_count_uses_panel_weights():
    sums = headcount.tally(day({1: 0.9, 2: 0.2, 3: 0.4}), np.array([6.0, 1, 1]), 2)
    assert sums["labels"][-1].tolist() == [2, 6]


def test_a_step_is_recovered_and_a_small_region_borrows_it():
    people = np.tile([5.0, 3000, 3005], (49, 1))
    noise = np.random.default_rng(0).normal(size=(49, 3)) * 0.3 / np.sqrt(people)
    index = 0.04 * (DAYS >= 0)[:, None] + 0.05 * WEEKENDS[:, None] + noise
    links = Chain(np.stack([-index, index], 2), people, np.full((49, 2), 0.09), WEEKENDS)
    path = smooth(links, np.array([0.5, 0.5])).path
    assert (path[-1] - path[0])[:, 1] == pytest.approx([0.04] * 3, abs=0.015)


def test_a_heavy_weight_does_not_set_the_noise_of_a_link():
    days = [day({1: 0.9, 2: 0.2, 3: 0.5}), day({1: 0.9, 2: 0.6, 3: 0.4, 4: 0.5})]
    even, uneven = (
        chain.tally(days, np.zeros(2, bool), np.full((4, 2), 0.5), np.array(weights), 2)
        | turnover.tally(days, 2)
        for weights in ([1.0, 1, 1, 1], [300.0, 1, 1, 1])
    )
    scatters = [Chain.empty(2, 2).then(sums, False, 1.0).scatter[0, 0] for sums in (even, uneven)]
    assert scatters == pytest.approx([(0.4**2 + 0.1**2) / 3] * 2)
    assert (even["compared"][-1], even["users"][-1]) == (3, 4)


def test_one_panelists_quiet_day_does_not_pass_for_an_exact_reading():
    index, people = np.zeros((8, 2)), np.full((8, 2), 1000.0)
    scatter = np.full((8, 2), 0.09)
    index[-1], people[-1], scatter[-1] = 0.05, 1, 1e-30
    links = Chain(np.stack([-index, index], 2), people, scatter, np.zeros(8, bool))
    assert np.abs(smooth(links, np.array([0.5, 0.5])).path).max() < 0.001


def test_days_that_leave_the_chain_keep_their_place_in_the_path():
    path = np.array([-5.0, -3, -1, 0]).reshape(-1, 1, 1)
    moved = Movement(np.array([-2.0, -1, 0]).reshape(-1, 1, 1), np.zeros(3), np.zeros((3, 1)))
    assert tracker.extend(path, moved).ravel().tolist() == [-6, -4, -2, -1, 0]


def test_an_event_is_sized_and_dated():
    series = 0.03 * (DAYS >= -3) - 0.05 * WEEKENDS + np.random.default_rng(0).normal(0, 0.003, 49)
    move = event.measure(DAYS, series[:, None], np.ones(49), WEEKENDS)
    assert 0.02 < move.low[0] < 0.03 * 39 / 42 < move.high[0] < 0.036
    assert move.p[0] < 0.01
    assert move.began[0] == -3


@pytest.mark.parametrize(("drift", "most"), [(0, 0.05), (0.3, 0.07), (10, 0.09)])
def test_a_series_that_only_drifts_seldom_shows_an_effect(drift, most):
    noise, steps = np.random.default_rng(1).normal(size=(2, 49, 1000))
    move = event.measure(DAYS, noise + drift * steps.cumsum(0), np.ones(49), WEEKENDS)
    assert (move.p < 0.05).mean() < most
