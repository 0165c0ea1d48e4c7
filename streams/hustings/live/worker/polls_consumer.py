"""Reads the polls topic, and keeps the reference data in Redis for every worker."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import structlog
from msgspec.structs import replace

from hustings.engine.erase import erase
from hustings.engine.reference_data import BEFORE_ALL, ReferenceData
from hustings.engine.state_schema import REFERENCE
from hustings.errors import InputError
from hustings.inputs import read_roster
from hustings.live.kafka.control import Forget, Roster, Survey, control
from hustings.live.kafka.decode import apply_polls, record_fingerprint
from hustings.live.kafka.producer import Producer
from hustings.live.manifest import Generation
from hustings.live.recorded import recorded_reference
from hustings.live.run import Run
from hustings.live.survey import announce
from hustings.live.worker.outbox import send_rejected
from hustings.sources.surveys import read_surveys, survey_files

log = structlog.get_logger()


class PollsConsumer:
    def __init__(self, run: Run, served: Generation, producer: Producer, key: str) -> None:
        self._key = key
        self._run, self._served, self._producer = run, served, producer
        self.lease = served.store.claim(REFERENCE)
        self.reference = ReferenceData.read(served.store)
        self.awaits_roster = False
        """Has a roster been announced, and not been read back?"""
        self._roster_saved: float | None = None
        self.awaits_survey = False
        self._survey_files = survey_files(run.campaign)
        self._survey_saved: list[float] | None = None
        if run.name and run.campaign.roster and not self.reference.offset:
            rosters = recorded_reference(run.campaign).under(read_roster(run.campaign)).rosters
            if BEFORE_ALL in rosters:
                self.store(replace(self.reference, rosters=rosters))

    def commit(self, records: Sequence[Any]) -> None:
        run, old = self._run, self.reference
        reference, rejected = apply_polls(self._served.campaign, old, records, run.name)
        messages = list(map(control, records))
        self.awaits_roster &= not any(isinstance(message, Roster) for message in messages)
        self.awaits_survey &= not any(isinstance(message, Survey) for message in messages)
        if not self._run.name:
            send_rejected(self._producer, rejected, "polls")
            self._producer.flush()
        if forgets := [m for m in messages if isinstance(m, Forget)]:
            # Stop new events first. The offset moves on only when the erasing is done.
            # A revision under way has an earlier offset, so after its swap this is done again.
            self.store(replace(old, forgotten=reference.forgotten, check=reference.check))
            with self._run.alone():
                for name, state in self._served.states.items():
                    if users := [forget.users[name] for forget in forgets if name in forget.users]:
                        erase(state, np.array(users, np.uint64))
        self.store(replace(reference, fingerprint=record_fingerprint(records[-1])))

    def watch_roster(self) -> None:
        """Announce the roster file when it changes."""
        file = self._run.campaign.roster
        if self._run.name or not file or not file.exists():
            return
        saved = file.stat().st_mtime
        if saved != self._roster_saved:
            try:
                roster = read_roster(self._run.campaign)
            except InputError as error:
                log.error("the roster stays as it was", cause=str(error))
            else:
                # At a first look, an earlier roster is a stale copy and not a change of mind.
                rosters = list(self.reference.rosters.values())
                if not any(map(roster.equals, rosters[-1:] if self._roster_saved else rosters)):
                    log.info("roster announced", accounts=len(roster))
                    self._producer.control("polls", Roster.of(roster))
                    self._producer.flush()
                    self.awaits_roster = True
            self._roster_saved = saved

    def watch_survey(self) -> None:
        """Announce what changes in the files of answers and attributes."""
        saved = [file.stat().st_mtime for file in self._survey_files if file.exists()]
        if self._run.name or self.awaits_survey or saved == self._survey_saved:
            return
        first_look = self._survey_saved is None and bool(saved)
        self._survey_saved = saved
        if first_look and self.reference.survey_expired:  # a restart must not bring it back
            return
        try:
            wanted = read_surveys(self._run.campaign, self._key)
        except InputError as error:
            log.error("the answers and attributes stay as they were", cause=str(error))
            return
        if rows := announce(wanted, self.reference, self._key, self._producer, first_look):
            log.info("survey announced", rows=rows)
            self.awaits_survey = True

    def store(self, reference: ReferenceData) -> None:
        self._served.store.commit(self.lease, reference.change())
        self.reference = reference
