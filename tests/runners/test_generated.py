"""Random pipelines give the same files however they run. PENSTOCK_SEEDS=FIRST:END tries others."""

import json
import os
import shutil
import subprocess
import tempfile
import unittest
from pathlib import Path
from random import Random

from generator import Generator
from harness import PATIENCE, PENSTOCK, SPREAD

SEEDS = range(*map(int, os.environ.get("PENSTOCK_SEEDS", "0:30").split(":")))


def write_project(project: Path, seed: int) -> None:
    (project / "project-config.json").write_text("{}")
    schemas = project / "metadata" / "partition"
    schemas.mkdir(parents=True)
    (schemas / "two.json").write_text(json.dumps({"name": "two", "partitionIDs": ["p", "q"]}))
    Generator(Random(seed), project, "main").write_main()


class Generated(unittest.TestCase):
    def files_of(self, project: Path, *flags: str, **variables: str) -> dict[str, list[str]]:
        run = subprocess.run(
            [PENSTOCK, "run", "main.hpl", *flags],
            cwd=project,
            env={**os.environ, **variables},
            capture_output=True,
            text=True,
            timeout=PATIENCE,
            check=False,
        )
        self.assertEqual(run.returncode, 0, f"with {flags}: {run.stderr}")
        files = {file.name: file.read_text().splitlines() for file in (project / "out").iterdir()}
        shutil.rmtree(project / "out")
        return files

    def assert_same(
        self, project: Path, expected: dict[str, list[str]], *flags: str, **variables: str
    ) -> None:
        """Names the first line that differs, as a diff of long files takes minutes."""
        files = self.files_of(project, *flags, **variables)
        self.assertEqual(files.keys(), expected.keys())
        for name, lines in expected.items():
            for number, (line, wanted) in enumerate(zip(files[name], lines), start=1):
                self.assertEqual(line, wanted, f"{name}:{number} with {flags}")
            self.assertEqual(len(files[name]), len(lines), f"{name} with {flags}")

    def test_threads_spills_the_optimiser_and_tasks_change_no_row_and_no_order(self) -> None:
        for seed in SEEDS:
            with self.subTest(seed=seed), tempfile.TemporaryDirectory() as folder:
                project = Path(folder)
                write_project(project, seed)
                expected = self.files_of(project, "--threads", "1")
                self.assert_same(project, expected, "--threads", "4")
                self.assert_same(project, expected, "--memory", "1MB")
                self.assert_same(project, expected, PENSTOCK_OPTIMISE="off")
                self.assert_same(project, expected, "--runner", "tasks", *SPREAD)

    def test_some_of_those_runs_do_spill(self) -> None:
        def spills(seed: int) -> bool:
            project = Path(self.enterContext(tempfile.TemporaryDirectory()))
            write_project(project, seed)
            command = [PENSTOCK, "run", "main.hpl", "--memory", "1MB"]
            nowhere = {**os.environ, "TMPDIR": str(project / "nowhere")}
            run = subprocess.run(
                command, cwd=project, env=nowhere, capture_output=True, check=False
            )
            return b"nowhere" in run.stderr

        self.assertTrue(any(map(spills, SEEDS)))
