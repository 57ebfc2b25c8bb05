"""Times saved profiles: a report from one beside that from its recording, and merges of many."""

import sys
from collections.abc import Callable
from functools import partial
from pathlib import Path

import measure

WORKLOAD = "cpp"
PROFILE_COUNTS = (250, 1000)
Runner = Callable[[str, Path, Path, int], None]


def time_command(command: list[str], runs: int) -> measure.Cost:
    return measure.median_run(partial(measure.run, [*command, "--jobs", "2"]), runs)


def time_reports(fastreport: str, recording: Path, scratch: Path, runs: int) -> None:
    profile = scratch / "saved.pb.gz"
    measure.load_into_cache(recording)
    measure.print_heading(["Command", "Input"],
                          ["Size", "Of the recording", "Wall", "CPU", "Peak memory"])
    steps = [(["merge", "-o", str(profile)], recording)]
    steps += [(["report", "--stdio", children], path)
              for children in ("--no-children", "--children") for path in (recording, profile)]
    for arguments, path in steps:
        cost = time_command([fastreport, *arguments, "-i", str(path)], runs)
        size = path.stat().st_size
        title = "merge" if arguments[0] == "merge" else " ".join(arguments)
        measure.print_row(f"`{title}`", "recording" if path == recording else "saved profile",
                          f"{size / 1e6:,.1f} MB", f"{size / recording.stat().st_size:.3%}",
                          *cost.cells())


def save_under_many_names(fastreport: str, recording: Path, scratch: Path) -> list[str]:
    """They have the same stacks, as hosts that run one service nearly do, and differ in `file`."""
    profiles = []
    for number in range(max(PROFILE_COUNTS)):
        link = scratch / f"host{number}.data"
        link.symlink_to(recording)
        profiles.append(str(link.with_suffix(".pb.gz")))
        measure.run([fastreport, "merge", str(link), "-o", profiles[-1]])
    return profiles


def time_merges(fastreport: str, recording: Path, scratch: Path, runs: int) -> None:
    profiles = save_under_many_names(fastreport, recording, scratch)
    result = scratch / "all.pb.gz"
    measure.print_heading(["Command"], ["Profiles", "Their size", "Result", "Wall", "CPU",
                                        "Peak memory"])
    for merge in ("merge", "merge --drop file"):
        for count in PROFILE_COUNTS:
            cost = time_command([fastreport, *merge.split(), *profiles[:count],
                                 "-o", str(result)], runs)
            size = sum(Path(profile).stat().st_size for profile in profiles[:count])
            measure.print_row(f"`{merge}`", f"{count:,}",
                              f"{size / 1e6:,.1f} MB", f"{result.stat().st_size / 1e6:,.2f} MB",
                              *cost.cells())


# Each with the scale of its recording.
CASES: dict[str, tuple[float, Runner]] = {
    "saved": (1, time_reports),
    "merge": (0.003, time_merges),
}


def attempt(runner: Runner, fastreport: str, recording: Path, scratch: Path, runs: int) -> bool:
    """Returns whether fastreport ran."""
    try:
        runner(fastreport, recording, scratch, runs)
    except measure.RunFailed as failure:
        print(f"saved profiles: {failure}", file=sys.stderr)
        return False
    return True
