"""What jobs read and publish."""

import json
import shutil

from deltalake import DeltaTable
from served import ServerTest, chain, wait_until

COPY = "CREATE STREAMING TABLE orders AS SELECT * FROM STREAM raw.orders;"
ON_CHANGE = ("--schedule", "on-change", "--poll-seconds", "1")


class Catalogs(ServerTest):
    def test_the_example_of_the_specification(self):
        self.raw(1, 2)
        self.cli("deploy", self.sql("clean", COPY, ["raw"]), *ON_CHANGE, "--wait")
        geo = chain(
            "pipeline",
            ("DeltaInput", {"table": "raw.orders", "read": "changes"}),
            ("DeltaOutput", {"table": "places"}),
        )
        self.cli("deploy", self.project("geo", {"main.hpl": geo}, ["raw"]), *ON_CHANGE, "--wait")
        joined = """CREATE MATERIALIZED VIEW total AS
            SELECT count(*) AS orders, count(p.id) AS places
            FROM clean.orders o LEFT JOIN geo.places p ON o.id = p.id"""
        report = self.sql("report", joined, ["clean", "geo"])
        self.cli("deploy", report, "--schedule", "on-change", "--wait")
        self.await_decision("report", "no changes")

        self.cli("version", "pause", "geo", "--wait")
        self.raw(3)
        self.await_decision("report", "waiting: geo has raw 0, clean has raw 1")
        self.assertIn("waiting: geo has raw 0, clean has raw 1", self.cli("pipeline", "list"))
        self.assertEqual(len(self.jobs("report")), 1)

        self.cli("version", "resume", "geo")
        job = self.await_job("report", 2, "completed")
        started = "job started (change): clean changes 0 → 1, geo changes 0 → 1"
        self.assertIn(started, self.cli("version", "decisions", "report"))
        self.assertEqual(self.rows("report", "total", "orders", "places"), [(3, 3)])
        dependencies = [
            {"catalog": "clean", "version": 1, "direct": True},
            {"catalog": "geo", "version": 1, "direct": True},
            {"catalog": "raw", "version": 1, "direct": False},
        ]
        shown = json.loads(self.cli("catalog", "show", "report", "1", "--format", "json"))
        self.assertEqual(shown["dependencies"], dependencies)
        commit = next(DeltaTable(self.data / "catalogs/report/total").history())["penstock"]
        own = {"job": job["id"], "catalog": "report", "baseVersion": 0}
        self.assertEqual(commit, {**own, "dependencies": dependencies})
        edges = self.get(f"/jobs/{job['id']}/graph")["edges"]
        self.assertEqual({edge["from"] for edge in edges}, {"clean.orders", "geo.places"})

        # The job's own files are what the command line reads.
        folder = self.data / "jobs" / job["id"]
        self.assertIn(
            "penstock.input.geo.version=1", (folder / "application.properties").read_text()
        )
        self.cli("version", "copy", "report", "--config", folder / "pipeline-config.conf")
        self.cli("version", "deactivate", "report")
        again = ("version", "activate", "report", "2", "--job", folder / "pipeline-job.conf")
        self.assertIn("stale_base_version", self.cli(*again, status=2))
        usage = json.loads(self.cli("usage", "--format", "json"))[0]
        self.assertEqual(
            (usage["billingTag"], usage["jobs"], usage["rowsWritten"]), ("finance", 6, 8)
        )
        self.assertGreater(usage["cpuSeconds"], 0)

    def test_a_pinned_job_reads_what_its_processing_type_says(self):
        for ids in ([1], [2], [3]):
            self.raw(*ids)
            self.cli("catalog", "adopt", "raw")
        hop = chain(
            "pipeline",
            ("DeltaInput", {"table": "raw.orders", "read": "changes"}),
            ("DeltaOutput", {"table": "orders"}),
        )
        for folder in (
            self.sql("in-sql", COPY, ["raw"]),
            self.project("in-hop", {"m.hpl": hop}, ["raw"]),
        ):
            for pin, rows in [
                ('processing-type = "reprocess", version = 0', [1]),
                ('processing-type = "changes", since-version = 1, version = 2', [1, 3]),
                ('processing-type = "no_changes", version = 2', [1, 3]),
                ('processing-type = "reprocess", version = 1', [1, 2]),
            ]:
                job = self.home / "job.conf"
                job.write_text(f"pipeline.job.catalog-versions.input-catalogs.raw {{ {pin} }}")
                self.cli("deploy", folder, "--schedule", "now", "--job", job, "--wait")
                self.assertEqual(self.rows(folder.name, "orders", "id"), rows, pin)
            self.assertEqual(self.version(folder.name)["number"], 1)

    def test_an_unpublished_job_is_taken_back_and_unseen_downstream(self):
        self.raw(1)
        checked = """CREATE MATERIALIZED VIEW checked AS
            SELECT id, CASE WHEN id > ${most} THEN raise_error('too large') END IS NULL AS ok FROM orders"""
        clean = self.sql("clean", COPY + checked, ["raw"])
        flags = (*ON_CHANGE, "--max-restarts", "0", "--wait")
        self.cli("deploy", clean, *flags, "--set", "most=1")
        later = self.sql("later", COPY.replace("raw.", "clean."), ["clean"])
        self.cli("deploy", later, *flags)
        self.raw(2)
        self.assertIn("too large", self.await_job("clean", 2, "failed")["reason"])
        self.await_decision("clean", "waiting: the last job failed on these inputs")
        self.assertEqual(
            DeltaTable(self.data / "catalogs/clean/orders").to_pyarrow_table().num_rows, 2
        )
        self.assertEqual(self.rows("clean", "orders", "id"), [1])
        self.assertIn("took back", self.cli("deploy", clean, *flags, "--set", "most=9"))
        self.await_job("later", 2, "completed")
        self.assertEqual(self.rows("clean", "orders", "id"), [1, 2])
        self.assertEqual(self.rows("later", "orders", "id"), [1, 2])

    def test_a_foreign_write_fails_jobs_until_it_is_adopted(self):
        self.raw(1)
        self.cli(
            "deploy", self.sql("clean", COPY, ["raw"]), *ON_CHANGE, "--max-restarts", "0", "--wait"
        )
        self.append("data/catalogs/clean/orders", id=[50])
        self.raw(2)
        self.assertIn("foreign_write", self.await_job("clean", 2, "failed")["reason"])
        self.cli("catalog", "adopt", "clean")
        self.await_job("clean", 3, "completed")
        self.assertEqual(self.rows("clean", "orders", "id"), [1, 2, 50])

    def test_compactions_deletions_and_replaced_tables(self):
        self.raw(1)
        self.raw(2)
        feed = """CREATE STREAMING TABLE feed AS
            SELECT id, _change_type AS kind FROM STREAM raw.orders WITH (readChangeFeed = true)"""
        table = DeltaTable(self.home / "raw/orders")
        table.alter.set_table_properties({"delta.enableChangeDataFeed": "true"})
        for name, sql in (("clean", COPY), ("audit", feed)):
            self.cli(
                "deploy", self.sql(name, sql, ["raw"]), *ON_CHANGE, "--max-restarts", "0", "--wait"
            )
        table.optimize.compact()
        self.get("/pipelines/clean/versions/1/inputs")
        self.assertEqual(self.get("/catalogs/raw")["latestVersion"], 0)
        table.delete("id = 1")
        self.assertIn("reprocess", self.await_job("clean", 2, "failed")["reason"])
        self.await_job("audit", 2, "completed")
        self.assertEqual(
            self.rows("audit", "feed", "id", "kind"), [(1, "delete"), (1, "insert"), (2, "insert")]
        )
        self.cli("version", "trigger", "clean", "--full-refresh", "--wait")
        self.assertEqual(self.rows("clean", "orders", "id"), [2])
        self.append("new", id=[7])
        self.cli("version", "pause", "clean", "--wait")
        shutil.rmtree(self.home / "raw/orders")
        (self.home / "new").rename(self.home / "raw/orders")
        self.cli("version", "resume", "clean")
        job = self.await_job("clean", 4, "completed")
        self.assertEqual(
            job["catalogVersions"]["inputCatalogs"]["raw"]["processingType"], "reprocess"
        )
        self.assertEqual(self.rows("clean", "orders", "id"), [7])

    def test_a_volatile_layer_is_read_as_it_is_and_starts_nothing(self):
        self.append("raw/rates", rate=[1])
        self.raw(1, flags=("--volatile", "rates"))
        view = "CREATE MATERIALIZED VIEW v AS SELECT max(rate) AS rate FROM raw.rates"
        self.cli("deploy", self.sql("clean", view, ["raw"]), *ON_CHANGE, "--wait")
        self.append("raw/rates", rate=[5])
        self.get("/pipelines/clean/versions/1/inputs")
        self.assertEqual(self.get("/catalogs/raw")["latestVersion"], 0)
        self.cli("version", "trigger", "clean", "--wait")
        self.assertEqual(self.rows("clean", "v", "rate"), [5])

    def test_files_in_the_package_are_read_once_and_again_when_they_change(self):
        sql = """CREATE STREAMING TABLE s AS SELECT * FROM STREAM read_files('in', format => 'json');
            CREATE MATERIALIZED VIEW v AS SELECT * FROM read_files('v.json')"""
        folder = self.sql("files", sql)
        self.project("files", {"in/1.json": '{"id": 1}', "v.json": '{"id": 1}'})
        self.cli("deploy", folder, "--schedule", "now", "--wait")
        self.assertEqual(
            self.cli("deploy", folder, "--schedule", "now", "--wait").count("up to date"), 2
        )
        self.project("files", {"in/2.json": '{"id": 2}', "v.json": '{"id": 2}'})
        self.cli("deploy", folder, "--schedule", "now", "--wait")
        self.assertEqual(
            (self.rows("files", "s", "id"), self.rows("files", "v", "id")), ([1, 2], [2])
        )

    def test_bindings_that_cannot_hold_are_refused(self):
        self.raw(1)
        self.cli("deploy", self.sql("clean", COPY, ["raw"]), *ON_CHANGE, "--wait")
        self.cli("deploy", self.sql("later", COPY.replace("raw.", "clean."), ["clean"]), *ON_CHANGE)
        self.assertIn(
            "[cycle]", self.cli("deploy", self.sql("clean", COPY, ["later"]), *ON_CHANGE, status=2)
        )
        other = self.cli(
            "deploy", self.sql("clean", COPY, ["raw"]), *ON_CHANGE, "--name", "thief", status=2
        )
        self.assertIn("[other_writer]", other)
        self.assertIn("[in_use]", self.cli("catalog", "delete", "raw", status=2))
        into_input = self.sql(
            "vandal", "CREATE MATERIALIZED VIEW raw.orders AS SELECT 1 AS id", ["raw"]
        )
        self.assertIn(
            "input catalog", self.cli("deploy", into_input, "--schedule", "now", "--wait", status=1)
        )
        wait_until(lambda: self.rows("later", "orders", "id") == [1], "the others have run")
