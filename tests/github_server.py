"""The part of GitHub's REST API that `github sync` uses, on loopback.

Paths, parameters, status codes and the shapes of answers follow GitHub's OpenAPI description.
With GITBEADS_TEST_OPENAPI naming that file, test_github.py checks each exchange against it.
"""

import json
import re
import threading
import time
from email.utils import formatdate
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, unquote, urlencode, urlsplit

TOKEN = "ghp_sesame0123456789"
PEOPLE = ("ann", "Bob", "cy", "robot")
_USER_URLS = "avatar events followers following gists html organizations received_events repos"


class Refused(Exception):
    def __init__(self, status, message, headers=None, **more):
        self.answer = (
            status,
            {"message": message, "documentation_url": "https://d", **more},
            headers,
        )


def invalid(resource, field):
    errors = [{"resource": resource, "field": field, "code": "invalid"}]
    return Refused(422, "Validation Failed", errors=errors)


class GitHub:
    """One repository. Tests act as people on the site through `open`, `edit` and `say`."""

    def __init__(self):
        self.name = "acme/app"
        self.issues, self.comments = {}, {}
        self.page_size = 100
        self.can_push = self.has_issues = True
        #: Seconds that its clock is ahead of ours.
        self.ahead = 0
        #: (method, path, query, body, status, answer) of each request.
        self.log = []
        self._traps = []
        self._last_id = 1000
        self._server = ThreadingHTTPServer(("127.0.0.1", 0), _Handler)
        self._server.hub = self
        self.url = f"http://127.0.0.1:{self._server.server_port}"
        threading.Thread(target=self._server.serve_forever, args=(0.02,), daemon=True).start()

    def close(self):
        self._server.shutdown()
        self._server.server_close()

    def now(self):
        return time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(time.time() + self.ahead))

    def open(self, title, body=None, user="ann", **fields):
        number = max(self.issues, default=0) + 1
        self.issues[number] = {"number": number, "user": user, "created_at": self.now()}
        blank = {"state": "open", "state_reason": None, "closed_at": None, "labels": []}
        blank |= {"parent": None, "blockers": []}
        self.edit(number, **blank | {"title": title, "body": body, "assignees": []} | fields)
        return number

    def edit(self, number, **fields):
        if "state" in fields:
            fields["closed_at"] = self.now() if fields["state"] == "closed" else None
        self.issues[number] |= {"updated_at": self.now()} | fields

    def say(self, number, body, user="ann"):
        self._last_id += 1
        dates = {"created_at": self.now(), "updated_at": self.now()}
        comment = {"id": self._last_id, "number": number, "body": body, "user": user}
        self.comments[self._last_id] = comment | dates
        self.edit(number)
        return self._last_id

    def said(self, number):
        found = (c["body"] for c in self.comments.values() if c["number"] == number)
        return [text.partition("\n\n<!--")[0] for text in found]

    def writes(self):
        return [entry[:2] for entry in self.log if entry[0] != "GET"]

    def trap(self, pattern, action, times=1, skip=0):
        """For requests that match, such as `POST .*/issues$`: `drop` the connection after doing
        the work, `cut` the answer short, raise a `Refused`, or call a function first."""
        self._traps.append({"pattern": pattern, "action": action, "times": times, "skip": skip})

    def sprung(self, request):
        for trap in self._traps:
            if trap["times"] and re.match(trap["pattern"], request):
                trap["skip"] -= 1
                if trap["skip"] < 0:
                    trap["times"] -= 1
                    return trap["action"]
        return None

    def _user(self, login):
        names = (*_USER_URLS.split(), "starred", "subscriptions")
        urls = {f"{name}_url": f"{self.url}/users/{login}" for name in names}
        rest = {"id": 1, "node_id": "U_k", "gravatar_id": "", "site_admin": False, "type": "User"}
        return {"login": login, "url": f"{self.url}/users/{login}"} | urls | rest

    def _post(self, item, url, page):
        return {
            "node_id": "I_kw",
            "url": url,
            "html_url": f"https://github.example/{page}",
            "user": self._user(item["user"]),
            "author_association": "MEMBER" if item["user"] in PEOPLE and self.can_push else "NONE",
        } | {key: item[key] for key in ("body", "created_at", "updated_at")}

    def _labels(self, issue):
        rest = {"id": 1, "node_id": "L", "url": self.url, "color": "ededed", "default": False}
        rest |= dict.fromkeys(("description", "archived_at", "archived_by"))
        return [{"name": name} | rest for name in issue["labels"]]

    def _issue(self, issue):
        number, home = issue["number"], f"{self.url}/repos/{self.name}"
        url = f"{home}/issues/{number}"
        people = [self._user(login) for login in issue["assignees"]]
        counts = dict.fromkeys(("blocked_by", "total_blocked_by"), len(issue["blockers"]))
        counts |= {"blocking": 0, "total_blocking": 0}
        pull = dict.fromkeys(("url", "html_url", "diff_url", "patch_url"), url)
        return (
            self._post(issue, url, f"{issue.get('moved_to', self.name)}/issues/{number}")
            | {key: issue[key] for key in ("number", "title", "state", "state_reason", "closed_at")}
            | {f"{name}_url": f"{url}/{name}" for name in ("comments", "events", "labels")}
            | {"id": number + 500, "repository_url": home, "milestone": None, "locked": False}
            | {"labels": self._labels(issue), "comments": len(self.said(number))}
            | {"assignees": people, "assignee": people[0] if people else None}
            | {"sub_issues_summary": {"total": 0, "completed": 0, "percent_completed": 0}}
            | {"parent_issue_url": issue["parent"] and f"{home}/issues/{issue['parent']}"}
            | {"issue_dependencies_summary": counts}
            | ({"pull_request": pull} if issue.get("pull") else {})
        )

    def _comment(self, comment):
        issues, id, number = (
            f"{self.url}/repos/{self.name}/issues",
            comment["id"],
            comment["number"],
        )
        page = f"{self.name}/issues/{number}#issuecomment-{id}"
        return self._post(comment, f"{issues}/comments/{id}", page) | {
            "id": id,
            "issue_url": f"{issues}/{number}",
        }

    def _page(self, items, show, rest, query, descending):
        items = [item for item in items if item["updated_at"] >= query.get("since", "")]
        items.sort(key=lambda item: item[query.get("sort", "created") + "_at"])
        if query.get("direction", "desc" if descending else "asc") == "desc":
            items.reverse()
        size, page = min(int(query.get("per_page", 30)), self.page_size), int(query.get("page", 1))
        pages = {"prev": page - 1} if page > 1 else {}
        pages |= (
            {"next": page + 1, "last": -(-len(items) // size)} if page * size < len(items) else {}
        )
        links = ", ".join(
            f'<{self.url}/repositories/42{rest}?{urlencode(query | {"page": n})}>; rel="{rel}"'
            for rel, n in pages.items()
        )
        return 200, [show(item) for item in items[(page - 1) * size : page * size]], {"Link": links}

    def answer(self, method, path, query, body):
        place = re.fullmatch(r"/(?:repos/([^/]+/[^/]+)|repositories/42)(/.*)?", path)
        if not place or place[1] not in (None, self.name, "acme/app"):
            raise Refused(404, "Not Found")
        rest = place[2] or ""
        if place[1] not in (None, self.name):
            moved = {"Location": f"{self.url}/repositories/42{rest}?{urlencode(query)}"}
            raise Refused(301 if method == "GET" else 307, "Moved Permanently", moved)
        match method, [unquote(part) for part in rest.split("/")[1:]]:
            case "GET", []:
                about = {"id": 42, "full_name": self.name, "has_issues": self.has_issues}
                return 200, about | {"html_url": f"https://github.example/{self.name}"}, {}
            case "GET", ["issues"]:
                state = query.get("state", "open")
                found = [i for i in self.issues.values() if state in ("all", i["state"])]
                found = [i for i in found if not i.keys() & {"deleted", "moved_to"}]
                return self._page(found, self._issue, rest, query, True)
            case "POST", ["issues"]:
                self._check(body)
                number = self.open(body["title"].strip(), body.get("body"), "robot")
                return 201, self._issue(self.issues[number]), {}
            case "GET", ["issues", "comments"]:
                return self._page(self.comments.values(), self._comment, rest, query, False)
            case "DELETE", ["issues", "comments", id]:
                del self.comments[int(id)]
                return 204, None, {}
            case _, ["issues", number, *more] if int(number) in self.issues:
                return self._about_one(method, self.issues[int(number)], more, rest, query, body)
        raise Refused(404, "Not Found")

    def _check(self, body):
        if len(body.get("title", "")) > 256:
            raise invalid("Issue", "title")

    def _about_one(self, method, issue, more, rest, query, body):
        number, labels, assignees = issue["number"], issue["labels"], issue["assignees"]
        if "deleted" in issue:
            raise Refused(410, "This issue was deleted")
        match method, more:
            case "GET", []:
                pass
            case "PATCH", []:
                self._check(body)
                self.edit(number, **body)
            case "GET", ["comments"]:
                found = [c for c in self.comments.values() if c["number"] == number]
                return self._page(found, self._comment, rest, query, False)
            case "POST", ["comments"]:
                if len(body["body"]) > 65536:
                    raise invalid("IssueComment", "body")
                return (
                    201,
                    self._comment(self.comments[self.say(number, body["body"], "robot")]),
                    {},
                )
            case "POST", ["labels"]:
                if any(len(name) > 50 for name in body["labels"]):
                    raise invalid("Label", "name")
                known = {n.lower(): n for i in self.issues.values() for n in i["labels"]}
                added = [known.get(name.lower(), name) for name in body["labels"]]
                self.edit(number, labels=list(dict.fromkeys(labels + added * self.can_push)))
                return 200, self._labels(issue), {}
            case "DELETE", ["labels", name] if name in labels:
                self.edit(number, labels=[label for label in labels if label != name])
                return 200, self._labels(issue), {}
            case "GET", ["dependencies", "blocked_by"]:
                found = [self.issues[other] for other in issue["blockers"]]
                return self._page(found, self._issue, rest, query, False)
            case "POST", ["dependencies", "blocked_by"]:
                if number in self.issues[body["issue_id"] - 500]["blockers"]:
                    raise invalid("Issue", "issue_id")
                self.edit(number, blockers=[*issue["blockers"], body["issue_id"] - 500])
                return 201, self._issue(issue), {}
            case "DELETE", ["dependencies", "blocked_by", id]:
                self.edit(number, blockers=[n for n in issue["blockers"] if n != int(id) - 500])
            case "POST", ["sub_issues"]:
                self.edit(body["sub_issue_id"] - 500, parent=number)
                return 201, self._issue(issue), {}
            case "DELETE", ["sub_issue"]:
                self.edit(body["sub_issue_id"] - 500, parent=None)
            case "POST" | "DELETE", ["assignees"]:
                named = [p for p in PEOPLE if p.lower() in map(str.lower, body["assignees"])]
                others = [person for person in assignees if person not in named]
                if self.can_push:
                    self.edit(number, assignees=others + named * (method == "POST"))
                return 201 if method == "POST" else 200, self._issue(issue), {}
            case _:
                raise Refused(404, "Not Found")
        return 200, self._issue(issue), {}


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        hub, parts = self.server.hub, urlsplit(self.path)
        content = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        query, body = dict(parse_qsl(parts.query)), json.loads(content) if content else None
        action = hub.sprung(f"{self.command} {parts.path}")
        try:
            if isinstance(action, Refused):
                raise action
            if callable(action):
                action()
            given = self.headers["Authorization"]
            if given != f"Bearer {TOKEN}" and (given or self.command != "GET"):
                raise Refused(401, "Bad credentials")
            status, answer, headers = hub.answer(self.command, parts.path, query, body)
            hub.log.append((self.command, parts.path, query, body, status, answer))
        except Refused as refusal:
            status, answer, headers = refusal.answer
        if action == "drop":
            return
        content = b"" if answer is None else json.dumps(answer).encode()
        self.send_response_only(status)
        usual = {"Date": formatdate(time.time() + hub.ahead, usegmt=True)}
        usual |= {"Content-Length": len(content), "X-RateLimit-Remaining": 4999}
        for name, value in (usual | (headers or {})).items():
            if value != "":
                self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(content[: len(content) // 2] if action == "cut" else content)

    do_POST = do_PATCH = do_DELETE = do_GET

    def log_message(self, *_):
        pass
