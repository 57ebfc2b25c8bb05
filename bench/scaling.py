"""Measures what of a case is serial, and projects from that what many cores would gain."""

import os
import re
import statistics
import subprocess
import time
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import measure
from cases import Case

PROJECTED_CORES = (16, 64)
TOTALS = re.compile(r"^total +\S+ +(\S+) +(\S+) +(\S+)$", re.MULTILINE)


@dataclass(frozen=True)
class Run:
    """In seconds."""

    wall: float
    serial: float
    long_tasks: float


def run_timed(command: Sequence[str]) -> Run:
    start = time.perf_counter()
    with subprocess.Popen([*command, "--timings"], stdin=subprocess.DEVNULL,
                          stdout=subprocess.DEVNULL, stderr=subprocess.PIPE) as child:
        assert child.stderr
        messages = child.stderr.read().decode(errors="replace")
        _, status, usage = os.wait4(child.pid, 0)
        wall = time.perf_counter() - start
        child.returncode = os.waitstatus_to_exitcode(status)
    totals = TOTALS.search(messages)
    if child.returncode or not totals:
        raise measure.RunFailed(f"cannot run (exit {child.returncode})")
    cpu, serial, long_tasks = (float(text) / 1e3 for text in totals.groups())
    # A process cannot time its own end, in which the kernel takes its memory back.
    ending = max(usage.ru_utime + usage.ru_stime - cpu, 0)
    return Run(wall, serial + ending, long_tasks)


def contention_of(one: Run, two: Run) -> float:
    """By how much the second worker slows the first: locks, idling, memory and the kernel."""
    return 2 * (two.wall - two.serial) / max(one.wall - two.serial, 1e-9) - 1


def speed_up(cores: int, critical_share: float, contention: float) -> float:
    """Amdahl's law, where each further worker slows the others as much as the second did."""
    return 1 / (critical_share + (1 - critical_share) * (1 + contention * (cores - 1)) / cores)


def print_heading() -> None:
    measure.print_heading(["Case"], ["1 core", "2 cores", "Serial", "Long tasks", "Contention",
                                     *(f"Projection: {cores} cores" for cores in PROJECTED_CORES)])


def print_row(name: str, pairs: Sequence[tuple[Run, Run]]) -> None:
    alone = statistics.median(one.wall for one, _ in pairs)
    serial = statistics.median(two.serial for _, two in pairs) / alone
    long_tasks = statistics.median(two.long_tasks for _, two in pairs) / alone
    contention = max(statistics.median(contention_of(*pair) for pair in pairs), 0)
    critical = min(serial + long_tasks, 1)
    measure.print_row(
        name, f"{alone:.3f} s", f"{statistics.median(two.wall for _, two in pairs):.3f} s",
        f"{serial:.1%}", f"{long_tasks:.1%}", f"{contention:.1%}",
        *(f"{speed_up(cores, critical, contention):.1f} to {speed_up(cores, critical, 0):.1f}×"
          for cores in PROJECTED_CORES))


def run_case(name: str, case: Case, fastreport: str, recording: Path, scratch: Path,
             runs: int) -> bool:
    def run_once(jobs: int) -> Run:
        output = scratch / "output"
        output.unlink(missing_ok=True)
        return run_timed([fastreport, *case.words(recording, output), "--jobs", str(jobs)])

    measure.load_into_cache(recording)
    try:
        print_row(name, [(run_once(1), run_once(2)) for _ in range(max(runs, 1))])
    except measure.RunFailed as failure:
        measure.print_row(name, str(failure))
        return False
    return True
