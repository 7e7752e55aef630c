"""The baseline's strategies with entry orders and moving stops, each as a Numba loop of its own.

Each waits in a tight loop while it is flat, and does its accounting only while it holds.
"""

import numpy as np
from baseline_loops import FAST, TIE, UNTRADED, Figures, Score, add_close, add_ruin, figures
from baseline_rules import Inputs, Numbers, Series
from numba import njit, uint64
from request import FEE, Floats, Indicators, Prices

Trade = tuple[float, float, float, float]
"""The trades so far, the sum of their moves, the cash and the units."""
FLAT = (0.0, 0.0, 1.0, 0.0)
ONE = np.uint64(1)

inline = njit(inline="always")


@inline
def enter(trade: Trade, side: float, price: float) -> Trade:
    trades, pnl, cash, _ = trade
    units = side * cash / (price * (1 + FEE))
    return trades, pnl, cash - units * price * (1 + side * FEE), units


@inline
def leave(trade: Trade, side: float, entry: float, price: float) -> Trade:
    trades, pnl, cash, units = trade
    pnl += side * (price - entry) / entry - 2 * FEE
    return trades + 1, pnl, cash + units * price * (1 - side * FEE), 0.0


@inline
def value(score: Score, trade: Trade, close: float) -> Score:
    return add_close(score, trade[2] + trade[3] * close, True)


@njit(**FAST)
def turtle_stops(prices: Prices, atr: Floats, series: Series, numbers: Numbers) -> Figures:
    (open_, high, low, close, _), (top, bottom, long_exit, short_exit) = prices, series
    trade, score, bar, bars = FLAT, UNTRADED, uint64(numbers[1]), uint64(len(close))
    while True:
        while (
            bar < bars
            and high[bar] < top[bar - ONE] * (1 - TIE)
            and low[bar] > bottom[bar - ONE] * (1 + TIE)
        ):
            bar += ONE
        if bar >= bars:
            return figures(trade[0], trade[1], score, len(close))
        before, start = bar - ONE, open_[bar]
        buy, sell = max(start, top[before]), min(start, bottom[before])
        is_long = high[bar] >= buy * (1 - TIE) and (
            low[bar] > sell * (1 + TIE) or buy - start <= start - sell + TIE * start
        )
        side, entry = (1.0, buy) if is_long else (-1.0, sell)
        stop = entry - side * numbers[0] * atr[before]
        trade, start = enter(trade, side, entry), entry
        while True:
            if is_long:
                level = max(stop, long_exit[bar - ONE])
                if low[bar] <= level * (1 + TIE):
                    trade = leave(trade, side, entry, min(start, level))
                    side = 0.0
            else:
                level = min(stop, short_exit[bar - ONE])
                if high[bar] >= level * (1 - TIE):
                    trade = leave(trade, side, entry, max(start, level))
                    side = 0.0
            if trade[2] + trade[3] * high[bar] <= 0:
                score, trade = add_ruin(score), (trade[0], trade[1], 0.0, 0.0)
            else:
                score = value(score, trade, close[bar])
            bar += ONE
            if side == 0 or bar == bars:
                break
            start = open_[bar]


@njit(**FAST)
def rsi2_limit(prices: Prices, atr: Floats, series: Series, numbers: Numbers) -> Figures:
    (open_, _, low, close, _), (trend, rsi, mean, _), (dip, k) = prices, series, numbers
    trade, score, bar, last = FLAT, UNTRADED, ONE, uint64(len(close) - 1)
    while True:
        while bar < last and not (
            rsi[bar] < dip
            and close[bar] > trend[bar]
            and close[bar] <= mean[bar] * (1 + TIE)
            and low[bar + ONE] <= close[bar] - k * atr[bar]
        ):
            bar += ONE
        if bar >= last:
            return figures(trade[0], trade[1], score, len(close))
        entry = min(open_[bar + ONE], close[bar] - k * atr[bar])
        trade = enter(trade, 1.0, entry)
        while True:
            bar += ONE
            score = value(score, trade, close[bar])
            if bar == last or close[bar] > mean[bar] * (1 + TIE):
                break
        if bar < last:
            bar += ONE
            trade = leave(trade, 1.0, entry, open_[bar])
            score = value(score, trade, close[bar])


@njit(**FAST)
def chandelier(prices: Prices, _: Floats, series: Series, numbers: Numbers) -> Figures:
    (open_, high, low, close, _), (top, atr, _, _), (k, first) = prices, series, numbers
    trade, score, bar, last = FLAT, UNTRADED, uint64(first), uint64(len(close) - 1)
    while True:
        while bar < last and not close[bar] > top[bar - ONE]:
            bar += ONE
        if bar >= last:
            return figures(trade[0], trade[1], score, len(close))
        entry = best = open_[bar + ONE]
        trade, level = enter(trade, 1.0, entry), 0.0
        while bar < last:
            level = max(level, best - k * atr[bar])
            bar += ONE
            if low[bar] <= level * (1 + TIE):
                trade = leave(trade, 1.0, entry, min(open_[bar], level))
                score = value(score, trade, close[bar])
                break
            best, score = max(best, high[bar]), value(score, trade, close[bar])


@njit(**FAST)
def break_even(prices: Prices, atr: Floats, series: Series, numbers: Numbers) -> Figures:
    (open_, high, low, close, _), mean, (k, r) = prices, series[0], numbers
    trade, score, bar, last = FLAT, UNTRADED, ONE, uint64(len(close) - 1)
    while True:
        while bar < last and not (close[bar] > mean[bar] and close[bar - ONE] < mean[bar - ONE]):
            bar += ONE
        if bar >= last:
            return figures(trade[0], trade[1], score, len(close))
        entry, risk = open_[bar + ONE], k * atr[bar]
        trade, level, target = enter(trade, 1.0, entry), entry - risk, entry + r * risk
        while bar < last:
            bar += ONE
            if low[bar] <= level * (1 + TIE):
                price = open_[bar] if open_[bar] >= target else min(open_[bar], level)
            elif high[bar] >= target:
                price = max(open_[bar], target)
            else:
                level = entry if high[bar] > entry + risk else level
                score = value(score, trade, close[bar])
                continue
            trade = leave(trade, 1.0, entry, price)
            score = value(score, trade, close[bar])
            break


def turtle_inputs(of: Indicators, n: Floats, m: Floats, k: Floats) -> Inputs:
    first_fill = np.maximum(np.maximum(n, m), 21)
    return [(of.highest, n), (of.lowest, n), (of.lowest, m), (of.highest, m)], [k, first_fill]


def rsi2_inputs(of: Indicators, dip: Floats, n: Floats, k: Floats) -> Inputs:
    return [(of.sma, np.full_like(n, 200)), (of.rsi, np.full_like(n, 2)), (of.sma, n)], [dip, k]


WITH_ORDERS = {
    "turtle-stops": (turtle_stops, turtle_inputs, 20),
    "rsi2-limit": (rsi2_limit, rsi2_inputs, 10),
    "chandelier": (
        chandelier,
        lambda of, n, m, k: ([(of.highest, n), (of.atr, m)], [k, np.maximum(n, m)]),
        None,
    ),
    "break-even": (break_even, lambda of, n, k, r: ([(of.sma, n)], [k, r]), 14),
}
"""Each one's loop, its inputs, and the window of the one ATR that all its points read."""
