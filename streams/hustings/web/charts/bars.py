"""Charts with a row for each name."""

from collections.abc import Mapping

from hustings.web.charts import MUTED, PAPER, Spec, category, colour, layer, number, tooltip

LABEL = {"type": "text", "align": "left", "dx": 5, "aria": False}
KEY = "Bars are 90% intervals."
ROOM = {"left": 2, "top": 4, "right": 14, "bottom": 4}


def bars(name: str, value: str, format: str, colours: Mapping[str, str] | None = None) -> Spec:
    """Labelled bars from zero, in the colour of each row's party if there are colours."""
    x = number(value) | {"axis": None}
    hue = colour("party", colours) if colours else {"value": MUTED}
    bar = layer({"type": "bar", "height": {"band": 0.72}}, x=x, color=hue)
    label = layer(LABEL, x=x, text=number(value) | {"format": format})
    shared = {"y": category(name), "tooltip": tooltip(name, **{value: format})}
    return {"height": {"step": 24}, "padding": ROOM, "encoding": shared, "layer": [bar, label]}


def paired(
    name: str, value: str, format: str, by: str, colours: Mapping[str, str], rows: int
) -> Spec:
    """For each name, a bar for each value of `by`."""
    x = number(value) | {"axis": None}
    shared = {
        "y": category(name) | {"scale": {"paddingInner": 0.25}},
        "yOffset": {"field": by, "type": "nominal", "scale": {"domain": list(colours)}},
        "tooltip": tooltip(name, by, **{value: format}),
    }
    bar = layer({"type": "bar"}, x=x, color=colour(by, colours))
    label = layer(LABEL | {"fontSize": 11}, x=x, text=number(value) | {"format": format})
    step = 18 if rows <= 12 else 13
    return {"height": {"step": step}, "padding": ROOM, "encoding": shared, "layer": [bar, label]}


def intervals(
    value: str,
    format: str,
    colours: Mapping[str, str],
    mark: float | None = None,
    title: str | None = None,
    name: str = "party",
) -> Spec:
    """For each name a dot on its range from `low` to `high`, against a line at `mark`."""
    x, hue = number(value, format.replace(".1", ".1~"), title), colour("party", colours)
    x["scale"] = {"zero": False, "nice": False, "padding": 20}
    x["axis"] |= {"labelExpr": "datum.label == '+0' ? '0' : datum.label", "labelFlush": False}
    x["axis"] |= {"labelSeparation": 8}
    y = category(name)
    tips = tooltip(name, **dict.fromkeys((value, "low", "high"), format))
    spread = {"type": "rule", "strokeWidth": 8, "opacity": 0.35}
    dot = {"type": "point", "filled": True, "size": 120, "opacity": 1}
    label: Spec = {"type": "text", "dy": -14, "fontWeight": "bold", "aria": False}
    label["text"] = {"expr": f"replace(format(datum.{value}, '{format}'), /^[+−]0\\.0$/, '0.0')"}
    halo = label | {"stroke": PAPER, "strokeWidth": 4, "strokeJoin": "round"}
    layers = [
        layer(spread, x=x | {"field": "low"}, x2={"field": "high"}, y=y, color=hue),
        layer(halo, x=x, y=y),
        layer(dot, x=x, y=y, color=hue, tooltip=tips),
        layer(label, x=x, y=y),
    ]
    if mark is not None:
        layers.insert(1, layer({"type": "rule", "color": MUTED, "aria": False}, x={"datum": mark}))
    step = max(36, min(70, 220 // max(1, len(colours)))) if name == "party" else 36
    return {"height": {"step": step}, "padding": ROOM, "layer": layers}
