"""Random queries give the same rows however they run. PENSTOCK_SEEDS=FIRST:END tries others."""

import os
import subprocess
import unittest
from random import Random

from sql_project import PATIENCE, PENSTOCK, Project

SEEDS = range(*map(int, os.environ.get("PENSTOCK_SEEDS", "0:3").split(":")))
VIEWS = 8
SCHEMA = "id BIGINT, size BIGINT, word STRING"
WAYS = [
    (["--threads", "4"], {}),
    (["--memory", "1MB"], {}),
    ([], {"PENSTOCK_OPTIMISE": "off"}),
    (["--runner", "tasks", "--shard-size", "1", "--parallelism", "3"], {}),
]


class Generator:
    """Every query has the columns of SCHEMA, so any step fits anywhere."""

    def __init__(self, random):
        self.choice = random.choice

    def condition(self, name):
        tests = [
            f"{name}.size < {self.choice([3, 20])}",
            f"{name}.size IS NULL",
            f"{name}.id % 3 = 1",
            f"{name}.word IN ('a', 'é', NULL)",
            f"NOT {name}.word LIKE 'x%'",
            f"coalesce({name}.size, 0) <> 2",
        ]
        one, other = self.choice(tests), self.choice(tests)
        return self.choice([one, one, f"({one} OR {other})", f"({one} AND {other})"])

    def query(self, depth):
        if depth == 0:
            return f"SELECT * FROM {self.choice(['large', 'large', 'small', 'empty'])}"
        a, b = f"({self.query(depth - 1)}) a", f"({self.query(self.choice(range(depth)))}) b"
        mine, theirs, key = self.condition("a"), self.condition("b"), self.choice(["size", "word"])
        # One row for each key keeps a join's result small.
        lookup = f"(SELECT min(id) id, max(size) size, max(word) word FROM {b} GROUP BY {key}) b"
        kind = self.choice(["", "LEFT", "RIGHT", "FULL"])
        either, negation = self.choice([mine, theirs]), self.choice(["", "NOT"])
        operation = self.choice(["UNION ALL", "UNION", "EXCEPT", "INTERSECT ALL"])
        return self.choice(
            [
                f"SELECT * FROM {a} WHERE {mine}",
                f"SELECT size id, id % 50 size, upper(word) word FROM {a}",
                f"SELECT sum(id) id, count(DISTINCT size) size, word FROM {a} GROUP BY word",
                f"SELECT id % 2000 id, max(size) size, min(word) word FROM {a} GROUP BY 1",
                f"SELECT a.id, b.size, a.word FROM {a} {kind} JOIN {lookup} ON a.{key} = b.{key} AND {either}",
                f"SELECT b.id, a.size, b.word FROM {a} {kind} JOIN {lookup} ON a.{key} <=> b.{key} WHERE {either}",
                f"SELECT * FROM {a} WHERE {negation} EXISTS (SELECT 1 FROM {b} WHERE a.id = b.id AND {theirs})",
                f"SELECT * FROM {a} WHERE size {negation} IN (SELECT size FROM {lookup} WHERE {theirs})",
                f"SELECT id, (SELECT count(*) FROM {b} WHERE a.{key} = b.{key}) size, word FROM {a}",
                f"SELECT id, rank() OVER (PARTITION BY word ORDER BY size DESC) size, word FROM {a}",
                f"(SELECT * FROM {a}) {operation} (SELECT * FROM {b})",
                f"SELECT * FROM {a} ORDER BY size DESC, word, id LIMIT 700",
            ]
        )


def rows(random, count):
    words = [None, "", "a", "A", "é", "x" * 30 + "1", "x" * 30 + "2"]
    return (
        {"id": n, "size": random.choice([None, n % 7, -n % 50]), "word": random.choice(words)}
        for n in range(count)
    )


class Generated(unittest.TestCase):
    def tables_of(self, project, warehouse, flags, variables):

        command = [PENSTOCK, "run", project.home, "--warehouse", project.home / warehouse, *flags]
        done = subprocess.run(
            command,
            env={**os.environ, **variables},
            capture_output=True,
            text=True,
            timeout=PATIENCE,
            check=False,
        )
        self.assertEqual(done.returncode, 0, f"with {flags} {variables}: {done.stderr}")
        return [project.rows(f"v{view}", warehouse) for view in range(VIEWS)]

    def test_threads_spills_the_optimiser_and_tasks_change_no_row_and_no_order(self):
        for seed in SEEDS:
            random = Random(seed)
            queries = [Generator(random).query(random.randint(1, 3)) for _ in range(VIEWS)]
            sql = [
                f"CREATE TEMPORARY VIEW {name} AS SELECT * FROM read_files('{name}', format => 'json', schema => '{SCHEMA}')"
                for name in ("large", "small", "empty")
            ]
            # The position shows the order, which a table does not keep.
            sql += [
                f"CREATE MATERIALIZED VIEW v{view} AS SELECT *, row_number() OVER (ORDER BY word DESC, size, id) position FROM ({query})"
                for view, query in enumerate(queries)
            ]
            project = Project(self, ";\n".join(sql))
            for name, count in [("large", 12000), ("large", 3000), ("small", 40), ("empty", 0)]:
                project.add(name, rows(random, count))
            expected = self.tables_of(project, "first", ["--threads", "1"], {})
            for number, way in enumerate(WAYS):
                tables = self.tables_of(project, f"way{number}", *way)
                for query, table, wanted in zip(queries, tables, expected, strict=True):
                    self.assertTrue(table == wanted, f"seed {seed} with {way}: {query}")
