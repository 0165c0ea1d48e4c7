"""Copies a campaign's topics to Parquet, and reads the copy back for a backtest."""

from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from io import BytesIO
from pathlib import Path
from types import SimpleNamespace
from typing import Any

import msgspec
import polars as pl

from hustings.backtesting import MANIFEST, Report, silent
from hustings.campaign import Campaign, SourceName
from hustings.engine.pseudonyms import Pseudonyms
from hustings.engine.record_counts import RecordCounts
from hustings.engine.reference_data import ReferenceData
from hustings.engine.survey import remembered
from hustings.errors import InputError
from hustings.inputs.batch import Batch, Reject
from hustings.live import config
from hustings.live.kafka import control, reader, topics
from hustings.live.kafka.decode import apply_polls, batches
from hustings.sources import event_type
from hustings.versions import Stamp, require_known

FORMAT = 1
PART_RECORDS = 200_000


class Part(msgspec.Struct):
    """A stretch of one partition. What is not in its Parquet file is accounted for here."""

    topic: str
    partition: int
    start: int
    end: int
    events: int = 0
    skipped: dict[str, int] = {}
    rejected: int = 0

    def file(self, folder: Path, kind: str | None = None) -> Path:
        name = f"{self.partition}-{self.start:012}"
        if kind == "rejected":
            return folder / kind / f"{self.topic}-{name}.json"
        return folder / self.topic / f"{name}.parquet"


class Manifest(msgspec.Struct):
    """Written last and all at once, so a file that it does not list is simply made again."""

    format: int
    campaign: str
    topic_ids: dict[str, str]
    parts: list[Part] = []
    aliases: dict[str, set[int]] = {}
    """By source, pseudonyms of the forgotten users' other names."""
    cleared: int = 0
    """How many forgotten users and aliases the files have been cleared of."""

    def of(self, topic: str) -> list[Part]:
        return [part for part in self.parts if part.topic == topic]

    def save(self, folder: Path) -> None:
        _replace(folder / MANIFEST, msgspec.json.format(msgspec.json.encode(self)))


def archive(campaign: Campaign, folder: Path, report: Report = silent) -> Manifest:
    """Adds what has come since the last call."""
    infos = topics.require(campaign)
    ids = {kind: infos[kind].id for kind in ("polls", *campaign.sources)}
    if (folder / MANIFEST).exists():
        manifest = read_manifest(folder)
    elif folder.exists() and any(folder.iterdir()):
        raise InputError(f"{folder}: not empty, and not an archive")
    else:
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        (manifest := Manifest(FORMAT, campaign.name, ids)).save(folder)
    if (manifest.campaign, manifest.topic_ids) != (campaign.name, ids):
        raise InputError(f"{folder}: an archive of other topics; name a new folder")
    for part, records in _stretches(campaign, manifest, "polls"):
        columns = [(r.offset, control.version(r), r.value) for r in records]
        schema = pl.Schema({"offset": pl.Int64(), "version": pl.Int32(), "value": pl.Binary()})
        _write(pl.DataFrame(columns, schema, orient="row"), part.file(folder))
        manifest.parts.append(part)
        manifest.save(folder)
    reference = archived_reference(campaign, folder)
    for source in campaign.sources:
        for part, records in _stretches(campaign, manifest, source):
            events = _copy(part, batches(campaign, source, part.partition, records), folder)
            if part.events:
                _write(_remembered(events, source, reference, manifest), part.file(folder))
            manifest.parts.append(part)
            manifest.save(folder)
            report(f"Archiving {source}", sum(part.events for part in manifest.of(source)), None)
    _clear(folder, manifest, reference)
    return manifest


def _clear(folder: Path, manifest: Manifest, reference: ReferenceData) -> None:
    """Goes through the files again while it finds further names of the forgotten."""

    def names() -> int:
        return sum(map(len, [*reference.forgotten.values(), *manifest.aliases.values()]))

    while (known := names()) > manifest.cleared:
        for part in manifest.parts:
            file = part.file(folder)
            if part.topic == "polls":
                _write(_without_replies(_read(file), reference), file)
            elif part.events:
                events = _remembered(_read(file), part.topic, reference, manifest)
                if names() > known:  # before the rows that showed an alias are gone
                    manifest.save(folder)
                _write(events, file)
        manifest.cleared = known
        manifest.save(folder)


def read_manifest(folder: Path) -> Manifest:
    try:
        data = (folder / MANIFEST).read_bytes()
        require_known(msgspec.json.decode(data, type=Stamp).format, FORMAT, folder)
        return msgspec.json.decode(data, type=Manifest)
    except (OSError, msgspec.DecodeError) as error:
        raise InputError(f"{folder}: not an archive ({error})") from None


def archived_polls(folder: Path) -> list[Any]:
    """The records of the polls topic."""
    return [
        SimpleNamespace(offset=offset, headers=control.headers(version), value=value)
        for part in read_manifest(folder).of("polls")
        for offset, version, value in _read(part.file(folder)).iter_rows()
    ]


def archived_reference(campaign: Campaign, folder: Path) -> ReferenceData:
    records = archived_polls(folder)
    return apply_polls(campaign, ReferenceData(), records)[0] if records else ReferenceData()


def archived_feed(folder: Path, source: SourceName) -> Iterator[Batch]:
    for part in read_manifest(folder).of(source):
        records = _read(part.file(folder)) if part.events else pl.DataFrame()
        rejects = part.file(folder, "rejected").read_bytes() if part.rejected else b"[]"
        skipped = part.skipped | {"forgotten user": part.events - len(records)}
        yield Batch(records, msgspec.json.decode(rejects, type=tuple[Reject, ...]), skipped)


def _stretches(
    campaign: Campaign, manifest: Manifest, kind: str
) -> Iterator[tuple[Part, list[Any]]]:
    def stretch(partition: int, records: list[Any]) -> tuple[Part, list[Any]]:
        return Part(kind, partition, records[0].offset, records[-1].offset + 1), records

    after = {part.partition: part.end for part in manifest.of(kind)}
    last, waiting = 0, list[Any]()
    for partition, records in reader.read(topics.topic(campaign, kind), after):
        if waiting and (partition != last or len(waiting) >= PART_RECORDS):
            yield stretch(last, waiting)
            waiting = []
        last, waiting = partition, waiting + records
    if waiting:
        yield stretch(last, waiting)


def _copy(part: Part, read: Iterable[Batch], folder: Path) -> pl.DataFrame:
    """Accounts for what is not an event, and returns the events."""
    decoded: Sequence[Batch] = list(read)
    rejected = [reject for batch in decoded for reject in batch.rejected]
    part.events, part.rejected = sum(len(batch.records) for batch in decoded), len(rejected)
    part.skipped = dict(sum(map(RecordCounts.of_batch, decoded), RecordCounts()).skipped)
    if rejected:
        _replace(part.file(folder, "rejected"), msgspec.json.encode(rejected))
    return pl.concat([batch.records for batch in decoded if len(batch.records)] or [pl.DataFrame()])


def _remembered(
    records: pl.DataFrame, source: SourceName, reference: ReferenceData, manifest: Manifest
) -> pl.DataFrame:
    """Without the forgotten users' events, or their names in others'. Notes their aliases."""
    if not (forgotten := reference.forgotten.get(source)):
        return records
    reference.require_key(key := config.key())
    events, aliases = event_type(source), manifest.aliases.setdefault(source, set())
    pseudonyms = Pseudonyms(key, events)

    def among(users: Iterable[int], names: pl.Series) -> pl.Series:
        return (
            pseudonyms(names)
            .is_in(pl.Series(list(users), dtype=pl.UInt64).implode())
            .fill_null(False)
        )

    theirs = among(forgotten, records[events.user])
    if events.alias:
        aliases.update(pseudonyms(records[events.alias].filter(theirs).drop_nulls()))
    others = records.filter(~theirs)
    return (
        events.without(others, partial(among, {*forgotten, *aliases})) if events.without else others
    )


def _without_replies(records: pl.DataFrame, reference: ReferenceData) -> pl.DataFrame:
    """Records of the polls topic, without what the forgotten had said of themselves."""
    values = []
    for offset, version, value in records.iter_rows():
        record = SimpleNamespace(offset=offset, headers=control.headers(version), value=value)
        if isinstance(survey := control.control(record), control.Survey):
            rows = remembered(survey.frame(), reference.forgotten).rows()
            value = msgspec.json.encode(control.Survey(rows, survey.check))
        values.append(value)
    return records.with_columns(value=pl.Series(values, dtype=pl.Binary))


def _read(file: Path) -> pl.DataFrame:
    try:
        return pl.read_parquet(file, glob=False)
    except (OSError, pl.exceptions.PolarsError):
        raise InputError(f"{file}: missing or damaged, though the manifest lists it") from None


def _write(frame: pl.DataFrame, file: Path) -> None:
    frame.write_parquet(parquet := BytesIO())
    _replace(file, parquet.getvalue())


def _replace(file: Path, data: bytes) -> None:
    file.parent.mkdir(exist_ok=True)
    draft = file.with_name(f".{file.name}.part")
    draft.write_bytes(data)
    draft.replace(file)
