"""The level test: have the same people's mean scores stepped up or down?"""

from dataclasses import dataclass, fields
from typing import Self

import numpy as np
from scipy.special import log_ndtr

from hustings_models.arrays import Floats, Mask, Tally
from hustings_models.election import FEWEST_PEOPLE
from hustings_models.shifts.window import LAGS, Window, split

STEP_VARIANCE = 25.0
"""The prior variance of a step, in squared standard errors: the sizes at which alerts are won."""
TINY = 1e-9


@dataclass(frozen=True)
class Moments:
    """Sums over the people of a place, each measured against their own mean in the window.

    Newcomers and leavers therefore add nothing, and a busy account counts once a day.
    """

    design: Floats
    """Days by days: the normal equations of the days' effects, with the people's eliminated."""
    sums: Floats
    """Days by parties: their right-hand side."""
    squares: Floats
    """Lags by parties: the squares of each person's deviations, summed over the days after."""
    people: Floats
    """Per lag: how many were active both before and after."""
    totals: Floats
    """Per party: the scores."""
    total_squares: Floats
    within_squares: Floats
    """Per party: the squared deviations."""

    @classmethod
    def of(cls, active: Mask, scores: Floats) -> Self:
        seen, scores = active.astype(float), scores.astype(float)
        (days_before, days_after), (before, after) = split(seen), split(scores)
        days = np.maximum(days_before[0] + days_after[0], 1)
        totals = before[0] + after[0]
        means = totals / days
        after -= days_after[:, None] * means
        total_squares = np.einsum("dpu,dpu->p", scores, scores)
        return cls(
            design=np.diag(seen.sum(1)) - (seen / days) @ seen.T,
            sums=scores.sum(2) - seen @ means.T,
            squares=np.einsum("kpu,kpu->kp", after, after),
            people=np.count_nonzero(days_before * days_after, axis=1).astype(float),
            totals=totals.sum(1),
            total_squares=total_squares,
            within_squares=total_squares - np.einsum("pu,pu->p", totals, means),
        )

    @classmethod
    def within(cls, tally: Tally, places: Mask) -> Self:
        return cls(*(tally[field.name][places].sum(0) for field in fields(cls)))

    @property
    def noise(self) -> Floats:
        """Per party: the variance of one person's score from day to day."""
        return np.maximum(self.within_squares, 0) / max(self.design.trace(), 1)

    def series(self, party: int) -> tuple[Floats, Floats]:
        """Each day's effect, up to a constant, and its variance: infinite on too thin a day."""
        weights = self.design.diagonal()
        effects = np.linalg.lstsq(self.design, self.sums[:, party], rcond=TINY)[0]
        variances = (self.noise[party] + TINY) / np.maximum(weights, TINY)
        return effects, np.where(weights > FEWEST_PEOPLE / 4, variances, np.inf)

    def attenuation(self) -> tuple[float, float]:
        """How far a person's score moves when they change sides: at least, and at most.

        At most, all that lastingly tells people's scores apart is their party. If the scores are
        calibrated, the move is their variance as a part of the variance of party itself.
        """
        count = self.totals.sum()
        shares = self.totals / count
        ceiling = 1 - shares @ shares + TINY
        variance = self.total_squares.sum() / count - shares @ shares
        most = np.sqrt(max(variance - self.noise.sum(), 0) / ceiling)
        calibrated = max(variance / ceiling, TINY)
        return float(min(calibrated, most) or calibrated), float(most or calibrated)


def tally(window: Window, regions: int) -> Tally:
    """The moments of each region, then of the people who have none."""
    places = [
        Moments.of(window.active[:, people], window.scores[..., people])
        for people in window.by_region(regions)
    ]
    names = [field.name for field in fields(Moments)]
    return {name: np.array([getattr(place, name) for place in places]) for name in names}


def z_scores(sums: Floats, squares: Floats) -> Floats:
    """The step at each lag, over the root of each person's squared part in it. Places first."""
    after = sums[..., ::-1, :].cumsum(-2)[..., np.array(LAGS) - 1, :]
    return np.asarray(after / np.sqrt(squares + TINY))


def evidence(z: Floats) -> Floats:
    """The log e-value of a rise: a half-normal mixture of self-normalised martingales.

    It holds for any symmetric noise, however uneven between people (de la Peña, 1999).

    >>> np.exp(evidence(np.array([0.0, 4.0]))).round(1).tolist()
    [0.2, 859.6]
    """
    shrunk = z * np.sqrt(STEP_VARIANCE / (1 + STEP_VARIANCE))
    return np.asarray(log_ndtr(shrunk) + shrunk**2 / 2 + np.log(2 / np.sqrt(1 + STEP_VARIANCE)))
