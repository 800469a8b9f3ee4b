"""Agents, a lead and a forge that claim, review, merge and reopen at random, on real branches.

The truth about the code is kept apart from the product: each commit adds lines that no other has.
SIMULATION_OPERATIONS and SIMULATION_SEED choose a longer run, or another one.
"""

import os
import random
from collections import Counter
from contextlib import suppress

import pytest
from support import run

from gitbeads import Tracker
from gitbeads.engine import background
from gitbeads.errors import InvalidInput, LostRace, NotFound
from gitbeads.model import times

OPERATIONS = int(os.environ.get("SIMULATION_OPERATIONS", 250))
SEEDS = [int(os.environ["SIMULATION_SEED"])] if "SIMULATION_SEED" in os.environ else [1, 2]
STEPS = {
    "create": 7,
    "claim": 14,
    "commit": 8,
    "update_branch": 3,
    "request": 12,
    "approve": 12,
    "reject": 2,
    "reopen": 0.5,
    "unstick": 6,
    "merge": 24,
    "meddle": 5,
    "wait": 1,
    "fetch": 6,
    "sync": 8,
}
MERGES = ("plain", "rebased", "squashed") * 2 + ("backed out", "reverted")
#: Branches share these files. Each issue has a paragraph in one, far enough from the others.
FILES, PARAGRAPHS = 3, 400
#: No more work is made while this much is unfinished.
BACKLOG = 12
pytestmark = pytest.mark.slow


class Team:
    def __init__(self, world, remote, seed):
        self.random = random.Random(seed)
        self.ahead = 0
        self.done = Counter()
        self.remote = remote
        self.forge = world.clone(remote, "forge", init=False)
        text = "".join(f"paragraph {number}\n.\n.\n.\n.\n.\n.\n.\n" for number in range(PARAGRAPHS))
        self.forge.commit(**{f"file{number}": text for number in range(FILES)})
        self.forge.git("push", "-q")
        self.clones = [world.clone(remote, name) for name in ("lead", "ann", "bob", "cy")]
        self.clones[0].api.set_setting("close.require", "review")
        for clone in self.clones:
            clone.api.sync()
        self.ids = []
        #: By commit: the lines that its issue's branch had added by then.
        self.lines = {}
        #: By issue: the branch that its work is on now, and who has that.
        self.branches = {}
        self.verified = set()

    def run(self, operations):
        packed = 0
        while self.done.total() < operations:
            step = self.random.choices(list(STEPS), list(STEPS.values()))[0]
            clone = self.random.choice(self.clones)
            try:
                # A clone that is behind may ask for a move that the table refuses.
                with suppress(LostRace, NotFound):
                    if getattr(self, step)(clone) is not False:
                        self.done[step] += 1
            except Exception as error:
                error.add_note(f"at {step} on {clone.actor}, after {self.done.total()} operations")
                raise
            if self.done.total() >= packed + 500:
                packed = self.done.total()
                print(f"{packed:,} operations, {len(self.ids):,} issues", flush=True)
                for repo in (self.remote, self.forge, *self.clones):
                    repo.git("gc", "--quiet")

    def pick(self, found):
        return self.random.choice(found) if found else None

    def waiting(self, clone, *kinds):
        return self.pick([i["issue_id"] for i in clone.api.inbox() if i["kind"] in kinds])

    def create(self, clone):
        unfinished = [issue.id for issue in clone.api.issues()]
        if len(unfinished) >= BACKLOG or len(self.ids) == FILES * PARAGRAPHS:
            return False
        self.ids.append(id := f"x-{len(self.ids)}")
        blocker = self.pick(unfinished) if self.random.random() < 0.2 else None
        return clone.api.create(f"Work {id}", id=id, blocked_by=blocker or ())

    def claim(self, clone):
        id = clone.api.claim_next(local=self.random.random() < 0.2).id
        self.drop_branch(id)
        self.branches[id] = (f"{id}-{self.done.total()}", clone)
        clone.git("fetch", "-q", "--prune")
        clone.git("checkout", "-q", "--no-track", "-b", self.branches[id][0], "origin/main")
        self.add_line(clone, id, [])

    def drop_branch(self, id):
        if id in self.branches:
            name, owner = self.branches.pop(id)
            self.remote.git("update-ref", "-d", f"refs/heads/{name}")
            owner.git("checkout", "-q", "--detach")
            owner.git("branch", "-qD", name)

    def add_line(self, clone, id, earlier, *options):
        number = int(id[2:])
        path, head = clone.path / f"file{number % FILES}", f"paragraph {number // FILES}\n"
        line = f"line {len(self.lines)} of {id}\n"
        path.write_text(path.read_text().replace(head, head + line))
        clone.git("commit", "-qam", line, *options)
        self.publish(clone, [*earlier, line])

    def publish(self, clone, lines):
        self.lines[clone.git("rev-parse", "HEAD")] = lines
        clone.git("push", "-qf", "origin", "HEAD")
        clone.api.sync()  # as the hook of a push does

    def own_work(self, clone, *, claimed):
        """Check out a branch of this clone's. Returns its issue, and its lines."""
        found = [i.id for i in clone.api.issues(status="in_progress") if i.claim or not claimed]
        if id := self.pick([id for id in found if self.branches.get(id, "  ")[1] is clone]):
            clone.git("checkout", "-q", self.branches[id][0])
            return id, self.lines[clone.git("rev-parse", "HEAD")]
        return None, []

    def commit(self, clone):
        id, lines = self.own_work(clone, claimed=self.random.random() < 0.8)
        return bool(id) and self.add_line(clone, id, lines, *self.pick([[], ["--amend"]]))

    def update_branch(self, clone):
        id, lines = self.own_work(clone, claimed=False)
        how = self.pick(["rebase", "merge"])
        if not id or not self.succeeds(clone, how, "origin/main"):
            return False
        # A rebase drops a line that was amended into a merge commit.
        text = (clone.path / f"file{int(id[2:]) % FILES}").read_text()
        lines = [line for line in lines if line in text]
        if clone.git("rev-list", "--no-merges", "origin/main..HEAD"):
            return self.publish(clone, lines)
        return self.lines.setdefault(clone.git("rev-parse", "HEAD"), lines)

    def succeeds(self, clone, command, *words):
        if run(clone.path, "git", command, *words, code=None).returncode == 0:
            return True
        clone.git(command, "--abort", code=None)
        clone.git("reset", "-q", "--hard")
        return False

    def request(self, clone):
        id, _ = self.own_work(clone, claimed=True)
        return bool(id) and clone.api.request_review(id)

    def approve(self, clone):
        try:
            return bool(id := self.waiting(clone, "review")) and clone.api.approve(id)
        except InvalidInput:  # it is this actor's own
            return False

    def reject(self, clone):
        return bool(id := self.waiting(clone, "review", "merge")) and clone.api.reject(id, "No")

    def reopen(self, clone):
        closed = clone.api.issues(status="closed", sort="updated", limit=5)
        return bool(closed) and clone.api.reopen(self.pick(closed).id)

    def unstick(self, clone):
        """Do as the inbox says."""
        for item in clone.api.inbox():
            if item["kind"] == "question":
                return clone.api.answer(item["id"], "That")
            is_lost = item["kind"] == "merge" and item["id"] not in self.branches
            if is_lost:  # it may have been merged
                self.fetch(clone)
                self.sync(clone)
                return clone.api.get(item["id"]).status == "closed" or clone.api.reopen(item["id"])
            if item["kind"] in ("stuck", "failing"):
                return clone.api.reopen(item["id"])
        return False

    def merge(self, clone):
        """On the forge or in a clone, which may sync its issues before it pushes or backs out."""
        if (id := self.waiting(clone, "merge")) not in self.branches:
            return False
        how, place = self.pick(MERGES), self.pick([clone, self.forge])
        place.git("fetch", "-q", "--prune")
        place.git("checkout", "-qB", "main", "origin/main")
        before, branch = place.git("rev-parse", "HEAD"), f"origin/{self.branches[id][0]}"
        if how == "rebased":
            is_merged = self.succeeds(place, "cherry-pick", "--no-merges", f"main..{branch}")
        elif how == "squashed":
            is_merged = self.succeeds(place, "merge", "--squash", branch)
            is_merged = is_merged and self.succeeds(place, "commit", "-m", "Squashed")
        else:
            is_merged = self.succeeds(place, "merge", "--no-ff", "--no-edit", branch)
        if not is_merged or not place.git("diff", "--name-only", before):
            place.git("reset", "-q", "--hard", before)
            self.fetch(clone)
            self.sync(clone)
            return clone.api.get(id).status != "closed" and clone.api.reject(id, "No good")
        if place is clone:
            clone.api.sync()
        if how == "backed out":
            place.git("reset", "-q", "--hard", before)
        elif how == "reverted":
            place.git("revert", "--no-edit", "-m", "1", "HEAD")
        place.git("push", "-q", "origin", "main")
        if how in ("plain", "rebased", "squashed"):
            self.drop_branch(id)
        self.done[how] += 1
        return False

    def meddle(self, clone):
        api = clone.api
        if not (id := self.pick([issue.id for issue in api.issues()])):
            return False
        changes = [
            lambda: api.release(id),
            lambda: api.handoff(id, self.pick(self.clones).actor),
            lambda: api.update(id, assignee=self.pick(self.clones).actor),
            lambda: api.update(id, status=self.pick(["open", "blocked", "in_progress"])),
            lambda: api.ask(id, "Which?", blocking=True),
            lambda: api.attempt(id, "No luck", failed=True),
            lambda: api.undo(),
        ]
        with suppress(InvalidInput):  # an undo may lack the proof to close
            return self.pick(changes)()
        return False

    def wait(self, _):
        """Long enough for a lease to run out."""
        self.ahead += 31 * times.MINUTE

    def fetch(self, clone):
        clone.git("fetch", "-q", "--prune")

    def sync(self, clone):
        clone.api.sync()
        self.check_nothing_is_unseen(clone)
        self.check_closed_work(clone)

    def check_nothing_is_unseen(self, clone):
        api = clone.api
        inboxes = (Tracker(clone.path, actor=other.actor).inbox() for other in self.clones)
        seen = {item["issue_id"] for inbox in inboxes for item in inbox}
        seen |= {issue.id for issue in api.ready()}
        issues = [api.get(issue.id) for issue in api.issues()]
        seen |= {i.id for i in issues if i.claim and times.instant(i.claim["until"]) > times.now()}
        for issue in issues:  # blockers are older, and are among these issues themselves
            assert issue.id in seen or set(issue.blocked_by) & set(self.ids), issue.data
        for request in api.issues(issue_type=["message", "merge-request", "gate"]):
            about = api.get(request.dependencies[0]["depends_on_id"])
            assert about.status not in ("closed", "tombstone"), request.data

    def check_closed_work(self, clone):
        """No clone has an unpushed merge by now, so all that is closed must have been pushed."""
        api = clone.api
        for closed in api.issues(status="closed", sort="updated", limit=BACKLOG):
            if (closed.id, closed.closed_at) not in self.verified:
                self.verified.add((closed.id, closed.closed_at))
                record = clone.read_blob(f"issues/{closed.uid[:2]}/{closed.uid}.bead")
                asked = api.get(closed.id).data["requests"]
                reviewed = [one["details"]["tip"] for one in asked if one["kind"] == "review"]
                # It keeps the code that closed it, unless that had no changes left to bring.
                code = record.get("code", [None] * 3)[2] or {"tip": reviewed[-1]}
                assert code["tip"] in reviewed, record
                assert self.is_on_main(closed.id, code), record

    def is_on_main(self, id, code):
        text = self.remote.git("show", f"main:file{int(id[2:]) % FILES}")
        return all(line in text for line in self.lines[code["tip"]])

    def finish(self):
        """Nor does approved work that is on main go on waiting for its merge."""
        for clone in self.clones * 2:
            self.fetch(clone)
            self.sync(clone)
        api = self.clones[0].api
        asked = {item["issue_id"] for item in api.inbox() if item["kind"] == "review"}
        for gate in api.gates():
            assert gate["issue_id"] in asked or not self.is_on_main(
                gate["issue_id"], gate["details"]
            )


@pytest.mark.parametrize("seed", SEEDS)
def test_closed_work_is_on_main_and_nothing_waits_unseen(world, remote, monkeypatch, seed):
    monkeypatch.setenv("BEADS_BACKEND", "pygit2")
    # The push of a renewed lease would race with the steps. The next sync carries it.
    monkeypatch.setattr(background, "start_sync", lambda *_: None)
    team, real = Team(world, remote, seed), times.now
    monkeypatch.setattr(times, "now", lambda: real() + team.ahead)
    team.run(OPERATIONS)
    team.finish()
    print(f"\nseed {seed}: {team.done.total():,} operations: {dict(team.done)}")
    print(f"{len(team.ids):,} issues, {len(team.verified):,} closings checked")
    assert team.verified
    assert len(team.done.keys() & {*MERGES}) >= 3, "the run was too short to try enough"
