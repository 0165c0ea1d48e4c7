"""Explains and forgets single users of a live run."""

from contextlib import closing
from functools import partial, reduce
from typing import Any

import numpy as np

from hustings.campaign import Campaign
from hustings.engine.context import Context
from hustings.engine.erase import erase
from hustings.engine.open_rows import OpenRows
from hustings.engine.pseudonyms import USER_COLUMN, Pseudonyms, fingerprint
from hustings.engine.state import CONTEXT
from hustings.engine.stream import Stream
from hustings.errors import InputError
from hustings.live import surroundings, topics
from hustings.live.control import Forget
from hustings.live.replay import recorded_context
from hustings.live.run import Run, runs
from hustings.live.sender import Sender
from hustings.results import people
from hustings.store import Change, Store, rewrite
from hustings_models.counts import Counts, History


def explain(campaign: Campaign, user: str, run: str | None = None) -> dict[str, Any]:
    with surroundings.reaching():
        streams = Run(campaign, run).streams(surroundings.key())
        found = {str(n): people.explain(s, _history(s, user)) for n, s in streams.items()}
    return people.answer(user, found)


def _history(stream: Stream, name: str) -> History:
    """With the open days."""
    user = stream.pseudonyms.one(name)
    one, shard = np.array([user], np.uint64), user % stream.shards
    [history] = stream.histories(one) or [History(stream.mark(shard).folded, Counts.empty())]
    rows = OpenRows(stream, shard, history.day)
    rows.read(stream.all_progress())
    return reduce(History.then, (counts.only(one) for counts in rows.days), history)


def forget(campaign: Campaign, user: str) -> None:
    """The record in the polls topic is what lasts: every run, replay and archive obeys it."""
    key = surroundings.key()
    if not user.strip():
        raise InputError("name the user to forget")
    users = {source: Pseudonyms(key, source).one(user) for source in USER_COLUMN}
    message = Forget(users, fingerprint(key))
    with surroundings.reaching():
        stored = {run: run.streams(key) for run in runs(campaign)}
        topics.require(campaign)
        recorded_context(campaign).require_key(key)
        with closing(Sender(campaign)) as sender:
            sender.control("polls", message)
            sender.flush()
        for run, streams in stored.items():
            with run.alone():
                rewrite(run.store, CONTEXT, partial(_noted, run.store, message))
                for name, stream in streams.items():
                    erase(stream, np.array([users[name]], np.uint64))


def _noted(store: Store, message: Forget, slot: str) -> Change:
    context = store.get(slot, "context", Context) or Context()
    return context.with_forgotten(message.users, message.check).change()
