#!/usr/bin/env python3
"""Records the workloads, times fastreport beside its rivals and prints the table of the manual."""

import argparse
import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import against
import browser
import compare
import counts
import growth
import large_debug
import overhead
import runtimes
import saved
import scaling
from cases import CASES
from recordings import perf_version, record_once


def program(name: str) -> str:
    path = shutil.which(name)
    if not path:
        raise argparse.ArgumentTypeError(f"no program {name}")
    return os.path.abspath(path)


def positive(text: str) -> float:
    if not float(text) > 0:
        raise argparse.ArgumentTypeError(f"{text} is not above 0")
    return float(text)


def parse_options() -> argparse.Namespace:
    names = [*CASES, browser.NAME, overhead.NAME, large_debug.NAME,
             *runtimes.CASES, *saved.CASES, *growth.CASES]
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("--fastreport", type=program, required=True, metavar="PATH")
    add("--perf", type=program, required=True, action="append", metavar="PATH",
        help="may be repeated: the oldest records, and the first is the reference for --check")
    add("--samply", type=program, metavar="PATH", help="also time `samply import`")
    add("--hotspot", type=program, metavar="PATH", help="also time this hotspot-perfparser")
    add("--data", type=lambda text: Path(text).resolve(), default="build/bench", metavar="DIR",
        help="where recordings are kept and reused, 8 GB in all (default: %(default)s)")
    add("--only", nargs="+", choices=names, default=list(CASES), metavar="CASE",
        help=f"of: %(choices)s. Those from {browser.NAME} on run only if they are named")
    add("--scale", type=positive, default=1, metavar="X", help="size of the inputs (default: 1)")
    add("--runs", type=int, default=5, metavar="N",
        help="take the median of N runs, or of as many as start in 20 s (default: %(default)s)")
    add("--no-rivals", action="store_true", help="time only fastreport and the floors")
    add("--against", type=program, metavar="PATH",
        help="time this other build of fastreport instead of the rivals, and print the ratios")
    add("--scaling", action="store_true",
        help="print each case's serial part, and a projection for many cores, instead")
    add("--check", action="store_true",
        help="time nothing; exit 1 unless samples and periods per comm,dso equal perf's")
    options = parser.parse_args()
    if options.check and CASES.keys().isdisjoint(options.only):
        parser.error("--check needs a case with a real recording")
    if ((options.against or options.scaling)
            and not CASES.keys() >= set(options.only) - {large_debug.NAME}):
        parser.error(f"--against and --scaling take the cases before {browser.NAME}")
    return options


def record_all(options: argparse.Namespace) -> dict[str, Path]:
    return {name: record_once(case.workload, options.perf, options.data, case.scale * options.scale)
            for name, case in CASES.items() if name in options.only}


def check_all(options: argparse.Namespace, recordings: dict[str, Path]) -> bool:
    return all([counts.check(options.fastreport, options.perf[0], recording)
                for recording in dict.fromkeys(recordings.values())])


def time_against(options: argparse.Namespace, recordings: dict[str, Path], scratch: Path) -> bool:
    if recordings:
        against.print_heading()
    return all([against.run_case(name, CASES[name], [options.fastreport, options.against],
                                 recording, scratch, options.runs)
                for name, recording in recordings.items()])


def time_scaling(options: argparse.Namespace, recordings: dict[str, Path], scratch: Path) -> bool:
    scaling.print_heading()
    return all([scaling.run_case(name, CASES[name], options.fastreport, recording, scratch,
                                 options.runs)
                for name, recording in recordings.items()
                if len(CASES[name].jobs) == 1 and not CASES[name].cold])


def time_all(options: argparse.Namespace, recordings: dict[str, Path], scratch: Path) -> bool:
    tools = compare.Tools(options.fastreport)
    if not options.no_rivals:
        tools = compare.Tools(options.fastreport, options.perf, options.samply, options.hotspot)
    succeeded = True
    if recordings:
        compare.print_heading(tools)
    for name, recording in recordings.items():
        succeeded &= compare.run_case(name, CASES[name], tools, recording, scratch, options.runs)
    if browser.NAME in options.only:
        recording = record_once(browser.WORKLOAD, options.perf, options.data, options.scale)
        succeeded &= browser.run_case(tools.fastreport, recording, options.runs)
    if overhead.NAME in options.only:
        succeeded &= overhead.run_case(tools.fastreport, options.perf, options.data, scratch,
                                       options.scale, options.runs)
    for name, (scale, run_case) in saved.CASES.items():
        if name in options.only:
            recording = record_once(saved.WORKLOAD, options.perf, options.data,
                                    scale * options.scale)
            succeeded &= saved.attempt(run_case, tools.fastreport, recording, scratch, options.runs)
    if with_jitdump := [name for name in runtimes.CASES if name in options.only]:
        runtimes.print_heading()
        for name in with_jitdump:
            succeeded &= runtimes.run_case(name, tools, min(options.perf, key=perf_version),
                                           scratch, options.scale, options.runs)
    if made_up := [name for name in growth.CASES if name in options.only]:
        generator = growth.build_generator(scratch)
        growth.print_heading()
        for name in made_up:
            succeeded &= growth.run_case(name, tools.fastreport, generator, options.scale,
                                         options.runs)
    return succeeded


def main() -> bool:
    options = parse_options()
    os.environ.pop("MAKEFLAGS", None)  # Those of `make bench` are not for the workloads.
    os.environ.pop("DEBUGINFOD_URLS", None)  # No tool may wait for the network.
    os.environ["FASTREPORT_CACHE"] = "off"  # Nor may a run gain from the one before.
    options.data.mkdir(parents=True, exist_ok=True)
    recordings = record_all(options)
    if options.check:
        return check_all(options, recordings)
    with tempfile.TemporaryDirectory(dir=options.data) as scratch:
        timer = time_against if options.against else time_scaling if options.scaling else time_all
        succeeded = timer(options, recordings, Path(scratch))
        if large_debug.NAME in options.only:
            succeeded &= large_debug.run_case(
                list(filter(None, [options.fastreport, options.against])),
                min(options.perf, key=perf_version), options.data, Path(scratch), options.runs)
        return succeeded


if __name__ == "__main__":
    try:
        sys.exit(0 if main() else 1)
    except (OSError, ValueError, subprocess.CalledProcessError) as error:
        sys.exit(f"{sys.argv[0]}: {error}")
