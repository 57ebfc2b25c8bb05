"""Times recordings with jitdump files, beside `perf inject -j` and what perf does after it.

Those files lie where the runtime puts them, so each run records anew and then removes them.
"""

import os
import shlex
import subprocess
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import compare
import measure
from cases import REPORT
from recordings import SOURCES, perf_version

TOOLCHAINS = Path(os.environ.get("FASTREPORT_TOOLCHAINS", "~/.cache/fastreport/toolchains"))
PYTHON = [str(TOOLCHAINS.expanduser() / "python-3.13/bin/python3"), "-X", "perf_jit"]
NODE = ["node", "--perf-prof", "--interpreted-frames-native-stack"]
INJECT = "inject -j -o OUTPUT"


@dataclass(frozen=True)
class JitCase:
    runtime: Sequence[str]
    program: str
    amount: float  # The program's one argument at scale 1.
    record_options: str
    arguments: str = REPORT
    rivals: bool = True  # Else it is timed beside the same recording without its jitdump.


CASES = {
    "python": JitCase(PYTHON, "script.py", 7.6, "--call-graph dwarf,32768 -F 4000"),
    # perf takes minutes to find the inlined functions of Node.js itself.
    "node": JitCase(NODE, "script.js", 15, "--call-graph dwarf,16384 -F 4000",
                    f"{REPORT} --no-inline"),
    "jitdump": JitCase(PYTHON, "functions.py", 100_000, "--call-graph dwarf,16384 -F 4000",
                       rivals=False),
    "inject-jit": JitCase(PYTHON, "functions.py", 50_000, "--call-graph dwarf,16384 -F 999",
                          INJECT),
}


@contextmanager
def recorded(case: JitCase, perf: str, scale: float, recording: Path) -> Iterator[Path]:
    """Yields the jitdump."""
    folder = recording.parent
    buffer_size = "64M" if os.geteuid() == 0 else "512K"
    subprocess.run([perf, "record", "--quiet", "--no-buildid-cache", "-e", "cpu-clock", "-k",
                    "mono", "-m", buffer_size, *case.record_options.split(), "-o", recording, "--",
                    "sh", "-c", 'echo $$ >pid && exec "$@"', "sh", *case.runtime,
                    SOURCES / case.program, f"{case.amount * scale:g}"], cwd=folder, check=True)
    os.sync()
    pid = int((folder / "pid").read_text())
    home = folder if case.runtime is NODE else Path("/tmp")
    try:
        yield home / f"jit-{pid}.dump"
    finally:
        for pattern in (f"jit-{pid}.dump", f"jitted-{pid}-*.so", f"perf-{pid}.map"):
            for path in home.glob(pattern):
                path.unlink()


def time_perf(case: JitCase, perf: str, recording: Path, output: Path) -> measure.Cost:
    """Once, with a build-id cache of its own, which gets a copy of every function."""
    cache = ["--buildid-dir", str(output.with_name(f"cache-{perf_version(perf)[0]}"))]
    steps = [[*cache, "inject", "-j", "-i", str(recording), "-o", str(output)]]
    if case.arguments != INJECT:
        steps.append([*cache, *case.arguments.split(), "-i", str(output)])
    return measure.run(["sh", "-c", " && ".join(
        shlex.join(compare.perf_contender(perf, step, recording, output.parent).command)
        for step in steps)])


def time_others(case: JitCase, tools: compare.Tools, ours: Sequence[str], recording: Path,
                dump: Path, runs: int) -> Iterator[tuple[str, measure.Cost]]:
    yield "cat", measure.median_run(partial(measure.run, ["cat", str(recording)]), runs)
    for perf in tools.perfs if case.rivals else []:
        steps = "`inject -j`" + ("" if case.arguments == INJECT else " and `report`")
        yield (f"{compare.perf_label(perf)}, {steps}",
               time_perf(case, perf, recording, recording.with_name("injected.data")))
    if not case.rivals:
        dump.unlink()
        yield ("fastreport, without the jitdump",
               measure.median_run(partial(measure.run, ours), runs))


def print_heading() -> None:
    measure.print_heading(["Case", "Recording", "Tool"],
                          ["Wall", "CPU", "Peak memory", "Times fastreport's"])


def run_case(name: str, tools: compare.Tools, recorder: str, scratch: Path, scale: float,
             runs: int) -> bool:
    """Returns whether all ran."""
    case = CASES[name]
    recording = scratch / f"{name}.data"
    words = case.arguments.replace("OUTPUT", str(scratch / "injected.data")).split()
    command = [tools.fastreport, *words, "-i", str(recording), "--jobs", "2"]
    with recorded(case, recorder, scale, recording) as dump:
        title = (f"{recording.stat().st_size / 1e6:,.0f} MB, "
                 f"jitdump {dump.stat().st_size / 1e6:,.1f} MB")
        try:
            measure.load_into_cache(recording)
            ours = measure.median_run(partial(measure.run, command), runs)
            measure.print_row(name, title, f"fastreport `{case.arguments}`", *ours.cells(), "")
            for label, cost in time_others(case, tools, command, recording, dump, runs):
                measure.print_row(name, title, label, *cost.cells(),
                                  f"{cost.wall_seconds / ours.wall_seconds:.2f}")
        except measure.RunFailed as failure:
            measure.print_row(name, title, str(failure), "", "", "", "")
            return False
        finally:
            recording.unlink()
    return True
