"""Other programs' exports, as presets: which of their columns, or paths, feed which field."""

import polars as pl

from hustings.engine.calendar import DAY
from hustings.inputs.columns import Layout
from hustings.inputs.reject_log import RejectLog
from hustings.inputs.times import Clock
from hustings.sources.posts.formats.canonical import POSTS
from hustings.sources.posts.formats.texts import unwrapped

FIELDS = dict.fromkeys(POSTS, "")
X_ID = r"^[12]?[0-9]{18}$"


def _twarc(rows: pl.DataFrame, log: RejectLog, alone: bool) -> pl.DataFrame:
    first = pl.col("history").str.extract(r"([0-9]+)")
    rows = _with(rows, "history", "id").with_columns(
        pl.col("^(text|author_description)$").str.replace_all("\\n", "\n", literal=True),
        # Compared as a spreadsheet may have left them: no post is an edit of its rounded self.
        replaces=pl.when(first.str.head(15) != pl.col("id").str.head(15)).then(first),
    )
    return unwrapped(rows, log, alone)


def _fourcat(rows: pl.DataFrame, log: RejectLog, alone: bool) -> pl.DataFrame:
    """For X's API, `timestamp` is in UTC and `unix_timestamp` moves with the server's zone.

    For other platforms `unix_timestamp` is right, and `timestamp` may be the server's own time.
    """
    if "created_at for X" in rows:
        rows = _with(rows, "is_retweet", "id")
        from_x = pl.col("is_retweet").is_not_null() | pl.col("id").str.contains(X_ID)
        unix, utc = (_in_utc(rows[name], None) for name in ("created_at", "created_at for X"))
        for day_first in (True, False):  # as a spreadsheet may have saved it
            reading = _in_utc(rows["created_at for X"], day_first)
            utc = utc.fill_null(
                pl.select(pl.when((reading - unix).abs() < DAY).then(reading))[:, 0]
            )
        time = pl.when(from_x).then(utc.dt.to_string("%+"))
        rows = rows.with_columns(created_at=pl.coalesce(time, pl.col("created_at").cast(pl.String)))
    return unwrapped(rows, log, alone)


def _in_utc(times: pl.Series, day_first: bool | None) -> pl.Series:
    return Clock("UTC", lambda: day_first, None).instants(times)


def _bluesky(rows: pl.DataFrame, log: RejectLog, alone: bool) -> pl.DataFrame:
    def time(name: str) -> pl.Expr:
        return pl.col(name).cast(pl.String).str.to_datetime("%+", time_unit="us", strict=False)

    rows = _with(rows, *BLUESKY.columns)
    reposter, claimed = pl.col("reposter"), pl.col("created_at").cast(pl.String)
    reposted, parent = reposter.is_not_null(), pl.col("reply_to_id")
    # The author's software sets createdAt, and may set it to anything.
    sound = pl.when((time("created_at") <= time("indexed")).fill_null(False)).then(claimed)
    written = pl.coalesce(sound, "indexed", claimed)
    handle = pl.col("reply_to_author").str.extract(r"^(\S+)$")  # 4CAT may put an error here
    return rows.with_columns(
        id=pl.coalesce("repost", pl.col("id") + "#" + reposter, "id"),
        author=pl.coalesce(reposter, "author"),
        author_handle=pl.when(reposted).then("reposter_handle").otherwise("author_handle"),
        author_name=pl.when(reposted).then("reposter_name").otherwise("author_name"),
        created_at=pl.when(reposted).then("reposted_at").otherwise(written),
        repost_of_author=pl.when(reposted).then(pl.coalesce("author_handle", "author")),
        repost_of_created_at=pl.when(reposted).then(written),
        lang=pl.col("lang").str.extract(r"^([A-Za-z]{2,3})\b"),
        reply_to_id=pl.when(~reposted).then(parent),
        reply_to_author=pl.when(~reposted).then(
            pl.coalesce(handle, parent.str.extract(r"^at://([^/]+)"))
        ),
    )


def _reddit(rows: pl.DataFrame, log: RejectLog, alone: bool) -> pl.DataFrame:
    """Comments and submissions are numbered apart, and `parent_id` says which kind it names."""
    rows = _with(rows, "id", "title", "text", "reply_to_id")
    body = pl.col("text").replace(["[deleted]", "[removed]", ""], None)
    kind = pl.when(pl.col("title").is_null()).then(pl.lit("t1_")).otherwise(pl.lit("t3_"))
    text = pl.concat_str("title", body, separator="\n\n", ignore_nulls=True)
    return unwrapped(rows.with_columns(id=kind + pl.col("id"), text=text), log, alone)


def _with(rows: pl.DataFrame, *names: str) -> pl.DataFrame:
    return rows.with_columns(
        pl.lit(None, pl.String).alias(name) for name in names if name not in rows
    )


def _under(parents: list[str], paths: str) -> str:
    return "|".join(parent + path for parent in parents for path in paths.split())


TWARC = Layout(
    "twarc-csv",
    FIELDS
    | {
        "author": "author_id author.id author",
        "author_handle": "author.username",
        "reply_to_id": "referenced_tweets.replied_to.id",
        "reply_to_author": "in_reply_to_username|in_reply_to_user_id",
        "repost_of_author": "retweeted_username|retweeted_user_id",
        "history": "edit_history_tweet_ids",
        "author_posts": "author.public_metrics.tweet_count",
        "author_followers": "author.public_metrics.followers_count",
        "author_following": "author.public_metrics.following_count",
    },
    marks="referenced_tweets.retweeted.id|author.username|conversation_id author_id",
    adapt=_twarc,
)

FOURCAT = Layout(
    "4CAT",
    FIELDS
    | {
        "author": "author_id author",
        "author_handle": "author",
        "author_name": "author_fullname",
        "author_description": "author_bio",
        "created_at": "unix_timestamp timestamp",
        "created_at for X": "timestamp",
        "is_retweet": "",
        "text": "body",
        "lang": "language_guess",
        "reply_to_id": "reply_to_tweet_id",
        "reply_to_author": "replied_user replied_author reply_to",
        "repost_of_author": "retweeted_user",
    },
    marks="thread_id body author|author_id",
    adapt=_fourcat,
)

_VIEW = ["", "post."]  # a post's view, alone or as an item of a feed
BLUESKY = Layout(
    "Bluesky API",
    FIELDS
    | {
        "id": _under(_VIEW, "uri") + " id",
        "author": _under(_VIEW, "author.did"),
        "author_handle": _under(_VIEW, "author.handle"),
        "author_name": _under(_VIEW, "author.displayName"),
        "created_at": _under(_VIEW, "record.createdAt"),
        "indexed": _under(_VIEW, "indexedAt"),
        "text": _under(_VIEW, "record.text"),
        "lang": _under(_VIEW, "record.langs.0"),
        "reply_to_id": _under(_VIEW, "record.reply.parent.uri"),
        "reply_to_author": "reply.parent.author.handle|4CAT_metadata.reply_to",
        "repost": "reason.uri",
        "reposter": "reason.by.did",
        "reposter_handle": "reason.by.handle",
        "reposter_name": "reason.by.displayName",
        "reposted_at": "reason.indexedAt",
    },
    marks=f"{_under(_VIEW, 'author.did')} {_under(_VIEW, 'record.text')}",
    adapt=_bluesky,
)

FOURCAT_BLUESKY = Layout(
    "4CAT, Bluesky",
    FIELDS
    | {
        "author": "author_id author",
        "author_handle": "author",
        "author_name": "author_display_name",
        "created_at": "created_at timestamp",
        "text": "body",
        "lang": "languages",
        "reply_to_id": "replied_to_post",
        "reply_to_author": "replied_to_user",
    },
    marks="thread_id body author_id replied_to_post|replied_to_user",
    adapt=_bluesky,
)

_TWEET = ["", "data."]  # as 4CAT and as Zeeschuimer save it
_ORIGINAL = _under(_TWEET, "legacy.retweeted_status_result.result.").split("|")
_ORIGINAL += [f"{path}tweet." for path in _ORIGINAL]
_USER = [f"{path}core.user_results.result." for path in _TWEET]
_PROFILE = _under(_USER, "core. legacy.").split("|") + [f"{path}user." for path in _TWEET]
ZEESCHUIMER = Layout(
    "Zeeschuimer",
    FIELDS
    | {
        "id": _under(_TWEET, "rest_id legacy.id_str") + " id",  # which JavaScript may have rounded
        "author": f"{_under(_TWEET, 'legacy.user_id_str')}|{_under(_USER, 'rest_id')}",
        "created_at": _under(_TWEET, "legacy.created_at"),
        "text": _under(
            _ORIGINAL + _TWEET, "note_tweet.note_tweet_results.result.text legacy.full_text"
        ),
        "lang": _under(_TWEET, "legacy.lang"),
        "reply_to_id": _under(_TWEET, "legacy.in_reply_to_status_id_str"),
        "reply_to_author": _under(_TWEET, "legacy.in_reply_to_screen_name"),
        "repost_of_author": _under(
            [f"{path}core.user_results.result." for path in _ORIGINAL],
            "core.screen_name legacy.screen_name rest_id",
        ),
        "repost_of_created_at": _under(_ORIGINAL, "legacy.created_at"),
        "author_handle": _under(_PROFILE, "screen_name"),
        "author_name": _under(_PROFILE, "name"),
        "author_description": _under(_USER + _PROFILE, "profile_bio.description description"),
        "author_posts": _under(_PROFILE, "statuses_count"),
        "author_followers": _under(
            _USER + _PROFILE, "relationship_counts.followers followers_count"
        ),
        "author_following": _under(_USER + _PROFILE, "relationship_counts.following friends_count"),
        "author_likes": _under(_PROFILE, "favourites_count"),
        "author_media": _under(_PROFILE, "media_count"),
    },
    marks=_under(_TWEET, "legacy.full_text"),
    adapt=unwrapped,
)

SNSCRAPE = Layout(
    "snscrape",
    FIELDS
    | {
        "author": "user.id",
        "created_at": "date",
        "text": _under(["retweetedTweet.", ""], "rawContent content"),
        "reply_to_id": "inReplyToTweetId",
        "reply_to_author": "inReplyToUser.username",
        "repost_of_author": "retweetedTweet.user.username",
        "repost_of_created_at": "retweetedTweet.date",
        "author_handle": "user.username",
        "author_name": "user.displayname",
        "author_description": "user.rawDescription|user.description",
        "author_posts": "user.statusesCount",
        "author_followers": "user.followersCount",
        "author_following": "user.friendsCount",
        "author_likes": "user.favouritesCount",
        "author_media": "user.mediaCount",
    },
    marks="date user.id user.username rawContent|renderedContent",
    adapt=unwrapped,
)

REDDIT = Layout(
    "Reddit",
    FIELDS
    | {
        "created_at": "created_utc",
        "text": "body|selftext",
        "title": "",
        "reply_to_id": "parent_id",
    },
    marks="author created_utc subreddit body|selftext",
    adapt=_reddit,
    zone="UTC",
)

PRESETS = SNSCRAPE, ZEESCHUIMER, BLUESKY, TWARC, FOURCAT_BLUESKY, FOURCAT, REDDIT
