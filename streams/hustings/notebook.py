"""A backtest for notebooks: paths or data frames in, frames and charts out."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from os import PathLike
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, Any, TypeAlias

import polars as pl
from msgspec.structs import replace

from hustings import backtesting
from hustings.campaign import Campaign, Method
from hustings.errors import InputError
from hustings.inputs import load_campaign
from hustings.results.outcome import Outcome
from hustings.web.picture import picture, pictures, select
from hustings.web.report import write_report
from hustings.web.results_view import ResultsView

if TYPE_CHECKING:
    import altair
    import pandas  # type: ignore[import-untyped]

File: TypeAlias = str | PathLike[str]
Data: TypeAlias = "File | pl.DataFrame | pandas.DataFrame"


@dataclass(frozen=True, repr=False)
class Backtest:
    _outcome: Outcome

    @property
    def estimates(self) -> pl.DataFrame:
        """As in `estimates.csv`."""
        return self._outcome.results.estimates

    @property
    def predictions(self) -> pl.DataFrame | None:
        """As in `truth-predictions.csv`; None without `truth`."""
        return self._outcome.predictions

    def confidences(self, source: str = "visits") -> pl.DataFrame:
        """`user, predicted` and a confidence per party, for everyone whom the source has seen."""
        if source not in self._outcome.confidences:
            raise InputError(f"no confidences for {source}: give its events, and confidences=True")
        return self._outcome.confidences[source]

    @property
    def alerts(self) -> pl.DataFrame:
        return pl.DataFrame(self._outcome.results.alerts, infer_schema_length=None)

    @property
    def tables(self) -> dict[str, pl.DataFrame]:
        return self._outcome.results.tables

    @property
    def summary(self) -> dict[str, Any]:
        return self._outcome.results.summary

    @property
    def charts(self) -> list[str]:
        """The names that `chart` takes."""
        return list(pictures(self._results))

    def chart(self, name: str | None = None, **choices: object) -> "altair.TopLevelMixin":
        """One of the report's charts; without a name, the first.

        `choices` stand in for the page's controls: `day`, `source`, `region` and `party`.
        """
        import altair

        chosen = {control: str(value) for control, value in choices.items()}
        selection = select(self._results, name or next(iter(self.charts), ""), chosen)
        return altair.Chart.from_dict(picture(self._results, selection))

    def write(self, folder: File) -> None:
        """The output folder, with its report."""
        self._outcome.write(Path(folder), write_report)

    @cached_property
    def _results(self) -> ResultsView:
        return ResultsView.of(self._outcome.results)


def backtest(
    campaign: File | Campaign,
    *,
    truth: "Data | None" = None,
    results: "Data | None" = None,
    method: Method | None = None,
    confidences: bool = False,
    **inputs: "Data | Sequence[Data]",
) -> Backtest:
    """Run a campaign as `hustings backtest` does.

    Give each source's `inputs` by its name, as `posts=` and `visits=`. A frame has the columns
    of the file. With `confidences`, those of every user are kept in the result.
    """
    if not isinstance(campaign, Campaign):
        campaign = load_campaign(Path(campaign))
    if method not in (None, "best", "paper"):
        raise InputError(f'method "{method}" is neither best nor paper')
    campaign = replace(campaign, method=method or campaign.method)
    with TemporaryDirectory() as folder:
        outcome = backtesting.backtest(
            campaign,
            truth=_file(truth, Path(folder, "truth.csv")),
            results=_file(results, Path(folder, "results.csv")),
            keep_users=False,
            report=backtesting.silent,
            confidences=confidences,
            **{name: _inputs(data) for name, data in inputs.items()},
        )
        return Backtest(outcome)


def _inputs(given: "Data | Sequence[Data]") -> list[Path | pl.DataFrame]:
    return [_input(data) for data in (given if isinstance(given, list | tuple) else [given])]


def _input(data: Any) -> Path | pl.DataFrame:
    return Path(data) if isinstance(data, str | PathLike) else pl.DataFrame(data)


def _file(data: "Data | None", spare: Path) -> Path | None:
    """Through a file, a frame meets the same checks."""
    table = None if data is None else _input(data)
    if not isinstance(table, pl.DataFrame):
        return table
    table.write_csv(spare)
    return spare
