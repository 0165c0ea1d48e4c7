"""Every view in one file that opens offline."""

from pathlib import Path

from hustings.results import Results
from hustings.web.edition import Edition
from hustings.web.page import page
from hustings.web.views import VIEWS, document


def write_report(results: Results, path: Path) -> None:
    edition = Edition(results)
    documents = {name: document(edition, view(edition)) for name, view in VIEWS.items()}
    html, _ = page(edition.settings["name"], documents=documents, shapes=[])
    path.write_bytes(html.encode())
