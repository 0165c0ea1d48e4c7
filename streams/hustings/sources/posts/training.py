"""What the default method learns from, and how a day's sample joins it."""

from dataclasses import dataclass, field, replace
from datetime import date

import numpy as np
import polars as pl

from hustings.engine.source import Diagnostics
from hustings.sources.posts import archive, counting, crowd, signatures
from hustings.sources.posts.model import TrainingState
from hustings_models.arrays import Users
from hustings_models.counts import Counts
from hustings_models.posts import seeds, self_training
from hustings_models.posts.classifier import Classifier
from hustings_models.posts.coordination import Floods
from hustings_models.posts.corpus import Corpus
from hustings_models.posts.seeds import IN_POSTS, NO_LABEL, Label, Markers, Seeds
from hustings_models.posts.self_training import Crowd, Trained
from hustings_models.posts.terms import Counter, counter
from hustings_models.vocabulary import Vocabulary

ANSWERS = pl.Schema({"user": pl.UInt64(), "party": pl.Int64()})
MIN_POSTS = 20
"""There is no model until the labelled accounts of two parties have so many posts each."""
GROWTH = 1.5


@dataclass(frozen=True)
class BestTrainingState(TrainingState):
    crowd: Counts = field(default_factory=Counts.empty)
    declaring: Counts = field(default_factory=Counts.empty)
    """The part of the crowd's counts that comes from posts with a marker in them."""
    answers: pl.DataFrame = field(default_factory=ANSWERS.to_frame)
    """Those of the crowd's members, as they stood on the last day."""
    recent: pl.DataFrame | None = None
    """The last days' signatures, in which `floods` were found."""
    floods: Floods = field(default_factory=Floods.none)
    classifiers: tuple[Classifier, Classifier] | None = None
    diagnostics: Diagnostics = field(default_factory=Diagnostics)
    """Of the last training."""
    trained_on: date | None = None
    """The day of the last training, unless someone whom it read has been forgotten since."""
    posts: int = 0
    """How many have been sampled in all, and how many of them since the last training."""
    new_posts: int = 0

    def is_due(self, day: date, longest_wait_days: int) -> bool:
        """Training costs by the whole sample, so it waits until that has grown by a share."""
        if self.trained_on is None or self.posts > GROWTH * (self.posts - self.new_posts):
            return True
        return self.new_posts > 0 and (day - self.trained_on).days >= longest_wait_days

    def with_crowd(
        self, rows: pl.DataFrame, markers: Markers, answers: pl.DataFrame, parties: int
    ) -> "BestTrainingState":
        """With a day's sample. Someone who has said enough is not heard further."""
        enough = pl.Series(crowd.heard_enough(self.crowd)).implode()
        rows = rows.filter(~pl.col("user").is_in(enough))
        in_posts = Vocabulary(markers.only(*IN_POSTS).features)
        marked = np.diff(in_posts.select(counting.matrix_of(rows["terms"])).indptr) > 0
        counts = crowd.bounded(
            self.crowd + crowd.counted(rows),
            lambda counts: markers.seeds(counts.matrix, parties).labels != NO_LABEL,
            answers["user"].to_numpy(),
        )
        declaring = (self.declaring + crowd.counted(rows.filter(marked))).only(counts.users)
        answers = answers.filter(counts.has(answers["user"].to_numpy()))
        return replace(self, crowd=counts, declaring=declaring, answers=answers)

    def with_floods(self, rows: pl.DataFrame, day: int) -> "BestTrainingState":
        recent = signatures.window(self.recent, rows, day)
        return replace(self, recent=recent, floods=signatures.floods(recent, self.floods))

    def without(self, users: Users) -> "BestTrainingState":
        others = ~pl.col("user").is_in(pl.Series(users).implode())
        recent = None if self.recent is None else self.recent.filter(others)
        voices = self.floods.voices
        was_read = self.crowd.has(users).any() or np.isin(users, self.archive.posts["user"]).any()
        return replace(
            self,
            trained_on=None if was_read else self.trained_on,
            floods=replace(
                self.floods,
                voices=voices if recent is None else voices[np.isin(voices, recent["order"])],
            ),
            crowd=self.crowd.without(users),
            declaring=self.declaring.without(users),
            answers=self.answers.filter(others),
            recent=recent,
        )


@dataclass(frozen=True)
class Labelled:
    """A training state's accounts, with their labels."""

    corpus: Corpus
    crowd: Crowd
    markers: Markers
    """With the slogans that were found."""

    @staticmethod
    def of(
        state: BestTrainingState, roster: pl.DataFrame, markers: Markers, parties: int
    ) -> "Labelled":
        counts = state.crowd.without(roster["user"].to_numpy())
        answers = state.answers.filter(counts.has(state.answers["user"].to_numpy()))
        answered = np.searchsorted(counts.users, answers["user"].to_numpy())

        def labelled(markers: Markers) -> Seeds:
            found = markers.seeds(counts.matrix, parties)
            found.labels[answered], found.parties[answered] = Label.ANSWER, answers["party"]
            return found

        markers += seeds.slogans(counts.matrix, labelled(markers), parties)
        declaring = state.declaring.only(counts.users).spread(counts.users)
        corpus = archive.corpus_of(state.archive.labelled(roster), roster, parties)
        return Labelled(corpus, Crowd(counts.matrix, declaring.matrix, labelled(markers)), markers)

    @property
    def seeds(self) -> Seeds:
        """Every account that has a label, candidates first."""
        candidates = Seeds(np.full(len(self.corpus.parties), Label.ROSTER), self.corpus.parties)
        return candidates + self.crowd.seeds.take(np.flatnonzero(self.crowd.seeds.of(*Label)))

    def train(self, last: tuple[Classifier, Classifier] | None) -> Trained | None:
        """None while the labels are too few."""
        parties, posts = self.corpus.party_count, counter(self.crowd.counts, Counter.POSTS)
        posts = np.append(self.corpus.lengths, posts[self.crowd.seeds.of(*Label)])
        if (np.bincount(self.seeds.parties, posts) >= MIN_POSTS).sum() < 2:
            return None
        blank = Classifier.blank(parties)
        return self_training.train(last or (blank, blank), self.corpus, self.crowd, self.markers)
