#!/usr/bin/env python3
"""Shows what each speed trick is worth: builds fastreport without it, and times both in turns.

    bench/tricks.py DIR    DIR holds the recordings of bench/run.py
"""

import hashlib
import re
import shutil
import statistics
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

import measure
from cases import CASES
from recordings import recording_path

ROOT = Path(__file__).resolve().parent.parent
RUNS = 15
PREFETCH = (r"__builtin_prefetch\(", "(void)(")


@dataclass(frozen=True)
class Trick:
    name: str
    case: str
    files: str  # A pattern, from the top of the project.
    removal: tuple[str, str]  # A regular expression, and what replaces it.
    small_pages: bool = False  # The page cache holds the recording in pieces of 4 KB.


TRICKS = [
    Trick("Compiled unwind rules", "report", "src/unwind/unwinder.c",
          (r"unwinder->options\.general_only", "true")),
    Trick("Prefetching the stack copy", "report", "src/unwind/unwinder.c", PREFETCH),
    Trick("Prefetching records", "flat", "src/ingest/*.c", PREFETCH),
    Trick("Prefetching the next sample's site", "flat", "src/unwind/site_cache.h", PREFETCH),
    Trick("Prefetching in histograms and their merge", "fp", "src/merge/*.c", PREFETCH),
    Trick("Prefetching in rows and call trees", "children", "src/profile/*.[ch]", PREFETCH),
    Trick("Huge pages for tables", "fp", "src/base/pages.c", ("MADV_HUGEPAGE", "MADV_NORMAL")),
    Trick("Paging a file of small pages in by madvise", "flat", "src/ingest/paging.c",
          ("segment->is_mapped &&", "false &&"), small_pages=True),
    Trick("Paging the file out in batches", "report", "src/ingest/mapped_source.c",
          (r"(define SLICES_PER_PAGE_OUT) \d+", r"\1 1")),
    Trick("Reading ahead, in huge pages", "cold", "src/ingest/paging.c",
          ("MADV_HUGEPAGE|MADV_SEQUENTIAL", "MADV_NORMAL")),
    Trick("Unpacking before all other work", "compressed", "src/workers/pipeline.c",
          (r"try_slow_read\(pipeline\) \|\|", "")),
    Trick("Naming sites while zstd unpacks", "compressed", "src/merge/aggregate.c",
          ("work_ahead = name_ahead", "work_ahead = NULL")),
    Trick("Ordinary unwind rules without libdw", "build", "src/symcache/image.c",
          (r"plain_rule_find\(", r"false && \g<0>")),
    Trick("Walking a unit's entries without libdw", "small", "src/symcache/entry_walk.c",
          ("(?s).+", f'#include "{ROOT}/bench/libdw_walk.c"\n')),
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


def copy_in_small_pages(recording: Path, folder: Path) -> Path:
    copy = folder / "small-pages.data"
    subprocess.run(["dd", f"if={recording}", f"of={copy}", "bs=4k", "conv=fsync", "status=none"],
                   check=True)
    return copy


def time_trick(trick: Trick, programs: list[Path], data: Path, scratch: Path) -> None:
    case = CASES[trick.case]
    recording = recording_path(case.workload, data, case.scale)
    if trick.small_pages:
        recording = copy_in_small_pages(recording, scratch)
    commands = [[str(program), *case.arguments.split(), "-i", str(recording), "--jobs", "2"]
                for program in programs]
    outputs = {hashlib.sha256(subprocess.run(command, capture_output=True, check=True).stdout)
               .digest() for command in commands}
    if len(outputs) > 1:
        raise ValueError(f"the output differs without: {trick.name}")
    costs: list[list[measure.Cost]] = [[], []]
    for _ in range(RUNS):
        for command, its_costs in zip(commands, costs):
            (measure.drop_from_cache if case.cold else measure.load_into_cache)(recording)
            its_costs.append(measure.run(command))
    wall = [statistics.median(cost.wall_seconds for cost in each) for each in costs]
    cpu = [statistics.median(cost.cpu_seconds for cost in each) for each in costs]
    measure.print_row(trick.name, trick.case, f"{wall[0]:.3f} s", f"{wall[1] / wall[0] - 1:+.0%}",
                      f"{cpu[1] / cpu[0] - 1:+.0%}")


def main(data: Path) -> None:
    with tempfile.TemporaryDirectory(dir=data) as scratch:
        folder = Path(scratch)
        shutil.copy(ROOT / "Makefile", folder)
        for name in ("make", "src"):
            shutil.copytree(ROOT / name, folder / name)
        whole = build(folder, folder / "whole")
        measure.print_heading(["Trick", "Case"], ["Wall", "Wall without it", "CPU without it"])
        for trick in TRICKS:
            time_trick(trick, [whole, build_without(trick, folder)], data, folder)


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    try:
        main(Path(sys.argv[1]).resolve())
    except (OSError, ValueError, subprocess.CalledProcessError, measure.RunFailed) as error:
        sys.exit(f"{sys.argv[0]}: {error}")
