#!/usr/bin/env python3
"""Times penstock beside its peers on TPC-H data, as whole processes, and checks every result.

Needs: pip install tpchgen-cli duckdb polars deltalake pyarrow (and pyspark[pipelines] for --spark).
"""

from __future__ import annotations

import argparse
import csv
import filecmp
import itertools
import os
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

import duckdb

HERE = Path(__file__).resolve().parent
HOP_WORKLOADS = ["tiny", "convert", "enrich", "sorted", "reorder"]
SCHEMAS = {
    "lineitem": "l_orderkey BIGINT, l_partkey BIGINT, l_suppkey BIGINT, l_linenumber INT, "
    "l_quantity INT, l_extendedprice DECIMAL(12,2), l_discount DECIMAL(4,2), l_tax DECIMAL(4,2), "
    "l_returnflag STRING, l_linestatus STRING, l_shipdate DATE, l_commitdate DATE, "
    "l_receiptdate DATE, l_shipinstruct STRING, l_shipmode STRING, l_comment STRING",
    "orders": "o_orderkey BIGINT, o_custkey BIGINT, o_orderstatus STRING, "
    "o_totalprice DECIMAL(12,2), o_orderdate DATE, o_orderpriority STRING, o_clerk STRING, "
    "o_shippriority INT, o_comment STRING",
    "customer": "c_custkey BIGINT, c_name STRING, c_address STRING, c_nationkey INT, "
    "c_phone STRING, c_acctbal DECIMAL(12,2), c_mktsegment STRING, c_comment STRING",
}
TOTALS = (
    "SELECT CAST(sum(revenue) AS DECIMAL(20,4)) AS revenue, sum(lines) AS lines, "
    "(SELECT sum(units) FROM shop.part_totals) AS units FROM shop.revenue"
)


class Sample(NamedTuple):
    seconds: float
    mebibytes: float


Samples = dict[str, dict[str, list[Sample]]]


def measure(command: list[str | Path], environment: dict[str, str] | None = None) -> Sample:
    with tempfile.TemporaryFile() as log, tempfile.NamedTemporaryFile("r") as peak:
        start = time.perf_counter()
        done = subprocess.run(
            ["/usr/bin/time", "-f", "%M", "-o", peak.name, *command],
            env=os.environ | (environment or {}),
            stdout=log,
            stderr=log,
            check=False,
        )
        seconds = time.perf_counter() - start
        if done.returncode != 0:
            log.seek(0)
            sys.exit(f"{command[0]} failed: {log.read().decode(errors='replace')[-1000:]}")
        return Sample(seconds, int(peak.read()) / 1024)


def generate(cache: Path, scale: float) -> Path:
    """Returns a folder of TPC-H CSV files, with `increment.csv`: 1% more line items."""
    data = cache / f"tpch-{scale:g}"
    if not (data / "increment.csv").exists():
        shutil.rmtree(data, ignore_errors=True)
        generator = Path(sys.executable).with_name("tpchgen-cli")
        tables = "lineitem,orders,customer,part,nation"
        subprocess.run([generator, "csv", "-s", str(scale), "-T", tables, "-o", data], check=True)
        with (data / "lineitem.csv").open("rb") as file:
            lines = itertools.islice(file, 1 + int(60_000 * scale))
            (data / "increment.csv").write_bytes(b"".join(lines))
    return data


def same_rows(got: Path, wanted: Path) -> bool:
    """Compares two results; sums of doubles may differ in their last printed digit."""
    if filecmp.cmp(got, wanted, shallow=False):
        return True
    with got.open(newline="") as left, wanted.open(newline="") as right:
        for row, expected in itertools.zip_longest(csv.DictReader(left), csv.DictReader(right)):
            if row is None or expected is None:
                return False
            gap = abs(float(row.pop("revenue", 0)) - float(expected.pop("revenue", 0)))
            if gap > 0.011 or row != expected:
                return False
    return True


def hop_workload(name: str, data: Path, options: argparse.Namespace, samples: Samples) -> None:
    with tempfile.TemporaryDirectory(dir=options.cache) as folder:
        out, wanted = Path(folder, "out"), Path(folder, "wanted.csv")
        by_hand: list[str | Path] = [sys.executable, HERE / "by_hand.py"]
        flags = ["-f", str(HERE / "hop" / f"{name}.hpl"), "-p", f"DATA={data},OUT={out}"]
        commands: dict[str, list[str | Path]] = {
            engine: [*by_hand, engine, name, data, out] for engine in ("duckdb", "polars")
        }
        if options.penstock:
            commands["penstock"] = [options.penstock, "run", *flags]
        if options.hop:
            commands["hop"] = [options.hop, "-r", "local", *flags]
        for engine, command in commands.items():
            out.mkdir()
            samples[name][engine].append(measure(command))
            if engine == "duckdb":
                (out / f"{name}.csv").rename(wanted)
            elif not same_rows(out / f"{name}.csv", wanted):
                sys.exit(f"{engine} gives another result than DuckDB on {name}")
            shutil.rmtree(out)


def medallion(
    data: Path, work: Path, sql: Callable[[str], list[str]], run: Callable[[Path], Sample]
) -> dict[str, Sample]:
    """Runs the SQL project on all the data, then again after 1% more has arrived."""
    shutil.copytree(HERE / "medallion", work / "project", copy_function=shutil.copyfile)
    spec = work / "project/spark-pipeline.yml"
    spec.write_text(spec.read_text().replace("{WORK}", str(work)))
    sql("CREATE DATABASE raw")
    sql("CREATE DATABASE shop")
    for table, schema in SCHEMAS.items():
        (work / table).mkdir()
        os.link(data / f"{table}.csv", work / table / "0.csv")
        source = f"USING csv OPTIONS (header 'true') LOCATION '{work / table}'"
        sql(f"CREATE TABLE raw.{table} ({schema}) {source}")
    full = run(spec)
    shutil.copyfile(data / "increment.csv", work / "lineitem/1.csv")
    increment = run(spec)
    wanted = duckdb.execute(f"""
        SELECT sum(l_extendedprice::DECIMAL(12,2) * (1 - l_discount::DECIMAL(4,2))),
               count(*), sum(l_quantity)
        FROM '{work}/lineitem/*.csv' WHERE l_returnflag <> 'R'""").fetchall()[0]
    if (got := sql(TOTALS)) != [str(value) for value in wanted]:
        sys.exit(f"medallion totals are {got}, wanted {wanted}")
    return {"medallion": full, "increment": increment}


def medallion_on_penstock(binary: Path, data: Path, work: Path) -> dict[str, Sample]:
    environment = {"PENSTOCK_WAREHOUSE": str(work / "warehouse")}

    def sql(text: str) -> list[str]:
        command = [str(binary), "sql", "--format", "csv", text]
        output = subprocess.check_output(command, env=os.environ | environment, text=True)
        return output.strip().rpartition("\n")[2].split(",")

    return medallion(
        data, work, sql, lambda spec: measure([binary, "run", "--spec", spec], environment)
    )


def medallion_on_spark(remote: str, data: Path, work: Path) -> dict[str, Sample]:
    """Uses a server that is already up, so Spark's start and memory are not counted."""
    from pyspark.sql import SparkSession

    def sql(text: str) -> list[str]:
        spark = SparkSession.builder.remote(remote).create()
        rows = spark.sql(text).collect()
        spark.stop()
        return [str(value) for row in rows for value in row]

    for database in ("raw", "shop"):
        sql(f"DROP DATABASE IF EXISTS {database} CASCADE")
    cli = [sys.executable, "-m", "pyspark.pipelines.cli", "run", "--spec"]
    return medallion(data, work, sql, lambda spec: measure([*cli, spec], {"SPARK_REMOTE": remote}))


def report(samples: Samples) -> list[float]:
    """Prints medians and returns, for each workload, penstock's time over the fastest peer's."""
    ratios = []
    print("| workload | engine | seconds | peak MiB | time ÷ penstock's |\n|---|---|---|---|---|")
    for workload, engines in samples.items():
        seconds = {e: statistics.median(s.seconds for s in runs) for e, runs in engines.items()}
        own = seconds.get("penstock")
        for engine, runs in engines.items():
            peak = "" if engine == "spark" else f"{max(run.mebibytes for run in runs):.0f}"
            ratio = f"{seconds[engine] / own:.2f}" if own else ""
            print(f"| {workload} | {engine} | {seconds[engine]:.3f} | {peak} | {ratio} |")
        if own and len(seconds) > 1:
            ratios.append(own / min(t for engine, t in seconds.items() if engine != "penstock"))
    return ratios


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("workloads", nargs="*", help=f"of {HOP_WORKLOADS} and medallion")
    parser.add_argument("--penstock", type=Path, help="a release build")
    parser.add_argument("--hop", type=Path, help="Apache Hop's hop-run.sh")
    parser.add_argument("--spark", metavar="URL", help="a scratch Spark Connect server")
    parser.add_argument("--scale", type=float, default=1, help="1 is 6 million line items")
    parser.add_argument("--runs", type=int, default=3)
    parser.add_argument("--cache", type=Path, default=Path(tempfile.gettempdir(), "penstock-bench"))
    parser.add_argument("--within", type=float, help="fail above this multiple of the fastest peer")
    options = parser.parse_args()

    data = generate(options.cache.resolve(), options.scale)
    samples: Samples = defaultdict(lambda: defaultdict(list))
    for name, _ in itertools.product(
        options.workloads or [*HOP_WORKLOADS, "medallion"], range(options.runs)
    ):
        if name != "medallion":
            hop_workload(name, data, options, samples)
            continue
        for engine, play in (("penstock", medallion_on_penstock), ("spark", medallion_on_spark)):
            if target := getattr(options, engine):
                with tempfile.TemporaryDirectory(dir=options.cache) as folder:
                    for step, sample in play(target, data, Path(folder).resolve()).items():
                        samples[step][engine].append(sample)
    ratios = report(samples)
    if ratios:
        print(f"penstock ÷ fastest peer: {', '.join(f'{ratio:.2f}' for ratio in ratios)}")
    return 1 if options.within and max(ratios, default=float("inf")) > options.within else 0


if __name__ == "__main__":
    sys.exit(main())
