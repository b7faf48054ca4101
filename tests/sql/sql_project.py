"""A SQL project in a scratch folder. Its tables are read with `deltalake`, not through penstock."""

import json
import os
import subprocess
import tempfile
import unittest
from collections.abc import Iterable
from pathlib import Path

from deltalake import DeltaTable

PENSTOCK = os.environ["PENSTOCK_BIN"]
PATIENCE = 120


def in_order(rows: Iterable[tuple]) -> list[tuple]:
    return sorted(rows, key=repr)


def stream(folder: str, schema: str) -> str:
    return f"STREAM read_files('{folder}', format => 'json', schema => '{schema}')"


class Project:
    def __init__(self, test: unittest.TestCase, sql: str):
        self.test, self.files = test, 0
        self.home = Path(test.enterContext(tempfile.TemporaryDirectory())).resolve()
        libraries = "libraries:\n  - glob:\n      include: flows.sql\n"
        spec = f"name: test\nstorage: file://{self.home}/storage\n{libraries}"
        (self.home / "spark-pipeline.yml").write_text(spec)
        (self.home / "flows.sql").write_text(sql)

    def add(self, folder: str, rows: Iterable[dict]) -> None:
        """The file appears whole."""
        self.files += 1
        (self.home / folder).mkdir(exist_ok=True)
        draft = self.home / "draft"
        draft.write_text("".join(json.dumps(row, default=str) + "\n" for row in rows))
        draft.rename(self.home / folder / f"{self.files:04}.json")

    def start(self, *flags: str, warehouse: str = "warehouse") -> subprocess.Popen:
        command = [PENSTOCK, "run", self.home, "--warehouse", self.home / warehouse, *flags]
        environment = {**os.environ, "TZ": "UTC"}
        process = subprocess.Popen(command, env=environment, stderr=subprocess.PIPE, text=True)
        self.test.enterContext(process)
        self.test.addCleanup(process.kill)
        return process

    def run(self, *flags: str, warehouse: str = "warehouse") -> dict[str, dict]:
        """Returns what the metrics say of each dataset."""
        metrics = self.home / "metrics.json"
        process = self.start("--metrics", str(metrics), *flags, warehouse=warehouse)
        _, said = process.communicate(timeout=PATIENCE)
        self.test.assertEqual(process.returncode, 0, said)
        return {dataset["name"]: dataset for dataset in json.loads(metrics.read_text())["datasets"]}

    def rows(self, table: str, warehouse: str = "warehouse") -> list[tuple]:
        path = self.home / warehouse / "default.db" / table
        if not any(path.glob("_delta_log/*.json")):
            return []
        rows = DeltaTable(path).to_pyarrow_dataset().to_table().to_pylist()
        return in_order(tuple(row.values()) for row in rows)
