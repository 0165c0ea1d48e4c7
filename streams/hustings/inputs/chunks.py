"""Any file, piece by piece: tables as frames, and JSON as lines that are still to be decoded."""

import re
import shutil
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from io import BufferedReader, FileIO
from itertools import chain
from pathlib import Path
from tempfile import TemporaryFile
from typing import IO

import polars as pl

from hustings.errors import InputError
from hustings.inputs.columns import key
from hustings.inputs.delimited import delimited_tables
from hustings.inputs.files import LONGEST_LINE_BYTES, blocks, name_of, opened
from hustings.inputs.ledger import LINE, Ledger
from hustings.inputs.workbook import best_sheet

CHUNK_ROWS = 250_000
PARQUET_ROWS = 500_000
BLANK = b"[]"
"""What a blank line of a file stands for: no records."""
PARQUET, WORKBOOKS = b"PAR1", (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
JSON_LINE = re.compile(rb'\A\s*[{\[]\s*["{}\]]|\A(?:.*\n){1,3}\{"')
INDENTED_JSON = re.compile(rb"\s*(?:\[\s*\{[ \t]*\n|[{\[][ \t]*\n)")


@dataclass(frozen=True)
class Lines:
    first: int
    values: Sequence[bytes | None]


Chunk = tuple[pl.DataFrame | Lines, Ledger]


def chunks(
    given: Path | pl.DataFrame, known: set[str], only_known: bool = False, ragged: bool = False
) -> Iterator[Chunk]:
    """`known` holds the keys of the columns that the caller looks for.

    In a `ragged` file, as people type short lists, any row may stop before its last cells.
    """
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
            yield best_sheet(stream, file, known), Ledger(lambda row: f"{file} row {row}")
        else:
            yield from _text(stream, file, known, ragged)


def _text(stream: BufferedReader, file: str, known: set[str], ragged: bool) -> Iterator[Chunk]:
    def place(line: int) -> str:
        return f"{file} line {line}"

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
        yield from delimited_tables(everything, known, file, place, ragged)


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
