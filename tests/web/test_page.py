"""The report and the dashboard in Chromium. `reading` fails a test on any console error."""

import csv
from base64 import b64encode
from functools import partial
from itertools import combinations

import polars as pl
import pytest
from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect

from hustings.web.geography import TILES
from hustings.web.playback import playback

MARKUP = "</script><b id=planted>\"'{users}$&"
FORMULA = "=1+1"
PIXEL = """async (src) => {
  const image = Object.assign(new Image(), { src });
  await image.decode();
  brush.drawImage(image, 4 - image.width, 4 - image.height);
  return brush.getImageData(0, 0, 1, 1).data[1];
}"""
SERIOUS = "serious", "critical"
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
    assert len(reader.menu()) == 13
    for view in reader.menu():
        assert page.locator("#planted").count() == 0
        reader.open(view)
        assert page.locator(".chart svg").count() == page.locator(".chart").count()
        if named := {"posts": ("profile-0", "term"), "browsing": ("sites-0", "site")}.get(view):
            figure, column = named
            assert "@</script>" in page.text_content(f"#figure-{figure} svg")
            assert saved(page, figure)[0][column] == f"'@{MARKUP}"


def test_a_report_without_data_has_only_headlines(report, made_up):
    reader = report(made_up(days=0))
    assert reader.menu() == ["overview", "alerts", "health"]
    assert reader.page.inner_text("h1") == "No estimates yet"


@pytest.mark.parametrize("theme", ["light", "dark"])
def test_every_view_fits_a_phone_and_has_no_serious_fault_of_access(report, made_up, theme):
    parties = [f"Party number {n}" for n in range(12 if theme == "light" else 2)]
    results = made_up(parties, ("OH",), ("posts", "visits"), days=24)
    reader = report(results, color_scheme=theme, **PHONE)
    for view in [*reader.menu(), "region?region=OH"]:
        reader.go(view)
        assert reader.page.evaluate("document.documentElement.scrollWidth <= innerWidth"), view
        found = (
            Axe().run(reader.page, options={"resultTypes": ["violations"]}).response["violations"]
        )
        assert [(f["id"], f["nodes"][0]["html"]) for f in found if f["impact"] in SERIOUS] == [], (
            view
        )


def test_bars_stand_out_in_forced_dark_mode_whichever_theme_is_asked_for(report, made_up):
    def brightness(selector):
        """Near its bottom right corner, as it is painted."""
        image = b64encode(page.locator(selector).first.screenshot()).decode()
        return page.evaluate(PIXEL, f"data:image/png;base64,{image}")

    results = made_up(sources=("visits",), days=3)
    results.summary["settings"]["parties"][0]["colour"] = "black"
    reader = report(results, **PHONE)
    page = reader.page
    devtools = page.context.new_cdp_session(page)
    for theme in ("light", "dark"):
        page.emulate_media(color_scheme=theme)
        devtools.send("Emulation.setAutoDarkModeOverride", {"enabled": True})
        for view, figure in (("backtest", "errors"), ("browsing", "sites-0")):
            reader.go(view)
            paper = brightness("footer")
            assert paper < 30
            assert abs(brightness(f"#figure-{figure} .mark-rect path") - paper) > 100


def test_a_wrong_address_says_so_and_keeps_the_menu(serving, reading, report, made_up):
    results = made_up(sources=("visits",), days=3)
    wrong = {
        "region?region=Atlantis": "No such region",
        "region": "Choose a region",
        "regions?day=2031-01-01": "No such day",
        **dict.fromkeys(("constructor", "event/soon", "posts"), "Nothing to show at this address"),
    }
    del results.tables["sides"], results.tables["groups"], results.tables["changes"]
    del results.tables["flows"], results.tables["profiles"]
    served = reading(f"{serving(results).url}/#nothing", view="nothing", failing=True)
    for reader in (served, report(results)):
        for address, headline in wrong.items():
            reader.go(address)
            assert reader.page.inner_text("h1") == headline
            assert "overview" in reader.menu() and not reader.page.locator("figure").count()


def test_the_keyboard_alone_opens_a_region_on_the_chosen_day_and_source(report, made_up):
    def tab_to(selector):
        for _ in range(60):
            page.keyboard.press("Tab")
            if page.evaluate("selector => document.activeElement.matches(selector)", selector):
                return
        raise AssertionError(f"the keyboard does not reach {selector}")

    reader = report(made_up(sources=("posts", "visits"), days=3))
    page = reader.page
    for selector, key in (
        ("#menu-regions", "Enter"),
        ("#control-source", "End"),
        ("#control-day", "Home"),
    ):
        tab_to(selector)
        page.keyboard.press(key)
        reader.drawn("regions")
    expect(page.locator("#standfirst")).to_contain_text("1 October")
    reader.drawn("regions")
    tab_to("#figure-closest a")
    page.keyboard.press("Enter")
    reader.drawn("region")
    assert page.inner_text("#standfirst").startswith("Estimates for 1 October, from accounts")
    assert page.title() == "Region: FL, Social posts, 1 October · made-up · Hustings"
    assert page.get_attribute("#menu-regions", "href") == "#regions?source=posts&day=2024-10-01"
    tab_to("#png-latest")
    with page.expect_download() as download:
        page.keyboard.press("Enter")
    assert download.value.suggested_filename == (
        "made-up-shares-on-the-chosen-day-fl-social-posts-1-october-2024-10-01.png"
    )
    assert download.value.path().read_bytes().startswith(b"\x89PNG")


def test_on_a_phone_names_do_not_meet_dots_are_small_and_an_alert_is_labelled(report, made_up):
    results = made_up(regions=(), sources=("visits",))
    names = ["The second debate", "The budget", "A minister resigns"]
    events = [{"day": f"2024-10-{19 + n}", "name": name} for n, name in enumerate(names)]
    results.summary["settings"]["events"] = events
    results.tables["polls"] = pl.concat([results.tables["polls"]] * 40)
    chart = report(results, **PHONE).page.locator("#figure-shares-visits")
    boxes = [chart.get_by_text(name[:8]).last.bounding_box() for name in names]
    for a, b in combinations(boxes, 2):
        assert any(
            min(a[at] + a[size], b[at] + b[size]) - max(a[at], b[at]) < 1
            for at, size in (("x", "width"), ("y", "height"))
        )
    assert chart.locator(".mark-symbol path[opacity='0.25']").first.bounding_box()["width"] < 4
    expect(chart.locator("text", has_text="Alert: Blues")).to_have_attribute("opacity", "1")
    assert "(provisional)" in chart.locator("figcaption").inner_text()


def test_without_javascript_a_report_gives_its_headline_and_figures(report, made_up):
    page = report(made_up((MARKUP, "Blues")), view=None, java_script_enabled=False).page
    assert page.inner_text("h1").startswith(f"{MARKUP} ahead of Blues by 4.0 points")
    assert "Blues\t48.0%\t47.0% to 49.0%" in page.inner_text("main")
    assert page.locator("#planted").count() == 0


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
    assert page.inner_text("h1") == "AK: Reds ahead of Blues by 6.0 points"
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
