"""Long runs can be watched and stopped, and take no more memory than short ones."""

import os
import signal
import threading
import tracemalloc

import pytest
from engine_tools import start_python, trace

import linbandit as lb

termios = pytest.importorskip("termios")

# Each endless run says when its progress bar is due, and is then interrupted.
ENDLESS = """
import signal, threading, time
from engine_tools import trace
from linbandit.engine.progress import Progress

signal.signal(signal.SIGINT, signal.default_int_handler)  # background jobs start by ignoring it
advance = Progress.advance

def announce(clock, rounds):
    advance(clock, rounds)
    if not announced and time.monotonic() > began.setdefault(clock, time.monotonic()) + {wait}:
        announced.append(True)
        print("running", flush=True)

Progress.advance, began = announce, {{}}
for threads in {threads}:
    announced = []
    try:
        trace("uniform", "arms", 10**12, checkpoints=[], replications=16, threads=threads)
    except KeyboardInterrupt:
        workers = [t for t in threading.enumerate() if not t.daemon]
        print("stopped, leaving", len(workers), flush=True)
"""


def interrupt(process):
    assert process.stdout.readline() == "running\n"
    process.send_signal(signal.SIGINT)
    assert process.stdout.readline() == "stopped, leaving 1\n"


@pytest.fixture
def endless():
    processes = []

    def start(threads, wait, **options):
        # The alarm ends a run that ignores Ctrl-C, so that the test fails and does not hang.
        script = "import signal; signal.alarm(300)" + ENDLESS.format(threads=threads, wait=wait)
        processes.append(start_python(script, **options))
        return processes[-1]

    yield start
    for process in processes:
        with process:
            process.kill()


def test_ctrl_c_stops_a_run_which_is_silent_on_a_pipe(endless):
    process = endless(threads=[1, 2], wait=2.3)
    interrupt(process)
    interrupt(process)
    assert process.communicate() == ("", "")


def test_ctrl_c_stops_threads_that_are_still_drawing_instances(tmp_path):
    drawn = tmp_path / "drawn"  # a counter would be put back

    def means(rng):
        with drawn.open("ab") as file:
            file.write(b".")
        if drawn.stat().st_size == 200:
            signal.pthread_kill(threading.main_thread().ident, signal.SIGINT)
        return rng.random(2)

    environment = lb.GaussianArms(means=means, noise=1)
    handler = signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        with pytest.raises(KeyboardInterrupt):
            trace("uniform", environment, 1, replications=20_000, threads=2)
    finally:
        signal.signal(signal.SIGINT, handler)
    assert drawn.stat().st_size < 10_000  # the size of one thread's batch


def test_progress_shows_on_a_terminal(endless):
    screen, terminal = os.openpty()
    termios.tcsetwinsize(terminal, (24, 100))
    os.set_blocking(screen, False)
    with os.fdopen(screen, "rb", buffering=0) as display, os.fdopen(terminal, "wb") as stderr:
        interrupt(endless(threads=[1], wait=2.3, stderr=stderr))
        shown = display.read(4096).decode()
    assert "/16.0T" in shown and "rounds/s" in shown


def test_memory_does_not_grow_with_the_horizon():
    def peak(horizon):
        tracemalloc.start()
        try:
            trace("determinant", "fixed", horizon, checkpoints=[])
            return tracemalloc.get_traced_memory()[1]
        finally:
            tracemalloc.stop()

    trace("determinant", "fixed", 1)
    assert peak(10**6) < peak(10) + 50_000  # a byte for each round would show
