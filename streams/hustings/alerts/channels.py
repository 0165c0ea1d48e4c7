"""The three ways out. An address may hold a secret, so no error repeats one."""

import logging
import os
from collections.abc import Callable
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from email.utils import parsedate_to_datetime
from functools import partial
from typing import TypeAlias

import httpx
import msgspec
from standardwebhooks.webhooks import EmptyWebhookSecretError, Webhook

from hustings.alerts import message
from hustings.campaign.alerts import Subscriber
from hustings.engine.shifts import Alert
from hustings.errors import HustingsError, InputError

Channel: TypeAlias = Callable[[Alert], None]

TIMEOUT_S = 15
HOPELESS = 400, 410, 413, 422
"""Statuses that the same request would get again."""
FIRING = timedelta(hours=1)
"""How long Alertmanager holds an alert: past its usual grouping, short of its first repeat."""

for library in "httpx", "apprise":  # both log the addresses that they call
    logging.getLogger(library).setLevel(logging.CRITICAL)


class Undelivered(HustingsError):
    def __init__(self, cause: str, retry_after_s: float = 0, hopeless: bool = False) -> None:
        super().__init__(cause)
        self.retry_after_s, self.hopeless = retry_after_s, hopeless


def channel(subscriber: Subscriber) -> Channel:
    """Raises `InputError` if the subscriber's address or secret is missing or unusable."""
    who = f'subscriber "{subscriber.name}"'
    for variable in subscriber.url_env, subscriber.secret_env:
        if variable and not os.environ.get(variable, "").strip():
            raise InputError(f"{who} needs the environment variable {variable}, which is not set")
    url = os.environ.get(subscriber.url_env or "", subscriber.url or "").strip()
    secret = os.environ.get(subscriber.secret_env or "", "").strip()
    if subscriber.channel == "apprise":
        return _apprise(url, who)
    if not _is_web_address(url):
        raise InputError(f"{who} needs an address that starts with https:// or http://")
    if subscriber.channel == "alertmanager":
        if not (secret.isascii() and secret.isprintable()):
            raise InputError(f"{who}: {subscriber.secret_env} must be one line of ASCII")
        return partial(_alertmanager, url.rstrip("/").removesuffix("/api/v2/alerts"), secret)
    try:
        return partial(_webhook, url, Webhook(secret))
    except (ValueError, EmptyWebhookSecretError):
        raise InputError(
            f"{who}: {subscriber.secret_env} is not base64. Make one with `openssl rand -base64 32`"
        ) from None


def _is_web_address(url: str) -> bool:
    with suppress(httpx.InvalidURL):
        return httpx.URL(url).scheme in ("http", "https") and bool(httpx.URL(url).host)
    return False


def _webhook(url: str, signer: Webhook, alert: Alert) -> None:
    now = datetime.now(UTC).replace(microsecond=0)
    body = msgspec.json.encode({"type": f"alert.{alert['kind']}", "timestamp": now, "data": alert})
    headers = {
        "webhook-id": alert["id"],
        "webhook-timestamp": str(int(now.timestamp())),
        "webhook-signature": signer.sign(alert["id"], now, body.decode()),
    }
    _post(url, body, headers)


def _alertmanager(url: str, token: str, alert: Alert) -> None:
    names = "id", "campaign", "kind", "source", "region", "party", "status", "thread"
    posted = {
        "labels": {"alertname": f"Hustings{alert['kind'].title()}"}
        | {name: alert[name] for name in names if alert.get(name)},
        "annotations": {"summary": message.title(alert), "description": message.body(alert)},
        "startsAt": (now := datetime.now(UTC)),
        "endsAt": now + FIRING,
    }
    headers = {"authorization": f"Bearer {token}"} if token else {}
    _post(f"{url}/api/v2/alerts", msgspec.json.encode([posted]), headers)


def _apprise(url: str, who: str) -> Channel:
    from apprise import Apprise, NotifyFormat

    services = Apprise()
    if not services.add(url):
        raise InputError(f"{who} has an address that Apprise does not understand")

    def notify(alert: Alert) -> None:
        title, body = message.title(alert), message.body(alert)
        if not services.notify(body, title, body_format=NotifyFormat.TEXT):
            raise Undelivered("the service refused it or could not be reached")

    return notify


def _post(url: str, body: bytes, headers: dict[str, str]) -> None:
    headers = headers | {"content-type": "application/json"}
    try:
        # The answer's body is never read, so an endless one costs nothing.
        with httpx.stream("POST", url, content=body, headers=headers, timeout=TIMEOUT_S) as answer:
            status, wait = answer.status_code, answer.headers.get("retry-after", "")
    except httpx.HTTPError as error:
        raise Undelivered(type(error).__name__) from None
    if not 200 <= status < 300:
        raise Undelivered(f"HTTP {status}", _seconds(wait), status in HOPELESS)


def _seconds(retry_after: str) -> float:
    """The header holds a number of seconds or a date."""
    if retry_after.isdecimal():
        return float(retry_after)
    with suppress(ValueError, TypeError):
        return (parsedate_to_datetime(retry_after) - datetime.now(UTC)).total_seconds()
    return 0
