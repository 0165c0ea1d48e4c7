"""When to revise. Causes are gathered, so that a trickle does not mean a replay each."""

from math import inf

QUIET_S = 2
"""Causes have stopped coming after this long, and as long again for each recent revision."""
RECENT_S = 600
LONGEST_GATHERING_S = 30
LONGEST_YIELD_S = 300
"""A revision yields to a backlog of events, but for no longer than this."""
REST_FACTOR = 9
"""While causes keep coming, revisions take a tenth of the time."""


class Schedule:
    """Time is passed in."""

    def __init__(self) -> None:
        self.waiting_since: float | None = None
        self._causes: object = None
        self._changed_at = self._rest_until = -inf
        self._took_s = 0.0
        self._ended: list[float] = []

    def is_due(self, causes: object, is_behind: bool, now: float) -> bool:
        if causes != self._causes:
            self._causes, self._changed_at = causes, now
        if not causes:
            self.waiting_since = None
            return False
        if self.waiting_since is None:
            self.waiting_since = now
        waited, quiet = now - self.waiting_since, now - self._changed_at
        if is_behind and waited < LONGEST_YIELD_S:
            return False
        quiet_s = QUIET_S * (1 + sum(now - ended < RECENT_S for ended in self._ended))
        if now < self._rest_until:  # only causes that have stopped coming cut the rest short
            return quiet >= min(max(quiet_s, self._took_s), LONGEST_GATHERING_S)
        return quiet >= quiet_s or waited >= LONGEST_GATHERING_S

    def revised(self, started: float, now: float) -> None:
        self.waiting_since, self._causes = None, None
        self._took_s = now - started
        self._rest_until = now + REST_FACTOR * self._took_s
        self._ended = [*(ended for ended in self._ended if now - ended < RECENT_S), now]
