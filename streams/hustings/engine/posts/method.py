"""What the two methods share: the roster's archive, cleaning, windows and the engine's verbs."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import UTC, date, datetime
from typing import Generic, TypeVar
from zoneinfo import ZoneInfo

import numpy as np
import polars as pl

from hustings.campaign import Campaign
from hustings.engine.election import election
from hustings.engine.posts import archive, lists, spelling, tables
from hustings.engine.posts.archive import Archive
from hustings.engine.posts.organisations import organisation
from hustings.engine.posts.rows import Pseudonyms, hashed
from hustings.engine.source import Estimate, Known, Lesson
from hustings_models.arrays import Floats, Ints, Mask, Tally, Users
from hustings_models.counts import Counts, History, Scores
from hustings_models.election import Shares
from hustings_models.posts import cleaning, shares, ties, windows
from hustings_models.posts.terms import Counter, counter, counters
from hustings_models.vocabulary import Vocabulary

MOST_WATCHED_CELLS = 200_000
"""Flows times terms. With many parties, fewer terms are watched for a rise."""


@dataclass(frozen=True)
class Learner:
    archive: Archive
    names: pl.DataFrame


@dataclass(frozen=True)
class Model:
    roster: pl.DataFrame
    """`user, account, party` for each pseudonym of a candidate."""
    profiles: pl.DataFrame
    """`party, rank, feature, name, weight`: each party's most telling terms."""


@dataclass(frozen=True)
class Track:
    """A day's shares come from its own window, and need nothing of the days before."""


L = TypeVar("L", bound=Learner)
M = TypeVar("M", bound=Model)


class Method(ABC, Generic[L, M]):
    def __init__(self, campaign: Campaign, pseudonyms: Pseudonyms) -> None:
        self.campaign, self.settings, self.pseudonyms = campaign, campaign.posts, pseudonyms
        self.parties = len(campaign.parties)
        ids = dict(enumerate(campaign.party_ids))
        self.party_id = pl.col("party").replace_strict(ids, return_dtype=pl.String)
        self.kept = lists.accounts(self.settings.keep, pseudonyms)
        self.excluded = lists.accounts(self.settings.exclude, pseudonyms)
        opening = polls_open(campaign)
        self.before_polls = pl.col("time") < opening if opening else pl.lit(True)
        self.stands: Mask = np.vstack([election(campaign).stands, np.ones(self.parties, bool)])

    @staticmethod
    @abstractmethod
    def terms(posts: pl.DataFrame) -> pl.DataFrame: ...

    @abstractmethod
    def classify(self, model: M, counts: Counts) -> Floats:
        """Users by parties."""

    @abstractmethod
    def votes(self, confidences: Floats) -> Floats:
        """What each user adds to the sums behind the shares."""

    @abstractmethod
    def shares(self, model: M, tally: Tally) -> Shares: ...

    def rows(self, records: pl.DataFrame, model: M | None, known: Known) -> pl.DataFrame:
        return self.hashed(records, known.roster["user"])

    def hashed(self, records: pl.DataFrame, candidates: pl.Series) -> pl.DataFrame:
        rows = hashed(
            records, self.terms(records), self.campaign.languages, self.pseudonyms, candidates
        )
        return rows.with_columns(organisation=organisation(records))

    def sample(self, rows: pl.DataFrame, model: M | None, known: Known) -> pl.DataFrame:
        if rows.is_empty():
            return rows
        own = archive.of_roster(rows, known.roster["user"]).filter(self.before_polls)
        return archive.latest(own, "user", archive.MOST_PER_CANDIDATE)

    def remember(
        self, last: Learner | None, sample: pl.DataFrame, known: Known
    ) -> tuple[Learner, pl.DataFrame]:
        """The archive with today's posts, and the roster under all its pseudonyms."""
        if last and sample.is_empty():
            return last, last.archive.roster(known.roster)
        kept = last.archive + Archive.of(sample) if last else Archive.of(sample)
        names = spelling.learnt(last.names if last else spelling.NAMES.to_frame(), sample)
        return Learner(kept, names), kept.roster(known.roster)

    def scores(self, model: M, history: History) -> list[Scores]:
        removed = history.total.users[self._reasons(model, history.total) != cleaning.VOTER]
        return [self._scores(model, _interacting(day.without(removed))) for day in history.days]

    def tally(self, model: M, history: History, scores: Sequence[Scores]) -> Tally:
        days, reasons = self.settings.window_days, self._reasons(model, history.total)
        overlap = history.window(days - 1, back=1)
        latest = _interacting(overlap + history.window(1))
        earlier = overlap + history.window(1, back=days), history.window(days, back=days)
        spans = [latest, *(_interacting(span.only(latest.users)) for span in earlier)]
        confidences = [self.confidences_of(model, span) for span in spans]
        watched = Vocabulary(self._watched(model)["feature"].to_numpy())
        now, yesterday, before = (
            windows.Window(span.users, windows.preferences(sure), span.matrix)
            for span, sure in zip(spans, confidences, strict=True)
        )
        rows = np.searchsorted(history.total.users, now.users)
        voter, sums = reasons[rows] == cleaning.VOTER, counters(latest.matrix)
        candidate = reasons[rows] == cleaning.REASONS.index("candidate")
        rate = sums[:, Counter.INTERACTIONS] / days
        active, silent = rate >= self.settings.active_a_day, rate <= self.settings.silent_a_day
        groups = windows.groups(candidate, voter, active, silent)
        votes, posts = self.votes(confidences[0][voter]), sums[voter, Counter.POSTS]
        return {
            **shares.tally(votes, posts, history.total.regions[rows[voter]], len(self.stands) - 1),
            **windows.changes(now, yesterday, before, groups, self.parties),
            **windows.flows(now, before, voter, self.parties, watched),
            "removed": np.bincount(reasons, minlength=cleaning.VOTER + 1)[:-1].astype(float),
        }

    def estimate(
        self, model: M, track: Track | None, tally: Tally, day: date, known: Known
    ) -> Estimate[Track]:
        daily = tables.daily(tally, self.campaign.party_ids, self._watched(model)["name"])
        return Estimate(self.shares(model, tally), Track(), daily)

    def confidences(self, model: M, history: History) -> Floats:
        return self.confidences_of(model, history.total)

    def confidences_of(self, model: M, counts: Counts) -> Floats:
        if not len(counts):
            return np.zeros((0, self.parties))
        return ties.broken(self.classify(model, counts), counts.matrix)

    def leanings(self, model: M) -> pl.DataFrame:
        ranked = model.profiles.sort("rank", "party").select("feature", "name", "party")
        return ranked.unique("feature", keep="first", maintain_order=True)

    def forget(self, lesson: Lesson[L, M], users: Users) -> Lesson[L, M]:
        others = ~pl.col("user").is_in(pl.Series(users).implode())
        old, model = lesson.learner.archive, lesson.model
        learner = replace(
            lesson.learner, archive=Archive(old.posts.filter(others), old.aliases.filter(others))
        )
        return replace(
            lesson,
            learner=learner,
            model=model and replace(model, roster=model.roster.filter(others)),
        )

    def profile_table(self, model: M) -> pl.DataFrame:
        return model.profiles.select(self.party_id, "rank", term="name", weight="weight")

    def _reasons(self, model: M, total: Counts) -> Ints:
        listed = model.roster["user"].to_numpy(), self.kept, self.excluded
        candidate, kept, excluded = (np.isin(total.users, users) for users in listed)
        sums = counters(total.matrix)
        return cleaning.reasons(sums, candidate, kept, excluded, self.settings.organisation_above)

    def _scores(self, model: M, day: Counts) -> Scores:
        confidences = self.confidences_of(model, day) + 1e-9
        return Scores(day.users, day.regions, confidences / confidences.sum(axis=1, keepdims=True))

    def _watched(self, model: M) -> pl.DataFrame:
        return self.leanings(model).head(MOST_WATCHED_CELLS // self.parties**2).sort("feature")


def polls_open(campaign: Campaign) -> datetime | None:
    opening, zone = campaign.posts.polls_open, ZoneInfo(campaign.timezone)
    return opening and opening.replace(tzinfo=opening.tzinfo or zone).astimezone(UTC)


def _interacting(counts: Counts) -> Counts:
    return counts.where(counter(counts.matrix, Counter.INTERACTIONS) > 0)
