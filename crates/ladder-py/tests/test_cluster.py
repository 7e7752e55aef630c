"""Sweeps on real worker processes, on loopback."""

import os
import re
import signal

import dask
import pytest
from distributed import Client, LocalCluster
from support import CROSS, ENDLESS, EXAMPLE, assert_same, example, walk

import ladder
from ladder import _progress

GRID = CROSS | {"params": {"fast": range(2, 42), "slow": range(20, 70)}}


@pytest.fixture(scope="module")
def client():
    sizes = {"n_workers": 2, "threads_per_worker": 1, "processes": True}
    with (
        # A killed worker may be slow to start again on a busy machine.
        dask.config.set({"distributed.deploy.lost-worker-timeout": "10m"}),
        LocalCluster(**sizes, host="127.0.0.1", dashboard_address=None) as cluster,
        Client(cluster, set_as_default=False) as client,
    ):
        yield client


def assert_clean(client):
    names = client.run(lambda dask_worker: list(dask_worker.plugins)).values()
    assert [name for own in names for name in own if name.startswith("ladder")] == []


def half_way(monkeypatch, act, share=0.5):
    """Calls `act` once, when that share of a sweep's rows is in."""
    waiting = [act]

    def watch(bar, done, total):
        if bar._title == "sweeping" and waiting and done > share * total:
            assert done < total
            waiting.pop()()

    monkeypatch.setattr(_progress.Bar, "__call__", watch)
    return waiting


@pytest.mark.parametrize(
    "keywords",
    [
        {},
        {"top": 10},
        {"top": 50, "rank": "trades", "metrics": "sharpe"},
        {"top": 5, "rank": "max_drawdown", "params": {"fast": range(2, 40), "slow": "20..4000:99"}},
        {"rank": "calmar", "min_trades": 60, "where": "2 * fast < slow"},
        {"rank": "sortino", "metrics": "all"},
        {"sample": 900, "seed": 4, "shard": "2/3", "where": "fast != 7"},
        {"where": "fast == 41", "flat_at": "15:00", "stop_loss": "0.2%"},
    ],
    ids=str,
)
def test_a_clusters_rows_are_the_local_ones(client, keywords):
    data = example().tz_convert("America/New_York")
    want = ladder.sweep(data, **GRID | keywords)
    got = ladder.sweep(data, **GRID | keywords, client=client)
    assert len(want) > 0
    assert_same(got, want)
    assert got.attrs["run"]["points"] == want.attrs["run"]["points"]
    assert_clean(client)


def test_an_extra_column_that_starts_late_reaches_the_workers(client):
    data = example().assign(mean=lambda frame: frame["close"].rolling(300).mean())
    study = ladder.Study(data, long="sma(close, n) > mean", max_bars=9, params={"n": "2..400"})
    assert_same(study.sweep(client=client), study.sweep())


def test_its_report_is_the_local_one(client, tmp_path):
    pages = []
    for own in (client, None):
        ladder.sweep(EXAMPLE, **GRID, top=3, client=own, report=tmp_path / "page.html")
        pages.append(re.findall("<td.*?</td>", (tmp_path / "page.html").read_text()))
    assert len(pages[0]) > 100
    assert pages[0] == pages[1]


def test_a_fault_on_a_worker_is_the_local_one(client):
    rules = {
        "long": "close > sma(close, abs(n - 777))",
        "max_bars": 2,
        "params": {"n": range(5_000)},
    }
    messages = []
    for own in (client, None):
        with pytest.raises(ladder.InputError, match="n=777") as raised:
            ladder.sweep(EXAMPLE, **rules, client=own)
        messages.append(str(raised.value))
    assert messages[0] == messages[1]
    assert_clean(client)


def test_ctrl_c_keeps_the_rows_so_far_and_frees_the_workers(client, monkeypatch):
    def press():
        raise KeyboardInterrupt

    monkeypatch.setattr("ladder._cluster.MOST_TASK_POINTS", 2_000)
    half_way(monkeypatch, press, share=0)
    with pytest.raises(KeyboardInterrupt) as raised:
        ladder.sweep(EXAMPLE, **ENDLESS, client=client)
    assert len(raised.value.rows) == 5
    assert_clean(client)
    assert client.submit(abs, -1).result(timeout=60) == 1


@pytest.mark.parametrize(("victims", "top"), [(1, 20), (2, None)])
def test_workers_killed_half_way_change_no_row(client, monkeypatch, victims, top):
    data, keywords = walk(100_000), GRID | {"top": top}
    want = ladder.sweep(data, **keywords)
    client.wait_for_workers(2, timeout=60)
    before = list(client.run(os.getpid).values())
    # So that half of the tasks are still to run, however quick they are.
    monkeypatch.setattr("ladder._cluster.LEAST_TASKS_OUT", 1)
    monkeypatch.setattr("ladder._cluster.TASKS_OUT_PER_THREAD", 2)
    waiting = half_way(monkeypatch, lambda: [os.kill(p, signal.SIGKILL) for p in before[:victims]])
    assert_same(ladder.sweep(data, **keywords, client=client), want)
    assert not waiting
    client.wait_for_workers(2, timeout=60)
    assert len(set(before) - set(client.run(os.getpid).values())) == victims


def test_a_task_with_no_rows_is_no_fault(client):
    rows = ladder.sweep(example(), **GRID, min_trades=10_000, client=client)
    assert rows.empty and rows.attrs["run"]["points"] == 2_000


def test_a_worker_of_another_release_that_joins_late_is_named(client, monkeypatch):
    def call_it(version):
        from ladder import _engine

        _engine.VERSION = version

    monkeypatch.setattr("ladder._cluster.LEAST_TASKS_OUT", 1)
    monkeypatch.setattr("ladder._cluster.TASKS_OUT_PER_THREAD", 1)
    half_way(monkeypatch, lambda: client.run(call_it, "0.0.1"), share=0.1)
    try:
        with pytest.raises(ladder.RunError, match=r"a worker has Ladder 0\.0\.1"):
            ladder.sweep(example(), **GRID, client=client)
    finally:
        client.run(call_it, ladder.__version__)


@pytest.mark.parametrize(
    "keywords",
    [
        {"weight": "if(rank(roc(close, n)) == 1, 1, 0)"},
        {"long": "rsi(close, n) < 40", "max_bars": 3, "positions": 2, "score": "-close", "top": 3},
        {"long": "rsi(close, n) < 40", "max_bars": 3, "pool": "worst", "rank": "sharpe / n"},
    ],
)
def test_a_universe_gives_the_rows_of_one_machine(client, keywords):
    bars = example()
    data = {"A": bars, "B": bars[::-1].set_axis(bars.index), "C": bars[300:1500]}
    keywords |= {"params": {"n": range(2, 30)}}
    assert_same(ladder.sweep(data, **keywords, client=client), ladder.sweep(data, **keywords))


def test_another_symbol_reaches_the_workers(client):
    rules = {"long": "of(b, close > sma(close, n))", "max_bars": 3, "params": {"n": range(2, 30)}}
    rules["others"] = {"b": example()[100:]}
    assert_same(ladder.sweep(EXAMPLE, **rules, client=client), ladder.sweep(EXAMPLE, **rules))
