"""Writes expected.tsv: synthetic bars, then what TA-Lib gives on them under the matching rule.

Run it with TA-Lib installed (see xtask/peers/requirements.txt). A cell is empty during warm-up.
"""

import math
import random
from pathlib import Path

import numpy as np
import talib
from numpy.typing import NDArray

BARS = 90

Series = NDArray[np.float64]


def synthetic_bars() -> dict[str, Series]:
    """A walk in half points, so that equal closes and equal moves up and down both occur."""
    dice = random.Random(1)

    def halves(least: int, most: int) -> float:
        return (least + math.floor(dice.random() * (most - least + 1))) / 2

    rows, close = [], 100.0
    for _ in range(BARS):
        start = close + halves(-2, 2)
        close = start + halves(-5, 5)
        high, low = max(start, close) + halves(1, 3), min(start, close) - halves(0, 3)
        rows.append((start, high, low, close, 100 * halves(1, 20)))
    names = ["open", "high", "low", "close", "volume"]
    return dict(zip(names, np.array(rows).T.copy(), strict=True))


def indicators(bars: dict[str, Series]) -> dict[str, Series]:
    high, low, close = bars["high"], bars["low"], bars["close"]
    upper, _, lower = talib.BBANDS(close, 20, 2.5, 2.5)
    return {
        "sma(close, 10)": talib.SMA(close, 10),
        "sum(close, 7)": talib.SUM(close, 7),
        "wma(close, 9)": talib.WMA(close, 9),
        "ema(close, 12)": talib.EMA(close, 12),
        "rma(close, 12)": talib.RMA(close, 12),
        "ema(rsi(close, 5), 4)": talib.EMA(talib.RSI(close, 5), 4),
        "std(close, 8)": talib.STDDEV(close, 8),
        "bb_upper(close, 20, 2.5)": upper,
        "bb_lower(close, 20, 2.5)": lower,
        "highest(high, 6)": talib.MAX(high, 6),
        "lowest(low, 6)": talib.MIN(low, 6),
        "change(close, 4)": talib.MOM(close, 4),
        "pct_change(close, 4)": talib.ROCP(close, 4),
        "roc(close, 4)": talib.ROC(close, 4),
        "rsi(close, 2)": talib.RSI(close, 2),
        "rsi(close, 14)": talib.RSI(close, 14),
        "atr(1)": talib.TRANGE(high, low, close),
        "atr(14)": talib.ATR(high, low, close, 14),
        "stoch(5)": talib.STOCHF(high, low, close, 5, 1)[0],
        "adx(2)": talib.ADX(high, low, close, 2),
        "adx(14)": talib.ADX(high, low, close, 14),
        "vwma(close, 10)": talib.VWMA(close, bars["volume"], 10),
        "hma(close, 16)": talib.HMA(close, 16),
        "wma(2 * wma(close, floor(7/2)) - wma(close, 7), floor(sqrt(7)))": talib.HMA(close, 7),
        "hl2": talib.MEDPRICE(high, low),
        "hlc3": talib.TYPPRICE(high, low, close),
        "ohlc4": talib.AVGPRICE(bars["open"], high, low, close),
        "true_range": talib.TRANGE(high, low, close),
        "exp(close / 100)": talib.EXP(close / 100),
        "dema(close, 8)": talib.DEMA(close, 8),
        "tema(close, 8)": talib.TEMA(close, 8),
        "kama(close, 2)": talib.KAMA(close, 2),
        "kama(close, 10)": talib.KAMA(close, 10),
        "cci(14)": talib.CCI(high, low, close, 14),
        "willr(14)": talib.WILLR(high, low, close, 14),
        "mfi(14)": talib.MFI(high, low, close, bars["volume"], 14),
        "plus_di(14)": talib.PLUS_DI(high, low, close, 14),
        "minus_di(5)": talib.MINUS_DI(high, low, close, 5),
        "aroon_up(14)": talib.AROON(high, low, 14)[1],
        "aroon_down(14)": talib.AROON(high, low, 14)[0],
        "obv": talib.OBV(close, bars["volume"]),
        "sar(0.02, 0.2)": talib.SAR(high, low, 0.02, 0.2),
        "sar(0.3, 0.1)": talib.SAR(high, low, 0.3, 0.1),
        "linreg(close, 9)": talib.LINEARREG(close, 9),
        "slope(close, 9)": talib.LINEARREG_SLOPE(close, 9),
        "correl(close, volume, 12)": talib.CORREL(close, bars["volume"], 12),
        "r2(close, 12)": talib.CORREL(close, np.arange(float(BARS)), 12) ** 2,
    }


def main() -> None:
    bars = synthetic_bars()
    columns = bars | indicators(bars)
    lines = ["\t".join(columns)]
    for row in zip(*columns.values(), strict=True):
        lines.append("\t".join("" if math.isnan(value) else f"{value:.12g}" for value in row))
    Path(__file__).with_name("expected.tsv").write_text("\n".join(lines) + "\n")


if __name__ == "__main__":
    main()
