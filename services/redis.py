"""Redis as Hustings needs it: with an append-only file, and never evicting."""

import subprocess
from contextlib import ExitStack
from pathlib import Path
from typing import Self

from services.server import HOST, Server, free_port, program, wait_until

ADVICE = "Redis 7 or later (apt install redis-server, or brew install redis)"


class Redis(Server):
    """`options` are redis-server's own, as "--maxmemory-policy", "allkeys-lru", and come last."""

    def __init__(self, folder: Path, port: int | None = None, *options: str) -> None:
        super().__init__(folder, port)
        self.options = options
        self.url = f"redis://{self.address}/0"

    def prepare(self) -> list[str]:
        return [
            program("redis-server", ADVICE),
            *("--bind", HOST, "--port", str(self.port)),
            *("--appendonly", "yes", "--save", "", "--maxmemory-policy", "noeviction"),
            *self.options,
        ]

    def answers(self) -> bool:
        return self._reply(b"PING\r\n").startswith((b"+PONG", b"-NOAUTH"))

    def serves_cluster(self) -> bool:
        return b"cluster_state:ok" in self._reply(b"CLUSTER INFO\r\n")


class RedisCluster:
    """Three masters that share the slots. `url` names the first."""

    def __init__(self, folder: Path) -> None:
        options = ("--cluster-enabled", "yes", "--cluster-port")
        self.nodes = [Redis(folder / name, None, *options, str(free_port())) for name in "abc"]
        self.address = self.nodes[0].address
        self.url = self.nodes[0].url
        self._formed = False

    def start(self) -> None:
        with ExitStack() as on_failure:
            for node in self.nodes:
                on_failure.enter_context(node)
            if not self._formed:
                create = ["--cluster", "create", *(node.address for node in self.nodes)]
                command = [program("redis-cli", ADVICE), *create, "--cluster-yes"]
                subprocess.run(command, check=True, stdout=subprocess.DEVNULL, timeout=120)
                self._formed = True
            wait_until(lambda: all(node.serves_cluster() for node in self.nodes), "the cluster")
            on_failure.pop_all()

    def stop(self) -> None:
        for node in self.nodes:
            node.stop()

    def kill(self) -> None:
        for node in self.nodes:
            node.kill()

    def __enter__(self) -> Self:
        self.start()
        return self

    def __exit__(self, *_: object) -> None:
        self.kill()
