"""Any file, piece by piece: tables as frames, and JSON as lines that are still to be decoded."""

import re
import shutil
import zipfile
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from io import BufferedReader, BytesIO, FileIO
from itertools import chain
from pathlib import Path
from tempfile import TemporaryFile
from typing import IO

import polars as pl

from hustings.errors import InputError
from hustings.inputs.columns import HEADER_WITHIN_ROWS, column_names, header_among, key
from hustings.inputs.delimited import delimited_tables
from hustings.inputs.files import LONGEST_LINE_BYTES, blocks, name_of, opened
from hustings.inputs.ledger import LINE, Ledger, Place

CHUNK_ROWS = 250_000
PARQUET_ROWS = 500_000
BLANK = b"[]"
"""What a blank line of a file stands for: no records."""
LARGEST_WORKBOOK_BYTES = 512 << 20
"""Unpacked. A workbook cannot be read in pieces."""
PARQUET, WORKBOOKS = b"PAR1", (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
JSON_LINE = re.compile(rb'\A\s*[{\[]\s*["{}\]]|\A(?:.*\n){1,3}\{"')
INDENTED_JSON = re.compile(rb"\s*(?:\[\s*\{[ \t]*\n|[{\[][ \t]*\n)")


@dataclass(frozen=True)
class Lines:
    first: int
    values: Sequence[bytes | None]


Chunk = tuple[pl.DataFrame | Lines, Ledger]


def chunks(
    given: Path | pl.DataFrame, known: set[str], only_known: bool = False
) -> Iterator[Chunk]:
    """`known` holds the keys of the columns that the caller looks for."""
    if isinstance(given, pl.DataFrame):
        for rows in given.with_row_index(LINE, 1).iter_slices(CHUNK_ROWS):
            yield rows, Ledger("row {}".format)
        return
    file = name_of(given)
    with opened(given) as stream:
        start = stream.peek(4)
        if start.startswith(PARQUET):
            for rows in _parquet(stream, file, known if only_known else None):
                yield rows, Ledger(lambda row: f"{file} row {row}")
        elif start.startswith(WORKBOOKS):
            yield _workbook(stream, file, known)
        else:
            yield from _text(stream, file, known, lambda line: f"{file} line {line}")


def _text(stream: BufferedReader, file: str, known: set[str], place: Place) -> Iterator[Chunk]:
    rest = blocks(stream, file)
    line, block = next(rest, (1, b""))
    everything = chain([(line, block)], rest)
    if INDENTED_JSON.match(block):
        for _, more in rest:
            if len(block := block + more) > LONGEST_LINE_BYTES:
                raise InputError(
                    f"{file}: one JSON value longer than the limit of "
                    f"{LONGEST_LINE_BYTES >> 20} MiB. Write one record a line"
                )
        yield Lines(line, [block]), Ledger(place)
    elif JSON_LINE.match(block) or not block.strip():
        for line, block in everything:
            yield (
                Lines(line, [value.strip() or BLANK for value in block.split(b"\n")[:-1]]),
                Ledger(place),
            )
    else:
        yield from delimited_tables(everything, known, file, place)


def _parquet(stream: BufferedReader, file: str, wanted: set[str] | None) -> Iterator[pl.DataFrame]:
    with TemporaryFile() as copy:
        source: IO[bytes] = stream
        if not (isinstance(stream.raw, FileIO) and stream.seekable()):
            shutil.copyfileobj(stream, source := copy)  # Parquet is read from its end
            copy.seek(0)
        try:
            table = pl.scan_parquet(source)
            names = table.collect_schema().names()
            if wanted is not None:
                table = table.select([name for name in names if key(name) in wanted] or names[:1])
            # Polars' own streaming reads further ahead than memory should allow.
            for start in range(0, table.select(pl.len()).collect().item(), PARQUET_ROWS):
                rows = table.slice(start, PARQUET_ROWS).collect().with_row_index(LINE, start + 1)
                yield from rows.iter_slices(CHUNK_ROWS)
        except (pl.exceptions.PolarsError, pl.exceptions.PanicException) as error:
            cause = str(error).splitlines()[0]
            raise InputError(f"{file}: the Parquet file is damaged ({cause})") from None


def _workbook(stream: BufferedReader, file: str, known: set[str]) -> Chunk:
    """The first of the sheets with the most known columns."""
    import fastexcel

    data = stream.read(LARGEST_WORKBOOK_BYTES + 1)
    try:
        packed = zipfile.ZipFile(BytesIO(data)).infolist() if data.startswith(b"PK") else []
        if max(len(data), sum(part.file_size for part in packed)) > LARGEST_WORKBOOK_BYTES:
            limit = LARGEST_WORKBOOK_BYTES >> 20
            raise InputError(f"{file}: unpacks to over the limit of {limit} MiB. Save it as CSV")
        book = fastexcel.read_excel(data)
        sheets = [
            book.load_sheet(name, header_row=None, skip_rows=0, dtypes="string").to_polars()
            for name in book.sheet_names
        ]
    except (fastexcel.FastExcelError, zipfile.BadZipFile):
        raise InputError(
            f"{file}: not a workbook that can be read. If it is a zip archive, unpack it"
        ) from None
    guesses = []
    for sheet in sheets:
        if top := sheet.head(HEADER_WITHIN_ROWS).fill_null("").rows():
            at = header_among(top, known)
            guesses.append((len(known.intersection(map(key, top[at]))), at, top[at], sheet))
    if not guesses:
        raise InputError(f"{file}: no usable record: it is empty")
    _, at, header, sheet = max(guesses, key=lambda guess: guess[0])
    sheet.columns = column_names(header, known, file)
    return sheet.with_row_index(LINE, 1)[at + 1 :], Ledger(lambda row: f"{file} row {row}")
