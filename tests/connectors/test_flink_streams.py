"""Hop streams on real Flink."""

import os
import signal
import subprocess
import time
from collections import Counter
from pathlib import Path

import psutil
from support import Project, produce, topic
from test_hop_streams import COUNT, FILES, TIMED, consume, event, window

PATIENCE = 60
CLUSTER = Path(__file__).resolve().parents[2] / "scripts/flink-cluster"


def counted(events):
    counts = Counter((second // 60 * 60, key) for second, key in events)
    return sorted(
        f"{time.strftime('%Y/%m/%d %T', time.gmtime(start))}.000,{key},{n}"
        for (start, key), n in counts.items()
    )


class OnFlink(Project):
    def setUp(self):
        super().setUp()
        self.run_configuration("BeamFlinkPipelineEngine", {"flinkCheckpointingInterval": "1000"})

    def checkpoint(self):
        found = self.home.glob(".penstock/streams/main.hpl/flink/checkpoints/*/chk-*/_metadata")
        return max((int(path.parent.name[4:]) for path in found), default=0)

    def await_checkpoint(self):
        wanted = self.checkpoint() + 2
        self.until(lambda: self.checkpoint() >= wanted, True, PATIENCE)

    def test_windows_outlast_a_task_manager_and_the_command(self):
        cluster = subprocess.Popen(
            [CLUSTER], stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True
        )
        self.enterContext(cluster)
        self.addCleanup(cluster.terminate)
        master, *task_managers = cluster.stdout.readline().split()
        name, events = topic(2), []
        self.pipeline(consume(name), *TIMED, window(), COUNT, FILES)
        flags = ["-r", "chosen", "--runner", "flink", "--master", master, "--parallelism", "2"]

        def send_until(end):
            """The last window stays open, so Flink holds its rows."""
            first = events[-1][0] + 1 if events else 0
            new = [(second, self.random.randrange(3)) for second in range(first, end)]
            events.extend(new)
            produce(name, [event(*own) for own in new])
            closed = counted(own for own in events if own[0] < end // 60 * 60)
            self.until(self.lines, closed, PATIENCE)
            self.await_checkpoint()

        run = self.start("run", "main.hpl", *flags)
        send_until(150)
        busy = next(own for own in task_managers if psutil.Process(int(own)).children())
        os.kill(int(busy), signal.SIGKILL)
        send_until(330)
        run.send_signal(signal.SIGINT)
        self.assertEqual(run.wait(), 130, self.logged())
        refused = self.penstock("run", "main.hpl", "--runner", "embedded", status=2)
        self.assertIn("has run on Flink", refused.stderr)

        run = self.start("run", "main.hpl", *flags)
        send_until(510)
        produce(name, [b"\xff"])
        self.assertEqual(run.wait(PATIENCE), 1)
        self.assertIn(f"topic {name}, partition 0, offset 510", self.logged())

    def test_sessions_merge_over_batches_and_late_rows_make_a_pane(self):
        name = topic()
        sessions = window(window_type="Session", allowed_lateness=1000)
        self.pipeline(consume(name), *TIMED, sessions, COUNT, FILES)
        produce(name, [event(0, 1), event(0, 2)])
        self.start("run", "main.hpl", "-r", "chosen")
        self.await_checkpoint()
        produce(name, [event(50, 1), event(500, 3)])
        first = ["1970/01/01 00:00:00.000,1,2", "1970/01/01 00:00:00.000,2,1"]
        self.until(self.lines, first, PATIENCE)
        produce(name, [event(200, 4)])
        self.until(self.lines, [*first, "1970/01/01 00:03:20.000,4,1"], PATIENCE)

    def test_generated_rows_fill_windows_by_the_clock(self):
        ticks = {"never_ending": "Y", "interval_in_ms": 50, "row_time_field": "now"}
        self.pipeline(("RowGenerator", ticks), window(duration=1), FILES)
        self.start("run", "main.hpl", "-r", "chosen")
        self.until(lambda: len(list(self.home.glob("out/w*"))) >= 3, True, PATIENCE)
        self.assertEqual(len(set(self.lines())), len(self.lines()))
