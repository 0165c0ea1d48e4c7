"""With only `publish` and `worker`, a live run ends as the backtest of the right files."""

import json
import os
import signal
import sys
from contextlib import closing
from datetime import timedelta
from urllib.request import urlopen

import polars as pl
from kafka import KafkaAdminClient, TopicPartition

from benchmarks.chaos import QUICK_RESTART
from benchmarks.verifier import verify
from hustings.engine.calendar import Calendar
from hustings.inputs import load_campaign
from hustings.live.kafka import topics
from hustings.live.revision.draft import revise
from hustings.live.revision.plan import Plan
from hustings.live.run import Run
from hustings.results.estimates import estimates
from services import Kafka, free_port

DAY = timedelta(1)
WITHOUT_REVISIONS = """
from hustings.cli import main
from hustings.live.revision.schedule import Schedule
Schedule.is_due = lambda *_: False
main()
"""


def table(results, name):
    return pl.read_csv(results.folder / f"tables/{name}.csv", try_parse_dates=True)


def test_one_worker_works_in_a_forgotten_file_new_partitions_polls_and_a_party(begin, services):
    live, port = begin(("posts", "visits"), days=3, candidates=5, posts_per_day=0.6), free_port()
    campaign, visits = live.campaign, live.visits().with_row_index()
    day, calendar = campaign.end - DAY, Calendar.of(campaign)
    early, forgotten = pl.col("time") < calendar.end(day), pl.col("index") % 3 == 0
    polls = pl.read_csv(campaign.polls)
    one, other = campaign.party_ids[:2]
    swapped = polls.head(1).with_columns(pl.col(one).alias(other), pl.col(other).alias(one))
    invented = polls.tail(1).with_columns(pollster=pl.lit("Nobody"))
    pl.concat([swapped, polls[1:], invented]).write_csv(campaign.polls)
    live.start("--metrics-port", port)

    # Five rows are dated after the end, and would seal the last day. A third of the visits is late.
    noon = calendar.end(campaign.end) + DAY / 2
    ahead = visits.unique("user", maintain_order=True).head(5).with_columns(time=pl.lit(noon))
    first = live.file(pl.concat([visits.filter(early, ~forgotten), ahead]))
    live.publish("--posts", *live.files.posts, "--through", day - DAY, "--partitions", 1)
    live.publish(first, "--through", day)
    live.until_sealed(day)
    before = live.results("export")
    late = visits.filter(early, forgotten)
    said = live.publish(live.file(late), "--through", day).err
    assert f"{len(late):,} visits fall on sealed days" in said
    live.until_revised(1)
    assert {source["sealed"] for source in live.status()["sources"].values()} == {str(day)}

    with closing(KafkaAdminClient(bootstrap_servers=services.kafka)) as admin:
        admin.create_partitions({topics.topic(campaign, "visits"): 5})
    live.until(lambda: topics.describe(campaign)["visits"].partitions == 5, "the partitions")
    polls.write_csv(campaign.polls)
    live.publish(live.file(visits.filter(~early)), "--finish")
    live.until_sealed(campaign.end)
    live.until_revised(2)
    exported = live.results("export")
    assert (exported.summary["late"], exported.summary["skipped"]) == (0, 5)
    assert verify(live.folder, live.results("backtest", *live.inputs, live.file(ahead)).folder)
    revisions = table(exported, "revisions")
    assert set(revisions["cause"]) >= {"late events", "polls", "partitions"}
    assert revisions.filter(revision=1)["events"].sum() == len(late)
    assert revisions.filter(cause="polls", source="visits")["largest_change"].max() > 0
    published = table(exported, "first_published").filter(pl.col("day") <= day, source="visits")
    then = pl.read_csv(before.folder / "estimates.csv", try_parse_dates=True)
    assert published.equals(then.filter(source="visits"))

    revision, file = exported.summary["revision"], live.folder / "campaign.toml"
    file.write_text(f'{file.read_text()}\n[[parties]]\nid = "Newcomer"\n')
    polls.with_columns(Newcomer=pl.when(pl.int_range(pl.len()) > 0).then(1)).write_csv(
        campaign.polls
    )
    with campaign.roster.open("a") as roster:
        roster.write(
            "user3,Newcomer" + "," * (len(pl.read_csv(campaign.roster).columns) - 2) + "\n"
        )
    live.campaign = load_campaign(live.folder)
    live.publish()
    live.until_revised(revision + 1)
    revision = live.equals_its_backtest().summary["revision"]
    state = live.state()
    confidences = state.store.client.hgetall(f"hustings:{{{campaign.name}:visits.s1}}:confidences")
    assert confidences and all(b"Newcomer" in value for value in confidences.values())
    gauge = f'hustings_revision{{campaign="{campaign.name}",source="visits"}} {revision}.0'
    live.until(lambda: gauge in urlopen(f"http://127.0.0.1:{port}/metrics").read().decode(), gauge)


def test_during_a_revision_readers_see_the_old_days_and_open_days_move(begin, monkeypatch):
    """The test revises in place of the worker, and looks on between the draft's steps."""
    live = begin(days=3)
    campaign, key, visits = live.campaign, os.environ["HUSTINGS_KEY"], live.visits()
    day, calendar = campaign.end - DAY, Calendar.of(campaign)
    early = visits.filter(pl.col("time") < calendar.end(day))
    monkeypatch.setattr("benchmarks.crew.HUSTINGS", [sys.executable, "-c", WITHOUT_REVISIONS])
    live.publish(live.file(early[::2]), "--through", day)
    live.start()
    live.until_sealed(day)
    live.publish(live.file(early[1::2]), "--through", day)
    live.until(lambda: live.status()["late"] == len(early[1::2]), "the late visits")

    def sealed():
        return estimates(campaign, "visits", live.state().sealed())

    def is_scored(state):
        return str(state.pseudonyms.one("new")) in state.store.fields("visits.s0", "confidences")

    before, seen = sealed(), []

    def look():
        if not seen:
            live.publish(live.file(visits.tail(1).with_columns(user=pl.lit("new"))))
            live.until(lambda: is_scored(live.state()), "the newcomer's confidences")
        seen.append(sealed())

    assert revise(Run(campaign), key, look) == 1
    assert len(seen) > 10 and all(days.equals(before) for days in seen)
    assert not sealed().equals(before) and is_scored(live.state())


def test_yesterday_is_revised_from_the_checkpoint_even_if_older_records_are_gone(begin, services):
    live = begin(days=3)
    campaign, visits = live.campaign, live.visits().with_row_index()
    calendar, name = Calendar.of(campaign), topics.topic(campaign, "visits")
    days = visits.select(calendar.days(pl.col("time"))).to_series()
    is_late = (days == campaign.end) & (visits["index"] % 2 == 0)
    live.publish(live.file(visits.filter(days < campaign.end)), "--partitions", 2)
    worker = live.start()
    live.until_revised(0)
    live.publish(live.file(visits.filter((days == campaign.end) & ~is_late)), "--finish")
    live.until_sealed(campaign.end)
    with closing(KafkaAdminClient(bootstrap_servers=services.kafka)) as admin:
        admin.delete_records({TopicPartition(name, 0): 100})
    live.publish(live.file(visits.filter(is_late)))
    live.until_revised(1)
    exported = live.equals_its_backtest()
    assert exported.summary["applied"] == exported.summary["received"] == len(visits)
    assert table(exported, "volume")["events"].sum() == (days >= calendar.first).sum()

    def sent_again():
        records = (json.loads(record.value) for record in live.topic("estimates"))
        return {record["day"] for record in records if record["revision"]}

    live.until(sent_again, "the revised estimates", 0.5)
    assert sent_again() == {str(campaign.end)}

    live.publish(live.file(visits.head(1).with_columns(user=pl.lit("somebody new"))))
    live.until(lambda: "stay as they are" in worker.log.read_text(), "the obstacle")
    assert "no longer holds offset 0" in live.cli("status", live.folder).out
    live.same(live.results("export"), exported)
    assert Plan.of(campaign, Run(campaign).served()).names() == ["late events"]


def test_events_under_the_offsets_of_a_lost_tail_are_counted(begin, tmp_path, monkeypatch):
    with Kafka(tmp_path / "kafka", properties=QUICK_RESTART) as kafka:
        monkeypatch.setenv("HUSTINGS_KAFKA", kafka.address)
        live = begin(days=2)
        visits = live.visits()
        kept, lost, new = visits[:1000], visits[1000:1100], visits[1100:]
        live.publish(live.file(kept), "--partitions", 1)
        names = (topics.topic(live.campaign, kind) for kind in ("visits", "polls"))
        segments = (file for name in names for file in kafka.folder.glob(f"data/{name}-0/*.log"))
        sizes = {segment: segment.stat().st_size for segment in segments}
        live.publish(live.file(lost))
        worker = live.start("--exit-when-done")
        live.until_revised(0)
        worker.process.send_signal(signal.SIGSTOP)  # so that it never sees the shorter log
        kafka.kill()
        for segment, size in sizes.items():
            os.truncate(segment, size)
        kafka.start()
        live.publish(live.file(new), "--finish")
        worker.process.send_signal(signal.SIGCONT)
        assert "Kafka has lost records" in live.ends(worker)
        exported = live.results("export")
        live.same(exported, live.results("backtest", live.file(pl.concat([kept, new]))))
        assert exported.summary["received"] == len(kept) + len(new)
