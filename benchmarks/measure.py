"""Time whole commands, and print what was found.

Linux counts a parent's peak memory in its child's, so this module imports nothing large, and
inputs are made in a process of their own.
"""

import os
import shutil
import subprocess
import sys
import time
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from hashlib import sha256
from itertools import chain
from pathlib import Path
from statistics import median
from tempfile import TemporaryFile
from typing import Any

ROOT = Path(__file__).resolve().parents[1]
CACHE = ROOT / ".bench"
SHARED = ROOT.parent / "shared" / "data"
FILES = {"posts": "posts.jsonl.gz", "visits": "visits.parquet"}

Command = Sequence[str | int | Path]


@dataclass(frozen=True)
class Run:
    wall_s: float
    cpu_s: float
    peak_mb: float
    output: str


def hustings(*arguments: str | int | Path) -> Command:
    return [sys.executable, "-m", "hustings", *arguments]


def peer(name: str, *arguments: str | int | Path) -> Command:
    return [sys.executable, "-m", f"benchmarks.peers.{name}", *arguments]


def run(command: Command) -> Run:
    words = list(map(str, command))
    with TemporaryFile("w+") as output, TemporaryFile("w+") as messages:
        began = time.perf_counter()
        process = subprocess.Popen(words, stdout=output, stderr=messages, cwd=ROOT)
        _, status, usage = os.wait4(process.pid, 0)
        wall_s = time.perf_counter() - began
        process.returncode = os.waitstatus_to_exitcode(status)
        output.seek(0)
        messages.seek(0)
        if process.returncode:
            raise SystemExit(f"{' '.join(words)} failed:\n{messages.read()}")
        peak_bytes = usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024)
        return Run(wall_s, usage.ru_utime + usage.ru_stime, peak_bytes / 1e6, output.read())


@contextmanager
def running(*arguments: Any, **options: Any) -> Iterator[subprocess.Popen[str]]:
    with subprocess.Popen(list(map(str, hustings(*arguments))), text=True, **options) as process:
        try:
            yield process
        finally:
            process.kill()


@contextmanager
def serving(path: Path) -> Iterator[str]:
    """The address of `hustings serve`."""
    with running("serve", path, "--port", 0, stderr=subprocess.PIPE) as serve:
        yield next(word for line in serve.stderr or () for word in line.split() if "http" in word)


def simulated(**options: object) -> Path:
    """The folder of `hustings simulate` with these options, kept until the simulator changes."""
    words = [f"--{name.replace('_', '-')}={value}" for name, value in sorted(options.items())]
    code = sorted((ROOT / "streams/hustings/simulation").glob("*.*"))
    digest = sha256(b"".join([repr(words).encode(), *(file.read_bytes() for file in code)]))
    folder = CACHE / "simulated" / digest.hexdigest()[:12]
    if not (folder / "campaign.toml").exists():  # the last file to be written
        shutil.rmtree(folder, ignore_errors=True)
        print("Simulating", *words, file=sys.stderr)
        run(hustings("simulate", folder, *words))
    return folder


def spread(values: Iterable[float], form: str = ".1f") -> str:
    """The median, and the range if there is one.

    >>> spread([3, 1, 2])
    '2.0 (1.0–3.0)'
    """
    ordered = sorted(values)
    least, most = ordered[0], ordered[-1]
    middle = f"{median(ordered):{form}}"
    return middle if least == most else f"{middle} ({least:{form}}–{most:{form}})"


def ratios(these: Iterable[float], those: Iterable[float], form: str = ".1f") -> str:
    """The spread of the ratios of runs that were made in the same round."""
    return spread((this / that for this, that in zip(these, those, strict=True)), form)


def print_table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    for row in chain([header, ["---"] * len(header)], rows):
        print("|", " | ".join(map(str, row)), "|", flush=True)
    print(flush=True)
