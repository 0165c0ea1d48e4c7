"""Real worker processes, for the chaos run and the live tests."""

import json
import subprocess
import sys
from pathlib import Path

HUSTINGS = [sys.executable, "-m", "hustings"]


class WorkerProcess:
    def __init__(self, campaign: Path, log: Path, *options: str) -> None:
        self.log = log
        with log.open("wb") as errors:
            command = [*HUSTINGS, "worker", str(campaign), *options]
            self.process = subprocess.Popen(command, stderr=errors)

    def events(self) -> list[dict]:
        lines = self.log.read_text().split("\n")[:-1]
        return [json.loads(line) for line in lines if line.startswith("{")]

    def partitions(self) -> list[str]:
        """Those that it last took up."""
        taken = [event["partitions"] for event in self.events() if event["event"] == "working"]
        return taken[-1] if taken else []

    def kill(self) -> None:
        self.process.kill()
        self.process.wait()
