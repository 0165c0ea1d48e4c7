"""How far to follow each source away from the poll average, judged by the polls that came next."""

from dataclasses import dataclass, field
from itertools import product

import numpy as np

from hustings_models.arrays import Floats, Mask
from hustings_models.disclosure import published
from hustings_models.election import Polls, Shares
from hustings_models.polls.observations import decided, midpoints, only, variances
from hustings_models.polls.opinion import Opinion
from hustings_models.polls.settings import usual_settings
from hustings_models.polls.shares import normalised

WEIGHTS = np.array(list(product((0.0, 0.25, 0.5, 0.75, 1.0), repeat=2)))
"""The candidates: a weight for the panel and one for the posts."""
CONVICTION = 3.0
"""The log odds that it takes to raise a weight from where it starts."""
PATIENCE = 6.0
"""Those that it takes to lose a whole weight, and a quarter of them for half of it. At a flat
price, one unlucky round of polls would take a weight from 1 to 0."""
SURPRISE = 0.015
"""How far the polls of one day may all differ from the best forecast of them."""
DAYS_KEPT = 28
MEMORY_DAYS = 5
"""About how long a poll keeps its weight in the estimate."""


@dataclass(frozen=True)
class Outlook:
    """What was expected on a day."""

    day: int
    polled: Floats
    departures: Floats
    """How far the panel, and then the posts, stood from the poll average."""
    posts: Floats
    """The nation's shares among posts; NaN where there were none."""


@dataclass(frozen=True)
class Blend:
    outlooks: tuple[Outlook, ...] = ()
    likelihood: Floats = field(default_factory=lambda: np.zeros(len(WEIGHTS)))


def blended(
    blend: Blend,
    day: int,
    polls: Polls,
    polled: Opinion,
    stands: Mask,
    visits: Shares,
    posts: Shares,
    start: Floats,
) -> tuple[Shares, Blend, Floats]:
    """The day's shares, the next day's `blend`, and the weights of the panel and the posts."""
    # Those who post are unlike the electorate, so only their movement counts.
    moved = posts.share[-1] - _posts_when_polled(blend, polls) + np.zeros(stands.shape)
    departures = np.nan_to_num([visits.share - polled.share, moved])
    new = (polls.published == day) & ~np.isnan(polls.shares).any(1)
    likelihood = blend.likelihood + _test(blend, only(polls, new))
    chosen = weights(likelihood, start)

    share = normalised(polled.share + np.tensordot(chosen, departures, 1), stands)
    share = np.where(np.isnan(visits.share) | (chosen[0] == 0), polled.shown(share), share)
    low, high = (
        share + poll - polled.share
        + chosen[0] * np.nan_to_num(panel - visits.share - poll + polled.share)
        for poll, panel in zip(polled.interval, (visits.low, visits.high), strict=True)
    )  # fmt: skip
    # A count that is withheld must not be recoverable by subtraction.
    users = published(visits.users) + published(posts.users)
    outlook = Outlook(day, polled.share, departures, posts.share[-1])
    shares = Shares(share, np.clip(low, 0, share), np.clip(high, share, 1), users)
    return shares, Blend((*blend.outlooks, outlook)[-DAYS_KEPT:], likelihood), chosen


def _posts_when_polled(blend: Blend, polls: Polls) -> Floats:
    """The posts' shares on the days of the polls, weighted much as the poll average is."""
    seen = [outlook for outlook in blend.outlooks if not np.isnan(outlook.posts).any()]
    if not seen:
        return np.full(polls.shares.shape[1], np.nan)
    days = midpoints(polls)
    nearest = np.searchsorted([outlook.day for outlook in seen], days).clip(max=len(seen) - 1)
    weights = np.exp((days - days.max()) / MEMORY_DAYS) / _variances(polls)
    return np.asarray(weights @ np.array([o.posts for o in seen])[nearest] / weights.sum())


def _test(blend: Blend, new: Polls) -> Floats:
    """Hold each new poll against what was expected while it was being taken."""
    expected = {outlook.day: outlook for outlook in blend.outlooks}
    new = only(new, np.isin(midpoints(new), list(expected)))
    if not len(new):
        return np.zeros(len(WEIGHTS))
    places = [(expected[day], r) for day, r in zip(midpoints(new), new.regions, strict=True)]
    return fit(
        decided(new) - np.array([outlook.polled[region] for outlook, region in places]),
        np.array([outlook.departures[:, region] for outlook, region in places]),
        _variances(new),
        blend.outlooks[-1].polled[-1],
    )


def _variances(polls: Polls) -> Floats:
    return variances(polls, usual_settings(polls.shares.shape[1]))


def fit(surprises: Floats, departures: Floats, variances: Floats, nation: Floats) -> Floats:
    """The log likelihood of each candidate, given some new polls.

    `surprises` (polls by parties) is how they differ from the poll average of their time, and
    `departures` (polls by sources by parties) how each source did.
    """
    misses = surprises - np.einsum("cs,nsp->cnp", WEIGHTS, departures)
    precision = 1 / variances
    shared = (precision @ misses) ** 2 / (precision.sum() + 1 / SURPRISE**2)
    unit = 4 * nation @ (1 - nation) / (len(nation) - 1)
    return np.asarray(-(precision @ misses**2 - shared).sum(1) / unit / 2)


def weights(likelihood: Floats, start: Floats) -> Floats:
    """A source keeps its starting weight until it has earned or lost some.

    >>> weights(np.zeros(len(WEIGHTS)), np.array([1.0, 0.0])).tolist()
    [1.0, 0.0]
    """
    price = np.where(start < WEIGHTS, CONVICTION, PATIENCE * (start - WEIGHTS) ** 2)
    return np.asarray(WEIGHTS[(likelihood - price.sum(1)).argmax()])
