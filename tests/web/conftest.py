"""Made-up results with every table, a server for them, and a reader with a browser."""

import socket
from datetime import UTC, date, datetime, timedelta
from functools import partial
from itertools import permutations, product
from threading import Thread
from types import SimpleNamespace
from urllib.parse import urlsplit

import numpy as np
import polars as pl
import pytest
from playwright.sync_api import expect

from hustings.errors import InputError
from hustings.results import ESTIMATES, Results
from hustings.web.auth import Access
from hustings.web.broadcast import Origin
from hustings.web.report import write_report
from hustings.web.serve import Server

START = date(2024, 10, 1)
SHIFT_DAY = 20
expect.set_options(timeout=60_000)


def estimates(parties, regions, sources, days):
    """The first party leads by 10 points until the second gains 3 on day 20."""
    rows = []
    for day, source, (place, region) in product(days, sources, enumerate(["national", *regions])):
        shares = np.full(len(parties), 0.9 / len(parties))
        shares[0] += 0.1
        moved = 0.03 * (day >= SHIFT_DAY) + 0.01 * (place % 7) + 0.0001 * (day % 7)
        shares[:2] += [-moved, moved]
        users = None if place == 2 else 1234
        rows += [
            (START + timedelta(day), source, region, party, s, s - 0.01, s + 0.01, users)
            for party, s in zip(parties, shares, strict=True)
        ]
    return pl.DataFrame(rows, ESTIMATES, orient="row")


def tables(parties, regions, days, word):
    def table(columns, *axes, **constants):
        rows = pl.DataFrame(list(product(*axes)), columns.split(), orient="row")
        return rows.with_columns(**{name: pl.lit(value) for name, value in constants.items()})

    dates = [START + timedelta(day) for day in days]
    hours = [datetime(2024, 10, 1, tzinfo=UTC) + timedelta(hours=h) for h in range(96)]
    pairs = table("day", dates).join(
        pl.DataFrame(list(permutations(parties, 2)), ["from", "to"], orient="row"), how="cross"
    )
    groups = ["candidates", "active", "silent", "all"]
    places = ["national", *regions]
    return {
        "groups": table("day group party", dates, groups, parties, share=0.5, users=40),
        "changes": table("day group", dates, groups, rate=0.04, constant_rate=0.02, users=40),
        "flows": pairs.with_columns(users=12),
        "rising": pairs.with_columns(term=pl.lit(word), lift=3.0),
        "removed": table("day reason", dates, ["organisation", "coordination"], accounts=25),
        "profiles": table("party", parties, rank=1, term=word, weight=0.3),
        "em": table("day version round", dates[:1], [1], [1, 2, 3], changed=0.1, loss=0.5),
        "jaccard": table("day other", dates, dates, distance=0.3),
        "chances": table(
            "day party", dates, parties, chance=0.5, seats=9.0, seats_low=3, seats_high=15
        ),
        "sites": table("party", parties, site=word, lean=1.2, users=50),
        "polls": table(
            "day region party", dates[::7], places, parties, pollster=word, sample_size=9, share=0.5
        ),
        "volume": table("source hour", ["posts", "visits"], hours[:40] + hours[46:], events=500),
        "poll_average": table(
            "day region party", dates, places, parties, share=0.5, low=0.4, high=0.6
        ),
        "blend": table("day source", dates, ["posts", "visits"], weight=1.0),
        "readings": table(
            "day days region party", dates[6:], [7], places, parties, change=0.0, error=0.005
        ),
        "shifts": table(
            "day from party",
            *(dates[SHIFT_DAY + 2 :], parties[:1], parties[1:2]),
            **{"source": "combined", "region": "national", "since": START + timedelta(SHIFT_DAY)},
            **{"change": 0.03, "low": 0.02, "high": 0.04, "p": 1e-6},
        ),
        "sides": table("day side", dates, ["any", "none"], users=600),
        "houses": table(
            "pollster party", [word], parties, effect=0.02, low=0.01, high=0.03, polls=4
        ),
        "subgroups": table(
            "day attribute value party",
            *(dates, ["age"], [word, "old"], parties),
            **{"source": "visits", "share": 0.5, "low": 0.4, "high": 0.6, "users": 30},
        ),
        "revisions": table(
            "revised_at day source cause",
            *(hours[:1], dates[:1], ["posts"], ["late events"]),
            **{"events": 12, "largest_change": 0.004, "revision": 1},
        ),
        "precision": table(
            "source model party",
            *(["posts"], ["best"], parties),
            **{"precision": 0.8, "recall": 0.7, "f1": 0.75, "users": 30},
        ),
        "calibration": table("source confidence", ["posts"], [0.6, 0.9], accuracy=0.7, users=30),
        "returns": table(
            "estimator region party",
            *(["visits", "latest poll"], places, parties),
            **{"predicted": 0.5, "actual": 0.48},
        ),
    }


def made_up(
    parties=("Reds", "Blues"),
    regions=("OH", "PA", "FL"),
    sources=("combined", "posts", "visits"),
    days=30,
    word="harbour",
    **summary,
):
    settings = {
        "name": "made-up",
        "start": str(START),
        "end": str(START + timedelta(max(days, 35))),
        "timezone": "UTC",
        "method": "best",
        "posts": {"window_days": 7, "active_a_day": 10.0, "silent_a_day": 1.5},
        "visits": {"weekend": ["saturday", "sunday"]},
        "parties": [{"id": party} for party in parties],
        "region": [{"id": region, "seats": 6} for region in regions],
        "events": [{"day": str(START + timedelta(SHIFT_DAY)), "name": word}],
    }
    counts = {"received": 100, "applied": 90, "duplicate": 4, "late": 1, "skipped": 3}
    counts |= {"rejected": 2}
    summary |= counts | {
        "settings": settings,
        "rejected_by_reason": {"no time": 2},
        "sources": {source: counts for source in sources if source != "combined"},
        "notes": [f"A note on {word}."],
    }
    if not days:
        return Results(summary, ESTIMATES.to_frame())
    alert = {"id": "one", "kind": "shift", "source": sources[-1], "region": "national"}
    alert |= {"party": parties[1], "day": "2024-10-23", "since": "2024-10-21", "change": 0.03}
    return Results(
        summary,
        estimates(parties, regions, sources, range(days)),
        estimates(parties, regions, sources, [days]),
        [alert] if days > SHIFT_DAY + 2 else [],
        tables(parties, regions, range(days), word),
    )


@pytest.fixture(name="made_up")
def made_up_fixture():
    return made_up


@pytest.fixture
def serving():
    """Starts a real server on a free port of loopback. Gives its address, and a way to change
    the results that it reads: an exception stands for a store that is away."""

    def start(results, access=None, **origin):
        shown = SimpleNamespace(results=results)

        def read():
            if isinstance(shown.results, Exception):
                raise shown.results
            return shown.results

        def explain(user):
            if user != "ada":
                raise InputError("no such user has been counted")
            return {"user": user, "sources": {"posts": {"predicted": "Reds"}}}

        origin = {"read": read, "explain": explain, "interval_s": 0.01} | origin
        server = Server(Origin(origin.pop("first", results), **origin), access or Access())
        listener = socket.create_server(("127.0.0.1", 0))
        thread = Thread(target=server.run, args=([listener],))
        thread.start()
        running.append((server, thread))
        shown.stop = partial(stop, server, thread)
        shown.url = f"http://127.0.0.1:{listener.getsockname()[1]}"
        return shown

    def stop(server, thread):
        server.should_exit = True
        thread.join()

    running = []
    yield start
    for each in running:
        stop(*each)


class Reader:
    """A page in Chromium that keeps its console errors and its requests to other hosts."""

    def __init__(self, browser, url, view="overview", failing=False, **options):
        """With `failing`, requests are expected to fail. With no `view`, none is waited for."""

        def logged(message):
            if message.type == "error" and not (failing and "Failed to load" in message.text):
                self.faults.append(message.text)

        def asked(request):
            if urlsplit(request.url).hostname != urlsplit(url).hostname:
                self.faults.append(request.url)

        self.page, self.faults = browser.new_page(**options), []
        self.page.on("console", logged)
        self.page.on("pageerror", lambda error: self.faults.append(error))
        self.page.on("dialog", lambda dialog: self.faults.append(dialog.message))
        self.page.on("request", asked)
        self.page.set_default_timeout(60_000)
        self.page.goto(url)
        if view:
            self.drawn(view)

    def go(self, address):
        self.page.evaluate("address => { location.hash = address; return refresh() }", address)
        self.drawn(address.partition("?")[0])

    def drawn(self, view):
        self.page.wait_for_selector(
            f'body[data-view="{view}"] #widgets[aria-busy=false]', state="attached"
        )

    def open(self, view):
        self.page.click(f"#menu-{view}")
        self.drawn(view)

    def menu(self):
        return [link.get_attribute("href")[1:] for link in self.page.locator("nav a").all()]


@pytest.fixture
def reading(browser):
    """Opens an address, and afterwards fails the test if the page was at fault."""

    def start(url, **options):
        readers.append(Reader(browser, url, **options))
        return readers[-1]

    readers = []
    yield start
    for reader in readers:
        reader.page.close()
        assert reader.faults == []


@pytest.fixture
def report(reading, tmp_path):
    def open_report(results, **options):
        write_report(results, tmp_path / "report.html")
        return reading((tmp_path / "report.html").as_uri(), **options)

    return open_report
