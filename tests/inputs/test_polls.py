from datetime import date

import pytest
from msgspec.structs import replace

from hustings.errors import InputError
from hustings.inputs import decode_polls, encode_polls, read_polls

POLL = {
    "poll_id": "1",
    "question_id": "1",
    "state": "North Isle",
    "pollster": "Quill",
    "start_date": "10/1/16",
    "end_date": "10/3/16",
    "created_at": "10/3/16 09:15",
    "sample_size": "1200",
    "population": "lv",
}
GOOD = {"poll_id": "9", "question_id": "9", "pollster": "Wren"}


@pytest.fixture
def wide(write, campaign):
    return lambda text, **options: read_polls(write(text), campaign(regions=True, **options))


@pytest.fixture
def long(wide):
    """Each argument changes one question of FiveThirtyEight's form."""

    def long(*questions, **options):
        lines = [",".join([*POLL, "answer", "pct"])]
        for changes in questions:
            cells = [changes.get(name, value) for name, value in POLL.items()]
            shares = changes.get("shares", {"Vale": 46, "Orr": 44, "Other": 3})
            lines += [",".join([*cells, answer, str(pct)]) for answer, pct in shares.items()]
        return wide("\n".join(lines), **options)

    return long


@pytest.mark.parametrize("end", ["10/3/16", "10/3/2016"])
def test_a_row_for_each_answer_is_one_poll(long, end):
    first, third = date(2016, 10, 1), date(2016, 10, 3)
    assert long({"end_date": end}).records.rows() == [
        ("N", first, third, third, "Quill", 1200, [46, 44])
    ]


@pytest.mark.parametrize(
    ("change", "words"),
    [
        ({"end_date": "10/3/20166"}, 'end_date "10/3/20166" is not a date'),
        ({"end_date": "10/3/0216"}, 'end_date "10/3/0216" is not a date'),
        ({"start_date": "10/1/06"}, '"10/1/06" is over a year before end_date "10/3/16"'),
        ({"start_date": "10/4/16"}, '"10/4/16" is after end_date "10/3/16"'),
        ({"created_at": "9/28/16 09:15"}, "published before its fieldwork ended"),
        ({"shares": {"Vale": 46, "Orr": "NA"}}, "orr has none"),
        ({"shares": {"Vale": 46, "Orr": ""}}, "orr has none"),
        ({"shares": {"Vale": 46}}, "orr has none"),
        ({"shares": {"Vale": 460, "Orr": 44}}, "is not from 0 to 100"),
        ({"shares": {"Vale": 76, "Orr": 44}}, "add up to 120%"),
        ({"state": "Mars"}, 'unknown region "Mars"'),
        ({"sample_size": "many"}, 'sample_size "many"'),
    ],
)
def test_a_faulty_poll_is_set_aside_by_row_and_cause(long, change, words):
    batch = long(change, GOOD)
    (reject,) = batch.rejected
    assert reject.place.endswith("input.csv line 2") and words in f"{reject.reason} {reject.detail}"
    assert batch.records["pollster"].to_list() == ["Wren"]


def test_in_a_table_of_unknown_origin_the_order_is_not_guessed(wide):
    with pytest.raises(InputError, match=r"2016-03-10 \(day first\) or 2016-10-03"):
        wide("region,end,vale,orr\nN,10/3/16,46,44\n")


def test_publication_is_as_given_or_the_day_after_the_end(long):
    batch = long({"created_at": "10/9/16 09:15"}, GOOD | {"created_at": ""})
    assert batch.records["published"].to_list() == [date(2016, 10, 9), date(2016, 10, 4)]


def test_a_survey_is_used_once_with_its_likely_voters(long):
    batch = long({"question_id": "2", "population": "rv", "shares": {"Vale": 40, "Orr": 41}}, {})
    assert batch.records["shares"].to_list() == [[46, 44]]
    assert "lv before rv" in batch.notes[0]


def test_two_polls_of_one_day_are_both_used(long):
    batch = long({}, {"poll_id": "2", "sample_size": "800", "shares": {"Vale": 40, "Orr": 41}})
    assert (batch.records["shares"].to_list(), batch.notes) == ([[46, 44], [40, 41]], ())


def test_the_same_row_twice_counts_once(wide):
    batch = wide("region,end,sample_size,vale,orr\n" + "N,2016-10-03,900,46,44\n" * 2)
    assert (batch.records.height, batch.skipped) == (1, {"copy": 1})
    assert "line 2 and" in batch.notes[0] and "line 3 are the same poll" in batch.notes[0]


def test_the_same_answers_twice_count_once(long):
    batch = long({}, {})
    assert batch.records["shares"].to_list() == [[46, 44]]
    assert "line 2 and" in batch.notes[0] and "line 5 are the same" in batch.notes[0]


def test_a_likely_duplicate_is_kept_with_a_warning(long):
    batch = long({}, {"poll_id": "2", "start_date": "9/30/16", "end_date": "10/2/16"})
    assert batch.records.height == 2
    assert all(words in batch.notes[0] for words in ("line 2", "line 5", "likely duplicate"))


def test_a_party_needs_no_share_where_it_does_not_stand(long):
    batch = long({"shares": {"Vale": 46, "Orr": "NA"}}, orr='regions = ["südland"]')
    assert batch.records["shares"].to_list() == [[46, 0]]


@pytest.mark.parametrize("size", ["1200.0", '"1,200"', "1.200", "1\u00a0200", "1.2e3"])
def test_sample_sizes(long, size):
    assert long({"sample_size": size}).records["sample_size"].to_list() == [1200]


def test_a_poll_without_a_size_is_kept_with_a_message(long):
    batch = long({"sample_size": ""})
    assert batch.records["sample_size"].to_list() == [None]
    assert "without a sample size were kept" in batch.notes[0]


def test_an_empty_state_is_national(long):
    assert long({"state": ""}).records["region"].to_list() == ["national"]


@pytest.mark.parametrize("shares", ["45.5;44", "45,5;44", "45.5%;44 %", "0.455;0.44", "0,455;0,44"])
def test_percent_and_fractions(wide, shares):
    batch = wide(f"\ufeffPolls\r\n\r\nRegion;End;VALE (%);Orr\r\nn;3.10.2016;{shares}\r\n;;;\r\n")
    assert batch.records.select("region", "end", "shares").rows() == [
        ("N", date(2016, 10, 3), [45.5, 44])
    ]


def test_a_party_that_no_column_names_stops_the_run(wide):
    with pytest.raises(InputError, match='party "orr"'):
        wide("region,end,vale,or\nN,2016-10-03,46,44\n")


def test_polls_survive_the_topic_among_junk(long, campaign):
    records, using = (
        long({}, GOOD | {"state": "", "sample_size": ""}).records,
        campaign(regions=True),
    )
    values = [b"\xff", b"{}", *(text.encode() for text in encode_polls(records, using))]
    batch = decode_polls(values, using, str)
    assert batch.records.equals(records) and [r.place for r in batch.rejected] == ["0", "1"]


def test_without_a_campaign_convert_finds_the_parties(convert):
    (poll,) = convert("polls", "region,end,sample_size,Red,Blue\nN,2016-10-03,90,46,44\n").rows
    assert (poll["region"], poll["sample_size"], poll["Red"], poll["Blue"]) == ("N", 90, 46, 44)


NOMINEES = "ORR,Orr,Ben Orr,44", "VALE,Vale,Ada Vale,46"
STAND_IN = "ORR,Orr,Ben Orr,50", "VALE,Finch,Cy Finch,30"


def published(*questions):
    """Some of FiveThirtyEight's own columns. A question is its poll, two flags and its answers."""
    header = "poll_id,pollster,state,end_date,question_id,subpopulation,ranked_choice_reallocated"
    return f"{header},party,answer,candidate_name,pct\n" + "".join(
        f"{poll},P{poll},,10/3/16,{number},{subpopulation},{reallocated},{answer}\n"
        for number, (poll, subpopulation, reallocated, answers) in enumerate(questions)
        for answer in answers
    )


def test_another_candidate_of_the_party_is_not_its_nominee(wide):
    others = [(poll, "", "false", STAND_IN) for poll in range(12)]
    batch = wide(published(*others, (1, "", "false", NOMINEES)))
    assert (batch.records["shares"].to_list(), batch.rejected) == ([[46, 44]], ())
    assert batch.skipped == {"question about other candidates": 12}


def test_a_party_label_serves_where_no_answer_names_the_party(wide):
    second = "ORR,Orr,Ben Orr,44", "VALE,Lark,Di Lark,46"
    batch = wide(published((1, "", "false", STAND_IN), (2, "", "false", second)))
    assert batch.records["shares"].to_list() == [[30, 50], [46, 44]]
    assert "Finch and Lark were both counted for vale" in batch.notes[0]


def test_a_subpopulation_or_a_later_round_does_not_stand_for_the_voters(wide):
    skewed = "ORR,Orr,Ben Orr,10", "VALE,Vale,Ada Vale,90"
    questions = (1, "d", "false", skewed), (2, "", "true", skewed), (2, "", "false", NOMINEES)
    assert wide(published(*questions)).records["shares"].to_list() == [[46, 44]]


@pytest.mark.parametrize("end", ["2016-10-03T00:00:00Z", "2016-10-03 00:00:00+00:00"])
def test_a_date_written_as_midnight_utc_keeps_its_day_in_america(write, campaign, end):
    western = replace(campaign(), timezone="America/New_York")
    batch = read_polls(write(f"end,vale,orr\n{end},46,44\n"), western)
    assert batch.records["end"].to_list() == [date(2016, 10, 3)]


def test_the_rows_of_one_question_may_spell_its_pollster_differently(campaign, write):
    rows = "Plumb,2024-10-03,Vale,46\nPLUMB.,2024-10-03,Orr,44\n"
    batch = read_polls(write("pollster,end,answer,pct\n" + rows), campaign())
    assert batch.records.select("pollster", "shares").rows() == [("Plumb", [46, 44])]


def test_a_party_that_no_poll_gives_a_share_is_not_taken_for_zero(write, campaign):
    file = write("region,end,vale,orr,kit\nnational,2024-09-01,46,44,\n", "polls.csv")
    write("region,vale,orr,kit\nnational,40,40,20\n", "previous.csv")
    third = '[[parties]]\nid = "kit"'
    with pytest.raises(InputError, match='csv: no poll gives party "kit" a share'):
        read_polls(file, campaign('polls = "polls.csv"', orr=third))
    stood = campaign('polls = "polls.csv"\nprevious = "previous.csv"', orr=third)
    assert read_polls(file, stood).records["shares"].to_list() == [[46, 44, None]]


def test_a_party_that_is_polled_only_later_is_said_to_count_as_zero_until_then(write, campaign):
    rows = "national,2024-09-01,46,44,\nnational,2024-10-02,40,40,12\n"
    file = write(f"region,end,vale,orr,kit\n{rows}", "polls.csv")
    notes = read_polls(file, campaign('polls = "polls.csv"', orr='[[parties]]\nid = "kit"')).notes
    assert [note for note in notes if "0%" in note] == [
        f"{file}: kit counts as 0% until its first poll, on 2024-10-03"
    ]
