"""`hustings power`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Option, Typer

from hustings.cli._options import CampaignPath
from hustings.errors import InputError

if TYPE_CHECKING:
    from hustings.campaign import Campaign
    from hustings_models.arrays import Floats

app = Typer()
Sample = Annotated[list[Path] | None, Option(metavar="FILE", help="Take the activity from these.")]
USUAL = {"posts": (0.4, 1.6, 1.5, 0.45), "visits": (4.0, 0.9, 0.048, 1.0)}
"""The rest of a `Crowd`: the simulator's activity, and the information that its backtests show."""


@app.command()
def power(
    path: CampaignPath,
    shift: Annotated[float, Option(metavar="POINTS", min=0.1, max=50, help="Its size.")] = 3,
    days: Annotated[int, Option(min=1, max=7, help="How soon it must be seen.")] = 5,
    posts: Sample = None,
    visits: Sample = None,
) -> None:
    """Say how many people it takes to get an alert of a shift that soon, four times in five."""
    from hustings.engine.shifts.alert import daily_rate
    from hustings.inputs import load_campaign
    from hustings_models.shifts.power import Crowd, needed

    campaign = load_campaign(path)
    shares, rate = _shares(campaign), daily_rate(campaign, campaign.start)
    if shift / 100 > shares.max():
        raise InputError(f"--shift is {shift:g}, but no party has over {100 * shares.max():.0f}%")
    print(f"People needed to see {shift:g} points go from the largest party to the next")
    print(f"within {days} {'day' if days == 1 else 'days'}, in four campaigns of five:")
    for source, files in ("posts", posts), ("visits", visits):
        if source in campaign.sources or files:
            events, unevenness, *rest = USUAL[source]
            if files:
                events, unevenness = _activity(campaign, source, files)
            crowd = Crowd(shares, events, unevenness, *rest)
            found = needed(crowd, shift / 100, days, rate, len(campaign.regions))
            nation, region = (f"{n:,}" if n else "no number is enough" for n in found)
            local = f"; in a region that shifts alone, {region}" * (len(campaign.regions) > 1)
            print(f"  {source}, at {events:.2g} a person a day: nationally, {nation}{local}")
    print("This takes each event to be as telling as a simulated one. Real ones may be less so.")


def _shares(campaign: "Campaign") -> "Floats":
    """By the polls, or else even."""
    import numpy as np

    from hustings.inputs import read_polls
    from hustings_models.polls.shares import normalised

    shares = np.ones((1, len(campaign.parties)))
    if campaign.polls and len(polls := read_polls(campaign.polls, campaign).records):
        shares = np.nan_to_num(np.array(polls["shares"].to_list(), float))
    return normalised(shares.mean(0))


def _activity(campaign: "Campaign", source: str, files: list[Path]) -> tuple[float, float]:
    """The mean of events by person and day, and the log-normal spread with the same variance."""
    import numpy as np
    import polars as pl

    from hustings.inputs import read_events
    from hustings.sources import event_type

    kind = event_type(source)
    events = pl.concat(
        batch.records.select(user=kind.user, day=pl.col(kind.time).dt.date())
        .group_by("user", "day")
        .len()
        for batch in read_events(kind, files, campaign)
    ).drop_nulls()
    if events.is_empty():
        raise InputError(f"{files[0]}: no usable {source}")
    counts = events.group_by("user").agg(pl.sum("len"))["len"].to_numpy()
    excess = max(counts.var() - counts.mean(), 0) / counts.mean() ** 2
    return counts.mean() / events["day"].n_unique(), float(np.sqrt(np.log1p(excess)))
