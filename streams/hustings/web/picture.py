"""A figure or a table that stands alone, with its title, legend, notes and source.

`static/charts.js` makes the same pictures in the page, where a report has no server to ask.
"""

import json
from collections.abc import Mapping
from dataclasses import dataclass
from textwrap import wrap

import polars as pl

from hustings.errors import InputError
from hustings.web.charts import MUTED, THEME, Spec, layer
from hustings.web.results_view import ResultsView, as_day
from hustings.web.views import VIEWS, credit, offered
from hustings.web.views.event import event
from hustings.web.widgets import Control, Figure, Table, View, to_rows

FRAME: Spec = {"width": 640, "padding": 20, "titleCharacters": 62, "noteCharacters": 100}
FRAME["legend"] = {"columns": 4, "symbolOpacity": 1}
NOTE = {"type": "text", "align": "left", "baseline": "top", "color": MUTED, "lineHeight": 16}
FOOT = layer(NOTE, x={"value": 0}, y={"value": {"expr": "height + 50"}}, text={"field": "lines"})


@dataclass(frozen=True)
class Selection:
    """A widget of a view, under the reader's choices."""

    view: View
    widget: Figure | Table
    choices: Mapping[str, str]

    @property
    def filters(self) -> dict[str, tuple[str, str]]:
        """The value and the label of each choice that applies to the widget."""
        ignored = getattr(self.widget, "ignores", ())
        return {
            control.name: _option(control, self.choices.get(control.name))
            for control in self.view.controls
            if control.kind in ("select", "slider")
            and control.name in self.widget.data
            and control.name not in ignored
        }

    @property
    def rows(self) -> pl.DataFrame:
        matches = (
            pl.col(name).cast(pl.String).fill_null(value) == value
            for name, (value, _) in self.filters.items()
        )
        return self.widget.data.filter(True, *matches)

    @property
    def title(self) -> str:
        labels = ", ".join(label for _, label in self.filters.values())
        return self.widget.title + f" ({labels})" * bool(labels)

    @property
    def whom(self) -> str:
        whom, rows = self.widget.whom, self.rows
        if "{users}" not in whom or "users" not in rows or rows.is_empty():
            return whom
        if "kind" in rows:
            rows = rows.filter(pl.col("kind").is_in(["estimate", "provisional"]))
        today = rows.filter(pl.col("day") == pl.col("day").last())
        users = (today.unique("region") if "region" in today else today.tail(1))["users"].sum()
        is_open = "kind" in today and "provisional" in today["kind"]
        counted = whom.replace("{users}", f"{users:,}") + " (provisional)" * is_open
        return counted if users else "The head count is withheld"


def pictures(results: ResultsView) -> dict[str, tuple[View, Figure | Table]]:
    """Every figure and table by its id, with its view."""
    views = [VIEWS[name](results) for name in offered(results)]
    return {w.id: (v, w) for v in views for w in v.widgets if isinstance(w, Figure | Table)}


def select(results: ResultsView, name: str, choices: Mapping[str, str]) -> Selection:
    """Raises `InputError` for a name or a choice that is not on offer."""
    if name not in (found := pictures(results)):
        raise InputError(f'no chart "{name}"; there are: {", ".join(found) or "none"}')
    (view, widget), choices = found[name], dict(choices)
    for control in view.controls:
        if control.kind == "page" and "day" in choices:
            view = event(results, as_day(_option(control, choices.pop("day"))[0]))
            if not (same := [w for w in view.widgets if isinstance(w, Figure) and w.id == name]):
                raise InputError(f'chart "{name}" has too little to go on for that day')
            widget = same[0]
    filters = {control.name for control in view.controls if control.kind in ("select", "slider")}
    if unknown := choices.keys() - filters:
        raise InputError(f'chart "{name}" offers no choice of {unknown.pop()}')
    return Selection(view, widget, choices)


def picture(results: ResultsView, selection: Selection) -> Spec:
    """As Vega-Lite, with its data."""
    widget, legend = selection.widget, getattr(selection.widget, "legend", None)

    def with_legend(node: Spec) -> Spec:
        named = legend and node.get("type") == "nominal" and "legend" in node
        return node | {"legend": FRAME["legend"]} if named else node

    chart = json.loads(json.dumps(widget.spec), object_hook=with_legend)
    size = {"aspect": 0.6, "width": 0} | chart.pop("usermeta", {})
    chart.pop("padding", None)
    outer = {name: chart.pop(name) for name in ("height", "projection", "params") if name in chart}
    whom, characters = selection.whom, FRAME["noteCharacters"]
    notes = [*wrap(widget.key, characters), *wrap(credit(results), characters)]
    return {
        "width": max(FRAME["width"], size["width"]),
        "height": min(FRAME["width"] * size["aspect"], 520),
        "padding": FRAME["padding"],
        **outer,
        "title": {
            "text": wrap(selection.title, FRAME["titleCharacters"]),
            "subtitle": wrap(whom[:1].upper() + whom[1:], characters),
        },
        "data": {"name": "rows"},
        "layer": [chart, FOOT | {"data": {"values": [{"lines": notes}]}}],
        "datasets": {"rows": to_rows(selection.rows), "shapes": results.shapes},
        "config": THEME | {"legend": THEME["legend"] | {"orient": "top"}},
    }


def _option(control: Control, wanted: str | None) -> tuple[str, str]:
    """By its value or its label."""
    wanted = wanted or control.value or control.options[0][0]
    if found := [o for side in (0, 1) for o in control.options if o[side] == wanted]:
        return found[0]
    values = ", ".join(value for value, _ in control.options)
    raise InputError(f'no {control.label.lower()} "{wanted}"; there are: {values}')
