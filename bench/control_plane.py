#!/usr/bin/env python3
"""Measures a server with 1,000 scheduled pipelines and 100,000 past jobs. Needs psutil."""

import argparse
import http.client
import json
import random
import sqlite3
import statistics
import subprocess
import sys
import tempfile
import time
import uuid
from collections.abc import Iterator
from contextlib import closing, contextmanager
from datetime import datetime
from pathlib import Path
from typing import Any

import psutil

PIPELINES = 1000
JOBS = 100_000
REQUESTS = 300
PUBLICATIONS = 30
SPEC = "name: p\nstorage: file:///unused\nlibraries:\n  - glob:\n      include: flows.sql\n"


class Server:
    def __init__(self, process: subprocess.Popen[str], url: str, data: Path) -> None:
        self.process = psutil.Process(process.pid)
        self.connection = http.client.HTTPConnection(url.removeprefix("http://"))
        self.headers = {"Authorization": f"Bearer {(data / 'admin-token').read_text().strip()}"}

    def fetch(self, method: str, path: str, body: object = None) -> bytes:
        content = None if body is None else json.dumps(body)
        self.connection.request(method, "/v1" + path, content, self.headers)
        response = self.connection.getresponse()
        answer = response.read()
        if response.status >= 300:
            sys.exit(f"{method} {path}: {answer!r}")
        return answer

    def get(self, path: str) -> Any:
        return json.loads(self.fetch("GET", path))

    def post(self, path: str, body: object = None) -> Any:
        return json.loads(self.fetch("POST", path, body))

    def await_idleness(self) -> None:
        while any(self.get(f"/jobs?state={state}")["items"] for state in ("starting", "running")):
            time.sleep(0.2)


@contextmanager
def serving(penstock: str, data: Path) -> Iterator[Server]:
    command = [penstock, "serve", "--port", "0", "--data", str(data)]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        try:
            assert process.stdout
            yield Server(process, process.stdout.readline().strip(), data)
        finally:
            process.terminate()


def deploy(penstock: str, home: Path, name: str, source: str | None, schedule: str) -> None:
    folder = home / name
    folder.mkdir()
    query = f"SELECT count(*) AS n FROM {source}.v" if source else "SELECT 1 AS n"
    inputs = f'input-catalogs.{source}.hrn = "{source}"' if source else ""
    (folder / "spark-pipeline.yml").write_text(SPEC)
    (folder / "flows.sql").write_text(f"CREATE MATERIALIZED VIEW v AS {query}")
    config = f'pipeline.config {{\noutput-catalog.hrn = "{name}"\n{inputs}\n}}'
    (folder / "pipeline-config.conf").write_text(config)
    command = [penstock, "deploy", str(folder), "--schedule", schedule, "--wait"]
    subprocess.run([*command, "--data", str(home / "data")], check=True, capture_output=True)


def add_pipelines(server: Server) -> None:
    """Half wait for a change, at the usual poll. The others have a tick in about half a day."""
    settings = server.get("/pipelines/reader")["currentVersion"]["settings"]
    hour = (time.gmtime().tm_hour + 12) % 24
    for number in range(PIPELINES):
        name = f"p{number:04}"
        cron = {"type": "cron", "cron": f"{number % 60} {hour} * * *"}
        server.post("/pipelines", {"name": name})
        server.post("/catalogs", {"name": name, "writer": name})
        own = {
            "outputCatalog": name,
            "inputCatalogs": {"source": "still"},
            "schedulerConfiguration": cron if number % 2 else {"type": "on-change"},
        }
        server.post(f"/pipelines/{name}/versions", {**settings, **own})
        server.post(f"/pipelines/{name}/versions/1/operations/activate")


def add_past_jobs(data: Path, count: int = JOBS) -> None:
    """They are copies of a real job, written while the server is down."""
    with closing(sqlite3.connect(data / "penstock.db")) as database, database:
        job = json.loads(database.execute("SELECT body FROM jobs ORDER BY seq DESC").fetchone()[0])
        versions = [json.loads(body) for (body,) in database.execute("SELECT body FROM versions")]
        for number in range(count):
            version = versions[number % len(versions)]
            job.update(id=str(uuid.uuid4()), cause=f"tick {number}", versionId=version["id"])
            job.update(pipelineId=version["pipelineId"], pipeline=version["pipeline"])
            job.update(state="failed" if number % 97 == 0 else "completed")
            database.execute(
                "INSERT INTO jobs (id, body) VALUES (?, ?)", (job["id"], json.dumps(job))
            )


def time_lists(server: Server) -> float:
    chance, worst = random.Random(1), 0.0
    for pattern in (
        "/pipelines",
        "/jobs",
        "/jobs?cursor={job}",
        "/jobs?state=failed",
        "/jobs?pipeline={pipeline}&state=failed",
        "/pipelines/{pipeline}/versions/1/jobs",
        "/catalogs",
    ):
        times = []
        for _ in range(REQUESTS):
            path = pattern.format(
                job=chance.randrange(JOBS), pipeline=f"p{chance.randrange(PIPELINES):04}"
            )
            started = time.perf_counter()
            server.fetch("GET", path)
            times.append((time.perf_counter() - started) * 1000)
        slow = statistics.quantiles(times, n=100)[98]
        print(f"{pattern:45} median {statistics.median(times):5.1f} ms, 99% {slow:5.1f} ms")
        worst = max(worst, slow)
    return worst


def time_publications(server: Server) -> float:
    delays = []
    for _ in range(PUBLICATIONS):
        server.post("/pipelines/source/versions/1/operations/trigger")
        server.await_idleness()
        time.sleep(0.3)
        published = server.get("/catalogs/source/versions?limit=1")["items"][0]
        job = server.get("/jobs?pipeline=reader&limit=1")["items"][0]
        if job["dependencies"][0]["version"] != published["number"]:
            sys.exit("the dependent job did not start")
        delay = datetime.fromisoformat(job["startedAt"]) - datetime.fromisoformat(
            published["createdAt"]
        )
        delays.append(delay.total_seconds())
    print(
        f"publication to running job: median {statistics.median(delays):.3f} s, worst {max(delays):.3f} s"
    )
    return max(delays)


def measure_idleness(server: Server, seconds: int) -> tuple[float, float]:
    before = sum(server.process.cpu_times()[:2])
    time.sleep(seconds)
    share = (sum(server.process.cpu_times()[:2]) - before) / seconds * 100
    megabytes = server.process.memory_info().rss / 1e6
    print(f"idle for {seconds} s: {megabytes:.0f} MB, {share:.2f}% of a core")
    return megabytes, share


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--penstock", required=True)
    parser.add_argument("--idle-seconds", type=int, default=300, help="one round of polls")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        home = Path(folder)
        with serving(options.penstock, home / "data") as server:
            deploy(options.penstock, home, "still", None, "now")
            deploy(options.penstock, home, "source", None, "on-change")
            deploy(options.penstock, home, "reader", "source", "on-change")
            add_pipelines(server)
            server.await_idleness()
        add_past_jobs(home / "data")
        with serving(options.penstock, home / "data") as server:
            slowest, delay = time_lists(server), time_publications(server)
            megabytes, share = measure_idleness(server, options.idle_seconds)
    if slowest >= 50 or delay >= 1 or megabytes >= 100 or share >= 1:
        sys.exit("a bar was missed")


if __name__ == "__main__":
    main()
