"""Kills, a full disk, backups and retention."""

import itertools
import os
import random
import resource
import socket
import sqlite3
import time
from contextlib import closing, suppress

import psutil
from deltalake import DeltaTable
from served import ServerTest, wait_until

TWO_LAYERS = """CREATE STREAMING TABLE orders AS SELECT * FROM STREAM raw.orders;
    CREATE MATERIALIZED VIEW total AS SELECT count(*) AS n FROM orders"""
VIEW = "CREATE MATERIALIZED VIEW v AS SELECT 1 AS n"


class Faults(ServerTest):
    FLAGS = ("--units", "4")

    def nudge(self, names):
        """Restarts wait for seconds, and an operator need not."""
        for name in names:
            version = self.version(name)
            if (
                version["state"] == "ready"
                or version["progress"]["restarts"]
                or version["state"] == "paused"
            ):
                for kind in ("deactivate", "activate", "resume"):
                    self.call("POST", f"/pipelines/{name}/versions/1/operations/{kind}")

    def test_kills_of_the_server_and_of_jobs_lose_and_double_nothing(self):
        chance = random.Random(int(os.environ.get("PENSTOCK_SEED", "7")))
        self.raw(0, flags=("--stream", "orders"))
        joined = """CREATE MATERIALIZED VIEW sides AS
            SELECT (SELECT n FROM clean.total) AS a, (SELECT count(*) FROM geo.orders) AS b"""
        plans = {
            "clean": (TWO_LAYERS, ["raw"], "on-change"),
            "geo": (TWO_LAYERS, ["raw"], "on-change"),
            "tail": (TWO_LAYERS, ["raw"], "stream"),
            "report": (joined, ["clean", "geo"], "on-change"),
        }
        for name, (sql, inputs, schedule) in plans.items():
            self.cli(
                "deploy", self.sql(name, sql, inputs), "--schedule", schedule, "--poll-seconds", "1"
            )
        rounds = 30
        for number in range(1, rounds + 1):
            self.raw(number)
            self.get("/pipelines/clean/versions/1/inputs")
            self.nudge(plans)
            kind = chance.choice(["pause", "cancel", "trigger", "trigger"])
            self.call("POST", f"/pipelines/{chance.choice([*plans])}/versions/1/operations/{kind}")
            time.sleep(chance.uniform(0, 0.6))
            victims = chance.choice(["server", "jobs", "all"])
            for process in self.job_processes() if victims != "server" else []:
                with suppress(psutil.Error):
                    process.kill()
            if victims != "jobs":
                self.kill()
                self.serve(*self.FLAGS)

        def is_done():
            self.nudge(plans)
            is_level = self.rows("report", "sides", "a", "b") == [(rounds + 1, rounds + 1)]
            return is_level and self.rows("tail", "total", "n") == [rounds + 1]

        wait_until(is_done, "all rows have arrived")
        interrupted = 0
        for name in plans:
            jobs = self.jobs(name)[::-1]
            interrupted += sum(job["state"] == "failed" for job in jobs)
            for job, later in itertools.pairwise(jobs):
                self.assertIsNotNone(job["endedAt"])
                self.assertRegex(job["reason"] or "killed", "killed|interrupted|cancel|pause")
                self.assertNotEqual(
                    (job["cause"], job["state"]),
                    (later["cause"], "completed" if name != "tail" else ""),
                )
            for version in self.get(f"/catalogs/{name}/versions?limit=1000")["items"]:
                read = {
                    layer: DeltaTable(self.data / "catalogs" / name / layer, version=pin["version"])
                    .to_pyarrow_table()
                    .to_pydict()
                    for layer, pin in version["layers"].items()
                }
                if name == "report":
                    self.assertEqual(read["sides"]["a"], read["sides"]["b"])
                else:
                    self.assertEqual(
                        sorted(read["orders"]["id"]), list(range(read["total"]["n"][0]))
                    )
        self.assertGreater(interrupted, 10)

    def test_a_job_that_dies_is_restarted_and_takes_nothing_with_it(self):
        for name in ("victim", "other"):
            self.cli("deploy", self.gated(name), "--schedule", "on-change")
        job, _ = (self.await_job(name, 1, "running") for name in ("victim", "other"))
        next(own for own in self.job_processes() if job["id"] in own.cwd()).kill()
        self.assertIn("killed", self.await_job("victim", 1, "failed")["reason"])
        self.await_decision("victim", "waiting: restart 1 of 3, after 10 s")
        again = self.await_job("victim", 2, "running")
        self.assertEqual((again["cause"], again["attempt"]), (job["cause"], 1))
        self.cli("version", "pause", "other")
        self.kill()
        self.serve()
        self.assertEqual(self.await_job("other", 1, "failed")["reason"], "interrupted")
        self.assertEqual(self.version("other")["state"], "paused")

    def test_a_runner_that_cannot_confirm_a_stop_blocks_its_pipeline(self):
        silent = self.enterContext(socket.socket())
        silent.bind(("127.0.0.1", 0))
        (self.data / "runners.yml").write_text(
            f"far: {{kind: beam, endpoint: '127.0.0.1:{silent.getsockname()[1]}'}}"
        )
        self.kill()
        self.serve()
        self.cli("deploy", self.gated("remote"), "--schedule", "stream", "--runner", "far")
        self.await_job("remote", 1, "running")
        self.assertIn("[unsupported]", self.cli("version", "pause", "remote", status=2))
        self.cli("version", "cancel", "remote")
        wait_until(lambda: "confirm" in (self.jobs("remote")[0]["reason"] or ""), "it says why")
        self.assertEqual(self.version("remote")["state"], "running")
        self.cli("version", "cancel", "remote", "--force", "--wait")
        self.await_job("remote", 1, "canceled")

    def test_a_full_disk_fails_the_request_and_corrupts_nothing(self):
        self.kill()
        # Python ignores SIGXFSZ. If the server does too, a write past the limit fails.
        self.serve(restore_signals=False)
        self.cli("deploy", self.gated("slow"), "--schedule", "now")
        self.await_job("slow", 1, "running")
        resource.prlimit(self.server.pid, resource.RLIMIT_FSIZE, (0, resource.RLIM_INFINITY))
        self.refused(self.call("POST", "/pipelines", {"name": "lost"}), 507, "storage")
        self.refused(self.call("POST", "/packages?name=p", b"PK"), 507, "storage")
        (self.home / "gate").touch()
        wait_until(lambda: not self.job_processes(), "the job gives up")
        resource.prlimit(self.server.pid, resource.RLIMIT_FSIZE, (resource.RLIM_INFINITY,) * 2)
        self.assertIn("disk", self.await_job("slow", 1, "failed")["reason"])
        self.assertEqual([own["name"] for own in self.get("/pipelines")["items"]], ["slow"])
        with closing(sqlite3.connect(self.data / "penstock.db")) as database:
            self.assertEqual(database.execute("PRAGMA integrity_check").fetchall(), [("ok",)])

    def test_a_backup_of_a_running_server_is_restored(self):
        self.kill()
        self.serve("--catalogs", self.home / "catalogs")
        self.raw(1)
        self.cli(
            "deploy", self.sql("clean", TWO_LAYERS, ["raw"]), "--schedule", "on-change", "--wait"
        )
        viewer = self.cli("token", "create", "v", "--role", "viewer").strip()
        self.cli("backup", "backup.zip")
        self.kill()
        self.assertIn("exists", self.cli("restore", "backup.zip", status=2))
        self.data.rename(self.home / "lost")
        self.assertIn("no usable backup", self.cli("restore", "server.log", status=2))
        self.cli("restore", "backup.zip")
        self.serve()
        self.raw(2)
        self.cli("version", "trigger", "clean", "--wait")
        self.assertEqual(self.rows("clean", "orders", "id"), [1, 2])
        self.assertEqual(len(self.call("GET", "/jobs", token=viewer)[1]["items"]), 2)
        self.kill()
        with closing(sqlite3.connect(self.data / "penstock.db")) as database:
            database.execute("PRAGMA user_version = 999")
        self.assertIn("has format 999", self.cli("serve", "--port", "0", status=2))

    def test_old_jobs_and_logs_are_forgotten(self):
        folder = self.sql("old", VIEW)
        for _ in range(3):
            self.cli("deploy", folder, "--schedule", "now", "--wait")
        last = self.jobs("old")[0]["id"]
        self.kill()
        self.serve("--retention", "1s")
        wait_until(
            lambda: [own.name for own in (self.data / "jobs").iterdir()] == [last], "logs go"
        )
        self.assertEqual([own["id"] for own in self.jobs("old")], [last])
        wait_until(lambda: len(self.get("/catalogs/old/versions")["items"]) == 1, "versions go")
        self.assertEqual(self.get("/usage")[0]["jobs"], 3)
        self.assertEqual(self.rows("old", "v", "n"), [1])
