"""A known chain, partly by way of C: outer > middle > leaf.

It is busy for argv[1] milliseconds of CPU time. With a second argument, so is a forked worker.
"""

import os
import sys
import time


def leaf(seed: int) -> int:
    value = seed
    for i in range(2000):
        value = (value * 31 + i) & 0xffff
    return value


def middle(seed: int) -> int:
    return max(range(seed, seed + 2), key=leaf)


def outer() -> None:
    end = time.process_time() + int(sys.argv[1]) / 1000
    while time.process_time() < end:
        middle(1)


def worker() -> None:
    outer()


if len(sys.argv) > 2 and os.fork() == 0:
    worker()
else:
    outer()
    if len(sys.argv) > 2:
        os.wait()
