"""The posterior of one shift, given the sources' readings of a day.

A hypothesis is a first day, a loser, a gainer and a size. The sources are independent given that,
each showing a part of the size that is known only roughly.
"""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
from scipy.special import gammaincinv, logsumexp

from hustings_models.arrays import Floats, Mask
from hustings_models.election import INTERVAL
from hustings_models.polls.shares import TINY, normalised
from hustings_models.shifts.reading import NEGLIGIBLE, SIZES, Reading

SIZE_PRIOR = normalised(np.exp(-((np.log(SIZES / 0.035) / 0.8) ** 2) / 2))
REGIONAL_SIZE = 0.08
"""Of a national shift: log-normal about 3.5 points. Of one in a single region: normal."""
UNEVEN = 0.25
"""How far, in logs, the part of one shift that a source shows lies from its usual part."""
BLIND = 0.2
"""The chance that one of several sources misses a shift altogether, so that none has a veto."""
SHIFTS_A_DAY = 1 / 60
"""The prior odds of a shift's beginning on any one day."""
WITNESS = 1.0
"""The log Bayes factor from which a source is credited with having seen a shift."""


@dataclass(frozen=True)
class Trust:
    weight: float
    """The power to which the source's likelihood is raised: 1, unless it has misled."""
    shown: float


Witnesses = Mapping[str, tuple[Reading, Trust]]


@dataclass(frozen=True)
class Shift:
    region: int
    loser: int
    gainer: int
    since: int
    """The likeliest first day."""
    size: float
    variance: float
    odds: float
    """The log Bayes factor, summed over first days and averaged over all else."""
    people: int
    part: float
    """Of the nation's people, the part that lives where it happened."""
    apparent: dict[str, float]
    """The sources that saw it, each with the size that it showed."""

    @property
    def interval(self) -> tuple[float, float]:
        """Of the gamma distribution with its mean and variance."""
        scale = self.variance / max(self.size, TINY) + TINY
        low, high = gammaincinv(self.size / scale + TINY, (1 + INTERVAL * np.array([-1, 1])) / 2)
        return min(float(low * scale), self.size), max(float(high * scale), self.size)


def national(witnesses: Witnesses, day: int, allowed: Mask) -> tuple[Shift, Floats] | None:
    """The likeliest of the hypotheses `allowed`, by lag, loser and gainer. With it, by lag and
    party, the posterior mean of the move that began then, which allows for there being none."""
    parties = allowed.shape[-1]
    usable = np.any([reading.usable for reading, _ in witnesses.values()], axis=0)
    allowed = allowed & usable[:, None, None] & ~np.eye(parties, dtype=bool)
    if not allowed.any():
        return None
    own = {name: _of_real_sizes(*witness) for name, witness in witnesses.items()}
    if len(own) > 1:
        blind, seeing = np.log([BLIND, 1 - BLIND])
        own = {name: np.logaddexp(seeing + logs, blind) for name, logs in own.items()}
    prior = np.log(SIZE_PRIOR / (parties * (parties - 1)))
    joint = np.where(allowed[..., None], sum(own.values()) + prior, -np.inf)
    odds = float(logsumexp(joint))
    chances = np.exp(joint - odds)
    loser, gainer = map(int, np.unravel_index(chances.sum((0, 3)).argmax(), (parties, parties)))
    given = normalised(chances[:, loser, gainer].ravel()).reshape(-1, len(SIZES))
    lag, size = int(given.sum(1).argmax()), float(given.sum(0) @ SIZES)
    heard = {n: logs[lag, loser, gainer] for n, logs in own.items() if witnesses[n][0].usable[lag]}
    seen = {name: witnesses[name][0] for name in _credited(heard, given[lag])}
    shift = Shift(
        *(-1, loser, gainer, day - lag, size, float(given.sum(0) @ (SIZES - size) ** 2), odds),
        round(sum(reading.people[lag, -1] for reading in seen.values())),
        1.0,
        {name: _apparent(reading.likelihood[lag, loser, gainer]) for name, reading in seen.items()},
    )
    flows = chance(odds) * chances @ SIZES
    return shift, flows.sum(1) - flows.sum(2)


def regional(witnesses: Witnesses, day: int, allowed: Mask) -> list[Shift]:
    """Each region's likeliest shift beyond the rest of the nation's, if it has odds above 1."""
    change, precision = (values[:, :-1] for values in changes(witnesses))
    regions, parties = change.shape[1:]
    gains = (change.max(2) - change.min(2)) / 2
    variance = 1 / (precision + 1 / REGIONAL_SIZE**2)
    logs = ((gains * precision) ** 2 * variance + np.log(variance / REGIONAL_SIZE**2)) / 2
    logs = np.where(allowed & (precision > 0), logs, -np.inf)
    odds = np.logaddexp.reduce(logs) - np.log(max(regions, 1) * parties * (parties - 1) / 2)
    found = []
    for region in map(int, np.flatnonzero(odds > 0)):
        at = int(logs[:, region].argmax()), region
        loser, gainer = int(change[at].argmin()), int(change[at].argmax())
        size = float((gains * precision * variance)[at])
        seen = {
            name: reading
            for name, (reading, _) in witnesses.items()
            if reading.change[at][gainer] > reading.change[at][loser]
        }
        people, everyone = np.sum([r.people[at[0], [region, -1]] for r in seen.values()], 0)
        found.append(
            Shift(
                *(region, loser, gainer, day - at[0], size),
                *(float(variance[at]) + (UNEVEN * size) ** 2, float(odds[region])),
                *(round(people), float(people / everyone)),
                {name: size * witnesses[name][1].shown for name in seen},
            )
        )
    return found


def changes(witnesses: Witnesses) -> tuple[Floats, Floats]:
    """The precision-weighted mean of the sources' changes, in real sizes, and its precision."""
    sums, precision = np.zeros(1), np.zeros(1)
    for reading, trust in witnesses.values():
        own = trust.weight * trust.shown**2 * reading.precision
        sums, precision = sums + own[..., None] * reading.change / trust.shown, precision + own
    return sums / np.maximum(precision, TINY)[..., None], precision


def chance(odds: float) -> float:
    """That there is a shift at all."""
    return float(np.exp(-np.logaddexp(0, -odds - np.log(SHIFTS_A_DAY))))


def _of_real_sizes(reading: Reading, trust: Trust) -> Floats:
    """The log likelihood of each real size. One too small for the grid counts as its smallest."""
    shown = np.maximum(trust.shown * SIZES, SIZES[0])
    kernel = np.exp(-((np.log(SIZES / shown[:, None]) / UNEVEN) ** 2) / 2)
    logs = trust.weight * reading.likelihood.astype(float)
    most = logs.max(-1, keepdims=True)
    mixed = np.exp(logs - most) @ (kernel / kernel.sum(1, keepdims=True)).T
    return np.asarray(most + np.log(mixed + NEGLIGIBLE))


def _credited(logs: Mapping[str, Floats], sizes: Floats) -> list[str]:
    odds = {name: float(logsumexp(own, b=normalised(sizes))) for name, own in logs.items()}
    return [name for name, own in odds.items() if own >= min(WITNESS, max(odds.values()))]


def _apparent(likelihood: Floats) -> float:
    return float(normalised(np.exp(likelihood - likelihood.max())) @ SIZES)
