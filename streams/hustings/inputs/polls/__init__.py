"""Polls: each question checked, and each survey counted once."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from datetime import date, timedelta
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

import polars as pl

from hustings.campaign import NATIONAL, Campaign
from hustings.errors import InputError
from hustings.inputs.batch import POLLS, Batch
from hustings.inputs.cells import is_missing, number
from hustings.inputs.files import name_of
from hustings.inputs.files.chunks import Lines
from hustings.inputs.lists.rows import object_rows
from hustings.inputs.lists.shares import party_keys, region_or_nation, shares_in
from hustings.inputs.polls.columns import LAYOUT
from hustings.inputs.polls.electorate import POPULATIONS, about_this_race, rank
from hustings.inputs.polls.periods import period
from hustings.inputs.polls.questions import (
    DATES,
    Question,
    fill_dates,
    gather,
    name_pairs,
    read_questions,
)
from hustings.inputs.reject_log import Place, Refused, RejectLog, Totals

LONGEST_FIELDWORK = timedelta(days=366)


class Poll(NamedTuple):
    region: str
    start: date
    end: date
    published: date
    pollster: str | None
    sample_size: int | None
    shares: tuple[float | None, ...]
    """None for a party that the poll left out."""


def read_polls(path: Path, campaign: Campaign) -> Batch:
    file = name_of(path)
    questions, log = read_questions(path, campaign)
    given = {party for question in questions for party, _ in question.shares}
    if questions and (
        absent := [p.id for p in campaign.parties if p.id not in given and p.regions is None]
    ):
        raise InputError(
            f'{file}: no column or answer is named after party "{absent[0]}". Give its name under '
            f'[inputs.parties], as {absent[0]} = "...", or, where each answer has a row, '
            'set answer = "..." and pct = "..." under [inputs.polls]'
        )
    fill_dates(questions, campaign, file)
    questions = about_this_race(questions, campaign, log, file)
    polls = _once(list(_one_a_survey(questions, campaign, log)), log)
    blank = sum(is_missing(question.fields.get("region")) for question in questions)
    if blank and any(poll.region != NATIONAL for poll in polls):
        log.note(f"{file}: polls with no region, beside others with one, are national ({blank:,})")
    if unsized := sum(poll.sample_size is None for poll in polls):
        log.note(f"{file}: polls without a sample size were kept, at a default size ({unsized:,})")
    for at, party in enumerate(campaign.party_ids):
        if without := sum(poll.shares[at] is None for poll in polls):
            log.note(
                f"{file}: polls without {party} were kept, for the other parties ({without:,})"
            )
    if polls and path == campaign.polls:
        _require_shares(polls, campaign, log, file)
    batch = log.batch(_frame(polls), tuple(log.notes))
    totals = Totals(file)
    totals.add(batch)
    totals.require_some()
    early = {q.line for q in questions if (q.dates["end"] or campaign.start) < campaign.start}
    totals = Totals(file)
    totals.add(replace(batch, rejected=tuple(r for line, r in log.rejected if line not in early)))
    totals.require_most(campaign.inputs.max_rejected)
    return batch


def _require_shares(polls: list[Poll], campaign: Campaign, log: RejectLog, file: str) -> None:
    """A party of which nothing is known is shown at 0%, which the user must hear of."""
    begun = max(campaign.start, min(poll.published for poll in polls))
    for at, party in enumerate(campaign.party_ids):
        if any(row.shares[at] is not None for row in campaign.previous_results):
            continue
        if not (days := [poll.published for poll in polls if poll.shares[at] is not None]):
            raise InputError(
                f'{file}: no poll gives party "{party}" a share. Fill in its column, name a '
                "`previous` election that it stood in, or take it out of the campaign"
            )
        if min(days) > begun:
            log.note(f"{file}: {party} counts as 0% until its first poll, on {min(days)}")


def decode_polls(values: Sequence[bytes | None], campaign: Campaign, place: Place) -> Batch:
    """A topic's values, each a whole poll."""
    log, polls = RejectLog(place), []
    layout = LAYOUT.stating(campaign.inputs.polls)
    rows = object_rows(Lines(0, values), log, layout.keys | party_keys(campaign))
    questions = [question for row in rows for question in gather([row], layout, campaign, log)]
    fill_dates(questions, campaign, None)
    for question in questions:
        try:
            polls.append(_poll(question, campaign))
        except Refused as fault:
            log.reject(question.line, fault.reason, fault.detail)
    return log.batch(_frame(polls))


def encode_polls(records: pl.DataFrame, campaign: Campaign) -> pl.Series:
    shares = [pl.col("shares").list.get(i).alias(id) for i, id in enumerate(campaign.party_ids)]
    return records.select(json=pl.struct(pl.exclude("shares"), *shares).struct.json_encode())[
        "json"
    ]


def _poll(question: Question, campaign: Campaign) -> Poll:
    fields, dates = question.fields, question.dates
    for name in DATES:
        if dates[name] is None and not is_missing(fields.get(name)):
            advice = (
                ": it needs a year"
                if period(fields[name], "2000") and not period(fields[name], None)
                else ""
            )
            raise Refused("unreadable date", f"{question.quote(name)} is not a date{advice}")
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
    shares = tuple(shares_in(question.shares, region, campaign, partial=True))
    if campaign.seats or campaign.coalitions:
        shares = _of_all_votes(shares, question)
    return Poll(
        region, start, end, published, fields.get("pollster"), round(size) if size else None, shares
    )


def _of_all_votes(shares: tuple[float | None, ...], question: Question) -> tuple[float | None, ...]:
    """Without the undecided, where the poll tells them from other parties' voters.

    What the shares then leave over is what a threshold must allow for.
    """
    stated = [name for name in ("other", "undecided") if not is_missing(question.fields.get(name))]
    if not stated or None in shares:
        return shares
    rest = number(question.fields[stated[0]].removesuffix("%"))
    if rest is None or not 0 <= rest < 100:
        raise Refused("unreadable share", f"{question.quote(stated[0])} is not from 0 to 100")
    total = sum(filter(None, shares))
    written = sum(
        number((text or "").removesuffix("%")) or 0 for text in dict(question.shares).values()
    )
    rest *= total / written  # it is a fraction if they were
    voters = total + rest if stated[0] == "other" else max(100 - rest, total)
    return tuple(share and round(100 * share / voters, 9) for share in shares)


def _one_a_survey(
    questions: list[Question], campaign: Campaign, log: RejectLog
) -> Iterator[tuple[int, Poll]]:
    """A survey may put several questions to the same people. Its best usable one stands for it."""

    def order(question: Question) -> tuple[bool, int]:
        return question.fields.get("reallocated", "").lower() == "true", rank(question)

    # Without an id, it takes a second population to show that two rows are one survey.
    ranks: dict[object, set[int]] = defaultdict(set)
    for question in questions:
        ranks[question.survey, question.dates["start"]].add(rank(question))
    surveys: dict[object, list[Question]] = defaultdict(list)
    for index, question in enumerate(questions):
        survey, dated = question.survey, (question.survey, question.dates["start"])
        several = "pollster" in question.fields and len(ranks[dated]) > 1
        surveys[survey if survey[0] else dated if several else index].append(question)
    for asked in surveys.values():
        usable, faults = [], []
        for question in sorted(asked, key=order):
            try:
                usable.append((question.line, _poll(question, campaign)))
            except Refused as error:
                faults.append((question.line, error.reason, error.detail))
        usable.sort(key=lambda entry: entry[1].shares.count(None))
        if usable:  # a question about other candidates is no fault of the survey
            faults = [fault for fault in faults if fault[1] != "missing share"]
        for fault in faults:
            log.reject(*fault)
        copies = [entry for entry in usable if entry[1] == usable[0][1]]
        if others := len(asked) - len(faults) - len(copies):
            log.skipped["another question of the same survey"] += others
            log.note(f"a survey is used once: {' before '.join(POPULATIONS)}, then as listed")
        yield from copies


def _once(polls: list[tuple[int, Poll]], log: RejectLog) -> list[Poll]:
    lines: dict[Poll, int] = {}
    copies, pairs = [], []
    alike: dict[object, list[Poll]] = defaultdict(list)
    for line, poll in polls:
        if poll in lines:
            log.skipped["copy"] += 1
            copies.append(f"{log.place(lines[poll])} and {log.place(line)}")
        else:
            lines[poll] = line
            alike[poll.pollster, poll.region, poll.sample_size, poll.shares].append(poll)
    name_pairs(log, "the same poll, which is counted once", copies)
    for group in alike.values():
        for one, other in pairwise(sorted(group, key=lambda poll: poll.end)):
            if (other.end - one.end).days <= 1:
                pairs.append(f"{log.place(lines[one])} and {log.place(lines[other])}")
    name_pairs(log, "a likely duplicate, and both were kept", pairs)
    return list(lines)


def _frame(polls: list[Poll]) -> pl.DataFrame:
    return pl.DataFrame([(*poll[:-1], list(poll.shares)) for poll in polls], POLLS, orient="row")
