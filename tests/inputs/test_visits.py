from datetime import UTC, datetime

import polars as pl
import pytest

from hustings.errors import InputError

NOON, T = datetime(2024, 10, 1, 12, tzinfo=UTC), "2024-10-01T12:00:00Z"
SNOWPLOW = "event,event_id,domain_userid,page_url,page_referrer,derived_tstamp,collector_tstamp,dvce_created_tstamp\n"  # noqa: E501


def table(*rows):
    return "user,time,url,referrer\n" + "".join(f"7,{T},{row}\n" for row in rows)


@pytest.mark.parametrize(
    ("url", "host"),
    [
        ("https://www.quillhouse.com/a", "www.quillhouse.com"),
        ("https://wrenwire.com/", "wrenwire.com"),
        ("https://news.wrenwire.co.uk/", "news.wrenwire.co.uk"),
        ("HTTPS://WWW.Example.ORG:443/a", "www.example.org"),
        ("https://example.org./a", "example.org"),
        ("example.org/a", "example.org"),
        ("example.org:8080?next=https://other.org/", "example.org"),
        ("https://kit:secret@example.org#top", "example.org"),
        ("https://bücher.example/", "xn--bcher-kva.example"),
        ("http://[2001:db8::7]:8080/a", "[2001:db8::7]"),
        ("http://192.0.2.7/a", "192.0.2.7"),
    ],
)
def test_hosts(read, url, host):
    assert read("visits", table(url)).rows[0]["host"] == host


@pytest.mark.parametrize(
    ("url", "reason"),
    [(url, "no readable host") for url in ("http://[half", "https://", "", "direct")]
    + [(url, "not a web page") for url in ("about:blank", "chrome://newtab/", "mailto:a@b.org")],
)
def test_an_unusable_address_loses_the_visit_but_an_unusable_referrer_does_not(read, url, reason):
    got = read("visits", table(f"{url},", f"a.org,{url}"))
    assert [reject.reason for reject in got.rejected] == [reason]
    assert got.records.select("host", "referrer").rows() == [("a.org", None)]


def test_an_app_is_a_referrer_and_no_site(read):
    got = read("visits", table("a.org,android-app://com.example.reader/"))
    assert got.rows[0]["referrer"] == "android-app://com.example.reader"


def test_panelists_ids_are_text(read):
    got = read("visits", f"panelist_id,url,timestamp\n007,a.org,{T}\n7,a.org,{T}\n")
    assert got.records["user"].to_list() == ["007", "7"]


def test_a_wakoopa_export_with_domains(read):
    got = read("visits", f"panelist_id,used_at,domain,active_seconds\n7,{T},a.org,12\n")
    assert got.records.select("user", "time", "host").rows() == [("7", NOON, "a.org")]


@pytest.mark.parametrize("unit", ["ms", "us", "ns"])
@pytest.mark.parametrize("zone", ["UTC", "Asia/Tokyo"])
def test_parquet_gives_what_csv_gives(read, tmp_path, unit, zone):
    time = pl.Series([NOON]).dt.cast_time_unit(unit).dt.convert_time_zone(zone)
    frame = pl.DataFrame(
        {"user": [7], "time": time, "url": pl.Series(["a.org/x"], dtype=pl.Categorical)}
    )
    frame.write_parquet(tmp_path / "v.parquet")
    assert read("visits", tmp_path / "v.parquet").rows == read("visits", table("a.org/x,")).rows


def test_two_pages_of_a_site_are_two_visits_and_a_copy_is_none(read):
    digests = read("visits", table("a.org/x,", "a.org/y,", "a.org/x,")).records["digest"]
    assert digests[0] == digests[2] != digests[1]


def test_an_archive_reads_back_as_it_was(read, tmp_path):
    records = read("visits", table("http://localhost/x,android-app://a.b", "a.org,")).records
    (tmp_path / "archive/visits").mkdir(parents=True)
    records.write_parquet(tmp_path / "archive/visits/0.parquet")
    (tmp_path / "archive/polls.csv").write_text("region,end\n")
    assert read("visits", tmp_path / "archive").records.equals(records)


def test_regions_by_code_or_name_and_none_other(read, campaign):
    names = ["n", "SU\u0308DLAND", "Mars", ""]
    text = "user,time,url,region\n" + "".join(f"7,{T},a.org,{name}\n" for name in names)
    got = read("visits", text, campaign(regions=True))
    assert got.records["region"].to_list() == ["N", "S"]
    assert [reject.reason for reject in got.rejected] == ["unknown region", "missing field"]
    assert read("visits", text).records["region"].null_count() == 4


def test_region_and_weight_from_a_table_of_panelists(read, campaign, write):
    write("panelist_id;State;weight\n7;North Isle;1,5\n", "panel.csv")
    using = campaign('[inputs]\npanelists = "panel.csv"', regions=True)
    assert read("visits", table("a.org,"), using).records.select("region", "weight").rows() == [
        ("N", 1.5)
    ]


def test_a_weight_is_a_number_from_zero_up(read):
    rows = "".join(f"7,{T},a.org,{weight}\n" for weight in ("2", "NA", "-1", "heavy", "inf"))
    got = read("visits", "user,time,url,weight\n" + rows)
    assert (got.records["weight"].to_list(), len(got.rejected)) == ([2.0, None], 3)


def test_a_missing_column_is_named_with_the_remedy(read):
    with pytest.raises(InputError, match=r"input.csv: no user column .*\[inputs.visits\]"):
        read("visits", f"who,time,url\n7,{T},a.org\n")


def test_snowplow_pings_are_no_visits_and_its_times_are_utc(read):
    view = "page_view,1,u,https://a.org/,https://t.co/x,2024-10-01 23:30:00.000,2024-10-01 23:31:00,2009-01-01\n"  # noqa: E501
    late = "page_view,2,u,https://a.org/,,,2024-10-01 23:31:00.000,2009-01-01\n"
    got = read("visits", SNOWPLOW + view + view.replace("view", "ping") * 3 + late)
    assert got.records.select("time", "referrer").rows() == [
        (datetime(2024, 10, 1, 23, 30, tzinfo=UTC), "t.co"),
        (datetime(2024, 10, 1, 23, 31, tzinfo=UTC), None),
    ]
    assert (got.skipped, got.notes) == ({"not a page view": 3}, "")


def test_of_snowplow_events_with_one_id_the_first_collected_counts(convert):
    rows = [("v", "a.org", 3), ("u", "a.org", 1), ("u", "a.org", 2), ("u", "b.org", 4)]
    text = "".join(f"page_view,1,{u},{url},,,2024-10-01 12:00:0{s},\n" for u, url, s in rows)
    got = convert("visits", SNOWPLOW + text)
    assert [(v["user"], v["url"], v["time"]) for v in got.rows] == [
        ("u", "a.org", "2024-10-01T12:00:01Z")
    ]
    assert got.err.count("event id used twice") == 2


def test_snowplows_own_tsv_and_json(read):
    cells = dict.fromkeys(range(131), "") | {5: "page_view", 6: "1", 15: "u", 29: "http://a.org"}
    cells |= {3: "2024-10-01 12:01:00.000", 30: '"Buses', 124: "2024-10-01 12:00:00.000"}
    names = {"event": 5, "event_id": 6, "domain_userid": 15, "page_url": 29, "derived_tstamp": 124}
    (visit,) = read("visits", "\t".join(cells.values())).rows
    assert (visit["user"], visit["time"], visit["host"]) == ("u", NOON, "a.org")
    assert read("visits", [{name: cells[at] for name, at in names.items()}]).rows == [visit]


@pytest.mark.parametrize("empty", ["NA", "NULL", "\\N"])
def test_a_word_for_an_empty_cell_is_no_panelist_and_no_id(convert, empty):
    rows = f"{empty},7,{T},a.org\n{empty},7,{T},b.org\n1,{empty},{T},c.org\n"
    got = convert("visits", "id,user,time,url\n" + rows)
    assert [visit["url"] for visit in got.rows] == ["a.org", "b.org"]
    assert "line 4: missing field: user" in got.err
