"""`sweep`, `replay` and `validate` give what the commands give."""

import datetime as dt
import inspect
import shlex
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from support import CROSS, EXAMPLE, assert_same, command, command_json, example, records

import ladder
from ladder import _keywords

SWEEPS = {
    "--preset sma-cross": {"preset": "sma-cross"},
    "--preset sma-cross --fee 0.05% --top 7": {"preset": "sma-cross", "fee": 0.0005, "top": 7},
    "--preset macd --metrics all --rank max_drawdown --min-trades 40": {
        "preset": "macd",
        "metrics": "all",
        "rank": "max_drawdown",
        "min_trades": 40,
    },
    "--preset sma-cross --metrics trades,calmar --top 3 --engine reference --threads 1": {
        "preset": "sma-cross",
        "metrics": ["trades", "calmar"],
        "top": 3,
        "engine": "reference",
        "threads": 1,
    },
    "--preset sma-cross --sample 40 --seed 3 --shard 2/3 --start 2020-01-05 --close-at-end": {
        "preset": "sma-cross",
        "sample": 40,
        "seed": 3,
        "shard": (2, 3),
        "start": dt.date(2020, 1, 5),
        "close_at_end": True,
    },
    "--let 'r=rsi(close, n)' --long 'r < 30' --exit-long 'r > 60' --stop-loss stop "
    "--param n=9,5000,3 --param stop=0.001,0.0025 --resample 1h": {
        "let": {"r": "rsi(close, n)"},
        "long": "r < 30",
        "exit_long": "r > 60",
        "stop_loss": "stop",
        "params": {"n": np.array([9, 5000, 3]), "stop": [0.001, 0.0025]},
        "resample": "1h",
    },
}


@pytest.mark.parametrize("flags", SWEEPS)
@pytest.mark.parametrize("data", [EXAMPLE, example()], ids=["path", "frame"])
def test_rows_are_the_commands(flags, data):
    want = command_json("sweep", EXAMPLE, *shlex.split(flags))
    if "resample" in flags:
        with pytest.warns(ladder.Note):
            rows = ladder.sweep(data, **SWEEPS[flags])
    else:
        rows = ladder.sweep(data, **SWEEPS[flags])
    assert len(rows) > 0
    assert records(rows) == [row.pop("params") | row for row in want["rows"]]
    assert rows.attrs["run"].keys() == want["run"].keys()
    assert rows.attrs["run"]["points"] == want["run"]["points"]


def test_a_replay_has_the_commands_trades_and_metrics():
    flags = "--preset sma-cross --param fast=5 --param slow=20 --slippage 1bp --stop-loss 0.2%"
    want = command_json("replay", EXAMPLE, *flags.split())
    point = {"fast": 5, "slow": 20}
    got = ladder.replay(example(), preset="sma-cross", params=point, slippage="1bp", stop_loss=2e-3)
    for trade in want["trades"]:
        trade |= {key: pd.Timestamp(trade[key]) for key in ("entry_time", "exit_time")}
    assert len(got.trades) > 50
    assert list(got.trades) == list(want["trades"][0])
    assert records(got.trades) == want["trades"]
    assert got.metrics.to_dict() == want["metrics"]
    assert got.params == want["params"]
    assert got.equity.index.equals(example().index)
    assert got.equity.iloc[-1] == pytest.approx(1 + want["metrics"]["total_return"], rel=1e-12)


def test_a_replay_worked_by_hand_has_bar_numbers_for_times():
    data = {"open": [10, 10, 20, 30, 30], "close": [10, 15, 25, 30, 30], "go": [1, 1, 0, 0, 0]}
    with pytest.warns(ladder.Note, match="no column was found for the time"):
        got = ladder.replay(data, long="go > 0", exit_long="go < 1")
    (trade,) = records(got.trades)
    assert (trade["entry_bar"], trade["exit_bar"], trade["entry_time"]) == (1, 3, None)
    assert trade["return"] == pytest.approx(2)
    assert got.equity.to_dict() == pytest.approx({0: 1, 1: 1.5, 2: 2.5, 3: 3, 4: 3})


def test_no_rows_and_no_trades_keep_their_columns():
    rows = ladder.sweep(EXAMPLE, preset="sma-cross", min_trades=10_000)
    assert_same(rows, ladder.sweep(EXAMPLE, preset="sma-cross").iloc[:0])
    trades = ladder.replay(EXAMPLE, long="close < 0", exit_long=False).trades
    assert trades.shape == (0, 11)


def test_a_validation_is_the_commands():
    want = command_json("validate", EXAMPLE, "--preset", "sma-cross", "--folds", 4, "--anchored")
    got = ladder.validate(example(), preset="sma-cross", folds=4, anchored=True)
    assert got.to_dict() == {
        k: want[k] for k in want.keys() - {"schema", "data", "strategy", "run"}
    }
    assert got.verdicts.to_dict("index") == want["verdicts"]
    assert got.winner.to_dict() == want["winner"].pop("params") | want["winner"]
    assert got.plateau["slow"] == want["plateau"]["params"]["slow"]
    assert got.delay.to_dict() == want["delay"]
    for key in ("pbo", "deflated_sharpe", "break_even_fee"):
        assert getattr(got, key) == want[key]
    walk = want["walk_forward"]
    assert list(got.folds["params", "fast"]) == [fold["params"]["fast"] for fold in walk["folds"]]
    assert list(got.folds["test", "last_bar"]) == [fold["test"][1] for fold in walk["folds"]]
    assert got.out_of_sample.to_dict() == walk["out_of_sample"]
    assert got.equity.index[0] == example().index[walk["folds"][0]["test"][0]]
    assert got.equity.iloc[-1] == pytest.approx(1 + walk["out_of_sample"]["total_return"])


def test_a_validation_without_a_winner_says_why():
    got = ladder.validate(EXAMPLE, preset="sma-cross", min_trades=10_000)
    assert (got.winner, got.plateau, got.delay, got.deflated_sharpe) == (None,) * 4
    assert got.verdicts.loc["delay", "grade"] == "unknown"
    assert got.folds is None or got.folds["params"].isna().all(axis=None)


def test_a_results_strategy_repeats_it(tmp_path):
    file = tmp_path / "strategy.toml"
    file.write_text('long = "close > sma(close, n)"\nmax-bars = 5\nfolds = 3\n[params]\nn = "4..9"')
    rows = ladder.sweep(EXAMPLE, strategy=file, top=2)
    assert_same(ladder.sweep(EXAMPLE, **rows.attrs["strategy"]), rows)
    replay = ladder.replay(EXAMPLE, strategy=file, params={"n": 5})
    assert_same(ladder.replay(EXAMPLE, **replay.strategy).trades, replay.trades)
    found = ladder.validate(EXAMPLE, strategy=file)
    assert len(found.folds) == 3
    assert ladder.validate(EXAMPLE, **found.strategy).to_dict() == found.to_dict()


def test_whole_parameters_and_counts_are_integers():
    params = {"fast": range(9, 3, -3), "slow": 20, "trades": [1.0, 2.5]}
    rows = ladder.sweep(EXAMPLE, **CROSS, size="trades", params=params, metrics="trades,ruined")
    assert list(rows["fast"]) == [9, 9, 6, 6]
    kinds = {name: dtype.kind for name, dtype in rows.dtypes.items()}
    assert kinds == {"fast": "i", "slow": "i", "param_trades": "f", "trades": "i", "ruined": "b"}


@pytest.mark.parametrize(
    ("call", "data", "keywords"),
    [
        ("sweep", EXAMPLE, {"long": "smaa(close, 5) > 1"}),
        ("sweep", EXAMPLE, {"preset": "sma-cros"}),
        ("sweep", EXAMPLE, {"preset": "sma-cross", "fee": 0.1}),
        ("sweep", EXAMPLE, {"preset": "sma-cross", "where": "fast < 0"}),
        ("sweep", EXAMPLE, {"preset": "sma-cross", "shard": "3"}),
        ("sweep", EXAMPLE, {"strategy": "absent.toml"}),
        ("sweep", "absent.csv", {"preset": "sma-cross"}),
        ("replay", EXAMPLE, {"preset": "sma-cross"}),
        ("validate", EXAMPLE, {"preset": "sma-cross", "folds": 0}),
    ],
)
def test_an_error_has_the_commands_message(call, data, keywords):
    ran = command(call, data, *(f"--{name}={value}" for name, value in keywords.items()))
    with pytest.raises(ladder.InputError) as raised:
        getattr(ladder, call)(data, **keywords)
    assert (ran.returncode, ran.stderr) == (2, f"error: {raised.value}\n")


@pytest.mark.parametrize(
    ("keywords", "kind", "words"),
    [
        ({"stoploss": 0.01}, TypeError, "did you mean `stop_loss`"),
        ({"folds": 3}, TypeError, "no keyword `folds`"),
        ({"long": pd.Series([True])}, TypeError, "make it a column"),
        ({"params": [5]}, TypeError, "must be a dict"),
        ({"params": {"fast": [None]}}, TypeError, "fast"),
        ({"params": {"fast": range(5, 5)}}, ladder.InputError, "`fast` has no values"),
        ({"params": {"fast": [float("nan")]}}, ladder.InputError, "fast"),
        ({"threads": 0}, ladder.InputError, "1 or more"),
        ({"threads": "2"}, TypeError, "`threads`"),
        ({"client": "head:8786"}, TypeError, "must be a distributed.Client"),
        ({"engine": "fast"}, ladder.InputError, "one of auto"),
        ({"strategy": "a.toml"}, ladder.InputError, "cannot be used with"),
    ],
)
def test_a_bad_keyword_is_named(keywords, kind, words):
    with pytest.raises(kind, match=words):
        ladder.sweep(EXAMPLE, preset="sma-cross", **keywords)


def test_more_rows_than_a_frame_should_hold_are_refused_at_once():
    params = {"fast": range(1, 100_001), "slow": range(1, 100_001)}
    with pytest.raises(ladder.InputError, match="10,000,000,000 rows"):
        ladder.sweep(EXAMPLE, **CROSS, params=params)
    assert len(ladder.sweep(EXAMPLE, **CROSS, params=params, sample=5)) == 5


def test_a_note_is_a_warning_at_the_callers_line():
    with pytest.warns(ladder.Note, match="optimistic") as told:
        rows = ladder.sweep(EXAMPLE, preset="sma-cross", fill="close")
    assert told[0].filename == __file__
    assert rows.attrs["notes"] == [str(told[0].message)]


@pytest.mark.parametrize("call", ["sweep", "replay", "validate"])
def test_every_flag_is_a_keyword(call):
    flags = {word[2:] for word in command(call, "--help").stdout.split() if word[:2] == "--"}
    keywords = {flag.split("[")[0].rstrip(",.]").replace("-", "_") for flag in flags}
    # `with` is `others`, and the bars are a frame of the replay.
    of_command = {"param", "with", "format", "out", "report", "help"}
    assert keywords - _keywords.OF_CALL[call] - {"bars_out"} == of_command


def test_every_public_name_has_a_docstring():
    for item in (getattr(ladder, name) for name in ladder.__all__):
        own = [] if not inspect.isclass(item) or issubclass(item, Exception) else dir(item)
        members = [getattr(item, name) for name in own if not name.startswith("_")]
        assert all(one.__doc__ for one in [item, *members]), item


def test_the_command_does_not_wait_for_pandas():
    code = "import sys, ladder.__main__; sys.exit('pandas' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0
    assert command("--version").stdout == f"ladder {ladder.__version__}\n"
