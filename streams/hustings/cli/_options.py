"""Arguments that several commands share."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

CampaignPath = Annotated[
    Path, Argument(metavar="CAMPAIGN", help="A campaign file or its folder.", show_default=False)
]
Out = Annotated[Path, Option(metavar="DIR", help="The folder to write.", show_default=False)]
Posts = Annotated[list[Path] | None, Option(metavar="F", help="A file or folder. Repeatable.")]
Visits = Posts
Truth = Annotated[Path | None, Option(metavar="F", help="Each user's real party, for scoring.")]
Returns = Annotated[Path | None, Option(metavar="F", help="The election's results, for scoring.")]
Run = Annotated[str | None, Option(metavar="NAME", help="A replay beside the live run.")]
Json = Annotated[bool, Option("--json", help="Print JSON.")]
