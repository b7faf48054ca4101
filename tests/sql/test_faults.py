"""Runs that are killed, stopped or started twice lose and double nothing."""

import signal
import subprocess
import time
import unittest
from collections import Counter
from random import Random

from sql_project import PATIENCE, Project, in_order, stream

KILLS = 50
SQL = f"""
CREATE STREAMING TABLE events AS SELECT * FROM {stream("in", "id INT, key INT")};
CREATE MATERIALIZED VIEW totals AS SELECT key, count(*) AS n, sum(id) AS ids FROM events GROUP BY key;
CREATE STREAMING TABLE latest FLOW AUTO CDC FROM STREAM(events) KEYS (key) SEQUENCE BY id;
CREATE TEMPORARY VIEW timed AS SELECT timestamp_seconds(id) AS at FROM STREAM(events);
CREATE STREAMING TABLE tens AS SELECT unix_seconds(window.start) AS first, count(*) AS n
FROM STREAM(timed) WATERMARK at DELAY OF INTERVAL 0 SECONDS GROUP BY window(at, '10 seconds');
"""


def model(events: list[tuple[int, int]]) -> dict[str, list[tuple]]:
    ids = {key: [own for own, other in events if other == key] for _, key in events}
    tens = Counter(own // 10 * 10 for own, _ in events)
    return {
        "events": in_order(events),
        "totals": in_order((key, len(own), sum(own)) for key, own in ids.items()),
        "latest": in_order((max(own), key) for key, own in ids.items()),
        "tens": in_order(window for window in tens.items() if window[0] + 10 <= events[-1][0]),
    }


def read_until(process: subprocess.Popen, text: str) -> None:
    assert any(text in line for line in process.stderr), f"it ended without saying {text!r}"


class Faults(unittest.TestCase):
    def setUp(self):
        self.project, self.random, self.events = Project(self, SQL), Random(1), []

    def add_events(self):
        first = len(self.events)
        new = [(first + n, self.random.randint(1, 9)) for n in range(self.random.randint(1, 15))]
        self.events += new
        self.project.add("in", ({"id": own, "key": key} for own, key in new))

    def tables(self) -> dict[str, list[tuple]]:
        return {name: self.project.rows(name) for name in model([])}

    def test_a_killed_run_leaves_each_table_old_or_new(self):
        halfway, unfinished = 0, Counter()
        for kill in range(KILLS):
            old = model(self.events)
            self.add_events()
            new = model(self.events)
            flags = self.random.choice([[], ["--continuous"], ["--full-refresh-all"]])
            process = self.project.start(*flags)
            # A run says a line when it starts, and one before and after each table.
            read_until(process, "refreshing in")
            started = time.monotonic()
            for _ in range(self.random.randrange(2 * len(new) - 1)):
                process.stderr.readline()
            # A share of the time so far suits a build of any speed.
            time.sleep(self.random.random() * (time.monotonic() - started) / 4)
            process.kill()
            process.wait()
            unfinished["--continuous" in flags] += "finished in" not in process.stderr.read()
            found = self.tables()
            for name, rows in found.items():
                self.assertIn(rows, (old[name], new[name]), (kill, name))
            halfway += found not in (old, new)
            # Streams do not follow a table that was rebuilt, so that must be finished.
            self.project.run(*(flag for flag in flags if flag != "--continuous"))
            self.assertEqual(self.tables(), new, kill)
        self.assertGreater(unfinished.total(), KILLS / 2, unfinished)
        self.assertTrue(unfinished[True] and unfinished[False], unfinished)
        self.assertGreater(halfway, KILLS / 5)
        checkpoints = list(self.project.home.glob("storage/**/checkpoint.json"))
        self.assertLessEqual(len(checkpoints), 2 * len(new))

    def test_a_continuous_run_follows_its_input_alone_until_it_is_stopped(self):
        self.add_events()
        process = self.project.start("--continuous")
        read_until(process, "waiting for new rows")
        second = self.project.start()
        self.assertIn("another run", second.communicate(timeout=PATIENCE)[1])
        self.assertEqual(second.returncode, 2)

        self.add_events()
        read_until(process, "events - ")
        process.send_signal(signal.SIGTERM)
        process.communicate(timeout=PATIENCE)
        self.assertEqual(process.returncode, 0)
        self.assertEqual(self.tables(), model(self.events))
