"""Copies what was sealed from Redis to Kafka: at least once, and always under the same id."""

from collections.abc import Iterable
from typing import Any

from hustings.campaign import Campaign
from hustings.engine.shifts import Alert
from hustings.engine.state_schema import COMBINED, DayResult
from hustings.inputs.batch import Reject
from hustings.live.kafka.producer import Producer
from hustings.results.estimates import estimates
from hustings.store import Change, Lease, Store


def send_sealed(
    campaign: Campaign, store: Store, lease: Lease, producer: Producer, revision: int
) -> None:
    source = lease.slot
    days_sent, alerts_sent = store.get(source, "sent", tuple[int, int]) or (0, 0)
    days = store.items(source, "sealed", DayResult, days_sent)
    alerts: list[Alert] = store.items(source, "alerts", dict, alerts_sent)
    for figures in days:
        if figures.day >= campaign.start and (campaign.polls or source != COMBINED):
            record = day_record(campaign, source, figures, revision)
            producer.json("estimates", record["id"], record)
    for alert in alerts:
        producer.json("alerts", alert["id"], alert)
    if days or alerts:
        producer.flush()
        store.commit(lease, Change({"sent": (days_sent + len(days), alerts_sent + len(alerts))}))


def day_record(
    campaign: Campaign, source: str, figures: DayResult, revision: int
) -> dict[str, Any]:
    return {
        "id": f"{campaign.name}/{source}/{figures.day}",
        "day": figures.day,
        "source": source,
        "revision": revision,
        "model_version": figures.version,
        "estimates": estimates(campaign, source, [figures]).drop("day", "source").to_dicts(),
    }


def send_rejected(producer: Producer, rejected: Iterable[Reject], origin: str) -> None:
    """Call before their offset is committed. `origin` keeps two publishes of a file apart."""
    for reject in rejected:
        producer.json("rejected", f"{origin}/{reject.place}", reject)
