import json
from datetime import timedelta

import polars as pl
import pytest
from msgspec.structs import replace
from typer.testing import CliRunner

from hustings.backtesting import backtest
from hustings.cli import app
from hustings.engine.shard import Shard
from hustings.errors import InputError
from hustings.inputs import load_campaign
from hustings.results.effect import effect
from hustings.results.predictions import explain
from hustings.simulation import Scenario, simulate
from hustings_models.counts import Counts

SCENARIO = Scenario(
    sources=("visits",),
    users=2000,
    days=21,
    parties=2,
    regions=20,
    sites=600,
    shift=0.15,
    poll_every=0,
)


@pytest.fixture(scope="module")
def case(tmp_path_factory):
    return simulate(SCENARIO, tmp_path_factory.mktemp("panel"))


def run(case, visits=None, method="best", polls=None, days=21, **settings):
    campaign = load_campaign(case.campaign)
    campaign = replace(
        campaign,
        method=method,
        end=SCENARIO.date_of(days - 1),
        polls=polls or campaign.polls,
        visits=replace(campaign.visits, **settings),
    )
    given = case.visits if visits is None else [visits]
    return backtest(campaign, visits=given, truth=case.truth, results=case.results, keep_users=True)


@pytest.fixture(scope="module")
def outcome(case):
    return run(case)


def nation(outcome, source="visits"):
    estimates = outcome.results.estimates.filter(source=source, region="national")
    return estimates.filter(party=estimates["party"][0])["share"]


def test_the_panel_follows_a_shift_that_no_poll_saw(outcome):
    scores = outcome.results.summary["scores"]
    assert scores["visits"]["auc"] > 0.8
    errors = {name: marks["mean_absolute_error"] for name, marks in scores["results"].items()}
    assert errors["visits"] < 0.7 * errors["last polls"]
    assert errors["combined"] == pytest.approx(errors["visits"], abs=1e-6)


def test_effect_finds_the_shift_and_its_day(outcome, tmp_path):
    outcome.write(tmp_path)
    day = SCENARIO.date_of(SCENARIO.turning_day)
    call = ["effect", str(tmp_path), "--day", str(day + timedelta(1))]
    found = json.loads(CliRunner().invoke(app, [*call, "--json"]).stdout)["sources"]["visits"]
    loser = found["national"][0]
    assert (loser["significant"], loser["began"], loser["high"] < 0) == (True, str(day), True)
    assert all(move["adjusted_p"] >= move["p"] for move in found["regions"])
    assert str(day) in CliRunner().invoke(app, call).stdout
    with pytest.raises(InputError, match="too little to go on"):
        effect(outcome.results, SCENARIO.start)


def test_sites_are_named_and_a_panelist_is_explained(outcome):
    sites = outcome.results.tables["sites"]
    assert sites["party"].n_unique() == 2
    assert sites["users"].min() >= 10
    (state,) = outcome.kept
    history = state.history(0, 0)
    heaviest = history.total.users[[history.total.matrix.sum(1).argmax()]]
    evidence = explain(state, history.only(heaviest))["evidence"]
    assert {row["kind"] for row in evidence} == {"site", "referral"}


def test_a_shuffled_panel_falls_back_to_the_polls(case):
    visits = pl.read_parquet(case.visits[0])
    outcome = run(case, visits.with_columns(pl.col("url").shuffle(seed=0)), days=8)
    assert any("adds nothing" in note for note in outcome.results.summary["notes"])
    assert nation(outcome).to_list() == pytest.approx([nation(outcome)[0]] * 8, abs=1e-3)


@pytest.mark.parametrize("lack", ["regional polls", "panelists"])
def test_a_panel_that_cannot_be_tested_adds_nothing(case, tmp_path, lack):
    visits, polls = pl.read_parquet(case.visits[0]), pl.read_csv(load_campaign(case.campaign).polls)
    if lack == "panelists":
        visits = visits.filter(pl.col("user").rank("dense") <= 5)
    else:
        polls = polls.filter(region="national")
    polls.write_csv(tmp_path / "polls.csv")
    results = run(case, visits, polls=tmp_path / "polls.csv", days=4).results
    assert any("adds nothing" in note for note in results.summary["notes"])
    assert len(results.estimates.filter(source="visits", region="national")) == 4 * 2
    with pytest.raises(InputError, match="adds nothing"):
        effect(results, SCENARIO.start)


def test_a_later_poll_counts_from_its_publication_unless_polls_are_frozen(case, tmp_path):
    polls = pl.read_csv(load_campaign(case.campaign).polls).filter(region="national")
    first, second = (pl.col(party) for party in polls.columns[-2:])
    field, published = (pl.lit(str(SCENARIO.date_of(day))) for day in (1, 3))
    later = polls.with_columns(first + 20, second - 20, start=field, end=field, published=published)
    pl.concat([polls, later]).write_csv(tmp_path / "polls.csv")
    moving = nation(run(case, polls=tmp_path / "polls.csv", days=5))
    frozen = nation(run(case, polls=tmp_path / "polls.csv", days=5, freeze_polls=SCENARIO.start))
    assert (moving != frozen).to_list() == [False] * 3 + [True] * 2


def test_the_paper_trains_weekdays_and_weekends_apart_in_three_steps(case):
    steps = {
        step: run(case, method="paper", days=7, step=step, panelists=1000).results
        for step in ("baseline", "regional", "em")
    }
    assert {"weekday", "weekend"} <= set(steps["em"].tables["em"]["days"])
    assert [results.tables["em"]["round"].max() > 1 for results in steps.values()] == [0, 0, 1]
    bars = [results.tables["thresholds"]["threshold"].abs().max() for results in steps.values()]
    assert bars[0] == 0 < bars[1]


def test_the_training_panel_stays_under_its_cap_and_forgets(case):
    (state,) = run(case, days=4, panelists=300).kept
    result = state.train_result()
    users = result.training.panel.total.users
    assert users.tolist() == state.history(0, 0).total.users[:300].tolist()
    panel = state.source.forget(result, users[:1]).training.panel
    assert all(users[0] not in counts.users for counts in (panel.total, *panel.days))


def test_an_open_day_without_visits_does_not_repeat_the_day_before(outcome):
    [state] = outcome.kept
    blocks, model = Shard(state, 0).blocks, state.served().model
    history = blocks.read(blocks.starts[0])
    assert len(state.source.scores(model, history)[-1].users)
    assert not len(state.source.scores(model, history.then(Counts.empty()))[-1].users)
