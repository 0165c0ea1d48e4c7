"""A linear mixed model, solved exactly by Henderson's equations.

Every effect is independent and normal around 0 beforehand. An observation loads on all the global
effects, on at most one house effect, and on the local effects of at most one region. Regions meet
only through the other effects, so they are eliminated block by block (a Schur complement), and the
cost is linear in their number.

Two observations of one effect, all three with a variance of 1:

>>> none = np.full(2, -1)
>>> design = Design(np.ones((2, 1)), none, 0, np.empty((2, 0)), none, 0)
>>> posterior = solve(design, np.ones(1), np.ones(2), np.array([[1.0], [2.0]]))
>>> posterior.mean.round(3).tolist(), posterior.variance.round(3).tolist()
([[1.0]], [0.333])
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.linalg import cho_solve, cholesky, solve_triangular
from scipy.sparse import csr_array

from hustings_models.arrays import Floats, Ints, Sparse


@dataclass(frozen=True)
class Design:
    """A row for each observation. Effects are ordered: global, houses, then region by region."""

    common: Floats
    """Loadings on the global effects."""
    house: Ints
    """An index into the houses, or -1."""
    houses: int
    local: Floats
    """Loadings on the effects of the row's region."""
    region: Ints
    """An index into the regions, or -1."""
    regions: int

    @cached_property
    def by_house(self) -> Sparse:
        return _scattered(np.ones((len(self.house), 1)), self.house, self.houses)

    @cached_property
    def by_region(self) -> Sparse:
        return _scattered(self.local, self.region, self.regions)

    def __matmul__(self, effects: Floats) -> Floats:
        common, houses, local = np.split(effects, np.cumsum([self.common.shape[1], self.houses]))
        return np.asarray(self.common @ common + self.by_house @ houses + self.by_region @ local)

    def column(self, effect: int) -> Floats:
        """Each row's loading on one effect."""
        size = self.common.shape[1] + self.houses + self.by_region.shape[1]
        return self @ np.eye(1, size, effect).ravel()


@dataclass(frozen=True)
class Posterior:
    mean: Floats
    """Effects by the columns of the observations."""
    root: Floats
    """The Cholesky factor of the precision of the global and house effects."""
    whitener: Floats
    """For each region, the inverse of that factor for its own effects, given those."""
    coupling: Floats
    """The whitened precision between each region's effects and those."""

    @cached_property
    def _inverse_root(self) -> Floats:
        return solve_triangular(self.root, np.eye(len(self.root)), lower=True, check_finite=False)

    @cached_property
    def variance(self) -> Floats:
        """Of each effect."""
        gain = (self.whitener.mT @ self.coupling).reshape(-1, len(self.root))
        local = (self.whitener**2).sum(1).ravel() + ((gain @ self._inverse_root.T) ** 2).sum(1)
        return np.append((self._inverse_root**2).sum(0), local)

    def covariance(self, rows: Design) -> tuple[Floats, Floats]:
        """Of some rows, no two of one region, as `diag(own) + factors @ factors.T`."""
        shared = np.hstack([rows.common, rows.by_house.toarray()])
        own, placed = np.zeros(len(shared)), rows.region >= 0
        white = rows.local[placed, None] @ self.whitener[rows.region[placed]].mT
        own[placed] = (white**2).sum((1, 2))
        shared[placed] -= (white @ self.coupling[rows.region[placed]])[:, 0]
        return own, shared @ self._inverse_root.T


def solve(design: Design, prior: Floats, precision: Floats, observed: Floats) -> Posterior:
    """`prior` has each effect's variance, and `precision` that of each row of `observed`.

    The columns of `observed` are separate problems that have the rest in common.
    """
    common, regions, width = design.common, design.regions, design.local.shape[1]
    first, size = common.shape[1], common.shape[1] + design.houses
    weighted = precision[:, None] * common
    parts = common, design.by_house, design.by_region
    right = np.vstack([part.T @ (precision[:, None] * observed) for part in parts])

    shared = np.diag(1 / prior[:size] + np.append(np.zeros(first), design.by_house.T @ precision))
    shared[:first, :first] += common.T @ weighted
    shared[first:, :first] = design.by_house.T @ weighted  # only the lower triangle is read
    blocks = (design.by_region.T @ (precision[:, None] * design.local)).reshape(
        regions, width, width
    )
    blocks += np.eye(width) / prior[size:].reshape(regions, width, 1)
    with_houses = design.by_region.T @ design.by_house.multiply(precision[:, None])
    cross = np.hstack([design.by_region.T @ weighted, with_houses.toarray()])

    whitener = np.linalg.inv(np.linalg.cholesky(blocks))
    coupling = whitener @ cross.reshape(regions, width, size)
    white = whitener @ right[size:].reshape(regions, width, right.shape[1])
    flat = coupling.reshape(-1, size)
    root = cholesky(shared - flat.T @ flat, lower=True, check_finite=False)
    mean = cho_solve((root, True), right[:size] - flat.T @ white.reshape(right[size:].shape))
    local = whitener.mT @ (white - coupling @ mean)
    return Posterior(np.vstack([mean, local.reshape(right[size:].shape)]), root, whitener, coupling)


def _scattered(values: Floats, group: Ints, groups: int) -> Sparse:
    """Each row's values, in the columns of its group."""
    width, placed = values.shape[1], group >= 0
    columns = group[placed, None].astype(np.int64) * width + np.arange(width)
    starts = np.append(0, np.cumsum(placed * width))
    return csr_array(
        (values[placed].ravel(), columns.ravel(), starts), shape=(len(group), groups * width)
    )
