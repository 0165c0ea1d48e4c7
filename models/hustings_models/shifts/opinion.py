"""Opinion today: the polls give the level, and each is brought up to date by the tracker."""

from dataclasses import replace

import numpy as np

from hustings_models.arrays import Floats
from hustings_models.browsing.regional_correction import Panel, corrected
from hustings_models.election import Election, Polls, Shares
from hustings_models.polls.observations import midpoints, variances
from hustings_models.polls.opinion import Opinion
from hustings_models.polls.pooling import pool
from hustings_models.polls.settings import Settings
from hustings_models.polls.shares import normalised
from hustings_models.shifts.tracker import Tracker

MEMORY_DAYS = 10
"""About how long a poll keeps its weight in the estimate."""


def opinion(
    polls: Polls, election: Election, tracker: Tracker, panel: Panel | None, settings: Settings
) -> Opinion:
    """From at least one poll."""
    found = pool(up_to_date(polls, tracker), election, tracker.day, settings).opinion
    days = midpoints(polls)
    weights = np.exp((days - days.max()) / MEMORY_DAYS) / variances(polls, settings)
    own, common = found.own.copy(), found.common.copy()
    for shift in tracker.shifts:
        unpolled = weights[days < shift.since].sum() / weights.sum()
        variance: Floats = common if shift.region < 0 else own[shift.region]
        variance[..., [shift.loser, shift.gainer]] += shift.variance * unpolled**2
    found = replace(found, own=own, common=common)
    known = 1 if tracker.index is None else len(tracker.index)
    return corrected(found, panel, _lag(tracker, found.share, known), election) if panel else found


def window_up_to_date(shares: Shares, tracker: Tracker, days: int) -> Shares:
    """From the shares over the last so many days, those of the last."""
    moved = normalised(shares.share + _lag(tracker, shares.share, days), shares.share > 0)
    low, high = (np.clip(end + moved - shares.share, 0, 1) for end in (shares.low, shares.high))
    return Shares(moved, low, high, shares.users)


def _lag(tracker: Tracker, shares: Floats, span: int) -> Floats:
    """By place and party: how far opinion stands from its mean over the last so many days."""
    regions = np.append(np.arange(len(shares) - 1), -1)
    days, places = np.meshgrid(tracker.day - np.arange(span), regions)
    moved = tracker.since(days.ravel(), places.ravel(), shares.shape[1])
    return np.asarray(moved.reshape(*days.shape, -1).mean(1))


def up_to_date(polls: Polls, tracker: Tracker) -> Polls:
    """What each poll would have found today, had opinion moved as the tracker has."""
    days = polls.starts, midpoints(polls), polls.ends
    moved = np.mean([tracker.since(day, polls.regions, polls.shares.shape[1]) for day in days], 0)
    change = moved * np.nansum(polls.shares, 1, keepdims=True)
    return replace(polls, shares=np.clip(polls.shares + change, 0, 1))
