"""The output folder."""

import json
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import msgspec
import polars as pl

from hustings.errors import InputError
from hustings.results import ESTIMATES, Results
from hustings.results.gather import FORMAT
from hustings.versions import require_known

USERS, USERS_KEY = "users/users.msgpack", "users/key"
OPTIONAL = "truth-predictions.csv", USERS, USERS_KEY


def write_folder(results: Results, folder: Path) -> None:
    """Also removes what an earlier run left there, which would pass for this run's."""
    tables = folder / "tables"
    tables.mkdir(parents=True, exist_ok=True)
    for title in _summary(folder).get("tables", ()):
        for suffix in ("csv", "parquet"):
            (tables / f"{Path(title).name}.{suffix}").unlink(missing_ok=True)
    for name in OPTIONAL:
        (folder / name).unlink(missing_ok=True)
    write_csv(results.estimates, folder / "estimates.csv")
    for title, table in results.tables.items():
        write_csv(table, tables / f"{title}.csv")
        table.write_parquet(tables / f"{title}.parquet")
    write_lines(results.alerts, folder / "alerts.jsonl")
    summary = msgspec.json.encode(
        results.summary | {"tables": sorted(results.tables)}, enc_hook=_plain
    )
    (folder / "summary.json").write_bytes(msgspec.json.format(summary) + b"\n")


def is_output(folder: Path) -> bool:
    return bool(_summary(folder))


def read_folder(folder: Path) -> Results:
    summary = _summary(folder)
    if not summary:
        raise InputError(f"{folder}: not the output folder of a backtest or an export")
    try:
        estimates = pl.read_csv(folder / "estimates.csv", schema=ESTIMATES, glob=False)
        tables = {
            title: pl.read_parquet(folder / "tables" / f"{title}.parquet", glob=False)
            for title in summary.pop("tables")
        }
        alerts = msgspec.json.Decoder().decode_lines((folder / "alerts.jsonl").read_bytes())
    except (OSError, pl.exceptions.PolarsError, msgspec.DecodeError) as error:
        raise InputError(f"{folder}: {str(error).splitlines()[0]}") from None
    unescaped = pl.col(pl.String).str.replace(f"^'({_FORMULA})", "$1")
    return Results(summary, estimates.with_columns(unescaped), alerts=alerts, tables=tables)


_FORMULA = r"[=+\-@\t\r']"


def write_csv(table: pl.DataFrame, file: Path) -> None:
    """An apostrophe keeps a spreadsheet from running text that looks like a formula."""

    def escaped(text: pl.Expr) -> pl.Expr:
        return text.str.replace(f"^({_FORMULA})", "'$1")

    names = pl.select(escaped(pl.lit(pl.Series(table.columns, dtype=pl.String)))).to_series()
    if "user" in table.columns:  # about individuals, so for its owner alone
        file.touch(mode=0o600)
    table = table.with_columns(escaped(pl.col(pl.String)))
    table.rename(dict(zip(table.columns, names, strict=True))).write_csv(file, float_precision=6)


def write_lines(records: Iterable[Any], file: Path) -> None:
    with file.open("wb") as out:
        out.writelines(msgspec.json.encode(record, enc_hook=_plain) + b"\n" for record in records)


def _plain(number: Any) -> Any:
    """NumPy's numbers and arrays."""
    return number.tolist()


def _summary(folder: Path) -> dict[str, Any]:
    try:
        summary = json.loads((folder / "summary.json").read_bytes())
    except (OSError, ValueError):
        return {}
    if not (isinstance(summary, dict) and isinstance(summary.get("format"), int)):
        return {}
    require_known(summary["format"], FORMAT, folder)
    return summary
