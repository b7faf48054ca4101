"""A scratch project, and the servers of scripts/with-services."""

import json
import os
import random
import subprocess
import tempfile
import time
import unittest
import uuid
from pathlib import Path

import psycopg
from confluent_kafka import Consumer, Producer
from confluent_kafka.admin import AdminClient, NewTopic

BIN = os.environ["PENSTOCK_BIN"]
BROKER = os.environ["BOOTSTRAP_SERVERS"]
PORT = os.environ["POSTGRES_PORT"]
URL = f"jdbc:postgresql://127.0.0.1:{PORT}/hop_database"
LOGIN = f"url => '{URL}', user => 'hop_user', password => 'hop_password'"


def xml(settings):
    """A list repeats its tag."""
    if not isinstance(settings, dict):
        return str(settings).replace("&", "&amp;").replace("<", "&lt;")
    pairs = [(k, own) for k, v in settings.items() for own in (v if isinstance(v, list) else [v])]
    return "".join(f"<{tag}>{xml(value)}</{tag}>" for tag, value in pairs)


def database():
    return psycopg.connect(
        f"host=127.0.0.1 port={PORT} dbname=hop_database user=hop_user password=hop_password",
        autocommit=True,
    )


def fresh_name():
    return "t" + uuid.uuid4().hex[:12]


def topic(partitions=1):
    name, admin = fresh_name(), AdminClient({"bootstrap.servers": BROKER})
    admin.create_topics([NewTopic(name, partitions)])[name].result()
    return name


def produce(name, messages):
    """Each message is a value, or a partition and a value."""
    producer = Producer(
        {
            "bootstrap.servers": BROKER,
            "enable.idempotence": True,
            "linger.ms": 20,
            "queue.buffering.max.messages": 0,
            "log_level": 0,
        }
    )
    for message in messages:
        partition, value = message if isinstance(message, tuple) else (0, message)
        producer.produce(name, value, partition=partition)
    assert producer.flush(200) == 0


def committed(name):
    """The values that a reader of committed messages sees in a topic of one partition."""
    consumer = Consumer(
        {
            "bootstrap.servers": BROKER,
            "group.id": fresh_name(),
            "auto.offset.reset": "earliest",
            "enable.partition.eof": True,
        }
    )
    consumer.subscribe([name])
    values = []
    while (message := consumer.poll(20)) is not None and not message.error():
        values.append(message.value().decode())
    consumer.close()
    return values


class Project(unittest.TestCase):
    maxDiff = 2000

    def setUp(self):
        # Flink may still write a checkpoint for a command that has been killed.
        self.home = Path(self.enterContext(tempfile.TemporaryDirectory(ignore_cleanup_errors=True)))
        self.log = self.enterContext((self.home / "log.txt").open("w"))
        self.environment = {
            **os.environ,
            "TZ": "UTC",
            "PENSTOCK_WAREHOUSE": str(self.home / "warehouse"),
        }
        self.random = random.Random(9)

    def write(self, name, text):
        (self.home / name).parent.mkdir(parents=True, exist_ok=True)
        (self.home / name).write_text(text)

    def sql_project(self, text):
        self.write(
            "spark-pipeline.yml",
            f"name: test\nstorage: file://{self.home}/storage\nlibraries:\n  - glob:\n      include: main.sql\n",
        )
        self.write("main.sql", text)

    def pipeline(self, *transforms, name="main.hpl", more=""):
        """A chain of transforms, each a type and its settings. They are named t0, t1 and so on."""
        self.write("project-config.json", "{}")
        login = {
            "hostname": "127.0.0.1",
            "port": PORT,
            "databaseName": "hop_database",
            "username": "hop_user",
            "password": "hop_password",
        }
        self.write(
            "metadata/rdbms/db.json", json.dumps({"name": "db", "rdbms": {"POSTGRESQL": login}})
        )
        hops = [
            {"from": f"t{at}", "to": f"t{at + 1}", "enabled": "Y"}
            for at in range(len(transforms) - 1)
        ]
        entries = [
            {"name": f"t{at}", "type": kind, **own} for at, (kind, own) in enumerate(transforms)
        ]
        self.write(
            name,
            f"<pipeline>{xml({'order': {'hop': hops}, 'transform': entries})}{more}</pipeline>",
        )

    def run_configuration(self, engine, options):
        self.write(
            "metadata/pipeline-run-configuration/chosen.json",
            json.dumps({"name": "chosen", "engineRunConfiguration": {engine: options}}),
        )

    def lines(self):
        """Of the files that Beam Output has written."""
        return sorted(
            line for path in self.home.glob("out/w*") for line in path.read_text().splitlines()
        )

    def penstock(self, *arguments, status=0):
        done = subprocess.run(
            [BIN, *arguments],
            cwd=self.home,
            env=self.environment,
            capture_output=True,
            text=True,
            timeout=200,
            check=False,
        )
        self.assertEqual(done.returncode, status, done.stderr)
        self.assertNotIn("hop_password", done.stdout + done.stderr)
        return done

    def rows(self, query):
        return self.penstock("sql", "--format", "csv", query).stdout.splitlines()[1:]

    def start(self, *arguments):
        process = subprocess.Popen(
            [BIN, *arguments], cwd=self.home, env=self.environment, stderr=self.log
        )
        self.addCleanup(process.wait)
        self.addCleanup(process.kill)
        return process

    def kill_often(self, times, *arguments, longest=1.5):
        for _ in range(times):
            process = self.start(*arguments)
            time.sleep(self.random.uniform(0.1, longest))
            self.assertIsNone(process.poll(), self.logged())
            process.kill()
            process.wait()

    def logged(self):
        return (self.home / "log.txt").read_text()[-3000:]

    def until(self, found, wanted, seconds=40):
        deadline = time.monotonic() + seconds
        while found() != wanted and time.monotonic() < deadline:
            time.sleep(0.3)
        self.assertEqual(found(), wanted, self.logged())
