"""Times fastreport beside its rivals, and beside the floors that no reader can beat."""

import struct
import sys
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import measure
from cases import Case
from recordings import WORKLOADS, perf_version

RECORD_COMPRESSED = 81
RECORD_COMPRESSED2 = 83
ZSTD_FRAME_HEADER_SIZE = 6  # As perf writes it: no content size and no dictionary.
ZSTD_BLOCK_HEADER_SIZE = 3
ZSTD_REPEATED_BYTE_BLOCK = 1
ZSTD_EMPTY_LAST_BLOCK = b"\1\0\0"


@dataclass(frozen=True)
class Tools:
    fastreport: str
    perfs: Sequence[str] = ()
    samply: str | None = None
    hotspot: str | None = None


@dataclass(frozen=True)
class Contender:
    label: str
    command: Sequence[str]
    source: Path
    is_ours: bool = False


def whole_blocks(frame: bytes) -> bytes:
    """perf may stop in the middle of a block."""
    end = next_end = ZSTD_FRAME_HEADER_SIZE
    while next_end <= len(frame):
        end = next_end
        header = int.from_bytes(frame[end:end + ZSTD_BLOCK_HEADER_SIZE], "little")
        size = 1 if header >> 1 & 3 == ZSTD_REPEATED_BYTE_BLOCK else header >> 3
        next_end = end + ZSTD_BLOCK_HEADER_SIZE + size
    return frame[:end]


def extract_zstd_frame(recording: Path, output: Path) -> None:
    """The payloads of `perf record -z` make one frame, which perf never ends."""
    payloads = []
    with recording.open("rb") as source:
        offset, size = struct.unpack_from("QQ", source.read(56), 40)
        source.seek(offset)
        while source.tell() < offset + size:
            kind, _, record_size = struct.unpack("IHH", source.read(8))
            body = source.read(record_size - 8)
            if kind == RECORD_COMPRESSED:
                payloads.append(body)
            elif kind == RECORD_COMPRESSED2:
                payloads.append(body[8:8 + struct.unpack_from("Q", body)[0]])
    output.write_bytes(whole_blocks(b"".join(payloads)) + ZSTD_EMPTY_LAST_BLOCK)


def perf_contenders(perf: str, arguments: Sequence[str], recording: Path,
                    scratch: Path) -> Iterator[Contender]:
    """With its defaults, whatever the user has configured; and at its fastest, if that differs."""
    version = perf_version(perf)
    settings = {"": ""}
    if version >= (7, 0) and arguments[0] != "inject" and "--no-inline" not in arguments:
        settings[", libdw"] = "[addr2line]\nstyle = libdw\n"
    for number, (suffix, text) in enumerate(settings.items()):
        config = scratch / f"perfconfig-{number}"
        config.write_text(text)
        yield Contender(f"perf {version[0]}.{version[1]}{suffix}",
                        ["env", f"PERF_CONFIG={config}", perf, *arguments], recording)


def contenders(case: Case, tools: Tools, recording: Path, output: Path) -> Iterator[Contender]:
    path = str(recording)
    arguments = [str(output) if word == "OUTPUT" else word for word in case.arguments.split()]
    arguments += ["-i", path]
    for jobs in case.jobs:
        yield Contender(f"fastreport --jobs {jobs}",
                        [tools.fastreport, *arguments, "--jobs", str(jobs)], recording, True)
    yield Contender("cat", ["cat", path], recording)
    if "-z" in WORKLOADS[case.workload].record_options.split():
        frame = output.with_name("payloads.zst")
        extract_zstd_frame(recording, frame)
        yield Contender("zstd --test", ["zstd", "--test", str(frame)], frame)
    if case.perf_arguments:
        arguments = [*case.perf_arguments.split(), "-i", path]
    for perf in tools.perfs if case.rivals else []:
        yield from perf_contenders(perf, arguments, recording, output.parent)
    if case.importers and tools.samply:
        yield Contender("samply import (no symbols)",
                        [tools.samply, "import", "--save-only", "-o", str(output), path], recording)
    if case.importers and tools.hotspot:
        yield Contender("hotspot-perfparser", [tools.hotspot, "--input", path], recording)


def time_in_turns(everyone: Sequence[Contender], case: Case, output: Path,
                  runs: int) -> list[measure.Cost | measure.RunFailed]:
    """Taking turns spreads a machine's slow spells over all who run more than once."""
    costs: list[list[measure.Cost]] = [[] for _ in everyone]
    failures: dict[int, measure.RunFailed] = {}
    for _ in range(max(runs, 1)):
        for index, contender in enumerate(everyone):
            if index in failures or measure.took_long_enough(costs[index]):
                continue
            output.unlink(missing_ok=True)
            (measure.drop_from_cache if case.cold else measure.load_into_cache)(contender.source)
            try:
                costs[index].append(measure.run(contender.command))
            except measure.RunFailed as failure:
                failures[index] = failure
    return [failures.get(index) or measure.median(each) for index, each in enumerate(costs)]


def print_heading() -> None:
    measure.print_heading(["Case", "Recording", "Command", "Tool"],
                          ["Wall", "CPU", "Peak memory", "Wall ÷ fastreport's"])


def run_case(name: str, case: Case, tools: Tools, recording: Path, scratch: Path,
             runs: int) -> bool:
    """Prints a row for each tool. Returns whether fastreport ran; a rival need not."""
    output = scratch / "output"
    titles = [name, f"{case.workload}, {recording.stat().st_size / 1e6:,.0f} MB",
              f"`{case.arguments}`" + (f"; perf: `{case.perf_arguments}`"
                                       if case.perf_arguments else "")]
    baseline = None
    succeeded = True
    everyone = list(contenders(case, tools, recording, output))
    for contender, cost in zip(everyone, time_in_turns(everyone, case, output, runs)):
        if isinstance(cost, measure.RunFailed):
            cells = [str(cost), "", "", ""]
            succeeded &= not contender.is_ours
        else:
            if contender.is_ours and not baseline:
                baseline = cost.wall_seconds
                sys.stderr.write(cost.messages)
            cells = [*cost.cells(), f"{cost.wall_seconds / baseline:.2f}×" if baseline else ""]
        measure.print_row(*titles, contender.label, *cells)
        titles = [""] * len(titles)
    return succeeded
