"""Jobs on real Flink and Spark, and what keeps them from starting. PENSTOCK_BIN names the program."""

import json
import os
import re
import shutil
import signal
import socket
import tempfile
import threading
from contextlib import ExitStack, closing, suppress
from http.client import HTTPConnection
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import ClassVar

import psutil
from harness import HERE, PENSTOCK, SPREAD, Command, ProjectTest, wait_until

RUN = ["run", "totals.hpl", "-l", "Detailed"]
FOREVER = ["-p", "PAUSE=600000"]

CACHE = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")


class Mirror(SimpleHTTPRequestHandler):
    """Has the jars of the user's cache under /good, and other bytes under /bad."""

    def translate_path(self, path: str) -> str:
        jar = CACHE / "penstock/jars" / path.removeprefix("/good/")
        return __file__ if path.startswith("/bad/") else str(jar if "/good/" in path else "")

    def log_message(self, format: str, *arguments: object) -> None:
        """Keeps the tests' output clean."""

    @classmethod
    def start(cls, stack: ExitStack) -> str:
        server = stack.enter_context(ThreadingHTTPServer(("127.0.0.1", 0), cls))
        threading.Thread(target=server.serve_forever).start()
        stack.callback(server.shutdown)
        return f"127.0.0.1:{server.server_port}"


class OnJobServer(ProjectTest):
    """The server, and so its workers, have another time zone and folder than the submitter."""

    runner: ClassVar[str]
    server: ClassVar[Command]
    endpoint: ClassVar[str]

    @classmethod
    def setUpClass(cls) -> None:
        stack = cls.enterClassContext(ExitStack())
        elsewhere = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        (elsewhere / "sales.csv").write_text("shop,amount,day\nwrong file,1,2026-01-01\n")
        arguments = [PENSTOCK, "job-server", cls.runner, "--port", "0"]
        cls.server = Command(stack, arguments, elsewhere, TZ="America/Lima")
        [cls.endpoint] = cls.server.await_address()

    def submit(self, *flags: str) -> Command:
        return self.start(*RUN, "--runner", "beam", "--job-endpoint", self.endpoint, *flags)

    def test_parallel_stages_give_the_embedded_result(self) -> None:
        self.assertIn("task 3 of 3", self.assert_as_embedded(self.submit(*SPREAD)))
        wait_until(lambda: not self.server.workers(), "the workers are gone", 20)

    def test_a_sql_project_is_refreshed_and_then_updated(self) -> None:
        shutil.copy(HERE / "totals.sql", self.project)
        (self.project / "spark-pipeline.yml").write_text(
            f"name: totals\nstorage: {self.project.as_uri()}/storage\n"
            "libraries:\n  - glob:\n      include: totals.sql\n"
        )
        (self.project / "arrivals").mkdir()
        variables = {"PENSTOCK_WAREHOUSE": str(self.project / "warehouse")}
        flags = ["-l", "Detailed", "--runner", "beam", "--job-endpoint", self.endpoint, *SPREAD]
        query = "SELECT count(*), sum(sales), min(amount) FROM totals"
        for files in (1, 2):
            shutil.copy(self.project / "sales.csv", self.project / f"arrivals/{files}.csv")
            said = self.start("run", "--spec", "spark-pipeline.yml", *flags, **variables).finish()
            self.assertEqual(said.count("submitted to"), 2, said)
            rows = self.start("sql", "--format", "csv", query, **variables)
            rows.await_text(f"\n24,{600 * files},{7200 * files}\n", "out")
        self.assertIn("from new rows", said)

    def test_ports_are_on_loopback_and_ctrl_c_cancels_the_job(self) -> None:
        idle = len(self.server.listening())
        run = self.submit(*SPREAD, *FOREVER)
        run.await_text("task 3 of 3")
        wait_until(lambda: len(self.server.listening()) > idle, "the workers' ports are open")
        self.assert_on_loopback(self.server, at_least=idle)
        os.killpg(run.process.pid, signal.SIGINT)
        self.assert_fails(run, 130)
        wait_until(lambda: not self.server.workers(), "the workers are gone", 30)


class OnSpark(OnJobServer):
    runner = "spark"

    def test_a_job_survives_the_loss_of_its_worker(self) -> None:
        run = self.submit(*SPREAD, "-p", "PAUSE=300")
        wait_until(lambda: run.said().count(" of 3 on ") >= 6, "the last stage is next")
        wait_until(lambda: len(self.server.workers()) > 1, "a task runs")
        for process in self.server.workers():
            with suppress(psutil.NoSuchProcess):
                process.kill()
        self.assertIn("submitting the job again", self.assert_as_embedded(run))


class OnFlink(OnJobServer):
    runner = "flink"

    def test_one_task_gives_the_embedded_result(self) -> None:
        self.assertIn("task 1 of 1", self.assert_as_embedded(self.submit()))

    def test_a_bad_value_is_reported_as_embedded(self) -> None:
        with (self.project / "sales.csv").open("a") as sales:
            sales.write("shop 01,many,2026-03-01\n")
        embedded = self.start(*RUN).finish(1)
        report = embedded[embedded.index("error: ") :]
        self.assertIn("sales.csv:602", report)
        self.assert_fails(self.submit(*SPREAD), 1, report)

    def test_a_second_server_cannot_have_the_port(self) -> None:
        second = self.start("job-server", "flink", "--port", self.endpoint.split(":")[1])
        self.assert_fails(second, 2, "did not start", "Address already in use")

    def test_two_servers_fill_one_cache_at_once_and_listen_where_they_are_told(self) -> None:
        variables = {
            "PENSTOCK_MAVEN_MIRROR": f"http://{Mirror.start(self.stack)}/good",
            "XDG_CACHE_HOME": str(self.project / "cache"),
        }
        servers = {
            host: self.start("job-server", "flink", "--port", "0", "--host", host, **variables)
            for host in ("127.0.0.1", "127.0.0.2")
        }
        for host, server in servers.items():
            named, port = server.await_address()[0].split(":")
            self.assertEqual(named, host)
            socket.create_connection((host, int(port))).close()
            server.process.terminate()
            self.assertIn("fetching", server.finish())
            self.assertEqual(server.leftovers(), [])


# Only its subclasses are run.
del OnJobServer


class OwnServer(ProjectTest):
    def test_a_workflow_starts_one_server_as_its_run_configuration_says(self) -> None:
        self.configure("BeamFlinkPipelineEngine", flinkMaster="[auto]", flinkParallelism="${WIDTH}")
        run = self.start("run", "twice.hwf", "-l", "Detailed", "-s", "WIDTH=5", "--shard-size", "1")
        said = self.assert_as_embedded(run)
        self.assertEqual(said.count("job server - started"), 1)
        self.assertEqual(said.count("submitted to"), 2)
        self.assertIn("task 5 of 5", said)

    def test_nothing_outlives_a_killed_command(self) -> None:
        exchange = self.stack.enter_context(tempfile.TemporaryDirectory())
        run = self.start(*RUN, "--runner", "spark", "--exchange", exchange, *SPREAD, *FOREVER)
        run.await_text("task 3 of 3")
        run.process.kill()
        wait_until(lambda: not run.family(), "Java and the workers are gone", 15)


class OnFlinkCluster(ProjectTest):
    def job_states(self, master: str) -> list[str]:
        with closing(HTTPConnection(master)) as connection:
            connection.request("GET", "/jobs")
            return [job["status"] for job in json.load(connection.getresponse())["jobs"]]

    def test_task_managers_share_a_job_which_survives_the_loss_of_one(self) -> None:
        cluster = Command(self.stack, [str(HERE.parents[1] / "scripts/flink-cluster")], HERE)
        master, *task_managers = cluster.await_address()
        self.assert_on_loopback(cluster, at_least=3)
        parents = self.project / "parents"
        worker = self.project / "worker"
        worker.write_text(f'#!/bin/sh\necho $$ $PPID >>"{parents}"\nexec "{PENSTOCK}" "$@"\n')
        worker.chmod(0o755)
        flags = ["--runner", "flink", "--master", master, "--worker", f"process:{worker}"]
        flags += ["--shard-size", "1", "--parallelism", "2"]

        said = self.assert_as_embedded(self.start(*RUN, *flags))
        parent_of = dict(line.split() for line in parents.read_text().splitlines())
        workers = re.findall(r"task \d+ of 2 on \S+/(\d+)", said)
        self.assertEqual({parent_of[own] for own in workers}, set(task_managers))

        run = self.start(*RUN, *flags, *FOREVER)
        run.await_text("task 2 of 2")
        os.killpg(run.process.pid, signal.SIGINT)
        self.assert_fails(run, 130)
        wait_until(lambda: "CANCELED" in self.job_states(master), "Flink cancels the job", 60)

        run = self.start(*RUN, *flags, "-p", "PAUSE=400")
        run.await_text("task 2 of 2")
        os.kill(int(task_managers[0]), signal.SIGKILL)
        self.assertIn("submitting the job again", self.assert_as_embedded(run))
        wait_until(lambda: not cluster.workers(), "the workers are gone", 30)


class Refusals(ProjectTest):
    def closed_address(self) -> str:
        holder = self.stack.enter_context(socket.socket())
        holder.bind(("127.0.0.1", 0))
        return f"127.0.0.1:{holder.getsockname()[1]}"

    def test_an_unreachable_job_server_or_master_is_named(self) -> None:
        address = self.closed_address()
        for runner, flag in [
            ("beam", "--job-endpoint"),
            ("flink", "--master"),
            ("spark", "--master"),
        ]:
            run = self.start(*RUN, "--runner", runner, flag, address)
            self.assert_fails(run, 1, "cannot reach", address)

    def test_a_run_configuration_names_its_master(self) -> None:
        address = self.closed_address()
        self.configure("BeamSparkPipelineEngine", sparkMaster="spark://${MASTER}")
        run = self.start(*RUN, "-r", "cluster", "-s", f"MASTER={address}")
        self.assert_fails(run, 1, f"cannot reach the Spark cluster at spark://{address}")

    def test_what_is_no_master_is_refused(self) -> None:
        for runner, master, words in [
            ("flink", "spark://127.0.0.1:1", "is no Flink master"),
            ("spark", "local[0]", "is no Spark master"),
            ("spark", "yarn", "unsupported"),
            ("embedded", "127.0.0.1:1", "--master goes with"),
        ]:
            self.assert_fails(self.start(*RUN, "--runner", runner, "--master", master), 2, words)

    def test_another_engine_needs_a_runner(self) -> None:
        self.configure("BeamDataFlowPipelineEngine")
        self.assert_fails(self.start(*RUN, "-r", "cluster"), 2, "BeamDataFlowPipelineEngine")
        self.assert_as_embedded(self.start(*RUN, "-r", "cluster", "--runner", "embedded"))

    def test_the_direct_engine_needs_no_java(self) -> None:
        self.configure("BeamDirectPipelineEngine")
        self.assert_as_embedded(self.start(*RUN, "-r", "cluster", PATH="", JAVA_HOME=""))

    def test_a_missing_or_unfit_java_says_what_to_install(self) -> None:
        run = self.start("job-server", "flink", PATH="", JAVA_HOME="")
        self.assert_fails(run, 2, "java cannot be run", "install Java 17")
        java = self.project / "bin" / "java"
        java.parent.mkdir()
        for version, major in [("1.8.0_452", 8), ("25", 25)]:
            java.write_text(f"#!/bin/sh\necho 'openjdk version \"{version}\"' >&2\n")
            java.chmod(0o755)
            run = self.start("job-server", "spark", JAVA_HOME=str(self.project))
            self.assert_fails(run, 2, f"is Java {major}", "install Java 17")

    def test_a_bad_mirror_leaves_nothing_in_the_cache(self) -> None:
        mirror = Mirror.start(self.stack)
        cache = self.project / "cache"
        for path, words in [("bad/", "has the wrong checksum"), ("other", "404")]:
            url = f"http://me:secret@{mirror}/{path}"
            run = self.start(
                "job-server", "flink", PENSTOCK_MAVEN_MIRROR=url, XDG_CACHE_HOME=str(cache)
            )
            self.assert_fails(run, 2, words)
            self.assertNotIn("secret", run.said())
            self.assertEqual([own for own in cache.rglob("*") if own.is_file()], [])
