"""Every view in one file that opens offline."""

from pathlib import Path

from hustings.results import Results
from hustings.web.page import page
from hustings.web.plain import plain
from hustings.web.results_view import ResultsView
from hustings.web.views import VIEWS, document, missing, offered
from hustings.web.views.event import event, notable

MAX_EVENTS = 3
"""Each is a test in every region, and every backtest waits for its report."""


def write_report(raw: Results, path: Path) -> None:
    results = ResultsView.of(raw)
    names = offered(results)
    days = notable(results)[:MAX_EVENTS] if "event" in names else []
    views = {f"event/{day}": event(results, day, days) for day in days}
    if days:
        views["event"] = views[f"event/{days[0]}"]
    views = {name: views.get(name) or VIEWS[name](results) for name in names} | views
    documents = {path: document(results, path, view) for path, view in views.items()}
    documents["missing"] = missing(results)
    title, summary = results.settings["name"], plain(results, views)
    html, _ = page(title, summary, documents=documents, shapes=results.shapes)
    path.write_bytes(html.encode())
