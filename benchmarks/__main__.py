"""Run the named benchmarks, or all but the long ones."""

import os
import platform
import re
import subprocess
import sys
from argparse import ArgumentParser
from pathlib import Path

LONG = {"early", "chaos", "revisions", "scale"}
IN_SPEED = {"backtest", "live"}


def hardware() -> str:
    cpus = Path("/proc/cpuinfo")
    model = re.search(r"model name\s*: (.+)", cpus.read_text()) if cpus.exists() else None
    memory = os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES")
    return (
        f"{model[1] if model else platform.machine()}, {os.cpu_count()} cores, "
        f"{memory / 1e9:.0f} GB, {platform.system()}, Python {platform.python_version()}"
    )


def run_all() -> int:
    files = sorted(Path(__file__).parent.glob("[a-z]*.py"))
    known = [file.stem for file in files if "\ndef main(" in file.read_text(encoding="utf-8")]
    parser = ArgumentParser(prog="python -m benchmarks", description=__doc__)
    parser.add_argument("names", nargs="*", metavar="NAME", help=", ".join(known))
    names = parser.parse_args().names or [name for name in known if name not in LONG | IN_SPEED]
    if unknown := [name for name in names if name not in known]:
        parser.error(f"there is no benchmark {unknown[0]}; there are {', '.join(known)}")
    print(f"Hardware: {hardware()}")
    failed = []
    for name in names:
        print(f"\n## {name}\n", flush=True)
        # A process each, so that one benchmark's memory is not counted in the next.
        if subprocess.run([sys.executable, "-m", f"benchmarks.{name}"]).returncode:
            failed.append(name)
    if failed:
        print(f"Failed: {', '.join(failed)}", file=sys.stderr)
    return 1 if failed else 0


if __name__ == "__main__":
    sys.exit(run_all())
