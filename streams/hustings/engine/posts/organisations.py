import polars as pl


def organisation(records: pl.DataFrame) -> pl.Series:
    return pl.repeat(None, records.height, dtype=pl.Float32, eager=True)
