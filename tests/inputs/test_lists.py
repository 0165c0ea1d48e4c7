from datetime import date

import pytest

from hustings.campaign import Region
from hustings.errors import InputError
from hustings.inputs import load_campaign, read_results, read_roster, read_truth
from hustings.inputs.lists import read_answers, read_regions
from hustings.inputs.lists.roster_ids import save_ids
from hustings.sources.visits.events import read_panelists


def test_a_roster_as_people_type_it(campaign, write):
    using = campaign()
    write(
        "Handle;Party\n@Ada_Vale;VALE\nhttps://x.com/ben_orr?s=1;Orr\nada_vale;vale\n", "roster.csv"
    )
    assert read_roster(using).rows() == [
        ("Ada_Vale", "vale", None, None),
        ("ben_orr", "orr", None, None),
    ]


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        ("ADA,orr,", '"ADA" is listed for two parties'),
        ("kit,orr,1.84113E+18", "an id lost digits"),
    ],
)
def test_a_fault_in_the_roster_names_its_line(campaign, write, row, cause):
    using = campaign()
    write(f"account,party,id\nada,vale,\n{row}\n", "roster.csv")
    with pytest.raises(InputError, match=f"roster.csv line 3: {cause}"):
        read_roster(using)


def test_saving_ids_keeps_the_rest_of_the_roster(write):
    path = write('\ufeffOur list\r\nAccount;Party;Note\r\n@ada;vale;"a;b"\r\n\r\nben;orr\r\n')
    save_ids(path, {"ada": "did:plc:a"})
    expected = (
        '\ufeffOur list\r\nAccount;Party;Note;id\r\n@ada;vale;"a;b";did:plc:a\r\n\r\nben;orr;;\r\n'
    )
    assert path.read_bytes().decode() == expected


def test_regions_with_grouped_numbers_and_a_total(write):
    path = write("Region;Name;Population;Seats\nNA;North;3.600.000;9\nTotal;;3.600.000;9\n")
    assert read_regions(path) == (Region("NA", "North", 3_600_000, 9),)


def test_without_a_regions_file_the_polls_name_them(campaign, write):
    rows = "".join(f"{name},2024-09-01,46,44\n" for name in ("S", "n", "N", "National", "N"))
    write("region,end,vale,orr\n" + rows, "polls.csv")
    assert campaign('polls = "polls.csv"').region_ids == ["N", "S"]


def test_truth_and_results(campaign, write):
    using = campaign(regions=True)
    assert read_truth(write("User,Party\n007,Vale\n7,none\n"), using).rows() == [("007", "vale")]
    assert read_results(write("State,Orr,Vale\nnorth isle,0.4,0.5\n"), using).rows() == [
        ("N", 50, 40)
    ]


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ("colour = 1", "unknown setting `colour`"),
        ("polls = 3", "polls: Expected a file's name"),
        ("method =", r"Invalid value \(at line 7"),
        ('[inputs]\ntimezone = "Mars"', 'inputs: timezone "Mars"'),
        ('regions = "gone.csv"', "gone.csv: No such file"),
    ],
)
def test_a_bad_campaign_file_gets_one_line(campaign, settings, cause):
    with pytest.raises(InputError, match=cause) as error:
        campaign(settings)
    assert "\n" not in str(error.value)


def test_a_missing_campaign_file(tmp_path):
    with pytest.raises(InputError, match=r"campaign\.toml: No such file"):
        load_campaign(tmp_path)


def test_a_roster_as_a_parliament_publishes_it(campaign, write, caplog):
    using = campaign('[inputs.parties]\nvale = "Greens"')
    rows = [
        "1,Ada Vale,Greens,ada,501",
        "2,Cy Lund,vale,,",
        "3,Ben Orr,orr,ben,NA",
        "4,Di,Ind,di,7",
    ]
    lines = "".join(f"{row},https://house.example/a\n" for row in rows)
    write(f"id,full_name,Party name,twitter,twitter_id,url\n{lines}", "roster.csv")
    assert read_roster(using).rows() == [
        ("ada", "vale", "Ada Vale", "501"),
        ("ben", "orr", "Ben Orr", None),
    ]
    assert 'passed over the rows with no account (1), party "Ind" (1)' in caplog.text


def test_a_roster_with_two_platforms_asks_and_can_use_both(campaign, write):
    asking, both = campaign(), campaign('[inputs.roster]\naccount = ["twitter", "mastodon"]')
    write(
        "party,twitter,mastodon\nvale,ada,ada@isle.example\norr,,ben@isle.example\n", "roster.csv"
    )
    with pytest.raises(InputError, match='set account = "mastodon" or account = "twitter"'):
        read_roster(asking)
    assert read_roster(both)["account"].to_list() == ["ada", "ada@isle.example", "ben@isle.example"]


def test_a_roster_of_other_parties_stops_the_run(campaign, write):
    using = campaign()
    write("account,party\nada,Greens\n", "roster.csv")
    with pytest.raises(InputError, match=r'no row has an account and one of vale, orr.*"Greens"'):
        read_roster(using)


@pytest.mark.parametrize(
    ("address", "account"),
    [
        ("twitter.com/ben_orr", "ben_orr"),
        ("HTTPS://www.X.com/@ben_orr/", "ben_orr"),
        ("https://bsky.app/profile/ben.example", "ben.example"),
        ("https://isle.example/@ben", "ben@isle.example"),
        ("https://isle.example/@ben@orr.example", "ben@orr.example"),
        ("https://isle.example/users/ben", "ben@isle.example"),
        ("https://www.reddit.com/user/ben/", "ben"),
    ],
)
def test_a_profiles_address_is_its_account(campaign, write, address, account):
    using = campaign()
    write(f"Profile URL,party\n{address},orr\n", "roster.csv")
    assert read_roster(using)["account"].to_list() == [account]


def test_an_answers_day_is_found_under_any_name(campaign, write):
    path = write("user,party,birthday,interviewed\n7,vale,1970-03-01,2024-10-02\n")
    assert read_answers(path, campaign()).rows() == [("7", "vale", date(2024, 10, 2))]


@pytest.mark.parametrize("total", ["Total,,3.5", "TOTAL:,2,3.5", "Grand Total,,", ",Total,3.5"])
def test_a_line_of_sums_is_no_panelist(campaign, write, total):
    write(f"user,region,weight\nann,N,1.5\ntotal,S,2\n{total}\n", "panel.csv")
    using = campaign('[inputs]\npanelists = "panel.csv"', regions=True)
    assert read_panelists(using).rows() == [("ann", "N", 1.5), ("total", "S", 2)]


def test_a_line_of_sums_is_no_part_of_the_population(campaign, write):
    rows = "age,young,25\nage,old,75\nage,Total,100\nTotal,,100\n"
    write(f"attribute,value,share\n{rows}", "population.csv")
    write("user,age\nann,old\n", "panel.csv")
    using = campaign('[inputs]\npanelists = "panel.csv"\npopulation = "population.csv"')
    assert {margin.value: margin.share for margin in using.margins} == {"young": 0.25, "old": 0.75}
