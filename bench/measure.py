"""Runs a command and measures it; prints table rows."""

import os
import random
import shlex
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import IO

TIME_LIMIT_SECONDS = 600
# Repeating stops once the runs have taken this long, so a slow tool runs once.
REPEAT_SECONDS = 20
# A virtual machine may return its free memory to the host this often, which slows a cold read.
FREE_PAGE_REPORT_SECONDS = 2

# No run may gain from the one before, or touch the user's cache.
os.environ["FASTREPORT_CACHE"] = "off"


@dataclass(frozen=True, order=True)
class Cost:
    wall_seconds: float
    cpu_seconds: float
    peak_bytes: int
    messages: str  # What it wrote to standard error.

    def cells(self) -> list[str]:
        return [f"{self.wall_seconds:.3f} s", f"{self.cpu_seconds:.2f} s",
                f"{self.peak_bytes / 1e6:,.0f} MB"]


class RunFailed(Exception):
    """The text is short enough for a table cell; the details went to standard error."""


def run(command: Sequence[str], stdin: IO[bytes] | int = subprocess.DEVNULL) -> Cost:
    # A child of ours would inherit Python's peak memory; a child of GNU time starts near zero.
    with tempfile.NamedTemporaryFile("r") as peak_kib, tempfile.TemporaryFile() as stderr:
        wrapped = ["time", "--quiet", "--format=%M", f"--output={peak_kib.name}",
                   "timeout", "--foreground", "--kill-after=5", str(TIME_LIMIT_SECONDS), *command]
        start = time.perf_counter()
        child = subprocess.Popen(wrapped, stdin=stdin, stdout=subprocess.DEVNULL, stderr=stderr)
        _, status, usage = os.wait4(child.pid, 0)
        wall_seconds = time.perf_counter() - start
        child.returncode = os.waitstatus_to_exitcode(status)
        stderr.seek(0)
        messages = stderr.read().decode(errors="replace")
        if child.returncode == 0:
            return Cost(wall_seconds, usage.ru_utime + usage.ru_stime,
                        int(peak_kib.read()) * 1024, messages)
    print(f"{shlex.join(command)}:", *messages.splitlines()[:1], file=sys.stderr)
    if wall_seconds >= TIME_LIMIT_SECONDS:
        raise RunFailed(f"over {TIME_LIMIT_SECONDS} s")
    raise RunFailed(f"cannot run (exit {child.returncode})")


def took_long_enough(costs: Sequence[Cost]) -> bool:
    return sum(cost.wall_seconds for cost in costs) >= REPEAT_SECONDS


def median(costs: Sequence[Cost]) -> Cost:
    """The run of median wall time; of two middle ones the faster, as rivals often run twice."""
    return sorted(costs)[(len(costs) - 1) // 2]


def median_run(run_once: Callable[[], Cost], most_runs: int) -> Cost:
    costs = [run_once()]
    while len(costs) < most_runs and not took_long_enough(costs):
        costs.append(run_once())
    return median(costs)


def load_into_cache(path: Path) -> None:
    subprocess.run(["cat", path], stdout=subprocess.DEVNULL, check=True)


def drop_from_cache(path: Path) -> None:
    # Tools that take turns would else fall in step with those reports, and the same one always pay.
    time.sleep(random.uniform(0, FREE_PAGE_REPORT_SECONDS))
    with path.open("rb") as file:
        os.fsync(file.fileno())  # Dirty pages are not dropped.
        os.posix_fadvise(file.fileno(), 0, 0, os.POSIX_FADV_DONTNEED)


def print_row(*cells: str) -> None:
    print("|", " | ".join(cells), "|", flush=True)


def print_heading(text_columns: Sequence[str], number_columns: Sequence[str]) -> None:
    print()
    print_row(*text_columns, *number_columns)
    print_row(*["---"] * len(text_columns), *["---:"] * len(number_columns))
