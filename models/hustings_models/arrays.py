"""Names for the arrays that the models pass around."""

from typing import TYPE_CHECKING, Any, TypeAlias

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

Floats: TypeAlias = NDArray[np.floating[Any]]
Ints: TypeAlias = NDArray[np.integer[Any]]
Mask: TypeAlias = NDArray[np.bool_]
Users: TypeAlias = NDArray[np.uint64]

if TYPE_CHECKING:
    Sparse: TypeAlias = csr_array[Any, tuple[int, int]]
else:
    Sparse = csr_array

Tally: TypeAlias = dict[str, Floats]
"""Named float64 sums over users. The tallies of disjoint sets of users add up."""
