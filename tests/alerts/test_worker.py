import gzip
import json
import subprocess
import sys
from contextlib import contextmanager
from dataclasses import replace
from datetime import timedelta
from uuid import uuid4

import pytest

from hustings.backtesting import backtest
from hustings.engine.shifts.alert import alert
from hustings.inputs import load_campaign
from hustings.live.publish import publish
from hustings.live.run import Run
from hustings.results.folder import write_folder
from hustings.results.gather import blank
from hustings.simulation import Scenario, simulate
from services import wait_until

HUSTINGS = sys.executable, "-m", "hustings"
SUBSCRIBER = """
[alerts]
stale_days = 100

[[alerts.subscribers]]
name = "desk"
channel = "webhook"
url = "{}"
secret_env = "HOOK_SECRET"
"""


def hustings(*arguments):
    return subprocess.run([*HUSTINGS, *arguments], capture_output=True, text=True, timeout=300)


@contextmanager
def running(*arguments):
    with subprocess.Popen([*HUSTINGS, *arguments], stdout=subprocess.PIPE) as process:
        try:
            yield process
        finally:
            process.kill()


@pytest.fixture
def files(tmp_path, receiver):
    size = {"users": 600, "days": 16, "parties": 2, "regions": 1, "posts_per_day": 1}
    size |= {"apolitical": 0, "floods": 0}
    scenario = Scenario(f"alerts-{uuid4().hex}", sources=("posts",), shift=0.2, **size)
    files = simulate(scenario, tmp_path)
    with files.campaign.open("a") as settings:
        settings.write(SUBSCRIBER.format(receiver.url))
    return files


def test_a_failing_receiver_gets_every_alert_across_a_kill(services, files, receiver, monkeypatch):
    monkeypatch.setenv("HUSTINGS_KEY", uuid4().hex)
    expected = backtest(load_campaign(files.campaign), posts=files.posts).results.alerts
    assert expected
    assert not receiver.requests
    inputs = "--posts", files.posts[0], "--partitions", "2", "--finish"
    assert hustings("publish", files.campaign, *inputs).returncode == 0

    receiver.status = 503
    with running("worker", files.campaign):
        wait_until(lambda: len(receiver.requests) > 1, "a retry")
    assert "desk: pending (attempt" in hustings("alerts", "list", files.campaign).stdout

    def shifts(alerts):
        return list({alert["id"]: alert for alert in alerts if alert["kind"] == "shift"}.values())

    def listed():
        lines = hustings("alerts", "list", files.campaign, "--json").stdout.splitlines()
        return [json.loads(line) for line in lines]

    receiver.status = 200
    with running("worker", files.campaign), running("alerts", "follow", files.campaign) as follow:
        wait_until(lambda: shifts(receiver.accepted()) == expected, "every shift")
        wait_until(
            lambda: {a["deliveries"].get("desk", {}).get("state") for a in listed()} == {"sent"},
            "every delivery to be recorded",
        )
        assert json.loads(follow.stdout.readline()) == receiver.accepted()[0]


def test_a_feed_that_stops_for_some_hours_raises_a_volume_alert(
    services, files, receiver, monkeypatch, tmp_path
):
    monkeypatch.setenv("HUSTINGS_KEY", uuid4().hex)
    campaign, gappy = load_campaign(files.campaign), tmp_path / "gappy.jsonl"
    day = campaign.start + timedelta(8)  # a week of full days to compare with
    with gzip.open(files.posts[0], "rt") as posts, gappy.open("w") as kept:
        for post in posts:
            time = json.loads(post)["created_at"]
            if time < f"{day}T08" or f"{day}T16" <= time < f"{day}T22":
                kept.write(post)
    publish(campaign, {"posts": [gappy]}, partitions=1)

    def stops():
        return [alert for alert in receiver.accepted() if alert.get("status") == "stopped"]

    try:
        with running("worker", files.campaign):
            wait_until(stops, "a volume alert")
    finally:
        Run(campaign).drop()
    [stop] = stops()
    assert f"{day}T08" <= stop["hour"] < f"{day}T16"


def test_the_test_command_says_who_was_reached(files, receiver):
    assert hustings("alerts", "test", files.campaign).stdout == "desk: sent\n"
    assert [alert["kind"] for alert in receiver.accepted()] == ["test"]
    receiver.status = 401
    failed = hustings("alerts", "test", files.campaign, "--to", "desk")
    assert (failed.returncode, failed.stdout) == (1, "desk: failed (HTTP 401)\n")


def test_a_backtest_s_alerts_are_rehearsed_however_old(files, receiver, tmp_path):
    campaign = load_campaign(files.campaign)
    past = alert(campaign, "shift", "posts", campaign.start, text="It moved.")
    write_folder(replace(blank(campaign), alerts=[past]), tmp_path)
    rehearsal = hustings("alerts", "test", files.campaign, "--from", tmp_path)
    assert rehearsal.stdout == "desk: sent 1 of 1\n"
    [sent] = receiver.accepted()
    assert (sent["kind"], sent["text"]) == ("test", "Rehearsal: It moved.")
