"""A step in a daily series that also has weekends and news days, which move everyone at once."""

from dataclasses import dataclass

import numpy as np

from hustings_models.arrays import Floats, Mask

FEWEST_DAYS_BEFORE = 3
DEGREES = 4
"""Of the Student's t that a day's error follows: no single day can prove much."""
NEWS = np.array([0, 0.7, 1.5, 3, 6, 12, 24])
"""The usual news, in standard errors of sampling. Each size is as likely beforehand."""
STEPS = np.geomspace(1, 16, 9)
BASELINES = np.linspace(-5, 5, 31)
"""Both in standard deviations of a day, with its news."""


@dataclass(frozen=True)
class Series:
    values: Floats
    variances: Floats
    """Of sampling alone; infinite for a day that must be left out."""
    weekend: Mask

    def evidence(self, lag: int) -> float:
        """The log Bayes factor of a rise over the last `lag` days, against no step.

        Weekdays and weekends each have their own baseline. The baselines, the size of the step and
        the size of the news are all averaged out, so that not knowing them costs evidence.
        """
        usable, after = self._days(lag)
        if (usable & ~after).sum() < FEWEST_DAYS_BEFORE or not after.any():
            return 0.0
        news = NEWS[:, None, None, None] ** 2 * np.median(self.variances[usable])
        unit = np.sqrt(news + np.median(self.variances[usable]))
        steps = np.append(0, STEPS)[:, None, None]
        fits = np.zeros((len(NEWS), len(steps)))
        for days in usable & self.weekend, usable & ~self.weekend:
            if (days & ~after).any():
                values = self.values[days] - np.median(self.values[days & ~after])
                errors = values - unit * (BASELINES[:, None] + steps * after[days])
                variances = news + self.variances[days]
                densities = (DEGREES + 1) * np.log1p(errors**2 / variances / DEGREES)
                fit = -(densities + np.log(variances)).sum(-1) / 2 + np.log(unit[..., 0])
                fits += np.logaddexp.reduce(fit, axis=-1)
        by_step = np.logaddexp.reduce(fits, axis=0)
        return float(np.logaddexp.reduce(by_step[1:]) - np.log(len(STEPS)) - by_step[0])

    def step(self, lag: int) -> tuple[float, float]:
        """The step's size and standard error, by weighted least squares.

        >>> values, weekend = np.array([0, 0, 5, 0, 2, 7.0]), np.arange(6) % 3 == 2
        >>> np.round(Series(values, np.ones(6), weekend).step(2), 3).tolist()
        [2.0, 0.894]
        """
        usable, after = self._days(lag)
        if not after.any() or not (usable & ~after).any():
            return 0.0, np.inf
        weights = self.variances[usable] ** -0.5
        terms = np.column_stack([after, np.ones_like(after), self.weekend])[usable]
        solver = np.linalg.pinv(terms * weights[:, None])
        fitted = solver @ (self.values[usable] * weights)
        errors = (self.values[usable] - terms @ fitted) * weights
        dispersion = max(errors @ errors / max(usable.sum() - len(fitted), 1), 1)
        return float(fitted[0]), float(np.sqrt(dispersion * solver[0] @ solver[0]))

    def _days(self, lag: int) -> tuple[Mask, Mask]:
        usable = np.isfinite(self.variances)
        return usable, usable & (np.arange(len(usable)) >= len(usable) - lag)
