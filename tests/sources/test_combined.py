from datetime import date, timedelta
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from hustings_models.polls.blend import WEIGHTS, Blend, weights

from hustings.campaign import Campaign, Party
from hustings.engine.source import Snapshot
from hustings.sources.combined import combine
from hustings.sources.polls import number
from hustings_models.election import Polls, Shares

START, DAYS = date(2026, 1, 1), np.arange(70)
CAMPAIGN = Campaign("c", START, START + timedelta(69), (Party("a"), Party("b")), polls=Path("p"))
TRUTH = 0.5 + 0.1 * np.sin(DAYS / 5)


def error(posts):
    """Of the combined source's last weeks, with a poll every third day that is five days old."""
    field = np.arange(-6, 70, 3)
    days, polled = number(START) + field, TRUTH[field.clip(0)]
    none, sizes = np.full(len(field), -1), np.full(len(field), 2000.0)
    polls = Polls(none, days, days, days + 5, sizes, none, np.column_stack([polled, 1 - polled]))
    blend, shares = Blend(), []
    for day in DAYS.tolist():
        share = np.array([[posts[day], 1 - posts[day]]])
        sources = {"posts": Shares(share, share, share, np.array([100]))}
        estimate = combine(
            CAMPAIGN, blend, START + timedelta(day), Snapshot(pl.DataFrame(), polls), sources
        )
        blend = estimate.estimator_state
        shares.append(estimate.shares.share[-1, 0])
    return np.abs(shares - TRUTH)[35:].mean()


def test_posts_that_foretell_the_polls_help_and_noise_does_no_harm():
    polls_alone = error(np.full(70, np.nan))
    assert error(TRUTH + 0.2) < 0.6 * polls_alone
    assert error(np.random.default_rng(0).normal(0.5, 0.1, 70)) <= polls_alone + 1e-9


@pytest.mark.parametrize(("misfit", "weight"), [(0, 1.0), (2, 0.75), (6, 0.5), (100, 0.0)])
def test_a_weight_gives_way_by_degrees_as_the_polls_tell_against_it(misfit, weight):
    # The best of -misfit * w² - 6 * (1 - w)² is at w = 6 / (6 + misfit).
    likelihood = -misfit * WEIGHTS[:, 0] ** 2
    assert weights(likelihood, np.array([1.0, 0.0])).tolist() == [weight, 0.0]
