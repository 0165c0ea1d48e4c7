"""Why the served state differs from a backtest of the topics, and where a revision can start."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import date
from typing import Any

from hustings.campaign import Campaign, SourceName
from hustings.engine.reference_data import ReferenceData
from hustings.engine.source_state import SourceState
from hustings.engine.state_schema import COMBINED, PartitionProgress, SourceProgress
from hustings.live.kafka import topics
from hustings.live.manifest import RELEASE, Generation, shards_for
from hustings.live.revision import checkpoint
from hustings.sources.combined import combiner_state

LATE, POLLS, LOST = "late events", "polls", "lost records"
SURVEY, FORGOTTEN, NEW_SOURCE = "survey", "forgotten users", "new source"


@dataclass(frozen=True)
class Cause:
    day: date
    """The first day that it touches."""
    source: SourceName
    cause: str
    events: int | None = None
    """How many events, polls, replies or users."""


@dataclass(frozen=True)
class Plan:
    served: Generation
    reference: ReferenceData
    partitions: dict[SourceName, list[PartitionProgress]]
    """As they stood when the causes were found."""
    causes: list[Cause]

    @staticmethod
    def of(campaign: Campaign, served: Generation) -> "Plan":
        states = served.states.values()
        reference = next(iter(states)).reference()
        partitions = {state.name: state.partitions_progress() for state in states}
        manifest, causes = served.manifest, []
        for state in states:
            own, first = partitions[state.name], state.calendar.first
            begun = state.progress().learned >= first
            whole = {
                "settings": served.campaign != campaign,
                "upgrade": manifest.release != RELEASE,
                "rebuild": manifest.rebuilt,
                "partitions": state.shards != shards_for(state.campaign, state.partitions),
                LOST: reference.diverged or any(progress.diverged for progress in own),
                "roster": begun and _has_new_roster(state, reference),
            }
            causes += [Cause(first, state.name, cause) for cause, holds in whole.items() if holds]
            causes += _late(state, own, reference)
        return Plan(served, reference, partitions, [*causes, *_latecomers(served)])

    def names(self) -> list[str]:
        return sorted({cause.cause for cause in self.causes})

    def base(self, source: SourceName) -> date | None:
        """The day of a checkpoint that no cause touches. Where the polls topic is read again, it
        may forget someone whom the checkpoint still holds."""
        state = self.served.states.get(source) if self.keeps_reference() else None
        day = checkpoint.latest(state) if state else None
        is_touched = (c.day <= day for c in self.causes if c.source == source and day)
        return None if any(is_touched) else day

    def offsets(self, source: SourceName, base: date | None) -> dict[int, int]:
        """Where each partition must be read from, to meet every event after the day `base`."""
        return {
            number: min((at for day, at in own.days.items() if day > base), default=own.offset)
            if base
            else 0
            for number, own in enumerate(self.partitions.get(source, ()))
        }

    def keeps_reference(self) -> bool:
        """Otherwise the polls topic is read again."""
        minor = {LATE, POLLS, SURVEY, FORGOTTEN, NEW_SOURCE, "roster", "partitions"}
        return set(self.names()) <= minor and not self.reference.survey_expired

    def obstacle(self, client: Any) -> str | None:
        """Why there can be no revision, if Kafka has dropped records that it would need."""
        needed = {name: self.offsets(name, self.base(name)) for name in self.partitions}
        needed |= {} if self.keeps_reference() else {"polls": {0: 0}}
        for kind, offsets in needed.items():
            name = topics.topic(self.served.campaign, kind)
            for number, held in enumerate(topics.extents(client, name)):
                if offsets.get(number, held.start) < held.start:
                    return f"{name} partition {number} no longer holds offset {offsets[number]}"
        return None


def _has_new_roster(state: SourceState, reference: ReferenceData) -> bool:
    first = reference.barrier(state.name, state.calendar.first)
    is_new = reference.roster_offset(first) != reference.roster_offset(None)
    return is_new and state.spec.needs == "roster"


def _latecomers(served: Generation) -> Iterator[Cause]:
    """Sources that began after the others' days were combined, and have now caught up."""
    known = combiner_state(served.store).sources
    combined = served.store.get(COMBINED, "front", SourceProgress)
    for name, state in served.states.items():
        if known and combined and name not in known and state.progress().sealed >= combined.sealed:
            yield Cause(state.calendar.first, COMBINED, NEW_SOURCE)


def _late(
    state: SourceState, partitions: list[PartitionProgress], reference: ReferenceData
) -> Iterator[Cause]:
    events = sum((Counter(progress.late) for progress in partitions), Counter[date]())
    polls = reference.missed_polls(state.name, state.calendar.first)
    survey = reference.missed_survey(state.name, state.calendar.first)
    users = reference.missed_forgetting(state.name, state.calendar.first)
    for cause, counts in ((LATE, events), (POLLS, polls), (SURVEY, survey), (FORGOTTEN, users)):
        yield from (Cause(day, state.name, cause, count) for day, count in sorted(counts.items()))
