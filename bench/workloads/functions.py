"""Makes many small functions, and calls each. With -X perf_jit, each is one record of a jitdump.

Usage: functions.py COUNT
"""

import sys

BODY = "def f{0}(x):\n    for i in range(400):\n        x = (x * 31 + {0}) % 65521\n    return x\n"


def main() -> None:
    value = 1
    for number in range(round(float(sys.argv[1]))):
        names: dict[str, object] = {"value": value}
        exec(BODY.format(number), names)
        function = names[f"f{number}"]
        assert callable(function)
        value = function(value)


if __name__ == "__main__":
    main()
