#!/usr/bin/env python3
"""Measures --stitch against the true call chains that the test sampler records.

    make build/fastreport build/tests/libsampler.so && bench/stitch.py
"""

import argparse
import os
import struct
import subprocess
import tempfile
from collections.abc import Iterator
from pathlib import Path

from recordings import WORKLOADS, build_once

# As in tests/sampler/truth_format.h.
TRUTH_SAMPLE = struct.Struct("=QIIII")
TRUTH_FRAME = struct.Struct("=QQQQ")
MOST_FRAMES = 1024

Chain = tuple[int, ...]


def true_chains_of_cut_stacks(recording: Path) -> tuple[int, dict[int, Chain]]:
    """The number of samples; and by time, the chains that their stack copies do not hold."""
    data = Path(f"{recording}.truth").read_bytes()
    samples, at, chains = 0, 0, {}
    while at < len(data):
        time, _, depth, reachable, is_complete = TRUTH_SAMPLE.unpack_from(data, at)
        start = at + TRUTH_SAMPLE.size
        at = start + depth * TRUTH_FRAME.size
        samples += 1
        if is_complete and reachable < depth:
            frames = TRUTH_FRAME.iter_unpack(data[start:at])
            chains[time] = tuple(address - (not exact) for address, _, _, exact in frames)
    return samples, chains


def stitched_chains(fastreport: Path, recording: Path) -> Iterator[tuple[int, Chain]]:
    text = subprocess.run(
        [str(fastreport), "script", "--stitch", "--no-inline", "--ns", "-F", "time,ip",
         "--max-stack", str(MOST_FRAMES), "-i", str(recording)],
        check=True, capture_output=True, text=True).stdout
    for sample in text.split("# stitched\n")[:-1]:
        time, *addresses = sample.split("\n\n")[-1].split()
        yield int(time.rstrip(":").replace(".", "")), tuple(int(word, 16) for word in addresses)


def measure(name: str, stack_size: int, options: argparse.Namespace) -> str:
    command = [*build_once(WORKLOADS[name].program, options.data), str(options.seconds)]
    with tempfile.TemporaryDirectory() as folder:
        recording = Path(folder, "perf.data")
        subprocess.run(command, check=True, stdout=subprocess.DEVNULL, env={
            **os.environ,
            "LD_PRELOAD": str(options.build.resolve() / "tests/libsampler.so"),
            "SAMPLER_OUTPUT": str(recording),
            "SAMPLER_STACK_SIZE": str(stack_size),
            "SAMPLER_FREQUENCY": "4000",
        })
        samples, truth = true_chains_of_cut_stacks(recording)
        stitched = dict(stitched_chains(options.build / "fastreport", recording))
    right = sum(truth.get(time) == chain for time, chain in stitched.items())
    return (f"| {name} | {stack_size} | {samples:,} | {len(truth):,} "
            f"| {len(stitched):,} ({len(stitched) / max(len(truth), 1):.1%}) "
            f"| {right:,} ({right / max(len(stitched), 1):.2%}) |")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--build", type=Path, default=Path("build"))
    parser.add_argument("--data", type=Path, default=Path("build/bench"))
    parser.add_argument("--seconds", type=float, default=25, help="of CPU time, for each run")
    parser.add_argument("--stack-sizes", type=int, nargs="+", default=[8192, 4096])
    options = parser.parse_args()
    os.environ["FASTREPORT_CACHE"] = "off"
    print("| Workload | Copy | Samples | Cut | Completed | Right |\n|---|---|---|---|---|---|")
    for name in ("cpp", "interpreter"):
        for stack_size in options.stack_sizes:
            print(measure(name, stack_size, options), flush=True)


if __name__ == "__main__":
    main()
