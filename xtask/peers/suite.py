"""Times one peer on sweeps of `cargo xtask bench --suite`.

Usage: suite.py baseline|vectorbt FOLDER... Each folder has a sweep's columns and request.json.
"""

import json
import math
import sys
import time
from importlib import import_module
from pathlib import Path
from types import ModuleType
from typing import Any

import numpy as np
from request import Prices, Request

WARM_UP_POINTS = 2


def time_sweep(peer: ModuleType, folder: Path) -> dict[str, Any]:
    given = json.loads((folder / "request.json").read_text())
    runs = given.pop("runs")
    files = (folder / name for name in Prices._fields)
    prices = Prices(*(np.fromfile(file) if file.exists() else np.empty(0) for file in files))
    request = Request(**given | {"points": np.array(given["points"], float), "prices": prices})
    indices = peer.choose_points(request)
    request = request._replace(points=request.points[indices])
    peer.sweep(request._replace(points=request.points[:WARM_UP_POINTS]))
    seconds = []
    for _ in range(runs):
        began = time.perf_counter()
        kept, metrics = peer.sweep(request)
        seconds.append(time.perf_counter() - began)
    rows = [
        (int(index), [float(value) if math.isfinite(value) else None for value in values])
        for index, *values in zip(indices[kept], *metrics.values(), strict=True)
    ]
    result = {"name": peer.NAME, "points": len(indices), "seconds": seconds}
    return {**result, "metrics": list(metrics), "rows": rows}


def main(peer_name: str, *folders: str) -> None:
    peer = import_module(f"suite_{peer_name}")
    json.dump([time_sweep(peer, Path(folder)) for folder in folders], sys.stdout)


if __name__ == "__main__":
    main(*sys.argv[1:])
