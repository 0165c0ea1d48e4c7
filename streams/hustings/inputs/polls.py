"""Polls, from wide tables and from FiveThirtyEight's long form with a row for each candidate."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from datetime import date, timedelta
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

import polars as pl
from msgspec.structs import replace

from hustings.campaign import Campaign, Party, Region
from hustings.errors import InputError
from hustings.inputs.batch import POLLS, Batch
from hustings.inputs.cells import is_missing, number
from hustings.inputs.chunks import Lines
from hustings.inputs.columns import Layout, key
from hustings.inputs.files import STDIN, name_of
from hustings.inputs.ledger import Ledger, Place, Refused, Totals
from hustings.inputs.reading import stated_order
from hustings.inputs.rows import Row, object_rows, read_rows
from hustings.inputs.shares import NATIONWIDE, party_finder, party_keys, region_or_nation, shares_in
from hustings.inputs.times import Clock, day_comes_first

LONGEST_FIELDWORK = timedelta(days=366)
POPULATIONS = ["lv", "rv", "v", "a"]
"""Likely voters, registered voters, voters, adults: the first that a survey reports is used."""
MOST_PAIRS_NAMED = 5
DATES = ("start", "end", "published")
ANSWERS = ("answer", "candidate_name", "party")
LAYOUT = Layout(
    "polls",
    {
        "region": "state province area",
        "start": "start_date fieldwork_start field_start",
        "end": "end_date fieldwork_end field_end date",
        "published": "created_at created_date publication_date published_at release_date",
        "pollster": "polling_firm firm institute",
        "sample_size": "sample n respondents",
        "poll_id": "",
        "question_id": "",
        "population": "",
        "answer": "candidate",
        "candidate_name": "",
        "party": "candidate_party",
        "pct": "share percent",
    },
)


class Poll(NamedTuple):
    region: str
    start: date
    end: date
    published: date
    pollster: str | None
    sample_size: int | None
    shares: tuple[float, ...]


@dataclass
class Question:
    """A wide row, or the rows of a long table that belong together."""

    line: int
    fields: dict[str, str]
    columns: dict[str, str]
    shares: list[tuple[str, str | None]] = field(default_factory=list)
    dates: dict[str, date | None] = field(default_factory=dict)

    def quote(self, name: str) -> str:
        return f'{self.columns[name]} "{self.fields[name][:60]}"'


def read_polls(path: Path, campaign: Campaign) -> Batch:
    file = name_of(path)
    questions, ledger = _read_questions(path, campaign)
    given = {party for question in questions for party, _ in question.shares}
    if questions and (
        absent := [p.id for p in campaign.parties if p.id not in given and p.regions is None]
    ):
        raise InputError(f'{file}: no column or answer is named after party "{absent[0]}"')
    _date(questions, campaign, file)
    polls = _once(list(_one_a_survey(questions, campaign, ledger)), ledger)
    if unsized := sum(poll.sample_size is None for poll in polls):
        ledger.note(
            f"{file}: polls without a sample size were kept, at a default size ({unsized:,})"
        )
    batch = ledger.batch(_frame(polls), tuple(ledger.notes))
    totals = Totals(file)
    totals.add(batch)
    totals.require_some()
    totals.require_most(campaign.inputs.max_rejected)
    return batch


def decode_polls(values: Sequence[bytes | None], campaign: Campaign, place: Place) -> Batch:
    """A topic's values, each a whole poll."""
    ledger, polls = Ledger(place), []
    rows = object_rows(Lines(0, values), ledger)
    questions = [question for row in rows for question in _questions([row], campaign, ledger)]
    _date(questions, campaign, None)
    for question in questions:
        try:
            polls.append(_poll(question, campaign))
        except Refused as fault:
            ledger.reject(question.line, fault.reason, fault.detail)
    return ledger.batch(_frame(polls))


def encode_polls(records: pl.DataFrame, campaign: Campaign) -> pl.Series:
    shares = [pl.col("shares").list.get(i).alias(id) for i, id in enumerate(campaign.party_ids)]
    return records.select(json=pl.struct(pl.exclude("shares"), *shares).struct.json_encode())[
        "json"
    ]


def implied_campaign(path: Path) -> Campaign:
    """To read polls without a campaign: their parties are the answers that most of them have."""
    if path == STDIN:
        raise InputError("polls from standard input need --campaign, which names the parties")
    rows, _ = read_rows(path, LAYOUT.keys)
    found = LAYOUT.find({name: None for _, cells in rows for name in cells})
    answer = next((found[name] for name in ANSWERS if name in found), None)
    if answer and "pct" in found:
        counts = Counter(filter(None, (cells.get(answer) for _, cells in rows)))
    else:
        counts = Counter(
            name
            for _, cells in rows
            for name, text in cells.items()
            if name not in found.values()
            and 0 < (number((text or "").removesuffix("%")) or 0) <= 100
        )
    common = [name for name, count in counts.items() if 2 * count >= max(counts.values())]
    parties = tuple(Party(name) for name in common)
    try:
        if len(parties) < 2:
            raise ValueError("fewer than two columns or answers hold shares")
        campaign = Campaign("polls", date.min, date.min, parties, polls=path)
    except ValueError as error:
        raise InputError(f"{path}: {error}. Name the parties with --campaign") from None
    return replace(campaign, regions=regions_polled(path, campaign))


def regions_polled(path: Path, campaign: Campaign) -> tuple[Region, ...]:
    """As the file most often spells them. A row without a date, such as a total, names none."""
    questions, _ = _read_questions(path, campaign)
    names = Counter(q.fields["region"] for q in questions if {"region", "end"} <= q.fields.keys())
    spelt = {key(name): name for name, _ in reversed(names.most_common())}
    return tuple(Region(spelt[name]) for name in sorted(spelt.keys() - NATIONWIDE))


def _read_questions(path: Path, campaign: Campaign) -> tuple[list[Question], Ledger]:
    layout = LAYOUT.stating(campaign.inputs.polls)
    rows, ledger = read_rows(path, layout.keys | party_keys(campaign))
    if rows:
        found = layout.find({name: None for _, cells in rows for name in cells})
        layout.require(found, "end", name_of(path), ". Name it under [inputs.polls]")
        if "region" not in found:
            ledger.note(f"{name_of(path)}: there is no region column, so every poll is national")
    return _questions(rows, campaign, ledger), ledger


def _questions(rows: list[Row], campaign: Campaign, ledger: Ledger) -> list[Question]:
    layout, find = LAYOUT.stating(campaign.inputs.polls), party_finder(campaign)
    questions: dict[object, Question] = {}
    headers: dict[tuple[str, ...], dict[str, str]] = {}
    seen: dict[object, int] = {}
    copies = []
    for index, (line, cells) in enumerate(rows):
        if (header := tuple(cells)) not in headers:
            headers[header] = layout.find(name for name in header if not find(name))
        columns = headers[header]
        fields = {name: text for name, column in columns.items() if (text := cells[column])}
        if "pct" in columns and (answers := [name for name in ANSWERS if name in columns]):
            ledger.formats.add("a row for each answer")
            if (first := seen.setdefault(frozenset(fields.items()), line)) != line:
                ledger.skipped["copy"] += 1
                copies.append(f"{ledger.place(first)} and {ledger.place(line)}")
                continue
            named = (find(fields.pop(name, "")) for name in answers)
            parties, share = list(filter(None, named))[:1], fields.pop("pct", None)
            question = questions.setdefault(
                frozenset(fields.items()), Question(line, fields, columns)
            )
            question.shares += [(party, share) for party in parties]
        else:
            shares = [(party, text) for name, text in cells.items() if (party := find(name))]
            questions[index] = Question(line, fields, columns, shares)
    _tell(ledger, "the same answer, which is counted once", copies)
    return list(questions.values())


def _date(questions: list[Question], campaign: Campaign, file: str | None) -> None:
    """Fills in each question's dates. The order of day and month is one for the whole file."""
    if not questions:
        return
    columns = questions[0].columns
    written = {
        name: pl.Series(columns.get(name, name), [q.fields.get(name) for q in questions], pl.String)
        for name in DATES
    }
    order = stated_order(campaign)
    if order is None and file:
        order = day_comes_first([pl.concat(written.values())])
        if (
            order is None
            and "poll_id" in columns
            and ("pct" in columns or "question_id" in columns)
        ):
            order = False  # FiveThirtyEight's
    clock = Clock(campaign.timezone, lambda: order, file)
    for name, values in written.items():
        days = clock.instants(values).dt.convert_time_zone(campaign.timezone).dt.date()
        for question, day in zip(questions, days, strict=True):
            question.dates[name] = day


def _poll(question: Question, campaign: Campaign) -> Poll:
    fields, dates = question.fields, question.dates
    for name in DATES:
        if dates[name] is None and not is_missing(fields.get(name)):
            raise Refused("unreadable date", f"{question.quote(name)} is not a date")
    if (end := dates["end"]) is None:
        raise Refused("missing field", question.columns.get("end", "end"))
    start, published = dates["start"] or end, dates["published"] or end + timedelta(days=1)
    if not timedelta(0) <= end - start <= LONGEST_FIELDWORK:
        relation = "is after" if start > end else "is over a year before"
        raise Refused(
            "impossible dates", f"{question.quote('start')} {relation} {question.quote('end')}"
        )
    if published < end:
        both = f"{question.quote('published')} is before {question.quote('end')}"
        raise Refused("published before its fieldwork ended", both)
    size = None
    if not is_missing(fields.get("sample_size")):
        size = number(fields["sample_size"], whole=True)
        if size is None or not 1 <= size < 1e10:
            raise Refused("unreadable number", f"{question.quote('sample_size')} is not a count")
    region = region_or_nation(fields.get("region"), campaign)
    shares = tuple(shares_in(question.shares, region, campaign))
    return Poll(
        region, start, end, published, fields.get("pollster"), round(size) if size else None, shares
    )


def _one_a_survey(
    questions: list[Question], campaign: Campaign, ledger: Ledger
) -> Iterator[tuple[int, Poll]]:
    """A survey may put several questions to the same people. Its best usable one stands for it."""

    def rank(question: Question) -> int:
        population = question.fields.get("population", "").lower()
        return POPULATIONS.index(population) if population in POPULATIONS else len(POPULATIONS)

    surveys: dict[object, list[Question]] = defaultdict(list)
    for index, question in enumerate(questions):
        survey = [question.fields.get(name) for name in ("poll_id", "region", "end", "pollster")]
        surveys[tuple(survey) if survey[0] else index].append(question)
    for asked in surveys.values():
        usable, faults = [], []
        for question in sorted(asked, key=rank):
            try:
                usable.append((question.line, _poll(question, campaign)))
            except Refused as error:
                faults.append((question.line, error.reason, error.detail))
        if usable:  # a question about other candidates is no fault of the survey
            faults = [fault for fault in faults if fault[1] != "missing share"]
        for fault in faults:
            ledger.reject(*fault)
        copies = [entry for entry in usable if entry[1] == usable[0][1]]
        if others := len(asked) - len(faults) - len(copies):
            ledger.skipped["another question of the same survey"] += others
            ledger.note(f"a survey is used once: {' before '.join(POPULATIONS)}, then as listed")
        yield from copies


def _once(polls: list[tuple[int, Poll]], ledger: Ledger) -> list[Poll]:
    lines: dict[Poll, int] = {}
    copies, pairs = [], []
    alike: dict[object, list[Poll]] = defaultdict(list)
    for line, poll in polls:
        if poll in lines:
            ledger.skipped["copy"] += 1
            copies.append(f"{ledger.place(lines[poll])} and {ledger.place(line)}")
        else:
            lines[poll] = line
            alike[poll.pollster, poll.region, poll.sample_size, poll.shares].append(poll)
    _tell(ledger, "the same poll, which is counted once", copies)
    for group in alike.values():
        for one, other in pairwise(sorted(group, key=lambda poll: poll.end)):
            if (other.end - one.end).days <= 1:
                pairs.append(f"{ledger.place(lines[one])} and {ledger.place(lines[other])}")
    _tell(ledger, "a likely duplicate, and both were kept", pairs)
    return list(lines)


def _tell(ledger: Ledger, what: str, pairs: list[str]) -> None:
    for pair in pairs[:MOST_PAIRS_NAMED]:
        ledger.note(f"{pair} are {what}")
    if len(pairs) > MOST_PAIRS_NAMED:
        ledger.note(f"{len(pairs) - MOST_PAIRS_NAMED:,} more pairs are {what}")


def _frame(polls: list[Poll]) -> pl.DataFrame:
    return pl.DataFrame([(*poll[:-1], list(poll.shares)) for poll in polls], POLLS, orient="row")
