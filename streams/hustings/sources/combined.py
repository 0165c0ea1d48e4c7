"""The `combined` source: polls, browsing and posts, joined as aggregates and never per person."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from datetime import date

import numpy as np

from hustings.campaign import Campaign
from hustings.engine.calendar import DAY
from hustings.engine.model_inputs import election
from hustings.engine.shifts.alert import Alert, alert, describe
from hustings.engine.source_state import SourceState, unlogged
from hustings.engine.state_schema import COMBINED, CombinerState, DayResult, SourceProgress
from hustings.sources import tables
from hustings.sources.chances import chance_tables
from hustings.sources.polls import allowed, pooled
from hustings.sources.tracking import confirmed, current, followed
from hustings.store import Change, Store
from hustings_models.disclosure import published
from hustings_models.election import Polls
from hustings_models.polls.observations import only
from hustings_models.shifts.tracker import Tracker


def combine(
    campaign: Campaign, tracker: Tracker, day: date, polls: Polls, days: Mapping[str, DayResult]
) -> tuple[DayResult, Tracker, list[Alert]]:
    """From each source's result for the day. Without polls there are shifts, but no shares."""
    race, polls = election(campaign), allowed(campaign, polls, day)
    reports = {name: result.report for name, result in days.items() if result.report}
    readings = {name: report.reading for name, report in reports.items()}
    found = pooled(campaign, race, polls, day) if len(polls) and day >= campaign.start else None
    polled, polls = (found.opinion, only(polls, ~found.outliers)) if found else (None, polls)
    tracker, new = followed(campaign, tracker, day, readings, polls, polled)
    believed = confirmed(campaign, tracker, polls, polled) if polled else tracker

    moved = {name: report.evidence for name, report in reports.items()}
    alerts = [
        alert(campaign, "shift", day=day, **describe(campaign, shift, day, moved))
        for shift in believed.shifts[len(believed.shifts) - len(new) :]
    ]
    told = tables.movement(campaign, believed, readings)
    if polled is None:
        return DayResult(day, None, tables=told), tracker, alerts

    opinion = polled
    if tracker.index is not None:
        panel = next((result.panel for result in days.values() if result.panel), None)
        opinion = current(campaign, believed, polls, panel)
        told["poll_average"] = tables.poll_average(campaign, polled)
    if not any("chances" in result.tables for result in days.values()):  # the paper's are its own
        told |= chance_tables(campaign, race, opinion)
    # A count that is withheld must not be recoverable by subtraction.
    counts = [published(result.shares.users) for result in days.values() if result.shares]
    users = sum(counts, np.zeros(race.regions + 1, np.int64))
    return DayResult(day, opinion.shares(users), tables=told), tracker, alerts


def combiner_state(store: Store) -> CombinerState:
    return store.get(COMBINED, "tracker", CombinerState) or CombinerState()


def has_begun(state: SourceState) -> bool:
    """Has anything been published to it, if only a watermark?"""
    return any(progress.offset or progress.watermark for progress in state.partitions_progress())


class Combiner:
    """Joins the polls and the sources, as aggregates, once each that has begun has sealed a day."""

    def __init__(self, states: Sequence[SourceState]) -> None:
        self._states, self._store = states, states[0].store
        self.lease = self._store.claim(COMBINED)
        eve = states[0].calendar.eve
        stored = self._store.get(COMBINED, "front", SourceProgress)
        self.sealed = stored.sealed if stored else eve

    def step(self) -> bool:
        reached = {state: state.progress().sealed for state in self._states}
        if max(reached.values()) <= self.sealed:
            return False
        begun = [state for state, last in reached.items() if last > self.sealed or has_begun(state)]
        if min(reached[state] for state in begun) <= self.sealed:
            return False
        names, kept = tuple(state.name for state in begun), combiner_state(self._store)
        tracker, joined, alerts = kept.tracker, [], []
        start = (self.sealed + DAY - begun[0].calendar.first).days
        for results in zip(*(state.sealed(start) for state in begun), strict=False):
            self.sealed = day = results[0].day
            days, polls = dict(zip(names, results, strict=True)), begun[-1].snapshot(day).polls
            result, tracker, raised = combine(begun[0].campaign, tracker, day, polls, days)
            joined.append(result)
            alerts += raised
        put = {
            "front": SourceProgress(self.sealed, self.sealed),
            "tracker": replace(kept, tracker=tracker, sources=kept.sources or names),
        }
        owed = unlogged(self._store, COMBINED, alerts)
        self._store.commit(self.lease, Change(put, {"sealed": joined, "alerts": owed}))
        return True
