"""The way from one source's log of alerts to one subscriber."""

from datetime import UTC, date, datetime

import structlog

from hustings.alerts.channels import Undelivered, channel
from hustings.alerts.delivery_log import Delivery, DeliveryLog
from hustings.alerts.subscribers import wants
from hustings.campaign import Campaign, SourceName
from hustings.campaign.alerts import Subscriber
from hustings.engine.calendar import Calendar
from hustings.engine.shifts import Alert
from hustings.engine.state_schema import COMBINED, PartitionProgress, SourceProgress
from hustings.errors import InputError
from hustings.store import Change, Store

HOLD_S = 10
"""An alert about a day long past waits this long, to see whether the source is racing on."""

log = structlog.get_logger()


class Route:
    def __init__(
        self, campaign: Campaign, store: Store, source: SourceName, subscriber: Subscriber
    ) -> None:
        self._settings, self._calendar = campaign.alerts, Calendar.of(campaign)
        self._store, self._source, self._subscriber = store, source, subscriber
        self._fed = campaign.sources if source == COMBINED else (source,)
        self._lease = store.claim(DeliveryLog.slot(source, subscriber.name))
        self.delivery_log = DeliveryLog.read(store, self._lease.slot)
        self._first_seen: dict[str, float] = {}

    def step(self, now: float) -> bool:
        """Take in what is new, and make one attempt if one is due. Was there one?"""
        self._take_in(now)
        alert = self.delivery_log.next
        if alert is None or now < self.delivery_log.resume_at:
            return False
        failure = self._send(alert)
        self._keep(self.delivery_log.after(alert, failure, now))
        delivery = self.delivery_log.deliveries[alert["id"]]
        (log.warning if failure else log.info)(
            f"alert {delivery.state}",
            id=alert["id"],
            subscriber=self._subscriber.name,
            cause=delivery.error,
        )
        return True

    def _take_in(self, now: float) -> None:
        for alert in owed(self._store, self._source, self._subscriber, self.delivery_log):
            is_fresh = self._is_fresh(alert, now)
            if is_fresh is not None:
                deadline = now + 3600 * self._settings.retry_hours
                pending = Delivery("pending", alert=alert, deadline=deadline)
                self._keep(self.delivery_log.put(alert, pending if is_fresh else Delivery("stale")))

    def _is_fresh(self, alert: Alert, now: float) -> bool | None:
        """None while it is too soon to say."""
        earlier = self.delivery_log.deliveries.get(alert.get("settles", ""))
        if alert["kind"] == "revision" and earlier:
            return earlier.state in ("pending", "sent")
        day, stale_days = date.fromisoformat(alert["day"]), self._settings.stale_days
        if 0 <= (self._calendar.day(datetime.fromtimestamp(now, UTC)) - day).days <= stale_days:
            return True
        if (self._calendar.last - day).days <= stale_days:
            return True
        progress = self._store.get(self._source, "front", SourceProgress)
        if progress and (progress.sealed - day).days > stale_days:
            return False
        partitions = (self._store.get(f"{n}.p0", "progress", PartitionProgress) for n in self._fed)
        closed = [self._calendar.closed(p.watermark) for p in partitions if p and p.watermark]
        is_behind = progress and closed and min(closed) > progress.sealed
        held_s = now - self._first_seen.setdefault(alert["id"], now)
        return None if is_behind or held_s < HOLD_S else True

    def _send(self, alert: Alert) -> Undelivered | None:
        try:
            channel(self._subscriber)(alert)
        except Undelivered as failure:
            return failure
        except InputError as error:
            return Undelivered(str(error))
        return None

    def _keep(self, delivery_log: DeliveryLog) -> None:
        self._store.commit(self._lease, Change({"mailbag": delivery_log}))
        self.delivery_log = delivery_log


def owed(
    store: Store, source: str, subscriber: Subscriber, delivery_log: DeliveryLog
) -> list[Alert]:
    """The alerts for this subscriber that are not in the delivery log yet."""
    alerts: list[Alert] = store.items(source, "alerts", dict)
    return [a for a in alerts if a["id"] not in delivery_log.deliveries and wants(subscriber, a)]
