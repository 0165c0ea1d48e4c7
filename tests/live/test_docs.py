"""The manual's commands are run as they are printed."""

import gzip
import os
import re
import shutil
import subprocess
import sys
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path
from threading import Thread

import polars as pl
from typer.main import get_command

from hustings.cli import app
from hustings.simulation import Scenario, simulate

ROOT = Path(__file__).parents[2]


def shell(page):
    return "".join(re.findall(r"```sh\n(.*?)```", (ROOT / page).read_text(), re.DOTALL))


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


def test_the_tutorial(begin, tmp_path):
    heard = []

    class Desk(BaseHTTPRequestHandler):
        def do_POST(self):
            heard.append(self.rfile.read(int(self.headers["Content-Length"])))
            self.send_response(200)
            self.end_headers()

    name = f"{begin().campaign.name}-tutorial"  # so that it is cleaned up with that campaign
    script = shell("docs/tutorial.md").replace("--name tutorial", f"--name {name}")
    with HTTPServer(("127.0.0.1", 0), Desk) as server:
        Thread(target=server.serve_forever, daemon=True).start()
        printed = run(script, tmp_path, DESK_URL=f"json://127.0.0.1:{server.server_port}")
        server.shutdown()
    assert printed.index("The estimates are the same.") < printed.index("The estimates differ.")
    assert heard


def test_every_command_and_option_in_the_manual_exists():
    commands = get_command(app).commands
    reference = (ROOT / "docs/commands.md").read_text()
    rows = re.findall(r"^\| `(.+?)` \|", reference.partition("More options")[0], re.MULTILINE)
    assert {name for row in rows for name in re.findall(r"(?:^|`)([a-z]+)", row)} == set(commands)
    pages = "".join(page.read_text() for page in (ROOT / "README.md", *ROOT.glob("docs/*.md")))
    for call in [*rows, *re.findall(r"(?:`|^)hustings ([a-z][^`\n]*)", pages, re.MULTILINE)]:
        command = commands[call.split()[0]]
        parts = [command, *getattr(command, "commands", {}).values()]
        options = {o for part in parts for p in part.params for o in (*p.opts, *p.secondary_opts)}
        assert set(re.findall(r"--[a-z-]+", call)) <= options | {"--help"}, call


def test_the_readmes_own_data(tmp_path):
    """Its first block is the Makefile's, and serving is tested with the dashboard."""
    _, init, *rest, serve = shell("README.md").partition("source ")[2].splitlines()
    assert serve == "hustings serve results"
    run(init, tmp_path)
    files = simulate(Scenario(users=200, days=3, regions=2, sites=100), tmp_path / "simulated")
    for name in ("campaign.toml", "roster.csv", "polls.csv", "regions.csv"):
        assert (tmp_path / "mine" / name).exists()
        shutil.copy(tmp_path / "simulated" / name, tmp_path / "mine")
    (tmp_path / "posts.jsonl").write_bytes(gzip.decompress(files.posts[0].read_bytes()))
    pl.read_parquet(files.visits).write_csv(tmp_path / "visits.csv")
    assert "national shares" in run("\n".join(rest), tmp_path)
