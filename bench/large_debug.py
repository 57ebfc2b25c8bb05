"""Times reports on Debian's ceph-osd, whose compressed debug file is large: cold and warm."""

import os
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterator, Sequence
from pathlib import Path

import measure
from cases import REPORT
from recordings import DWARF

NAME = "large-debug"
CONFIG = """[global]
fsid = 11111111-1111-1111-1111-111111111111
log_file = osd.log
admin_socket =
bluestore_block_size = 1073741824
"""
SAMPLED = f"-e cpu-clock {DWARF}"
# perf's options, and ceph-osd's. None of these runs opens a connection.
RECORDINGS = {
    "one sample": ("-e syscalls:sys_enter_exit_group --call-graph dwarf", "--version"),
    "--version": (SAMPLED, "--version"),
    "--mkfs": (SAMPLED, "--mkfs --no-mon-config -c ceph.conf -i 0 --osd-data ."),
}


def missing_libraries() -> list[str]:
    plan = subprocess.check_output(["apt-get", "install", "--simulate", "--no-install-recommends",
                                    "ceph-osd"], text=True)
    return [line.split()[1] for line in plan.splitlines() if line.startswith("Inst lib")]


def unpack_once(root: Path) -> None:
    """Installing the packages would start services."""
    if root.exists():
        return
    print(f"downloading 550 MB for {root}", file=sys.stderr)
    root.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=root.parent) as folder:
        subprocess.run(["apt-get", "download", "ceph-osd", "ceph-osd-dbg", *missing_libraries()],
                       cwd=folder, stdout=sys.stderr, check=True)
        for package in Path(folder).glob("*.deb"):
            subprocess.run(["dpkg-deb", "--extract", package, "root"], cwd=folder, check=True)
        Path(folder, "root").rename(root)


def record_once(name: str, perf: str, root: Path) -> Path:
    output = root.with_name(name.lstrip("-").replace(" ", "-") + ".data")
    if output.exists():
        return output
    options, arguments = RECORDINGS[name]
    libraries = ":".join(map(str, [*root.glob("lib/*-linux-*"), *root.glob("usr/lib/*-linux-*")]))
    with tempfile.TemporaryDirectory(dir=root.parent) as folder:
        Path(folder, "ceph.conf").write_text(CONFIG)
        subprocess.run([perf, "record", "--no-buildid-cache", *options.split(), "--",
                        root / "usr/bin/ceph-osd", *arguments.split()], cwd=folder, check=True,
                       env=os.environ | {"LD_LIBRARY_PATH": libraries}, stdout=subprocess.DEVNULL)
        Path(folder, "perf.data").rename(output)
    return output


def report(program: str, recording: Path, cache: Path | str) -> measure.Cost:
    return measure.run(["env", f"FASTREPORT_CACHE={cache}", program, *REPORT.split(), "--jobs", "2",
                        "--debug-dir", str(recording.with_name("root") / "usr/lib/debug"),
                        "-i", str(recording)])


def one_round(programs: Sequence[str], recording: Path, other: Path,
              cache: Path) -> Iterator[tuple[str, measure.Cost]]:
    ours, *others = programs
    shutil.rmtree(cache, ignore_errors=True)
    yield "first run", report(ours, recording, cache)
    shutil.rmtree(cache, ignore_errors=True)
    report(ours, other, cache)
    yield "later run, after another recording", report(ours, recording, cache)
    yield "without a cache", report(ours, recording, "off")
    for program in others:
        yield program, report(program, recording, "off")


def run_case(programs: Sequence[str], perf: str, data: Path, scratch: Path, runs: int) -> bool:
    """`programs` are fastreport and the builds to set beside it. Returns whether all ran."""
    root = data / "ceph" / "root"
    unpack_once(root)
    recordings = [record_once(name, perf, root) for name in RECORDINGS]
    for path in root.glob("usr/lib/debug/.build-id/*/*"):
        measure.load_into_cache(path)
    measure.print_heading(["Case", "Recording of ceph-osd", "Run"], ["Wall", "CPU", "Peak memory"])
    for index, name in enumerate(RECORDINGS):
        try:
            rounds = [dict(one_round(programs, recordings[index], recordings[index - 1],
                                     scratch / "ceph-cache")) for _ in range(max(runs, 1))]
        except measure.RunFailed as failure:
            measure.print_row(NAME, name, str(failure), "", "", "")
            return False
        for label in rounds[0]:
            measure.print_row(NAME, name, label,
                              *measure.median([each[label] for each in rounds]).cells())
    return True
