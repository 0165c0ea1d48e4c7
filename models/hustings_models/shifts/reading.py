"""What one source says, on one day, of a shift that began in the last week.

Habit, a poor model and ordinary churn all look like switching, in the placebo days as in the last
ones. So their joint rate is a nuisance parameter, whose posterior comes from today's placebo and
those of earlier days, and a shift is what the last days show beyond it.
"""

from dataclasses import dataclass
from functools import cache

import numpy as np

from hustings_models.arrays import Floats, Mask, Tally
from hustings_models.counts import DAYS_KEPT
from hustings_models.election import MIN_PEOPLE
from hustings_models.polls.shares import TINY, normalised
from hustings_models.shifts.switching import LAGS

SIZES = np.geomspace(0.004, 0.4, 21)
"""Of a shift, as a share of all the people."""
RATES = 0.5 * np.linspace(0, 1, 48) ** 2.5
"""The grid on which the share of people who seem to have switched is fitted."""
USUAL_RATE = 0.02
"""The mean of the nuisance's exponential prior."""
NEWS, NEWS_PART = 0.002, 0.3
"""How far one day's news may move that share: by so much, and by this part of what it usually is.
Over several days it is diluted."""
NOISE, CAUTION = 5.0, 2.0
"""Two standard deviations of a person's log odds on one day; and a factor on the news, which
reaches only those who were active, and them in full."""
NET_NEWS = 0.006
"""The same for the net change, which takes no account of who moved."""
MEMORY, CHANGED = 0.93, 1e-5
"""The part of the earlier placebos that is kept each day, and the chance that they are outdated."""
FIRST_DAYS = 3
"""A feed's first days are no placebo: nothing that people do on them can be told from habit."""
NEGLIGIBLE = 1e-290


@dataclass(frozen=True)
class Reading:
    """Arrays begin with the lag: 0 for a shift that began today. Sizes are as the source shows."""

    usable: Mask
    """Are there enough days, and people, to compare?"""
    likelihood: Floats
    """By loser, gainer and `SIZES`: the log Bayes factor against no shift."""
    change: Floats
    """By place and party: the last days less as many before. The last place is the nation, and a
    region's change is what it has beyond the rest's."""
    precision: Floats
    people: Floats
    """By place. The precision is that of one party's gain at the cost of another."""
    shown: float
    """The part of a real switch that this kind of source is expected to show."""


def read(tally: Tally, placebos: Floats | None, shown: float) -> tuple[Reading, Floats]:
    """The day's reading, and the `placebos` for the next."""
    usable = _usable(tally["heads"]) & (tally["moves"][..., -1].sum(1) >= MIN_PEOPLE)
    curves = _log_likelihoods(*_without_news(tally), normalised(tally["sides"]))
    curves *= tally["weights"][0] / max(tally["weights"][1], TINY)  # Kish's effective sample
    latest, placebo = (curves * usable[:, None, None, None, None]).swapaxes(0, 1)
    earlier = np.zeros(placebo.shape) if placebos is None else placebos
    prior = np.log(np.gradient(RATES)) - RATES / USUAL_RATE
    usual = (1 - CHANGED) * _chances(prior + earlier) + CHANGED * _chances(prior)
    nuisance = _chances(np.log(usual) + placebo)

    seen = (_chances(latest).reshape(LAGS, -1, len(RATES)) @ _kernel()).reshape(*latest.shape, -1)
    marginal = np.log((nuisance[..., None, :] @ seen)[..., 0, :] + NEGLIGIBLE)
    likelihood = (marginal[..., 1:] - marginal[..., :1]).astype(np.float32)
    reading = Reading(usable, likelihood, *_changes(tally, usable), shown)
    # A day is in as many placebos as the lag is long.
    return reading, MEMORY * (earlier + placebo / np.arange(1, LAGS + 1)[:, None, None, None])


def _usable(heads: Floats) -> Mask:
    """From the head counts of the days, the latest first."""
    lags = np.arange(1, LAGS + 1)
    busy = np.flatnonzero(heads >= max(float(np.median(heads[:LAGS])) / 4, 1))
    age = busy.max(initial=-1) + 1
    before = np.append(0, heads.cumsum())
    latest, placebo = before[lags], before[2 * lags] - before[lags]
    alike = np.minimum(latest, placebo) >= np.maximum(np.maximum(latest, placebo) / 4, MIN_PEOPLE)
    return np.asarray(alike & ((2 * lags + FIRST_DAYS <= age) | (age == DAYS_KEPT)))


def _without_news(tally: Tally) -> tuple[Floats, Floats]:
    """The histograms' head counts and mean ratios. News that makes one party's people sound like
    another does the same to that party's own, which a shift does not, and so much is taken out."""
    people, sums = tally["ratios"][:, :, 0], tally["ratios"][:, :, 1]
    heads = np.maximum(tally["margins"][..., -1:], TINY)
    levels = tally["margins"][..., :-1] / heads
    rise = levels[:, 0] - levels[:, 1]
    towards = rise - np.diagonal(rise, 0, 1, 2)[..., None]  # by origin and destination
    chance = NOISE * np.sqrt(np.arange(1, LAGS + 1)[:, None, None] / heads.min(1).mT)
    news = np.minimum(towards, -towards.mT) - chance
    means = np.maximum(sums / np.maximum(people, TINY), -1)
    means[:, 0] = (1 + means[:, 0]) / np.exp(CAUTION * np.maximum(news, 0))[..., None] - 1
    return people, means


def _log_likelihoods(people: Floats, means: Floats, shares: Floats) -> Floats:
    """Of each of the `RATES`. More people cannot leave a party than it has."""
    leaving = np.minimum(RATES / shares[:, None], 0.95)[:, None, None]
    return np.asarray((people[..., None, :] @ np.log1p(means[..., None] * leaving))[..., 0, :])


def _chances(logs: Floats) -> Floats:
    odds = np.exp(logs - logs.max(-1, keepdims=True)) + NEGLIGIBLE
    return np.asarray(odds / odds.sum(-1, keepdims=True))


@cache
def _kernel() -> Floats:
    """By lag: the chance of each rate, given the nuisance and the size, which may be 0."""
    news = (NEWS + NEWS_PART * RATES[:, None]) / np.arange(1, LAGS + 1)[:, None, None, None]
    widths = np.gradient(RATES)[:, None, None]
    gaps = RATES[:, None, None] - np.minimum(RATES[:, None] + np.append(0, SIZES), RATES[-1])
    kernel = widths * np.exp(-(gaps**2) / (news**2 + widths**2 / 12) / 2) + NEGLIGIBLE
    return np.asarray(kernel / kernel.sum(1, keepdims=True)).reshape(LAGS, len(RATES), -1)


def _changes(tally: Tally, usable: Mask) -> tuple[Floats, Floats, Floats]:
    sums = tally["moves"].copy()
    sums[:, -1] = sums.sum(1)
    net, (squares, weight, people) = sums[..., :-3], np.moveaxis(sums[..., -3:], -1, 0)
    clarity = tally["clarity"].max(1, keepdims=True)
    parts = weight / np.maximum(weight[:, -1:], TINY)
    # A place is given the nation's response to a move, and at least its noise.
    response = np.maximum(clarity * parts, TINY)
    noise = np.maximum(squares, squares[:, -1:] * parts) / (2 * (net.shape[-1] - 1)) + TINY
    change, variance = net / response[..., None], noise / response**2
    rest = np.maximum(1 - parts[:, :-1], TINY)
    change[:, :-1] = (change[:, :-1] - change[:, -1:]) / rest[..., None]
    variance[:, :-1] /= rest
    news = NET_NEWS**2 / np.arange(1, LAGS + 1)[:, None]
    enough = usable[:, None] & (people >= MIN_PEOPLE) & (clarity > 0)
    enough[:, :-1] &= people[:, -1:] - people[:, :-1] >= MIN_PEOPLE
    return change * enough[..., None], enough / (variance + news), people
