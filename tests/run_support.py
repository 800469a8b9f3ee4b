"""Runs with scripted agents."""

import json
import subprocess

from support import BEADS, script

WORKS = 'echo done >"$BEADS_ISSUE"'
GITHUB = "ghp_" + "R8kq2ZfX7mTb4WcN9yLd3HsV6pJa1EuG5oKi"


class Night:
    """A clone in which runs are made. Its agents can keep notes in the folder `$NOTES`."""

    def __init__(self, clone):
        self.clone = clone
        self.notes = clone.path.parent / "notes"
        self.notes.mkdir(exist_ok=True)

    def command(self, agent, *options):
        """`agent` is shell, in which `$TRY` counts its issue's starts. Each prompt is kept."""
        count = 'echo >>"$NOTES/$BEADS_ISSUE"; TRY=$(wc -l <"$NOTES/$BEADS_ISSUE")'
        keep = 'cat >"$NOTES/$BEADS_ISSUE.$TRY"'
        body = "\n".join([f"export NOTES='{self.notes}'", count, keep, agent])
        path = script(self.notes / f"agent-{self.clone.path.name}", body)
        return ["run", "--json", *options, "--", str(path)]

    def run(self, agent, *options, **how):
        """Its events, the last of which is the summary."""
        return Events(self.clone.beads(*self.command(agent, *options), **how).stdout)

    def land(self, agent, *options, check="true", **how):
        return self.run(agent, "--land", "--check", check, *options, **how)

    def start(self, agent, *options):
        words = [BEADS, *self.command(agent, *options)]
        return subprocess.Popen(words, cwd=self.clone.path, stdout=subprocess.PIPE, text=True)

    def prompt(self, id, number):
        return (self.notes / f"{id}.{number}").read_text()

    def starts(self, id):
        return len((self.notes / id).read_text()) if (self.notes / id).exists() else 0

    def note(self, name):
        return (self.notes / name).read_text().strip() if (self.notes / name).exists() else ""

    def worktree(self, id):
        return self.clone.path.with_name(f"{self.clone.path.name}.run") / id


class Events(list):
    def __init__(self, text):
        super().__init__(map(json.loads, text.splitlines()))
        self.end = self[-1]

    def of(self, id):
        return [one["event"] for one in self if one.get("id") == id and one["event"] != "started"]

    def named(self, event):
        return [one for one in self if one["event"] == event]


def by_issue(**cases):
    """Shell that does one thing for each issue, `x-NAME`; and the work for any other."""
    arms = "".join(f"x-{name}) {body};;\n" for name, body in cases.items())
    return f"case $BEADS_ISSUE in\n{arms}*) {WORKS};;\nesac"


def inbox(clone):
    return {item["issue_id"]: item["kind"] for item in clone.api.inbox()}


def failures(clone, id):
    return [one["text"] for one in clone.api.get(id).attempts if one["failed"]]
