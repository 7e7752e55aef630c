"""Writes cases.json: what vectorbt and backtesting.py give on the example's prices."""

import json
import shlex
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


cases = [
    vectorbt(f"--short {DOWN} --slippage 0.02%", short_entries=down, slippage=0.0002),
    vectorbt("--stop-loss 0.3% --take-profit 0.5%", sl_stop=0.003, tp_stop=0.005),
    vectorbt("--trail 0.4%", sl_stop=0.004, sl_trail=True),
    backtesting(),
]
(HERE / "cases.json").write_text("[\n" + ",\n".join(map(json.dumps, cases)) + "\n]\n")
