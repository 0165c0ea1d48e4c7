"""What the page says when something behind it is down, starting or replaced."""

from dataclasses import replace
from datetime import UTC, datetime, timedelta
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from threading import Event, Thread

import httpx
import polars as pl
import pytest
from playwright.sync_api import expect

from hustings.errors import HustingsError
from hustings.results.folder import replacing, write_folder
from hustings.web.condition import condition
from hustings.web.results_view import ResultsView
from hustings.web.serve import folder_origin
from hustings.web.views.health import health

WELL = {"kafka": True, "workers": 1, "lag": 0, "stalled": False, "finished": False}
LAST_RECORD = "2024-10-03T09:41:00+00:00"


@pytest.fixture
def proxy():
    """Passes requests on to its `target`, and answers 502 while that is away."""

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            try:
                with client.stream("GET", server.target + self.path) as answer:
                    self.send_response(answer.status_code)
                    self.send_header("Content-Type", answer.headers["Content-Type"])
                    self.end_headers()
                    for chunk in answer.iter_bytes():
                        self.wfile.write(chunk)
            except httpx.ConnectError:
                self.send_error(502)
            except (httpx.HTTPError, OSError):  # either side has hung up
                pass

        def log_message(self, *_):
            pass

    with (
        ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server,
        httpx.Client(timeout=60) as client,
    ):
        server.url = f"http://127.0.0.1:{server.server_port}"
        Thread(target=server.serve_forever, args=(0.05,)).start()
        yield server
        server.shutdown()


def with_posts_stopped(results):
    stopped = (pl.col("source") == "posts") & (pl.col("hour") > datetime.fromisoformat(LAST_RECORD))
    results.tables["volume"] = results.tables["volume"].filter(~stopped)
    results.summary["sources"]["posts"] = {"last_record": LAST_RECORD}
    return results


def dot(page):
    return page.evaluate("getComputedStyle(byId('state'), '::before').color")


def test_a_page_behind_a_proxy_outlives_a_restart_and_keeps_its_view(
    proxy, serving, reading, made_up
):
    results = made_up(regions=(), sources=("posts",))
    first = serving(results, state="Live")
    proxy.target = first.url
    page = reading(f"{proxy.url}/#alerts", view="alerts", failing=True).page
    well = dot(page)
    with page.expect_response(lambda response: response.status == 502):
        first.stop()
    expect(page.locator("#problems")).to_contain_text("The server cannot be reached")
    assert dot(page) != well

    second = serving(HustingsError("away"), first=made_up(days=0), state="Live", store="Redis")
    proxy.target = second.url
    expect(page.locator("#problems")).to_have_text("The server cannot read Redis.")
    assert page.inner_text("h1") == "One alert"

    missed = results.alerts[0] | {"id": "two", "party": "Reds", "day": "2024-10-28"}
    second.results = replace(results, alerts=[*results.alerts, missed])
    expect(page.locator("h1")).to_have_text("2 alerts")
    assert (page.inner_text("#state"), dot(page)) == ("Live", well)
    assert page.inner_text("#news a").splitlines() == [
        "New alert: Reds up 3.0 points nationally",
        "Shift · Social posts · 28 October",
    ]


def test_a_server_that_has_read_nothing_says_so_and_shows_no_old_alert_as_new(
    serving, reading, made_up
):
    def read():
        assert asked.wait(60)
        if not back.is_set():
            raise HustingsError("away")
        return results

    results, asked, back = made_up(), Event(), Event()
    server = serving(made_up(days=0), read=read, state="Live", store="Redis")
    page = reading(f"{server.url}/#alerts", view=None).page
    assert (page.inner_text("h1"), page.inner_text("#state")) == ("Loading", "Loading")
    asked.set()
    expect(page.locator("#problems")).to_have_text("The server cannot read Redis.")
    assert page.inner_text("h1") == "Loading"
    assert httpx.get(f"{server.url}/api/alerts").status_code == 503
    back.set()
    expect(page.locator("h1")).to_have_text("One alert")
    assert page.inner_text("#news") == ""


def test_a_folder_that_is_written_again_is_served_anew(serving, reading, made_up, tmp_path):
    def write(results):
        with replacing(tmp_path / "out") as draft:
            write_folder(replace(results, summary=results.summary | {"format": 2}), draft)

    write(made_up(sources=("visits",), days=3))
    origin = folder_origin(tmp_path / "out")
    page = reading(serving(origin.first, read=origin.read).url).page
    write(made_up(("Greens", "Golds"), sources=("visits",), days=3))
    expect(page.locator("h1")).to_contain_text("Greens ahead of Golds")


def test_a_feed_that_stops_is_a_gap_with_the_time_of_its_last_record(serving, reading, made_up):
    results = with_posts_stopped(made_up(live=WELL))
    page = reading(f"{serving(results, state='Live').url}/#health", view="health").page
    assert page.inner_text("#state") == "A feed is silent"
    assert page.inner_text("#problems") == "Social posts: no record since 3 October, 09:41 UTC."
    assert "up to 3 October 2024 at 09:41 UTC" in page.inner_text("#age")
    # Six hours of an earlier outage, and those from 10:00 that the other feed has completed.
    assert "(43 in all)" in page.inner_text("#figure-volume-posts .key")


@pytest.mark.parametrize(
    ("live", "state"),
    [
        ({}, "Live"),
        ({"workers": None}, "Live"),
        ({"workers": None, "lag": 9, "stalled": True}, "Stalled"),
        ({"workers": 0, "finished": True}, "Finished"),
        ({"workers": 0, "finished": True, "lag": 9}, "No worker"),
        ({"hour": datetime(2024, 10, 5, 0, tzinfo=UTC)}, "Live"),
        ({"hour": datetime(2024, 10, 5, 1, tzinfo=UTC)}, "A feed is silent"),
        ({"hour": datetime(2030, 1, 1, tzinfo=UTC)}, "Live"),
    ],
)
def test_the_state_is_live_only_while_nothing_is_known_to_be_wrong(made_up, live, state):
    assert condition(ResultsView.of(made_up(live=WELL | live)), "Live").state == state


def test_records_that_wait_in_kafka_are_neither_a_gap_nor_applied(made_up):
    results = with_posts_stopped(made_up(live=WELL | {"lag": 7}))
    results.summary["sources"]["posts"]["lag"] = 7
    assert health(ResultsView.of(results)).headline == "90 records applied, and 7 waiting in Kafka"


def test_one_wrong_clock_does_not_make_the_other_feed_silent(made_up):
    results = made_up(live=WELL)
    volume = results.tables["volume"]
    stray = volume.tail(1).with_columns(pl.col("hour") + timedelta(9), events=1)
    results.tables["volume"] = pl.concat([volume, stray], how="vertical_relaxed")
    assert condition(ResultsView.of(results), "Live").state == "Live"
