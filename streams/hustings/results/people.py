"""Answers about single users. They are for the operator, and never part of `Results`."""

import os
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from hustings.campaign import Campaign, SourceName
from hustings.engine.pseudonyms import fingerprint
from hustings.engine.stream import Stream
from hustings.errors import InputError
from hustings.store import Change, codec
from hustings.store.memory import MemoryStore
from hustings.store.spill import Spill
from hustings_models.arrays import Floats
from hustings_models.counts import History

PAPER_THRESHOLD = 0.5
"""Below this confidence the posts paper says that a user prefers no party."""


def predictions(stream: Stream, users: pl.Series) -> pl.DataFrame:
    """`user, predicted` and a confidence per party, for those whom the source has seen."""
    named = pl.DataFrame({"user": users, "#": stream.pseudonyms(users)})
    model, parties = stream.served().model, stream.campaign.party_ids
    seen = [np.empty(0, np.uint64)]
    confidences: list[Floats] = [np.empty((0, len(parties)))]
    for history in stream.histories(named["#"].to_numpy()) if model is not None else ():
        seen.append(history.total.users)
        confidences.append(stream.source.confidences(model, history))
    scores = np.concatenate(confidences).astype(float)
    scored = pl.DataFrame({"#": np.concatenate(seen), "predicted": _choices(stream, scores)})
    scored = scored.hstack(pl.from_numpy(scores, parties, orient="row").fill_nan(None))
    return named.join(scored, "#", maintain_order="left").drop("#")


def explain(stream: Stream, history: History) -> dict[str, Any] | None:
    """The confidences of the one user in `history`, and the evidence for them."""
    model = stream.served().model
    if not len(history.total):
        return None
    if model is None:
        return {"predicted": "none", "confidences": {}, "evidence": []}
    confidences = np.nan_to_num(stream.source.confidences(model, history)).astype(float)
    return {
        "predicted": _choices(stream, confidences)[0],
        "confidences": dict(zip(stream.campaign.party_ids, confidences[0].tolist(), strict=True)),
        "evidence": stream.source.explain(model, history).to_dicts(),
    }


def answer(user: str, found: dict[str, dict[str, Any] | None]) -> dict[str, Any]:
    if not any(found.values()):
        raise InputError("no such user has been counted")
    return {"user": user, "sources": {name: about for name, about in found.items() if about}}


def _choices(stream: Stream, confidences: Floats) -> pl.Series:
    known = np.nan_to_num(confidences)
    strict = stream.campaign.method == "paper" and stream.name == "posts"
    sure = known.max(1) >= PAPER_THRESHOLD if strict else known.max(1) > 0
    return pl.Series([*stream.campaign.party_ids, "none"]).gather(
        np.where(sure, known.argmax(1), -1)
    )


@dataclass(frozen=True)
class Kept:
    """What `backtest --keep-users` leaves: pseudonymous counts, and the models that score them."""

    format: int
    campaign: bytes
    check: int
    """The key's fingerprint, which tells a wrong key from an unknown user."""
    histories: dict[SourceName, list[History]]
    served: dict[SourceName, bytes]


def keep_users(streams: Sequence[Stream], folder: Path, key: str | None) -> None:
    """`key` is saved beside the counts, where the user has none of their own."""
    kept = Kept(
        codec.FORMAT,
        streams[0].campaign.to_json(),
        fingerprint(streams[0].pseudonyms.key),
        {stream.name: stream.histories() for stream in streams},
        {stream.name: codec.encode(stream.served()) for stream in streams},
    )
    (folder / "users").mkdir(mode=0o700, exist_ok=True)
    (folder / "users/users.msgpack").write_bytes(codec.encode(kept))
    if key:
        (folder / "users/key").write_text(key)


def explain_kept(folder: Path, user: str) -> dict[str, Any]:
    file, key_file = folder / "users/users.msgpack", folder / "users/key"
    if not file.exists():
        raise InputError(f"{folder}: no users were kept; run the backtest with --keep-users")
    kept = codec.decode(file.read_bytes(), Kept)
    key = key_file.read_text() if key_file.exists() else os.environ.get("HUSTINGS_KEY", "")
    if fingerprint(key) != kept.check:
        raise InputError(f"{folder}: set HUSTINGS_KEY to the key that the backtest ran with")
    campaign = Campaign.from_json(kept.campaign)
    spill = Spill()
    store = MemoryStore(spill)
    found: dict[str, dict[str, Any] | None] = {}
    for name, blocks in kept.histories.items():
        stream = Stream(campaign, name, store, key)
        served = codec.decode(kept.served[name], stream.served_type)
        store.commit(store.claim(name), Change({"served": served}))
        one = np.array([stream.pseudonyms.one(user)], np.uint64)
        for block in blocks:
            if block.total.has(one).any():
                found[str(name)] = explain(stream, block.only(one))
    spill.close()
    return answer(user, found)
