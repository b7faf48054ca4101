"""A real server in a scratch folder, with projects to deploy and tables that other tools write."""

import http.client
import json
import os
import subprocess
import tempfile
import time
import unittest
from contextlib import suppress
from pathlib import Path
from urllib.parse import urlsplit

import psutil
import pyarrow
from deltalake import DeltaTable, write_deltalake

PENSTOCK = os.environ["PENSTOCK_BIN"]
PATIENCE = 120
SPEC = "name: p\nstorage: file:///nowhere\nlibraries:\n  - glob:\n      include: flows.sql\n"


def wait_until(condition, what, seconds=PATIENCE):
    deadline = time.monotonic() + seconds
    while not (found := condition()):
        if time.monotonic() > deadline:
            raise AssertionError(f"waited {seconds} s until {what}")
        time.sleep(0.05)
    return found


def element(tag, **children):
    return f"<{tag}>{''.join(f'<{k}>{v}</{k}>' for k, v in children.items())}</{tag}>"


def chain(kind, *steps):
    """A pipeline or a workflow whose steps, each a type and its settings, follow each other."""
    if kind == "workflow":
        steps = (("SPECIAL", {}), *steps)
    tag = "action" if kind == "workflow" else "transform"
    nodes = "".join(element(tag, name=f"s{n}", type=t, **s) for n, (t, s) in enumerate(steps))
    hops = "".join(
        element("hop", **{"from": f"s{n}"}, to=f"s{n + 1}", enabled="Y", unconditional="Y")
        for n in range(len(steps) - 1)
    )
    if kind == "workflow":
        return element("workflow", name="main", actions=nodes, hops=hops)
    return f"<pipeline><info><name>main</name></info><order>{hops}</order>{nodes}</pipeline>"


def shell(script):
    return ("SHELL", {"insertScript": "Y", "script": script})


class ServerTest(unittest.TestCase):
    FLAGS: tuple = ()

    def setUp(self):
        self.home = Path(self.enterContext(tempfile.TemporaryDirectory())).resolve()
        self.data = self.home / "data"
        self.environment = {**os.environ, "TZ": "UTC", "PENSTOCK_DATA": str(self.data)}
        self.server = None
        self.addCleanup(self.stop_all)
        self.serve(*self.FLAGS)

    def serve(self, *flags, **options):
        command = [PENSTOCK, "serve", "--port", "0", *flags]
        with (self.home / "server.log").open("a") as log:
            self.server = subprocess.Popen(
                command, env=self.environment, stdout=subprocess.PIPE, stderr=log, **options
            )
        with self.server.stdout as out:
            self.url = out.readline().decode().strip()
        self.assertTrue(self.url, (self.home / "server.log").read_text())
        self.token = (self.data / "admin-token").read_text().strip()

    def kill(self):
        self.server.kill()
        self.server.wait()

    def job_processes(self):
        found = []
        for own in psutil.process_iter(["cmdline"], ad_value=[]):
            words = own.info["cmdline"] or []
            if "run-job" in words and any(word.startswith(str(self.home)) for word in words):
                found.append(own)
        return found

    def stop_all(self):
        self.kill()
        try:
            wait_until(lambda: not self.job_processes(), "jobs end with their server", 40)
        finally:
            for own in self.job_processes():
                with suppress(psutil.Error):
                    own.kill()

    def cli(self, *words, status=0, **variables):
        done = subprocess.run(
            [PENSTOCK, *map(str, words)],
            env={**self.environment, **variables},
            cwd=self.home,
            capture_output=True,
            text=True,
            timeout=PATIENCE,
            check=False,
        )
        self.assertEqual(done.returncode, status, done.stderr)
        return done.stdout + done.stderr

    def call(self, method, path, body=None, token="admin", headers=()):
        token = self.token if token == "admin" else token
        headers = {**({"Authorization": f"Bearer {token}"} if token else {}), **dict(headers)}
        data = body if body is None or isinstance(body, bytes) else json.dumps(body).encode()
        connection = http.client.HTTPConnection(urlsplit(self.url).netloc, timeout=PATIENCE)
        try:
            with suppress(BrokenPipeError, ConnectionResetError):
                connection.request(method, "/v1" + path, data, headers)
            self.response = connection.getresponse()
            answer = self.response.read()
        finally:
            connection.close()
        is_json = self.response.getheader("content-type") == "application/json"
        return self.response.status, json.loads(answer) if is_json else answer

    def get(self, path):
        status, answer = self.call("GET", path)
        self.assertEqual(status, 200, answer)
        return answer

    def refused(self, answer, status, code, field=None):
        self.assertEqual((answer[0], answer[1]["code"]), (status, code), answer)
        if field:
            self.assertEqual(answer[1]["field"], field, answer)

    def project(self, name, files, inputs=()):
        folder = self.home / name
        folder.mkdir(exist_ok=True)
        bound = ", ".join(f'{own}.hrn = "hrn:here:data::org:{own}"' for own in inputs)
        config = (
            f'billing-tag = "finance"\noutput-catalog.hrn = "{name}"\ninput-catalogs {{{bound}}}'
        )
        files = {"pipeline-config.conf": f"pipeline.config {{\n{config}\n}}\n", **files}
        for path, text in files.items():
            (folder / path).parent.mkdir(exist_ok=True)
            (folder / path).write_text(text)
        return folder

    def sql(self, name, text, inputs=()):
        return self.project(name, {"spark-pipeline.yml": SPEC, "flows.sql": text}, inputs)

    def gated(self, name):
        """A workflow whose job lasts until the file `gate` is there, and takes that away."""
        gate = self.home / "gate"
        # A job that is killed leaves its script behind, which then ends with the test.
        is_over = f"rm {gate} 2>/dev/null || [ ! -d {self.home} ]"
        script = f"echo waiting; until {is_over}; do sleep 0.05; done"
        return self.project(name, {"main.hwf": chain("workflow", shell(script))})

    def append(self, table, **columns):
        write_deltalake(self.home / table, pyarrow.table(columns), mode="append")

    def raw(self, *ids, flags=()):
        """Adds orders to the external catalog raw, which it creates if need be."""
        is_new = not (self.home / "raw/orders").exists()
        self.append("raw/orders", id=list(ids))
        if is_new:
            self.cli("catalog", "create", "raw", "--location", "raw", *flags)

    def rows(self, catalog, layer, *columns):
        """As the catalog's latest version has them."""
        found = self.get(f"/catalogs/{catalog}")
        if found["latestVersion"] is None:
            return []
        pins = self.get(f"/catalogs/{catalog}/versions/{found['latestVersion']}")["layers"]
        table = DeltaTable(f"{found['location']}/{layer}", version=pins[layer]["version"])
        rows = table.to_pyarrow_table(columns=list(columns)).to_pylist()
        return sorted(tuple(row.values()) if len(row) > 1 else row[columns[0]] for row in rows)

    def version(self, pipeline):
        return self.get(f"/pipelines/{pipeline}")["currentVersion"]

    def jobs(self, pipeline):
        return self.get(f"/jobs?pipeline={pipeline}&limit=1000")["items"]

    def await_decision(self, pipeline, reason):
        def latest():
            return (self.version(pipeline)["progress"]["latestDecision"] or {}).get("reason")

        try:
            wait_until(lambda: latest() == reason, reason, 60)
        except AssertionError:
            self.fail(f"{latest()!r} is not {reason!r}: {self.jobs(pipeline)[:1]}")

    def await_job(self, pipeline, count, state):
        def found():
            jobs = self.jobs(pipeline)[::-1][count - 1 : count]
            for job in jobs:
                self.assertTrue(job["state"] == state or not job["endedAt"], job)
            return jobs and jobs[0]["state"] == state and jobs[0]

        return wait_until(found, f"job {count} of {pipeline} is {state}")
