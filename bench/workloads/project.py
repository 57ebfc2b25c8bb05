"""Generates a C project and becomes the `make` that builds it: three processes a file.

Usage: project.py FILE_COUNT, in an empty folder
"""

import math
import os
import random
import sys
from pathlib import Path

MAKEFILE = """\
libproject.a: $(patsubst %.c,%.o,$(wildcard *.c))
\tar rcs $@ $^
%.o: %.c
\tgcc -O2 -g -w -c $<
"""


def expression(rng: random.Random, depth: int) -> str:
    if depth == 0:
        return rng.choice(["sum", "i", "values[i]", str(rng.randrange(1, 1000))])
    return f"({expression(rng, depth - 1)} {rng.choice('+-*^&|')} {expression(rng, depth - 1)})"


def function(rng: random.Random, name: str) -> str:
    return f"""
unsigned {name}(const unsigned *values, size_t count, char *text)
{{
    unsigned sum = strlen(text);
    for (size_t i = 0; i < count; i++) {{
        if ({expression(rng, 2)} > values[i])
            sum += {expression(rng, 3)};
        else
            sprintf(text, "%zu", (size_t){expression(rng, 2)});
    }}
    return sum;
}}
"""


def main() -> None:
    rng = random.Random(1)
    for unit in range(math.ceil(float(sys.argv[1]))):
        functions = [function(rng, f"unit{unit}_step{i}") for i in range(rng.randrange(2, 12))]
        Path(f"unit{unit}.c").write_text(
            "#include <stdio.h>\n#include <string.h>\n" + "".join(functions))
    Path("Makefile").write_text(MAKEFILE)
    os.execvp("make", ["make", "--silent", "--jobs=4"])


if __name__ == "__main__":
    main()
