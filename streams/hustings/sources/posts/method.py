"""What the two methods share: the roster's archive, cleaning, windows and the engine's verbs."""

from abc import abstractmethod
from collections.abc import Sequence
from dataclasses import replace
from datetime import UTC, date, datetime
from functools import partial
from typing import TypeVar
from zoneinfo import ZoneInfo

import numpy as np
import polars as pl

from hustings.campaign import Campaign
from hustings.engine.model_inputs import election
from hustings.engine.score_cache import ScoreCache
from hustings.engine.source import Estimate, Snapshot, Source, TrainResult
from hustings.sources.posts import archive, lists, tables
from hustings.sources.posts.archive import Archive
from hustings.sources.posts.model import EstimatorState, Model, TrainingState
from hustings.sources.posts.rows import Pseudonyms
from hustings_models.arrays import Floats, Ints, Mask, Tally, Users
from hustings_models.counts import Counts, History, Scores
from hustings_models.election import Shares
from hustings_models.posts import cleaning, ties, windows
from hustings_models.posts.terms import Counter, counter, counters
from hustings_models.vocabulary import Vocabulary

MAX_WATCHED_CELLS = 200_000
"""Flows times terms. With many parties, fewer terms are watched for a rise."""
TEXT_BYTES = 4 << 20
"""So much is cut into terms at once, which takes many times its size in memory."""

L = TypeVar("L", bound=TrainingState)
M = TypeVar("M", bound=Model)


class Method(Source[L, M, EstimatorState]):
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
        self._days, self._windows = ScoreCache[Scores](), ScoreCache[Scores]()
        self._removals = ScoreCache[Ints]()

    @abstractmethod
    def hashed(self, records: pl.DataFrame, model: M | None, candidates: pl.Series) -> pl.DataFrame:
        """The rows of a part of a batch."""

    @abstractmethod
    def classify(self, model: M, counts: Counts) -> Floats:
        """Users by parties."""

    @abstractmethod
    def votes(self, model: M, confidences: Floats, regions: Ints) -> Tally:
        """The sums over voters that `shares` needs."""

    @abstractmethod
    def shares(self, model: M, tally: Tally) -> Shares: ...

    def rows(self, records: pl.DataFrame, model: M | None, known: Snapshot) -> pl.DataFrame:
        so_far = pl.col("text").str.len_bytes().fill_null(0).cast(pl.Int64).cum_sum()
        parts = records.with_columns(part=so_far // TEXT_BYTES).partition_by("part") or [records]
        return pl.concat(self.hashed(part, model, known.roster["user"]) for part in parts)

    def sample(self, rows: pl.DataFrame, model: M | None, known: Snapshot) -> pl.DataFrame:
        own = rows.filter(archive.among(known.roster["user"]), self.before_polls)
        return archive.latest(own, "user", archive.MAX_PER_CANDIDATE)

    def scores(self, model: M, history: History) -> list[Scores]:
        removed = history.total.users[self._reasons(model, history.total) != cleaning.VOTER]
        days = (
            self._days.get(model.learnt, [day], partial(self._day_scores, model, day))
            for day in history.days
        )
        return [scores.without(removed) for scores in days]

    def tally(self, model: M, history: History, scores: Sequence[Scores]) -> Tally:
        days, reasons = self.settings.window_days, self._reasons(model, history.total)
        last, current = self._window_scores(model, history)
        earlier = history.window(days, back=days, users=current.users)
        now, yesterday, before = (
            windows.Preferences.of(scores, self.min_confidence)
            for scores in (current, last, self._scores(model, earlier))
        )
        origin = before.party_of(now.users)
        latest = history.window(days, users=now.users[(origin >= 0) & (origin != now.party)])
        watched = Vocabulary(self._watched(model)["feature"].to_numpy())
        rows = np.searchsorted(history.total.users, now.users)
        voter = reasons[rows] == cleaning.VOTER
        candidate = reasons[rows] == cleaning.REASONS.index("candidate")
        rate = self._rates(history, now.users)
        active, silent = rate >= self.settings.active_a_day, rate <= self.settings.silent_a_day
        groups = windows.groups(candidate, voter, active, silent)
        return {
            **self.votes(model, current.confidences[voter], history.total.regions[rows[voter]]),
            **windows.changes(now, yesterday, before, groups, self.parties),
            **windows.flows(now, before, voter, self.parties, (earlier, latest), watched),
            "voters": np.array([voter.sum(), (reasons == cleaning.VOTER).sum()], float),
            "removed": np.bincount(reasons, minlength=cleaning.VOTER + 1)[:-1].astype(float),
        }

    def estimate(
        self,
        model: M,
        previous: EstimatorState | None,
        tally: Tally,
        day: date,
        known: Snapshot,
    ) -> Estimate[EstimatorState]:
        daily = tables.daily(tally, self.campaign.party_ids, self._watched(model)["name"])
        return Estimate(self.shares(model, tally), EstimatorState(), daily)

    def confidences(self, model: M, counts: Counts) -> Floats:
        if not len(counts):
            return np.zeros((0, self.parties))
        return ties.broken(self.classify(model, counts), counts.matrix)

    def top_features(self, model: M) -> pl.DataFrame:
        return model.top_features

    def forget(self, result: TrainResult[L, M], users: Users) -> TrainResult[L, M]:
        others = ~pl.col("user").is_in(pl.Series(users).implode())
        old, model = result.training.archive, result.model
        training = replace(
            result.training, archive=Archive(old.posts.filter(others), old.aliases.filter(others))
        )
        return replace(
            result,
            training=training,
            model=model and replace(model, roster=model.roster.filter(others)),
        )

    def profile_table(self, model: M) -> pl.DataFrame:
        return model.profiles.select(self.party_id, "rank", term="name", weight="weight")

    def _window_scores(self, model: M, history: History) -> tuple[Scores, Scores]:
        """Of yesterday's window and of today's. They differ only for those who posted on the day
        that has joined, or on the day that has left."""
        length, recall = self.settings.window_days, partial(self._windows.get, model.learnt)
        before = history.days[-length - 1 : -1]
        last = recall(before, lambda: self._scores(model, history.window(length, back=1)))

        def slid() -> Scores:
            ends = *history.days[-length - 1 : -length], history.days[-1]
            changed = np.sort(np.concatenate([day.users for day in ends]))
            return last.without(changed) + self._scores(model, history.window(length, 0, changed))

        return last, recall(history.days[-length:], slid)

    def _rates(self, history: History, users: Users) -> Floats:
        """Interactions a day, over the window's days from the start, when a feed may begin."""
        days = min(max((history.day - self.campaign.start).days + 1, 1), self.settings.window_days)
        sums = np.zeros(len(users))
        for day in history.days[-days:]:
            interactions = counter(day.matrix, Counter.INTERACTIONS)
            some = interactions > 0
            sums[np.searchsorted(users, day.users[some])] += interactions[some]
        return sums / days

    def _reasons(self, model: M, total: Counts) -> Ints:
        def find() -> Ints:
            listed = model.roster["user"].to_numpy(), self.kept, self.excluded
            candidate, kept, excluded = (np.isin(total.users, users) for users in listed)
            sums, above = counters(total.matrix), self.settings.organisation_above
            return cleaning.reasons(sums, candidate, kept, excluded, above)

        return self._removals.get(model, [total], find)

    def _scores(self, model: M, counts: Counts) -> Scores:
        counts = _interacting(counts)
        return Scores(counts.users, counts.regions, self.confidences(model, counts))

    def _day_scores(self, model: M, day: Counts) -> Scores:
        """The paper's confidences need not sum to 1, and these do."""
        scores = self._scores(model, day)
        confidences = scores.confidences + 1e-9
        return replace(scores, confidences=confidences / confidences.sum(axis=1, keepdims=True))

    def _watched(self, model: M) -> pl.DataFrame:
        return self.top_features(model).head(MAX_WATCHED_CELLS // self.parties**2).sort("feature")


def polls_open(campaign: Campaign) -> datetime | None:
    opening, zone = campaign.posts.polls_open, ZoneInfo(campaign.timezone)
    return opening and opening.replace(tzinfo=opening.tzinfo or zone).astimezone(UTC)


def _interacting(counts: Counts) -> Counts:
    return counts.where(counter(counts.matrix, Counter.INTERACTIONS) > 0)
