"""The deployment files' own commands and environment, run against real Kafka and Redis.

There is no container here. Only places change: folders, ports, and addresses to loopback.
"""

import json
import os
import re
import shlex
import subprocess
import sys
import uuid
from contextlib import ExitStack, contextmanager
from pathlib import Path

import httpx
import polars as pl
import pytest
import redis
from kafka import KafkaAdminClient
from polars.testing import assert_frame_equal
from prometheus_client.parser import text_string_to_metric_families

from services import free_port, wait_until

BIN = Path(sys.executable).parent
DAYS = 7
HTTP = httpx.Client(timeout=60, headers={"Connection": "close"})
TOKEN = "a-token-for-the-operator-alone"


class Container:
    """A command with its own ports, and no home that it could write to."""

    def __init__(self, places, folder, command, environment):
        self.places = places | {port: str(free_port()) for port in ("8000", "9400")}
        self.command = command
        variables = {name: self.here(value) for name, value in environment.items()}
        variables |= {"PATH": f"{BIN}:{os.defpath}", "HOME": os.devnull}
        self.options = {"cwd": folder, "env": variables}

    def here(self, text):
        place = "|".join(rf"(?<!\w){re.escape(place)}(?!\w)" for place in self.places)
        return re.sub(place, lambda found: self.places[found[0]], text)

    def run(self, *command, **options):
        words = list(map(self.here, command or self.command))
        return subprocess.run(words, timeout=300, **self.options, **options)

    @contextmanager
    def running(self):
        with subprocess.Popen(list(map(self.here, self.command)), **self.options) as self.process:
            try:
                yield self
                self.process.terminate()
                self.process.wait(timeout=60)
            finally:
                self.process.kill()

    def get(self, port, path, **options):
        assert self.process.poll() is None, f"{self.command} has ended"
        try:
            return HTTP.get(self.here(f"http://127.0.0.1:{port}{path}"), **options)
        except httpx.NetworkError:
            return httpx.Response(503)

    def wait_for(self, port, path):
        wait_until(lambda: self.get(port, path).is_success, f"{path} of {self.command}")

    def wait_for_health(self, check):
        wait_until(lambda: self.run(*check, capture_output=True).returncode == 0, self.command)


@pytest.fixture(scope="module")
def stack(compose, services):
    name = f"compose-{uuid.uuid4().hex[:12]}"
    demo = {"DEMO_NAME": name, "DEMO_USERS": 300, "DEMO_DAYS": DAYS, "DEMO_SPEED": 10**7}
    yield compose("--profile=demo", HUSTINGS_KEY=uuid.uuid4().hex, HUSTINGS_TOKEN=TOKEN, **demo)
    admin = KafkaAdminClient(bootstrap_servers=services.kafka)
    with admin, redis.from_url(services.redis) as client:
        admin.delete_topics([topic for topic in admin.list_topics() if name in topic])
        for key in client.scan_iter(f"*{name}*", count=10_000):
            client.delete(key)


@pytest.fixture(scope="module")
def container(services, stack, tmp_path_factory):
    read_only, campaign, state = map(tmp_path_factory.mktemp, ["root", "volume", "state"])
    places = {
        "/campaign": str(campaign),
        "/etc/hustings/campaign": str(campaign),
        "/var/lib/hustings": str(state),
        "/opt/hustings/bin": str(BIN),
        "kafka:19092": services.kafka,
        stack["worker"]["environment"]["HUSTINGS_REDIS"]: services.redis,
        "0.0.0.0": "127.0.0.1",
    }

    def make(service, command=None):
        settings = stack[service]
        environment = settings.get("environment", {})
        return Container(places, read_only, command or settings["command"], environment)

    yield make
    assert list(read_only.iterdir()) == []


@pytest.fixture(scope="module")
def up(stack, container):
    """`docker compose --profile demo up`, once the last day has sealed."""
    container("simulate").run(check=True)
    names = ["worker"] * stack["worker"]["deploy"]["replicas"] + ["dashboard"]
    with ExitStack() as running:
        started = [running.enter_context(container(name).running()) for name in names]
        *workers, dashboard = started
        for name, each in zip(names, started, strict=True):
            each.wait_for_health(stack[name]["healthcheck"]["test"][1:])
        container("feed").run(check=True)
        wait_until(lambda: all_sealed(dashboard), "the last seal")
        yield workers, dashboard
    assert [worker.process.returncode for worker in workers] == [0, 0]


def all_sealed(dashboard):
    sources = dashboard.get(8000, "/api/status").json()["sources"].values()
    return sources and all(source["sealed"] and not source["waiting"] for source in sources)


def published(container):
    done = container.run("hustings", "status", "/campaign", "--json", capture_output=True)
    sources = json.loads(done.stdout)["sources"].values()
    return sum(part["offset"] + part["lag"] for source in sources for part in source["partitions"])


def unit(root, name):
    [command] = re.findall(r"^ExecStart=(.+)", (root / "deploy/systemd" / name).read_text(), re.M)
    return shlex.split(command.replace("%i", "9400"))


def test_composes_dashboard_shows_the_demo_feed(up):
    _, dashboard = up
    estimates = dashboard.get(8000, "/api/estimates").json()
    assert {estimate["source"] for estimate in estimates} >= {"posts", "visits"}
    assert len({estimate["day"] for estimate in estimates}) == DAYS


def test_coming_up_again_publishes_nothing_twice(up, container):
    feed = container("feed")
    before = published(feed)
    container("simulate").run(check=True)
    feed.run(check=True)
    assert published(feed) == before > 0


def test_the_workers_export_every_metric_that_is_watched(up, root):
    files = ["prometheus/rules.yml", "grafana/dashboard.json", "kubernetes/autoscaled/scaling.yaml"]
    watched = re.findall(r"hustings_\w+", "".join((root / "deploy" / f).read_text() for f in files))

    def exported():
        pages = [worker.get(9400, "/metrics").text for worker in up[0]]
        families = [family for page in pages for family in text_string_to_metric_families(page)]
        samples = [sample for family in families for sample in family.samples]
        return {sample.name for sample in samples if {"campaign", "source"} <= set(sample.labels)}

    wait_until(lambda: exported() >= set(watched), watched)


@pytest.mark.parametrize("name", ["worker", "dashboard"])
def test_kubernetes_pods_pass_their_probes(up, container, manifests, name):
    [pod] = manifests["Deployment", f"hustings-{name}"]["spec"]["template"]["spec"]["containers"]
    ports = {port["name"]: port["containerPort"] for port in pod["ports"]}
    with container(name, pod["command"] + pod.get("args", [])).running() as running:
        for probe in ("startupProbe", "livenessProbe", "readinessProbe"):
            running.wait_for(ports[pod[probe]["httpGet"]["port"]], pod[probe]["httpGet"]["path"])
        if name == "dashboard":
            through = {"Host": "hustings-dashboard:8000"}
            assert running.get(8000, "/", headers=through).status_code == 401
            assert running.get(8000, "/", headers=through, auth=("", TOKEN)).status_code == 200


@pytest.mark.parametrize(
    ("name", "port", "path"),
    [
        ("hustings-worker@.service", 9400, "/readyz"),
        ("hustings-dashboard.service", 8000, "/healthz"),
    ],
)
def test_systemds_services_come_up(up, container, root, name, port, path):
    with container("worker", unit(root, name)).running() as running:
        running.wait_for(port, path)
        if port == 8000:
            assert running.get(port, "/").status_code == 401
            assert running.get(port, "/", auth=("", TOKEN)).status_code == 200


def test_systemds_archive_gives_back_the_live_estimates(up, container, root, tmp_path):
    command = unit(root, "hustings-archive.service")
    archive = container("worker", command)
    archive.run(check=True)
    archive.run("hustings", "export", "/campaign", "--out", f"{tmp_path}/live", check=True)
    inputs = ["--posts", command[-1], "--visits", command[-1]]
    archive.run(
        "hustings", "backtest", "/campaign", *inputs, "--out", f"{tmp_path}/again", check=True
    )
    live, again = (pl.read_csv(tmp_path / run / "estimates.csv") for run in ("live", "again"))
    assert len(live) > 0
    assert_frame_equal(live, again, abs_tol=2e-6)
