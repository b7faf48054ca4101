"""A full disk, a missing permission, a closed pipe and Ctrl-C: one line, the status, no debris.

A limit on the size of files stands in for a full disk, as it needs no mount.
"""

import os
import resource
import select
import signal
from contextlib import contextmanager

from capped import PATIENCE, Capped
from definitions import (
    field,
    grid,
    pipeline,
    spec,
    tags,
    text_output,
    transform,
)

FULL = {resource.RLIMIT_FSIZE: 300}
NO_ROOM = {resource.RLIMIT_FSIZE: 0}
DENIED = "Permission denied"
ROWS = "SELECT id, md5(string(id)) AS hash FROM range({})"
ENDLESS = "SELECT id FROM range(1000000000000)"
OUTPUTS = {
    "text": text_output("out/new/rows"),
    "parquet": transform(
        "write",
        "ParquetFileOutput",
        filename_base="out/new/rows",
        filename_create_parent_folders="Y",
    ),
    "delta": transform("write", "DeltaOutput", path="out/new/rows"),
}


def numbers(count: int) -> list[str]:
    counter = tags(valuename="n", use_counter="Y", start_at=1, increment_by=7919, max_value=1 << 60)
    return [transform("rows", "RowGenerator", limit=count), transform("count", "Sequence", counter)]


class Faults(Capped):
    @contextmanager
    def no_debris(self):
        """A batch's checkpoint is in `storage` before its commit, until a later one replaces it."""

        def files() -> set[str]:
            return {
                own for own in self.files() if not own.startswith(("main.hpl", "q.sql", "storage"))
            }

        before = files()
        yield
        self.assertEqual(files(), before)

    @contextmanager
    def closed(self, name: str, mode: int = 0):
        (self.home / name).chmod(mode)
        try:
            yield
        finally:
            (self.home / name).chmod(0o755)

    def project(self, query: str) -> None:
        self.write("spark-pipeline.yml", spec(self.home, "code/flows/**"))
        self.write("code/flows/v.sql", f"CREATE MATERIALIZED VIEW v AS {query}")

    def rows_of(self, table: str) -> int:
        ended = self.sql(f"SELECT count(*) FROM {table}", "--format=csv")
        return int(self.assert_succeeds(ended).split()[-1])

    def printing_commands(self) -> list[list[str]]:
        self.project("SELECT 1 AS a")
        path = self.write("main.hpl", pipeline(grid()))
        return [
            *(["preview", path, "--at", "grid"], ["explain", path], ["check", path]),
            *(["preview", "--at", "v"], ["explain"], ["check"]),
            *(["sql", ENDLESS], ["describe", "CSVInput"], ["--help"]),
        ]


class FullDisk(Faults):
    def test_a_pipeline(self):
        for name, output in OUTPUTS.items():
            with self.subTest(name), self.no_debris():
                ended = self.hop(pipeline(*numbers(50_000), output), caps=FULL)
                self.assert_fails(ended, 1, "File too large")
                self.assertNotIn("External", ended.stderr)

    def test_a_new_table(self):
        with self.no_debris():
            ended = self.sql("CREATE TABLE t AS " + ROWS.format(5000), caps=FULL)
            self.assert_fails(ended, 1, "File too large")
        for statement in [
            "CREATE TABLE t (a INT)",
            "CREATE DATABASE d",
            "CREATE VIEW v AS SELECT 1 a",
        ]:
            with self.subTest(statement), self.no_debris():
                self.assert_fails(self.sql(statement, caps=NO_ROOM), 2, "File too large")

    def test_a_refresh_keeps_the_old_rows(self):
        self.project(ROWS.format(3))
        self.assert_succeeds(self.penstock("run"))
        self.project(ROWS.format(5000))
        with self.no_debris():
            self.assert_fails(self.penstock("run", caps=FULL), 1, "File too large")
        self.assertEqual(self.rows_of("v"), 3)
        self.assert_succeeds(self.penstock("run"))
        self.assertEqual(self.rows_of("v"), 5000)
        self.assertEqual(len(list(self.home.glob("storage/_penstock/default.v/v/*/[0-9]*"))), 1)

    def test_a_sort_that_spills(self):
        with self.no_debris():
            query = "SELECT repeat(string(id), 200) AS a FROM range(100000) ORDER BY a"
            self.assert_fails(self.sql(query, "--memory=16MB", caps=FULL), 1, "File too large")

    def test_init_can_be_tried_again(self):
        with self.no_debris():
            ended = self.penstock("init", "--name", "new/shop", caps=FULL)
            self.assert_fails(ended, 1, "File too large")
        self.assert_succeeds(self.penstock("init", "--name", "new/shop"))

    def test_metrics(self):
        with self.no_debris():
            ended = self.hop(pipeline(grid()), "--metrics", "metrics.json", caps=NO_ROOM)
            self.assert_fails(ended, 1, "cannot write metrics.json")
        self.project("SELECT 1 AS a")
        self.assert_fails(self.penstock("run", "--metrics", "/dev/full"), 1, "No space left")

    def test_a_lost_log_is_said_once_and_fails_nothing(self):
        ended = self.hop(pipeline(grid(), text_output()), "-lf", "/dev/full")
        self.assert_succeeds(ended)
        self.assertEqual(ended.stderr.count("cannot write /dev/full: No space left"), 1)

    def test_stdout(self):
        full = self.enterContext(open("/dev/full", "w"))
        for command in self.printing_commands():
            with self.subTest(command):
                self.assert_fails(self.penstock(*command, stdout=full), 1, "No space left")


class MissingPermission(Faults):
    def test_the_output_of_a_pipeline(self):
        self.write("out/other", "")
        for name, output in OUTPUTS.items():
            with self.subTest(name), self.no_debris(), self.closed("out", 0o555):
                self.assert_fails(self.hop(pipeline(*numbers(1), output)), 1, DENIED)

    def test_an_input_that_cannot_be_seen_empties_no_file(self):
        self.write("data/in/a.json", '{"a": "x"}')
        files = tags(file=tags(name="data/in", filemask=".*json"))
        read = transform("read", "JsonInput", field(path="$.a"), files=files)
        copy = pipeline(read, text_output())
        self.assert_succeeds(self.hop(copy))
        for folder in ["data", "data/in"]:
            with self.subTest(folder), self.no_debris(), self.closed(folder):
                self.assert_fails(self.hop(copy), 1, DENIED)
        self.assertIn("x", (self.home / "out/rows.csv").read_text())

    def test_a_source_that_cannot_be_seen_empties_no_view(self):
        self.write("data/in/a.csv", "1\n2\n")
        self.project("SELECT * FROM source")
        self.assert_succeeds(self.sql("CREATE TABLE source (a INT) USING csv LOCATION 'data/in'"))
        self.assert_succeeds(self.penstock("run"))
        for folder in ["data", "data/in", "code"]:
            with self.subTest(folder), self.no_debris(), self.closed(folder):
                self.assert_fails(self.penstock("run"), 2, DENIED)
        self.assertEqual(self.rows_of("v"), 2)

    def test_a_table_that_cannot_be_seen_is_not_absent(self):
        self.assert_succeeds(self.sql("CREATE DATABASE d; CREATE TABLE d.t AS SELECT 1 AS a"))
        statements = ["SELECT * FROM d.t", "DROP TABLE IF EXISTS d.t", "SHOW TABLES IN d"]
        for folder in ["warehouse", "warehouse/d.db/t", "warehouse/d.db/t/_delta_log"]:
            for statement in statements:
                with self.subTest(folder=folder, statement=statement), self.closed(folder):
                    self.assert_fails(self.sql(statement), 2, DENIED)
        self.assertEqual(self.rows_of("d.t"), 1)

    def test_a_warehouse_that_is_read_only(self):
        (self.home / "warehouse").mkdir()
        with self.no_debris(), self.closed("warehouse", 0o555):
            self.assert_fails(self.sql("CREATE TABLE t AS SELECT 1 AS a"), 1, DENIED)


class ClosedPipe(Faults):
    def setUp(self):
        super().setUp()
        reading, self.pipe = os.pipe()
        os.close(reading)
        self.addCleanup(os.close, self.pipe)

    def test_a_reader_may_leave_early(self):
        for command in self.printing_commands():
            with self.subTest(command), self.no_debris():
                ended = self.penstock(*command, stdout=self.pipe)
                self.assertEqual((ended.status, ended.errors), (0, []))

    def test_an_output_file_that_is_a_pipe(self):
        os.mkfifo(self.home / "rows.csv")
        path = self.write("main.hpl", pipeline(*numbers(1 << 40), text_output("rows")))
        reading = os.open(self.home / "rows.csv", os.O_RDWR)
        with self.no_debris():
            process = self.start("run", path, "--threads=2")
            select.select([reading], [], [], PATIENCE)
            os.close(reading)
            self.assert_fails(self.finish(process), 1, "Broken pipe")


class Interruption(Faults):
    def interrupt(self, number: int, begun: str, *arguments: str) -> None:
        process = self.start(*arguments, "--threads=2")
        self.wait_for(begun, process)
        process.send_signal(number)
        self.assert_fails(self.finish(process), 130, "the run was cancelled")

    def test_a_pipeline(self):
        for number, output in zip([signal.SIGINT, signal.SIGTERM, signal.SIGHUP], OUTPUTS.values()):
            with self.subTest(number), self.no_debris():
                path = self.write("main.hpl", pipeline(*numbers(1 << 40), output))
                self.interrupt(number, "out/new", "run", path)

    def test_a_new_table(self):
        with self.no_debris():
            self.interrupt(signal.SIGINT, "**/*.parquet", "sql", "CREATE TABLE t AS " + ENDLESS)

    def test_a_refresh(self):
        self.project(ENDLESS)
        with self.no_debris():
            self.interrupt(signal.SIGINT, "**/*.parquet", "run")

    def test_under_nohup_a_run_goes_on(self):
        wait = transform("wait", "Delay", timeout=1, scaletime="seconds")
        path = self.write("main.hpl", pipeline(grid(), text_output(), wait))
        process = self.start("run", path, hangup=signal.SIG_IGN)
        self.wait_for("out", process)
        process.send_signal(signal.SIGHUP)
        self.assert_succeeds(self.finish(process))
        self.assertIn("out/rows.csv", self.files())
