"""What both methods learn from and serve. Each adds fields of its own."""

from dataclasses import dataclass, field
from functools import cached_property

import polars as pl

from hustings.sources.posts.archive import Archive
from hustings_models.shifts.tracker import Tracker

NAMES = pl.Schema({"feature": pl.Int32(), "name": pl.String()})


@dataclass(frozen=True)
class TrainingState:
    archive: Archive
    names: pl.DataFrame = field(default_factory=NAMES.to_frame)


@dataclass(frozen=True)
class Model:
    roster: pl.DataFrame
    """`user, account, party, id` for each pseudonym of a candidate."""
    profiles: pl.DataFrame
    """`party, rank, feature, name, weight`: each party's most telling terms."""

    @property
    def learnt(self) -> object:
        """Scores are remembered for as long as this part of the model is the same object."""
        return self

    @cached_property
    def top_features(self) -> pl.DataFrame:
        return top_features(self.profiles)


@dataclass(frozen=True)
class EstimatorState:
    tracker: Tracker = field(default_factory=Tracker)


def top_features(profiles: pl.DataFrame) -> pl.DataFrame:
    ranked = profiles.sort("rank", "party").select("feature", "name", "party")
    return ranked.unique("feature", keep="first", maintain_order=True)
