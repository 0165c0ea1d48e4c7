"""No withheld count can be had by subtraction, in any table of a run."""

import polars as pl
import pytest

import hustings
from hustings.simulation import Scenario, simulate


@pytest.fixture(scope="module")
def results(tmp_path_factory):
    """Six people of each source live in the first region, and six panelists are of a third sex."""
    folder = tmp_path_factory.mktemp("few")
    size = {"users": 500, "days": 3, "regions": 3, "parties": 2, "sites": 200, "apolitical": 0}
    files = simulate(Scenario(visits_per_day=12, posts_per_day=2, **size), folder)
    first, *others = pl.read_csv(folder / "regions.csv")["region"]

    def placed(events, user):
        few = events[user].value_counts().sort("count", user)[user][-26:-20].implode()
        elsewhere = pl.Series(others).gather(events[user].hash() % 2)
        region = pl.when(pl.col(user).is_in(few)).then(pl.lit(first)).otherwise(elsewhere)
        return events.with_columns(region=region)

    posts = placed(pl.read_ndjson(files.posts[0], infer_schema_length=None), "author")
    visits = placed(pl.read_parquet(files.visits), "user")
    sex = pl.Series(["f", "m"]).gather(pl.int_range(visits["user"].n_unique(), eager=True) % 2)
    panel = visits.select(pl.col("user").unique().sort(), sex=sex.scatter(range(6), "x"))
    panel.write_csv(folder / "panel.csv")
    pl.read_csv(files.truth).write_csv(folder / "answers.csv")
    with files.campaign.open("a") as file:
        file.write('\n[visits]\nanswers = "answers.csv"\n[inputs]\npanelists = "panel.csv"\n')
    return hustings.backtest(folder, posts=posts, visits=visits), len(panel)


def counts(table, *by):
    return table.unique(by).select(*by, pl.col("users").fill_null(0))


def assert_none_is_small(remainders):
    assert not remainders.is_between(1, 9).any()
    assert remainders.min() >= 0 and remainders.max() >= 10


def test_the_nation_less_the_regions(results):
    estimates = counts(results[0].estimates, "day", "source", "region")
    sources = estimates.pivot("source", index=["day", "region"], values="users").fill_null(0)
    signed = pl.when(pl.col("region") == "national").then("users").otherwise(-pl.col("users"))
    for table in estimates.partition_by("source"):
        assert_none_is_small(table.group_by("day").agg(signed.sum())["users"])
    assert (sources["combined"] == sources["posts"] + sources["visits"]).all()


def test_the_panel_less_its_subgroups(results):
    found, panelists = results
    groups = counts(found.tables["subgroups"], "day", "value")
    assert set(groups["value"]) == {"f", "m"}
    assert_none_is_small(panelists - groups.group_by("day").agg(pl.sum("users"))["users"])
    assert "users" not in found.tables["margins"]


def test_the_removed_accounts(results):
    removed = results[0].tables["removed"]
    assert not removed["accounts"].is_between(1, 9).any()
    assert 0 < len(removed) < 7 * 3
