"""Keeps data frames in memory up to a budget, and in temporary files beyond it."""

from itertools import count
from pathlib import Path
from tempfile import TemporaryDirectory

import polars as pl

BUDGET_BYTES = 64 << 20


class Spill:
    def __init__(self, budget_bytes: int = BUDGET_BYTES) -> None:
        self._room = budget_bytes
        self._folder = TemporaryDirectory(prefix="hustings-")
        self._numbers = count()

    def keep(self, frame: pl.DataFrame) -> pl.DataFrame | Path:
        self._room -= int(frame.estimated_size())
        if self._room >= 0:
            return frame
        file = Path(self._folder.name, f"{next(self._numbers)}.arrow")
        frame.write_ipc(file, compression="lz4")
        return file

    @staticmethod
    def load(kept: pl.DataFrame | Path) -> pl.DataFrame:
        return pl.read_ipc(kept.read_bytes()) if isinstance(kept, Path) else kept

    def close(self) -> None:
        self._folder.cleanup()
