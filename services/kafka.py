"""Apache Kafka as one KRaft node, run from its own jars."""

import base64
import re
import struct
import subprocess
import uuid
from collections.abc import Mapping
from pathlib import Path

from services.server import HOME, HOST, Server, ServiceError, Unavailable, free_port, program

POM = Path(__file__).with_name("pom.xml")
JAVA_ADVICE = "Java 17 or later (apt install default-jre-headless, or brew install openjdk)"
JAVA_OPTIONS = [
    "-Xmx512m",
    "-XX:+UseSerialGC",
    "-XX:TieredStopAtLevel=1",  # starts sooner, and leaves the cores to the workers
    "-Djava.net.preferIPv4Stack=true",
    "-Dlog4j2.level=WARN",
]
PROPERTIES = {
    "process.roles": "broker,controller",
    "node.id": "1",
    "controller.listener.names": "CONTROLLER",
    "inter.broker.listener.name": "PLAINTEXT",
    "log.dirs": "data",
    "auto.create.topics.enable": "false",
    "offsets.topic.num.partitions": "1",
    "offsets.topic.replication.factor": "1",
    "transaction.state.log.replication.factor": "1",
    "transaction.state.log.min.isr": "1",
    "group.initial.rebalance.delay.ms": "0",
    "log.cleaner.dedupe.buffer.size": str(8 << 20),
}


class Kafka(Server):
    """`address` is always plain text. `listeners` adds ports by protocol, as {"SASL_SSL": 9094},
    and `properties` adds to or overrides server.properties."""

    def __init__(
        self,
        folder: Path,
        port: int | None = None,
        properties: Mapping[str, str] | None = None,
        listeners: Mapping[str, int] | None = None,
    ) -> None:
        super().__init__(folder, port)
        self.properties = dict(properties or {})
        self.listeners = {"PLAINTEXT": self.port, **(listeners or {})}

    def prepare(self) -> list[str]:
        run = [java(), *JAVA_OPTIONS, "-cp", str(jars() / "*")]
        settings = self.folder / "server.properties"
        settings.write_text("".join(f"{key}={value}\n" for key, value in self._settings().items()))
        if not (self.folder / "data" / "meta.properties").exists():
            cluster = base64.urlsafe_b64encode(uuid.uuid4().bytes).decode().rstrip("=")
            tool = ["kafka.tools.StorageTool", "format", f"--cluster-id={cluster}"]
            if failure := _failure([*run, *tool, "-c", str(settings)], self.folder):
                raise ServiceError(f"Kafka could not format {self.folder}:\n{failure}")
        return [*run, "kafka.Kafka", str(settings)]

    def answers(self) -> bool:
        # ApiVersions version 0, which a broker answers only once it takes requests.
        correlation = 7
        reply = self._reply(struct.pack(">ihhih", 10, 18, 0, correlation, -1))
        return reply[4:10] == struct.pack(">ih", correlation, 0)

    def _settings(self) -> dict[str, str]:
        controller = f"{HOST}:{free_port()}"
        clients = ",".join(f"{name}://{HOST}:{port}" for name, port in self.listeners.items())
        protocols = ",".join(f"{name}:{name}" for name in self.listeners)
        return {
            **PROPERTIES,
            "controller.quorum.voters": f"1@{controller}",
            "listeners": f"{clients},CONTROLLER://{controller}",
            "advertised.listeners": clients,
            "listener.security.protocol.map": f"{protocols},CONTROLLER:PLAINTEXT",
            **self.properties,
        }


def java() -> str:
    path = program("java", JAVA_ADVICE)
    said = subprocess.run([path, "-version"], capture_output=True, text=True).stderr
    version = re.search(r'version "(\d+)', said)
    if not version or int(version[1]) < 17:
        raise Unavailable(f"{path} cannot run Kafka: install {JAVA_ADVICE}")
    return path


def jars() -> Path:
    """The folder of Kafka's jars, which Maven fetches the first time."""
    folder = HOME / f"jars-{uuid.uuid5(uuid.NAMESPACE_OID, POM.read_text()).hex[:8]}"
    if not folder.exists():
        maven = program("mvn", "Maven (apt install maven, or brew install maven)")
        partial = folder.with_suffix(".partial")
        fetch = ["dependency:copy-dependencies", f"-DoutputDirectory={partial}"]
        if failure := _failure([maven, "--quiet", "--batch-mode", *fetch], POM.parent):
            raise Unavailable(f"Maven could not fetch Kafka:\n{failure}")
        partial.rename(folder)
    return folder


def _failure(command: list[str], folder: Path) -> str | None:
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True)
    return f"exit status {done.returncode}\n{done.stdout}{done.stderr}" if done.returncode else None
