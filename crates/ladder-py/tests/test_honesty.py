"""Answers that would mislead, and settings that must repeat what they came from."""

import pandas as pd
import pytest
from support import CROSS, EXAMPLE, assert_same, command_json, example

import ladder

SMALL = {"preset": "sma-cross", "params": {"fast": [5, 40], "slow": [100, 190]}}


def test_a_validation_opens_with_the_commands_verdict():
    found = ladder.validate(EXAMPLE, preset="sma-cross", shuffles=30)
    printed = command_json("validate", EXAMPLE, "--preset", "sma-cross", "--shuffles", 30)
    assert (found.verdict, found.shuffle) == (printed["verdict"], printed["shuffle"])
    assert repr(found).splitlines()[0].endswith(found.verdict["sentence"])
    close = example()["close"]
    held = close.iloc[-1] / close[found.equity.index[0]] - 1
    assert found.buy_and_hold["total_return"] == pytest.approx(held)


def test_ruined_rows_come_last_with_a_note():
    with pytest.warns(ladder.Note, match="ruined"):
        rows = ladder.sweep(EXAMPLE, preset="sma-cross", size=150, rank="sharpe")
    is_ruined = rows["total_return"] == -1
    assert is_ruined.any() and is_ruined.is_monotonic_increasing


def test_the_open_trade_stands_beside_the_win_rate():
    rules = {"long": "close == 100", "exit_long": "close > 100", "fill": "close"}
    with pytest.warns(ladder.Note) as told:
        found = ladder.replay({"close": [100, 101, 100, 60]}, **rules)
    assert (found.metrics["win_rate"], found.open_return) == (1, pytest.approx(-0.4))
    assert "-40.00%" in str(told[-1].message) and "open trade" in repr(found)


def test_a_zone_never_moves_a_bare_date():
    days = pd.date_range("2024-01-08", periods=3)
    frame = pd.DataFrame({"open": 1.0, "close": 1.0}, index=days)
    assert list(ladder.read(frame, tz="America/New_York").index.day) == [8, 9, 10]
    found = ladder.replay(frame, long="weekday == 1", max_bars=1, tz="America/New_York")
    assert list(found.trades["entry_time"].dt.day) == [9]


def test_a_studys_sweep_reads_the_data_as_its_strategy_file_says(tmp_path):
    file = tmp_path / "hourly.toml"
    file.write_text('long = "close > open"\nmax-bars = 2\nresample = "1h"\n')
    study = ladder.Study(example(), long="close < open", max_bars=1)
    with pytest.warns(ladder.Note, match="resampled"):
        wanted = ladder.sweep(example(), strategy=file, long="close < open", max_bars=1)
        assert_same(study.sweep(strategy=file), wanted)


@pytest.mark.parametrize("keywords", [{}, {"rank": "trades"}, {"top": 2}, {"start": "warm"}])
def test_the_strategy_in_attrs_repeats_the_sweep(keywords):
    rows = ladder.sweep(EXAMPLE, **SMALL, **keywords)
    assert_same(ladder.sweep(EXAMPLE, **rows.attrs["strategy"]), rows)


@pytest.mark.filterwarnings("ignore:the trade that is still open")
def test_a_replay_takes_a_row_as_it_comes():
    rules = CROSS | {"fee": "cost", "max_bars": "trades", "start": "warm"}
    grid = {"fast": [5], "slow": [20, 150], "cost": ["1%"], "trades": [30]}
    rows = ladder.sweep(EXAMPLE, **rules, params=grid)
    found = ladder.replay(EXAMPLE, **rules, params=rows.iloc[0])
    assert found.params == {"fast": 5, "slow": 20, "cost": 0.01, "trades": 30}
    assert found.metrics["sharpe"] == rows["sharpe"][0]
