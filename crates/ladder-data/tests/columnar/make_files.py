"""Writes the files in files/, as pandas, Polars and PyArrow save them.

Run it with those three installed. Each file in files/bars holds the same four bars, and its name
says how its times are stored.
"""

import datetime as dt
import warnings
from decimal import Decimal
from pathlib import Path
from typing import Any

import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.feather
import pyarrow.parquet

FILES = Path(__file__).parent / "files"
ZONES = {"naive": None, "utc": "UTC", "newyork": "America/New_York", "india": "+05:30"}
# New York's clocks go forward between the second and the third.
TIMES = [dt.datetime(2024, 3, day, 14, 30) for day in (7, 8, 11, 12)]
BARS: dict[str, list[Any]] = {
    "Open": [100.125, 101.5, 0.1 + 0.2, 1234.567],
    "High": [102.0, 103.25, 1.5, 1e17],
    "Low": [99.0, 100.001, 1e-7, 1234.5],
    "Close": [101.5, 102.75, 1 / 3, 1240.0],
    "Volume": [1000, 0, 12, 5_000_000_000],
}


def with_pandas(place: str, unit: Any, zone: str) -> Any:
    times = pd.DatetimeIndex(TIMES).as_unit(unit)
    if zone != "naive":
        times = times.tz_localize("UTC").tz_convert(ZONES[zone])
    frame = pd.DataFrame(BARS, index=times.rename(None if place == "unnamed" else "Date"))
    return frame.reset_index() if place == "column" else frame


def with_polars(unit: Any, zone: str) -> Any:
    times = pl.Series(TIMES).cast(pl.Datetime(unit))
    if name := ZONES[zone]:
        times = times.dt.replace_time_zone("UTC").dt.convert_time_zone(name)
    return pl.DataFrame({"time": times, **BARS})


def bars(folder: Path) -> None:
    for place, unit, zone, packing in [
        ("index", "ns", "newyork", "snappy"),
        ("unnamed", "s", "naive", "gzip"),
        ("column", "ms", "utc", "zstd"),
        ("unnamed", "us", "india", "lz4"),
        ("column", "ns", "naive", "brotli"),
        ("index", "us", "utc", None),
    ]:
        path = folder / f"pandas-{place}-{unit}-{zone}-{packing or 'none'}.parquet"
        with_pandas(place, unit, zone).to_parquet(path, compression=packing)
    for place, unit, zone, packing in [
        ("index", "s", "newyork", "lz4"),
        ("column", "ms", "naive", "zstd"),
        ("unnamed", "ns", "utc", "uncompressed"),
    ]:
        path = folder / f"pandas-{place}-{unit}-{zone}-{packing}.feather"
        with_pandas(place, unit, zone).to_feather(path, compression=packing, chunksize=3)

    cases: list[tuple[str, str, Any]] = [
        ("us", "newyork", "zstd"),
        ("ms", "naive", "lz4"),
        ("ns", "utc", "uncompressed"),
    ]
    for unit, zone, how in cases:
        frame, stem = with_polars(unit, zone), f"polars-{unit}-{zone}-{how}"
        frame.write_parquet(folder / f"{stem}.parquet", compression=how, row_group_size=2)
        frame.write_ipc(folder / f"{stem}.feather", compression=how)
    with_polars("us", "newyork").write_ipc_stream(folder / "polars-us-newyork-stream.arrows")
    apart = pl.DataFrame({"date": [t.date() for t in TIMES], "time": [t.time() for t in TIMES]})
    apart.hstack(pl.DataFrame(BARS)).write_parquet(folder / "polars-apart-naive-zstd.parquet")

    layered = with_pandas("index", "ns", "naive")
    layered.columns = pd.MultiIndex.from_product([list(BARS), ["SPY"]], names=["Price", "Ticker"])
    layered.reset_index().to_parquet(folder / "pandas-layered-naive-snappy.parquet")


def types(folder: Path) -> None:
    nanoseconds = [1_700_000_000_000_000_001, 1_700_000_000_123_456_789]
    frame = pl.DataFrame(
        {
            "time": pl.Series(nanoseconds).cast(pl.Datetime("ns", "UTC")),
            "symbol": pl.Series(["SPY", "SPY"], dtype=pl.Categorical),
            "close": pl.Series([Decimal("1.500"), Decimal("0.007")], dtype=pl.Decimal(9, 3)),
            "single": pl.Series([0.1, None], dtype=pl.Float32),
            "small": pl.Series([None, -128], dtype=pl.Int8),
            "large": pl.Series([2**64 - 1, 0], dtype=pl.UInt64),
            "flag": [True, False],
            "spelled": ["1.25", None],
            "unbounded": [1.0, float("inf")],
            "levels": [[1, 2], [3]],
            "pair_of": [{"a": 1}, {"a": 2}],
            "raw": [b"1", b"2"],
            "held": [dt.timedelta(days=1), dt.timedelta(days=2)],
        }
    )
    frame.write_parquet(folder / "types.parquet")
    frame.write_ipc(folder / "types.feather")

    layers = pd.MultiIndex.from_product([["Close", "Open"], ["SPY", "QQQ"]])
    days = pd.date_range("2024-03-07", periods=2, name="Date")
    tickers = pd.DataFrame([[1.0, 2.0, 3.0, 4.0], [5.0, 6.0, 7.0, 8.0]], index=days, columns=layers)
    tickers.to_parquet(folder / "tickers.parquet")

    closes = {"close": [1.5, 2.5]}
    for name, step in [("days", "D"), ("hours", "h")]:
        periods = pd.period_range("1972-03-07", periods=2, freq=step, name="date")
        pd.DataFrame(closes, index=periods).to_parquet(folder / f"periods-{name}.parquet")
    apart = {
        "date": pa.array([dt.date(1972, 3, 7), dt.date(1972, 3, 8)], pa.date64()),
        "time": pa.array([0, 0], pa.time32("s")),
    }
    pyarrow.feather.write_feather(pa.table(apart | closes), folder / "date64.feather")


def refused(folder: Path) -> None:
    table = pa.table({"close": [1.5, -2.5]})
    pyarrow.parquet.write_table(table, folder / "negative.parquet")
    with warnings.catch_warnings(action="ignore"):
        pyarrow.feather.write_feather(table, folder / "version-1.feather", version=1)
    times = pa.array([0, 1], pa.timestamp("s", "Mars/Olympus"))
    pyarrow.feather.write_feather(table.append_column("time", times), folder / "mars.feather")


if __name__ == "__main__":
    for write in (bars, types, refused):
        (FILES / write.__name__).mkdir(parents=True, exist_ok=True)
        write(FILES / write.__name__)
