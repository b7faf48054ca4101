"""Views that are updated from new rows equal a full refresh. PENSTOCK_SEEDS=FIRST:END tries others."""

import os
import unittest
from decimal import Decimal
from random import Random

import pyarrow as pa
from deltalake import DeltaTable, write_deltalake
from sql_project import Project

SEEDS = range(*map(int, os.environ.get("PENSTOCK_SEEDS", "0:3").split(":")))
VIEWS = 6
SALES = pa.schema(
    {"shop": pa.int32(), "kind": pa.string(), "units": pa.int64(), "price": pa.decimal128(8, 2)}
)
SHOPS = pa.schema({"id": pa.int32(), "region": pa.string()})
SOURCES = [
    "sales",
    "sales JOIN shops ON shop = id",
    "sales LEFT JOIN shops ON shop = id",
    "shops RIGHT JOIN sales ON shop = id",
    "sales ANTI JOIN shops ON shop = id",
    "(SELECT * FROM sales WHERE shop IN (SELECT id FROM shops))",
    "(SELECT * FROM sales UNION ALL SELECT id, region, 1, 2 FROM shops)",
    "sales LATERAL VIEW explode(array(1, 2)) AS copy",
]
FILTERS = ["true", "units > 3", "kind <> 'a' OR price IS NULL", "units > 1000"]
KEYS = ["kind", "shop % 3", "units > 4"]
MEASURES = ["count(*)", "count(kind)", "sum(units)", "sum(price * units)", "min(kind)"]
MEASURES += ["max(price)", "avg(price)", "avg(units)", "sum(units) FILTER (WHERE shop > 2)"]


def query(random: Random) -> str:
    rows = f"FROM {random.choice(SOURCES)} WHERE {random.choice(FILTERS)}"
    if random.random() < 0.25:
        return f"SELECT shop, upper(kind) AS kind, units * price AS total {rows}"
    keys = random.sample(KEYS, random.randint(0, 2))
    columns = keys + random.sample(MEASURES, 3)
    named = ", ".join(f"{column} AS c{index}" for index, column in enumerate(columns))
    groups = random.choice(["{}", "ROLLUP ({})"]).format(", ".join(keys))
    having = random.choice(["", "HAVING count(*) > 2"])
    return f"SELECT {named} {rows} {f'GROUP BY {groups}' if keys else ''} {having}"


def sales(random: Random) -> pa.Table:
    def cell(value):
        return None if random.random() < 0.15 else value

    def row():
        price = Decimal(random.randint(-500, 9999)) / 100
        values = [random.randint(0, 7), random.choice("abc"), random.randint(0, 9), price]
        return dict(zip(SALES.names, map(cell, values)))

    return pa.Table.from_pylist([row() for _ in range(random.randint(1, 40))], SALES)


def shops(random: Random) -> pa.Table:
    rows = [{"id": random.randint(0, 7), "region": random.choice("nsew")} for _ in range(4)]
    return pa.Table.from_pylist(rows, SHOPS)


class Incremental(unittest.TestCase):
    def test_updates_equal_a_full_refresh(self):
        for seed in SEEDS:
            with self.subTest(seed=seed):
                self.play(Random(seed))

    def play(self, random: Random):
        queries = {f"v{index}": query(random) for index in range(VIEWS)}
        project = Project(self, "")
        tables = {name: project.home / name for name in ("sales", "shops")}
        sql = [f"CREATE TEMPORARY VIEW {n} AS SELECT * FROM delta.`{p}`" for n, p in tables.items()]
        sql += [f"CREATE MATERIALIZED VIEW {name} AS {text}" for name, text in queries.items()]
        (project.home / "flows.sql").write_text(";\n".join(sql))
        write_deltalake(tables["sales"], sales(random))
        write_deltalake(tables["shops"], shops(random))
        project.run()

        events = ["sales", "sales", "shops", "delete", "compact"]
        random.shuffle(events)
        for event in [*events, "sales"]:
            if event == "delete":
                DeltaTable(tables["sales"]).delete("shop >= 4 OR shop IS NULL")
            elif event == "compact":
                DeltaTable(tables["sales"]).optimize.compact()
            else:
                rows = sales(random) if event == "sales" else shops(random)
                write_deltalake(tables[event], rows, mode="append")
            report = project.run("--threads", str(random.randint(1, 4)))
            project.run("--full-refresh-all", warehouse="whole")
            for name, text in queries.items():
                self.assertEqual(project.rows(name), project.rows(name, "whole"), (event, text))
                if outcome := {"sales": "updated", "compact": "unchanged"}.get(event):
                    self.assertEqual(report[name]["outcome"], outcome, (report[name], text))
