"""How the estimates compare with what is known to be true."""

from collections.abc import Iterator

import polars as pl

from hustings.campaign import NATIONAL
from hustings.web.charts import GREY, INK, MUTED, bars, colour, grids, number, tooltip
from hustings.web.results_view import PEOPLE, SOURCES, ResultsView
from hustings.web.widgets import Figure, Table, View, Widget

TABLES = ("returns", "precision", "calibration")
BASELINES = {
    "polls at training": "The model of the polls, at the start or when the polls were frozen.",
    "last polls": "The model of the polls, on the last day.",
    "plain mean": "The mean of each pollster's latest poll, if that is recent.",
}
REGIONAL = pl.col("region") != NATIONAL
MISS = 100 * (pl.col("predicted") - pl.col("actual")).abs()


def backtest(results: ResultsView) -> View:
    returns = _returns(results)
    contests = list(_contests(returns))
    widgets = [
        *(_errors(results, place, rows) for place, rows in enumerate(contests)),
        *_wrong_calls(results, returns),
        *_scatters(results, returns),
        *_calibration(results),
        *_precision(results),
    ]
    why = "The files of results and of true parties score the model, and never train it."
    if any(results.settings[source].get("answers") for source in ("posts", "visits")):
        why += " It does learn from the campaign's answers, so anyone in both flatters the scores."
    verdict = _verdict(results, contests) or "How close the estimates came to the truth"
    return View(verdict, why, widgets)


def _returns(results: ResultsView) -> pl.DataFrame:
    """The estimates beside their results."""
    if (returns := results.table("returns")) is None:
        return pl.DataFrame(schema=dict.fromkeys(("estimator", "region"), pl.String))
    hidden = [source for source in SOURCES if source not in results.sources]
    return returns.filter(~pl.col("estimator").is_in(hidden)).drop_nulls(["predicted", "actual"])


def _contests(returns: pl.DataFrame) -> Iterator[pl.DataFrame]:
    """Errors can be compared only over the same places.

    So each source meets the others on its own regions, of those that every baseline has. Then all
    meet on the nation.
    """
    covered = {
        name: set(rows["region"]) for name, rows in _parts(returns.filter(REGIONAL), "estimator")
    }
    baselines = [regions for name, regions in covered.items() if name not in SOURCES]
    own = [frozenset(covered[name]).intersection(*baselines) for name in SOURCES if name in covered]
    for places in filter(None, dict.fromkeys([*own, frozenset([NATIONAL])])):
        rows = returns.filter(pl.col("region").is_in(places))
        if len(rows := rows.filter(pl.col("region").n_unique().over("estimator") == len(places))):
            yield rows


def _where(rows: pl.DataFrame) -> str:
    count = rows["region"].n_unique()
    return "nationally" if NATIONAL in rows["region"] else f"in {count} region{'s' * (count > 1)}"


def _verdict(results: ResultsView, contests: list[pl.DataFrame]) -> str | None:
    entered = ((s, rows) for s in results.sources for rows in contests if s in rows["estimator"])
    if (found := next(entered, None)) is None:
        return None
    source, rows = found
    errors = dict(rows.group_by("estimator").agg(MISS.mean()).rows())
    name = "combined estimate" if source == "combined" else SOURCES[source].lower()
    polls = f", and the last polls by {errors['last polls']:.2f}" if "last polls" in errors else ""
    if results.polls_only(source):  # then the last polls are the estimate itself
        name = "model" if results.polls_alone else "model of the polls"
        plain = errors.get("plain mean")
        polls = "" if plain is None else f", and a plain mean of the polls by {plain:.2f}"
    miss = f"missed by {errors[source]:.2f} points on average"
    return f"{_where(rows).capitalize()}, the {name} {miss}{polls}"


def _errors(results: ResultsView, place: int, rows: pl.DataFrame) -> Figure:
    errors = rows.group_by(_titled(results, rows), maintain_order=True).agg(
        error=MISS.mean(), regions=pl.col("region").n_unique()
    )
    spec = bars.bars("estimator", "error", ".2f")
    ours = {"field": "estimator", "oneOf": [_title(results, source) for source in SOURCES]}
    spec["layer"][0]["encoding"]["color"] = {
        "condition": {"test": ours, "value": INK},
        "value": GREY,
    }
    return Figure(
        f"errors-{place}" if place else "errors",
        f"Mean error {_where(rows)}",
        "In points, over all parties"
        + "; every bar is of the same regions" * (NATIONAL not in rows["region"]),
        errors.sort("error", maintain_order=True),
        spec,
        key="Grey bars are baselines, from the polls alone.",
    )


def _wrong_calls(results: ResultsView, returns: pl.DataFrame) -> Iterator[Widget]:
    if (rows := returns.filter(REGIONAL)).is_empty():
        return
    winners = (pl.col("party").get(pl.col(n).arg_max()).alias(n) for n in ("predicted", "actual"))
    calls = rows.group_by("estimator", "region", maintain_order=True).agg(winners)
    wrong = (
        pl.col("region").replace(results.regions).filter(pl.col("predicted") != pl.col("actual"))
    )
    table = calls.group_by(_titled(results, rows), maintain_order=True).agg(
        called=pl.len(), wrong=wrong.len(), which=wrong.sort().str.join(", ")
    )
    columns = [("estimator", "Estimate", ""), ("called", "Regions", ","), ("wrong", "Wrong", ",")]
    whom = "Where the party put first on the last day did not come first"
    yield Table(
        "wrong-calls",
        "Regions called wrongly",
        whom,
        table,
        [*columns, ("which", "Which", "")],
        "wide",
    )


def _scatters(results: ResultsView, returns: pl.DataFrame) -> Iterator[Widget]:
    """Of each estimator's regions, or else of the nation."""
    rows = returns.filter(REGIONAL | ~REGIONAL.any().over("estimator"))
    if rows.is_empty():
        return
    shares = [*rows["predicted"], *rows["actual"]]
    span = max(0, min(shares) - 0.02), min(1, max(shares) + 0.02)
    x, y = number("actual", ".0%", "Result"), number("predicted", ".0%", "Estimate")
    tips = tooltip("region", "party", predicted=".1%", actual=".1%")
    spec = grids.against(x, y, colour("party", results.colours), tips, span)
    for place, (name, part) in enumerate(_parts(rows, "estimator")):
        title = _title(results, name)
        whom = f"{'The last estimate' if name in SOURCES else 'A baseline'}, {_where(part)}"
        key = f"{results.whom(name)}." if name in SOURCES else BASELINES.get(name, "")
        part = part.with_columns(pl.col("region").replace(results.regions))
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
    if estimator in results.sources:
        return results.title(estimator)
    return SOURCES.get(estimator) or estimator.capitalize()


def _titled(results: ResultsView, rows: pl.DataFrame) -> pl.Expr:
    return pl.col("estimator").replace(
        {name: _title(results, name) for name in set(rows["estimator"])}
    )


def _parts(frame: pl.DataFrame, column: str) -> list[tuple[str, pl.DataFrame]]:
    return [(part[column][0], part) for part in frame.partition_by(column)]
