#!/usr/bin/env python3
"""Times databases and JSON, each beside its baseline. Run it under scripts/with-services."""

import argparse
import json
import os
import shutil
import statistics
import subprocess
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import duckdb
from drawn import Transform, pipeline

FIELDS = {"id": "Integer", "name": "String", "price": "Number", "city": "String"}
ROWS = "SELECT i AS id, 'name ' || hash(i) % 100000 AS name, (hash(i) % 100000) / 100 AS price, 'city ' || i % 500 AS city FROM range({}, {}) t(i)"
TABLE = "DROP TABLE IF EXISTS bench; CREATE TABLE bench (id bigint {}, name text, price float8, city text)"


def psql(*commands: str) -> str:
    login = "postgresql://{POSTGRES_USER}:{POSTGRES_PASSWORD}@{POSTGRES_HOST}:{POSTGRES_PORT}/{POSTGRES_DATABASE}"
    arguments = [part for own in commands for part in ("-c", own)]
    return subprocess.run(
        ["psql", "-qAt", login.format(**os.environ), *arguments],
        check=True,
        capture_output=True,
        text=True,
    ).stdout


def csv_input(name: str, first: int, end: int) -> Transform:
    duckdb.sql(f"COPY ({ROWS.format(first, end)}) TO '{name}' (HEADER false)")
    fields = [{"name": field, "type": kind} for field, kind in FIELDS.items()]
    return "CSVInput", {
        "filename": name,
        "separator": ",",
        "header": "N",
        "fields": {"field": fields},
    }


class Bench:
    def __init__(self, penstock: str, runs: int) -> None:
        self.penstock, self.runs = penstock, runs
        self.command = ["run", "main.hpl", "-l", "Error"]

    def run(self) -> None:
        subprocess.run([self.penstock, *self.command], check=True)

    def compare(
        self,
        name: str,
        prepare: Callable[[], object],
        baseline: Callable[[], object],
        result: Callable[[], object],
    ) -> None:
        times: list[list[float]] = [[], []]
        results = []
        for _ in range(self.runs):
            for own, work in zip(times, [self.run, baseline], strict=True):
                prepare()
                started = time.perf_counter()
                work()
                own.append(time.perf_counter() - started)
                results.append(result())
        if any(own != results[0] for own in results):
            raise SystemExit(f"{name}: the results differ: {results}")
        ours, theirs = map(statistics.median, times)
        print(
            f"{name}: penstock {ours:.2f} s, baseline {theirs:.2f} s, ratio {ours / theirs:.2f}",
            flush=True,
        )

    def in_table(self) -> str:
        return psql("SELECT count(*), sum(hashtext(bench::text)) FROM bench")

    def load(self) -> None:
        pipeline(
            csv_input("in.csv", 0, 3_000_000),
            (
                "TableOutput",
                {"connection": "db", "table": "bench", "commit": 100_000, "use_batch": "Y"},
            ),
        )
        self.compare(
            "load",
            lambda: psql(TABLE.format("")),
            lambda: psql(r"\copy bench FROM in.csv CSV"),
            self.in_table,
        )

    def upsert(self) -> None:
        values = [
            {"name": own, "rename": own, "update": "N" if own == "id" else "Y"} for own in FIELDS
        ]
        lookup = {
            "table": "bench",
            "key": {"name": "id", "field": "id", "condition": "="},
            "value": values,
        }
        pipeline(
            csv_input("in.csv", 500_000, 1_500_000),
            ("InsertUpdate", {"connection": "db", "commit": 100_000, "lookup": lookup}),
        )
        fill = "INSERT INTO bench SELECT n, 'old', 0, 'old' FROM generate_series(0, 999999) n"
        merge = """MERGE INTO bench USING new ON bench.id = new.id
            WHEN MATCHED THEN UPDATE SET name = new.name, price = new.price, city = new.city
            WHEN NOT MATCHED THEN INSERT VALUES (new.id, new.name, new.price, new.city)"""
        by_hand = ["CREATE TEMP TABLE new (LIKE bench)", r"\copy new FROM in.csv CSV", merge]
        self.compare(
            "upsert",
            lambda: psql(TABLE.format("PRIMARY KEY"), fill, "ANALYZE bench"),
            lambda: psql(*by_hand),
            self.in_table,
        )

    def json(self) -> None:
        duckdb.sql(f"COPY ({ROWS.format(0, 5_000_000)}) TO 'in.jsonl' (FORMAT json)")
        lines = {
            "file_type": "CSV",
            "separator": "~",
            "format": "mixed",
            "files": {"file": {"name": "in.jsonl"}},
            "fields": {"field": {"name": "line", "type": "String"}},
        }
        fields = [
            {"name": name, "type": kind, "path": f"$.{name}"} for name, kind in FIELDS.items()
        ]
        columns = [{"source_field": own, "target_field": own} for own in FIELDS]
        pipeline(
            ("TextFileInput2", lines),
            (
                "JsonInput",
                {
                    "IsInFields": "Y",
                    "valueField": "line",
                    "removeSourceField": "Y",
                    "fields": {"field": fields},
                },
            ),
            (
                "ParquetFileOutput",
                {
                    "filename_base": "out",
                    "filename_ext": "parquet",
                    "compression_codec": "SNAPPY",
                    "fields": {"field": columns},
                },
            ),
        )

        def prepare() -> None:
            for path in Path().glob("out*"):
                shutil.rmtree(path) if path.is_dir() else path.unlink()

        def result() -> object:
            paths = [str(own) for own in Path().rglob("*.parquet*") if own.is_file()]
            query = "SELECT count(*), sum(hash(id, name, price, city)) FROM read_parquet(?)"
            return duckdb.execute(query, [paths]).fetchall()

        baseline = "COPY (FROM 'in.jsonl') TO 'out.parquet'"
        self.compare("json, Hop", prepare, lambda: duckdb.sql(baseline), result)
        source = (
            "read_files('in.jsonl', schema => 'id BIGINT, name STRING, price DOUBLE, city STRING')"
        )
        self.command = ["sql", "--warehouse", "out", f"CREATE TABLE t AS SELECT * FROM {source}"]
        self.compare("json, SQL", prepare, lambda: duckdb.sql(baseline), result)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("workloads", nargs="+", choices=["load", "upsert", "json"])
    parser.add_argument("--penstock", required=True, type=os.path.abspath)
    parser.add_argument("--runs", type=int, default=3)
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as home:
        os.chdir(home)
        names = {
            "hostname": "HOST",
            "port": "PORT",
            "databaseName": "DATABASE",
            "username": "USER",
            "password": "PASSWORD",
        }
        login = {key: os.environ[f"POSTGRES_{own}"] for key, own in names.items()}
        Path("metadata/rdbms").mkdir(parents=True)
        Path("metadata/rdbms/db.json").write_text(
            json.dumps({"name": "db", "rdbms": {"POSTGRESQL": login}})
        )
        Path("project-config.json").write_text("{}")
        for name in arguments.workloads:
            getattr(Bench(arguments.penstock, arguments.runs), name)()


if __name__ == "__main__":
    main()
