#!/usr/bin/env python3
"""Measures how often `diff --fail-slower` raises a false alarm, and how often it finds a slowdown.

Each program is recorded many times, with and without a slowdown, in turns. The slowdown gives one
of its own functions more bytes to go through, as many as add 20% to the total. Each trial compares
five runs with five others. Trials draw on the same few runs, so they are not independent: the rates
are those of this machine in these minutes, and less sure than the number of trials suggests.
"""

import argparse
import json
import random
import secrets
import socket
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import measure
from recordings import SOURCES, SYSTEM_PYTHON
from run import positive, program

SIDE = 5
SLOWDOWN = 0.2
LIMIT = 5
PILOT_RUNS = 3
START_SECONDS = 30

Runs = Sequence[Path]
Trial = tuple[Runs, Runs]


def serve(record: list[str], size: int, scale: float) -> None:
    """Records Redis alone, while its own benchmark sends it a fixed mix of requests."""
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = str(probe.getsockname()[1])
    # Should another server take the port meanwhile, it will not know the password.
    password = secrets.token_hex()
    address = ["-h", "127.0.0.1", "-p", port, "-a", password]
    client = ["redis-cli", "-e", "--no-auth-warning", *address]
    load = ["redis-benchmark", *address, "-q", "-P", "16", "-r", "10000",
            "-n", str(round(80_000 * scale))]
    server = subprocess.Popen([*record, "redis-server", "--bind", "127.0.0.1", "--port", port,
                               "--requirepass", password, "--save", "", "--loglevel", "warning"],
                              stdout=subprocess.DEVNULL)
    try:
        deadline = time.monotonic() + START_SECONDS
        while subprocess.run([*client, "ping"], capture_output=True).stdout != b"PONG\n":
            if server.poll() is not None or time.monotonic() > deadline:
                raise RuntimeError("Redis did not start")
            time.sleep(0.02)
        for command in ([*client, "setrange", "seen", str(size - 1), "x"],
                        [*load, "-t", "set,get,incr,lpush,lpop,sadd,hset,zadd"],
                        [*load, "bitcount", "seen"],
                        [*client, "shutdown", "nosave"]):
            subprocess.run(command, stdout=subprocess.DEVNULL, check=True)
        server.wait(START_SECONDS)
    finally:
        server.terminate()
        server.wait()


def compute(record: list[str], size: int, scale: float) -> None:
    subprocess.run([*record, SYSTEM_PYTHON, SOURCES / "batch.py", str(round(800 * scale)),
                    str(size)], check=True)


@dataclass(frozen=True)
class Subject:
    run: Callable[[list[str], int, float], None]
    function: str  # Its cost is in proportion to the size.
    size: int  # Without the slowdown.


SUBJECTS = {
    "redis": Subject(serve, "redisPopcount", 4_000),
    "python": Subject(compute, "crc32_z", 400_000),
}


def record_once(options: argparse.Namespace, subject: Subject, size: int, saved: Path) -> Path:
    if not saved.exists():
        saved.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=saved.parent) as folder:
            data = f"{folder}/perf.data"
            subject.run([options.perf, "record", "-q", "-e", "cpu-clock", "-F", "999",
                         "--call-graph", "dwarf", "--no-buildid", "--no-bpf-event", "-o", data,
                         "--"], size, options.scale)
            subprocess.run([options.fastreport, "merge", data, "-o", saved],
                           stderr=subprocess.DEVNULL, check=True)
    return saved


def compare(fastreport: str, trial: Trial, limit: float) -> tuple[bool, Any]:
    """Whether the gate fails, and what it says of the one event."""
    outcome = subprocess.run([fastreport, "diff", "--base", *trial[0], "--new", *trial[1],
                              "--fail-slower", str(limit), "--format", "json"],
                             capture_output=True, text=True)
    if outcome.returncode not in (0, 3):
        raise RuntimeError(outcome.stderr)
    return outcome.returncode == 3, json.loads(outcome.stdout)["events"][0]


def is_of(row: Any, subject: Subject) -> bool:
    return bool(row["keys"]["symbol"].split()[-1].split("@")[0] == subject.function)


def row_of(event: Any, subject: Subject) -> Any:
    return next(row for row in event["rows"] if is_of(row, subject))


def record_all(options: argparse.Namespace, name: str) -> Trial:
    """The runs without and with the slowdown, each in the order of time."""
    subject = SUBJECTS[name]
    folder = options.data / f"gate-{name}-{options.scale:g}"
    print(f"recording {folder}", file=sys.stderr)
    pilots = [record_once(options, subject, subject.size, folder / f"pilot-{i}.pb.gz")
              for i in range(PILOT_RUNS)]
    _, event = compare(options.fastreport, (pilots, pilots), LIMIT)
    share = row_of(event, subject)["base"] / event["total"]["base"]
    slow_size = round(subject.size * (1 + SLOWDOWN / share))
    same, slow = [], []
    for i in range(options.runs):
        same.append(record_once(options, subject, subject.size, folder / f"same-{i}.pb.gz"))
        if i % 2:
            slow.append(record_once(options, subject, slow_size, folder / f"slow-{i}.pb.gz"))
    return same, slow


def rate(outcomes: Sequence[bool]) -> str:
    return f"{sum(outcomes)} of {len(outcomes)} ({100 * statistics.mean(outcomes):.1f}%)"


def print_rates(fastreport: str, name: str, order: str, nulls: Sequence[Trial],
                slowdowns: Sequence[Trial]) -> None:
    alarms = [[compare(fastreport, trial, limit)[0] for trial in nulls] for limit in (0, LIMIT)]
    caught, named = [], []
    for trial in slowdowns:
        fails, event = compare(fastreport, trial, LIMIT)
        first = event["rows"][0]
        caught.append(fails)
        named.append(first["fails"] and is_of(first, SUBJECTS[name]))
    speed_ups = [compare(fastreport, (new, base), 0)[0] for base, new in slowdowns]
    measure.print_row(name, order, *map(rate, [*alarms, speed_ups, caught, named]))


def try_gate(options: argparse.Namespace, name: str, same: Runs, slow: Runs) -> None:
    chance = random.Random(1)
    draws = [chance.sample(same, 2 * SIDE) for _ in range(options.trials)]
    print_rates(options.fastreport, name, "at random",
                [(draw[:SIDE], draw[SIDE:]) for draw in draws],
                [(draw[:SIDE], chance.sample(slow, SIDE)) for draw in draws])
    # As when all runs of the base are made first, so that a drift of the machine looks real.
    starts = range(len(same) - 2 * SIDE + 1)
    print_rates(options.fastreport, name, "one side after the other",
                [(same[i:i + SIDE], same[i + SIDE:i + 2 * SIDE]) for i in starts],
                [(same[i:i + SIDE], slow[(i + SIDE) // 2:][:SIDE]) for i in starts
                 if (i + SIDE) // 2 + SIDE <= len(slow)])


def print_runs(fastreport: str, name: str, same: Runs, slow: Runs) -> None:
    _, event = compare(fastreport, (same, slow), LIMIT)
    costs = [run["cost"] for run in event["runs"]["base"]]
    row = row_of(event, SUBJECTS[name])
    measure.print_row(name, SUBJECTS[name].function, f"{len(same)} and {len(slow)}",
                      f"{statistics.mean(costs) / 1e9:.2f} s",
                      f"{statistics.stdev(costs) / statistics.mean(costs):.1%}",
                      f"{row['base'] / event['total']['base']:.1%}", f"{row['change']:+.1f}%",
                      f"{event['total']['change']:+.1f}%")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("--fastreport", type=program, required=True, metavar="PATH")
    add("--perf", type=program, default="perf", metavar="PATH")
    add("--data", type=lambda text: Path(text).resolve(), default="build/bench", metavar="DIR",
        help="where saved profiles are kept and reused (default: %(default)s)")
    add("--only", nargs="+", choices=list(SUBJECTS), default=list(SUBJECTS))
    add("--scale", type=positive, default=1, metavar="X", help="length of a run (default: 1)")
    add("--runs", type=int, default=50, metavar="N",
        help="without the slowdown; half as many have it (default: %(default)s)")
    add("--trials", type=int, default=100, metavar="N", help="at random (default: %(default)s)")
    options = parser.parse_args()
    if options.runs < 3 * SIDE or options.trials < 1:
        parser.error(f"it takes at least {3 * SIDE} runs and one trial")
    recorded = {name: record_all(options, name) for name in options.only}
    measure.print_heading(["Program", "Slowed function"],
                          ["Runs", "CPU of a run", "Its deviation", "Function's share",
                           "Function's growth", "Total's growth"])
    for name, runs in recorded.items():
        print_runs(options.fastreport, name, *runs)
    measure.print_heading(["Program", "Runs are taken"],
                          ["False alarms, limit 0%", f"False alarms, limit {LIMIT}%",
                           "Speed-up fails, limit 0%", f"Caught, limit {LIMIT}%",
                           "And named first"])
    for name, runs in recorded.items():
        try_gate(options, name, *runs)


if __name__ == "__main__":
    main()
