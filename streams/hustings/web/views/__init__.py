"""The views, and the masthead that each is shown under."""

from collections.abc import Callable
from typing import Any

from hustings.web.blocks import View
from hustings.web.edition import Edition, spell
from hustings.web.views import alerts, backtest, browsing, event, health, overview, posts, regions

VIEWS: dict[str, Callable[[Edition], View]] = {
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


def offered(edition: Edition) -> list[str]:
    """The views that this campaign has, or will have, something for."""
    results = edition.results
    sources = {*results.summary.get("sources", ()), *edition.sources}
    applies = {
        "regions": bool(edition.regions),
        "region": bool(edition.regions),
        "posts": "posts" in sources,
        "browsing": "visits" in sources,
        "backtest": any(len(results.tables.get(name, ())) for name in backtest.TABLES),
    }
    return [name for name in VIEWS if applies.get(name, True)]


def document(edition: Edition, view: View) -> dict[str, Any]:
    """All that the page needs to show a view."""
    return {
        "campaign": edition.settings["name"],
        "dates": f"{spell(edition.start)} to {spell(edition.end)} {edition.end.year}",
        "menu": [name for name in offered(edition) if name != "region"],
        "alerts": len(edition.results.alerts),
        "view": view,
    }
