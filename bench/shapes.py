#!/usr/bin/env python3
"""Times pipelines of the shapes that real projects have, beside DuckDB, and compares the rows.

Needs: pip install duckdb
"""

import argparse
import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from contextlib import nullcontext
from pathlib import Path
from typing import Any

import duckdb
from drawn import Transform, pipeline

SALES = {
    "id": ("Integer", "i"),
    "price": ("Number", "(hash(i) % 100000 / 100)::DECIMAL(9, 2)"),
    "units": ("Integer", "hash(i, 1) % 50"),
    "day": ("Date", "DATE '2020-01-01' + (hash(i, 2) % 2000)::INT"),
    "city": ("String", "'city ' || hash(i, 3) % 500"),
}
MASKS = {"Integer": "0", "Number": "0.00", "BigNumber": "0.00", "Date": "yyyy-MM-dd", "String": ""}
Fields = dict[str, tuple[str, str]]


def declared(fields: Fields) -> dict[str, Any]:
    own = [
        {"name": name, "type": kind, "format": MASKS[kind]} for name, (kind, _) in fields.items()
    ]
    return {"field": own}


def select(fields: Fields, rows: int) -> str:
    columns = ", ".join(f'{value} AS "{name}"' for name, (_, value) in fields.items())
    return f"SELECT {columns} FROM range({rows}) t(i)"


def source(fields: Fields, rows: int) -> Transform:
    duckdb.sql(f"COPY ({select(fields, rows)}) TO 'in.csv'")
    settings = {"filename": "in.csv", "separator": ",", "enclosure": '"', "header": "Y"}
    return "CSVInput", {**settings, "lazy_conversion": "N", "fields": declared(fields)}


def sink(name: str = "out", **masks: str) -> Transform:
    """Writes the fields in `masks`, or else all."""
    fields = [{"name": field, "format": mask, "length": -1} for field, mask in masks.items()]
    settings = {"separator": ",", "enclosure": '"', "header": "Y", "format": "UNIX"}
    file = {"name": name, "extention": "csv"}
    return "TextFileOutput", {**settings, "file": file, "fields": {"field": fields}}


def calculator(name: str, kind: str, operation: str, a: str, b: str) -> Transform:
    calculation = {"calc_type": operation, "field_a": a, "field_b": b, "value_type": kind}
    return "Calculator", {"calculation": {"field_name": name, **calculation}}


def wide(rows: int) -> str:
    """200 columns, all read and written."""
    kinds = list(SALES.values())
    fields = {
        f"c{at}": (kinds[at % 5][0], kinds[at % 5][1].replace("(i", f"(i + {at}"))
        for at in range(200)
    }
    pipeline(source(fields, rows // 20), sink())
    return "FROM 'in.csv'"


def chain(rows: int) -> str:
    """100 transforms in a row, each of which needs the one before."""
    steps: list[Transform] = []
    for at in range(25):
        value = {"name": "constant", "type": "Integer", "text": -1, "length": -1, "precision": -1}
        condition = {"leftvalue": f"sum{at}", "function": ">", "value": value}
        kept = [{"name": f"sum{at}", "rename": "id"}, {"name": "units"}, {"name": "city"}]
        steps += [
            calculator(f"sum{at}", "Integer", "ADD", "id", "units"),
            ("FilterRows", {"compare": {"condition": condition}}),
            (
                "StringOperations",
                {"fields": {"field": {"in_stream_name": "city", "trim_type": "both"}}},
            ),
            ("SelectValues", {"fields": {"field": kept}}),
        ]
    pipeline(source(SALES, rows), *steps, sink(id="0", city=""))
    query = "FROM 'in.csv'"
    for _ in range(25):
        query = f"FROM (SELECT id + units AS id, units, trim(city) AS city FROM ({query})) WHERE id > -1"
    return f"SELECT id, city FROM ({query})"


def files(rows: int) -> str:
    """10,000 files of 20 rows."""
    count = rows // 500
    lines = duckdb.execute(select(SALES, 20 * count)).fetchall()
    Path("in").mkdir()
    for at in range(count):
        text = [",".join(map(str, line)) for line in [tuple(SALES), *lines[20 * at : 20 * at + 20]]]
        Path(f"in/{at:07}.csv").write_text("\n".join(text) + "\n")
    settings = {
        "file": {"name": "in", "filemask": ".*csv", "type": "CSV"},
        "fields": declared(SALES),
    }
    settings |= {"separator": ",", "header": "Y", "nr_headerlines": 1, "format": "mixed"}  # type: ignore[dict-item]
    pipeline(("TextFileInput2", settings), sink())
    return "FROM 'in/*.csv'"


def errors(rows: int) -> str:
    """A tenth of the rows cannot be converted, and take an error hop."""
    fields = {**SALES, "units": ("String", "if(hash(i, 4) % 10 = 0, 'n/a', (i % 50)::TEXT)")}
    convert = {"fields": {"meta": {"name": "units", "type": "Integer", "conversion_mask": "0"}}}
    pipeline(source(fields, rows), ("SelectValues", convert), sink(), rejects=sink("rejects"))
    rows_of = (
        "FROM read_csv('in.csv', types = {'units': 'TEXT'}) WHERE try_cast(units AS BIGINT) IS"
    )
    return f"COPY (SELECT *, 'not a number: ' || units {rows_of} NULL) TO 'bad.csv'; {rows_of} NOT NULL"


def decimals(rows: int) -> str:
    """BigNumber arithmetic, and a sum of it for each city."""
    # Hop rounds a product to the digits and decimals of its longer operand, so these have enough.
    fields = {**SALES, "price": ("BigNumber", "(1 + hash(i) % 100000 / 100)::DECIMAL(14, 7)")}
    fields["rate"] = ("BigNumber", "(hash(i, 5) % 20 / 100)::DECIMAL(9, 2)")
    total = {"aggregate": "total", "subject": "gross", "type": "SUM"}
    pipeline(
        source(fields, rows),
        calculator("net", "BigNumber", "MULTIPLY", "price", "units"),
        calculator("tax", "BigNumber", "MULTIPLY", "price", "rate"),
        calculator("gross", "BigNumber", "ADD", "net", "tax"),
        ("MemoryGroupBy", {"group": {"field": {"name": "city"}}, "fields": {"field": total}}),
        sink(city="", total="0.0000"),
    )
    types = "{'price': 'DECIMAL(14, 7)', 'rate': 'DECIMAL(9, 2)'}"
    total_sql = "sum(price * units + price * rate) AS total"
    return f"SELECT city, {total_sql} FROM read_csv('in.csv', types = {types}) GROUP BY city"


def script(rows: int) -> str:
    """A JavaScript transform, which DuckDB does as an expression."""
    source_code = 'var label = city.toUpperCase() + "/" + (units > 25 ? "bulk" : "single");'
    settings = {
        "jsScripts": {"jsScript": {"jsScript_type": 0, "jsScript_script": source_code}},
        "fields": {"field": {"name": "label", "rename": "label", "type": "String"}},
    }
    pipeline(source(SALES, rows // 5), ("ScriptValueMod", settings), sink(id="0", label=""))
    return (
        "SELECT id, upper(city) || '/' || if(units > 25, 'bulk', 'single') AS label FROM 'in.csv'"
    )


def executor(rows: int) -> str:
    """A pipeline that is called 1,000 times, for 1,000 rows each, and sorts and sums them."""
    given = {"id": SALES["id"], "units": SALES["units"]}
    totals = [
        {"aggregate": "id", "subject": "id", "type": "MIN"},
        {"aggregate": "units", "subject": "units", "type": "SUM"},
    ]
    pipeline(
        ("RowsFromResult", {"fields": declared(given)}),
        ("SortRows", {"fields": {"field": {"name": "units", "ascending": "Y"}}}),
        ("GroupBy", {"fields": {"field": totals}}),
        ("RowsToResult", {}),
        name="child.hpl",
    )
    call = {"filename": "child.hpl", "group_size": 1000, "result_rows_target_transform": 2}
    call["result_rows_field"] = declared(given)["field"]
    pipeline(source(given, rows // 5), ("PipelineExecutor", call), sink(id="0", units="0"))
    return "SELECT min(id) AS id, sum(units) AS units FROM 'in.csv' GROUP BY id // 1000"


SHAPES: dict[str, Callable[[int], str]] = {
    shape.__name__: shape for shape in (wide, chain, files, errors, decimals, script, executor)
}


def timed(command: list[str], runs: int) -> str:
    seconds = []
    for _ in range(runs):
        started = time.perf_counter()
        subprocess.run(["/usr/bin/time", "-f", "%M", "-o", "peak", *command], check=True)
        seconds.append(time.perf_counter() - started)
    return f"{statistics.median(seconds):.2f} s, {int(Path('peak').read_text()) >> 10} MiB"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("shapes", nargs="*", help=f"of {list(SHAPES)}")
    parser.add_argument("--penstock", required=True, type=os.path.abspath)
    parser.add_argument("--scale", type=float, default=1)
    parser.add_argument("--runs", type=int, default=3)
    parser.add_argument("--keep", type=os.path.abspath, help="a folder to leave the projects in")
    own = parser.parse_args()
    print("| Shape | penstock | DuckDB |\n|---|---|---|")
    for name in own.shapes or SHAPES:
        with nullcontext(own.keep) if own.keep else tempfile.TemporaryDirectory() as home:
            os.makedirs(f"{home}/{name}")
            os.chdir(f"{home}/{name}")
            before, _, query = SHAPES[name](int(5_000_000 * own.scale)).rpartition(";")
            by_hand = f"SET enable_progress_bar = false; {before}; COPY ({query}) TO 'wanted.csv'"
            ours = timed([own.penstock, "run", "main.hpl", "-l", "Error"], own.runs)
            theirs = timed(
                [sys.executable, "-c", f"import duckdb; duckdb.sql({by_hand!r})"], own.runs
            )
            digest = "SELECT count(*), sum(hash(t)) FROM '{}.csv' t".format
            if (
                duckdb.execute(digest("out")).fetchall()
                != duckdb.execute(digest("wanted")).fetchall()
            ):
                sys.exit(f"{name} gives other rows than DuckDB")
            print(f"| `{name}` | {ours} | {theirs} |", flush=True)
            os.chdir("/")


if __name__ == "__main__":
    main()
