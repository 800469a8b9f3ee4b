"""Other trackers on the same issues. They are found on PATH; `install-peers` fetches them.

Each runs with an empty home folder and a short environment, and its only remote is a folder.
"""

import json
import os
import re
import shutil
import statistics
import sys
import time
import uuid
from datetime import datetime
from pathlib import Path
from typing import NamedTuple

from harness import BEADS, ENV, disk_megabytes, launch, table

OPERATIONS = ("ready", "show", "search", "create", "close", "sync", "import")
#: Seconds for one call of a peer, and for one that takes in all the issues.
CALL_CAP, BULK_CAP = 5, 20
#: A tracker's call is repeated until it has used this many seconds, or the rounds are over.
ENOUGH = 2
WORD, TEXT = "bana", "Some words " * 40


class Run(NamedTuple):
    seconds: float
    megabytes: float
    output: str = ""


class NoFigure(Exception):
    """What the table says in place of a figure."""


class OverCap(NoFigure):
    def __init__(self, seconds):
        super().__init__(f"over {seconds} s")
        self.seconds = seconds


def targets(issue, kind):
    return [edge["depends_on_id"] for edge in issue.get("dependencies", ()) if edge["type"] == kind]


class Tracker:
    """One tracker holding one project's issues. An operation is a method that returns a Run."""

    name = program = note = ""
    version_flag = "--version"
    #: Operation -> why it is not measured.
    lacks = {}  # noqa: RUF012

    def __init__(self, project):
        self.project = project
        self.home = project.home / f"peer-{os.path.basename(self.program)}"
        self.cwd = self.home / "app"
        self.cwd.mkdir(parents=True)
        (self.home / ".gitconfig").write_text(
            "[user]\nname = bench\nemail = bench@example.com\n[gc]\nauto = 0\n"
        )
        self.env = {"PATH": ENV["PATH"], "HOME": str(self.home), "LANG": "C.UTF-8"}
        self.env |= {"GIT_CONFIG_NOSYSTEM": "1", "GIT_ALLOW_PROTOCOL": "file"}

    def issues(self):
        with open(self.project.export) as file:
            yield from map(json.loads, file)

    def spawn(self, *command, cap=CALL_CAP):
        seconds, megabytes, status, text = launch(self.cwd, command, self.env, cap)
        if seconds >= cap:
            raise OverCap(cap)
        if status:
            print(f"{command} failed: {text[-500:]}", file=sys.stderr)
            raise NoFigure("failed")
        return Run(seconds, megabytes, text)

    def run(self, *words, **options):
        return self.spawn(self.program, *words, **options)

    def version(self):
        return re.search(r"\d+(\.\d+)+", self.run(self.version_flag).output)[0]


class Gitbeads(Tracker):
    name, program = "gitbeads", BEADS
    note = (
        "Each write is a commit. Its size is git's objects, packed after the import, "
        "and the index, which can be rebuilt."
    )

    def load(self):
        self.cwd, self.env = self.project.a, ENV
        return self.project.on_disk

    def ready(self, _):
        return self.run("ready", "--json", "--limit", "20")

    def show(self, id):
        return self.run("show", id)

    def search(self, _):
        return self.run("search", WORD, "--limit", "20")

    def create(self, _):
        return self.run("create", "A new task", "-d", TEXT)

    def close(self, id):
        return self.run("close", id)

    def sync(self, id):
        self.run("update", id, "--title", f"Changed at {time.time()}")
        return self.run("sync")

    def import_(self, _):
        return Run(*self.project.imported)


class Backlog(Tracker):
    name, program = "Backlog.md", "backlog"
    note = (
        "Its own binary, without npm's launcher. Checks of other branches and of remotes are off, "
        "and a write makes no commit. Closed tasks stay where closing leaves them. "
        "Its size is the files, without git's copy."
    )
    lacks = {"sync": "no such command", "import": "no such command"}  # noqa: RUF012

    def load(self):
        self.spawn("git", "init", "-q")
        off = ("--check-branches=false", "--include-remote=false", "--auto-open-browser=false")
        self.run("init", "app", "--defaults", "--integration-mode=none", *off)
        self.names = {}
        for number, issue in enumerate(self.issues(), 1):
            self.names[issue["id"]] = f"TASK-{number}"
            slug = issue["title"].replace(" ", "-")
            (self.cwd / f"backlog/tasks/task-{number} - {slug}.md").write_text(self._page(issue))
        return disk_megabytes(self.cwd / "backlog")

    def _page(self, issue):
        head = {
            "id": self.names[issue["id"]],
            "title": issue["title"],
            "status": {"open": "To Do", "closed": "Done"}.get(issue["status"], "In Progress"),
            "assignee": [],
            "created_date": issue["created_at"][:16].replace("T", " "),
            "updated_date": issue["updated_at"][:16].replace("T", " "),
            "labels": issue.get("labels", []),
            "dependencies": [self.names[name] for name in targets(issue, "blocks")],
            "priority": ("high", "high", "medium", "low", "low")[issue["priority"]],
        }
        for name in targets(issue, "parent-child"):
            head["parent_task_id"] = self.names[name]
        page = "---\n" + "".join(f"{k}: {json.dumps(v)}\n" for k, v in head.items()) + "---\n"
        mark = "<!-- SECTION:DESCRIPTION:{} -->".format
        return f"{page}\n## Description\n\n{mark('BEGIN')}\n{issue['description']}\n{mark('END')}\n"

    def ready(self, _):
        return self.run("task", "list", "--ready", "--limit", "20", "--json")

    def show(self, id):
        return self.run("task", "view", self.names[id], "--plain")

    def search(self, _):
        return self.run("search", WORD, "--limit", "20", "--plain")

    def create(self, _):
        return self.run("task", "create", "A new task", "-d", TEXT, "--plain")

    def close(self, id):
        return self.run("task", "edit", self.names[id], "-s", "Done", "--plain")


class Microbeads(Tracker):
    name, program = "microbeads", "mb"
    note = (
        "`ready` has no limit, so it prints every ready issue. A write makes no commit until "
        "`sync`. It has no parents. Its size is the files, without git's copy or its cache."
    )
    lacks = {"search": "no such command", "import": "reads no file"}  # noqa: RUF012

    def load(self):
        self.spawn("git", "init", "-q", "--bare", "../remote.git")
        self.spawn("git", "init", "-q")
        self.spawn("git", "remote", "add", "origin", (self.home / "remote.git").as_uri())
        self.spawn("git", "commit", "-q", "--allow-empty", "-m", "Start")
        self.run("init")
        folder = self.cwd / ".git/microbeads-worktree/.microbeads/issues"
        kept = ("id", "title", "description", "status", "priority", "created_at", "updated_at")
        for issue in self.issues():
            own = {key: issue[key] for key in kept} | {
                "type": issue["issue_type"],
                "labels": issue.get("labels", []),
                "dependencies": targets(issue, "blocks"),
                "closed_at": issue.get("closed_at"),
                "closed_reason": issue.get("close_reason"),
            }
            path = folder / ("closed" if own["closed_at"] else "active") / f"{own['id']}.json"
            path.write_text(json.dumps(own, indent=2, sort_keys=True) + "\n")
        self.pushed = False
        return disk_megabytes(folder)

    def version(self):
        """It has no flag for this, so the Python beside it is asked."""
        python = Path(shutil.which(self.program)).resolve().with_name("python")
        code = "from importlib.metadata import version; print(version('microbeads'))"
        return (
            self.spawn(python, "-c", code).output.strip() if python.exists() else "version unknown"
        )

    def ready(self, _):
        return self.run("--json", "ready")

    def show(self, id):
        return self.run("show", id)

    def create(self, _):
        return self.run("create", "A new task", "-d", TEXT)

    def close(self, id):
        return self.run("close", id)

    def sync(self, id):
        try:
            self.pushed = self.pushed or self.run("sync", cap=BULK_CAP)
        except OverCap as over:
            raise NoFigure(f"not run: its first sync was {over}") from None
        self.run("update", id, "--title", f"Changed at {time.time()}")
        return self.run("sync")


class Taskwarrior(Tracker):
    name, program = "Taskwarrior", "task"
    note = (
        "A description is an annotation, and it has no parents. Its files are written directly, "
        "in the format of version 2, so that a slow import does not cost the other figures."
    )
    lacks = {"sync": "needs a server"}  # noqa: RUF012

    def load(self):
        settings = "hooks=0 confirmation=0 dependency.confirmation=0 verbose=nothing color=0"
        (self.home / ".taskrc").write_text("\n".join([*settings.split(), "data.location=.\n"]))
        with (
            open(self.cwd / "pending.data", "w") as pending,
            open(self.cwd / "completed.data", "w") as completed,
        ):
            for task in map(self._task, self.issues()):
                # Lists are kept twice: joined, and as one key for each member.
                for key, each in (("tags", "tags"), ("depends", "dep")):
                    if members := task.pop(key):
                        task |= {key: ",".join(members)} | {f"{each}_{m}": "x" for m in members}
                task[f"annotation_{task['entry']}"] = task.pop("annotations")[0]["description"]
                line = " ".join(f"{key}:{json.dumps(task[key])}" for key in sorted(task))
                print(f"[{line}]", file=completed if "end" in task else pending)
        return disk_megabytes(self.cwd)

    def _uuid(self, id):
        return str(uuid.uuid5(uuid.NAMESPACE_OID, id))

    def _task(self, issue):
        created, updated = (
            str(int(datetime.fromisoformat(issue[key]).timestamp()))
            for key in ("created_at", "updated_at")
        )
        return {
            "uuid": self._uuid(issue["id"]),
            "description": issue["title"],
            "annotations": [{"entry": created, "description": issue["description"]}],
            "status": "completed" if issue["status"] == "closed" else "pending",
            "priority": "HHMLL"[issue["priority"]],
            "entry": created,
            "modified": updated,
            "tags": issue.get("labels", []),
            "depends": [self._uuid(name) for name in targets(issue, "blocks")],
        } | {"closed": {"end": updated}, "in_progress": {"start": updated}}.get(issue["status"], {})

    def ready(self, _):
        return self.run("limit:20", "export", "ready")

    def show(self, id):
        return self.run(self._uuid(id), "export")

    def search(self, _):
        return self.run(f"/{WORD}/", "limit:20", "export")

    def create(self, _):
        return self.run("add", "--", f"A new task {TEXT}")

    def close(self, id):
        return self.run(self._uuid(id), "done")

    def import_(self, _):
        path = self.home / "tasks.json"
        with open(path, "w") as file:
            for task in map(self._task, self.issues()):
                print(json.dumps({key: value for key, value in task.items() if value}), file=file)
        return self.run(f"rc.data.location={self.home / 'imported'}", "import", path, cap=BULK_CAP)


class Bd(Tracker):
    name, program = "bd version (lower bound)", "bd"
    version_flag = "version"
    note = "It opens no store and does none of the work. No command of `bd` can take less."
    lacks = dict.fromkeys(("sync", "import"), "not run")

    def load(self):
        return "not run"

    def ready(self, _):
        return self.run("version")

    show = search = create = close = ready


TRACKERS = (Gitbeads, Backlog, Microbeads, Taskwarrior, Bd)


def _subjects(project, count):
    """Open issues, by id with their titles, that every tracker will close without a question."""
    still_open, found = set(project.open_ids[12:]), {}
    with open(project.export) as file:
        for issue in map(json.loads, file):
            plain = issue["issue_type"] != "epic" and "dependencies" not in issue
            if plain and issue["id"] in still_open and len(found) < count:
                found[issue["id"]] = issue["title"]
    project.open_ids[:] = [id for id in project.open_ids if id not in found]
    return found


def _measure(trackers, operation, subjects):
    """Each tracker's median Run, or its NoFigure. They take turns, and a first call warms up."""
    runs, results = {tracker: [] for tracker in trackers}, {}
    for id in list(subjects)[: 1 if operation == "import" else None]:
        for tracker, done in runs.items():
            if tracker in results or (done[1:] and sum(run.seconds for run in done) > ENOUGH):
                continue
            try:
                run = getattr(tracker, operation.replace("import", "import_"))(id)
                # A tracker that did not understand its files would be very fast.
                wanted = {"show": subjects[id], "ready": '"title"|"description"', "search": r"\w"}
                if not (
                    isinstance(tracker, Bd) or re.search(wanted.get(operation, ""), run.output)
                ):
                    raise NoFigure("gave a wrong answer")
                done.append(run._replace(output=""))
            except NoFigure as reason:
                results[tracker] = reason
    return {
        tracker: results.get(tracker)
        or Run(
            statistics.median(run.seconds for run in done[1:] or done),
            max(run.megabytes for run in done),
        )
        for tracker, done in runs.items()
    }


def _figures(project, rounds, skipped, versions):
    """(kind of tracker, row) -> a figure, or why there is none. Adds to `skipped`."""
    figures, loaded = dict(skipped), []
    for kind in TRACKERS:
        try:
            if not shutil.which(kind.program):
                raise NoFigure("not installed")
            if all((kind, operation) in skipped for operation in OPERATIONS):
                raise NoFigure("skipped")
            tracker = kind(project)
            figures[kind, "size"] = tracker.load()
            versions[kind] = versions.get(kind) or tracker.version()
            loaded.append(tracker)
        except NoFigure as reason:
            figures = {(kind, row): str(reason) for row in (*OPERATIONS, "size")} | figures
    subjects = _subjects(project, rounds + 1)
    for operation in OPERATIONS:
        able = [tracker for tracker in loaded if (type(tracker), operation) not in skipped]
        for tracker, result in _measure(able, operation, subjects).items():
            figures[type(tracker), operation] = result
            if isinstance(result, OverCap):
                skipped[type(tracker), operation] = f"skipped: {result} at {project.size:,}"
    return figures


def _row(label, results, figure, spell):
    ours, *others = (figure(r) if isinstance(r, Run | float) else r for r in results)

    def cell(value):
        if not isinstance(ours, float) or not isinstance(value, float | OverCap):
            return spell(value) if isinstance(value, float) else str(value)
        if isinstance(value, OverCap):
            known = value.seconds >= ours
            return f"over {value.seconds / ours:.0f} ({value})" if known else str(value)
        text = f"{value / ours:.2f} ({spell(value)})"
        return f"**{text}**" if value < ours else text

    return [label, spell(ours) if isinstance(ours, float) else str(ours), *map(cell, others)]


def _rows(figures):
    def across(row):
        return [figures[kind, row] for kind in TRACKERS]

    def memory(label, results):
        results = ["stopped" if isinstance(r, OverCap) else r for r in results]
        return _row(label, results, lambda run: run.megabytes, "{:.0f} MB".format)

    for operation in OPERATIONS:
        yield _row(
            operation, across(operation), lambda run: run.seconds, lambda s: f"{s * 1000:,.0f} ms"
        )
    yield _row("size on disk", across("size"), float, "{:.1f} MB".format)
    for operation in ("ready", "create", "import"):
        yield memory(f"peak memory, {operation}", across(operation))


def peers(projects, rounds):
    """Everyday work in each tracker, against ours."""
    skipped = {(kind, row): why for kind in TRACKERS for row, why in kind.lacks.items()}
    versions = {}
    for project in projects:
        figures = _figures(project, rounds, skipped, versions)
        table([f"{project.size:,} issues", *(kind.name for kind in TRACKERS)], _rows(figures))
    print(
        "\nA ratio is the peer's figure over ours; it is bold where the peer wins. `sync` sends "
        f"one changed issue. A call is stopped after {CALL_CAP} s, and an import after "
        f"{BULK_CAP} s. The peers are not given the comments.\n"
    )
    for kind, version in versions.items():
        print(f"- {kind.name}, {version}: {kind.note}")
