"""Rows of any layout, checked and made canonical posts."""

from collections.abc import Iterable
from dataclasses import replace

import polars as pl

from hustings.campaign import Campaign
from hustings.inputs import cells, read_roster
from hustings.inputs.batch import account
from hustings.inputs.cells import LOST_DIGITS, SPREADSHEET, ZEROS, each_distinct, ids, is_blank
from hustings.inputs.columns import Clue, Layout, alike, mostly
from hustings.inputs.events.event_type import EventType
from hustings.inputs.reading import (
    DATE_IN_PARTS,
    UNREADABLE_TIME,
    ZONES,
    Fault,
    Part,
    Reading,
    missing,
)
from hustings.sources.posts import redaction
from hustings.sources.posts.formats import exports, jetstream, mastodon, twitter_v1, twitter_v2
from hustings.sources.posts.formats.canonical import COUNTS, POSTS, Post
from hustings.sources.posts.formats.texts import unwrapped, with_reposts
from hustings_models.hashing import hash64

LONGEST_TEXT_CHARACTERS = 100_000
"""X allows 25,000."""
LONGEST_NAME_BYTES = 1024
ACCOUNTS = "author", "author_handle", "reply_to_author", "repost_of_author"
LINKS = ["reply_to_id", "reply_to_author", "repost_of_author", "replaces", "deletes"]
REQUIRED = "author created_at text"

NOBODY = (
    r"^(?:[\[<(](?i:deleted|removed|redacted|unknown|anonymous)[\]>)]|REDACTED|handle\.invalid)$"
)
"""What Reddit, 4CAT, Bluesky and others write in place of an account."""
HANDLES = "screen_name user.screen_name handle username user.username author.username"
HANDLE = mostly(r"^\S*[^\s0-9]\S*$")

TABLE = Layout(
    "table",
    dict.fromkeys(POSTS, "")
    | {
        "id": "id_str id tweet_id post_id status_id",
        "author": f"author_id user.id user account {HANDLES}",
        "author_handle": HANDLES,
        "created_at": f"timestamp time datetime date posted_at created_utc {DATE_IN_PARTS}",
        "date": "year+month+day",
        "timezone": ZONES,
        "text": "full_text|text body content message tweet",
        "lang": "language",
        "region": "state",
        "reply_to_id": "in_reply_to_status_id in_reply_to_id reply_to_status_id",
        "reply_to_author": "in_reply_to_screen_name in_reply_to_username reply_to_screen_name",
        "repost_of_author": "retweeted_username retweeted_user retweet_screen_name",
    },
    adapt=unwrapped,
    clues={
        "id": Clue(mostly(r"[^0-9]|.{8}"), ranked=True),  # and not a row's number
        "author": Clue(
            mostly(r"^\S+$"),
            r"^(author|from|twitter)(screenname|handle|username)$",
            agree=lambda one, other: alike(one, other) or HANDLE(one) != HANDLE(other),
        ),
        "author_handle": Clue(
            HANDLE,
            r"^(user|account|from|fromuser|twitter|author(?=.))(screenname|handle|username)?$",
            ranked=True,
        ),
        "text": Clue(ranked=True),
    },
)


def posts(part: Part, reading: Reading) -> pl.DataFrame:
    if "text" in part.rows and not part.layout.adapt:
        original = pl.col("repost_of_author").is_null() if "repost_of_author" in part.rows else True
        part = replace(part, rows=with_reposts(part.rows, pl.lit(True) & original))
    part = _with_authors(part, reading)
    values = {
        name: part[name] for name in POSTS if name in part.rows or name in ("id", *REQUIRED.split())
    }
    faults = _identify(values, part, reading)
    clock = reading.clock(part.layout)
    written = part.moments("created_at")
    values["created_at"] = clock.instants(written, part["timezone"])
    if "repost_of_created_at" in values:
        values["repost_of_created_at"] = clock.instants(values["repost_of_created_at"])
    if "region" in values:
        values["region"] = reading.regions(values["region"])
    if "lang" in values:
        values["lang"] = values["lang"].str.to_lowercase()
    values |= {name: _counts(values[name]) for name in COUNTS if name in values}

    author, text = values["author"], values["text"]
    deletion = values["deletes"].is_not_null() if "deletes" in values else False
    if reading.file and written.has_nulls() and "deletes" in values:
        # A notice without a time was sent when the posts around it were.
        nearby = values["created_at"].forward_fill().backward_fill()
        values["created_at"] = nearby.zip_with(written.is_null() & deletion, values["created_at"])
    if author.has_nulls():
        faults.append((author.is_null() & (deletion ^ True), "missing field", part.name("author")))
    if text.has_nulls():
        if not part.is_table:  # where an empty cell is a post without words
            wordless = part["repost_of_author"].is_not_null() | deletion
            faults.append((text.is_null() & ~wordless, "missing field", part.name("text")))
        elif is_blank(text) and is_blank(part["repost_of_author"]) and is_blank(part["deletes"]):
            reading.log.note(f"column {part.name('text')} is empty, so posts have no words")
        values["text"] = text.fill_null("")
    if (times := values["created_at"]).has_nulls():
        faults.append((times.is_null() & written.is_null(), "missing field", written.name))
        faults += missing(times, "unreadable time", f"{written.name}: {UNREADABLE_TIME}")
    too_long = f"{part.name('text')}: over {LONGEST_TEXT_CHARACTERS:,} characters"
    faults.append((text.str.len_chars() > LONGEST_TEXT_CHARACTERS, "too long", too_long))

    records = reading.log.sift(part.records(POSTS, values), faults)
    if records["id"].has_nulls():
        time = pl.col("created_at").dt.epoch("us")
        row = pl.concat_str("author", time, "text", *LINKS, separator="\n", ignore_nulls=True)
        records = records.with_columns(pl.col("id").fill_null("row-" + hash64(row).cast(pl.String)))
    return records


def _with_authors(part: Part, reading: Reading) -> Part:
    """A placeholder for an account is nobody, so its posts are not one person's."""
    marked = part.rows.select(pl.col(n).str.contains(NOBODY) for n in ACCOUNTS if n in part.rows)
    if not any(column.any() for column in marked):
        return part
    rows = part.rows.with_columns(pl.when(~pl.lit(c)).then(c.name).alias(c.name) for c in marked)
    own = [name for name in ACCOUNTS[:2] if name in rows]
    named = pl.any_horizontal(False, pl.col(own).is_not_null())
    nobody = part.rows.select(named).to_series() & ~rows.select(named).to_series()
    if nobody.any():
        reading.log.skipped["post by a deleted or redacted account"] += int(nobody.sum())
    return replace(part, rows=rows.filter(~nobody))


def _identify(values: dict[str, pl.Series], part: Part, reading: Reading) -> list[Fault]:
    """Cleans the ids and accounts in place. One that a spreadsheet spoilt is never used."""
    faults: list[Fault] = []
    for name in ("id", "author", "author_handle", *LINKS):
        if name not in values or is_blank(column := values[name]):
            continue
        if name in ACCOUNTS and column.str.starts_with("@").any():
            column = column.str.replace(r"^[@\s]+", "").replace("", None)
        column, lost = ids(column, part.is_table)
        if name in ("id", "author", "replaces", "deletes"):
            faults.append((lost, LOST_DIGITS, f"{part.name(name)}: {SPREADSHEET}"))
            faults.append(
                (column.str.len_bytes() > LONGEST_NAME_BYTES, "too long", part.name(name))
            )
        elif lost.any():
            note = f"column {part.name(name)}: ids with an exponent were not used, {SPREADSHEET}"
            reading.log.note(note, int(lost.sum()))
        if part.is_table and (zeros := cells.rounded(column)) is not None:
            cause = f"{part.name(name)}: {ZEROS}"
            column = column.set(zeros, None)
            # Where other rows keep their ids, going by the handle would make two people of one.
            if name == "author" and ("author_handle" not in values or _has_long_ids(column)):
                faults.append((zeros, LOST_DIGITS, cause))
            else:
                reading.log.note(f"column {cause}. Those ids were not used")
        values[name] = column
    if "author_handle" in values:
        author = values["author"] = values["author"].fill_null(values["author_handle"])
        same = (values["author_handle"] == author).fill_null(False)
        values["author_handle"] = values["author_handle"].set(same, None)
    return faults


def _has_long_ids(values: pl.Series) -> bool:
    return values.str.contains(cells.LONG_NUMBER).any()


def _counts(values: pl.Series) -> pl.Series:
    if values.dtype == pl.String:
        exact = values.cast(pl.Int64, strict=False)
        spelt = values.set(exact.is_not_null(), None)
        values = exact.fill_null(
            each_distinct(spelt, lambda text: cells.number(text, whole=True), pl.Float64()).cast(
                pl.Int64, strict=False
            )
        )
    return values.cast(pl.Int64, strict=False)


def _silent_accounts(campaign: Campaign, batches: Iterable[pl.DataFrame]) -> tuple[str, list[str]]:
    silent = read_roster(campaign)
    for records in batches:
        names = pl.concat(records.select(account(pl.col("author", "author_handle")))).unique()
        posted = account(pl.col("account", "id")).is_in(names.implode()).fill_null(False)
        silent = silent.filter(~pl.any_horizontal(posted))
    return "roster accounts that never post", silent["account"].to_list()


EVENTS = EventType(
    name="posts",
    schema=POSTS,
    message=Post,
    layouts=(*exports.PRESETS, TABLE),
    required=REQUIRED,
    parse=posts,
    user="author",
    time="created_at",
    accounts=ACCOUNTS,
    free_text=("text", "author_name", "author_description"),
    normalise_user=account,
    formats=(jetstream, mastodon, twitter_v1, twitter_v2),
    columns=lambda settings: settings.posts,
    alias="author_handle",
    without=redaction.without,
    absent=_silent_accounts,
)
