"""What recording costs: `fastreport record` beside plain `perf record --call-graph dwarf`."""

import json
import os
import statistics
import subprocess
import sys
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import measure
from recordings import build_once, perf_version

NAME = "record"
CPU_SECONDS = 8  # Of the C++ service at scale 1. Its four threads keep two cores busy.
MOST_RUNS = 5


@dataclass(frozen=True)
class Recorder:
    name: str
    words: Sequence[str] = ()  # The output and the program follow.
    perf: str | None = None  # The one that is first on PATH.


@dataclass(frozen=True)
class Run:
    work_per_second: float  # Of the program alone, without the recorder's start and end.
    own_share: float  # The recorder's CPU time, over the program's.
    perf_share: float  # The same of the perf that it runs.
    samples: int = 0
    lost: int = 0
    complete: float = 0
    file_bytes: int = 0


def cpu_seconds_at_exit(child: subprocess.Popen[bytes]) -> tuple[float, float]:
    """Its own, and that of its children. Only a process that is not reaped yet tells them apart."""
    os.waitid(os.P_PID, child.pid, os.WEXITED | os.WNOWAIT)
    fields = Path(f"/proc/{child.pid}/stat").read_text().rpartition(") ")[2].split()
    user, system, children_user, children_system = (
        int(ticks) / os.sysconf("SC_CLK_TCK") for ticks in fields[11:15])
    if child.wait():
        raise subprocess.CalledProcessError(child.returncode, child.args)
    return user + system, children_user + children_system


def environment_with(perf: str | None, scratch: Path) -> dict[str, str]:
    link = scratch / "bin" / "perf"
    link.parent.mkdir(exist_ok=True)
    link.unlink(missing_ok=True)
    if perf:
        link.symlink_to(perf)
    return {**os.environ, "HOME": str(scratch), "PATH": f"{link.parent}:{os.environ['PATH']}"}


def lost_samples(fastreport: str, recording: Path) -> int:
    report = subprocess.check_output([fastreport, "report", "--stdio", "-s", "comm", "-g", "none",
                                      "-i", recording], text=True, stderr=subprocess.DEVNULL)
    return int(report.partition("Total Lost Samples:")[2].split()[0])


def run_once(recorder: Recorder, program: Sequence[str], fastreport: str, scratch: Path) -> Run:
    recording, times, output = (scratch / name for name in ("record.data", "times", "output"))
    prefix = [*recorder.words, "-o", str(recording), "--"] if recorder.words else []
    with output.open("wb") as stdout:
        own, children = cpu_seconds_at_exit(subprocess.Popen(
            [*prefix, "time", "--format=%e %U %S", f"--output={times}", *program],
            stdout=stdout, env=environment_with(recorder.perf, scratch)))
    wall, user, system = map(float, times.read_text().split())
    cpu = user + system
    costs = int(output.read_text().split()[0]) / wall, own / cpu, max(children - cpu, 0) / cpu
    if not recorder.words:
        return Run(*costs)
    health = json.loads(subprocess.check_output([fastreport, "doctor", "--json", "-i", recording],
                                                stderr=subprocess.DEVNULL))
    run = Run(*costs, health["samples"], lost_samples(fastreport, recording),
              health["stacks"]["complete_share"], recording.stat().st_size)
    recording.unlink()
    return run


def recorders(fastreport: str, perfs: Sequence[str]) -> list[Recorder]:
    found = [Recorder("none")]
    for perf in perfs:
        version = "{}.{}".format(*perf_version(perf))
        found += [Recorder(f"perf {version} `record --call-graph dwarf`",
                           [perf, "record", "--quiet", "-F", "999", "--call-graph", "dwarf"]),
                  Recorder(f"`fastreport record`, with perf {version}",
                           [fastreport, "record", "--quiet", "-F", "999"], perf)]
    return found


def print_recorder(recorder: Recorder, runs: Sequence[Run], alone: Sequence[Run]) -> None:
    slowdowns = [free.work_per_second / run.work_per_second - 1 for free, run in zip(alone, runs)]
    own = statistics.median(run.own_share for run in runs)
    perf = statistics.median(run.perf_share for run in runs)
    samples = sum(run.samples for run in runs)
    measure.print_row(
        recorder.name,
        f"{statistics.median(slowdowns):.1%} ({min(slowdowns):.1%} to {max(slowdowns):.1%})",
        *([f"{own:.1%}", f"{perf:.1%}"] if recorder.perf else ["", f"{own:.1%}"]),
        f"{samples:,}", f"{sum(run.lost for run in runs):,}",
        f"{sum(run.complete * run.samples for run in runs) / samples:.2%}",
        f"{sum(run.file_bytes for run in runs) / samples:,.0f}")


def run_case(fastreport: str, perfs: Sequence[str], data: Path, scratch: Path, scale: float,
             runs: int) -> bool:
    program = [*build_once("service", data), f"{CPU_SECONDS * scale:g}"]
    rivals = recorders(fastreport, perfs)
    try:
        # In turns, so that a busy moment of the machine falls on all.
        rounds = [[run_once(recorder, program, fastreport, scratch) for recorder in rivals]
                  for _ in range(min(max(runs, 1), MOST_RUNS))]
    except subprocess.CalledProcessError as failure:
        print(f"{NAME}: {failure}", file=sys.stderr)
        return False
    measure.print_heading([f"Recorder at 999 Hz, as {'a user' if os.geteuid() else 'root'}"],
                          ["Slowdown", "fastreport's CPU", "perf's CPU", "Samples", "Lost",
                           "Complete", "Bytes a sample"])
    alone, *recorded = zip(*rounds)
    for recorder, its_runs in zip(rivals[1:], recorded):
        print_recorder(recorder, its_runs, alone)
    return True
