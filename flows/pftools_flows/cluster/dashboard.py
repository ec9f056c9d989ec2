"""Dask's dashboard, for those who hold a secret link. Dask itself has no password for it.

This module is a scheduler preload: `dask scheduler --no-dashboard --preload` it.
"""

import hmac
import secrets
from typing import Any
from urllib.parse import urljoin

from tornado import web

# A scheduler and its workers serve HTTP even without a dashboard.
GUARDED: dict[str, Any] = {
    "distributed.scheduler.http.routes": [],
    "distributed.worker.http.routes": [],
}
GUARDED_OPTIONS = {"dashboard": False, "dashboard_address": "127.0.0.1:0", "preload": [__name__]}

_METADATA = "pftools-dashboard"
_PAGES = [f"distributed.http.{name}" for name in ("scheduler.info", "scheduler.json", "statics")]


def dashboard_link(client: Any) -> str:
    """Empty if there is no dashboard. The secret comes over the cluster's own connection."""
    entrance = client.get_metadata(_METADATA, None)
    return urljoin(client.dashboard_link, entrance) if entrance else client.dashboard_link


def dask_setup(scheduler: Any) -> None:
    secret, application = secrets.token_urlsafe(24), scheduler.http_application
    cookie = f"dask-{secrets.token_hex(4)}"  # a host's ports share their cookies
    find_handler, loaded = application.find_handler, False

    class Entrance(web.RequestHandler):
        def get(self, given: str) -> None:
            nonlocal loaded
            if not hmac.compare_digest(given.encode(), secret.encode()):
                raise web.HTTPError(403)
            if not loaded:  # bokeh takes seconds to import, and most runs are not watched
                _add_pages(scheduler)
                loaded = True
            self.set_cookie(cookie, secret, httponly=True, samesite="Lax")
            self.redirect("../status")

    outside = web.Application(
        [("/enter/(.*)", Entrance), (".*", web.ErrorHandler, {"status_code": 403})],
        log_function=lambda _: None,  # a request's address holds the secret
    )

    def guarded(request: Any, **options: Any) -> Any:
        given = request.cookies[cookie].value if cookie in request.cookies else ""
        known = hmac.compare_digest(given.encode(), secret.encode())
        inside = known and not request.path.startswith("/enter/")
        return (find_handler if inside else outside.find_handler)(request, **options)

    application.find_handler = guarded
    scheduler.set_metadata([_METADATA], f"enter/{secret}")


def _add_pages(scheduler: Any) -> None:
    from distributed.dashboard.scheduler import connect
    from distributed.http import get_handlers

    application = scheduler.http_application
    application.add_handlers(".*", get_handlers(scheduler, _PAGES, prefix="/"))
    connect(application, scheduler.http_server, scheduler, prefix="/")
