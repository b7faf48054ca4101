"""Servers on loopback for the cases. Each prints its port, and ends with its standard input.

http [ssl]            Notes each request in out/requests.txt, and answers by the path: see Web.
smtp [starttls|ssl]   Notes each mail and login in out/mail.txt. The password is "open sesame".
s3                    SeaweedFS, with the key "tester" and the secret "open-sesame". Its bucket
                      "data" starts with the files that are in the folder bucket/.

With encryption, the self-signed certificate is written to cert.pem.
"""

import asyncio
import atexit
import base64
import email
import email.policy
import http.server
import io
import json
import logging
import pathlib
import socket
import ssl
import subprocess
import sys
import tempfile
import threading
import time
import urllib.parse
import urllib.request
import warnings
import zipfile

HOST = "127.0.0.1"


def note(name, lines):
    with open(f"out/{name}.txt", "a", encoding="utf-8") as file:
        file.writelines(line.rstrip() + "\n" for line in lines)


def tls_context():
    command = (
        "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=test"
        f" -addext subjectAltName=IP:{HOST} -addext basicConstraints=CA:FALSE"
        " -keyout key.pem -out cert.pem"
    )
    subprocess.run(command.split(), check=True, capture_output=True)
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain("cert.pem", "key.pem")
    return context


class Web(http.server.BaseHTTPRequestHandler):
    """/missing is a 404, /moved a redirect, /cut breaks off and /silent never answers."""

    def do_GET(self):
        path = self.path.replace(f":{self.server.server_port}", "")
        lines = [f"{self.command} {path}"]
        for name, value in sorted((name.lower(), value) for name, value in self.headers.items()):
            if value.startswith("Basic "):
                lines.append(f"{name}: {base64.b64decode(value[6:]).decode()}")
            elif name.startswith("x-"):
                lines.append(f"{name}: {value}")
        sent = self.rfile.read(int(self.headers.get("content-length", 0)))
        note("requests", lines + sent.decode().splitlines())
        route = path.split("?")[0]
        if route == "/silent":
            threading.Event().wait()
        reply = f"réponse {route}\n".encode("latin-1" if route == "/latin" else "utf-8")
        self.send_response({"/missing": 404, "/moved": 302}.get(route, 200))
        self.send_header("Location", "/new")
        self.send_header("Content-Length", len(reply) + (route == "/cut"))
        if route == "/latin":
            self.send_header("Content-Type", "text/plain; charset=ISO-8859-1")
        self.end_headers()
        self.wfile.write(reply)

    do_POST = do_GET

    def log_message(self, *_):
        pass


def serve_http(options):
    server = http.server.ThreadingHTTPServer((HOST, 0), Web)
    if "ssl" in options:
        server.socket = tls_context().wrap_socket(server.socket, server_side=True)
    return server.server_port, server.serve_forever


def describe(part):
    yield " ".join(filter(None, ["*", part.get_content_type(), part.get_filename(), part["content-id"]]))
    content = part.get_payload(decode=True)
    if part.get_content_type() == "application/zip":
        yield from zipfile.ZipFile(io.BytesIO(content)).namelist()
    else:
        yield from content.decode().strip().splitlines()


class Inbox:
    async def handle_DATA(self, _server, _session, envelope):
        mail = email.message_from_bytes(envelope.content, policy=email.policy.default)
        routine = {"date", "message-id", "mime-version", "content-type"}
        lines = [f"{envelope.mail_from} -> {' '.join(envelope.rcpt_tos)}"]
        lines += sorted(f"{name}: {value}" for name, value in mail.items() if name.lower() not in routine)
        lines += [line for part in mail.walk() if not part.is_multipart() for line in describe(part)]
        note("mail", lines)
        return "250 OK"


def serve_smtp(options):
    from aiosmtpd.smtp import SMTP, AuthResult

    def log_in(_server, _session, _envelope, _mechanism, login):
        note("mail", [f"login {login.login.decode()}"])
        return AuthResult(success=login.password == b"open sesame", handled=False)

    logging.disable()
    warnings.simplefilter("ignore")
    context = tls_context() if options else None
    starttls = context if "starttls" in options else None
    loop = asyncio.new_event_loop()

    def session():
        settings = {"tls_context": starttls, "require_starttls": bool(starttls), "auth_require_tls": False}
        return SMTP(Inbox(), hostname="localhost", authenticator=log_in, loop=loop, **settings)

    server = loop.run_until_complete(loop.create_server(session, HOST, 0, ssl=None if starttls else context))
    return server.sockets[0].getsockname()[1], loop.run_forever


def free_ports(names):
    held = {name: socket.create_server((HOST, 0)) for name in names}
    ports = {name: listener.getsockname()[1] for name, listener in held.items()}
    for listener in held.values():
        listener.close()
    return ports


def when_ready(server, action):
    deadline = time.monotonic() + 120
    while True:
        try:
            return action().close()
        except OSError:
            if server.poll() is not None or time.monotonic() > deadline:
                raise
            time.sleep(0.1)


def serve_s3(_options):
    home = tempfile.TemporaryDirectory()
    credentials = [{"accessKey": "tester", "secretKey": "open-sesame"}]
    identity = {"name": "tester", "credentials": credentials, "actions": ["Admin"]}
    pathlib.Path(home.name, "s3.json").write_text(json.dumps({"identities": [identity]}))
    parts = ["master", "volume", "filer", "s3"]
    ports = free_ports(f"{part}.port{kind}" for part in parts for kind in ["", ".grpc"])
    command = (
        f"weed -logdir=. server -dir=. -ip={HOST} -ip.bind={HOST} -master.peers=none"
        " -master.telemetry=false -master.volumeSizeLimitMB=256 -volume.max=32 -volume.minFreeSpace=0"
        " -filer.localSocket=filer.sock -s3 -s3.config=s3.json -s3.localSocket=s3.sock -s3.port.iceberg=0"
    ).split() + [f"-{name}={port}" for name, port in ports.items()]
    server = subprocess.Popen(command, cwd=home.name, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)

    def stop():
        server.kill()
        server.wait()
        home.cleanup()
        for port in ports.values():
            for leftover in pathlib.Path("/tmp").glob(f"seaweedfs-*-{port}.sock"):
                leftover.unlink()

    def send(method, name, content=None):
        url = f"http://{HOST}:{ports['filer.port']}/buckets/data/{urllib.parse.quote(name)}"
        direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
        when_ready(server, lambda: direct.open(urllib.request.Request(url, content, method=method), timeout=30))

    atexit.register(stop)
    for part in parts:
        when_ready(server, lambda port=ports[f"{part}.port"]: socket.create_connection((HOST, port)))
    # The first object makes the bucket.
    send("PUT", "first", b"1")
    send("DELETE", "first")
    for file in filter(pathlib.Path.is_file, pathlib.Path("bucket").rglob("*")):
        send("PUT", str(file.relative_to("bucket")), file.read_bytes())
    return ports["s3.port"], lambda: None


port, serve = {"http": serve_http, "s3": serve_s3, "smtp": serve_smtp}[sys.argv[1]](sys.argv[2:])
threading.Thread(target=serve, daemon=True).start()
print(port, flush=True)
sys.stdin.read()
