"""The launcher behind `make services`, and the settings that Compose gives to the same servers."""

import os
import re
import subprocess

import pytest
import redis
from kafka import KafkaAdminClient

from services import Kafka, Redis, RedisCluster, ServiceError, free_port


def test_redis_keeps_its_data_through_a_kill(tmp_path):
    with Redis(tmp_path) as server:
        redis.from_url(server.url).set("seats", 338)
        server.kill()
        assert not server.answers()
        server.start()
        assert redis.from_url(server.url).get("seats") == b"338"


def test_a_server_is_stopped_from_its_own_folder_only(tmp_path):
    with Redis(tmp_path / "own") as server:
        stranger = Redis(tmp_path / "other", server.port)
        stranger.folder.mkdir()
        (stranger.folder / "server.pid").write_text(str(server.pid))
        stranger.stop()
        assert server.answers()
        Redis(tmp_path / "own", server.port).stop()
        assert not server.answers()


def test_a_failed_start_shows_the_log(tmp_path):
    with pytest.raises(ServiceError, match="no-such-option"):
        Redis(tmp_path, None, "--no-such-option", "1").start()


def test_a_cluster_spreads_keys_over_three_nodes(tmp_path):
    with RedisCluster(tmp_path) as cluster:
        client = redis.RedisCluster.from_url(cluster.url)
        for key in "abc":
            client.set(key, 1)
        assert [redis.from_url(node.url).dbsize() for node in cluster.nodes] == [1, 1, 1]


def test_composes_redis_wants_its_password_appends_and_never_evicts(compose, tmp_path):
    services = compose()
    _, *options = services["redis"]["command"]
    contrary = ["--appendonly", "no", "--maxmemory-policy", "allkeys-lru"]
    with Redis(tmp_path, None, *contrary, *options) as server:
        url = services["worker"]["environment"]["HUSTINGS_REDIS"].replace(
            "redis:6379", server.address
        )
        settings = redis.from_url(url, decode_responses=True).config_get()
        with pytest.raises(redis.AuthenticationError):
            redis.from_url(server.url).ping()
        check = services["redis"]["healthcheck"]["test"][1].replace(
            "-cli", f"-cli -p {server.port}"
        )
        environment = os.environ | services["redis"]["environment"]
        assert subprocess.run(check, shell=True, env=environment).returncode == 0
    assert (settings["appendonly"], settings["maxmemory-policy"]) == ("yes", "noeviction")


def test_composes_kafka_answers_the_host_and_the_containers(compose, tmp_path):
    services = compose()
    ports = {port: free_port() for port in ("9092", "19092", "9093")}

    def here(value):
        return re.sub(r"[\w.]*:(\d+)", lambda port: f"127.0.0.1:{ports[port[1]]}", value)

    properties = {
        name.removeprefix("KAFKA_").lower().replace("_", "."): here(value)
        for name, value in services["kafka"]["environment"].items()
    }
    [published] = services["kafka"]["ports"]
    addresses = [f":{published['target']}", services["worker"]["environment"]["HUSTINGS_KAFKA"]]
    with Kafka(tmp_path, ports["9092"], properties | {"log.dirs": "data"}):
        for address in map(here, addresses):
            with KafkaAdminClient(bootstrap_servers=address) as admin:
                [broker] = admin.describe_cluster()["brokers"]
            assert f"{broker['host']}:{broker['port']}" == address
