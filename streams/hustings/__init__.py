"""Hustings follows political preference through a campaign.

In a notebook, start with `hustings.backtest`.
"""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from hustings.notebook import Backtest, backtest

__all__ = ["Backtest", "backtest"]


def __getattr__(name: str) -> object:
    """Imported on first use, so that the command line starts at once."""
    if name not in __all__:
        raise AttributeError(f"module 'hustings' has no attribute {name!r}")
    from hustings import notebook

    return getattr(notebook, name)
