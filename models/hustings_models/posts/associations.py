"""Four opinions on how far each term points to each party, and what they say of a user."""

import numpy as np
from scipy.sparse import csr_array

from hustings_models.arrays import Floats, Ints, Mask, Sparse
from hustings_models.posts.corpus import Corpus, worth_keeping
from hustings_models.posts.terms import Kind, kinds, owners, scaled

VIEWS = ("rare lift", "common lift", "ridge", "roster")
KINDS = len(Kind) - 1

# These were chosen by cross-validation on rosters. Halving or doubling any of them matters little.
RARE_PRIOR, COMMON_PRIOR, TELLING_PRIOR = 1.0, 30.0, 6.0
RIDGE = 0.3


def associations(corpus: Corpus, candidates: Mask) -> Floats:
    """Terms by parties by `VIEWS`, learnt from these candidates alone."""
    documents = corpus.documents[np.flatnonzero(candidates)]
    documents = scaled(documents, np.log1p(documents.data))
    members = np.eye(corpus.party_count, dtype=np.float32)[corpus.parties[candidates]]
    spread = np.bincount(documents.indices, minlength=len(corpus.vocabulary))
    kept = worth_keeping(corpus.vocabulary.features, spread)[:, None]

    # A prolific candidate counts for more than a quiet one, but not in proportion.
    volume = np.maximum(documents.sum(axis=1), 1)[:, None]
    uses = documents.T @ (members * np.sqrt(volume.mean() / volume)) * kept
    telling = (log_lift(uses, TELLING_PRIOR).std(axis=1, keepdims=True) + 0.05) * kept
    roster = np.zeros_like(uses)
    roster[corpus.handles_of(candidates)] = 1
    lifts = log_lift(uses, RARE_PRIOR), log_lift(uses, COMMON_PRIOR)
    return np.stack([*lifts, _ridge(documents, members, telling), roster], axis=2)


def log_lift(uses: Floats, prior: float) -> Floats:
    """How much more a party uses each term than all do, after `prior` uses spread evenly.

    >>> log_lift(np.array([[3.0, 1.0], [1.0, 3.0]]), prior=4).round(3).tolist()  # 10/8 and 6/8
    [[0.223, -0.288], [-0.288, 0.223]]
    """
    volume, overall = uses.sum(axis=0), uses.sum(axis=1, keepdims=True)
    heard = volume > 0
    rescaled = uses * (volume.sum() / np.where(heard, volume, 1))
    return np.asarray(np.log((rescaled + prior) / (overall + prior)) * heard)


def normalised(counts: Sparse) -> Sparse:
    """Damp repeated terms, and bring users who say much or little to about one length."""
    damped, rows = np.log1p(counts.data), owners(counts)
    lengths = np.sqrt(1 + np.bincount(rows, damped * damped, counts.shape[0]))
    return scaled(counts, damped / lengths.astype(np.float32)[rows])


def evidence(counts: Sparse, features: Ints, views: Floats) -> Floats:
    """Users by parties by (views times kinds): each view's sum over the terms of each kind."""
    users, (terms, parties, _) = counts.shape[0], views.shape
    counts = normalised(counts)
    rows = owners(counts) * KINDS + kinds(features)[counts.indices] - 1
    by_kind = csr_array((counts.data, (rows, counts.indices)), shape=(users * KINDS, terms))
    sums = (by_kind @ views.reshape(terms, -1)).reshape(users, KINDS, parties, len(VIEWS))
    return np.asarray(sums.transpose(0, 2, 3, 1).reshape(users, parties, len(VIEWS) * KINDS))


def _ridge(documents: Sparse, members: Floats, telling: Floats) -> Floats:
    """Ridge regression from terms to parties, solved in the candidates' space: there are fewer."""
    rows = scaled(documents, documents.data * telling[documents.indices, 0])
    gram = (rows @ rows.T).toarray()
    lengths = np.sqrt(gram.diagonal() + 1e-9)[:, None]
    targets = members * (len(members) / members.shape[1] / np.maximum(members.sum(axis=0), 1))
    targets -= targets.mean(axis=1, keepdims=True)
    dual = np.linalg.solve(gram / lengths / lengths.T + RIDGE * np.eye(len(gram)), targets)
    return np.asarray(rows.T @ (dual / lengths).astype(np.float32) * telling)
