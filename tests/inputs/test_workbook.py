import io

import pytest
import xlsxwriter

from hustings.errors import InputError

T, ID = "2024-10-01T12:00:00Z", 1841130022334450000


def workbook(ids, amend=lambda book, sheet: None):
    with xlsxwriter.Workbook(data := io.BytesIO()) as book:
        sheet = book.add_worksheet()
        sheet.write_row(0, 0, ["id", "author", "created_at", "text"])
        for row, id in enumerate(ids, 1):
            sheet.write_row(row, 0, [id, "kit", T, f"Post {row}"])
        amend(book, sheet)
    return data.getvalue()


def test_ids_held_as_numbers_are_known_to_be_rounded(convert):
    got = convert("posts", workbook([ID, ID, ID + 5667]))
    assert len(got.rows) == 3 and "id: long ids end in zeros" in got.err


def test_ids_held_as_text_keep_every_digit(read):
    ids = ["1841130022334455667", "1841130022334456064"]
    got = read("posts", workbook(ids))
    assert (got.records["id"].to_list(), got.notes) == (ids, "")


def test_a_very_distant_cell_is_refused_by_name(read):
    with pytest.raises(InputError, match="reaches to cell AE1048576"):
        read("posts", workbook(["1"], lambda book, sheet: sheet.write("AE1048576", "x")))


def test_a_distant_cell_that_is_only_formatted_does_no_harm(read):
    def paint(book, sheet):
        sheet.write_blank("AE1048576", None, book.add_format({"bold": True}))

    assert len(read("posts", workbook(["1"], paint)).rows) == 1


def test_one_id_held_as_a_number_among_text_is_set_aside(read):
    got = read("posts", workbook(["1841130022334455667", ID + 5667]))
    assert got.records["id"].to_list() == ["1841130022334455667"]
    assert [(r.place[-5:], r.reason) for r in got.rejected] == [("row 3", "an id lost digits")]
