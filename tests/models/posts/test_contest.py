import numpy as np
import pytest

from hustings_models.counts import Counts
from hustings_models.logistic import Logistic
from hustings_models.posts import contest
from hustings_models.posts.corpus import Corpus
from hustings_models.posts.terms import TERM_BITS, Kind
from hustings_models.posts.trials import Trials


def corpus(parties, leaning):
    """Ten posts of five words by each candidate. A party's own words come with this chance."""
    random, nothing = np.random.default_rng(0), np.empty(0, np.int32)
    authors = np.repeat(np.arange(len(parties)), 10)
    posts = np.repeat(np.arange(len(authors)), 5)
    own = random.random(len(posts)) < leaning
    words = random.integers(200, size=len(posts)) + 200 * own * (1 + parties[authors[posts]])
    matrix = Counts.of(posts, words + (Kind.WORD << TERM_BITS)).matrix
    return Corpus(matrix, authors, parties, nothing, nothing, nothing, 2)


def test_held_out_candidates_are_read_by_their_words():
    parties = np.arange(40) % 2
    assert (contest.cross_validated(corpus(parties, 0.5)).argmax(axis=1) == parties).all()


@pytest.mark.parametrize("start", [-5, 0.05, 0.3, 5])
def test_trust_settles_in_one_place_wherever_it_was_left(start):
    trials, blank = (
        Trials.none(2).refreshed(corpus(np.arange(40) % 2, 0.2), 0),
        Logistic.blank(contest.FEATURES, 1),
    )
    left = Logistic(blank.weights + start, blank.intercepts)

    fresh, resumed = (
        contest.confidences(contest.learn(m, trials, 0), trials) for m in (blank, left)
    )

    assert np.abs(resumed - fresh).mean() < 0.02


def test_no_trust_is_fitted_to_the_candidates_whom_it_reads(monkeypatch):
    taught, read = [], []
    learn, confidences = contest.learn, contest.confidences

    def learning(model, trials, seed):
        assert not model.weights.any()
        taught.append(set(trials.candidates))
        return learn(model, trials, seed)

    def reading(model, trials):
        read.append(set(trials.candidates))
        return confidences(model, trials)

    monkeypatch.setattr(contest, "learn", learning)
    monkeypatch.setattr(contest, "confidences", reading)

    contest.cross_validated(corpus(np.arange(40) % 2, 0.1))

    assert set.union(*read) == set(range(40))
    assert not any(known & held for known, held in zip(taught, read, strict=True))
