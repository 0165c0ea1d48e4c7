"""How the estimates compare with what is known to be true."""

from collections.abc import Iterator

import polars as pl

from hustings.campaign import NATIONAL
from hustings.web.blocks import Block, Figure, Table, View
from hustings.web.charts import INK, MUTED, bars, colour, grids, number, tooltip
from hustings.web.edition import PEOPLE, SOURCES, Edition

TABLES = ("returns", "precision", "calibration")


def backtest(edition: Edition) -> View:
    blocks = [*_returns(edition), *_calibration(edition), *_precision(edition)]
    why = (
        "Election results and people's true parties are used to score the model, never to train it."
    )
    return View("How close the estimates came to the truth", why, blocks)


def _returns(edition: Edition) -> Iterator[Block]:
    if (returns := edition.table("returns")) is None:
        return
    hidden = [source for source in SOURCES if source not in edition.sources]
    returns = returns.filter(~pl.col("estimator").is_in(hidden))
    regional = returns.filter(pl.col("region") != NATIONAL)
    rows = (regional if len(regional) else returns).drop_nulls(["predicted", "actual"])
    if rows.is_empty():
        return
    rows = rows.with_columns(pl.col("region").replace(edition.regions))
    named = pl.col("estimator").replace({name: _title(name) for name in rows["estimator"].unique()})
    miss = 100 * (pl.col("predicted") - pl.col("actual")).abs()
    errors = rows.group_by(named).agg(error=miss.mean(), regions=pl.col("region").n_unique())
    where = f"in {rows['region'].n_unique()} regions" if len(regional) else "nationally"
    spec = bars.bars("estimator", "error", ".2f")
    ours = {"field": "estimator", "oneOf": list(SOURCES.values())}
    spec["layer"][0]["encoding"]["color"] = {
        "condition": {"test": ours, "value": INK},
        "value": "#a3abb5",
    }
    whom = f"In points, over all parties {where}"
    yield Figure(
        "errors", "Mean error, beside the baselines", whom, errors.sort("error"), spec, size="small"
    )

    shares = [*rows["predicted"], *rows["actual"]]
    span = max(0, min(shares) - 0.02), min(1, max(shares) + 0.02)
    x, y = number("actual", ".0%", "Result"), number("predicted", ".0%", "Estimate")
    tips = tooltip("region", "party", predicted=".1%", actual=".1%")
    spec = grids.against(x, y, colour("party", edition.colours), tips, span)
    for place, (name, part) in enumerate(_parts(rows, "estimator")):
        title = _title(name)
        whom = f"{edition.whom(name)}, {where}" if name in SOURCES else f"A baseline, {where}"
        yield Figure(f"returns-{place}", title, whom, part, spec, edition.colours, size="small")


def _precision(edition: Edition) -> Iterator[Block]:
    if (precision := edition.table("precision")) is None:
        return
    columns = [
        ("party", "Party", ""),
        ("precision", "Precision", ".0%"),
        ("recall", "Recall", ".0%"),
    ]
    columns += [("f1", "F1", ".2f"), ("users", "People", ",")]
    for source, rows in _parts(precision, "source"):
        for place, (model, part) in enumerate(_parts(rows, "model")):
            title = f"{SOURCES[source]}: precision and recall ({model})"
            title = title.removesuffix(" (hustings)").replace("(best on", "(on")
            whom = f"{part['users'].sum():,} {PEOPLE[source]} whose party is known"
            yield Table(f"precision-{source}-{place}", title, whom, part, columns)


def _calibration(edition: Edition) -> Iterator[Block]:
    if (calibration := edition.table("calibration")) is None:
        return
    x, y = number("confidence", ".0%", "The model's confidence"), number("accuracy", ".0%", "Right")
    tips = tooltip(confidence=".0%", accuracy=".0%", users=",")
    spec = grids.against(x, y, {"value": MUTED}, tips, (0, 1))
    spec["layer"][1]["encoding"]["size"] = number("users", range=[30, 400]) | {"legend": None}
    for source, part in _parts(calibration, "source"):
        whom = f"{part['users'].sum():,} {PEOPLE[source]} whose party is known"
        key = "On the line, the model is right as often as it claims. Larger dots are more people."
        yield Figure(
            f"calibration-{source}", f"{SOURCES[source]}: calibration", whom, part, spec, key=key
        )


def _title(estimator: str) -> str:
    return SOURCES.get(estimator) or estimator.capitalize()


def _parts(frame: pl.DataFrame, column: str) -> list[tuple[str, pl.DataFrame]]:
    return [(part[column][0], part) for part in frame.partition_by(column)]
