"""Pools the polls into one estimate of opinion, by region, with a state-space model.

The model is that of Jackman's "Pooling the polls", with regions as in Linzer's and The Economist's
forecasts; `docs/polls.md` has the formulas and the references. It is solved afresh for each day
from the polls published by then, so it keeps no state.

>>> days, no_regions = np.array([8, 9, 10]), np.empty(0)
>>> shares = np.array([[0.44, 0.46], [0.46, 0.44], [0.45, 0.45]])
>>> polls = Polls(np.full(3, -1), days, days, days, np.full(3, 1e3), np.arange(3), shares)
>>> pooled = pool(polls, Election(np.empty((0, 2), bool), no_regions, no_regions), day=10)
>>> pooled.opinion.share.round(2).tolist(), round(pooled.opinion.others, 2)
([[0.5, 0.5]], 0.1)
"""

from dataclasses import dataclass, replace

import numpy as np

from hustings_models.arrays import Ints, Mask
from hustings_models.election import Election, Polls
from hustings_models.polls import houses, observations, previous
from hustings_models.polls.design import Layout, Part
from hustings_models.polls.fitting import Fit, Problem, fit
from hustings_models.polls.houses import Houses
from hustings_models.polls.nation import today
from hustings_models.polls.opinion import Opinion
from hustings_models.polls.settings import Settings, usual_settings
from hustings_models.polls.shares import TINY, ballots, from_angle

OTHERS_DAYS = 14
"""A poll's weight in the share of other parties falls by a factor of e in this time."""


@dataclass(frozen=True)
class Pooled:
    opinion: Opinion
    houses: Houses
    outliers: Mask
    """The polls that were left out for lying too far from the others."""


def pool(polls: Polls, election: Election, day: int, settings: Settings | None = None) -> Pooled:
    """Opinion on the day, from at least one usable poll."""
    settings = settings or usual_settings(election.parties)
    found = _pool(polls, election, day, settings)
    kept = ~found.outliers
    if polls.ends[kept].max() == polls.ends.max():
        return found
    # Trends and house effects are dated from the newest poll, which must not be an outlier.
    again, outliers = _pool(observations.only(polls, kept), election, day, settings), ~kept
    outliers[kept] = again.outliers
    return replace(again, outliers=outliers)


def _pool(polls: Polls, election: Election, day: int, settings: Settings) -> Pooled:
    has_result = ~np.isnan(previous.leans(election)[:-1])
    running = observations.running(
        polls, ballots(election)[polls.regions], np.array(has_result.any(0))
    )
    unknown = np.append(~has_result.any(1), False)
    unknown[polls.regions] = False
    race, polls = _among(running, election, polls)

    pollsters, house = houses.assign(polls)
    ages = day - np.append(observations.midpoints(polls), polls.ends)
    axis, spans = previous.main_axis(race), np.array(settings.trend_days)
    layout = Layout(ages.min(), max(ages.max(), 1), len(pollsters), axis, spans, settings.trend)
    fitted = fit(_problem(polls, race, day, settings, layout, house), settings)

    # Regions without populations may be any few that happen to be polled.
    whole = np.isfinite(race.populations).any() or (polls.regions >= 0).all()
    now = today(fitted, layout, race, bool(whole), settings.shared_error * settings.shared_multiple)
    pollsters, latest = np.unique(pollsters, return_index=True)
    effects = np.flatnonzero(fitted.problem.parts[:, 0] == Part.HOUSE)[latest]
    slope = 2 * np.sqrt(now.share[-1] * (1 - now.share[-1]))
    widen = np.eye(election.parties)[running]  # gives 0 to those that are not running
    share, own, common = (values @ widen for values in (now.share, now.own, now.common))
    return Pooled(
        Opinion(share, own, common, unknown, _others(polls, fitted)),
        Houses(
            pollsters,
            fitted.mean[effects] * slope @ widen,
            fitted.variance[effects] * slope**2 @ widen,
        ),
        fitted.weights == 0,
    )


def _among(parties: Mask, election: Election, polls: Polls) -> tuple[Election, Polls]:
    last = None if election.previous is None else election.previous[:, parties]
    race = replace(election, stands=election.stands[:, parties], previous=last)
    return race, replace(polls, shares=polls.shares[:, parties])


def _problem(
    polls: Polls, election: Election, day: int, settings: Settings, layout: Layout, house: Ints
) -> Problem:
    asked, has_result = ballots(election)[polls.regions], ~np.isnan(previous.leans(election)[:-1])
    listed = asked & ~np.isnan(polls.shares)
    design = layout.polls(polls.regions, day - (polls.starts + polls.ends) / 2, house)
    return Problem(
        design,
        np.where(listed, polls.shares, np.nan),
        asked & ~listed,
        previous.offsets(election)[polls.regions],
        previous.coverage(election)[polls.regions],
        observations.variances(polls, settings) + (house < 0) * settings.house**2,
        observations.novelty(polls) * observations.credibility(polls),
        observations.sources(polls),
        np.column_stack(list(map(layout.parts, has_result.T, np.array(listed.any(0))))),
        layout.multiples,
        layout.increments,
    )


def _others(polls: Polls, fitted: Fit) -> float:
    """What the recent polls leave over: the national ones, if there are any."""
    problem = fitted.problem
    omitted = (from_angle(fitted.expected) * problem.coverage * problem.omitted).sum(1)
    total = np.nansum(polls.shares, 1) / np.maximum(1 - omitted, TINY)
    kept = fitted.weights > 0
    if (national := kept & (polls.regions < 0)).any():
        kept = national
    weights = np.exp((polls.ends[kept] - polls.ends[kept].max()) / OTHERS_DAYS)
    return float(max(1 - np.average(total[kept], weights=weights), 0))
