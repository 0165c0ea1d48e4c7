"""The HTTP routes: the API, and what the dashboard's page asks for."""

import asyncio
import gzip
from collections.abc import AsyncIterator, Callable, Hashable
from contextlib import asynccontextmanager
from datetime import date
from importlib.metadata import version
from typing import Annotated, Any

from fastapi import Body, Depends, FastAPI, Header, HTTPException, Request, Response
from fastapi.security import HTTPBearer
from fastapi.sse import EventSourceResponse, ServerSentEvent

from hustings.errors import HustingsError, InputError
from hustings.web import schemas
from hustings.web.auth import OPEN_PATH, OPERATOR_PATH, Access, AuthMiddleware
from hustings.web.broadcast import Broadcaster
from hustings.web.page import page
from hustings.web.results_view import ResultsView, as_day
from hustings.web.views import VIEWS, document, missing, offered
from hustings.web.views.event import event
from hustings.web.widgets import to_json

JSON = "application/json"
PLAIN = """<h1>The dashboard needs JavaScript</h1>
<p>Its figures are also <a href="api/estimates?region=national">in JSON</a>.</p>"""


class NoSuchView(Exception):
    pass


def application(broadcaster: Broadcaster, access: Access) -> AuthMiddleware:
    @asynccontextmanager
    async def lifespan(_: FastAPI) -> AsyncIterator[None]:
        polling = asyncio.create_task(broadcaster.poll())
        yield
        polling.cancel()

    async def answer(request: Request, build: Callable[..., bytes], *args: Hashable) -> Response:
        await broadcaster.tried.wait()
        if not broadcaster.loaded:  # an empty answer would pass for an uneventful campaign
            raise HTTPException(503, broadcaster.results.outage, {"Retry-After": "1"})
        return _zipped(request, await broadcaster.answer(build, *args), JSON)

    # FastAPI's documentation pages load their scripts from another host.
    app = FastAPI(
        title="Hustings",
        version=version("hustings"),
        lifespan=lifespan,
        docs_url=None,
        redoc_url=None,
    )
    html, policy = page(broadcaster.results.settings["name"], PLAIN)
    zipped_page = gzip.compress(html.encode(), 6)

    @app.get("/api/estimates", response_model=list[schemas.Estimate])
    async def estimates(
        request: Request,
        source: schemas.Source | None = None,
        region: str | None = None,
        party: str | None = None,
        since: date | None = None,
        until: date | None = None,
    ) -> Response:
        """Sealed days, then open ones. Regions and parties go by id; the nation is `national`."""
        return await answer(request, schemas.estimates, source, region, party, since, until)

    @app.get("/api/alerts", response_model=list[schemas.Alert])
    async def alerts(request: Request, since: date | None = None) -> Response:
        """Oldest first."""
        return await answer(request, schemas.alerts, since)

    @app.get("/api/status", response_model=schemas.Status)
    async def status(request: Request) -> Response:
        """What became of the records, and how far each source has got."""
        await broadcaster.tried.wait()
        return _zipped(
            request, await broadcaster.answer(schemas.status, broadcaster.condition), JSON
        )

    @app.get("/api/events", response_class=EventSourceResponse)
    async def events(
        last_event_id: Annotated[str | None, Header()] = None,
        after: str | None = None,
    ) -> AsyncIterator[ServerSentEvent]:
        """`update` when the results change, and each new `alert`.

        Resumes after the id in `Last-Event-ID` or, for a client that cannot set it, in `after`.
        """
        async for message in broadcaster.events(last_event_id or after):
            yield message

    bearer = Depends(HTTPBearer(auto_error=False))  # for OpenAPI: the middleware does the checking

    @app.post(OPERATOR_PATH, response_model=schemas.Explanation, dependencies=[bearer])
    def explain(user: Annotated[str, Body(embed=True)]) -> dict[str, Any]:
        """One user's confidences, for the operator. A POST keeps the name out of proxies' logs."""
        try:
            return broadcaster.origin.explain(user)
        except HustingsError as error:
            raise HTTPException(404 if isinstance(error, InputError) else 503, str(error)) from None

    @app.get(OPEN_PATH)
    async def alive() -> str:
        """Needs neither the token nor the store."""
        return "ok"

    @app.get("/", include_in_schema=False)
    async def dashboard(request: Request) -> Response:
        return _zipped(request, zipped_page, "text/html")

    @app.get("/shapes", include_in_schema=False)
    async def shapes(request: Request) -> Response:
        return await answer(request, _shapes)

    @app.get("/views/{path:path}", include_in_schema=False)
    async def view(request: Request, path: str) -> Response:
        try:
            return await answer(request, _view, path)
        except NoSuchView:
            response = await answer(request, _missing)
            response.status_code = 404
            return response

    return AuthMiddleware(app, access, policy)


def _shapes(results: ResultsView) -> bytes:
    return to_json(results.shapes)


def _view(results: ResultsView, path: str) -> bytes:
    """`path` is a view's name, or `event/DAY`."""
    name, _, day = path.partition("/")
    if name not in offered(results) or (day and name != "event"):
        raise NoSuchView
    try:
        chosen = as_day(day) if day else None
    except ValueError:
        raise NoSuchView from None
    return to_json(document(results, name, event(results, chosen) if day else VIEWS[name](results)))


def _missing(results: ResultsView) -> bytes:
    return to_json(missing(results))


def _zipped(request: Request, body: bytes, media_type: str) -> Response:
    if "gzip" in request.headers.get("accept-encoding", ""):
        return Response(body, media_type=media_type, headers={"Content-Encoding": "gzip"})
    return Response(gzip.decompress(body), media_type=media_type)
