"""One-vs-all logistic models that River trains online and NumPy serves in batches."""

import math
import sys
from dataclasses import dataclass
from importlib.util import LazyLoader, find_spec, module_from_spec
from itertools import pairwise
from typing import Any

import numpy as np
import polars as pl

from hustings_models.arrays import Floats, Sparse


@dataclass(frozen=True)
class Logistic:
    """The weights of a River `LogisticRegression` for each output.

    >>> from scipy.sparse import csr_array
    >>> examples = csr_array(np.tile(np.eye(2), (20, 1)))
    >>> model = Logistic.blank(2, 1).learn(examples, np.tile([[1.0], [0.0]], (20, 1)), rate=0.5)
    >>> (model.margins(examples[:2]) > 0).ravel().tolist()
    [True, False]
    """

    weights: Floats
    """Features by outputs."""
    intercepts: Floats

    @staticmethod
    def blank(features: int, outputs: int) -> "Logistic":
        return Logistic(np.zeros((features, outputs)), np.zeros(outputs))

    def margins(self, examples: Sparse | Floats) -> Floats:
        return np.asarray(examples @ self.weights + self.intercepts)

    def learn(
        self,
        examples: Sparse,
        targets: Floats,
        rate: float,
        l2: float = 0.0,
        intercept_rate: float | None = None,
    ) -> "Logistic":
        """One pass of stochastic gradient descent, in the order given. Targets run from 0 to 1."""
        used = np.flatnonzero(np.bincount(examples.indices, minlength=len(self.weights))).tolist()
        columns, values = examples.indices.tolist(), examples.data.tolist()
        rows: list[dict[Any, float]] = [
            dict(zip(columns[a:b], values[a:b], strict=True))
            for a, b in pairwise(examples.indptr.tolist())
        ]
        weights, intercepts = self.weights.copy(), self.intercepts.copy()
        for output, column in enumerate(targets.T.tolist()):
            model = _resumed(
                dict(zip(used, weights[used, output].tolist(), strict=True)),
                float(intercepts[output]),
                rate,
                rate if intercept_rate is None else intercept_rate,
                l2,
            )
            for row, target in zip(rows, column, strict=True):
                model.learn_one(row, target)
            learned = model.weights
            weights[used, output] = [learned[feature] for feature in used]
            intercepts[output] = model.intercept
        return Logistic(weights, intercepts)

    def step(self, examples: Floats, targets: Floats, importances: Floats) -> "Logistic":
        """One whole step down the weighted sum of the losses, for a model with one output. The
        intercept stays.

        >>> Logistic.blank(1, 1).step(np.array([[2.0]]), np.ones(1), np.ones(1)).weights.tolist()
        [[1.0]]
        """
        table = pl.DataFrame(examples, orient="row")
        weights = dict(zip(table.columns, self.weights[:, 0].tolist(), strict=True))
        model = _resumed(weights, float(self.intercepts[0]), len(table), intercept_rate=0.0)
        model.learn_many(table, pl.Series(targets), pl.Series(importances))
        learned = model.weights
        return Logistic(np.array([[learned[name]] for name in weights]), self.intercepts)


def _resumed(
    weights: dict[Any, float], intercept: float, rate: float, intercept_rate: float, l2: float = 0.0
) -> Any:
    """River is slow to import, which only training pays."""
    _put_off_distributions()
    from river import linear_model, optim
    from river.utils import VectorDict

    class SoftLog(optim.losses.Log):
        """River's log loss rounds a target down to 0 or 1. This one keeps it."""

        def gradient(self, y_true: Any, y_pred: Any) -> Any:
            tanh = np.tanh if isinstance(y_pred, np.ndarray) else math.tanh
            return 0.5 + 0.5 * tanh(0.5 * y_pred) - y_true

    model = linear_model.LogisticRegression(
        optim.SGD(rate),
        loss=SoftLog(),
        l2=l2,
        intercept_init=intercept,
        intercept_lr=intercept_rate,
    )
    model._weights = VectorDict(weights)  # River has no public way to resume from saved weights
    return model


def _put_off_distributions() -> None:
    """Load `river.proba` when it is first used. No logistic model uses it, and the `scipy.stats`
    that it brings takes four fifths of the time to import one."""
    name = "river.proba"
    if name not in sys.modules and (spec := find_spec(name)) and spec.loader:
        spec.loader = LazyLoader(spec.loader)
        module = sys.modules[name] = vars(sys.modules["river"])["proba"] = module_from_spec(spec)
        spec.loader.exec_module(module)
