"""A race in words that claim no more than its estimates allow."""

from collections.abc import Mapping, Sequence
from statistics import NormalDist
from typing import Any

from hustings.web.results_view import SOURCES, ResultsView, spell
from hustings_models.election import INTERVAL

PROBABLE = 0.75
REACH = NormalDist().inv_cdf(PROBABLE) / NormalDist().inv_cdf((1 + INTERVAL) / 2)
"""The part of two intervals' reach that a probable lead covers, if one's gain is the other's
loss. That is the cautious case."""
CAVEATS = {
    "visits": "a browsing panel, calibrated on polls",
    "posts": "accounts that post, who are not the electorate",
}


def dateline(results: ResultsView, estimate: Mapping[str, Any]) -> str:
    state = " (provisional)" if estimate["kind"] == "provisional" else ""
    source = CAVEATS.get(estimate["source"], estimate["source"])
    if estimate["source"] == "combined":
        movers = " and ".join(SOURCES[name].lower() for name in results.movers)
        source = f"the polls and the movement in the {movers}"
    source = "the polls alone" if results.polls_only(estimate["source"]) else source
    return f"Estimates for {spell(estimate['day'])}{state}, from {source}."


def chance(chance: float) -> str:
    """No estimate is a certainty."""
    return "over 99%" if chance > 0.99 else "under 1%" if chance < 0.01 else f"{chance:.0%}"


def majority(coalitions: Sequence[Mapping[str, Any]]) -> str:
    """Which coalition would govern. The likeliest comes first.

    >>> left, right = {"coalition": "Left"}, {"coalition": "Right"}
    >>> majority([left | {"majority": 0.6}, right | {"majority": 0.4}])
    'Left and Right too close to call'
    >>> majority([left | {"majority": 0.8}, right | {"majority": 0.2}])
    'Left favoured to win a majority'
    """
    first = coalitions[0]
    likely = [each["coalition"] for each in coalitions if each["majority"] >= PROBABLE]
    if len(likely) > 1:
        return f"{', '.join(likely[:-1])} and {likely[-1]} would each probably have a majority"
    if likely:
        return f"{likely[0]} favoured to win a majority"
    if first["majority"] <= 1 - PROBABLE:
        who = "No coalition likely" if coalitions[1:] else f"{first['coalition']} unlikely"
        return f"{who} to win a majority"
    if coalitions[1:] and coalitions[1]["majority"] > 1 - PROBABLE:
        return f"{first['coalition']} and {coalitions[1]['coalition']} too close to call"
    return f"A majority for {first['coalition']} too close to call"


def race(standings: Sequence[Mapping[str, Any]], favourite: str | None = None) -> str:
    """`standings` has the leader first. The `favourite` is a party that will probably win.

    >>> reds = {"party": "Reds", "share": 0.52, "low": 0.49}
    >>> blues = {"party": "Blues", "share": 0.48, "high": 0.51}
    >>> race([reds, blues])
    'Reds probably ahead of Blues by 4.0 points'
    >>> race([reds, blues], favourite="Blues")
    'Reds probably ahead of Blues by 4.0 points in votes, but Blues favoured to win'
    """
    first, *others = standings
    if not others:
        return f"{first['party']} unopposed"
    second = others[0]
    leader, rival, lead = first["party"], second["party"], first["share"] - second["share"]
    half_width = first["share"] - first["low"] + second["high"] - second["share"]
    if lead > half_width:
        words = f"{leader} ahead of {rival} by {100 * lead:.1f} points"
    elif lead > REACH * half_width:
        words = f"{leader} probably ahead of {rival} by {100 * lead:.1f} points"
    elif favourite:
        return f"{leader} and {rival} close in votes, but {favourite} favoured to win"
    else:
        return f"{leader} and {rival} too close to call"
    if favourite in (None, leader):
        return words
    return f"{words} in votes, but {favourite} favoured to win"
