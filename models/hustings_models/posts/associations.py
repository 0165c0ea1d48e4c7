"""Four opinions on how far each term points to each party, and what they say of a user."""

import numpy as np
from scipy.sparse import csr_array, vstack

from hustings_models.arrays import Floats, Ints, Mask, Sparse
from hustings_models.posts.corpus import Corpus
from hustings_models.posts.terms import Kind, kinds, owners, scaled

VIEWS = ("rare lift", "common lift", "ridge", "roster")
KINDS = len(Kind) - 1

# These were chosen by cross-validation on rosters. The scores are flat around them.
RARE_PRIOR, COMMON_PRIOR, TELLING_PRIOR = 1.0, 30.0, 6.0
RIDGE = 0.3
DENSE_FROM = 16

Labelled = tuple[Sparse, Ints]
"""Users by the terms of the vocabulary, and their parties."""


def associations(corpus: Corpus, candidates: Mask, users: Labelled | None = None) -> Floats:
    """`VIEWS` by parties by terms, learnt from these candidates and users alone."""
    counts, labels = corpus.documents[np.flatnonzero(candidates)], corpus.parties[candidates]
    if users:
        counts, labels = vstack([counts, users[0]], format="csr"), np.append(labels, users[1])
    documents, members = damped(counts), np.eye(corpus.party_count, dtype=np.float32)[labels]
    spread = np.bincount(documents.indices, minlength=len(corpus.vocabulary))
    kept = corpus.worth_keeping(corpus.vocabulary.features, spread)

    # A prolific candidate counts for more than a quiet one, but not in proportion.
    volume = np.maximum(documents.sum(axis=1), 1)[:, None]
    uses = _by_party(members * np.sqrt(volume.mean() / volume), documents) * kept
    telling = (log_lift(uses, TELLING_PRIOR).std(axis=0) + 0.05) * kept
    columns, parties = corpus.handles_of(candidates)
    roster = np.zeros_like(uses)
    roster[parties, columns] = 1
    lifts = log_lift(uses, RARE_PRIOR), log_lift(uses, COMMON_PRIOR)
    return np.stack([*lifts, _ridge(documents, members, telling, spread), roster])


def log_lift(uses: Floats, prior: float) -> Floats:
    """How much more a party uses each term than all do, after `prior` uses spread evenly.

    >>> log_lift(np.array([[3.0, 1.0], [1.0, 3.0]]), prior=4).round(3).tolist()  # 10/8 and 6/8
    [[0.223, -0.288], [-0.288, 0.223]]
    """
    volume, overall = uses.sum(axis=1, keepdims=True), uses.sum(axis=0)
    heard = volume > 0
    rescaled = uses * (volume.sum() / np.where(heard, volume, 1))
    return np.asarray(np.log((rescaled + prior) / (overall + prior)) * heard)


def damped(counts: Sparse) -> Sparse:
    """Saying a thing again adds less each time."""
    return scaled(counts, np.log(1 + counts.data))  # several times quicker than log1p


def lengths(rows: Sparse) -> Floats:
    """A column of divisors that bring users who say much or little to about one length."""
    return np.asarray(np.sqrt(1 + scaled(rows, rows.data**2).sum(axis=1)))[:, None]


def evidence(counts: Sparse, features: Ints, views: Floats) -> Floats:
    """Users by parties by (views times kinds): each view's sum over the terms of each kind."""
    users, parties, rows = counts.shape[0], views.shape[1], damped(counts)
    used, columns = np.unique(rows.indices, return_inverse=True)
    places = owners(rows) * KINDS + kinds(features)[rows.indices] - 1, columns
    by_kind = csr_array((rows.data, places), shape=(users * KINDS, len(used)))
    sums = by_kind @ views.reshape(-1, len(features))[:, used].T
    ordered = sums.reshape(users, KINDS, len(VIEWS), parties).transpose(0, 3, 2, 1)
    return np.asarray(ordered.reshape(users, parties, -1) / lengths(rows)[:, None])


def _ridge(documents: Sparse, members: Floats, telling: Floats, spread: Ints) -> Floats:
    """Ridge regression from terms to parties, solved in the candidates' space: there are fewer."""
    rows = scaled(documents, documents.data * telling.take(documents.indices))
    # A sparse product takes time by the square of a term's spread, so common terms go dense.
    common = spread * DENSE_FROM > len(members)
    dense, rare = rows[:, np.flatnonzero(common)].toarray(), rows[:, np.flatnonzero(~common)]
    gram = dense @ dense.T + (rare @ rare.T).toarray()
    norms = np.sqrt(gram.diagonal() + 1e-9)[:, None]
    targets = members * (len(members) / members.shape[1] / np.maximum(members.sum(axis=0), 1))
    targets -= targets.mean(axis=1, keepdims=True)
    dual = np.linalg.solve(gram / norms / norms.T + RIDGE * np.eye(len(gram)), targets)
    return _by_party(dual / norms, rows) * telling


def _by_party(weights: Floats, documents: Sparse) -> Floats:
    return np.ascontiguousarray(weights.T.astype(np.float32) @ documents)
