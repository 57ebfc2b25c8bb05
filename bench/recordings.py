"""The workloads, and how each is built and recorded."""

import math
import os
import re
import subprocess
import sys
import tempfile
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

SOURCES = Path(__file__).resolve().parent / "workloads"
SYSTEM_PYTHON = "/usr/bin/python3"  # The one that python3-dbg has debug files for.


@dataclass(frozen=True)
class Workload:
    # In SOURCES: a target of the Makefile, or a Python script. Or one of perf's benchmarks.
    program: str
    amount: float  # The program's one argument at scale 1; the recording grows in proportion.
    record_options: str
    events: str = "cpu-clock"


# Faster sampling has hung virtual machines, so a large recording takes a long run.
DWARF = "--call-graph dwarf -F 4000"
WORKLOADS = {
    "cpp": Workload("service", 90, DWARF),
    "interpreter": Workload("script.py", 30, DWARF),
    "build": Workload("project.py", 350, DWARF),
    "rust": Workload("search", 500, DWARF),
    "fp": Workload("service-fp", 594, "-g -F 4000"),
    "cpp-z": Workload("service", 26.75, f"{DWARF} -z"),
    "huge-dwarf": Workload("service-huge", 30, DWARF),
    "queue": Workload("queue", 30, "--switch-events --call-graph dwarf",
                      "cpu-clock/freq=999/,sched:sched_switch,sched:sched_waking"),
    "sched": Workload("bench sched pipe --loop", 550_000, "",
                      "sched:sched_switch,sched:sched_waking,sched:sched_wakeup,"
                      "sched:sched_stat_runtime"),
}


def perf_version(perf: str) -> tuple[int, int]:
    text = subprocess.check_output([perf, "--version"], text=True)
    match = re.search(r"perf version (\d+)\.(\d+)", text)
    if not match:
        raise ValueError(f"{perf} is not perf: its version is {text.strip()!r}")
    return int(match[1]), int(match[2])


def build_once(program: str, data: Path) -> list[str]:
    """Returns the command. Recordings name the program, so one that exists is never rebuilt."""
    if program.endswith(".py"):
        return [SYSTEM_PYTHON, str(SOURCES / program)]
    path = data / "programs" / program
    if not path.exists():
        print(f"building {path}", file=sys.stderr)
        path.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=path.parent) as folder:
            subprocess.run(["make", "--silent", "--jobs", "-f", SOURCES / "Makefile", program],
                           cwd=folder, check=True)
            Path(folder, program).rename(path)
    return [str(path)]


def workload_command(workload: Workload, perf: str, data: Path, scale: float) -> list[str]:
    if workload.program.startswith("bench "):
        # Its two processes share a CPU, or the events of a round would vary with their places.
        cpu = min(os.sched_getaffinity(0))
        return ["taskset", "--cpu-list", str(cpu), perf, *workload.program.split(),
                str(math.ceil(workload.amount * scale))]
    return [*build_once(workload.program, data), f"{workload.amount * scale:g}"]


def record(name: str, perf: str, data: Path, scale: float, output: Path) -> None:
    workload = WORKLOADS[name]
    command = workload_command(workload, perf, data, scale)
    # Large buffers keep samples from being lost, but only root may lock that much memory.
    buffer_size = "64M" if os.geteuid() == 0 else "512K"
    print(f"recording {output}", file=sys.stderr)
    output.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=output.parent) as folder:
        subprocess.run([perf, "record", "-e", workload.events, "-m", buffer_size,
                        *workload.record_options.split(), "--", *command],
                       cwd=folder, stdout=subprocess.DEVNULL, check=True)
        Path(folder, "perf.data").rename(output)
    os.sync()  # Writing it back later would disturb a timed run.


def recording_path(name: str, data: Path, scale: float) -> Path:
    return (data if scale == 1 else data / f"scale-{scale:g}") / f"{name}.data"


def record_once(name: str, perfs: Sequence[str], data: Path, scale: float) -> Path:
    """Records with the oldest perf, since perf refuses the files of a later version."""
    output = recording_path(name, data, scale)
    if not output.exists():
        record(name, min(perfs, key=perf_version), data, scale, output)
    return output
