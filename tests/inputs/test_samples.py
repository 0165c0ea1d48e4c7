"""Real files, against what plain `json` and `csv` find in them."""

import csv
import gzip
import html
import json
from datetime import datetime
from urllib.parse import urlsplit

import pytest


def objects(path):
    with (gzip.open if path.suffix == ".gz" else open)(path, "rt", encoding="utf-8") as lines:
        return [json.loads(line) for line in lines if line.rstrip().endswith("}")]


def essentials(got):
    return got.records.select("id", "author", "created_at", "text").rows()


@pytest.mark.parametrize("name", ["original_format_examples.json", "public_api_sample.json"])
def test_twitter_v1(read, shared, name):
    path, expected = shared / "formats/twitter-v1" / name, []
    for tweet in objects(path):
        source = tweet.get("retweeted_status", tweet)
        text = source.get("extended_tweet", source).get("full_text") or source["text"]
        time = datetime.strptime(tweet["created_at"], "%a %b %d %H:%M:%S %z %Y")
        expected.append((tweet["id_str"], tweet["user"]["id_str"], time, html.unescape(text)))
    assert essentials(read("posts", path)) == expected


@pytest.mark.parametrize(
    "name",
    [
        "brexit.jsonl.gz",
        "flat.jsonl.gz",
        "withheld.jsonl.gz",
        "edited.jsonl",
        "edited_after.jsonl",
        "edited_before.jsonl",
        "quoted_edit.jsonl",
        "streaming_output_with_error.jsonl",
        "two_tweets.jsonl",
    ],
)
def test_twitter_v2(read, shared, name):
    path, expected = shared / "formats/twitter-v2" / name, []
    for page in objects(path):
        data = page.get("data", page)
        included = {tweet["id"]: tweet for tweet in page.get("includes", {}).get("tweets", [])}
        for tweet in data if isinstance(data, list) else [data]:
            text = tweet["text"]
            for reference in tweet.get("referenced_tweets", []):
                if reference["type"] == "retweeted":
                    cut = text.partition(": ")[2] if text.startswith("RT @") else text
                    text = included.get(reference["id"], reference).get("text", cut)
            time = datetime.fromisoformat(tweet["created_at"])
            expected.append((tweet["id"], tweet["author_id"], time, html.unescape(text)))
    assert essentials(read("posts", path)) == expected


def test_compliance_results_are_deletions(read, shared):
    path = shared / "formats/twitter-v2/tweets_compliance.jsonl"
    assert read("posts", path).records["deletes"].to_list() == [o["id"] for o in objects(path)]


@pytest.mark.parametrize("name", ["expected_v1.jsonl", "golden_v1.jsonl"])
def test_jetstream(read, shared, name):
    path = shared / "formats/jetstream" / name
    events = [(event["did"], event.get("commit", {})) for event in objects(path)]
    expected = [
        (
            did,
            datetime.fromisoformat(commit["record"]["createdAt"]),
            commit["record"].get("text", ""),
        )
        for did, commit in events
        if commit.get("collection", "").endswith(("feed.post", "feed.repost"))
        and "record" in commit
    ]
    got = read("posts", path).records
    posts = got.filter(got["deletes"].is_null()).select("author", "created_at", "text").rows()
    assert posts == expected


def test_snowplow(read, shared):
    path = shared / "formats/snowplow/snowplow_web_events.csv"
    rows = csv.DictReader(path.read_text("utf-8").splitlines())
    expected = [
        (
            row["domain_userid"],
            datetime.fromisoformat(row["derived_tstamp"] + "Z"),
            urlsplit(row["page_url"]).hostname,
        )
        for row in rows
        if row["event"] == "page_view" and row["domain_userid"]
    ]
    assert read("visits", path).records.select("user", "time", "host").rows() == expected


def test_webtrackr(read, shared):
    path = shared / "tracking/testdt_tracking.csv.gz"
    rows = list(csv.DictReader(gzip.decompress(path.read_bytes()).decode().splitlines()))
    pages = [(row["panelist_id"], urlsplit(row["url"])) for row in rows]
    expected = [
        (user, url.hostname.rstrip(".")) for user, url in pages if url.scheme in ("http", "https")
    ]
    got = read("visits", path)
    assert got.records.select("user", "host").rows() == expected
    assert len(got.rows) + len(got.rejected) == len(rows)
