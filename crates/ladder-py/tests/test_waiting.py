"""What a user sees and can do during a long run: in a script, a terminal and a notebook."""

import os
import signal
import subprocess
import sys
import threading
import time

import pytest
from jupyter_client import KernelManager
from support import CROSS, ENDLESS, EXAMPLE, walk

import ladder
from ladder import _progress

termios = pytest.importorskip("termios", reason="these tests send POSIX signals")
CALL = f"ladder.sweep({str(EXAMPLE)!r}, **{ENDLESS!r})"
WIDE = CROSS | {"params": {"fast": range(2, 1_000), "slow": range(2, 1_000)}}


@pytest.fixture
def ctrl_c(monkeypatch):
    """Another thread presses it once the work is under way, which it can only without the GIL."""
    began = threading.Event()
    monkeypatch.setattr(_progress.Bar, "__call__", lambda bar, *_: watch(bar))

    def watch(bar):
        if bar._title != "reading":
            began.set()

    def press():
        if began.wait(60):
            time.sleep(0.3)
            os.kill(os.getpid(), signal.SIGINT)

    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    threading.Thread(target=press, daemon=True).start()
    yield
    signal.signal(signal.SIGINT, before)


def test_ctrl_c_ends_a_sweep_with_the_best_rows_so_far(ctrl_c):
    with pytest.raises(KeyboardInterrupt) as raised:
        ladder.sweep(EXAMPLE, **ENDLESS)
    rows = raised.value.rows
    assert rows.attrs["run"]["partial"]
    assert len(rows) == 5
    assert rows["sharpe"].is_monotonic_decreasing


def test_ctrl_c_ends_a_validation(ctrl_c):
    with pytest.raises(KeyboardInterrupt):
        ladder.validate(walk(200_000), **WIDE)


def test_ctrl_c_ends_an_evaluation_and_the_study_goes_on(ctrl_c):
    study = ladder.Study(walk(500_000), **WIDE)
    with pytest.raises(KeyboardInterrupt):
        study.evaluate({"fast": 2 + at % 50, "slow": 60 + at // 50} for at in range(50_000))
    assert study.evaluate({"fast": 5, "slow": 9}).at[0, "trades"] > 0


def test_progress_is_shown_when_asked_and_not_in_a_pipe(capsys, monkeypatch):
    monkeypatch.setattr(_progress, "QUIET_SECONDS", 0)
    keywords = WIDE | {"sample": 4_000, "top": 1, "threads": 1}
    ladder.sweep(walk(100_000), **keywords)
    assert capsys.readouterr() == ("", "")
    ladder.sweep(walk(100_000), **keywords, progress=True)
    assert "/4.00k" in capsys.readouterr().err


def on_a_terminal(*words, until):
    """The exit code of a Python that gets Ctrl-C once its terminal shows `until`."""
    ours, theirs = os.openpty()
    termios.tcsetwinsize(theirs, (24, 120))
    child = subprocess.Popen(
        [sys.executable, *words],
        stdout=theirs,
        stderr=theirs,
        env=os.environ | {"TERM": "xterm"},
        preexec_fn=lambda: (signal.signal(signal.SIGINT, signal.SIG_DFL), signal.alarm(60)),
    )
    os.close(theirs)
    shown = b""
    while until not in shown:
        shown += os.read(ours, 4096)
    child.send_signal(signal.SIGINT)
    code = child.wait()
    os.close(ours)
    return code


def test_a_terminal_shows_progress():
    assert on_a_terminal("-c", f"import ladder; {CALL}", until=b"points/s") == -signal.SIGINT


def test_the_command_shows_progress_and_exits_with_130():
    grid = ["--param", "fast=2..99999", "--param", "slow=2..99999"]
    words = ["-m", "ladder", "sweep", EXAMPLE, "--preset", "sma-cross", *grid]
    assert on_a_terminal(*words, until=b"left") == 130


def test_a_notebook_shows_progress_and_reports_and_can_be_interrupted(tmp_path):
    kernel = KernelManager(transport="ipc", connection_file=str(tmp_path / "k"), ip=f"{tmp_path}/k")
    kernel.start_kernel()
    client = kernel.blocking_client()
    client.start_channels()

    def run(code, interrupt_on=None):
        shown = []

        def hook(message):
            nonlocal interrupt_on
            if message["msg_type"] != "execute_input":
                shown.append(str(message["content"]))
                if interrupt_on and interrupt_on in shown[-1]:
                    interrupt_on = kernel.interrupt_kernel()

        reply = client.execute_interactive(code, timeout=60, output_hook=hook)
        return reply["content"].get("ename"), "".join(shown)

    try:
        client.wait_for_ready(60)
        assert run(f"import ladder; {CALL}", interrupt_on="sweeping")[0] == "KeyboardInterrupt"
        assert "'text/plain': '(5, 7)'" in run("import sys; sys.last_value.rows.shape")[1]
        point = f"{str(EXAMPLE)!r}, preset='sma-cross', params=dict(fast=5, slow=20)"
        for cell in (f"rows = ladder.sweep({point}, report=True)", f"ladder.replay({point})"):
            error, shown = run(cell)
            assert error is None
            assert "'text/html': '<div><iframe" in shown
    finally:
        client.stop_channels()
        kernel.shutdown_kernel(now=True)
