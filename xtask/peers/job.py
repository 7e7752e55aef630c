"""What both of the suite's peers are given, and the TA-Lib indicators that they share."""

import math
from functools import cache
from typing import NamedTuple

import numpy as np
import talib
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Indices = NDArray[np.intp]
Result = tuple[Indices, dict[str, Floats]]
"""The places of the points that are returned, and each metric's values for them."""

FEE = 0.0002
HMA_FEE = 0.00045
TOP = 20


class Job(NamedTuple):
    workload: str
    points: Floats
    bars_per_year: float
    open: Floats
    high: Floats
    low: Floats
    close: Floats


class Indicators:
    """Each distinct indicator of the closes, computed once."""

    def __init__(self, close: Floats) -> None:
        self.sma = cache(lambda n: talib.SMA(close, int(n)))
        self.rsi = cache(lambda n: talib.RSI(close, int(n)))
        self.std = cache(lambda n: talib.STDDEV(close, int(n)))
        self.wma = cache(lambda n: talib.WMA(close, n) if n > 1 else close)

    def hulls(self, length: float) -> tuple[Floats, Floats]:
        half, root, quarter, sixth = (
            max(1, round(bars)) for bars in (length / 2, math.sqrt(length), length / 4, length / 6)
        )
        hma = talib.WMA(2 * self.wma(half) - self.wma(int(length)), root)
        return hma, talib.WMA(3 * self.wma(sixth) - self.wma(quarter) - self.wma(half), half)
