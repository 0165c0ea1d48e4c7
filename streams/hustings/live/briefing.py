"""What the worker with the polls topic does: it keeps the context in Redis for all the others."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import structlog

from hustings.campaign import SourceName
from hustings.engine.context import ALWAYS, Context
from hustings.engine.erase import erase
from hustings.engine.state import CONTEXT
from hustings.engine.stream import Stream
from hustings.errors import InputError
from hustings.inputs import read_roster
from hustings.live.control import Forget, Roster, control
from hustings.live.decode import told
from hustings.live.outbox import send_rejected
from hustings.live.replay import recorded_context
from hustings.live.run import Run
from hustings.live.sender import Sender

log = structlog.get_logger()


class Briefing:
    def __init__(self, run: Run, streams: Mapping[SourceName, Stream], sender: Sender) -> None:
        self._run, self._streams, self._sender = run, streams, sender
        self.lease = run.store.claim(CONTEXT)
        self.context = run.store.get(CONTEXT, "context", Context) or Context()
        self._roster_saved: float | None = None
        if run.name and run.campaign.roster and not self.context.offset:
            rosters = recorded_context(run.campaign).under(read_roster(run.campaign)).rosters
            if ALWAYS in rosters:
                self._commit(replace(self.context, rosters=rosters))

    def read(self, records: Sequence[Any]) -> None:
        context, rejected = told(self._run.campaign, self.context, records, self._run.name)
        if not self._run.name:
            send_rejected(self._sender, rejected, "polls")
            self._sender.flush()
        if forgets := [m for m in map(control, records) if isinstance(m, Forget)]:
            # Stop new events first. The offset moves on only when the erasing is done.
            self._commit(replace(self.context, forgotten=context.forgotten, check=context.check))
            with self._run.alone():
                for name, stream in self._streams.items():
                    users = [forget.users[name] for forget in forgets if name in forget.users]
                    erase(stream, np.array(users, np.uint64))
        self._commit(context)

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
                rosters = list(self.context.rosters.values())
                if not any(map(roster.equals, rosters[-1:] if self._roster_saved else rosters)):
                    log.info("roster announced", accounts=len(roster))
                    self._sender.control("polls", Roster.of(roster))
                    self._sender.flush()
            self._roster_saved = saved

    def _commit(self, context: Context) -> None:
        self._run.store.commit(self.lease, context.change())
        self.context = context
