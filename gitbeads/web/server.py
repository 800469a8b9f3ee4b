"""Serving the application on loopback."""

from __future__ import annotations

import logging
import secrets
import signal
import socket
import tempfile
import threading
import webbrowser
from collections.abc import Callable
from pathlib import Path

from waitress.server import create_server

from gitbeads.api.tracker import Tracker
from gitbeads.errors import BeadsError, InvalidInput
from gitbeads.model.schema import BOARD
from gitbeads.web.app import make_app
from gitbeads.web.syncing import Syncer

#: Tried first, since a browser remembers the theme for each port.
USUAL_PORT = 7433
#: A diff may wait for a remote, and other requests must not wait for it.
_THREADS = 8


class Server:
    """It listens once it is made, and answers once it runs."""

    def __init__(self, tracker: Tracker, port: int | None, *, syncs: bool) -> None:
        # A session of its own, so that a person's clicks do not pass for the work of an agent here.
        tracker = tracker.copy(session=BOARD + tracker.session)
        listener = _listen(port)
        token = secrets.token_hex(16)
        self.port: int = listener.getsockname()[1]
        self.url = f"http://127.0.0.1:{self.port}/{token}/"
        # It would warn of requests that wait their turn, and of those that are cut off at the end.
        logging.getLogger("waitress").setLevel(logging.ERROR)
        self._syncer = Syncer(tracker, is_on=syncs)
        app = make_app(tracker, self._syncer, token)
        self._server = create_server(app, sockets=[listener], threads=_THREADS)

    def run(self, warn: Callable[[str], None], *, browse: bool) -> None:
        """Answer requests until interrupted. Call it in the main thread: it takes over signals."""
        for number in (signal.SIGTERM, signal.SIGHUP):
            if signal.getsignal(number) != signal.SIG_IGN:  # as under nohup
                signal.signal(number, signal.default_int_handler)
        with tempfile.TemporaryDirectory(prefix="gitbeads-") as private, self._syncer.running(warn):
            if browse:
                _browse(self.url, Path(private))
            self._server.run()


def _browse(url: str, private: Path) -> None:
    """By way of a file that only this user can read. Others can see a browser's arguments."""
    (file := private / "board.html").touch(0o600)
    file.write_text(
        f'<!doctype html><meta http-equiv="refresh" content="0;url={url}">'
        f'<title>gitbeads</title><a href="{url}">Open the board</a>\n'
    )
    # A browser in the terminal would not return until it had been answered.
    threading.Thread(target=webbrowser.open, args=(file.as_uri(),), daemon=True).start()


def _listen(port: int | None) -> socket.socket:
    if port is not None and not 0 <= port <= 65535:
        raise InvalidInput(f"{port} is not a port", "Use 1 to 65535, or 0 for any free one.")
    try:
        return socket.create_server(("127.0.0.1", USUAL_PORT if port is None else port))
    except OSError as error:
        if port is None:
            return _listen(0)
        raise BeadsError(
            f"cannot listen on port {port}: {str(error.strerror).partition(' (')[0]}",
            "Choose another with --port, or use --port 0 for any free one.",
        ) from None
