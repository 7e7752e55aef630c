"""Times one peer on one workload of `cargo xtask bench --suite`.

Usage: suite.py baseline|vectorbt FOLDER. The folder has the bars' columns and job.json.
"""

import json
import math
import sys
import time
from importlib import import_module
from pathlib import Path

import numpy as np
from job import Job

WARM_UP_POINTS = 2


def main(peer_name: str, folder_name: str) -> None:
    folder = Path(folder_name)
    given = json.loads((folder / "job.json").read_text())
    prices = [np.fromfile(folder / name) for name in ("open", "high", "low", "close")]
    job = Job(given["workload"], np.array(given["points"]), given["bars_per_year"], *prices)
    peer = import_module(f"suite_{peer_name}")
    indices = peer.choose_points(job)
    job = job._replace(points=job.points[indices])
    peer.sweep(job._replace(points=job.points[:WARM_UP_POINTS]))
    seconds = []
    for _ in range(given["runs"]):
        began = time.perf_counter()
        kept, metrics = peer.sweep(job)
        seconds.append(time.perf_counter() - began)
    rows = [
        (int(index), [float(value) if math.isfinite(value) else None for value in values])
        for index, *values in zip(indices[kept], *metrics.values(), strict=True)
    ]
    result = {"name": peer.NAME, "points": len(indices), "seconds": seconds}
    json.dump({**result, "metrics": list(metrics), "rows": rows}, sys.stdout)


if __name__ == "__main__":
    main(*sys.argv[1:])
