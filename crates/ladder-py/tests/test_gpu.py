"""The GPU's keywords, on whatever adapter there is."""

import os

import numpy as np
import pytest
from support import EXAMPLE, assert_same, command, command_json, records

import ladder

DEVICES = ladder.devices()
pytestmark = [
    pytest.mark.skipif(
        DEVICES.empty and not os.environ.get("LADDER_REQUIRE_GPU"), reason="there is no adapter"
    ),
    pytest.mark.filterwarnings("ignore::ladder.Note"),
]


def test_devices_are_the_commands():
    lines = command("devices").stdout.splitlines()[1:]
    shown = [" ".join(map(str, row)).split() for row in DEVICES.itertuples()]
    assert [line.split() for line in lines] == shown != []


def test_the_gpus_best_rows_are_the_cpus():
    got = ladder.sweep(EXAMPLE, preset="sma-cross", top=5, engine="gpu", device=0)
    assert_same(got, ladder.sweep(EXAMPLE, preset="sma-cross", top=5, engine="cpu"))
    assert (got.attrs["run"]["engine"], got.attrs["run"]["device"]) == ("gpu", DEVICES["name"][0])
    is_told = any("software adapter" in note for note in got.attrs["notes"])
    assert is_told == (DEVICES["kind"][0] == "software")


def test_f32_metrics_are_the_commands():
    want = command_json("sweep", EXAMPLE, "--preset=sma-cross", "--engine=gpu", "--f32-metrics")
    got = ladder.sweep(EXAMPLE, preset="sma-cross", engine="gpu", f32_metrics=True)
    assert records(got) == [row.pop("params") | row for row in want["rows"]]
    exact = ladder.sweep(EXAMPLE, preset="sma-cross")
    assert np.allclose(got, exact, rtol=0.01, atol=0.01) and not got.equals(exact)


def test_an_unknown_device_is_refused():
    with pytest.raises(ladder.InputError, match="no such device"):
        ladder.sweep(EXAMPLE, preset="sma-cross", engine="gpu", device="abacus")
