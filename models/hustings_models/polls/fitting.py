"""Fits the model of opinion with heavy tails, and estimates the sizes of its parts.

Polls have Student's t errors, fitted by iteratively reweighted least squares, and one that is far
out is dropped. Variance components follow MacKay's fixed-point update of the marginal likelihood,
with the settings as their prior. An increment of a walk becomes a step, free to be large, if the
Bayes factor favours it and several pollsters confirm it.

Everything is on the angular scale, arcsin(sqrt(share)), where sampling error does not depend on
the share. So parties that the same polls list have one factorisation between them.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy.special import chdtri

from hustings_models.arrays import Floats, Ints, Mask
from hustings_models.polls.design import Part
from hustings_models.polls.mixed_model import Design, Posterior, solve
from hustings_models.polls.observations import confirmed
from hustings_models.polls.settings import Settings
from hustings_models.polls.shares import TINY, from_angle, to_angle

ESTIMATED = [Part.NATIONAL_DRIFT, Part.REGIONAL_DRIFT, Part.HOUSE, Part.SWING, Part.SPREAD]
"""Polls cannot measure the errors that they share, so those keep their settings."""
SCHEDULE = (False, False, True, False, True)
"""The rounds of reweighting, and which of them update the variances. Those wait until outliers
have lost their weight."""
OUTLIER_CHANCE = 1e-5
"""A poll is dropped if normal errors would lie so far out this rarely."""
STEP = 0.05
"""The standard deviation of a step."""
STEP_LOG_ODDS = 4.0
"""Against a step on any one day: about one in an eight-week campaign."""
MAX_STEPS = 3
MIN_SCALE = 0.7
"""Polls that agree better than sampling allows have herded, and are no more precise for it."""


@dataclass(frozen=True)
class Problem:
    """The rows are the polls."""

    design: Design
    shares: Floats
    """Polls by parties, as reported. NaN where the poll says nothing of the party."""
    omitted: Mask
    """Where that is because the poll left out a party that is on the ballot."""
    offsets: Floats
    """The angles that the last election leads one to expect."""
    coverage: Floats
    """The part of the poll's population that can vote for the party."""
    noise: Floats
    """Each poll's variance."""
    importance: Floats
    """The part of its precision that each poll is granted."""
    sources: Ints
    parts: Ints
    """Effects by parties: the variance component."""
    multiples: Floats
    increments: Mask
    """The effects that may be steps."""

    @cached_property
    def listed(self) -> Mask:
        return ~np.isnan(self.shares)

    @cached_property
    def groups(self) -> list[list[int]]:
        """The parties whose equations differ only in what was observed."""
        alike: dict[bytes, list[int]] = {}
        for party, columns in enumerate(zip(self.listed.T, self.parts.T, strict=True)):
            alike.setdefault(b"".join(column.tobytes() for column in columns), []).append(party)
        return list(alike.values())

    def angles(self, expected: Floats) -> Floats:
        """A poll that omits a party is taken to agree with the expected share for that party."""
        rest = (from_angle(expected) * self.coverage * self.omitted).sum(1, keepdims=True)
        shares = np.nan_to_num(self.shares)
        shares *= np.maximum(1 - rest, 0) / np.maximum(shares.sum(1, keepdims=True), TINY)
        return to_angle(shares / self.coverage)


@dataclass(frozen=True)
class Fit:
    problem: Problem
    settings: Settings
    variances: Floats
    """By part."""
    scale: float
    """How much more the polls scatter than their stated variance."""
    weights: Floats
    """Each poll's; 0 for an outlier."""
    angles: Floats
    steps: tuple[int, ...] = ()

    @cached_property
    def prior(self) -> Floats:
        prior = self.variances[self.problem.parts] * self.problem.multiples[:, None]
        prior[list(self.steps)] += STEP**2
        return np.asarray(prior)

    @cached_property
    def posteriors(self) -> list[tuple[list[int], Posterior]]:
        return list(self._solve())

    @cached_property
    def mean(self) -> Floats:
        """Effects by parties."""
        mean = np.empty(self.prior.shape)
        for parties, posterior in self.posteriors:
            mean[:, parties] = posterior.mean
        return mean

    @cached_property
    def variance(self) -> Floats:
        variance = np.empty(self.prior.shape)
        for parties, posterior in self.posteriors:
            variance[:, parties] = posterior.variance[:, None]
        return variance

    @cached_property
    def expected(self) -> Floats:
        """The angles that the fit gives for each poll."""
        return self.problem.design @ self.mean + self.problem.offsets

    def _solve(self) -> Iterator[tuple[list[int], Posterior]]:
        problem = self.problem
        precision = self.weights * problem.importance / (self.scale * problem.noise)
        observed = self.angles - problem.offsets
        for parties in problem.groups:
            rows = precision * problem.listed[:, parties[0]]
            prior = self.prior[:, parties[0]]
            yield parties, solve(problem.design, prior, rows, observed[:, parties])


def fit(problem: Problem, settings: Settings) -> Fit:
    levels = np.nansum(to_angle(problem.shares / problem.coverage) - problem.offsets, axis=0)
    typical = levels / np.maximum(problem.listed.sum(0), 1)
    angles = problem.angles(typical + problem.offsets)
    start = Fit(problem, settings, _variances(settings), 1.0, np.ones(len(angles)), angles)
    robust = _reweighted(_with_steps(start))
    steps = tuple(step for step in robust.steps if _is_step(robust, step))
    return robust if steps == robust.steps else _reweighted(replace(start, steps=steps))


def _variances(settings: Settings) -> Floats:
    sizes = [1.0 if part is Part.FLAT else getattr(settings, part.name.lower()) for part in Part]
    return np.square(sizes) + TINY**2


def _reweighted(fit: Fit) -> Fit:
    problem, tail = fit.problem, fit.settings.tail
    freedom = np.maximum(problem.listed.sum(1) - 1, 1)
    limit = chdtri(np.arange(1, freedom.max() + 1), OUTLIER_CHANCE)[freedom - 1]
    for done, updates in enumerate(SCHEDULE):
        angles = problem.angles(fit.expected) if problem.omitted.any() else fit.angles
        # Pearson's chi-squared, in its angular form.
        misses = (angles - fit.expected) ** 2 * (1 - from_angle(fit.expected))
        misfit = (misses * problem.coverage * problem.listed).sum(1) / problem.noise
        distance = misfit / fit.scale
        weights = (tail + freedom) / (tail + distance)
        if done >= SCHEDULE.index(True) and (distance < limit).any():
            weights *= distance < limit
        variances, scale = fit.variances, fit.scale
        if updates:
            variances, scale = _components(fit, weights * misfit / freedom, weights > 0)
        fit = Fit(problem, fit.settings, variances, scale, weights, angles, fit.steps)
    return fit


def _components(fit: Fit, misfits: Floats, kept: Mask) -> tuple[Floats, float]:
    """Each variance is a sum of squares over the number of effects that the polls determine."""
    problem, weight = fit.problem, fit.settings.prior_weight
    parties = fit.mean.shape[1]
    determined = 1 - fit.variance / fit.prior
    usual = np.ones(fit.mean.shape) * (parties - 1) / parties  # the shares sum to 1
    usual[list(fit.steps)] = 0
    squares, counts = (
        np.bincount(problem.parts.ravel(), (usual * values).ravel(), len(Part))
        for values in (fit.mean**2 / problem.multiples[:, None], determined)
    )
    variances = _variances(fit.settings)
    variances[ESTIMATED] = ((weight * variances + squares) / (weight + counts))[ESTIMATED]
    freedom = max(kept.sum() - determined.sum() / parties, 0)
    return variances, max(float((weight + misfits.sum()) / (weight + freedom)), MIN_SCALE)


def _with_steps(fit: Fit) -> Fit:
    """Forward selection of the increments that might be steps."""
    for _ in range(MAX_STEPS):
        evidence = np.where(fit.problem.increments, _step_evidence(fit), -np.inf)
        evidence[list(fit.steps)] = -np.inf
        ranked = np.argsort(-evidence)[: (evidence > STEP_LOG_ODDS).sum()]
        step = next((int(step) for step in ranked if _seen(fit, step)), None)
        if step is None:
            break
        fit = replace(fit, steps=(*fit.steps, step))
    return fit


def _step_evidence(fit: Fit) -> Floats:
    """For each effect, the log Bayes factor of its being a step against its being as usual."""
    precision = np.maximum(1 / fit.variance - 1 / fit.prior, 0)
    usual = fit.variances[fit.problem.parts] * fit.problem.multiples[:, None]
    score = fit.mean / fit.variance
    plain, step = (
        score**2 / (precision + 1 / prior) - np.log1p(precision * prior)
        for prior in (usual, usual + STEP**2)
    )
    parties = score.shape[1]
    return np.asarray((step - plain).sum(1) / 2 * (parties - 1) / parties)


def _is_step(fit: Fit, step: int) -> bool:
    return bool(_step_evidence(fit)[step] > STEP_LOG_ODDS) and _seen(fit, step)


def _seen(fit: Fit, step: int) -> bool:
    """Do enough pollsters' polls, outliers aside, come after this increment?"""
    after = fit.problem.design.column(step) > 0.5
    return confirmed(fit.problem.sources[after & (fit.weights > 0)], fit.problem.sources)
