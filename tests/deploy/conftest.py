import json
import os
import shutil
import subprocess

import pytest
import yaml

SECRETS = {"HUSTINGS_KEY": "a-key", "REDIS_PASSWORD": "a-password"}
SOURCES = {
    "docker-compose": "Docker Compose 2.24 or later (conda-forge's docker-compose)",
    "kustomize": "Kustomize 5 (conda-forge's kustomize)",
    "promtool": "Prometheus (apt install prometheus)",
    "systemd-analyze": "systemd",
}


@pytest.fixture(scope="session")
def root(pytestconfig):
    return pytestconfig.rootpath


@pytest.fixture(scope="session")
def tool():
    """Run one of the tools that own these formats, and return all that it printed."""

    def run(name, *arguments, **options):
        if not shutil.which(name):
            pytest.skip(f"{name} is not on PATH: install {SOURCES[name]}")
        done = subprocess.run([name, *arguments], capture_output=True, text=True, **options)
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout + done.stderr

    return run


@pytest.fixture(scope="session")
def compose(tool, root, tmp_path_factory):
    """The services as Compose resolves them, given these variables. None leaves one out."""

    def resolve(*options, **variables):
        folder = tmp_path_factory.mktemp("compose")
        shutil.copy(root / "docker-compose.yml", folder)
        lines = (f"{k}={v}\n" for k, v in (SECRETS | variables).items() if v is not None)
        (folder / ".env").write_text("".join(lines))
        command = ["docker-compose", *options, "config", "--format=json"]
        return json.loads(tool(*command, cwd=folder, env={"PATH": os.environ["PATH"]}))["services"]

    return resolve


@pytest.fixture(scope="session")
def manifests(tool, root):
    built = tool("kustomize", "build", root / "deploy/kubernetes/autoscaled")
    return {(each["kind"], each["metadata"]["name"]): each for each in yaml.safe_load_all(built)}
