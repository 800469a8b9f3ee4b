"""The web application: who may ask, and which page or action answers."""

from __future__ import annotations

import hmac
import re

from flask import Flask, Response, jsonify, request
from flask.typing import ResponseReturnValue
from werkzeug.exceptions import HTTPException

from gitbeads import errors
from gitbeads.api.tracker import Tracker
from gitbeads.model import limits
from gitbeads.web.actions import ACTIONS, Request, perform
from gitbeads.web.addresses import Addresses
from gitbeads.web.once import Replies
from gitbeads.web.pages.known import PAGES, PARTS
from gitbeads.web.seen import Stale
from gitbeads.web.syncing import Syncer
from gitbeads.web.view import POLICY, View
from gitbeads.web.wording import sentence

#: Any port, since a tunnel may change it. Any other name could be one that a site points here.
_LOOPBACK = re.compile(r"(127\.0\.0\.1|localhost|\[::1\])(:\d+)?")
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


def make_app(tracker: Tracker, syncer: Syncer, token: str) -> Flask:
    """Every address begins with the token. A cookie would be sent to other local servers too."""
    app = Flask("gitbeads.web", static_url_path=f"/{token}/static")
    app.config["MAX_CONTENT_LENGTH"] = 2 * limits.RECORD_WRITE_BYTES
    replies = Replies()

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

    def view() -> View:
        query = request.args.to_dict()
        branch = query.get("branch", "")
        return View(tracker.copy(branch=branch or None), Addresses(branch), query, syncer.status)

    @app.get(f"/{token}/", defaults={"name": "board"})
    @app.get(f"/{token}/<name>")
    def page(name: str) -> str:
        if not (show := PAGES.get(name) or PARTS.get(name)):
            raise errors.NotFound(f"there is no page called {name!r}", "Go back to the board.")
        shown = view()
        if name in PARTS:
            return show(shown)
        return shown.tracker.consistently(lambda: show(shown))

    @app.get(f"/{token}/api/version")
    def version() -> Response:
        syncer.note_reader()
        shown = view()
        return jsonify(version=shown.version, sync=shown.render("sync"))

    @app.post(f"/{token}/api/sync")
    def sync() -> Response:
        syncer.hurry()
        return jsonify()

    @app.post(f"/{token}/api/<any({','.join(ACTIONS)}):name>")
    def act(name: str) -> Response:
        asked = Request(request.get_json())
        own = tracker.copy(branch=asked.text("branch") or None)
        if name == "undo":  # another clone may have acted on the change by now
            syncer.catch_up()
            if syncer.status.problem:
                own.notices.append("other clones hear of this only once the board can sync")
        reply = replies.once(asked.text("key"), lambda: perform(own, name, asked))
        syncer.note_change()
        if name == "undo":
            syncer.hurry()
        return jsonify(reply)

    def explain(cause: Exception) -> ResponseReturnValue:
        error = errors.explained(cause)
        status = next((number for kind, number in _STATUSES if isinstance(error, kind)), 400)
        name = request.path.removeprefix(f"/{token}/") or "board"
        if name.startswith("api/"):
            shown = error.shown if isinstance(error, Stale) else {}
            return jsonify(
                error=error.data() | {"message": sentence(error.message)} | shown
            ), status
        try:
            template = "problem" if name in PARTS else name if name in PAGES else "base"
            return view().render(template, error=error), status
        except (errors.BeadsError, OSError):  # the repository itself is gone
            return Response(f"{error.message}. {error.hint}\n", status, mimetype="text/plain")

    for kind in errors.EXPECTED:
        app.register_error_handler(kind, explain)

    @app.errorhandler(HTTPException)
    def explain_http(error: HTTPException) -> ResponseReturnValue:
        return Response(f"{error.name}: {error.description}\n", error.code, mimetype="text/plain")

    return app
