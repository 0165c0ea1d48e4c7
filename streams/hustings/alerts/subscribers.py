"""Who wants which alerts."""

from hustings.alerts.channels import channel
from hustings.campaign import NATIONAL, Campaign
from hustings.campaign.alerts import Subscriber
from hustings.engine.shifts import Alert
from hustings.errors import InputError


def wants(subscriber: Subscriber, alert: Alert) -> bool:
    """A feed's volume or a flood concerns every region and party, so they do not filter it."""
    kind = alert.get("about") or alert["kind"]  # a revision goes where the alert it amends would
    filters: list[tuple[tuple[str, ...], set[str]]] = [
        (subscriber.kinds, {kind, alert["kind"]}),
        (subscriber.sources, {alert["source"], *alert.get("sources", ())}),
    ]
    if alert.get("change") is not None:
        if round(100 * abs(alert["change"]), 2) < subscriber.min_points:
            return False
        filters.append((subscriber.regions, {alert["region"]}))
        filters.append((subscriber.parties, {alert["party"], alert["from"]}))
    return all(not wanted or about.intersection(wanted) for wanted, about in filters)


def check_subscribers(campaign: Campaign) -> None:
    """Refuse now what would otherwise be found out on the night of the first alert."""
    for subscriber in campaign.alerts.subscribers:
        for kind, named, known in (
            ("party", subscriber.parties, campaign.party_ids),
            ("region", subscriber.regions, [*campaign.region_ids, NATIONAL]),
        ):
            if unknown := [name for name in named if name not in known]:
                raise InputError(
                    f'subscriber "{subscriber.name}": the campaign has no {kind} "{unknown[0]}"'
                )
        channel(subscriber)
