"""Where a run keeps its state: values and lists, in slots that each have one writer."""

from collections.abc import Callable, Collection, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from threading import Lock
from typing import Any, Protocol, TypeVar

T = TypeVar("T")


class Fenced(Exception):
    """The slot is not as its writer left it: someone else claimed it, or the store lost writes."""


@dataclass
class Lease:
    """The right to write a slot. Every commit renews it, so threads that share it take turns."""

    slot: str
    fence: str
    turn: Lock = field(default_factory=Lock, compare=False, repr=False)


@dataclass(frozen=True)
class Change:
    """Writes that happen together or not at all. The order: copies, deletions, values."""

    put: Mapping[str, Any] = field(default_factory=dict)
    append: Mapping[str, Sequence[Any]] = field(default_factory=dict)
    delete: Collection[str] = ()
    fields: Mapping[str, Mapping[str, str]] = field(default_factory=dict)
    """Plain text for other programs to read, by key and field."""
    delete_fields: Mapping[str, Sequence[str]] = field(default_factory=dict)
    copy: Mapping[str, str] = field(default_factory=dict)
    """From a value's key to its copy's. A key that is missing removes its copy."""


class Store(Protocol):
    """What is stored must not be changed afterwards: the memory store keeps the very object."""

    def get(self, slot: str, key: str, kind: type[T]) -> T | None: ...

    def items(self, slot: str, key: str, kind: type[T], start: int = 0) -> list[T]: ...

    def fields(self, slot: str, key: str) -> dict[str, str]: ...

    def keys(self, slot: str) -> list[str]: ...

    def claim(self, slot: str) -> Lease:
        """Become the slot's only writer. Claim first, then read what the last one left."""

    def commit(self, lease: Lease, change: Change) -> None:
        """Apply the change, or raise `Fenced`."""


def rewrite(store: Store, slot: str, change: Callable[[str], Change]) -> None:
    """Take a slot from its writer for one change, which is worked out once the slot is ours."""
    while True:
        lease = store.claim(slot)
        with suppress(Fenced):
            return store.commit(lease, change(slot))
