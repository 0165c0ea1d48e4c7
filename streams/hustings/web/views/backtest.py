"""How the estimates compare with what is known to be true."""

from collections.abc import Iterator

import polars as pl

from hustings.campaign import NATIONAL
from hustings.web.charts import GREY, INK, MUTED, bars, colour, grids, number, tooltip
from hustings.web.results_view import PEOPLE, SOURCES, ResultsView
from hustings.web.widgets import Figure, Table, View, Widget

TABLES = ("returns", "precision", "calibration")
MISS = 100 * (pl.col("predicted") - pl.col("actual")).abs()


def backtest(results: ResultsView) -> View:
    widgets = [*_returns(results), *_calibration(results), *_precision(results)]
    why = (
        "Election results and people's true parties are used to score the model, never to train it."
    )
    return View(_verdict(results) or "How close the estimates came to the truth", why, widgets)


def _verdict(results: ResultsView) -> str | None:
    if (rows := _scored(results)) is None or not results.sources:
        return None
    errors = dict(rows.group_by("estimator").agg(MISS.mean()).rows())
    if (source := results.sources[0]) not in errors:
        return None
    name = "combined estimate" if source == "combined" else SOURCES[source].lower()
    polls = f", and the last polls by {errors['last polls']:.2f}" if "last polls" in errors else ""
    if results.polls_only(source):  # then the last polls are the estimate itself
        name = "model" if results.polls_alone else "model of the polls"
        plain = errors.get("plain mean")
        polls = "" if plain is None else f", and a plain mean of the polls by {plain:.2f}"
    return f"The {name} missed by {errors[source]:.2f} points on average{polls}"


def _scored(results: ResultsView) -> pl.DataFrame | None:
    """The regions' estimates beside their results, or else the nation's."""
    if (returns := results.table("returns")) is None:
        return None
    hidden = [source for source in SOURCES if source not in results.sources]
    returns = returns.filter(~pl.col("estimator").is_in(hidden)).drop_nulls(["predicted", "actual"])
    regional = returns.filter(pl.col("region") != NATIONAL)
    return next((rows for rows in (regional, returns) if len(rows)), None)


def _returns(results: ResultsView) -> Iterator[Widget]:
    if (rows := _scored(results)) is None:
        return
    where = (
        "nationally" if NATIONAL in rows["region"] else f"in {rows['region'].n_unique()} regions"
    )
    rows = rows.with_columns(pl.col("region").replace(results.regions))
    named = pl.col("estimator").replace({n: _title(results, n) for n in rows["estimator"].unique()})
    errors = rows.group_by(named).agg(error=MISS.mean(), regions=pl.col("region").n_unique())
    spec = bars.bars("estimator", "error", ".2f")
    ours = {"field": "estimator", "oneOf": [_title(results, source) for source in SOURCES]}
    spec["layer"][0]["encoding"]["color"] = {
        "condition": {"test": ours, "value": INK},
        "value": GREY,
    }
    whom = f"In points, over all parties {where}"
    yield Figure(
        "errors", "Mean error, beside the baselines", whom, errors.sort("error"), spec, size="wide"
    )

    shares = [*rows["predicted"], *rows["actual"]]
    span = max(0, min(shares) - 0.02), min(1, max(shares) + 0.02)
    x, y = number("actual", ".0%", "Result"), number("predicted", ".0%", "Estimate")
    tips = tooltip("region", "party", predicted=".1%", actual=".1%")
    spec = grids.against(x, y, colour("party", results.colours), tips, span)
    for place, (name, part) in enumerate(_parts(rows, "estimator")):
        title = _title(results, name)
        whom = f"{'The last estimate' if name in SOURCES else 'A baseline'}, {where}"
        key = f"{results.whom(name)}." if name in SOURCES else ""
        yield Figure(f"returns-{place}", title, whom, part, spec, results.colours, key, "small")


def _precision(results: ResultsView) -> Iterator[Widget]:
    if (precision := results.table("precision")) is None:
        return
    columns = [
        ("party", "Party", ""),
        ("precision", "Precision", ".0%"),
        ("recall", "Recall", ".0%"),
    ]
    columns += [("f1", "F1", ".2f"), ("users", "People", ",")]
    for source, rows in _parts(precision, "source"):
        for place, (model, part) in enumerate(_parts(rows, "model")):
            title = f"{results.title(source)}: precision and recall ({model})"
            title = title.removesuffix(" (hustings)").replace("(best on", "(on")
            whom = f"{part['users'].sum():,} {PEOPLE[source]} whose party is known"
            yield Table(f"precision-{source}-{place}", title, whom, part, columns)


def _calibration(results: ResultsView) -> Iterator[Widget]:
    if (calibration := results.table("calibration")) is None:
        return
    x = number("confidence", ".0%", "The model's confidence")
    y = number("accuracy", ".0%", "How often it is right")
    tips = tooltip(confidence=".0%", accuracy=".0%", users=",")
    spec = grids.against(x, y, {"value": MUTED}, tips, (0, 1))
    spec["layer"][1]["encoding"]["size"] = number("users", range=[30, 400]) | {"legend": None}
    for source, part in _parts(calibration, "source"):
        whom = f"{part['users'].sum():,} {PEOPLE[source]} whose party is known"
        key = (
            "On the line, the model is right as often as it claims. Larger dots are more people; "
            "those of fewer than 10 are left out, and not counted."
        )
        yield Figure(
            f"calibration-{source}",
            f"{results.title(source)}: calibration",
            whom,
            part,
            spec,
            key=key,
        )


def _title(results: ResultsView, estimator: str) -> str:
    if estimator in SOURCES and results.panel_adds_nothing:
        return results.title(estimator)
    return SOURCES.get(estimator) or estimator.capitalize()


def _parts(frame: pl.DataFrame, column: str) -> list[tuple[str, pl.DataFrame]]:
    return [(part[column][0], part) for part in frame.partition_by(column)]
