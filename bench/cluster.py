#!/usr/bin/env python3
"""Times the Hop workloads on a warm job server beside their embedded runs, and compares results.

Prints each task's worker, rows, time and bytes. Start the server with `penstock job-server`.
"""

import argparse
import filecmp
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from bench import HERE, generate


def run(options: argparse.Namespace, name: str, out: Path, flags: list[str]) -> tuple[float, str]:
    """Returns the median seconds, and the log of the last run."""
    data = generate(options.cache, options.scale)
    command = [options.penstock, "run", HERE / "hop" / f"{name}.hpl", "-l", "Detailed", *flags]
    seconds = []
    for _ in range(options.runs):
        start = time.perf_counter()
        done = subprocess.run(
            [*command, "-p", f"DATA={data},OUT={out}"], capture_output=True, text=True, check=False
        )
        seconds.append(time.perf_counter() - start)
        if done.returncode != 0:
            sys.exit(done.stderr)
    return statistics.median(seconds), done.stderr


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("workloads", nargs="*", default=["convert", "enrich", "sorted"])
    parser.add_argument("--penstock", type=Path, required=True, help="a release build")
    parser.add_argument("--job-endpoint", default="127.0.0.1:8099")
    parser.add_argument("--parallelism", default="2")
    parser.add_argument("--scale", type=float, default=1)
    parser.add_argument("--runs", type=int, default=3)
    parser.add_argument("--cache", type=Path, default=Path(tempfile.gettempdir(), "penstock-bench"))
    options = parser.parse_args()
    flags = ["--runner", "beam", "--job-endpoint", options.job_endpoint]
    flags += ["--parallelism", options.parallelism]

    rows, is_within = [], True
    with tempfile.TemporaryDirectory() as here, tempfile.TemporaryDirectory() as there:
        run(options, "tiny", Path(there), flags)
        overhead, _ = run(options, "tiny", Path(there), flags)
        for name in options.workloads:
            embedded, _ = run(options, name, Path(here), [])
            on_cluster, log = run(options, name, Path(there), flags)
            if not filecmp.cmp(
                Path(here, f"{name}.csv"), Path(there, f"{name}.csv"), shallow=False
            ):
                sys.exit(f"{name} gives another result on the cluster")
            print(name, *(line for line in log.splitlines() if " - task " in line), sep="\n  ")
            bar = 2 * embedded + overhead
            rows.append(f"| {name} | {embedded:.2f} | {on_cluster:.2f} | {bar:.2f} |")
            is_within &= on_cluster <= bar
    print("| workload | embedded | job server | twice embedded, plus tiny |\n|---|---|---|---|")
    print(f"| tiny | | {overhead:.2f} | |", *rows, sep="\n")
    return 0 if is_within else 1


if __name__ == "__main__":
    sys.exit(main())
