"""Floods: near-identical posts by many accounts within a few days.

As in CooRTweet (Righetti and Balluff 2025), accounts are coordinated if they share one thing within
a window of time. As in the Coordination Network Toolkit (Graham, Hames and Alpert 2024), texts are
the same thing if the Jaccard similarity of their words is high. Those compare pairs of posts. Here
MinHash (Broder 1997) proposes seeds, and posts are compared with a template: the words that most
posts near a seed have. Two variants of a text are further from each other than from that.

A signature is a post's set of words, hashed into bits. Fifty accounts each add a word to eight:

>>> words = np.eye(50, BITS, 8, dtype=bool) | (np.arange(BITS) < 8)
>>> floods = find(packed(words), np.arange(50), np.zeros(50, int), np.ones(50))
>>> floods.accounts.tolist(), floods.alerts.tolist()
([50], [True])
>>> floods.match(packed(np.array([words[0], ~words[0]]))).tolist()
[0, -1]
"""

from dataclasses import dataclass, field
from functools import cache, reduce
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from hustings_models.arrays import Floats, Ints, Mask, Users

Signatures: TypeAlias = NDArray[np.uint64]
"""A row of `BITS` bits for each post."""

BITS = 256
WINDOW_DAYS = 3
SIMILAR = 0.4
"""The Jaccard similarity of seven words to the same with three replaced."""
STEPS = (0.3, 0.25), (SIMILAR, 0.5), (SIMILAR, 0.5)
"""From seed to template, as in k-modes: of the posts so similar, keep the words in such a share.
The first step is lenient, to regain words that the seed lacks: 4 of 12 words, in 5 of 16 posts."""
LONGEST_SLOGAN = 6
"""In distinct words, as in "vote him out on November third"."""
MIN_ACCOUNTS = 5
"""Four accounts move a share by about 2 points in the smallest real streams, of 170 voters."""
ALERT_ACCOUNTS, ALERT_SHARE = 40, 0.02
"""An alert needs both, and 2% of the window's accounts can move a share by 2 points. Honest copies
reached 26 accounts among German politicians, and 0.9% of ordinary US users."""
BANDS, BAND_ROWS = 16, 3
"""Posts that are just `SIMILAR` share a band two times in three."""
MAX_SEEDS = 300
"""Bounds the day's work and its floods. The seeds with most accounts near them go first."""


@dataclass(frozen=True)
class Floods:
    templates: Signatures
    accounts: Ints
    """In each flood's busiest window. It is an estimate if the posts were a sample."""
    alerts: Mask
    """Large enough for an alert, for the first time."""
    alerted: Mask
    """Today or before."""
    voices: Users = field(default_factory=lambda: np.empty(0, np.uint64))
    """The hash of the id of each flood's first post, which speaks for them all."""

    @staticmethod
    def none() -> "Floods":
        nothing = np.empty(0, bool)
        return Floods(np.empty((0, BITS // 64), np.uint64), np.empty(0, int), nothing, nothing)

    def match(self, signatures: Signatures) -> Ints:
        """The first flood that each post belongs to, or -1."""
        floods = np.full(len(signatures), -1)
        if len(self.templates):
            index = InvertedIndex(signatures)
            for number in reversed(range(len(self.templates))):
                floods[index.jaccard(_unpacked(self.templates[number])) >= SIMILAR] = number
        return floods


class InvertedIndex:
    """Posts by their words, so that a comparison reads only the words of the template."""

    def __init__(self, signatures: Signatures) -> None:
        self._posts = np.unpackbits(np.ascontiguousarray(_octets(signatures).T), axis=0)
        self._sizes = _sizes(signatures).astype(np.float32)

    def jaccard(self, words: Mask) -> Floats:
        """Each post's similarity to these words."""
        shared = self._posts[words].sum(axis=0, dtype=np.min_scalar_type(words.sum()))
        return np.asarray(shared / (self._sizes + max(int(words.sum()), 1) - shared))


def packed(words: Mask) -> Signatures:
    return np.packbits(words, axis=-1).view("<u8")


def find(
    signatures: Signatures, users: Ints, days: Ints, weights: Floats, last: Floods | None = None
) -> Floods:
    """The floods among posts, none of whose signatures is empty.

    A post's weight is the number of accounts that its own stands for. `last` is yesterday's result.
    """
    index, words = InvertedIndex(signatures), _unpacked(signatures)
    free, tried = np.ones(len(users), bool), np.zeros(len(users), bool)
    templates, sizes = [], []
    seeds = (seed for seed in _seeds(signatures, users) if not tried[seed])
    for _, seed in zip(range(MAX_SEEDS), seeds, strict=False):
        template = words[seed]
        similarities = index.jaccard(template)
        tried |= similarities >= SIMILAR
        for least, share in STEPS:
            close = np.flatnonzero(free & (similarities >= least))
            common = words[close].sum(axis=0) > share * len(close)
            if (common != template).any():
                template, similarities = common, index.jaccard(common)
        near = np.flatnonzero(free & (similarities >= SIMILAR))
        tried[near] = True
        is_slogan = template.sum() <= LONGEST_SLOGAN
        if not is_slogan and _busiest(users[near], days[near]) >= MIN_ACCOUNTS:
            free[near] = False
            templates.append(packed(template))
            sizes.append(_busiest(users[near], days[near], weights[near]))
    found, accounts = np.array(templates, np.uint64).reshape(-1, BITS // 64), np.array(sizes, int)
    large = accounts >= max(ALERT_ACCOUNTS, ALERT_SHARE * _busiest(users, days, weights))
    known = np.zeros(len(found), bool)
    if last:
        known = np.isin(last.match(found), np.flatnonzero(last.alerted))
    return Floods(found, accounts, large & ~known, large | known)


def _octets(signatures: Signatures) -> NDArray[np.uint8]:
    return np.ascontiguousarray(signatures).view(np.uint8)


def _unpacked(signatures: Signatures) -> Mask:
    return np.unpackbits(_octets(signatures), axis=-1).view(bool)


def _sizes(signatures: Signatures) -> Ints:
    return np.asarray(sum(np.bitwise_count(signatures).T.astype(np.int16)))


@cache
def _least_ranks() -> NDArray[np.uint8]:
    """A signature's bytes by their values by permutations: the least rank of a bit that is set."""
    random = np.random.RandomState(0)  # unlike a Generator's, its numbers never change
    ranks = np.array([random.permutation(BITS) for _ in range(BANDS * BAND_ROWS)], np.uint8)
    bits = np.unpackbits(np.arange(256, dtype=np.uint8)[:, None], axis=1)[..., None]
    return np.asarray(np.where(bits, ranks.T.reshape(BITS // 8, 1, 8, -1), BITS - 1).min(axis=2))


def _seeds(signatures: Signatures, users: Ints) -> Ints:
    """Posts by the number of accounts, three or more, that MinHash finds near them."""
    tables = zip(_least_ranks(), _octets(signatures).T, strict=True)
    hashes = reduce(np.minimum, (table.take(values, axis=0) for table, values in tables))
    accounts, pairs = np.unique(users, return_inverse=True)[1], []
    signatures = np.ascontiguousarray(signatures)
    for band in hashes.T.reshape(BANDS, BAND_ROWS, -1):
        # Sorted by bucket, and within it by number. Each is compared with its bucket's first.
        keys = np.ravel_multi_index((*band, np.arange(len(users))), [BITS] * BAND_ROWS + [1 << 32])
        keys.sort()
        posts, starts = keys & (1 << 32) - 1, np.flatnonzero(np.diff(keys >> 32, prepend=-1))
        sizes = np.diff(starts, append=len(keys))
        posts, firsts = posts[(sizes > 1).repeat(sizes)], posts[starts].repeat(sizes * (sizes > 1))
        these, those = signatures.take(posts, axis=0), signatures.take(firsts, axis=0)
        similar = _sizes(these & those) / _sizes(these | those) >= SIMILAR
        pairs.append((firsts * len(users) + accounts[posts])[similar])
    distinct = np.unique(np.concatenate(pairs), return_counts=True)[0]  # slower without counts
    seeds, near = np.unique(distinct // len(users), return_counts=True)
    return seeds[near >= 3][np.argsort(-near[near >= 3], kind="stable")]


def _busiest(users: Ints, days: Ints, weights: Floats | None = None) -> int:
    """The most distinct accounts in any `WINDOW_DAYS` days."""
    weights, most = np.ones(len(users)) if weights is None else weights, 0
    for start in np.unique(days):
        within = (start <= days) & (days < start + WINDOW_DAYS)
        firsts = np.sort(np.unique(users[within], return_index=True)[1])
        most = max(most, round(weights[within][firsts].sum()))
    return most
