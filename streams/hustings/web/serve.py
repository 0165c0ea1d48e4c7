"""Runs the dashboard and the API, for a live campaign or an output folder."""

import os
import socket
import sys
from contextlib import suppress
from functools import lru_cache, partial
from pathlib import Path
from typing import Any

import uvicorn

from hustings.campaign import Campaign
from hustings.errors import HustingsError
from hustings.results import Results
from hustings.results.folder import read_folder
from hustings.results.gather import blank
from hustings.web.api import application
from hustings.web.auth import Access
from hustings.web.broadcast import Broadcaster, Origin
from hustings.web.playback import playback

USUAL_PORT = 8000
PLAYBACK_DAY_S, FOLDER_EVERY_S = 0.7, 0.5


class Server(uvicorn.Server):
    def __init__(self, origin: Origin, access: Access) -> None:
        self.broadcaster = Broadcaster(origin)
        app = application(self.broadcaster, access)
        options: dict[str, Any] = {"log_level": "warning", "ws": "none", "interface": "asgi3"}
        super().__init__(uvicorn.Config(app, timeout_graceful_shutdown=5, **options))

    async def shutdown(self, sockets: list[socket.socket] | None = None) -> None:
        self.broadcaster.close()  # Uvicorn waits for answers to end, and a stream never would
        await super().shutdown(sockets)


def serve_folder(folder: Path, port: int | None = None, play: bool = False) -> None:
    serve(folder_origin(folder, play), Access(token=os.environ.get("HUSTINGS_TOKEN")), port)


def serve(origin: Origin, access: Access, port: int | None) -> None:
    """Until interrupted."""
    with _listen(access.host, port) as listener, suppress(KeyboardInterrupt):
        server = Server(origin, access)
        host = f"[{access.host}]" if ":" in access.host else access.host
        address = f"http://{host}:{listener.getsockname()[1]}/"
        asks = " It asks for HUSTINGS_TOKEN as a password." * access.private
        print(f"The dashboard is at {address} (Ctrl-C stops it).{asks}", file=sys.stderr)
        # asyncio sets this only on sockets that it made. Without it a reply waits 40 ms.
        listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        server.run([listener])


def folder_origin(folder: Path, play: bool = False) -> Origin:
    def explain(user: str) -> dict[str, Any]:
        from hustings.results.kept import explain_kept

        return explain_kept(folder, user)

    @lru_cache(1)
    def read(_stamps: object) -> Results:
        return read_folder(folder)

    def latest() -> Results:
        """Read again when any of its files has been replaced."""
        files = folder / "estimates.csv", folder / "alerts.jsonl", folder / "summary.json"
        stats = map(os.stat, filter(Path.exists, (*files, *folder.glob("tables/*.parquet"))))
        return read(frozenset((stat.st_ino, stat.st_mtime_ns, stat.st_size) for stat in stats))

    results = latest()
    if not play or results.estimates["day"].n_unique() < 2:
        return Origin(results, latest, explain, "its folder", interval_s=FOLDER_EVERY_S)
    days = playback(results)
    return Origin(
        results,
        lambda: next(days, None) or latest(),
        explain,
        "its folder",
        "Replay",
        PLAYBACK_DAY_S,
        waits_for_viewer=True,
    )


def live_origin(campaign: Campaign) -> Origin:
    from hustings.live.results import LiveResults
    from hustings.live.single_user import explain

    read = LiveResults(campaign).read
    return Origin(blank(campaign), read, partial(explain, campaign), "Redis", "Live")


def _listen(host: str, port: int | None) -> socket.socket:
    """Without a port: the usual one, or any that is free."""
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    if port is None:
        with suppress(OSError):
            return socket.create_server((host, USUAL_PORT), family=family)
    try:
        return socket.create_server((host, port or 0), family=family)
    except OSError as error:
        raise HustingsError(f"cannot listen on {host}: {error.strerror}") from None
