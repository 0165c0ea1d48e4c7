"""How long what is held about single users lasts."""

import io
import os
import signal
import subprocess
import sys
from datetime import date, timedelta

import polars as pl
import pytest

from hustings.engine.state_schema import is_personal
from hustings.inputs import load_campaign
from hustings.live.kafka import topics
from hustings.live.run import Run
from services import wait_until


def lifetimes(live):
    """In days, by the key's last part; None for a key that stays."""
    client = Run(live.campaign).store.client
    keys = client.scan_iter(f"hustings:{{{live.campaign.name}:*", count=1000)
    seconds = {key.decode().split("}:")[1]: client.ttl(key) for key in keys}
    return {key: left / 86400 if left > 0 else None for key, left in seconds.items() if left != -2}


def test_users_expire_from_the_first_day_and_purge_leaves_only_the_results(begin, monkeypatch):
    live, other = begin(days=3), begin(users=20, days=1)
    pl.read_csv(live.files.truth)[:60].write_csv(live.folder / "answers.csv")
    end = date.today() + timedelta(30)
    text = live.files.campaign.read_text().replace(f"end = {live.campaign.end}", f"end = {end}")
    live.files.campaign.write_text(f'{text}\n[visits]\nanswers = "answers.csv"\n')
    live.campaign = load_campaign(live.folder)
    live.publish(*live.inputs, "--partitions", 1)
    other.publish()
    worker = live.start()
    live.until_sealed(live.campaign.start + timedelta(1))
    live.until(lambda: "confidences" in lifetimes(live), "the confidences")
    worker.kill()
    live.cli("forget", live.folder, "panelist1")
    before, left = live.results("export"), lifetimes(live)

    expiring = {key.partition(":")[0] for key, days in left.items() if days}
    assert expiring >= {"rows", "history", "confidences", "learner", "served", "survey"}
    for key in filter(is_personal, left):
        assert left[key] == pytest.approx(30 + 90, abs=2), key

    monkeypatch.setattr(sys, "stdin", io.StringIO("n\n"))
    live.cli("purge", live.folder, status=1)
    assert topics.describe(live.campaign) and len(live.state().reference().survey)
    monkeypatch.setattr(sys, "stdin", io.StringIO("y\n"))
    assert "Topics deleted: 6." in live.cli("purge", live.folder).err
    wait_until(lambda: not topics.describe(live.campaign), "the topics to go")
    assert topics.describe(other.campaign)
    assert not any(map(is_personal, lifetimes(live)))
    reference = live.state().reference()
    assert not (len(reference.survey) or reference.forgotten) and len(reference.polls)
    live.cli("explain", live.folder, "panelist2", status=2)
    live.same(before, live.results("export"))
    assert "Topics deleted: 0." in live.cli("purge", live.folder, "--yes").err


def test_a_terminated_publish_leaves_no_file(begin, tmp_path):
    live = begin(("posts",), users=20, days=1)
    (scratch := tmp_path / "scratch").mkdir()
    spilling = "from hustings.store import spill; spill.Spill.__init__.__defaults__ = (0,)"
    script = f"{spilling}; from hustings.cli import main; main()"
    command = [sys.executable, "-c", script, "publish", live.folder, "--speed=1e-3", *live.inputs]
    with subprocess.Popen(command, env=os.environ | {"TMPDIR": str(scratch)}) as process:
        try:
            wait_until(lambda: "posts" in topics.describe(live.campaign), "the posts to be read")
        finally:
            process.terminate()
    assert process.returncode == -signal.SIGTERM
    assert not any(scratch.iterdir())
