"""A server process that keeps its data, log and process id in one folder."""

import fcntl
import os
import shutil
import signal
import socket
import subprocess
import time
from abc import ABC, abstractmethod
from collections.abc import Callable
from pathlib import Path
from typing import Self

HOST = "127.0.0.1"
HOME = Path(__file__).resolve().parent.parent / ".services"


class ServiceError(Exception):
    """A server did not start or stop."""


class Unavailable(ServiceError):
    """This machine lacks something that a server needs. The message says what to install."""


def free_port() -> int:
    with socket.create_server((HOST, 0)) as listener:
        return int(listener.getsockname()[1])


def wait_until(
    condition: Callable[[], object], what: str, timeout_s: float = 120, every_s: float = 0.05
) -> None:
    deadline = time.monotonic() + timeout_s
    while not condition():
        if time.monotonic() > deadline:
            raise TimeoutError(f"waited {timeout_s:g} s for {what}")
        time.sleep(every_s)


def program(name: str, advice: str) -> str:
    if path := shutil.which(name):
        return path
    raise Unavailable(f"{name} is not on PATH: run this through make, or install {advice}")


class Server(ABC):
    """Starting again after `stop` or `kill` keeps the port and the data."""

    def __init__(self, folder: Path, port: int | None = None) -> None:
        self.folder = folder.resolve()
        self.port = port or free_port()
        self.address = f"{HOST}:{self.port}"
        self.log = self.folder / "server.log"
        self._pid_file = self.folder / "server.pid"
        self._child: subprocess.Popen[bytes] | None = None

    @abstractmethod
    def prepare(self) -> list[str]:
        """Lay out the folder, and return the command that runs the server."""

    @abstractmethod
    def answers(self) -> bool:
        """Whether a server on this port is ready for clients."""

    @property
    def pid(self) -> int | None:
        """The process that runs from this folder, if any.

        It holds a lock on the file for as long as it lives, so an id that has since passed to
        another process is never signalled.
        """
        try:
            with self._pid_file.open() as file:
                fcntl.flock(file, fcntl.LOCK_SH | fcntl.LOCK_NB)
        except BlockingIOError:
            return int(self._pid_file.read_text())
        except FileNotFoundError:
            pass
        return None

    def start(self) -> None:
        """Return once the server answers."""
        if self.pid is None:
            self._spawn()
        try:
            wait_until(lambda: self.pid is None or self.answers(), f"{self.address} to answer")
        except BaseException:
            self.kill()
            raise
        if self.pid is None:
            self.kill()
            ending = "\n".join(self.log.read_text(errors="replace").splitlines()[-15:])
            raise ServiceError(f"{type(self).__name__} did not start. {self.log} ends:\n{ending}")

    def stop(self) -> None:
        self._end(signal.SIGTERM)

    def kill(self) -> None:
        self._end(signal.SIGKILL)

    def __enter__(self) -> Self:
        self.start()
        return self

    def __exit__(self, *_: object) -> None:
        self.kill()

    def _spawn(self) -> None:
        self.folder.mkdir(parents=True, exist_ok=True)
        command = self.prepare()
        with self._pid_file.open("w") as pid_file, self.log.open("ab") as log:
            fcntl.flock(pid_file, fcntl.LOCK_EX)
            self._child = subprocess.Popen(
                command,
                cwd=self.folder,
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                pass_fds=[pid_file.fileno()],
                start_new_session=True,
            )
            pid_file.write(str(self._child.pid))

    def _end(self, how: signal.Signals) -> None:
        if pid := self.pid:
            os.killpg(pid, how)  # its own group: Redis forks to rewrite its append-only file
            wait_until(lambda: self.pid is None, f"process {pid} to end")
        if self._child:
            self._child.wait()

    def _reply(self, request: bytes) -> bytes:
        try:
            with socket.create_connection((HOST, self.port), timeout=2) as connection:
                connection.sendall(request)
                return connection.recv(4096)
        except OSError:
            return b""
