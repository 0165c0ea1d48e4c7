"""What any release has stored must open whole. The samples come from `record.py`."""

import tarfile
from pathlib import Path

import polars as pl
import pytest
from msgspec import msgpack
from polars.testing import assert_frame_equal
from redis import Redis as Client

from hustings.engine.count import Partition
from hustings.engine.lead import Lead
from hustings.engine.seal import Combiner, seal
from hustings.engine.shard import Shard
from hustings.inputs import load_campaign
from hustings.live.people import explain
from hustings.live.replay import recording
from hustings.live.run import Run
from hustings.results.backtest import replay
from hustings.results.folder import read_folder
from hustings.results.gather import gather
from hustings.results.people import explain_kept
from hustings.store.codec import FORMAT
from services import Redis
from tests.stored.record import KEY

SAMPLES = [f"{v}-{method}" for v in range(1, FORMAT + 1) for method in ("best", "paper")]


@pytest.fixture(params=SAMPLES)
def sample(request, tmp_path, monkeypatch):
    with tarfile.open(Path(__file__).with_name(f"{request.param}.tar.xz")) as packed:
        packed.extractall(tmp_path, filter="data")
    monkeypatch.setenv("HUSTINGS_KEY", KEY)
    return tmp_path


def someone(sample):
    return pl.read_parquet(sample / "archive/visits")["user"].mode().min()


def test_redis_state_opens_and_its_open_day_seals(sample, monkeypatch):
    campaign, stored = load_campaign(sample), read_folder(sample / "out")
    with Redis(sample / "redis") as redis, Client.from_url(redis.url) as client:
        monkeypatch.setenv("HUSTINGS_REDIS", redis.url)
        for key, value in msgpack.decode((sample / "redis.msgpack").read_bytes()).items():
            if isinstance(value, dict):
                client.hset(key, mapping=value)
            elif isinstance(value, list):
                client.rpush(key, *value)
            else:
                client.set(key, value)
        assert explain(campaign, someone(sample))["sources"]["visits"]["confidences"]
        streams = list(Run(campaign).streams(KEY).values())
        sealed = stored.estimates.filter(
            pl.col("day") < campaign.end, pl.col("source") != "combined"
        )
        found = gather(streams).estimates.filter(pl.col("source") != "combined")
        assert_frame_equal(found, sealed, abs_tol=1.0001e-6)
        for stream in streams:
            partition = Partition(stream, 0)
            partition.mark(stream.calendar.closes(campaign.end), more=False)
            partition.commit()
            assert seal([Shard(stream, 0)], Lead(stream), campaign.end)
        Combiner(streams).step()
        finished = gather(streams)
    assert finished.estimates.filter(day=campaign.end)["source"].n_unique() == 3
    assert finished.summary["received"] == stored.summary["received"]


def test_an_archive_opens(sample):
    campaign, stored = load_campaign(sample), read_folder(sample / "out")
    results = replay(campaign, *recording(campaign, (), (), False, sample / "archive")).results
    assert (
        results.summary["sources"]["visits"]["applied"]
        == stored.summary["sources"]["visits"]["applied"]
    )
    assert results.summary["skipped_by_reason"] == stored.summary["skipped_by_reason"]
    assert results.tables["polls"].equals(stored.tables["polls"])


def test_kept_users_and_their_models_open(sample):
    about = explain_kept(sample / "out", someone(sample))["sources"]["visits"]
    assert sum(about["confidences"].values()) == pytest.approx(1)
