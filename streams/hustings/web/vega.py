"""Vega-Lite, as a script for the page and as a renderer. Both come from vl-convert, offline."""

from html import escape
from pathlib import Path
from typing import Any

VEGA_LITE = "6.4"
BUILT = Path(__file__).parent / "static" / f"vega-lite-{VEGA_LITE}.js"
"""Written by `hatch_build.py` when the package is built or installed, since it takes seconds."""
FORMATS = ".png", ".svg", ".html"
HTML = """<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>{title}</title>
<style>svg {{ max-width: 100%; height: auto; }}</style>
{svg}
</html>
"""


def vega_script() -> str:
    return BUILT.read_text("utf-8") if BUILT.exists() else bundle()


def bundle() -> str:
    import vl_convert

    return vl_convert.javascript_bundle(vl_version=VEGA_LITE)  # type: ignore[call-arg]


def render(spec: dict[str, Any], format: str, title: str) -> bytes:
    """In one of `FORMATS`. The HTML holds the SVG, and needs no script."""
    import vl_convert

    svg = vl_convert.vegalite_to_svg(spec, VEGA_LITE, allowed_base_urls=[])
    if format == ".png":
        return vl_convert.svg_to_png(svg, scale=2)
    return (HTML.format(title=escape(title), svg=svg) if format == ".html" else svg).encode()
