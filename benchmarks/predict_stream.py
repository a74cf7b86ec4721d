"""The time and the peak memory of `compslu predict` on some lines of stdin, and on ten times as many. Linux only.

python benchmarks/predict_stream.py MODEL [--lines N]
"""

import argparse
import tempfile
from random import Random
from string import ascii_lowercase

from processes import COMPSLU, measure


def main() -> None:
    arguments = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    arguments.add_argument("model")
    arguments.add_argument("--lines", type=int, default=10_000)
    options = arguments.parse_args()
    rng = Random(0)
    print("| Lines | Seconds | Peak MB |\n|--:|--:|--:|")
    for count in (options.lines, 10 * options.lines):
        with tempfile.TemporaryFile("w+") as lines:
            # A new word in each line, so that a cache without a bound would show.
            lines.writelines(f"play {''.join(rng.choices(ascii_lowercase, k=5))}\n" for _ in range(count))
            lines.seek(0)
            cost = measure([COMPSLU, "predict", options.model], stdin=lines)
        print(f"| {count:,} | {cost.wall_seconds:.1f} | {cost.peak_mb:.0f} |")


if __name__ == "__main__":
    main()
