"""Times fastreport on made-up input of two sizes, to show that cost is in proportion to size."""

import subprocess
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import measure

GENERATOR_SOURCE = Path(__file__).with_name("made_up.c")
FLAT_REPORT = "report --stdio --no-children -g none --jobs 2".split()


@dataclass(frozen=True)
class Growth:
    unit: str
    amounts: tuple[int, int]
    piped: bool = False


# The names are also the generator's.
CASES = {
    "stream": Growth("bytes through a pipe", (3 * 10**9, 30 * 10**9), piped=True),
    "events": Growth("tracepoints through a pipe", (3_500_000, 35_000_000), piped=True),
    "mmaps": Growth("MMAPs in one process", (250_000, 1_000_000)),
    "processes": Growth("processes", (25_000, 100_000)),
}


def build_generator(scratch: Path) -> Path:
    generator = scratch / "made_up"
    subprocess.run(["gcc", "-O2", "-o", generator, GENERATOR_SOURCE], check=True)
    return generator


def run_on_pipe(generate: list[str], report: list[str]) -> measure.Cost:
    with subprocess.Popen(generate, stdout=subprocess.PIPE) as generator:
        assert generator.stdout
        cost = measure.run([*report, "-i", "-"], stdin=generator.stdout)
    if generator.returncode:
        raise measure.RunFailed("stopped before the end of the stream")
    return cost


def time_report(case: Growth, generate: list[str], report: list[str], scratch: Path,
                runs: int) -> measure.Cost:
    if case.piped:
        return measure.median_run(partial(run_on_pipe, generate, report), runs)
    path = scratch / "made-up.data"
    with path.open("wb") as file:
        subprocess.run(generate, stdout=file, check=True)
    return measure.median_run(partial(measure.run, [*report, "-i", str(path)]), runs)


def print_heading() -> None:
    measure.print_heading(["Case", "Made-up input"], ["Wall", "CPU", "Peak memory", "Growth"])


def run_case(name: str, fastreport: str, generator: Path, scale: float, runs: int) -> bool:
    """Prints a row for each size. Returns whether fastreport ran."""
    case = CASES[name]
    smaller = None
    for amount in (round(full * scale) for full in case.amounts):
        titles = [name, f"{amount:,} {case.unit}"]
        try:
            cost = time_report(case, [str(generator), name, str(amount)],
                               [fastreport, *FLAT_REPORT], generator.parent, runs)
        except measure.RunFailed as failure:
            measure.print_row(*titles, str(failure), "", "", "")
            return False
        growth = ""
        if smaller:
            growth = (f"input {case.amounts[1] / case.amounts[0]:g}×, "
                      f"time {cost.wall_seconds / smaller.wall_seconds:.2f}×, "
                      f"memory {cost.peak_bytes / smaller.peak_bytes:.2f}×")
        measure.print_row(*titles, *cost.cells(), growth)
        smaller = cost
    return True
