"""Both methods beside the paper's three baselines, on the same people."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import polars as pl
from msgspec.structs import replace

from hustings.campaign import Campaign
from hustings.engine.posts.archive import corpus_of
from hustings.engine.posts.validation import precision
from hustings.engine.stream import Stream
from hustings.errors import InputError
from hustings.inputs import read_truth
from hustings.results.backtest import Report, backtest, silent
from hustings.results.people import predictions
from hustings_models.arrays import Ints
from hustings_models.counts import Counts
from hustings_models.posts import baselines
from hustings_models.posts.features import stats_of
from hustings_models.scoring.people import NONE, Marks


def compare(
    campaign: Campaign, posts: Sequence[Path], truth: Path, report: Report = silent
) -> pl.DataFrame:
    """Precision, recall and F for each model and party, of the users seen before the polls open."""
    parties, answers = campaign.party_ids, read_truth(truth, campaign)
    best, paper = (
        backtest(replace(campaign, method=method), posts, keep_users=True, report=report).kept[0]
        for method in ("best", "paper")
    )
    seen = answers.join(predictions(best, answers["user"]).select("user"), "user")
    seen = seen.with_columns(pseudonym=paper.pseudonyms(seen["user"])).sort("user")
    if seen.is_empty() or paper.served().model is None:
        raise InputError(f"{truth.name}: too few of its users and of the candidates have posted")

    def codes(names: pl.Series) -> Ints:
        return names.replace_strict(parties, range(len(parties)), default=NONE).to_numpy()

    guesses = {
        stream.campaign.method: codes(predictions(stream, seen["user"])["predicted"])
        for stream in (best, paper)
    } | _baselines(paper, seen["pseudonym"])
    actual = codes(seen["party"])
    return pl.concat(
        precision("posts", name, Marks.of(guess, actual, len(parties)), parties)
        for name, guess in guesses.items()
    ).drop("source")


def _baselines(paper: Stream, users: pl.Series) -> dict[str, Ints]:
    lesson, parties = paper.lesson(), len(paper.campaign.parties)
    total = sum((part.total for part in paper.histories(users.to_numpy())), Counts.empty())
    assert lesson and lesson.model
    roster = lesson.model.roster
    corpus = corpus_of(lesson.learner.archive.labelled(roster), roster, parties)
    counts = total.matrix[np.searchsorted(total.users, users.to_numpy())]
    return {
        "sentiment": baselines.sentiment(stats_of(counts, parties)),
        "naive Bayes": baselines.naive_bayes(corpus, counts),
        "chance": baselines.chance(len(users), parties),
    }
