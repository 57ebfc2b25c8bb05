"""An ordinary mix of Python work: parsing, text, graphs and exact arithmetic.

Usage: script.py CPU_SECONDS
"""

import ast
import collections
import difflib
import heapq
import json
import pickle
import random
import re
import sys
import textwrap
import time
from fractions import Fraction
from pathlib import Path

SOURCE = Path(textwrap.__file__).read_text(encoding="utf-8")
WORDS = re.findall(r"\w+", SOURCE)


def rewrite_source(rng: random.Random) -> object:
    tree = ast.parse(SOURCE)
    compile(tree, "<module>", "exec")
    return ast.unparse(rng.choice(tree.body))


def serialize_records(rng: random.Random) -> object:
    records = [{"id": i, "tags": rng.sample(WORDS, 4), "score": rng.random()} for i in range(500)]
    copies = json.loads(json.dumps(pickle.loads(pickle.dumps(records))))
    return sorted(copies, key=lambda record: (record["tags"], -record["score"]))


def compare_texts(rng: random.Random) -> object:
    old = textwrap.wrap(" ".join(rng.choices(WORDS, k=2000)))
    new = [re.sub(r"_(\w)", lambda match: match[1].upper(), line) for line in old]
    return collections.Counter(" ".join(difflib.unified_diff(old, new)).split()).most_common(5)


def find_shortest_paths(rng: random.Random) -> object:
    edges = [[(rng.random(), rng.randrange(800)) for _ in range(5)] for _ in range(800)]
    distances: dict[int, float] = {}
    frontier = [(0.0, 0)]
    while frontier:
        distance, node = heapq.heappop(frontier)
        if node not in distances:
            distances[node] = distance
            for length, neighbour in edges[node]:
                heapq.heappush(frontier, (distance + length, neighbour))
    return distances


def sum_fractions(rng: random.Random) -> object:
    return str(sum(Fraction(1, rng.randrange(1, 2000)) for _ in range(800)))


def main() -> None:
    tasks = [rewrite_source, serialize_records, compare_texts, find_shortest_paths, sum_fractions]
    rng = random.Random(1)
    while time.process_time() < float(sys.argv[1]):
        rng.choice(tasks)(rng)


if __name__ == "__main__":
    main()
