import numpy as np
import pytest

from hustings_models.counts import NO_REGION, Scores
from hustings_models.shifts import switching
from hustings_models.shifts.volume import flow


def test_a_national_shift_is_one_alert_that_says_who_how_much_and_since_when(crowd):
    people = crowd(days=50)
    moved = people.switch(22, 0.18)
    [(day, shift)] = people.shifts()
    assert (shift.region, shift.gainer, shift.loser) == (NO_REGION, 1, 0)
    assert day <= 24
    assert shift.since == 22
    [final] = people.tracker.shifts
    low, high = final.interval
    assert low < moved < high < 2 * moved


def test_a_shift_in_one_region_is_that_region_s_alone(crowd):
    people = crowd(days=50)
    people.switch(22, 0.6, among=people.region == 2)
    [(_, shift)] = people.shifts()
    assert (shift.region, shift.gainer, shift.loser) == (2, 1, 0)
    assert shift.size == pytest.approx(0.2, abs=0.07)


def test_a_shift_is_sized_by_the_weights_of_those_who_move(crowd):
    people, young = crowd(), np.arange(4000) < 1000
    people.switch(22, 0.6, among=young)
    people.shifts()
    [plain], people.weights = people.tracker.shifts, np.where(young, 2, 2 / 3)
    people.shifts()
    assert people.tracker.shifts[0].size == pytest.approx(2 * plain.size, rel=0.15)


def test_the_only_region_is_the_nation(crowd):
    people = crowd(regions=1)
    people.region[:] = 0
    people.switch(22, 0.3)
    assert [shift.region for _, shift in people.shifts()] == [NO_REGION]


def test_a_second_shift_is_a_second_alert(crowd):
    people = crowd()
    people.switch(18, 0.2)
    people.switch(27, 0.4, among=np.arange(4000) > 2000, to=2)
    assert [shift.gainer for _, shift in people.shifts()] == [1, 2]


def test_a_dozen_defectors_in_a_small_crowd_are_enough(crowd):
    people = crowd(users=150, parties=6, regions=0, sharpness=3)
    people.switch(24, 0.48)
    assert [(shift.gainer, shift.loser) for _, shift in people.shifts()] == [(1, 0)]


def test_a_large_shift_is_not_found_again_when_it_has_left_the_days_compared(crowd):
    people = crowd(days=55)
    people.switch(20, 0.5)
    assert len(people.shifts()) == 1


def test_a_slow_drift_is_followed(crowd):
    people = crowd(users=12_000, days=50)
    for day in range(15, 45):
        people.switch(day, 1, among=np.arange(12_000) // 3 % 200 == day)
    people.shifts()
    [moved] = people.tracker.since(np.array([10]), np.array([NO_REGION]), 3)
    assert moved == pytest.approx([-0.05, 0.05, 0], abs=0.025)


def weekends(people):
    weekend = np.arange(people.days) % 7 >= 5
    people.odds[weekend, :, 1] += 0.5
    people.active[weekend] &= (people.party != 0) | (people.rng.random(4000) < 0.4)


def news(people):
    people.odds[22:25, :, 1] += np.array([1, 0.5, 0.2])[:, None]


def everyone_on_one_subject(people):
    people.odds[22] *= 0.2


def turnover(people):
    people.active[22:, (people.party == 0) & (np.arange(4000) < 2000)] = False


def flood_of_new_accounts(people):
    people.active[:22, :2000] = False
    people.odds[:, :2000, 1] += 5


def outage(people):
    people.active[22:25] = False
    people.active[25, 50:] = False


@pytest.mark.parametrize(
    "event", [weekends, news, everyone_on_one_subject, turnover, flood_of_new_accounts, outage]
)
def test_what_changes_nobody_s_mind_is_no_shift(crowd, event):
    people = crowd()
    event(people)
    assert people.shifts() == []


@pytest.mark.parametrize(
    "retrained",
    [
        lambda odds: 3 * odds,
        lambda odds: odds + np.array([0, 1, 0]),
        lambda odds: odds + 2 * np.sin(99 * odds),
    ],
    ids=["sharper", "moved by a poll", "noisier"],
)
def test_a_retrain_is_no_shift(crowd, retrained):
    assert crowd().shifts(model=lambda day, odds: retrained(odds) if day >= 22 else odds) == []


def test_too_few_people_raise_nothing(crowd):
    people = crowd(users=9, sharpness=20)
    people.switch(22, 1)
    assert people.shifts() == []


def test_nine_people_raise_nothing_however_busy_and_clear_they_are(crowd):
    people = crowd(9, parties=2, regions=0, sharpness=12)
    people.active[:] = True
    people.switch(22, 1)
    assert not people.shifts()


def test_the_tallies_of_shards_add_up(crowd):
    people = crowd(users=300)
    shards = [people.tally(20, among=np.arange(300) % 4 == shard) for shard in range(5)]
    for name, whole in people.tally(20).items():
        np.testing.assert_allclose(sum(shard[name] for shard in shards), whole, atol=1e-9)


def test_one_person_s_likelihood_ratio_by_hand():
    # Sure of party 0 before, and today 9 to 1 for party 1, both less what may stray.
    one, nowhere = np.zeros(1, np.uint64), np.full(1, NO_REGION)
    earlier, today = (Scores(one, nowhere, np.array([c])) for c in ([0.8, 0.2], [0.1, 0.9]))
    prior, likelihood = np.array([0.797, 0.203]), np.array([0.104, 0.896])
    expected = 0.797 * (0.896 - 0.104) / ((0.995 * prior + 0.0025) @ likelihood)
    people, sums = switching.tally([today], earlier, np.ones(1), 1)["ratios"][0, 0, :, 0, 1]
    assert (people.sum(), sums.sum()) == pytest.approx((1, expected), rel=1e-4)


def test_a_quiet_night_is_not_a_stopped_feed():
    day = [0.0] * 6 + [500.0] * 18
    assert flow(np.array(day * 3 + day[:5]))[0] == "normal"
    assert flow(np.array(day * 3 + [0.0] * 7))[0] == "stopped"
    assert flow(np.array([*day * 3, *day[:7], 4000]))[0] == "surging"
    assert flow(np.array(day[:20]))[0] is None
