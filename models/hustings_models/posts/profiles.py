"""The parties' language models and interaction profiles (section III)."""

import numpy as np

from hustings_models.arrays import Floats, Ints, Mask, Sparse

SMOOTHING = 0.001
TOP_BIGRAMS = 100


def importances(documents: Sparse, members: Mask) -> Floats:
    """Terms by parties: each term's part in the divergence of a party's language from everyone's.

    `documents` is candidates by terms, and `members` candidates by parties.
    """
    belongs = members.astype(float)
    party_counts, party_spread = documents.T @ belongs, documents.sign().T @ belongs
    counts, spread = party_counts.sum(axis=1), party_spread.sum(axis=1)
    everyone, sizes = max(belongs.sum(), 1), np.maximum(belongs.sum(axis=0), 1)

    election = _unit((counts / everyone) * (spread / everyone))[:, None]
    idf = np.log(everyone / np.maximum(spread, 1))[:, None]
    weights = _unit(party_counts * (party_spread / sizes) * idf)
    party = _unit((1 - SMOOTHING) * weights + SMOOTHING * election)
    ratio = np.divide(party, election, out=np.ones_like(party), where=election > 0)
    return np.asarray(party * np.log(ratio))


def profile(importance: Floats, bigrams: Mask, markers: Ints) -> Ints:
    """A party's terms, best first: its top bigrams, and its hashtags, handles and leaders."""
    eligible = np.flatnonzero(bigrams & (importance > 1e-12))
    top = eligible[np.argsort(-importance[eligible], kind="stable")[:TOP_BIGRAMS]]
    terms = np.union1d(top, markers)
    return terms[np.argsort(-importance[terms], kind="stable")]


def _unit(weights: Floats) -> Floats:
    total = weights.sum(axis=0)
    return np.asarray(weights / np.where(total > 0, total, 1))
