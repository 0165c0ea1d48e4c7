"""Regions in the colour of a party: on a map where there is one, or else as a sorted list."""

from collections.abc import Mapping
from itertools import pairwise

from hustings.web.blocks import Spec
from hustings.web.charts import FAINT, INK, MUTED, bars, colour, layer, number, tooltip
from hustings.web.geography import Shape, aspect

SHADES = [0.2, 0.42, 0.68, 1]


def by_region(shapes: list[Shape], colours: Mapping[str, str], steps: tuple[int, ...]) -> Spec:
    """Rows have `region`, its `name`, a `party`, its `points`, and `people` in words."""
    tips = tooltip("name", "party", "people", points=".1f")
    if not shapes:
        ranked = bars.bars("name", "points", ".1f", colours)
        ranked["encoding"]["tooltip"] = tips
        ranked["encoding"]["y"]["sort"] = {"field": "points", "op": "max", "order": "descending"}
        ranked["layer"][0]["mark"]["cursor"] = "pointer"
        return ranked
    names = [f"under {steps[0]}", *(f"{a}–{b}" for a, b in pairwise(steps)), f"{steps[-1]}+ points"]
    step = " + ".join(f"(datum.points >= {points})" for points in steps)
    shade = {
        "field": "step",
        "type": "ordinal",
        "scale": {"type": "ordinal", "domain": names, "range": SHADES},
        "legend": {"symbolType": "square", "symbolFillColor": MUTED, "symbolStrokeWidth": 0},
    }
    tiles = "label" in shapes[0]
    outline = {"type": "geoshape", "stroke": "white", "strokeWidth": 2.5 if tiles else 0.6}
    shape = {"field": "shape", "type": "geojson"}
    known = {"data": {"name": "shapes"}}
    layers = [
        known | layer(outline | {"fill": FAINT, "fillOpacity": 0.4, "aria": False}),
        layer(
            outline | {"cursor": "pointer"},
            shape=shape,
            fill=colour("party", colours),
            opacity=shade,
            tooltip=tips,
        ),
    ]
    if tiles:
        ink = {
            "condition": {"test": f"datum.points >= {steps[-1]}", "value": "white"},
            "value": INK,
        }
        text = {"type": "text", "fontWeight": "bold", "cursor": "pointer", "aria": False}
        at: Spec = {"longitude": number("shape.x"), "latitude": number("shape.y")}
        layers.append(layer(text, **at, text={"field": "shape.label"}, color=ink, tooltip=tips))
    return {
        "usermeta": {"aspect": aspect(shapes)},
        "projection": {"type": "identity"},
        "transform": [
            {"lookup": "region", "from": known | {"key": "region"}, "as": "shape"},
            {"filter": "datum.shape"},
            {"calculate": f"{names}[{step}]", "as": "step"},
        ],
        "layer": layers,
    }
