"""What the tests of stored samples share."""

import polars as pl
from polars.testing import assert_frame_equal


def assert_as_stored(found, stored):
    """The samples show a few head counts that would give a withheld one away."""
    shown = stored.with_columns(pl.when(found["users"].is_not_null()).then("users"))
    assert_frame_equal(found, shown, abs_tol=1.0001e-6)
    assert found["users"].count() >= stored["users"].count() / 2


def write_key(client, key, value):
    if isinstance(value, dict):
        client.hset(key, mapping=value)
    elif isinstance(value, list):
        client.rpush(key, *value)
    else:
        client.set(key, value)
