"""A day's tally as tables. A figure that rests on too few people is left out."""

import numpy as np
import polars as pl

from hustings.engine.source import Tables
from hustings_models.arrays import Floats, Ints, Mask, Tally
from hustings_models.disclosure import published
from hustings_models.election import MIN_PEOPLE
from hustings_models.posts.cleaning import REASONS
from hustings_models.posts.windows import GROUPS

RISING_PER_FLOW = 5
LEAST_LIFT = 1.5

ENOUGH = pl.col("users") >= MIN_PEOPLE


def daily(tally: Tally, party_ids: list[str], watched: pl.Series) -> Tables:
    parties = pl.Series(party_ids)
    return {
        "groups": _groups(tally["votes"], parties),
        "changes": _changes(tally["changes"]),
        "flows": _routes(np.arange(len(parties) ** 2), parties)
        .with_columns(users=_whole(tally["flows"]))
        .filter(ENOUGH),
        "rising": _rising(tally["terms"], parties, watched),
        "removed": pl.DataFrame({"reason": REASONS, "accounts": _whole(tally["removed"])}),
    }


def sides(counts: Floats) -> pl.DataFrame:
    """How many of the window's users show a side, and how many show none."""
    return pl.DataFrame({"side": ["any", "none"], "users": _whole(counts)}).filter(ENOUGH)


def _groups(votes: Floats, parties: pl.Series) -> pl.DataFrame:
    users = votes.sum(axis=1, keepdims=True)
    table = {
        "group": np.repeat(GROUPS, len(parties)),
        "party": parties.to_list() * len(GROUPS),
        "share": (votes / np.maximum(users, 1)).ravel(),
        "users": _whole(np.repeat(users, len(parties))),
    }
    return pl.DataFrame(table).filter(_shown(users.ravel()).repeat(len(parties)))


def _changes(changes: Floats) -> pl.DataFrame:
    users = changes[:, 0]
    rate, constant = changes[:, 1:].T / np.maximum(users, 1)
    table = {"group": GROUPS, "rate": rate, "constant_rate": constant, "users": _whole(users)}
    return pl.DataFrame(table).filter(_shown(users))


def _shown(users: Floats) -> Mask:
    """Of `GROUPS`. The candidates stand apart, and the last holds those between."""
    return np.append(users[0] >= MIN_PEOPLE, published(users[1:]) > 0)


def _rising(terms: Floats, parties: pl.Series, watched: pl.Series) -> pl.DataFrame:
    before, after = terms
    lift = (after + 1) / (before + 1)
    routes, columns = np.nonzero((after >= MIN_PEOPLE) & (lift >= LEAST_LIFT))
    risen = _routes(routes, parties).hstack(
        pl.DataFrame({"term": watched.gather(columns), "lift": lift[routes, columns]})
    )
    if risen.is_empty():
        return risen
    return (
        risen.sort("from", "to", "lift", "term", descending=[False, False, True, False])
        .unique(["from", "to", "term"], keep="first", maintain_order=True)
        .filter(pl.int_range(pl.len()).over("from", "to") < RISING_PER_FLOW)
    )


def _routes(routes: Ints, parties: pl.Series) -> pl.DataFrame:
    origins, ends = np.divmod(routes, len(parties))
    return pl.DataFrame({"from": parties.gather(origins), "to": parties.gather(ends)})


def _whole(counts: Floats) -> Ints:
    return counts.round().astype(np.int64)
