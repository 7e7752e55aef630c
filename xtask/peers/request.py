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


class Prices(NamedTuple):
    open: Floats
    high: Floats
    low: Floats
    close: Floats
    volume: Floats
    """Empty where the bars have none."""


class Request(NamedTuple):
    strategy: str
    points: Floats
    metrics: list[str]
    top: int | None
    """The number of rows to keep, by their Sharpe ratio."""
    bars_per_year: float
    prices: Prices


class Indicators:
    """Each distinct indicator, computed once."""

    def __init__(self, prices: Prices) -> None:
        _, high, low, close, volume = prices
        self.close = close
        self.sma = cache(lambda n: talib.SMA(close, int(n)))
        self.ema = cache(lambda n: talib.EMA(close, int(n)))
        self.wma = cache(lambda n: talib.WMA(close, n) if n > 1 else close)
        self.rsi = cache(lambda n: talib.RSI(close, int(n)))
        self.std = cache(lambda n: talib.STDDEV(close, int(n)))
        self.atr = cache(lambda n: talib.ATR(high, low, close, int(n)))
        self.highest = cache(lambda n: talib.MAX(high, int(n)))
        self.lowest = cache(lambda n: talib.MIN(low, int(n)))
        turnover = cache(lambda: close * volume)
        self.vwma = cache(
            lambda n: divide(talib.SUM(turnover(), int(n)), talib.SUM(volume, int(n)))
        )
        self.zscore = cache(
            lambda n: divide(close - talib.SMA(close, int(n)), talib.STDDEV(close, int(n)))
        )

    def hulls(self, length: float, longest: float) -> tuple[Floats, Floats]:
        half, root, quarter, sixth = (
            max(1, round(bars)) for bars in (length / 2, math.sqrt(length), length / 4, length / 6)
        )
        # Keeping an average that no other length reads would only cost fresh memory.
        is_shared = length <= round(longest / 2)
        whole = self.wma(int(length)) if is_shared else talib.WMA(self.close, int(length))
        hma = talib.WMA(2 * self.wma(half) - whole, root)
        return hma, talib.WMA(3 * self.wma(sixth) - self.wma(quarter) - self.wma(half), half)


def divide(a: Floats, b: Floats) -> Floats:
    """Overwrites `a`. As in Ladder's rules, division by 0 gives 0."""
    with np.errstate(divide="ignore", invalid="ignore"):
        a /= b
    a[b == 0] = 0
    return a
