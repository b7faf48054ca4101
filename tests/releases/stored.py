"""What a release has stored, in every format. Run this file to record that of PENSTOCK_BIN.

A recording is never changed. Stored data names its files by their whole paths, so each recording is
made and opened in a fixed folder.
"""

import fcntl
import json
import os
import shutil
import subprocess
import tarfile
import time
from contextlib import contextmanager
from pathlib import Path

HERE = Path(__file__).resolve().parent
PENSTOCK = os.environ["PENSTOCK_BIN"]
HOME = Path("/tmp/penstock-stored")
ENVIRONMENT = {
    **os.environ,
    "TZ": "UTC",
    "PENSTOCK_DATA": str(HOME / "server"),
    "PENSTOCK_WAREHOUSE": str(HOME / "warehouse"),
}
SPEC = "name: stored\nstorage: file://{}\nlibraries:\n  - glob:\n      include: flows.sql\n"
FLOWS = """
CREATE STREAMING TABLE events AS SELECT * FROM STREAM read_files('in', format => 'json',
  schema => 'id INT, name STRING, at TIMESTAMP, amount DECIMAL(9, 2)');
CREATE STREAMING TABLE hours AS SELECT hour(window.start) AS hour, sum(amount) AS amount
  FROM STREAM events WATERMARK at DELAY OF INTERVAL 0 SECONDS GROUP BY window(at, '1 hour');
CREATE STREAMING TABLE names;
CREATE FLOW follow AS AUTO CDC INTO names FROM STREAM events KEYS (id) SEQUENCE BY at
  COLUMNS (id, name) STORED AS SCD TYPE 2;
CREATE MATERIALIZED VIEW totals AS SELECT id, sum(amount) AS amount FROM events GROUP BY id;
"""
TICKS = """<pipeline><order>
<hop><from>ticks</from><to>window</to><enabled>Y</enabled></hop>
<hop><from>window</from><to>files</to><enabled>Y</enabled></hop></order>
<transform><name>ticks</name><type>RowGenerator</type><never_ending>Y</never_ending>
<interval_in_ms>50</interval_in_ms><row_time_field>now</row_time_field></transform>
<transform><name>window</name><type>BeamWindow</type><window_type>Session</window_type>
<duration>20</duration></transform>
<transform><name>files</name><type>BeamOutput</type><output_location>out</output_location>
<file_prefix>w</file_prefix><windowed>Y</windowed></transform></pipeline>
"""


def penstock(*words):
    done = subprocess.run(
        [PENSTOCK, *words], cwd=HOME, env=ENVIRONMENT, capture_output=True, text=True, check=False
    )
    assert done.returncode == 0, done.stderr
    return done.stdout


@contextmanager
def running(*words):
    command = [PENSTOCK, *words]
    with subprocess.Popen(command, cwd=HOME, env=ENVIRONMENT, stdout=subprocess.PIPE) as process:
        try:
            yield process
        finally:
            process.kill()


@contextmanager
def serving():
    with running("serve", "--port", "0", "--retention", "36500d") as server:
        assert server.stdout.readline()
        yield


@contextmanager
def empty_home():
    with open(HERE / "stored.py") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        shutil.rmtree(HOME, ignore_errors=True)
        HOME.mkdir()
        try:
            yield
        finally:
            shutil.rmtree(HOME)


def write(name, text):
    (HOME / name).parent.mkdir(parents=True, exist_ok=True)
    (HOME / name).write_text(text)
    # An archive keeps whole seconds, and a file's time is part of an offset.
    os.utime(HOME / name, (0, int(time.time())))


def arrive(project, name, *events):
    keys = ["id", "name", "at", "amount"]
    rows = ((key, text, f"2026-01-01T{at}:00Z", amount) for key, text, at, amount in events)
    write(f"{project}/in/{name}.json", "\n".join(json.dumps(dict(zip(keys, own))) for own in rows))


def record():
    for project in ("local", "deployed"):
        write(f"{project}/spark-pipeline.yml", SPEC.format(HOME / "storage"))
        write(f"{project}/flows.sql", FLOWS.replace("'in'", f"'{HOME}/{project}/in'"))
        arrive(project, "first", (1, "a", "01:10", 1), (2, "b", "02:10", 2.5), (1, "c", "02:20", 4))
    penstock("run", "local")
    penstock(
        "sql",
        f"""CREATE DATABASE kept; CREATE VIEW kept.large AS SELECT * FROM default.events WHERE amount > 2;
        CREATE TABLE kept.outside (id INT) USING json LOCATION '{HOME}/local/in';
        CREATE TABLE kept.parts PARTITIONED BY (part) AS SELECT id, id % 2 part FROM range(4);
        {"INSERT INTO kept.parts VALUES (10, 0);" * 21}""",
    )
    write("hop/ticks.hpl", TICKS)
    with running("run", "hop/ticks.hpl"):
        time.sleep(2)
    with serving():
        penstock("deploy", "deployed", "--schedule", "0 0 29 2 *")
        penstock("version", "trigger", "deployed", "--wait")
        penstock("token", "create", "reader", "--role", "viewer")
        penstock("backup", "backup.zip")

    def anonymous(member):
        return member.replace(uid=0, gid=0, uname="", gname="", mtime=int(member.mtime), deep=False)

    version = penstock("--version").split()[1]
    with tarfile.open(HERE / f"{version}.tar.xz", "x:xz") as archive:
        archive.add(HOME, ".", filter=anonymous)


if __name__ == "__main__":
    with empty_home():
        record()
