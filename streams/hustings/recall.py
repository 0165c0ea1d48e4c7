"""A cache in columns, for the hosts and users that come again in every batch."""

import secrets
from collections.abc import Callable
from threading import Lock

import numpy as np
import polars as pl
from numpy.typing import NDArray

MOST_VALUES = 1 << 20


class Recall:
    """Converts a column of text, and each distinct value only once. Null stays null.

    >>> asked = []
    >>> def shout(words):
    ...     asked.extend(words)
    ...     return words.str.to_uppercase()
    >>> recall = Recall(shout, pl.String())
    >>> recall(pl.Series(["a", None, "a"])).to_list(), recall(pl.Series(["b", "a"])).to_list()
    (['A', None, 'A'], ['B', 'A'])
    >>> asked
    ['a', 'b']
    """

    _keys: NDArray[np.uint64]
    """Sorted hashes of the values."""
    _rows: NDArray[np.uint32]
    _answers: pl.Series

    def __init__(self, convert: Callable[[pl.Series], pl.Series], dtype: pl.DataType) -> None:
        self._convert, self._dtype, self._lock = convert, dtype, Lock()
        self._seed = secrets.randbits(63)  # so that nobody can choose two values with one hash
        self._clear()

    @staticmethod
    def each(convert: Callable[[str], object], dtype: pl.DataType) -> "Recall":
        return Recall(
            lambda values: pl.Series(list(map(convert, values.to_list())), dtype=dtype), dtype
        )

    def __call__(self, values: pl.Series) -> pl.Series:
        values = values.cast(pl.String)
        hashes = self._hashes(values)
        order = hashes.argsort()  # searching in order misses the processor's cache far less
        at = np.empty_like(order)
        with self._lock:
            if len(self._keys) > MOST_VALUES:
                self._clear()
            at[order] = np.searchsorted(self._keys[:-1], hashes[order])
            rows, new = self._rows[at], np.flatnonzero(self._keys[at] != hashes)
            if len(new):
                keys, first, inverse = np.unique(
                    hashes[new], return_index=True, return_inverse=True
                )
                rows[new] = len(self._keys) + inverse
                self._remember(keys, self._convert(values.gather(new[first])))
            return self._answers.gather(rows)

    def _remember(self, keys: NDArray[np.uint64], answers: pl.Series) -> None:
        at, known = np.searchsorted(self._keys, keys), len(self._keys)
        self._keys = np.insert(self._keys, at, keys)
        self._rows = np.insert(self._rows, at, np.arange(known, known + len(keys)))
        self._answers = pl.concat([self._answers, answers.cast(self._dtype)], rechunk=True)

    def _clear(self) -> None:
        self._keys = self._hashes(pl.Series([None], dtype=pl.String))
        self._rows = np.zeros(1, np.uint32)
        self._answers = pl.Series([None], dtype=self._dtype)

    def _hashes(self, values: pl.Series) -> NDArray[np.uint64]:
        return values.hash(self._seed).to_numpy()
