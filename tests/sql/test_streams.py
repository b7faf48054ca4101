"""Streams give what a simple model does, however their rows are dealt out over runs."""

import json
import unittest
from collections import Counter
from datetime import UTC, datetime, timedelta
from itertools import groupby
from random import Random

from sql_project import Project, in_order, stream

CHANGES = "id INT, name STRING, visits INT, gone BOOLEAN, seq INT"
CDC = """CREATE STREAMING TABLE {0};
CREATE FLOW {0}_changes AS AUTO CDC INTO {0} FROM STREAM(changes) KEYS (id)
APPLY AS DELETE WHEN gone SEQUENCE BY seq COLUMNS * EXCEPT (gone, seq) {1};
"""
START = datetime(2026, 1, 1, tzinfo=UTC)
CLOSING_MINUTE = 1000
# On a cluster, rows are shared out even though there are few.
PLACES = [[], ["--threads", "1"], ["--runner", "tasks", "--shard-size", "1", "--parallelism", "2"]]


def history(changes: list[dict], tracked: list[str]) -> list[tuple]:
    versions = []
    ordered = sorted(changes, key=lambda change: (change["id"], change["seq"]))
    for key, own in groupby(ordered, key=lambda change: change["id"]):
        current = None
        for change in own:
            stays = current and not change["gone"] and all(current[c] == change[c] for c in tracked)
            if stays:
                current.update(change)
                continue
            if current:
                current["end"] = change["seq"]
            current = None if change["gone"] else {**change, "start": change["seq"], "end": None}
            versions += [(key, current)] if current else []
    return in_order((key, v["name"], v["visits"], v["start"], v["end"]) for key, v in versions)


class Cdc(unittest.TestCase):
    def test_changes_may_arrive_in_any_order(self):
        sql = f"CREATE TEMPORARY VIEW changes AS SELECT * FROM {stream('in', CHANGES)};"
        sql += CDC.format("latest", "") + CDC.format("every", "STORED AS SCD TYPE 2")
        sql += CDC.format("named", "STORED AS SCD TYPE 2 TRACK HISTORY ON * EXCEPT (visits)")
        for seed in range(2):
            random, project, seen = Random(seed), Project(self, sql), []
            changes = [
                {
                    "id": random.randint(1, 6),
                    "name": random.choice(["a", "b", None]),
                    "visits": random.randint(0, 1),
                    "gone": random.random() < 0.2,
                    "seq": seq,
                }
                for seq in range(60)
            ]
            # Some are delivered twice.
            changes += random.sample(changes, 10)
            random.shuffle(changes)
            for run, first in enumerate(range(0, len(changes), 14)):
                seen += changes[first : first + 14]
                project.add("in", changes[first : first + 14])
                project.run(*PLACES[2 if (seed, run) == (0, 2) else run % 2])
                every = history(seen, ["name", "visits"])
                self.assertEqual(project.rows("every"), every, seed)
                self.assertEqual(project.rows("named"), history(seen, ["name"]), seed)
                self.assertEqual(project.rows("latest"), [v[:3] for v in every if v[4] is None])


def timed(folder: str) -> str:
    rows = f"{stream(folder, 'id INT, key INT, minute INT, at TIMESTAMP')}"
    return f"CREATE TEMPORARY VIEW {folder} AS SELECT * FROM {rows};"


def watermarked(view: str) -> str:
    return f"STREAM({view}) WATERMARK at DELAY OF INTERVAL 10 MINUTES AS {view}"


def joined(name: str, kind: str, columns: str = "l.id AS a, r.id AS b") -> str:
    near = "r.at >= l.at AND r.at <= l.at + INTERVAL 4 MINUTES"
    tables = f"{watermarked('l')} {kind} JOIN {watermarked('r')} ON l.key = r.key AND {near}"
    return f"CREATE STREAMING TABLE {name} AS SELECT {columns} FROM {tables};"


class Watermarks(unittest.TestCase):
    def test_rows_that_are_in_time_give_the_result_of_a_batch(self):
        sql = timed("l") + timed("r") + joined("both", "INNER") + joined("lefts", "LEFT")
        sql += joined("rights", "RIGHT") + joined("either", "FULL") + joined("met", "SEMI", "l.id")
        sql += f"""
            CREATE STREAMING TABLE sliding AS SELECT key, minute(window.start) AS m, count(*) AS n
            FROM {watermarked("l")} GROUP BY key, window(at, '6 minutes', '3 minutes');
            CREATE STREAMING TABLE visits AS SELECT key, min(minute) AS m, count(*) AS n
            FROM {watermarked("l")} GROUP BY key, session_window(at, '150 seconds');"""
        random, project, seen = Random(7), Project(self, sql), {"l": [], "r": []}

        def event(minute: int, key: int) -> dict:
            at = START + timedelta(minutes=minute)
            return {"id": random.getrandbits(30), "key": key, "minute": minute, "at": at}

        for run in range(4):
            for side, rows in seen.items():
                minutes = [8 * run + random.randint(6, 21) for _ in range(12)]
                new = [event(minute, random.randint(1, 4)) for minute in minutes]
                rows += new
                project.add(side, new)
            project.run(*PLACES[2 if run == 2 else run % 2])
        project.add("l", [event(CLOSING_MINUTE, 8)])
        project.add("r", [event(CLOSING_MINUTE, 9)])
        report = project.run()
        self.assertEqual({dataset["late_rows"] for dataset in report.values()}, {0})

        pairs = [
            (a["id"], b["id"])
            for a in seen["l"]
            for b in seen["r"]
            if a["key"] == b["key"] and 0 <= b["minute"] - a["minute"] <= 4
        ]
        met = [{pair[side] for pair in pairs} for side in (0, 1)]
        lefts = [(a["id"], None) for a in seen["l"] if a["id"] not in met[0]]
        rights = [(None, b["id"]) for b in seen["r"] if b["id"] not in met[1]]
        self.assertTrue(pairs and lefts and rights)
        self.assertEqual(project.rows("both"), in_order(pairs))
        self.assertEqual(project.rows("lefts"), in_order(pairs + lefts))
        self.assertEqual(project.rows("rights"), in_order(pairs + rights))
        self.assertEqual(project.rows("either"), in_order(pairs + lefts + rights))
        self.assertEqual(project.rows("met"), in_order((own,) for own in met[0]))

        times = sorted((row["key"], row["minute"]) for row in seen["l"])
        windows = Counter((key, at // 3 * 3 - back) for key, at in times for back in (0, 3))
        self.assertEqual(project.rows("sliding"), in_order((*w, n) for w, n in windows.items()))
        visits, last = Counter(), (None, 0)
        for key, at in times:
            if key != last[0] or at - last[1] > 2:
                visit = (key, at)
            visits[visit] += 1
            last = (key, at)
        self.assertEqual(project.rows("visits"), in_order((*v, n) for v, n in visits.items()))

        # The watermark has passed all rows but the last of each stream.
        for checkpoint in project.home.glob("storage/**/checkpoint.json"):
            state = json.loads(checkpoint.read_text())["state"].values()
            self.assertLessEqual(sum(file["rows"] for files in state for file in files), 2)
