"""Small tables, such as polls and rosters, as rows of text."""

import unicodedata
from collections.abc import Iterator
from pathlib import Path

import polars as pl

from hustings.errors import InputError
from hustings.inputs.cells import number
from hustings.inputs.columns import MAX_COLUMNS, Layout, columns_of, joined, key
from hustings.inputs.files import name_of
from hustings.inputs.files.chunks import Lines, chunks
from hustings.inputs.messages import BAD_JSON, objects, refuse
from hustings.inputs.messages.rows import Cells, cells_in, rows_in
from hustings.inputs.reject_log import LINE, RejectLog, describe

Row = tuple[int, Cells]
"""Its line, and its cells by the names that the input gives them."""


def read_rows(
    path: Path, known: set[str], ragged: bool = False, records: str | None = None
) -> tuple[list[Row], RejectLog]:
    rows: list[Row] = []
    total = RejectLog(str)
    for content, log in chunks(path, known, ragged=ragged):
        rows += (
            object_rows(content, log, known, records)
            if isinstance(content, Lines)
            else _table_rows(content)
        )
        total.place = log.place
        total.rejected += log.rejected
        for text in log.notes:
            total.note(f"{name_of(path)}: {text}")
    return rows, total


def read_sound_rows(
    path: Path, known: set[str], records: str | None = None
) -> tuple[list[Row], RejectLog]:
    """For lists from which no row may be dropped."""
    rows, log = read_rows(path, known, True, records)
    if log.rejected:
        raise InputError(describe(log.rejected[0][1]))
    if not rows:
        raise InputError(f"{name_of(path)}: no usable record: it is empty")
    return rows, log


def read_table(path: Path) -> pl.DataFrame:
    """Any small table: all text, with its headers in lower case."""
    rows, _ = read_sound_rows(path, set())
    cells = [{name.lower(): value for name, value in row.items()} for _, row in rows]
    names = {name: pl.String for row in cells for name in row}
    if len(names) > MAX_COLUMNS:
        raise InputError(f"{name_of(path)}: more than the limit of {MAX_COLUMNS} columns")
    return pl.DataFrame(cells, names)


def kept(rows: list[Row], layout: Layout, log: RejectLog) -> list[Row]:
    """Those that `keep` asks for."""
    header, before = (
        {key(name): name for _, cells in rows for name in cells} if layout.keep else {},
        len(rows),
    )
    for name, values in layout.keep.items():
        if column := header.get(key(name)):
            rows = [row for row in rows if key(row[1].get(column) or "") in values]
    if len(rows) < before:
        log.skipped["left out by keep"] += before - len(rows)
    return rows


def is_total(cells: Cells) -> bool:
    """A spreadsheet's line of sums: a label, and then only numbers."""
    label, *rest = [*filter(None, cells.values())] or [""]
    is_label = key(label).removesuffix(":") in ("total", "totals", "grandtotal")
    return is_label and all(number(cell.removesuffix("%")) is not None for cell in rest)


def fields_in(cells: Cells, found: dict[str, str]) -> dict[str, str]:
    """A row's fields that are not empty, from the columns that `Layout.find` gave."""
    values = {name: cells.get(column) for name, column in found.items()}
    for name in [name[:-2] for name in found if name.endswith("+1")]:
        values[name] = joined(name, [values.pop(part) for part in columns_of(name, found)[1]])
    return {name: text for name, text in values.items() if text}


def object_rows(
    lines: Lines, log: RejectLog, known: set[str], records: str | None = None
) -> Iterator[Row]:
    for line, value in enumerate(lines.values, lines.first):
        for _, fields in objects(value, line, log):
            try:
                for row in rows_in(fields, known, None, records):
                    yield line, {name: _trimmed(text) for name, text in cells_in(row).items()}
            except BAD_JSON as error:
                refuse(error, line, log)


def _table_rows(table: pl.DataFrame) -> Iterator[Row]:
    for row in table.iter_rows(named=True):
        line = row.pop(LINE)
        cells = {name: _trimmed(value) for name, value in row.items()}
        if any(cell and not cell.startswith("```") for cell in cells.values()):
            yield line, cells


def _trimmed(value: object) -> str | None:
    if value is None:
        return None
    return unicodedata.normalize("NFC", str(value)).replace("\xa0", " ").strip() or None
