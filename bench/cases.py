"""What is timed on real recordings."""

from dataclasses import dataclass
from pathlib import Path

REPORT = "report --stdio --no-children"


@dataclass(frozen=True)
class Case:
    workload: str
    arguments: str  # The same for fastreport and perf. OUTPUT stands for a scratch file.
    scale: float = 1
    jobs: tuple[int, ...] = (2,)  # The table is about the first; two builds take the last.
    cold: bool = False  # The recording comes from the disk, not from the page cache.
    rivals: bool = True
    perf_arguments: str | None = None  # Where perf has no such subcommand.
    importers: bool = False  # Also run the tools that have one job only: samply and hotspot.

    def words(self, recording: Path, output: Path) -> list[str]:
        return [*(str(output) if word == "OUTPUT" else word for word in self.arguments.split()),
                "-i", str(recording)]


CASES = {
    "report": Case("cpp", REPORT, importers=True),
    "children": Case("cpp", "report --stdio --children"),
    "flat": Case("cpp", f"{REPORT} -g none --no-inline"),
    "script": Case("cpp", "script"),
    "inject": Case("cpp", "inject --convert-callchain -o OUTPUT"),
    "flamegraph": Case("cpp", "flamegraph --format html -o OUTPUT", perf_arguments="script"),
    "interpreter": Case("interpreter", REPORT),
    "build": Case("build", REPORT),
    "rust": Case("rust", REPORT),
    "fp": Case("fp", REPORT),
    "compressed": Case("cpp-z", REPORT),
    "huge-dwarf": Case("huge-dwarf", REPORT),
    "small": Case("cpp", REPORT, scale=0.003),
    "small-no-inline": Case("cpp", f"{REPORT} --no-inline", scale=0.003),
    "tracepoints": Case("sched", "report --stdio"),
    "comm": Case("sched", "report --stdio -s comm"),
    "fields": Case("sched", "report --stdio -s comm,sched:sched_waking.comm,prev_state"),
    "raw-trace": Case("sched", "report --stdio --raw-trace"),
    "trace-script": Case("sched", "script"),
    "sched-latency": Case("sched", "sched latency"),
    "sched-timehist": Case("sched", "sched timehist"),
    "wall": Case("queue", "report --stdio --wall", perf_arguments=REPORT),
    "waits": Case("queue", "waits", perf_arguments=REPORT),
    "sqlite": Case("sched", "export --format sqlite -o OUTPUT", perf_arguments="script"),
    "jobs": Case("cpp", REPORT, jobs=(2, 1, 64), rivals=False),
    "script-jobs": Case("cpp", "script", jobs=(2, 64), rivals=False),
    "cold": Case("cpp", REPORT, cold=True, rivals=False),
}
