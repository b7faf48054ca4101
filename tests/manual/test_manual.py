"""The archive works outside the checkout, and so do the commands in the manual and in `--help`.

A block of shell commands is run unless a comment before it says why not. Its flags are checked anyway.
"""

import os
import re
import shlex
import signal
import subprocess
import tarfile
import tempfile
import unittest
import urllib.request
from contextlib import suppress
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
BLOCK = re.compile(r"(<!--[^\n]*-->\n)?```sh\n(.*?)```", re.DOTALL)
COMMAND = re.compile(r'^ *penstock ((?:"[^"]*"|[^"#&>|\n])*)', re.MULTILINE)
PATIENCE = 120


class Manual(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        folder = cls.enterClassContext(tempfile.TemporaryDirectory())
        command = [ROOT / "scripts/archive", folder, os.environ["PENSTOCK_BIN"]]
        archive = subprocess.check_output(command, text=True).strip()
        with tarfile.open(archive) as members:
            members.extractall(folder)
        cls.home = Path(archive.removesuffix(".tar.gz"))
        cls.pages = [cls.home / "README.md", *sorted(cls.home.glob("docs/*.md"))]

    def start(self, script):
        """In a folder and a home of its own. What it leaves running ends with it."""
        folder = Path(self.enterContext(tempfile.TemporaryDirectory()))
        (folder / "examples").symlink_to(self.home / "examples")
        variables = {"HOME": str(folder), "PATH": f"{self.home}:/usr/bin:/bin"}
        output = self.enterContext((folder / "output").open("w+"))
        shell = subprocess.Popen(
            ["bash", "-euo", "pipefail", "-c", script],
            cwd=folder,
            env=variables,
            stdout=output,
            stderr=output,
            process_group=0,
        )
        self.addCleanup(self.stop, shell)
        return shell, folder / "output"

    def stop(self, shell):
        with suppress(ProcessLookupError):
            os.killpg(shell.pid, signal.SIGKILL)
        shell.wait()

    def output_of(self, script):
        shell, output = self.start(script)
        status = shell.wait(PATIENCE)
        self.stop(shell)
        self.assertEqual(status, 0, f"{script}\n{output.read_text()}")
        return output.read_text()

    def check_flags(self, text):
        lines = COMMAND.findall(text.replace("\\\n", ""))
        for line in lines:
            self.output_of(f"penstock {shlex.join(shlex.split(line))} --help")
        return len(lines)

    def test_the_blocks_of_commands_run(self):
        blocks = [(page, *own) for page in self.pages for own in BLOCK.findall(page.read_text())]
        self.assertGreater(sum(not excuse for _, excuse, _ in blocks), 5)
        for page, excuse, script in blocks:
            with self.subTest(page=page.name, script=script):
                self.check_flags(script)
                if not excuse:
                    self.output_of(script)

    def test_links_lead_somewhere(self):
        for page in self.pages:
            for target, anchor in re.findall(r"\]\((?!\w+:)([^)#]*)#?([^)]*)\)", page.read_text()):
                path = ROOT / page.relative_to(self.home).parent / (target or page.name)
                self.assertTrue(path.exists(), f"{page.name}: {target}")
                if anchor:
                    titles = re.findall(r"^#+ (.*)", path.read_text(), re.MULTILINE)
                    slugs = [
                        re.sub(r"[^\w -]", "", own.lower()).replace(" ", "-") for own in titles
                    ]
                    self.assertIn(anchor, slugs, f"{page.name}: {target}")

    def test_the_example_gives_its_rows(self):
        script = (
            "penstock run examples/orders/orders.hpl -l Error; cat examples/orders/out/revenue.csv"
        )
        self.assertGreater(len(self.output_of(script).splitlines()), 1)

    def test_the_examples_in_the_help_have_real_flags(self):
        overview = self.output_of("penstock --help")
        commands = re.findall(r"^  ([a-z-]+)  ", overview, re.MULTILINE)
        pages = [self.output_of(f"penstock help {own}") for own in commands]
        self.assertGreater(sum(map(self.check_flags, [overview, *pages])), 25)

    def test_bash_completes_commands_and_flags(self):
        for words, wanted in [("pre", "preview"), ("run --thr", "--threads")]:
            script = f"""set +u; source {self.home}/completions/penstock.bash
            COMP_WORDS=(penstock {words}); COMP_CWORD={len(words.split())}
            _penstock penstock "${{COMP_WORDS[-1]}}" "${{COMP_WORDS[-2]}}"; echo "${{COMPREPLY[@]}}" """
            self.assertEqual(self.output_of(script).strip(), wanted)

    def test_the_console_is_included(self):
        command = [self.home / "penstock", "ui", "examples/orders", "--no-open", "--port", "0"]
        with subprocess.Popen(command, cwd=self.home, stdout=subprocess.PIPE, text=True) as console:
            try:
                address = re.match(r"http://[^/]+", console.stdout.readline())[0]
                direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
                page = direct.open(address).read().decode()
                script = re.search(r'src="(/[^"]+\.js)"', page)[1]
                self.assertGreater(len(direct.open(address + script).read()), 10_000)
            finally:
                console.kill()
