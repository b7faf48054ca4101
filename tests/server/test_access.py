"""Roles, other sites, TLS and requests that are malformed."""

import io
import re
import subprocess
import warnings
import zipfile

from served import ServerTest, chain, wait_until

ROLES = ["viewer", "operator", "deployer", "admin"]


def needed_role(method, path):
    """As the specification's table has it."""
    if path in ("/health", "/visitor"):
        return None
    if path.endswith("/rows"):
        return "operator"
    if path.endswith("/text"):
        return "deployer"
    if path.startswith(("/tokens", "/backup")):
        return "admin"
    if method == "GET" or path == "/session":
        return "viewer"
    return "operator" if "/operations/" in path else "deployer"


def zipped(*entries):
    data = io.BytesIO()
    with warnings.catch_warnings(action="ignore"), zipfile.ZipFile(data, "w") as archive:
        for name, content in entries:
            archive.writestr(name, content)
    return data.getvalue()


class Access(ServerTest):
    def new_token(self, role, *flags):
        return self.cli("token", "create", f"a-{role}", "--role", role, *flags).strip()

    def deploy(self):
        folder = self.sql("one", "CREATE MATERIALIZED VIEW v AS SELECT 1 AS n")
        self.cli("deploy", folder, "--schedule", "on-change", "--wait")

    def test_every_route_with_every_role_and_with_none(self):
        tokens = {
            None: None,
            "wrong": "pst_" + "0" * 64,
            **{own: self.new_token(own) for own in ROLES},
        }
        paths = self.get("/openapi.json")["paths"]
        routes = [(method.upper(), path[3:]) for path, own in paths.items() for method in own]
        self.assertGreater(len(routes), 55)
        for method, path in routes:
            needed = needed_role(method, path)
            for role, token in tokens.items():
                status, _ = self.call(method, re.sub(r"\{\w+\}", "none", path), token=token)
                if needed and role not in ROLES:
                    self.assertEqual(status, 401, (method, path, role))
                elif needed and ROLES.index(role) < ROLES.index(needed):
                    self.assertEqual(status, 403, (method, path, role))
                else:
                    self.assertIn(status, (200, 204, 400, 404), (method, path, role))

    def test_runtime_configuration_needs_a_deployer(self):
        self.deploy()
        path, token = "/pipelines/one/versions/1/operations/trigger", self.new_token("operator")
        answer = self.call("POST", path, {"runtimeConfiguration": "a=b"}, token)
        self.refused(answer, 403, "forbidden", "runtimeConfiguration")
        status, operation = self.call("POST", path, token=token)
        self.assertEqual((status, operation["token"]), (202, "a-operator"))

    def test_tokens_are_hashed_expire_and_can_be_revoked(self):
        brief, lasting = self.new_token("viewer", "--expires-in", "2s"), self.new_token("operator")
        self.assertEqual((self.data / "admin-token").stat().st_mode & 0o777, 0o600)
        stored = b"".join(own.read_bytes() for own in self.data.glob("penstock.db*"))
        self.assertNotIn(lasting.encode(), stored)
        self.assertEqual(self.call("POST", "/session", token=lasting)[0], 204)
        cookie = self.response.getheader("set-cookie")
        self.assertIn("HttpOnly; SameSite=Strict", cookie)
        with_cookie = {"token": None, "headers": {"Cookie": cookie.split(";")[0]}}
        self.assertEqual(
            self.call("GET", "/session", **with_cookie)[1]["token"]["role"], "operator"
        )
        self.cli("token", "delete", "a-operator")
        self.assertEqual(self.call("GET", "/session", **with_cookie)[0], 401)
        wait_until(lambda: self.call("GET", "/jobs", token=brief)[0] == 401, "it expires", 10)
        self.assertIn("last admin", self.cli("token", "delete", "admin", status=2))
        self.assertIn(
            "needs PENSTOCK_TOKEN", self.cli("job", "list", "--server", self.url, status=2)
        )

    def test_other_sites_and_other_addresses(self):
        self.refused(
            self.call("GET", "/health", headers={"Host": "evil.example"}), 403, "wrong_host"
        )
        for origin in ("http://evil.example", "null", "http://127.0.0.1:1"):
            self.refused(
                self.call("POST", "/session", headers={"Origin": origin}), 403, "cross_origin"
            )
        self.assertEqual(self.call("GET", "/jobs", headers={"Origin": self.url})[0], 200)
        self.assertIn("--behind-proxy", self.cli("serve", "--bind", "0.0.0.0", status=2))
        self.assertIn("another server", self.cli("serve", "--port", "0", status=2))

    def test_tls(self):
        new = "req -x509 -newkey rsa:2048 -nodes -keyout key.pem -out cert.pem -subj /CN=test"
        names = "-addext subjectAltName=IP:127.0.0.1 -addext basicConstraints=CA:FALSE"
        subprocess.run(
            f"openssl {new} {names}".split(), cwd=self.home, check=True, capture_output=True
        )
        self.kill()
        self.serve("--tls-cert", self.home / "cert.pem", "--tls-key", self.home / "key.pem")
        self.assertIn("certificate", self.cli("token", "list", status=2))
        self.assertIn("admin", self.cli("token", "list", "--ca-file", "cert.pem"))

    def test_a_repeated_post_gets_the_first_answer(self):
        key = {"Idempotency-Key": "k"}
        first = self.call("POST", "/pipelines", {"name": "once"}, headers=key)
        self.kill()
        self.serve()
        self.assertEqual(self.call("POST", "/pipelines", {"name": "once"}, headers=key), first)
        self.refused(
            self.call("POST", "/pipelines", {"name": "other"}, headers=key), 409, "key_reused"
        )
        self.refused(self.call("POST", "/pipelines", {"name": "once"}), 409, "name_taken", "name")

    def test_a_bad_request_names_its_field_and_changes_nothing(self):
        self.deploy()
        settings = self.version("one")["settings"]
        schedule = "schedulerConfiguration"
        for change, field in [
            ({"templateVersionId": "x"}, "templateVersionId"),
            ({"outputCatalog": "none"}, "outputCatalog"),
            ({"inputCatalogs": {"a": "one"}}, "inputCatalogs"),
            ({"runner": "none"}, "runner"),
            ({"billingTag": "abc"}, "billingTag"),
            ({"runtimeConfiguration": "a=" + "x" * 8193}, "runtimeConfiguration"),
            ({"clusterConfiguration": {"workers": 200}}, "clusterConfiguration.workers"),
            ({"clusterConfiguration": {"workers": -1}}, "clusterConfiguration.workers"),
            ({"clusterConfiguration": {"wokers": 1}}, "clusterConfiguration.wokers"),
            ({schedule: {"type": "stream"}}, f"{schedule}.type"),
            ({schedule: {"type": "cron", "cron": "61 * * * *"}}, f"{schedule}.cron"),
            ({schedule: {"type": "cron", "cron": "0 0 30 2 *"}}, f"{schedule}.cron"),
            (
                {schedule: {"type": "cron", "cron": "0 0 * * *", "timezone": "Mars"}},
                f"{schedule}.timezone",
            ),
        ]:
            self.refused(
                self.call("POST", "/pipelines/one/versions", {**settings, **change}),
                400,
                "invalid",
                field,
            )
        self.refused(self.call("POST", "/pipelines", {}), 400, "invalid", "name")
        self.refused(self.call("POST", "/pipelines", {"name": "../x"}), 400, "invalid", "name")
        self.refused(self.call("POST", "/pipelines", b"{"), 400, "invalid", "body")
        self.refused(
            self.call("POST", "/pipelines", b" " * (1 << 20) + b"{}"), 413, "too_large", "body"
        )
        self.refused(self.call("GET", "/jobs?limit=0"), 400, "invalid", "limit")
        self.refused(
            self.call("POST", "/catalogs", {"name": "c", "location": str(self.data)}),
            400,
            "invalid",
            "location",
        )
        self.assertEqual(self.call("POST", "/pipelines/one/versions", settings)[1]["number"], 2)
        page = self.get("/pipelines/one/versions?limit=1")
        rest = self.get(f"/pipelines/one/versions?cursor={page['next']}")
        self.assertEqual([own["number"] for own in page["items"] + rest["items"]], [2, 1])

    def test_bad_packages(self):
        link = zipfile.ZipInfo("link")
        link.external_attr = 0o120777 << 16
        # Its directory says that the entry has 3 GB.
        large = bytearray(zipped(("a", "x")))
        at = large.index(b"PK\x01\x02") + 24
        large[at : at + 4] = (3_000_000_000).to_bytes(4, "little")
        for content, words in [
            (b"plain text", "no ZIP"),
            (zipped(("../out", "")), "no plain path"),
            (zipped(("/etc/out", "")), "no plain path"),
            (zipped(("a", "1"), ("a", "2")), "two entries"),
            (zipped(("a", ""), ("a/b", "")), "a file and a folder"),
            (zipped((link, "/etc")), "a link"),
            (zipped(("a", "right")).replace(b"right", b"wrong"), "damaged"),
            (bytes(large), "2 GB"),
            (zipped(*((str(n), "") for n in range(20_001))), "20000 entries"),
        ]:
            answer = self.call("POST", "/packages?name=p.zip", content)
            self.refused(answer, 400, "bad_package")
            self.assertIn(words, answer[1]["message"])
        huge = {"Content-Length": "500000001"}
        self.refused(self.call("POST", "/packages?name=p.zip", b"", headers=huge), 413, "too_large")
        self.assertEqual([*(self.data / "packages").iterdir(), *(self.data / "tmp").iterdir()], [])

        files = [("a.hpl", chain("pipeline", ("SplunkInput", {}))), ("b.hpl", "no XML")]
        package = self.call("POST", "/packages?name=p.zip", zipped(*files))[1]["id"]
        self.cli("template", "create", "t")
        for entry, code in [
            ("a.hpl", "unsupported"),
            ("b.hpl", "invalid"),
            ("../a.hpl", "invalid"),
        ]:
            answer = self.call(
                "POST", "/templates/t/versions", {"packageId": package, "entry": entry}
            )
            self.refused(answer, 400, code, "entry")

    def test_schemathesis_finds_no_fault(self):
        self.deploy()
        known = {
            "pipeline": "one",
            "template": "one",
            "catalog": "one",
            "version": "1",
            "number": "0",
        }
        known["job"] = self.jobs("one")[0]["id"]
        values = "".join(f'"path.{name}" = "{value}"\n' for name, value in known.items())
        checks = "not_a_server_error,status_code_conformance,content_type_conformance,response_schema_conformance"
        # The first round is on entities that exist, so it must not delete them.
        for extra, spared in ((values, ["--exclude-method", "DELETE"]), ("", [])):
            settings = f'[parameters]\n"query.follow" = "false"\n{extra}'
            (self.home / "schemathesis.toml").write_text(settings)
            command = [
                *(
                    "schemathesis",
                    "run",
                    f"{self.url}/v1/openapi.json",
                    "--checks",
                    checks,
                    "--seed",
                    "1",
                ),
                *("--header", f"Authorization: Bearer {self.token}", "--max-examples", "10"),
                *("--phases", "coverage,fuzzing" if extra else "fuzzing", *spared),
            ]
            done = subprocess.run(
                command, cwd=self.home, capture_output=True, text=True, check=False
            )
            self.assertEqual(done.returncode, 0, done.stdout[-6000:] + done.stderr)
