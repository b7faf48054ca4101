"""Runs penstock in a scratch folder, under caps on memory and time, and never as root."""

import os
import pwd
import resource
import signal
import subprocess
import tempfile
import time
import unittest
from dataclasses import dataclass
from pathlib import Path

PENSTOCK = os.environ["PENSTOCK_BIN"]
MIB = 1 << 20
# Stacks and the allocator's reserves count as address space, so resident memory is checked too.
ADDRESS_SPACE = 4096 * MIB
RESIDENT = 700 * MIB
CPU_SECONDS = 30
PATIENCE = 180


@dataclass
class Ended:
    status: int
    stdout: str
    stderr: str

    @property
    def errors(self) -> list[str]:
        return [line for line in self.stderr.splitlines() if line.startswith("error:")]


class Capped(unittest.TestCase):
    def setUp(self):
        self.home = Path(self.enterContext(tempfile.TemporaryDirectory())).resolve()
        self.stdout = self.enterContext(tempfile.TemporaryFile("w+"))
        # Another user may not reach the folder of the binary, but can run it by its descriptor.
        self.binary = self.enterContext(open(PENSTOCK, "rb")).fileno()
        self.user = pwd.getpwnam("nobody") if os.geteuid() == 0 else None
        (self.home / "tmp").mkdir()

    def write(self, name: str, content: str | bytes) -> str:
        path = self.home / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return str(path)

    def files(self) -> set[str]:
        return {str(path.relative_to(self.home)) for path in self.home.rglob("*")}

    def start(
        self, *arguments: str, stdout=None, caps=None, hangup=signal.SIG_DFL
    ) -> subprocess.Popen:
        limits = {
            resource.RLIMIT_AS: ADDRESS_SPACE,
            resource.RLIMIT_CPU: CPU_SECONDS,
            resource.RLIMIT_CORE: 0,
            **(caps or {}),
        }

        def confine():
            signal.alarm(PATIENCE)
            signal.signal(signal.SIGHUP, hangup)
            for kind, most in limits.items():
                resource.setrlimit(kind, (most, most))

        identity = {}
        if self.user:
            identity = {"user": self.user.pw_uid, "group": self.user.pw_gid, "extra_groups": []}
            for path in [self.home, *self.home.rglob("*")]:
                os.chown(path, self.user.pw_uid, self.user.pw_gid)
        self.stdout.seek(0)
        self.stdout.truncate()
        process = subprocess.Popen(
            ["penstock", *arguments],
            executable=f"/proc/self/fd/{self.binary}",
            pass_fds=[self.binary],
            cwd=self.home,
            env={"HOME": self.home, "TMPDIR": self.home / "tmp", "PATH": os.defpath, "TZ": "UTC"},
            stdin=subprocess.DEVNULL,
            stdout=self.stdout if stdout is None else stdout,
            stderr=subprocess.PIPE,
            text=True,
            preexec_fn=confine,  # noqa: PLW1509 (the tests have no threads)
            **identity,
        )
        self.enterContext(process)
        self.addCleanup(process.kill)
        return process

    def finish(self, process: subprocess.Popen, resident: int = RESIDENT) -> Ended:
        said = process.stderr.read()
        _, status, usage = os.wait4(process.pid, 0)
        process.returncode = os.waitstatus_to_exitcode(status)
        self.assertLess(usage.ru_maxrss << 10, resident, said[-2000:])
        self.stdout.seek(0)
        return Ended(process.returncode, self.stdout.read(), said)

    def penstock(self, *arguments: str, resident: int = RESIDENT, **how) -> Ended:
        return self.finish(self.start(*arguments, **how), resident)

    def sql(self, text: str, *flags: str, **how) -> Ended:
        return self.penstock("sql", "-f", self.write("q.sql", text), "--threads=2", *flags, **how)

    def hop(self, definition: str, *flags: str, **how) -> Ended:
        name = "main.hwf" if definition.startswith("<workflow>") else "main.hpl"
        return self.penstock("run", self.write(name, definition), "--threads=2", *flags, **how)

    def wait_for(self, pattern: str, process: subprocess.Popen) -> None:
        while not any(self.home.glob(pattern)):
            self.assertIsNone(process.poll(), f"it ended before {pattern} was there")
            time.sleep(0.01)

    def assert_succeeds(self, ended: Ended) -> str:
        self.assertEqual(ended.status, 0, ended.stderr[-2000:])
        return ended.stdout

    def assert_fails(self, ended: Ended, status: int, cause: str) -> None:
        """With one short line that names the cause."""
        self.assertEqual((ended.status, len(ended.errors)), (status, 1), ended.stderr[-2000:])
        self.assertIn(cause, ended.errors[0])
        self.assertLess(len(ended.errors[0]), 600)
