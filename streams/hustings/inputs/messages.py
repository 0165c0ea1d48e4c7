"""JSON values, each judged alone, so that a topic and a file can mix formats and survive junk."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import lru_cache
from operator import attrgetter
from typing import Any

import polars as pl
from msgspec import MsgspecError, Raw, ValidationError
from msgspec.json import Decoder

from hustings.inputs.chunks import BLANK, Lines
from hustings.inputs.columns import Layout
from hustings.inputs.files import LONGEST_LINE_BYTES
from hustings.inputs.formats import jetstream, mastodon, twitter_v1, twitter_v2
from hustings.inputs.formats.canonical import Post, Visit
from hustings.inputs.ledger import LINE, Ledger, Refused
from hustings.inputs.reading import COUNTS, Part

FORMATS: tuple[Any, ...] = (jetstream, mastodon, twitter_v1, twitter_v2)
DECODERS: dict[type, Decoder[Any]] = {Post: Decoder(Post), Visit: Decoder(Visit)}
DTYPES = {"weight": pl.Float64, **dict.fromkeys(COUNTS, pl.Int64)}
BAD_JSON = (MsgspecError, ValueError, RecursionError, OverflowError)
OBJECT_OR_LIST = Decoder(dict[str, Raw] | list[Raw])
OBJECT = Decoder(dict[str, Raw])
SCALAR = Decoder(str | int | float | bool | None)

Fields = dict[str, Raw]


def objects(value: bytes | None, line: int, ledger: Ledger) -> Iterator[tuple[bytes, Fields]]:
    """The object in a value, or each of those in its list, with their fields still undecoded."""
    if not value:
        ledger.skipped["empty message"] += 1
        return
    try:
        if len(value) > LONGEST_LINE_BYTES:
            raise Refused("too long", f"over {LONGEST_LINE_BYTES >> 20} MiB")
        found = OBJECT_OR_LIST.decode(value)
    except (Refused, *BAD_JSON) as error:
        refuse(error, line, ledger)
        return
    if isinstance(found, dict):
        yield value, found
        return
    if not found and value is not BLANK:
        ledger.skipped["empty message"] += 1
    for item in found:
        try:
            yield bytes(item), OBJECT.decode(item)
        except BAD_JSON as error:
            refuse(error, line, ledger)


def refuse(error: BaseException, line: int, ledger: Ledger) -> None:
    """msgspec's messages name a type and a position, never a value."""
    match error:
        case Refused():
            ledger.reject(line, error.reason, error.detail)
        case UnicodeError():
            ledger.reject(line, "not UTF-8")
        case RecursionError():
            ledger.reject(line, "nested too deeply")
        case ValidationError():
            ledger.reject(line, "wrong type", str(error))
        case MsgspecError():
            ledger.reject(line, "not JSON", str(error))
        case _:
            ledger.reject(line, "wrong type", "a number is out of range")


def scalar(name: str, raw: Raw) -> str | None:
    try:
        value = SCALAR.decode(raw)
    except ValidationError:
        raise Refused("wrong type", f"{name}: neither text nor a number") from None
    return None if value is None or isinstance(value, bool) else str(value)


def message_parts(
    lines: Lines, canonical: type[Post | Visit], layouts: tuple[Layout, ...], ledger: Ledger
) -> list[Part]:
    decode = DECODERS[canonical].decode
    records: list[Any] = []
    numbers: list[int] = []
    plain = False
    others: dict[Layout, list[dict[str, Any]]] = defaultdict(list)
    for line, value in enumerate(lines.values, lines.first):
        try:
            if value and len(value) <= LONGEST_LINE_BYTES:
                records.append(decode(value))
                numbers.append(line)
                plain = True
                continue
        except BAD_JSON:
            pass
        for item, fields in objects(value, line, ledger):
            try:
                if canonical is Post and (form := _format(fields)):
                    ledger.formats.add(form.NAME)
                    for post in form.read(item, fields, ledger):
                        if isinstance(post, Refused):
                            refuse(post, line, ledger)
                        else:
                            records.append(post)
                            numbers.append(line)
                else:
                    layout, columns = _layout(tuple(fields), layouts)
                    row = {name: scalar(name, fields[at]) for name, at in columns.items()}
                    ledger.formats.add(f"{layout.name} as JSON")
                    others[layout].append({LINE: line, **row})
            except (Refused, *BAD_JSON) as error:
                refuse(error, line, ledger)
    if plain:
        ledger.formats.add("canonical JSON")
    parts = [Part(layout, _frame(layout, rows), {}) for layout, rows in others.items()]
    if records:
        parts.append(Part(layouts[-1], _columns(records, numbers), {}))
    return parts


def _format(fields: Fields) -> Any:
    nested = [name for name, raw in fields.items() if memoryview(raw)[0] in b"{["]
    return next((form for form in FORMATS if form.recognises(fields, nested)), None)


@lru_cache(256)
def _layout(names: tuple[str, ...], layouts: tuple[Layout, ...]) -> tuple[Layout, dict[str, str]]:
    layout = next(layout for layout in layouts if layout.fits(names))
    return layout, layout.find(names)


def _frame(layout: Layout, rows: list[dict[str, Any]]) -> pl.DataFrame:
    return pl.DataFrame(rows, {LINE: pl.UInt32, **dict.fromkeys(layout.columns, pl.String)})


def _columns(records: Sequence[Post | Visit], numbers: list[int]) -> pl.DataFrame:
    columns = [pl.Series(LINE, numbers, pl.UInt32)]
    for name in records[0].__struct_fields__:
        values = list(map(attrgetter(name), records))
        if values[0] is not None or values.count(None) < len(values):
            columns.append(pl.Series(name, values, DTYPES.get(name, pl.String)))
    return pl.DataFrame(columns)
