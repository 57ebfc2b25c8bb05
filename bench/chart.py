#!/usr/bin/env python3
"""Draws the wall times in the table of bench/run.py.

    bench/chart.py CASE... <docs/performance.md >docs/performance.svg
"""

import re
import sys
from collections.abc import Iterable
from html import escape
from itertools import dropwhile, takewhile

LABEL_WIDTH, BAR_WIDTH, LINE = 230, 480, 20
STYLE = """text { font: 13px sans-serif; fill: #24292f } .title { font-weight: bold }
rect { fill: #afb8c1 } rect.ours { fill: #e8590c } rect.page { fill: #fff }"""


def is_row(line: str) -> bool:
    return line.startswith("|")


def read_times(lines: Iterable[str]) -> dict[str, tuple[str, list[tuple[str, float]]]]:
    """For each case of the first table, its title and each tool's seconds."""
    table = takewhile(is_row, dropwhile(lambda line: not is_row(line), lines))
    heading, _, *rows = [[cell.strip() for cell in line.split("|")[1:-1]]
                         for line in table] or [[], []]
    cases = {}
    for name, recording, command, *cells, others in rows:
        entries = [f"{tool}: {cell}" for tool, cell in zip(heading[3:], cells)
                   if tool != "Its CPU time"] + others.split("; ")
        times = [(match[1], float(match[2])) for entry in entries
                 if (match := re.match(r"(.+): ([\d.]+) s", entry))]
        cases[name] = (f"{command.replace('`', '')} ({recording})", times)
    return cases


def draw(cases: list[tuple[str, list[tuple[str, float]]]]) -> str:
    longest = max(seconds for _, times in cases for _, seconds in times)
    shapes, y = [], 0
    for title, times in cases:
        y += LINE + 10
        shapes.append(f'<text class="title" x="10" y="{y}">{escape(title)}</text>')
        for tool, seconds in sorted(times, key=lambda pair: pair[1]):
            y += LINE
            width = max(1.0, BAR_WIDTH * seconds / longest)
            kind = "ours" if tool.startswith("fastreport") else "rival"
            shapes += [f'<text x="{LABEL_WIDTH - 8}" y="{y}" text-anchor="end">'
                       f'{escape(tool)}</text>',
                       f'<rect class="{kind}" x="{LABEL_WIDTH}" y="{y - 12}" '
                       f'width="{width:.1f}" height="15"/>',
                       f'<text x="{LABEL_WIDTH + width + 6:.1f}" y="{y}">{seconds:.3g} s</text>']
    size = f'width="{LABEL_WIDTH + BAR_WIDTH + 80}" height="{y + LINE}"'
    return "\n".join([f'<svg xmlns="http://www.w3.org/2000/svg" {size}>', f"<style>{STYLE}</style>",
                      f'<rect class="page" {size}/>', *shapes, "</svg>"])


if __name__ == "__main__":
    found = read_times(sys.stdin) if sys.argv[1:] else {}
    if not found or not set(sys.argv[1:]) <= found.keys():
        sys.exit(f"{__doc__}\nThe input has the cases: {', '.join(found)}")
    print(draw([found[name] for name in sys.argv[1:]]))
