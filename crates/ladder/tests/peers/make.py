"""Writes cases.json: what vectorbt and backtesting.py give on the example's prices.

`make.py FOLDER FILE...` writes there only the cases of entry orders, for each of those files.
"""

import json
import shlex
import sys
from importlib.metadata import version
from pathlib import Path

import pandas as pd
import vectorbt as vbt
from backtesting import Backtest, Strategy

HERE = Path(__file__).parent
FILE = "../../../../data/example.csv"
bars = pd.read_csv(HERE / FILE, index_col="time", parse_dates=True)
gap = bars["close"].rolling(20).mean() - bars["close"].rolling(90).mean()
up, down = (gap > 0) & (gap.shift() < 0), (gap < 0) & (gap.shift() > 0)
UP, DOWN = (f"'crosses_{way}(sma(close, 20), sma(close, 90))'" for way in ("above", "below"))


def case(peer, flags, trades, metrics):
    name = f"{peer} {version(peer)}: {flags}"
    args = shlex.split(f"--long {UP} {flags} --fee 0.05% --bars-per-year 35040")
    return {"name": name, "file": FILE, "args": args, "metrics": metrics, "trades": trades}


def vectorbt(flags, **keywords):
    prices = {name: bars[name] for name in ("open", "high", "low", "close")}
    run = vbt.Portfolio.from_signals(**prices, entries=up, fees=0.0005, freq="15min", **keywords)
    trades = [
        [["long", "short"][t.direction], t.entry_idx, t.exit_idx, t.entry_price, t.exit_price]
        for t in run.trades.closed.records.itertuples()
    ]
    metrics = {
        "total_return": run.total_return(),
        "sharpe": run.sharpe_ratio(),
        "sortino": run.sortino_ratio(),
        "max_drawdown": -run.max_drawdown(),
    }
    return case("vectorbt", f"{flags} --fill close", trades, metrics)


class Cross(Strategy):
    def init(self):
        pass

    def next(self):
        if up.iloc[len(self.data) - 1]:
            self.buy()
        elif down.iloc[len(self.data) - 1]:
            self.position.close()


def backtesting():
    stats = Backtest(bars.rename(columns=str.title), Cross, cash=1e16, commission=0.0005).run()
    closed = stats["_trades"].itertuples()
    trades = [["long", t.EntryBar, t.ExitBar, t.EntryPrice, t.ExitPrice] for t in closed]
    metrics = {"total_return": stats["Return [%]"] / 100, "win_rate": stats["Win Rate [%]"] / 100}
    return case("backtesting", f"--exit-long {DOWN}", trades, metrics)


def orders(file, flags, is_long, placed, leaves, stop_loss=None):
    """`placed` has each close's order as keywords, with NaN for none. It lasts for one bar."""
    prices = pd.read_csv(HERE / file, index_col=0).rename(columns=str.title)
    prices.index = pd.date_range("2000", periods=len(prices), freq="h")
    ((kind, levels),), leaves = placed(prices).items(), leaves(prices).to_numpy()
    levels, stops = levels.to_numpy(), stop_loss and stop_loss(prices).to_numpy()

    class Orders(Strategy):
        def init(self):
            pass

        def next(self):
            bar = len(self.data) - 1
            for order in [order for order in self.orders if not order.is_contingent]:
                order.cancel()
            if self.position and leaves[bar]:
                self.position.close()
            elif self.position and stop_loss:
                self.trades[0].sl = stops[bar]
            elif not self.position and not leaves[bar] and levels[bar] > 0:
                enter = self.buy if is_long else self.sell
                enter(size=1, sl=stops[bar] if stop_loss else None, **{kind: levels[bar]})

    closed = Backtest(prices, Orders, cash=1e12).run()["_trades"].itertuples()
    side = "long" if is_long else "short"
    trades = [[side, t.EntryBar, t.ExitBar, t.EntryPrice, t.ExitPrice] for t in closed]
    name = f"backtesting {version('backtesting')}: {flags} on {Path(file).name}"
    return {"name": name, "file": file, "args": shlex.split(flags), "metrics": {}, "trades": trades}


def order_cases(file):
    def top(prices, n):
        return prices["High"].rolling(n).max()

    def bottom(prices, n):
        return prices["Low"].rolling(n).min()

    up, down = "'close > highest(high, 3)[1]'", "'close < lowest(low, 3)[1]'"

    def rises(prices):
        return prices["Close"] > top(prices, 3).shift()

    def falls(prices):
        return prices["Close"] < bottom(prices, 3).shift()

    over, under = "'highest(high, 20)'", "'lowest(low, 20)'"
    return [
        orders(
            file,
            f"--long true --entry-stop {over} --exit-long {down}",
            True,
            lambda p: {"stop": top(p, 20)},
            falls,
        ),
        orders(
            file,
            f"--short true --entry-stop {under} --exit-short {up}",
            False,
            lambda p: {"stop": bottom(p, 20)},
            rises,
        ),
        orders(
            file,
            f"--long true --entry-limit {under} --exit-long {up}",
            True,
            lambda p: {"limit": bottom(p, 20)},
            rises,
        ),
        orders(
            file,
            f"--short true --entry-limit {over} --exit-short {down}",
            False,
            lambda p: {"limit": top(p, 20)},
            falls,
        ),
        orders(
            file,
            f"--long true --entry-stop {over} --stop-price {under}",
            True,
            lambda p: {"stop": top(p, 20)},
            lambda p: p["Close"] < 0,
            lambda p: bottom(p, 20),
        ),
    ]


if len(sys.argv) > 1:
    folder = Path(sys.argv[1])
    cases = [case for file in sys.argv[2:] for case in order_cases(str(Path(file).resolve()))]
else:
    folder = HERE
    cases = [
        vectorbt(f"--short {DOWN} --slippage 0.02%", short_entries=down, slippage=0.0002),
        vectorbt("--stop-loss 0.3% --take-profit 0.5%", sl_stop=0.003, tp_stop=0.005),
        vectorbt("--trail 0.4%", sl_stop=0.004, sl_trail=True),
        backtesting(),
        *order_cases(FILE),
    ]
(folder / "cases.json").write_text("[\n" + ",\n".join(map(json.dumps, cases)) + "\n]\n")
