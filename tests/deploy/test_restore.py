"""The backup and restore steps of docs/deploy.md."""

import os
import shutil
import subprocess
import sys

import polars as pl
import redis
from polars.testing import assert_frame_equal

from hustings.simulation import Scenario, simulate
from services import Kafka, Redis, wait_until


def test_a_campaign_outlives_its_redis_and_then_its_kafka(tmp_path):
    scenario = Scenario(users=200, days=3, parties=2, regions=2, sites=100, candidates=4)
    files = simulate(scenario, tmp_path / "campaign")
    kafka, store = Kafka(tmp_path / "kafka"), Redis(tmp_path / "redis")
    surroundings = {"HUSTINGS_KAFKA": kafka.address, "HUSTINGS_REDIS": store.url}
    environment = os.environ | surroundings | {"HUSTINGS_KEY": "a key for this test"}

    def hustings(command, *options):
        words = [sys.executable, "-m", "hustings", command, files.campaign, *options]
        subprocess.run(words, cwd=tmp_path, env=environment, check=True, timeout=300)

    def estimates(folder):
        hustings("export", "--out", folder)
        return pl.read_csv(tmp_path / folder / "estimates.csv")

    with kafka, store:
        inputs = "--posts", *files.posts, "--visits", *files.visits
        hustings("publish", *inputs, "--partitions", "2", "--finish")
        hustings("worker", "--exit-when-done")
        before = estimates("before")
        assert set(before["source"]) == {"posts", "visits", "combined"}
        hustings("archive", "archive")
        dump = tmp_path / "dump.rdb"
        subprocess.run(["redis-cli", "-u", store.url, "--rdb", dump], check=True)

        store.kill()
        shutil.rmtree(store.folder)
        store.folder.mkdir()
        shutil.copy(dump, store.folder)
        with Redis(store.folder, store.port, "--appendonly", "no"):
            client = redis.from_url(store.url)
            client.config_set("appendonly", "yes")
            wait_until(lambda: not client.info()["aof_rewrite_in_progress"], "the append-only file")
        store.start()
        assert_frame_equal(estimates("from-dump"), before)

        kafka.kill()
        shutil.rmtree(kafka.folder)
        kafka.start()
        hustings("publish", "--posts", "archive", "--visits", "archive", "--finish")
        hustings("worker", "--rebuild", "--exit-when-done")
        assert_frame_equal(estimates("from-archive"), before, abs_tol=2e-6)
