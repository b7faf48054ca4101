#!/usr/bin/env python3
"""Times the console's first view of a 300-node graph and of 10,000 jobs.

Needs playwright and psutil, and Chromium on PATH.
"""

import argparse
import shutil
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path
from urllib.parse import urljoin, urlsplit

from control_plane import add_past_jobs, deploy, serving
from playwright.sync_api import Browser, sync_playwright

NODES = 300
JOBS = 10_000
RUNS = 9
LIMIT_MS = 1000

# The time from the start of the navigation to the frame after `count` elements match.
WATCH = """
const look = () => document.querySelectorAll(%r).length < %d
  ? requestAnimationFrame(look)
  : requestAnimationFrame(() => { window.shownAt = performance.now(); });
look();
"""


def chain() -> str:
    """Rows of twenty transforms, each of which adds a field."""
    nodes, hops = "", ""
    for number in range(NODES):
        row, column = divmod(number, 20)
        place = f"<xloc>{96 + 128 * column}</xloc><yloc>{96 + 112 * row}</yloc>"
        kind = "Constant" if column else "RowGenerator"
        field = f"<name>f{number}</name><type>Integer</type><nullif>1</nullif>"
        nodes += f"<transform><name>step {number}</name><type>{kind}</type><limit>1</limit>"
        nodes += f"<fields><field>{field}</field></fields><GUI>{place}</GUI></transform>\n"
        if column:
            hops += f"<hop><from>step {number - 1}</from><to>step {number}</to></hop>\n"
    return f"<pipeline><order>{hops}</order>{nodes}</pipeline>"


def time_view(browser: Browser, url: str, token: str, mark: str, count: int) -> float:
    """Each run has an empty cache."""
    with browser.new_context() as context:
        headers = {"Authorization": f"Bearer {token}"}
        context.request.post(urljoin(url, "/v1/session"), headers=headers)
        session = context.storage_state()
    times: list[float] = []
    for _ in range(RUNS):
        with browser.new_context(storage_state=session) as context:
            page = context.new_page()
            page.set_viewport_size({"width": 1440, "height": 900})
            page.add_init_script(WATCH % (mark, count))
            # A new window keeps the browser itself busy for a moment.
            page.wait_for_timeout(1500)
            page.goto(url)
            times.append(page.wait_for_function("() => window.shownAt", polling=250).json_value())
    print(
        f"{urlsplit(url).path}: median {statistics.median(times):.0f} ms, slowest {max(times):.0f} ms"
    )
    return statistics.median(times)


def time_graph(browser: Browser, penstock: str, home: Path) -> float:
    (home / "large.hpl").write_text(chain())
    command = [penstock, "ui", str(home / "large.hpl"), "--no-open", "--port", "0"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        try:
            assert process.stdout
            url, token = process.stdout.readline().strip().split("&token=")
            return time_view(browser, url, token, ".tile, .hop", 2 * NODES - NODES // 20)
        finally:
            process.terminate()


def time_jobs(browser: Browser, penstock: str, home: Path) -> float:
    data = home / "data"
    with serving(penstock, data):
        deploy(penstock, home, "source", None, "now")
    add_past_jobs(data, JOBS)
    with serving(penstock, data) as server:
        url = f"http://{server.connection.host}:{server.connection.port}/jobs"
        token = (data / "admin-token").read_text().strip()
        return time_view(browser, url, token, "tr[aria-rowindex]", 20)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--penstock", required=True)
    penstock = parser.parse_args().penstock
    with sync_playwright() as playwright, tempfile.TemporaryDirectory() as home:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        medians = [measure(browser, penstock, Path(home)) for measure in (time_graph, time_jobs)]
    sys.exit(max(medians) > LIMIT_MS)


if __name__ == "__main__":
    main()
