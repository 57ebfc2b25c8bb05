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


def perf_label(perf: str) -> str:
    return "perf {}.{}".format(*perf_version(perf))


def perf_contender(perf: str, arguments: Sequence[str], recording: Path,
                   scratch: Path) -> Contender:
    """At its fastest, whatever the user has set. Versions before 7.0 ignore the setting."""
    config = scratch / "perfconfig"
    config.write_text("[addr2line]\nstyle = libdw\n")
    return Contender(perf_label(perf), ["env", f"PERF_CONFIG={config}", perf, *arguments],
                     recording)


def contenders(case: Case, tools: Tools, recording: Path, output: Path) -> Iterator[Contender]:
    path = str(recording)
    arguments = case.words(recording, output)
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
        yield perf_contender(perf, arguments, recording, output.parent)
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


def perf_labels(tools: Tools) -> list[str]:
    return list(dict.fromkeys(map(perf_label, tools.perfs)))


def print_heading(tools: Tools) -> None:
    measure.print_heading(["Case", "Recording", "Command"],
                          ["fastreport", "Its CPU time", "cat", *perf_labels(tools), "Others"])


def cell(cost: measure.Cost | measure.RunFailed, with_memory: bool = False) -> str:
    if isinstance(cost, measure.RunFailed):
        return str(cost)
    seconds = f"{cost.wall_seconds:.{3 if cost.wall_seconds < 1 else 1}f} s"
    return f"{seconds}, {cost.cells()[2]}" if with_memory else seconds


def cpu_cell(cost: measure.Cost | measure.RunFailed) -> str:
    return f", CPU {cost.cells()[1]}" if isinstance(cost, measure.Cost) else ""


def print_row(name: str, case: Case, size: int, perfs: Sequence[str],
              results: dict[str, measure.Cost | measure.RunFailed]) -> None:
    """The first result is fastreport's. Those without a column share the last."""
    label, ours = next(iter(results.items()))
    others = [f"{other}: {cell(cost)}" + (cpu_cell(cost) if len(case.jobs) > 1 else "")
              for other, cost in results.items() if other not in (label, "cat", *perfs)]
    measure.print_row(
        name, f"{case.workload}, {size / 1e6:,.0f} MB",
        f"`{case.arguments}`" + (f"; perf: `{case.perf_arguments}`" if case.perf_arguments else ""),
        cell(ours, True), ours.cells()[1] if isinstance(ours, measure.Cost) else "",
        cell(results["cat"]),
        *(cell(results[perf], True) if perf in results else "" for perf in perfs),
        "; ".join(others))


def run_case(name: str, case: Case, tools: Tools, recording: Path, scratch: Path,
             runs: int) -> bool:
    """Returns whether fastreport ran; a rival need not."""
    output = scratch / "output"
    everyone = list(contenders(case, tools, recording, output))
    costs = time_in_turns(everyone, case, output, runs)
    if isinstance(costs[0], measure.Cost):
        sys.stderr.write(costs[0].messages)
    print_row(name, case, recording.stat().st_size, perf_labels(tools),
              {contender.label: cost for contender, cost in zip(everyone, costs)})
    return all(isinstance(cost, measure.Cost)
               for contender, cost in zip(everyone, costs) if contender.is_ours)
