"""Pages that the `ladder` command wrote, open in the Chromium on PATH.

`LADDER` names the binary, which is otherwise the one that `cargo build` makes.
"""

import os
import shlex
import shutil
import subprocess
from pathlib import Path

import pytest
from playwright.sync_api import sync_playwright
from support import Tab

ROOT = Path(__file__).resolve().parents[4]
TARGET = ROOT / os.environ.get("CARGO_TARGET_DIR", "target")
LADDER = Path(os.environ.get("LADDER", TARGET / "debug/ladder")).resolve()


@pytest.fixture(scope="session")
def browser():
    chromium = shutil.which("chromium")
    assert chromium, "there is no `chromium` on PATH"
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium)


@pytest.fixture
def ladder(tmp_path):
    """Runs a command line beside a copy of the example prices, and returns what it printed."""
    shutil.copy(ROOT / "data/example.csv", tmp_path)

    def run(line):
        words = [LADDER, *shlex.split(line)]
        done = subprocess.run(words, cwd=tmp_path, capture_output=True, text=True)
        assert done.returncode == 0, done.stderr
        return done.stdout

    return run


@pytest.fixture
def report(browser, ladder, tmp_path):
    """Opens a command's report. A console message or a request, at any time, fails the test."""
    tabs = []

    def open_report(line, **screen):
        path = tmp_path / f"{len(tabs)}.html"
        ladder(f"{line} --report {path.name}")
        tabs.append(Tab(browser, path, **screen))
        return tabs[-1].page

    yield open_report
    assert [fault for tab in tabs for fault in tab.close()] == []
