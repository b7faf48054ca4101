"""Schedules, and operations on batch and stream versions."""

import json
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

from served import ServerTest, chain, shell, wait_until

DISTINCT = "CREATE STREAMING TABLE ids AS SELECT DISTINCT {} FROM STREAM raw.orders"


class Batches(ServerTest):
    FLAGS = ("--units", "1")

    def operations(self, pipeline, number):
        found = json.loads(self.cli("operation", "list", pipeline, number, "--format", "json"))
        return [(own["type"], own["state"]) for own in found[::-1]]

    def test_pause_and_upgrade_wait_for_the_job_and_cancel_overtakes(self):
        folder = self.gated("slow")
        self.cli("deploy", folder, "--schedule", "on-change")
        self.await_job("slow", 1, "running")
        self.cli("version", "pause", "slow")
        self.assertIn("[operation_pending]", self.cli("version", "pause", "slow", status=2))
        (self.home / "gate").touch()
        self.cli("version", "wait", "slow", "--state", "paused")
        self.await_job("slow", 1, "completed")

        self.cli("deploy", folder, "--schedule", "on-change", "--set", "a=b", "--wait")
        self.assertEqual(
            (self.version("slow")["number"], self.version("slow")["state"]), (2, "paused")
        )
        self.assertIn("[sibling_active]", self.cli("version", "activate", "slow", "1", status=2))
        self.cli("version", "resume", "slow")
        self.await_job("slow", 2, "running")
        self.cli("version", "upgrade", "slow", "--to", "1")
        self.assertIn("[wrong_state]", self.cli("version", "delete", "slow", "1", status=2))
        self.cli("version", "cancel", "slow", "--wait")
        self.await_job("slow", 2, "canceled")
        ended = [("resume", "succeeded"), ("upgrade", "failed"), ("cancel", "succeeded")]
        self.assertEqual(self.operations("slow", 2), ended)
        self.assertEqual(self.get("/catalogs/slow")["latestVersion"], 0)
        self.assertEqual(self.job_processes(), [])

    def test_jobs_queue_for_units_and_a_run_now_takes_no_pause(self):
        self.cli("deploy", self.gated("first"), "--schedule", "now")
        self.await_job("first", 1, "running")
        self.assertIn("[not_scheduled]", self.cli("version", "pause", "first", status=2))
        self.cli("deploy", self.gated("second"), "--schedule", "now", "--workers", "9")
        wait_until(lambda: self.jobs("second")[0]["reason"] == "waiting for capacity", "it queues")
        for name in ("first", "second"):
            (self.home / "gate").touch()
            self.assertIn("waiting", self.cli("job", "wait", name))
            self.assertEqual(self.version(name)["state"], "ready")

    def test_a_tick_during_a_job_is_skipped(self):
        self.cli("deploy", self.gated("timed"), "--schedule", "* * * * * *", "--tz", "Asia/Kolkata")
        self.await_decision("timed", "tick skipped: a job is running")
        (self.home / "gate").touch()
        self.assertRegex(self.await_job("timed", 2, "running")["cause"], r"^tick \d{4}-.*Z$")

    def test_configuration_is_merged_and_secrets_stay_unseen(self):
        (self.data / "secrets.properties").write_text("db=sesame-1234\n")
        script = f"echo '${{A}} ${{B}} ${{C}} ${{KEY}}' | tee {self.home}/seen"
        files = {
            "main.hwf": chain("workflow", shell(script)),
            "application.properties": "A=1\nB=1\nC=1",
        }
        settings = ("--set", "B=2", "--set", "C=2", "--set", "KEY=${secret:db}")
        self.cli("deploy", self.project("merged", files), "--schedule", "0 0 1 1 *", *settings)
        self.assertIn(
            "1 2 3 ********", self.cli("version", "trigger", "merged", "--set", "C=3", "--wait")
        )
        self.assertEqual((self.home / "seen").read_text(), "1 2 3 sesame-1234\n")
        stored = [
            own for own in self.data.rglob("*") if own.is_file() and b"sesame" in own.read_bytes()
        ]
        self.assertEqual(stored, [self.data / "secrets.properties"])
        lost = self.cli(
            "version", "trigger", "merged", "--set", "KEY=${secret:none}", "--wait", status=1
        )
        self.assertIn("no secret 'none'", lost)
        self.assertIn(
            "reserved", self.cli("version", "trigger", "merged", "--set", "penstock.x=1", status=2)
        )

    def test_a_graph_shows_no_secret(self):
        (self.data / "secrets.properties").write_text("place=sesame-1234\n")
        (self.home / "sesame-1234").mkdir()
        (self.home / "sesame-1234/rows.json").write_text('{"n": 1}\n')
        query = f"SELECT * FROM json.`{self.home}/${{PLACE}}`"
        folder = self.sql("drawn", f"CREATE MATERIALIZED VIEW v AS {query}")
        self.cli("deploy", folder, "--schedule", "now", "--set", "PLACE=${secret:place}", "--wait")
        graph = self.get(f"/jobs/{self.jobs('drawn')[0]['id']}/graph")
        self.assertNotIn("sesame", str(graph))
        self.assertIn("********", graph["edges"][0]["from"])
        self.assertIn(graph["edges"][0]["from"], [node["name"] for node in graph["nodes"]])

    def test_settings_are_read_as_notepad_saves_them(self):
        (self.data / "secrets.properties").write_text("db=sésame-1234\n", "utf-16")
        script = f"echo '${{CITY}} ${{KEY}}' > {self.home}/seen"
        folder = self.project("wide", {"main.hwf": chain("workflow", shell(script))})
        config, defaults = folder / "pipeline-config.conf", folder / "application.properties"
        config.write_text(config.read_text(), "utf-16")
        defaults.write_text("CITY=Köln\n", "utf-16")
        (self.home / "more").write_text("KEY=${secret:db}\n", "utf-16")
        self.cli("deploy", folder, "--schedule", "now", "--properties", "more", "--wait")
        self.assertEqual((self.home / "seen").read_text(), "Köln sésame-1234\n")

        def refusal():
            return self.cli("deploy", folder, "--schedule", "now", "--dry-run", status=2)

        defaults.write_text("CITY=Köln\n", "cp1252")
        self.assertIn("application.properties is not in UTF-8", refusal())
        config.write_text("pipeline.config.output-catalog.hrn = 'report'")
        self.assertRegex(refusal(), r"(?s)pipeline-config.conf.*straight double quotes")
        config.rename(folder / "pipeline-config.conf.txt")
        self.assertIn("pipeline-config.conf.txt would be ignored", refusal())

    def test_the_single_steps_and_a_dry_run(self):
        folder = self.sql("steps", "CREATE MATERIALIZED VIEW v AS SELECT ${n} AS n")
        self.assertIn(
            "would create the catalog steps",
            self.cli("deploy", folder, "--schedule", "now", "--dry-run"),
        )
        self.assertEqual(
            [self.get(f"/{own}")["items"] for own in ("packages", "catalogs")], [[], []]
        )
        package, same = (
            json.loads(self.cli("package", "create", folder, "--format", "json")) for _ in "ab"
        )
        self.assertEqual(package, same)
        self.cli("template", "create", "one")
        entry = ("--entry", "spark-pipeline.yml", "--set", "n=4", "--min-workers", "2")
        self.cli("template", "add-version", "one", "--package", package["id"], *entry)
        self.cli("pipeline", "create", "steps", "--contact", "data team")
        self.cli("catalog", "create", "steps", "--writer", "steps")
        source = (
            "--template",
            "one",
            "--template-version",
            "1",
            "--config",
            folder / "pipeline-config.conf",
        )
        said = self.cli("version", "create", "steps", *source)
        self.assertIn("the template suggests 2", said)
        self.assertIn("clusterConfiguration.gcProfile", said)
        self.cli("version", "activate", "steps", "--wait")
        self.assertEqual(self.rows("steps", "v", "n"), [4])
        deletions = [("package", package["id"]), ("template", "one"), ("catalog", "steps")]
        for noun, name in deletions:
            self.assertIn("[in_use]", self.cli(noun, "delete", name, status=2))
        for noun, name in [("pipeline", "steps"), *deletions[::-1]]:
            self.cli(noun, "delete", name)
        self.assertEqual(list((self.data / "packages").iterdir()), [])
        self.assertTrue((self.data / "catalogs/steps/v").is_dir())


class Streams(ServerTest):
    FLAGS = ("--units", "3")

    def await_rows(self, catalog, layer, rows):
        wait_until(lambda: self.rows(catalog, layer, "id") == rows, f"{catalog} has {rows}")

    def test_a_stream_keeps_its_state_through_pause_and_upgrade(self):
        self.raw(1, 1, flags=("--stream", "orders"))
        self.cli("deploy", self.sql("ids", DISTINCT.format("id"), ["raw"]), "--schedule", "stream")
        self.await_rows("ids", "ids", [1])
        copy = chain(
            "pipeline",
            ("DeltaInput", {"table": "ids.ids", "read": "changes"}),
            ("DeltaOutput", {"table": "ids"}),
        )
        self.cli(
            "deploy", self.project("copy", {"main.hpl": copy}, ["ids"]), "--schedule", "stream"
        )
        self.raw(1, 2)
        self.await_rows("copy", "ids", [1, 2])
        for name in ("ids", "copy"):
            self.cli("version", "pause", name, "--wait")
            self.assertEqual(self.await_job(name, 1, "canceled")["reason"], "pause")
        self.raw(2, 3)
        for name in ("ids", "copy"):
            self.cli("version", "resume", name)
        self.await_rows("copy", "ids", [1, 2, 3])

        other = self.sql("ids", DISTINCT.format("id, id + 1 AS next"), ["raw"])
        self.assertIn(
            "[incompatible_state]", self.cli("deploy", other, "--schedule", "stream", status=2)
        )
        self.assertIn("[wrong_state]", self.cli("version", "trigger", "ids", status=2))
        more = (
            DISTINCT.format("id") + "; CREATE MATERIALIZED VIEW n AS SELECT count(*) AS id FROM ids"
        )
        self.cli("deploy", self.sql("ids", more, ["raw"]), "--schedule", "stream", "--wait")
        self.assertEqual(self.await_job("ids", 2, "canceled")["reason"], "upgrade")
        self.raw(3, 4)
        self.await_rows("copy", "ids", [1, 2, 3, 4])
        self.await_rows("ids", "n", [4])
        self.assertEqual(self.get("/catalogs/ids")["layers"], {"ids": "stream", "n": "versioned"})
        wait_until(
            lambda: b'stream_batch_seconds{pipeline="ids"}' in self.get("/metrics"), "it reports"
        )

        self.cli("version", "cancel", "copy", "--wait")
        self.cli("version", "activate", "copy", "--full-refresh")
        wait_until(lambda: self.jobs("copy")[0]["publishedVersion"], "it is rebuilt")
        self.assertEqual(self.rows("copy", "ids", "id"), [1, 2, 3, 4])

    def test_a_hop_stream_keeps_its_open_window_through_a_pause(self):
        ticks = {
            "never_ending": "Y",
            "interval_in_ms": 20,
            "row_time_field": "at",
            "last_time_field": "before",
        }
        steps = [
            ("RowGenerator", ticks),
            ("BeamWindow", {"window_type": "Fixed", "duration": 1}),
            ("DeltaOutput", {"table": "ticks"}),
        ]
        self.cli(
            "deploy",
            self.project("ticks", {"main.hpl": chain("pipeline", *steps)}),
            "--schedule",
            "stream",
        )
        wait_until(
            lambda: [own for own in self.jobs("ticks") if own["publishedVersion"]], "it publishes"
        )
        self.cli("version", "pause", "ticks", "--wait")
        self.cli("version", "resume", "ticks")
        count = len(self.rows("ticks", "ticks", "at"))
        wait_until(lambda: len(self.rows("ticks", "ticks", "at")) > count + 100, "it goes on")
        self.cli("version", "pause", "ticks", "--wait")
        rows = sorted(self.rows("ticks", "ticks", "at", "before"), key=lambda row: row[0])
        self.assertEqual([before for _, before in rows[1:]], [at for at, _ in rows[:-1]])

    def test_a_job_runs_on_flink(self):
        self.raw(1, 2)
        project = self.sql(
            "sums", "CREATE MATERIALIZED VIEW sums AS SELECT sum(id) AS id FROM raw.orders", ["raw"]
        )
        self.cli("deploy", project, "--runner", "flink", "--schedule", "on-change")
        self.await_rows("sums", "sums", [3])

    def test_the_webhook_hears_of_failures_and_stalls(self):
        heard = []

        class Listener(BaseHTTPRequestHandler):
            def do_POST(self):
                heard.append(json.loads(self.rfile.read(int(self.headers["content-length"]))))
                self.send_response(503 if len(heard) == 1 else 200)
                self.end_headers()

            def log_message(self, *_):
                pass

        listener = self.enterContext(HTTPServer(("127.0.0.1", 0), Listener))
        threading.Thread(target=listener.serve_forever, daemon=True).start()
        self.addCleanup(listener.shutdown)
        self.kill()
        self.serve(
            "--webhook", f"http://127.0.0.1:{listener.server_port}/hook", "--stall-after", "2s"
        )
        broken = self.project("broken", {"main.hwf": chain("workflow", shell("exit 3"))})
        self.cli("deploy", broken, "--schedule", "now", "--wait", status=1)
        self.cli("deploy", self.gated("stuck"), "--schedule", "stream")
        wait_until(lambda: len(heard) == 3, "the webhook has both, and the first twice")
        self.assertEqual([own["event"]["type"] for own in heard], ["job", "job", "stall"])
        self.assertIn("broken version 1", heard[0]["text"])
