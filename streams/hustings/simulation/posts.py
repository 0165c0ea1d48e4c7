"""A social feed. Voters are mostly quiet, often off the subject, and name rivals as well."""

from collections.abc import Iterator

import numpy as np
import polars as pl
from numpy.random import Generator

from hustings.simulation.accounts import accounts
from hustings.simulation.chance import choose, moments, turns
from hustings.simulation.electorate import Electorate
from hustings.simulation.people import People
from hustings.simulation.writer import ACTS, Writer

UNEVENNESS = 1.9
"""At the default rate, half of those who post at all then say two political things or fewer."""
WARM_UP_DAYS = 7
"""Candidates post for this long before the start."""
POSTS_PER_DAY = {"voter": 0.0, "candidate": 2.0, "organisation": 1.0, "bot": 6.0}
OFF_MESSAGE = 0.15
"""The share of a voter's posts that sound like some party drawn at random."""


def posts(
    rng: Generator, electorate: Electorate, voters: People, ids: pl.Series
) -> Iterator[pl.DataFrame]:
    """Each day's posts, in time order."""
    scenario = electorate.scenario
    everyone = accounts(rng, electorate, voters, ids)
    role = everyone["role"]
    steady = role.replace_strict(POSTS_PER_DAY).to_numpy()[len(ids) :]
    is_candidate = (role == "candidate").to_numpy()
    allegiance = np.arange(len(steady)) % scenario.parties
    writer = Writer.of(rng, electorate)
    written, stump = 0, None
    for day in range(-WARM_UP_DAYS, scenario.days):
        rates = np.concatenate([voters.rates(day, scenario.posts_per_day), steady])
        who = turns(rng, rates if day >= 0 else rates * is_candidate)
        count = len(who)
        party = np.concatenate([voters.party(day), allegiance])[who]
        astray = (role[who] == "organisation").to_numpy() | (
            (who < len(ids)) & (rng.random(count) < OFF_MESSAGE)
        )
        party[astray] = rng.integers(scenario.parties, size=astray.sum())
        rival = (party + rng.integers(1, scenario.parties, count)) % scenario.parties
        whim = pl.Series(list(ACTS))[choose(rng, (often for often, _ in ACTS.values()), count)]
        act = whim.zip_with(role[who] == "voter", role[who])
        feed = everyone[who].select(
            id="p" + pl.int_range(written, written + count).cast(pl.String),
            author="author",
            created_at=moments(rng, scenario.date_of(day), count),
            text=writer.write(rng, act, party, rival),
            lang=pl.lit("en"),
            profile=pl.struct("region", "^author_.*$"),
            act=act,
            side=pl.Series(np.where((act == "objection").to_numpy(), rival, party)),
        )
        written += count
        today = feed.filter(act="candidate")
        stump = today if stump is None else pl.concat([stump.tail(len(steady)), today])
        yield _answer(rng, feed, stump).unnest("profile")


def _answer(rng: Generator, feed: pl.DataFrame, stump: pl.DataFrame) -> pl.DataFrame:
    """Tie each repost and reply to something that a candidate of its side had lately said."""
    said = stump.select("side", at="created_at", to_id="id", to="author", quote="text")
    delay = pl.Series((rng.exponential(3600e6, feed.height) + 1).astype("timedelta64[us]"))
    paired = (
        feed.with_columns(seen=pl.col("created_at") - delay)
        .sort("seen")
        .join_asof(said, left_on="seen", right_on="at", by="side", check_sortedness=False)
        .sort("created_at", "id")
    )
    found = pl.col("to").is_not_null()
    repost = found & (pl.col("act") == "repost")
    reply = found & pl.col("act").is_in(["agreement", "objection"])
    addressed = pl.format("@{} {}", "to", "text")
    return paired.select(
        "id",
        "author",
        "created_at",
        pl.when(repost).then("quote").when(reply).then(addressed).otherwise("text").alias("text"),
        "lang",
        reply_to_id=pl.when(reply).then("to_id"),
        reply_to_author=pl.when(reply).then("to"),
        repost_of_author=pl.when(repost).then("to"),
        repost_of_created_at=pl.when(repost).then("at"),
        profile="profile",
    )
