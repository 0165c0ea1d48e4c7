"""What a campaign gets besides events: polls, rosters, surveys, whom to forget."""

from collections import Counter
from collections.abc import Mapping
from datetime import date
from uuid import uuid4

import polars as pl
from msgspec import Struct, field
from msgspec.structs import replace

from hustings.campaign import SourceName
from hustings.engine.pseudonyms import fingerprint
from hustings.engine.state_schema import REFERENCE
from hustings.engine.survey import KEY, SURVEY, lacking, remembered
from hustings.errors import InputError
from hustings.inputs.batch import POLLS, ROSTER
from hustings.store import Change, Store

BEFORE_ALL = -1
"""An offset before any other."""
FIELDWORK = "region", "pollster", "start", "end"


class ReferenceData(Struct, frozen=True):
    """The polls topic, read up to `offset`.

    Before a day seals, a barrier is written to that topic. The day knows what stands before it,
    and what stands after it and concerns that day is the cause of a revision.
    """

    offset: int = 0
    polls: pl.DataFrame = field(
        default_factory=lambda: POLLS.to_frame().with_columns(offset=pl.lit(0, pl.Int64))
    )
    rosters: dict[int, pl.DataFrame] = field(default_factory=dict)
    """By offset."""
    barriers: dict[str, int] = field(default_factory=dict, name="pins")
    forgotten: dict[str, list[int]] = field(default_factory=dict)
    """Pseudonyms, by source. They are left out of every day, however early."""
    forgotten_at: dict[str, list[int]] = field(default_factory=dict)
    """The offsets of the records that named them, by source."""
    check: int | None = None
    """The fingerprint of the key that made those pseudonyms."""
    withdrawn: pl.DataFrame = field(
        default_factory=lambda: POLLS.to_frame().with_columns(
            offset=pl.lit(0, pl.Int64), until=pl.lit(0, pl.Int64)
        )
    )
    """The polls that stood from `offset` to `until`."""
    poll_file: pl.DataFrame | None = None
    """What the campaign's own file held when it was last published."""
    fingerprint: int | None = None
    """Of the record before `offset`."""
    diverged: bool = False
    """Has Kafka lost that record?"""
    survey: pl.DataFrame = field(
        default_factory=lambda: SURVEY.to_frame().with_columns(offset=pl.lit(0, pl.Int64))
    )
    survey_check: int | None = None
    """The fingerprint of the key that made the survey's pseudonyms."""
    survey_expired: bool = False
    """The survey has a key of its own, which expires. A revision then reads it from the topic."""

    @staticmethod
    def read(store: Store) -> "ReferenceData":
        stored = store.get(REFERENCE, "context", ReferenceData) or ReferenceData()
        if stored.survey_check is None or len(stored.survey):
            return stored
        if (survey := store.get(REFERENCE, "survey", pl.DataFrame)) is None:
            return replace(stored, survey_expired=True)
        return replace(stored, survey=survey)

    def with_polls(self, polls: pl.DataFrame, offset: int) -> "ReferenceData":
        arrived = pl.concat([self.polls, polls.with_columns(offset=pl.lit(offset, pl.Int64))])
        return replace(self, polls=arrived.unique(list(POLLS), keep="first", maintain_order=True))

    def with_poll_file(self, polls: pl.DataFrame, offset: int) -> "ReferenceData":
        """Withdraws what the file no longer holds. The first time, when what it held is not on
        record, that is the other versions of its polls."""
        before, same = (polls, FIELDWORK) if self.poll_file is None else (self.poll_file, POLLS)
        gone = self.polls.join(before, list(same), "semi", nulls_equal=True)
        gone = gone.join(polls, list(POLLS), "anti", nulls_equal=True)
        return replace(
            self,
            polls=self.polls.join(
                gone, list(POLLS), "anti", nulls_equal=True, maintain_order="left"
            ),
            withdrawn=pl.concat(
                [self.withdrawn, gone.with_columns(until=pl.lit(offset, pl.Int64))]
            ),
            poll_file=polls,
        ).with_polls(polls, offset)

    def with_roster(self, roster: pl.DataFrame, offset: int) -> "ReferenceData":
        if BEFORE_ALL in self.rosters or roster.equals(self.roster()):
            return self
        return replace(self, rosters={**self.rosters, offset: roster})

    def under(self, roster: pl.DataFrame) -> "ReferenceData":
        """For a replay: a roster other than the latest on record holds from the first day on."""
        return self if roster.equals(self.roster()) else replace(self, rosters={BEFORE_ALL: roster})

    def with_survey(self, rows: pl.DataFrame, check: int, offset: int) -> "ReferenceData":
        """Rows under another key take the place of all before."""
        held = self.survey if check == self.survey_check else self.survey.clear()
        rows = remembered(lacking(rows, held.unique(KEY, keep="last")), self.forgotten)
        survey = pl.concat([held, rows.with_columns(offset=pl.lit(offset, pl.Int64))], rechunk=True)
        return replace(self, survey=survey, survey_check=check)

    def survey_before(self, offset: int | None) -> pl.DataFrame:
        return self.survey if offset is None else self.survey.filter(pl.col("offset") < offset)

    def with_barrier(self, source: SourceName, day: date, offset: int) -> "ReferenceData":
        return replace(self, barriers={f"{source} {day}": offset, **self.barriers})

    def with_forgotten(
        self, users: Mapping[SourceName, int], check: int, offset: int | None = None
    ) -> "ReferenceData":
        more = {str(s): sorted({*self.forgotten.get(s, ()), user}) for s, user in users.items()}
        at = {str(s): [*self.forgotten_at.get(s, ()), offset] for s in users if offset is not None}
        return replace(
            self,
            forgotten=self.forgotten | more,
            forgotten_at=self.forgotten_at | at,
            check=check,
            survey=remembered(self.survey, more),
        )

    def require_key(self, key: str) -> None:
        if self.check not in (None, fingerprint(key)):
            raise InputError(
                "some users have been forgotten: set HUSTINGS_KEY to the campaign's key, "
                "so that they can be left out"
            )

    def barrier(self, source: SourceName, day: date) -> int | None:
        return self.barriers.get(f"{source} {day}")

    def roster_offset(self, before: int | None) -> int | None:
        return max((at for at in self.rosters if before is None or at < before), default=None)

    def roster(self, before: int | None = None) -> pl.DataFrame:
        offset = self.roster_offset(before)
        return ROSTER.to_frame() if offset is None else self.rosters[offset]

    def polls_before(self, offset: int | None = None) -> pl.DataFrame:
        if offset is None:
            return self.polls.drop("offset")
        standing = self.withdrawn.filter(pl.col("until") >= offset).drop("until")
        return pl.concat([self.polls, standing]).filter(pl.col("offset") < offset).drop("offset")

    def withdrawals(self, before: int | None) -> int:
        return (
            len(self.withdrawn) if before is None else int((self.withdrawn["until"] < before).sum())
        )

    def missed_polls(self, source: SourceName, first: date) -> Counter[date]:
        """The polls that came or went after the barrier of the first day they concern, by day."""
        came = self.polls.select("published", "offset").iter_rows()
        went = self.withdrawn.select("published", "until").iter_rows()
        days = ((max(published, first), offset) for published, offset in (*came, *went))
        barriers = ((day, self.barrier(source, day), offset) for day, offset in days)
        return Counter(day for day, at, offset in barriers if at is not None and at <= offset)

    def missed_survey(self, source: SourceName, first: date) -> Counter[date]:
        """The same for the rows of the survey."""
        rows = self.survey.filter(source=source).select(pl.col("day").clip(first), "offset")
        missed = Counter[date]()
        for day, offset, count in rows.group_by("day", "offset").len().iter_rows():
            if (at := self.barrier(source, day)) is not None and at <= offset:
                missed[day] += count
        return missed

    def missed_forgetting(self, source: SourceName, first: date) -> Counter[date]:
        """The same for forgotten users, who concern every day."""
        at, offsets = self.barrier(source, first), self.forgotten_at.get(source, ())
        return Counter(first for offset in offsets if at is not None and at <= offset)

    def change(self) -> Change:
        """The stamp lets readers keep their copy until it is outdated."""
        put = {"context": replace(self, survey=self.survey.clear()), "stamp": uuid4().hex}
        return Change(put if self.survey_check is None else put | {"survey": self.survey})
