"""`hustings chart`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option, Typer

from hustings.errors import InputError

app = Typer()


@app.command()
def chart(
    folder: Annotated[Path, Argument(metavar="DIR", help="A backtest's or export's folder.")],
    name: Annotated[str | None, Argument(help="Without one, the charts are listed.")] = None,
    out: Annotated[Path | None, Option(metavar="FILE", help="A .png, .svg or .html.")] = None,
    day: Annotated[str | None, Option(help="As YYYY-MM-DD.")] = None,
    source: str | None = None,
    region: str | None = None,
    party: str | None = None,
) -> None:
    """Write one chart, with its title, notes and source, ready to publish."""
    from hustings.results.folder import read_folder
    from hustings.web.picture import picture, pictures, select
    from hustings.web.results_view import ResultsView
    from hustings.web.vega import FORMATS, render

    results = ResultsView.of(read_folder(folder))
    if name is None and out is None:
        for id, (_, widget) in pictures(results).items():
            print(f"{id:<24} {widget.title}")
        return
    if out is None or out.suffix.lower() not in FORMATS:
        raise InputError(f"--out must name a file that ends in {', '.join(FORMATS)}")
    given = {"day": day, "source": source, "region": region, "party": party}
    selection = select(results, name or "", {key: value for key, value in given.items() if value})
    if selection.rows.is_empty():
        raise InputError(f"{selection.title}: there is nothing to show")
    out.parent.mkdir(parents=True, exist_ok=True)
    out.write_bytes(render(picture(results, selection), out.suffix.lower(), selection.title))
