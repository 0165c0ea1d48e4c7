"""`python -m services.fetch [PROGRAM...]`: fetches what this machine lacks, without root.

Each program gets a folder of its own in `.services/tools`, and a link in `.services/tools/bin`.
"""

import asyncio
import os
import re
import shutil
import ssl
import subprocess
import sys
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from services.server import HOME

TOOLS = HOME / "tools"


def from_conda_forge(*packages: str) -> Path:
    from rattler import Gateway, VirtualPackage, install, solve

    cache, prefix = TOOLS / "cache", TOOLS / re.sub(r"\W+", "-", packages[0]).strip("-")
    machine = VirtualPackage.detect()
    records = asyncio.run(
        solve(["conda-forge"], packages, Gateway(cache), virtual_packages=machine)
    )
    asyncio.run(install(records, prefix, cache, show_progress=False))
    return prefix / "bin"


def java_from_conda_forge(package: str) -> Path:
    """It is given this machine's certificate authorities, so that Maven works behind a proxy."""
    programs = from_conda_forge(package, "openssl >=3.2")
    if authorities := ssl.get_default_verify_paths().cafile:
        store = (programs / "java").resolve().parents[1] / "lib/security/cacerts"
        store.unlink()
        export = "pkcs12 -export -nokeys -nomac -certpbe NONE -passout pass:"
        trust = ["-jdktrust", "anyExtendedKeyUsage", "-in", authorities, "-out", str(store)]
        subprocess.run([programs / "openssl", *export.split(), *trust], check=True)
    return programs


def from_apt(package: str) -> Path:
    """Unpacked, with package lists of its own, for a program that needs no other package."""
    (folder := TOOLS / package).joinpath("lists/partial").mkdir(parents=True, exist_ok=True)
    apt = [
        "apt-get",
        "-qq",
        "-o",
        f"Dir::State::Lists={folder}/lists",
        "-o",
        f"Dir::Cache={folder}",
    ]
    for action in (["update"], ["download", package]):
        subprocess.run([*apt, *action], cwd=folder, check=True)
    subprocess.run(["dpkg", "--extract", max(folder.glob("*.deb")), folder], check=True)
    return folder / "usr/bin"


@dataclass(frozen=True)
class Need:
    package: str
    oldest: int = 0
    """The oldest major version that will do."""
    version_option: str = "--version"
    fetch: Callable[[str], Path] = from_conda_forge


NEEDS = {
    "redis-server": Need("redis-server", 7),
    "redis-cli": Need("redis-server", 7),
    "java": Need("openjdk 21.*", 17, "-version", java_from_conda_forge),
    "mvn": Need("maven 3.*"),
    "git": Need("git"),
    "openssl": Need("openssl", 1, "version"),
    "promtool": Need("prometheus", fetch=from_apt),  # conda-forge's package lacks it
    "kustomize": Need("kustomize", 5, "version"),
    "docker-compose": Need("docker-compose", 2, "version"),
    "python3.12": Need("python 3.12.*"),
    "python3.13": Need("python 3.13.*"),
}


def will_do(program: str, need: Need) -> bool:
    """It is run, since macOS and version managers leave stand-ins on the PATH."""
    if not shutil.which(program):
        return False
    done = subprocess.run([program, need.version_option], capture_output=True, text=True)
    major = re.search(r"(\d+)\.\d|version \"(\d+)", done.stdout + done.stderr)
    return not done.returncode and (not major or int(major[1] or major[2]) >= need.oldest)


def fetch(program: str) -> None:
    if will_do(program, need := NEEDS[program]):
        return
    print(f"Fetching {program} into {TOOLS}.", file=sys.stderr)
    found = need.fetch(need.package) / program
    (link := TOOLS / "bin" / program).parent.mkdir(parents=True, exist_ok=True)
    link.unlink(missing_ok=True)
    link.symlink_to(found)


def main() -> None:
    os.environ["PATH"] = f"{TOOLS / 'bin'}{os.pathsep}{os.environ['PATH']}"
    failed = []
    for program in sys.argv[1:] or NEEDS:
        try:
            fetch(program)
        except Exception as error:  # rattler's errors have no common class
            failed.append(f"{program} could not be fetched: {error}")
    sys.exit("\n".join(failed) or None)


if __name__ == "__main__":
    main()
