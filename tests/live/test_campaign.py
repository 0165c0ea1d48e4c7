"""A campaign from `publish` to `export`, on real Kafka and Redis."""

import json
import signal
from datetime import timedelta
from pathlib import Path
from urllib.request import urlopen

import polars as pl
import pytest

from benchmarks.verifier import shifts, verify
from hustings.inputs import load_campaign
from hustings.live.kafka import reader
from hustings.live.run import Run
from services import free_port


def test_two_workers_give_the_backtests_results_in_the_export_and_in_the_topics(begin):
    live = begin(("posts", "visits"), candidates=5, posts_per_day=0.6, poll_every=2)
    live.publish(*live.inputs, "--partitions", 5, "--finish")
    workers = [live.start("--exit-when-done") for _ in range(2)]
    for worker in workers:
        live.ends(worker)
    truth = "--truth", live.files.truth
    backtest = live.results("backtest", *live.inputs, *truth)
    assert verify(live.folder, backtest.folder)["estimates compared"] > 100
    both = backtest, live.results("export", *truth)
    one, other = (pl.read_csv(run.folder / "truth-predictions.csv") for run in both)
    assert one["predicted"].equals(other["predicted"])

    changelog = reader.read(f"hustings.{live.campaign.name}-em-changelog")
    table = {r.key: json.loads(r.value) for _, records in changelog for r in records}
    versions = pl.read_csv(backtest.folder / "tables/em.csv")["version"].unique()
    assert sorted(run["version"] for run in table.values()) == sorted(versions)
    assert all(run["rounds"] and run["thresholds"] for run in table.values())

    client = Run(live.campaign).store.client
    for key in map(bytes.decode, client.scan_iter(f"hustings:{{{live.campaign.name}:*")):
        kind = key.split("}:")[1].split(":")[0]
        assert kind not in ("rows", "loose", "sample")
        personal = kind in ("history", "confidences", "learner", "served", "checkpoint")
        assert (client.ttl(key) > 0) == personal, key


def test_confidences_and_the_open_days_shares_follow_the_events(begin):
    live = begin(users=600, visits_per_day=12)
    with live.files.campaign.open("a") as file:  # or so small a panel would teach nothing
        file.write('\n[visits]\nanswers = "answers.csv"\n')
    pl.read_csv(live.files.truth).write_csv(live.folder / "answers.csv")
    live.campaign = load_campaign(live.folder)
    day = live.campaign.end - timedelta(1)
    before, after = live.split(day)
    worker = live.start()
    live.publish(before, "--through", day)
    live.until_sealed(day)
    state, events = live.state(), pl.read_parquet(after.removeprefix("--visits="))
    user = events.group_by("user").len().sort("len", "user")["user"][-1]
    pseudonym = state.pseudonyms.one(user)
    slot, today = state.shard_slot(pseudonym % state.shards), str(live.campaign.end)
    seen = []

    def fresh():
        shares = state.store.fields("visits", "open").get(today)
        now = state.store.fields(slot, "confidences").get(str(pseudonym)), shares
        changed = all(now) and (not seen or all(a != b for a, b in zip(now, seen[-1], strict=True)))
        return changed and not seen.append(now)

    for half in (events[::2], events[1::2]):
        half.write_parquet(live.folder / "half.parquet")
        live.publish("--visits", live.folder / "half.parquet")
        live.until(lambda: live.status()["lag"] == 0, "the events")
        live.until(fresh, "new figures")
        if len(seen) == 1:
            assert sum(json.loads(seen[0][0]).values()) == pytest.approx(1, abs=1e-3)
            regions = {row["region"] for row in json.loads(seen[0][1])["estimates"]}
            assert regions == {*live.campaign.region_ids, "national"}
    status = live.status()["sources"]["visits"]
    assert (status["sealed"], status["late"]) == (str(day), 0)
    assert f"--through {today}" in status["waiting"]
    assert "model      version" in live.cli("status", live.folder).out

    assert not listening(worker.process.pid)
    worker.process.send_signal(signal.SIGTERM)
    live.ends(worker)
    assert worker.events()[-1]["event"] == "stopped"


def listening(pid):
    sockets = {link.readlink().name for link in Path(f"/proc/{pid}/fd").iterdir() if link.exists()}
    tables = (Path(f"/proc/{pid}/net", name) for name in ("tcp", "tcp6"))
    rows = [line.split() for t in tables if t.exists() for line in t.read_text().splitlines()[1:]]
    return [row[1] for row in rows if row[3] == "0A" and f"socket:[{row[9]}]" in sockets]


def test_another_producers_unkeyed_copies_and_bad_records_are_counted_rightly(begin):
    live, port = begin(), free_port()
    live.publish("--partitions", 2)
    lines = live.visits().with_columns(pl.col("time").dt.to_string("%+")).write_ndjson()
    good, bad = lines.encode().splitlines(), [b"{broken", b"\xff", b"7", b'{"user": "nobody"}']
    live.send("visits", [*good[:51], *bad, b"[]", b"", *good], linger_ms=100)
    worker = live.start("--metrics-port", port)
    live.until_sealed(live.campaign.end - timedelta(2))  # with no marks to go by
    live.publish("--finish")
    live.until_sealed(live.campaign.end)

    exported = live.equals_its_backtest()
    counts = [exported.summary[n] for n in ("received", "applied", "duplicate", "late", "rejected")]
    assert counts == [len(good) + 57, len(good), 51, 0, 4]
    assert exported.summary["skipped_by_reason"] == {"empty message": 2}
    rejected = [json.loads(record.value) for record in live.topic("rejected")]
    assert len({reject["place"] for reject in rejected}) == 4
    assert all(reject["reason"] for reject in rejected)
    assert len((exported.folder / "rejected.jsonl").read_text().splitlines()) == 4

    assert listening(worker.process.pid) == [f"0100007F:{port:04X}"]
    assert urlopen(f"http://127.0.0.1:{port}/readyz").status == 200
    metrics = urlopen(f"http://127.0.0.1:{port}/metrics").read().decode()
    labels = f'campaign="{live.campaign.name}"'
    assert f'hustings_records_total{{{labels},outcome="rejected",source="visits"}} 4.0' in metrics
    assert f'hustings_lag_records{{{labels},source="visits"}} 0.0' in metrics


def test_publishing_twice_changes_no_estimate(begin):
    live = begin()
    live.publish(*live.inputs)
    live.publish(*live.inputs, "--finish")
    live.finish()
    summary, events = live.equals_its_backtest().summary, len(live.visits())
    assert (summary["received"], summary["applied"]) == (2 * events, events)
    assert (summary["late"], summary["duplicate"], summary["revision"]) == (0, events, 1)


def test_a_stalled_source_does_not_hold_up_the_other(begin):
    live = begin(("posts", "visits"), candidates=5)
    live.publish("--visits", *live.files.visits, "--finish")
    live.finish()
    live.same(live.results("export"), live.results("backtest", "--visits", *live.files.visits))
    assert live.status()["sources"]["posts"]["waiting"] == "Nothing has been published."


def test_a_source_that_begins_after_the_other_has_sealed_ends_as_in_the_backtest(begin):
    size = {"users": 600, "days": 13, "parties": 2, "regions": 1, "poll_every": 3}
    talk = {"candidates": 5, "posts_per_day": 0.6, "apolitical": 0, "floods": 0}
    panel = {"sites": 2000, "visits_per_day": 8}
    live = begin(("posts", "visits"), shift=0.25, shift_day=10, **size, **talk, **panel)
    answers = pl.read_csv(live.files.truth).filter(pl.col("user").str.starts_with("panelist"))
    answers.write_csv(live.folder / "answers.csv")
    with live.files.campaign.open("a") as settings:
        settings.write('\n[visits]\nanswers = "answers.csv"\n')
    for source in live.inputs:
        live.publish(source, "--partitions", 2, "--finish")
        live.finish()
    runs = live.results("export"), live.results("backtest", *live.inputs)
    live.same(*runs)
    [exported], [expected] = (shifts(run.folder) for run in runs)
    # Which sites can be named depends on how the visits were batched.
    assert exported | {"evidence": []} == expected | {"evidence": []}

    sent = [json.loads(record.value) for record in live.topic("alerts")]
    first, both = (alert for alert in sent if alert["kind"] == "shift")
    assert (first["sources"], both["sources"]) == (["posts"], ["posts", "visits"])
    [notice] = (alert for alert in sent if alert["kind"] == "revision")
    assert (notice["settles"], notice["replaced_by"]) == (first["id"], expected["id"])
