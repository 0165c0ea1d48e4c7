import json
from dataclasses import replace
from datetime import UTC, date, datetime, timedelta

import polars as pl
import pytest

from hustings.web.blocks import to_json
from hustings.web.edition import PALETTE, Edition
from hustings.web.geography import TILES, shapes
from hustings.web.replay import replay
from hustings.web.report import write_report
from hustings.web.views import VIEWS, offered
from hustings.web.views.health import hours


def view(name, results):
    return VIEWS[name](Edition.of(results))


def data(name, id, results):
    return next(b.data for b in view(name, results).blocks if getattr(b, "id", None) == id)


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


def test_a_lead_inside_the_intervals_is_not_called(made_up):
    results = made_up(days=3)
    wide = results.provisional.with_columns(low=pl.col("share") - 0.1)
    headline = view("overview", replace(results, provisional=wide)).headline
    assert headline == "Reds and Blues too close to call"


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
    assert offered(Edition.of(results)) == ["overview", "posts", "event", "alerts", "health"]


def test_an_outage_is_a_gap_but_a_quiet_night_is_not():
    start = datetime(2024, 10, 1, 6, tzinfo=UTC)
    awake = [start + timedelta(hours=h) for h in range(72) if h % 24 < 16 and h not in (30, 31)]
    gaps = hours(pl.DataFrame({"hour": awake, "events": 50}), "Europe/Berlin").filter("gap")
    assert gaps["local_time"].to_list() == ["2024-10-02 14:00", "2024-10-02 15:00"]


def test_a_party_keeps_its_colour_and_no_other_takes_it(made_up):
    results = made_up(("a", "b", "c"))
    _, b, c = results.summary["settings"]["parties"]
    b["colour"], c["colour"] = PALETTE[0], "url(#not-a-colour)"
    assert Edition.of(results).colours == {"a": PALETTE[1], "b": PALETTE[0], "c": PALETTE[2]}


def test_a_replay_shows_nothing_before_its_day(made_up):
    steps = list(replay(made_up()))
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
    card = view("alerts", settled).blocks[0]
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
    charts = [block for block in view("browsing", results).blocks if block.id.startswith("sites")]
    assert [chart.spec["encoding"]["x"]["scale"]["domain"] for chart in charts] == [[0, 4], [0, 4]]
