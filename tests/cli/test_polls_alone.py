"""Campaigns with neither posts nor visits."""

import json
import sys
from datetime import date, timedelta

import polars as pl
import pytest

import hustings
from hustings.cli import main
from hustings.errors import InputError
from hustings.inputs import load_campaign, read_polls
from hustings.results.folder import read_folder
from hustings.web.results_view import ResultsView
from hustings.web.views import VIEWS

PARTIES = "".join(f'[[parties]]\nid = "{party}"\n' for party in "ABC")
SEATS = '[seats]\nrule = "dhondt"\ntotal = 99\nthreshold = 5\n'
STEADY = [
    f"national,{date(2026, 4, 20) + timedelta(n)},House {n % 4},1000,{50 + n % 3},{40 - n % 3},5"
    for n in range(12)
]


@pytest.fixture
def campaign(tmp_path):
    """Writes one, with these further polls, settings and files."""

    def write(*polls, settings="", columns="", **files):
        header = f"region,end,pollster,sample_size,A,B,C{columns}"
        (tmp_path / "polls.csv").write_text("\n".join([header, *polls]))
        for name, text in files.items():
            (tmp_path / f"{name}.csv").write_text(text)
        named = "".join(f'{name} = "{name}.csv"\n' for name in ("polls", *files))
        dates = "start = 2026-05-01\nend = 2026-05-05\n"
        (tmp_path / "campaign.toml").write_text(f'name = "x"\n{dates}{named}{settings}{PARTIES}')
        return tmp_path

    return write


@pytest.fixture
def cli(monkeypatch, capsys):
    def run(*arguments):
        monkeypatch.setattr(sys, "argv", ["hustings", *map(str, arguments)])
        with pytest.raises(SystemExit) as ended:
            main()
        said = capsys.readouterr()
        assert ended.value.code == 0, said.err
        return said.out

    return run


def test_an_outlier_is_named_and_compare_says_which_run_was_nearer(campaign, cli):
    folder = campaign(*STEADY, "national,2026-05-03,Hasty,1000,5,40,50")
    (folder / "results.csv").write_text("region,A,B,C\nnational,51,39,5\n")
    named = "An outlier is left out: Hasty, national, ending 2026-05-03 (A 5, B 40, C 50)."
    assert named in cli("check", folder)
    said = cli("backtest", folder, "--out", folder / "one", "--results", folder / "results.csv")
    errors = [line.partition(": ")[2] for line in said.splitlines() if line.startswith("Against")]
    assert "results, combined and last polls" in said and "plain mean: mean" in said
    assert errors[0].startswith("mean error 0.") and len(set(errors)) == len(errors)
    assert "among the listed parties" in said
    results = read_folder(folder / "one")
    assert results.summary["notes"] == [named] and not results.summary["sources"]
    assert set(results.estimates["source"]) == {"combined"} and len(results.estimates) == 5 * 3
    assert results.tables["houses"].filter(party="A")["polls"].to_list() == [3, 3, 3, 3]

    cli("backtest", campaign("national,2026-04-30,Lone,900,45,45,5"), "--out", folder / "two")
    assert "combined: the second is nearer" in cli("compare", folder / "two", folder / "one")


def test_published_notes_name_a_file_without_its_folder(campaign, cli):
    folder = campaign(*STEADY, STEADY[0], "national,2026-05-03,House 0,,51,39,5")
    cli("backtest", folder, "--out", folder / "out")
    assert read_folder(folder / "out").summary["notes"] == [
        "polls.csv line 2 and polls.csv line 14 are the same poll, which is counted once",
        "polls.csv: polls without a sample size were kept, at a default size (1)",
    ]
    assert str(folder) not in (folder / "out" / "report.html").read_text()


def test_polls_that_all_come_after_the_end_are_said_to_be_unused(campaign, cli):
    folder = campaign("national,2026-06-01,Late,900,45,45,5")
    unused = "No poll was published by 2026-05-05, so none is used."
    assert unused in cli("check", folder)
    assert hustings.backtest(folder).summary["notes"] == [unused]


def test_a_later_poll_changes_no_earlier_day(campaign):
    before = hustings.backtest(campaign(*STEADY))
    after = hustings.backtest(campaign(*STEADY, "national,2026-05-03,House 0,1000,48,42,5"))
    differs = after.estimates.filter(pl.col("share") != before.estimates["share"])
    assert differs["day"].min() == date(2026, 5, 4)


def test_effect_measures_a_move_in_the_polls(campaign, cli):
    later = [f"national,2026-05-0{n},House {n % 4},1000,{60 + n % 2},30,5" for n in range(2, 5)]
    folder = campaign(*STEADY, *later)
    cli("backtest", folder, "--out", folder / "out")
    found = json.loads(cli("effect", folder / "out", "--day", "2026-05-02", "--json"))
    move = found["sources"]["combined"]["national"][0]
    assert move["significant"] and move["change"] == pytest.approx(0.095, abs=0.015)


def test_a_region_without_polls_is_unknown_unless_it_has_a_last_result(campaign, cli):
    regions, poll = "region,population\nn,1\ns,1\n", "n,2026-04-30,,900,60,30,10"
    folder = campaign(poll, regions=regions)
    cli("backtest", folder, "--out", folder / "out")
    results = read_folder(folder / "out")
    assert set(results.estimates["region"]) == {"n", "national"}
    heading = VIEWS["regions"](ResultsView.of(results)).headings["standfirst"][-1]
    assert "Unknown, and not called: 1 of 2 regions" in heading

    folder = campaign(poll, previous="region,A,B\nn,65,35\ns,25,75\n")
    south = hustings.backtest(folder).estimates.filter(region="s", day=date(2026, 5, 5))
    assert south["share"].to_list() == pytest.approx([0.22, 0.68, 0.1], abs=0.03)
    assert "parties without one: C" in cli("check", folder)


@pytest.mark.parametrize(
    ("columns", "rest", "passes"),
    [
        ("", "", False),
        (",undecided", ",40", True),
        (",others", ",1", True),
        (",other", ",40", False),
    ],
)
def test_the_threshold_counts_other_parties_and_not_the_undecided(campaign, columns, rest, passes):
    polls = [f"national,2026-04-30,House {n},1500,30,25,4{rest}" for n in range(4)]
    chances = hustings.backtest(campaign(*polls, settings=SEATS, columns=columns)).tables["chances"]
    assert (chances["passes"][-1] > 0.5) == passes
    assert chances["seats"][-3:].sum() == pytest.approx(99)


def test_a_coalitions_majority_is_of_the_decided_even_without_seats(campaign):
    polls = [f"national,2026-04-30,House {n},1500,30,22,8,40" for n in range(4)]
    coalition = '[[coalitions]]\nname = "AC"\nparties = ["A", "C"]\n'
    run = hustings.backtest(campaign(*polls, settings=coalition, columns=",undecided"))
    assert run.tables["coalitions"]["majority"][-1] > 0.9


def test_a_poll_without_a_party_is_kept_and_an_early_fault_stops_nothing(campaign):
    early = [f"national,2025-01-{day},Old,900,50,," for day in range(10, 30)]
    found = load_campaign(campaign(*early, *STEADY[:2], "national,2026-05-01,New,900,50,40,NA"))
    batch = read_polls(found.polls, found)
    assert batch.records["shares"][-1].to_list() == [50, 40, None] and len(batch.rejected) == 20
    assert "polls without C were kept" in batch.notes[0]
    campaign(*(row.replace("2025-01", "2026-05") for row in early), *STEADY[:2])
    with pytest.raises(InputError, match="20 of 22 records were set aside"):
        read_polls(found.polls, found)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"settings": '[seats]\nrule = "dhondt"\n'}, "give a total, or a seats column"),
        ({"settings": f"winner_takes_all = true\n{SEATS}"}, "remove one"),
        (
            {"settings": '[[coalitions]]\nname = "X"\nparties = ["D"]\n'},
            '"D" is not one of A, B, C',
        ),
        ({"previous": "region,A,B\nn,50,x\n"}, r'previous.csv line 2: unreadable share: B: "x"'),
        ({"previous": "region,A,Z\nn,50,40\n"}, "previous.csv line 2: missing share: B has none"),
    ],
)
def test_a_fault_in_the_settings_is_named(campaign, options, message):
    with pytest.raises(InputError, match=message):
        load_campaign(campaign(*STEADY, **options))


def test_sweden_in_2022_has_two_blocs_too_close_to_call(shared, cli, tmp_path):
    said = cli("backtest", shared / "elections/swe-2022", "--out", tmp_path)
    assert "Left: " in said and "chance of a majority" in said
    results = read_folder(tmp_path)
    assert VIEWS["overview"](ResultsView.of(results)).headline == "Left and Right too close to call"
    blocs = results.tables["coalitions"].tail(2)
    assert blocs["seats"].sum() == pytest.approx(349) and blocs["majority"].sum() == 1
    assert json.loads((tmp_path / "summary.json").read_text())["settings"]["seats"]["total"] == 349
