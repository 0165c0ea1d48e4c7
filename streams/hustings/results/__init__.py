"""What a run has produced, as the output folder, the report and the API show it."""

from dataclasses import dataclass, field
from typing import Any

import polars as pl

from hustings.engine.source import Tables

ESTIMATES = pl.Schema(
    {
        "day": pl.Date(),
        "source": pl.String(),
        "region": pl.String(),
        "party": pl.String(),
        "share": pl.Float64(),
        "low": pl.Float64(),
        "high": pl.Float64(),
        "users": pl.Int64(),  # null where it is small, or would give a small one away
    }
)


@dataclass(frozen=True)
class Results:
    """Aggregates only: anything in here may be shown in public."""

    summary: dict[str, Any]
    """As in `summary.json`: the counts, `settings` (the campaign), `sources`, `scores`, `notes`."""
    estimates: pl.DataFrame
    """Sealed days. Where there was too little to go on there is no row."""
    provisional: pl.DataFrame = field(default_factory=ESTIMATES.to_frame)
    """Open days, in the same columns."""
    alerts: list[dict[str, Any]] = field(default_factory=list)
    tables: Tables = field(default_factory=dict)
