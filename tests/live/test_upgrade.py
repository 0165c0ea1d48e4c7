"""A campaign that an earlier release left in the middle is finished by this one."""

import json
import tarfile
from contextlib import closing
from pathlib import Path

import polars as pl
import pytest
from kafka import KafkaAdminClient, KafkaProducer, TopicPartition
from msgspec import msgpack
from redis import Redis

from hustings.inputs import encode_events, load_campaign
from hustings.live.archive import archived_feed, archived_polls, read_manifest
from hustings.live.config import kafka_options
from hustings.live.kafka import topics
from hustings.results.folder import read_folder
from hustings.sources import event_type
from tests.stored.checks import assert_as_stored, write_key
from tests.stored.record import KEY

SAMPLES = sorted((Path(__file__).parents[1] / "stored").glob("*.tar.xz"))


def restore_topics(sample, campaign):
    """Every record goes back to its offset, because Redis says where to resume."""
    infos, archive = topics.create(campaign, 1), sample / "archive"
    polls = [(record.value, record.headers) for record in archived_polls(archive)]
    controls = msgpack.decode((sample / "control.msgpack").read_bytes())
    controls = controls[sum(bool(headers) for _, headers in polls) :]  # then each source's in turn
    held = {"polls": polls}
    for source in campaign.sources:
        end, own = max(part.end for part in read_manifest(archive).of(source)), {}
        while end - 1 not in own:  # a publisher ends with a watermark
            record = controls.pop(0)
            own[record["offset"]] = record["value"], list(map(tuple, record["headers"]))
        records = pl.concat(batch.records for batch in archived_feed(archive, source))
        events = iter(encode_events(event_type(source), records).cast(pl.Binary))
        # The archive lacks a forgotten user's events, so empty records keep the offsets.
        held[source] = [own.get(offset) or (next(events, b""), []) for offset in range(end)]
    with closing(KafkaProducer(**kafka_options())) as producer:
        for kind, records in held.items():
            for value, headers in records:
                producer.send(topics.topic(campaign, kind), value, headers=headers)
        producer.flush()
    return infos


def restore_redis(sample, client, old_name, name, infos):
    """Byte for byte, but for the campaign's name and what Kafka gave the topics and the records."""
    for key, value in msgpack.decode((sample / "redis.msgpack").read_bytes()).items():
        key = key.replace(old_name.encode(), name.encode())
        if key.endswith(b":charter"):
            manifest = msgpack.decode(value)
            manifest["campaign"] = manifest["campaign"].replace(old_name.encode(), name.encode())
            for kind, info in manifest["topics"].items():
                info["id"] = infos[kind].id
            value = msgpack.encode(manifest)
        if key.endswith((b":progress", b":context")):  # the records have other timestamps now
            value = msgpack.encode(msgpack.decode(value) | {"fingerprint": None})
        write_key(client, key, value)


def restore(packed, begin, services, tmp_path, monkeypatch):
    live, sample = begin(users=20), tmp_path / "sample"  # for a name that is cleaned up afterwards
    with tarfile.open(packed) as files:
        files.extractall(sample, filter="data")
    old_name, name, file = load_campaign(sample).name, live.campaign.name, sample / "campaign.toml"
    file.write_text(file.read_text().replace(old_name, name))
    live.folder, live.campaign = sample, load_campaign(sample)
    monkeypatch.setenv("HUSTINGS_KEY", KEY)
    with Redis.from_url(services.redis) as client:
        restore_redis(sample, client, old_name, name, restore_topics(sample, live.campaign))
    return live


def test_an_upgrade_is_one_more_revision(begin, services, tmp_path, monkeypatch):
    live = restore(SAMPLES[0], begin, services, tmp_path, monkeypatch)
    live.publish("--finish")
    live.finish()
    exported = live.results("export")
    live.same(exported, live.results("backtest", "--topics"))
    assert "upgrade" in read_folder(exported.folder).tables["revisions"]["cause"]


@pytest.mark.parametrize("packed", SAMPLES, ids=lambda file: file.name)
def test_a_worker_finishes_a_stored_campaign_whose_topics_no_longer_reach_back(
    packed, begin, services, tmp_path, monkeypatch
):
    live = restore(packed, begin, services, tmp_path, monkeypatch)
    with closing(KafkaAdminClient(**kafka_options())) as admin:
        admin.delete_records({TopicPartition(topics.topic(live.campaign, "visits"), 0): 10})
    stored, end = read_folder(live.folder / "out"), live.campaign.end
    sealed = stored.estimates.filter(pl.col("day") < end)

    before = read_folder(live.results("export").folder).estimates
    own = pl.col("source") != "combined"  # which may have been a day behind when the worker stopped
    assert_as_stored(before.filter(own), sealed.filter(own))

    live.publish("--finish")
    assert "rebuilding" not in live.finish()
    after = read_folder(live.results("export").folder)
    assert_as_stored(after.estimates.filter(pl.col("day") < end), sealed)
    assert set(after.estimates.filter(day=end)["source"]) == {"posts", "visits", "combined"}
    assert live.state("visits").forgotten().size == 1
    assert after.summary["received"] == stored.summary["received"]
    announced = {json.loads(record.value)["day"] for record in live.topic("estimates")}
    assert str(end) in announced
