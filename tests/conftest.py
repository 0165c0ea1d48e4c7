import os
import shutil
from pathlib import Path
from types import SimpleNamespace

import pytest
from hypothesis import HealthCheck, settings

from services import Unavailable
from services.standing import KAFKA, REDIS

SHARED = Path(__file__).resolve().parents[2] / "shared" / "data"
QUIET_CHROMIUM = [
    "--disable-gpu",
    "--disable-quic",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
]

settings.register_profile(
    "hustings",
    derandomize=True,
    deadline=None,
    max_examples=50,
    suppress_health_check=[HealthCheck.too_slow],
)
settings.load_profile("hustings")


@pytest.fixture(scope="session")
def shared():
    """The folder of outside data sets."""
    if not SHARED.is_dir():
        pytest.skip("the outside data sets are not in ../shared/data")
    return SHARED


@pytest.fixture(scope="session")
def services():
    """Kafka's address and Redis's URL. What is not up is started for the length of the run."""
    started = []
    try:
        for server in (REDIS, KAFKA):
            if server.pid is None and not server.answers():
                started.append(server)
                server.start()
        with pytest.MonkeyPatch.context() as patch:
            patch.setenv("HUSTINGS_KAFKA", KAFKA.address)
            patch.setenv("HUSTINGS_REDIS", REDIS.url)
            yield SimpleNamespace(kafka=KAFKA.address, redis=REDIS.url)
    finally:
        for server in started:
            server.stop()


@pytest.fixture(scope="module")
def browser():
    """Playwright's Browser. Its event loop ends with the module, so others can run their own."""
    from playwright.sync_api import sync_playwright

    names = ("chromium", "chromium-browser", "google-chrome")
    path = next(filter(None, map(shutil.which, names)), None)
    if not path:
        pytest.skip("chromium is not on PATH: install it (apt install chromium)")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path, args=QUIET_CHROMIUM)


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(call):
    """A server that this machine cannot run skips its tests. In CI nothing may be skipped."""
    if call.excinfo and call.excinfo.errisinstance(Unavailable):
        try:
            pytest.skip(str(call.excinfo.value))
        except pytest.skip.Exception:
            call.excinfo = pytest.ExceptionInfo.from_current()
    return fail_skip_in_ci((yield))


@pytest.hookimpl(wrapper=True)
def pytest_make_collect_report():
    return fail_skip_in_ci((yield))


def fail_skip_in_ci(report):
    if os.environ.get("CI") and report.skipped and not hasattr(report, "wasxfail"):
        report.outcome = "failed"
        report.longrepr = f"CI allows no skip. {report.longrepr[2]}"
    return report
