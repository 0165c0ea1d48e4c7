"""The users that `backtest --keep-users` leaves in its folder, for `explain`."""

import os
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import msgspec
import numpy as np

from hustings.campaign import Campaign, SourceName
from hustings.engine.pseudonyms import fingerprint
from hustings.engine.source_state import SourceState
from hustings.errors import InputError
from hustings.results.folder import USERS, USERS_KEY
from hustings.results.predictions import answer, explain
from hustings.sources import source_spec
from hustings.store import Change, codec
from hustings.store.memory import MemoryStore
from hustings.store.spill import Spill
from hustings.versions import Stamp, require_known, upgraded_model
from hustings_models.counts import History


@dataclass(frozen=True)
class Kept:
    """Pseudonymous counts, and the models that score them."""

    format: int
    campaign: bytes
    check: int
    """The key's fingerprint, which tells a wrong key from an unknown user."""
    histories: dict[SourceName, list[History]]
    served: dict[SourceName, bytes]


def keep_users(states: Sequence[SourceState], folder: Path, key: str | None) -> None:
    """`key` is saved beside the counts, where the user has none of their own."""
    kept = Kept(
        codec.FORMAT,
        states[0].campaign.to_json(),
        fingerprint(states[0].pseudonyms.key),
        {state.name: state.histories() for state in states},
        {state.name: codec.encode(state.served()) for state in states},
    )
    (folder / "users").mkdir(mode=0o700, exist_ok=True)
    (folder / USERS).write_bytes(codec.encode(kept))
    if key:
        (folder / USERS_KEY).write_text(key)


def explain_kept(folder: Path, user: str) -> dict[str, Any]:
    file, key_file = folder / USERS, folder / USERS_KEY
    if not file.exists():
        raise InputError(f"{folder}: no users were kept; run the backtest with --keep-users")
    kept = _read(file)
    key = key_file.read_text() if key_file.exists() else os.environ.get("HUSTINGS_KEY", "")
    if fingerprint(key) != kept.check:
        raise InputError(f"{folder}: set HUSTINGS_KEY to the key that the backtest ran with")
    campaign = Campaign.from_json(kept.campaign)
    spill = Spill()
    store = MemoryStore(spill)
    found: dict[str, dict[str, Any] | None] = {}
    for name, blocks in kept.histories.items():
        state = SourceState(campaign, source_spec(name), store, key)
        upgraded = upgraded_model(codec.decode(kept.served[name], dict))
        served = codec.decode(codec.encode(upgraded), state.served_type)
        store.commit(store.claim(name), Change({"served": served}))
        one = np.array([state.pseudonyms.one(user)], np.uint64)
        for block in blocks:
            if block.total.has(one).any():
                found[str(name)] = explain(state, block.only(one))
    spill.close()
    return answer(user, found)


def _read(file: Path) -> Kept:
    data = file.read_bytes()
    try:
        require_known(codec.decode(data, Stamp).format, codec.FORMAT, file)
        return codec.decode(data, Kept)
    except msgspec.DecodeError:
        raise InputError(f"{file}: damaged. Run the backtest again") from None
