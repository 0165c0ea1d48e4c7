import pytest

from hustings.campaign import Region
from hustings.errors import InputError
from hustings.inputs import load_campaign, read_results, read_roster, read_truth
from hustings.inputs.lists import read_regions
from hustings.inputs.lists.roster_ids import save_ids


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
        ("kit,green,", 'party "green" is not one of vale, orr'),
        ("ADA,orr,", '"ADA" is listed for two parties'),
        (",orr,", "account is empty"),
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
