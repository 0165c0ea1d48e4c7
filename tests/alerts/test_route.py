import socket
from datetime import UTC, date, datetime
from uuid import uuid4

import pytest
from structlog.testing import capture_logs

from hustings.alerts import Dispatcher
from hustings.alerts.route import HOLD_S, Route
from hustings.campaign.alerts import Subscriber
from hustings.engine.state_schema import PartitionProgress, SourceProgress
from hustings.live.revision.alerts import reconcile
from hustings.store import Change
from hustings.store.redis import RedisStore, connect
from services import Redis, wait_until

MAY_2 = datetime(2026, 5, 2, 1, tzinfo=UTC).timestamp()
YEARS_LATER = MAY_2 + 1e8
LAST_DAY = date(2026, 5, 31)


@pytest.fixture
def store(services):
    store = RedisStore(connect(services.redis), f"alerts-{uuid4().hex}")
    yield store
    store.client.delete(*store.client.scan_iter(store.key("*", "*"), count=1000))


@pytest.fixture
def desk(receiver):
    return Subscriber("desk", "webhook", receiver.url, secret_env="HOOK_SECRET")


@pytest.fixture
def route(campaign_with, store, desk):
    return lambda: Route(campaign_with(desk), store, "posts", desk)


def seal(store, day, *alerts, slot="posts"):
    store.commit(store.claim(slot), Change({"front": SourceProgress(day, day)}, {"alerts": alerts}))


def states(route):
    return [delivery.state for delivery in route.delivery_log.deliveries.values()]


def test_retries_back_off_across_restarts_and_keep_the_order(route, store, receiver, shift):
    alerts = [shift(date(2026, 4, 30)), shift()]
    seal(store, date(2026, 5, 1), *alerts)
    receiver.status = 503
    assert [second for second in range(20) if route().step(MAY_2 + second)] == [0, 1, 3, 7, 15]
    receiver.status = 200
    assert [route().step(MAY_2 + 31) for _ in range(3)] == [True, True, False]
    assert receiver.accepted() == alerts


def test_a_withdrawal_reaches_those_who_had_the_alert_however_old_it_is(
    route, store, receiver, shift, campaign_with
):
    had, missed = shift(), shift(date(2026, 4, 2))
    seal(store, date(2026, 5, 1), missed, had)
    assert route().step(MAY_2)
    _, withdrawals = reconcile(campaign_with(), [missed, had], 2, [], LAST_DAY, 1)
    seal(store, date(2026, 5, 20), *withdrawals)
    assert [route().step(YEARS_LATER) for _ in range(2)] == [True, False]
    assert [alert.get("settles") for alert in receiver.accepted()] == [None, had["id"]]


def test_retry_after_is_honoured(route, store, receiver, shift):
    seal(store, date(2026, 5, 1), shift())
    receiver.status, receiver.headers = 429, {"Retry-After": "900"}
    assert [route().step(MAY_2 + second) for second in (0, 899, 900)] == [True, False, True]


@pytest.mark.parametrize(("status", "attempts"), [(500, 2), (410, 1)])
def test_what_finally_failed_stays_visible(route, store, receiver, shift, status, attempts):
    seal(store, date(2026, 5, 1), shift())
    receiver.status = status
    for hours in 0, 24, 48:
        route().step(MAY_2 + 3600 * hours)
    [failed] = route().delivery_log.deliveries.values()
    assert (failed.state, failed.attempts, failed.error) == ("failed", attempts, f"HTTP {status}")


def test_a_rebuilt_log_sends_nothing_twice(route, store, receiver, shift):
    seal(store, date(2026, 5, 1), shift())
    route().step(MAY_2)
    store.commit(store.claim("posts"), Change(delete=["alerts"]))
    seal(store, date(2026, 5, 1), shift(date(2026, 4, 30)), shift())
    while route().step(MAY_2):
        pass
    assert [alert["day"] for alert in receiver.accepted()] == ["2026-05-01", "2026-04-30"]


def test_catching_up_sends_only_the_newest_days(route, store, receiver, shift):
    replay, days = route(), [date(2026, 4, 10), date(2026, 4, 20), date(2026, 5, 1)]
    for second, day in enumerate(days):
        seal(store, day, shift(day))
        assert not replay.step(YEARS_LATER + second)
    assert replay.step(YEARS_LATER + 2 + HOLD_S)
    assert states(replay) == ["stale", "stale", "sent"]
    assert receiver.accepted() == [shift()]


@pytest.mark.parametrize("slot", ["posts", "combined"])
def test_nothing_old_is_sent_while_days_wait_to_be_sealed(campaign_with, store, desk, shift, slot):
    backlog = PartitionProgress(date(2026, 5, 1), watermark=datetime(2026, 5, 4, tzinfo=UTC))
    store.commit(store.claim("posts.p0"), Change({"progress": backlog}))
    seal(store, date(2026, 5, 1), shift(), slot=slot)
    slow = Route(campaign_with(desk), store, slot, desk)
    assert not any(slow.step(YEARS_LATER + second) for second in (0, 100 * HOLD_S))


def test_a_subscriber_that_hangs_delays_no_other(campaign_with, store, desk, receiver, shift):
    with socket.create_server(("127.0.0.1", 0)) as mute:
        dead = Subscriber("dead", "alertmanager", f"http://127.0.0.1:{mute.getsockname()[1]}")
        courier = Dispatcher(campaign_with(dead, desk), store, "posts")
        seal(store, LAST_DAY, shift(LAST_DAY))
        courier.start()
        wait_until(receiver.accepted, "the alert")
        assert not courier.is_done()  # the first attempt at the other has not even ended
    wait_until(courier.is_done, "that attempt to fail")
    courier.stop()


def test_the_courier_outlasts_redis(tmp_path, campaign_with, desk, receiver, shift):
    with Redis(tmp_path) as redis, capture_logs() as logged:
        store = RedisStore(connect(redis.url), "c")
        courier = Dispatcher(campaign_with(desk), store, "posts")
        redis.kill()
        courier.start()
        wait_until(lambda: logged, "the courier to notice")
        redis.start()
        seal(RedisStore(connect(redis.url), "c"), LAST_DAY, shift(LAST_DAY))
        wait_until(receiver.accepted, "the alert")
        courier.stop()
    assert receiver.accepted()[0] == shift(LAST_DAY)
