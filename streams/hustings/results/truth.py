"""Score a source's predictions against people whose party is known."""

from dataclasses import replace

import polars as pl

from hustings.engine.posts.validation import assess
from hustings.engine.source import Review
from hustings.inputs.batch import account
from hustings_models.election import FEWEST_PEOPLE


def score_truth(
    source: str, predictions: pl.DataFrame, truth: pl.DataFrame, parties: list[str]
) -> Review:
    """Someone who was never seen counts as a miss. A party outside the campaign is left out."""
    user = account(pl.col("user")) if source == "posts" else pl.col("user")
    answers = truth.select(
        user, predicted=pl.col("party").replace_strict(parties, range(len(parties)), default=None)
    ).drop_nulls()
    if answers.is_empty():
        return Review(notes=("The truth file names nobody who supports a party of the campaign.",))
    guesses = predictions.select(user, *parties).unique("user", keep="first")
    both = answers.join(guesses, "user", "left")
    confidences = both.select(parties).cast(pl.Float64).to_numpy()
    found = assess(source, "hustings", confidences, both["predicted"].to_numpy(), parties)
    bins = found.tables["calibration"].filter(pl.col("users") >= FEWEST_PEOPLE)
    return replace(found, tables=found.tables | {"calibration": bins})
