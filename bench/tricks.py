#!/usr/bin/env python3
"""Shows what each speed trick is worth: builds fastreport without it, and times both in turns.

    bench/tricks.py DIR [WORDS...]
    bench/tricks.py --check

DIR holds the recordings of bench/run.py and of `bench/pgo.py prepare`. WORDS pick the tricks whose
names hold any of them. --check only sees to it that every row still fits the source.
"""

import hashlib
import re
import shutil
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

import against
import measure
from cases import CASES, Case
from recordings import recording_path

ROOT = Path(__file__).resolve().parent.parent
FEWEST_PAIRS = 15
SECONDS_PER_TRICK = 60
PREFETCH = (r"\bprefetch\(", "(void)(")
NO_KEYS = (r"sample_keys_suit\(", r"false && \g<0>")
OWN_CASES = {"branches": Case("pgo/big", "export --format llvm")}


@dataclass(frozen=True)
class Trick:
    name: str
    case: str
    files: str  # A pattern, from the top of the project.
    removal: tuple[str, str]  # A regular expression, and what replaces it.


TRICKS = [
    Trick("Compiled unwind rules", "report", "src/unwind/unwinder.c",
          (r"!(walk_fast|take_early_walk)\(.*, &end\)", "true")),
    Trick("Walking many stacks together", "report", "src/unwind/unwinder.c",
          (r"!take_early_walk\(.*, &end\)", "true")),
    Trick("Prefetching a copy that is walked alone", "build", "src/unwind/unwinder.c", PREFETCH),
    Trick("Prefetching only up to the stack's root", "build", "src/unwind/unwinder.c",
          (r"\*root - walk.copy.start", "UINT64_MAX")),
    Trick("Prefetching records", "report", "src/ingest/**/*.c", PREFETCH),
    Trick("Counting repeated chains without look-ups", "fp", "src/merge/observation_kind.c",
          NO_KEYS),
    Trick("Counting repeated tracepoints by their keys", "tracepoints",
          "src/merge/observation_kind.c", NO_KEYS),
    Trick("Callers by their run-time addresses", "fp", "src/unwind/chains/known_callers.h",
          ("caller->address != ", r"true || \g<0>")),
    Trick("New chains by their ends", "fp", "src/merge/repeats.c",
          ("tally->wants_stacks && !", r"false && \g<0>")),
    Trick("Sharing those ends among workers", "fp", "src/merge/chain_ends.c",
          ("scope, shape", "scope + (uintptr_t)known, shape")),
    Trick("Keys of plain samples without decoding", "comm", "src/merge/sample_key.c",
          ("setting->body == BODY_DECODED", "true")),
    Trick("Huge pages for vectors", "fp", "src/base/vector.c",
          ("size < HUGE_PAGE_SIZE / 2", "1")),
    Trick("A loop of the scan for plain samples", "comm", "src/ingest/scan/scan.c",
          ("may_be_plain = ", r"\g<0>false && ")),
    Trick("That loop for samples with stack copies too", "flat", "src/ingest/scan/scan.c",
          (r"sample_with_copy_fits\(", r"false && \g<0>")),
    Trick("Libraries that are built in", "small-no-inline", "Makefile",
          (r"BUILT_IN \?= .*", "")),
    Trick("Prefetching in histograms and their merge", "fp", "src/merge/*.[ch]", PREFETCH),
    Trick("Counting samples with stack copies by keys", "flat", "src/merge/observation_kind.c",
          NO_KEYS),
    Trick("Bundling stacks that begin alike", "children", "src/profile/rows/bundles.c",
          ("number == HASH_INDEX_ABSENT", "true")),
    Trick("Bundling stacks by their functions", "children", "src/profile/rows/stand_ins.c",
          ("!by_function", "true")),
    Trick("Syncing the output while it is written", "inject", "src/base/files/early_sync.c",
          (r"unsynced \+= size", "unsynced = 0")),
    Trick("Prefetching in rows and call trees", "children", "src/profile/**/*.[ch]", PREFETCH),
    Trick("Huge pages for tables", "fp", "src/base/pages.c", ("MADV_HUGEPAGE", "MADV_NORMAL")),
    Trick("Loading the kernel's symbols early", "flat", "src/merge/aggregate.c",
          (r"aggregator->wants_kernel &&", "false &&")),
    Trick("Reading the file in huge pages", "cold", "src/ingest/source/paging.c",
          ("MADV_HUGEPAGE|MADV_SEQUENTIAL", "MADV_NORMAL")),
    Trick("A thread that waits for the disk", "cold", "src/ingest/source/mapped_source.c",
          ("mapped->may_read_ahead &&", "false &&")),
    Trick("Reading on while a round is unwound", "cold", "src/workers/pipeline.c",
          (r"pipeline->bytes_to_replace > 0", "false")),
    Trick("Unpacking before all other work", "compressed", "src/workers/pipeline.c",
          (r"try_slow_read\(pipeline\)", r"(false && \g<0>)")),
    Trick("Unpacking straight from the mapped file", "compressed", "src/ingest/open_recording.c",
          ("byte_stream_view_file", "byte_stream_from_file")),
    Trick("No more workers on ordered output than cores", "script-jobs",
          "src/workers/ordered_writer.c", (r"= running_at_once\(workers\)", "= workers")),
    Trick("Waking nobody to take a writer's place", "script-jobs", "src/workers/ordered_writer.c",
          ("busy_workers < ", r"true || \g<0>")),
    Trick("A budget for scans behind a slow one", "jobs", "src/workers/pipeline.c",
          (r"< SCANNED_BUDGET", "< SIZE_MAX")),
    Trick("Naming sites while zstd unpacks", "compressed", "src/merge/aggregate.c",
          ("work_ahead = name_ahead", "work_ahead = NULL")),
    Trick("Early walks that add new sites", "build", "src/unwind/walk/early_walk.c",
          (r"symcache_expect_site\(", r"false && \g<0>")),
    Trick("One set of names for a function's sites", "build", "src/symcache/image_names.c",
          ("has_address && !unit", "false")),
    Trick("Ordinary unwind rules without libdw", "build", "src/symcache/image_rules.c",
          (r"plain_rule_find\(", r"false && \g<0>")),
    Trick("Showing libdw an index that follows its table", "build", "src/symcache/cfi/cfi.c",
          (r"open_by_late_index\(file\) \?:", "")),
    Trick("Walking a unit's entries without libdw", "small", "src/symcache/dwarf/entry_walk.c",
          ("(?s).+", f'#include "{ROOT}/bench/libdw_walk.c"\n')),
    Trick("Finding units by .debug_aranges", "huge-dwarf", "src/symcache/dwarf/debug_info.c",
          (r"unit_ranges_add_to\(", r"false && \g<0>")),
    Trick("Remembering the texts of tracepoints", "trace-script", "src/output/script/trace_text.c",
          (r"\*misses >= MOST_MISSES", "true")),
    Trick("Remembering how lines start", "trace-script", "src/output/script/script.c",
          (r"memo_slot_recall\(", r"false && \g<0>")),
    Trick("Plain samples by offsets", "fields", "src/ingest/format/event.c",
          (r"= plain_layout_of\(event\)", "= (struct plain_layout){ 0 }")),
    Trick("Remembering where a tracepoint fires", "fields", "src/unwind/unwinder.c",
          (r"!item->layout->trace_format", "true")),
    Trick("Remembering entries without stacks", "fields", "src/merge/histogram.c",
          (r"!sample->labels.depth", "false")),
    Trick("Formatting each distinct row once", "fields", "src/merge/label_sets.c",
          (r"G_LIKELY\(item != HASH_INDEX_ABSENT\) \? sets->raw_sets.items\[item\].number",
           "true ? resolve_wanted(sets, observation)")),
    Trick("Many rows in one INSERT", "sqlite", "src/output/sql/database.c",
          ("VALUES_PER_INSERT 256", "VALUES_PER_INSERT 1")),
    Trick("A cache before the table of branches", "branches", "src/output/pgo/trace_table.c",
          (r">= FEWEST_TRACES_TO_CACHE", "== SIZE_MAX")),
    Trick("A loop for branches within one binary", "branches", "src/output/pgo/code_counts.c",
          (r"i \+= count_within\(", r"i += false && count_within(")),
]


def build(folder: Path, output: Path) -> Path:
    (folder / "build/fastreport").unlink(missing_ok=True)  # A row may change only its link line.
    subprocess.run(["make", "--silent", "--jobs=2", "CPPFLAGS=-w", "build/fastreport"],
                   cwd=folder, check=True)
    return Path(shutil.copy(folder / "build/fastreport", output))


def files_with(trick: Trick, folder: Path) -> dict[Path, str]:
    texts = {path: path.read_text() for path in folder.glob(trick.files)}
    originals = {path: text for path, text in texts.items() if re.search(trick.removal[0], text)}
    if not originals:
        raise ValueError(f"{trick.files} no longer has {trick.removal[0]}")
    return originals


def check_rows() -> None:
    for trick in TRICKS:
        files_with(trick, ROOT)
        if trick.case not in CASES | OWN_CASES:
            raise ValueError(f"there is no case {trick.case}")


def build_without(trick: Trick, folder: Path) -> Path:
    originals = files_with(trick, folder)
    for path, text in originals.items():
        path.write_text(re.sub(*trick.removal, text))
    program = build(folder, folder / "without")
    for path, text in originals.items():
        path.write_text(text)
    return program


def time_trick(trick: Trick, programs: list[Path], data: Path) -> None:
    case = (CASES | OWN_CASES)[trick.case]
    recording = recording_path(case.workload, data, case.scale)
    output = programs[0].with_name("output")
    commands = [[str(program), *case.words(recording, output)] for program in programs]
    outputs = {hashlib.sha256(subprocess.run(command, capture_output=True, check=True).stdout)
               .digest() for command in commands}
    if len(outputs) > 1:
        raise ValueError(f"the output differs without: {trick.name}")
    pairs = against.time_pairs(list(map(str, programs)), case, recording, output, FEWEST_PAIRS,
                               SECONDS_PER_TRICK)
    measure.print_row(trick.name, trick.case, *against.ratio_cells(pairs))


def main(data: Path, words: list[str]) -> None:
    with tempfile.TemporaryDirectory(dir=data) as scratch:
        folder = Path(scratch)
        shutil.copy(ROOT / "Makefile", folder)
        for name in ("make", "src"):
            shutil.copytree(ROOT / name, folder / name)
        whole = build(folder, folder / "whole")
        measure.print_heading(["Trick", "Case"], ["Wall without it", "CPU", "Memory"])
        for trick in TRICKS:
            if not words or any(word in trick.name for word in words):
                time_trick(trick, [build_without(trick, folder), whole], data)


if __name__ == "__main__":
    if len(sys.argv) < 2:
        sys.exit(__doc__)
    try:
        check_rows()
        if sys.argv[1] != "--check":
            main(Path(sys.argv[1]).resolve(), sys.argv[2:])
    except (OSError, ValueError, subprocess.CalledProcessError, measure.RunFailed) as error:
        sys.exit(f"{sys.argv[0]}: {error}")
