"""What each release has stored opens, and its streams go on from their state."""

import tarfile
import time
import unittest

from stored import HERE, HOME, arrive, empty_home, penstock, running, serving

LATER = [(1, "d", "02:30", 8), (2, "b", "03:05", 16)]
HOURS = ["1,1.00", "2,14.50"]


def rows(query):
    return penstock("sql", "--format", "csv", query).splitlines()[1:]


class Stored(unittest.TestCase):
    def each_release(self, check):
        recordings = sorted(HERE.glob("*.tar.xz"))
        self.assertTrue(recordings)
        for recording in recordings:
            with self.subTest(recording.name), empty_home(), tarfile.open(recording) as archive:
                archive.extractall(HOME)
                check()

    def go_on(self, project):
        """Only the checkpoint still knows the first rows."""
        (HOME / project / "in/first.json").unlink()
        arrive(project, "later", *LATER)

    def test_the_warehouse(self):
        def check():
            self.assertEqual(rows("SELECT name FROM kept.large ORDER BY 1"), ["b", "c"])
            self.assertEqual(rows("SELECT sum(id) FROM kept.outside"), ["4"])
            penstock("sql", "INSERT INTO kept.parts VALUES (100, 1)")
            parts = "SELECT part, sum(id) FROM kept.parts {} GROUP BY 1 ORDER BY 1".format
            self.assertEqual(rows(parts("")), ["0,212", "1,104"])
            self.assertEqual(rows(parts("VERSION AS OF 1")), ["0,12", "1,4"])

        self.each_release(check)

    def test_the_checkpoints_of_sql_flows(self):
        def check():
            penstock("run", "local")
            self.assertEqual(rows("SELECT count(*) FROM events"), ["3"])
            self.go_on("local")
            penstock("run", "local")
            self.assertEqual(rows("FROM hours ORDER BY 1"), HOURS)
            self.assertEqual(rows("FROM totals ORDER BY 1"), ["1,13.00", "2,18.50"])
            history = rows("SELECT name, __END_AT IS NULL FROM names WHERE id = 1 ORDER BY 1")
            self.assertEqual(history, ["a,false", "c,false", "d,true"])

        self.each_release(check)

    def test_the_checkpoint_of_a_hop_stream(self):
        def check():
            """A new session would never end, so any file has the rows that were held."""
            deadline = time.monotonic() + 60
            with running("run", "hop/ticks.hpl"):
                while not (files := list(HOME.glob("out/w*"))) and time.monotonic() < deadline:
                    time.sleep(0.1)
            self.assertEqual(len(files), 1)
            self.assertGreater(len(files[0].read_text().splitlines()), 5)

        self.each_release(check)

    def check_server(self):
        with serving():
            self.assertIn("reader", penstock("token", "list"))
            self.assertIn("completed", penstock("job", "list"))
            self.go_on("deployed")
            penstock("version", "trigger", "deployed", "--wait")
        hours = f"FROM delta.`{HOME}/server/catalogs/deployed/hours` ORDER BY 1"
        self.assertEqual(rows(hours), HOURS)

    def test_the_server(self):
        self.each_release(self.check_server)

    def test_a_backup(self):
        def check():
            (HOME / "server").rename(HOME / "lost")
            penstock("restore", "backup.zip")
            (HOME / "lost/catalogs").rename(HOME / "server/catalogs")
            self.check_server()

        self.each_release(check)
