"""The chart library's script. It comes from vl-convert, so nothing is fetched from a network."""

import os
from contextlib import suppress
from pathlib import Path

import vl_convert

VEGA_LITE = "6.4"
BUILT = Path(__file__).parent / "static" / f"vega-lite-{VEGA_LITE}.js"
"""Written by `hatch_build.py` when the package is built or installed."""


def vega_script() -> str:
    return BUILT.read_text("utf-8") if BUILT.exists() else _cached()


def bundle() -> str:
    """Takes seconds."""
    return vl_convert.javascript_bundle(vl_version=VEGA_LITE)  # type: ignore[call-arg]


def _cached() -> str:
    """For a checkout that was never installed."""
    cache = Path(os.environ.get("XDG_CACHE_HOME") or "~/.cache").expanduser() / "hustings"
    file = cache / f"vega-{vl_convert.get_vega_version()}-lite-{VEGA_LITE}.js"
    with suppress(OSError):
        return file.read_text("utf-8")
    script = bundle()
    with suppress(OSError):  # a read-only home costs time, not the report
        cache.mkdir(parents=True, exist_ok=True)
        draft = file.with_suffix(f".{os.getpid()}")
        draft.write_text(script, "utf-8")
        draft.replace(file)
    return script
