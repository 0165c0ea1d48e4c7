"""`hustings alerts`: what was raised, and whether it can reach its subscribers."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Option, Typer

from hustings.cli._options import CampaignPath, Json
from hustings.errors import HustingsError, InputError

if TYPE_CHECKING:
    from hustings.campaign import Campaign
    from hustings.store import Store

FOLLOW_EVERY_S = 1

app = Typer()
alerts = Typer(help="Alerts and their subscribers.", no_args_is_help=True)
app.add_typer(alerts, name="alerts")


@alerts.command("list")
def list_alerts(path: CampaignPath, json: Json = False) -> None:
    """Show a live run's alerts, and what became of each delivery."""
    from hustings.cli._progress import say
    from hustings.inputs import load_campaign
    from hustings.live.config import reaching
    from hustings.live.run import Run

    campaign = load_campaign(path)
    with reaching():
        run = Run(campaign)
        run.manifest()
        raised = _raised(campaign, run.store)
    for alert in raised:
        _show(alert, json)
    if not raised:
        say("No alerts.")


@alerts.command()
def follow(path: CampaignPath) -> None:
    """Print a live run's alerts as JSON Lines, those so far and then each new one."""
    from time import sleep

    from hustings.engine.state_schema import COMBINED
    from hustings.inputs import load_campaign
    from hustings.live.config import REDIS_ERRORS, reaching
    from hustings.live.run import Run

    campaign, shown = load_campaign(path), set()
    slots = *campaign.sources, COMBINED
    with reaching():
        run = Run(campaign)
    while True:
        try:
            logs = [run.store.items(source, "alerts", dict) for source in slots]
        except REDIS_ERRORS:
            logs = []  # they keep until Redis is back
        for alert in (alert for log in logs for alert in log if alert["id"] not in shown):
            shown.add(alert["id"])
            _show(alert, json=True)
        sleep(FOLLOW_EVERY_S)


@alerts.command()
def test(
    path: CampaignPath,
    to: Annotated[str | None, Option(metavar="NAME", help="Only this subscriber.")] = None,
    folder: Annotated[
        Path | None, Option("--from", metavar="DIR", help="Rehearse this backtest's alerts.")
    ] = None,
) -> None:
    """Send a test alert to each subscriber. Needs neither Kafka nor Redis."""
    from datetime import date
    from uuid import uuid4

    from hustings.alerts import check_subscribers
    from hustings.alerts.channels import Undelivered, channel
    from hustings.alerts.subscribers import wants
    from hustings.engine.shifts.alert import alert
    from hustings.inputs import load_campaign
    from hustings.results.folder import read_folder

    campaign, failed = load_campaign(path), 0
    check_subscribers(campaign)
    chosen = [s for s in campaign.alerts.subscribers if to in (None, s.name)]
    if not chosen:
        named = f' named "{to}"' if to else ""
        raise InputError(f"the campaign has no subscriber{named}: add [[alerts.subscribers]]")
    text = "This is a test. Nothing has shifted."
    trial = alert(campaign, "shift", campaign.sources[0], date.today(), text=text)
    past = read_folder(folder).alerts if folder else []
    for subscriber in chosen:
        wanted = [a | {"text": f"Rehearsal: {a['text']}"} for a in past if wants(subscriber, a)]
        try:
            for each in wanted if folder else [trial]:
                channel(subscriber)(each | {"id": f"test_{uuid4().hex}", "kind": "test"})
            print(f"{subscriber.name}: sent" + (f" {len(wanted)} of {len(past)}" if folder else ""))
        except Undelivered as failure:
            print(f"{subscriber.name}: failed ({failure})")
            failed += 1
    if failed:
        raise HustingsError(f"{failed} of {len(chosen)} subscribers did not get the test")


def _raised(campaign: "Campaign", store: "Store") -> list[dict[str, Any]]:
    from hustings.alerts.delivery_log import DeliveryLog
    from hustings.engine.state_schema import COMBINED

    raised = []
    for source in (*campaign.sources, COMBINED):
        names = [subscriber.name for subscriber in campaign.alerts.subscribers]
        logs = {name: DeliveryLog.read(store, DeliveryLog.slot(source, name)) for name in names}
        for alert in store.items(source, "alerts", dict):
            deliveries = {
                name: {"state": found.state, "attempts": found.attempts, "error": found.error}
                for name, delivery_log in logs.items()
                if (found := delivery_log.deliveries.get(alert["id"]))
            }
            raised.append(alert | {"deliveries": deliveries})
    return sorted(raised, key=lambda alert: alert["day"])


def _show(alert: dict[str, Any], json: bool) -> None:
    import msgspec

    from hustings.alerts.message import body

    if json:
        print(msgspec.json.encode(alert).decode(), flush=True)
        return
    print(f"{alert['day']}  {alert['kind']}  {alert['source']}  {alert['id']}\n  {body(alert)}")
    for name, delivery in alert["deliveries"].items():
        cause = f" (attempt {delivery['attempts']}: {delivery['error']})"
        print(f"  {name}: {delivery['state']}{cause if delivery['error'] else ''}")
