"""`hustings collect`: feed the posts topic from a network's live stream."""

import signal
from typing import Annotated

from typer import Option, Typer

from hustings.cli._options import CampaignPath

app = Typer()
networks = Typer(
    help="Feed the posts topic from a live stream.", no_args_is_help=True, rich_markup_mode=None
)
app.add_typer(networks, name="collect")


@networks.command()
def bluesky(
    path: CampaignPath,
    jetstream: Annotated[
        str, Option(metavar="URL", envvar="HUSTINGS_JETSTREAM", help="A Jetstream instance.")
    ] = "wss://jetstream2.us-east.bsky.network/subscribe",
    resolver: Annotated[
        str, Option(metavar="URL", envvar="HUSTINGS_RESOLVER", help="Turns handles into DIDs.")
    ] = "https://public.api.bsky.app",
) -> None:
    """Send the roster's posts, interactions with it, and posts with the campaign's keywords."""
    from hustings.cli._progress import say
    from hustings.inputs import load_campaign
    from hustings.live.bluesky import collect
    from hustings.live.config import reaching

    campaign = load_campaign(path)
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with reaching():
        sent = collect(campaign, jetstream, resolver, say)
    say(f"Sent {sent:,} records.")
