"""The store of a live run. A slot is a hash tag, so one script can write it on a cluster too."""

import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from itertools import chain, product
from typing import Any
from uuid import uuid4

from redis import Redis, RedisCluster
from redis.backoff import NoBackoff
from redis.retry import Retry

from hustings.errors import HustingsError, InputError
from hustings.store import Change, Fenced, Lease, T
from hustings.store.codec import decode, encode

# KEYS: the fence, a staged key and its target for each large value, a key and its copy for each
# copy, then a key per command.
# ARGV: the fence expected, the next fence, the numbers of large values and of copies, then for each
# command its name, its number of arguments and those. Redis refuses a script for lack of memory
# only until its first write, so the fence is set first and the rest cannot stop half way.
_COMMIT = """
local staged = 2 * ARGV[3]
local copied = staged + 2 * ARGV[4]
if redis.call('GET', KEYS[1]) ~= ARGV[1] then return 0 end
for key = 2, staged, 2 do
    if redis.call('EXISTS', KEYS[key]) == 0 then return 0 end
end
redis.call('SET', KEYS[1], ARGV[2])
for key = staged + 2, copied, 2 do
    redis.call('UNLINK', KEYS[key + 1])
    redis.call('COPY', KEYS[key], KEYS[key + 1])
end
for key = 2, staged, 2 do
    redis.call('RENAME', KEYS[key], KEYS[key + 1])
    redis.call('PERSIST', KEYS[key + 1])
end
local at = 5
for key = copied + 2, #KEYS do
    local last = at + 1 + ARGV[at + 1]
    redis.call(ARGV[at], KEYS[key], unpack(ARGV, at + 2, last))
    at = last + 1
end
return 1
"""
_LARGE_BYTES = 100_000
"""Lua hashes every byte that it is given, so a large value is written beside it and renamed."""
_LARGEST_BYTES = 512 << 20
_STAGED_S = 300
_MAX_ARGUMENTS = 4000  # Lua's stack holds 8,000
_FENCE = "fence"
_PUBLIC_KEYS = "confidences", "open"
_SHARED_SLOTS = "run", "lock", "alerts"
"""These outlive every generation: the manifest, the lock, and what subscribers have been sent."""
_OLDEST_VERSION = 7

Command = tuple[str, str, list[Any]]


def connect(url: str) -> Redis | RedisCluster:
    """A client that never repeats a command: after any doubt the caller reads its state again."""
    options: dict[str, Any] = {
        "retry": Retry(NoBackoff(), 0),
        "socket_connect_timeout": 5,
        "socket_timeout": 30,
    }
    single = Redis.from_url(url, **options)
    info: Any = single.info("cluster")
    if not info.get("cluster_enabled"):
        return single
    single.close()
    return RedisCluster.from_url(url, **options)


@dataclass(frozen=True)
class RedisStore:
    """One generation of a run's state. Each but the first has its number in its keys."""

    client: Any
    run: str
    lifetime_s: Callable[[str], int | None] = lambda key: None
    """How long a key lasts after it is written; None for ever."""
    generation: int = 0
    is_served: bool = True

    def of_generation(self, generation: int, is_served: bool = True) -> "RedisStore":
        return replace(self, generation=generation, is_served=is_served)

    def expose(self, slots: Iterable[str]) -> None:
        """Give this generation's public keys the names under which other programs read them."""
        for slot, key in product(slots, _PUBLIC_KEYS):
            own, public = self.key(slot, key), self.of_generation(0).key(slot, key)
            if self.client.exists(own):
                self.client.rename(own, public)
            else:
                self.client.unlink(public)

    def delete_generations(self, chosen: Callable[[int], bool], with_public: bool = False) -> None:
        """The fences go first, so that no writer carries on with a part of its state."""
        pattern, doomed = re.compile(r"hustings:{[^:]+:([^}]+)}:(?:g(\d+):)?(.*)"), []
        for name in self.client.scan_iter(f"hustings:{{{self.run}:*", count=1000):
            slot, number, key = pattern.findall(name.decode())[0]
            is_spared = _is_shared(slot) or (key in _PUBLIC_KEYS and not (number or with_public))
            if not is_spared and chosen(int(number or 0)):
                doomed.append((key != _FENCE, name))
        for _, name in sorted(doomed):
            self.client.unlink(name)

    def require_fit(self) -> None:
        """Hosted services often bar CONFIG and trim INFO, so only what they report is judged."""
        nodes = [self.client]
        if isinstance(self.client, RedisCluster):
            cluster: Any = self.client
            nodes = [node.redis_connection for node in cluster.get_primaries()]
        for info in (node.info() for node in nodes):
            version = str(info.get("redis_version", _OLDEST_VERSION))
            if int(version.partition(".")[0]) < _OLDEST_VERSION:
                raise InputError(
                    f"Redis is version {version}: {_OLDEST_VERSION} or later is needed"
                )
            if (policy := info.get("maxmemory_policy", "noeviction")) != "noeviction":
                raise InputError(
                    f"Redis has maxmemory-policy {policy}, which can drop a campaign's state: "
                    "set it to noeviction"
                )

    def key(self, slot: str, key: str) -> str:
        is_public = self.is_served and key in _PUBLIC_KEYS
        if self.generation and not is_public and not _is_shared(slot):
            key = f"g{self.generation}:{key}"
        return f"hustings:{{{self.run}:{slot}}}:{key}"

    def get(self, slot: str, key: str, kind: type[T]) -> T | None:
        data = self.client.get(self.key(slot, key))
        return None if data is None else decode(data, kind)

    def items(self, slot: str, key: str, kind: type[T], start: int = 0) -> list[T]:
        return [decode(data, kind) for data in self.client.lrange(self.key(slot, key), start, -1)]

    def fields(self, slot: str, key: str) -> dict[str, str]:
        fields = self.client.hgetall(self.key(slot, key))
        return {name.decode(): value.decode() for name, value in fields.items()}

    def keys(self, slot: str) -> list[str]:
        prefix = self.key(slot, "")
        found = self.client.scan_iter(f"{prefix}*", count=1000)
        return sorted({key.decode().removeprefix(prefix) for key in found} - {_FENCE})

    def claim(self, slot: str) -> Lease:
        lease = Lease(slot, uuid4().hex)
        self.client.set(self.key(slot, _FENCE), lease.fence)
        return lease

    def commit(self, lease: Lease, change: Change) -> None:
        fence, staged, keys = uuid4().hex, list[str](), list[str]()
        arguments: list[Any] = []
        for command, name, values in chain(_commands(change), self._expiries(change)):
            key = self.key(lease.slot, name)
            if command == "SET" and len(values[0]) > _LARGE_BYTES:
                if len(values[0]) > _LARGEST_BYTES:
                    raise HustingsError(f"{key} has outgrown Redis's 512 MB for one value")
                self.client.set(f"{key}:{fence}", values[0], ex=_STAGED_S)
                staged += [f"{key}:{fence}", key]
                continue
            for start in range(0, len(values) or 1, _MAX_ARGUMENTS):
                part = values[start : start + _MAX_ARGUMENTS]
                keys.append(key)
                arguments += [command, len(part), *part]
        copies = [self.key(lease.slot, name) for pair in change.copy.items() for name in pair]
        keys = [self.key(lease.slot, _FENCE), *staged, *copies, *keys]
        with lease.turn:
            arguments = [lease.fence, fence, len(staged) // 2, len(change.copy), *arguments]
            if not self.client.eval(_COMMIT, len(keys), *keys, *arguments):
                for key in staged[::2]:
                    self.client.unlink(key)
                raise Fenced(lease.slot)
            lease.fence = fence

    def _expiries(self, change: Change) -> Iterator[Command]:
        for key in chain(change.copy.values(), change.put, change.append, change.fields):
            if seconds := self.lifetime_s(key):
                yield "EXPIRE", key, [seconds]


def _is_shared(slot: str) -> bool:
    return slot.partition(".")[0] in _SHARED_SLOTS


def _commands(change: Change) -> Iterator[Command]:
    for key in set(change.delete) - change.put.keys():
        yield "UNLINK", key, []
    for key, names in change.delete_fields.items():
        if names:
            yield "HDEL", key, list(names)
    for key, value in change.put.items():
        yield "SET", key, [encode(value)]
    for key, items in change.append.items():
        if items:
            yield "RPUSH", key, [encode(item) for item in items]
    for key, fields in change.fields.items():
        if fields:
            yield "HSET", key, list(chain.from_iterable(fields.items()))
