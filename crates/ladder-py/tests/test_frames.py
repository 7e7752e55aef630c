"""Every kind of frame gives the bars that its file would, and the same refusals."""

import datetime as dt
import re
import warnings

import numpy as np
import pandas as pd
import polars as pl
import pytest
from support import EXAMPLE, assert_same, example

import ladder

ZONE = "America/New_York"
PLAIN = example()
NAIVE = PLAIN.tz_localize(None)


def arrays(frame):
    return {"time": frame.index.to_numpy()} | {name: frame[name].to_numpy() for name in frame}


def tickers(**frames):
    """As yfinance downloads them."""
    titled = {ticker: frame.rename(columns=str.title) for ticker, frame in frames.items()}
    joined = pd.concat(titled, axis=1, names=["Ticker", "Price"]).swaplevel(axis=1)
    return joined.sort_index(axis=1).rename_axis("Date")


KINDS = {
    "upper case": lambda: PLAIN.rename(columns=str.upper),
    "unnamed index": lambda: PLAIN.rename_axis(None),
    "time column": lambda: PLAIN.reset_index(),
    "time column after a filter": lambda: PLAIN.reset_index().set_axis(np.arange(2000) * 3),
    "seconds": lambda: NAIVE.set_axis(NAIVE.index.as_unit("s")),
    "nanoseconds": lambda: NAIVE.set_axis(NAIVE.index.as_unit("ns")),
    "another zone": lambda: PLAIN.tz_convert(ZONE),
    "dateutil zone": lambda: PLAIN.tz_convert(f"dateutil/{ZONE}"),
    "fixed offset": lambda: PLAIN.tz_convert(dt.timezone(-dt.timedelta(hours=3, minutes=30))),
    "periods": lambda: NAIVE.to_period("min"),
    "text times": lambda: PLAIN.set_axis(PLAIN.index.astype(str)),
    "object times": lambda: PLAIN.set_axis(PLAIN.index.astype(object)),
    "epoch index": lambda: PLAIN.set_axis(PLAIN.index.as_unit("ms").asi8),
    "nullable": lambda: PLAIN.convert_dtypes(),
    "objects": lambda: PLAIN.astype(object),
    "yfinance": lambda: tickers(SPY=PLAIN),
    "yfinance by ticker": lambda: tickers(LOW=PLAIN).swaplevel(axis=1),
    "dict of arrays": lambda: arrays(NAIVE),
    "dict of series": lambda: dict(PLAIN.items()),
    "strided": lambda: {name: np.repeat(a, 3)[::3] for name, a in arrays(NAIVE).items()},
    "backward": lambda: {name: a[::-1].copy()[::-1] for name, a in arrays(NAIVE).items()},
    "big-endian": lambda: {k: a.astype(a.dtype.newbyteorder()) for k, a in arrays(NAIVE).items()},
    "records": lambda: NAIVE.to_records(),
    "polars": lambda: pl.read_csv(EXAMPLE, try_parse_dates=True),
    "polars text": lambda: pl.read_csv(EXAMPLE),
    "polars lazy": lambda: pl.scan_csv(EXAMPLE, try_parse_dates=True),
}


def read(data, **keywords):
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", ladder.Note)
        return ladder.read(data, **keywords)


def in_utc(frame):
    return frame.set_axis(pd.to_datetime(frame.index, utc=True).as_unit("ns"))


@pytest.mark.parametrize("kind", KINDS)
def test_each_kind_of_frame_gives_the_files_bars(kind):
    assert_same(in_utc(ladder.read(KINDS[kind]())), in_utc(PLAIN.astype(float)))


@pytest.mark.parametrize("dtype", ["float32", "float16", "int32", "int64", "uint16", "uint64"])
def test_a_narrow_number_keeps_its_exact_value(dtype):
    closes = PLAIN["close"].to_numpy().astype(dtype)
    for data in (closes, {"Close": closes}, pd.Series(closes)):
        assert list(ladder.read(data)["close"]) == closes.tolist()


def test_the_frames_zone_is_the_rules_clock():
    rules = {"long": "hour == 9", "exit_long": "hour == 10", "fill": "next-open"}
    want = ladder.replay(EXAMPLE, tz=ZONE, **rules).trades
    assert set(want["entry_time"].dt.hour) == {9}
    polars = KINDS["polars"]().with_columns(pl.col("time").dt.convert_time_zone(ZONE))
    for data in (PLAIN.tz_convert(ZONE), polars):
        assert_same(ladder.replay(data, **rules).trades, want)
    assert ladder.replay(NAIVE, **rules).trades["entry_time"].dt.tz is None


def test_dates_are_times():
    days = [dt.date(2020, 1, 2), dt.date(2020, 1, 3)]
    for times in (days, np.array(days, "M8[D]"), pl.Series(days)):
        index = ladder.read({"date": times, "close": [1, 2]}).index
        assert list(index.date) == days


def test_extra_columns_are_series_for_rules():
    mean = PLAIN["close"].rolling(20).mean()
    mine = PLAIN.assign(**{"My Mean": mean, "above": PLAIN["close"] > mean})
    want = ladder.replay(PLAIN, long="close > sma(close, 20)", max_bars=3).trades
    assert len(want) > 100
    nullable = mine.astype({"above": "boolean"})
    nullable.iloc[:19, -1] = pd.NA
    polars = pl.DataFrame(arrays(mine.tz_localize(None)), nan_to_null=True)
    for data in (mine, nullable, polars):
        for rule in ("close > my_mean", "above > 0"):
            got = ladder.replay(data, long=rule, max_bars=3).trades
            assert_same(got[["entry_bar", "return"]], want[["entry_bar", "return"]])


def test_several_tickers_need_a_symbol():
    wide = tickers(SPY=PLAIN, QQQ=2 * PLAIN)
    long = pd.concat({"SPY": PLAIN, "QQQ": 2 * PLAIN}, names=["symbol"])
    for data in (wide, long):
        with pytest.raises(ladder.InputError, match="--symbol"):
            ladder.read(data)
        assert list(read(data, symbol="qqq")["close"]) == list(2 * PLAIN["close"])


def spoiled(column, value, row=1_500):
    frame = PLAIN.reset_index()
    frame.loc[row, column] = value
    return frame


@pytest.mark.parametrize(
    "frame",
    [
        spoiled("close", np.nan),
        spoiled("close", np.inf),
        spoiled("low", -1.0, row=3),
        spoiled("time", pd.NaT),
        spoiled("time", PLAIN.index[7]),
    ],
    ids=["missing", "infinite", "negative", "no time", "repeated time"],
)
def test_a_bad_row_is_refused_as_in_a_file(frame, tmp_path):
    file = tmp_path / "bad.csv"
    frame.to_csv(file, index=False, na_rep="NaN", date_format="%Y-%m-%dT%H:%M:%S+00:00")
    messages = []
    for data in (frame, file):
        with pytest.raises(ladder.InputError, match=r"(row|line) \d+") as raised:
            ladder.read(data)
        messages.append(str(raised.value))
    # A file's lines count its header, and a frame's missing time has no text.
    want = re.sub(r"line (\d+)", lambda line: f"row {int(line[1]) - 1}", messages[1])
    want = want.replace(str(file), "the frame").replace("`time`: `NaN`", "`time`: an empty cell")
    assert messages[0] == want
    assert_same(read(frame, skip_bad_rows=True), read(file, skip_bad_rows=True))


def test_what_is_mended_in_a_file_is_mended_in_a_frame_which_stays_as_it_was(tmp_path):
    frame = pd.concat([PLAIN, PLAIN.iloc[:2]]).iloc[::-1].assign(word="x")
    frame.iloc[10, :4] = np.nan
    frame.iloc[20, 1] = frame.iloc[20, 2]
    before = frame.copy()
    frame.to_csv(tmp_path / "odd.csv")
    got, want = read(frame), read(tmp_path / "odd.csv")
    assert_same(got, want)
    assert len(got) == 1_999
    assert len(got.attrs["notes"]) == len(want.attrs["notes"]) == 5
    assert_same(frame, before)


def test_a_hole_that_a_rule_reads_needs_a_filling():
    frame = PLAIN.assign(signal=np.where(np.arange(2_000) == 9, np.nan, 1))
    with pytest.raises(ladder.InputError, match="--holes"):
        ladder.sweep(frame, long="signal > 0", max_bars=1)
    assert read(frame, holes="zero")["signal"].iloc[9] == 0


@pytest.mark.parametrize(
    ("data", "kind", "words"),
    [
        ({}, ladder.InputError, "no columns"),
        (PLAIN.iloc[:0], ladder.InputError, "no rows"),
        ({"close": [1, 2], "open": [1]}, ladder.InputError, "`close` has 2 values, and `open` 1"),
        (np.ones((3, 4)), ladder.InputError, r"shape \(3, 4\)"),
        ({"close": 5}, ladder.InputError, "shape"),
        ({"close": [[1], [1, 2]]}, ladder.InputError, "`close`"),
        ({"a": [1, 2], "b": [5, 3]}, ladder.InputError, "--columns"),
        ({"close": [1j, 2j]}, ladder.InputError, "close"),
        (None, TypeError, "is a NoneType"),
        ([PLAIN], TypeError, "is a list"),
    ],
)
def test_what_holds_no_bars_is_refused(data, kind, words):
    with pytest.raises(kind, match=words):
        ladder.read(data)


def test_a_vendors_file_is_read(tmp_path):
    (tmp_path / "dax.csv").write_text("Datum;Schluss\n15.03.2024;1.240,5\n14.03.2024;1.234,5\n")
    with pytest.warns(ladder.Note, match="newest first"):
        got = ladder.read(tmp_path / "dax.csv", file_tz="Europe/Berlin")
    assert got["close"].to_dict() == {
        pd.Timestamp("2024-03-14", tz="Europe/Berlin"): 1234.5,
        pd.Timestamp("2024-03-15", tz="Europe/Berlin"): 1240.5,
    }


@pytest.mark.parametrize(
    ("zone", "time"),
    [
        ("+0530", "05:30"),
        ("-03", "21:00"),
        ("-00:30", "23:30"),
        ("asia/tokyo", "09:00"),
        ("utc", "00:00"),
    ],
)
def test_times_come_back_on_the_clock_however_it_is_spelled(zone, time):
    entry = ladder.replay(PLAIN, tz=zone, long="minute >= 0", exit_long=False).trades.iloc[0]
    assert entry["entry_time"] == PLAIN.index[1]
    assert (entry["entry_time"] - dt.timedelta(minutes=15)).strftime("%H:%M") == time


def test_an_unknown_zone_is_refused():
    with pytest.raises(ladder.InputError, match="Mars/Olympus"):
        ladder.read(PLAIN, tz="Mars/Olympus")


def test_another_column_of_times_lends_no_zone():
    frame = NAIVE.reset_index()
    frame.insert(0, "fetched", pd.Timestamp("2021", tz="Asia/Tokyo"))
    assert read(frame).index.tz is None


def test_a_nested_column_is_left_out_with_a_note():
    frame = pl.DataFrame({"close": [1.0, 2.0], "both": [{"a": 1}, {"a": 2}]})
    with pytest.warns(ladder.Note, match="`both`"):
        assert list(ladder.read(frame)) == ["close"]
