"""Times `pandas.read_csv`, with dates parsed, for `cargo xtask load`. Usage: load.py FILE."""

import json
import sys
import time

import pandas as pd


def main(path: str) -> None:
    began = time.perf_counter()
    frame = pd.read_csv(path, parse_dates=["time"])
    seconds = time.perf_counter() - began
    result = {"version": pd.__version__, "seconds": seconds, "close_sum": frame["close"].sum()}
    json.dump({**result, "last_second": int(frame["time"].iloc[-1].timestamp())}, sys.stdout)


if __name__ == "__main__":
    main(*sys.argv[1:])
