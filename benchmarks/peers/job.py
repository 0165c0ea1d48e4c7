"""The live job that the peers share: counters per user and day in Redis, then confidences.

It asks less of them than Hustings does of itself: no check of a record, no pseudonyms, no
removal of duplicates, no sealing, and a model that is given rather than trained.
"""

import os
import re
from collections import Counter
from collections.abc import Mapping, Sequence
from itertools import pairwise
from typing import Any

from redis import Redis

KAFKA = os.environ.get("HUSTINGS_KAFKA", "127.0.0.1:9092")
REDIS = os.environ.get("HUSTINGS_REDIS", "redis://127.0.0.1:6379/0")
PARTIES = 4
WORD = re.compile(r"[#@]?\w+")

Event = tuple[str, str, list[str]]
"""A user, a day and the features to count."""


def is_event(record: Mapping[str, Any]) -> bool:
    """`hustings publish` also writes marks of its progress."""
    return "id" in record


def host(url: str) -> str:
    return url.rpartition("//")[2].partition("/")[0]


def parse(record: Mapping[str, Any]) -> Event:
    if "url" in record:
        sites = [host(record["url"])]
        if host(record.get("referrer", "")) in ("t.co", "www.facebook.com"):
            sites.append(f"social {sites[0]}")
        return record["user"], record["time"][:10], sites
    words = WORD.findall(record["text"].lower())
    terms = [*words, *map(" ".join, pairwise(words))]
    if author := record.get("repost_of_author"):
        terms.append(f"repost {author}")
    return record["author"], record["created_at"][:10], terms


def count(events: Sequence[Event]) -> Counter[tuple[str, str, str]]:
    return Counter((user, day, feature) for user, day, features in events for feature in features)


def store(
    redis: Redis,
    prefix: str,
    counts: Counter[tuple[str, str, str]],
    confidences: Mapping[str, Sequence[float]],
    offsets: Mapping[int, int],
) -> None:
    """One round trip for a batch, and its offsets in the same transaction."""
    pipeline = redis.pipeline()
    for (user, day, feature), times in counts.items():
        pipeline.hincrby(f"{prefix}:counts:{user}", f"{day} {feature}", times)
    written = {user: str(values) for user, values in confidences.items()}
    pipeline.hset(f"{prefix}:confidences", mapping=written)
    pipeline.hset(f"{prefix}:offsets", mapping=offsets)
    pipeline.execute()
