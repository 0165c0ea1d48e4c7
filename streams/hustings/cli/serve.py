"""`hustings serve`."""

import os
from pathlib import Path
from typing import Annotated

from typer import Argument, Option, Typer

from hustings.errors import InputError

app = Typer()


@app.command()
def serve(
    path: Annotated[
        Path, Argument(metavar="CAMPAIGN|DIR", help="A live campaign, or an output folder.")
    ],
    port: Annotated[
        int | None, Option(min=0, max=65535, help="[default: 8000, or any that is free]")
    ] = None,
    host: Annotated[str, Option(help="Other than loopback needs HUSTINGS_TOKEN.")] = "127.0.0.1",
    allow_host: Annotated[
        list[str] | None, Option(metavar="NAME", help="A name that viewers use. Repeatable.")
    ] = None,
    public: Annotated[
        bool, Option("--public", help="Show the aggregates without HUSTINGS_TOKEN.")
    ] = False,
    play: Annotated[bool, Option("--play", help="Replay a folder day by day.")] = False,
) -> None:
    """Show the dashboard and the API."""
    from hustings.inputs import load_campaign
    from hustings.web.auth import Access
    from hustings.web.serve import folder_origin, live_origin, serve

    access = Access(host, os.environ.get("HUSTINGS_TOKEN"), public, tuple(allow_host or ()))
    if (path / "summary.json").is_file():
        serve(folder_origin(path, play), access, port)
    elif play:
        raise InputError(f"{path}: --play needs the output folder of a backtest or an export")
    else:
        serve(live_origin(load_campaign(path)), access, port)
