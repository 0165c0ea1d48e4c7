from datetime import timedelta
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import polars as pl
import pytest

from hustings.campaign import Campaign, Party
from hustings.engine.calendar import number
from hustings.engine.shifts import Report
from hustings.engine.state_schema import DayResult
from hustings.sources.combined import combine
from hustings_models.election import Polls
from hustings_models.polls.settings import usual_settings
from hustings_models.shifts.calibration import polled_size
from hustings_models.shifts.tracker import Tracker

NO_EVIDENCE = pl.DataFrame(schema={"name": str, "party": int, "region": int, "excess": float})


def combined(people, truth):
    """Each day's result and alerts, with a poll every other day that is six days old."""
    start, parties = people.start, (Party("a"), Party("b"))
    campaign = Campaign("c", start, start + timedelta(people.days), parties, polls=Path("p"))
    field = np.arange(-8, people.days, 2)
    days, polled = number(start) + field, truth[field.clip(0)]
    none, sizes = np.full(len(field), -1), np.full(len(field), 1500.0)
    polls = Polls(none, days, days, days + 6, sizes, none, np.column_stack([1 - polled, polled]))
    tracker, results, alerts = Tracker(), [], []
    for offset, reading in enumerate(people.readings()):
        day = start + timedelta(offset)
        posts = DayResult(day, None, report=Report(reading, NO_EVIDENCE))
        result, tracker, raised = combine(campaign, tracker, day, polls, {"posts": posts})
        results.append(result)
        alerts += raised
    return results, alerts


def line(results):
    return np.array([result.shares.share[-1, 1] for result in results])


def test_the_line_turns_before_the_polls_by_as_much_as_the_alert_says(crowd):
    people = crowd(parties=2, regions=0, days=40, sharpness=3)
    truth = 0.5 + people.switch(22, 0.12) * (np.arange(40) >= 22)
    results, [alert] = combined(people, truth)
    alerted = next(n for n, result in enumerate(results) if str(result.day) == alert["day"])
    assert line(results)[alerted] - line(results)[21] == pytest.approx(alert["change"], abs=0.005)
    assert results[26].tables["poll_average"]["share"].to_list() == [0.5, 0.5]
    assert line(results)[24:] == pytest.approx(truth[24:], abs=0.015)
    assert results[26].tables["chances"].filter(party="b")["chance"].item() > 0.9


def test_a_source_that_misleads_loses_its_weight_and_its_move(crowd):
    people = crowd(parties=2, regions=0, days=50, sharpness=3)
    people.switch(22, 0.2)
    results, _ = combined(people, np.full(50, 0.5))
    assert line(results)[25] > 0.55
    assert line(results)[-1] == pytest.approx(0.5, abs=0.005)
    assert [results[day].tables["blend"]["weight"].item() < 0.1 for day in (25, -1)] == [
        False,
        True,
    ]


def test_how_much_of_a_switch_shows_is_learnt_from_later_polls(crowd):
    people = crowd(parties=2, regions=0, days=50, sharpness=3)
    truth = 0.5 + 2 * people.switch(22, 0.12) * (np.arange(50) >= 22)
    results, _ = combined(people, truth)
    assert results[25].tables["blend"]["shown"].item() == 1
    assert results[-1].tables["blend"]["shown"].item() < 0.8
    assert line(results)[-1] == pytest.approx(truth[-1], abs=0.015)


def test_polls_that_all_omit_a_party_still_size_a_shift_between_others():
    days, none = np.array([95, 105]), np.full(2, -1)
    shares = np.array([[0.55, 0.45, np.nan], [0.5, 0.5, np.nan]])
    polls = Polls(none, days, days, days, np.full(2, 1500.0), none, shares)
    shift, levels = SimpleNamespace(since=100, loser=0, gainer=1), np.array([[0.5, 0.5, 0]])
    size, variance = polled_size(shift, polls, levels, usual_settings(3))
    assert size == pytest.approx(0.05) and variance < 0.05**2


def test_a_calm_source_leaves_the_polls_as_they_are(crowd):
    results, alerts = combined(crowd(parties=2, regions=0), np.full(36, 0.5))
    assert not alerts
    assert line(results) == pytest.approx(0.5, abs=0.003)
