"""Markers are planted in a private person's data, and everything that is written is searched."""

import json
from datetime import timedelta
from urllib.request import urlopen
from uuid import uuid4

import httpx
import numpy as np
import polars as pl

from benchmarks.measure import serving
from hustings.engine.calendar import Calendar
from hustings.live.run import Run
from hustings.web.views import VIEWS
from hustings_models.election import MIN_PEOPLE
from services import free_port, wait_until

MARKER = "zqmarker"
NAMED = "zqnamed"
"""A private person whom candidates speak of. Redis holds their words, but none is published."""


def redis_bytes(live):
    """Every key and value, undumped, since Redis would compress a dump."""
    client, found = Run(live.campaign).store.client, []
    for key in client.scan_iter(f"hustings:{{{live.campaign.name}*", count=1000):
        read = {b"string": "GET {}", b"list": "LRANGE {} 0 -1", b"hash": "HGETALL {}"}
        if command := read.get(client.type(key)):
            value = client.execute_command(*command.format(key.decode()).split()) or b""
            parts = [*value, *value.values()] if isinstance(value, dict) else value
            found += [key, *([parts] if isinstance(parts, bytes) else parts)]
    return b"\n".join(found)


def plant(live, day):
    noon = Calendar.of(live.campaign).end(day) - timedelta(hours=12)
    region, party = live.campaign.region_ids[0], live.campaign.party_ids[0]
    post = {
        "id": f"{MARKER}-id-{day}",
        "author": f"{MARKER}_author",
        "author_name": f"{MARKER} name",
        "author_description": f"{MARKER} description",
        "created_at": noon.isoformat(),
        "text": f"{party} {MARKER}word #{MARKER}tag @{MARKER}_friend https://{MARKER}.example/",
        "reply_to_author": f"{MARKER}_friend",
    }
    visit = {
        "user": f"{MARKER}-panelist",
        "time": noon.isoformat(),
        "url": f"https://{MARKER}-site.example/{MARKER}path?q={MARKER}query",
        "referrer": f"https://{MARKER}-from.example/{MARKER}path",
        "region": region,
    }
    bad_visits = [visit | {"time": MARKER}, visit | {"url": f"about:{MARKER}"}]
    files = {"posts": [post, post | {"created_at": MARKER}], "visits": [visit, *bad_visits]}
    for source, records in files.items():
        file = live.folder / f"{source}-{day}.jsonl"
        file.write_text("".join(json.dumps(record) + "\n" for record in records))
        yield f"--{source}={file}"


def speak_of(live):
    """One party's candidates and nine others name them, and thirty mention their accounts."""
    roster = pl.read_csv(live.folder / "roster.csv").filter(party=live.campaign.party_ids[0])
    slogan = f"#{live.campaign.parties[0].hashtags[0]}"
    accounts = f"{slogan} @{NAMED}_x @{NAMED}.bsky.social @{NAMED}@{NAMED}.example"
    words = f"{accounts} thank you {NAMED} #{NAMED}tag https://{NAMED}.example/{NAMED}"
    texts = dict.fromkeys([*roster["account"], *(f"fan{n}" for n in range(9))], words)
    texts = {f"fan{n}": accounts for n in range(30)} | texts
    posts = [
        {
            "id": uuid4().hex,
            "author": author,
            "created_at": f"{live.campaign.start}T0{hour}:00:00",  # a note says that it has no zone
            "text": f"{text} {' '.join(uuid4().hex[:6] for _ in range(12))}",  # not a flood
            "reply_to_author": f"{NAMED}_x",
        }
        for author, text in texts.items()
        for hour in range(4)
    ]
    pl.DataFrame(posts).write_csv(file := live.folder / "spoken.csv")
    return f"--posts={file}"


def served(path):
    routes = ["", "shapes", "openapi.json", "api/estimates", "api/alerts", "api/status"]
    with serving(path) as address, httpx.Client(base_url=address, timeout=60) as client:
        wait_until(lambda: b"national" in client.get("api/estimates").content, "the results")
        pages = {route: client.get(route) for route in [*routes, *(f"views/{v}" for v in VIEWS)]}
    assert all(pages[route].is_success for route in (*routes, "views/posts"))
    return {f"served /{route}": page.content for route, page in pages.items()}


def holding(text, places):
    return [place for place, data in places.items() if text.lower().encode() in data.lower()]


def test_nothing_about_a_private_person_is_written_and_forgetting_leaves_no_pseudonym(begin):
    live, port = begin(("posts", "visits"), candidates=5, posts_per_day=0.6), free_port()
    campaign, folder = live.campaign, live.folder
    planted = [*plant(live, campaign.start), *plant(live, campaign.end), speak_of(live)]
    said = live.publish(*live.inputs, *planted, "--partitions", 2).err
    live.send("posts", [f'{{"author": "{MARKER}", "text": "{MARKER}'.encode()])
    worker = live.start("--metrics-port", port)
    live.until_sealed(campaign.end - timedelta(1))
    live.until(lambda: live.status()["lag"] == 0, "the open day")

    outputs = [
        live.results("export"),
        live.results("backtest", *live.inputs, *planted, "--keep-users"),
    ]
    files = [file for output in outputs for file in output.folder.rglob("*") if file.is_file()]
    published = {
        **served(folder),
        "metrics": urlopen(f"http://127.0.0.1:{port}/metrics").read(),
        **{str(file): file.read_bytes() for file in files if file.parent.name != "users"},
        **{
            k: b"".join(r.value for r in live.topic(k)) for k in ("estimates", "alerts", "rejected")
        },
    }
    written = {
        "messages": said.encode(),
        "redis": redis_bytes(live),
        "log": worker.log.read_bytes(),
        **{str(file): file.read_bytes() for file in files},
    }
    assert holding(MARKER, published | written) == []
    assert holding(NAMED, published) == holding(folder.parent.name, published) == []
    assert "redis" in holding(NAMED, written)
    assert "rejected" in holding(f"posts-{campaign.start}.jsonl line 2", published)
    assert str(outputs[1].folder / "summary.json") in holding("spoken.csv", published)
    visits = b"".join(record.value for record in live.topic("visits"))
    assert f"{MARKER}-site".encode() in visits
    assert f"{MARKER}path".encode() not in visits
    assert f"{MARKER}query".encode() not in visits
    assert pl.read_csv(outputs[0].folder / "estimates.csv")["users"].min() >= MIN_PEOPLE

    live.cli("archive", folder, folder / "archive")
    people = {"posts": f"{MARKER}_author", "visits": f"{MARKER}-panelist"}
    pseudonyms = [live.state(source).pseudonyms.one(name) for source, name in people.items()]
    traces = [t for p in pseudonyms for t in (np.uint64(p).tobytes(), str(p).encode())]
    assert all(trace in written["redis"] for trace in traces[::2])
    for source, name in people.items():
        for path in (folder, outputs[1].folder):
            assert list(json.loads(live.cli("explain", path, name, "--json").out)["sources"]) == [
                source
            ]
        assert "nobody" not in live.cli("forget", folder, name).err
        live.cli("explain", folder, name, status=2)
    assert "nobody of that name" in live.cli("forget", folder, "misspelt").err
    live.publish(*live.inputs, *plant(live, campaign.end), "--finish")
    live.until_sealed(campaign.end)
    live.until_revised(1)
    assert live.status()["skipped_by_reason"] == {"forgotten user": 6}
    revised = live.results("export")
    assert "forgotten users" in pl.read_csv(revised.folder / "tables/revisions.csv")["cause"]
    Run(campaign).store.client.delete(Run(campaign).store.key("polls", "context"))  # names them
    assert [trace for trace in traces if trace in redis_bytes(live)] == []

    live.cli("archive", folder, folder / "archive")
    for source, column in (("posts", "author"), ("visits", "user")):
        assert people[source] not in pl.read_parquet(folder / "archive" / source)[column]
    for replay in (["--topics"], ["--archive", folder / "archive"]):
        kept = live.results("backtest", *replay, "--keep-users")
        assert kept.summary["skipped_by_reason"] == {"forgotten user": 6}
        live.cli("explain", kept.folder, people["visits"], status=2)
        live.same(revised, kept)


def test_a_deleted_account_is_forgotten_without_a_command(begin):
    live = begin(("posts",), candidates=5, posts_per_day=0.6)
    planted = [option for option in plant(live, live.campaign.start) if "--posts" in option]
    notice = {"did": f"{MARKER}_author", "time_us": 4 * 10**15, "account": {"status": "deleted"}}
    (file := live.folder / "notice.jsonl").write_text(json.dumps(notice))
    kept = live.results("backtest", *live.inputs, *planted, f"--posts={file}", "--keep-users")
    live.cli("explain", kept.folder, notice["did"], status=2)
    live.same(kept, live.results("backtest", *live.inputs))

    live.publish(*live.inputs, *planted)
    live.start()
    live.until_sealed(live.campaign.start)
    live.cli("explain", live.folder, notice["did"])
    live.send("posts", [file.read_bytes()])
    state = live.state("posts")
    live.until(lambda: len(state.forgotten()) and live.status()["lag"] == 0, "the erasing")
    live.cli("explain", live.folder, notice["did"], status=2)


def test_an_archive_names_the_forgotten_in_nobody_elses_post(begin):
    live = begin(("posts",), users=20, days=1, candidates=1)
    did, handle = f"did:plc:{MARKER}", f"{MARKER}.example"
    uri = f"at://{did}/app.bsky.feed.post/1"

    def publish(round, *own):
        others = [
            {"text": "No", "reply_to_id": uri, "reply_to_author": handle},
            {"text": "Yes", "reply_to_id": uri},
            {"text": f"What {MARKER} said", "repost_of_author": did},
            {"text": f"Ask @{handle.upper()}: or @{handle}s, https://bsky.app/profile/{did}/post"},
            {"text": "Hi", "reply_to_author": "kit", "author_description": f"Wed to @{handle}."},
        ]
        posts = [{"id": f"{round}{n}", "author": "other"} | post for n, post in enumerate(others)]
        time = {"created_at": f"{live.campaign.start}T12:00:00Z"}
        file = live.folder / "posts.jsonl"
        file.write_text("".join(json.dumps(post | time) + "\n" for post in [*posts, *own]))
        live.publish("--posts", file)

    def archived(name):
        live.cli("archive", live.folder, live.folder / name)
        return pl.read_parquet(live.folder / name / "posts").sort("id")

    publish("a", {"id": uri, "author": did, "author_handle": handle, "text": "Mine"})
    assert len(archived("old")) == 6
    live.cli("forget", live.folder, did)
    assert len(archived("old")) == 5
    publish("b")
    for posts in map(archived, ("old", "new")):
        assert posts["text", "reply_to_author", "author_description"].rows() == 2 * [
            ("No", None, None),
            ("Yes", None, None),
            ("", None, None),
            (f"Ask : or @{handle}s, https://bsky.app/profile//post", None, None),
            ("Hi", "kit", "Wed to ."),
        ]
        assert MARKER not in posts.drop("text").write_csv()
