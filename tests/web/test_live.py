"""From Kafka to the page, through a real worker and `hustings serve`."""

import gzip
import json
import subprocess
import sys
from contextlib import ExitStack, contextmanager
from uuid import uuid4

import httpx
from playwright.sync_api import expect

from hustings.inputs import load_campaign
from hustings.live.publish import publish
from hustings.live.run import Run
from hustings.simulation import Scenario, simulate
from services import Kafka

TOKEN = "a-token-that-is-long-enough"


@contextmanager
def running(*arguments, **options):
    with subprocess.Popen(
        [sys.executable, "-m", "hustings", *map(str, arguments)], **options
    ) as process:
        try:
            yield process
        finally:
            process.kill()


def split(posts, day, folder):
    """Files of the posts before that day, and from it on."""
    lines = gzip.decompress(posts.read_bytes()).splitlines(keepends=True)
    files = folder / "before.jsonl", folder / "after.jsonl"
    for after, file in enumerate(files):
        file.write_bytes(
            b"".join(x for x in lines if (json.loads(x)["created_at"] >= str(day)) == after)
        )
    return files


def test_published_events_change_the_chart_and_raise_an_alert_and_each_outage_is_named(
    services, reading, tmp_path, monkeypatch
):
    monkeypatch.setenv("HUSTINGS_KEY", "a key for this test")
    monkeypatch.setenv("HUSTINGS_TOKEN", TOKEN)
    size = {"users": 400, "days": 14, "parties": 2, "regions": 2, "posts_per_day": 1}
    size |= {"apolitical": 0, "floods": 0}
    scenario = Scenario(f"web-{uuid4().hex}", sources=("posts",), shift=0.35, **size)
    files = simulate(scenario, tmp_path / "campaign")
    campaign = load_campaign(files.campaign)
    before, after = split(files.posts[0], scenario.date_of(scenario.turning_day), tmp_path)
    with ExitStack() as stack:
        kafka = stack.enter_context(Kafka(tmp_path / "kafka"))
        monkeypatch.setenv("HUSTINGS_KAFKA", kafka.address)
        stack.callback(lambda: Run(campaign).drop())
        server = stack.enter_context(
            running("serve", files.campaign, "--port", 0, stderr=subprocess.PIPE, text=True)
        )
        url = next(word for line in server.stderr for word in line.split() if "http" in word)
        reader = reading(url.replace("//", f"//anyone:{TOKEN}@"))
        page = reader.page
        assert page.inner_text("h1") == "No estimates yet"
        expect(page.locator("#problems")).to_have_text("No worker is running.")

        publish(campaign, {"posts": [before]}, partitions=1)
        worker = stack.enter_context(running("worker", files.campaign))
        last_open = scenario.date_of(scenario.turning_day - 1)
        standfirst, chart = page.locator("#standfirst"), page.locator("#figure-shares-posts svg")
        expect(standfirst).to_contain_text(f"{last_open.day} April (provisional)", timeout=120_000)
        reader.drawn("overview")
        drawn = chart.text_content()
        expect(page.locator("#state")).to_have_text("Live")
        assert "(provisional)" in page.inner_text("#figure-shares-posts figcaption")

        worker.terminate()
        worker.wait()
        publish(campaign, {"posts": [after]}, through=campaign.end)
        expect(page.locator("#problems")).to_contain_text("running.Records waiting in Kafka")
        assert f"up to {last_open.day} April {last_open.year} at 23:" in page.inner_text("#age")
        reader.open("health")
        assert page.inner_text("h1") == "No worker is running"
        reader.open("overview")

        stack.enter_context(running("worker", files.campaign))
        expect(page.locator("#news")).to_contain_text("New alert", timeout=120_000)
        expect(standfirst).to_contain_text(f"{campaign.end.day} April, from", timeout=120_000)
        expect(chart).not_to_have_text(drawn, timeout=60_000)
        assert {"regions", "posts", "alerts", "health"} <= set(reader.menu())
        for view in reader.menu():
            reader.open(view)
            assert page.locator("figure, article").count()
        assert "Lag" in page.inner_text("#figure-sources")

        user = json.loads(after.read_text().splitlines()[-1])["author"]
        answer = httpx.post(f"{url}api/explain", json={"user": user}, auth=("", TOKEN), timeout=60)
        assert set(answer.json()["sources"]["posts"]["confidences"]) == set(campaign.party_ids)

        expect(page.locator("#state")).to_have_text("Finished")
        kafka.kill()
        expect(page.locator("h1")).to_have_text("Kafka cannot be reached")
        assert page.inner_text("#state") == "Kafka is down"
        page.goto("about:blank")
