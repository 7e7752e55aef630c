"""`Study` gives a sweep's rows, point by point."""

from concurrent.futures import ThreadPoolExecutor

import pytest
from support import CROSS, EXAMPLE, assert_same, example, walk

import ladder

GRID = {"fast": range(5, 30, 5), "slow": range(30, 90, 10)}


def test_points_give_the_sweeps_rows_whether_or_not_their_series_are_kept():
    want = ladder.sweep(EXAMPLE, **CROSS, params=GRID, metrics="all")
    for cache_mb in (0, 0.1, 256):
        study = ladder.Study(EXAMPLE, **CROSS, params=GRID, metrics="all", cache_mb=cache_mb)
        for _ in range(3):
            assert_same(study.evaluate(want), want)
        for at, point in enumerate(want[list(GRID)].to_dict("records")):
            assert_same(study.evaluate([point]).set_axis([at]), want.loc[[at]])
        assert study.cached_mb <= cache_mb
    assert study.cached_mb > 0


def test_many_points_on_many_bars_give_the_sweeps_rows():
    data = walk(100_000)
    want = ladder.sweep(data, **CROSS, params=GRID)
    assert_same(ladder.Study(data, **CROSS).evaluate(want), want)


def test_the_first_point_names_the_parameters():
    study = ladder.Study(example(), **CROSS)
    want = ladder.sweep(EXAMPLE, **CROSS, params={"fast": 7, "slow": [40, 41]})
    assert_same(study.evaluate([{"fast": 7, "slow": 40}, {"slow": 41, "fast": 7}]), want)
    with pytest.raises(ladder.InputError, match="needs a value for the parameter `slow`"):
        study.evaluate({"fast": 7})


def test_a_point_may_be_off_the_grid_and_leave_out_a_fixed_parameter():
    study = ladder.Study(EXAMPLE, preset="sma-cross", params={"slow": 20})
    want = ladder.replay(EXAMPLE, preset="sma-cross", params={"fast": 33, "slow": 20})
    assert study.evaluate({"fast": 33}).at[0, "trades"] == want.metrics["trades"] > 0
    assert_same(study.replay({"fast": 33}).trades, want.trades)
    assert study.evaluate([]).shape == (0, 7)


def test_a_row_of_a_sweep_can_be_replayed():
    study = ladder.Study(EXAMPLE, **CROSS, fee="cost", params=GRID | {"cost": "1%,2%"})
    best = study.sweep(top=1).iloc[0]
    assert study.replay(best).metrics["sharpe"] == pytest.approx(best["sharpe"], rel=1e-9)


def test_its_sweep_and_validation_are_the_functions():
    study = ladder.Study(EXAMPLE, preset="sma-cross", fee="1bp")
    keywords = {"preset": "sma-cross", "fee": "1bp", "params": {"fast": [3, 4]}}
    assert_same(study.sweep(params={"fast": [3, 4]}), ladder.sweep(EXAMPLE, **keywords))
    want = ladder.validate(EXAMPLE, **keywords, folds=3)
    assert study.validate(params={"fast": [3, 4]}, folds=3).to_dict() == want.to_dict()


def test_changing_the_frame_afterwards_changes_nothing():
    data = walk(1_000)
    study = ladder.Study(data, preset="sma-cross")
    want = ladder.sweep(data, preset="sma-cross")
    data["close"][:] = 1
    assert_same(study.sweep(), want)


def test_threads_may_share_it():
    study = ladder.Study(walk(20_000), **CROSS, params=GRID)
    want = study.sweep()
    with ThreadPoolExecutor(4) as pool:
        rows = pool.map(study.evaluate, 4 * want.to_dict("records"))
    assert [row.at[0, "sharpe"] for row in rows] == 4 * list(want["sharpe"])


@pytest.mark.parametrize(
    ("point", "kind", "words"),
    [
        ({"fast": 5, "slow": 30, "slw": 1}, ladder.InputError, "`slw`"),
        ({"fast": 5, "slow": "many"}, ladder.InputError, "one number"),
        ({"fast": 5, "slow": float("nan")}, ladder.InputError, "finite"),
        ({"fast": 0, "slow": 30}, ladder.InputError, "fast=0"),
        ((5, 30), TypeError, "must be a dict"),
    ],
)
def test_a_bad_point_is_refused(point, kind, words):
    with pytest.raises(kind, match=words):
        ladder.Study(EXAMPLE, **CROSS, params=GRID).evaluate([point])


def test_a_bad_rule_is_refused_when_the_study_is_made():
    with pytest.raises(ladder.InputError, match="did you mean `sma`"):
        ladder.Study(EXAMPLE, long="smaa(close, 5) > n")


def test_changing_a_row_changes_no_later_one():
    study = ladder.Study(EXAMPLE, **CROSS, size="size", params=GRID | {"size": 1})
    point = {"fast": 5, "slow": 30, "size": 0.5}
    row = study.evaluate(point)
    want = row.copy(deep=True)
    row.index.name = row.columns.name = "changed"
    row.insert(0, "new", 1)
    row.loc[0, "sharpe"] = 99
    assert_same(study.evaluate(point), want)
    assert (want.at[0, "size"], want.index.name, want.columns.name) == (0.5, None, None)
