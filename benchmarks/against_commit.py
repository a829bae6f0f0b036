"""The whole `check` command against that of another commit: against_commit.py CHECKOUT FILE..."""

import os
import subprocess
import sys
import time
from pathlib import Path
from statistics import median

PAIRS = 7


def seconds(checkout: Path, file: Path) -> float:
    started, command = time.perf_counter(), [sys.executable, "-m", "omni.ovstage_physics", "check", file.absolute()]
    done = subprocess.run(command, cwd=checkout, env=os.environ | {"PYTHONPATH": str(checkout)}, capture_output=True)
    assert done.returncode in (0, 1), done.stderr
    return time.perf_counter() - started


if __name__ == "__main__":
    checkouts = Path(sys.argv[1]).absolute(), Path(__file__).absolute().parents[1]
    print("| stage | then, s | now, s | now over then | spread |\n| --- | --- | --- | --- | --- |")
    for file in map(Path, sys.argv[2:]):
        pairs = [[seconds(checkout, file) for checkout in checkouts] for _ in range(1 + PAIRS)][1:]
        (then, now), ratios = map(median, zip(*pairs, strict=True)), sorted(now / then for then, now in pairs)
        print(f"| {file.stem} | {then:.2f} | {now:.2f} | {median(ratios):.2f} | {ratios[0]:.2f} to {ratios[-1]:.2f} |")
