"""The manual's commands are run as they are printed."""

import gzip
import json
import os
import re
import shutil
import subprocess
import sys
from contextlib import suppress
from datetime import datetime
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path
from threading import Thread
from urllib.parse import parse_qs, urlsplit

import polars as pl
import pytest
from typer.main import get_command
from websockets.exceptions import ConnectionClosed
from websockets.sync.server import serve

from hustings.cli import app
from hustings.simulation import Scenario, simulate

ROOT = Path(__file__).parents[2]
README, TUTORIAL = ((ROOT / page).read_text() for page in ("README.md", "docs/tutorial.md"))


def shell(text):
    return "".join(re.findall(r"```sh\n(.*?)```", text, re.DOTALL))


def run(script, folder, **variables):
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    done = subprocess.run(
        ["bash", "-euc", script],
        cwd=folder,
        env=os.environ | variables | {"PATH": path},
        capture_output=True,
        text=True,
        timeout=400,
    )
    assert done.returncode == 0, done.stderr
    return done.stdout


def tutorial(heading):
    [path] = (p for p in TUTORIAL.split("\n## ") if p.startswith(heading))
    return shell(path)


@pytest.fixture
def unique(begin):
    """A campaign name that is free on the shared servers, and is cleaned up afterwards."""
    return f'name = "{begin(users=20, days=1).campaign.name}-tutorial"'


@pytest.fixture
def bluesky(tmp_path):
    """Jetstream and the resolver, which pass the tutorial's sample off as Bluesky's posts."""

    def resolve(connection, request):
        handle = parse_qs(urlsplit(request.path).query).get("handle")
        return handle and connection.respond(200, json.dumps({"did": f"did:plc:{handle[0]}"}))

    def stream(connection):
        posts = pl.read_ndjson(tmp_path / "sample/posts.jsonl.gz", infer_schema_length=None)
        for id, author, time, text in posts["id", "author", "created_at", "text"].iter_rows():
            commit = {"operation": "create", "collection": "app.bsky.feed.post", "rkey": id}
            commit["record"] = {"createdAt": time, "text": text}
            time_us = int(datetime.fromisoformat(time).timestamp() * 1e6)
            event = {"did": f"did:plc:{author.lower()}", "time_us": time_us, "commit": commit}
            connection.send(json.dumps(event))
        connection.send(json.dumps({"did": "did:plc:late", "time_us": 4 * 10**15}))
        with suppress(ConnectionClosed):
            connection.recv()

    with serve(stream, "127.0.0.1", 0, process_request=resolve) as server:
        Thread(target=server.serve_forever, daemon=True).start()
        at = f"127.0.0.1:{server.socket.getsockname()[1]}"
        yield {"HUSTINGS_JETSTREAM": f"ws://{at}/subscribe", "HUSTINGS_RESOLVER": f"http://{at}"}


def test_the_tutorial_for_polls(tmp_path):
    assert "national shares" in run(tutorial("Polls alone"), tmp_path)
    assert len(pl.read_csv(tmp_path / "results/estimates.csv")) == 10 * 2
    assert (tmp_path / "results/report.html").exists()


def test_the_tutorial_for_posts(unique, bluesky, tmp_path):
    printed = run(tutorial("Posts").replace('name = "talk"', unique), tmp_path, **bluesky)
    assert printed.count("among the listed parties") == 2
    assert pl.read_csv(tmp_path / "results/estimates.csv").filter(source="posts")["users"].max()


def test_the_tutorial_for_a_panel(unique, tmp_path):
    heard = []

    class Desk(BaseHTTPRequestHandler):
        def do_POST(self):
            heard.append(self.rfile.read(int(self.headers["Content-Length"])))
            self.send_response(200)
            self.end_headers()

    script = tutorial("A browsing panel").replace('name = "panel"', unique)
    with HTTPServer(("127.0.0.1", 0), Desk) as server:
        Thread(target=server.serve_forever, daemon=True).start()
        printed = run(script, tmp_path, DESK_URL=f"json://127.0.0.1:{server.server_port}")
        server.shutdown()
    assert "The estimates are the same." in printed and "polls only" not in printed
    assert heard and (tmp_path / "replayed/estimates.csv").exists()


def test_every_command_and_option_in_the_manual_exists():
    commands = get_command(app).commands
    reference = (ROOT / "docs/commands.md").read_text()
    rows = re.findall(r"\| `(.+?)` \|$", reference.partition("More options")[0], re.MULTILINE)
    assert {name for row in rows for name in re.findall(r"(?:^|`)([a-z]+)", row)} == set(commands)
    pages = "".join(page.read_text() for page in (ROOT / "README.md", *ROOT.glob("docs/*.md")))
    for call in [*rows, *re.findall(r"(?:`|^)hustings ([a-z][^`\n]*)", pages, re.MULTILINE)]:
        command = commands[call.split()[0]]
        parts = [command, *getattr(command, "commands", {}).values()]
        options = {o for part in parts for p in part.params for o in (*p.opts, *p.secondary_opts)}
        assert set(re.findall(r"--[a-z-]+", call)) <= options | {"--help"}, call


def test_the_readmes_own_data(tmp_path):
    """Its first block is the Makefile's, and serving is tested with the dashboard."""
    _, init, *rest, serve = shell(README).partition("source ")[2].splitlines()
    assert serve == "hustings serve results"
    run(init, tmp_path)
    files = simulate(Scenario(users=200, days=3, regions=2, sites=100), tmp_path / "simulated")
    for name in ("campaign.toml", "roster.csv", "polls.csv", "regions.csv"):
        assert (tmp_path / "mine" / name).exists()
        shutil.copy(tmp_path / "simulated" / name, tmp_path / "mine")
    (tmp_path / "posts.jsonl").write_bytes(gzip.decompress(files.posts[0].read_bytes()))
    pl.read_parquet(files.visits).write_csv(tmp_path / "visits.csv")
    assert "national shares" in run("\n".join(rest), tmp_path)
