"""The baseline's strategies: what each reads, and the decision that Numba inlines into its loop.

A decision takes a bar, the side held, its own memory, the closes, and the point's series and
numbers. It gives the side wanted and its new memory. A series is NaN until it has warmed up, so
every comparison with it is false until then.
"""

from collections.abc import Callable
from typing import NamedTuple

from numba import njit
from request import Floats

Series = tuple[Floats, Floats, Floats, Floats]
Numbers = tuple[float, float]
Memory = tuple[float, float]
"""The side on which a cross's first line last was, and a running average."""
Decision = tuple[float, Memory]
Inputs = tuple[list[tuple[Callable[[float], Floats], Floats]], list[Floats]]
"""Each series' indicator with every point's window, then every point's value of each number."""

inline = njit(inline="always")


@inline
def cross(a: float, b: float, side: float, order: float, shorts: bool) -> tuple[float, float]:
    # Most bars change nothing, and a test for that first keeps the rest off their path.
    if order * (a - b) > 0:
        return side, order
    if a > b:
        return (1.0 if order < 0 else side), 1.0
    if a < b:
        return (-1.0 if shorts and order > 0 else side), -1.0
    return side, order


@inline
def reverse_on_cross(
    bar: int, side: float, memory: Memory, close: Floats, series: Series, numbers: Numbers
) -> Decision:
    wanted, order = cross(series[0][bar], series[1][bar], side, memory[0], True)
    return wanted, (order, 0.0)


@inline
def buy_on_cross(
    bar: int, side: float, memory: Memory, close: Floats, series: Series, numbers: Numbers
) -> Decision:
    wanted, order = cross(series[0][bar], series[1][bar], side, memory[0], False)
    return wanted, (order, 0.0)


@inline
def macd(
    bar: int, side: float, memory: Memory, close: Floats, series: Series, numbers: Numbers
) -> Decision:
    """Each point has a signal line of its own, so it is quickest to average it here."""
    (order, signal), (window, first_bar) = memory, numbers
    line, weight = series[0][bar] - series[1][bar], 2 / (window + 1)
    if bar > int(first_bar):
        signal = signal * (1 - weight) + line * weight
    elif bar > first_bar - window:
        signal += line / window
    if bar < int(first_bar):
        return side, (order, signal)
    wanted, order = cross(line, signal, side, order, True)
    return wanted, (order, signal)


@inline
def rsi_levels(
    bar: int, side: float, memory: Memory, close: Floats, series: Series, numbers: Numbers
) -> Decision:
    rsi, (buy, sell) = series[0][bar], numbers
    if side == 0:
        return (1.0 if rsi < buy else 0.0), memory
    return (0.0 if rsi > sell else side), memory


@inline
def fade_bands(
    bar: int, side: float, memory: Memory, close: Floats, series: Series, numbers: Numbers
) -> Decision:
    distance = close[bar] - series[0][bar]
    if side * distance < 0:
        return side, memory
    width = numbers[0] * series[1][bar]
    return (1.0 if distance < -width else -1.0 if distance > width else 0.0), memory


@inline
def buy_below_band(
    bar: int, side: float, memory: Memory, close: Floats, series: Series, numbers: Numbers
) -> Decision:
    mean = series[0][bar]
    if side == 0:
        return (1.0 if close[bar] < mean - numbers[0] * series[1][bar] else 0.0), memory
    return (0.0 if close[bar] > mean else side), memory


@inline
def fade_zscore(
    bar: int, side: float, memory: Memory, close: Floats, series: Series, numbers: Numbers
) -> Decision:
    z, (enter, leave) = series[0][bar], numbers
    if side != 0 and side * z <= -leave:
        return side, memory
    return (1.0 if z < -enter else -1.0 if z > enter else 0.0), memory


@inline
def break_channel(
    bar: int, side: float, memory: Memory, close: Floats, series: Series, numbers: Numbers
) -> Decision:
    price, last = close[bar], bar - 1
    if side > 0 and price >= series[3][last] or side < 0 and price <= series[2][last]:
        return side, memory
    return (1.0 if price > series[0][last] else -1.0 if price < series[1][last] else 0.0), memory


@inline
def break_bands(
    bar: int, side: float, memory: Memory, close: Floats, series: Series, numbers: Numbers
) -> Decision:
    distance, width = close[bar] - series[0][bar], numbers[0] * series[1][bar]
    if side != 0:
        return (-side if side * distance < -width else side), memory
    return (1.0 if distance > width else -1.0 if distance < -width else 0.0), memory


@inline
def follow_average(
    bar: int, side: float, memory: Memory, close: Floats, series: Series, numbers: Numbers
) -> Decision:
    distance = close[bar] - series[0][bar]
    if side * distance > 0:
        return side, memory
    return (1.0 if distance > 0 else -1.0 if distance < 0 else side), memory


class Strategy(NamedTuple):
    decide: Callable[[int, float, Memory, Floats, Series, Numbers], Decision]
    inputs: Callable[..., Inputs]
    """From the indicators and each parameter's values."""
    shorts: bool = True
    stop: str | None = None
    """`loss` or `trail`. Its distance is the second number, as a fraction of price or in ATRs."""
    stop_in_atrs: bool = False
    target: bool = False
    """Its distance is the first number."""
    sized: bool = False
    """The second series is an ATR, and a move of one ATR is worth the first number in equity."""


STRATEGIES = {
    "sma-cross": Strategy(
        reverse_on_cross, lambda of, fast, slow: ([(of.sma, fast), (of.sma, slow)], [])
    ),
    "ema-cross": Strategy(
        reverse_on_cross, lambda of, fast, slow: ([(of.ema, fast), (of.ema, slow)], [])
    ),
    "vwma-cross": Strategy(
        reverse_on_cross, lambda of, fast, slow: ([(of.vwma, fast), (of.vwma, slow)], [])
    ),
    "macd": Strategy(
        macd, lambda of, fast, slow, n: ([(of.ema, fast), (of.ema, slow)], [n, slow + n - 2])
    ),
    "rsi-reversion": Strategy(
        rsi_levels, lambda of, n, buy, sell: ([(of.rsi, n)], [buy, sell]), shorts=False
    ),
    "bollinger-reversion": Strategy(fade_bands, lambda of, n, k: ([(of.sma, n), (of.std, n)], [k])),
    "donchian-breakout": Strategy(
        break_channel,
        lambda of, n, k: (
            [(of.highest, n), (of.lowest, n), (of.highest, n / 2), (of.lowest, n / 2)],
            [k, k],
        ),
        stop="loss",
        stop_in_atrs=True,
    ),
    "zscore-reversion": Strategy(
        fade_zscore, lambda of, n, enter, leave: ([(of.zscore, n)], [enter, leave])
    ),
    "keltner-trail": Strategy(
        break_bands,
        lambda of, n, k, trail: ([(of.ema, n), (of.atr, n)], [k, trail]),
        stop="trail",
        stop_in_atrs=True,
    ),
    "stop-target": Strategy(
        buy_on_cross,
        lambda of, fast, slow, stop, target: ([(of.sma, fast), (of.sma, slow)], [target, stop]),
        shorts=False,
        stop="loss",
        target=True,
    ),
    "bollinger-trail": Strategy(
        buy_below_band,
        lambda of, n, k, trail: ([(of.sma, n), (of.std, n)], [k, trail]),
        shorts=False,
        stop="trail",
    ),
    "sized-trend": Strategy(
        follow_average, lambda of, n, m, risk: ([(of.sma, n), (of.atr, m)], [risk]), sized=True
    ),
}
