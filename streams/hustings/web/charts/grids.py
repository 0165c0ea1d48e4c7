"""Charts with a quantity, or a list of names, on both axes."""

from collections.abc import Mapping, Sequence

from hustings.web.charts import INK, MUTED, PAPER, WASH, Spec, colour, layer, number, tooltip

CHARACTER_PIXELS = 7
GREYS = [WASH, INK]  # any hue would look like a party's


def against(x: Spec, y: Spec, hue: Spec, tips: list[Spec], span: tuple[float, float]) -> Spec:
    """Dots that should lie on the diagonal."""
    x, y = (channel | {"scale": {"domain": span, "zero": False}} for channel in (x, y))
    ends = {"data": {"values": [{x["field"]: end, y["field"]: end} for end in span]}}
    diagonal = ends | layer({"type": "line", "color": MUTED, "strokeWidth": 1}, x=x, y=y)
    dots = {"type": "point", "filled": True, "size": 55, "opacity": 0.7}
    layers = [diagonal, layer(dots, x=x, y=y, color=hue, tooltip=tips)]
    return {"height": 280, "layer": layers}


def flows(parties: list[str]) -> Spec:
    """How many `users` went `from` one party `to` another."""

    def axis(field: str, **style: object) -> Spec:
        labels = {"title": field.capitalize(), "labelLimit": 90, **style}
        return {"field": field, "type": "nominal", "scale": {"domain": parties}, "axis": labels}

    across = axis("to", orient="top", labelAngle=0 if len(parties) < 6 else -45)
    shade = number("users", range=GREYS, zero=True) | {"legend": None}
    ink = {"condition": {"test": "datum.users > datum.most / 2", "value": PAPER}, "value": INK}
    return {
        "height": {"step": 44 if len(parties) < 6 else 30},
        "transform": [{"joinaggregate": [{"op": "max", "field": "users", "as": "most"}]}],
        "encoding": {
            "x": across,
            "y": axis("from"),
            "tooltip": tooltip("from", "to", "day", users=","),
        },
        "layer": [
            layer({"type": "rect", "stroke": PAPER, "strokeWidth": 2}, fill=shade),
            layer(
                {"type": "text", "opacity": {"expr": "+(bandwidth('x') > 28)"}},
                text=number("users") | {"format": ","},
                color=ink,
            ),
        ],
    }


def distances(days: list[str]) -> Spec:
    """The `distance` between each `day` and each `other`."""
    labels = {
        "title": None,
        "values": days[:: max(1, len(days) // 4)],
        "labelAngle": 0,
        "labelFontSize": 12,
        "labelColor": MUTED,
        "labelExpr": "utcFormat(toDate(datum.value), '%-d %b')",
    }
    x, y = ({"field": field, "type": "ordinal", "axis": labels} for field in ("day", "other"))
    shade = number("distance", range=GREYS, zero=False) | {
        "legend": {"format": ".3~f", "tickCount": 3}
    }
    tips = tooltip("day", "other", distance=".3f")
    cells = layer({"type": "rect", "aria": False}, x=x, y=y, fill=shade, tooltip=tips)
    return cells | {"usermeta": {"aspect": 0.7}}


def rounds(colours: Mapping[str, str]) -> Spec:
    """The share of labels `changed` in each `round`, with a line for each `version`."""
    x = number("round", "d", "Round", zero=False, nice=False)
    x["axis"] |= {"labelExpr": "datum.value % 1 ? '' : datum.label", "grid": False}
    line = layer(
        {"type": "line", "point": True},
        x=x,
        y=number("changed", ".1~%"),
        color=colour("fit", colours),
        detail=[{"field": field, "type": "nominal"} for field in ("version", "days")],
        tooltip=tooltip("day", "round", changed=".2%"),
    )
    return line | {"height": 300}


def table(columns: Sequence[tuple[str, str, str]], lengths: Sequence[int]) -> Spec:
    """A table as a picture. Each column has room for its `length` in characters."""
    row = {"field": "row", "type": "ordinal", "axis": None}
    layers, left = [], 0.0
    for (name, heading, format), length in zip(columns, lengths, strict=True):
        room = (length + 2) / (sum(lengths) + 2 * len(lengths))
        x = {"value": {"expr": f"width * {left + room} - 8" if format else f"width * {left}"}}
        cell: Spec = {"type": "text", "align": "right" if format else "left", "fontSize": 13}
        cell |= {"limit": {"expr": f"width * {room} - 8"}}
        text = number(name) | {"format": format} if format else {"field": name}
        layers.append(layer(cell, f"isValid(datum.{name})", x=x, y=row, text=text))
        top = layer(cell | {"color": MUTED}, x=x, y={"value": -12}, text={"field": "heading"})
        layers.append(top | {"data": {"values": [{"heading": heading}]}})
        left += room
    numbered = [{"window": [{"op": "row_number", "as": "row"}]}]
    least = {"width": CHARACTER_PIXELS * sum(length + 2 for length in lengths)}
    return {"height": {"step": 22}, "usermeta": least, "transform": numbered, "layer": layers}
