import numpy as np
import pytest
from hustings_models.shifts.level import Moments

from hustings_models.counts import NO_REGION
from hustings_models.shifts.volume import flow


def test_a_national_shift_is_one_alert_that_says_who_how_much_and_since_when(crowd):
    people = crowd(days=50)
    moved = people.switch(22, 0.18)
    [(day, shift)] = people.shifts()
    assert (shift.region, shift.gainer, shift.loser) == (NO_REGION, 1, 0)
    assert day <= 24
    assert day - shift.days + 1 == 22
    assert shift.low < moved < shift.high < 2 * moved


def test_a_shift_in_one_region_is_that_region_s_alone(crowd):
    people = crowd(days=50)
    people.switch(22, 0.6, among=people.region == 2)
    [(_, shift)] = people.shifts()
    assert (shift.region, shift.gainer, shift.loser) == (2, 1, 0)
    assert shift.change == pytest.approx(0.2, abs=0.07)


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


def test_five_defectors_in_a_small_crowd_are_enough(crowd):
    people = crowd(users=150, parties=6, regions=0, sharpness=3)
    people.switch(24, 0.2)
    assert [(shift.gainer, shift.loser) for _, shift in people.shifts()] == [(1, 0)]


def test_a_spike_in_switching_is_reported_though_no_share_moves(crowd):
    people = crowd(parties=2)
    people.odds[22:, :400] = people.odds[22:, :400, ::-1].copy()
    [(_, shift)] = people.shifts()
    assert shift.switching
    assert abs(shift.change) < 0.03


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


def test_the_tallies_of_shards_add_up(crowd):
    people = crowd(users=300)
    shards = [people.tally(20, among=np.arange(300) % 4 == shard) for shard in range(5)]
    for name, whole in people.tally(20).items():
        np.testing.assert_allclose(sum(shard[name] for shard in shards), whole, atol=1e-9)


def test_day_effects_come_from_the_same_people():
    # One person goes from 0.1 to 0.3. Another, seen only on the second day, must not count.
    active, scores = np.zeros((15, 2), bool), np.zeros((15, 1, 2))
    active[-2:], scores[-2:, 0] = [[True, False], [True, True]], [[0.1, 0], [0.3, 0.9]]
    effects = Moments.of(active, scores).series(np.zeros(15, bool)).values[:, 0]
    assert effects[-1] - effects[-2] == pytest.approx(0.2)


def test_a_quiet_night_is_not_a_stopped_feed():
    day = [0.0] * 6 + [500.0] * 18
    assert flow(np.array(day * 3 + day[:5]))[0] == "normal"
    assert flow(np.array(day * 3 + [0.0] * 7))[0] == "stopped"
    assert flow(np.array([*day * 3, *day[:7], 4000]))[0] == "surging"
    assert flow(np.array(day[:20]))[0] is None
