"""Starts penstock and servers in a scratch project, and watches what they leave behind."""

import json
import os
import shutil
import subprocess
import tempfile
import time
import unittest
from collections.abc import Callable
from contextlib import ExitStack, suppress
from pathlib import Path

import psutil

HERE = Path(__file__).resolve().parent
PENSTOCK = os.environ["PENSTOCK_BIN"]
PATIENCE = 180
SHOPS = 24
# Rows are shared out even though there are few.
SPREAD = ["--shard-size", "1", "--parallelism", "3"]


def wait_until(condition: Callable[[], object], what: str, seconds: float = PATIENCE) -> None:
    deadline = time.monotonic() + seconds
    while not condition():
        if time.monotonic() > deadline:
            raise AssertionError(f"waited {seconds} s until {what}")
        time.sleep(0.1)


class Command:
    """A process whose descendants can be found even after it has died, by a mark that they inherit."""

    def __init__(self, stack: ExitStack, arguments: list[str], folder: Path, **variables: str):
        self.scratch = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        self.temporary = self.scratch / "tmp"
        self.temporary.mkdir()
        environment = {
            **os.environ,
            "TZ": "Asia/Kolkata",
            "TMPDIR": str(self.temporary),
            **variables,
        }
        with (self.scratch / "out").open("w") as out, (self.scratch / "err").open("w") as err:
            self.process = subprocess.Popen(
                arguments, cwd=folder, env=environment, stdout=out, stderr=err, process_group=0
            )
        stack.callback(self.stop)

    def said(self) -> str:
        return (self.scratch / "err").read_text()

    def await_text(self, text: str, stream: str = "err") -> str:
        read = (self.scratch / stream).read_text
        wait_until(lambda: text in read() or self.process.poll() is not None, f"it says {text!r}")
        assert text in read(), self.said()
        return read()

    def await_address(self) -> list[str]:
        return self.await_text("\n", "out").split()

    def finish(self, status: int = 0) -> str:
        with suppress(subprocess.TimeoutExpired):
            self.process.wait(PATIENCE)
        assert self.process.returncode == status, f"{self.process.returncode}: {self.said()}"
        return self.said()

    def family(self) -> list[psutil.Process]:
        processes = psutil.process_iter(["environ"], ad_value={})
        mark = str(self.temporary)
        return [own for own in processes if (own.info["environ"] or {}).get("TMPDIR") == mark]

    def workers(self) -> list[psutil.Process]:
        """With the processes of their tasks."""
        found = []
        for own in self.family():
            with suppress(psutil.Error):
                if own.pid != self.process.pid and own.exe() == os.path.realpath(PENSTOCK):
                    found.append(own)
        return found

    def listening(self) -> set[tuple[str, int]]:
        ids = {own.pid for own in self.family()}
        sockets = [own for own in psutil.net_connections("tcp") if own.pid in ids]
        return {own.laddr for own in sockets if own.status == psutil.CONN_LISTEN and own.laddr}

    def leftovers(self) -> list[object]:
        return [*self.family(), *self.temporary.iterdir()]

    def stop(self) -> None:
        self.process.terminate()
        with suppress(subprocess.TimeoutExpired):
            self.process.wait(15)
        for own in self.family():
            with suppress(psutil.NoSuchProcess):
                own.kill()
        self.process.wait()


class ProjectTest(unittest.TestCase):
    """Has a project with `totals.hpl`, its input, and the result that it gives embedded."""

    def setUp(self) -> None:
        self.stack = self.enterContext(ExitStack())
        self.project = Path(self.stack.enter_context(tempfile.TemporaryDirectory()))
        for name in ("totals.hpl", "twice.hwf"):
            shutil.copy(HERE / name, self.project)
        (self.project / "project-config.json").write_text("{}")
        rows = (f"shop {n * 7 % SHOPS:02},{n},2026-03-{n % 28 + 1:02}\n" for n in range(600))
        (self.project / "sales.csv").write_text("shop,amount,day\n" + "".join(rows))
        self.output = self.project / "totals.csv"
        self.start("run", "totals.hpl").finish()
        self.embedded = self.output.read_text()
        self.assertIn("\nshop 00,7200,2026-03-17 00:00 +0530\n", self.embedded)
        self.output.unlink()

    def start(self, *arguments: str, **variables: str) -> Command:
        return Command(self.stack, [PENSTOCK, *arguments], self.project, **variables)

    def configure(self, engine: str, **options: str) -> None:
        """Writes the run configuration `cluster`."""
        folder = self.project / "metadata" / "pipeline-run-configuration"
        folder.mkdir(parents=True, exist_ok=True)
        stored = {"name": "cluster", "engineRunConfiguration": {engine: options}}
        (folder / "cluster.json").write_text(json.dumps(stored))

    def assert_as_embedded(self, run: Command) -> str:
        said = run.finish()
        self.assertEqual(self.output.read_text(), self.embedded)
        self.assertEqual(run.leftovers(), [])
        self.output.unlink()
        return said

    def assert_fails(self, run: Command, status: int, *words: str) -> None:
        said = run.finish(status)
        for word in words:
            self.assertIn(word, said)
        self.assertFalse(self.output.exists())
        self.assertEqual(run.leftovers(), [])

    def assert_on_loopback(self, server: Command, at_least: int) -> None:
        sockets = server.listening()
        self.assertGreaterEqual(len(sockets), at_least)
        self.assertLessEqual(
            {host for host, _ in sockets}, {"127.0.0.1", "::ffff:127.0.0.1", "::1"}
        )
