"""Posts and visits as the values of a topic."""

from collections.abc import Sequence

import polars as pl

from hustings.campaign import Campaign, SourceName
from hustings.inputs.batch import POSTS, TIME, Batch
from hustings.inputs.events.hosts import address
from hustings.inputs.events.kinds import checked, kind_of
from hustings.inputs.files.chunks import Lines
from hustings.inputs.ledger import Ledger, Place
from hustings.inputs.messages.parts import message_parts
from hustings.inputs.reading import Reading, stated_order


def decode_events(
    source: SourceName, values: Sequence[bytes | None], campaign: Campaign, place: Place
) -> Batch:
    """A topic's values. Each gives the same records in whatever batch it comes."""
    kind, ledger = kind_of(source, campaign.inputs), Ledger(place)
    parts = message_parts(Lines(0, values), kind.canonical, kind.layouts, ledger)
    records = checked(kind, parts, Reading(campaign, ledger, None, lambda: stated_order(campaign)))
    return ledger.batch(records, tuple(ledger.notes))


def encode_events(source: SourceName, records: pl.DataFrame) -> pl.Series:
    """A canonical JSON object for each record, without its empty fields."""
    if source == "visits":
        records = records.select(
            pl.coalesce("id", pl.col("digest").cast(pl.String)),
            "user",
            "time",
            address(pl.col("host")).alias("url"),
            address(pl.col("referrer")).alias("referrer"),
            "region",
            "weight",
        )
    else:
        records = records.select(POSTS.names())
    used = [column.name for column in records if column.null_count() < max(len(column), 1)]
    records = records.select(used).with_columns(pl.col(TIME).dt.strftime("%FT%T%.fZ"))
    encoded = records.select(json=pl.struct(pl.all()).struct.json_encode()).to_series()
    if any(column.has_nulls() for column in records):
        # Inside a string a quote is escaped, so this matches only whole fields.
        return encoded.str.replace_all(r',"[a-z_]+":null', "")
    return encoded
