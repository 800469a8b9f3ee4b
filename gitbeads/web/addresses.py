"""Where pages are, seen from another page. Relative, so a token or a host's folder is kept."""

from __future__ import annotations

import hashlib
import re
from collections.abc import Container
from urllib.parse import urlencode


class Addresses:
    """Those of the server. With a `branch`, they lead to the issues as that one sees them."""

    exported = False

    def __init__(self, branch: str = "") -> None:
        self.branch = branch

    def page(self, name: str, **query: str) -> str:
        is_of_issue = self.branch and query.keys() & {"id", "parent"}
        seen_from = {"branch": self.branch} if is_of_issue else {}
        return ("./" if name == "board" else name) + _query(query | seen_from)

    def issue(self, key: str) -> str:
        """It is "" for one that has no page."""
        return "" if key.startswith("external:") else self.page("issue", id=key)

    def static(self, name: str) -> str:
        return f"static/{name}"


class FileAddresses(Addresses):
    """Those of an exported site with some issues, from a page that reaches its top by `root`."""

    exported = True

    def __init__(self, published: Container[str], root: str = "") -> None:
        super().__init__()
        self._published = published
        self._root = root

    def page(self, name: str, **query: str) -> str:
        return f"{self._root}{'index' if name == 'board' else name}.html{_query(query)}"

    def issue(self, key: str) -> str:
        if key not in self._published:
            return ""
        # A name that is safe on every file system, including those that ignore case.
        if not re.fullmatch(r"[a-z0-9][a-z0-9._-]{0,99}", key):
            key = "x~" + hashlib.sha256(key.encode()).hexdigest()[:20]
        return f"{self._root}issues/{key}.html"

    def static(self, name: str) -> str:
        return f"{self._root}static/{name}"


def _query(values: dict[str, str]) -> str:
    return "?" + urlencode(values) if values else ""
