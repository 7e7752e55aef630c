"""The Python that the README and the docs show.

A page's `python` blocks run as one script, beside a copy of the example's prices. It must print
each line of a `text` block that follows one of them.
"""

import os
import re
import shutil
import subprocess
import sys
from itertools import pairwise

import pytest
from support import EXAMPLE, ROOT

PAGES = [p for p in [ROOT / "README.md", *ROOT.glob("docs/*.md")] if "```python" in p.read_text()]


def faults(page, folder):
    blocks = re.findall(r"^```(\w*)\n(.*?)^```", page, re.MULTILINE | re.DOTALL)
    (folder / "data").mkdir()
    shutil.copy(EXAMPLE, folder / "data")
    (folder / "page.py").write_text("\n".join(body for kind, body in blocks if kind == "python"))
    # On so few bars vectorbt's loops take far less time to run than to compile.
    env = os.environ | {"NUMBA_DISABLE_JIT": "1"}
    ran = subprocess.run(
        [sys.executable, "page.py"], cwd=folder, env=env, capture_output=True, text=True
    )
    if ran.returncode:
        return [ran.stderr]
    printed = [line.split() for line in ran.stdout.splitlines()]
    shown = (b[1] for a, b in pairwise(blocks) if (a[0], b[0]) == ("python", "text"))
    lines = (line for block in shown for line in block.splitlines())
    return [f"{line}\nis not in\n{ran.stdout}" for line in lines if line.split() not in printed]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_a_page_runs_and_prints_what_it_shows(page, tmp_path):
    found = faults(page.read_text(), tmp_path)
    assert not found, found[0]


def test_every_python_page_is_found():
    assert {"README.md", "python.md", "cluster.md", "switching.md"} <= {p.name for p in PAGES}


@pytest.mark.parametrize(
    "page", ["```python\n1 / 0\n```", "```python\nprint(1)\n```\n```text\n2\n```"]
)
def test_a_failing_example_and_a_stale_line_are_caught(page, tmp_path):
    assert len(faults(page, tmp_path)) == 1
