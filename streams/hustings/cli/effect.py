"""`hustings effect`."""

import json
from datetime import datetime
from pathlib import Path
from typing import Annotated, Any

import typer

from hustings.cli._options import Json

app = typer.Typer()


@app.command()
def effect(
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="A backtest's or export's folder.")],
    day: Annotated[
        datetime, typer.Option("--day", metavar="DAY", formats=["%Y-%m-%d"], help="The event's.")
    ],
    as_json: Json = False,
) -> None:
    """Did support move around this day? Its week against the week before."""
    from hustings.results.effect import effect
    from hustings.results.folder import read_folder

    found = effect(read_folder(folder), day.date())
    if as_json:
        print(json.dumps(found))
        return
    for name, source in found["sources"].items():
        _show(name, source)


def _show(name: str, source: dict[str, Any]) -> None:
    from rich.console import Console
    from rich.table import Table

    week, before = (" to ".join(source[part]) for part in ("week", "before"))
    moved = [move for move in source["regions"] if move["significant"]]
    table = Table("region", "party", "points", "90% interval", "adjusted p", "began")
    for move in [*source["national"], *moved]:
        table.add_row(
            move["region"],
            move["party"],
            f"{100 * move['change']:+.1f}",
            f"{100 * move['low']:+.1f} to {100 * move['high']:+.1f}",
            f"{move['adjusted_p']:.3f}" if move["adjusted_p"] >= 0.001 else "< 0.001",
            move["began"] or "no clear move",
        )
    out = Console(markup=False, emoji=False, highlight=False)
    out.print(f"{name}: {week} against {before}", table)
    if source["regions"]:
        clear, tested = (len({m["region"] for m in moves}) for moves in (moved, source["regions"]))
        out.print(f"Regions with a clear move: {clear} of {tested}. --json has all.")
