"""From frames and arrays to typed columns. The reader then finds their roles, as for Parquet."""

import datetime as dt
import sys
from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from ladder._errors import InputError
from ladder._zones import zone_name

TIME_UNITS = ("s", "ms", "us", "ns")
# No frame has this many rows, and dates such as 20200102 and epoch times are all larger.
LEAST_TIME_NUMBER = 10_000_000


class Column(NamedTuple):
    name: str
    kind: str
    """`float`, `int`, `bool` or `text`, `date` for days in milliseconds, or the unit of a time."""
    values: Any
    zone: str | None = None


def columns_of(data: object) -> list[Column]:
    polars = sys.modules.get("polars")
    if polars and isinstance(data, polars.DataFrame | polars.LazyFrame):
        return [
            left_out(one.name, "[nested]", len(one))
            if one.dtype.is_nested()
            else column(one.name, one)
            for one in data.lazy().collect().get_columns()
        ]
    if isinstance(data, pd.Series):
        data = data.to_frame("close" if data.name is None else data.name)
    if isinstance(data, Mapping) and any(isinstance(one, pd.Series) for one in data.values()):
        data = aligned(data)
    if isinstance(data, pd.DataFrame):
        return index_columns(data.index) + [column(name, values) for name, values in data.items()]
    if isinstance(data, Mapping):
        return [column(name, values) for name, values in data.items()]
    if isinstance(data, np.ndarray) and data.dtype.names:
        return [column(name, data[name]) for name in data.dtype.names]
    if isinstance(data, np.ndarray) or (polars and isinstance(data, polars.Series)):
        return [column("close", data)]
    raise TypeError(
        "the data must be a pandas or Polars frame, a dict of arrays or a path, "
        f"and is a {type(data).__name__}"
    )


def aligned(data: Mapping[Any, Any]) -> pd.DataFrame:
    """Series go together by their labels, as they do everywhere in pandas."""
    try:
        return pd.DataFrame(dict(data))
    except ValueError as error:
        raise InputError(f"the frame: its columns do not line up: {error}") from None


def index_columns(index: pd.Index) -> list[Column]:
    """Each level of the index, but for one that only numbers the rows."""
    levels = (index.get_level_values(level) for level in range(index.nlevels))
    return [
        column("" if level.name is None else level.name, level)
        for level in levels
        if level.name is not None
        or not pd.api.types.is_numeric_dtype(level.dtype)
        or (len(level) > 0 and level.min() >= LEAST_TIME_NUMBER)
    ]


def column(label: object, values: Any) -> Column:
    # The reader knows layered names in the form that pandas stores them in.
    name = str(tuple(map(str, label))) if isinstance(label, tuple) else str(label)
    zone = getattr(getattr(values, "dtype", None), "time_zone", None)
    if isinstance(values, pd.Series | pd.Index):
        values = values.array
    if isinstance(values, pd.arrays.PeriodArray):
        values = values.to_timestamp()
    if isinstance(values, pd.api.extensions.ExtensionArray):
        values, zone = from_pandas(values)
    elif isinstance(values, np.ma.MaskedArray):
        values = np.ma.filled(values.astype(float), np.nan)
    elif hasattr(values, "to_numpy"):
        values = values.to_numpy()
    try:
        values = np.asarray(values)
    except ValueError as error:
        raise InputError(f"the frame, column `{name}`: {error}") from None
    if values.ndim != 1:
        raise InputError(f"the frame, column `{name}`: its shape {values.shape} is not flat")
    return from_numpy(name, values, zone)


def from_pandas(values: Any) -> tuple[Any, str | None]:
    """An array that NumPy can hold, with times in UTC, and their zone."""
    if values.dtype.kind == "M":
        times = pd.DatetimeIndex(values)
        if times.tz is None:
            return times.to_numpy(), None
        zone = zone_name(times.tz)
        # As text, each time still has its offset.
        return (times.tz_convert(None).to_numpy() if zone else times.astype(object)), zone
    if values.dtype.kind in "biuf" and not isinstance(values, pd.arrays.NumpyExtensionArray):
        has_holes = values.isna().any()
        return (values.to_numpy(float, na_value=np.nan) if has_holes else values.to_numpy()), None
    return values, None


def from_numpy(name: str, values: Any, zone: str | None) -> Column:
    kind = values.dtype.kind
    if kind == "M":
        unit, step = np.datetime_data(values.dtype)
        if unit in ("Y", "M", "W", "D"):
            return Column(name, "date", packed(values, "M8[ms]").view(np.int64))
        if unit not in TIME_UNITS or step != 1:
            unit = "s" if unit in ("h", "m") else "ns"
        return Column(name, unit, packed(values, f"M8[{unit}]").view(np.int64), zone)
    if kind == "b":
        return Column(name, "bool", packed(values, np.uint8))
    if kind == "i" or (kind == "u" and values.max(initial=0) <= np.iinfo(np.int64).max):
        return Column(name, "int", packed(values, np.int64))
    if kind in "uf":
        return Column(name, "float", packed(values, np.float64))
    if kind == "m":
        return left_out(name, "[duration]", len(values))
    return Column(name, "text", texts(values.tolist(), pd.isna(values).tolist()))


def left_out(name: str, what: str, rows: int) -> Column:
    """Text, of which the reader makes a note."""
    return Column(name, "text", [what] * rows)


def packed(values: Any, dtype: Any) -> Any:
    return np.require(values, dtype, ["C_CONTIGUOUS", "ALIGNED"])


def texts(values: Iterable[object], missing: Iterable[bool]) -> list[str | None]:
    def text(value: object) -> str:
        if isinstance(value, bytes):
            return value.decode(errors="replace")
        return value.isoformat() if isinstance(value, dt.date | dt.time) else str(value)

    return [
        None if is_missing else value if isinstance(value, str) else text(value)
        for value, is_missing in zip(values, missing, strict=True)
    ]
