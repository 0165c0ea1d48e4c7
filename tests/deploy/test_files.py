"""Each deployment file, checked by the tool that reads it."""

import json
import re
import sys
import tomllib
from pathlib import Path

import kubernetes_validate
import pytest
import yaml


def test_compose_publishes_ports_on_loopback_only(compose):
    services = compose("--profile=demo").values()
    assert {port["host_ip"] for each in services for port in each.get("ports", [])} == {"127.0.0.1"}


@pytest.mark.parametrize("secret", ["HUSTINGS_KEY", "REDIS_PASSWORD"])
def test_compose_has_no_default_secret(compose, secret):
    with pytest.raises(AssertionError, match=f"{secret} is missing"):
        compose(**{secret: None})


def test_compose_runs_a_campaign_of_your_own_without_the_demo(compose, tmp_path):
    services = compose(CAMPAIGN=tmp_path)
    assert set(services) == {"kafka", "redis", "worker", "dashboard"}
    assert all("healthcheck" in each for each in services.values())
    for name in ("worker", "dashboard"):
        [volume] = services[name]["volumes"]
        assert (volume["source"], volume["read_only"]) == (str(tmp_path), True)


def test_compose_runs_the_kafka_that_the_tests_run(compose, root):
    tested = re.search(
        r"kafka_2.13</artifactId>\s*<version>(.+?)<", (root / "services/pom.xml").read_text()
    )
    assert compose()["kafka"]["image"] == f"apache/kafka:{tested[1]}"


def test_manifests_match_the_kubernetes_schemas(manifests):
    built_in = [each for (kind, _), each in manifests.items() if kind != "ScaledObject"]
    assert len(built_in) == 4
    for manifest in built_in:
        kubernetes_validate.validate(manifest, "1.33", strict=True)


@pytest.mark.parametrize("name", ["hustings-worker", "hustings-dashboard"])
def test_pods_run_this_version_unprivileged(manifests, root, name):
    version = tomllib.loads((root / "pyproject.toml").read_text())["project"]["version"]
    pod = manifests["Deployment", name]["spec"]["template"]["spec"]
    [container] = pod["containers"]
    assert container["image"] == f"hustings:{version}"
    assert container["securityContext"]["readOnlyRootFilesystem"]
    user = pod["securityContext"]["runAsUser"]
    assert user != 0
    assert f"\nUSER {user}\n" in (root / "deploy/Dockerfile").read_text()


def test_only_prometheus_may_reach_the_workers_metrics(manifests):
    policy = manifests["NetworkPolicy", "hustings-worker"]["spec"]
    pod = manifests["Deployment", "hustings-worker"]["spec"]["template"]
    assert policy["podSelector"]["matchLabels"] == pod["metadata"]["labels"]
    [rule], [container] = policy["ingress"], pod["spec"]["containers"]
    assert [p["port"] for p in rule["ports"]] == [p["containerPort"] for p in container["ports"]]
    [peer], [trigger] = (
        rule["from"],
        manifests["ScaledObject", "hustings-worker"]["spec"]["triggers"],
    )
    [namespace] = peer["namespaceSelector"]["matchLabels"].values()
    assert f".{namespace}.svc" in trigger["metadata"]["serverAddress"]


def test_the_autoscaler_names_the_workers(manifests):
    target = manifests["ScaledObject", "hustings-worker"]["spec"]["scaleTargetRef"]["name"]
    assert "replicas" not in manifests["Deployment", target]["spec"]


def test_systemd_accepts_the_units_without_a_warning(tool, root, tmp_path):
    installed = str(Path(sys.executable).parent)
    for unit in (root / "deploy/systemd").iterdir():
        (tmp_path / unit.name).write_text(unit.read_text().replace("/opt/hustings/bin", installed))
    units = [str(unit).replace("@.", "@9401.") for unit in tmp_path.iterdir()]
    said = tool("systemd-analyze", "verify", *units)
    assert [line for line in said.splitlines() if "hustings" in line] == []


def test_each_fault_raises_its_own_prometheus_alert(tool, root):
    tool("promtool", "check", "rules", root / "deploy/prometheus/rules.yml")
    assert "SUCCESS" in tool("promtool", "test", "rules", root / "tests/deploy/rules_test.yml")


def test_grafana_and_the_autoscaler_ask_valid_queries(tool, root, manifests, tmp_path):
    panels = json.loads((root / "deploy/grafana/dashboard.json").read_text())["panels"]
    triggers = manifests["ScaledObject", "hustings-worker"]["spec"]["triggers"]
    queries = [target["expr"] for panel in panels for target in panel["targets"]]
    queries += [trigger["metadata"]["query"] for trigger in triggers]
    rules = [
        {"record": f"query{number}", "expr": query.replace("$__rate_interval", "1m")}
        for number, query in enumerate(queries)
    ]
    file = tmp_path / "queries.yml"
    file.write_text(yaml.safe_dump({"groups": [{"name": "queries", "rules": rules}]}))
    assert f"{len(queries)} rules found" in tool("promtool", "check", "rules", file)
