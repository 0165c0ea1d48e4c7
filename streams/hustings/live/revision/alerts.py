"""A source's alerts after a revision: none is sent twice, and none stands that no longer holds."""

from collections.abc import Sequence
from datetime import date

from hustings.campaign import Campaign
from hustings.engine.shifts.alert import Alert, alert
from hustings_models.shifts.switching import LAGS


def from_seal(raised: Alert) -> bool:
    """The others go by the hour, or amend an alert. No revision raises them again."""
    return raised["kind"] not in ("early", "revision") and "hour" not in raised


def reconcile(
    campaign: Campaign,
    old: Sequence[Alert],
    sent: int,
    revised: Sequence[Alert],
    sealed: date,
    revision: int,
    shifts: Sequence[Alert] = (),
) -> tuple[list[Alert], list[Alert]]:
    """The new log, as those that have been sent and those that are owed.

    Of the `old` log the first `sent` have gone out. `revised` is what the seals now raise.
    `shifts` are the revised shift alerts, some of which release 0.1.0 had in its sources' logs.
    """
    kept = [a for a in old if not from_seal(a) or a["day"] > str(sealed)]
    amended = {_claim(a): a["status"] for a in old if a["kind"] == "revision"}
    before = {_claim(a): a for a in old if a["kind"] == "revision" or from_seal(a)}
    standing = {
        c: a for c, a in before.items() if amended.get(c) != "withdrawn" and a["day"] <= str(sealed)
    }
    now, used = {_claim(a): a for a in revised}, {claim[0] for claim in before}
    ended = (a for c, a in standing.items() if c not in {*now, *map(_claim, shifts)})
    notices = [
        *(_notice(campaign, a, "withdrawn", revision, _successor(a, shifts)) for a in ended),
        *(
            _notice(campaign, a, "raised", revision)
            for c, a in now.items()
            if c not in standing and a["id"] in used
        ),
    ]
    unsent = {a["id"] for a in old[sent:]}
    known = ({a["id"] for a in old} | used) - unsent
    log = [*revised, *kept, *notices]
    return [a for a in log if a["id"] in known], [a for a in log if a["id"] not in known]


def _claim(raised: Alert) -> tuple[str, str | None, str | None]:
    """An id names a day and a place, but not who gained there."""
    return raised.get("settles") or raised["id"], raised["party"], raised.get("from")


def _successor(ended: Alert, shifts: Sequence[Alert]) -> Alert | None:
    """The same move, now raised on another day or by other sources."""
    for shift in shifts:
        gap = date.fromisoformat(shift["since"]) - date.fromisoformat(ended["since"])
        if abs(gap.days) < LAGS and all(
            shift[k] == ended.get(k) for k in ("region", "party", "from")
        ):
            return shift
    return None


def _notice(
    campaign: Campaign, about: Alert, status: str, revision: int, successor: Alert | None = None
) -> Alert:
    text = about.get("said", about["text"])
    lead = "No longer holds" if status == "withdrawn" else "Holds"
    fields = {
        k: v for k, v in about.items() if k not in ("id", "campaign", "kind", "source", "day")
    }
    fields |= {"status": status, "revision": revision, "settles": _claim(about)[0], "said": text}
    fields |= {"about": about.get("about", about["kind"])}
    fields["text"] = f"{lead} after revision {revision}: {text}"
    if successor:  # which may be too old to be sent itself
        fields["replaced_by"] = successor["id"]
        fields["text"] = f"Replaced after revision {revision} by: {successor['text']}"
    return alert(campaign, "revision", about["source"], date.fromisoformat(about["day"]), **fields)
