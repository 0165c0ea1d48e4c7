"""`hustings purge`."""

from typing import Annotated

from typer import Option, Typer, confirm

from hustings.cli._options import CampaignPath

app = Typer()


@app.command()
def purge(
    path: CampaignPath, yes: Annotated[bool, Option("--yes", help="Do not ask.")] = False
) -> None:
    """Delete the topics, and all that Redis holds about single users. The results stay."""
    from hustings.cli._progress import say
    from hustings.inputs import load_campaign
    from hustings.live.purge import purge

    campaign = load_campaign(path)
    if not yes:
        question = f"Delete the topics and the users of {campaign.name}? This cannot be undone."
        confirm(question, abort=True, err=True)
    topics, runs = purge(campaign)
    say(
        f"Topics deleted: {topics}. Runs cleared of their users: {runs}.\n"
        "Input files, archives, output folders and backups are yours to delete."
    )
