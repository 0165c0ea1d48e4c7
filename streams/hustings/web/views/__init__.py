"""The views, and the masthead that each is shown under."""

from collections.abc import Callable
from typing import Any

from hustings.web.blocks import View
from hustings.web.edition import Edition, spell
from hustings.web.views.overview import overview

VIEWS: dict[str, Callable[[Edition], View]] = {"overview": overview}


def document(edition: Edition, view: View) -> dict[str, Any]:
    """All that the page needs to show a view."""
    return {
        "campaign": edition.settings["name"],
        "dates": f"{spell(edition.start)} to {spell(edition.end)} {edition.end.year}",
        "menu": list(VIEWS),
        "alerts": len(edition.results.alerts),
        "view": view,
    }
