"""The views, and the masthead that each is shown under."""

from collections.abc import Callable
from typing import Any

from hustings.web.results_view import ResultsView, spell
from hustings.web.views import alerts, backtest, browsing, event, health, overview, posts, regions
from hustings.web.widgets import View

VIEWS: dict[str, Callable[[ResultsView], View]] = {
    "overview": overview.overview,
    "regions": regions.regions,
    "region": regions.region,
    "posts": posts.posts,
    "browsing": browsing.browsing,
    "event": event.event,
    "backtest": backtest.backtest,
    "alerts": alerts.alerts,
    "health": health.health,
}


def offered(results: ResultsView) -> list[str]:
    """The views that this campaign has, or will have, something for."""
    sources = {*results.raw.summary.get("sources", ()), *results.sources}
    applies = {
        "regions": bool(results.regions),
        "region": bool(results.regions),
        "posts": "posts" in sources,
        "browsing": "visits" in sources,
        "backtest": any(len(results.raw.tables.get(name, ())) for name in backtest.TABLES),
    }
    return [name for name in VIEWS if applies.get(name, True)]


def document(results: ResultsView, path: str, view: View) -> dict[str, Any]:
    """All that the page needs to show a view."""
    return {
        "campaign": results.settings["name"],
        "dates": f"{spell(results.start)} to {spell(results.end)} {results.end.year}",
        "credit": credit(results),
        "map": results.map_digest,
        "menu": [name for name in offered(results) if name != "region"],
        "alerts": len(results.raw.alerts),
        "name": path.partition("/")[0].capitalize(),
        "view": view,
    }


def missing(results: ResultsView) -> dict[str, Any]:
    why = "There is no such view, or it has nothing to show yet. Choose one from the menu."
    return document(results, "", View("Nothing to show at this address", why))


def credit(results: ResultsView) -> str:
    """The source line of a picture."""
    days = results.national["day"]
    until = f", to {spell(days[-1])} {days[-1].year}" if len(days) else ""
    return f"Source: Hustings, {results.settings['name']}{until}. Model estimates, not a poll."
