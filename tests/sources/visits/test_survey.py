"""Seed sites, answers, attributes and margins, in a country without regions."""

import json
from datetime import UTC, date, datetime, timedelta

import numpy as np
import polars as pl
import pytest
from typer.testing import CliRunner

import hustings
from hustings.cli import app
from hustings.errors import InputError
from hustings.inputs import load_campaign, read_truth

PARTIES, START, PEOPLE = ["a", "b", "c", "d"], date(2026, 1, 5), 1200
ANSWERS = '[visits]\nanswers = "answers.csv"\n'
PANELISTS = '[inputs]\npanelists = "panelists.csv"\n'
MARGINS = PANELISTS + 'population = "population.csv"\n'


class Country:
    """The young are half of it and mostly back `a`. They are a quarter of the panel, and half of
    them move to `b` on the tenth day. Each party has some sites."""

    def __init__(self, folder, days=3, sites=8):
        self.folder, self.days, rng = folder, days, np.random.default_rng(0)
        young = np.arange(PEOPLE) % 4 == 0
        party = np.where(young & (rng.random(PEOPLE) < 0.6), 0, rng.integers(4, size=PEOPLE))
        later = np.where(young & (party == 0) & (rng.random(PEOPLE) < 0.5), 1, party)
        who, day = (
            rng.integers(PEOPLE, size=PEOPLE * days * 6),
            rng.integers(days, size=PEOPLE * days * 6),
        )
        own = np.where(day < 9, party[who], later[who])
        side = np.where(rng.random(len(who)) < 0.5, own, rng.integers(8, size=len(who)))
        midnight = datetime(*START.timetuple()[:3], tzinfo=UTC)
        self.visits = pl.DataFrame(
            {"user": who, "day": day, "side": side, "site": rng.integers(sites, size=len(who))}
        ).select(
            user=pl.format("u{}", "user"),
            time=midnight + pl.duration(days="day", seconds=pl.int_range(pl.len())),
            url=pl.format("https://www.s{}-{}.com/", "side", "site"),
        )
        self.people = pl.DataFrame(
            {
                "user": [f"u{number}" for number in range(PEOPLE)],
                "party": np.array(PARTIES)[party],
                "Age": np.where(young, "Young", "Old"),
                "sex": np.where(np.arange(PEOPLE) < 5, "other", rng.choice(["f", "m"], PEOPLE)),
                "email": [f"u{number}@example.org" for number in range(PEOPLE)],
            }
        )
        self.people.drop("party").write_csv(folder / "panelists.csv")
        self.people.select("user", "party").head(100).write_csv(folder / "answers.csv")
        (folder / "population.csv").write_text("attribute,value,share\nage,young,50\nage,old,50\n")
        (folder / "polls.csv").write_text(
            "region,end,a,b,c,d\nnational,2026-01-04,47.5,17.5,17.5,17.5\n"
        )

    def campaign(self, settings="", sites=None):
        parties = (
            f'[[parties]]\nid = "{party}"\nsites = {json.dumps(sites[number] if sites else [])}\n'
            for number, party in enumerate(PARTIES)
        )
        end = START + timedelta(self.days - 1)
        head = f'name = "country"\nstart = {START}\nend = {end}\npolls = "polls.csv"\n'
        (self.folder / "campaign.toml").write_text(head + settings + "".join(parties))
        return self.folder

    def run(self, settings="", sites=None):
        return hustings.backtest(
            self.campaign(settings, sites), visits=self.visits, confidences=True
        )

    def accuracy(self, run):
        others = run.confidences().join(self.people[100:], "user")
        return (others["predicted"] == others["party"]).mean()


def seeds():
    return [[f"https://www.S{side}-{site}.com/news" for site in range(3)] for side in range(4)]


def nation(run, party="a"):
    return run.estimates.filter(source="visits", party=party)["share"]


@pytest.fixture
def country(tmp_path):
    return Country(tmp_path)


def test_sites_are_enough_and_a_wrong_one_and_an_unread_one_are_named(country):
    sites = seeds()
    sites[0] += ["s1-7.com", "nowhere.com"]
    run = country.run(sites=sites)
    assert country.accuracy(run) > 0.9
    assert len(run.confidences()) == PEOPLE
    assert run.summary["scores"]["visits"]["outvoted_sites"] == ["s1-7.com"]
    assert [note.split(": ")[-1] for note in run.summary["notes"][:2]] == [
        "s1-7.com.",
        "nowhere.com.",
    ]


def test_answers_teach_from_their_day_on_and_are_cross_validated(country):
    answers = country.people.select("user", "party", day=START + timedelta(2)).head(110)
    undecided = pl.when(pl.int_range(110) < 100).then("party").otherwise(pl.lit("undecided"))
    answers.with_columns(party=undecided).write_csv(country.folder / "answers.csv")
    run = country.run(ANSWERS)
    checked = run.summary["scores"]["visits"]["cross_validation"]
    assert checked["users"] == 100
    assert checked["accuracy"] == pytest.approx(country.accuracy(run), abs=0.05)
    assert country.accuracy(run) > 0.95
    assert run.tables["em"]["day"].min() == START + timedelta(2)


def test_those_who_answered_are_trained_on_however_small_the_training_panel(country):
    run = country.run(ANSWERS + "panelists = 100\n")
    assert run.summary["scores"]["visits"]["cross_validation"]["users"] == 100


def test_margins_put_right_a_panel_with_too_few_young(tmp_path):
    country = Country(tmp_path, days=14, sites=100)
    plain, weighted = (country.run(settings, seeds()) for settings in (PANELISTS, MARGINS))
    moves = [nation(run)[-1] - nation(run)[3] for run in (plain, weighted)]
    assert moves == pytest.approx([-0.25 * 0.7 * 0.5, -0.5 * 0.7 * 0.5], rel=0.35)
    assert moves[1] == pytest.approx(2 * moves[0], rel=0.15)


def test_margins_give_subgroups_their_shares(tmp_path):
    weighted = Country(tmp_path, days=4).run(MARGINS, seeds())
    assert weighted.summary["scores"]["visits"]["effective_sample_size"] == 900
    assert weighted.tables["margins"].filter(attribute="age")[
        "weighted"
    ].to_list() == pytest.approx([0.5] * 2)

    groups = weighted.tables["subgroups"].filter(day=START + timedelta(3), party="a")
    assert groups["value"].to_list() == ["old", "young", "f", "m"]
    assert groups["share"][:2].to_list() == pytest.approx([0.25, 0.7], abs=0.05)
    assert groups["share"][:2].mean() == pytest.approx(nation(weighted)[3], abs=1e-4)
    assert groups["share"].is_between(groups["low"], groups["high"], "none").all()


def test_a_panel_that_adds_nothing_is_given_no_credit(country, tmp_path):
    country.visits.write_parquet(file := tmp_path / "visits.parquet")
    call = ["backtest", country.campaign(PANELISTS), "--visits", file, "--out", tmp_path / "out"]
    assert "visits (polls only)" in CliRunner().invoke(app, list(map(str, call))).stdout
    assert not any(
        (tmp_path / f"out/tables/{name}.csv").exists() for name in ("sites", "subgroups")
    )
    assert pl.read_csv(tmp_path / "out/tables/blend.csv")["weight"].max() == 0
    report = (tmp_path / "out/report.html").read_text()
    assert "Polls (the panel adds nothing): share of support" in report
    assert "Sites that lean" not in report


def test_check_shows_the_attributes_that_are_kept(country):
    shown = CliRunner().invoke(app, ["check", str(country.campaign(PANELISTS))]).stdout
    assert "Attributes: Age" in shown
    assert "visits, age: old 900, young 300" in shown
    assert "visits, email" not in shown


def test_confidences_are_returned_only_when_asked_for(country):
    with pytest.raises(InputError, match="confidences=True"):
        hustings.backtest(country.campaign(), visits=country.visits.head(50)).confidences()


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ("age,young,many", 'population.csv line 3: share "many" is not a number'),
        ("age,old,40", 'population.csv line 3: age "old" is listed before'),
        ("region,north,40", 'population.csv line 3: region "north" is not in the campaign'),
        ("income,low,40", 'population.csv: "income" is not a column of the panelists file'),
    ],
)
def test_a_fault_in_the_margins_is_named(country, row, message):
    (country.folder / "population.csv").write_text(f"attribute,value,share\nage,old,50\n{row}\n")
    with pytest.raises(InputError, match=message):
        country.run(MARGINS)


def test_a_truth_file_may_hold_people_of_no_party_but_no_misspelt_one(country):
    file, campaign = country.folder / "truth.csv", load_campaign(country.campaign())
    file.write_text("user,party\nu1,a\nu2,Did not vote\nu3,undecided\nu4,don't know\n")
    assert read_truth(file, campaign).rows() == [("u1", "a")]
    file.write_text("user,party\nu1,a\nu2,bb\n")
    with pytest.raises(InputError, match='line 3: party "bb"'):
        read_truth(file, campaign)
