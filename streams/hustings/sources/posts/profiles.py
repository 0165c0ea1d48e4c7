"""What each party's supporters say more than the others' do, and whom they repost."""

from dataclasses import replace

import numpy as np
import polars as pl

from hustings.sources.posts.terms import KIND, NAME
from hustings_models.arrays import Ints
from hustings_models.election import MIN_PEOPLE
from hustings_models.posts.associations import VIEWS
from hustings_models.posts.self_training import Trained
from hustings_models.posts.terms import Kind, kinds

PROFILE_TERMS = 100
STOP_WORDS = 150
"""So many of the words that most accounts use are the language's own, whichever language it is."""
MIN_LIFT = 2.0
"""Supporters use a term of their profile at least so many times as often as the others do."""


def ordinary_users(trained: Trained, candidates: int) -> Ints:
    """How many accounts off the roster use each term. Only their number makes a word public:
    candidates may all name one private person."""
    of_candidates = trained.supporters.counts[:candidates].indices
    return trained.users - np.bincount(of_candidates, minlength=len(trained.users))


def profiles(trained: Trained, ordinary: Ints) -> pl.DataFrame:
    """`party, feature, weight`, best first: words and hashtags by their log lift, which is the
    weight, times the root of their use. Only those that `MIN_PEOPLE` ordinary users share."""
    associations, users = trained.associations, trained.users
    kind = kinds(associations.features)
    words = np.sort(users[kind == Kind.WORD])
    # Among few accounts, the commonest words are as few as the language's own.
    commonest = max(words[-STOP_WORDS:].min(initial=users.max()), 3 * MIN_PEOPLE)
    telling = (kind == Kind.HASHTAG) | ((kind == Kind.WORD) & (users < commonest))
    terms = np.flatnonzero(telling & (ordinary >= MIN_PEOPLE))
    rates, prior = associations.uses[terms] * associations.scales, VIEWS["significant"]
    others = (rates.sum(axis=1, keepdims=True) - rates) / (rates.shape[1] - 1)
    lifts = (rates + prior) / (others + prior)
    rows, parties = np.nonzero(lifts >= MIN_LIFT)
    weights = np.log(lifts[rows, parties].astype(float)).round(4)
    merits = (weights * np.sqrt(associations.uses[terms[rows], parties])).round(3)
    table = {"party": parties, "feature": associations.features[terms[rows]], "weight": weights}
    return (
        pl.DataFrame(table)
        .sort("party", -pl.Series(merits), -KIND, "feature")
        .filter(pl.int_range(pl.len()).over("party") < 2 * PROFILE_TERMS)
    )


def ranked(profiles: pl.DataFrame, names: pl.DataFrame) -> pl.DataFrame:
    """Those that have a name, with their `rank`. Each hashtag is a word too, and is listed once."""
    named = profiles.join(names, "feature", maintain_order="left")
    return (
        named.filter(NAME.str.len_bytes() > 2, NAME.str.contains(r"\p{L}"))
        .filter(NAME.str.strip_prefix("#").is_first_distinct().over("party"))
        .with_columns(rank=pl.int_range(1, pl.len() + 1).over("party"))
        .filter(pl.col("rank") <= PROFILE_TERMS)
        .select("party", "rank", "feature", "name", "weight")
    )


def reposted(trained: Trained, handles: pl.DataFrame) -> pl.DataFrame:
    """`party, account, users`: the accounts on the roster that each party's supporters repost."""
    columns = trained.scorer.vocabulary.find(handles["feature"].to_numpy())
    supporters = trained.supporters
    heads = replace(
        supporters, counts=supporters.counts[:, columns], weights=np.sign(supporters.weights)
    )
    uses = heads.uses(trained.associations.uses.shape[1])
    accounts, parties = np.indices(uses.shape).reshape(2, -1)
    table = {"party": parties, "account": handles["name"].gather(accounts), "users": uses.ravel()}
    return (
        pl.DataFrame(table)
        .group_by("party", "account")
        .agg(pl.sum("users").round().cast(pl.Int64))
        .sort("party", -pl.col("users"), "account")
    )
