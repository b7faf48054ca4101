"""The routes of `penstock ui`, without a browser."""

import os
import signal
import subprocess

import psutil
from served import PENSTOCK, ServerTest, chain, shell, wait_until


class Ui(ServerTest):
    def serve(self):
        self.server = subprocess.Popen(
            [PENSTOCK, "ui", self.home, "--no-open", "--port", "0"],
            env=self.environment,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            text=True,
            start_new_session=True,
        )
        with self.server.stdout as out:
            self.url, self.token = out.readline().strip().split("?token=")

    def sign_in(self):
        self.assertEqual(self.call("POST", "/session")[0], 204)
        self.token = self.response.getheader("set-cookie").split(";")[0].split("=")[1]

    def test_the_printed_token_only_signs_in_and_only_once(self):
        printed = self.token
        self.refused(self.call("GET", "/project"), 401, "unauthenticated")
        self.assertEqual(self.get("/visitor")["token"]["name"], "owner")
        self.sign_in()
        self.assertEqual(self.get("/project")["files"], [])
        self.refused(self.call("POST", "/session", token=printed), 401, "unauthenticated")

    def test_a_link_opens_only_a_definition(self):
        (self.home / ".env").write_text("KEY=sesame")
        (self.home / "own.sql").write_text("SELECT 1")
        (self.home / "keys.sql").symlink_to(".env")
        (self.home / "same.sql").symlink_to("own.sql")
        self.sign_in()
        self.refused(self.call("GET", "/project/file?path=keys.sql"), 400, "invalid", "path")
        saving = {"path": "keys.sql", "content": {"text": ""}, "revision": ""}
        self.refused(self.call("PUT", "/project/file", saving), 400, "invalid", "path")
        self.assertEqual(self.get("/project/file?path=same.sql")["content"], {"text": "SELECT 1"})

    def test_what_could_not_be_opened_again_is_not_saved(self):
        (self.home / "own.sql").write_text("SELECT 1")
        self.sign_in()
        revision = self.get("/project/file?path=own.sql")["revision"]
        saving = {"path": "own.sql", "content": {"text": " " * 8_000_001}, "revision": revision}
        self.refused(self.call("PUT", "/project/file", saving), 413, "too_large")
        self.assertEqual((self.home / "own.sql").read_text(), "SELECT 1")

    def test_a_drawing_replaces_a_file_that_a_merge_broke(self):
        file, route = self.home / "main.hwf", "/project/file?path=main.hwf"
        file.write_text(chain("workflow", shell("true")))
        self.sign_in()
        drawing = self.get(route)["content"]
        file.write_text("<<<<<<< ours\n" + file.read_text())
        saving = {"path": "main.hwf", "content": drawing, "revision": self.get(route)["revision"]}
        self.assertEqual(self.call("PUT", "/project/file", saving)[0], 200)
        self.assertEqual(self.get(route)["content"], drawing)

    def test_a_null_character_in_a_setup_is_refused(self):
        (self.home / "own.sql").write_text("SELECT 1")
        self.sign_in()
        start = {"path": "own.sql", "setup": {"environment": "a\0"}}
        self.refused(self.call("POST", "/project/runs", start), 400, "invalid", "setup")

    def test_ctrl_c_lets_a_run_stop_its_programs(self):
        mark = self.home / "pid"
        script = f"echo $$ > {mark}; exec sleep 60"
        (self.home / "main.hwf").write_text(chain("workflow", shell(script)))
        self.sign_in()
        self.assertEqual(self.call("POST", "/project/runs", {"path": "main.hwf"})[0], 201)
        program = int(wait_until(lambda: mark.exists() and mark.read_text(), "the script runs"))
        os.killpg(self.server.pid, signal.SIGINT)
        wait_until(lambda: not psutil.pid_exists(program), "the script is stopped", 20)
