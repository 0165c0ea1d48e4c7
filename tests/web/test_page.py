"""The report and the dashboard in Chromium. `reading` fails a test on any console error."""

import csv
from functools import partial

import pytest
from playwright.sync_api import expect

from hustings.web.geography import TILES
from hustings.web.playback import playback

MARKUP = "</script><b id=planted>\"'{users}$&"
FORMULA = "=1+1"
PHONE = {"viewport": {"width": 360, "height": 700}}


def saved(page, figure):
    with page.expect_download() as download:
        page.click(f"#save-{figure}")
    with download.value.path().open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def test_markup_and_formulas_stay_text_in_every_view_and_csv(report, made_up):
    reader = report(made_up((MARKUP, FORMULA), (MARKUP, "constructor"), word=f"@{MARKUP}"))
    page = reader.page
    assert MARKUP in page.inner_text("h1")
    assert {row["party"] for row in saved(page, "seats")} == {MARKUP, f"'{FORMULA}"}
    page.hover("#figure-seats .mark-symbol path")
    expect(page.locator("#vg-tooltip-element")).to_contain_text("seats")
    assert len(reader.menu()) >= 8
    for view in reader.menu():
        assert page.locator("#planted").count() == 0
        reader.open(view)
        assert page.locator(".chart svg").count() == page.locator(".chart").count()
        if named := {"posts": ("profile-0", "term"), "browsing": ("sites-0", "site")}.get(view):
            figure, column = named
            assert "@</script>" in page.text_content(f"#figure-{figure} svg")
            assert saved(page, figure)[0][column] == f"'@{MARKUP}"


@pytest.mark.parametrize(
    "campaign",
    [
        {"days": 0},
        {"parties": [f"Party number {n}" for n in range(12)], "regions": (), "sources": ("posts",)},
    ],
    ids=["no data", "twelve parties"],
)
def test_every_view_has_a_headline_and_fits_a_phone(report, made_up, campaign):
    reader = report(made_up(**campaign), **PHONE)
    for view in reader.menu():
        reader.open(view)
        assert reader.page.inner_text("h1")
        assert reader.page.evaluate("document.documentElement.scrollWidth <= innerWidth")


def test_the_map_follows_the_keyboard_and_leads_to_a_region(serving, reading, made_up):
    reader = reading(serving(made_up(regions=list(TILES), sources=("visits",))).url)
    page = reader.page
    page.press("#menu-regions", "Enter")
    reader.drawn("regions")
    page.press("#control-day", "Home")
    expect(page.locator("#figure-gain")).to_contain_text("no estimate from a week before")
    assert page.locator("#save-gain").count() == 0
    assert page.inner_text("#standfirst").startswith("Estimates for 1 October")
    expect(page.locator("#control-day")).to_be_focused()
    assert {row["day"] for row in saved(page, "lead")} == {"2024-10-01"}
    page.locator("#figure-lead svg text", has_text="AK").click()
    reader.drawn("region")
    assert page.inner_text("h1") == "AK: Blues and Reds too close to call"
    assert "head count is withheld" in page.inner_text("#figure-region figcaption")


def test_a_phone_gets_several_dates_and_the_events_on_the_change_rate(report, made_up):
    reader = report(made_up(days=60, regions=(), sources=("posts",)), **PHONE)
    reader.open("posts")
    assert "harbour" in reader.page.text_content("#figure-changes svg")
    reader.open("event")
    dates = reader.page.locator("#figure-week-posts .role-axis-label").first.locator("text")
    assert dates.count() >= 2
    ticks = reader.page.locator("#figure-move-posts .role-axis-label text").all_text_contents()
    assert "0" in ticks


def test_a_day_keeps_its_date_far_from_utc(report, made_up):
    def axis(timezone):
        page = report(made_up(days=3, sources=("posts",)), timezone_id=timezone).page
        return page.inner_html("#figure-shares-posts svg")

    assert axis("Pacific/Honolulu") == axis("Pacific/Auckland")


def test_a_replay_waits_for_its_viewer_and_plays_to_the_end(serving, reading, made_up):
    results = made_up(sources=("visits",))
    read = partial(next, playback(results), results)
    server = serving(results, read=read, waits_for_viewer=True, interval_s=0.1)
    page = reading(server.url).page
    expect(page.locator("#news")).to_contain_text("New alert: Blues up 3.0 points nationally")
    expect(page.locator("#standfirst")).to_contain_text("31 October (provisional)")
