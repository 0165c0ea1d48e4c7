"""Which terms or sites moved with a shift, among those that may be named in public."""

from collections.abc import Sequence
from functools import lru_cache, partial
from typing import Any

import numpy as np
import polars as pl

from hustings.campaign import Campaign
from hustings.engine.score_cache import ScoreCache
from hustings_models.arrays import Ints, Tally
from hustings_models.counts import DAYS_KEPT, NO_REGION, Counts, History
from hustings_models.shifts.posterior import Shift, Trust, chance, regional
from hustings_models.shifts.reading import Reading
from hustings_models.shifts.tracker import Tracker
from hustings_models.vocabulary import Vocabulary

FOLLOWED = 120
"""Features, shared equally among the parties."""
SHOWN = 6
UNLIKELY = 0.002
"""No evidence is kept of a shift whose chance is below this."""

_reach = ScoreCache[Ints]()


def followed(campaign: Campaign, top_features: pl.DataFrame) -> pl.DataFrame:
    each = max(FOLLOWED // len(campaign.parties), 2)
    telling = top_features.filter(pl.int_range(pl.len()).over("party") < each)
    return telling.unique("feature", keep="first").sort("feature")


@lru_cache(4)
def _vocabulary(features: tuple[int, ...]) -> Vocabulary:
    """The same object for the same features, so that what was selected with it is remembered."""
    return Vocabulary(np.array(features, np.int32))


def tally(features: pl.DataFrame, history: History, places: int) -> Tally:
    """By place and day, the latest first: how many people came, and how many used each feature."""
    vocabulary = _vocabulary(tuple(features["feature"]))
    reach = np.zeros((places, DAYS_KEPT, len(vocabulary) + 1))
    for back, counts in enumerate(reversed(history.days)):
        reach[:, back] = _reach.get(vocabulary, [counts], partial(_day, vocabulary, counts, places))
    return {"reach": reach}


def _day(vocabulary: Vocabulary, counts: Counts, places: int) -> Ints:
    used, width = vocabulary.select(counts.matrix), len(vocabulary) + 1
    firsts = counts.regions.astype(np.int64) % places * width
    cells = np.append(firsts.repeat(np.diff(used.indptr)) + 1 + used.indices, firsts)
    return np.bincount(cells, minlength=places * width).reshape(places, width)


def moved(features: pl.DataFrame, tally: Tally, reading: Reading) -> pl.DataFrame:
    """How far each feature spread or receded, in each place where the source itself
    suspects a shift. `excess` is in standard errors."""
    alone = {"": (reading, Trust(1, reading.shown))}
    nation, _ = Tracker().likeliest(0, alone)
    found = [features.clear().with_columns(region=pl.lit(0), excess=pl.lit(0.0))]
    for shift in (nation, *regional(alone, 0, np.array(True))):
        if shift is None or chance(shift.odds) < UNLIKELY:
            continue
        reach = tally["reach"].sum(0) if shift.region == NO_REGION else tally["reach"][shift.region]
        after, before = reach[: 1 - shift.since].sum(0), reach[1 - shift.since :].sum(0)
        expected = (before + after)[1:] * after[0] / max(before[0] + after[0], 1)
        excess = (after[1:] - expected) / np.sqrt(expected + 1)
        found.append(features.with_columns(region=pl.lit(shift.region), excess=excess))
    return pl.concat(found).drop("feature")


def shown(campaign: Campaign, moved: pl.DataFrame, shift: Shift) -> Sequence[dict[str, Any]]:
    """The gainer's features that spread most, and the loser's that receded most."""
    rose = pl.col("party") == shift.gainer
    party = pl.col("party").replace_strict(dict(enumerate(campaign.party_ids)))
    return (
        moved.filter(pl.col("party").is_in([shift.gainer, shift.loser]), region=shift.region)
        .with_columns(pl.col("excess") * pl.when(rose).then(1).otherwise(-1))
        .filter(pl.col("excess") > 0)
        .sort("excess", "name", descending=[True, False])
        .select("name", party, trend=pl.when(rose).then(pl.lit("up")).otherwise(pl.lit("down")))
        .head(SHOWN)
        .to_dicts()
    )
