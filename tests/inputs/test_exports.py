"""Each input has the fields that its program's source writes, with invented values."""

import json
from datetime import UTC, datetime

import pytest
import zstandard

from hustings.errors import InputError

NOON, T = datetime(2024, 10, 1, 12, tzinfo=UTC), "2024-10-01T12:00:00.000Z"
X_TIME = "Tue Oct 01 12:00:00 +0000 2024"
MAIN = "author", "author_handle", "created_at", "text", "repost_of_author"


@pytest.mark.parametrize(
    ("id", "timestamp", "unix"),
    [
        ("1841130022334455667", "2024-10-01 12:00:00", 1727776800),  # X, on a server at +02:00
        ("1841130022334455667", "01/10/2024 12:00", 1727776800),  # saved by a spreadsheet
        ("7421130022334455667", "2024-10-01 14:00:00", 1727784000),  # another platform there
    ],
)
def test_4cat_csv_wherever_its_server_stands(read, id, timestamp, unix):
    header = "id,thread_id,timestamp,unix_timestamp,body,author,author_id\n"
    got = read("posts", f"{header}{id},1,{timestamp},{unix},RT @ada_vale: Buses,kit,5\n")
    assert got.records.select(MAIN).rows() == [("5", "kit", NOON, "Buses", "ada_vale")]


def test_4cats_time_comes_from_the_column_that_is_reported(hustings, write, campaign):
    header = "id,thread_id,timestamp,unix_timestamp,body,author\n"
    file = write(f"{header}1841130022334455667,1,2024-10-01 12:00:00,1727776800,Buses,kit\n")
    for setting, told, time in [
        ("", "timestamp for X or else unix_timestamp", "12:00"),
        ('[inputs.posts]\ncreated_at = "unix_timestamp"', "unix_timestamp", "10:00"),
    ]:
        campaign(setting)
        done = hustings("convert", "posts", file, "--campaign", file.parent)
        assert f"created_at = {told}, text = body" in done.err
        assert f"T{time}:00Z" in done.out


def test_4cat_csv_of_bluesky(read):
    header = "id,thread_id,created_at,author,author_id,body,replied_to_user,languages,timestamp\n"
    rows = f'a,b,{T},kit.example,did:plc:k,&amp; so,ada.example,"de,en",1\n'
    got = read("posts", f"{header}{rows}c,c,{T},kit.example,did:plc:k,x,,N/A,1\n").records
    assert got.select("author", "author_handle", "text", "reply_to_author", "lang").rows() == [
        ("did:plc:k", "kit.example", "&amp; so", "ada.example", "de"),
        ("did:plc:k", "kit.example", "x", None, None),
    ]


def view(name, **record):
    return {
        "uri": f"at://did:plc:{name}/app.bsky.feed.post/1",
        "author": {"did": f"did:plc:{name}", "handle": f"{name}.example"},
        "record": {"text": f"By {name}", "createdAt": T, "langs": ["en-GB"]} | record,
        "indexedAt": "2024-10-01T12:00:01.000Z",
    }


def test_blueskys_searches_feeds_and_4cats_copies_agree(read):
    reply = view("kit", reply={"parent": {"uri": view("ada")["uri"]}})
    snake = json.dumps(reply).replace("At", "_at")
    got = read("posts", [{"posts": [reply]}, {"feed": [{"post": reply}]}, snake, {"feed": []}])
    assert got.records.select(*MAIN, "lang", "reply_to_author").rows() == 3 * [
        ("did:plc:kit", "kit.example", NOON, "By kit", None, "en", "did:plc:ada")
    ]
    assert (got.rejected, got.skipped) == ([], {"empty page": 1})


def test_a_feeds_repost_is_the_reposters_and_a_pin_is_no_repost(read):
    repost = {"by": view("kit")["author"], "indexedAt": "2024-10-02T12:00:00Z"}
    pin = {"$type": "app.bsky.feed.defs#reasonPin"}
    got = read("posts", [{"feed": [{"post": view("ada"), "reason": r} for r in (repost, pin)]}])
    assert got.records["id"].n_unique() == 2
    assert got.records.select(MAIN).rows() == [
        ("did:plc:kit", "kit.example", NOON.replace(day=2), "By ada", "ada.example"),
        ("did:plc:ada", "ada.example", NOON, "By ada", None),
    ]


def test_a_bluesky_post_is_dated_no_later_than_it_was_indexed(read):
    (post,) = read("posts", [view("kit", createdAt="2031-01-01T00:00:00Z")]).rows
    assert post["created_at"] == NOON.replace(second=1)


def tweet(id, name, where="core", **legacy):
    return {
        "id": 1841130022334455800,
        "rest_id": id,
        "core": {"user_results": {"result": {where: {"screen_name": name}}}},
        "legacy": {"user_id_str": "5", "created_at": X_TIME, "full_text": "Cut…"} | legacy,
    }


@pytest.mark.parametrize("where", ["core", "legacy"])
def test_zeeschuimer_and_4cats_copy_of_it(read, where):
    note = {"note_tweet": {"note_tweet_results": {"result": {"text": "Buses &amp; trams"}}}}
    original = {"result": {"tweet": tweet("70", "ada_vale", where) | note}}
    repost = tweet("1841130022334455667", "kit", where, retweeted_status_result=original)
    got = read("posts", [repost, {"source_platform": "twitter.com", "data": repost}]).records
    assert got.select("id", *MAIN).rows() == 2 * [
        ("1841130022334455667", "5", "kit", NOON, "Buses & trams", "ada_vale")
    ]


def test_snscrape(read):
    def scraped(id, name, text, original=None):
        user = {"username": name, "id": 5, "displayname": "A B"}
        return {"date": T, "rawContent": text, "id": id, "user": user, "retweetedTweet": original}

    repost = scraped(2, "kit", "RT @ada_vale: Bu…", scraped(1, "ada_vale", "Buses"))
    assert read("posts", [scraped(3, "kit", "Hi"), repost]).records.select(MAIN).rows() == [
        ("5", "kit", NOON, "Hi", None),
        ("5", "kit", NOON, "Buses", "ada_vale"),
    ]


def test_reddits_dumps_with_their_long_window(read):
    common = {"id": "a1", "author": "kit", "created_utc": "1727784000", "subreddit": "isle"}
    lines = [
        common | {"title": "Buses", "selftext": "[removed]"},
        common | {"body": "&gt; Yes", "parent_id": "t3_a1"},
        common | {"body": "No", "author": "[deleted]"},
    ]
    long = zstandard.ZstdCompressionParameters(window_log=31, hash_log=6, chain_log=6, strategy=1)
    packer = zstandard.ZstdCompressor(compression_params=long).compressobj()
    got = read(
        "posts", packer.compress("\n".join(map(json.dumps, lines)).encode()) + packer.flush()
    )
    assert got.records.select("id", "created_at", "text", "reply_to_id").rows() == [
        ("t3_a1", NOON, "Buses", None),
        ("t1_a1", NOON, "> Yes", "t3_a1"),
    ]
    assert got.skipped == {"post by a deleted or redacted account": 1}


def test_a_placeholder_is_nobody(read):
    rows = ["REDACTED,REDACTED,", "5,[Deleted],[deleted]", "<redacted>,kit,"]
    text = "".join(f"{row},{T},x\n" for row in rows)
    got = read("posts", f"user_id,handle,reply_to_author,time,text\n{text}").records
    assert got.select("author", "author_handle", "reply_to_author").rows() == [
        ("5", None, None),
        ("kit", None, None),
    ]


@pytest.mark.parametrize(
    ("written", "text", "original"),
    [
        ("RT @ada_vale: Buses", "Buses", "ada_vale"),
        ("RT @ada@vale.example Buses", "Buses", "ada@vale.example"),
        ("So true RT @ada_vale: Buses", "So true RT @ada_vale: Buses", None),
        ("&lt;3 &amp;amp; it&#39;s <U+0001F68C> a?b&copy=1", "<3 &amp; it's 🚌 a?b&copy=1", None),
    ],
)
def test_a_tables_reposts_and_escapes_are_undone_once(convert, written, text, original):
    (post,) = convert("posts", f"author,created_at,text\nkit,{T},{written}\n").rows
    assert (post["text"], post.get("repost_of_author")) == (text, original)
    assert convert("posts", [post]).rows == [post]


@pytest.mark.parametrize(
    ("content", "name"),
    [
        ('window.YTD.tweets.part0 = [\n{"tweet": {}}]', "X's archive of one account"),
        ('{"Database": {"License": {}}, "Parliaments": {}}', "dawum.de's database"),
    ],
)
def test_some_formats_are_refused_by_name(read, content, name):
    with pytest.raises(InputError, match=name):
        read("posts", content)
