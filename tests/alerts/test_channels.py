from datetime import UTC, datetime, timedelta
from email.utils import format_datetime

import pytest

from hustings.alerts import check_subscribers
from hustings.alerts.channels import Undelivered, channel
from hustings.alerts.subscribers import wants
from hustings.campaign.alerts import Subscriber
from hustings.errors import InputError

TERMS = ["<!channel>", "@everyone", "[a](http://b.example)", "<b>bold</b>\r\nBcc: c", "#grün"]
EVIDENCE = [{"name": name, "party": "Meadow", "trend": "up"} for name in TERMS]


def webhook(url="http://127.0.0.1/", **settings):
    return Subscriber("desk", "webhook", url, **{"secret_env": "HOOK_SECRET"} | settings)


def test_a_webhook_is_signed_and_carries_the_alert_as_it_is(receiver, shift):
    channel(webhook(receiver.url))(shift(evidence=EVIDENCE))
    assert receiver.accepted() == [shift(evidence=EVIDENCE)]
    assert receiver.last["type"] == "alert.shift"


def test_alertmanager_gets_labels_and_an_end(receiver, shift):
    channel(Subscriber("pager", "alertmanager", receiver.url + "/"))(shift())
    [posted] = receiver.last
    assert receiver.requests[0]["path"] == "/api/v2/alerts"
    assert posted["labels"]["alertname"] == "HustingsShift"
    assert posted["labels"]["id"] == shift()["id"]
    assert datetime.fromisoformat(posted["endsAt"]) > datetime.now(UTC)


def test_terms_reach_chat_services_as_text(receiver, shift, monkeypatch):
    monkeypatch.setenv("CHAT", receiver.url.replace("http", "json"))
    send = channel(Subscriber("chat", "apprise", url_env="CHAT"))
    send(shift(evidence=EVIDENCE))
    terms = receiver.last["message"].removeprefix("Meadow gained. Rising: ")
    assert terms.endswith("#grün.")
    assert not set(terms) & set("<>@[]():/\r\n")
    receiver.status = 500
    with pytest.raises(Undelivered):
        send(shift())


@pytest.mark.parametrize("as_date", [False, True])
def test_retry_after_is_read_in_both_forms(receiver, shift, as_date):
    later = format_datetime(datetime.now(UTC) + timedelta(hours=1), usegmt=True)
    receiver.status, receiver.headers = 429, {"Retry-After": later if as_date else "3600"}
    with pytest.raises(Undelivered, match=r"^HTTP 429$") as caught:
        channel(webhook(receiver.url + "/token"))(shift())
    assert caught.value.retry_after_s == pytest.approx(3600, abs=300)


def test_a_redirect_is_not_followed(receiver, shift):
    receiver.status, receiver.headers = 307, {"Location": receiver.url + "/elsewhere"}
    with pytest.raises(Undelivered, match="HTTP 307"):
        channel(webhook(receiver.url))(shift())
    assert len(receiver.requests) == 1


@pytest.mark.parametrize(
    ("filters", "shifts", "volumes"),
    [
        ({}, True, True),
        ({"parties": ("Harbour",), "regions": ("national",), "min_points": 3}, True, True),
        ({"min_points": 3.1}, False, True),
        ({"regions": ("north",)}, False, True),
        ({"parties": ("Summit",)}, False, True),
        ({"kinds": ("shift",)}, True, False),
        ({"sources": ("visits",)}, False, False),
    ],
)
def test_filters(shift, filters, shifts, volumes):
    assert wants(webhook(**filters), shift()) == shifts
    assert wants(webhook(**filters), {"kind": "volume", "source": "posts"}) == volumes


@pytest.mark.parametrize(
    ("subscriber", "cause"),
    [
        (webhook(secret_env="NOT_SET_HERE"), "NOT_SET_HERE, which is not set"),
        (webhook(secret_env="BAD"), "BAD is not base64"),
        (webhook("127.0.0.1/hook"), "starts with https://"),
        (webhook(parties=("harbor",)), 'no party "harbor"'),
        (Subscriber("chat", "apprise", url_env="BAD"), "Apprise does not understand"),
        (Subscriber("ops", "alertmanager", "http://127.0.0.1", secret_env="CURLY"), "ASCII"),
    ],
)
def test_a_subscriber_that_cannot_work_is_refused(
    receiver, campaign_with, monkeypatch, subscriber, cause
):
    monkeypatch.setenv("BAD", "abcde")
    monkeypatch.setenv("CURLY", "“token”")
    with pytest.raises(InputError, match=cause):
        check_subscribers(campaign_with(subscriber))
