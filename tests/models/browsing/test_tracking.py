from datetime import date

import numpy as np
import pytest

from hustings_models.browsing import turnover
from hustings_models.browsing.classifier import Classifier
from hustings_models.browsing.first_visits import FirstVisits
from hustings_models.browsing.paper import headcount
from hustings_models.counts import Counts, History, Scores
from hustings_models.logistic import Logistic
from hustings_models.vocabulary import Vocabulary

DAY = date(2026, 4, 6)


def day(confidences):
    users = np.array(sorted(confidences), np.uint64)
    second = np.array([confidences[user] for user in users.tolist()])
    return Scores(users, np.zeros(len(users), int), np.column_stack([1 - second, second]))


def test_jaccard_distance():
    days = [day(dict.fromkeys(users, 0.5)) for users in ([7], [1, 2, 3], [2, 3, 4, 5])]
    assert turnover.jaccard(turnover.tally(days, 2))[:2] == pytest.approx([1 - 2 / 5, 1])


def test_the_head_count_uses_panel_weights():
    sums = headcount.tally(day({1: 0.9, 2: 0.2, 3: 0.4}), np.array([6.0, 1, 1]), 2)
    assert sums["labels"][-1].tolist() == [2, 6]


def visits(*pairs):
    return Counts.of(*np.array(pairs).T)


def test_only_a_first_visit_counts_and_only_among_the_sites_not_yet_seen():
    rates = np.array([[0.6, 0.1], [0.1, 0.3], [0.3, 0.6]], np.float32)
    model = FirstVisits(DAY, Vocabulary(np.arange(3)), rates, np.ones((1, 3)), np.ones((1, 3)))
    today = visits((1, 0), (1, 0), (2, 0), (2, 1))
    [scores], older = model.scores(History(DAY, visits((1, 0), (2, 0)) + today, (today,)))
    assert scores.users.tolist() == [2]
    odds = (0.3 / (0.6 + 0.3 / 2)) / (0.1 / (0.3 + 0.1 / 2))
    assert scores.confidences[0, 1] == pytest.approx(odds / (1 + odds), rel=1e-5)
    assert older.matrix.sum(1).tolist() == [1, 1]


def test_a_site_in_the_news_says_nothing_that_day_and_little_the_next():
    vocabulary, model = Vocabulary(np.arange(2)), None
    classifier = Classifier(vocabulary, Logistic.blank(2, 2), np.zeros((1, 2)))
    history = History(DAY, Counts.empty())
    for number, finders in enumerate([50, 50, 50, 500, 70]):
        sites = np.repeat([0, 1], [5000, finders])
        history = history.then(Counts.of(10_000 * number + np.arange(len(sites)), sites))
        model = FirstVisits.learn(model, classifier, history)
    assert model.weights[:, 0].tolist() == [1] * 5
    assert model.weights[:, 1] == pytest.approx([1, 1, 1, 0, 0], abs=0.05)
