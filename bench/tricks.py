#!/usr/bin/env python3
"""Shows what each speed trick is worth: builds fastreport without it, and times both in turns.

    bench/tricks.py DIR    DIR holds the recordings of bench/run.py
"""

import hashlib
import re
import shutil
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

import measure
from cases import CASES

ROOT = Path(__file__).resolve().parent.parent
RUNS = 7
PREFETCH = (r"__builtin_prefetch\(", "(void)(")


@dataclass(frozen=True)
class Trick:
    name: str
    case: str
    files: str  # A pattern, from the top of the project.
    removal: tuple[str, str]  # A regular expression, and what replaces it.


TRICKS = [
    Trick("Compiled unwind rules", "report", "src/unwind/unwinder.c",
          (r"unwinder->options\.general_only", "true")),
    Trick("Prefetching the stack copy", "report", "src/unwind/unwinder.c", PREFETCH),
    Trick("Prefetching records", "flat", "src/ingest/*.c", PREFETCH),
    Trick("Prefetching the next sample's site", "flat", "src/unwind/site_cache.h", PREFETCH),
    Trick("Prefetching in histograms and their merge", "fp", "src/merge/*.c", PREFETCH),
    Trick("Prefetching in rows and call trees", "children", "src/profile/*.[ch]", PREFETCH),
    Trick("Huge pages for tables", "fp", "src/base/pages.c", ("MADV_HUGEPAGE", "MADV_NORMAL")),
    Trick("Paging the file in by madvise", "flat", "src/ingest/paging.c",
          ("segment->is_mapped &&", "false &&")),
    Trick("Ordinary unwind rules without libdw", "build", "src/symcache/image.c",
          (r"plain_rule_find\(", r"false && \g<0>")),
    Trick("Finding units by .debug_aranges", "huge-dwarf", "src/symcache/debug_info.c",
          (r"unit_ranges_add_to\(", r"false && \g<0>")),
]


def build(folder: Path, output: Path) -> Path:
    subprocess.run(["make", "--silent", "--jobs=2", "CPPFLAGS=-w", "build/fastreport"],
                   cwd=folder, check=True)
    return Path(shutil.copy(folder / "build/fastreport", output))


def build_without(trick: Trick, folder: Path) -> Path:
    texts = {path: path.read_text() for path in folder.glob(trick.files)}
    originals = {path: text for path, text in texts.items() if re.search(trick.removal[0], text)}
    if not originals:
        raise ValueError(f"{trick.files} no longer has {trick.removal[0]}")
    for path, text in originals.items():
        path.write_text(re.sub(*trick.removal, text))
    program = build(folder, folder / "without")
    for path, text in originals.items():
        path.write_text(text)
    return program


def time_trick(trick: Trick, programs: list[Path], data: Path) -> None:
    case = CASES[trick.case]
    recording = data / f"{case.workload}.data"
    commands = [[str(program), *case.arguments.split(), "-i", str(recording), "--jobs", "2"]
                for program in programs]
    outputs = {hashlib.sha256(subprocess.run(command, capture_output=True, check=True).stdout)
               .digest() for command in commands}
    if len(outputs) > 1:
        raise ValueError(f"the output differs without: {trick.name}")
    seconds: list[list[float]] = [[], []]
    for _ in range(RUNS):
        for command, times in zip(commands, seconds):
            measure.load_into_cache(recording)
            times.append(measure.run(command).cpu_seconds)
    with_it, without = (sorted(times)[RUNS // 2] for times in seconds)
    measure.print_row(trick.name, trick.case, f"{with_it:.2f} s", f"{without:.2f} s",
                      f"{without / with_it - 1:+.0%}")


def main(data: Path) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        shutil.copy(ROOT / "Makefile", folder)
        for name in ("make", "src"):
            shutil.copytree(ROOT / name, folder / name)
        whole = build(folder, folder / "whole")
        measure.print_heading(["Trick", "Case"], ["CPU", "CPU without it", "Change"])
        for trick in TRICKS:
            time_trick(trick, [whole, build_without(trick, folder)], data)


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    try:
        main(Path(sys.argv[1]).resolve())
    except (OSError, ValueError, subprocess.CalledProcessError, measure.RunFailed) as error:
        sys.exit(f"{sys.argv[0]}: {error}")
