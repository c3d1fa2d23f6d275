"""What the benchmarks share: timing, peak memory, and a line per target."""

import os
import subprocess
import sys
import time
from collections.abc import Callable
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
DATA = Path(os.environ.get("EXPLORER_BENCHMARK_DATA", ROOT.parent / "shared" / "data"))

missed: list[str] = []


def seconds(work: Callable[[], object], repeats: int = 1) -> float:
    """The best wall time of `repeats` calls."""
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return min(times)


def peak_megabytes(code: str) -> float:
    """The peak resident memory of a new Python process that runs `code`. Linux only."""
    report = "print(open('/proc/self/status').read().split('VmHWM:')[1].split()[0])"
    command = [sys.executable, "-c", f"{code}\n{report}"]
    output = subprocess.run(command, cwd=ROOT, check=True, capture_output=True, text=True).stdout
    return int(output.split()[-1]) / 1024


def target(
    name: str, value: float, *, at_least: float | None = None, at_most: float | None = None
) -> None:
    """Print a measured figure beside its target."""
    met = (at_least is None or value >= at_least) and (at_most is None or value <= at_most)
    bound = f">= {at_least:g}" if at_most is None else f"<= {at_most:g}"
    print(f"{'met ' if met else 'MISS'}  {name}: {value:.4g} (target {bound})", flush=True)
    if not met:
        missed.append(name)


def main(*parts: Callable[[], None]) -> None:
    """Run the parts named on the command line, or all. The status is 1 if a target was missed."""
    by_name = {part.__name__: part for part in parts}
    for name in sys.argv[1:] or by_name:
        by_name[name]()
    sys.exit(bool(missed))
