#!/usr/bin/env python3
"""Sums gcovr's JSON summary by top folder, and fails if a named one is below the floor."""

import argparse
import json
import sys
from collections import Counter
from pathlib import Path


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("summary", type=Path)
    parser.add_argument("floor", type=float, help="in percent")
    parser.add_argument("folders", nargs="+")
    options = parser.parse_args()

    lines: Counter[str] = Counter()
    reached: Counter[str] = Counter()
    for file in json.loads(options.summary.read_text())["files"]:
        folder = Path(file["filename"]).parts[0]
        lines[folder] += file["line_total"]
        reached[folder] += file["line_covered"]
    share = {folder: 100 * reached[folder] / count for folder, count in lines.items() if count}

    print(f"{'folder':8} {'lines':>7} {'reached':>8} {'share':>7}")
    for folder in sorted(share):
        print(f"{folder + '/':8} {lines[folder]:7} {reached[folder]:8} {share[folder]:6.1f}%")
    if short := [folder for folder in options.folders if share.get(folder, 0) < options.floor]:
        sys.exit(f"Below {options.floor:g}%: {', '.join(short)}")


if __name__ == "__main__":
    main()
