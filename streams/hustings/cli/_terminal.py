"""What a person at a terminal sees: a run's results in a few lines."""

from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import polars as pl
from rich.console import Console
from rich.table import Table

from hustings.campaign import NATIONAL
from hustings.cli._progress import say
from hustings.engine.record_counts import in_words
from hustings.results import Results
from hustings.results.outcome import Outcome
from hustings.web.report import write_report
from hustings.web.results_view import last_day
from hustings.web.views.race import chance

# Users' text is printed here, so nothing is read as markup.
out = Console(markup=False, emoji=False, highlight=False)


def deliver(outcome: Outcome, folder: Path) -> None:
    """Write the output folder with its report, and show the gist."""
    outcome.write(folder, write_report)
    show(outcome.results)
    say(f"Wrote {folder}; open {folder / 'report.html'}")


def show(results: Results) -> None:
    summary = results.summary
    national = results.estimates.filter(region=NATIONAL)
    latest = national.filter(pl.col("day") == pl.col("day").max().over("source"))
    useless = summary["scores"].get("visits", {}).get("informative") is False
    labels = {"visits": "visits (polls only)"} if useless else {}
    if len(latest):
        out.print(_shares(summary["settings"], latest, labels))
        out.print("Shares are among the listed parties, and sum to 100%.")
    for line in _coalitions(results):
        out.print(line, soft_wrap=True)
    if summary["sources"]:
        out.print(in_words(summary), soft_wrap=True)
    for name, scores in summary["scores"].items():
        if figures := [f"{key} {v:.3f}" for key, v in scores.items() if isinstance(v, float)]:
            out.print(f"Scores, {labels.get(name, name)}: {', '.join(figures)}", soft_wrap=True)
    if checked := summary["scores"].get("visits", {}).get("cross_validation"):
        figures = [f"{key} {v:.3f}" for key, v in checked.items() if isinstance(v, float)]
        out.print(
            f"Cross-validation on {checked['users']:,} answers: {', '.join(figures)}",
            soft_wrap=True,
        )
    alike = defaultdict(list)
    for name, scores in summary["scores"].get("results", {}).items():
        alike[_returns(scores)].append(labels.get(name, name))
    for error, names in alike.items():
        out.print(f"Against the results, {' and '.join(names)}: {error}", soft_wrap=True)
    for alert in results.alerts:
        out.print(f"Alert, {alert['day']}: {alert['text']}", soft_wrap=True)
    for note in summary["notes"]:
        say(note)


def _coalitions(results: Results) -> Iterator[str]:
    if "coalitions" not in results.tables:
        return
    for row in last_day(results.tables["coalitions"]).iter_rows(named=True):
        seats = "{seats:.0f} seats ({seats_low:.0f}–{seats_high:.0f}); "
        seats = "" if row["seats"] is None else seats.format(**row)
        yield f"{row['coalition']}: {seats}chance of a majority {chance(row['majority'])}"


def _returns(scores: dict[str, Any]) -> str:
    error = f"mean error {100 * scores['mean_absolute_error']:.2f} points"
    if scores["national"]:
        return f"{error} nationally"
    return f"{error} in {scores['regions']} regions, {len(scores['called_wrongly'])} called wrongly"


def _shares(settings: dict[str, Any], latest: pl.DataFrame, labels: dict[str, str]) -> Table:
    table = Table(
        title=f"{settings['name']}: national shares, with 90% intervals", show_footer=True
    )
    table.add_column("party", footer="people")
    sources = latest.partition_by("source", maintain_order=True)
    for source in sources:
        first = source.row(0, named=True)
        name = first["source"]
        counted = first["users"] and name not in labels
        people = f"{first['users']:,}" if counted else "pooled"
        table.add_column(f"{labels.get(name, name)}\n{first['day']}", people, justify="right")
    for party in settings["parties"]:
        rows = (source.filter(party=party["id"]).row(0, named=True) for source in sources)
        cells = (f"{r['share']:.1%} ({100 * r['low']:.1f}–{100 * r['high']:.1f})" for r in rows)
        table.add_row(party["name"] or party["id"], *cells)
    return table
