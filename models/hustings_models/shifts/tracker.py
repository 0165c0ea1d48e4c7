"""How opinion has moved, by the sources' readings: the shifts so far, and the drift between them.

A shift is accepted by the Shiryaev-Roberts rule, when its odds pass the number of days over the
rate of false alarms. It is estimated again while its first day is within the readings' week.
"""

from dataclasses import dataclass, field, replace

import numpy as np

from hustings_models.arrays import Floats, Ints, Mask
from hustings_models.counts import DAYS_KEPT
from hustings_models.polls.shares import TINY
from hustings_models.shifts import posterior
from hustings_models.shifts.posterior import Shift, Trust, Witnesses
from hustings_models.shifts.switching import LAGS

NATIONAL_PART, REGIONAL_PART, EARLY_PART = 0.7, 0.2, 0.1
"""Of the rate of false alarms."""
FELT = 0.005
"""A region's shift that moves the nation by this much would pass for a national one."""
CANCELLING = 0.35
"""The part of the weekly changes' variance that is left in their sum, in which each week is added
once and taken away once."""
NATIONAL_DOUBT = 6.0
"""The nation's drift is followed beyond this many times the square that noise would give."""


@dataclass(frozen=True)
class Tracker:
    day: int = 0
    shifts: tuple[Shift, ...] = ()
    suspected: Floats | None = None
    """By lag and party: the posterior mean of a shift that has not been accepted."""
    index: Floats | None = None
    """By days, places and parties: the running sum of the weekly changes, shifts apart."""
    variance: Floats | None = None
    """By place, of the last day's index."""
    trust: dict[str, Trust] = field(default_factory=dict)

    def then(self, day: int, witnesses: Witnesses, rate: float) -> tuple["Tracker", list[Shift]]:
        """One day later, with the shifts that are new. `rate` is a day's chance of a false one."""
        trust = self.trust | {name: trust for name, (_, trust) in witnesses.items()}
        if not witnesses:
            index = None if self.index is None else np.concatenate([self.index, self.index[-1:]])
            return replace(self, day=day, suspected=None, index=index, trust=trust), []
        change, precision = posterior.changes(witnesses)
        known = tuple(_refined(shift, witnesses, day) for shift in self.shifts)
        likeliest, suspected = self.likeliest(day, witnesses)
        places = change.shape[1]
        local = posterior.regional(witnesses, day, _free(known, day, places)[:-1])
        if likeliest and passes(likeliest, rate * NATIONAL_PART):
            new = [next((shift for shift in local if _explains(shift, likeliest)), likeliest)]
        else:
            new = [shift for shift in local if passes(shift, rate * REGIONAL_PART)]
            new = [max(new, key=lambda shift: shift.odds)] if any(map(_is_felt, new)) else new
        suspected = None if any(map(_is_felt, new)) else suspected

        # A week's change is a seventh for each of the days on which it is read.
        weights = (precision[-1] > 0) * _free((*known, *new), day, places) / LAGS
        steps = (weights[:, None] * change[-1]).astype(np.float32)[None]
        index = 0 * steps if self.index is None else self.index
        variance = CANCELLING * weights / np.maximum(precision[-1], TINY)
        variance += 0 if self.variance is None else self.variance
        index = np.concatenate([index, index[-1:] + steps])
        for shift in new:  # what it has added to the index is no drift
            began = max(len(index) - 2 - (day - shift.since), 0)
            paused = ~_free((shift,), day, places)
            index[began:, paused] = index[began, paused]
        return Tracker(day, (*known, *new), suspected, index, variance, trust), new

    def likeliest(self, day: int, witnesses: Witnesses) -> tuple[Shift | None, Floats | None]:
        """Of a new national shift. While an earlier one is still in the days compared, its loser
        cannot lose again, and its gainer can only lose back: the movers would pass for others."""
        [shape] = {reading.likelihood.shape[:3] for reading, _ in witnesses.values()}
        allowed = np.ones(shape, bool)
        for shift in self.shifts:
            if _is_felt(shift) and day - shift.since < DAYS_KEPT:
                back = allowed[:, shift.gainer, shift.loser].copy()
                allowed[:, [shift.loser, shift.gainer]] = allowed[:, :, shift.gainer] = False
                allowed[:, shift.gainer, shift.loser] = back
        return posterior.national(witnesses, day, allowed) or (None, None)

    def since(self, days: Ints, places: Ints, parties: int) -> Floats:
        """By party: how each of these places has moved from each of these days to the last."""
        moved = np.zeros((len(days), parties))
        for shift in self.shifts:
            here = (places == shift.region) | (shift.region < 0)
            felt = (days < shift.since) * np.where(places < 0, shift.part, here)
            moved[:, shift.gainer] += shift.size * felt
            moved[:, shift.loser] -= shift.size * felt
        if self.suspected is not None:
            moved += (days[:, None] < self.day - np.arange(LAGS)) @ self.suspected
        if self.index is not None and self.variance is not None:
            # A weekly change is centred a week before the day on which it is read.
            rows = np.clip(days + LAGS - self.day + len(self.index) - 1, 0, len(self.index) - 1)
            parts = _believed(self.index[-1], self.variance)
            moved += parts[-1] * (self.index[-1, -1] - self.index[rows, -1])
            own = parts[places, None] * (self.index[-1, places] - self.index[rows, places])
            moved += (places >= 0)[:, None] * own
        return moved


def passes(shift: Shift, rate: float) -> bool:
    return rate > 0 and shift.odds > -np.log(rate)


def _explains(local: Shift, national: Shift) -> bool:
    same = (local.loser, local.gainer) == (national.loser, national.gainer)
    return same and local.odds > posterior.WITNESS and 2 * local.part * local.size > national.size


def _is_felt(shift: Shift) -> bool:
    return shift.region < 0 or shift.part * shift.size > FELT


def _free(shifts: tuple[Shift, ...], day: int, places: int) -> Mask:
    """The places that are clear of the shifts in the days compared. Each region is measured against
    the others, so one that moves the nation makes them all seem to move."""
    free = np.ones(places, bool)
    for shift in shifts:
        if day - shift.since < DAYS_KEPT:
            free[slice(None) if shift.region >= 0 and _is_felt(shift) else shift.region] = False
    return free


def _refined(shift: Shift, witnesses: Witnesses, day: int) -> Shift:
    """Its first day may move by one."""
    if day - shift.since >= LAGS:
        return shift
    lags = abs(np.arange(LAGS) - (day - shift.since)) <= 1
    [(places, parties)] = {reading.change.shape[1:] for reading, _ in witnesses.values()}
    if shift.region < 0:
        allowed = np.zeros((LAGS, parties, parties), bool)
        allowed[lags, shift.loser, shift.gainer] = True
        if (fitted := posterior.national(witnesses, day, allowed)) is None:
            return shift
        return replace(fitted[0], size=posterior.chance(fitted[0].odds) * fitted[0].size)
    own = lags[:, None] & (np.arange(places - 1) == shift.region)
    found = posterior.regional(witnesses, day, own)
    return next((s for s in found if (s.loser, s.gainer) == (shift.loser, shift.gainer)), shift)


def _believed(index: Floats, variance: Floats) -> Floats:
    """By place, the James-Stein factor. The regions share one estimate of how far they drift."""
    squares = (index**2).sum(1) / (2 * (index.shape[1] - 1))
    weights = (variance[:-1] > 0) / np.maximum(variance[:-1], TINY) ** 2
    regional = weights @ (squares - variance)[:-1] / max(weights.sum(), TINY)
    regional -= np.sqrt(2 / max(weights.sum(), TINY))  # its standard error
    drift = np.append(np.full(len(weights), regional), squares[-1] - NATIONAL_DOUBT * variance[-1])
    drift = np.maximum(drift, 0)
    return np.asarray(drift / (drift + variance + TINY))
