"""`hustings backtest`."""

from datetime import datetime
from enum import StrEnum
from pathlib import Path
from typing import Annotated

from typer import Option, Typer

from hustings.cli._options import CampaignPath, Out, Posts, Returns, Truth, Visits

app = Typer()


class Method(StrEnum):
    best = "best"
    paper = "paper"


class Step(StrEnum):
    baseline = "baseline"
    regional = "regional"
    em = "em"


@app.command()
def backtest(
    path: CampaignPath,
    out: Out,
    posts: Posts = None,
    visits: Visits = None,
    topics: Annotated[bool, Option("--topics", help="Read Kafka's retained topics.")] = False,
    archive: Annotated[Path | None, Option(metavar="DIR", help="Read an archive.")] = None,
    truth: Truth = None,
    results: Returns = None,
    method: Annotated[Method | None, Option(help="In place of the campaign's.")] = None,
    step: Annotated[Step | None, Option(help="One of the browsing paper's three steps.")] = None,
    freeze_polls: Annotated[
        datetime | None, Option(formats=["%Y-%m-%d"], metavar="DAY", help="Use no later poll.")
    ] = None,
    keep_users: Annotated[bool, Option("--keep-users", help="Keep counts for explain.")] = False,
) -> None:
    """Run a campaign from files, an archive or Kafka's topics. Files need no server."""
    from msgspec.structs import replace

    from hustings.cli._progress import progress
    from hustings.cli._terminal import deliver
    from hustings.inputs import load_campaign
    from hustings.results.backtest import archive_of, backtest, replay

    campaign = load_campaign(path)
    if step:
        campaign = replace(
            campaign, method="paper", visits=replace(campaign.visits, step=step.value)
        )
    if method:
        campaign = replace(campaign, method=method.value)
    if freeze_polls:
        frozen = replace(campaign.visits, freeze_polls=freeze_polls.date())
        campaign = replace(campaign, visits=frozen)
    files = [*(posts or ()), *(visits or ())]
    with progress() as report:
        if topics or archive or any(map(archive_of, files)):
            from hustings.live.replay import recording
            from hustings.live.surroundings import reaching

            with reaching():
                feeds, context = recording(campaign, posts or (), visits or (), topics, archive)
                outcome = replay(campaign, feeds, context, truth, results, keep_users, report)
        else:
            outcome = backtest(
                campaign, posts or (), visits or (), truth, results, keep_users, report
            )
    deliver(outcome, out)
