#!/usr/bin/env python3
"""Kafka JSON through a windowed aggregate. Run it under scripts/with-services."""

import argparse
import os
import socket
import struct
import subprocess
import tempfile
import time
from pathlib import Path

import crc32c
import psutil
from confluent_kafka.admin import AdminClient
from confluent_kafka.cimpl import NewTopic

SERVER, TOPIC = os.environ["BOOTSTRAP_SERVERS"], f"bench{os.getpid()}"
SHAPE = "at BIGINT, key INT, amount INT"
PROJECT = f"""
CREATE TEMPORARY VIEW events AS SELECT timestamp_millis(e.at) AS at, e.key, e.amount FROM (
  SELECT from_json(CAST(value AS STRING), '{SHAPE}') AS e
  FROM STREAM read_kafka(bootstrapServers => '{SERVER}', subscribe => '{TOPIC}', startingOffsets => 'earliest'));
"""
TOTALS = """CREATE STREAMING TABLE totals AS
  SELECT window.start, key, sum(amount) AS amount, current_timestamp() AS started
  FROM STREAM events WATERMARK at DELAY OF INTERVAL 100 MILLISECONDS GROUP BY window(at, '{}'), key;"""
EPOCH, BUNDLE = 1_200_000_000_000, 1000
KEPT = {"retention.ms": "-1"}
# A batch is visible before the next one starts, and no event is older than its window.
DELAY = """SELECT percentile(unix_millis(next) - unix_millis(start), 0.99) FROM totals JOIN (
  SELECT started, lead(started) OVER (ORDER BY started) AS next
  FROM (SELECT DISTINCT started FROM totals)) USING (started)"""


def ask(penstock: str, query: str) -> str:
    return subprocess.check_output(
        [penstock, "sql", "--format", "csv", query], text=True
    ).splitlines()[1]


def varint(number: int) -> bytes:
    """For numbers from 0 to 8191, as Kafka's records spell them."""
    twice = 2 * number
    return bytes([twice] if twice < 128 else [twice & 127 | 128, twice >> 7])


class Producer:
    """Sends ready-made bundles of events. A client library would take the cores that are measured."""

    def __init__(self) -> None:
        host, port = SERVER.rsplit(":", 1)
        self.broker, self.bundles, self.records = (
            socket.create_connection((host, int(port))),
            0,
            b"",
        )
        self.answers = self.broker.makefile("rb")
        for number in range(BUNDLE):
            value = f'{{"at":{EPOCH},"key":{number % 100},"amount":1}}'.encode()
            record = b"\0\0" + varint(number) + b"\1" + varint(len(value)) + value + b"\0"
            self.records += varint(len(record)) + record

    def send(self, millis: int) -> None:
        body = struct.pack(">hiqqqhii", 0, BUNDLE - 1, millis, millis, -1, -1, -1, BUNDLE)
        body += self.records.replace(b"%d" % EPOCH, b"%d" % millis)
        batch = struct.pack(">qiibI", 0, len(body) + 9, -1, 2, crc32c.crc32c(body)) + body
        # Version 3 of Produce, for one partition, acknowledged by its leader.
        request = struct.pack(">hhihhhiih", 0, 3, 0, -1, -1, 1, 30_000, 1, len(TOPIC))
        request += TOPIC.encode() + struct.pack(">iii", 1, self.bundles % 2, len(batch)) + batch
        self.broker.sendall(struct.pack(">i", len(request)) + request)
        answer = self.answers.read(int.from_bytes(self.answers.read(4), "big"))
        if answer[18 + len(TOPIC) :][:2] != b"\0\0":
            raise SystemExit(f"Kafka refused the events: {answer!r}")
        self.bundles += 1


def on_spark(jars: str, events: int) -> None:
    """The second run counts, when the JVM is warm. It writes Parquet, which spares it Delta's log."""
    from pyspark.sql import SparkSession
    from pyspark.sql import functions as f

    settings = {
        "spark.jars": f"{jars}/*",
        "spark.sql.shuffle.partitions": "2",
        "spark.ui.enabled": "false",
        "spark.driver.host": "127.0.0.1",
        "spark.driver.memory": "4g",
    }
    spark = SparkSession.builder.master("local[2]").config(map={**settings}).getOrCreate()
    source = {"kafka.bootstrap.servers": SERVER, "subscribe": TOPIC, "startingOffsets": "earliest"}
    rows = (
        spark.readStream.format("kafka")
        .options(**source)
        .load()
        .selectExpr(f"from_json(CAST(value AS STRING), '{SHAPE}') e")
    )
    timed = rows.selectExpr("timestamp_millis(e.at) at", "e.key", "e.amount").withWatermark(
        "at", "0 seconds"
    )
    totals = timed.groupBy(f.window("at", "1 minute"), "key").sum("amount")
    for run in ("cold", "warm"):
        started = time.perf_counter()
        totals.writeStream.option("checkpointLocation", f"{run}-state").trigger(
            availableNow=True
        ).start(run).awaitTermination()
        print(f"Spark, {run}: {events / (time.perf_counter() - started):,.0f} events a second")


def backlog(penstock: str, producer: Producer, events: int, jars: str | None) -> None:
    for number in range(0, events, BUNDLE):
        producer.send(EPOCH + number)
    Path("main.sql").write_text(PROJECT + TOTALS.format("1 minute"))
    started = time.perf_counter()
    subprocess.run([penstock, "run", ".", "-l", "Error"], check=True)
    print(f"penstock: {events / (time.perf_counter() - started):,.0f} events a second", flush=True)
    if int(ask(penstock, "SELECT sum(amount) FROM totals")) != (events - 1) // 60_000 * 60_000:
        raise SystemExit("the totals are wrong")
    if jars:
        on_spark(jars, events)


def steady(penstock: str, producer: Producer, rate: int, seconds: int) -> None:
    Path("main.sql").write_text(PROJECT + TOTALS.format("100 milliseconds"))
    process = psutil.Popen([penstock, "run", ".", "--continuous", "-l", "Error"])
    time.sleep(2)
    started, shown, before = time.time(), 0, (0.0, 0)
    while (elapsed := time.time() - started) < seconds:
        # An event's time is when it was due, so a producer that falls behind counts as delay.
        due = producer.bundles * BUNDLE / rate
        time.sleep(max(0, due - elapsed))
        producer.send(int((started + due) * 1000))
        if elapsed > (shown + 0.99) * seconds / 4:
            commits = int(max(Path("warehouse").rglob("totals/_delta_log/0*.json")).stem)
            cpu, memory = sum(process.cpu_times()[:2]), process.memory_info().rss >> 20
            print(
                f"{elapsed:.0f} s: {memory} MiB, {commits} commits, {(cpu - before[0]) / (commits - before[1]) * 1000:.0f} ms of CPU for each",
                flush=True,
            )
            shown, before = shown + 1, (cpu, commits)
    sent = producer.bundles * BUNDLE
    # It ends the last window.
    producer.send(int((started + due + 1) * 1000))
    time.sleep(2)
    process.terminate()
    process.wait()
    if int(ask(penstock, "SELECT sum(amount) FROM totals")) != sent:
        raise SystemExit("it did not keep up")
    print(f"99% of events were visible within {ask(penstock, DELAY)} ms")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("workload", choices=["backlog", "steady"])
    parser.add_argument("--penstock", required=True, type=os.path.abspath)
    parser.add_argument("--events", type=int, default=3_000_000)
    parser.add_argument("--spark-jars", help="a folder with spark-sql-kafka and its dependencies")
    parser.add_argument("--rate", type=int, default=100_000)
    parser.add_argument("--seconds", type=int, default=1200)
    own = parser.parse_args()
    admin = AdminClient({"bootstrap.servers": SERVER})
    admin.create_topics([NewTopic(TOPIC, 2, config=KEPT)])[TOPIC].result()
    time.sleep(1)
    producer = Producer()
    with tempfile.TemporaryDirectory() as home:
        os.chdir(home)
        Path("spark-pipeline.yml").write_text(
            f"name: b\nstorage: file://{home}/storage\nlibraries:\n  - glob:\n      include: main.sql\n"
        )
        if own.workload == "backlog":
            backlog(own.penstock, producer, own.events, own.spark_jars)
        else:
            steady(own.penstock, producer, own.rate, own.seconds)
    admin.delete_topics([TOPIC])[TOPIC].result()


if __name__ == "__main__":
    main()
