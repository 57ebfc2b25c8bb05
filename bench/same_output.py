#!/usr/bin/env python3
"""Checks that two builds of fastreport give the same bytes and exit status, for many commands.

    bench/same_output.py OLD NEW build/bench corpus/
"""

import argparse
import hashlib
import os
import shlex
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from run import program

MAGICS = (b"PERFILE2", b"2ELIFREP")
FLAT = "report --stdio --no-children -g none"
# OUTPUT stands for a file that the command writes, and INPUT for the recording.
COMMANDS = [
    "report --stdio -i INPUT",
    "report --stdio --no-children -i INPUT",
    "report --stdio --no-children --no-inline -g folded,0,caller -i INPUT",
    "report --stdio -H -g none -i INPUT",
    f"{FLAT} -n --show-total-period -s comm,pid,dso,symbol -i INPUT",
    f"{FLAT} -s srcfile,srcline -i INPUT",
    f"{FLAT} -s cpu,time -i INPUT",
    f"{FLAT} -s trace -i INPUT",
    f"{FLAT} -b -i INPUT",
    f"{FLAT} --group -i INPUT",
    f"{FLAT} --time 25%-75% --focus a --hide ^_ -i INPUT",
    f"{FLAT} --off-cpu -i INPUT",
    "report --stdio --stitch --no-children -i INPUT",
    "report --header-only -I -i INPUT",
    "report --stats -i INPUT",
    "script -i INPUT",
    "script --no-inline -F +pid,+srcline --show-task-events --show-mmap-events -i INPUT",
    "annotate --stdio -i INPUT",
    "diff INPUT INPUT",
    "doctor --json -i INPUT",
    "buildid-list -H -i INPUT",
    "inject --convert-callchain -o OUTPUT -i INPUT",
    "merge -o OUTPUT INPUT",
    *(f"flamegraph --format {name} -o OUTPUT -i INPUT" for name in ("html", "svg")),
    *(f"export --format {name} -o OUTPUT -i INPUT" for name in ("folded", "json", "firefox")),
]


@dataclass(frozen=True)
class Result:
    status: int
    digest: bytes  # Of standard output and the written file.
    messages: bytes


def recordings_in(path: Path) -> Iterator[Path]:
    if not path.is_dir():
        yield path.resolve(strict=True)
        return
    for file in sorted(filter(Path.is_file, path.rglob("*"))):
        with file.open("rb") as contents:
            if contents.read(len(MAGICS[0])) in MAGICS:
                yield file.resolve()


def result_of(build: str, arguments: list[str], output: Path) -> Result:
    """`script` prints gigabytes, so nothing is kept but a hash."""
    output.unlink(missing_ok=True)
    with tempfile.TemporaryFile() as messages:
        with subprocess.Popen(["fastreport", *arguments], executable=build, stderr=messages,
                              stdin=subprocess.DEVNULL, stdout=subprocess.PIPE) as child:
            assert child.stdout
            digest = hashlib.sha1()
            while block := child.stdout.read(1 << 20):
                digest.update(block)
        if output.exists():
            digest.update(output.read_bytes())
        messages.seek(0)
        return Result(child.returncode, digest.digest(), messages.read())


def difference(old: Result, new: Result, with_messages: bool) -> str | None:
    if old.status != new.status or new.status < 0:
        return f"exit status {old.status}, then {new.status}"
    if old.digest != new.digest:
        return "output"
    return "messages" if with_messages and old.messages != new.messages else None


def main() -> bool:
    parser = argparse.ArgumentParser(description=__doc__,
                                     formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("builds", type=program, nargs=2, metavar="BUILD")
    parser.add_argument("paths", type=Path, nargs="+", metavar="PATH",
                        help="a recording, or a folder to search for some")
    parser.add_argument("--only", default="", metavar="TEXT", help="the commands that hold TEXT")
    parser.add_argument("--messages", action="store_true", help="also compare standard error")
    options = parser.parse_args()
    os.environ.pop("DEBUGINFOD_URLS", None)
    os.environ["FASTREPORT_CACHE"] = "off"
    recordings = [file for path in options.paths for file in recordings_in(path)]
    same = refused = different = 0
    with tempfile.TemporaryDirectory() as scratch:
        output = Path(scratch, "output")
        for recording in recordings:
            names = {"INPUT": str(recording), "OUTPUT": str(output)}
            for command in (command for command in COMMANDS if options.only in command):
                arguments = [names.get(word, word) for word in command.split()]
                old, new = (result_of(build, arguments, output) for build in options.builds)
                if what := difference(old, new, options.messages):
                    print(f"DIFFERENT {what}: {shlex.join(arguments)}", flush=True)
                    different += 1
                elif new.status:
                    refused += 1
                else:
                    same += 1
    print(f"{len(recordings)} recordings: {same} results are the same and {different} differ; "
          f"{refused} commands fail alike")
    return same > 0 and not different


if __name__ == "__main__":
    try:
        sys.exit(0 if main() else 1)
    except OSError as error:
        sys.exit(f"{sys.argv[0]}: {error}")
