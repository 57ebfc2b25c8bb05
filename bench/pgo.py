#!/usr/bin/env python3
"""Profiles for compilers, on Lua: what they gain, and what converting 1 GB of branch stacks costs.

`prepare` builds, records, exports and rebuilds. `gain` and `convert` then only time.
"""

import argparse
import os
import shutil
import statistics
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import measure
from against import describe_median
from recordings import SOURCES
from run import positive, program

STEPPER = SOURCES.parent.parent / "tests" / "programs" / "stepper.c"
SCRIPT = SOURCES / "mixed.lua"
TRAINING_SEED, TIMING_SEED = 1, 2
TIMED_ROUNDS = 40
BIG_MEGABYTES = 1000
# llvm-profgen 14 wants no PIE, and BOLT relocations.
LINKING = ["-no-pie", "-Wl,--emit-relocs,-z,now", "-lm"]
BOLT_PASSES = ["-reorder-blocks=ext-tsp", "-reorder-functions=hfsort", "-split-functions",
               "-split-all-cold"]
COMPILER_FLAGS: dict[str, list[str]] = {"clang": ["-fdebug-info-for-profiling"], "gcc": []}
RECORDINGS = {"plain": "plain samples", "branches": "branch stacks"}


@dataclass(frozen=True)
class Optimiser:
    format: str
    compiler: str  # Of the build that is recorded.
    flag: str | None  # That makes the compiler read the profile.


OPTIMISERS = {
    "clang": Optimiser("llvm", "clang", "-fprofile-sample-use"),
    "gcc": Optimiser("gcc", "gcc", "-fauto-profile"),
    "bolt": Optimiser("bolt", "clang", None),
}


def call(*command: str | Path) -> None:
    subprocess.run(command, stdout=subprocess.DEVNULL, check=True)


def workload(lua: Path, rounds: float, seed: int) -> list[str]:
    return [str(lua), str(SCRIPT), str(max(round(rounds), 1)), str(seed)]


def build(options: argparse.Namespace, compiler: str, output: Path, *flags: str) -> None:
    folder: Path = options.lua / "src"
    sources = sorted(str(path) for path in folder.glob("*.c") if path.name != "luac.c")
    if not sources:
        raise ValueError(f"{options.lua} is not the folder of Lua's sources")
    call(compiler, "-O2", "-g", "-fno-pie", "-DLUA_USE_POSIX", *COMPILER_FLAGS[compiler], *flags,
         "-o", output, *sources, *LINKING)


def step(options: argparse.Namespace, lua: Path, output: Path, megabytes: float) -> None:
    """Takes a stack of 32 true branches, then lets the program run for 200 microseconds."""
    call(options.data / "stepper", output, "200", str(round(megabytes)),
         *workload(lua, 60 * options.scale, TRAINING_SEED))


def build_and_record(options: argparse.Namespace, compiler: str) -> None:
    lua = options.data / f"lua-{compiler}"
    build(options, compiler, lua)
    call(options.perf, "record", "--quiet", "-e", "cpu-clock:u", "-F", "4000",
         "-o", options.data / f"{compiler}-plain.data",
         *workload(lua, 600 * options.scale, TRAINING_SEED))
    step(options, lua, options.data / f"{compiler}-branches.data", 0)


def optimise(options: argparse.Namespace, name: str, recording: str) -> None:
    optimiser = OPTIMISERS[name]
    lua = options.data / f"lua-{optimiser.compiler}"
    output = options.data / f"lua-{name}-{recording}"
    profile = output.with_suffix(".profile")
    call(options.fastreport, "export", "--format", optimiser.format, "--binary", lua,
         "-i", options.data / f"{optimiser.compiler}-{recording}.data", "-o", profile)
    if optimiser.flag:
        build(options, optimiser.compiler, output, f"{optimiser.flag}={profile}")
    else:
        call(options.bolt / "llvm-bolt", lua, "-o", output, "-data", profile, *BOLT_PASSES)


def prepare(options: argparse.Namespace) -> None:
    if not options.lua:
        raise ValueError("prepare needs --lua; `apt-get source lua5.4` gets the sources")
    options.data.mkdir(parents=True, exist_ok=True)
    call("gcc", "-O2", "-o", options.data / "stepper", STEPPER, "-lZydis")
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        list(pool.map(partial(build_and_record, options), COMPILER_FLAGS))
        jobs = [pool.submit(step, options, options.data / "lua-clang", options.data / "big.data",
                            BIG_MEGABYTES * options.scale)]
        jobs += [pool.submit(optimise, options, name, recording)
                 for name in OPTIMISERS for recording in RECORDINGS]
        for job in jobs:
            job.result()
    os.sync()  # Writing it back later would disturb a timed run.


def gain(options: argparse.Namespace) -> None:
    """All builds take turns, on other input than they were trained on."""
    builds = [*COMPILER_FLAGS, *(f"{name}-{kind}" for name in OPTIMISERS for kind in RECORDINGS)]
    commands = {name: workload(options.data / f"lua-{name}", TIMED_ROUNDS * options.scale,
                               TIMING_SEED) for name in builds}
    if len({subprocess.check_output(command) for command in commands.values()}) != 1:
        raise ValueError("the builds give different results")
    seconds: dict[str, list[float]] = {name: [] for name in builds}
    for turn in range(options.runs):
        for name in builds[::-1] if turn % 2 else builds:
            seconds[name].append(measure.run(commands[name]).cpu_seconds)
    measure.print_heading(["Optimised by", "From"], ["CPU time before", "After", "Speed-up"])
    for name, optimiser in OPTIMISERS.items():
        for kind, title in RECORDINGS.items():
            before, after = seconds[optimiser.compiler], seconds[f"{name}-{kind}"]
            measure.print_row(name, title, f"{statistics.median(before):.3f} s",
                              f"{statistics.median(after):.3f} s",
                              describe_median([a / b for a, b in zip(before, after)]))


def convert(options: argparse.Namespace) -> None:
    """The rivals run `perf script` themselves, and run once."""
    lua = str(options.data / "lua-clang")
    with tempfile.TemporaryDirectory(dir=options.data) as scratch:
        os.environ["TMPDIR"] = scratch
        os.environ["PATH"] = f"{Path(options.perf).parent}:{os.environ['PATH']}"
        recording = Path(scratch, "big.data")  # llvm-profgen writes its text beside it.
        recording.hardlink_to(options.data / "big.data")
        ours, theirs = Path(scratch, "ours"), Path(scratch, "theirs")
        rivals = {
            "llvm": [options.profgen, f"--binary={lua}", f"--perfdata={recording}",
                     "--format=text", f"--output={theirs}"],
            "bolt": [str(options.bolt / "perf2bolt"), lua, "-p", str(recording), "-o", str(theirs)],
        }
        measure.print_heading(["Format", "Recording", "Rival"],
                              ["fastreport", "Its memory", "The rival", "Its memory", "Ratio"])
        for name, rival in rivals.items():
            measure.load_into_cache(recording)
            export = [options.fastreport, "export", "--format", name, "--binary", lua,
                      "-i", str(recording), "-o", str(ours)]
            cost = measure.median_run(partial(measure.run, export), options.runs)
            other = measure.run(rival)
            measure.print_row(name, f"{recording.stat().st_size / 1e6:,.0f} MB",
                              Path(rival[0]).name, *cost.cells()[::2], *other.cells()[::2],
                              f"{other.wall_seconds / cost.wall_seconds:.0f}×")
        if sorted(ours.read_text().splitlines()) != sorted(theirs.read_text().splitlines()):
            raise ValueError("the profiles for BOLT differ")


STEPS = {"prepare": prepare, "gain": gain, "convert": convert}


def parse_options() -> argparse.Namespace:
    def folder(text: str) -> Path:
        return Path(text).resolve()

    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("steps", nargs="+", choices=list(STEPS))
    add("--fastreport", type=program, default="build/fastreport", metavar="PATH")
    add("--perf", type=program, default="perf", metavar="PATH")
    add("--profgen", default="llvm-profgen-14", metavar="PATH")
    add("--bolt", type=folder, metavar="DIR", help="where llvm-bolt and perf2bolt are",
        default=Path(shutil.which("perf2bolt") or "/usr/lib/llvm-19/bin/perf2bolt").parent)
    add("--lua", type=folder, metavar="DIR", help="the sources of Lua 5.4, for prepare")
    add("--data", type=lambda text: folder(text) / "pgo", default="build/bench", metavar="DIR",
        help="its folder pgo gets 1 GB, and 4 GB more while rivals run (default: %(default)s)")
    add("--scale", type=positive, default=1, metavar="X", help="size of the inputs (default: 1)")
    add("--runs", type=int, default=21, metavar="N", help="(default: %(default)s)")
    return parser.parse_args()


def main() -> None:
    options = parse_options()
    for name in options.steps:
        STEPS[name](options)


if __name__ == "__main__":
    try:
        main()
    except (OSError, ValueError, subprocess.CalledProcessError, measure.RunFailed) as error:
        sys.exit(f"{sys.argv[0]}: {error}")
