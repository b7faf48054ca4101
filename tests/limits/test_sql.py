"""SQL past a limit is refused, and large results below it are printed."""

from capped import MIB, Capped
from definitions import spec

GROWING = "WITH RECURSIVE t(n) AS (SELECT 1 UNION ALL SELECT n FROM t, range({}))"


def views(count: int, body: str) -> str:
    rest = (f"CREATE TEMP VIEW v{n + 1} AS {body.format(f'v{n}')};" for n in range(count))
    return f"CREATE TEMP VIEW v0 AS SELECT 1 AS a; {''.join(rest)} SELECT count(*) FROM v{count}"


class Sql(Capped):
    def test_nesting(self):
        self.assert_fails(self.sql("SELECT " + "(" * 100_000), 2, "nested too deeply")
        self.assert_fails(self.sql("SELECT 1" + "+1" * 100_000), 2, "nested too deeply")
        calls, chain = "abs(" * 140 + "1" + ")" * 140, "1" + "+1" * 590
        ended = self.sql(f"SELECT {calls} AS a, {chain} AS b", "--format=csv")
        self.assertEqual(self.assert_succeeds(ended), "a,b\n1,591\n")

    def test_ctes_and_views(self):
        ctes = ",".join(f"c{n} AS (SELECT 1)" for n in range(1001))
        self.assert_fails(self.sql(f"WITH {ctes} SELECT 1"), 2, "at most 1000 CTEs")
        self.assert_fails(self.sql(views(102, "SELECT * FROM {0}")), 1, "VIEW_EXCEED_MAX_NESTED")

    def test_views_that_multiply(self):
        ended = self.sql(views(5, " UNION ALL ".join(["SELECT * FROM {0}"] * 20)))
        self.assert_fails(ended, 1, "over 100000 steps")

    def test_grouping_sets(self):
        cube = f"CUBE({', '.join(['id'] * 10)})"
        ended = self.sql(f"SELECT count(*) FROM range(1) GROUP BY {cube}, {cube}, {cube}")
        self.assert_fails(ended, 2, "over 4096 grouping sets")

    def test_a_setting_that_refers_to_itself(self):
        self.write("spark-pipeline.yml", spec(self.home) + "configuration:\n  a: '${a}${a}'\n")
        self.write("flows.sql", "CREATE MATERIALIZED VIEW v AS SELECT '${a}' AS a")
        self.assert_fails(self.penstock("run"), 2, "does not come to an end")

    def test_recursion(self):
        ended = self.sql(GROWING.format(1) + " SELECT count(*) FROM t")
        self.assert_fails(ended, 1, "has not ended after 100 rounds")
        few = "SET spark.sql.cteRecursionRowLimit = 50000;"
        ended = self.sql(few + GROWING.format(40_000) + " SELECT count(*) FROM t")
        self.assert_fails(ended, 1, "has not ended after 50000 rows")
        ended = self.sql(few + GROWING.format(10) + " SELECT n FROM t LIMIT 60000", "--format=csv")
        self.assertEqual(self.assert_succeeds(ended), "n\n" + "1\n" * 60_000)

    def test_strings_and_arrays(self):
        self.assert_fails(self.sql("SELECT repeat('xx', 2000000000)"), 1, "would be longer than")
        ended = self.sql("SELECT size(sequence(1, 2000000000))")
        self.assert_fails(ended, 1, "over 100000000 elements")

    def test_the_text_of_a_batch(self):
        query = "SELECT max(length(repeat('x', 1000000 + id))) FROM range(8000)"
        self.assert_fails(self.sql(query, resident=1500 * MIB), 1, "over 1 GiB of text")

    def test_patterns(self):
        ended = self.sql(f"SELECT 'a' RLIKE '{'(' * 100_000}{')' * 100_000}'")
        self.assert_fails(ended, 1, "nests more than 60 levels deep")
        ended = self.sql(f"SELECT date_format(now(), '{'[' * 100_000}')")
        self.assert_fails(ended, 1, "nests deeper than 64")

    def test_overlapping_windows(self):
        ended = self.sql("SELECT window(now(), '1 day', '1 second')")
        self.assert_fails(ended, 2, "over 10000 windows")

    def test_a_long_cell_widens_no_other_row(self):
        query = "SELECT repeat('x ', if(id = 0, 400000, 1)) AS a, id FROM range(5000)"
        lines = self.assert_succeeds(self.sql(query)).splitlines()
        self.assertEqual(lines[:3], ["a     id", "x " * 400_000 + "     0", "x      1"])
