"""Checks that fastreport counts the same samples as perf."""

import subprocess
from pathlib import Path

REPORT = "report --stdio --no-children -g none -s comm,dso -n --show-total-period".split()
SEPARATOR = "|"

Counts = dict[tuple[str, str, str], tuple[int, int]]  # (event, comm, dso) to (samples, period)


def read_counts(tool: str, recording: Path) -> Counts:
    text = subprocess.check_output([tool, *REPORT, "-t", SEPARATOR, "-i", recording], text=True)
    counts: Counts = {}
    event = ""
    for line in filter(str.strip, text.splitlines()):
        if line.startswith("# Samples:"):
            event = line.split("'")[1]
        if line.startswith("#"):
            continue
        _, samples, period, comm, dso = map(str.strip, line.split(SEPARATOR))
        if (event, comm, dso) in counts:
            raise ValueError(f"{tool} has two rows for {comm},{dso} in {recording}")
        counts[event, comm, dso] = int(samples), int(period)
    if not counts:
        raise ValueError(f"{tool} finds no samples in {recording}")
    return counts


def check(fastreport: str, perf: str, recording: Path) -> bool:
    ours, theirs = read_counts(fastreport, recording), read_counts(perf, recording)
    total = sum(samples for samples, _ in theirs.values())
    verdict = "equal" if ours == theirs else "DIFFERENT"
    print(f"{recording}: {verdict}; perf has {total:,} samples in {len(theirs)} rows")
    for key in sorted(ours.keys() | theirs.keys()):
        if ours.get(key) != theirs.get(key):
            print(f"  {','.join(key)}: fastreport {ours.get(key)}, perf {theirs.get(key)}")
    return ours == theirs
