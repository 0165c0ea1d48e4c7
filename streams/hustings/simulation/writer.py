"""Fills in the wordings, with each party's favourite causes."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import polars as pl
from numpy.random import Generator

from hustings.simulation import phrases
from hustings.simulation.accounts import roster
from hustings.simulation.chance import Urns
from hustings.simulation.electorate import Electorate
from hustings_models.arrays import Ints

ACTS = {
    "chatter": (20, phrases.CHATTER),
    "opinion": (22, phrases.OPINION),
    "praise": (13, phrases.PRAISE),
    "attack": (13, phrases.ATTACK),
    "repost": (20, phrases.PRAISE),
    "agreement": (6, phrases.AGREEMENT),
    "objection": (6, phrases.OBJECTION),
    "candidate": (0, phrases.STUMP),
    "organisation": (0, phrases.HEADLINE),
    "bot": (0, phrases.SPAM),
}
"""How often a voter does each thing, and its wordings. Each other role has one act."""


@dataclass(frozen=True)
class Writer:
    parties: pl.Series
    leaders: pl.Series
    causes: Urns

    @classmethod
    def of(cls, rng: Generator, electorate: Electorate) -> Self:
        appeal = electorate.appeal(np.arange(len(phrases.CAUSES)) / len(phrases.CAUSES), 1.5)
        causes = Urns.of_rows(appeal * rng.lognormal(0, 0.7, appeal.shape))
        return cls(electorate.parties, roster(electorate)["name"], causes)

    def write(self, rng: Generator, act: pl.Series, party: Ints, rival: Ints) -> pl.Series:
        count = len(act)
        wordings = act.replace_strict(
            {name: list(wordings) for name, (_, wordings) in ACTS.items()},
            return_dtype=pl.List(pl.String),
        )
        text = wordings.list.get(pl.Series(rng.integers(wordings.list.len().to_numpy())))
        blanks = {
            "party": self.parties[party],
            "tag": ("#Vote" + self.parties)[party],
            "leader": self.leaders[party],
            "rival": self.parties[rival],
            "rival_tag": ("#Vote" + self.parties)[rival],
            "rival_leader": self.leaders[rival],
            "cause": pl.Series(phrases.CAUSES)[self.causes.draw(rng, party)],
            "other": pl.Series(phrases.CAUSES)[self.causes.draw(rng, party)],
            "pastime": pl.Series(phrases.PASTIMES)[rng.integers(len(phrases.PASTIMES), size=count)],
            "number": pl.Series(rng.integers(10_000, size=count)).cast(pl.String),
            "election": pl.repeat(phrases.ELECTION_TAG, count, eager=True),
        }
        filled = pl.lit(text)
        for blank, words in blanks.items():
            filled = filled.str.replace(f"{{{blank}}}", pl.lit(words), literal=True)
        return pl.select(filled).to_series()
