"""Bundles the chart library when Hustings is built or installed, so that no report waits for it."""

import runpy
from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface


class BundleVega(BuildHookInterface):
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        vega = runpy.run_path(str(Path(self.root, "streams/hustings/web/vega.py")))
        vega["BUILT"].write_text(vega["bundle"](), "utf-8")
        build_data["artifacts"].append(vega["BUILT"].relative_to(self.root).as_posix())
