"""Every store passes the same checks."""

from contextlib import closing
from dataclasses import dataclass
from datetime import date
from uuid import uuid4

import numpy as np
import polars as pl
import pytest

from hustings.errors import HustingsError
from hustings.store import Change, Fenced
from hustings.store.memory import MemoryStore
from hustings.store.redis import RedisStore, connect
from hustings.store.spill import Spill
from hustings_models.arrays import Floats
from hustings_models.counts import Counts
from services import RedisCluster


@pytest.fixture(scope="module", params=["memory", "spilling", "redis", "cluster"])
def store(request, tmp_path_factory):
    if request.param == "redis":
        store = RedisStore(connect(request.getfixturevalue("services").redis), uuid4().hex)
        yield store
        store.client.delete(*store.client.scan_iter(store.key("*", "*")))
    elif request.param == "cluster":
        with RedisCluster(tmp_path_factory.mktemp("cluster")) as cluster:
            yield RedisStore(connect(cluster.url), "run")
    else:
        with closing(Spill(0 if request.param == "spilling" else 10**9)) as spill:
            yield MemoryStore(spill)


@pytest.fixture
def lease(store):
    return store.claim(uuid4().hex)


@dataclass(frozen=True)
class Model:
    day: date
    weights: Floats
    counts: Counts
    table: pl.DataFrame


def test_what_was_never_written_is_absent(store):
    assert store.get("slot", "key", int) is None
    assert (store.items("slot", "key", int), store.fields("slot", "key")) == ([], {})


def test_arrays_and_frames_come_back_whole(store, lease):
    counts = Counts.of(np.array([2**64 - 1], np.uint64), np.array([7]))
    weights = np.array([[0.1, np.nan], [1e-300, -np.inf]]).T
    model = Model(date(2024, 2, 29), weights, counts, pl.DataFrame({"terms": [[1, 2], None]}))
    store.commit(lease, Change({"model": model}))
    found = store.get(lease.slot, "model", Model)
    np.testing.assert_array_equal(found.weights, weights)
    assert (found.day, found.counts.users.tolist()) == (model.day, [2**64 - 1])
    assert found.counts.matrix.indices.tolist() == [7]
    assert found.table.equals(model.table)


def test_lists_keep_their_order_and_can_be_read_from_the_middle(store, lease):
    for number in range(3):
        store.commit(lease, Change(append={"rows": [pl.DataFrame({"n": [number]})]}))
    assert [frame.item() for frame in store.items(lease.slot, "rows", pl.DataFrame, 1)] == [1, 2]


def test_deleting_comes_before_appending(store, lease):
    store.commit(lease, Change({"gone": 1}, {"list": [1, 2]}))
    store.commit(lease, Change(append={"list": [3], "none": []}, delete=["list", "gone"]))
    assert (store.keys(lease.slot), store.items(lease.slot, "list", int)) == (["list"], [3])


def test_copying_comes_before_writing(store, lease):
    store.commit(lease, Change({"large": "a" * 10**6, "stale copy": 1}))
    copy = {"large": "copy", "missing": "stale copy"}
    store.commit(lease, Change({"large": "b" * 10**6}, copy=copy))
    assert store.keys(lease.slot) == ["copy", "large"]
    assert store.get(lease.slot, "copy", str) == "a" * 10**6


def test_a_change_may_have_more_parts_than_a_script_takes_arguments(store, lease):
    fields = {str(number): "x" for number in range(20_000)}
    store.commit(lease, Change(append={"list": list(range(20_000))}, fields={"hash": fields}))
    store.commit(lease, Change(delete_fields={"hash": ["0"]}))
    assert store.items(lease.slot, "list", int) == list(range(20_000))
    assert store.fields(lease.slot, "hash").keys() == fields.keys() - {"0"}


def test_a_large_value_replaces_the_last_and_leaves_nothing_else(store, lease):
    for text in ("a" * 10**6, "b" * 10**6):
        store.commit(lease, Change({"large": text, "small": 1}, delete=["large"]))
    assert store.keys(lease.slot) == ["large", "small"]
    assert store.get(lease.slot, "large", str) == "b" * 10**6


def test_each_write_renews_the_lifetime_of_a_key_that_has_one(services):
    lifetimes = dict.fromkeys(["large", "small", "list", "hash", "copy"], 100)
    store = RedisStore(connect(services.redis), uuid4().hex, lifetimes.get)
    lease, large = store.claim("slot"), "a" * 10**6
    put = {"large": large, "small": 1, "lasting": large}
    store.commit(lease, Change(put))
    lifetimes.update(dict.fromkeys(lifetimes, 5000))
    store.commit(
        lease, Change(put, {"list": [1]}, fields={"hash": {"a": "b"}}, copy={"lasting": "copy"})
    )
    lives = {key: store.client.ttl(store.key("slot", key)) for key in store.keys("slot")}
    store.client.delete(*store.client.scan_iter(store.key("*", "*")))
    assert lives.pop("lasting") == -1
    assert lives == pytest.approx(lifetimes, abs=1000)


def test_a_value_too_large_for_redis_is_refused(services, monkeypatch):
    monkeypatch.setattr("hustings.store.redis._LARGEST_BYTES", 10**6)
    store = RedisStore(connect(services.redis), uuid4().hex)
    with pytest.raises(HustingsError, match="512 MB"):
        store.commit(store.claim("slot"), Change({"history": "a" * 10**6}))
    assert store.client.delete(store.key("slot", "fence"), store.key("slot", "history")) == 1


def test_an_earlier_owner_can_write_nothing(store, lease):
    successor = store.claim(lease.slot)
    with pytest.raises(Fenced):
        store.commit(lease, Change({"offset": 1, "large": "a" * 10**6}, {"list": [1]}))
    store.commit(successor, Change({"offset": 2}))
    assert (store.keys(lease.slot), store.get(lease.slot, "offset", int)) == (["offset"], 2)
