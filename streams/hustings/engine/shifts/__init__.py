"""Alerts: shifts at each seal and, live, early warnings and the volume of the feed."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import date, datetime
from typing import Any, TypeAlias

import numpy as np

from hustings.campaign import Campaign, SourceName
from hustings.engine.source import AnySource
from hustings_models.arrays import Tally
from hustings_models.counts import History, Scores

Alert: TypeAlias = dict[str, Any]


@dataclass(frozen=True)
class Watch:
    days: int = 0


@dataclass(frozen=True)
class Vigil:
    hour: int = 0


def tally(
    campaign: Campaign, source: AnySource, model: Any, history: History, scores: Sequence[Scores]
) -> Tally:
    return {"active": np.array([float(len(scores[-1].users) if scores else 0)])}


def detect(
    campaign: Campaign,
    name: SourceName,
    source: AnySource,
    model: Any,
    watch: Watch | None,
    tally: Tally,
    day: date,
) -> tuple[Watch, list[Alert]]:
    return watch or Watch(), []


def observe(
    campaign: Campaign,
    name: SourceName,
    source: AnySource,
    model: Any,
    watch: Watch | None,
    vigil: Vigil | None,
    tally: Tally | None,
    day: date,
    now: datetime,
    volume: Mapping[datetime, int],
    sealed_alerts: Sequence[Alert],
) -> tuple[Vigil, list[Alert]]:
    return vigil or Vigil(), []
