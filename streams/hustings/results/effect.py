"""Did support move around a day? The week from it against the week before, by place and party."""

from datetime import date, timedelta
from typing import Any

import numpy as np
import polars as pl
from scipy.special import ndtr, ndtri

from hustings.campaign import NATIONAL
from hustings.engine.calendar import number
from hustings.engine.state_schema import COMBINED
from hustings.errors import InputError
from hustings.results import Results
from hustings.sources.tables import SPANS
from hustings_models.arrays import Floats
from hustings_models.election import INTERVAL, Polls
from hustings_models.polls.observations import decided
from hustings_models.polls.settings import usual_settings
from hustings_models.shifts.calibration import POLL_DAYS, polled_step
from hustings_models.shifts.reading import FIRST_DAYS

LEVEL = 0.05
MIN_AFTER, WEEK = SPANS
MIN_BEFORE = MIN_AFTER + FIRST_DAYS
REACH = float(ndtri((1 + INTERVAL) / 2))
"""Of an interval, in standard errors."""


def effect(results: Results, day: date) -> dict[str, Any]:
    """Raises `InputError` where there are too few days on either side."""
    settings, tables = results.summary["settings"], results.tables
    if "change" in tables.get("readings", pl.DataFrame()).columns:
        days, moves = _of_sources(tables["readings"], tables.get("shifts"), day)
        sources = tables["blend"].filter(pl.col("weight") > 0)["source"].unique()
    elif set(results.estimates["source"]) == {COMBINED}:
        days, moves, sources = POLL_DAYS, _of_polls(results, day), pl.Series([COMBINED])
    elif results.summary.get("scores", {}).get("visits", {}).get("informative") is False:
        raise InputError(
            f"nothing to test around {day}: the browsing panel adds nothing to the polls, "
            "and no other source has enough days"
        )
    elif "readings" in tables:
        raise InputError("an earlier release wrote these results: backtest or export them again")
    else:
        moves = pl.DataFrame()
    if moves.is_empty():
        raise InputError(
            f"too little to go on around {day}: with polls alone it takes some on both sides, "
            f"else a source that can read {MIN_BEFORE} days before it and {MIN_AFTER} from it on "
            f"(the campaign runs from {settings['start']} to {settings['end']})"
        )
    parties, national = len(settings["parties"]), pl.col("region") == NATIONAL
    last = min(day + timedelta(days - 1), date.fromisoformat(settings["end"]))
    found = {
        "week": [str(day), str(last)],
        "before": [str(day - timedelta(days)), str(day - timedelta(1))],
        "national": _tested(moves.filter(national), parties),
        "regions": _tested(moves.filter(~national), parties),
    }
    name = sources.item() if len(sources) == 1 else COMBINED
    return {"day": str(day), "level": LEVEL, "sources": {name: found}}


def _of_sources(
    readings: pl.DataFrame, shifts: pl.DataFrame | None, day: date
) -> tuple[int, pl.DataFrame]:
    """The sources' reading of those days. Where a shift began in them, it is that shift."""
    near = readings.filter(pl.col("day") - pl.duration(days=pl.col("days") - 1) == day)
    near = near.filter(pl.col("days") == pl.col("days").max())
    if near.is_empty():
        return 0, near
    days = near["days"][0]
    moves = {
        (region, party): _move(change, error)
        for region, party, change, error in near["region", "party", "change", "error"].rows()
    }
    latest = [] if shifts is None else shifts.filter(day=pl.col("day").max()).to_dicts()
    for shift in (s for s in latest if -days < (s["since"] - day).days < days):
        # It explains what the other parties show. Later polls may have refuted it.
        size, low, high = (shift[name] for name in ("change", "low", "high"))
        known = {"p": shift["p"] if low > 0.001 else 1.0, "began": str(shift["since"])}
        for place, party in moves:
            if place == shift["region"] and moves[place, party]["began"] is None:
                moves[place, party] = _move(0.0, moves[place, party]["error"])
        moves[shift["region"], shift["party"]] = {"change": size, "low": low, "high": high} | known
        moves[shift["region"], shift["from"]] = {
            "change": -size,
            "low": -high,
            "high": -low,
        } | known
    rows = []
    for (region, party), move in moves.items():
        if region != NATIONAL:  # so far it is only what the region has beyond the nation
            nation = moves[NATIONAL, party]
            change = move["change"] + nation["change"]
            reach = float(np.hypot(*((m["high"] - m["low"]) / 2 for m in (move, nation))))
            own = {"low": change - reach, "change": change, "high": change + reach}
            move = move | own if move["began"] else _move(change, reach / REACH) | own
            move["began"] = move["began"] or nation["began"]
        rows.append({"region": region, "party": party, **move})
    return days, pl.DataFrame(rows, infer_schema_length=None).drop("error", strict=False)


def _of_polls(results: Results, day: date) -> pl.DataFrame:
    """Each place's own polls, less their house effects."""
    parties = [party["id"] for party in results.summary["settings"]["parties"]]
    table = results.tables["polls"].join(
        results.tables["houses"], ["pollster", "party"], "left", maintain_order="left"
    )
    rows = []
    for (region,), own in table.group_by("region", maintain_order=True):
        shares, houses = (
            own[name].to_numpy().reshape(-1, len(parties)) for name in ("share", "effect")
        )
        each = own.gather_every(len(parties))
        ends, sizes = each["day"].to_physical().to_numpy(), each["sample_size"].to_numpy() * 1.0
        nobody = np.full(len(each), -1)
        polls = Polls(nobody, ends, ends, ends, sizes, nobody, shares)
        settings = usual_settings(len(parties))
        change, variance = polled_step(polls, np.nan_to_num(houses), number(day), settings)
        if np.isfinite(variance):
            level = decided(polls).mean(0)
            errors = np.sqrt(4 * level * (1 - level) * variance)
            for party, *move in zip(parties, change.tolist(), errors.tolist(), strict=True):
                if not np.isnan(move[0]):
                    rows.append({"region": region, "party": party, **_move(*move)})
    return pl.DataFrame(rows).drop("error", strict=False)


def _move(change: float, error: float) -> dict[str, Any]:
    low, high = change - REACH * error, change + REACH * error
    p = float(2 * ndtr(-abs(change) / error)) if error else 1.0
    return {"change": change, "low": low, "high": high, "p": p, "began": None, "error": error}


def _tested(moves: pl.DataFrame, parties: int) -> list[dict[str, Any]]:
    """With two parties, one's gain is the other's loss, and a region is one test and not two."""
    rows = moves.to_dicts()
    tests = [(move["region"], move["party"] if parties > 2 else None) for move in rows]
    p = {test: move["p"] for test, move in zip(tests, rows, strict=True)}
    adjusted = dict(zip(p, holm(np.array(list(p.values()))).tolist(), strict=True))
    return [
        move
        | {"adjusted_p": adjusted[test], "significant": adjusted[test] < LEVEL}
        | ({} if adjusted[test] < LEVEL else {"began": None})
        for test, move in zip(tests, rows, strict=True)
    ]


def holm(p: Floats) -> Floats:
    """Adjusted so that the chance of any false finding among them all is the stated one.

    >>> holm(np.array([0.04, 0.01, 0.03])).round(2).tolist()
    [0.06, 0.03, 0.06]
    """
    order = np.argsort(p, kind="stable")
    adjusted = np.empty(len(p))
    adjusted[order] = np.maximum.accumulate(p[order] * np.arange(len(p), 0, -1))
    return np.minimum(adjusted, 1)
