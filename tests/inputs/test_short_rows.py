import pytest

from hustings.inputs import read_polls, read_roster

T = "2024-10-01T12:00:00Z"
HEADER = "author,created_at,lang,text,region\n"


@pytest.mark.parametrize("text", ["Buses", '"Buses, then roads"', '"Buses,\nthen roads"'])
@pytest.mark.parametrize("region", ["", "N"])
def test_a_row_that_lacks_a_cell_is_set_aside(read, text, region):
    got = read("posts", f"{HEADER}kit,{T},Trams,N\nada,{T},en,{text},{region}\n")
    assert got.records["author"].to_list() == ["ada"]
    [reject] = got.rejected
    assert reject.place.endswith("input.csv line 2")
    assert (reject.reason, reject.detail) == ("unreadable row", "4 cells under 5 columns")


def test_a_few_among_many_are_set_aside(read):
    got = read("posts", HEADER + (f"ada,{T},en,Buses,\n" * 50 + f"kit,{T},en\n") * 2)
    assert [reject.place[-8:] for reject in got.rejected] == [" line 52", "line 103"]


def test_a_file_that_leaves_off_empty_cells_is_read_with_a_message(read):
    got = read("posts", HEADER + f"ada,{T},en,Buses,N\n" * 16 + f"kit,{T},en,Trams\n" * 16)
    assert (len(got.rows), got.rejected) == (32, [])
    assert "rows shorter than the header were read as ending in empty cells (16)" in got.notes


def test_a_poll_that_lacks_a_share_does_not_take_the_next_ones(campaign, write):
    polls = write("end,vale,orr,others\n2024-10-01,46,44,10\n2024-10-02,44,10\n")
    batch = read_polls(polls, campaign())
    assert batch.records["shares"].to_list() == [[46, 44]]
    assert [reject.detail for reject in batch.rejected] == ["3 cells under 4 columns"]


def test_a_typed_list_may_leave_off_a_last_cell(campaign, write):
    made = campaign()
    write("account,party,name\nada_vale,vale,Ada Vale\nben_orr,orr\n", "roster.csv")
    assert read_roster(made)["name"].to_list() == ["Ada Vale", None]
