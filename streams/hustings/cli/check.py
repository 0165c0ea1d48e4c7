"""`hustings check`: what is in a campaign's inputs, before a long run."""

from collections.abc import Iterable

import typer

from hustings.cli._options import CampaignPath, Posts, Visits

app = typer.Typer()


@app.command()
def check(path: CampaignPath, posts: Posts = None, visits: Visits = None) -> None:
    """Show the formats, dates, gaps and rejects in a campaign's inputs."""
    from hustings.inputs import load_campaign
    from hustings.inputs.survey import survey_events, survey_polls, survey_roster

    campaign = load_campaign(path)
    print(
        f"{campaign.name}: {campaign.start} to {campaign.end} in {campaign.timezone}, "
        f"{len(campaign.parties)} parties, {len(campaign.regions)} regions"
    )
    if campaign.roster:
        _section("Roster", survey_roster(campaign))
    if campaign.polls:
        _section("Polls", survey_polls(campaign.polls, campaign))
    if posts:
        _section("Posts", survey_events("posts", posts, campaign))
    if visits:
        _section("Visits", survey_events("visits", visits, campaign))


def _section(title: str, findings: Iterable[str]) -> None:
    print(f"\n{title}")
    for finding in findings:
        print(f"  {finding}", flush=True)
