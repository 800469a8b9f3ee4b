"""The web application: who may ask, and which page or action answers."""

from __future__ import annotations

import hmac
import re
from collections.abc import Callable

from flask import Flask, Response, jsonify, request
from flask.typing import ResponseReturnValue
from werkzeug.exceptions import HTTPException

from gitbeads import errors
from gitbeads.api.tracker import Tracker
from gitbeads.model import limits
from gitbeads.web.actions import ACTIONS, Request
from gitbeads.web.addresses import Addresses
from gitbeads.web.forms import Clash
from gitbeads.web.pages import POLICY, Pages

#: Any port, since a tunnel may change it. Any other name could be one that a site points here.
_LOOPBACK = re.compile(r"(127\.0\.0\.1|localhost|\[::1\])(:\d+)?")
_PAGES = {
    "": Pages.board,
    "list": Pages.list,
    "graph": Pages.graph,
    "charts": Pages.charts,
    "sessions": Pages.sessions,
    "inbox": Pages.inbox,
    "digest": Pages.digest,
    "picks": Pages.picks,
    "issue": Pages.issue,
    "history": Pages.history,
    "form": Pages.form,
}
_STATUSES = (
    (errors.NotFound, 404),
    (errors.LostRace, 409),
    (errors.ReadOnly, 403),
    (errors.Busy, 503),
)
_HEADERS = {
    "Content-Security-Policy": POLICY + "; frame-ancestors 'none'",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "Cross-Origin-Resource-Policy": "same-origin",
}


def make_app(open_tracker: Callable[[], Tracker], token: str) -> Flask:
    """Every address begins with the token. A cookie would be sent to other local servers too."""
    app = Flask("gitbeads.web", static_url_path=f"/{token}/static")
    app.config["MAX_CONTENT_LENGTH"] = 2 * limits.RECORD_WRITE_BYTES

    @app.before_request
    def guard() -> Response | None:
        host, origin = request.headers.get("Host", ""), request.headers.get("Origin")
        if not _LOOPBACK.fullmatch(host):
            refusal = "This server answers only as 127.0.0.1 or localhost."
        elif origin != f"http://{host}" and (origin or request.method not in ("GET", "HEAD")):
            refusal = "This server answers only its own pages."
        elif not hmac.compare_digest(request.path.split("/")[1].encode(), token.encode()):
            refusal = (
                "Open the whole address that `git beads web` printed. It is new at each start."
            )
        else:
            return None
        return Response(refusal + "\n", 403, mimetype="text/plain")

    @app.after_request
    def protect(response: Response) -> Response:
        response.headers.update(_HEADERS)
        response.headers.setdefault("Cache-Control", "no-store")
        return response

    def pages() -> Pages:
        tracker = open_tracker()
        return Pages(tracker, Addresses(), tracker.version())

    @app.get(f"/{token}/", defaults={"name": ""})
    @app.get(f"/{token}/<name>")
    def page(name: str) -> str:
        if name not in _PAGES:
            raise errors.NotFound(f"there is no page called {name!r}", "Go back to the board.")
        return pages().show(_PAGES[name], request.args.to_dict())

    @app.get(f"/{token}/api/version")
    def version() -> Response:
        return jsonify(version=open_tracker().version())

    @app.post(f"/{token}/api/<any({','.join(ACTIONS)}):name>")
    def act(name: str) -> Response:
        tracker, asked = open_tracker(), Request(request.get_json())
        issue, message = tracker.atomically(lambda: ACTIONS[name](tracker, asked))
        id, address = (issue.id, Addresses().issue(issue.id)) if issue else ("", "")
        return jsonify(id=id, address=address, message=message, notices=tracker.notices)

    def explain(cause: Exception) -> ResponseReturnValue:
        error = errors.explained(cause)
        status = next((number for kind, number in _STATUSES if isinstance(error, kind)), 400)
        if request.path.startswith(f"/{token}/api/"):
            theirs = {"theirs": error.theirs} if isinstance(error, Clash) else {}
            return jsonify(error=error.data() | theirs), status
        try:
            return pages().error(error), status
        except (errors.BeadsError, OSError):  # the repository itself is gone
            return Response(f"{error.message}. {error.hint}\n", status, mimetype="text/plain")

    for kind in errors.EXPECTED:
        app.register_error_handler(kind, explain)

    @app.errorhandler(HTTPException)
    def explain_http(error: HTTPException) -> ResponseReturnValue:
        return Response(f"{error.name}: {error.description}\n", error.code, mimetype="text/plain")

    return app
