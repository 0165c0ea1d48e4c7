import json
from base64 import b64encode
from datetime import date
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from threading import Thread

import pytest
from standardwebhooks import Webhook

from hustings.campaign import Campaign, Party
from hustings.campaign.alerts import AlertSettings
from hustings.engine.shifts.alert import alert

SECRET = "whsec_" + b64encode(b"a secret that only the tests use").decode()


class Receiver(ThreadingHTTPServer):
    """Keeps every request, and answers with `status` and `headers`."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.status, self.headers, self.requests = 200, {}, []

    def accepted(self):
        """The webhooks that were answered with 200. Raises if any signature is wrong."""
        checked = [(Webhook(SECRET).verify(r["body"], r["headers"]), r) for r in self.requests[:]]
        assert all(body["data"]["id"] == r["headers"]["webhook-id"] for body, r in checked)
        return [body["data"] for body, request in checked if request["status"] == 200]

    @property
    def last(self):
        return json.loads(self.requests[-1]["body"])


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body, status = self.rfile.read(int(self.headers["content-length"])), self.server.status
        request = {"path": self.path, "headers": dict(self.headers), "body": body}
        self.server.requests.append(request | {"status": status})
        self.send_response(status)
        for header in self.server.headers.items():
            self.send_header(*header)
        self.end_headers()

    def log_message(self, *_):
        pass


@pytest.fixture
def receiver(monkeypatch):
    monkeypatch.setenv("HOOK_SECRET", SECRET)
    with Receiver() as server:
        Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield server
        server.shutdown()


@pytest.fixture
def campaign_with():
    def campaign(*subscribers):
        days, parties = (date(2026, 4, 1), date(2026, 5, 31)), (Party("Harbour"), Party("Meadow"))
        settings = AlertSettings(subscribers=subscribers)
        return Campaign("c", *days, parties, roster=Path(), alerts=settings)

    return campaign


@pytest.fixture
def shift(campaign_with):
    def shift(day=date(2026, 5, 1), **fields):
        usual = {"party": "Meadow", "from": "Harbour", "change": 0.03, "text": "Meadow gained."}
        return alert(campaign_with(), "shift", "posts", day, **usual | fields)

    return shift
