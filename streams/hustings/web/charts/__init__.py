"""Chart forms as plain Vega-Lite. Importing Altair would take longer than a small backtest."""

from collections.abc import Mapping
from typing import Any, TypeAlias

Spec: TypeAlias = dict[str, Any]
"""Vega-Lite. Users' text goes into data and scale domains, never into an expression."""

INK, MUTED, FAINT, PAPER, ALARM = "#1b1f24", "#5b6470", "#e4e6ea", "#ffffff", "#b3261e"
WASH, PALE, GREY = "#f1f3f5", "#c4c9d0", "#8d96a1"
DARK = {INK: "#e8eaed", MUTED: "#a3abb5", FAINT: "#30363d", PAPER: "#14171b", ALARM: "#ff8a80"}
DARK |= {WASH: "#21262c", PALE: "#565e68", GREY: "#79828d"}
# The four darkest of the parties' usual colours, which would look like others if only lightened.
DARK |= {"#222222": "#dddddd", "#770066": "#ff4fd8", "#663300": "#d9b38c", "#774455": "#7fd4e8"}
"""`static/charts.js` swaps these in a specification, so no colour may go into an expression."""
THEME: Spec = {
    "font": "-apple-system, 'Segoe UI', Roboto, Helvetica, Arial, sans-serif",
    "background": PAPER,
    "view": {"stroke": None},
    "axis": {
        "domain": False,
        "ticks": False,
        "gridColor": FAINT,
        "labelColor": MUTED,
        "labelFontSize": 12,
        "labelPadding": 6,
        "labelLimit": 165,
        "titleColor": MUTED,
        "titleFontSize": 12,
        "titleFontWeight": "normal",
    },
    "axisBand": {"labelColor": INK, "labelFontSize": 13},
    "legend": {"orient": "bottom", "labelColor": MUTED, "labelFontSize": 12, "title": None},
    "title": {"anchor": "start", "frame": "group", "offset": 16, "color": INK, "fontSize": 18}
    | {"subtitleColor": MUTED, "subtitleFontSize": 13, "subtitlePadding": 6},
    "text": {"fontSize": 12, "color": INK},
    "line": {"strokeWidth": 2.25, "strokeJoin": "round"},
}


def number(field: str, format: str | None = None, title: str | None = None, **scale: Any) -> Spec:
    """A numeric channel, with an axis if it has a format."""
    channel: Spec = {"field": field, "type": "quantitative"}
    if format:
        channel["axis"] = {"format": format, "title": title, "tickCount": 5}
    return channel | ({"scale": scale} if scale else {})


def category(field: str) -> Spec:
    """An axis of names, in the order of the rows."""
    return {"field": field, "type": "nominal", "sort": None, "axis": {"title": None}}


def colour(field: str, colours: Mapping[str, str]) -> Spec:
    """The page draws the legend, because its own text wraps on a phone."""
    scale = {"domain": list(colours), "range": list(colours.values())}
    return {"field": field, "type": "nominal", "scale": scale, "legend": None}


def tooltip(*texts: str, **formats: str) -> list[Spec]:
    return [{"field": field, "type": "nominal"} for field in texts] + [
        {"field": field, "type": "quantitative", "format": format}
        for field, format in formats.items()
    ]


def layer(mark: Spec, where: str | None = None, **encoding: Any) -> Spec:
    return {"mark": mark, "encoding": encoding, "transform": [{"filter": where}] if where else []}
