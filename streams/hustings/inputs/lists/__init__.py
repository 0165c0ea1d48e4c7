"""The campaign's lists. They are short and every row counts, so a fault in one stops the run."""

import re
from collections.abc import Iterator
from datetime import date
from pathlib import Path

import polars as pl

from hustings.campaign import NATIONAL, Campaign, Region
from hustings.campaign.inputs import Columns
from hustings.errors import InputError
from hustings.inputs.cells import LOST_DIGITS, SPREADSHEET, ids, is_missing, number, rounded
from hustings.inputs.choice import DATED, Choice, shown
from hustings.inputs.columns import Clue, Layout, key
from hustings.inputs.lists.rows import Row, fields_in, is_total, kept, read_rows, read_sound_rows
from hustings.inputs.lists.shares import party_finder, party_keys, region_or_nation, shares_in
from hustings.inputs.messages.rows import frame_of
from hustings.inputs.reading import stated_order
from hustings.inputs.reject_log import Refused, RejectLog
from hustings.inputs.times import Clock, day_comes_first

USER = "panelist_id panelist user_id pseudonym participant_id respondent_id caseid"
REGIONS = Layout(
    "regions",
    {"region": "code id state", "name": "", "population": "", "seats": "electoral_votes"},
)
TRUTH = Layout("truth", {"user": f"{USER} author account", "party": "vote"})
ANSWERS = Layout(
    "answers",
    {**TRUTH.columns, "day": "date"},
    # An answer without its day would be used before it was given.
    clues={"day": Clue(DATED, "^(?!.*(?:birth|dob|join|elect))", agree=pl.Series.equals)},
)
RESULTS = Layout("results", {"region": "state province"})
NO_PARTY = (
    r"(?:did|would|will|wo|could)n(?:o?t|ever)vote|non?vote[rd]?|notvot(?:ed|ing)|abstain(?:ed)?"
    r"|undecided|(?:not|un)sure|don(?:o?t)know|refused|prefernottosay|none|other|someoneelse"
)

Entry = tuple[str, dict[str, str]]
"""Its place, and its fields that are not empty."""


def read_regions(path: Path, stated: Columns | None = None) -> tuple[Region, ...]:
    regions: dict[str, Region] = {}
    for place, entry in entries_in(path, REGIONS.stating(stated or {}), "region"):
        if key(entry["region"]) in (NATIONAL, "total"):
            continue  # the sum of the others
        population, seats = (
            amount(place, entry, name, whole=True) for name in ("population", "seats")
        )
        if seats is not None and not seats.is_integer():
            raise InputError(f'{place}: seats "{entry["seats"]}" is not a whole number')
        region = Region(
            entry["region"], entry.get("name"), population, None if seats is None else int(seats)
        )
        if regions.setdefault(key(region.id), region) != region:
            raise InputError(f'{place}: region "{region.id}" is listed twice')
    return tuple(regions.values())


def read_truth(path: Path, campaign: Campaign) -> pl.DataFrame:
    """`user, party`, for those who have a party."""
    find, known = party_finder(campaign), ", ".join(campaign.party_ids)
    parties: dict[str, str] = {}
    for place, entry in entries_in(
        path, TRUTH.stating(campaign.inputs.truth), "user", id="user", columns="party"
    ):
        if party := find(name := entry.get("party", "")):
            if parties.setdefault(entry["user"], party) != party:
                raise InputError(f"{place}: this user is listed before, with another party")
        elif not _has_no_party(name):
            raise InputError(f'{place}: party "{name[:60]}" is not one of {known}')
    return pl.DataFrame(
        list(parties.items()), {"user": pl.String, "party": pl.String}, orient="row"
    )


def _has_no_party(answer: str) -> bool:
    """Any other word is more likely a misspelt party, which would spoil the scores unseen."""
    return is_missing(answer) or bool(re.fullmatch(NO_PARTY, re.sub(r"\W", "", key(answer))))


def read_answers(path: Path | None, campaign: Campaign) -> pl.DataFrame:
    """`user, party, day`, by day. The party is null where the answer names none of the campaign's,
    and an answer without a day has always held."""
    layout = ANSWERS.stating(campaign.inputs.answers)
    if path and not read_rows(path, layout.keys, True)[0]:
        path = None  # a header alone: the answers are still to come
    entries = list(entries_in(path, layout, "user", id="user", columns="party")) if path else []
    written = pl.Series("day", [entry.get("day") for _, entry in entries], pl.String)
    order = stated_order(campaign)
    order = day_comes_first([written]) if order is None else order
    days = Clock(campaign.timezone, lambda: order, str(path)).days(written)
    find = party_finder(campaign)
    answers: dict[tuple[str, date], str | None] = {}
    for (place, entry), day in zip(entries, days, strict=True):
        if day is None and not is_missing(entry.get("day")):
            raise InputError(f'{place}: day "{entry["day"][:60]}" is not a date')
        party = find(entry.get("party", ""))
        if answers.setdefault((entry["user"], day or date.min), party) != party:
            raise InputError(f"{place}: this user is listed before, with another answer that day")
    if entries and not any(answers.values()):
        raise InputError(f"{path}: no answer names one of {', '.join(campaign.party_ids)}")
    rows = [(user, party, day) for (user, day), party in answers.items()]
    schema = {"user": pl.String, "party": pl.String, "day": pl.Date}
    return pl.DataFrame(rows, schema, orient="row").sort("day", maintain_order=True)


def read_results(path: Path, campaign: Campaign, partial: bool = False) -> pl.DataFrame:
    """`region`, and a column for each party in percent. If `partial`, some may be null."""
    rows, found, log = result_rows(path, campaign)
    find = party_finder(campaign)
    results: dict[str, list[float | None]] = {}
    for line, cells in rows:
        if key(named := fields_in(cells, found).get("region", "")) == "total":
            continue
        written = [(party, text) for name, text in cells.items() if (party := find(name))]
        try:
            region = region_or_nation(named, campaign)
            shares = shares_in(written, region, campaign, partial)
        except Refused as fault:
            raise InputError(f"{log.place(line)}: {fault.reason}: {fault.detail}") from None
        if results.setdefault(region, shares) != shares:
            raise InputError(f'{log.place(line)}: region "{region}" is listed twice')
    schema = {"region": pl.String, **dict.fromkeys(campaign.party_ids, pl.Float64)}
    return pl.DataFrame(
        [(region, *shares) for region, shares in results.items()], schema, orient="row"
    )


def result_rows(path: Path, campaign: Campaign) -> tuple[list[Row], dict[str, str], RejectLog]:
    layout = RESULTS.stating(campaign.inputs.results)
    return rows_of(path, layout, "region", campaign)


def rows_of(
    path: Path, layout: Layout, required: str, campaign: Campaign | None = None
) -> tuple[list[Row], dict[str, str], RejectLog]:
    """With each field's column. Given a campaign, the table has a column for each party."""
    known = layout.keys | (party_keys(campaign) if campaign else set())
    rows, log = read_sound_rows(path, known, layout.records)
    rows = [row for row in rows if not is_total(row[1])] or rows
    sample = frame_of([cells for _, cells in rows])
    parties = list(filter(party_finder(campaign), sample.columns)) if campaign else []
    choice = Choice(layout, sample, str(path), parties)
    choice.by_clues()
    choice.layout.require(sample.columns, required, str(path))
    for note in choice.show():
        shown.warning("%s: %s", path, note)
    return kept(rows, layout, log), choice.found, log


def entries_in(
    path: Path, layout: Layout, required: str, id: str = "", columns: str = ""
) -> Iterator[Entry]:
    """`required` fields need a value, `columns` only a column, and `id` all its digits."""
    rows, found, log = rows_of(path, layout, f"{required} {columns}")
    entries = [fields_in(cells, found) for _, cells in rows]
    given = pl.Series([entry.get(id) for entry in entries], dtype=pl.String)
    whole, lost = ids(given)
    if (zeros := rounded(whole)) is not None:
        lost |= zeros
    for (line, _), entry, own, spoilt in zip(rows, entries, whole, lost, strict=True):
        if spoilt:
            raise InputError(f"{log.place(line)}: {LOST_DIGITS}: {found[id]}: {SPREADSHEET}")
        entry |= {id: own} if own else {}
        for name in required.split():
            if name not in entry:
                raise InputError(f"{log.place(line)}: {found[name]} is empty")
        yield log.place(line), entry


def amount(place: str, entry: dict[str, str], name: str, whole: bool = False) -> float | None:
    if is_missing(entry.get(name)):
        return None
    if (value := number(entry[name], whole)) is None or not 0 <= value < 1e12:
        raise InputError(f'{place}: {name} "{entry[name][:60]}" is not a number from 0 up')
    return value
