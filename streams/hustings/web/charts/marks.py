"""What is marked on a chart of days besides its lines: events, polls and alerts."""

from collections.abc import Sequence
from datetime import date
from typing import TypeAlias

from hustings.web.charts import ALARM, INK, MUTED, PAPER, Spec, layer, tooltip

Events: TypeAlias = Sequence[tuple[date, str]]
"""Days and their names, in order."""
DAY_MS = 86_400_000
LANES, LANE_PIXELS = 6, 13
PHONE_CHARACTERS = 42
"""So many fit across a phone's plot."""


def events(events: Events, span: tuple[date, date]) -> list[Spec]:
    """A rule for each, named above the plot.

    A name claims a part of the width in the lowest lane where that is free, and is cut to fit it.
    So no two names meet at any width. One that finds no lane is left to its tooltip.
    """
    first, last = span
    rows: list[Spec] = []
    claims: list[list[tuple[float, float]]] = [[] for _ in range(LANES)]
    for day, name in (event for event in events if first <= event[0] <= last):
        at = (day - first).days / max(1, (last - first).days)
        room = min(0.5, (len(name) + 2) / PHONE_CHARACTERS)
        late = at + room > 1
        start, end = (at - room, at) if late else (at, at + room)
        free = (n for n, lane in enumerate(claims) if all(b <= start or end <= a for a, b in lane))
        if (lane := next(free, None)) is not None:
            claims[lane].append((start, end))
        place = {"date": milliseconds(day), "lane": lane, "room": room, "late": late}
        rows.append(place | {"day": str(day), "event": name})
    top = {"value": {"expr": f"-{LANE_PIXELS} * (datum.lane + 1)"}}
    text = {"type": "text", "color": INK, "fontSize": 11, "baseline": "top"}
    text |= {
        "limit": {"expr": "width * datum.room - 8"},
        "align": {"expr": "datum.late ? 'right' : 'left'"},
        "dx": {"expr": "datum.late ? -4 : 4"},
    }
    halo = text | {"stroke": PAPER, "strokeWidth": 4, "strokeJoin": "round", "aria": False}
    rule = {"type": "rule", "color": MUTED, "strokeDash": [3, 3], "y2": "height"}
    tips = tooltip("day", "event")
    names = (
        layer(mark, "isValid(datum.lane)", y=top, text={"field": "event"}, tooltip=tips)
        for mark in (halo, text)
    )
    layers = [layer(rule, y=top, tooltip=tips), *names]
    return [{"data": {"values": rows}, "layer": layers}] if rows else []


def polls(y: Spec, hue: Spec) -> Spec:
    """Dots that shrink and fade as they crowd, so that the lines stay in sight."""
    room = "width / datum.dots"
    dot = {"type": "point", "filled": True, "aria": False}
    dot |= {"size": {"expr": f"clamp(20 * {room}, 8, 36)"}}
    dot |= {"opacity": {"expr": f"clamp(0.3 * {room}, 0.25, 0.7)"}}
    tips = tooltip("day", "party", "note", share=".1%")
    dots = layer(dot, "datum.kind == 'poll'", y=y, color=hue, tooltip=tips)
    dots["transform"].append({"joinaggregate": [{"op": "count", "as": "dots"}]})
    return dots


def alerts(y: int) -> list[Spec]:
    """A triangle for each, with its `label` on whichever side has more room, if that is enough."""
    where, at = "datum.kind == 'alert'", {"y": {"value": y}, "tooltip": tooltip("day", "note")}
    flag = {"type": "point", "filled": True, "shape": "triangle-up", "size": 110, "opacity": 1}
    x = "scale('x', datum.date)"
    before = f"(datum.before ? ({x} - scale('x', datum.before)) / 2 : {x})"
    after = f"(datum.after ? (scale('x', datum.after) - {x}) / 2 : width - {x})"
    room = f"max({before}, {after}) - 10"
    text = {"type": "text", "color": ALARM, "fontSize": 11, "aria": False}
    text |= {
        "align": {"expr": f"{before} > {after} ? 'right' : 'left'"},
        "dx": {"expr": f"{before} > {after} ? -9 : 9"},
        "limit": {"expr": f"max({room}, 1)"},
        "opacity": {"expr": f"+({room} > 30)"},
    }
    labels = layer(text, where, **at, text={"field": "label"})
    neighbours = [{"op": "lag", "as": "before"}, {"op": "lead", "as": "after"}]
    order = [{"field": "date"}]
    labels["transform"].append(
        {"window": [each | {"field": "date"} for each in neighbours], "sort": order}
    )
    return [layer(flag | {"color": ALARM}, where, **at), labels]


def milliseconds(day: date) -> int:
    return (day - date(1970, 1, 1)).days * DAY_MS
