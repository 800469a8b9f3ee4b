"""Eight clones, two remotes and a mirror job, driven at random and checked against `reference`.

SIMULATION_OPERATIONS and SIMULATION_SEED choose a longer run, or another one.
"""

import os
import random
from collections import Counter
from contextlib import suppress

import pytest
from reference import DROPPED, Replica

from gitbeads import Tracker
from gitbeads.errors import RemoteUnreachable
from gitbeads.model import times

OPERATIONS = int(os.environ.get("SIMULATION_OPERATIONS", 1200))
SEED = int(os.environ.get("SIMULATION_SEED", 1))
SKEWS = (0, 0, times.SECOND, -times.MINUTE, times.HOUR, -times.DAY, 400 * times.DAY, -(10**15))
REMOTES = ("east", "west")
HISTORIES = ("refs/beads/main", "refs/beads/branches/")
#: How often each step is taken.
STEPS = {
    "edit": 700,
    "abandon": 10,
    "sync": 110,
    "pull": 10,
    "fetch": 10,
    "mirror": 12,
    "partition": 25,
    "reset_clock": 10,
    "switch": 40,
    "isolate": 6,
    "land": 6,
    "drop": 3,
    "audit": 6,
    "back_up": 2,
    "rewind": 2,
    "lose_index": 1,
    "collect": 2,
    "write_text": 60,
    "leak": 3,
    "purge": 2,
}
EDITS = {
    "create": 3,
    "title": 20,
    "priority": 15,
    "label": 20,
    "comment": 12,
    "status": 8,
    "close": 10,
    "link": 10,
    "delete": 2,
}
#: Most edits go to this many of the newest issues, so that clones keep colliding.
HOT = 25
#: Issues whose descriptions have a paragraph for each clone, and one for all. The model has no
#: texts: every word that was written must be found again, and no secret that was purged.
TEXTS = ("t-1", "t-2", "t-3")
pytestmark = pytest.mark.slow


class Abandoned(Exception):
    pass


class Site:
    """A repository, and what it should hold."""

    def __init__(self, repo, home=None, skew=0):
        self.repo, self.home, self.skew = repo, home, skew
        self.name = repo.path.name
        self.expected = Replica()
        self.branch = "main"

    def link(self, remote):
        """The path by which it reaches a remote. A partition takes it away."""
        return self.repo.path.with_name(f"{self.name}-to-{remote}")


class Fleet:
    def __init__(self, world, seed):
        self.random = random.Random(seed)
        self.time = 1_800_000_000 * times.SECOND
        self.skew = 0
        self.done = Counter()
        self.seen = Counter()
        self.backups = {}
        self.words, self.secrets, self.purged = [], [], set()
        self.remotes = {name: Site(world.bare(name)) for name in REMOTES}
        self.job = Site(world.bare("job"), REMOTES[0])
        self.clones = [
            Site(world.repo(f"clone-{n}"), REMOTES[n % 2], skew) for n, skew in enumerate(SKEWS)
        ]
        self.sites = [*self.clones, self.job, *self.remotes.values()]

    def start(self):
        for remote in self.remotes.values():
            remote.repo.git("config", "receive.autogc", "false")
        for site in (*self.clones, self.job):
            self.heal(site)
            for name in REMOTES:
                site.repo.git("remote", "add", name, site.link(name))
            self.api(site).init(remote=site.home)
        paragraphs = "\n\n".join(f"{name}:" for name in (*(c.name for c in self.clones), "all"))
        for id in TEXTS:
            self.api(self.job).create(id, id=id, description=paragraphs, status="deferred")
        self.api(self.job).mirror(*REMOTES)
        for site in self.clones:
            self.api(site).sync()

    def now(self):
        return self.time + self.skew

    def api(self, site):
        """Each step has an actor of its own, so the model never has to break a tie by value."""
        self.skew = site.skew
        actor = f"{site.name} {self.done.total()}"
        return Tracker(site.repo.path, actor=actor, session=site.name, branch=site.branch)

    def pick(self, weights):
        return self.random.choices(list(weights), list(weights.values()))[0]

    def run(self, operations):
        # The rare steps come round early too, so that a short run has them all.
        early = [*STEPS, *STEPS]
        while self.done.total() < operations or early:
            self.time += self.random.randrange(20 * times.SECOND)
            step = early.pop(0) if early and self.random.random() < 0.35 else self.pick(STEPS)
            site = self.random.choice(self.clones)
            try:
                getattr(self, step)(site)
            except AssertionError as error:
                error.add_note(f"at {step} on {site.name}, after {self.done.total()} operations")
                raise

    # Edits

    def edit(self, site):
        api, view = self.api(site), site.expected.view(site.branch)
        with api.transaction():
            self.change_some(api, view)
        site.expected.keep(site.branch, view)
        self.seen["commits on isolated branches"] += site.branch in site.expected.isolated()

    def abandon(self, site):
        api = self.api(site)
        with suppress(Abandoned), api.transaction():
            self.change_some(api, view := site.expected.view(site.branch))
            raise Abandoned
        self.done["abandon"] += 1
        self.check(site, view.written)

    def change_some(self, api, view):
        ids = sorted(view.store)
        for _ in range(self.random.randint(1, 16)):
            kind = self.pick(EDITS) if len(ids) > 2 else "create"
            self.done[kind] += 1
            text = f"text {self.done.total()}"
            if kind == "create":
                ids.append(id := f"x-{self.done[kind]:06}")
                issue = api.create(text, id=id)
                fields = {"title": text, "priority": 2, "status": "open"}
            else:
                pool = ids[-HOT:] if self.random.random() < 0.95 else ids
                id, other = self.random.sample(pool, 2)
                if kind == "link":  # always to the older one, so that no merge makes a cycle
                    other, id = sorted((id, other))
                issue, fields = self.change(api, view, kind, id, other, text)
            view.write(id, self.now(), api.actor, fields)
            if issue:
                assert described(issue) == view.issue(id)

    def change(self, api, view, kind, id, other, text):
        """Make one edit. Returns the issue, if the call does, and the fields that it should set."""
        status = view.status(id)
        if status == "tombstone":
            return api.restore(id), {"deleted": None}
        if kind == "title":
            return api.update(id, title=text), {"title": text}
        if kind == "priority":
            priority = self.random.randrange(5)
            return api.update(id, priority=priority), {"priority": priority}
        if kind == "label":
            label = self.random.choice("abcd")
            if view.value(id, f"label/{label}"):
                return api.update(id, remove_labels=label), {f"label/{label}": None}
            return api.update(id, add_labels=label), {f"label/{label}": True}
        if kind == "comment":
            api.comment(id, text)
            return None, {f"comment/{text}": True}
        if kind == "delete":
            return api.delete(id), {"deleted": True}
        if kind == "link":
            if blockers := view.members(id, "blocker")[1:]:
                api.remove_dependency(id, blockers[0])
                return None, {f"blocker/{blockers[0]}": None}
            api.add_dependency(id, other)
            return None, {f"blocker/{other}": True}
        if status == "closed":
            return api.reopen(id), {"closed": None, "status": "open"}
        if kind == "close":
            return api.close(id), {"closed": True}
        status = "in_progress" if status == "open" else "open"
        return api.update(id, status=status), {"status": status}

    # Texts and secrets

    def add_to_text(self, site, words):
        """As a careful author does, it first takes in its own text that was displaced."""
        self.skew, id = site.skew, self.random.choice(TEXTS)
        api = Tracker(site.repo.path, actor=site.name, session=site.name, branch="main")
        issue = api.get(id)
        lost = [d for d in issue.data.get("displaced", ()) if d["displaced_by"] == site.name]
        missing = {w for d in lost for w in d["displaced"].split()} - {*issue.description.split()}
        head = f"{site.name if self.random.random() < 0.9 else 'all'}:"
        api.update(
            id,
            description=issue.description.replace(head, " ".join([head, words, *sorted(missing)])),
        )
        self.seen["displaced texts taken back"] += bool(lost)
        return api, id

    def write_text(self, site):
        self.done["write_text"] += 1
        self.words.append(word := f"w{self.done.total()}")
        self.add_to_text(site, word)

    def leak(self, site):
        self.done["leak"] += 1
        self.secrets.append(secret := f"leaked-{self.done.total()}-z")
        api, id = self.add_to_text(site, secret)
        api.comment(id, f"It is {secret}")
        api.journal(f"Used {secret}")
        api.checkpoint(next=f"Rotate {secret}")

    def purge(self, site):
        """By any clone, whether or not the secret has reached it."""
        if left := [secret for secret in self.secrets if secret not in self.purged]:
            self.done["purge"] += 1
            self.purged.add(secret := self.random.choice(left))
            self.api(site).purge(secret)

    def check_texts(self):
        issues = [self.api(self.job).get(id) for id in TEXTS]
        texts = [issue.description for issue in issues]
        texts += [lost["displaced"] for i in issues for lost in i.data.get("displaced", ())]
        assert set(self.words) <= set(" ".join(texts).split())
        for site in self.sites:
            site.repo.git("gc", "--quiet", "--prune=now")
            held = site.repo.git("cat-file", "--batch-all-objects", "--batch").encode()
            held += b"".join(p.read_bytes() for p in site.repo.path.rglob("*") if p.is_file())
            assert {secret for secret in self.purged if secret.encode() in held} == set(), site.name

    # The network
    def exchange(self, site, name, talk, *, push):
        remote, before = self.remotes[name], site.expected.view(site.branch).store
        if site.link(name).exists():
            talk()
            site.expected.take(remote.expected)
            if push:
                remote.expected.take(site.expected)
        else:
            with pytest.raises(RemoteUnreachable):
                talk()
            self.seen["syncs that met a partition"] += 1
        after = site.expected.view(site.branch).store
        self.check(site, [id for id in after if after[id] != before.get(id)])

    def sync(self, site, name=None, push=True):
        self.done["sync" if push else "pull"] += 1
        name = name or (site.home if self.random.random() < 0.9 else self.random.choice(REMOTES))

        def talk():
            self.seen["displaced values"] += len(self.api(site).sync(name, push=push).conflicts)

        self.exchange(site, name, talk, push=push)

    def pull(self, site):
        self.sync(site, push=False)

    def fetch(self, site):
        def talk():
            site.repo.git("fetch", "--quiet", "--no-auto-gc", site.home)

        if site.link(site.home).exists():
            self.done["fetch"] += 1
            self.exchange(site, site.home, talk, push=False)

    def mirror(self, _):
        self.done["mirror"] += 1
        reports = self.api(self.job).mirror(*REMOTES)
        reachable = [name for name in REMOTES if self.job.link(name).exists()]
        assert [report.remote for report in reports if not report.error] == reachable
        for name in reachable:
            self.job.expected.take(self.remotes[name].expected)
        for name in reachable:
            self.remotes[name].expected.take(self.job.expected)

    def partition(self, _):
        self.done["partition"] += 1
        site = self.random.choice([*self.clones, self.job])
        if self.done["partition"] % 3 == 1:
            site.link(site.home).unlink(missing_ok=True)
            self.mirror(site) if site is self.job else self.sync(site, site.home)
        else:
            self.heal(site)

    def heal(self, site):
        for name, remote in self.remotes.items():
            if not site.link(name).exists():
                site.link(name).symlink_to(remote.repo.path)

    def back_up(self, _):
        self.done["back_up"] += 1
        self.backups = {n: (refs_of(r.repo), r.expected.copy()) for n, r in self.remotes.items()}

    def rewind(self, site):
        """A remote is restored from a backup."""
        if backup := self.backups.pop(site.home, None):
            self.done["rewind"] += 1
            remote = self.remotes[site.home]
            refs, remote.expected = backup
            wanted = dict.fromkeys(refs_of(remote.repo), "0" * 40) | refs
            orders = "".join(f"update {ref} {oid}\n" for ref, oid in wanted.items())
            remote.repo.git("update-ref", "--stdin", stdin=orders)

    # Branches

    def switch(self, site):
        self.done["switch"] += 1
        site.branch = self.random.choice(["main", "main", *site.expected.isolated()])
        self.check(site, site.expected.overlays.get(site.branch, ()))

    def isolate(self, site):
        """Two clones may each start the same branch, neither knowing of the other's."""
        name = f"topic/{self.done['isolate'] // 2}"
        if name not in site.expected.overlays:
            self.done["isolate"] += 1
            site.branch = name
            self.api(site).isolate(name)
            site.expected.overlays[name] = {}

    def land(self, _):
        if sites := [site for site in self.clones if site.expected.isolated()]:
            self.done["land"] += 1
            site = self.random.choice(sites)
            branch = self.random.choice(site.expected.isolated())
            self.api(site).merge_branch(branch)
            site.expected.land(branch)
            site.branch = "main"
            self.check(site, site.expected.overlays[branch])

    def drop(self, _):
        site = max(self.clones, key=lambda site: len(site.expected.isolated()))
        branches = sorted(site.expected.isolated(), key=lambda name: (len(name), name))
        for branch in branches[:-1] or branches:
            self.done["drop"] += 1
            self.api(site).drop_branch(branch, force=True)
            dropped, site.expected.overlays[branch] = site.expected.overlays[branch], DROPPED
            self.check(site, dropped)

    # Everything else that happens to a clone

    def reset_clock(self, site):
        self.done["reset_clock"] += 1
        site.skew = self.random.choice(SKEWS)

    def lose_index(self, site):
        self.done["lose_index"] += 1
        site.repo.drop_index()

    def collect(self, _):
        self.done["collect"] += 1
        self.random.choice(self.sites).repo.git("gc", "--quiet")

    # Checks

    def check(self, site, ids):
        """Compare some of the issues that have just changed."""
        api, view = self.api(site), site.expected.view(site.branch)
        assert not api.is_empty() or all(view.status(id) == "tombstone" for id in view.store)
        ids = sorted(id for id in ids if id in view.store)
        for id in self.random.sample(ids, min(len(ids), 12)):
            assert described(api.get(id)) == view.issue(id), id
            self.seen["issues compared"] += 1

    def audit(self, site):
        """Compare every issue, and what is ready."""
        api, view = self.api(site), site.expected.view(site.branch)
        issues = [*api.issues(all=True), *api.issues(status="tombstone")]
        issues = [issue for issue in issues if issue.id not in TEXTS]
        assert sorted(issue.id for issue in issues) == sorted(view.store)
        for issue in issues:
            assert described(issue) == view.issue(issue.id), issue.id
        assert {issue.id for issue in api.ready()} == view.ready()
        self.seen["issues compared"] += len(issues)

    def settle(self):
        """With the network whole again, every repository must come to hold the same."""
        for site in (*self.clones, self.job):
            self.heal(site)
        # A merge may write merged text, which takes a round of its own to get everywhere.
        for _ in range(6):
            for site in self.clones:
                self.sync(site, site.home)
            self.mirror(None)
            if (
                len(
                    {
                        site.repo.git("for-each-ref", "--format=%(tree)", *HISTORIES)
                        for site in self.sites
                    }
                )
                == 1
            ):
                break
        for site in self.clones:
            for branch in ("main", *site.expected.isolated()):
                site.branch = branch
                self.audit(site)
        assert len({site.repo.tree for site in self.sites}) == 1
        for site in self.sites:
            site.repo.git("fsck", "--strict", "--no-dangling")
        self.check_texts()


def described(issue):
    return {
        "title": issue.title,
        "priority": issue.priority,
        "status": issue.status,
        "labels": sorted(issue.labels),
        "comments": sorted(comment["text"] for comment in issue.comments),
        "blockers": sorted(edge["depends_on_id"] for edge in issue.dependencies),
    }


def refs_of(repo):
    listed = repo.git("for-each-ref", "--format=%(refname) %(objectname)", "refs/beads/")
    return dict(line.split() for line in listed.splitlines())


def test_a_fleet_agrees_with_the_reference_model(world, monkeypatch):
    monkeypatch.setenv("BEADS_BACKEND", "pygit2")
    fleet = Fleet(world, SEED)
    monkeypatch.setattr(times, "now", fleet.now)
    fleet.start()
    fleet.run(OPERATIONS)
    fleet.settle()
    print(f"\nseed {SEED}: {fleet.done.total():,} operations: {dict(fleet.done)}")
    print(dict(fleet.seen))
    assert len(+fleet.seen) >= 4, "the run was too short to try everything"
    assert set(fleet.done) == {*STEPS, *EDITS} - {"edit", "audit"}
