"""Times two builds of fastreport in turns, which shows differences that a machine's drift hides."""

import math
import statistics
import time
from collections.abc import Sequence
from pathlib import Path

import measure
from cases import Case

Pair = tuple[measure.Cost, measure.Cost]
FEWEST_FOR_INTERVAL = 6  # Of fewer, not even the extremes give 95%.


def time_pairs(programs: Sequence[str], case: Case, recording: Path, output: Path,
               fewest_pairs: int, seconds: float = 0) -> list[Pair]:
    def run_once(program: str) -> measure.Cost:
        output.unlink(missing_ok=True)
        (measure.drop_from_cache if case.cold else measure.load_into_cache)(recording)
        return measure.run([program, *case.words(recording, output), "--jobs", str(case.jobs[-1])])

    pairs: list[Pair] = []
    deadline = time.monotonic() + seconds
    while len(pairs) < max(fewest_pairs, 1) or time.monotonic() < deadline:
        direction = -1 if len(pairs) % 2 else 1  # Neither always runs first.
        first, second = [run_once(program) for program in programs[::direction]][::direction]
        pairs.append((first, second))
    return pairs


def describe_median(ratios: list[float]) -> str:
    """With its 95% confidence interval, by the sign test."""
    text = f"{statistics.median(ratios):.2f}×"
    if len(ratios) < FEWEST_FOR_INTERVAL:
        return text
    ratios = sorted(ratios)
    outside = max(int(len(ratios) / 2 - 0.98 * math.sqrt(len(ratios)) - 0.5), 0)
    return f"{text} ({ratios[outside]:.2f} to {ratios[-1 - outside]:.2f})"


def ratio_cells(pairs: list[Pair]) -> list[str]:
    """Wall time, CPU time and memory: the first of each pair over the second."""
    return [describe_median([a.wall_seconds / b.wall_seconds for a, b in pairs]),
            describe_median([a.cpu_seconds / b.cpu_seconds for a, b in pairs]),
            f"{statistics.median(a.peak_bytes / b.peak_bytes for a, b in pairs):.2f}×"]


def print_heading() -> None:
    measure.print_heading(["Case"], ["Wall", "The other's", "Wall ÷ the other's",
                                     "CPU ÷ the other's", "Memory ÷ the other's"])


def run_case(name: str, case: Case, programs: Sequence[str], recording: Path, scratch: Path,
             runs: int) -> bool:
    try:
        pairs = time_pairs(programs, case, recording, scratch / "output", runs)
    except measure.RunFailed as failure:
        measure.print_row(name, str(failure), "", "", "", "")
        return False
    measure.print_row(name, *(measure.median(costs).cells()[0] for costs in zip(*pairs)),
                      *ratio_cells(pairs))
    return True
