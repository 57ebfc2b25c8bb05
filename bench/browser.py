"""Times the browser as a user meets it: the real program, on a pseudo-terminal."""

import fcntl
import os
import pty
import select
import statistics
import struct
import subprocess
import sys
import termios
import time
from pathlib import Path

import measure

NAME = "browser"
WORKLOAD = "cpp"
ROWS, COLUMNS = 50, 160
ENTER, LEFT = b"\r", b"\033OD"
# Keys are handled in order, and Ctrl-L clears the screen: so the clearing marks a key's end.
REDRAW, CLEARED = b"\x0c", b"\033[H\033[2J"

# Each is pressed on the screen that those before it left. Only the named ones are reported.
STEPS = [
    ("expand the top row", ENTER),
    ("expand all its chains", b"e"),
    ("", b"c"),
    ("expand all rows", b"E"),
    ("", b"C"),
    ("zoom into a thread", b"t"),
    ("zoom out of it", LEFT),
    ("zoom into a DSO", b"d"),
    ("", LEFT),
    ("flip to self", b"s"),
    ("expand the hottest function", ENTER),
    ("flip to callee order", b"r"),
    ("flip to children", b"s"),
]


class Browser:
    def __init__(self, command: list[str]) -> None:
        self.terminal, far_end = pty.openpty()
        fcntl.ioctl(far_end, termios.TIOCSWINSZ, struct.pack("4H", ROWS, COLUMNS, 0, 0))
        self.process = subprocess.Popen(
            command, stdin=far_end, stdout=far_end, stderr=subprocess.DEVNULL,
            env={**os.environ, "TERM": "xterm", "PERF_CONFIG": os.devnull})
        os.close(far_end)

    def wait_for(self, mark: bytes) -> None:
        seen = b""
        while mark not in seen:
            if not select.select([self.terminal], [], [], measure.TIME_LIMIT_SECONDS)[0]:
                raise measure.RunFailed("no answer")
            seen += os.read(self.terminal, 1 << 16)

    def press(self, key: bytes) -> float:
        start = time.perf_counter()
        os.write(self.terminal, key + REDRAW)
        self.wait_for(CLEARED)
        return time.perf_counter() - start

    def close(self) -> None:
        self.process.terminate()
        os.close(self.terminal)
        self.process.wait()


def browse_once(fastreport: str, recording: Path) -> dict[str, float]:
    start = time.perf_counter()
    browser = Browser([fastreport, "report", "-i", str(recording)])
    try:
        browser.wait_for(b"quit")  # On the bottom line.
        seconds = {"first screen": time.perf_counter() - start}
        seconds.update((name, browser.press(key)) for name, key in STEPS)
    finally:
        browser.close()
    del seconds[""]
    return seconds


def run_case(fastreport: str, recording: Path, runs: int) -> bool:
    measure.load_into_cache(recording)
    text = [fastreport, "report", "--stdio", "-i", str(recording)]
    try:
        # In turns, so that a busy moment of the machine falls on both.
        rounds = [{"`report --stdio`": measure.run(text).wall_seconds,
                   **browse_once(fastreport, recording)} for _ in range(max(runs, 1))]
    except measure.RunFailed as failure:
        print(f"{NAME}: {failure}", file=sys.stderr)
        return False
    medians = {name: statistics.median(one[name] for one in rounds) for name in rounds[0]}
    measure.print_heading(["Browser"], ["Wall", "Of the text report"])
    for name, seconds in medians.items():
        measure.print_row(name, f"{seconds * 1e3:,.1f} ms",
                          f"{seconds / medians['`report --stdio`']:.1%}")
    return True
