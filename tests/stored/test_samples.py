"""What any release has stored must open whole. The samples come from `record.py`."""

from pathlib import Path
from types import SimpleNamespace

import polars as pl
import pytest
from msgspec import msgpack
from redis import Redis as Client

from hustings.backtesting import replay
from hustings.engine.coordinator import Coordinator
from hustings.engine.partition import Partition
from hustings.engine.seal import seal
from hustings.engine.shard import Shard
from hustings.errors import InputError
from hustings.inputs import load_campaign
from hustings.live.kafka.control import control
from hustings.live.publish import publish
from hustings.live.recorded import recording
from hustings.live.run import Run
from hustings.live.single_user import explain
from hustings.results.folder import read_folder
from hustings.results.gather import gather
from hustings.results.kept import explain_kept
from hustings.sources.combined import Combiner
from hustings.web.report import write_report
from services import Redis
from tests.stored.checks import assert_as_stored, write_key
from tests.stored.record import KEY, VERSIONS

SAMPLES = sorted(f.name.removesuffix(".tar.xz") for f in Path(__file__).parent.glob("*.tar.xz"))


@pytest.fixture(params=SAMPLES)
def sample(request, unpack):
    return unpack(request.param)


@pytest.mark.parametrize("method", ["best", "paper"])
def test_every_version_of_every_format_has_a_sample(method):
    held = [name.removesuffix(f"-{method}").split(".") for name in SAMPLES if method in name]
    for at, (name, newest) in enumerate(VERSIONS.items()):
        assert {int(versions[at]) for versions in held} == set(range(1, newest + 1)), name


def test_a_campaign_file_opens(sample):
    campaign, settings = load_campaign(sample), read_folder(sample / "out").summary["settings"]
    assert (campaign.name, campaign.method) == (settings["name"], settings["method"])
    assert (len(campaign.parties), len(campaign.regions), campaign.sources) == (
        2,
        2,
        ["posts", "visits"],
    )


def test_control_records_open(sample):
    records = msgpack.decode((sample / "control.msgpack").read_bytes())
    kinds = {type(control(SimpleNamespace(**record))).__name__ for record in records}
    assert (
        kinds >= {"Watermark", "Unsent", "Roster", "Barrier", "Forget"} and "NoneType" not in kinds
    )


def test_an_output_folder_opens_and_makes_its_report(sample):
    stored = read_folder(sample / "out")
    assert len(stored.estimates) == len((sample / "out/estimates.csv").read_text().splitlines()) - 1
    assert set(stored.tables) == {file.stem for file in (sample / "out/tables").iterdir()}
    write_report(stored, sample / "report.html")
    assert stored.summary["settings"]["name"] in (sample / "report.html").read_text()


def someone(sample):
    return pl.read_parquet(sample / "archive/visits")["user"].mode().min()


def test_redis_state_opens_and_its_open_day_seals(sample, monkeypatch):
    campaign, stored = load_campaign(sample), read_folder(sample / "out")
    with Redis(sample / "redis") as redis, Client.from_url(redis.url) as client:
        monkeypatch.setenv("HUSTINGS_REDIS", redis.url)
        for key, value in msgpack.decode((sample / "redis.msgpack").read_bytes()).items():
            write_key(client, key, value)
        assert explain(campaign, someone(sample))["sources"]["visits"]["confidences"]
        states = list(Run(campaign).states(KEY).values())
        sealed = stored.estimates.filter(
            pl.col("day") < campaign.end, pl.col("source") != "combined"
        )
        found = gather(states).estimates.filter(pl.col("source") != "combined")
        assert_as_stored(found, sealed)
        Run(campaign).upgrade(KEY)
        for state in states:
            partition = Partition(state, 0)
            partition.on_watermark(state.calendar.closes(campaign.end), more=False)
            partition.commit()
            assert seal([Shard(state, 0)], Coordinator(state), campaign.end)
        Combiner(states).step()
        finished = gather(states)
    assert finished.estimates.filter(day=campaign.end)["source"].n_unique() == 3
    assert finished.summary["received"] == stored.summary["received"]


def test_an_archive_opens(sample):
    campaign, stored = load_campaign(sample), read_folder(sample / "out")
    results = replay(campaign, *recording(campaign, {}, False, sample / "archive")).results
    for source in campaign.sources:
        found, expected = (each.summary["sources"][source] for each in (results, stored))
        assert found["applied"] == expected["applied"] > 0
        assert found["rejected"] == expected["rejected"]
    assert results.summary["skipped_by_reason"] == stored.summary["skipped_by_reason"]
    assert results.tables["polls"].equals(stored.tables["polls"])


def test_an_archive_with_forgotten_users_is_not_published_under_another_key(sample, monkeypatch):
    monkeypatch.setenv("HUSTINGS_KEY", "another")
    with pytest.raises(InputError, match="forgotten users are named under another"):
        publish(load_campaign(sample), {"visits": [sample / "archive/visits"]})


def test_kept_users_and_their_models_open(sample):
    about = explain_kept(sample / "out", someone(sample))["sources"]["visits"]
    assert sum(about["confidences"].values()) == pytest.approx(1)
