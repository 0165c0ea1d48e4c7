"""Charts that stand alone: from `hustings chart`, and from the page's buttons."""

from dataclasses import replace
from xml.etree import ElementTree

import pytest
from typer.testing import CliRunner

from hustings.cli import app
from hustings.results.folder import write_folder

MARKUP = "<b id=planted>&"


@pytest.fixture
def results(made_up):
    return made_up((MARKUP, "Blues"), sources=("visits",), days=24, format=2)


@pytest.fixture
def chart(results, tmp_path):
    write_folder(replace(results, provisional=results.estimates.clear()), tmp_path)
    return lambda *arguments: CliRunner().invoke(app, ["chart", *map(str, (tmp_path, *arguments))])


def words(svg):
    return " ".join(ElementTree.parse(svg).getroot().itertext()).split()


def test_the_command_and_the_page_save_the_same_picture(chart, results, report, tmp_path):
    reader = report(replace(results, provisional=results.estimates.clear()), color_scheme="dark")
    cases = [
        ("overview", "shares-visits"),
        ("regions?day=2024-10-09", "closest", "--day", "2024-10-09"),
        ("pollsters?party=Blues", "houses", "--party", "Blues"),
    ]
    for address, name, *choices in cases:
        file = tmp_path / f"{name}.svg"
        assert chart(name, *choices, "--out", file).exit_code == 0
        reader.go(address)
        with reader.page.expect_download() as download:
            reader.page.click(f"#svg-{name}")
        assert words(download.value.path()) == words(file)
        assert 'fill="#ffffff"' in download.value.path().read_text()
    said = " ".join(words(tmp_path / "shares-visits.svg"))
    assert "Browsing panel: share of support 1,234 panelists online on 24 October" in said
    assert "Bands are 90% intervals." in said and MARKUP in said
    assert "Source: Hustings, made-up, to 24 October 2024." in said


def test_the_suffix_chooses_the_format_and_without_a_name_the_charts_are_listed(chart, tmp_path):
    for suffix, start in (("png", b"\x89PNG"), ("html", b"<!doctype html>")):
        file = tmp_path / "new" / f"chart.{suffix}"
        assert chart("shares-visits", "--out", file).exit_code == 0
        assert file.read_bytes().startswith(start) and MARKUP.encode() not in file.read_bytes()
    assert chart().stdout.startswith("shares-visits ")


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("pie --out a.png", 'no chart "pie"; there are: shares-visits'),
        ("lead --out a.jpg", "ends in .png, .svg, .html"),
        ("region --region Atlantis --out a.png", 'no region "Atlantis"; there are: FL, OH, PA'),
        ("seats --day 2024-10-09 --out a.png", "offers no choice of day"),
        ("gain --day 2024-10-01 --out a.png", "nothing to show"),
    ],
)
def test_a_chart_that_cannot_be_drawn_is_refused_with_the_cause(chart, arguments, cause):
    assert cause in str(chart(*arguments.split()).exception)
