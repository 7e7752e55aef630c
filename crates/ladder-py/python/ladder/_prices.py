"""Checked bars, and what is needed to show them again as the user had them."""

import datetime as dt
import os
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ladder import _engine
from ladder._errors import tell
from ladder._frames import TIME_UNITS, columns_of
from ladder._keywords import Data
from ladder._progress import Bar
from ladder._settings import Settings

FRAME_NAME = "the frame"
LOST_CLOCK = (
    "the times are now in UTC, since their offset changes and no zone is named; "
    "pass tz= here, or to a strategy that reads the clock"
)


@dataclass(frozen=True)
class Prices:
    bars: _engine.Bars
    path: str | None
    zone: str | None = None
    is_naive: bool = False
    """A frame's times that had no zone, and so get none back."""

    @staticmethod
    def load(data: Data, settings: Settings) -> "Prices":
        zone = settings.flags.get("tz") or settings.flags.get("file-tz")
        how = settings.texts, settings.options
        with Bar(settings, "reading", unit=None) as bar:
            if isinstance(data, str | os.PathLike):
                path = os.path.expanduser(data)
                prices = Prices(_engine.Bars.of_file(path, *how, bar), path, zone)
            else:
                columns = columns_of(data)
                bars = _engine.Bars.of_frame(FRAME_NAME, columns, *how, bar)
                times = next((c for c in columns if c.kind in ("date", *TIME_UNITS)), None)
                zone = zone or (times.zone if times else None)
                prices = Prices(bars, None, zone, is_naive=times is not None and zone is None)
        tell(prices.bars.notes)
        return prices

    @property
    def name(self) -> str:
        return self.path or FRAME_NAME

    @property
    def code(self) -> str:
        """What stands for the data in a call."""
        return "data" if self.path is None else repr(self.path)

    @cached_property
    def index(self) -> pd.Index:
        """The bars' times on their own clock where pandas can name it, or else their numbers."""
        if (times := self.bars.times()) is None:
            return pd.RangeIndex(len(self.bars), name="bar")
        naive = pd.DatetimeIndex(np.frombuffer(times[0], "M8[ns]"), name="time")
        if self.is_naive and not self.offsets.any():
            return naive
        seconds = int(self.offsets[0]) if len(self.offsets) == 1 else 0
        fixed = dt.timezone(dt.timedelta(seconds=seconds))
        return naive.tz_localize("UTC").tz_convert(self.zone.strip() if self.zone else fixed)

    @cached_property
    def offsets(self) -> NDArray[np.int32]:
        """Each offset from UTC that the source has."""
        times = self.bars.times()
        return pd.unique(np.frombuffer(times[1] if times else b"", np.int32))

    def times_of(self, bars: NDArray[np.int64]) -> pd.Index:
        """Each is NaT where the bars have no times."""
        if isinstance(self.index, pd.DatetimeIndex):
            return self.index[bars]
        return pd.DatetimeIndex(np.full(len(bars), "NaT", "M8[ns]"))

    def frame(self) -> pd.DataFrame:
        notes = [LOST_CLOCK] if len(self.offsets) > 1 and not self.zone else []
        tell(notes)
        columns = {name: np.frombuffer(values) for name, values in self.bars.columns()}
        frame = pd.DataFrame(columns, index=self.index, copy=False)
        frame.attrs["notes"] = self.bars.notes + notes
        return frame
