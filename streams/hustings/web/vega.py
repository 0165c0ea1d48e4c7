"""Vega, Vega-Lite and Vega-Embed as one script, taken from vl-convert and never from a network."""

from pathlib import Path

VEGA_LITE = "6.4"
BUILT = Path(__file__).parent / "static" / f"vega-lite-{VEGA_LITE}.js"
"""Written by `hatch_build.py` when the package is built or installed, since it takes seconds."""


def vega_script() -> str:
    return BUILT.read_text("utf-8") if BUILT.exists() else bundle()


def bundle() -> str:
    import vl_convert

    return vl_convert.javascript_bundle(vl_version=VEGA_LITE)  # type: ignore[call-arg]
