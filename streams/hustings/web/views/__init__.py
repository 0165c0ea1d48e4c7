"""The views, and the masthead that each is shown under."""

from collections.abc import Callable
from typing import Any

from hustings.web.results_view import ResultsView, spell
from hustings.web.views import (
    alerts,
    backtest,
    browsing,
    event,
    floods,
    groups,
    health,
    overview,
    pollsters,
    posts,
    regions,
    revisions,
    seats,
)
from hustings.web.widgets import View

VIEWS: dict[str, Callable[[ResultsView], View]] = {
    "overview": overview.overview,
    "seats": seats.seats,
    "regions": regions.regions,
    "region": regions.region,
    "groups": groups.groups,
    "pollsters": pollsters.pollsters,
    "posts": posts.posts,
    "floods": floods.floods,
    "browsing": browsing.browsing,
    "event": event.event,
    "backtest": backtest.backtest,
    "alerts": alerts.alerts,
    "revisions": revisions.revisions,
    "health": health.health,
}


def offered(results: ResultsView) -> list[str]:
    """The views that have something to show."""

    def has(*tables: str) -> bool:
        return any(len(results.raw.tables.get(name, ())) for name in tables)

    regional = len(results.estimates) > len(results.national)
    applies = {
        "seats": bool(results.sources)
        and has("chances")
        and results.raw.tables["chances"]["seats"].count() > 0,
        "regions": regional,
        "region": regional,
        "groups": has("subgroups"),
        "pollsters": has("houses"),
        "posts": has(*posts.TABLES),
        "floods": bool(floods.raised(results)) or len(floods.removed(results)) > 0,
        "browsing": has(*browsing.TABLES) or results.panel_adds_nothing,
        "event": bool(event.measurable(results)),
        "backtest": has(*backtest.TABLES),
        "alerts": bool(results.raw.alerts) or not results.polls_alone,
        "revisions": has("revisions"),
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
