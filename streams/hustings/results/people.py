"""Answers about single users. They are for the operator, and never part of `Results`."""

from typing import Any

import numpy as np
import polars as pl

from hustings.engine.stream import Stream
from hustings.errors import InputError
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
