"""Answers and attributes in a live run."""

from datetime import timedelta

import polars as pl

from hustings.inputs import load_campaign
from hustings.live.archive import archived_polls
from hustings.live.run import Run


def test_answers_arrive_late_are_kept_under_pseudonyms_and_go_with_forget(begin):
    live = begin(days=3)
    folder, day = live.folder, live.campaign.end - timedelta(1)
    truth = pl.read_csv(live.files.truth)
    ages = pl.Series(["young", "old"]).gather(pl.int_range(len(truth), eager=True) % 2)
    truth.select("user", age=ages).write_csv(folder / "panelists.csv")
    truth[:40].write_csv(folder / "answers.csv")
    (folder / "population.csv").write_text("attribute,value,share\nage,young,30\nage,old,70\n")
    with live.files.campaign.open("a") as file:
        file.write('\n[visits]\nanswers = "answers.csv"\npanelists = 100\n[inputs]\n')
        file.write('panelists = "panelists.csv"\npopulation = "population.csv"\n')
    live.campaign = load_campaign(folder)
    early, late = live.split(day)
    live.publish(early, "--through", day, "--partitions", 5)
    worker = live.start("--exit-when-done")
    live.until_sealed(day)

    # The worker sees the file change: five answers are withdrawn, and eighty come for a sealed day.
    since = pl.when(pl.int_range(115) >= 35).then(pl.lit(day))
    truth[5:120].with_columns(day=since).write_csv(folder / "answers.new")
    (folder / "answers.new").replace(folder / "answers.csv")
    live.until_revised(1)
    live.publish(late, "--finish")
    live.ends(worker)
    exported, backtest = live.results("export"), live.results("backtest", *live.inputs)
    live.same(exported, backtest)
    checked = [r.summary["scores"]["visits"]["cross_validation"] for r in (exported, backtest)]
    assert 100 < checked[0]["users"] == checked[1]["users"] <= 115
    one, other = (pl.read_csv(r.folder / "tables/subgroups.csv") for r in (exported, backtest))
    assert (one["share"] - other["share"]).abs().max() < 2e-6
    assert not any(b"panelist" in record.value for record in live.topic("polls"))

    # Once the answers have expired, a revision reads them from the topic.
    store = Run(live.campaign).store
    store.client.delete(store.key("polls", "survey"))
    live.publish(live.file(live.visits().head(1)))
    live.finish()
    assert live.status()["revision"] == 2
    live.same(live.results("export"), backtest)

    user, archive = truth["user"][10], folder / "archive"
    pseudonym = live.state().pseudonyms.one(user)

    def traces():
        live.cli("archive", folder, archive)
        state = live.state()
        return [
            pseudonym in state.reference().survey["user"],
            pseudonym in state.served().model.fit.weighting.members["user"],
            any(b'["visits",%d,' % pseudonym in r.value for r in archived_polls(archive)),
        ]

    assert all(traces())
    live.cli("forget", folder, user)
    assert not any(traces())
