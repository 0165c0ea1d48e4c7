"""What a report says without JavaScript: its headlines, and its latest figures as tables."""

from collections.abc import Iterable, Iterator, Mapping
from html import escape

import polars as pl

from hustings.web.results_view import ResultsView, last_day, spell
from hustings.web.views.race import chance
from hustings.web.widgets import View


def plain(results: ResultsView, views: Mapping[str, View]) -> str:
    """As HTML."""
    overview = views["overview"]
    others = [
        (name.capitalize(), view.headline)
        for name, view in views.items()
        if name.isalpha() and view is not overview and view.headings is None
    ]
    return "".join(
        [
            f"<h1>{escape(overview.headline)}</h1><p>{escape(overview.standfirst)}</p>",
            *_shares(results),
            *_seats(results),
            _table("The other views, whose charts need JavaScript", ("View", "Headline"), others),
        ]
    )


def _shares(results: ResultsView) -> Iterator[str]:
    for source in results.sources:
        today = last_day(results.national.filter(source=source)).sort("share", descending=True)
        rows = [
            (party, f"{share:.1%}", f"{low:.1%} to {high:.1%}")
            for party, share, low, high in today.select("party", "share", "low", "high").rows()
        ]
        title = f"{results.title(source)}: share of support on {spell(today['day'][0])}"
        yield _table(title, ("Party", "Share", "90% interval"), rows)


def _seats(results: ResultsView) -> Iterator[str]:
    kinds = [("coalitions", "coalition", "majority", "a majority")]
    for table, name, odds, aim in [*kinds, ("chances", "party", "chance", "coming first")]:
        if (found := results.table(table)) is not None:
            today = last_day(found).sort(odds, "seats", descending=True)
            columns = today.select(name, odds, pl.col("^seats(_low|_high)?$"))
            rows = [
                (who, chance(p), "–" if seats is None else f"{seats:.0f} ({low:.0f} to {high:.0f})")
                for who, p, seats, low, high in columns.rows()
            ]
            headings = name.capitalize(), "Chance", "Seats (90% interval)"
            yield _table(f"The chance of {aim}", headings, rows)


def _table(title: str, headings: Iterable[str], rows: Iterable[Iterable[str]]) -> str:
    def line(tag: str, cells: Iterable[str]) -> str:
        return "<tr>" + "".join(f"<{tag}>{escape(cell)}</{tag}>" for cell in cells) + "</tr>"

    body = "".join(line("td", row) for row in rows)
    return f"<h2>{escape(title)}</h2><table>{line('th', headings)}{body}</table>"
