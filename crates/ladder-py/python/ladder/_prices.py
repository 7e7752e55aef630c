"""Checked bars, and what is needed to show them again as the user had them."""

import datetime as dt
import os
from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ladder import _engine
from ladder._errors import InputError, tell
from ladder._frames import TIME_UNITS, columns_of
from ladder._keywords import Data
from ladder._progress import Bar
from ladder._settings import Settings
from ladder._zones import zone_named

FRAME_NAME = "the frame"
LOST_CLOCK = (
    "the times are now in UTC, since their offset changes and no zone is named; "
    "pass tz= here, or to a strategy that reads the clock"
)


@dataclass(frozen=True)
class Prices:
    bars: _engine.Bars
    paths: tuple[str, ...]
    zone: str | None
    """The zone that a keyword names."""
    frame_zones: tuple[str | None, ...] = ()
    """That of each of a frame's columns of times. Times that had none get none back."""

    @staticmethod
    def load(data: Data, settings: Settings) -> "Prices":
        """With the bars of the other symbols."""
        if settings.needs_a_universe and is_by_symbol(data):
            prices = Prices.of_symbols(data, settings)
        elif is_by_symbol(data) or (is_paths(data) and not settings.needs_a_universe):
            raise InputError("several symbols need `positions`, `weight` or `pool`")
        else:
            prices = Prices.read(data, FRAME_NAME, settings.texts, settings)
        others = []
        for name, other in settings.others.items():
            try:
                own = Prices.read(other, name, _engine.for_others(settings.texts), settings)
            except InputError as error:
                raise InputError(f"`others[{name!r}]` cannot be read: {error}") from None
            others.append((name, own.bars))
        prices = replace(prices, bars=prices.bars.with_others(others))
        tell(prices.bars.notes)
        return prices

    @staticmethod
    def of_symbols(data: Mapping[Any, Data], settings: Settings) -> "Prices":
        texts = settings.for_call("read").texts
        each = {
            str(name): Prices.read(own, str(name), texts, settings) for name, own in data.items()
        }
        bars = _engine.Bars.of_symbols([(name, own.bars) for name, own in each.items()])
        return replace(each[min(each)], bars=bars, paths=())

    @staticmethod
    def read(data: Data, frame_name: str, texts: "_engine.Texts", settings: Settings) -> "Prices":
        zone = settings.flags.get("tz") or settings.flags.get("file-tz")
        how = texts, settings.options
        with Bar(settings, "reading", unit=None) as bar:
            if isinstance(data, str | os.PathLike) or is_paths(data):
                paths = tuple(map(os.path.expanduser, data if is_paths(data) else [data]))
                return Prices(_engine.Bars.of_files(paths, *how, bar), paths, zone)
            columns = columns_of(data)
            bars = _engine.Bars.of_frame(frame_name, columns, *how, bar)
        zones = tuple(one.zone for one in columns if one.kind in ("date", *TIME_UNITS))
        return Prices(bars, (), zone, zones)

    @property
    def name(self) -> str:
        return (
            f"{len(self.paths)} files" if len(self.paths) > 1 else "".join(self.paths) or FRAME_NAME
        )

    @property
    def code(self) -> str:
        """What stands for the data in a call."""
        return (
            repr(self.paths[0] if len(self.paths) == 1 else list(self.paths))
            if self.paths
            else "data"
        )

    @cached_property
    def index(self) -> pd.Index:
        """The bars' times on their own clock where pandas can name it, or else their numbers."""
        if (times := self.bars.times()) is None:
            return pd.RangeIndex(len(self.bars), name="bar")
        naive = pd.DatetimeIndex(np.frombuffer(times[0], "M8[ns]"), name="time")
        in_utc = naive.tz_localize("UTC")
        if self.zone and times[2]:
            dates = naive + pd.to_timedelta(np.frombuffer(times[1], np.int32), "s")
            is_first = np.ones(len(dates), bool)
            return dates.tz_localize(zone_named(self.zone), is_first, "shift_forward").rename(
                "time"
            )
        if self.zone:
            return in_utc.tz_convert(zone_named(self.zone))
        first_offset = dt.timedelta(seconds=int(self.offsets[0]))
        for zone in self.frame_zones:
            if zone is None and not self.offsets.any():
                return naive
            if zone and in_utc[0].tz_convert(zone_named(zone)).utcoffset() == first_offset:
                return in_utc.tz_convert(zone_named(zone))
        return in_utc.tz_convert(dt.timezone(first_offset) if len(self.offsets) == 1 else dt.UTC)

    @cached_property
    def offsets(self) -> NDArray[np.int32]:
        """Each offset from UTC that the source has."""
        times = self.bars.times()
        return pd.unique(np.frombuffer(times[1] if times else b"", np.int32))

    def on_clock(self, in_utc: pd.Index) -> pd.Index:
        """Some bars' times, which name no zone, as the index has them."""
        if (times := self.bars.times()) is None:
            return in_utc
        return self.index[np.frombuffer(times[0], "M8[ns]").searchsorted(in_utc.to_numpy())]

    def frame(self) -> pd.DataFrame:
        is_named = self.zone or any(self.frame_zones)
        notes = [LOST_CLOCK] if len(self.offsets) > 1 and not is_named else []
        tell(notes)
        columns = {name: np.frombuffer(values) for name, values in self.bars.columns()}
        frame = pd.DataFrame(columns, index=self.index, copy=False)
        frame.attrs["notes"] = self.bars.notes + notes
        return frame


def is_paths(data: Data) -> bool:
    is_list = isinstance(data, list | tuple) and len(data) > 0
    return is_list and all(isinstance(one, str | os.PathLike) for one in data)


def is_by_symbol(data: Data) -> bool:
    """Whether it is a dict with a whole frame or a path for each symbol, and not one of columns."""
    values = data.values() if isinstance(data, Mapping) else ()
    return any(
        isinstance(one, str | os.PathLike | Mapping) or hasattr(one, "columns") for one in values
    )
