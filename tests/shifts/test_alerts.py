import json
from datetime import UTC, datetime, time, timedelta
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import polars as pl
import pytest

from hustings.campaign import Campaign, Party
from hustings.engine import shifts
from hustings.engine.model_inputs import polls_by
from hustings.engine.reference_data import ReferenceData
from hustings.engine.shifts import hourly
from hustings.engine.state_schema import DayResult
from hustings.sources.combined import combine
from hustings.store.codec import decode, encode
from hustings_models.counts import Counts, History
from hustings_models.shifts.tracker import Tracker

HOUR = timedelta(hours=1)
LEANINGS = pl.DataFrame({"feature": [0, 1, 2], "name": ["ports", "farms", "hills"]})
SOURCE = SimpleNamespace(
    top_features=lambda model: LEANINGS.with_columns(party=pl.col("feature")),
    earlier=lambda model, history: np.full((len(history.total), 3), 1 / 3),
    weights=lambda model, counts: np.ones(len(counts)),
    shown=1.0,
)


class Run:
    """Crowds whose every event uses the term of the party that it sounds most like."""

    def __init__(self, people, first_day=0, **others):
        self.crowds, self.placebos = {"posts": people, **others}, {}
        self.tracker, self.hourly, self.sealed, self.day = Tracker(), shifts.HourlyState(), [], 0
        parties = tuple(map(Party, ["Harbour", "Meadow", "Summit"]))
        self.campaign = Campaign("c", self.date(first_day), self.date(35), parties, roster=Path())
        self.polls = polls_by(self.campaign, ReferenceData().polls_before(), self.date(0))

    def date(self, day):
        return self.crowds["posts"].start + timedelta(day)

    def report(self, name):
        people = self.crowds[name]
        scores, everyone = people.scores(self.day), np.arange(len(people.party))
        days = tuple(Counts.of(day.users, day.confidences.argmax(1)) for day in scores)
        history = History(self.date(self.day), Counts.of(everyone, 0 * everyone), days)
        tally = shifts.tally(self.campaign, SOURCE, None, history, scores)
        return shifts.report(self.campaign, SOURCE, None, tally, self.placebos.get(name))

    def seal_before(self, day):
        while self.day < day:
            on, results = self.date(self.day), {}
            for name in self.crowds:
                report, self.placebos[name] = self.report(name)
                results[name] = decode(encode(DayResult(on, None, report=report)), DayResult)
            _, tracker, alerts = combine(self.campaign, self.tracker, on, self.polls, results)
            self.tracker, self.day = decode(encode(tracker), Tracker), self.day + 1
            self.sealed += alerts

    def observe(self, hours, volume=None):
        day, campaign = self.date(self.day), self.campaign
        now = datetime.combine(day, time(), UTC) + hours * HOUR
        state, alerts = hourly.volume_alerts(campaign, "posts", self.hourly, now, volume or {})
        state, ended = hourly.settled(campaign, state, self.date(self.day - 1), self.tracker)
        if not volume and hourly.is_due(state, now):
            report, _ = self.report("posts")
            state, alerts = hourly.early_alerts(
                campaign, "posts", state, now, day, report, self.tracker
            )
        self.changed = state is not self.hourly
        self.hourly = decode(encode(state), shifts.HourlyState)
        return [*ended, *alerts]


@pytest.fixture
def debate(crowd):
    people = crowd(regions=0, sharpness=3)
    people.switch(22, 0.4)
    return Run(people)


def test_an_alert_names_the_parties_and_the_terms_that_moved(debate):
    debate.seal_before(30)
    [alert] = json.loads(json.dumps(debate.sealed))
    assert (alert["party"], alert["from"], alert["region"]) == ("Meadow", "Harbour", "national")
    assert alert["since"] == "2026-04-28"
    assert alert["text"].startswith("Meadow has gained from Harbour nationally since 2026-04-28")
    assert {e["name"]: e["trend"] for e in alert["evidence"]} == {"farms": "up", "ports": "down"}


def test_a_shift_that_two_sources_see_is_one_alert_with_the_evidence_of_each(crowd):
    posts, visits = (crowd(users, regions=0, sharpness=3) for users in (4000, 3000))
    for people in posts, visits:
        people.switch(22, 0.2)
    run = Run(posts, visits=visits)
    run.seal_before(30)
    [alert] = run.sealed
    assert (alert["source"], alert["sources"]) == ("combined", ["posts", "visits"])
    assert {item["source"] for item in alert["evidence"]} == {"posts", "visits"}


def test_a_source_that_sees_nothing_does_not_veto_the_other(crowd):
    posts, visits = (crowd(users, regions=0, sharpness=3) for users in (2000, 8000))
    posts.switch(22, 0.3)
    run = Run(posts, visits=visits)
    run.seal_before(25)
    assert [alert["sources"] for alert in run.sealed] == [["posts"]]


def test_days_before_the_start_raise_nothing(debate):
    early = Run(debate.crowds["posts"], first_day=30)
    early.seal_before(30)
    assert early.sealed == []


def test_an_early_alert_is_raised_once_and_becomes_the_shift_s(debate):
    debate.seal_before(21)
    assert debate.observe(20) == []
    debate.seal_before(22)
    [early] = debate.observe(20)
    assert (early["kind"], early["status"], early["party"]) == ("early", "raised", "Meadow")
    assert debate.observe(20.5) == []
    assert not debate.changed
    assert debate.observe(21) == []
    debate.seal_before(23)
    assert debate.observe(1) == []
    assert debate.hourly.pending is None
    assert [alert["thread"] for alert in debate.sealed] == [early["thread"]]


def test_an_early_alert_is_withdrawn_if_the_whole_day_does_not_bear_it_out(debate, crowd):
    debate.seal_before(22)
    assert debate.observe(20)
    debate.crowds["posts"] = crowd(regions=0, sharpness=3)
    debate.seal_before(23)
    assert [alert["status"] for alert in debate.observe(1)] == ["withdrawn"]


def test_a_morning_s_few_vague_posts_are_no_early_sign(crowd):
    run = Run(people := crowd(regions=0, sharpness=3))
    people.odds[22] = 0.3 * people.odds[22] + people.rng.normal(0, 0.8, (4000, 3))
    run.seal_before(22)
    assert run.observe(8) == []


@pytest.mark.parametrize(("events", "status"), [(0, "stopped"), (2000, "surging")])
def test_a_feed_that_stops_or_surges_raises_one_volume_alert(crowd, events, status):
    run = Run(crowd(users=30, regions=0))
    start = datetime.combine(run.date(0), time(), UTC)
    counts = np.r_[np.full(60, 100), np.full(10, events), np.full(5, 100), np.full(5, events)]
    volume = {start + hour * HOUR: int(count) for hour, count in enumerate(counts) if count}
    alerts = [alert for hour in range(81) for alert in run.observe(hour + 0.2, volume)]
    expected = [(status, 60), *[("back", 70)] * (status == "stopped"), (status, 75)]
    assert [(a["status"], a["hour"]) for a in alerts] == [
        (said, (start + hour * HOUR).isoformat()) for said, hour in expected
    ]


def test_a_campaign_s_first_day_is_no_surge(crowd):
    run = Run(crowd(users=30, regions=0), first_day=2)
    start = datetime.combine(run.date(0), time(), UTC)
    volume = {start + hour * HOUR: 5 if hour < 48 else 900 for hour in range(120)}
    assert [alert for hour in range(120) for alert in run.observe(hour + 0.2, volume)] == []


def test_a_gap_that_event_time_jumps_over_is_still_reported(crowd):
    run = Run(crowd(users=30, regions=0))
    start = datetime.combine(run.date(0), time(), UTC)
    volume = {start + hour * HOUR: 100 for hour in range(72) if not 60 <= hour < 66}
    assert run.observe(59.2, volume) == []
    assert [(alert["status"], alert["hour"]) for alert in run.observe(70.2, volume)] == [
        ("stopped", "2026-04-08T12:00:00+00:00"),
        ("back", "2026-04-08T18:00:00+00:00"),
    ]
    assert run.observe(71.2, volume) == []


def test_a_source_with_too_few_people_is_never_credited(crowd):
    people = crowd(regions=0, sharpness=3)
    people.switch(22, 0.4)
    run = Run(people, visits=crowd(8, regions=0))
    run.seal_before(23)
    run.crowds["posts"] = crowd(regions=0, sharpness=3)  # the shift was a false one
    for day in range(24, 29):
        run.seal_before(day)
        assert [(list(s.apparent), s.people > 1000) for s in run.tracker.shifts] == [
            (["posts"], True)
        ]
