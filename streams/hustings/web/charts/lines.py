"""Charts of time."""

from collections.abc import Mapping
from datetime import date

from hustings.web.charts import (
    ALARM,
    MUTED,
    PAPER,
    WASH,
    Spec,
    colour,
    layer,
    marks,
    number,
    tooltip,
)
from hustings.web.charts.marks import DAY_MS, milliseconds

ESTIMATED = "(datum.kind == 'estimate' || datum.kind == 'provisional')"
LABEL_PIXELS, MAX_LABELS = 16, 12
TICK_PIXELS = 64


def shares(
    colours: Mapping[str, str],
    span: tuple[date, date],
    kinds: set[str],
    height: int,
    reach: tuple[float, float] | None = None,
    events: marks.Events = (),
) -> Spec:
    """Rows are of the kinds estimate, provisional, average, poll and alert.

    Bands end at `reach`.
    """
    y, hue = number("share", ".1~%", zero=False), colour("party", colours)
    if reach and "alert" in kinds:  # room for its mark
        reach = reach[0] - (reach[1] - reach[0]) * LABEL_PIXELS / height, reach[1]
    if reach:
        y["scale"] |= {"domain": reach, "nice": False, "padding": 6}
    tips = tooltip("day", "party", "kind", share=".1%", low=".1%", high=".1%", users=",")
    target = {"type": "point", "filled": True, "opacity": 0, "size": 160, "aria": False}
    layers = [
        *marks.events(events, span),
        layer(_band(colours), ESTIMATED, y=y | {"field": "low"}, y2={"field": "high"}, color=hue),
        layer(target, ESTIMATED, y=y, tooltip=tips),
    ]
    if "poll" in kinds:
        layers.append(marks.polls(y, hue))
    if "average" in kinds:
        thin = {"type": "line", "strokeDash": [6, 4], "strokeWidth": 1.25}
        layers.append(layer(thin, "datum.kind == 'average'", y=y, color=hue))
    layers.append(layer({"type": "line"}, "datum.kind == 'estimate'", y=y, color=hue))
    if "provisional" in kinds:
        dashes = {"type": "line", "strokeDash": [2, 3], "strokeWidth": 1.5}
        ring = {"type": "point", "fill": PAPER, "opacity": 1, "size": 55}
        layers.append(layer(dashes, ESTIMATED, y=y, color=hue))
        layers.append(layer(ring, "datum.kind == 'provisional'", y=y, stroke=hue, tooltip=tips))
    if "alert" in kinds:
        layers += marks.alerts(height - 6)
    return _over_days([*layers, _last_values(hue, height, reach)], height, span)


def daily(
    field: str,
    format: str,
    by: str,
    colours: Mapping[str, str],
    span: tuple[date, date] | None = None,
    events: marks.Events = (),
    banded: bool = False,
    **scale: object,
) -> Spec:
    """A line for each value of `by`. `events` need the `span` of the days.

    If `banded`, it lies on a band from `low` to `high`.
    """
    y, hue = number(field, format, None, **scale), colour(by, colours)
    dots = {"type": "point", "filled": True, "size": 14, "opacity": 1, "aria": False}
    tips = tooltip("day", by, **{field: ".1%" if format.endswith("%") else format})
    layers = [layer({"type": "line"}, y=y, color=hue), layer(dots, y=y, color=hue, tooltip=tips)]
    if banded:
        layers.insert(
            0, layer(_band(colours), y=y | {"field": "low"}, y2={"field": "high"}, color=hue)
        )
    return _over_days([*marks.events(events, span), *layers] if span else layers, 220)


def hourly(has_gaps: bool) -> Spec:
    """Events from `hour` to `until`, with the hours that are a `gap` shaded."""
    x, x2 = time_axis("hour"), {"field": "until"}
    tips = tooltip("local_time", events=",")
    gaps = layer({"type": "rect", "color": ALARM, "opacity": 0.3}, "datum.gap", x=x, x2=x2)
    area = {"type": "area", "color": MUTED, "interpolate": "step-after", "tooltip": True}
    events = layer(area, x=x, y=number("events", ",d"), tooltip=tips)
    return {"height": 150, "layer": [gaps, events] if has_gaps else [events]}


def shaded(first: date, last: date) -> Spec:
    """A layer to put behind a chart of days."""
    once = {"data": {"values": [{"date": milliseconds(first), "until": milliseconds(last)}]}}
    return once | layer({"type": "rect", "color": WASH, "aria": False}, x2={"field": "until"})


def time_axis(field: str, span: tuple[date, date] | None = None) -> Spec:
    """In UTC, so that a day keeps its date wherever the reader is."""
    scale: Spec = {"type": "utc"}
    if span:
        first, last = ({"expr": str(milliseconds(day))} for day in span)
        scale |= {"domainMin": first, "domainMax": last}
    # Vega's own ticks jump from weeks to months, which can leave a phone with one.
    start, end = (f"time(domain('x')[{side}]) / {DAY_MS}" for side in (0, 1))
    room = f"max(1, ceil(({end} - {start}) * {TICK_PIXELS} / max(width, {TICK_PIXELS})))"
    step = f"({room} > 2 ? 7 * ceil({room} / 7) : {room})"
    days = f"floor({end}) * {DAY_MS}, {start} * {DAY_MS} - 1, -{step} * {DAY_MS}"
    axis = {
        "title": None,
        "grid": False,
        "ticks": True,
        "domain": True,
        "domainColor": MUTED,
        "tickColor": MUTED,
        "values": {"expr": f"reverse(sequence({days}))"},
        "labelFlush": False,
        "labelExpr": "utcFormat(datum.value, '%-d %b')",
    }
    return {"field": field, "type": "temporal", "scale": scale, "axis": axis}


def _band(colours: Mapping[str, str]) -> Spec:
    return {
        "type": "area",
        "opacity": 0.16 if len(colours) < 5 else 0.07,
        "clip": True,
        "aria": False,
    }


def _over_days(layers: list[Spec], height: int, span: tuple[date, date] | None = None) -> Spec:
    return {
        "height": height,
        "transform": [{"calculate": "toDate(datum.day)", "as": "date"}],
        "encoding": {"x": time_axis("date", span)},
        "layer": layers,
    }


def _last_values(hue: Spec, height: int, reach: tuple[float, float] | None) -> Spec:
    """The top lines' last values, each pushed down just enough to clear the one above."""

    def over_all(**fields: str) -> Spec:
        sums = [{"op": op, "field": field, "as": f"{op}_{field}"} for field, op in fields.items()]
        return {"joinaggregate": sums}

    extent = reach[1] - reach[0] if reach else "(datum.max_top - datum.min_bottom)"
    gap = f"{extent} * {LABEL_PIXELS / height} * datum.place"
    by_share = [{"field": "share", "order": "descending"}, {"field": "party"}]
    return {
        "transform": [
            {"filter": "isValid(datum.share)"},
            {"calculate": "datum.high || datum.share", "as": "top"},
            {"calculate": "datum.low || datum.share", "as": "bottom"},
            over_all(top="max", bottom="min"),
            {"filter": ESTIMATED},
            over_all(date="max"),
            {"filter": "datum.date == datum.max_date"},
            {"window": [{"op": "row_number", "as": "place"}], "sort": by_share},
            {"filter": f"datum.place <= {MAX_LABELS}"},
            {"calculate": f"datum.share + {gap}", "as": "raised"},
            {"window": [{"op": "min", "field": "raised", "as": "ceiling"}], "sort": by_share},
            {"calculate": f"datum.ceiling - {gap}", "as": "at"},
            {"filter": f"datum.at >= {reach[0] if reach else 0}"},
        ],
        "mark": {
            "type": "text",
            "text": {"expr": "format(datum.share, '.1%') + (width > 600 ? ' ' + datum.party : '')"},
            "limit": 180,
            "align": "left",
            "dx": 8,
            "fontWeight": "bold",
            "fontSize": 13,
        },
        "encoding": {"y": number("at"), "color": hue},
    }
