"""Candidates posing as voters: small bundles of their posts, read by a model that never saw them.

Most users post a few times, and candidates post hundreds. Whatever is learnt from bundles, and
whatever mistakes are measured on them, hold for quiet users too.
"""

from dataclasses import dataclass

import numpy as np
from scipy.sparse import vstack

from hustings_models.arrays import Floats, Ints, Mask
from hustings_models.posts.associations import KINDS, VIEWS, associations, evidence
from hustings_models.posts.corpus import FOLDS, Corpus

BUNDLE_SIZES = (1, 1, 2, 3, 5, 5, 8, 16, 32)
BUNDLES_PER_FOLD = 300
STALE_GROWTH = 4


@dataclass(frozen=True)
class Trials:
    """A row for each bundle."""

    evidence: Floats
    parties: Ints
    posts: Ints
    candidates: Ints
    """Equal, within a fold, for the bundles of one candidate."""
    folds: Ints
    corpus_sizes: Ints

    @staticmethod
    def none(parties: int) -> "Trials":
        nothing = np.empty(0, np.int64)
        return Trials(np.empty((0, parties, len(VIEWS) * KINDS), np.float32), *[nothing] * 5)

    def __len__(self) -> int:
        return len(self.parties)

    def __add__(self, more: "Trials") -> "Trials":
        return Trials(
            *map(np.concatenate, zip(vars(self).values(), vars(more).values(), strict=True))
        )

    def where(self, keep: Mask) -> "Trials":
        return Trials(*(column[keep] for column in vars(self).values()))

    def refreshed(self, corpus: Corpus, turn: int) -> "Trials":
        """Hold out the next fold anew, and any that the corpus has outgrown."""
        current = self.corpus_sizes * STALE_GROWTH > len(corpus.authors)
        kept = self.where(current & (self.folds != turn % FOLDS))
        return sum((_held_out(corpus, f, turn) for f in range(FOLDS) if f not in kept.folds), kept)


def _held_out(corpus: Corpus, fold: int, turn: int) -> Trials:
    training = corpus.folds != fold
    held = np.flatnonzero(~training & np.isin(corpus.parties, corpus.parties[training]))
    if not len(held):
        return Trials.none(corpus.party_count)
    random = np.random.default_rng([turn, fold])
    authors = np.resize(random.permutation(held), BUNDLES_PER_FOLD)
    sizes = np.minimum(random.choice(BUNDLE_SIZES, len(authors)), corpus.lengths[authors])
    bundles = corpus.bundles(*_drawn(corpus.lengths, authors, sizes, random))
    counts = vstack([bundles, corpus.documents[held]], format="csr")
    candidates = np.append(authors, held)
    return Trials(
        evidence(counts, corpus.vocabulary.features, associations(corpus, training)),
        corpus.parties[candidates],
        np.append(sizes, corpus.lengths[held]),
        candidates,
        np.full(len(candidates), fold),
        np.full(len(candidates), len(corpus.authors)),
    )


def _drawn(
    lengths: Ints, authors: Ints, sizes: Ints, random: np.random.Generator
) -> tuple[Ints, Ints]:
    """So many different posts by each author, and the bundle that each is in."""
    written = lengths[authors]
    bundles = np.repeat(np.arange(len(authors)), written)
    places = np.arange(len(bundles)) - (np.cumsum(written) - written)[bundles]
    posts = (np.cumsum(lengths) - lengths)[authors][bundles] + places
    taken = places < sizes[bundles]
    return posts[np.argsort(bundles + random.random(len(bundles)))[taken]], bundles[taken]
