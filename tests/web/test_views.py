import json
from dataclasses import replace
from datetime import UTC, date, datetime, timedelta

import polars as pl
import pytest

from hustings.web.feeds import hours
from hustings.web.geography import TILES, shapes
from hustings.web.playback import playback
from hustings.web.report import write_report
from hustings.web.results_view import PALETTE, ResultsView
from hustings.web.views import VIEWS, offered
from hustings.web.views.event import event
from hustings.web.views.trend import reach
from hustings.web.widgets import to_json


def view(name, results):
    return VIEWS[name](ResultsView.of(results))


def widget(name, id, results):
    return next(b for b in view(name, results).widgets if getattr(b, "id", None) == id)


def data(name, id, results):
    return widget(name, id, results).data


@pytest.mark.parametrize(
    ("days", "headline"),
    [
        (0, "No estimates yet"),
        (3, "Reds ahead of Blues by 9.9 points"),
        (14, "Reds ahead of Blues by 10.0 points, with no clear change in a week"),
        (21, "Reds ahead of Blues by 4.0 points; Blues up 3.0 points in a week"),
    ],
)
def test_one_sentence_says_what_changed(made_up, days, headline):
    assert view("overview", made_up(days=days)).headline == headline


def with_intervals(results, margin):
    wide = results.provisional.with_columns(
        low=pl.col("share") - margin, high=pl.col("share") + margin
    )
    return replace(results, provisional=wide)


def with_gain(results, **alert):
    return replace(results, alerts=[results.alerts[0] | {"low": 0.01, "high": 0.05} | alert])


@pytest.mark.parametrize(
    ("margin", "chances", "headline"),
    [
        (0.2, [0.6, 0.4], "Reds and Blues too close to call"),
        (0.2, [0.87, 0.13], "Reds and Blues close in votes, but Reds favoured to win"),
        (0.1, [0.87, 0.13], "Reds probably ahead of Blues by 9.9 points"),
        (
            0.1,
            [0.2, 0.8],
            "Reds probably ahead of Blues by 9.9 points in votes, but Blues favoured to win",
        ),
    ],
)
def test_the_headline_agrees_with_the_intervals_and_the_chances(made_up, margin, chances, headline):
    results = with_intervals(made_up(days=3), margin)
    results.tables["chances"] = results.tables["chances"].with_columns(
        chance=pl.Series(chances * 3)
    )
    assert view("overview", results).headline == headline


def test_after_a_shift_the_headline_and_the_tiles_give_the_same_change(made_up):
    overview = view("overview", with_intervals(with_gain(made_up()), 0.04))
    assert overview.headline.endswith("; Blues up 3.0 points since 20 October")
    assert overview.widgets[0].items[1].details[1] == "+3.0 since 20 October"


def test_an_alert_that_the_shares_do_not_bear_out_is_not_the_headline(made_up):
    overview = view("overview", with_intervals(with_gain(made_up(), party="Reds"), 0.04))
    assert overview.headline.endswith("no clear change since 20 October")


def test_a_change_must_exceed_the_doubt_of_both_its_days(made_up):
    # The gain of 3 is beyond today's margin of 2.9, but not with last week's of 1 as well.
    headline = view("overview", with_intervals(made_up(days=21), 0.029)).headline
    assert headline.endswith("no clear change in a week")


def test_the_papers_head_count_is_of_accounts_with_a_clear_party(made_up):
    results = made_up()
    results.summary["settings"]["method"] = "paper"
    assert widget("posts", "groups", results).whom.startswith("1,234 accounts with a clear party")


def test_posts_alone_are_not_passed_off_as_the_electorate(made_up):
    assert view("overview", made_up(sources=("posts",))).headline.startswith("In social posts, ")


def test_a_head_count_says_who_was_counted_and_when(made_up):
    assert ResultsView.of(made_up()).whom("combined", date(2024, 10, 9)) == (
        "The polls, with 1,234 panelists online on 9 October "
        "and 1,234 accounts that showed a side in the 7 days to 9 October"
    )


def test_a_source_that_moves_nothing_is_given_no_credit(made_up):
    useful, useless, unmoved = (
        made_up(),
        made_up(scores={"visits": {"informative": False}}),
        made_up(),
    )
    for results in (useful, useless):
        results.tables["blend"] = pl.DataFrame({"source": ["visits", "posts"], "weight": [1.0, 0]})
    unmoved.tables["poll_average"] = unmoved.estimates.filter(source="combined").drop("source")
    figure = widget("overview", "shares-combined", useful)
    assert figure.key.endswith("browsing panel 100%.") and "accounts" not in figure.whom
    for results in (useless, unmoved):
        assert "only with a new poll" in widget("overview", "shares-combined", results).key
        assert widget("seats", "seats", results).whom == "The polls"
    assert view("browsing", useless).headline.startswith("Browsing does not tell")


def test_one_wide_interval_does_not_flatten_the_chart(made_up):
    rows = ResultsView.of(made_up(days=60)).national.filter(source="posts")
    thin_start = rows.with_columns(high=pl.when(day=date(2024, 10, 1)).then(1).otherwise("high"))
    assert reach(thin_start) == pytest.approx((0.44, 0.56), abs=0.001)


@pytest.mark.parametrize("days", range(25, 32))
def test_a_move_between_parties_is_shown_whole_on_every_day_of_the_week(made_up, days):
    results = made_up(days=days)
    seen = [date(2024, 10, day) for day in (22, 23, 24)]
    results.tables["flows"] = pl.DataFrame(
        {"day": seen, "from": "Reds", "to": "Blues", "users": [11, 15, 12]}
    )
    assert data("posts", "flows", results).rows() == [(seen[1], "Reds", "Blues", 15)]


def test_a_shift_is_listed_as_it_is_estimated_now(made_up):
    results, days = made_up(), [date(2024, 10, day) for day in (29, 30)]
    move = {"source": "posts", "region": "national", "from": "Reds", "party": "Blues"}
    move |= {"since": date(2024, 10, 21), "low": 0.01, "high": 0.05}
    results.tables["shifts"] = pl.DataFrame({"day": days, "change": [0.02, 0.03]} | move)
    for name in ("posts", "alerts"):
        assert data(name, "shifts", results)["began", "change"].rows() == [("21 October", 3)]


def test_the_headline_chart_alone_has_the_line_of_the_polls(made_up):
    ours, panel = (widget("overview", f"shares-{s}", made_up()) for s in ("combined", "visits"))
    assert ours.data.filter(kind="average")["share"].to_list() == [0.5] * 60
    assert "polls alone" in ours.key and "average" not in panel.data["kind"]


def test_a_group_that_is_too_small_to_show_is_explained(made_up):
    results = made_up()
    results.tables["groups"] = results.tables["groups"].filter(pl.col("group") != "active")
    figure = widget("posts", "groups", results)
    assert list(figure.legend) == ["silent", "all"]
    assert "Active accounts (10 or more posts a day) are withheld" in figure.key


def test_the_regions_headline_follows_the_day_and_names_a_tie(made_up):
    headings = view("regions", made_up(regions=list("AB"), sources=("visits",))).headings
    assert headings["headline"][0] == "Reds ahead in 2 of 2 regions"
    assert headings["headline"][-1] == "Blues and Reds each ahead in 1 of 2 regions"
    assert "31 October (provisional)" in headings["standfirst"][-1]


def test_a_move_without_a_known_first_day_is_not_put_under_the_chosen_one(made_up):
    results = made_up()
    gain = pl.when(party="Blues").then(0.03).otherwise(-0.03)
    results.tables["readings"] = results.tables["readings"].with_columns(change=gain)
    assert event(ResultsView.of(results), date(2024, 10, 10)).headline == (
        "Blues up 3.0 points around 10 October, in a move with no clear first day"
    )


def test_the_event_map_is_deep_only_where_a_move_is_clear(made_up):
    edition = ResultsView.of(made_up())
    maps = (event(edition, date(2024, 10, day)).widgets[-1].data for day in (10, 21))
    assert [set(rows["certainty"]) for rows in maps] == [{"could be chance"}, {"clear"}]


def test_the_backtests_headline_is_the_error(made_up):
    headline = view("backtest", made_up(sources=("visits",))).headline
    assert headline == "In 3 regions, the browsing panel missed by 2.00 points on average"


def test_polls_are_drawn_without_their_undecided(made_up):
    results = made_up(regions=(), days=14)
    results.tables["polls"] = results.tables["polls"].with_columns(
        share=pl.Series([3, 1, 4, 4]) / 10
    )
    dots = data("overview", "shares-visits", results).filter(kind="poll")
    assert dots["share"].to_list() == pytest.approx([0.75, 0.25, 0.5, 0.5])


def test_regions_show_their_lead_and_keep_small_counts_withheld(made_up):
    rows = data("regions", "closest", made_up()).filter(day=date(2024, 10, 1), source="visits")
    assert rows["region"].to_list() == ["FL", "PA", "OH"]
    assert rows["points"].to_list() == pytest.approx([4, 6, 8])
    assert rows["users"].to_list() == [1234, None, 1234]


def test_the_event_view_opens_on_the_campaigns_event(made_up):
    assert view("event", made_up()).headline.startswith("harbour: Blues up 3.0 points")


def test_only_views_that_apply_are_offered(made_up):
    results = replace(made_up(regions=(), sources=("posts",)), tables={})
    assert offered(ResultsView.of(results)) == ["overview", "alerts", "health"]
    assert offered(ResultsView.of(made_up(days=0))) == ["overview", "alerts", "health"]


@pytest.mark.parametrize("events", [50, 6])
def test_an_outage_is_a_gap_but_a_quiet_night_is_not(events):
    start = datetime(2024, 10, 1, 6, tzinfo=UTC)
    awake = [start + timedelta(hours=h) for h in range(72) if h % 24 < 16 and h not in (30, 31)]
    gaps = hours(pl.DataFrame({"hour": awake, "events": events})).filter("gap")
    assert gaps["hour"].to_list() == [start + timedelta(hours=h) for h in (30, 31)]


def test_a_party_keeps_its_colour_and_no_other_takes_it(made_up):
    results = made_up(("a", "b", "c"))
    _, b, c = results.summary["settings"]["parties"]
    b["colour"], c["colour"] = PALETTE[0], "url(#not-a-colour)"
    assert ResultsView.of(results).colours == {"a": PALETTE[1], "b": PALETTE[0], "c": PALETTE[2]}


def test_a_replay_shows_nothing_before_its_day(made_up):
    steps = list(playback(made_up()))
    assert [step.estimates["day"].max().day for step in steps] == list(range(1, 30))
    assert [len(step.alerts) for step in steps] == [0] * 22 + [1] * 7
    assert steps[9].tables["polls"]["day"].max() == date(2024, 10, 8)


def test_states_get_tiles_and_a_few_like_codes_do_not():
    assert len(shapes({state: state for state in TILES}, None)) == 52
    assert shapes({state: state for state in ("AL", "MA", "PA", "SC", "SP")}, None) == []


def test_geojson_is_matched_by_its_best_property_and_drawn_north_up():
    def feature(name, south):
        ring = [[0, south], [2, south], [2, south + 1], [0, south + 1], [0, south]]
        geometry = {"type": "Polygon", "coordinates": [ring]}
        return {"properties": {"zone": "N", "title": name}, "geometry": geometry}

    features = [feature("NORTH", 60), feature("south", 59), {"geometry": None, "properties": None}]
    found = shapes({"N": "North", "S": "South"}, {"features": features})
    # At 60 degrees, two of longitude are as long as one of latitude.
    assert {shape["region"]: shape["geometry"]["coordinates"][0][0][:3] for shape in found} == {
        "N": [[0, 500], [500, 500], [500, 0]],
        "S": [[0, 1000], [500, 1000], [500, 500]],
    }


def test_a_long_campaign_with_many_regions_and_parties_stays_under_five_megabytes(
    made_up, tmp_path
):
    parties, regions = [f"p{n}" for n in range(6)], [f"r{n}" for n in range(150)]
    write_report(made_up(parties, regions, ("visits",), days=200), tmp_path / "report.html")
    assert (tmp_path / "report.html").stat().st_size < 5e6


def test_a_withdrawn_early_sign_is_not_shown_as_a_gain(made_up):
    results = made_up()
    early = results.alerts[0] | {"kind": "early", "status": "raised", "from": "Reds"}
    early |= {"low": 0.01, "high": 0.05}
    withdrawn = early | {"id": "two", "status": "withdrawn", "settles": "one"}
    raised, settled = (replace(results, alerts=alerts) for alerts in ([early], [early, withdrawn]))
    card = view("alerts", settled).widgets[1]
    assert card.title == "Early sign withdrawn: Blues gaining from Reds nationally"
    assert not card.lines
    marks = [data("overview", "shares-visits", r).filter(kind="alert") for r in (raised, settled)]
    assert list(map(len, marks)) == [1, 0]


def test_a_chart_is_given_enough_digits_to_round_as_the_text_does():
    [share] = json.loads(to_json(pl.DataFrame({"share": [0.31847]})))["share"]
    assert round(share * 1000 + 1e-9) == 318


def test_the_parties_sites_share_one_scale(made_up):
    results = made_up()
    results.tables["sites"] = results.tables["sites"].with_columns(lean=pl.Series([1.0, 4.0]))
    charts = [
        widget for widget in view("browsing", results).widgets if widget.id.startswith("sites")
    ]
    assert [chart.spec["encoding"]["x"]["scale"]["domain"] for chart in charts] == [[0, 4], [0, 4]]


@pytest.mark.parametrize(("day", "when"), [(17, "4 days after"), (23, "2 days before")])
def test_a_move_is_not_headlined_under_a_day_on_which_it_did_not_begin(made_up, day, when):
    headline = event(ResultsView.of(made_up()), date(2024, 10, day)).headline
    assert headline.startswith("Blues up")
    assert headline.endswith(f"in a move that began on 21 October, {when} {day} October")


def with_returns(results, **estimators):
    """Each estimator's share for Reds by region. Reds won 52% everywhere."""
    rows = [
        (name.replace("_", " "), region, party, predicted, actual)
        for name, shares in estimators.items()
        for region, share in shares.items()
        for party, predicted, actual in (("Reds", share, 0.52), ("Blues", 1 - share, 0.48))
    ]
    columns = ["estimator", "region", "party", "predicted", "actual"]
    results.tables["returns"] = pl.DataFrame(rows, columns, orient="row")
    return results


def test_errors_are_compared_over_the_same_regions_and_a_national_score_is_kept(made_up):
    results = with_returns(
        made_up(sources=("posts", "visits")),
        visits={"OH": 0.53, "PA": 0.49},
        posts={"national": 0.6},
        last_polls={"OH": 0.54, "PA": 0.54, "FL": 0.12, "national": 0.51},
    )
    backtest = view("backtest", results)
    assert backtest.headline == (
        "In 2 regions, the browsing panel missed by 2.00 points on average, "
        "and the last polls by 2.00"
    )
    regional, national, wrong = backtest.widgets[:3]
    assert (regional.title, national.title) == ("Mean error in 2 regions", "Mean error nationally")
    errors = dict(national.data["estimator", "error"].rows())
    assert errors == pytest.approx({"Last polls": 1, "Social posts": 8})
    assert wrong.data.rows() == [("Browsing panel", 2, 1, "PA"), ("Last polls", 3, 1, "FL")]


@pytest.mark.parametrize(
    ("name", "headline"),
    [
        ("seats", "Reds would win about 9 seats (90% interval 3 to 15)"),
        ("pollsters", "harbour puts Reds 2.0 points higher than the usual pollster"),
        ("groups", "No clear gap between groups in support for Reds"),
        ("floods", "Some accounts post only copies, but no flood has raised an alert"),
        ("revisions", "One revision, which changed shares by up to 0.40 points"),
    ],
)
def test_a_view_gives_its_finding_in_its_headline(made_up, name, headline):
    shown = view(name, made_up())
    assert (shown.headline if shown.headings is None else shown.headings["headline"][0]) == headline


def test_groups_are_said_to_differ_only_where_their_intervals_lie_apart(made_up):
    results = made_up()
    up = pl.col("share", "low", "high") + 0.25 * (pl.col("value") == "old")
    results.tables["subgroups"] = results.tables["subgroups"].with_columns(up)
    headline = view("groups", results).headings["headline"][0]
    assert headline == "By age, Reds has 75% among “old” and 50% among “harbour”"


def test_those_who_show_no_side_are_counted(made_up):
    figure = widget("posts", "sides", made_up())
    assert figure.title == "50% of accounts show no side"
    assert figure.whom == "600 of 1,200 accounts in the 7 days to 30 October"


def test_a_crowd_of_small_parties_gets_a_chart_of_its_own(made_up):
    parties = [f"p{n}" for n in range(12)]
    assert list(widget("overview", "smaller", made_up(parties, days=3)).legend) == parties[1:]


@pytest.mark.parametrize("folder", ["/home/ada/my exports/", "../ada/", "C:\\Users\\ada\\"])
def test_an_older_folders_notes_are_shown_without_their_authors_paths(made_up, folder):
    results, kept = made_up(), "An outlier is left out: A/B Polls, ending 2024-10-02."
    results.summary["notes"] = [f"{folder}posts.csv: times such as 1/2/2024 are day first", kept]
    notes = view("overview", results).widgets[-1].lines
    assert notes == ["posts.csv: times such as 1/2/2024 are day first", kept]
