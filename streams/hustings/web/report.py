"""Every view in one file that opens offline."""

from pathlib import Path

from hustings.results import Results
from hustings.web.edition import Edition
from hustings.web.page import page
from hustings.web.views import VIEWS, document, offered


def write_report(results: Results, path: Path) -> None:
    edition = Edition.of(results)
    documents = {name: document(edition, VIEWS[name](edition)) for name in offered(edition)}
    html, _ = page(edition.settings["name"], documents=documents, shapes=edition.shapes)
    path.write_bytes(html.encode())
