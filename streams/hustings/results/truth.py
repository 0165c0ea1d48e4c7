"""Score a source's predictions against people whose party is known."""

from dataclasses import replace

import polars as pl

from hustings.engine.source import Diagnostics
from hustings.sources import event_type
from hustings.sources.accuracy import assess
from hustings_models.disclosure import publishable


def score_truth(
    source: str, predictions: pl.DataFrame, truth: pl.DataFrame, parties: list[str]
) -> Diagnostics:
    """Someone who was never seen counts as a miss. A party outside the campaign is left out."""
    user = event_type(source).normalise_user(pl.col("user"))
    answers = truth.select(
        user, predicted=pl.col("party").replace_strict(parties, range(len(parties)), default=None)
    ).drop_nulls()
    if answers.is_empty():
        return Diagnostics(
            notes=("The truth file names nobody who supports a party of the campaign.",)
        )
    guesses = predictions.select(user, *parties).unique("user", keep="first")
    both = answers.join(guesses, "user", "left")
    confidences = both.select(parties).cast(pl.Float64).to_numpy()
    found = assess(source, "hustings", confidences, both["predicted"].to_numpy(), parties)
    bins = found.tables["calibration"]
    bins = bins.filter(publishable(bins["users"].to_numpy(), float(bins["users"].sum())))
    return replace(found, tables=found.tables | {"calibration": bins})
