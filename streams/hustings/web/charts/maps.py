"""Regions in the colour of a party: on a map where there is one, or else as a sorted list.

Rows have `region`, its `name`, a `party`, its `points`, and `people` in words.
"""

from collections.abc import Mapping
from itertools import pairwise

from hustings.web.charts import FAINT, INK, MUTED, PAPER, Spec, bars, colour, layer, number, tooltip
from hustings.web.geography import Shape, aspect

SIZES = 0.2, 0.42, 0.68, 1.0
CERTAINTIES = {"could be chance": 0.18, "suggestive": 0.45, "clear": 1.0}
TIPS = tooltip("name", "party", "people", points=".1f")


def by_size(shapes: list[Shape], colours: Mapping[str, str], steps: tuple[int, ...]) -> Spec:
    """A deeper colour for more points."""
    if not shapes:
        return _ranked(colours)
    names = [f"under {steps[0]}", *(f"{a}–{b}" for a, b in pairwise(steps)), f"{steps[-1]}+ points"]
    step = " + ".join(f"(datum.points >= {points})" for points in steps)
    spec = _map(shapes, colours, _shade("step", dict(zip(names, SIZES, strict=True))))
    spec["transform"].append({"calculate": f"{names}[{step}]", "as": "step"})
    return spec


def by_certainty(shapes: list[Shape], colours: Mapping[str, str]) -> Spec:
    """A deeper colour for more `certainty`, since the largest moves are those of small samples."""
    shade = _shade("certainty", CERTAINTIES)
    if shapes:
        return _map(shapes, colours, shade, numbered=True)
    spec = _ranked(colours)
    spec["layer"][0]["encoding"]["opacity"] = shade
    return spec


def _shade(field: str, opacities: Mapping[str, float]) -> Spec:
    return {
        "field": field,
        "type": "ordinal",
        "scale": {"type": "ordinal", "domain": list(opacities), "range": list(opacities.values())},
        "legend": {"symbolType": "square", "symbolFillColor": MUTED, "symbolStrokeWidth": 0},
    }


def _ranked(colours: Mapping[str, str]) -> Spec:
    spec = bars.bars("name", "points", ".1f", colours)
    spec["encoding"]["tooltip"] = TIPS
    spec["encoding"]["y"]["sort"] = {"field": "points", "op": "max", "order": "descending"}
    bar, label = spec["layer"]
    bar["mark"]["cursor"] = "pointer"
    named = {"expr": "format(datum.points, '.1f') + ' ' + datum.party"}
    label["mark"] = label["mark"] | {"text": named, "limit": 100}
    del label["encoding"]["text"]
    return spec


def _map(
    shapes: list[Shape], colours: Mapping[str, str], shade: Spec, numbered: bool = False
) -> Spec:
    tiles = "label" in shapes[0]
    outline = {"type": "geoshape", "stroke": PAPER, "strokeWidth": 2.5 if tiles else 0.6}
    known = {"data": {"name": "shapes"}}
    layers = [
        known | layer(outline | {"fill": FAINT, "fillOpacity": 0.4, "aria": False}),
        layer(
            outline | {"cursor": "pointer"},
            shape={"field": "shape", "type": "geojson"},
            fill=colour("party", colours),
            opacity=shade,
            tooltip=TIPS,
        ),
    ]
    return {
        "usermeta": {"aspect": aspect(shapes)},
        "projection": {"type": "identity"},
        "params": [{"name": "paper", "value": PAPER}],
        "transform": [
            {"lookup": "region", "from": known | {"key": "region"}, "as": "shape"},
            {"filter": "datum.shape"},
        ],
        "layer": layers + (_labels(shade["field"], numbered) if tiles else []),
    }


def _labels(shade: str, numbered: bool) -> list[Spec]:
    """Each tile's code, in the colour of the paper where that stands out more than ink."""
    depth = f"pow(contrast(scale('fill', datum.party), paper), scale('opacity', datum.{shade}))"
    text = {"type": "text", "cursor": "pointer", "aria": False}
    at: Spec = {"longitude": number("shape.x"), "latitude": number("shape.y"), "tooltip": TIPS}
    at["color"] = {"condition": {"test": f"{depth} > 4", "value": PAPER}, "value": INK}
    code = text | {"fontWeight": "bold"}
    if not numbered:
        return [layer(code, **at, text={"field": "shape.label"})]
    size = {"fontSize": {"expr": "width < 450 ? 10 : 12"}}
    return [
        layer(code | size | {"baseline": "bottom"}, **at, text={"field": "shape.label"}),
        layer(
            text | size | {"baseline": "top", "dy": 1},
            **at,
            text=number("points") | {"format": ".1f"},
        ),
    ]
