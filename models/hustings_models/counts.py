"""Per-user counters: the only thing that Hustings remembers about a person."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import date, timedelta
from functools import reduce

import numpy as np
from scipy.sparse import csr_array

from hustings_models.arrays import Floats, Ints, Mask, Sparse, Users

FEATURE_BITS = 30
"""A feature (a term, a site, a counter's name) is a hash of this many bits: the most that leaves
room to spare in SciPy's 32-bit indices."""

NO_REGION = UNKNOWN = -1
"""The code of an attribute that was never given. As an index, it is the last group."""
DAYS_KEPT = 15
"""The latest day, and two whole weeks to compare it with."""


@dataclass(frozen=True)
class Counts:
    """A row of hashed features for each user, sorted by pseudonym.

    The matrix is a billion columns wide, so anything that allocates per column (a transpose, a
    column slice, a sparse product) is out. `Vocabulary.select` narrows it first.

    >>> monday = Counts.of(np.array([7, 7, 9]), np.array([1, 1, 2]))
    >>> tuesday = Counts.of(np.array([9, 3]), np.array([2, 5]))
    >>> both = monday + tuesday
    >>> both.users.tolist(), both.matrix.indices.tolist(), both.matrix.data.tolist()
    ([3, 7, 9], [5, 1, 2], [1.0, 2.0, 2.0])
    """

    users: Users
    matrix: Sparse
    regions: Ints
    """Each user's latest region, as an index into the campaign's regions, or `NO_REGION`."""
    weights: Floats
    """Each user's latest panel weight, or NaN where none was given."""
    others: Mapping[str, Ints] = field(default_factory=dict)
    """Each user's latest value of each further attribute, as a code, or `UNKNOWN`."""

    @staticmethod
    def of(users: Ints, features: Ints, values: Floats | None = None) -> "Counts":
        """Sum `values` (1 by default) by user and feature. Fastest when sorted by user."""
        starts = np.ones(len(users), bool)
        starts[1:] = users[1:] != users[:-1]
        distinct, run_rows = np.unique(users[starts].astype(np.uint64), return_inverse=True)
        rows = run_rows.astype(np.int32)[np.cumsum(starts) - 1]
        data = np.ones(len(rows), np.float32) if values is None else values.astype(np.float32)
        shape = len(distinct), 1 << FEATURE_BITS
        matrix = csr_array((data, (rows, features.astype(np.int32))), shape=shape)
        regions = np.full(len(distinct), NO_REGION, np.int32)
        return Counts(distinct, matrix, regions, np.full(len(distinct), np.nan))

    @staticmethod
    def empty() -> "Counts":
        return Counts.of(np.empty(0, np.uint64), np.empty(0, np.int32))

    @property
    def attributes(self) -> dict[str, Ints]:
        """What users can be grouped by: their region, and whatever else their source names."""
        return {"region": self.regions, **self.others}

    def attribute(self, name: str) -> Ints:
        known = self.attributes.get(name)
        return np.full(len(self), UNKNOWN, np.int32) if known is None else known

    def __len__(self) -> int:
        return len(self.users)

    def __add__(self, later: "Counts") -> "Counts":
        if not len(self) or not len(later):
            return self if len(self) else later
        newcomers = later.users[~self.has(later.users)]
        users = np.sort(np.concatenate([self.users, newcomers]), kind="stable")
        old, new = self.spread(users), later.spread(users)
        codes = old.attributes | {
            name: np.where(codes == UNKNOWN, old.attribute(name), codes)
            for name, codes in new.attributes.items()
        }
        weights = np.where(np.isnan(new.weights), old.weights, new.weights)
        return _counts(users, old.matrix + new.matrix, weights, codes)

    @property
    def nbytes(self) -> int:
        sparse = self.matrix.data, self.matrix.indices, self.matrix.indptr
        arrays = self.users, self.weights, *self.attributes.values(), *sparse
        return sum(array.nbytes for array in arrays)

    def has(self, users: Users) -> Mask:
        return _found(users, self.users)

    def where(self, keep: Mask) -> "Counts":
        if keep.all():
            return self
        rows = np.flatnonzero(keep)
        codes = {name: codes[rows] for name, codes in self.attributes.items()}
        return _counts(self.users[rows], self.matrix[rows], self.weights[rows], codes)

    def only(self, users: Users) -> "Counts":
        return self.where(self._among(users))

    def without(self, users: Users) -> "Counts":
        return self.where(~self._among(users))

    def _among(self, users: Users) -> Mask:
        among = np.zeros(len(self), bool)
        among[np.searchsorted(self.users, users[self.has(users)])] = True
        return among

    def spread(self, users: Users) -> "Counts":
        """The same counts, with an empty row for each further user."""
        if len(users) == len(self):
            return self
        rows = np.searchsorted(users, self.users)
        ends = np.zeros(len(users) + 1, self.matrix.indptr.dtype)
        ends[rows + 1] = self.matrix.indptr[1:]
        parts = self.matrix.data, self.matrix.indices, np.maximum.accumulate(ends)
        codes: dict[str, Ints] = {n: np.full(len(users), UNKNOWN, "i4") for n in self.attributes}
        weights = np.full(len(users), np.nan)
        weights[rows] = self.weights
        for name, known in self.attributes.items():
            codes[name][rows] = known
        return _counts(users, csr_array(parts, (len(users), 1 << FEATURE_BITS)), weights, codes)


@dataclass(frozen=True)
class History:
    """What some users did: in all, and on each of the last `DAYS_KEPT` days up to `day`."""

    day: date
    total: Counts
    days: tuple[Counts, ...] = ()
    """Consecutive days, oldest first. The last one is `day`."""

    @property
    def dates(self) -> list[date]:
        return [self.day - timedelta(back) for back in reversed(range(len(self.days)))]

    @property
    def nbytes(self) -> int:
        return sum(counts.nbytes for counts in (self.total, *self.days))

    def then(self, counts: Counts) -> "History":
        """The history one day later."""
        days = (*self.days, counts)[-DAYS_KEPT:]
        return History(self.day + timedelta(1), self.total + counts, days)

    def window(self, length: int, back: int = 0, users: Users | None = None) -> Counts:
        """The sum of `length` days, ending `back` days before the last, for everyone or `users`."""
        end = max(len(self.days) - back, 0)
        days = self.days[max(end - length, 0) : end]
        chosen = days if users is None else (day.only(users) for day in days)
        return reduce(Counts.__add__, chosen, Counts.empty())

    def only(self, users: Users) -> "History":
        return History(self.day, self.total.only(users), tuple(d.only(users) for d in self.days))

    def without(self, users: Users) -> "History":
        days = tuple(day.without(users) for day in self.days)
        return History(self.day, self.total.without(users), days)


@dataclass(frozen=True)
class Scores:
    """What one day's counts say about each user who was active on it."""

    users: Users
    regions: Ints
    confidences: Floats
    """Users by parties. Each row sums to 1."""

    def without(self, users: Users) -> "Scores":
        """`users` are sorted."""
        kept = ~_found(self.users, users)
        return Scores(self.users[kept], self.regions[kept], self.confidences[kept])

    def __add__(self, others: "Scores") -> "Scores":
        """Of two sets of users that do not overlap."""
        order = np.argsort(np.append(self.users, others.users), kind="stable")
        parts = zip(vars(self).values(), vars(others).values(), strict=True)
        return Scores(*(np.concatenate(pair)[order] for pair in parts))


def sum_by(values: Floats, codes: Ints, groups: int) -> Floats:
    """Sums of the rows of `values`, grouped by an attribute. `UNKNOWN` joins the last group.

    >>> sum_by(np.array([1.0, 2.0, 4.0, 8.0]), np.array([0, 1, 0, UNKNOWN]), 3).tolist()
    [5.0, 2.0, 8.0]
    """
    group = codes % groups
    sums = [np.bincount(group, column, groups) for column in np.atleast_2d(values.T)]
    return np.array(sums, float).T.reshape(groups, *values.shape[1:])


def _counts(users: Users, matrix: Sparse, weights: Floats, attributes: dict[str, Ints]) -> Counts:
    return Counts(users, matrix, attributes.pop("region"), weights, attributes)


def _found(users: Users, ordered: Users) -> Mask:
    """A binary search: NumPy's set functions hash, which is many times slower here."""
    return np.searchsorted(ordered, users, "right") > np.searchsorted(ordered, users)
