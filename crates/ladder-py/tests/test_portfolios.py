"""Portfolios, pools and other symbols, against the command and against vectorbt."""

import numpy as np
import pandas as pd
import pytest
from support import EXAMPLE, assert_same, command, command_json, example, records

import ladder

ROTATION = {"weight": "if(rank(roc(close, n)) <= k, 1 / k, 0)", "rebalance": "ends(1mo)"}
GRID = {"n": [20, 60], "k": [1, 2, 3]}


@pytest.fixture(scope="module")
def stocks(tmp_path_factory):
    folder = tmp_path_factory.mktemp("universe") / "stocks"
    daily = ["--bars", 500, "--interval", "1d", "--volatility", "1.5%"]
    assert command("synth", "--symbols", 5, *daily, "--out", folder).returncode == 0
    return folder


def frames(folder):
    paths = sorted(folder.iterdir())
    return {path.stem: pd.read_csv(path, index_col="time", parse_dates=True) for path in paths}


def test_every_form_of_a_universe_gives_the_commands_rows(stocks):
    flags = [word for key, value in ROTATION.items() for word in (f"--{key}", value)]
    grid = ["--param", "n=20,60", "--param", "k=1,2,3"]
    printed = command_json("sweep", stocks, *flags, *grid)["rows"]
    rows = ladder.sweep(stocks, **ROTATION, params=GRID)
    assert records(rows) == [row.pop("params") | row for row in printed]
    each = frames(stocks)
    by_ticker = pd.concat(each, axis=1)
    tall = pd.concat(each, names=["symbol"]).reset_index()
    for data in [list(stocks.iterdir()), each, by_ticker, by_ticker.swaplevel(axis=1), tall]:
        assert_same(ladder.sweep(data, **ROTATION, params=GRID), rows)


def test_several_symbols_need_a_way_to_trade_them(stocks):
    with pytest.raises(ladder.InputError, match="`positions`, `weight` or `pool`"):
        ladder.sweep(frames(stocks), preset="sma-cross")


@pytest.mark.filterwarnings("ignore::ladder.Note")
def test_a_rotation_has_the_equity_of_vectorbts_target_percent_orders(stocks):
    import vectorbt as vbt

    closes = pd.DataFrame({name: own["close"] for name, own in frames(stocks).items()})
    months = closes.index.month
    is_end = months != (closes.index + pd.Timedelta("1D")).month
    targets = (closes.pct_change(60).rank(axis=1, ascending=False) <= 2) / 2
    targets[~is_end] = np.nan
    theirs = vbt.Portfolio.from_orders(
        closes, targets, size_type="targetpercent", cash_sharing=True, call_seq="auto"
    )
    ours = ladder.replay(closes, **ROTATION, params={"n": 60, "k": 2}, fill="close")
    assert np.allclose(ours.equity, theirs.value() / theirs.init_cash, rtol=1e-8, atol=0)
    shares = theirs.asset_value(group_by=False).div(theirs.value(), axis=0)
    assert np.allclose(ours.weights, shares, rtol=0, atol=1e-8)
    assert np.isclose(ours.symbols["profit"].sum(), ours.metrics["total_return"])
    assert {own["symbol"] for own in ours.next} == set(closes.columns[shares.iloc[-1] > 0])


def test_a_pool_and_a_portfolio_validate(stocks):
    for rules in [ROTATION | {"params": GRID}, {"preset": "sma-cross", "pool": "mean"}]:
        best = ladder.sweep(stocks, **rules, top=1).iloc[0]
        checked = ladder.validate(stocks, **rules, folds=3, shuffles=5)
        assert checked.winner["sharpe"] == pytest.approx(best["sharpe"])
        assert "5 symbols" in checked.to_html()


def test_a_replays_bars_are_the_commands(tmp_path):
    rules = {"long": "close > sma(close, 9)", "trail": "0.3%"}
    out = tmp_path / "bars.csv"
    printed = command_json(
        "replay", EXAMPLE, "--long", rules["long"], "--trail", "0.3%", "--bars-out", out
    )
    found = ladder.replay(example(), **rules)
    written = pd.read_csv(out).drop(columns=["bar", "time"])
    assert_same(found.bars.reset_index(drop=True), written)
    assert found.next == printed["next"] and found.weights is None


def test_another_symbol_may_be_a_frame_or_a_path(stocks):
    rules = {"long": "of(index, close > sma(close, n))", "max_bars": 5, "params": {"n": [5, 50]}}
    own = frames(stocks)
    by_path = ladder.sweep(own["S1"], **rules, others={"index": stocks / "S2.csv"})
    assert_same(ladder.sweep(own["S1"], **rules, others={"index": own["S2"]}), by_path)
    assert not by_path.equals(ladder.sweep(own["S1"], **rules, others={"index": own["S3"]}))


def test_a_checkpoint_gives_the_rows_again(tmp_path):
    rules = {"preset": "sma-cross", "keep": "trades > 9", "rank": "sharpe - max_drawdown"}
    rows = ladder.sweep(EXAMPLE, **rules, checkpoint=tmp_path / "run.ckpt")
    assert rows["score"].is_monotonic_decreasing and rows["trades"].min() > 9
    with pytest.warns(ladder.Note, match="going on from"):
        assert_same(ladder.sweep(EXAMPLE, **rules, checkpoint=tmp_path / "run.ckpt"), rows)
