"""What the tests share. The command is what Python's results are held against."""

import json
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd

ROOT = Path(__file__).parents[3]
EXAMPLE = ROOT / "data/example.csv"
CROSS = {
    "long": "crosses_above(sma(close, fast), sma(close, slow))",
    "short": "crosses_below(sma(close, fast), sma(close, slow))",
}
# Hours of work, so a test that gets past it has interrupted it.
ENDLESS = CROSS | {"params": {"fast": range(2, 100_000), "slow": range(2, 100_000)}, "top": 5}


def example():
    return pd.read_csv(EXAMPLE, index_col="time", parse_dates=True)


def walk(bars):
    steps = np.random.default_rng(1).normal(0, 0.001, bars)
    close = 100 * np.exp(steps.cumsum())
    return {"open": np.r_[100, close[:-1]], "close": close}


def command(*words):
    words = [sys.executable, "-m", "ladder", *map(str, words)]
    return subprocess.run(words, capture_output=True, text=True, timeout=120)


def command_json(*words):
    ran = command(*words, "--format", "json")
    assert ran.returncode == 0, ran.stderr
    return json.loads(ran.stdout)


def records(frame):
    """As JSON would have them, with None for a missing value."""
    return frame.astype(object).where(frame.notna(), None).to_dict("records")


def assert_same(got, want):
    pd.testing.assert_frame_equal(got, want, check_exact=True)
