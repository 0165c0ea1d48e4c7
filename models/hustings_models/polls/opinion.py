"""An estimate of opinion on one day."""

from dataclasses import dataclass

import numpy as np

from hustings_models.arrays import Floats, Ints, Mask
from hustings_models.election import Shares
from hustings_models.polls.shares import interval


@dataclass(frozen=True)
class Opinion:
    """Shares for each region and then the nation, with the two parts of their error."""

    share: Floats
    own: Floats
    """The variance that each row has to itself."""
    common: Floats
    """The variance of the error that moves all rows together."""
    unknown: Mask | None = None
    """The rows that nothing speaks for. Their shares are a vague prior, and are not to be shown."""
    others: float = 0.0
    """The part of all votes that goes to parties outside the campaign."""

    @property
    def variance(self) -> Floats:
        return self.own + self.common

    @property
    def interval(self) -> tuple[Floats, Floats]:
        return interval(self.share, self.variance)

    def shares(self, users: Ints) -> Shares:
        share, low, high = map(self.shown, (self.share, *self.interval))
        return Shares(share, low, high, users)

    def shown(self, values: Floats) -> Floats:
        """The values, with NaN in the unknown rows."""
        return values if self.unknown is None else np.where(self.unknown[:, None], np.nan, values)
